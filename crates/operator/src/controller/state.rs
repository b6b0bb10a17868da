//! All that a controller holds in memory, and which changes wake which job.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_api::JobObject;
use firesteel_api::kueue::WORKLOAD;
use firesteel_lifecycle::{
    Driver, Executor, ExecutorFailure, ExecutorState, Executors, Health, Job, Phase, Pods, Progress, Workload,
};
use firesteel_objects::Resource;

use super::attempts::Attempts;
use super::cached::{CachedJob, CachedPart, CachedPod, CachedWorkload, Role};
use super::context::JobMemory;
use super::history::Reading;
use super::warning_cache::WarningCache;
use crate::cache::{Cache, Cached, Change, Key, Scope};
use crate::namespaces::Namespaces;
use crate::queue::{Lane, Queue};

/// Executors change in bursts, so their changes are batched for this long.
const EXECUTOR_BATCH: Duration = Duration::from_secs(1);
/// How many failed executors' names are kept. This is more than fail between two passes.
const FAILED_NAMES_KEPT: usize = 256;

#[derive(Default)]
pub struct ControllerState {
    pub jobs: Cache<CachedJob>,
    pub pods: Cache<CachedPod>,
    pub workloads: Cache<CachedWorkload>,
    /// A cache of parts for each kind.
    parts: BTreeMap<&'static str, Cache<CachedPart>>,
    pub queue: Queue,
    pub memories: HashMap<Key, JobMemory>,
    /// The jobs whose last pass met a persistent error.
    pub blocked: HashSet<Key>,
    pub warnings: WarningCache,
    pub attempts: Attempts,
    /// The latest reading of a failed driver's log, for each job whose pass has yet to take its result.
    pub readings: HashMap<Key, Reading>,
    namespaces: Namespaces,
    /// The drivers that no watch shows because they lack their labels, by job and pod name.
    unlabelled: HashMap<Key, BTreeMap<String, Unlabelled>>,
    /// Each job's failed executors. Spark deletes them, so they are counted as they are seen.
    failures: HashMap<Key, ExecutorFailures>,
    /// The watches that are not [`WatchState::Synced`], by kind.
    impaired: HashMap<Scope, BTreeMap<&'static str, WatchState>>,
}

/// How far a watch can be relied on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WatchState {
    Unsynced,
    /// The watch does not work, so passes must read from the API server.
    Broken,
    Synced,
}

struct Unlabelled {
    driver: Arc<Driver>,
    /// Whether a live read has shown the pod without its labels. Until then it may be gone, so it is only looked up.
    is_confirmed: bool,
}

struct ExecutorFailures {
    driver_uid: String,
    count: u32,
    last: Box<ExecutorFailure>,
    latest_names: VecDeque<Arc<str>>,
}

impl ControllerState {
    pub fn object(&self, job: &Key) -> Option<Arc<JobObject>> {
        self.jobs.of_job(job).next().map(|cached| cached.object.clone())
    }

    /// The job as the lifecycle is to see it.
    pub fn job(&self, job: &Key, instance: &str) -> Option<Job> {
        let cached = self.jobs.of_job(job).next()?;
        let mut job = cached.object.job.clone();
        job.meta_mut().outside_scope_of = (!self.serves(cached)).then(|| instance.to_owned());
        Some(job)
    }

    pub fn serves(&self, cached: &CachedJob) -> bool {
        let job = cached.job();
        let must_let_go = self.namespaces.is_closing(&job.namespace) && self.workload(job).is_some();
        cached.is_selected && self.namespaces.serves(&job.namespace) && !must_let_go
    }

    pub fn note_namespaces_and_wake(&mut self, namespaces: Namespaces) {
        let status = |known: &Namespaces, job: &Key| (known.serves(&job.namespace), known.is_closing(&job.namespace));
        let moved = self.jobs.jobs_in(&None).filter(|job| status(&namespaces, job) != status(&self.namespaces, job));
        let moved: Vec<_> = moved.cloned().collect();
        self.namespaces = namespaces;
        moved.iter().for_each(|job| self.wake(job));
    }

