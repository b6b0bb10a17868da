//! The status, which has room for one state and no history. A record that is read from it has only the entries that
//! decisions need. Doc comments on its types become the CRD's descriptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_lifecycle::{
    Application, Attempt, Cause, End, Entry, ExecutorState, ExecutorStates, Launched, Meta, Phase, Reason, Record,
    State, SuspendReason, words,
};
use firesteel_objects::json::{self, text};
use firesteel_objects::{ManagedFields, Metadata};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::submission_id::{SubmissionId, has_format_1_seen_the_spec, with_whole_counters};
use crate::kubeflow::{SUBMISSION_LABEL, time_text};
use crate::message::{self, Facts, Message};
use crate::schema::structural;

const SUBMISSION_FAILURE: &str = "failed to submit spark application: ";
/// Upstream's clients look for this in the message of a refused submission, though we run no `spark-submit`.
const SUBMIT_FAILURE: &str = "failed to run spark-submit";
const DRIVER_NOT_FOUND: &str = "driver pod not found";
const EXECUTOR_STATES: [(ExecutorState, &str); 4] = [
    (ExecutorState::Pending, "PENDING"),
    (ExecutorState::Running, "RUNNING"),
    (ExecutorState::Completed, "COMPLETED"),
    (ExecutorState::Failed, "FAILED"),
];

/// The job's state, and the pods of its current attempt.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    /// The job's state, and any error.
    application_state: Option<ApplicationState>,
    /// Spark's id for this attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    spark_application_id: Option<String>,
    /// The id of this attempt, which is also a label on its pods. The operator encodes its retry counters in it.
    #[serde(rename = "submissionID")]
    submission_id: Option<String>,
    /// How many attempts there have been since the spec was last edited.
    #[serde(skip_serializing_if = "Option::is_none")]
    submission_attempts: Option<i32>,
    /// How many of the submissionAttempts created a driver pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    execution_attempts: Option<i32>,
    /// When this attempt was submitted.
    #[schemars(extend("format" = "date-time"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    last_submission_attempt_time: Option<String>,
    /// When the operator saw this attempt end.
    #[schemars(extend("format" = "date-time"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    termination_time: Option<String>,
    /// The driver, and how to reach its UI while it runs.
    driver_info: Option<DriverInfo>,
    /// Each executor's state by pod name: PENDING, RUNNING, COMPLETED or FAILED. If there are too many to list, those
    /// that have ended are dropped first.
    #[serde(skip_serializing_if = "Option::is_none")]
    executor_state: Option<BTreeMap<Arc<str>, String>>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ApplicationState {
    /// The state, such as SUBMITTED or RUNNING. COMPLETED and FAILED are final, until the spec is edited.
    state: Option<String>,
    /// Why the job failed. A line that starts with "Note:" says what the job is waiting for.
    #[serde(skip_serializing_if = "Option::is_none")]
    error_message: Option<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
pub struct DriverInfo {
    /// The driver pod's name.
    #[serde(rename = "podName", skip_serializing_if = "Option::is_none")]
    pub pod_name: Option<String>,
    /// The name of the UI's Service.
    #[serde(rename = "webUIServiceName", skip_serializing_if = "Option::is_none")]
    pub service_name: Option<String>,
    /// The port of the UI's Service.
    #[serde(rename = "webUIPort", skip_serializing_if = "Option::is_none")]
    pub port: Option<i32>,
    /// The cluster IP and port of the UI's Service.
    #[serde(rename = "webUIAddress", skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The name of the UI's Ingress or HTTPRoute.
    #[serde(rename = "webUIIngressName", skip_serializing_if = "Option::is_none")]
    pub ingress_name: Option<String>,
    /// The URL of the UI's Ingress or HTTPRoute.
    #[serde(rename = "webUIIngressAddress", skip_serializing_if = "Option::is_none")]
    pub ingress_address: Option<String>,
}

/// The fields of the status that a driver pod carries with it, as [`Launched::summary`].
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    pub spark_application_id: Option<String>,
    pub driver_info: DriverInfo,
}

pub fn schema() -> Value {
    structural::<Status>()
}

/// Reads only the state of a stored status, and the reason for which the job waits.
pub fn stored_state(status: &RawValue) -> Option<(String, Option<Reason>)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Brief {
        application_state: ApplicationState,
    }
    let ApplicationState { state, error_message } = serde_json::from_str::<Brief>(status.get()).ok()?.application_state;
    Some((state?, error_message.and_then(|message| message::split(&message)?.facts.wait)))
}

