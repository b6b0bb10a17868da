//! The status of a SparkConnect. Doc comments on its types become the CRD's descriptions.

use std::collections::BTreeMap;

use firesteel_lifecycle::{Entry, ExecutorState, Phase, PodSummary, Reason, Record, State, SuspendReason};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prepare::{pod_name, service_name};
use crate::JobObject;
use crate::kubeflow::time_text;
use crate::message::{self, Facts};
use crate::schema::structural;

const CONDITION: &str = "ServerPodReady";
const PHASES: [(ExecutorState, &str); 4] = [
    (ExecutorState::Pending, "pending"),
    (ExecutorState::Running, "running"),
    (ExecutorState::Completed, "succeeded"),
    (ExecutorState::Failed, "failed"),
];

/// Whether the server accepts connections, and where.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    /// The server's state: Ready, NotReady, Suspended, or Failed if the spec is invalid.
    state: Option<String>,
    /// A single condition, of the type ServerPodReady.
    conditions: Option<Vec<Condition>>,
    /// The server's pod and Service.
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<Server>,
    /// The number of executor pods in each phase.
    #[serde(skip_serializing_if = "Option::is_none")]
    executors: Option<BTreeMap<String, i32>>,
    /// When the server's pod was first requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    start_time: Option<String>,
    /// When the status last recorded a change of the server or its executors.
    #[schemars(extend("format" = "date-time"))]
    last_update_time: Option<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Condition {
    /// The condition's type, which is ServerPodReady.
    r#type: Option<String>,
    /// True if the server's pod is ready, and otherwise False.
    status: Option<String>,
    /// The reason for the status: ServerPodReady or ServerPodNotReady.
    reason: Option<String>,
    /// The status in words. A line that starts with "Note:" says what the server is waiting for.
    message: Option<String>,
    /// When the condition's status last changed.
    #[schemars(extend("format" = "date-time"))]
    last_transition_time: Option<String>,
    /// The generation of the spec that was last applied.
    observed_generation: Option<i64>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Server {
    /// The name of the server's pod.
    pod_name: Option<String>,
    /// The IP address of the server's pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pod_ip: Option<String>,
    /// The name of the Service that clients connect to, on port 15002.
    service_name: Option<String>,
}

pub fn schema() -> Value {
    structural::<Status>()
}

pub fn shown_state(record: &Record) -> &'static str {
    let is_ready = record.pod_summary.as_ref().is_some_and(|pod_summary| pod_summary.lead_is_ready);
    match record.state() {
        state if state.phase() == Phase::Running && is_ready => "Ready",
        state if state.is_failure() => "Failed",
        State::Suspended => "Suspended",
        _ if record.waits_for(Reason::Held) => "Suspended",
        _ => "NotReady",
    }
}

pub fn write(object: &JobObject, record: &Record) -> Value {
    // The summary of a server that has been suspended is of pods that are gone.
    let (current, is_running) = (&record.current, record.state().phase() == Phase::Running);
    let pod_summary = record.pod_summary.as_deref().filter(|_| is_running);
    let state = shown_state(record);
    let (status, reason, text) = match state {
        "Ready" => ("True", CONDITION, "The server pod is ready."),
        "Failed" => ("False", "ServerPodNotReady", current.message.as_str()),
        "Suspended" => ("False", "ServerPodNotReady", "The server is suspended."),
        _ => ("False", "ServerPodNotReady", "The server pod is not ready."),
    };
    let facts =
        Facts { generation: current.generation, profile: record.profile().cloned(), ..Facts::of_outcome(current) };
    let condition = Condition {
        r#type: Some(CONDITION.to_owned()),
        status: Some(status.to_owned()),
        reason: Some(reason.to_owned()),
        message: Some(message::join(text, record.note.as_ref(), facts)),
        last_transition_time: Some(time_text(pod_summary.map_or(current.at, |pod_summary| pod_summary.since))),
        observed_generation: Some(
            pod_summary.map_or(object.job.meta().generation, |pod_summary| pod_summary.generation),
        ),
    };
    let counted = |(state, name): (ExecutorState, &str)| {
        Some((name.to_owned(), i32::try_from(*pod_summary?.executors.get(&state)?).ok()?))
    };
    json!(Status {
        state: Some(state.to_owned()),
        conditions: Some(vec![condition]),
        server: is_running.then(|| Server {
            pod_name: Some(pod_name(object)),
            pod_ip: pod_summary.and_then(|pod_summary| pod_summary.lead_address.clone()),
            service_name: Some(service_name(object)),
        }),
        executors: Some(PHASES.into_iter().filter_map(counted).collect::<BTreeMap<_, _>>())
            .filter(|counts| !counts.is_empty()),
        start_time: is_running.then(|| time_text(current.at)),
        last_update_time: Some(time_text(pod_summary.map_or(current.at, |pod_summary| pod_summary.taken))),
    })
}

/// A server can always be started afresh, so a status that cannot be read counts as none.
pub fn read(text: &str, created: Timestamp) -> Option<Record> {
    let status: Status = serde_json::from_str(text).ok()?;
    let condition = status
        .conditions
        .into_iter()
        .flatten()
        .find(|one| one.r#type.as_deref() == Some(CONDITION))
        .unwrap_or_default();
    let message = message::split(condition.message.as_deref().unwrap_or_default())?;
    let generation = message.facts.generation;
    let time = |text: &Option<String>| text.as_ref().and_then(|text| text.parse().ok()).unwrap_or(created);
    let (state, at) = match (status.state.as_deref()?, &status.start_time) {
        ("Failed", _) if generation.is_some() => (State::Failed, &status.last_update_time),
        ("Suspended", _) => (State::Suspended, &status.last_update_time),
        (_, Some(_)) => (State::RunningHealthy, &status.start_time),
        _ => (State::Submitted, &status.last_update_time),
    };
    let suspend_reason = (state == State::Suspended).then_some(SuspendReason::Spec);
    let mut record = Record::starting_at(Entry { generation, suspend_reason, ..message.entry(0, state, time(at)) });
    record.note = message.note;
    let counts = status.executors.unwrap_or_default();
    let counted = |(state, name): (ExecutorState, &str)| Some((state, u32::try_from(*counts.get(name)?).ok()?));
    record.pod_summary = (state == State::RunningHealthy).then(|| {
        Box::new(PodSummary {
            lead_is_ready: condition.status.as_deref() == Some("True"),
            since: time(&condition.last_transition_time),
            lead_address: status.server.and_then(|server| server.pod_ip),
            executors: PHASES.into_iter().filter_map(counted).collect(),
            generation: condition.observed_generation.unwrap_or(0),
            taken: time(&status.last_update_time),
        })
    });
    Some(record)
}
