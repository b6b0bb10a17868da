//! Holding a job before its start, stopping it while it runs, and letting it go on.

use super::Planner;
use crate::effect::{Notice, Target};
use crate::ending::{Asked, Stop};
use crate::job::{Form, Job};
use crate::note::{Note, Reason};
use crate::record::{Attempt, Record};
use crate::state::{Phase, State, SuspendReason};
use crate::words;

const HELD: Option<Notice> = Some(Notice::Normal("SuspendHeld"));

impl<'a> Planner<'a> {
    pub(super) fn cause_to_stop(&mut self, job: &Job) -> Option<SuspendReason> {
        if job.is_suspended {
            return Some(SuspendReason::Spec);
        }
        self.confirm_lost_admission(job).then_some(SuspendReason::LostQuota)
    }

    /// Whether the spec's revision calls for a write, which is then all that is planned.
    pub(super) fn follow_edit(&mut self, job: &Job, record: &Record) -> bool {
        let is_launched = !matches!(record.state().phase(), Phase::Initial | Phase::Suspended);
        let is_current = (record.launched.revision, record.launched.generation) == (job.revision, Some(job.generation));
        let is_edited = job.is_edited_since(&record.launched);
        // Kueue's own integration edits a job as it suspends it.
        if !is_launched || job.revision.is_none() || is_current || (is_edited && job.is_suspended) {
            return false;
        }
        let mut record = record.clone();
        if is_edited {
            self.suspend(job, record, SuspendReason::Edited);
        } else if let Some(driver) = self.unrecorded_driver(job, &record) {
            record.begin_attempt(record.attempt, State::Submitted, self.now, words::DRIVER_FOUND);
            self.record_driver(job, record, driver);
        } else {
            // This is the spec that runs, and the next edit must be told from it.
            job.stamp(&mut record.launched);
            self.store(record);
        }
        true
    }

    /// Kubeflow's operator takes the driver of a submission that it forgot for a clash of names.
    fn unrecorded_driver(&self, job: &Job, record: &Record) -> Option<&'a Target> {
        let is_their_failure = record.state() == State::SchedulingFailure && record.launched.revision.is_none();
        let mut drivers = self.own_drivers(job).into_iter().filter(|_| is_their_failure);
        drivers.find(|driver| driver.attempt.is_none() && driver.deletion.is_none())
    }

    pub(super) fn suspend(&mut self, job: &Job, mut record: Record, reason: SuspendReason) {
        let workload = self.own_workload(job).filter(|_| reason == SuspendReason::LostQuota).map(|own| &**own);
        let entry = record.enter(State::Suspended, self.now, &words::suspension(reason, workload));
        (entry.suspend_reason, entry.symptom) = (Some(reason), workload.and_then(|workload| workload.symptom()));
        self.store(record);
    }

    /// For a job that has not started, unless a live read says that it has.
    pub(super) fn hold(&mut self, job: &Job, record: &Record) {
        if let Some(workload) = self.own_workload(job) {
            self.discard(workload, record);
        } else if !self.lacks_word_of_quota(job) && (record.waits_for(Reason::Held) || self.confirm_drivers()) {
            match job.policy.suspends_before_start {
                true => self.suspend(job, record.clone(), SuspendReason::Spec),
                false => self.note(words::held(), HELD),
            }
        }
    }

    pub(super) fn stop_driver(&mut self, job: &Job, record: Record, driver: Option<&Target>) {
        let is_superseded = record.current.suspend_reason == Some(SuspendReason::Edited);
        match driver {
            // Had it finished since we saw it, its version would have changed.
            Some(driver) if driver.deletion.is_none() && (is_superseded || !driver.has_ended()) => {
                return self.delete(job, driver, true);
            }
            Some(driver) if driver.deletion.is_none() => {
                if let Some(ending) = self.pursue_ending(driver, record.interruption.as_ref()) {
                    self.catch_up_and_end(job, record, driver, ending);
                }
                return;
            }
            // Spark may have succeeded before we deleted it, with the kubelet's report still to come.
            Some(driver) if driver.holds_result && !is_superseded => {
                self.note_slow_termination(driver);
                self.force_if_overdue(job, driver);
                let ours = record.interruption.clone().unwrap_or(Stop::deletion(Asked::Unknown));
                let Some(ending) = self.pursue_ending(driver, Some(&ours)) else { return };
                if ending.is_success() {
                    return self.catch_up_and_end(job, record, driver, ending);
                }
            }
            _ => {}
        }
        let is_at_rest = driver.is_none() && self.stays_at_rest(job, &record);
        if !is_at_rest && self.tear_down(job, driver) {
            self.complete_suspension(job, record);
        }
    }

    /// What a job that has stopped and given its quota back is waiting for, if anything.
    fn resting_note(&self, job: &Job) -> Option<(Note, Option<Notice>)> {
        match self.own_workload(job) {
            None => job.is_suspended.then(|| (words::held(), HELD)),
            Some(own) => {
                let is_settled = !job.is_suspended && job.request.is_some() && !own.is_deleted && !own.owes_quota();
                (is_settled && own.is_deactivated).then(|| (words::deactivated(own), None))
            }
        }
    }

    /// The note says that all is done, so nothing needs to be read to know it.
    pub(super) fn stays_at_rest(&mut self, job: &Job, record: &Record) -> bool {
        let is_recorded = |(note, _): &(Note, _)| record.waits_for(note.reason);
        let resting = self.resting_note(job).filter(is_recorded).filter(|_| !self.pass.pods.hold_resources());
        resting.map(|(note, notice)| self.note(note, notice)).is_some()
    }

    /// Once the driver, or whatever makes pods, is gone.
    pub(super) fn complete_suspension(&mut self, job: &Job, mut record: Record) {
        if !self.is_vacated(&record) || self.lacks_word_of_quota(job) {
            return;
        }
        match (self.own_workload(job), self.resting_note(job)) {
            (_, Some((note, notice))) => self.note(note, notice),
            (Some(own), _) if job.is_suspended || own.is_deleted => self.discard(own, &record),
            (Some(own), _) if own.owes_quota() => self.requeue(own, &record),
            _ => {
                self.start_afresh(job, &mut record);
                self.store(record);
            }
        }
    }

    fn start_afresh(&self, job: &Job, record: &mut Record) {
        let id = record.attempt.id.saturating_add(i64::from(job.form == Form::Driven));
        let is_rerun = record.current.suspend_reason == Some(SuspendReason::Edited);
        let has_new_spec = is_rerun || job.is_edited_since(&record.launched);
        let (state, message) = match is_rerun {
            true => (State::ScheduledToRestart, words::RERUN),
            false => (State::Submitted, words::RESUMED),
        };
        record.begin_attempt(Attempt { id, scheduling_failures: 0, ..record.attempt }, state, self.now, message);
        if has_new_spec {
            record.attempt = Attempt { id, ..Attempt::default() };
        }
    }
}
