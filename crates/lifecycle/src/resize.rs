//! Raising executors' memory limit in place. Spark sets an executor's limit to its request, whatever its template says.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_objects::text::one_line;
use firesteel_objects::{Pod, quantity};
use jiff::Timestamp;

use crate::cause::Symptom;
use crate::pods::Pods;

/// A report is cut to this many bytes, since one may be kept for each executor.
const REPORT_LIMIT: usize = 240;

/// An executor that is at a point in its life where it can be resized.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExecutorSize {
    pub name: String,
    pub uid: String,
    /// The name of Spark's container.
    pub container: String,
    /// The memory limit in the pod's spec, in bytes.
    pub limit: u64,
    /// The resource version of a pod that has no node. Its resize must not land once it has one.
    pub unscheduled_at: Option<u64>,
    /// What the pod itself shows to be in the way.
    pub obstacle: Option<ResizeObstacle>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResizeObstacle {
    pub symptom: Symptom,
    /// Kubernetes' own words, if it gave any.
    pub report: String,
}

/// A request to give each of some executors this memory limit, in bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Resize {
    pub executors: Vec<Arc<ExecutorSize>>,
    pub limit: u64,
    /// The executors were refused before, so the first that is refused again ends the request.
    pub is_retry: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resized {
    /// The executors that were asked for and did not get the limit.
    pub missed: Vec<(Arc<ExecutorSize>, Miss)>,
    pub pods: Pods,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// The pod is gone or has changed, and the watch has yet to show it.
    Stale,
    Refused(ResizeObstacle),
}

/// The resizes of a job that did not happen.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Misses {
    /// By the executor's UID.
    by_executor: BTreeMap<String, Missed>,
    pub first: Timestamp,
    pub latest_refusal: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Missed {
    unscheduled_at: Option<u64>,
    pub miss: Miss,
    pub at: Timestamp,
}

impl ExecutorSize {
    /// Returns nothing while a kubelet is starting the pod. Until Spark's container runs, the API server cannot tell
    /// whether that kubelet can resize it.
    pub(crate) fn observe(pod: &Pod) -> Option<Self> {
        let (status, is_running) = (&pod.status, pod.spark_state().running.is_some());
        let is_unscheduled = pod.spec.node_name.is_empty() && !is_running;
        if pod.is_deleted() || status.has_stopped() || !(is_running || is_unscheduled) {
            return None;
        }
        let failed = status.condition("PodResizeInProgress", "True").filter(|it| it.report.reason == "Error");
        let obstacle = match status.condition("PodResizePending", "True").or(failed) {
            Some(condition) => Some(ResizeObstacle::new(Symptom::Infeasible, &condition.report.to_string())),
            None => (status.qos_class == "Guaranteed").then(|| ResizeObstacle::new(Symptom::Guaranteed, "")),
        };
        Some(Self {
            name: pod.name().to_owned(),
            uid: pod.metadata.uid.clone(),
            container: pod.spark_container().to_owned(),
            limit: Self::limit_of(pod)?,
            unscheduled_at: is_unscheduled.then(|| pod.metadata.version()),
            obstacle,
        })
    }

    /// The memory limit that a pod's spec gives Spark's container, in bytes.
    pub fn limit_of(pod: &Pod) -> Option<u64> {
        u64::try_from(quantity::parse(pod.wanted_memory_limit()?)?.div_ceil(1000)).ok()
    }

    pub(crate) fn is_guaranteed(&self) -> bool {
        self.obstacle.as_ref().is_some_and(|obstacle| obstacle.symptom == Symptom::Guaranteed)
    }
}

impl ResizeObstacle {
    pub fn new(symptom: Symptom, report: &str) -> Self {
        Self { symptom, report: one_line(report, REPORT_LIMIT) }
    }

    /// Whether someone can remove it while the pod lives.
    pub(crate) fn may_pass(&self) -> bool {
        matches!(self.symptom, Symptom::Forbidden | Symptom::Quota | Symptom::Policy)
    }
}

impl Missed {
    pub fn obstacle(&self) -> Option<&ResizeObstacle> {
        if let Miss::Refused(obstacle) = &self.miss { Some(obstacle) } else { None }
    }
}

impl Misses {
    /// What became of the last request for this executor, unless the pod has changed in a way that calls for another.
    pub fn of(&self, executor: &ExecutorSize) -> Option<&Missed> {
        let missed = self.by_executor.get(&executor.uid)?;
        (missed.miss != Miss::Stale || missed.unscheduled_at == executor.unscheduled_at).then_some(missed)
    }

    /// Adds the misses of a reply to `earlier`, and forgets the executors that no longer lack `limit`.
    pub fn after(earlier: Option<Box<Self>>, reply: &Resized, limit: u64, now: Timestamp) -> Option<Box<Self>> {
        let new = || Box::new(Self { by_executor: BTreeMap::new(), first: now, latest_refusal: now });
        let mut misses = earlier.unwrap_or_else(new);
        for (executor, miss) in &reply.missed {
            let missed = Missed { unscheduled_at: executor.unscheduled_at, miss: miss.clone(), at: now };
            if missed.obstacle().is_some() {
                misses.latest_refusal = now;
            }
            misses.by_executor.insert(executor.uid.clone(), missed);
        }
        let lacking = reply.pods.executors.sizes.iter().filter(|(_, executor)| executor.limit < limit);
        misses.by_executor = lacking.filter_map(|(_, one)| misses.by_executor.remove_entry(&one.uid)).collect();
        (!misses.by_executor.is_empty()).then_some(misses)
    }
}
