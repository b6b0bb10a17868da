//! Reads the few fields of a pod that matter.

mod evidence;
mod status;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::census::ExecutorState;
use crate::driver::{Deletion, Driver, Owner, Progress};
use crate::ending::{End, Ending};
use crate::note::Note;
pub use evidence::Event;
use status::Status;

pub const RESULT_FINALIZER: &str = "firesteel.dev/result";
pub const ATTEMPT_ANNOTATION: &str = "firesteel.dev/attempt";
pub const CONTAINER_ANNOTATION: &str = "firesteel.dev/spark-container";
pub const COMPANIONS_ANNOTATION: &str = "firesteel.dev/companions";
pub const REVISION_ANNOTATION: &str = "firesteel.dev/revision";
pub const SUMMARY_ANNOTATION: &str = "firesteel.dev/summary";
pub const WORKLOAD_ANNOTATION: &str = "firesteel.dev/workload";
/// On a driver or a Workload: the installation that put the finalizer there.
pub const INSTANCE_ANNOTATION: &str = "firesteel.dev/instance";

/// The generation of the spec that a driver or a part was made from.
pub const GENERATION_ANNOTATION: &str = "firesteel.dev/generation";
/// Velero puts this on whatever it restores.
pub const RESTORE_LABEL: &str = "velero.io/restore-name";

const SUMMARY_LIMIT: usize = 4096;
/// Of a driver's annotation or status, which its tenant may make larger than is worth keeping.
const KEPT_BYTES: usize = 64 << 10;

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
    pub managed_fields: Vec<ManagedFields>,
}

/// One client's latest write of an object.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedFields {
    #[serde(deserialize_with = "time_if_in_range")]
    pub time: Option<Timestamp>,
    pub subresource: String,
    pub fields_v1: FieldSet,
}

#[derive(Debug, Default, Deserialize)]
pub struct FieldSet {
    #[serde(rename = "f:spec")]
    pub spec: Option<serde::de::IgnoredAny>,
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
    termination_grace_period_seconds: Option<i64>,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    volumes: Vec<Volume>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Volume {
    empty_dir: Option<EmptyDir>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EmptyDir {
    size_limit: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    restart_policy: String,
    liveness_probe: Option<IgnoredAny>,
    startup_probe: Option<IgnoredAny>,
    resources: Resources,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Resources {
    limits: Limits,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Limits {
    ephemeral_storage: Option<IgnoredAny>,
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
    Starting(Option<Box<Note>>),
    Ready,
    Leaving,
    Failed(Box<Ending>),
}

/// A client may write any year here.
fn time_if_in_range<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(reader)?.and_then(|time| time.parse().ok()))
}

impl Metadata {
    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or_default()
    }

    pub fn holds_result(&self) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == RESULT_FINALIZER)
    }

    pub fn is_restored(&self) -> bool {
        self.labels.contains_key(RESTORE_LABEL)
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
        let spark = status.container(self.spark_container());
        let evidence = self.evidence(&status);
        let progress = match spark.is_some_and(|spark| spark.ready) {
            true if status.is_ready() => Progress::Ready,
            true => Progress::Started,
            false => Progress::Pending,
        };
        let obstacle = status.obstacle("driver", progress);
        let is_waiting = spark.is_none_or(|spark| spark.state.waiting.is_some());
        let is_unreported = evidence.as_ref().is_none_or(|evidence| evidence.end == End::Unreported);
        let annotation = |key: &str| metadata.annotations.get(key).filter(|text| text.len() <= KEPT_BYTES);
        Driver {
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
            version: metadata.version(),
            created: metadata.creation_timestamp.unwrap_or_default(),
            owner: metadata.owner(is_job),
            attempt: annotation(ATTEMPT_ANNOTATION).and_then(|attempt| attempt.parse().ok()),
            revision: annotation(REVISION_ANNOTATION).and_then(|revision| revision.parse().ok()),
            generation: annotation(GENERATION_ANNOTATION).and_then(|generation| generation.parse().ok()),
            summary: annotation(SUMMARY_ANNOTATION)
                .filter(|text| text.len() <= SUMMARY_LIMIT)
                .map(|text| text.as_str().into()),
            is_running: spark.is_some_and(|spark| spark.ready || spark.state.running.is_some()),
            holds_result: metadata.holds_result(),
            instance: annotation(INSTANCE_ANNOTATION).cloned(),
            was_admitted: annotation(WORKLOAD_ANNOTATION).is_some(),
            is_restored: metadata.is_restored(),
            is_unlabelled: false,
            deletion: self.deletion(),
            has_stopped: status.has_stopped(),
            has_succeeded: status.phase == "Succeeded",
            progress,
            is_mounting: !self.spec.node_name.is_empty()
                && is_waiting
                && obstacle.is_none()
                && status.condition("PodReadyToStartContainers", "True").is_none(),
            obstacle,
            interruption: self.api_stop(&status).filter(|_| is_unreported),
            evidence: evidence.map(Box::new),
            has_lingering_sidecars: spark.is_some_and(|spark| spark.state.exit().is_some())
                && status.phase == "Running"
                && self.spec.containers.len() > 1
                && !self.every_container_has_ended(&status)
                && self.spec.active_deadline_seconds != Some(1),
            companions: annotation(COMPANIONS_ANNOTATION).cloned(),
            status: self.status.as_ref().map(|status| status.get()).filter(|it| it.len() <= KEPT_BYTES).map(Into::into),
        }
    }

    pub fn to_executor(&self) -> Member {
        let status = self.status();
        let health = match self.evidence(&status).and_then(|evidence| evidence.judge_at_once()) {
            // Spark deletes the executors that it is done with, which makes them exit with a signal.
            _ if self.metadata.deletion_timestamp.is_some() => Health::Leaving,
            Some(ending) if ending.is_success() => Health::Leaving,
            Some(ending) => Health::Failed(Box::new(ending)),
            None if status.is_ready() => Health::Ready,
            None => Health::Starting(None),
        };
        Member::new(&status, health)
    }

    /// A master or a worker, whose containers are restarted whenever they end.
    pub fn to_daemon(&self, role: &str) -> Member {
        let status = self.status();
        let health = match status.is_ready() {
            _ if self.metadata.deletion_timestamp.is_some() => Health::Leaving,
            true => Health::Ready,
            false => Health::Starting(status.obstacle(role, Progress::Started).map(Box::new)),
        };
        Member::new(&status, health)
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

    fn deletion(&self) -> Option<Deletion> {
        let deadline = self.metadata.deletion_timestamp?;
        let grace = self.metadata.deletion_grace_period_seconds.unwrap_or(0);
        let requested = deadline.checked_sub(SignedDuration::from_secs(grace)).unwrap_or(deadline);
        Some(Deletion { requested, is_final: grace == 0 })
    }
}

impl Member {
    fn new(status: &Status, health: Health) -> Self {
        let state = match health {
            Health::Failed(_) => ExecutorState::Failed,
            Health::Leaving => ExecutorState::Completed,
            _ if status.phase == "Running" => ExecutorState::Running,
            _ => ExecutorState::Pending,
        };
        Self { health, state, has_stopped: status.has_stopped() }
    }
}
