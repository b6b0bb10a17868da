//! A schedule: a job that only starts other jobs, its runs, at set times.

use jiff::Timestamp;

use crate::cron::Cron;
use crate::meta::Meta;
use crate::note::Note;

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub meta: Meta,
    /// When the runs are due, or else what is wrong with the spec.
    pub cron: Result<Cron, String>,
    pub concurrency: ConcurrencyPolicy,
    pub successes_kept: usize,
    pub failures_kept: usize,
    pub status: ScheduleStatus,
}

/// What a tick does about a run that has not ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConcurrencyPolicy {
    #[default]
    Allow,
    Forbid,
    Replace,
}

/// What is stored about a schedule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScheduleStatus {
    /// Whether the spec is valid, or `None` until it has been checked.
    pub is_valid: Option<bool>,
    /// What is wrong, or what a run that is due waits for.
    pub note: Option<Note>,
    pub last_run: Option<Timestamp>,
    pub last_run_name: Option<String>,
    pub next_run: Option<Timestamp>,
    /// The tick whose run is being started. This is set from just before the run is created until it is recorded.
    pub starting: Option<Unserved>,
    /// The names of the successful runs that are kept, newest first. `failures` lists the failed runs in the same way.
    pub successes: Vec<String>,
    pub failures: Vec<String>,
}

/// A tick that had had no run as of a resource version. A run may be deleted before it is recorded,
/// and then only the API server's history since that version shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unserved {
    pub tick: Timestamp,
    pub version: u64,
}

/// What the API server's history says of a tick's run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TickHistory {
    /// The tick has had a run, which has this name.
    Served(String),
    /// The tick has had no run up to this resource version.
    Unserved(u64),
    /// The history does not reach back far enough, and no run exists at this resource version.
    Expired(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The tick that the run was started for, or `None` if another operator started it.
    pub tick: Option<Timestamp>,
    /// The run's driver has succeeded, so the run is about to end.
    pub is_succeeding: bool,
    /// Whether the run succeeded, or `None` until it has ended for good.
    pub succeeded: Option<bool>,
    /// The run was restored from a backup, and so has lost its owner.
    pub is_restored: bool,
    /// The run was restored with neither its status nor its driver, so it is not running.
    pub awaits_status: bool,
}
