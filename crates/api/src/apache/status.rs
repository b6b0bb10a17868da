//! The status of a SparkApplication or a SparkCluster. Doc comments on its types become the CRD's descriptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_lifecycle::{
    Attempt, Entry, HISTORY_LIMIT, Launched, Note, PastAttempt, Record, State, SuspendReason, trim_history,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::driver_status;
use crate::STATUS_LIMIT;
use crate::message::{self, Facts, Message};
use crate::schema::{Whole, structural};

const BY_SPEC: &str = "SpecSuspend";
const BY_KUEUE: &str = "KueueEviction";

/// The two kinds have nearly the same status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Application,
    Cluster,
}

/// What the installed CRD can store.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub kind: Kind,
    /// Older CRDs refuse the `Suspended` state. With those it is stored as `Submitted`, and the message tells the rest.
    pub knows_suspension: bool,
}

/// The current state and its history. An application moves on from Succeeded or Failed to a final state, so read its
/// outcome from the history.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    /// The current state, which is also the newest entry of the history.
    current_state: Option<StateEntry>,
    /// The current attempt's states, under keys that count up from "0". Beyond 64 entries, those in the
    /// middle are dropped.
    state_transition_history: Option<History>,
    /// The attempt that is running or ran last.
    current_attempt_summary: Option<AttemptSummary>,
    /// The attempt before the current one, with its history.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_attempt_summary: Option<AttemptSummary>,
}

type History = BTreeMap<String, StateEntry>;

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct StateEntry {
    /// The state's name.
    #[schemars(extend("enum" = State::ALL.map(state_name)))]
    current_state_summary: Option<String>,
    /// When the state was entered.
    last_transition_time: Option<String>,
    /// Why the state was entered. A line that starts with "Note:" says what the job is waiting for.
    message: Option<String>,
    /// Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = [BY_SPEC, BY_KUEUE]))]
    suspend_reason: Option<String>,
    /// The driver pod's status when the attempt ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Whole>")]
    last_observed_driver_status: Option<Box<RawValue>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AttemptSummary {
    /// The attempt's number and the restart counters.
    attempt_info: Option<AttemptInfo>,
    /// The attempt's states. Only previousAttemptSummary has this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    state_transition_history: Option<History>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AttemptInfo {
    /// The attempt's number. The first attempt is 0, and the number is never reset.
    id: Option<i64>,
    /// The number of restarts so far, which maxRestartAttempts limits.
    restart_counter: Option<i64>,
    /// The number of consecutive failures, which maxRestartOnFailure limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure_restart_counter: Option<i64>,
    /// The number of consecutive SchedulingFailure outcomes, which maxRestartOnSchedulingFailure limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    scheduling_failure_restart_counter: Option<i64>,
}

pub fn schema(kind: Kind) -> Value {
    fn narrow_to_cluster(schema: &mut Value) {
        use State::*;
        let Some(schema) = schema.as_object_mut() else { return };
        for of_drivers in ["lastObservedDriverStatus", "failureRestartCounter", "schedulingFailureRestartCounter"] {
            schema.remove(of_drivers);
        }
        if let Some(names) = schema.get_mut("currentStateSummary").and_then(|state| state.get_mut("enum")) {
            *names = [Submitted, RunningHealthy, Suspended, SchedulingFailure, Failed, ResourceReleased]
                .map(state_name)
                .into();
        }
        schema.values_mut().for_each(narrow_to_cluster);
    }
    let mut schema = structural::<Status>();
    if kind == Kind::Cluster {
        narrow_to_cluster(&mut schema);
    }
    schema
}

pub fn state_name(state: State) -> &'static str {
    match state {
        State::Submitted => "Submitted",
        State::ScheduledToRestart => "ScheduledToRestart",
        State::DriverRequested => "DriverRequested",
        State::DriverStarted => "DriverStarted",
        State::DriverReady => "DriverReady",
        State::InitializedBelowThresholdExecutors => "InitializedBelowThresholdExecutors",
        State::RunningHealthy => "RunningHealthy",
        State::RunningWithPartialCapacity => "RunningWithPartialCapacity",
        State::RunningWithBelowThresholdExecutors => "RunningWithBelowThresholdExecutors",
        State::Suspended => "Suspended",
        State::Succeeded => "Succeeded",
        State::Failed => "Failed",
        State::DriverEvicted => "DriverEvicted",
        State::SchedulingFailure => "SchedulingFailure",
        State::DriverStartTimedOut => "DriverStartTimedOut",
        State::DriverReadyTimedOut => "DriverReadyTimedOut",
        State::ExecutorsStartTimedOut => "ExecutorsStartTimedOut",
        State::TerminatedWithoutReleaseResources => "TerminatedWithoutReleaseResources",
        State::ResourceReleased => "ResourceReleased",
    }
}

