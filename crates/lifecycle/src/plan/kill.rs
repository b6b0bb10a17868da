//! Fails an attempt at its user's word, whatever it is waiting for.

use super::Planner;
use crate::cause::Cause;
use crate::effect::Target;
use crate::job::Job;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

/// A driver is first put on record, and one that has ended by itself keeps its result.
pub(super) fn is_to_be_killed(job: &Job, record: &Record, driver: Option<&Target>) -> bool {
    job.is_killed
        && match record.state().phase() {
            Phase::Initial => driver.is_none(),
            Phase::Starting | Phase::Running | Phase::Suspended => driver.is_none_or(|driver| !driver.has_ended()),
            Phase::Stopping | Phase::Retained | Phase::Released => false,
        }
}

impl Planner<'_> {
    pub(super) fn kill(&mut self, job: &Job, mut record: Record) {
        if self.confirm_drivers() {
            record.end(State::Failed, Cause::Killed, self.now, words::KILLED);
            job.stamp(&mut record.launched);
            self.store(record);
        }
    }
}
