//! The fields of a pod's status that we read.

use std::fmt;

use jiff::Timestamp;
use serde::Deserialize;

use super::spec::Resources;
use crate::time;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: String,
    pub qos_class: String,
    #[serde(rename = "podIP")]
    pub address: Option<String>,
    #[serde(flatten)]
    pub report: Report,
    #[serde(deserialize_with = "time::if_in_range")]
    pub start_time: Option<Timestamp>,
    pub conditions: Vec<Condition>,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    #[serde(flatten)]
    pub report: Report,
    #[serde(deserialize_with = "time::if_in_range")]
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: String,
    pub image: Option<String>,
    pub ready: bool,
    pub restart_count: i64,
    pub state: ContainerState,
    pub last_state: ContainerState,
    /// What is in force, which lags behind the spec during a resize.
    pub(super) resources: Resources,
}

/// The kubelet sets one of the three fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ContainerState {
    pub waiting: Option<Report>,
    pub running: Option<Running>,
    pub terminated: Option<Terminated>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Running {
    #[serde(deserialize_with = "time::if_in_range")]
    pub started_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Terminated {
    pub exit_code: i64,
    pub reason: String,
    /// What the container wrote to its termination log.
    pub message: String,
    #[serde(deserialize_with = "time::if_in_range")]
    pub started_at: Option<Timestamp>,
    #[serde(deserialize_with = "time::if_in_range")]
    pub finished_at: Option<Timestamp>,
}

/// A reason and a message, in Kubernetes' own words.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub reason: String,
    pub message: String,
}

impl PodStatus {
    pub fn condition(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind && condition.status == status)
    }

    /// The status of a container that is not an init container.
    pub fn container(&self, name: &str) -> Option<&ContainerStatus> {
        self.container_statuses.iter().find(|container| container.name == name)
    }

    /// The statuses of the init containers, followed by those of the other containers.
    pub fn all_containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }

    pub fn is_ready(&self) -> bool {
        self.phase == "Running" && self.condition("Ready", "True").is_some()
    }

    /// Whether no container of the pod will run again.
    pub fn has_stopped(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }
}

impl ContainerState {
    pub(super) const UNREPORTED: Self = Self { waiting: None, running: None, terminated: None };

    pub fn started_at(&self) -> Option<Timestamp> {
        let while_running = self.running.as_ref().and_then(|running| running.started_at);
        while_running.or_else(|| self.terminated.as_ref()?.started_at)
    }

    /// Why the container cannot start, unless it is only being started.
    pub fn problem(&self) -> Option<&Report> {
        self.waiting.as_ref().filter(|report| !matches!(&*report.reason, "" | "ContainerCreating" | "PodInitializing"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.message.trim().trim_end_matches('.') {
            "" => f.write_str(&self.reason),
            message => write!(f, "{}: {message}", self.reason),
        }
    }
}