/// The state that the status shows. A job with no driver yet is SUBMITTED, since clients assume that a job in any other
/// state has started.
pub fn shown_state(record: &Record) -> &'static str {
    let has_succeeded = record.outcome().is_some_and(|outcome| outcome.state == State::Succeeded);
    match (record.state(), record.state().phase()) {
        (State::Submitted, _) if record.attempt.id > 0 => "RESUMING",
        (State::ScheduledToRestart, _) if record.attempt.scheduling_failures == 0 => "PENDING_RERUN",
        (State::ScheduledToRestart | State::SchedulingFailure, _) => "SUBMISSION_FAILED",
        (State::Submitted | State::DriverRequested, _) => "SUBMITTED",
        (_, Phase::Initial | Phase::Starting | Phase::Running) => "RUNNING",
        (_, Phase::Suspended) if record.has_come_to_rest() => "SUSPENDED",
        (_, Phase::Suspended) if record.current.suspend_reason == Some(SuspendReason::Edited) => "INVALIDATING",
        (_, Phase::Suspended) => "SUSPENDING",
        (_, Phase::Stopping) if has_succeeded => "SUCCEEDING",
        (_, Phase::Stopping) => "FAILING",
        (_, Phase::Retained | Phase::Released) if has_succeeded => "COMPLETED",
        (_, Phase::Retained | Phase::Released) => "FAILED",
    }
}

/// The entry that `errorMessage` describes.
fn trouble(record: &Record) -> Option<&Entry> {
    let retried = || record.previous.as_ref().and_then(|previous| previous.history.last()).unwrap_or(&record.current);
    match record.state() {
        State::ScheduledToRestart if record.attempt.scheduling_failures > 0 => Some(retried()),
        State::Suspended => Some(&record.current).filter(|it| it.suspend_reason == Some(SuspendReason::LostQuota)),
        _ => record.outcome().filter(|outcome| outcome.state.is_failure()),
    }
}

fn is_refusal(cause: Option<Cause>) -> bool {
    matches!(cause, Some(Cause::Refused | Cause::InvalidSpec | Cause::OverMaximum))
}

/// What upstream puts before the cause of a refused submission. A message that was stored with a preamble keeps it.
fn preamble(entry: &Entry) -> String {
    let is_refused = entry.state == State::SchedulingFailure || (is_refusal(entry.cause) && !entry.is_inferred);
    match &entry.message {
        message if !is_refused || message.starts_with(SUBMISSION_FAILURE) => String::new(),
        message if message.starts_with(SUBMIT_FAILURE) => SUBMISSION_FAILURE.to_owned(),
        _ => format!("{SUBMISSION_FAILURE}{SUBMIT_FAILURE}: "),
    }
}

/// Takes off the [`preamble`] that we wrote, which would only mislead those who read our commands' output.
fn drop_preamble(message: &mut Message) {
    let cause = message.text.strip_prefix(&format!("{SUBMISSION_FAILURE}{SUBMIT_FAILURE}: "));
    let is_restored = |cause: &&str| !cause.starts_with(SUBMISSION_FAILURE) && !cause.starts_with(SUBMIT_FAILURE);
    if let Some(cause) = cause.filter(|cause| is_refusal(message.facts.cause) && is_restored(cause)) {
        message.text = cause.to_owned();
    }
}

/// What went wrong, in upstream's words wherever it has some, since clients match on them.
pub fn error_text(record: &Record) -> String {
    let Some(Entry { message, ending, .. }) = trouble(record) else { return String::new() };
    let Some(ending) = ending else { return message.clone() };
    let is_gone = matches!(ending.end, End::Unreported | End::Missing);
    let upstreams = match ending.exit().filter(|exit| exit.code != 0) {
        Some(exit) => format!("driver container failed with ExitCode: {}, Reason: {}", exit.code, exit.reason),
        None if is_gone => DRIVER_NOT_FOUND.to_owned(),
        None => return message.clone(),
    };
    // If something stopped Spark, the exit code does not say what, so our own message is appended.
    let says_it_all = ending.stop.is_none() || (is_gone && ending.cause == Cause::Deleted);
    if says_it_all { upstreams } else { format!("{upstreams}. {message}") }
}

