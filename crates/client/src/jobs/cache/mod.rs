//! Every job in view, with its pods, kept up to date by watches.

mod runs;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use firesteel_api::job_label_value;
use firesteel_insight::{BriefPod, BriefSet, Concerns, Hints, JobView, Kind, Observed, Overview};
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::{POD, STATEFUL_SET};
use firesteel_objects::{Pod, RawObject, Selector, StatefulSet, Versioned};
use futures::future::{join_all, ready};
use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::warnings::{self, Warnings};
use super::{JobClient, WATCH_TIMEOUT};
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::watch::{Watch, WatchEvent};
pub use runs::LastRun;

/// Which jobs to cache, among the kinds that the [`JobClient`] has.
#[derive(Clone)]
pub struct View {
    pub all_namespaces: bool,
    pub selector: Option<Selector>,
}

/// A job's namespace, its label value and its kind.
pub type JobId = (String, String, Kind);

enum Update {
    Jobs(Kind, Box<WatchEvent<JobView>>),
    Pods(WatchEvent<BriefPod>),
    Sets(WatchEvent<BriefSet>),
    Warnings(warnings::Answer),
}

/// What a watch is of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Pods,
    Sets,
    Jobs(Kind),
}

pub struct JobCache {
    updates: SelectAll<BoxStream<'static, Update>>,
    jobs: BTreeMap<JobId, JobView>,
    /// The runs of each schedule.
    runs: HashMap<JobId, BTreeSet<JobId>>,
    /// The runs of each schedule that are only in the archive.
    past_runs: HashMap<JobId, Vec<Overview>>,
    /// Each job's pods by name, or `None` until the pods have been listed.
    pods: Option<HashMap<JobId, HashMap<String, BriefPod>>>,
    /// Each cluster's StatefulSets.
    sets: HashMap<JobId, Vec<BriefSet>>,
    warnings: Warnings,
    /// When each job that may come to need attention must be looked at again.
    due: HashMap<JobId, Timestamp>,
    /// The latest result of each watch that has had one.
    health: BTreeMap<Source, Result<(), ApiError>>,
    client: Client,
    hints: Hints,
}

fn id_of(job: &JobView) -> JobId {
    (job.namespace().to_owned(), job_label_value(job.name()), job.kind)
}

fn schedule_of(run: &JobView) -> Option<JobId> {
    Some((run.namespace().to_owned(), run.schedule_label()?.clone(), Kind::Schedule))
}

fn job_of(pod: &BriefPod) -> Option<JobId> {
    pod.job.as_ref().map(|(kind, label)| (pod.namespace.clone(), label.clone(), *kind))
}

fn events<R: DeserializeOwned + Versioned + Send + 'static, T: Send + 'static>(
    watch: Watch<R, T>,
) -> BoxStream<'static, WatchEvent<T>> {
    let all = watch.into_stream();
    // An expiry is routine, and is followed at once by a list.
    all.filter(|event| ready(!matches!(event, WatchEvent::Interrupted(error) if error.class == Class::Expired))).boxed()
}

impl JobCache {
    /// Returns once every watch has listed its objects or failed to.
    pub async fn open(jobs: &JobClient, view: &View) -> Self {
        let namespace = Some(jobs.namespace.as_str()).filter(|_| !view.all_namespaces);
        let selector = view.selector.as_ref().map(ToString::to_string).unwrap_or_default();
        let of_jobs = jobs.kinds.iter().map(|&kind| {
            let path = Path::collection(kind.api().resource, namespace).with("labelSelector", &selector);
            let read = move |object: RawObject| JobView::read(kind, object);
            let watch = Watch::new(jobs.client.clone(), path, WATCH_TIMEOUT, read);
            events(watch).map(move |event| Update::Jobs(kind, Box::new(event))).boxed()
        });
        let pods = Path::collection(POD, namespace).with("labelSelector", ROLE_LABEL);
        let of_pods = events(Watch::new(jobs.client.clone(), pods, WATCH_TIMEOUT, |pod: Pod| BriefPod::from(&pod)));
        let mut watches = Vec::from_iter(of_jobs.chain([of_pods.map(Update::Pods).boxed()]));
        if jobs.kinds.contains(&Kind::Cluster) {
            let sets = Path::collection(STATEFUL_SET, namespace).with("labelSelector", Kind::Cluster.api().job_label);
            let watch = Watch::new(jobs.client.clone(), sets, WATCH_TIMEOUT, |set: StatefulSet| BriefSet::from(set));
            watches.push(events(watch).map(Update::Sets).boxed());
        }
        // Only each watch's list is awaited here, since a user may be allowed to list but not to watch.
        let firsts = join_all(watches.iter_mut().map(StreamExt::next)).await;
        let updates = SelectAll::from_iter(watches);
        let (client, hints) = (jobs.client.clone(), jobs.hints.clone());
        let (jobs, runs, past_runs, pods, sets, warnings, due, health) = Default::default();
        let mut cache = Self { updates, jobs, runs, past_runs, pods, sets, warnings, due, health, client, hints };
        firsts.into_iter().flatten().for_each(|update| drop(cache.take(update)));
        let reads = cache.look_ahead(&Vec::from_iter(cache.ids().cloned()));
        join_all(reads).await.into_iter().for_each(|answer| cache.warnings.take(answer));
        cache
    }

