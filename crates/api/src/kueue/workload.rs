//! A stored Workload: what it says, and the patches that change it.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_lifecycle::{Readiness, Workload, WorkloadChange};
use firesteel_objects::json::{self, Object, object_in};
use firesteel_objects::keys::INSTANCE_ANNOTATION;
use firesteel_objects::text::one_line;
use firesteel_objects::{RawObject, Resource};
use firesteel_spark::driver::executors;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::status::{Condition, PodCount, PodSetAssignment, Status};
use super::{
    FEWEST_ANNOTATION, FINALIZER, POD_SETS_ANNOTATION, PRIORITY_LABEL, PROVISIONING_PREFIX, REQUEST_ANNOTATION,
    Request, TIME_LIMIT_LABEL,
};

const CAUSE_LIMIT: usize = 400;
const READINESS: [(Readiness, &str, bool); 4] = [
    (Readiness::WaitForStart, "WaitForStart", false),
    (Readiness::Started, "Started", true),
    (Readiness::WaitForRecovery, "WaitForRecovery", false),
    (Readiness::Recovered, "Recovered", true),
];

/// How to carry out a [`WorkloadChange`]. Each merge patch has the resource version that was seen as its precondition.
#[derive(Debug)]
pub enum Change {
    Object(Value),
    Status(Value),
    Deletion,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Details {
    generation: i64,
    finalizers: Vec<String>,
    annotations: BTreeMap<String, String>,
    pub spec: Terms,
    pub status: Status,
}

/// The spec, less the templates of its pod sets.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Terms {
    active: Option<bool>,
    pub queue_name: Value,
    priority_class_ref: Value,
    maximum_execution_time_seconds: Value,
    pod_sets: Vec<PodCount>,
}

pub fn read(job_kind: Resource, RawObject { metadata, spec, status }: RawObject) -> Workload {
    fn parsed<T: Default + serde::de::DeserializeOwned>(json: Option<Box<RawValue>>) -> T {
        json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
    }
    let (owner, version) = (metadata.owner(|owner| job_kind.is_target_of(owner)), metadata.version());
    let (generation, finalizers, mut annotations) = (metadata.generation, metadata.finalizers, metadata.annotations);
    // Only the keys of the provisioning annotations are needed, so their values are dropped.
    annotations.retain(|key, _| key.starts_with(PROVISIONING_PREFIX) || key.starts_with(crate::annotations::PREFIX));
    annotations
        .iter_mut()
        .filter(|(key, _)| key.starts_with(PROVISIONING_PREFIX))
        .for_each(|(_, it)| *it = String::new());
    let details = Details { generation, finalizers, annotations, spec: parsed(spec), status: parsed(status) };
    let readiness = details.condition("PodsReady").map(|condition| {
        let is_ready = condition.is_true();
        let known = READINESS.iter().find(|(_, reason, ready)| condition.reason == *reason && *ready == is_ready);
        known.map_or(if is_ready { Readiness::Started } else { Readiness::WaitForStart }, |(readiness, ..)| *readiness)
    });
    Workload {
        name: metadata.name,
        uid: metadata.uid,
        version,
        owner,
        is_protected: details.finalizers.iter().any(|finalizer| finalizer == FINALIZER),
        instance: details.annotations.get(INSTANCE_ANNOTATION).cloned(),
        is_deleted: metadata.deletion_timestamp.is_some(),
        is_deactivated: details.spec.active == Some(false),
        has_reservation: details.holds("QuotaReserved").is_some(),
        is_admitted: details.holds("Admitted").is_some(),
        eviction: details.holds("Evicted").map(|eviction| describe(&eviction.reason, &eviction.message)),
        is_preempted: details.holds("Evicted").is_some_and(|eviction| eviction.reason == "Preempted"),
        covers_executors: details.executors().is_some() && details.status.reclaimable_pods.is_empty(),
        is_finished: details.holds("Finished").is_some(),
        obstacle: details.obstacle(),
        readiness,
        fewest: details.annotations.get(FEWEST_ANNOTATION).and_then(|count| count.parse().ok()).unwrap_or(0),
        request: details.annotations.get(REQUEST_ANNOTATION).cloned(),
        details: json!(details).to_string().into(),
    }
}