pub fn write(job: &Meta, record: &Record) -> Value {
    let state = shown_state(record);
    let outcome = record.outcome().filter(|_| record.state() != State::Suspended);
    let facts = Facts {
        // The count of failed submissions is stored only while they fail, since a successful one resets it anyway.
        refusals: Some(record.attempt.scheduling_failures).filter(|count| *count > 0 && state == "SUBMISSION_FAILED"),
        restored: record.stands_in.then_some(true),
        profile: record.profile().cloned(),
        memory: record.attempt.memory.unless_empty(),
        ..trouble(record).map(Facts::of_outcome).unwrap_or_default().with_interruption(record.interruption.as_ref())
    };
    let note = record.note.as_ref().filter(|note| note.reason != Reason::Held);
    let error = trouble(record).map(preamble).unwrap_or_default() + &error_text(record);
    let message = message::join(&error, note, facts);
    let Launched { revision, generation, .. } = record.launched;
    let has_driver = state != "SUSPENDED";
    let summary =
        record.launched.summary.as_deref().filter(|_| has_driver).and_then(|json| serde_json::from_str(json).ok());
    let Summary { spark_application_id, driver_info } = summary.unwrap_or_default();
    let (launches, drivers) = record.launches_and_drivers();
    let count = |count: i64| (count > 0).then(|| i32::try_from(count).unwrap_or(i32::MAX));
    let submitted = record.history().find(|entry| entry.state == State::DriverRequested).or(outcome);
    let name_of = |state: &ExecutorState| {
        EXECUTOR_STATES.iter().find(|(known, _)| known == state).map(|(_, name)| (*name).to_owned())
    };
    let executors = record.executors.0.iter().filter_map(|(pod, state)| Some((pod.clone(), name_of(state)?)));
    json!(Status {
        application_state: Some(ApplicationState {
            state: Some(state.to_owned()),
            error_message: (!message.is_empty()).then_some(message)
        }),
        spark_application_id,
        submission_id: Some(SubmissionId { attempt: record.attempt, revision, generation }.write(job)),
        submission_attempts: count(launches),
        execution_attempts: count(drivers),
        last_submission_attempt_time: submitted.map(|entry| time_text(entry.at)),
        termination_time: outcome.filter(|_| state != "SUBMISSION_FAILED").map(|outcome| time_text(outcome.at)),
        driver_info: Some(DriverInfo {
            pod_name: record.launched.driver_name.clone().filter(|_| has_driver),
            ..driver_info
        }),
        executor_state: Some(executors.collect::<BTreeMap<_, _>>()).filter(|all| has_driver && !all.is_empty()),
    })
}

/// Reads a stored status. Returns `None` if it is unreadable, and `Some(None)` if it has no state yet. The job's
/// creation time is used wherever a time is missing.
pub fn read(text: &str, job: &Application, writes: &[ManagedFields]) -> Option<Option<Record>> {
    let status: Status = serde_json::from_str(text).ok()?;
    let ApplicationState { state, error_message } = status.application_state.unwrap_or_default();
    let Some(state) = state.filter(|state| !state.is_empty()) else { return Some(None) };
    let mut message = message::split(&error_message.unwrap_or_default())?;
    drop_preamble(&mut message);
    let ours = status.submission_id.as_deref().and_then(|id| SubmissionId::read(id, &job.meta));
    let driver_info = status.driver_info.unwrap_or_default();
    let is_pending = ours.is_some_and(|id| id.revision.is_none());
    // Upstream also names the driver of a submission that failed.
    let has_driver =
        driver_info.pod_name.as_ref().is_some_and(|name| !name.is_empty()) && status.execution_attempts > Some(0);
    let states = states_behind(&state, is_pending, has_driver)?;

    let time = |text: Option<String>| text.and_then(|text| text.parse().ok());
    let submitted = time(status.last_submission_attempt_time).unwrap_or(job.meta.created);
    let ended = time(status.termination_time).filter(|_| state != "SUBMISSION_FAILED").unwrap_or(submitted);
    let entries = states.iter().zip(0..).map(|(&entered, number)| {
        let at = if matches!(entered.phase(), Phase::Stopping | Phase::Retained) { ended } else { submitted };
        let reason = match &*state {
            "INVALIDATING" => SuspendReason::Edited,
            _ if message.text.is_empty() => SuspendReason::Spec,
            _ => SuspendReason::LostQuota,
        };
        let suspend_reason = (entered == State::Suspended).then_some(reason);
        Entry { suspend_reason, ..message.entry(number, entered, at) }
    });
    let mut earlier: Vec<_> = entries.collect();
    let mut record = Record::starting_at(earlier.pop()?);
    record.earlier = earlier;
    record.note = message.note.or((state == "SUSPENDED").then(words::held));
    (record.interruption, record.stands_in) = (message.facts.interruption(), message.facts.restored == Some(true));

    let (launches, drivers) = record.launches_and_drivers();
    let earlier_launches = (i64::from(status.submission_attempts.unwrap_or(0)) - launches).max(0);
    let earlier_drivers = (i64::from(status.execution_attempts.unwrap_or(0)) - drivers).max(0);
    let attempt =
        ours.map_or_else(|| inherited_attempt(record.state(), earlier_launches, earlier_drivers), |id| id.attempt);
    let scheduling_failures = message.facts.refusals.unwrap_or(attempt.scheduling_failures);
    let memory = message.facts.memory.unwrap_or_default();
    record.attempt =
        with_whole_counters(Attempt { earlier_launches, earlier_drivers, scheduling_failures, memory, ..attempt });
    if record.state().phase() != Phase::Initial {
        let driver_name = driver_info.pod_name.clone().filter(|name| !name.is_empty());
        let app_id = status.spark_application_id.clone().filter(|id| !id.is_empty());
        let summary = json!(Summary { spark_application_id: status.spark_application_id, driver_info }).to_string();
        let (revision, generation) = ours.map(|id| (id.revision, id.generation)).unwrap_or_default();
        // The check for format 1 is skipped if the revision matches, since that id is rewritten anyway. It is also
        // skipped for a suspended job, whose edit may have been seen but still waits to be run.
        let stored_id = status.submission_id.as_deref().filter(|_| revision != job.revision && !job.meta.is_suspended);
        let generation =
            generation.or(stored_id.filter(|id| has_format_1_seen_the_spec(id, writes)).map(|_| job.meta.generation));
        record.launched = Launched { revision, generation, driver_name, app_id, summary: Some(summary.into()) };
        let state_named =
            |name: &str| EXECUTOR_STATES.iter().find(|(_, known)| *known == name).map(|(state, _)| *state);
        let executors = status.executor_state.into_iter().flatten();
        record.executors =
            ExecutorStates(executors.filter_map(|(pod, name)| Some((pod, state_named(&name)?))).collect());
    }
    Some(Some(record))
}

