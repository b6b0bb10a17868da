//! A job's Workload: admission before any pod, and quota given back only after the last.

use std::sync::Arc;

use super::{NAME_CLASH, Planner, ROUTINE_WAIT};
use crate::effect::{Notice, WorkloadEffect};
use crate::job::Job;
use crate::meta::Meta;
use crate::note::Reason;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;
use crate::workload::{Quota, Readiness, Workload, WorkloadChange};

impl<'a> Planner<'a> {
    fn workload(&self) -> Option<&'a Arc<Workload>> {
        self.view.workload().filter(|_| !self.view.memory.workload_in_doubt)
    }

    pub(super) fn own_workload(&self, job: &Meta) -> Option<&'a Arc<Workload>> {
        self.workload().filter(|workload| workload.serves(&job.uid))
    }

    fn request<'j>(&self, job: &'j Meta) -> Option<&'j String> {
        job.request.as_ref().filter(|_| self.view.quota != Quota::Ignored)
    }

    pub(super) fn was_admitted(&self, job: &Meta) -> bool {
        self.view.quota != Quota::Ignored
            && (self.own_drivers(job).iter().any(|driver| driver.was_admitted)
                || self.own_parts(job).any(|part| part.makes_pods && part.was_admitted))
    }

    /// Whether the job may have a Workload, of which nothing is known.
    pub(super) fn workload_is_unknown(&self, job: &Meta) -> bool {
        let is_over = self.view.record().is_some_and(|record| record.state().phase() == Phase::Released);
        let may_have_one =
            !is_over && job.outside_scope_of.is_none() && (job.request.is_some() || self.was_admitted(job));
        self.view.memory.workload_in_doubt || (self.view.quota == Quota::Unknown && may_have_one)
    }

    pub(super) fn change_workload(&mut self, workload: &Arc<Workload>, change: WorkloadChange) {
        self.add(WorkloadEffect::ChangeWorkload(workload.clone(), change));
    }

    /// Whether a job that has no pods may create them. If not, plans the next step towards its admission.
    pub(super) fn admitted_or_request(&mut self, job: &Meta, record: &Record) -> bool {
        if self.workload_is_unknown(job) {
            return false;
        }
        let request = self.request(job);
        match (self.workload(), request) {
            (None, None) => return true,
            (None, Some(_)) if self.view.drivers_are_confirmed => self.add(WorkloadEffect::RequestAdmission(None)),
            (None, Some(_)) => self.look_up_drivers(),
            (Some(other), _) if !other.serves(&job.uid) => {
                if request.is_none() && !other.is_protected {
                    return true;
                }
                if self.elapsed_or_set_timer(job.created, ROUTINE_WAIT) {
                    self.note(words::old_workload(other), NAME_CLASH);
                }
            }
            (Some(own), _) if request.is_none() || own.is_finished || own.is_deleted || self.view.is_outgrown => {
                self.discard_workload(own, record);
            }
            (Some(own), _) if own.owes_quota() => self.requeue(own, record),
            (Some(own), _) if own.request.as_ref() != request => {
                self.add(WorkloadEffect::RequestAdmission(Some(own.clone())))
            }
            (Some(own), _) if !own.is_protected => self.change_workload(own, WorkloadChange::Protect),
            (Some(own), _) if own.admits() => return true,
            (Some(own), _) => self.note_pending(own, record),
        }
        false
    }

    fn note_pending(&mut self, workload: &Workload, record: &Record) {
        let notice = Some(Notice::Normal("KueueAdmissionPending"));
        match workload.is_deactivated {
            true => self.note(words::deactivated(workload), notice),
            false => self.note(words::queued(workload), notice.filter(|_| !record.waits_for(Reason::Queued))),
        }
    }

    /// Whether the job has lost its admission. If only the cache says so, plans a live read and answers no for now.
    pub(super) fn lost_admission_or_look_up(&mut self, job: &Meta) -> bool {
        let seems_lost = match self.own_workload(job) {
            _ if self.workload_is_unknown(job) => false,
            Some(_) if self.view.is_outgrown => return true,
            Some(workload) => !workload.admits(),
            None => self.was_admitted(job),
        };
        if seems_lost && !self.view.workload_is_confirmed {
            self.add(WorkloadEffect::LookUpWorkload);
        }
        seems_lost && self.view.workload_is_confirmed
    }

    /// Tells Kueue how a running job's pods are. The lead is its driver or master.
    pub(super) fn report_readiness(&mut self, job: &Meta, lead_is_ready: bool) {
        let Some(workload) = self.own_workload(job).filter(|workload| workload.admits()) else { return };
        if !workload.is_protected {
            return self.change_workload(workload, WorkloadChange::Protect);
        }
        let executors = &self.view.pods.executors;
        let has_enough = executors.ready >= workload.fewest;
        // Spark replaces a lost executor at once. If none is starting, the job no longer needs the missing ones.
        let is_whole = lead_is_ready && (has_enough || !executors.are_starting);
        let readiness = match workload.readiness {
            None | Some(Readiness::WaitForStart) if lead_is_ready && has_enough => Readiness::Started,
            None | Some(Readiness::WaitForStart) => Readiness::WaitForStart,
            Some(_) if !is_whole => Readiness::WaitForRecovery,
            Some(Readiness::Started) => Readiness::Started,
            Some(_) => Readiness::Recovered,
        };
        if workload.readiness != Some(readiness) {
            self.change_workload(workload, WorkloadChange::Report(readiness));
        }
    }

    /// Whether a live read shows that no pod holds resources. If a pod is slow to stop, plans a note that says so.
    pub(super) fn vacated_or_look_up(&mut self, record: &Record) -> bool {
        if !self.view.pods.hold_resources() {
            let is_confirmed = self.view.all_pods_are_confirmed();
            if !is_confirmed {
                self.look_up_all_pods();
            }
            return is_confirmed;
        }
        let is_slow = match self.view.record() {
            Some(_) => self.elapsed_or_set_timer(record.current.at, ROUTINE_WAIT),
            None => true,
        };
        if is_slow {
            self.note(words::pods_stopping(), None);
        }
        false
    }

    pub(super) fn requeue(&mut self, workload: &Arc<Workload>, record: &Record) {
        if self.vacated_or_look_up(record) {
            self.change_workload(workload, WorkloadChange::Requeue);
        }
    }

    pub(super) fn discard_workload(&mut self, workload: &Arc<Workload>, record: &Record) {
        if self.vacated_or_look_up(record) {
            self.release_workload(workload);
        }
    }

    /// Removes a Workload. The finalizer goes last, so that a crash in between leaves no usable Workload unprotected.
    fn release_workload(&mut self, workload: &Arc<Workload>) {
        let is_spent = workload.is_deleted || (workload.is_finished && workload.is_protected);
        self.change_workload(workload, if is_spent { WorkloadChange::Unprotect } else { WorkloadChange::Delete });
    }

    fn unfinished_workload(&self, job: &Meta) -> Option<&'a Arc<Workload>> {
        self.own_workload(job).filter(|own| own.is_protected || !own.is_finished)
    }

    /// Whether an attempt that has ended is known to have given its quota back.
    pub(super) fn workload_is_finished(&self, job: &Meta) -> bool {
        self.unfinished_workload(job).is_none() && !self.workload_is_unknown(job)
    }

    /// Gives back the quota of an attempt that has ended, once its pods have stopped.
    pub(super) fn finish_workload(&mut self, job: &Meta, record: &Record) {
        let Some(workload) = self.unfinished_workload(job) else { return };
        if self.vacated_or_look_up(record) {
            if workload.is_finished || workload.is_deleted {
                self.release_workload(workload);
            } else {
                let succeeded = record.outcome().is_some_and(|outcome| outcome.state == State::Succeeded);
                self.change_workload(workload, WorkloadChange::Finish { succeeded });
            }
        }
    }

    /// Releases the Workload of a job that is gone or being deleted. Kueue itself would keep it for ever.
    pub(super) fn release_quota_of_others(&mut self) {
        let (view, Some(workload)) = (self.view, self.workload()) else { return };
        let live_job = view.job.as_ref().map(Job::meta).filter(|job| job.deletion.is_none());
        let is_in_the_way = !workload.is_deleted && live_job.is_some_and(|job| job.request.is_some());
        if live_job.is_some_and(|job| workload.serves(&job.uid)) || !(workload.is_protected || is_in_the_way) {
            return;
        }
        // A job of the same name starts only after its predecessor's pods are gone, so any pods now are its own.
        let has_successor = live_job
            .is_some_and(|job| !self.own_drivers(job).is_empty() || self.own_parts(job).any(|part| part.makes_pods));
        let is_unused = has_successor || !workload.has_reservation;
        match (is_unused, view.job_is_confirmed) {
            (false, _) if view.pods.hold_resources() => {}
            (_, false) => self.look_up_job(),
            (false, true) if !view.all_pods_are_confirmed() => self.look_up_all_pods(),
            (_, true) => self.release_workload(workload),
        }
    }
}