fn describe(reason: &str, message: &str) -> String {
    let cause = format!("{reason}: {message}");
    one_line(cause.trim_end_matches([' ', ':', '.']), CAUSE_LIMIT)
}

/// The names of the ResourceFlavors that the Workload was assigned.
pub fn flavors(workload: &Workload) -> BTreeSet<String> {
    let details = Details::of(workload);
    details.assignments().iter().flat_map(|assignment| assignment.flavors.values().cloned()).collect()
}

/// Whether the Workload was made for the pods of `request`. A Workload of another operator's is assumed to be.
pub fn fits(workload: &Workload, request: &Request) -> bool {
    let wanted = &request.workload["metadata"]["annotations"][POD_SETS_ANNOTATION];
    Details::of(workload).annotations.get(POD_SETS_ANNOTATION).is_none_or(|hash| wanted == hash)
}

/// The patch that makes the Workload ask for `request`, or `None` if its quota reservation rules that out.
pub fn amendment(workload: &Workload, request: &Request) -> Option<Value> {
    let (details, wanted) = (Details::of(workload), &request.workload);
    let mut patch = guarded(workload);
    let metadata = object_in(&mut patch, "metadata");
    let provisioning = details.annotations.keys().filter(|key| key.starts_with(PROVISIONING_PREFIX));
    json::extend(metadata, "annotations", provisioning.map(|key| (key, Value::Null)));
    json::extend(metadata, "labels", [PRIORITY_LABEL, TIME_LIMIT_LABEL].map(|key| (key, Value::Null)));
    for field in ["annotations", "labels"] {
        json::extend(metadata, field, json::into_object(wanted["metadata"][field].clone()));
    }
    let terms = [
        ("queueName", &details.spec.queue_name),
        ("priorityClassRef", &details.spec.priority_class_ref),
        ("maximumExecutionTimeSeconds", &details.spec.maximum_execution_time_seconds),
    ];
    if workload.has_reservation {
        let is_same = fits(workload, request) && terms.iter().all(|(field, stored)| wanted["spec"][field] == **stored);
        let is_inherited = !details.annotations.contains_key(POD_SETS_ANNOTATION);
        return (is_same || is_inherited).then_some(patch.into());
    }
    let fields = terms.iter().map(|(field, _)| *field).chain(["priority", "podSets"]);
    json::extend(&mut patch, "spec", fields.map(|field| (field, wanted["spec"][field].clone())));
    Some(patch.into())
}

pub fn change(workload: &Workload, change: WorkloadChange, now: Timestamp) -> Change {
    let (mut details, mut patch) = (Details::of(workload), guarded(workload));
    match change {
        WorkloadChange::Delete => return Change::Deletion,
        WorkloadChange::Protect | WorkloadChange::Unprotect => {
            details.finalizers.retain(|finalizer| finalizer != FINALIZER);
            details.finalizers.extend((change == WorkloadChange::Protect).then(|| FINALIZER.to_owned()));
            json::extend(&mut patch, "metadata", [("finalizers", details.finalizers)]);
            return Change::Object(patch.into());
        }
        WorkloadChange::Report(readiness) => details.report(readiness, now),
        WorkloadChange::Finish { succeeded } => {
            let reason = if succeeded { "Succeeded" } else { "Failed" };
            details.set_condition("Finished", true, reason, "The job has ended, and its pods have stopped.", now);
        }
        WorkloadChange::Reclaim => {
            // Kueue subtracts this count from the one in the spec, even after a partial admission.
            json::extend(&mut patch, "status", [("reclaimablePods", json!(Vec::from_iter(details.executors())))]);
            return Change::Status(patch.into());
        }
        WorkloadChange::Requeue => {
            let spent =
                if workload.is_deactivated { details.forget_limit(now) } else { Some(details.seconds_admitted(now)) };
            json::extend(&mut patch, "status", [("admission", Value::Null), (PAST_SECONDS, spent.into())]);
            details.requeue(now);
        }
    }
    json::extend(&mut patch, "status", [("conditions", json!(details.status.conditions))]);
    Change::Status(patch.into())
}

