//! What is kept of each object that a controller watches.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::launch::{POD, job_label_value};
use firesteel_api::{Application, JobApi, RawObject, Resource, kueue, part};
use firesteel_lifecycle::pod::{Health, Member, Metadata, Pod};
use firesteel_lifecycle::{Driver, Form, Part, Workload};
use firesteel_spark::driver::{APP_ID_LABEL, ROLE_LABEL};

use jiff::Timestamp;

use super::unlabelled;
use crate::Settings;
use crate::cache::{Cached, Key, Sighting};

/// A larger job is read again for each launch, so that the cache grows only with the number of jobs.
const LARGEST_KEPT_WHOLE: usize = 32 << 10;

#[derive(Clone)]
pub struct CachedJob {
    key: Key,
    pub application: Arc<Application>,
    /// Its labels fit this installation's selector.
    pub is_selected: bool,
    pub bytes: usize,
    first_seen: Timestamp,
}

#[derive(Clone)]
pub struct CachedPod {
    job: Key,
    pub name: Arc<str>,
    app_id: Option<Arc<str>>,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    Driver(Arc<Driver>),
    Executor {
        driver_uid: Option<Arc<str>>,
        /// Its version, while it has not stopped and is not being deleted.
        unfinished_at: Option<u64>,
        member: Member,
    },
    Master(Box<Master>),
    Worker(Member),
}

/// Or a server, which is a part as well.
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
        if earlier.application.job.uid == self.application.job.uid {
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

/// An answer can show an object that the same call has just removed.
pub fn is_gone(metadata: &Metadata) -> bool {
    metadata.deletion_timestamp.is_some()
        && metadata.deletion_grace_period_seconds.unwrap_or(0) == 0
        && metadata.finalizers.is_empty()
}

fn job_of(api: &dyn JobApi, metadata: &Metadata) -> Option<Key> {
    Some(Key::new(&metadata.namespace, metadata.labels.get(api.job_label())?))
}

fn sighting<T>(metadata: &Metadata, value: Option<T>) -> Sighting<T> {
    Sighting { id: Key::new(&metadata.namespace, &metadata.name), version: metadata.version(), value }
}

impl CachedJob {
    pub fn sight(api: &dyn JobApi, settings: &Settings, object: RawObject, first_seen: Timestamp) -> Sighting<Self> {
        let (metadata, seen) = (&object.metadata, sighting(&object.metadata, None));
        let key = Key { name: job_label_value(&metadata.name).into(), ..seen.id.clone() };
        let is_selected = settings.selection.job_selector.matches(&metadata.labels);
        let (exists, bytes) = (!is_gone(metadata), object.bytes());
        let cached = || {
            let mut application = api.read(object, &settings.launch);
            if bytes > LARGEST_KEPT_WHOLE {
                application.abridge();
            }
            Self { key, application: Arc::new(application), is_selected, bytes, first_seen }
        };
        Sighting { value: exists.then(cached), ..seen }
    }

    /// Kubernetes keeps whole seconds, and our first sight of the job tells which part of one it was.
    pub fn created(&self) -> Timestamp {
        let stored = self.application.job.created;
        self.first_seen.clamp(stored, stored.checked_add(Duration::from_secs(1)).unwrap_or(stored))
    }
}

impl CachedPart {
    pub fn sight(api: &dyn JobApi, kind: Resource, raw: &RawObject) -> Sighting<Self> {
        let metadata = &raw.metadata;
        let object = Arc::new(Part { run: api.read_run(raw), ..part::read(api.resource(), kind, metadata) });
        sighting(metadata, job_of(api, metadata).map(|job| Self { job, object }))
    }
}

impl CachedWorkload {
    pub fn sight(api: &dyn JobApi, object: RawObject) -> Sighting<Self> {
        let (metadata, seen) = (&object.metadata, sighting(&object.metadata, None));
        let job = kueue::job_of(api, metadata).filter(|_| !is_gone(metadata));
        let job = job.map(|job| Key::new(&metadata.namespace, job));
        Sighting { value: job.map(|job| Self { job, object: Arc::new(kueue::read(api.resource(), object)) }), ..seen }
    }
}

impl CachedPod {
    pub fn sight(api: &dyn JobApi, pod: &Pod) -> Sighting<Self> {
        let metadata = &pod.metadata;
        let label = |key: &str| metadata.labels.get(key).map(String::as_str);
        let role = match (api.form(), label(ROLE_LABEL).unwrap_or_default()) {
            (Form::Driven, _) if unlabelled::job_of(api, metadata).is_some() => None,
            (Form::Driven, "driver") => {
                Some(Role::Driver(Arc::new(pod.to_driver(|owner| api.resource().is_target_of(owner)))))
            }
            (Form::Driven, "executor") => {
                let driver = metadata.owner_references.iter().find(|owner| owner.kind == "Pod");
                let member = pod.to_executor();
                let is_unfinished = !member.has_stopped && metadata.deletion_timestamp.is_none();
                Some(Role::Executor {
                    driver_uid: driver.map(|owner| owner.uid.as_str().into()),
                    unfinished_at: is_unfinished.then(|| metadata.version()),
                    member,
                })
            }
            (Form::Standing, role) if role == api.server_role().unwrap_or("master") => {
                let member = pod.to_daemon(role);
                let as_part =
                    |_| Arc::new(Part { is_dead: member.has_stopped, ..part::read(api.resource(), POD, metadata) });
                Some(Role::Master(Box::new(Master {
                    part: api.server_role().map(as_part),
                    address: pod.address(),
                    member,
                })))
            }
            (Form::Standing, "executor") if api.server_role().is_some() => Some(Role::Worker(pod.to_executor())),
            (Form::Standing, role @ "worker") => Some(Role::Worker(pod.to_daemon(role))),
            _ => None,
        };
        let app_id = label(APP_ID_LABEL).map(Arc::from);
        let seen = sighting(metadata, None);
        let cached = |(role, job)| Self { job, name: seen.id.name.clone(), app_id, role };
        Sighting { value: role.zip(job_of(api, metadata)).map(cached), ..seen }
    }

    /// As [`Self::sight`], for the answer to a write, which may have been the pod's last.
    pub fn sight_written(api: &dyn JobApi, pod: &Pod) -> Sighting<Self> {
        let sighting = Self::sight(api, pod);
        Sighting { value: sighting.value.filter(|_| !is_gone(&pod.metadata)), ..sighting }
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

    /// Executors of an earlier attempt may outlive their driver for a while.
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
