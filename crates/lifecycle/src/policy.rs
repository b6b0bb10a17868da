//! How an application is run, retried and cleaned up. All that sets the two APIs apart is a value here.

use jiff::SignedDuration;

use crate::restart::RestartPolicy;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub restart: RestartPolicy,
    pub timeouts: Timeouts,
    pub executors: Thresholds,
    /// The memory limit that executors are raised to, in bytes.
    pub executor_memory_limit: Option<u64>,
    pub retain: Retain,
    pub retain_for: Option<SignedDuration>,
    pub time_to_live: Option<SignedDuration>,
    /// The final state shows for at least this long. The time to live counts from the outcome, which may be far earlier.
    pub final_state_shown_for: Option<SignedDuration>,
    /// How long a driver may take to terminate before it is forced away.
    pub force_after: Option<SignedDuration>,
    /// How long sidecars may outlive Spark.
    pub sidecar_grace: Option<SignedDuration>,
    /// A driver counts as running once Spark's container does, whatever its probes say.
    pub ignores_readiness: bool,
    /// A job that is held before its start also enters `Suspended`.
    pub suspends_before_start: bool,
    /// A live driver carries our finalizer.
    pub holds_results: bool,
    /// A job that has succeeded gets no note, since clients would show it as an error.
    pub is_silent_after_success: bool,
    /// How many executors the record names.
    pub tracked_executors: usize,
    /// The API has no state after the outcome, so a job that is deleted before its end gets no final state.
    pub has_no_released_state: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeouts {
    pub driver_start: Option<SignedDuration>,
    pub driver_ready: Option<SignedDuration>,
    pub executor_start: Option<SignedDuration>,
    /// The longest time from the driver's creation to its end.
    pub run: Option<SignedDuration>,
}

/// How many ready executors count as healthy. These numbers never set how many executors there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Thresholds {
    pub initial: u32,
    pub minimum: u32,
    /// With fewer ready executors than this, the job runs at partial capacity.
    pub full: u32,
}

/// After which outcomes the driver and its companions stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retain {
    #[default]
    Never,
    OnFailure,
    Always,
    /// Only the last attempt's driver stays, if it has ended, and it stays for as long as the job exists.
    Driver,
}
