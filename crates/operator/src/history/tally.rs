//! Adds up what one attempt's pods and events show while it runs, since Spark deletes executors and events expire.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use firesteel_api::JobObject;
use firesteel_insight::attempt::Warning;
use firesteel_lifecycle::{Driver, ExecutorFailure, MESSAGE_LIMIT};
use firesteel_objects::Pod;
use firesteel_objects::text::one_line;
use jiff::Timestamp;

use super::capture::Capture;

const GIB: f64 = (1u64 << 30) as f64;
const EXECUTORS_LISTED: usize = 32;
/// The logs of this many failed executors are copied.
const EXECUTOR_LOGS: usize = 3;
const WARNINGS_LISTED: usize = 32;

/// What a record needs of a pod.
#[derive(Clone, Debug, Default)]
pub struct PodFacts {
    pub uid: String,
    pub name: String,
    pub node: String,
    /// The name of Spark's container, once that has a log.
    pub log_container: Option<String>,
    /// The cores, GiB and GPUs that the pod requests.
    requests: [f64; 3],
    /// When the pod got its node.
    since: Option<Timestamp>,
    pub has_stopped: bool,
    /// When the last of its containers ended.
    until: Option<Timestamp>,
    /// When Spark's container started. The next is when it ended.
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    pub is_running: bool,
    /// The cluster has announced that it takes the pod away.
    pub is_disrupted: bool,
    pub failure: Option<ExecutorFailure>,
}

/// What a record needs of a job.
#[derive(Clone)]
pub struct JobFacts {
    pub object: Arc<JobObject>,
    pub labels: Arc<BTreeMap<String, String>>,
}

#[derive(Default)]
pub struct Tally {
    /// The job as it was last seen during this attempt.
    pub job: Option<JobFacts>,
    /// The job as it was first seen, which has the spec that the attempt ran.
    pub launched_from: Option<Arc<JobObject>>,
    pub driver: Option<(Arc<Driver>, Arc<PodFacts>)>,
    /// When the driver pod was seen to be gone.
    pub driver_gone: Option<Timestamp>,
    pub driver_log: Option<Capture>,
    /// The kubelet has said in an event that it evicts the driver.
    pub is_evicted: bool,
    /// The attempt has been watched without a break since before it could have had executors.
    pub is_complete: bool,
    /// The attempt was seen while it ran, so no earlier operator can have archived it.
    pub was_seen_live: bool,
    /// The executors that hold resources, by UID.
    live: HashMap<String, Arc<PodFacts>>,
    /// What the other executors have reserved.
    settled: [f64; 3],
    pub failure_count: u32,
    pub failures: Vec<Arc<PodFacts>>,
    /// The copies of executors' logs, by UID.
    pub executor_logs: Vec<(String, Capture)>,
    pub warnings: Vec<Warning>,
    pub lacks_warnings: bool,
}

impl PodFacts {
    pub fn of(pod: &Pod) -> Self {
        let (status, requests, spark) = (&pod.status, pod.spec.requests(), pod.spark_state());
        let is_gpu = |name: &str| name.ends_with("/gpu") || name.starts_with("gpu.") || name.contains("/mig-");
        let scheduled = status.condition("PodScheduled", "True").and_then(|condition| condition.last_transition_time);
        let ends = status.all_containers().filter_map(|container| container.state.terminated.as_ref()?.finished_at);
        Self {
            uid: pod.metadata.uid.clone(),
            name: pod.name().to_owned(),
            node: pod.spec.node_name.clone(),
            log_container: pod.has_log(pod.spark_container()).then(|| pod.spark_container().to_owned()),
            requests: [
                requests.total(|it| it == "cpu"),
                requests.total(|it| it == "memory") / GIB,
                requests.total(is_gpu),
            ],
            since: scheduled.or(status.start_time).or(spark.started_at()),
            has_stopped: status.has_stopped(),
            until: ends.max().filter(|_| status.has_stopped()),
            started: spark.started_at(),
            finished: spark.terminated.as_ref().and_then(|ended| ended.finished_at),
            is_running: spark.running.is_some(),
            is_disrupted: status.condition("DisruptionTarget", "True").is_some(),
            failure: ExecutorFailure::observe(pod).filter(|_| pod.is_worker()),
        }
    }

    /// The little that is known of a driver that no watch shows, with what an `earlier` version of it showed.
    pub fn of_unwatched(driver: &Driver, earlier: Option<&Self>) -> Self {
        let Driver { uid, name, log_container, is_running, has_stopped, .. } = driver.clone();
        Self { uid, name, log_container, is_running, has_stopped, ..earlier.cloned().unwrap_or_default() }
    }