    /// Waits for a watch event, or for a job to have waited too long, and returns the jobs that may have changed.
    pub async fn changes(&mut self) -> Vec<JobId> {
        const AT_ONCE: usize = 1000;
        let first = self.due.values().min().map(|due| due.duration_since(self.client.clock().now()));
        let patience = first.map_or(Duration::MAX, |wait| wait.try_into().unwrap_or_default());
        // The timer stands still while a laptop sleeps, and the cluster's clock does not.
        let update = timeout(patience.min(WATCH_TIMEOUT), self.updates.next()).await;
        let mut updates = Vec::from_iter(update.ok().flatten());
        updates.extend(std::iter::from_fn(|| self.updates.next().now_or_never().flatten()).take(AT_ONCE));
        let mut changed = Vec::from_iter(updates.into_iter().flat_map(|update| self.take(update)));
        let now = self.client.clock().now();
        changed.extend(self.due.iter().filter(|(_, due)| **due <= now).map(|(id, _)| id.clone()));
        changed.sort();
        changed.dedup();
        for read in self.look_ahead(&changed) {
            self.updates.push(read.map(Update::Warnings).into_stream().boxed());
        }
        changed
    }

    /// Notes when these jobs are next due, and returns the reads of the Warnings that they need.
    fn look_ahead(&mut self, ids: &[JobId]) -> Vec<impl Future<Output = warnings::Answer> + use<>> {
        let (now, mut reads) = (self.client.clock().now(), Vec::new());
        for id in ids {
            let concerns = self.with_observed(id, Concerns::of).unwrap_or_default();
            let needs_warnings = concerns.needs_warnings_from.is_some_and(|from| from <= now);
            reads.extend(needs_warnings.then(|| self.warnings.read(&self.client, &id.0)).flatten());
            let again = now.checked_add(warnings::INTERVAL).ok().filter(|_| needs_warnings);
            let alone = self.jobs.get(id).and_then(|job| Concerns::of(job, Observed::default()).next_change(now));
            match [concerns.next_change(now), alone, again].into_iter().flatten().min() {
                Some(due) => self.due.insert(id.clone(), due),
                None => self.due.remove(id),
            };
        }
        reads
    }

    fn take(&mut self, update: Update) -> Vec<JobId> {
        match update {
            Update::Jobs(kind, event) => self.take_jobs(kind, *event),
            Update::Pods(event) => self.take_pods(event),
            Update::Sets(event) => self.take_sets(event),
            Update::Warnings(answer) => {
                let waiting = Vec::from_iter(self.due.keys().filter(|id| id.0 == answer.0).cloned());
                self.warnings.take(answer);
                waiting
            }
        }
    }

    fn note_health<T>(&mut self, source: Source, event: &WatchEvent<T>) {
        match event {
            WatchEvent::Interrupted(error) => drop(self.health.insert(source, Err(error.clone()))),
            _ => drop(self.health.insert(source, Ok(()))),
        }
    }

    fn take_jobs(&mut self, kind: Kind, event: WatchEvent<JobView>) -> Vec<JobId> {
        self.note_health(Source::Jobs(kind), &event);
        let (gone, present) = match event {
            WatchEvent::Listed { objects, .. } => {
                (self.jobs.keys().filter(|id| id.2 == kind).cloned().collect(), objects)
            }
            WatchEvent::Changed(job) => (vec![], vec![job]),
            WatchEvent::Deleted(job) => (vec![id_of(&job)], vec![]),
            WatchEvent::Current { .. } | WatchEvent::Interrupted(_) => (vec![], vec![]),
        };
        let mut changed = Vec::from_iter(gone.into_iter().chain(present.iter().map(id_of)));
        for id in changed.clone() {
            let Some(schedule) = self.jobs.remove(&id).as_ref().and_then(schedule_of) else { continue };
            if self.runs.get_mut(&schedule).is_some_and(|runs| runs.remove(&id) && runs.is_empty()) {
                self.runs.remove(&schedule);
            }
            changed.push(schedule);
        }
        for job in present {
            if let Some(schedule) = schedule_of(&job) {
                self.runs.entry(schedule.clone()).or_default().insert(id_of(&job));
                changed.push(schedule);
            }
            self.jobs.insert(id_of(&job), job);
        }
        if kind == Kind::Schedule {
            self.past_runs.retain(|id, runs| {
                runs.retain(|run| self.jobs.get(id).is_some_and(|schedule| schedule.meta().created <= run.created));
                !runs.is_empty()
            });
        }
        changed
    }

