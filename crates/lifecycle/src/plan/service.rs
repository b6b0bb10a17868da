//! Plans for a long-running service, whose parts are kept as its spec says.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::SignedDuration;

use super::{NAME_CLASH, Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::driver::Progress;
use crate::effect::{Notice, PodsEffect, WorkloadEffect};
use crate::meta::{JobDeletion, Meta};
use crate::note::Note;
use crate::part::Part;
use crate::record::{Attempt, Record};
use crate::refusal::Refusal;
use crate::service::Service;
use crate::state::{Phase, State};
use crate::summary::PodSummary;
use crate::words;

/// A dead pod is replaced only once it is this old, so that a pod that dies at once causes no tight loop.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_secs(10);
const PATIENCE_FOR_MASTER: SignedDuration = SignedDuration::from_secs(10);

impl Planner<'_> {
    pub(super) fn plan_service(&mut self, job: &Service) {
        let record = job.record_or_new(self.now);
        if job.record_was_trimmed {
            self.store(record.clone());
        }
        match record.state().phase() {
            Phase::Initial => self.set_up(job, record),
            Phase::Starting | Phase::Running => self.maintain(job, record),
            Phase::Suspended => self.stop_service(job, record),
            Phase::Stopping | Phase::Retained | Phase::Released => self.stay_failed(job, record),
        }
    }

    /// While someone's finalizer holds the job, the garbage collector leaves its pods running.
    pub(super) fn follow_service_deletion(&mut self, job: &Service, deletion: JobDeletion) {
        if deletion == JobDeletion::Held {
            self.delete_parts(&job.meta, |part| !part.outlasts_pods);
        }
    }

    fn stop_service(&mut self, job: &Service, mut record: Record) {
        self.delete_parts(&job.meta, |part| !part.outlasts_pods);
        if let Some((note, notice)) = self.recorded_rest(&job.meta, &record) {
            return self.note(note, notice);
        }
        if self.resumable_or_release_quota(&job.meta, &record) {
            let attempt = Attempt { scheduling_failures: 0, ..record.attempt };
            record.begin_attempt(attempt, State::Submitted, self.now, words::RESUMED);
            self.store(record);
        }
    }

    fn delete_parts(&mut self, job: &Meta, is_doomed: impl Fn(&Part) -> bool) {
        for part in self.own_parts(job).filter(|part| is_doomed(part)) {
            self.add(PodsEffect::DeletePart(part.clone()));
        }
    }

    fn is_complete(&self, job: &Service) -> bool {
        let total = self.own_parts(&job.meta).count();
        total > 0
            && self.own_parts(&job.meta).all(|part| part.generation == Some(job.meta.generation) && part.total == total)
    }

    fn set_up(&mut self, job: &Service, record: Record) {
        if job.meta.is_sentinel {
            return;
        }
        let is_foreign = |part: &&Arc<Part>| part.owner.is_some() && !part.is_owned_by(&job.meta.uid);
        if let Some(refusal) = &self.view.refusal {
            self.fail_set_up(job, record, refusal);
        } else if self.is_complete(job) {
            self.enter_running(record);
        } else if self.own_parts(&job.meta).any(|part| part.makes_pods) {
            // Only a running service can be suspended, and this one already has pods to stop.
            match self.stop_reason_or_look_up(&job.meta) {
                Some(_) => self.enter_running(record),
                None => self.apply(job),
            }
        } else if job.meta.is_suspended {
            self.hold(&job.meta, &record, false);
        } else if let Some(old) = self.view.pods.parts.iter().find(is_foreign) {
            self.wait_for_predecessor(job, old);
        } else if self.admitted_or_request(&job.meta, &record) {
            self.apply(job);
        }
    }

    fn enter_running(&mut self, mut record: Record) {
        record.enter(State::RunningHealthy, self.now, words::PODS_REQUESTED);
        self.store(record);
    }

    fn fail_set_up(&mut self, job: &Service, mut record: Record, refusal: &Refusal) {
        if job.policy.retries_refusals && !matches!(refusal, Refusal::InvalidSpec(_) | Refusal::OverMaximum(..)) {
            return self.try_later(words::set_up_refused(refusal));
        }
        // The parts that were created before the refusal must be read live, so that they can be deleted.
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        let (cause, symptom) = (refusal.cause(), refusal.symptom());
        record.end(State::SchedulingFailure, cause, self.now, refusal.problem()).symptom = symptom;
        let failed = record.end(State::Failed, cause, self.now, &words::not_set_up(refusal));
        (failed.symptom, failed.generation) = (symptom, Some(job.meta.generation));
        record.set_profile(refusal.profile());
        self.store(record);
    }

    fn try_later(&mut self, note: Note) {
        self.note(note, Some(Notice::Warning("ClusterRequestFailed")));
        self.set_timer(REFUSAL_RETRY);
    }

    fn wait_for_predecessor(&mut self, job: &Service, old: &Part) {
        if self.elapsed_or_set_timer(job.meta.created, ROUTINE_WAIT) {
            self.note(words::predecessors_part(old), NAME_CLASH);
        }
    }

    fn apply(&mut self, job: &Service) {
        if let Some(old) = self.view.pods.parts.iter().find(|part| part.is_deleted && part.makes_pods) {
            return self.note(words::old_part(old), None);
        }
        let admission = self.own_workload(&job.meta).cloned();
        if admission.as_ref().is_some_and(|workload| workload.request.is_none()) && job.meta.request.is_some() {
            // A Workload from another operator must first record what it covers, so that an edit can be compared.
            return self.add(WorkloadEffect::RequestAdmission(admission));
        }
        let is_admitted = match &admission {
            Some(workload) => workload.admits(),
            None => !self.was_admitted(&job.meta),
        };
        if is_admitted && !self.workload_is_unknown(&job.meta) {
            self.add(PodsEffect::Apply { admission });
        }
    }

    fn maintain(&mut self, job: &Service, record: Record) {
        if let Some(reason) = self.stop_reason_or_look_up(&job.meta) {
            return self.suspend(&job.meta, record, reason);
        }
        self.store_profile(job, &record);
        let pods = &self.view.pods;
        if job.policy.summarizes_pods {
            self.store_pod_summary_when_due(job, &record);
        }
        if let Some(refusal) = &self.view.refusal {
            self.try_later(words::edit_refused(refusal));
        } else if let Some(dead) = self.own_parts(&job.meta).find(|part| part.is_dead) {
            if self.elapsed_or_set_timer(dead.created, SHORTEST_LIFE) {
                self.add(PodsEffect::DeletePart(dead.clone()));
            }
        } else if !self.is_complete(job) {
            self.apply(job);
        } else if let Some(obstacle) = &pods.obstacle {
            self.note(obstacle.clone(), Some(Notice::Warning("PodWaiting")));
        } else if pods.master.is_none() {
            let is_overdue = self.elapsed_or_set_timer(record.current.at, PATIENCE_FOR_MASTER);
            if is_overdue {
                self.note(words::no_master(), None);
            }
        }
        self.report_readiness(&job.meta, pods.master == Some(Progress::Ready));
    }

    /// Records the profile that the service's pods were last made under.
    fn store_profile(&mut self, job: &Service, record: &Record) {
        let parts = self.own_parts(&job.meta).filter(|part| part.makes_pods);
        let Some(newest) = parts.max_by_key(|part| (part.created, &part.name)) else { return };
        if newest.profile.as_ref() != record.profile() {
            let mut record = record.clone();
            record.set_profile(newest.profile.clone());
            self.store(record);
        }
    }

    fn store_pod_summary_when_due(&mut self, job: &Service, record: &Record) {
        let Some(summary) = self.new_pod_summary(job, record) else { return };
        let is_urgent = record.pod_summary.as_ref().is_none_or(|old| old.lead_is_ready != summary.lead_is_ready);
        let is_due = if is_urgent { true } else { self.executor_news_due_or_set_timer() };
        if is_due {
            self.store(Record { pod_summary: Some(Box::new(summary)), ..record.clone() });
        }
    }

    /// A new summary of the pods, or `None` if the summary on record is still true.
    fn new_pod_summary(&self, job: &Service, record: &Record) -> Option<PodSummary> {
        let (pods, old) = (&self.view.pods, record.pod_summary.as_deref());
        let lead_is_ready = pods.master == Some(Progress::Ready);
        let mut pod_summary = PodSummary {
            lead_is_ready,
            since: old.filter(|old| old.lead_is_ready == lead_is_ready).map_or(self.now, |old| old.since),
            lead_address: pods.master_address.clone(),
            executors: BTreeMap::new(),
            generation: old.filter(|_| !self.is_complete(job)).map_or(job.meta.generation, |old| old.generation),
            taken: old.map_or(self.now, |old| old.taken),
        };
        pods.executors.states.iter().for_each(|(_, state)| *pod_summary.executors.entry(*state).or_default() += 1);
        (old != Some(&pod_summary)).then_some(PodSummary { taken: self.now, ..pod_summary })
    }

    fn stay_failed(&mut self, job: &Service, mut record: Record) {
        self.delete_parts(&job.meta, |_| true);
        let is_edited = record.current.generation.is_some_and(|failed| failed != job.meta.generation);
        self.finish_workload(&job.meta, &record);
        if !is_edited || !self.workload_is_finished(&job.meta) || self.own_parts(&job.meta).next().is_some() {
            return;
        }
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        record.begin_attempt(record.attempt, State::Submitted, self.now, words::EDITED);
        self.store(record);
    }
}
