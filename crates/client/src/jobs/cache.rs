//! Every job in view, with its pods, kept up to date by watches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use firesteel_api::job_label_value;
use firesteel_insight::{BriefPod, Hints, JobView, Kind, Overview};
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::POD;
use firesteel_objects::{Pod, RawObject, Selector, Versioned};
use futures::future::{join_all, ready};
use futures::stream::{BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use serde::de::DeserializeOwned;

use super::{JobClient, WATCH_TIMEOUT};
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::watch::{Watch, WatchEvent};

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
    /// The latest result of each watch that has had one, by kind of job. The key `None` is the watch of pods.
    health: BTreeMap<Option<Kind>, Result<(), ApiError>>,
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
        // Only each watch's list is awaited here, since a user may be allowed to list but not to watch.
        let firsts = join_all(watches.iter_mut().map(StreamExt::next)).await;
        let updates = SelectAll::from_iter(watches);
        let (hints, (jobs, runs, past_runs, pods, health)) = (jobs.hints.clone(), Default::default());
        let mut cache = Self { updates, jobs, runs, past_runs, pods, health, hints };
        firsts.into_iter().flatten().for_each(|update| drop(cache.take(update)));
        cache
    }

    /// Waits for a watch event, and returns the jobs that may have changed.
    pub async fn changes(&mut self) -> Vec<JobId> {
        const AT_ONCE: usize = 1000;
        let mut updates = Vec::from_iter(self.updates.next().await);
        updates.extend(std::iter::from_fn(|| self.updates.next().now_or_never().flatten()).take(AT_ONCE));
        let mut changed = Vec::from_iter(updates.into_iter().flat_map(|update| self.take(update)));
        changed.sort();
        changed.dedup();
        changed
    }

    fn take(&mut self, update: Update) -> Vec<JobId> {
        match update {
            Update::Jobs(kind, event) => self.take_jobs(kind, *event),
            Update::Pods(event) => self.take_pods(event),
        }
    }

    fn note_health<T>(&mut self, source: Option<Kind>, event: &WatchEvent<T>) {
        match event {
            WatchEvent::Interrupted(error) => drop(self.health.insert(source, Err(error.clone()))),
            _ => drop(self.health.insert(source, Ok(()))),
        }
    }

    fn take_jobs(&mut self, kind: Kind, event: WatchEvent<JobView>) -> Vec<JobId> {
        self.note_health(Some(kind), &event);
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
        changed
    }

    fn take_pods(&mut self, event: WatchEvent<BriefPod>) -> Vec<JobId> {
        self.note_health(None, &event);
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

    /// The namespace, name and start of each schedule's last run that is not in the cache.
    pub fn missing_last_runs(&self) -> impl Iterator<Item = (&str, &str, jiff::Timestamp)> {
        self.jobs.values().filter_map(|job| {
            let status = &job.schedule()?.status;
            let name = status.last_run_name.as_deref()?;
            let id = (job.namespace().to_owned(), job_label_value(name), Kind::KubeflowApplication);
            (!self.jobs.contains_key(&id)).then_some((job.namespace(), name, status.last_run?))
        })
    }

    /// Lets those of these archived jobs that are runs count for their schedules.
    pub fn add_past_runs(&mut self, archived: &[Overview]) {
        for run in archived {
            let Some(label) = run.labels.get(Kind::Schedule.api().job_label) else { continue };
            let id = (run.namespace.clone(), label.clone(), Kind::Schedule);
            if self.jobs.get(&id).is_some_and(|schedule| schedule.meta().created <= run.created) {
                self.past_runs.entry(id).or_default().push(run.clone());
            }
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &JobId> {
        self.jobs.keys()
    }

    /// The job's overview, or `None` once the job is gone.
    pub fn overview(&self, id: &JobId) -> Option<Overview> {
        let pods = self.pods.as_ref().map(|all| Vec::from_iter(all.get(id).into_iter().flat_map(HashMap::values)));
        let runs = self.runs.get(id).into_iter().flatten().filter_map(|run| self.overview(run));
        let runs = runs.chain(self.past_runs.get(id).into_iter().flatten().cloned());
        Some(Overview::new(self.jobs.get(id)?, pods.as_deref()).with_runs(&Vec::from_iter(runs)))
    }

    /// The errors that keep the view incomplete just now. A missing CRD counts only if all of them are missing.
    pub fn problems(&self) -> Vec<String> {
        let errors = self.health.values().filter_map(|health| health.as_ref().err());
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
        self.health.iter().filter_map(|(kind, health)| kind.map(|_| health))
    }
}
