//! Keeps a standing job's parts as its spec says.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::SignedDuration;

use super::{NAME_CLASH, Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::census::Census;
use crate::driver::Progress;
use crate::effect::{Effect, Notice, Refusal};
use crate::job::Job;
use crate::note::Note;
use crate::part::Part;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

/// A pod that dies at once is not replaced faster than this.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_secs(10);
const PATIENCE_FOR_MASTER: SignedDuration = SignedDuration::from_secs(10);

impl<'a> Planner<'a> {
    pub(super) fn keep_standing(&mut self, job: &Job, record: Record) {
        match record.state().phase() {
            Phase::Initial => self.set_up(job, record),
            Phase::Starting | Phase::Running => self.maintain(job, record),
            Phase::Suspended => {
                self.delete_parts(job, |part| !part.outlasts_pods);
                if !self.stays_at_rest(job, &record) {
                    self.complete_suspension(job, record);
                }
            }
            Phase::Stopping | Phase::Retained | Phase::Released => self.stay_failed(job, record),
        }
    }

    pub(super) fn own_parts(&self, job: &Job) -> impl Iterator<Item = &'a Arc<Part>> + use<'a> {
        let uid = job.uid.clone();
        self.pass.pods.parts.iter().filter(move |part| part.is_owned_by(&uid) && !part.is_deleted)
    }

    pub(super) fn delete_parts(&mut self, job: &Job, is_doomed: impl Fn(&Part) -> bool) {
        for part in self.own_parts(job).filter(|part| is_doomed(part)) {
            self.add(Effect::DeletePart(part.clone()));
        }
    }

    fn is_complete(&self, job: &Job) -> bool {
        let total = self.own_parts(job).count();
        total > 0 && self.own_parts(job).all(|part| part.generation == Some(job.generation) && part.total == total)
    }

    fn set_up(&mut self, job: &Job, mut record: Record) {
        if job.is_sentinel {
            return;
        }
        let has_started = self.own_parts(job).any(|part| part.makes_pods);
        if let Some(refusal) = &self.pass.refusal {
            self.fail_set_up(job, record, refusal);
        } else if self.is_complete(job) || (has_started && self.cause_to_stop(job).is_some()) {
            record.enter(State::RunningHealthy, self.now, words::PODS_REQUESTED);
            self.store(record);
        } else if has_started {
            self.apply(job);
        } else if job.is_suspended {
            self.hold(job, &record);
        } else if !self.waits_for_forerunner(job) && self.may_start(job, &record) {
            self.apply(job);
        }
    }

    fn fail_set_up(&mut self, job: &Job, mut record: Record, refusal: &Refusal) {
        if job.policy.outlasts_refusals && !matches!(refusal, Refusal::InvalidSpec(_)) {
            return self.try_later(words::set_up_refused(refusal));
        }
        // The parts that came before the refused one must be known, to be deleted.
        if self.confirm_drivers() {
            let (cause, symptom) = (refusal.cause(), refusal.symptom());
            record.end(State::SchedulingFailure, cause, self.now, refusal.problem()).symptom = symptom;
            let failed = record.end(State::Failed, cause, self.now, &words::not_set_up(refusal));
            (failed.symptom, failed.generation) = (symptom, Some(job.generation));
            self.store(record);
        }
    }

    fn try_later(&mut self, note: Note) {
        self.note(note, Some(Notice::Warning("ClusterRequestFailed")));
        self.wake_after(REFUSAL_RETRY);
    }

    fn waits_for_forerunner(&mut self, job: &Job) -> bool {
        let is_foreign = |part: &&Arc<Part>| part.owner.is_some() && !part.is_owned_by(&job.uid);
        let Some(old) = self.pass.pods.parts.iter().find(is_foreign) else { return false };
        if self.has_elapsed(job.created, ROUTINE_WAIT) {
            self.note(words::namesakes_part(old), NAME_CLASH);
        }
        true
    }

    fn apply(&mut self, job: &Job) {
        if let Some(old) = self.pass.pods.parts.iter().find(|part| part.is_deleted && part.makes_pods) {
            return self.note(words::old_part(old), None);
        }
        let admission = self.own_workload(job).cloned();
        if admission.as_ref().is_some_and(|workload| workload.request.is_none()) && job.request.is_some() {
            // Another operator's Workload must say what it covers, before any edit is held against it.
            return self.add(Effect::RequestAdmission(admission));
        }
        let is_admitted = match &admission {
            Some(workload) => workload.admits(),
            None => !self.was_admitted(job),
        };
        if is_admitted && !self.lacks_word_of_quota(job) {
            self.add(Effect::Apply { admission });
        }
    }

    fn maintain(&mut self, job: &Job, record: Record) {
        if let Some(reason) = self.cause_to_stop(job) {
            return self.suspend(job, record, reason);
        }
        let pods = &self.pass.pods;
        let is_urgent =
            |census: &Census| record.census.as_ref().is_none_or(|old| old.lead_is_ready != census.lead_is_ready);
        let census = self.new_census(job, &record).filter(|_| job.policy.keeps_census);
        if let Some(census) = census.filter(|census| is_urgent(census) || self.may_report_executors()) {
            self.store(Record { census: Some(Box::new(census)), ..record.clone() });
        }
        if let Some(refusal) = &self.pass.refusal {
            self.try_later(words::edit_refused(refusal));
        } else if let Some(dead) = self.own_parts(job).find(|part| part.is_dead) {
            if self.has_elapsed(dead.created, SHORTEST_LIFE) {
                self.add(Effect::DeletePart(dead.clone()));
            }
        } else if !self.is_complete(job) {
            self.apply(job);
        } else if let Some(obstacle) = &pods.obstacle {
            self.note(obstacle.clone(), Some(Notice::Warning("PodWaiting")));
        } else if pods.master.is_none() && self.has_elapsed(record.current.at, PATIENCE_FOR_MASTER) {
            self.note(words::no_master(), None);
        }
        self.tend_workload(job, pods.master == Some(Progress::Ready));
    }

    /// Nothing if the record's is still true.
    fn new_census(&self, job: &Job, record: &Record) -> Option<Census> {
        let (pods, old) = (&self.pass.pods, record.census.as_deref());
        let lead_is_ready = pods.master == Some(Progress::Ready);
        let mut census = Census {
            lead_is_ready,
            since: old.filter(|old| old.lead_is_ready == lead_is_ready).map_or(self.now, |old| old.since),
            lead_address: pods.master_address.clone(),
            executors: BTreeMap::new(),
            generation: old.filter(|_| !self.is_complete(job)).map_or(job.generation, |old| old.generation),
            taken: old.map_or(self.now, |old| old.taken),
        };
        pods.executors.states.iter().for_each(|(_, state)| *census.executors.entry(*state).or_default() += 1);
        (old != Some(&census)).then_some(Census { taken: self.now, ..census })
    }

    fn stay_failed(&mut self, job: &Job, mut record: Record) {
        self.delete_parts(job, |_| true);
        let is_edited = record.current.generation.is_some_and(|failed| failed != job.generation);
        if self.finish_workload(job, &record)
            && is_edited
            && self.own_parts(job).next().is_none()
            && self.confirm_drivers()
        {
            record.begin_attempt(record.attempt, State::Submitted, self.now, words::EDITED);
            self.store(record);
        }
    }
}
