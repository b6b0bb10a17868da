//! Marks a job's objects, so that they can be found, adopted and released.

use firesteel_lifecycle::AppliedProfile;
use firesteel_objects::json::{self, Object, as_object, object_in};
use firesteel_objects::keys::{
    ATTEMPT_ANNOTATION, GENERATION_ANNOTATION, RESULT_FINALIZER, ROLE_LABEL, SPEC_HASH_ANNOTATION, WORKLOAD_ANNOTATION,
};
use firesteel_objects::names;
use serde_json::{Value, json};

use crate::job_api::{Context, JobApi};
use crate::launch::Launch;
use crate::object::JobObject;
use crate::part::{Parts, TOTAL_ANNOTATION};
use crate::{job_label_value, profile};

/// A user may set only these fields in the metadata of a driver or a companion.
pub(crate) const KEPT_METADATA: [&str; 4] = ["name", "labels", "annotations", "finalizers"];

/// The labels by which a job's driver is watched and looked up.
pub fn driver_labels(api: &JobApi, job_name: &str) -> [(&'static str, String); 2] {
    [(api.job_label, job_label_value(job_name)), (ROLE_LABEL, "driver".to_owned())]
}

pub fn owner_reference(api: &JobApi, object: &JobObject) -> Value {
    json!({
        "apiVersion": api.resource.api_version,
        "kind": api.resource.kind,
        "name": object.name(),
        "uid": object.uid(),
        "controller": true,
        "blockOwnerDeletion": true,
    })
}

impl Launch {
    /// Ties every object to the application and the attempt. Each gets `labels`, or else the driver's labels.
    pub(crate) fn stamp(&mut self, context: Context, attempt: i64, labels: Option<Object>) {
        let pod_metadata = object_in(as_object(&mut self.driver), "metadata");
        // A job can exclude the Spark step that sets these labels, and we could not find its driver without them.
        json::extend(pod_metadata, "labels", driver_labels(context.api, context.object.name()));
        if context.settings.driver_finalizer {
            json::push(pod_metadata, "finalizers", RESULT_FINALIZER);
        }
        let labels = labels.unwrap_or_else(|| object_in(pod_metadata, "labels").clone());

        let objects = Vec::from_iter(self.companions.iter_mut().map(|one| &mut one.object).chain([&mut self.driver]));
        let hash = names::hex_digest(&serde_json::to_vec(&objects).unwrap_or_default())[..16].to_owned();
        stamp(objects, context, &labels, [(ATTEMPT_ANNOTATION, attempt.to_string()), (SPEC_HASH_ANNOTATION, hash)]);
    }
}

impl Parts {
    /// Ties every part to the service and to the spec that it was made from.
    pub(crate) fn stamp(&mut self, context: Context, (part_label, value): (&str, &str)) {
        let Context { api, object, .. } = context;
        let labels = json::into_object(json!({api.job_label: job_label_value(object.name()), part_label: value}));
        let (generation, total) = (object.job.meta().generation.to_string(), self.parts.len().to_string());
        let applied = context.settings.profile.as_ref().map(|profile| AppliedProfile::named(&profile.name));
        self.parts.iter_mut().for_each(|part| profile::mark(&mut part.object, applied.as_deref()));
        let objects = self.parts.iter_mut().map(|part| &mut part.object).collect();
        stamp(objects, context, &labels, [(GENERATION_ANNOTATION, generation), (TOTAL_ANNOTATION, total)]);
    }
}

fn stamp(objects: Vec<&mut Value>, context: Context, labels: &Object, marks: [(&str, String); 2]) {
    let owner = owner_reference(context.api, context.object);
    let workload = context.admission.grant().map(|grant| (WORKLOAD_ANNOTATION, grant.workload.clone()));
    for object in objects {
        let metadata = object_in(as_object(object), "metadata");
        metadata.retain(|key, _| KEPT_METADATA.contains(&key.as_str()));
        json::set(metadata, "namespace", context.object.namespace());
        json::push(metadata, "ownerReferences", owner.clone());
        json::extend(metadata, "labels", labels.clone());
        object_in(metadata, "annotations").remove(WORKLOAD_ANNOTATION);
        json::extend(metadata, "annotations", marks.iter().cloned().chain(workload.clone()));
    }
}
