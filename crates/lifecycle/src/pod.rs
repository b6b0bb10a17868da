//! Reads the few fields of a pod that matter, and judges a driver by its Spark container alone.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::census::ExecutorState;
use crate::driver::{self, Deletion, Driver, Ending, Interruption, Owner, Progress, Verdict};
use crate::record::one_line;

pub const RESULT_FINALIZER: &str = "firesteel.dev/result";
pub const ATTEMPT_ANNOTATION: &str = "firesteel.dev/attempt";
pub const CONTAINER_ANNOTATION: &str = "firesteel.dev/spark-container";
pub const COMPANIONS_ANNOTATION: &str = "firesteel.dev/companions";
pub const REVISION_ANNOTATION: &str = "firesteel.dev/revision";
pub const SUMMARY_ANNOTATION: &str = "firesteel.dev/summary";
pub const WORKLOAD_ANNOTATION: &str = "firesteel.dev/workload";
/// On a driver or a Workload: the installation that put the finalizer there.
pub const INSTANCE_ANNOTATION: &str = "firesteel.dev/instance";

const REASON_LIMIT: usize = 64;
const SUMMARY_LIMIT: usize = 4096;
/// Reasons that a kubelet or the node controller gives for taking a pod away.
const DISRUPTIONS: [&str; 6] = ["Evicted", "Preempting", "Terminated", "Shutdown", "NodeShutdown", "NodeLost"];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    spec: Spec,
    status: Option<Box<RawValue>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub deletion_grace_period_seconds: Option<i64>,
    pub labels: std::collections::BTreeMap<String, String>,
    pub annotations: std::collections::BTreeMap<String, String>,
    pub finalizers: Vec<String>,
    pub owner_references: Vec<OwnerReference>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: String,
    active_deadline_seconds: Option<i64>,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    restart_policy: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    #[serde(rename = "podIP")]
    address: Option<String>,
    #[serde(flatten)]
    cause: Cause,
    conditions: Vec<Condition>,
    container_statuses: Vec<ContainerStatus>,
    init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: String,
    status: String,
    #[serde(flatten)]
    cause: Cause,
    last_transition_time: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: String,
    ready: bool,
    restart_count: i64,
    state: ContainerState,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<Cause>,
    running: Option<IgnoredAny>,
    terminated: Option<Exit>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Exit {
    exit_code: i64,
    reason: String,
    finished_at: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Cause {
    reason: String,
    message: String,
}

/// An executor, a master or a worker, as far as its job goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub health: Health,
    pub state: ExecutorState,
    pub has_stopped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    /// With what keeps a master or a worker from starting, if its status says.
    Starting(Option<String>),
    Ready,
    Leaving,
    Failed(String),
}

impl Metadata {
    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or_default()
    }

    /// `is_job` tells the reference to a job from any other owner.
    pub fn owner(&self, is_job: impl Fn(&OwnerReference) -> bool) -> Option<Owner> {
        let owner = self.owner_references.iter().find(|owner| is_job(owner))?;
        Some(Owner { name: owner.name.clone(), uid: owner.uid.clone() })
    }
}

impl Pod {
    pub fn to_driver(&self, is_job: impl Fn(&OwnerReference) -> bool) -> Driver {
        let (metadata, status) = (&self.metadata, self.status());
        let spark = self.container_status(&status, self.spark_container());
        let deletion = self.deletion();
        let ending = self.ending(&status, spark);
        let disruption = status.disruption().map(|(reason, _)| Interruption::Disrupted(reason));
        let progress = match spark.is_some_and(|spark| spark.ready) {
            true if status.is_ready() => Progress::Ready,
            true => Progress::Started,
            false => Progress::Pending,
        };
        let obstacle = status.obstacle("driver", progress);
        let is_waiting = spark.is_none_or(|spark| spark.state.waiting.is_some());
        Driver {
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
            version: metadata.version(),
            created: metadata.creation_timestamp.unwrap_or_default(),
            owner: metadata.owner(is_job),
            attempt: metadata.annotations.get(ATTEMPT_ANNOTATION).and_then(|attempt| attempt.parse().ok()),
            revision: metadata.annotations.get(REVISION_ANNOTATION).and_then(|revision| revision.parse().ok()),
            summary: metadata
                .annotations
                .get(SUMMARY_ANNOTATION)
                .filter(|text| text.len() <= SUMMARY_LIMIT)
                .map(|text| text.as_str().into()),
            is_running: spark.is_some_and(|spark| spark.ready || spark.state.running.is_some()),
            holds_result: metadata.finalizers.iter().any(|finalizer| finalizer == RESULT_FINALIZER),
            instance: metadata.annotations.get(INSTANCE_ANNOTATION).cloned(),
            was_admitted: metadata.annotations.contains_key(WORKLOAD_ANNOTATION),
            deletion,
            has_stopped: status.has_stopped(),
            progress,
            is_mounting: !self.spec.node_name.is_empty()
                && is_waiting
                && obstacle.is_none()
                && status.condition("PodReadyToStartContainers", "True").is_none(),
            obstacle,
            interruption: disruption.or(deletion.map(|_| Interruption::Deleted)).filter(|_| ending.is_none()),
            ending,
            has_lingering_sidecars: spark.is_some_and(|spark| spark.state.terminated.is_some())
                && status.phase == "Running"
                && self.spec.containers.len() > 1
                && self.spec.active_deadline_seconds != Some(1),
            companions: metadata.annotations.get(COMPANIONS_ANNOTATION).cloned(),
            status: self.status.as_ref().map(|status| status.get().into()),
        }
    }