#[derive(Default)]
pub struct Stored {
    pub record: Option<Record>,
    pub was_trimmed: bool,
    pub is_unreadable: bool,
}

/// Reads a stored status. `created` is used wherever a time is missing.
pub fn read(text: &str, created: Timestamp) -> Stored {
    let unreadable = Stored { is_unreadable: true, ..Stored::default() };
    let Ok(status) = serde_json::from_str::<Status>(text) else { return unreadable };
    let mut history = numbered(status.state_transition_history);
    let Some(current) = status.current_state.or_else(|| Some(history.last()?.1.clone())) else {
        return Stored::default();
    };
    let repeated = history.pop_if(|(_, last)| last.current_state_summary == current.current_state_summary);
    let following = || history.last().map_or(0, |(number, _)| number.saturating_add(1));
    let number = repeated.map_or_else(following, |(number, _)| number);
    let Some((current, Message { note, facts, .. })) = read_entry(number, &current, created) else { return unreadable };

    // The first entry has the count of disruptions and the raised memory. The second names the driver, unless another operator wrote more.
    let earlier = history.iter().filter_map(|(_, entry)| message::split(entry.message.as_deref().unwrap_or_default()));
    let opening = Vec::from_iter(earlier.take(2).map(|message| message.facts).chain([facts.clone()]));
    let disruptions = opening.first().and_then(|first| first.disruptions).unwrap_or(0);
    let memory = opening.first().and_then(|first| first.memory).unwrap_or_default();
    let named = opening.into_iter().find(|facts| facts.driver.is_some());
    let (driver_name, app_id) = named.map(|facts| (facts.driver, facts.app_id)).unwrap_or_default();
    let mut was_trimmed = text.len() > STATUS_LIMIT;
    let mut entries = |history: Vec<(u64, StateEntry)>, limit: usize| {
        let mut entries: Vec<_> =
            history.iter().filter_map(|(number, entry)| Some(read_entry(*number, entry, created)?.0)).collect();
        was_trimmed |= entries.len() > limit;
        trim_history(&mut entries, limit);
        entries.shrink_to_fit();
        entries
    };
    let previous = status.previous_attempt_summary.map(|summary| {
        let history = numbered(summary.state_transition_history);
        let first = history.first().and_then(|(_, entry)| message::split(entry.message.as_deref()?));
        let memory = first.and_then(|first| first.facts.memory).unwrap_or_default();
        let attempt = Attempt { memory, ..read_attempt(summary.attempt_info) };
        PastAttempt { attempt, history: entries(history, HISTORY_LIMIT) }
    });
    let record = Record {
        attempt: Attempt {
            disruptions,
            memory,
            ..read_attempt(status.current_attempt_summary.and_then(|summary| summary.attempt_info))
        },
        earlier: entries(history, HISTORY_LIMIT - 1),
        note,
        interruption: facts.interruption(),
        stands_in: facts.restored == Some(true),
        launched: Launched { driver_name, app_id, ..Launched::default() },
        previous: previous.map(Arc::new),
        ..Record::starting_at(current)
    };
    Stored { record: Some(record), was_trimmed, is_unreadable: false }
}

