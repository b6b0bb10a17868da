//! The states that a job has been through, as far as its status remembers.

use firesteel_lifecycle::{Entry, Record, State};
use jiff::Timestamp;
use serde::Serialize;

use crate::attempt::AttemptSummary;
use crate::{JobView, Kind, Overview};

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// The attempt's number, counted from 1.
    pub attempt: i64,
    /// The entry's number in the history, which tells two visits to one state apart.
    #[serde(skip)]
    pub number: u64,
    pub at: Option<Timestamp>,
    pub state: &'static str,
    pub message: String,
}

pub fn timeline(job: &JobView, overview: &Overview) -> Vec<Step> {
    let Some(record) = job.record().filter(|_| !job.is_superseded()) else { return Vec::new() };
    if matches!(job.kind, Kind::KubeflowApplication | Kind::Connect) {
        return without_history(job.kind, record, overview);
    }
    let earlier = record.previous.iter().flat_map(|past| past.history.iter().map(|entry| (past.attempt, entry)));
    let entries = earlier.chain(record.history().map(|entry| (record.attempt, entry)));
    let step = |(attempt, entry): (firesteel_lifecycle::Attempt, &Entry)| Step {
        attempt: attempt.id.saturating_add(1),
        number: entry.number,
        at: Some(entry.at),
        state: firesteel_api::apache::state_name(entry.state),
        message: entry.message.clone(),
    };
    entries.map(step).collect()
}

/// Rebuilds the steps from Kubeflow's status, which has only one state and two times.
fn without_history(kind: Kind, record: &Record, overview: &Overview) -> Vec<Step> {
    let attempt = record.attempt.id.saturating_add(1);
    let step = |state, at, message: &str| Step { attempt, number: 0, at, state, message: message.to_owned() };
    let (current, mut steps) = (overview.state.unwrap_or_default(), Vec::new());
    let passed = [("SUBMITTED", overview.driver_created), ("RUNNING", overview.running_since)];
    for (state, at) in passed.into_iter().filter(|(_, at)| at.is_some() && kind.is_application()) {
        steps.push(step(state, at, ""));
        if state == current {
            return steps;
        }
    }
    let at = overview.ended.filter(|_| record.state() != State::Suspended);
    steps.push(step(current, at, &record.current.message));
    steps
}

/// The steps of an attempt in the archive, which keeps the same few times for both APIs.
pub(crate) fn of_attempt(summary: &AttemptSummary) -> Vec<Step> {
    let step = |state, at, message: &str| Step {
        attempt: summary.attempt,
        number: 0,
        at: Some(at),
        state,
        message: message.to_owned(),
    };
    let passed = [("DriverRequested", summary.started), ("DriverStarted", summary.running)];
    let passed = passed.into_iter().filter_map(|(state, at)| Some(step(state, at?, "")));
    passed.chain([step("Ended", summary.ended, &summary.message)]).collect()
}