    fn take_pods(&mut self, event: WatchEvent<BriefPod>) -> Vec<JobId> {
        self.note_health(Source::Pods, &event);
        let (changed, present) = match event {
            WatchEvent::Listed { objects, .. } => {
                self.pods = Some(HashMap::new());
                (self.jobs.keys().cloned().collect(), objects)
            }
            WatchEvent::Changed(pod) => (Vec::from_iter(job_of(&pod)), vec![pod]),
            WatchEvent::Deleted(pod) => {
                let (Some(job), Some(all)) = (job_of(&pod), &mut self.pods) else { return vec![] };
                if let Some(pods) = all.get_mut(&job) {
                    pods.remove(&pod.name);
                    if pods.is_empty() {
                        all.remove(&job);
                    }
                }
                return vec![job];
            }
            WatchEvent::Current { .. } | WatchEvent::Interrupted(_) => return vec![],
        };
        for (job, pod) in present.into_iter().filter_map(|pod| Some((job_of(&pod)?, pod))) {
            self.pods.get_or_insert_default().entry(job).or_default().insert(pod.name.clone(), pod);
        }
        changed
    }

    fn take_sets(&mut self, event: WatchEvent<BriefSet>) -> Vec<JobId> {
        self.note_health(Source::Sets, &event);
        let cluster_of = |set: &BriefSet| (set.namespace.clone(), set.cluster.clone(), Kind::Cluster);
        let (gone, present) = match event {
            WatchEvent::Listed { objects, .. } => (self.sets.values().flatten().cloned().collect(), objects),
            WatchEvent::Changed(set) => (vec![set.clone()], vec![set]),
            WatchEvent::Deleted(set) => (vec![set], vec![]),
            WatchEvent::Current { .. } | WatchEvent::Interrupted(_) => return vec![],
        };
        let changed = Vec::from_iter(gone.iter().chain(&present).map(cluster_of));
        self.sets.retain(|_, sets| {
            sets.retain(|set| gone.iter().all(|old| old.uid != set.uid));
            !sets.is_empty()
        });
        present.into_iter().for_each(|set| self.sets.entry(cluster_of(&set)).or_default().push(set));
        changed
    }

    pub fn ids(&self) -> impl Iterator<Item = &JobId> {
        self.jobs.keys()
    }

    fn with_observed<T>(&self, id: &JobId, make: impl FnOnce(&JobView, Observed) -> T) -> Option<T> {
        let pods = self.pods.as_ref().map(|all| Vec::from_iter(all.get(id).into_iter().flat_map(HashMap::values)));
        let sets = self.sets.get(id).map_or(&[][..], Vec::as_slice);
        Some(make(self.jobs.get(id)?, Observed { pods: pods.as_deref(), sets, obstacles: self.warnings.of(&id.0) }))
    }

    /// The job's overview, or `None` once the job is gone.
    pub fn overview(&self, id: &JobId) -> Option<Overview> {
        let own = self.with_observed(id, |job, observed| Overview::at(job, observed, self.client.clock().now()));
        Some(own?.with_runs(&self.runs_of(id)))
    }

    /// The overview for someone who may not read events.
    pub fn overview_without_events(&self, id: &JobId) -> Option<Overview> {
        let now = self.client.clock().now();
        let own = self.with_observed(id, |job, seen| Overview::at(job, Observed { obstacles: None, ..seen }, now));
        Some(own?.with_runs(&self.runs_of(id)))
    }

    /// The overview for someone who may read the job, but not its pods or its runs.
    pub fn overview_alone(&self, id: &JobId) -> Option<Overview> {
        Some(Overview::at(self.jobs.get(id)?, Observed::default(), self.client.clock().now()))
    }

    /// The errors that keep the view incomplete just now. A missing CRD counts only if all of them are missing.
    pub fn problems(&self) -> Vec<String> {
        let matters = |source| source != Source::Sets || self.jobs.keys().any(|id| id.2 == Kind::Cluster);
        let errors = self.health.iter().filter_map(|(source, it)| it.as_ref().err().filter(|_| matters(*source)));
        let mut problems =
            Vec::from_iter(errors.filter(|error| error.class != Class::NotFound).map(ToString::to_string));
        problems.dedup();
        if self.kinds().all(|health| health.as_ref().is_err_and(|error| error.class == Class::NotFound)) {
            let (crds, apply) = (format!("{} crds", self.hints.program), self.hints.kubectl("apply -f -"));
            problems.push(format!("the cluster has no Spark CRDs; install the chart, or run `{crds} | {apply}`"));
        }
        problems
    }

    /// Whether no kind of job can be read, or any kind has a transient error.
    pub fn is_unreliable(&self) -> bool {
        let is_transient =
            |health: &Result<(), ApiError>| health.as_ref().is_err_and(|it| it.class == Class::Transient);
        self.kinds().all(Result::is_err) || self.kinds().any(is_transient)
    }

    fn kinds(&self) -> impl Iterator<Item = &Result<(), ApiError>> {
        self.health.iter().filter_map(|(source, health)| matches!(source, Source::Jobs(_)).then_some(health))
    }
}