    pub fn to_executor(&self) -> Member {
        let status = self.status();
        let health = match self.ending(&status, self.container_status(&status, self.spark_container())) {
            // Spark deletes the executors that it is done with, which makes them exit with a signal.
            _ if self.metadata.deletion_timestamp.is_some() => Health::Leaving,
            Some(ending) if ending.verdict.is_success() => Health::Leaving,
            Some(ending) => Health::Failed(ending.description),
            None if status.is_ready() => Health::Ready,
            None => Health::Starting(None),
        };
        status.member(health)
    }

    /// A master or a worker, whose containers are restarted whenever they end.
    pub fn to_daemon(&self, role: &str) -> Member {
        let status = self.status();
        let health = match status.is_ready() {
            _ if self.metadata.deletion_timestamp.is_some() => Health::Leaving,
            true => Health::Ready,
            false => Health::Starting(status.obstacle(role, Progress::Started)),
        };
        status.member(health)
    }

    pub fn address(&self) -> Option<String> {
        self.status().address
    }

    /// The container that we built, or else the one that Spark did: it puts its own last.
    pub fn spark_container(&self) -> &str {
        let names = || self.spec.containers.iter().map(|container| container.name.as_str());
        let recorded = self.metadata.annotations.get(CONTAINER_ANNOTATION).map(String::as_str);
        let by_default_name = || names().find(|name| name.starts_with("spark-kubernetes-"));
        recorded.or_else(by_default_name).or_else(|| names().next_back()).unwrap_or_default()
    }

    fn status(&self) -> Status {
        self.status.as_ref().and_then(|status| serde_json::from_str(status.get()).ok()).unwrap_or_default()
    }

