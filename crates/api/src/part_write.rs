//! Decides the one write that brings an object into line with the part that a long-running service wants.

use firesteel_lifecycle::{Holder, JobIdentity};
use firesteel_objects::Metadata;
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::keys::{
    FIELD_MANAGER, GENERATION_ANNOTATION, PROFILE_ANNOTATION, SPEC_HASH_ANNOTATION, WORKLOAD_ANNOTATION,
};
use firesteel_objects::resource::{AUTOSCALER, POD, STATEFUL_SET};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::WantedPart;
use crate::part::INHERITED_ANNOTATION;

#[derive(Debug, PartialEq)]
pub enum PartWrite {
    Create,
    /// A server-side apply.
    Apply(Value),
    /// A merge patch of the metadata alone.
    Relabel(Value),
    /// A pod cannot be changed, so a pod that differs is deleted, and a later pass creates the new one.
    Remove {
        uid: String,
    },
    /// The name is held by an object that is being deleted, or that belongs to an earlier job of the same name.
    AwaitPredecessor,
    /// The name is held by an unrelated object.
    AwaitStranger,
}

struct Existing {
    metadata: Metadata,
    object: Value,
}

/// Decides how to write `part`, which is one of `all`. `found` is the existing object of that name, if any.
pub fn decide(
    job: &JobIdentity,
    generation: i64,
    part: &WantedPart,
    all: &[WantedPart],
    found: Option<Value>,
) -> PartWrite {
    let Some(object) = found else {
        return if part.resource == POD { PartWrite::Create } else { PartWrite::Apply(part.object.clone()) };
    };
    let existing = Existing { metadata: Metadata::deserialize(&object["metadata"]).unwrap_or_default(), object };
    match job.holder(&existing.metadata) {
        Holder::Own => {}
        Holder::Predecessor => return PartWrite::AwaitPredecessor,
        Holder::Stranger => return PartWrite::AwaitStranger,
    }
    let spec_hash = |object: &Value| object["metadata"]["annotations"][SPEC_HASH_ANNOTATION].clone();
    if existing.is_inherited(generation) {
        PartWrite::Relabel(without(&[PROFILE_ANNOTATION], relabelling(&existing, part, Some(generation))))
    } else if [POD, STATEFUL_SET].contains(&part.resource) && existing.is_up_to_date(job, part) {
        // Another part is being repaired. This release or profile may build other pods from the same spec than the
        // last one did, which is no reason to restart them.
        PartWrite::Relabel(without(&[SPEC_HASH_ANNOTATION, PROFILE_ANNOTATION], relabelling(&existing, part, None)))
    } else if part.resource != POD {
        PartWrite::Apply(update(&existing, part, all))
    } else if spec_hash(&existing.object) == spec_hash(&part.object) {
        PartWrite::Relabel(relabelling(&existing, part, None))
    } else {
        PartWrite::Remove { uid: existing.metadata.uid }
    }
}

/// Leaves out of a patch the annotations that say what an object was built from, since it is not built anew.
fn without(marks: &[&str], mut patch: Value) -> Value {
    object_in(object_in(as_object(&mut patch), "metadata"), "annotations").retain(|key, _| !marks.contains(&&**key));
    patch
}

impl Existing {
    /// Whether the object was made for this job, from the same spec and under the same admission as `part`.
    fn is_up_to_date(&self, job: &JobIdentity, part: &WantedPart) -> bool {
        let [own, wanted] = [&self.object, &part.object].map(|object| &object["metadata"]["annotations"]);
        self.metadata.owner_references.iter().any(|owner| owner.uid == job.uid)
            && [GENERATION_ANNOTATION, WORKLOAD_ANNOTATION].into_iter().all(|mark| own[mark] == wanted[mark])
    }

    /// Whether another operator made the object, and the spec has not been edited since we took it over.
    fn is_inherited(&self, generation: i64) -> bool {
        let marks = &self.metadata.annotations;
        let is_unmarked = !marks.contains_key(GENERATION_ANNOTATION) && !self.metadata.owner_references.is_empty();
        is_unmarked || marks.get(INHERITED_ANNOTATION) == Some(&generation.to_string())
    }
}

/// A patch of the metadata alone, since a takeover must not restart the pods. The next edit applies the rest.
fn relabelling(existing: &Existing, part: &WantedPart, inherited_at: Option<i64>) -> Value {
    let mut metadata = json::into_object(part.object["metadata"].clone());
    metadata.retain(|field, _| field != "finalizers");
    json::set(&mut metadata, "resourceVersion", &*existing.metadata.resource_version);
    let mark = json!(inherited_at.map(|generation| generation.to_string()));
    json::extend(&mut metadata, "annotations", [(INHERITED_ANNOTATION, mark)]);
    if existing.metadata.annotations.contains_key(PROFILE_ANNOTATION) {
        object_in(&mut metadata, "annotations").entry(PROFILE_ANNOTATION).or_insert(Value::Null);
    }
    // We must own the fields that the former operator applied, or no later edit could remove any of them.
    let mut managers = json::items(&existing.object["metadata"]["managedFields"]).to_vec();
    let is_claimed = managers.iter().any(|entry| entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply");
    if let Some(former) = managers.iter_mut().find(|entry| entry["operation"] == "Apply" && !is_claimed) {
        json::set(as_object(former), "manager", FIELD_MANAGER);
        json::set(&mut metadata, "managedFields", managers);
    }
    json!({"metadata": metadata})
}

fn update(existing: &Existing, part: &WantedPart, all: &[WantedPart]) -> Value {
    let mut object = part.object.clone();
    json::set(object_in(as_object(&mut object), "metadata"), "resourceVersion", &*existing.metadata.resource_version);
    if part.resource == STATEFUL_SET {
        let spec = object_in(as_object(&mut object), "spec");
        // A selector is immutable, and the one that another operator set lacks the job's label.
        json::set(spec, "selector", existing.object["spec"]["selector"].clone());
        json::extend(
            as_object(&mut object),
            "spec",
            autoscaled_replicas(existing, all).map(|count| ("replicas", count)),
        );
    }
    object
}

/// The number of replicas that the StatefulSet's autoscaler has chosen, clamped to the autoscaler's new bounds.
fn autoscaled_replicas(set: &Existing, all: &[WantedPart]) -> Option<i64> {
    let mut autoscalers = all.iter().filter(|one| one.resource == AUTOSCALER).map(|one| &one.object["spec"]);
    let bounds = autoscalers.find(|spec| spec["scaleTargetRef"]["name"] == *set.metadata.name)?;
    Some(
        set.object["spec"]["replicas"]
            .as_i64()?
            .max(bounds["minReplicas"].as_i64()?)
            .min(bounds["maxReplicas"].as_i64()?),
    )
}