/// Rewrites a status for upstream's operator, or returns `None` if it can stay. That operator follows only the pods
/// whose label matches `submissionID`, and assumes that a SUBMITTED job has a driver.
pub fn handed_back(stored: &Value, driver: Option<&Metadata>) -> Option<Value> {
    let ours = SubmissionId::read(text(&stored["submissionID"]), &Meta::default())?;
    let pending_as = ours.revision.is_none().then(|| text(&stored["applicationState"]["state"]));
    let is_pending = pending_as == Some("SUBMITTED");
    let mut status = json::into_object(stored.clone());
    match driver.and_then(|driver| Some((&driver.name, driver.labels.get(SUBMISSION_LABEL)?))) {
        Some((name, id)) => {
            json::set(&mut status, "submissionID", id.as_str());
            json::extend(&mut status, "driverInfo", is_pending.then_some(("podName", name.as_str())));
        }
        None if is_pending => return Some(json!({"applicationState": {"state": ""}, "driverInfo": {}})),
        // This status has no submission time, from which upstream would count the back-off before a retry.
        None if pending_as == Some("SUBMISSION_FAILED") => {
            json::extend(&mut status, "applicationState", [("state", "PENDING_RERUN")]);
        }
        None => {}
    }
    Some(Value::from(status)).filter(|status| status != stored)
}

/// The shortest history that leads to a state as it is shown.
fn states_behind(shown: &str, is_pending: bool, has_driver: bool) -> Option<Vec<State>> {
    use State::*;
    let after_launch = match shown {
        "RESUMING" => return Some(vec![Submitted]),
        "SUBMITTED" if is_pending => return Some(vec![Submitted]),
        "PENDING_RERUN" => return Some(vec![ScheduledToRestart]),
        "SUBMISSION_FAILED" if is_pending => return Some(vec![ScheduledToRestart]),
        "SUBMISSION_FAILED" => return Some(vec![SchedulingFailure]),
        "SUBMITTED" | "UNKNOWN" => return Some(vec![DriverRequested]),
        "RUNNING" => return Some(vec![DriverRequested, RunningHealthy]),
        "SUSPENDING" | "SUSPENDED" | "INVALIDATING" => vec![Suspended],
        "SUCCEEDING" => vec![Succeeded],
        "FAILING" => vec![Failed],
        "COMPLETED" => vec![Succeeded, TerminatedWithoutReleaseResources],
        "FAILED" => vec![Failed, TerminatedWithoutReleaseResources],
        _ => return None,
    };
    Some(has_driver.then_some(DriverRequested).into_iter().chain(after_launch).collect())
}

/// The counters for a status that upstream's operator wrote. That operator counts every attempt against the retries,
/// and so does this, so that the job gets no more retries than it had left.
fn inherited_attempt(state: State, launches: i64, drivers: i64) -> Attempt {
    let scheduling_failures = if state == State::SchedulingFailure { (launches - drivers).max(0) } else { 0 };
    let id = launches.max((state.phase() == Phase::Initial).into());
    Attempt { id, restarts: drivers, failures: drivers, scheduling_failures, ..Attempt::default() }
}