const PAST_SECONDS: &str = "accumulatedPastExecutionTimeSeconds";

fn guarded(workload: &Workload) -> Object {
    json::into_object(json!({"metadata": {"resourceVersion": workload.version.to_string()}}))
}

impl Details {
    pub fn of(workload: &Workload) -> Self {
        serde_json::from_str(&workload.details).unwrap_or_default()
    }

    pub fn assignments(&self) -> &[PodSetAssignment] {
        &self.status.admission.pod_set_assignments
    }

    fn executors(&self) -> Option<&PodCount> {
        self.spec.pod_sets.iter().find(|set| set.name == executors::ROLE && set.count > 0)
    }

    fn condition(&self, kind: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|condition| condition.r#type == kind)
    }

    fn holds(&self, kind: &str) -> Option<&Condition> {
        self.condition(kind).filter(|condition| condition.is_true())
    }

    fn obstacle(&self) -> Option<String> {
        if self.holds("QuotaReserved").is_some() {
            let check = self.status.admission_checks.iter().find(|check| check.state != "Ready")?;
            return Some(describe(&format!("admission check {} is {}", check.name, check.state), &check.message));
        }
        if let Some(time) = &self.status.requeue_state.requeue_at {
            return Some(one_line(&format!("it is backing off until {time}"), CAUSE_LIMIT));
        }
        self.condition("QuotaReserved").map(|pending| describe(&pending.reason, &pending.message))
    }

    fn seconds_admitted(&self, now: Timestamp) -> i64 {
        let since = self.holds("Admitted").and_then(|admitted| admitted.last_transition_time.parse().ok());
        let this_time = since.map_or(0, |since| now.duration_since(since).as_secs().max(0));
        self.status.accumulated_past_execution_time_seconds.saturating_add(this_time).min(i32::MAX.into())
    }

    /// Clears what would deactivate the Workload again as soon as it is reactivated. Kueue clears `DeactivationTarget`
    /// and the execution time on deactivation, but both come back while the pods stop. Returns the seconds to keep.
    fn forget_limit(&mut self, now: Timestamp) -> Option<i64> {
        self.status.conditions.retain(|condition| condition.r#type != "DeactivationTarget");
        let limit = self.spec.maximum_execution_time_seconds.as_i64();
        Some(self.seconds_admitted(now)).filter(|spent| limit.is_none_or(|limit| *spent < limit))
    }

    fn requeue(&mut self, now: Timestamp) {
        let eviction = self.holds("Evicted").cloned().unwrap_or_default();
        let (reason, message) = (eviction.reason.as_str(), eviction.message.as_str());
        // Kueue appends the cause to this reason after `DueTo`, but requeues only a Workload with the bare reason.
        let reason = reason.split_once("DueTo").map_or(reason, |(bare, _)| bare);
        // After an eviction for any other reason, Kueue decides when the Workload may queue again.
        self.set_condition("Requeued", matches!(reason, "Preempted" | "NodeFailures"), reason, message, now);
        self.set_condition("QuotaReserved", false, "PendingEvaluation", message, now);
        self.set_condition("Admitted", false, "NoReservation", "The quota has been given back.", now);
        self.report(Readiness::WaitForStart, now);
    }

    fn report(&mut self, readiness: Readiness, now: Timestamp) {
        for (_, reason, is_ready) in READINESS.into_iter().filter(|(known, ..)| *known == readiness) {
            let message =
                if is_ready { "Enough of the job's pods are ready." } else { "Too few of the job's pods are ready." };
            self.set_condition("PodsReady", is_ready, reason, message, now);
        }
    }

    fn set_condition(&mut self, kind: &str, holds: bool, reason: &str, message: &str, now: Timestamp) {
        let status = if holds { "True" } else { "False" };
        let unchanged = self.condition(kind).filter(|old| old.status == status);
        let condition = Condition {
            r#type: kind.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message.to_owned(),
            last_transition_time: unchanged.map_or_else(|| format!("{now:.0}"), |old| old.last_transition_time.clone()),
            observed_generation: Some(self.generation),
        };
        self.status.conditions.retain(|other| other.r#type != kind);
        self.status.conditions.push(condition);
    }
}
