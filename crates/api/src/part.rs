//! The objects that a standing job consists of, and the marks by which they are known.

use firesteel_lifecycle::Part;
use firesteel_lifecycle::pod::{GENERATION_ANNOTATION, Metadata, WORKLOAD_ANNOTATION};

use crate::launch::{BUDGET, NETWORK_POLICY, POD, SERVICE};
use crate::{Resource, resource};

/// On a part that another operator made: the generation that it was adopted at.
pub const INHERITED_ANNOTATION: &str = "firesteel.dev/inherited-at";
pub const TOTAL_ANNOTATION: &str = "firesteel.dev/parts";
/// Under which parts are applied.
pub const FIELD_MANAGER: &str = "firesteel";

pub const STATEFUL_SET: Resource = resource("apps/v1", "StatefulSet", "statefulsets");
pub const AUTOSCALER: Resource = resource("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers");

pub(crate) const CLUSTER_PARTS: [Resource; 5] = [SERVICE, STATEFUL_SET, NETWORK_POLICY, AUTOSCALER, BUDGET];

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
    }
}
