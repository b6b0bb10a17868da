//! The objects that a long-running service consists of, and the annotations by which they are known.

use firesteel_lifecycle::{AppliedProfile, Part};
use firesteel_objects::json::text;
use firesteel_objects::keys::{GENERATION_ANNOTATION, WORKLOAD_ANNOTATION};
use firesteel_objects::resource::{AUTOSCALER, BUDGET, CONFIG_MAP, NETWORK_POLICY, POD, SERVICE, STATEFUL_SET};
use firesteel_objects::{Metadata, Resource};
use serde_json::Value;

use crate::kueue::Request;

/// This annotation marks a part that another operator made. Its value is the job's generation at the adoption.
pub const INHERITED_ANNOTATION: &str = "firesteel.dev/inherited-at";
/// This annotation says how many parts the spec had from which a part was made.
pub const TOTAL_ANNOTATION: &str = "firesteel.dev/parts";

pub(crate) const CLUSTER_PARTS: [Resource; 5] = [SERVICE, STATEFUL_SET, NETWORK_POLICY, AUTOSCALER, BUDGET];

/// The objects that the spec of a long-running service asks for.
#[derive(Clone, Debug)]
pub struct Parts {
    /// The parts are applied in this order.
    pub parts: Vec<WantedPart>,
    /// The request to Kueue, if the job needs admission.
    pub request: Option<Request>,
}

#[derive(Clone, Debug)]
pub struct WantedPart {
    pub resource: Resource,
    pub object: Value,
}

impl Parts {
    pub(crate) fn new(objects: impl IntoIterator<Item = Value>, request: Option<Request>) -> Self {
        let parts = objects.into_iter().filter_map(|object| {
            let mut kinds = CLUSTER_PARTS.into_iter().chain([CONFIG_MAP, POD]);
            let resource = kinds.find(|kind| kind.describes(text(&object["apiVersion"]), text(&object["kind"])))?;
            Some(WantedPart { resource, object })
        });
        Self { parts: parts.collect(), request }
    }
}

impl WantedPart {
    pub fn name(&self) -> &str {
        text(&self.object["metadata"]["name"])
    }
}

pub fn read(job_kind: Resource, kind: Resource, metadata: &Metadata) -> Part {
    let mark = |key: &str| metadata.annotations.get(key);
    Part {
        kind: kind.kind,
        name: metadata.name.clone(),
        uid: metadata.uid.clone(),
        owner: metadata.owner(|owner| job_kind.is_target_of(owner)),
        created: metadata.creation_timestamp.unwrap_or_default(),
        is_deleted: metadata.deletion_timestamp.is_some(),
        is_dead: false,
        run: None,
        makes_pods: kind == STATEFUL_SET || kind == POD,
        outlasts_pods: kind == SERVICE || kind == NETWORK_POLICY,
        generation: mark(GENERATION_ANNOTATION).and_then(|generation| generation.parse().ok()),
        total: mark(TOTAL_ANNOTATION).and_then(|total| total.parse().ok()).unwrap_or(0),
        was_admitted: mark(WORKLOAD_ANNOTATION).is_some(),
        profile: AppliedProfile::of(metadata),
    }
}