fn numbered(history: Option<History>) -> Vec<(u64, StateEntry)> {
    let mut entries: Vec<_> =
        history.into_iter().flatten().filter_map(|(key, entry)| Some((key.parse().ok()?, entry))).collect();
    entries.sort_by_key(|(number, _)| *number);
    entries
}

fn read_entry(number: u64, stored: &StateEntry, created: Timestamp) -> Option<(Entry, Message)> {
    let name = stored.current_state_summary.as_deref()?;
    let state = State::ALL.into_iter().find(|state| state_name(*state) == name)?;
    let at = stored.last_transition_time.as_ref().and_then(|time| time.parse().ok()).unwrap_or(created);
    let message = message::split(stored.message.as_deref().unwrap_or_default())?;
    let facts = &message.facts;
    let state = if facts.suspension.is_some() { State::Suspended } else { state };
    let is_by_kueue =
        facts.suspension.as_ref().or(stored.suspend_reason.as_ref()).is_some_and(|reason| reason == BY_KUEUE);
    let suspend_reason = if is_by_kueue { SuspendReason::LostQuota } else { SuspendReason::Spec };
    let entry = Entry {
        suspend_reason: (state == State::Suspended).then_some(suspend_reason),
        generation: facts.generation,
        driver_uid: facts.driver_uid.clone(),
        driver_status: stored.last_observed_driver_status.as_ref().map(|status| status.get().into()),
        ..message.entry(number, state, at)
    };
    Some((entry, message))
}

fn read_attempt(info: Option<AttemptInfo>) -> Attempt {
    let info = info.unwrap_or_default();
    Attempt {
        id: info.id.unwrap_or(0).max(0),
        restarts: info.restart_counter.unwrap_or(0),
        failures: info.failure_restart_counter.unwrap_or(0),
        scheduling_failures: info.scheduling_failure_restart_counter.unwrap_or(0),
        ..Attempt::default()
    }
}

/// Writes the status within [`STATUS_LIMIT`]. The least useful detail is dropped first, and the outcome never is.
pub fn write(record: &Record, dialect: Dialect) -> Value {
    const SHORT_HISTORY: usize = 6;
    fn forget_pod_statuses<'a>(entries: impl IntoIterator<Item = &'a mut Entry>) {
        entries.into_iter().for_each(|entry| entry.driver_status = None);
    }
    fn past(record: &mut Record) -> impl Iterator<Item = &mut Vec<Entry>> {
        record.previous.iter_mut().map(|previous| &mut Arc::make_mut(previous).history)
    }
    let reductions: [fn(&mut Record); 5] = [
        |record| forget_pod_statuses(past(record).flatten()),
        |record| {
            let outcome = record.outcome().map(|outcome| outcome.number);
            forget_pod_statuses(record.earlier.iter_mut().filter(|entry| Some(entry.number) != outcome));
        },
        |record| past(record).for_each(|history| trim_history(history, SHORT_HISTORY)),
        |record| trim_history(&mut record.earlier, SHORT_HISTORY),
        |record| *record = record.without_driver_statuses(),
    ];
    let mut record = record.clone();
    let mut status = write_whole(&record, dialect);
    for reduce in reductions {
        if stored_size(&status) < STATUS_LIMIT {
            break;
        }
        reduce(&mut record);
        status = write_whole(&record, dialect);
    }
    status
}

/// Rewrites a status that names `Suspended` anywhere, which upstream's operator cannot parse. Returns `None` if the
/// status can stay as it is.
pub fn handed_back(stored: &Value, kind: Kind) -> Option<Value> {
    let histories = [&stored["stateTransitionHistory"], &stored["previousAttemptSummary"]["stateTransitionHistory"]];
    let mut entries = histories.into_iter().filter_map(Value::as_object).flat_map(|history| history.values());
    entries.find(|entry| entry["currentStateSummary"] == state_name(State::Suspended))?;
    let record = read(&stored.to_string(), Timestamp::UNIX_EPOCH).record?;
    Some(write(&record, Dialect { kind, knows_suspension: false }))
}

