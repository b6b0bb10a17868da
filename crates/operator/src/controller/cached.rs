//! What is kept of each object that a controller watches.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use firesteel_api::job_label_value;
use firesteel_api::{Form, JobApi, JobObject, Topology, kueue, part};
use firesteel_lifecycle::{Driver, Health, Member, Part, Workload};
use firesteel_objects::keys::{APP_ID_LABEL, SERVER_ROLE};
use firesteel_objects::resource::POD;
use firesteel_objects::{Metadata, Pod, RawObject, Resource};
use jiff::Timestamp;

use super::unlabelled;
use crate::cache::{Cached, Key, Observation};
use crate::history::PodFacts;
use crate::settings::Settings;

/// A job above this size is cached in part and read again for each launch, so that the cache grows only with the number
/// of jobs.
const LARGEST_KEPT_WHOLE: usize = 32 << 10;

#[derive(Clone)]
pub struct CachedJob {
    key: Key,
    pub object: Arc<JobObject>,
    /// Whether the job's labels match this installation's selector.
    pub is_selected: bool,
    pub bytes: usize,
    /// The job's labels, which are kept only for an archive.
    pub labels: Option<Arc<BTreeMap<String, String>>>,
    first_seen: Timestamp,
}

#[derive(Clone)]
pub struct CachedPod {
    job: Key,
    pub name: Arc<str>,
    app_id: Option<Arc<str>>,
    pub role: Role,
    /// These are kept only for an archive.
    pub facts: Option<Arc<PodFacts>>,
}

#[derive(Clone)]
pub enum Role {
    Driver(Arc<Driver>),
    Executor {
        driver_uid: Option<Arc<str>>,
        /// The pod's resource version, or `None` once it has stopped or is being deleted.
        unfinished_at: Option<u64>,
        member: Member,
    },
    Master(Box<Master>),
    Worker(Member),
}

/// A SparkCluster's master pod, or a SparkConnect's server pod. Only the server is also a part.
#[derive(Clone, PartialEq)]
pub struct Master {
    pub member: Member,
    pub address: Option<String>,
    pub part: Option<Arc<Part>>,
}

#[derive(Clone, PartialEq)]
pub struct OfJob<T> {
    job: Key,
    pub object: Arc<T>,
}

pub type CachedPart = OfJob<Part>;
pub type CachedWorkload = OfJob<Workload>;

impl Cached for CachedJob {
    fn job(&self) -> &Key {
        &self.key
    }

    fn remember(&mut self, earlier: &Self) {
        if earlier.object.job.meta().uid == self.object.job.meta().uid {
            self.first_seen = earlier.first_seen;
        }
    }
}

impl<T: Clone> Cached for OfJob<T> {
    fn job(&self) -> &Key {
        &self.job
    }
}

impl Cached for CachedPod {
    fn job(&self) -> &Key {
        &self.job
    }

    fn remember(&mut self, earlier: &Self) {
        if let (Role::Driver(driver), Some(earlier)) = (&mut self.role, earlier.driver()) {
            Arc::make_mut(driver).remember(earlier);
        }
    }
}

fn job_of(api: &JobApi, metadata: &Metadata) -> Option<Key> {
    Some(Key::new(&metadata.namespace, metadata.labels.get(api.job_label)?))
}

fn observation<T>(metadata: &Metadata, value: Option<T>) -> Observation<T> {
    Observation { id: Key::new(&metadata.namespace, &metadata.name), version: metadata.version(), value }
}

impl CachedJob {
    pub fn observe(api: &JobApi, settings: &Settings, raw: RawObject, first_seen: Timestamp) -> Observation<Self> {
        let (metadata, seen) = (&raw.metadata, observation(&raw.metadata, None));
        let key = Key { name: job_label_value(&metadata.name).into(), ..seen.id.clone() };
        let is_selected = settings.selection.job_selector.matches(&metadata.labels);
        let (exists, bytes) = (!metadata.is_gone(), raw.bytes());
        let labels = || {
            Arc::new(
                metadata
                    .labels
                    .iter()
                    .take(firesteel_objects::limits::LABELS)
                    .map(|(k, v)| (k.clone(), v.clone()))
                    .collect(),
            )
        };
        let labels = settings.archives(api).then(labels);
        let cached = || {
            let mut object = api.read(raw, &settings.launch);
            if bytes > LARGEST_KEPT_WHOLE {
                object.abridge();
            }
            Self { key, object: Arc::new(object), is_selected, bytes, labels, first_seen }
        };
        Observation { value: exists.then(cached), ..seen }
    }

    /// When the job was created. Kubernetes stores whole seconds, so the time when we first saw it gives the fraction.
    pub fn created(&self) -> Timestamp {
        let stored = self.object.job.meta().created;
        self.first_seen.clamp(stored, stored.checked_add(Duration::from_secs(1)).unwrap_or(stored))
    }
}

