//! Reduces a pod to the few facts that decisions need.

mod evidence;

use std::sync::Arc;

use firesteel_objects::keys::{
    APP_ID_LABEL, ATTEMPT_ANNOTATION, COMPANIONS_ANNOTATION, GENERATION_ANNOTATION, INSTANCE_ANNOTATION,
    REVISION_ANNOTATION, SUMMARY_ANNOTATION, WORKLOAD_ANNOTATION,
};
use firesteel_objects::pod::PodStatus;
use firesteel_objects::{OwnerReference, Pod, quantity};

use crate::cause::{Cause, Symptom};
use crate::diagnosis::LostExecutor;
use crate::driver::{Driver, Progress};
use crate::ending::{End, Ending};
use crate::note::Note;
use crate::profile::AppliedProfile;
use crate::resize::ExecutorSize;
use crate::summary::ExecutorState;
use crate::words;
use evidence::{api_stop, deletion, every_container_has_ended, evidence, exit_of};

const SUMMARY_LIMIT: usize = 4096;
/// A driver's annotation or status is dropped if it is larger than this, since a tenant can make either very large.
const KEPT_BYTES: usize = 64 << 10;

/// What a job needs to know of an executor, a master or a worker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub health: Health,
    pub state: ExecutorState,
    pub has_stopped: bool,
    /// Only an executor that could be resized now has this.
    pub size: Option<Arc<ExecutorSize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    /// The pod is not ready. The note says what keeps a master or a worker from starting, if its status shows that.
    Starting(Option<Box<Note>>),
    Ready,
    Leaving,
    Failed(Box<ExecutorFailure>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExecutorFailure {
    pub executor: LostExecutor,
    pub ending: Ending,
}

impl ExecutorFailure {
    /// Returns nothing for an executor that runs or has succeeded. Spark deletes the executors that it is done with,
    /// which makes them exit with a signal, so a deleted one counts only if the cluster took it away.
    pub fn observe(pod: &Pod) -> Option<Self> {
        let ending = evidence(pod)?.judge_at_once()?;
        if ending.is_success() || (pod.is_deleted() && ending.cause != Cause::Disrupted) {
            return None;
        }
        let symptom = match (ending.cause, ending.exit()) {
            (Cause::Disrupted | Cause::StorageLimit, _) => Some(Symptom::Evicted),
            (_, exit) => exit.and_then(|exit| Symptom::of_exit(exit.code, &exit.reason)),
        };
        Some(Self { executor: LostExecutor { symptom, ..LostExecutor::of(pod) }, ending })
    }
}

impl LostExecutor {
    /// Names an executor or a worker, and says nothing yet of what befell it.
    pub fn of(pod: &Pod) -> Self {
        let limit = pod.memory_limit().and_then(quantity::parse).and_then(|it| u32::try_from((it / 1000) >> 20).ok());
        Self { id: pod.number().parse().ok(), memory_limit_mib: limit, symptom: None }
    }
}

impl Driver {
    /// Reads a driver pod. `is_job` picks the job's owner reference from among the pod's owners.
    pub fn observe(pod: &Pod, is_job: impl Fn(&OwnerReference) -> bool) -> Self {
        let (metadata, status) = (&pod.metadata, &pod.status);
        let spark = status.container(pod.spark_container());
        let evidence = evidence(pod);
        let progress = match spark.is_some_and(|spark| spark.ready) {
            true if status.is_ready() => Progress::Ready,
            true => Progress::Started,
            false => Progress::Pending,
        };
        let obstacle = obstacle(status, "driver", progress);
        let is_waiting = spark.is_none_or(|spark| spark.state.waiting.is_some());
        let is_unreported = evidence.as_ref().is_none_or(|evidence| evidence.end == End::Unreported);
        let annotation = |key: &str| metadata.annotations.get(key).filter(|text| text.len() <= KEPT_BYTES);
        Self {
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
            version: metadata.version(),
            created: metadata.creation_timestamp.unwrap_or_default(),
            owner: metadata.owner(is_job),
            attempt: annotation(ATTEMPT_ANNOTATION).and_then(|attempt| attempt.parse().ok()),
            revision: annotation(REVISION_ANNOTATION).and_then(|revision| revision.parse().ok()),
            generation: annotation(GENERATION_ANNOTATION).and_then(|generation| generation.parse().ok()),
            profile: AppliedProfile::of(metadata),
            app_id: metadata.labels.get(APP_ID_LABEL).cloned(),
            log_container: pod.has_log(pod.spark_container()).then(|| pod.spark_container().to_owned()),
            summary: annotation(SUMMARY_ANNOTATION)
                .filter(|text| text.len() <= SUMMARY_LIMIT)
                .map(|text| text.as_str().into()),
            is_running: spark.is_some_and(|spark| spark.ready || spark.state.running.is_some()),
            holds_result: metadata.holds_result(),
            instance: annotation(INSTANCE_ANNOTATION).cloned(),
            was_admitted: annotation(WORKLOAD_ANNOTATION).is_some(),
            is_restored: metadata.is_restored(),
            is_unlabelled: false,
            deletion: deletion(pod),
            has_stopped: status.has_stopped(),
            has_succeeded: status.phase == "Succeeded",
            progress,
            is_mounting: !pod.spec.node_name.is_empty()
                && is_waiting
                && obstacle.is_none()
                && status.condition("PodReadyToStartContainers", "True").is_none(),
            obstacle,
            interruption: api_stop(pod).filter(|_| is_unreported),
            evidence: evidence.map(Box::new),
            has_lingering_sidecars: spark.is_some_and(|spark| spark.state.terminated.is_some())
                && status.phase == "Running"
                && pod.spec.containers.len() > 1
                && !every_container_has_ended(pod)
                && pod.spec.active_deadline_seconds != Some(1),
            companions: annotation(COMPANIONS_ANNOTATION).cloned(),
            status: pod
                .raw_status
                .as_ref()
                .map(|status| status.get())
                .filter(|it| it.len() <= KEPT_BYTES)
                .map(Into::into),
        }
    }
}

impl Member {
    pub fn observe_executor(pod: &Pod) -> Self {
        let health = match ExecutorFailure::observe(pod) {
            _ if pod.is_deleted() => Health::Leaving,
            Some(failure) => Health::Failed(Box::new(failure)),
            None if evidence(pod).is_some() => Health::Leaving,
            None if pod.status.is_ready() => Health::Ready,
            None => Health::Starting(None),
        };
        Self { size: ExecutorSize::observe(pod).map(Arc::new), ..Self::new(&pod.status, health) }
    }

    /// Reads a master, a worker or a server, whose containers are restarted whenever they end.
    pub fn observe_daemon(pod: &Pod) -> Self {
        let health = match pod.status.is_ready() {
            _ if pod.is_deleted() => Health::Leaving,
            true => Health::Ready,
            false => Health::Starting(obstacle(&pod.status, pod.role(), Progress::Started).map(Box::new)),
        };
        Self::new(&pod.status, health)
    }

    fn new(status: &PodStatus, health: Health) -> Self {
        let state = match health {
            Health::Failed(_) => ExecutorState::Failed,
            Health::Leaving => ExecutorState::Completed,
            _ if status.phase == "Running" => ExecutorState::Running,
            _ => ExecutorState::Pending,
        };
        Self { health, state, has_stopped: status.has_stopped(), size: None }
    }
}

/// What keeps the pod from getting further than `progress`.
fn obstacle(status: &PodStatus, role: &str, progress: Progress) -> Option<Note> {
    if let Some(condition) = status.condition("PodScheduled", "False") {
        let report = condition.report.to_string();
        let symptom = Symptom::in_words(&report).unwrap_or(Symptom::Unschedulable);
        return Some(words::unscheduled(role, &report, symptom));
    }
    let stuck = status.all_containers().find_map(|container| {
        Some(words::stuck_container(role, &container.name, &container.state.problem()?.to_string()))
    });
    let dead_sidecar = || {
        let mut containers = status.container_statuses.iter().filter(|_| progress == Progress::Started);
        containers.find_map(|container| Some(words::dead_sidecar(role, &container.name, &exit_of(&container.state)?)))
    };
    stuck.or_else(dead_sidecar)
}
