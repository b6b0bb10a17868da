//! The fields of a pod that we read. The operator, the commands and the web page share this one type.

mod spec;
mod status;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::keys::{CONTAINER_ANNOTATION, ROLE_LABEL};
use crate::metadata::Metadata;
pub use spec::{Container, PodSpec};
pub use status::{Condition, ContainerState, ContainerStatus, PodStatus, Report, Terminated};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Wire")]
pub struct Pod {
    pub metadata: Metadata,
    pub spec: PodSpec,
    pub status: PodStatus,
    /// The status as the API server sent it, since Apache's API stores a copy.
    pub raw_status: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    metadata: Metadata,
    spec: PodSpec,
    status: Option<Box<RawValue>>,
}

impl From<Wire> for Pod {
    fn from(Wire { metadata, spec, status: raw_status }: Wire) -> Self {
        let status = raw_status.as_ref().and_then(|status| serde_json::from_str(status.get()).ok());
        Self { metadata, spec, status: status.unwrap_or_default(), raw_status }
    }
}

impl Pod {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The value of the label `spark-role`, or an empty string.
    pub fn role(&self) -> &str {
        self.metadata.labels.get(ROLE_LABEL).map_or("", String::as_str)
    }

    /// Whether the pod is an executor or a cluster's worker.
    pub fn is_worker(&self) -> bool {
        matches!(self.role(), "executor" | "worker")
    }

    pub fn is_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Spark's id for an executor, or a worker's ordinal.
    pub fn number(&self) -> &str {
        let label = self.metadata.labels.get("spark-exec-id").map(String::as_str);
        label.or_else(|| self.name().rsplit('-').next()).unwrap_or_default()
    }

    /// The name of the container that runs Spark.
    ///
    /// We record the name on the pods that we build. On any other pod, the container has Spark's default name or the
    /// name of the pod's role, or else it is the last container, which is where Spark puts it.
    pub fn spark_container(&self) -> &str {
        let names = || self.spec.containers.iter().map(|container| container.name.as_str());
        let recorded = self.metadata.annotations.get(CONTAINER_ANNOTATION).map(String::as_str);
        recorded
            .or_else(|| names().find(|name| name.starts_with("spark-kubernetes-")))
            .or_else(|| names().find(|name| *name == self.role()))
            .or_else(|| names().next_back())
            .unwrap_or_default()
    }

    /// The memory limit that is in force for Spark's container, as a Kubernetes quantity.
    pub fn memory_limit(&self) -> Option<&str> {
        let reported = self.status.container(self.spark_container()).and_then(|one| one.resources.limit("memory"));
        reported.or_else(|| self.wanted_memory_limit())
    }

    /// The memory limit that the spec gives Spark's container.
    pub fn wanted_memory_limit(&self) -> Option<&str> {
        self.spec.containers.iter().find(|one| one.name == self.spark_container())?.limit("memory")
    }

    /// The state of a container or an init container. It is empty until the kubelet has reported one.
    pub fn state_of(&self, container: &str) -> &ContainerState {
        let status = self.status.all_containers().find(|status| status.name == container);
        status.map_or(&ContainerState::UNREPORTED, |status| &status.state)
    }

    pub fn spark_state(&self) -> &ContainerState {
        self.state_of(self.spark_container())
    }

    pub fn has_log(&self, container: &str) -> bool {
        let state = self.state_of(container);
        state.running.is_some() || state.terminated.is_some()
    }

    /// The one word that kubectl would show under STATUS.
    pub fn status_word(&self) -> &str {
        let state = self.spark_state();
        let of_container =
            [state.waiting.as_ref().map(|it| &it.reason), state.terminated.as_ref().map(|it| &it.reason)];
        let mut reasons = [&self.status.report.reason].into_iter().chain(of_container.into_iter().flatten());
        match self.is_deleted() {
            true => "Terminating",
            false => reasons.find(|reason| !reason.is_empty()).unwrap_or(&self.status.phase),
        }
    }
}
