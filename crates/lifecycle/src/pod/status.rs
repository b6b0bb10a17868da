//! The few fields of a pod's status that matter.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::cause::Symptom;
use crate::driver::Progress;
use crate::ending::Exit;
use crate::note::Note;
use crate::record::one_line;
use crate::words;

const REASON_LIMIT: usize = 64;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    pub phase: String,
    #[serde(rename = "podIP")]
    pub address: Option<String>,
    #[serde(flatten)]
    pub report: Report,
    pub start_time: Option<Timestamp>,
    conditions: Vec<Condition>,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Condition {
    r#type: String,
    status: String,
    #[serde(flatten)]
    pub report: Report,
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContainerStatus {
    pub name: String,
    pub ready: bool,
    pub restart_count: i64,
    pub state: ContainerState,
    pub last_state: ContainerState,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ContainerState {
    pub waiting: Option<Report>,
    pub running: Option<IgnoredAny>,
    terminated: Option<Terminated>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    exit_code: i64,
    reason: String,
    finished_at: Option<Timestamp>,
}

/// Kubernetes' own words for something.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Report {
    pub reason: String,
    pub message: String,
}

impl Status {
    pub fn condition(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind && condition.status == status)
    }

    pub fn container(&self, name: &str) -> Option<&ContainerStatus> {
        self.container_statuses.iter().find(|container| container.name == name)
    }

    pub fn is_ready(&self) -> bool {
        self.phase == "Running" && self.condition("Ready", "True").is_some()
    }

    pub fn has_stopped(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    /// What keeps the pod from getting further than `progress`.
    pub fn obstacle(&self, role: &str, progress: Progress) -> Option<Note> {
        if let Some(condition) = self.condition("PodScheduled", "False") {
            let report = condition.report.to_string();
            let symptom = Symptom::in_words(&report).unwrap_or(Symptom::Unschedulable);
            return Some(words::unscheduled(role, &report, symptom));
        }
        let mut containers = self.init_container_statuses.iter().chain(&self.container_statuses);
        let stuck = containers.find_map(|container| {
            let is_routine = |report: &&Report| matches!(&*report.reason, "" | "ContainerCreating" | "PodInitializing");
            let report = container.state.waiting.as_ref().filter(|report| !is_routine(report))?;
            Some(words::stuck_container(role, &container.name, &report.to_string()))
        });
        let dead_sidecar = || {
            let mut containers = self.container_statuses.iter().filter(|_| progress == Progress::Started);
            containers.find_map(|container| Some(words::dead_sidecar(role, &container.name, &container.state.exit()?)))
        };
        stuck.or_else(dead_sidecar)
    }
}

impl ContainerState {
    pub fn exit(&self) -> Option<Exit> {
        let Terminated { exit_code, reason, finished_at } = self.terminated.as_ref()?;
        Some(Exit { code: *exit_code, reason: one_line(reason, REASON_LIMIT), at: *finished_at })
    }
}

impl Report {
    /// The reason as one short word, which is fit to be stored.
    pub fn short_reason(&self) -> String {
        self.reason.chars().filter(char::is_ascii_alphanumeric).take(REASON_LIMIT).collect()
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.message.trim().trim_end_matches('.') {
            "" => f.write_str(&self.reason),
            message => write!(f, "{}: {message}", self.reason),
        }
    }
}
