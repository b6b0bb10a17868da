//! Whether a job is held up by something that nobody asked for.

use jiff::Timestamp;

use crate::job::Job;
use crate::note::Reason;
use crate::state::Phase;
use crate::summary::ExecutorState;

/// What a job waits for, other than a queue, a back-off or its own work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    /// The job's objects cannot be created.
    Launch,
    /// The job's pods exist, and Spark has not come up.
    Start,
    /// The driver runs, and no executor ever has.
    Executors,
    /// The job's pods cannot be removed, or do not stop.
    Stop,
}

impl Job {
    /// What holds the job up, and the earliest time since when that may be so. Every job has short stalls.
    pub fn stall(&self) -> Option<(Stall, Timestamp)> {
        let record = self.record().filter(|_| self.meta().is_served())?;
        let is_blocked = record
            .note
            .as_ref()
            .is_some_and(|note| matches!(note.reason, Reason::NameClash | Reason::Refused | Reason::ApiError));
        let executors = &record.executors.0;
        let lacks_executors = !executors.is_empty() && executors.values().all(|it| *it == ExecutorState::Pending);
        let stall = match record.state().phase() {
            Phase::Retained | Phase::Released => return None,
            // A driver that is deleted on a lost node leaves its job in the state that it had.
            _ if record.waits_for(Reason::PodsStopping) => Stall::Stop,
            Phase::Initial if is_blocked => Stall::Launch,
            Phase::Starting => Stall::Start,
            Phase::Running if lacks_executors => Stall::Executors,
            Phase::Suspended | Phase::Stopping if is_blocked => Stall::Stop,
            _ => return None,
        };
        Some((stall, record.current.at))
    }
}
