//! A job's Workload: admission before any pod, and quota given back only after the last.

use std::sync::Arc;

use super::{NAME_CLASH, Planner, ROUTINE_WAIT};
use crate::effect::{Effect, Notice};
use crate::job::Job;
use crate::note::Reason;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;
use crate::workload::{Quota, Readiness, Workload, WorkloadChange};

impl<'a> Planner<'a> {
    fn workload(&self) -> Option<&'a Arc<Workload>> {
        self.pass.workload().filter(|_| !self.pass.memory.workload_in_doubt)
    }

    pub(super) fn own_workload(&self, job: &Job) -> Option<&'a Arc<Workload>> {
        self.workload().filter(|workload| workload.serves(&job.uid))
    }

    fn request<'j>(&self, job: &'j Job) -> Option<&'j String> {
        job.request.as_ref().filter(|_| self.pass.quota != Quota::Ignored)
    }

    pub(super) fn was_admitted(&self, job: &Job) -> bool {
        self.pass.quota != Quota::Ignored
            && (self.own_drivers(job).iter().any(|driver| driver.was_admitted)
                || self.own_parts(job).any(|part| part.makes_pods && part.was_admitted))
    }

    /// Whether the job may have a Workload, of which nothing is known.
    pub(super) fn lacks_word_of_quota(&self, job: &Job) -> bool {
        let is_over = job.record.as_ref().is_some_and(|record| record.state().phase() == Phase::Released);
        let may_have_one =
            !is_over && job.outside_scope_of.is_none() && (job.request.is_some() || self.was_admitted(job));
        self.pass.memory.workload_in_doubt || (self.pass.quota == Quota::Unknown && may_have_one)
    }

    pub(super) fn change(&mut self, workload: &Arc<Workload>, change: WorkloadChange) {
        self.add(Effect::ChangeWorkload(workload.clone(), change));
    }

    /// Whether a job with no pods may have some. If not, plans what will let it.
    pub(super) fn may_start(&mut self, job: &Job, record: &Record) -> bool {
        if self.lacks_word_of_quota(job) {
            return false;
        }
        let request = self.request(job);
        match (self.workload(), request) {
            (None, None) => return true,
            (None, Some(_)) => {
                if self.confirm_drivers() {
                    self.add(Effect::RequestAdmission(None));
                }
            }
            (Some(other), _) if !other.serves(&job.uid) => {
                if request.is_none() && !other.is_protected {
                    return true;
                }
                if self.has_elapsed(job.created, ROUTINE_WAIT) {
                    self.note(words::old_workload(other), NAME_CLASH);
                }
            }
            (Some(own), _) if request.is_none() || own.is_finished || own.is_deleted || self.pass.is_outgrown => {
                self.discard(own, record);
            }
            (Some(own), _) if own.owes_quota() => self.requeue(own, record),
            (Some(own), _) if own.request.as_ref() != request => self.add(Effect::RequestAdmission(Some(own.clone()))),
            (Some(own), _) if !own.is_protected => self.change(own, WorkloadChange::Protect),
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

    /// Whether a job's pods may run no longer, once a live read agrees. If none has, asks for one.
    pub(super) fn confirm_lost_admission(&mut self, job: &Job) -> bool {
        let seems_lost = match self.own_workload(job) {
            _ if self.lacks_word_of_quota(job) => false,
            Some(_) if self.pass.is_outgrown => return true,
            Some(workload) => !workload.admits(),
            None => self.was_admitted(job),
        };
        if seems_lost && !self.pass.workload_is_confirmed {
            self.add(Effect::LookUpWorkload);
        }
        seems_lost && self.pass.workload_is_confirmed
    }

    /// Tells Kueue how a running job's pods are. The lead is its driver or master.
    pub(super) fn tend_workload(&mut self, job: &Job, lead_is_ready: bool) {
        let Some(workload) = self.own_workload(job).filter(|workload| workload.admits()) else { return };
        if !workload.is_protected {
            return self.change(workload, WorkloadChange::Protect);
        }
        let executors = &self.pass.pods.executors;
        let has_enough = executors.ready >= workload.fewest;
        // Spark replaces a lost executor at once. With none on its way, the job is done with them.
        let is_whole = lead_is_ready && (has_enough || !executors.are_starting);
        let readiness = match workload.readiness {
            None | Some(Readiness::WaitForStart) if lead_is_ready && has_enough => Readiness::Started,
            None | Some(Readiness::WaitForStart) => Readiness::WaitForStart,
            Some(_) if !is_whole => Readiness::WaitForRecovery,
            Some(Readiness::Started) => Readiness::Started,
            Some(_) => Readiness::Recovered,
        };
        if workload.readiness != Some(readiness) {
            self.change(workload, WorkloadChange::Report(readiness));
        }
    }

    /// Whether a live read shows that no pod holds resources. If one does, says so in time.
    pub(super) fn is_vacated(&mut self, record: &Record) -> bool {
        if !self.pass.pods.hold_resources() {
            return self.confirm_all_pods();
        }
        let is_unrecorded = self.pass.job.as_ref().is_some_and(|job| job.record.is_none());
        if is_unrecorded || self.has_elapsed(record.current.at, ROUTINE_WAIT) {
            self.note(words::pods_stopping(), None);
        }
        false
    }

    pub(super) fn requeue(&mut self, workload: &Arc<Workload>, record: &Record) {
        if self.is_vacated(record) {
            self.change(workload, WorkloadChange::Requeue);
        }
    }

    pub(super) fn discard(&mut self, workload: &Arc<Workload>, record: &Record) {
        if self.is_vacated(record) {
            self.let_go(workload);
        }
    }

    /// The finalizer goes last, so that a crash in between leaves none that is usable but unprotected.
    fn let_go(&mut self, workload: &Arc<Workload>) {
        let is_spent = workload.is_deleted || (workload.is_finished && workload.is_protected);
        self.change(workload, if is_spent { WorkloadChange::Unprotect } else { WorkloadChange::Delete });
    }

    /// Whether an attempt that has ended has given its quota back. If not, plans that.
    pub(super) fn finish_workload(&mut self, job: &Job, record: &Record) -> bool {
        let Some(workload) = self.own_workload(job).filter(|own| own.is_protected || !own.is_finished) else {
            return !self.lacks_word_of_quota(job);
        };
        if self.is_vacated(record) {
            if workload.is_finished || workload.is_deleted {
                self.let_go(workload);
            } else {
                let succeeded = record.outcome().is_some_and(|outcome| outcome.state == State::Succeeded);
                self.change(workload, WorkloadChange::Finish { succeeded });
            }
        }
        false
    }

    /// For the Workload of a job that is gone or going. Kueue itself would keep it for ever.
    pub(super) fn release_quota_of_others(&mut self) {
        let (pass, Some(workload)) = (self.pass, self.workload()) else { return };
        let namesake = pass.job.as_ref().filter(|job| job.deletion.is_none());
        let is_in_the_way = !workload.is_deleted && namesake.is_some_and(|job| job.request.is_some());
        if namesake.is_some_and(|job| workload.serves(&job.uid)) || !(workload.is_protected || is_in_the_way) {
            return;
        }
        // A namesake starts only after its forerunner's pods, so the pods that there are now are its own.
        let is_succeeded = namesake
            .is_some_and(|job| !self.own_drivers(job).is_empty() || self.own_parts(job).any(|part| part.makes_pods));
        let is_unused = is_succeeded || !workload.has_reservation;
        if (is_unused || !pass.pods.hold_resources()) && self.confirm_job() && (is_unused || self.confirm_all_pods()) {
            self.let_go(workload);
        }
    }
}
