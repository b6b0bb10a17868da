//! What outlives an attempt: the diagnosis from its driver's log, and its record in the archive.
//!
//! Both take calls that may be slow, so the operator makes them in the background. An effect starts such work or asks
//! how far it has come, and is answered at once. The job is woken when the work is done.

use std::sync::Arc;

use jiff::Timestamp;

use crate::cause::Cause;
use crate::diagnosis::Diagnosis;
use crate::driver::Driver;

/// What the operator keeps of attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct History {
    pub reads_logs: bool,
    pub archives: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HistoryEffect {
    /// Read the end of a failed driver's log. If that decides a retry, a read that fails is worth trying again.
    Diagnose { driver: Arc<Driver>, cause: Cause, exit_code: Option<i64>, decides_retry: bool },
    /// Write an attempt's record, and its logs, to the archive.
    Archive(ClosedAttempt),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HistoryReply {
    Pending,
    /// The log has been read or cannot be. It may have shown nothing.
    Diagnosed(Option<Box<Diagnosis>>),
    Archived,
}

/// An attempt by its job's UID and its id. A record in the archive is named by these.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AttemptId {
    pub job_uid: String,
    pub id: i64,
}

/// An attempt whose outcome can no longer change.
#[derive(Clone, Debug, PartialEq)]
pub struct ClosedAttempt {
    pub attempt: AttemptId,
    /// The attempt's driver, if that still exists. It may still be stopping.
    pub driver: Option<Arc<Driver>>,
    /// Nothing is going to stop the driver, so the record must not wait for its end.
    pub is_left_running: bool,
}

impl ClosedAttempt {
    pub(crate) fn driver_is_over(&self) -> bool {
        self.is_left_running || self.driver.as_ref().is_none_or(|driver| driver.has_ended())
    }
}

/// How far the reading of one driver's log has come.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reading {
    pub asked: Timestamp,
    pub attempt: AttemptId,
    /// The effect is kept, since its answer may come after the driver has gone.
    pub effect: HistoryEffect,
    pub reply: HistoryReply,
}

/// How far the archiving of one attempt has come.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Archiving {
    pub attempt: AttemptId,
    pub asked: Timestamp,
    /// When it was first asked for with no driver left to wait for.
    pub asked_when_over: Option<Timestamp>,
    pub is_done: bool,
}
