//! An application: a job whose every attempt has one driver, which is followed to its end.

use jiff::Timestamp;

use crate::cause::Cause;
use crate::driver::Driver;
use crate::history::AttemptId;
use crate::memory_retry::MemorySetting;
use crate::meta::Meta;
use crate::policy::Policy;
use crate::record::{Launched, Record};
use crate::restart::{RestartDecision, RestartWhen};
use crate::state::{Phase, State};
use crate::words;

/// A SparkApplication of either API.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Application {
    pub meta: Meta,
    /// The user wants the application to fail at once, with no restart.
    pub is_killed: bool,
    /// A hash of the spec fields that count as an edit. Only an API in which an edit reruns the job sets it.
    pub revision: Option<u32>,
    pub policy: Policy,
    pub record: Option<Record>,
    /// The stored status is beyond our limits, and `record` is its trimmed form.
    pub record_was_trimmed: bool,
}

/// The job's UID, its generation and its attempt, which together say what a sweep of companions covered.
pub(crate) type SweepMark = (String, i64, i64);

impl Application {
    /// The earliest start of the next attempt. It is known from the end of one attempt until that start.
    pub fn restart_due(&self) -> Option<Timestamp> {
        let (record, restart) = (self.record.as_ref()?, &self.policy.restart);
        let backoff = match (record.state(), self.restart_decision(record)) {
            (State::ScheduledToRestart, _) if !restart.pauses_before_release => {
                restart.backoff_after(record, record.attempt)
            }
            (state, RestartDecision::Retry(next)) if state.phase() == Phase::Stopping => {
                restart.backoff_after(record, next)
            }
            _ => return None,
        };
        Some(record.current.at.checked_add(backoff).unwrap_or(Timestamp::MAX))
    }

    /// Whether the attempt has failed, and it is not yet decided whether a retry with more memory follows.
    pub fn awaits_memory_verdict(&self) -> bool {
        let Some(record) = self.record.as_ref().filter(|record| record.state().phase() == Phase::Stopping) else {
            return false;
        };
        let (outcome, retries) = (&record.current, self.policy.restart.memory);
        let is_unread = outcome.cause == Some(Cause::Exited) && outcome.diagnosis.is_none();
        retries.budget > 0
            && !self.is_killed
            && outcome.memory_verdict.is_none()
            && (is_unread || MemorySetting::that_ran_out(outcome).is_some())
            && (retries.is_own || matches!(self.restart_decision(record), RestartDecision::Retry(_)))
    }

    /// Whether the application was restored from a backup without its status, and so may have run to its end already.
    pub fn awaits_status(&self) -> bool {
        let lacks_status = self.record.as_ref().is_none_or(|record| record.stands_in);
        self.meta.is_restored && lacks_status && self.policy.restart.when != RestartWhen::Always
    }

    /// Whether someone has changed the spec since this launch, in a way that runs the job again. A
    /// new CRD changes how a spec reads, by pruning and defaults, but only an edit raises the generation.
    pub fn is_edited_since(&self, launched: &Launched) -> bool {
        let has_changed = launched.revision.is_some() && launched.revision != self.revision;
        has_changed && self.meta.generation > 1 && launched.generation != Some(self.meta.generation)
    }

    /// The attempt that the status describes.
    pub fn attempt_id(&self) -> Option<AttemptId> {
        Some(AttemptId { job_uid: self.meta.uid.clone(), id: self.record.as_ref()?.attempt.id })
    }

    pub(crate) fn restart_decision(&self, record: &Record) -> RestartDecision {
        // A job over a maximum would be refused again, and under `Always` for ever.
        let is_final = record.outcome().is_some_and(|it| matches!(it.cause, Some(Cause::Killed | Cause::OverMaximum)));
        if self.is_killed || is_final {
            RestartDecision::NotWanted
        } else {
            self.policy.restart.restart_decision(record)
        }
    }

    pub(crate) fn record_or_new(&self, now: Timestamp) -> Record {
        let new = || Record { stands_in: self.meta.is_restored, ..Record::submitted(now, words::APPLICATION_ACCEPTED) };
        self.record.clone().unwrap_or_else(new)
    }

    /// Notes in `launched` that the attempt runs the present spec.
    pub(crate) fn stamp(&self, launched: &mut Launched) {
        (launched.revision, launched.generation) = (self.revision, self.revision.map(|_| self.meta.generation));
    }

    /// Whether the driver lacks its owner, our labels or our finalizer.
    pub(crate) fn has_yet_to_claim(&self, driver: &Driver) -> bool {
        // Kubernetes allows no new finalizer on a pod that is being deleted.
        let lacks_finalizer = self.policy.holds_results && !driver.holds_result && driver.deletion.is_none();
        lacks_finalizer || driver.is_unlabelled || driver.owner.is_none()
    }

    pub(crate) fn sweep_mark(&self) -> SweepMark {
        (self.meta.uid.clone(), self.meta.generation, self.record.as_ref().map_or(0, |record| record.attempt.id))
    }
}