    /// Wakes the jobs that wait for quota.
    pub fn wake_queued(&mut self) {
        let waiting = self.workloads.values().filter(|cached| !cached.object.has_reservation);
        Vec::from_iter(waiting.map(|cached| cached.job().clone())).iter().for_each(|job| self.wake(job));
    }

    pub fn workload(&self, job: &Key) -> Option<Arc<Workload>> {
        self.workloads.of_job(job).next().map(|cached| cached.object.clone())
    }

    pub fn parts_of_kind(&mut self, kind: Resource) -> &mut Cache<CachedPart> {
        self.parts.entry(kind.kind).or_default()
    }

    pub fn pods_of(&self, job: &Key) -> Pods {
        let drivers: Vec<_> = self.pods.of_job(job).filter(|pod| pod.driver().is_some()).collect();
        let is_watched = |name: &str| drivers.iter().any(|pod| *pod.name == *name);
        let unlabelled = self.unlabelled_of(job).filter(|one| one.is_confirmed && !is_watched(&one.driver.name));
        let mut pods = Pods {
            drivers: drivers
                .iter()
                .filter_map(|pod| pod.driver())
                .chain(unlabelled.map(|one| &one.driver))
                .cloned()
                .collect(),
            runs_version: self.parts.values().find_map(|cache| cache.position(&job.namespace)).unwrap_or(0),
            parts: self.parts.values().flat_map(|cache| cache.of_job(job)).map(|part| part.object.clone()).collect(),
            ..Pods::default()
        };
        if let Some(failures) = self.failures.get(job)
            && pods.drivers.iter().any(|driver| driver.uid == failures.driver_uid)
        {
            let states = failures.latest_names.iter().map(|name| (name.clone(), ExecutorState::Failed)).collect();
            pods.executors = Executors {
                failed: failures.count,
                last_failure: Some(failures.last.clone()),
                states,
                ..pods.executors
            };
        }
        for (pod, member) in self.pods.of_job(job).filter_map(|pod| Some((pod, pod.member()?))) {
            pods.executors.hold_resources |= !member.has_stopped;
            let counts = matches!(pod.role, Role::Worker(_)) || drivers.iter().any(|driver| pod.serves(driver));
            pods.executors.states.extend(counts.then(|| (pod.name.clone(), member.state)));
            pods.executors.left_behind.extend(left_behind(pod, &pods.drivers));
            if let Role::Executor { driver_uid: Some(owner), .. } = &pod.role {
                pods.executors.sizes.extend(member.size.clone().map(|size| (owner.clone(), size)));
            }
            if let Some(master) = pod.master() {
                pods.parts.extend(master.part.clone());
                pods.master_address.clone_from(&master.address);
            }
            match (&pod.role, &member.health) {
                (Role::Master(_), Health::Ready) => pods.master = Some(Progress::Ready),
                (Role::Master(_), Health::Starting(_)) => pods.master = Some(Progress::Pending),
                (_, Health::Ready) if counts => pods.executors.ready = pods.executors.ready.saturating_add(1),
                (_, Health::Starting(_)) if counts => pods.executors.are_starting = true,
                _ => {}
            }
            if let Health::Starting(Some(obstacle)) = &member.health {
                pods.obstacle.get_or_insert_with(|| (**obstacle).clone());
            }
        }
        pods
    }

    /// The UIDs of the namespace's drivers that have a node and have not started.
    pub fn mounting_drivers(&self, namespace: &Arc<str>) -> HashSet<String> {
        let drivers = self.pods.values().filter(|pod| pod.job().namespace == *namespace).filter_map(CachedPod::driver);
        drivers.filter(|driver| driver.is_mounting).map(|driver| driver.uid.clone()).collect()
    }

    pub fn note_watch_and_wake(&mut self, scope: &Scope, resource: Resource, state: WatchState) {
        let impaired = self.impaired.entry(scope.clone()).or_default();
        let before = match state {
            WatchState::Synced => impaired.remove(resource.kind),
            _ => impaired.insert(resource.kind, state),
        };
        if before.unwrap_or(WatchState::Synced) != state {
            let jobs = self.jobs.jobs_in(scope).chain(self.pods.jobs_in(scope)).chain(self.workloads.jobs_in(scope));
            let jobs: Vec<_> = jobs.chain(self.unlabelled.keys()).cloned().collect();
            jobs.iter().for_each(|job| self.wake(job));
        }
    }