/// The size of a status as the API server stores it, which writes a few characters as six-byte escapes.
fn stored_size(status: &Value) -> usize {
    let text = status.to_string();
    text.len() + 5 * text.matches(['<', '>', '&', '\u{2028}', '\u{2029}']).count()
}

fn write_whole(record: &Record, dialect: Dialect) -> Value {
    let first = record.history().next().map(|entry| entry.number);
    let write_own = |entry: &Entry| {
        let is_current = entry.number == record.current.number;
        let facts = Facts {
            disruptions: Some(record.attempt.disruptions).filter(|used| *used > 0 && Some(entry.number) == first),
            memory: record.attempt.memory.unless_empty().filter(|_| Some(entry.number) == first),
            driver: record.launched.driver_name.clone().filter(|_| entry.state == State::DriverRequested),
            app_id: record.launched.app_id.clone().filter(|_| entry.state == State::DriverRequested),
            restored: (record.stands_in && is_current).then_some(true),
            ..Facts::of_outcome(entry).with_interruption(record.interruption.as_ref().filter(|_| is_current))
        };
        write_entry(entry, record.note.as_ref().filter(|_| is_current), facts, dialect)
    };
    let status = Status {
        current_state: Some(write_own(&record.current).1),
        state_transition_history: Some(record.history().map(write_own).collect()),
        current_attempt_summary: Some(write_attempt(record.attempt, &[], dialect)),
        previous_attempt_summary: record
            .previous
            .as_ref()
            .map(|past| write_attempt(past.attempt, &past.history, dialect)),
    };
    serde_json::to_value(status).unwrap_or_default()
}

fn write_entry(entry: &Entry, note: Option<&Note>, facts: Facts, dialect: Dialect) -> (String, StateEntry) {
    let reason = if entry.suspend_reason == Some(SuspendReason::LostQuota) { BY_KUEUE } else { BY_SPEC };
    let reason = (entry.state == State::Suspended).then(|| reason.to_owned());
    let (suspend_reason, suspension) = if dialect.knows_suspension { (reason, None) } else { (None, reason) };
    let state = if suspension.is_some() { State::Submitted } else { entry.state };
    let facts = Facts {
        driver_uid: entry.driver_uid.clone(),
        generation: entry.generation,
        suspension,
        profile: entry.profile.clone(),
        ..facts
    };
    let stored = StateEntry {
        current_state_summary: Some(state_name(state).to_owned()),
        suspend_reason,
        last_transition_time: Some(format!("{:.6}", entry.at)),
        message: Some(message::join(&entry.message, note, facts)),
        last_observed_driver_status: entry.driver_status.as_deref().and_then(driver_status::to_store),
    };
    (entry.number.to_string(), stored)
}

fn write_attempt(attempt: Attempt, history: &[Entry], dialect: Dialect) -> AttemptSummary {
    let counts_failures = dialect.kind == Kind::Application;
    let entries = history.iter().enumerate().map(|(index, entry)| {
        let memory = attempt.memory.unless_empty().filter(|_| index == 0);
        write_entry(entry, None, Facts { memory, ..Facts::of_outcome(entry) }, dialect)
    });
    AttemptSummary {
        attempt_info: Some(AttemptInfo {
            id: Some(attempt.id),
            restart_counter: Some(attempt.restarts),
            failure_restart_counter: counts_failures.then_some(attempt.failures),
            scheduling_failure_restart_counter: counts_failures.then_some(attempt.scheduling_failures),
        }),
        state_transition_history: (!history.is_empty()).then(|| entries.collect()),
    }
}