    fn container_status<'a>(&self, status: &'a Status, name: &str) -> Option<&'a ContainerStatus> {
        status.container_statuses.iter().find(|container| container.name == name)
    }

    fn deletion(&self) -> Option<Deletion> {
        let deadline = self.metadata.deletion_timestamp?;
        let grace = self.metadata.deletion_grace_period_seconds.unwrap_or(0);
        let requested = deadline.checked_sub(SignedDuration::from_secs(grace)).unwrap_or(deadline);
        Some(Deletion { requested, is_final: grace == 0 })
    }

    fn ending(&self, status: &Status, spark: Option<&ContainerStatus>) -> Option<Ending> {
        let exit = spark.and_then(|spark| spark.state.terminated.as_ref());
        let disruption = status.disruption();
        let spark_ended_first = exit.and_then(|exit| exit.finished_at).zip(disruption.as_ref().and_then(|(_, at)| *at));
        let spark_ended_first = spark_ended_first.is_some_and(|(finished, disrupted)| finished < disrupted);
        // With no reason of its own, a failed pod only sums up its containers, sidecars included.
        let pod_was_killed = status.phase == "Failed" && !status.cause.reason.is_empty() && !spark_ended_first;

        let (verdict, description) = if pod_was_killed {
            let verdict = if status.cause.reason == "Evicted" { Verdict::Evicted } else { Verdict::Failed };
            let exit = exit.map(|exit| format!("; Spark {}", exit.describe())).unwrap_or_default();
            (verdict, format!("the pod failed ({}){exit}", status.cause.describe()))
        } else if spark.is_some_and(|spark| spark.restart_count > 0) {
            (Verdict::Failed, "Spark's container was restarted".to_owned())
        } else if let Some(exit) = exit {
            let success = if status.phase == "Succeeded" { Verdict::PodSucceeded } else { Verdict::SparkSucceeded };
            (if exit.exit_code == 0 { success } else { Verdict::Failed }, format!("Spark {}", exit.describe()))
        } else if let Some((name, exit)) = self.failed_init_container(status) {
            (Verdict::Failed, format!("init container {name} {}", exit.describe()))
        } else if status.phase == "Succeeded" {
            (Verdict::PodSucceeded, "the pod succeeded".to_owned())
        } else if status.phase == "Failed" {
            (Verdict::Failed, "the pod failed, with no exit code from Spark".to_owned())
        } else if self.deletion()?.is_final {
            (Verdict::Vanished, "the pod was deleted before Spark reported an end".to_owned())
        } else {
            return None;
        };
        let disruption = disruption.filter(|_| !spark_ended_first && !verdict.is_success());
        let exit = exit.filter(|_| !pod_was_killed);
        let exit = exit.map(|exit| driver::Exit { code: exit.exit_code, reason: one_line(&exit.reason, REASON_LIMIT) });
        Some(Ending { verdict, description, disruption: disruption.map(|(reason, _)| reason), exit })
    }

    fn failed_init_container<'a>(&self, status: &'a Status) -> Option<(&'a str, &'a Exit)> {
        let is_sidecar = |name: &str| {
            self.spec
                .init_containers
                .iter()
                .any(|declared| declared.name == name && declared.restart_policy == "Always")
        };
        status.init_container_statuses.iter().filter(|init| !is_sidecar(&init.name)).find_map(|init| {
            Some((init.name.as_str(), init.state.terminated.as_ref().filter(|exit| exit.exit_code != 0)?))
        })
    }
}

impl Status {
    fn condition(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == kind && condition.status == status)
    }

    fn member(&self, health: Health) -> Member {
        let state = match health {
            Health::Failed(_) => ExecutorState::Failed,
            Health::Leaving => ExecutorState::Completed,
            _ if self.phase == "Running" => ExecutorState::Running,
            _ => ExecutorState::Pending,
        };
        Member { health, state, has_stopped: self.has_stopped() }
    }

    fn is_ready(&self) -> bool {
        self.phase == "Running" && self.condition("Ready", "True").is_some()
    }

    fn has_stopped(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    fn disruption(&self) -> Option<(String, Option<Timestamp>)> {
        match self.condition("DisruptionTarget", "True") {
            Some(condition) => Some((one_line(&condition.cause.reason, REASON_LIMIT), condition.last_transition_time)),
            None => DISRUPTIONS.contains(&self.cause.reason.as_str()).then(|| (self.cause.reason.clone(), None)),
        }
    }

    fn obstacle(&self, role: &str, progress: Progress) -> Option<String> {
        if let Some(condition) = self.condition("PodScheduled", "False") {
            return Some(format!("The {role} pod is not scheduled ({}).", condition.cause.describe()));
        }
        let mut containers = self.init_container_statuses.iter().chain(&self.container_statuses);
        let stuck = containers.find_map(|container| {
            let is_routine = |cause: &&Cause| matches!(&*cause.reason, "" | "ContainerCreating" | "PodInitializing");
            let cause = container.state.waiting.as_ref().filter(|cause| !is_routine(cause))?;
            Some(format!("Container {} of the {role} cannot start ({}).", container.name, cause.describe()))
        });
        let dead_sidecar = || {
            let mut containers = self.container_statuses.iter().filter(|_| progress == Progress::Started);
            containers.find_map(|container| {
                let exit = container.state.terminated.as_ref()?.describe();
                Some(format!("The {role} pod cannot become ready: container {} {exit}.", container.name))
            })
        };
        stuck.or_else(dead_sidecar)
    }
}

impl Exit {
    fn describe(&self) -> String {
        match self.reason.as_str() {
            "" => format!("ended with exit code {}", self.exit_code),
            reason => format!("ended with exit code {} ({reason})", self.exit_code),
        }
    }
}

impl Cause {
    fn describe(&self) -> String {
        match self.message.trim().trim_end_matches('.') {
            "" => self.reason.clone(),
            message => format!("{}: {message}", self.reason),
        }
    }
}
