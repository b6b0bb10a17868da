//! The fields of a pod's spec that we read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::quantity::Amounts;

type Quantities = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub node_name: String,
    pub service_account_name: String,
    pub active_deadline_seconds: Option<i64>,
    pub termination_grace_period_seconds: Option<i64>,
    pub containers: Vec<Container>,
    pub init_containers: Vec<Container>,
    pub volumes: Vec<Volume>,
    /// What the pod's runtime takes, besides its containers.
    overhead: Quantities,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    empty_dir: Option<EmptyDir>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EmptyDir {
    size_limit: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    pub image: Option<String>,
    pub ports: Vec<Port>,
    restart_policy: String,
    liveness_probe: Option<IgnoredAny>,
    startup_probe: Option<IgnoredAny>,
    resources: Resources,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    pub name: String,
    pub container_port: i32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resources {
    limits: Quantities,
    requests: Quantities,
}

impl PodSpec {
    /// The init containers, followed by the other containers.
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    /// Whether this init container runs beside the others, and not before them.
    pub fn is_native_sidecar(&self, name: &str) -> bool {
        self.init_containers.iter().any(|init| init.name == name && init.restart_policy == "Always")
    }

    /// Whether the kubelet would evict the pod for using too much local storage.
    pub fn has_storage_limit(&self) -> bool {
        let mut empty_dirs = self.volumes.iter().filter_map(|volume| volume.empty_dir.as_ref());
        empty_dirs.any(|folder| folder.size_limit.is_some())
            || self.containers.iter().any(|container| container.limit("ephemeral-storage").is_some())
    }

    /// What the scheduler reserves for the pod.
    pub fn requests(&self) -> Amounts {
        let requests = |container: &Container| Amounts::of_quantities(&container.resources.requests);
        let inits = self.init_containers.iter().map(|init| (requests(init), init.restart_policy == "Always"));
        Amounts::of_containers(inits, self.containers.iter().map(requests))
            .plus(&Amounts::of_quantities(&self.overhead), 1)
    }
}

impl Resources {
    pub fn limit(&self, resource: &str) -> Option<&str> {
        self.limits.get(resource).map(String::as_str)
    }
}

impl Container {
    pub fn limit(&self, resource: &str) -> Option<&str> {
        self.resources.limit(resource)
    }

    /// Whether the container has a probe whose failure makes the kubelet stop it.
    pub fn has_fatal_probe(&self) -> bool {
        self.liveness_probe.is_some() || self.startup_probe.is_some()
    }
}
