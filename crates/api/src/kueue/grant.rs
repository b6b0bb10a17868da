//! The changes that an admission by Kueue requires of a job's pods.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_lifecycle::Workload;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::{Findings, names};
use serde_json::{Value, json};

use super::status::PodSetAssignment;
use super::workload::Details;

#[derive(Clone, Debug)]
pub struct Grant {
    pub(crate) workload: String,
    sets: Vec<Assignment>,
}

#[derive(Clone, Debug)]
struct Assignment {
    role: String,
    count: Option<u32>,
    /// The changes to the pods, each after who asks for it. All have the form of an admission check's `podSetUpdates`.
    updates: Vec<(String, Value)>,
}

impl Grant {
    /// Reads the grant from an admitted Workload. `flavors` are the ResourceFlavors that [`super::flavors`] names.
    pub fn new(workload: &Workload, flavors: &BTreeMap<String, Value>) -> Self {
        let details = Details::of(workload);
        let sets = details.assignments().iter().map(|assignment| {
            let role = assignment.name.as_str();
            let of_flavors = BTreeSet::from_iter(assignment.flavors.values()).into_iter().filter_map(|name| {
                let spec = &flavors.get(name)?["spec"];
                let update = json!({"nodeSelector": spec["nodeLabels"], "tolerations": spec["tolerations"]});
                Some((format!("flavor {name}"), update))
            });
            let of_checks = details.status.admission_checks.iter().flat_map(|check| {
                let updates = check.pod_set_updates.iter().filter(|update| update["name"] == role);
                updates.map(|update| (format!("admission check {}", check.name), update.clone()))
            });
            let own = ("Kueue".to_owned(), identification(workload, &details, assignment));
            Assignment {
                role: role.to_owned(),
                count: assignment.count.and_then(|count| count.try_into().ok()),
                updates: of_flavors.chain(of_checks).chain([own]).collect(),
            }
        });
        Self { workload: workload.name.clone(), sets: sets.collect() }
    }

    pub(crate) fn count(&self, role: &str) -> Option<u32> {
        self.sets.iter().find(|set| set.role == role)?.count
    }

    /// Applies a role's changes to a pod or a template. A key that it already has with another value is an error.
    pub(crate) fn apply(&self, role: &str, pod: &mut Value, findings: &mut Findings) {
        let pod = as_object(pod);
        for (source, update) in self.sets.iter().filter(|set| set.role == role).flat_map(|set| &set.updates) {
            for (half, field) in [("metadata", "labels"), ("metadata", "annotations"), ("spec", "nodeSelector")] {
                for (key, value) in update[field].as_object().into_iter().flatten() {
                    let held = object_in(object_in(pod, half), field).entry(key).or_insert(value.clone());
                    if held != value {
                        let (key, held, value) = (quoted(key), quoted(text(held)), quoted(text(value)));
                        let clash = format!("the {role} has {held} for {key} in {field}, but {source} needs {value}");
                        findings.error("spec", format!("{clash}; remove that entry, or choose another queue"));
                    }
                }
            }
            for field in ["tolerations", "schedulingGates"] {
                items(&update[field]).iter().for_each(|item| add_once(object_in(pod, "spec"), field, item));
            }
        }
    }
}

/// The labels, annotations and scheduling gate that Kueue's own integrations put on pods.
fn identification(workload: &Workload, details: &Details, assignment: &PodSetAssignment) -> Value {
    let mut update = json::into_object(json!({"annotations": {"kueue.x-k8s.io/workload": workload.name}}));
    let labels = [
        ("kueue.x-k8s.io/podset", assignment.name.as_str()),
        ("kueue.x-k8s.io/local-queue-name", text(&details.spec.queue_name)),
        ("kueue.x-k8s.io/cluster-queue-name", details.status.admission.cluster_queue.as_str()),
    ];
    json::extend(&mut update, "labels", labels.into_iter().filter(|(_, value)| names::is_label_value(value)));
    if assignment.topology_assignment.is_some() {
        // Kueue lifts the gate only from a pod that names some topology.
        json::extend(&mut update, "annotations", [("kueue.x-k8s.io/podset-unconstrained-topology", "true")]);
        json::push(&mut update, "schedulingGates", json!({"name": "kueue.x-k8s.io/topology"}));
    }
    update.into()
}

fn add_once(parent: &mut Object, list: &str, item: &Value) {
    if !parent.get(list).is_some_and(|held| items(held).contains(item)) {
        json::push(parent, list, item.clone());
    }
}
