//! Kinds of object in the Kubernetes API, and the built-in ones that we use.

use crate::metadata::OwnerReference;

pub const CONFIG_MAP: Resource = resource("v1", "ConfigMap", "configmaps");
pub const EVENT: Resource = resource("v1", "Event", "events");
pub const NAMESPACE: Resource = resource("v1", "Namespace", "namespaces");
pub const POD: Resource = resource("v1", "Pod", "pods");
pub const SERVICE: Resource = resource("v1", "Service", "services");
pub const STATEFUL_SET: Resource = resource("apps/v1", "StatefulSet", "statefulsets");
pub const AUTOSCALER: Resource = resource("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers");
pub const LEASE: Resource = resource("coordination.k8s.io/v1", "Lease", "leases");
pub const NETWORK_POLICY: Resource = resource("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies");
pub const BUDGET: Resource = resource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");

/// A kind of object in the Kubernetes API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

pub const fn resource(api_version: &'static str, kind: &'static str, plural: &'static str) -> Resource {
    Resource { api_version, kind, plural }
}

impl Resource {
    pub fn group(&self) -> &'static str {
        group_of(self.api_version)
    }

    /// Whether an object of any version of this group is of this kind.
    pub fn describes(&self, api_version: &str, kind: &str) -> bool {
        kind == self.kind && group_of(api_version) == self.group()
    }

    pub fn is_target_of(&self, owner: &OwnerReference) -> bool {
        self.describes(&owner.api_version, &owner.kind)
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
