//! A job that does nothing itself but start others, its runs, at set times.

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
    /// Unset until the spec has been looked at.
    pub is_valid: Option<bool>,
    /// What is wrong, or what a run that is due waits for.
    pub note: Option<Note>,
    pub last_run: Option<Timestamp>,
    pub last_run_name: Option<String>,
    pub next_run: Option<Timestamp>,
    /// Set from just before a run is created until it is recorded.
    pub starting: Option<Unserved>,
    /// The names of the runs that are kept, newest first.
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
    /// By the run of this name.
    Served(String),
    /// Up to this version.
    Unserved(u64),
    /// The history does not reach back so far, and there is no run at this version.
    Expired(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// Unset on one that another operator started.
    pub tick: Option<Timestamp>,
    /// Its driver has succeeded, so the end is a moment away.
    pub is_succeeding: bool,
    /// Set once it has ended for good.
    pub succeeded: Option<bool>,
    /// It came from a backup, and so has lost its owner.
    pub is_restored: bool,
    /// It was restored with neither its status nor its driver, so it does not run.
    pub awaits_status: bool,
}
