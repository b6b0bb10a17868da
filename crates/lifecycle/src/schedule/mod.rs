//! A schedule: a job that only starts other jobs, its runs, at set times.

mod backfill;
mod moment;
mod succeeded;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cron::Cron;
use crate::meta::Meta;
use crate::note::Note;
pub use backfill::{Backfill, BackfillStep, Hold, LONGEST_HOLD, Pace, TickProgress};
pub use moment::{BACKFILL_LIMIT, Moment, TickRange, time_in};
pub use succeeded::{STREAKS_KEPT, Streak, SucceededTicks};

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub meta: Meta,
    /// When the runs are due, or else what is wrong with the spec.
    pub cron: Result<Cron, String>,
    pub concurrency: ConcurrencyPolicy,
    pub successes_kept: usize,
    pub failures_kept: usize,
    /// The conventions of the operator that reads the schedule.
    pub conventions: Conventions,
    pub status: ScheduleStatus,
}

/// The operator's own settings that decide ticks and the names of their runs. It stores them, for `trigger` to follow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    /// The zone of the schedules that name none. `None` is UTC, and an empty name is a zone that has no name.
    pub zone: Option<String>,
    pub precision: Precision,
}

/// The unit of the time in a run's name. The variants' names are a stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    #[default]
    Nanos,
    Micros,
    Millis,
    Seconds,
    Minutes,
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
    pub conventions: Conventions,
    /// When a run last ended in success, leaving out those triggered for a past tick. `last_failure` is its like.
    pub last_success: Option<Timestamp>,
    pub last_failure: Option<Timestamp>,
    /// Since when runs have been starting, if none is known to have succeeded.
    pub unsuccessful_since: Option<Timestamp>,
    pub succeeded: SucceededTicks,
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
    /// The tick that the run was started for, or `None` if it has none or another operator started it.
    pub tick: Option<Timestamp>,
    /// Someone started the run by hand, so it is no part of the timetable.
    pub is_triggered: bool,
    pub hold: Option<Hold>,
    /// The run's driver has succeeded, so the run is about to end.
    pub is_succeeding: bool,
    /// Whether the run succeeded, or `None` until it has ended for good.
    pub succeeded: Option<bool>,
    pub ended: Option<Timestamp>,
    /// The run was restored from a backup, and so has lost its owner.
    pub is_restored: bool,
    /// The run was restored with neither its status nor its driver, so it is not running.
    pub awaits_status: bool,
}

impl Run {
    pub fn is_live(self) -> bool {
        self.succeeded.is_none() && !self.awaits_status
    }
}

impl Schedule {
    /// Whether the status remembers a success of this tick.
    pub fn has_succeeded_at(&self, tick: Timestamp) -> bool {
        self.cron.as_ref().is_ok_and(|cron| self.status.succeeded.streak_of(cron, tick).is_some())
    }

    /// By when a run should have succeeded: the first tick since the last success has until the second. Nothing is
    /// expected of a suspended schedule, and an invalid one is overdue at once.
    pub fn success_due(&self) -> Option<Timestamp> {
        if self.meta.is_suspended {
            return None;
        }
        let ScheduleStatus { last_success, unsuccessful_since, last_run, next_run, .. } = self.status;
        let since = last_success.or(unsuccessful_since).or(last_run).unwrap_or(self.meta.created);
        let Ok(cron) = &self.cron else { return Some(since) };
        // A tick for which no run was wanted, as before an edit, has not been missed.
        let awaited = next_run.filter(|_| last_run <= Some(since));
        cron.next_after(cron.next_after(since).max(awaited)?)
    }
}

impl Precision {
    pub fn count(self, seconds: i64) -> i128 {
        let seconds = i128::from(seconds);
        match self {
            Self::Nanos => seconds * 1_000_000_000,
            Self::Micros => seconds * 1_000_000,
            Self::Millis => seconds * 1000,
            Self::Seconds => seconds,
            Self::Minutes => seconds / 60,
        }
    }
}