impl CachedPart {
    pub fn observe(api: &JobApi, kind: Resource, raw: &RawObject) -> Observation<Self> {
        let metadata = &raw.metadata;
        let run = match api.form {
            Form::Schedule(schedule) => Some(schedule.read_run(raw)),
            _ => None,
        };
        let object = Arc::new(Part { run, ..part::read(api.resource, kind, metadata) });
        observation(metadata, job_of(api, metadata).map(|job| Self { job, object }))
    }
}

impl CachedWorkload {
    pub fn observe(api: &JobApi, object: RawObject) -> Observation<Self> {
        let (metadata, seen) = (&object.metadata, observation(&object.metadata, None));
        let job = api.job_of_workload(metadata).filter(|_| !metadata.is_gone());
        let job = job.map(|job| Key::new(&metadata.namespace, job));
        Observation { value: job.map(|job| Self { job, object: Arc::new(kueue::read(api.resource, object)) }), ..seen }
    }
}

impl Role {
    fn in_application(api: &JobApi, pod: &Pod) -> Option<Self> {
        match pod.role() {
            _ if unlabelled::job_of(api, &pod.metadata).is_some() => None,
            "driver" => Some(Self::Driver(Arc::new(Driver::observe(pod, |owner| api.resource.is_target_of(owner))))),
            "executor" => {
                let driver = pod.metadata.owner_references.iter().find(|owner| owner.kind == "Pod");
                let member = Member::observe_executor(pod);
                let is_unfinished = !member.has_stopped && !pod.is_deleted();
                Some(Self::Executor {
                    driver_uid: driver.map(|owner| owner.uid.as_str().into()),
                    unfinished_at: is_unfinished.then(|| pod.metadata.version()),
                    member,
                })
            }
            _ => None,
        }
    }

    fn in_service(api: &JobApi, topology: Topology, pod: &Pod) -> Option<Self> {
        let master =
            |member, part| Self::Master(Box::new(Master { member, address: pod.status.address.clone(), part }));
        match (topology, pod.role()) {
            (Topology::Standalone, "master") => Some(master(Member::observe_daemon(pod), None)),
            (Topology::Standalone, "worker") => Some(Self::Worker(Member::observe_daemon(pod))),
            (Topology::Server, SERVER_ROLE) => {
                let part = Part { is_dead: pod.status.has_stopped(), ..part::read(api.resource, POD, &pod.metadata) };
                Some(master(Member::observe_daemon(pod), Some(Arc::new(part))))
            }
            (Topology::Server, "executor") => Some(Self::Worker(Member::observe_executor(pod))),
            _ => None,
        }
    }
}

impl CachedPod {
    pub fn observe(api: &JobApi, settings: &Settings, pod: &Pod) -> Observation<Self> {
        let metadata = &pod.metadata;
        let role = match api.form {
            Form::Application(_) => Role::in_application(api, pod),
            Form::Service(service) => Role::in_service(api, service.topology(), pod),
            Form::Schedule(_) => None,
        };
        let app_id = metadata.labels.get(APP_ID_LABEL).map(|id| Arc::from(id.as_str()));
        let seen = observation(metadata, None);
        let facts = settings.archives(api).then(|| Arc::new(PodFacts::of(pod)));
        let cached = |(role, job)| Self { job, name: seen.id.name.clone(), app_id, role, facts };
        Observation { value: role.zip(job_of(api, metadata)).map(cached), ..seen }
    }

    /// Like [`Self::observe`], but for the answer to a write, which may have deleted the pod.
    pub fn observe_written(api: &JobApi, settings: &Settings, pod: &Pod) -> Observation<Self> {
        let observation = Self::observe(api, settings, pod);
        Observation { value: observation.value.filter(|_| !pod.metadata.is_gone()), ..observation }
    }

    pub fn driver(&self) -> Option<&Arc<Driver>> {
        match &self.role {
            Role::Driver(driver) => Some(driver),
            _ => None,
        }
    }

    pub fn master(&self) -> Option<&Master> {
        match &self.role {
            Role::Master(master) => Some(master),
            _ => None,
        }
    }

    pub fn member(&self) -> Option<&Member> {
        match &self.role {
            Role::Executor { member, .. } | Role::Worker(member) => Some(member),
            Role::Master(master) => Some(&master.member),
            Role::Driver(_) => None,
        }
    }

    pub fn health(&self) -> Option<&Health> {
        Some(&self.member()?.health)
    }

    /// Whether this pod is an executor of `driver`. Those of an earlier attempt may outlive their driver for a while.
    pub fn serves(&self, driver: &Self) -> bool {
        let (Role::Executor { driver_uid, .. }, Role::Driver(candidate)) = (&self.role, &driver.role) else {
            return false;
        };
        match driver_uid {
            Some(uid) => **uid == candidate.uid,
            None => self.app_id.as_ref().is_none_or(|id| Some(id) == driver.app_id.as_ref()),
        }
    }
}
