//! Decides the one write that makes an object the part which a standing job wants.

use firesteel_lifecycle::pod::{GENERATION_ANNOTATION, Metadata};
use firesteel_spark::json::{self, as_object, object_in};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::launch::{POD, SPEC_HASH_ANNOTATION, job_label_value};
use crate::part::{AUTOSCALER, FIELD_MANAGER, INHERITED_ANNOTATION, STATEFUL_SET};
use crate::{Application, Companion, JobApi};

#[derive(Debug, PartialEq)]
pub enum Mend {
    Create,
    /// Server-side.
    Apply(Value),
    /// A merge patch of the metadata alone.
    Relabel(Value),
    /// A pod cannot be changed, so one that differs goes, and a later pass makes the new one.
    Remove {
        uid: String,
    },
    /// The name is held by what is being deleted, or belongs to an earlier job of the same name.
    AwaitPredecessor,
    /// The name is held by what is none of ours.
    AwaitStranger,
}

struct Existing {
    metadata: Metadata,
    object: Value,
}

/// `found` is the object that has the name of `part`, which is one of `all`.
pub fn decide(
    api: &dyn JobApi,
    application: &Application,
    part: &Companion,
    all: &[Companion],
    found: Option<Value>,
) -> Mend {
    let Some(object) = found else {
        return if part.resource == POD { Mend::Create } else { Mend::Apply(part.object.clone()) };
    };
    let existing = Existing { metadata: Metadata::deserialize(&object["metadata"]).unwrap_or_default(), object };
    if let Some(wait) = clash(api, application, &existing.metadata) {
        return wait;
    }
    let spec_hash = |object: &Value| object["metadata"]["annotations"][SPEC_HASH_ANNOTATION].clone();
    if existing.is_inherited(application) {
        Mend::Relabel(relabelling(&existing, part, Some(application.job.generation)))
    } else if part.resource != POD {
        Mend::Apply(update(&existing, part, all))
    } else if spec_hash(&existing.object) == spec_hash(&part.object) {
        Mend::Relabel(relabelling(&existing, part, None))
    } else {
        Mend::Remove { uid: existing.metadata.uid }
    }
}

fn clash(api: &dyn JobApi, application: &Application, existing: &Metadata) -> Option<Mend> {
    let owner = existing.owner(|owner| api.resource().is_target_of(owner) && owner.name == application.name);
    if existing.deletion_timestamp.is_some() || owner.as_ref().is_some_and(|owner| owner.uid != application.job.uid) {
        return Some(Mend::AwaitPredecessor);
    }
    let has_our_label = existing.labels.get(api.job_label()) == Some(&job_label_value(&application.name));
    let is_ours = owner.is_some() || (has_our_label && existing.owner_references.is_empty());
    (!is_ours).then_some(Mend::AwaitStranger)
}

impl Existing {
    /// Another operator made it, and the spec has not been edited since we took it over.
    fn is_inherited(&self, application: &Application) -> bool {
        let marks = &self.metadata.annotations;
        let is_unmarked = !marks.contains_key(GENERATION_ANNOTATION) && !self.metadata.owner_references.is_empty();
        is_unmarked || marks.get(INHERITED_ANNOTATION) == Some(&application.job.generation.to_string())
    }
}

/// Only the metadata, since taking over must not restart the pods. The next edit brings the rest.
fn relabelling(existing: &Existing, part: &Companion, inherited_at: Option<i64>) -> Value {
    let mut metadata = json::into_object(part.object["metadata"].clone());
    metadata.retain(|field, _| field != "finalizers");
    json::set(&mut metadata, "resourceVersion", &*existing.metadata.resource_version);
    let mark = json!(inherited_at.map(|generation| generation.to_string()));
    json::extend(&mut metadata, "annotations", [(INHERITED_ANNOTATION, mark)]);
    // What the former operator applied must become ours, or no edit could take any of it away.
    let mut managers = json::items(&existing.object["metadata"]["managedFields"]).to_vec();
    let is_claimed = managers.iter().any(|entry| entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply");
    if let Some(former) = managers.iter_mut().find(|entry| entry["operation"] == "Apply" && !is_claimed) {
        json::set(as_object(former), "manager", FIELD_MANAGER);
        json::set(&mut metadata, "managedFields", managers);
    }
    json!({"metadata": metadata})
}

fn update(existing: &Existing, part: &Companion, all: &[Companion]) -> Value {
    let mut object = part.object.clone();
    json::set(object_in(as_object(&mut object), "metadata"), "resourceVersion", &*existing.metadata.resource_version);
    if part.resource == STATEFUL_SET {
        let spec = object_in(as_object(&mut object), "spec");
        // It cannot be changed, and another operator's lacks the job's label.
        json::set(spec, "selector", existing.object["spec"]["selector"].clone());
        json::extend(
            as_object(&mut object),
            "spec",
            autoscaled_replicas(existing, all).map(|count| ("replicas", count)),
        );
    }
    object
}

/// What the set's autoscaler has chosen, as far as its new bounds allow.
fn autoscaled_replicas(set: &Existing, all: &[Companion]) -> Option<i64> {
    let mut autoscalers = all.iter().filter(|one| one.resource == AUTOSCALER).map(|one| &one.object["spec"]);
    let bounds = autoscalers.find(|spec| spec["scaleTargetRef"]["name"] == *set.metadata.name)?;
    Some(
        set.object["spec"]["replicas"]
            .as_i64()?
            .max(bounds["minReplicas"].as_i64()?)
            .min(bounds["maxReplicas"].as_i64()?),
    )
}
