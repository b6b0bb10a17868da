//! The Workload that asks for a job's quota.

use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, Object, as_object, items, object_in};
use firesteel_objects::resource::resource;
use firesteel_objects::{Findings, Resource};
use firesteel_spark::PodSet;
use serde_json::{Value, json};

use super::{
    API_VERSION, FEWEST_ANNOTATION, FINALIZER, POD_SETS_ANNOTATION, PRIORITY_LABEL, QUEUE_LABEL, REQUEST_ANNOTATION,
    TIME_LIMIT_LABEL, WORKLOAD, digest, workload_name,
};
use crate::job_label_value;
use crate::stamp::owner_reference;
use crate::{JobApi, JobObject};

/// The pod fields that affect quota and placement. The others may hold secrets, and are of no use to Kueue.
const POD_FIELDS: [&str; 10] = [
    "affinity",
    "nodeSelector",
    "overhead",
    "priorityClassName",
    "resourceClaims",
    "resources",
    "runtimeClassName",
    "schedulerName",
    "tolerations",
    "topologySpreadConstraints",
];
const CONTAINER_FIELDS: [&str; 3] = ["name", "resources", "restartPolicy"];

#[derive(Clone, Debug)]
pub struct Request {
    /// The Workload to create. It has no priority until [`Self::set_priority`] is called.
    pub workload: Value,
    /// The class that gives the priority, or `None` for the cluster's default.
    pub priority_class: Option<PriorityClass>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PriorityClass {
    pub resource: Resource,
    pub name: String,
}

impl PriorityClass {
    pub const OF_PODS: Resource = resource("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses");
    const OF_WORKLOADS: Resource = resource(API_VERSION, "WorkloadPriorityClass", "workloadpriorityclasses");
}

impl Request {
    /// Builds the request of a job that names a queue. The first pod set must be the driver or the master.
    pub(crate) fn new(api: &JobApi, object: &JobObject, sets: &[PodSet], findings: &mut Findings) -> Option<Self> {
        let queueing = object.queueing.as_ref()?;
        sets.iter().for_each(|set| warn_of_topology(set, findings));
        let label_value = job_label_value(object.name());
        let fewest = sets.get(1).map_or(0, |set| set.fewest);
        let hash = digest(&Vec::from_iter(sets.iter().map(|set| pod_set(set, &[]))));

        let mut metadata = json::into_object(json!({
            "name": workload_name(api.resource, &label_value),
            "namespace": object.namespace(),
            "labels": queueing.labels,
            "annotations": queueing.annotations,
            "finalizers": [FINALIZER],
            "ownerReferences": [owner_reference(api, object)],
        }));
        json::extend(&mut metadata, "labels", [(api.job_label, label_value)]);
        let request = object.job.meta().request.clone().unwrap_or_default();
        let marks =
            [(REQUEST_ANNOTATION, request), (POD_SETS_ANNOTATION, hash), (FEWEST_ANNOTATION, fewest.to_string())];
        json::extend(&mut metadata, "annotations", marks);

        // A provisioning check makes PodTemplates from the pod sets, and those are invalid without an image.
        let pod_sets: Vec<_> = sets.iter().map(|set| pod_set(set, &["image"])).collect();
        let mut spec = json::into_object(json!({"queueName": queueing.labels.get(QUEUE_LABEL), "podSets": pod_sets}));
        if let Some(seconds) = queueing.labels.get(TIME_LIMIT_LABEL).and_then(|given| time_limit(given, findings)) {
            json::set(&mut spec, "maximumExecutionTimeSeconds", seconds);
        }

        let class =
            |resource, name: &str| (!name.is_empty()).then(|| PriorityClass { resource, name: name.to_owned() });
        let by_label = queueing.labels.get(PRIORITY_LABEL).and_then(|name| class(PriorityClass::OF_WORKLOADS, name));
        let by_pod = || {
            sets.iter().find_map(|set| class(PriorityClass::OF_PODS, json::text(&set.pod["spec"]["priorityClassName"])))
        };
        Some(Self {
            workload: json!({"apiVersion": API_VERSION, "kind": WORKLOAD.kind, "metadata": metadata, "spec": spec}),
            priority_class: by_label.or_else(by_pod),
        })
    }

    pub fn set_priority(&mut self, class: Option<&PriorityClass>, value: i64) {
        let spec = object_in(as_object(&mut self.workload), "spec");
        json::set(spec, "priority", value);
        if let Some(PriorityClass { resource, name }) = class {
            json::set(
                spec,
                "priorityClassRef",
                json!({"group": resource.group(), "kind": resource.kind, "name": name}),
            );
        }
    }
}

fn pod_set(set: &PodSet, more_container_fields: &[&str]) -> Value {
    let pod = &set.pod["spec"];
    let mut spec = picked(pod, POD_FIELDS);
    for list in ["initContainers", "containers"] {
        for container in items(&pod[list]) {
            json::push(
                &mut spec,
                list,
                picked(container, CONTAINER_FIELDS.iter().chain(more_container_fields).copied()),
            );
        }
    }
    let mut entry = json::into_object(json!({"name": set.role, "count": set.count, "template": {"spec": spec}}));
    // Ask for at least one pod, since a job that is admitted with none could never do its work.
    let least = set.fewest.max(1);
    if least < set.count {
        json::set(&mut entry, "minCount", least);
    }
    entry.into()
}

fn picked<'a>(object: &Value, fields: impl IntoIterator<Item = &'a str>) -> Object {
    fields.into_iter().filter_map(|field| Some((field.to_owned(), object.get(field)?.clone()))).collect()
}

fn time_limit(given: &str, findings: &mut Findings) -> Option<i32> {
    let seconds = given.parse().ok().filter(|seconds| *seconds > 0);
    if seconds.is_none() {
        let message = format!("{} is not a whole number of seconds above zero, such as \"3600\"", quoted(given));
        findings.error(format!("metadata.labels[{TIME_LIMIT_LABEL:?}]"), message);
    }
    seconds
}

fn warn_of_topology(set: &PodSet, findings: &mut Findings) {
    let annotations = set.pod["metadata"]["annotations"].as_object().into_iter().flat_map(Object::keys);
    for key in annotations.filter(|key| key.starts_with("kueue.x-k8s.io/podset-")) {
        findings.warn("spec", format!("the {} annotation {} is not passed on to the Workload", set.role, quoted(key)));
    }
}
