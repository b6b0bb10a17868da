//! The few facts about a pod or a StatefulSet that a list needs, so that listing thousands of jobs stays cheap.

use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::{Pod, StatefulSet};
use jiff::Timestamp;

use crate::attention::Obstacle;
use crate::{JobView, Kind, WhyCause};

/// So many restarts are no accident.
const CRASHES: i64 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct BriefPod {
    pub namespace: String,
    pub name: String,
    /// The kind and the label value of the pod's job.
    pub job: Option<(Kind, String)>,
    /// The UID of the job, if the pod is its driver.
    pub(crate) driver_of: Option<String>,
    pub(crate) is_worker: bool,
    pub(crate) is_live: bool,
    pub(crate) is_running: bool,
    /// Spark's id for an executor.
    pub(crate) number: Option<u32>,
    pub(crate) created: Timestamp,
    /// When the grace period of a deleted pod ends.
    pub(crate) leaves: Option<Timestamp>,
    pub(crate) started: Option<Timestamp>,
    pub(crate) spark_runs_since: Option<Timestamp>,
    pub(crate) spark_ended: Option<Timestamp>,
    pub(crate) wait: Option<Box<Wait>>,
}

/// What a live pod waits for, and since when.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Wait {
    /// Someone, such as a queue, holds the pod back on purpose.
    Gate,
    Node(Timestamp, Obstacle),
    /// Only the events of the pod with this UID can say whether its volumes are at fault.
    Volumes(Timestamp, String),
    Container(Obstacle),
    /// Spark keeps crashing in the pod, and was last started at this time.
    Restart(Timestamp, Obstacle),
}

/// The StatefulSet of a cluster's master or workers.
#[derive(Clone, Debug, PartialEq)]
pub struct BriefSet {
    pub namespace: String,
    /// The label value of the cluster.
    pub cluster: String,
    pub uid: String,
    pub(crate) is_of_workers: bool,
    pub(crate) created: Timestamp,
    /// When anyone last wrote the set, its controller included.
    pub(crate) changed: Option<Timestamp>,
    pub(crate) wanted: usize,
    pub(crate) made: usize,
}

impl From<&Pod> for BriefPod {
    fn from(pod: &Pod) -> Self {
        let Pod { metadata, status, .. } = pod;
        // A schedule's runs pass its label on to their pods, but such a pod belongs to the run.
        let mut kinds = Kind::ALL.into_iter().filter(|kind| *kind != Kind::Schedule);
        let job = kinds.find_map(|kind| Some((kind, metadata.labels.get(kind.api().job_label)?.clone())));
        let owner = job.as_ref().and_then(|(kind, _)| metadata.owner(|one| kind.api().resource.is_target_of(one)));
        let (is_live, spark) = (!pod.is_deleted() && !status.has_stopped(), pod.spark_state());
        Self {
            namespace: metadata.namespace.clone(),
            name: metadata.name.clone(),
            driver_of: owner.filter(|_| pod.role() == "driver").map(|owner| owner.uid),
            is_worker: pod.is_worker(),
            // A pod whose container is restarted keeps the phase Running throughout.
            is_running: is_live && status.phase == "Running" && spark.waiting.is_none() && spark.terminated.is_none(),
            number: pod.number().parse().ok(),
            leaves: metadata.deletion_timestamp,
            created: metadata.creation_timestamp.unwrap_or_default(),
            started: status.container_statuses.iter().filter_map(|container| container.state.started_at()).max(),
            spark_runs_since: spark.running.as_ref().and_then(|running| running.started_at),
            spark_ended: spark.terminated.as_ref().and_then(|end| end.finished_at),
            wait: Wait::of(pod).filter(|_| is_live).map(Box::new),
            is_live,
            job,
        }
    }
}

impl BriefPod {
    /// Whether the pod, which has the job's label, is its driver, master or server.
    pub(crate) fn leads(&self, job: &JobView) -> bool {
        if job.kind.is_application() { self.driver_of.as_ref() == Some(&job.meta().uid) } else { !self.is_worker }
    }
}

impl Wait {
    fn of(pod: &Pod) -> Option<Self> {
        let (status, created) = (&pod.status, pod.metadata.creation_timestamp.unwrap_or_default());
        if let Some(condition) = status.condition("PodScheduled", "False") {
            return Some(match &*condition.report.reason {
                "SchedulingGated" => Self::Gate,
                _ => Self::Node(
                    condition.last_transition_time.unwrap_or(created),
                    Obstacle::of_scheduler(&condition.report),
                ),
            });
        }
        if let Some(spark) = status.container(pod.spark_container()).filter(|spark| spark.restart_count >= CRASHES) {
            let crashes = Obstacle { cause: WhyCause::Unknown, words: "Spark keeps crashing".to_owned() };
            return Some(match spark.state.running.as_ref().and_then(|running| running.started_at) {
                Some(since) => Self::Restart(since, crashes),
                None => Self::Container(crashes),
            });
        }
        if let Some((name, problem)) = status.all_containers().find_map(|one| Some((&one.name, one.state.problem()?))) {
            let image = pod.spec.all_containers().find(|one| one.name == *name).and_then(|one| one.image.as_deref());
            return Some(Self::Container(Obstacle::new(&problem.reason, &problem.message, image)));
        }
        let is_mounting = status.phase == "Pending"
            && !pod.spec.node_name.is_empty()
            && status.condition("PodReadyToStartContainers", "True").is_none();
        is_mounting.then(|| Self::Volumes(status.start_time.unwrap_or(created), pod.metadata.uid.clone()))
    }
}

impl From<StatefulSet> for BriefSet {
    fn from(StatefulSet { mut metadata, spec, status }: StatefulSet) -> Self {
        Self {
            cluster: metadata.labels.remove(Kind::Cluster.api().job_label).unwrap_or_default(),
            is_of_workers: metadata.labels.get(ROLE_LABEL).is_some_and(|role| role == "worker"),
            created: metadata.creation_timestamp.unwrap_or_default(),
            changed: metadata.managed_fields.iter().filter_map(|write| write.time).max(),
            namespace: metadata.namespace,
            uid: metadata.uid,
            wanted: spec.replicas,
            made: status.replicas,
        }
    }
}

impl BriefSet {
    pub fn lacks_pods(&self) -> bool {
        self.made < self.wanted
    }
}
