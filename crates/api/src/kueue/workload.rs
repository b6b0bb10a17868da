//! A stored Workload: what it says, and the patches that change it.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_lifecycle::{Readiness, Workload, WorkloadChange};
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::keys::INSTANCE_ANNOTATION;
use firesteel_objects::text::one_line;
use firesteel_objects::{RawObject, Resource};
use firesteel_spark::driver::executors;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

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
    pub status: Value,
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

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
struct PodCount {
    name: String,
    count: i64,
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
        let is_ready = condition["status"] == "True";
        let known = READINESS.iter().find(|(_, reason, ready)| condition["reason"] == *reason && *ready == is_ready);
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
        eviction: details.holds("Evicted").map(describe),
        is_preempted: details.holds("Evicted").is_some_and(|eviction| eviction["reason"] == "Preempted"),
        covers_executors: details.executors().is_some() && items(&details.status[RECLAIMABLE]).is_empty(),
        is_finished: details.holds("Finished").is_some(),
        obstacle: details.obstacle(),
        readiness,
        fewest: details.annotations.get(FEWEST_ANNOTATION).and_then(|count| count.parse().ok()).unwrap_or(0),
        request: details.annotations.get(REQUEST_ANNOTATION).cloned(),
        details: json!(details).to_string().into(),
    }
}

fn describe(condition: &Value) -> String {
    let cause = format!("{}: {}", text(&condition["reason"]), text(&condition["message"]));
    one_line(cause.trim_end_matches([' ', ':', '.']), CAUSE_LIMIT)
}

/// The names of the ResourceFlavors that the Workload was assigned.
pub fn flavors(workload: &Workload) -> BTreeSet<String> {
    let details = Details::of(workload);
    details.assignments().iter().flat_map(assigned_flavors).map(str::to_owned).collect()
}

pub(super) fn assigned_flavors(assignment: &Value) -> BTreeSet<&str> {
    assignment["flavors"].as_object().into_iter().flat_map(Object::values).map(text).collect()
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
            json::extend(&mut patch, "status", [(RECLAIMABLE, json!(Vec::from_iter(details.executors())))]);
            return Change::Status(patch.into());
        }
        WorkloadChange::Requeue => {
            let spent =
                if workload.is_deactivated { details.forget_limit(now) } else { Some(details.seconds_admitted(now)) };
            json::extend(&mut patch, "status", [("admission", Value::Null), (PAST_SECONDS, spent.into())]);
            details.requeue(now);
        }
    }
    json::extend(&mut patch, "status", [("conditions", details.status["conditions"].clone())]);
    Change::Status(patch.into())
}

const RECLAIMABLE: &str = "reclaimablePods";
const PAST_SECONDS: &str = "accumulatedPastExecutionTimeSeconds";

fn guarded(workload: &Workload) -> Object {
    json::into_object(json!({"metadata": {"resourceVersion": workload.version.to_string()}}))
}

impl Details {
    pub fn of(workload: &Workload) -> Self {
        serde_json::from_str(&workload.details).unwrap_or_default()
    }

    pub fn assignments(&self) -> &[Value] {
        items(&self.status["admission"]["podSetAssignments"])
    }

    fn executors(&self) -> Option<&PodCount> {
        self.spec.pod_sets.iter().find(|set| set.name == executors::ROLE && set.count > 0)
    }

    fn condition(&self, kind: &str) -> Option<&Value> {
        items(&self.status["conditions"]).iter().find(|condition| condition["type"] == kind)
    }

    fn holds(&self, kind: &str) -> Option<&Value> {
        self.condition(kind).filter(|condition| condition["status"] == "True")
    }

    fn obstacle(&self) -> Option<String> {
        if self.holds("QuotaReserved").is_some() {
            let check = items(&self.status["admissionChecks"]).iter().find(|check| check["state"] != "Ready")?;
            let reason = format!("admission check {} is {}", text(&check["name"]), text(&check["state"]));
            return Some(describe(&json!({"reason": reason, "message": check["message"]})));
        }
        if let Some(time) = self.status["requeueState"]["requeueAt"].as_str() {
            return Some(one_line(&format!("it is backing off until {time}"), CAUSE_LIMIT));
        }
        self.condition("QuotaReserved").map(describe)
    }

    fn seconds_admitted(&self, now: Timestamp) -> i64 {
        let since = self.holds("Admitted").and_then(|admitted| text(&admitted["lastTransitionTime"]).parse().ok());
        let this_time = since.map_or(0, |since| now.duration_since(since).as_secs().max(0));
        self.status[PAST_SECONDS].as_i64().unwrap_or(0).saturating_add(this_time).min(i32::MAX.into())
    }

    /// Clears what would deactivate the Workload again as soon as it is reactivated. Kueue clears `DeactivationTarget`
    /// and the execution time on deactivation, but both come back while the pods stop. Returns the seconds to keep.
    fn forget_limit(&mut self, now: Timestamp) -> Option<i64> {
        if let Some(conditions) = self.status.get_mut("conditions").and_then(Value::as_array_mut) {
            conditions.retain(|condition| condition["type"] != "DeactivationTarget");
        }
        let limit = self.spec.maximum_execution_time_seconds.as_i64();
        Some(self.seconds_admitted(now)).filter(|spent| limit.is_none_or(|limit| *spent < limit))
    }

    fn requeue(&mut self, now: Timestamp) {
        let eviction = self.holds("Evicted").cloned().unwrap_or_default();
        let (reason, message) = (text(&eviction["reason"]), text(&eviction["message"]));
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
        let unchanged = self.condition(kind).filter(|old| old["status"] == status);
        let since = unchanged.map_or_else(|| format!("{now:.0}").into(), |old| old["lastTransitionTime"].clone());
        let condition = json!({
            "type": kind,
            "status": status,
            "reason": reason,
            "message": message,
            "lastTransitionTime": since,
            "observedGeneration": self.generation,
        });
        let others = items(&self.status["conditions"]).iter().filter(|other| other["type"] != kind);
        let conditions: Vec<_> = others.cloned().chain([condition]).collect();
        json::set(as_object(&mut self.status), "conditions", conditions);
    }
}