    pub fn cannot_watch_workloads(&self, job: &Key) -> bool {
        self.impaired(job, WatchState::Broken).any(|kind| kind == WORKLOAD.kind)
    }

    pub fn cannot_watch_parts(&self, job: &Key) -> bool {
        self.impaired(job, WatchState::Broken).any(|kind| kind != WORKLOAD.kind)
    }

    pub fn start_pass(&mut self) -> Option<Key> {
        let (jobs, pods) = (&self.jobs, &self.pods);
        self.queue.wake_due(Instant::now(), |job| lane(jobs, pods, job));
        self.queue.start(|job| jobs.of_job(job).next().map_or(0, |cached| cached.bytes))
    }

    pub fn forget_if_gone(&mut self, job: &Key) {
        if self.jobs.of_job(job).next().is_none()
            && !self.unlabelled.contains_key(job)
            && !self.pods.of_job(job).any(|pod| pod.driver().is_some())
        {
            self.memories.remove(job);
            self.failures.remove(job);
            self.readings.remove(job);
        }
    }

    pub fn wake(&mut self, job: &Key) {
        if self.is_synced(job) {
            self.queue.wake(job, lane(&self.jobs, &self.pods, job));
        }
    }

    pub fn wake_owner<T: Cached>(&mut self, change: &Change<T>) {
        change.before.iter().chain(&change.after).for_each(|cached| self.wake(cached.job()));
    }

    /// Most changes of a part are to its status, which is of no interest.
    pub fn part_changed(&mut self, change: &Change<CachedPart>) {
        if change.before != change.after {
            self.wake_owner(change);
        }
    }

    pub fn wake_for_pod_change(&mut self, change: &Change<CachedPod>) {
        self.remember_change(change);
        let [before, after] = [&change.before, &change.after].map(|pod| pod.as_ref().and_then(CachedPod::member));
        let [old_master, new_master] =
            [&change.before, &change.after].map(|pod| pod.as_ref().and_then(CachedPod::master));
        for pod in change.before.iter().chain(&change.after) {
            if pod.driver().is_some() || old_master != new_master {
                self.wake(pod.job());
            } else if before != after && self.is_synced(pod.job()) {
                self.queue.set_timer(pod.job(), Instant::now() + EXECUTOR_BATCH);
            }
        }
    }

    /// Keeps what the cache would lose of a change: an executor's failure, or a driver that may have lost its labels.
    pub fn remember_change(&mut self, change: &Change<CachedPod>) {
        self.count_failure(change);
        self.attempts.note_pod(change);
        let Some((before, driver)) = change.before.as_ref().and_then(|pod| Some((pod, pod.driver()?))) else { return };
        let is_still_driver = change.after.as_ref().is_some_and(|pod| pod.driver().is_some());
        // A watch reports a pod that has lost its label as deleted. A pod with our finalizer cannot be gone yet.
        let may_be_gone = driver.deletion.is_some_and(|deletion| deletion.is_final);
        if driver.holds_result && !is_still_driver && !may_be_gone {
            self.suspect_unlabelled(before.job(), driver);
        }
    }

    pub fn suspect_unlabelled(&mut self, job: &Key, driver: &Driver) {
        let suspect = || Unlabelled { driver: Arc::new(driver.clone()), is_confirmed: false };
        self.unlabelled.entry(job.clone()).or_default().entry(driver.name.clone()).or_insert_with(suspect);
    }

    pub fn confirm_unlabelled(&mut self, job: &Key, mut driver: Driver) {
        let known = self.unlabelled.entry(job.clone()).or_default();
        known.get(&driver.name).into_iter().for_each(|earlier| driver.remember(&earlier.driver));
        driver.is_unlabelled = true;
        known.insert(driver.name.clone(), Unlabelled { driver: Arc::new(driver), is_confirmed: true });
    }

