//! Whether an attempt that has ended gets a successor, and when.

use jiff::SignedDuration;

use crate::cause::Cause;
use crate::memory_retry::MemoryRetries;
use crate::record::{Attempt, Entry, Record};
use crate::state::{Phase, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RestartWhen {
    #[default]
    Never,
    Always,
    OnFailure,
    OnInfrastructureFailure,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestartPolicy {
    pub when: RestartWhen,
    pub limit: i64,
    pub failure_limit: Option<i64>,
    pub scheduling_failure_limit: Option<i64>,
    pub backoff: SignedDuration,
    pub failure_backoff: Option<SignedDuration>,
    pub scheduling_failure_backoff: Option<SignedDuration>,
    /// An attempt that lasts this long starts the counters afresh.
    pub reset_after: Option<SignedDuration>,
    /// How many disrupted attempts may be retried without counting against any other limit.
    pub disruption_budget: i64,
    pub memory: MemoryRetries,
    /// A scheduling failure does not count against `failure_limit`.
    pub keeps_limits_apart: bool,
    /// The back-off runs from the outcome, and the ended driver stays for inspection in the meantime.
    pub pauses_before_release: bool,
    pub growth: Option<Growth>,
}

/// A growing back-off: the nth failure in a row waits n times as long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Growth {
    /// The back-off grows no further than this. A back-off that is longer to begin with is not shortened.
    pub cap: SignedDuration,
    /// An attempt that lasts this long starts the growth afresh. The counts of failures are not reset.
    pub calm_after: SignedDuration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RestartDecision {
    Retry(Attempt),
    NotWanted,
    LimitReached,
}

impl RestartPolicy {
    pub(crate) fn restart_decision(&self, record: &Record) -> RestartDecision {
        let Some(outcome) = record.outcome() else { return RestartDecision::NotWanted };
        let began = record.since_launch().last().map_or(outcome.at, |entry| entry.at);
        let lasted = outcome.at.duration_since(began);
        let is_reset = self.reset_after.is_some_and(|enough| lasted >= enough);
        let id = record.attempt.id.saturating_add(1);
        let has_budget = record.attempt.memory.retries < self.memory.budget;
        let raised = record.memory_verdict().and_then(|verdict| verdict.next).filter(|_| has_budget);
        // A reset leaves the memory alone. The job needs those sizes, and a slow leak must not grow them for ever.
        let memory = raised.unwrap_or(record.attempt.memory);
        let counted = Attempt { memory, ..if is_reset { Attempt::default() } else { record.attempt } };

        let is_disruption = outcome.cause == Some(Cause::Disrupted) && counted.disruptions < self.disruption_budget;
        if is_disruption || (raised.is_some() && self.memory.is_own) {
            let scheduling_failures = if self.keeps_limits_apart { 0 } else { counted.scheduling_failures };
            let disruptions = counted.disruptions + i64::from(is_disruption);
            return RestartDecision::Retry(Attempt { id, disruptions, scheduling_failures, ..counted });
        }
        let state = outcome.state;
        let is_wanted = match self.when {
            RestartWhen::Never => false,
            RestartWhen::Always => true,
            RestartWhen::OnFailure => state.is_failure(),
            RestartWhen::OnInfrastructureFailure => state.is_infrastructure_failure(),
        };
        if !is_wanted {
            return RestartDecision::NotWanted;
        }
        let streak = |count: i64, continues: bool| if continues && !is_reset { count.saturating_add(1) } else { 0 };
        let is_apart = self.keeps_limits_apart && state == State::SchedulingFailure;
        let next = Attempt {
            id,
            restarts: match self.growth {
                Some(_) if !state.is_failure() => 0,
                Some(growth) if lasted >= growth.calm_after => 1,
                _ => counted.restarts.saturating_add(1),
            },
            failures: if is_apart { counted.failures } else { streak(counted.failures, state.is_failure()) },
            scheduling_failures: streak(counted.scheduling_failures, state == State::SchedulingFailure),
            ..counted
        };
        let specific = most_specific(
            state,
            self.scheduling_failure_limit.map(|limit| next.scheduling_failures > limit),
            self.failure_limit.map(|limit| next.failures > limit),
        );
        if next.restarts > self.limit || specific == Some(true) {
            RestartDecision::LimitReached
        } else {
            RestartDecision::Retry(next)
        }
    }

    /// The back-off before `next` starts. `record` may be that of the attempt that has ended, or already that of
    /// `next`.
    pub(crate) fn backoff_after(&self, record: &Record, next: Attempt) -> SignedDuration {
        let ended = Vec::from_iter(record.last_attempt());
        let outcome = ended.last().map(|entry| entry.state);
        let specific =
            outcome.and_then(|state| most_specific(state, self.scheduling_failure_backoff, self.failure_backoff));
        let backoff = specific.unwrap_or(self.backoff);
        let Some(growth) = self.growth else { return backoff.max(least_backoff(&ended, next)) };
        let in_a_row = if outcome == Some(State::SchedulingFailure) { next.scheduling_failures } else { next.restarts };
        backoff.saturating_mul(in_a_row.max(1).try_into().unwrap_or(i32::MAX)).min(growth.cap.max(backoff))
    }
}

/// The shortest back-off allowed. An attempt that Spark does not end may take no time at all, and its job would then
/// call the API server in a tight loop. The wait grows with the attempt's id, since a spec can have the counters reset
/// each time.
fn least_backoff(ended: &[&Entry], next: Attempt) -> SignedDuration {
    const PROMPT_RESTARTS: i64 = 3;
    const LONGEST: SignedDuration = SignedDuration::from_secs(10);
    let Some(outcome) = ended.last() else { return SignedDuration::ZERO };
    if matches!(outcome.cause, Some(Cause::Completed | Cause::Exited | Cause::OutOfMemory)) {
        return SignedDuration::ZERO;
    }
    let began = ended.iter().find(|entry| entry.state.phase() != Phase::Initial).unwrap_or(outcome).at;
    let spacing = SignedDuration::from_secs(next.id.saturating_sub(PROMPT_RESTARTS).max(0)).min(LONGEST);
    spacing.saturating_sub(outcome.at.duration_since(began).max(SignedDuration::ZERO))
}

fn most_specific<T>(outcome: State, for_scheduling_failure: Option<T>, for_failure: Option<T>) -> Option<T> {
    for_scheduling_failure
        .filter(|_| outcome == State::SchedulingFailure)
        .or(for_failure.filter(|_| outcome.is_failure()))
}
