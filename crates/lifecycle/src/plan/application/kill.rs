//! Fails an attempt at the user's request, whatever it is waiting for.

use std::sync::Arc;

use crate::application::Application;
use crate::cause::Cause;
use crate::driver::Driver;
use crate::plan::Planner;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

/// Whether to kill the attempt now. A new driver is recorded first, and a driver that has ended keeps its result.
pub(super) fn is_to_be_killed(job: &Application, record: &Record, driver: Option<&Arc<Driver>>) -> bool {
    job.is_killed
        && match record.state().phase() {
            Phase::Initial => driver.is_none(),
            Phase::Starting | Phase::Running | Phase::Suspended => driver.is_none_or(|driver| !driver.has_ended()),
            Phase::Stopping | Phase::Retained | Phase::Released => false,
        }
}

impl Planner<'_> {
    pub(super) fn kill(&mut self, job: &Application, mut record: Record) {
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        record.end(State::Failed, Cause::Killed, self.now, words::KILLED);
        job.stamp(&mut record.launched);
        self.store(record);
    }
}