    pub fn forget_unlabelled(&mut self, job: &Key, name: &str) {
        let Some(known) = self.unlabelled.get_mut(job) else { return };
        known.remove(name);
        if known.is_empty() {
            self.unlabelled.remove(job);
        }
    }

    pub fn has_suspects(&self, job: &Key) -> bool {
        self.unlabelled_of(job).any(|one| !one.is_confirmed)
    }

    /// The names under which the job may have a driver that a list by label would miss.
    pub fn driver_names(&self, job: &Key) -> BTreeSet<String> {
        let recorded = self.object(job).and_then(|found| found.job.record()?.launched.driver_name.clone());
        self.unlabelled_of(job).map(|one| one.driver.name.clone()).chain(recorded).collect()
    }

    fn unlabelled_of(&self, job: &Key) -> impl Iterator<Item = &Unlabelled> {
        self.unlabelled.get(job).into_iter().flat_map(BTreeMap::values)
    }

    fn count_failure(&mut self, change: &Change<CachedPod>) {
        let Some((executor, failure)) = new_failure(change) else { return };
        let Some(driver) =
            self.pods.of_job(executor.job()).find(|pod| executor.serves(pod)).and_then(CachedPod::driver)
        else {
            return;
        };
        let earlier = self.failures.remove(executor.job()).filter(|failures| failures.driver_uid == driver.uid);
        // Executors fail for no reason of their own as their driver goes, which must not hide one that had a reason.
        let telling = earlier.as_ref().map(|failures| &failures.last).filter(|last| last.executor.symptom.is_some());
        let last = telling.filter(|_| failure.executor.symptom.is_none()).cloned().unwrap_or(Box::new(failure.clone()));
        let (count, mut latest_names) =
            earlier.map(|failures| (failures.count, failures.latest_names)).unwrap_or_default();
        latest_names.push_front(executor.name.clone());
        latest_names.truncate(FAILED_NAMES_KEPT);
        let driver_uid = driver.uid.clone();
        self.failures.insert(
            executor.job().clone(),
            ExecutorFailures { driver_uid, count: count.saturating_add(1), last, latest_names },
        );
    }

    /// Whether every watch has had its first answer. Before that, a job could be mistaken for one with no driver.
    fn is_synced(&self, job: &Key) -> bool {
        self.impaired(job, WatchState::Unsynced).next().is_none()
    }

    fn impaired(&self, job: &Key, wanted: WatchState) -> impl Iterator<Item = &'static str> {
        let scopes = [None, Some(job.namespace.clone())].map(|scope| self.impaired.get(&scope));
        scopes.into_iter().flatten().flatten().filter(move |(_, state)| **state == wanted).map(|(kind, _)| *kind)
    }
}

/// Returns the pod as an executor to delete, if it is unfinished and its driver has ended.
fn left_behind(pod: &CachedPod, drivers: &[Arc<Driver>]) -> Option<Executor> {
    // Labels alone do not make a pod the job's to delete.
    let Role::Executor { driver_uid: Some(owner), unfinished_at: Some(version), member } = &pod.role else {
        return None;
    };
    let driver = drivers.iter().find(|driver| driver.uid == **owner && driver.has_ended())?;
    let is_running = member.state != ExecutorState::Pending;
    Some(Executor { name: pod.name.clone(), version: *version, driver_uid: driver.uid.clone(), is_running })
}

fn new_failure(change: &Change<CachedPod>) -> Option<(&CachedPod, &ExecutorFailure)> {
    let after = change.after.as_ref()?;
    match (change.before.as_ref().and_then(CachedPod::health), after.health()?) {
        (Some(Health::Failed(_)), _) => None,
        (_, Health::Failed(failure)) => Some((after, failure)),
        _ => None,
    }
}

fn lane(jobs: &Cache<CachedJob>, pods: &Cache<CachedPod>, job: &Key) -> Lane {
    let is_new = jobs.of_job(job).any(|cached| {
        let job = &cached.object.job;
        job.meta().deletion.is_none() && job.record().is_none_or(|record| record.state().phase() == Phase::Initial)
    });
    if is_new && pods.of_job(job).all(|pod| pod.driver().is_none()) { Lane::Launches } else { Lane::Results }
}