    /// The core-, GiB- and GPU-seconds from when the pod got its node until it stopped, or else until `now`.
    fn reserved(&self, now: Timestamp) -> [f64; 3] {
        let held = self.since.map(|since| self.until.unwrap_or(now).duration_since(since).as_secs_f64().max(0.0));
        self.requests.map(|amount| amount * held.unwrap_or(0.0))
    }
}

impl Tally {
    pub fn new(is_complete: bool, was_seen_live: bool) -> Self {
        Self { is_complete, was_seen_live, ..Self::default() }
    }

    /// Takes in a change of an executor. `before` is what the cache had of the same pod, and no `after` means that it
    /// is gone. Returns the executor if its log should be copied now.
    pub fn note_executor(
        &mut self,
        before: Option<&Arc<PodFacts>>,
        after: Option<&Arc<PodFacts>>,
        now: Timestamp,
    ) -> Option<Arc<PodFacts>> {
        let pod = after.or(before).filter(|_| before.is_none_or(|before| !before.has_stopped))?;
        if after.is_some() && !pod.has_stopped {
            self.live.insert(pod.uid.clone(), pod.clone());
        } else {
            self.live.remove(&pod.uid);
            self.settled = sum([self.settled, pod.reserved(now)]);
        }
        // Executors fail as a matter of course once their driver is going.
        let driver_is_going = self.driver.as_ref().is_some_and(|(driver, _)| driver.is_ending());
        let is_news = before.is_none_or(|before| before.failure.is_none());
        let has_failed = after.and_then(|pod| pod.failure.as_ref()).filter(|_| is_news);
        if has_failed.is_some_and(|failure| !driver_is_going || failure.executor.symptom.is_some()) {
            self.failure_count = self.failure_count.saturating_add(1);
            self.failures.extend((self.failures.len() < EXECUTORS_LISTED).then(|| pod.clone()));
        } else if driver_is_going || !after.is_some_and(|pod| pod.is_disrupted) {
            return None;
        }
        self.executor_to_copy(&pod.uid).or(Some(pod.clone()).filter(|pod| self.has_room_for_log(pod)))
    }

    /// The running executor of this UID, if there is room for its log.
    pub fn executor_to_copy(&self, uid: &str) -> Option<Arc<PodFacts>> {
        self.live.get(uid).filter(|pod| self.has_room_for_log(pod)).cloned()
    }

    fn has_room_for_log(&self, pod: &PodFacts) -> bool {
        self.executor_logs.len() < EXECUTOR_LOGS && self.executor_logs.iter().all(|(uid, _)| *uid != pod.uid)
    }

    /// Keeps one Warning for each object and reason. Those of executors share one, since there may be thousands.
    pub fn note_warning(&mut self, warning: Warning, is_repeat: bool) {
        let message = one_line(&warning.message, 4 * MESSAGE_LIMIT);
        let is_full = self.warnings.len() == WARNINGS_LISTED;
        match self
            .warnings
            .iter_mut()
            .find(|known| (&known.object, &known.reason) == (&warning.object, &warning.reason))
        {
            Some(known) => {
                let count = if is_repeat { known.count.saturating_add(1) } else { known.count.max(warning.count) };
                *known = Warning { count, message, ..warning };
            }
            None if is_full => self.lacks_warnings = true,
            None => self.warnings.push(Warning { message, ..warning }),
        }
    }

    /// Whether nothing more is to be learned of the driver's end.
    pub fn driver_is_over(&self) -> bool {
        self.driver_gone.is_some() || self.driver.as_ref().is_none_or(|(driver, _)| driver.has_ended())
    }

    /// The core-, GiB- and GPU-seconds of all pods. Those that still hold resources count until `now`.
    pub fn reserved(&self, now: Timestamp) -> [f64; 3] {
        let driver = self.driver.iter().map(|(_, pod)| pod.reserved(self.driver_gone.unwrap_or(now)));
        sum(driver.chain(self.live.values().map(|pod| pod.reserved(now))).chain([self.settled]))
    }
}

fn sum(all: impl IntoIterator<Item = [f64; 3]>) -> [f64; 3] {
    all.into_iter().fold([0.0; 3], |sum, one| [sum[0] + one[0], sum[1] + one[1], sum[2] + one[2]])
}
