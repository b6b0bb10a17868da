//! A model of the API server, holding one job name and all that goes with it.

use std::collections::BTreeMap;

use firesteel_lifecycle::{
    Driver, Effect, Executors, JobDeletion, JobEffect, Need, Obstacle, Part, Phase, PodsEffect, Policy, Progress,
    Record, Refusal, RestartWhen, Workload, WorkloadEffect,
};
use jiff::Timestamp;

use crate::archive::{self, ModelArchive};
use crate::companions::{LaunchId, ModelCompanion};
use crate::job::{Form, ModelJob};
use crate::parts::ModelPart;
use crate::pods::ModelPod;
use crate::{guarantees, kubeflow, queue, shortages};

#[derive(Default)]
pub struct Cluster {
    pub now: Timestamp,
    pub version: u64,
    pub job: Option<ModelJob>,
    /// The UID that the attempt's driver was recorded with, which not every status keeps.
    pub recorded_driver: Option<String>,
    pub pods: Vec<ModelPod>,
    /// The key is the companion's name.
    pub companions: BTreeMap<String, ModelCompanion>,
    /// If this is set, each driver has a second companion, for its UI, and needs it this much.
    pub ui_need: Option<Need>,
    /// The obstacle that creating the UI's companion runs into.
    pub ui_obstacle: Option<Obstacle>,
    pub executors: Executors,
    pub resizing: crate::resizing::Resizing,
    /// The UID of the Workload whose quota the executors use.
    pub executors_admission: Option<String>,
    pub master: Option<Progress>,
    pub parts: BTreeMap<&'static str, ModelPart>,
    pub has_kueue: bool,
    pub workload: Option<Workload>,
    pub namespace_is_terminating: bool,
    pub namespace_was_terminating: bool,
    /// How many attempts have been given more memory.
    pub raises: u64,
    /// A webhook takes our labels off each driver that is created.
    pub strips_labels: bool,
    /// A webhook takes off the labels and the finalizer that a claim puts on.
    pub undoes_claims: bool,
    /// The job as a backup has it, while its status has not been restored.
    pub backed_up: Option<ModelJob>,
    pub pod_warning: Option<String>,
    pub archive: ModelArchive,
    /// The refusal that a launch runs into.
    pub refusal: Option<Refusal>,
    /// Every version of everything, for watches to deliver.
    pub job_log: Vec<(u64, Option<ModelJob>)>,
    pub pod_log: Vec<ModelPod>,
    pub part_log: Vec<(u64, &'static str, Option<Part>)>,
    pub workload_log: Vec<(u64, Option<Workload>)>,
}

/// What the server says to a write.
pub enum Reply {
    Done,
    Stale,
    Refused(Refusal),
    Outgrown,
    /// An object that is not the job's has the name.
    Blocked,
}

/// A write as it was sent, which may arrive late.
#[derive(Clone, Debug)]
pub struct Request {
    pub effect: Effect,
    pub job: Option<ModelJob>,
    /// If the effect takes several calls, this is the index of the only call that gets through.
    pub only_call: Option<usize>,
}

impl Cluster {
    pub fn next_version(&mut self) -> u64 {
        self.version += 1;
        self.version
    }

    pub fn create_job(&mut self, policy: Policy) {
        let uid = format!("job-{}", self.version);
        (self.recorded_driver, self.backed_up) = (None, None);
        self.job = Some(ModelJob { uid, generation: 1, created: self.now, policy, ..ModelJob::default() });
        self.change_job(|_| {});
    }

    pub fn change_job(&mut self, change: impl FnOnce(&mut ModelJob)) {
        let version = self.next_version();
        if let Some(job) = &mut self.job {
            change(job);
            job.version = version;
        }
        self.job_log.push((version, self.job.clone()));
    }

    pub fn edit_job(&mut self, change: impl FnOnce(&mut ModelJob)) {
        self.change_job(|job| {
            change(job);
            job.generation += 1;
            queue::set_queue(job, job.request.is_some());
        });
    }

    pub fn remove_job(&mut self) {
        self.job = None;
        self.change_job(|_| {});
    }

    pub fn pod(&self, uid: &str) -> Option<&ModelPod> {
        self.pods.iter().find(|pod| pod.uid == uid)
    }

    /// A pod as it last was, even if it is gone.
    pub fn last_of(&self, uid: &str) -> Option<&ModelPod> {
        self.pod_log.iter().rfind(|pod| pod.uid == uid)
    }

    pub fn add_pod(&mut self, pod: ModelPod) {
        let version = self.next_version();
        let mut pod = ModelPod { uid: format!("pod-{version}"), version, created: self.now, ..pod };
        pod.note_time(self.now);
        self.pod_log.push(pod.clone());
        self.pods.push(pod);
    }

    pub fn change_pod(&mut self, uid: &str, change: impl FnOnce(&mut ModelPod)) -> Reply {
        let Some(mut pod) = self.pod(uid).cloned() else { return Reply::Stale };
        change(&mut pod);
        pod.note_time(self.now);
        if self.pod(uid) != Some(&pod) {
            pod.version = self.next_version();
            self.pods.iter_mut().filter(|stored| stored.uid == uid).for_each(|stored| *stored = pod.clone());
            self.pods.retain(|stored| !stored.is_gone());
            self.pod_log.push(pod);
        }
        Reply::Done
    }

    pub fn write(&mut self, request: &Request, is_late: bool) -> Reply {
        let (now, job) = (self.now, || request.job.as_ref().unwrap());
        let is_current = self.job.as_ref().map(|job| job.version) == request.job.as_ref().map(|job| job.version);
        match &request.effect {
            Effect::Job(JobEffect::Store { .. })
            | Effect::Job(JobEffect::DropInheritedFinalizer)
            | Effect::Job(JobEffect::DeleteJob)
                if !is_current =>
            {
                return Reply::Stale;
            }
            Effect::Job(JobEffect::Store { record, .. }) => self.store(record, is_late),
            Effect::Job(JobEffect::DropInheritedFinalizer) => self.change_job(|job| job.inherited_finalizer = false),
            Effect::Job(JobEffect::DeleteJob) => {
                guarantees::before_expiry(self);
                archive::before_expiry(self);
                self.remove_job();
            }
            Effect::Pods(PodsEffect::Launch { admission: Some(workload), .. })
            | Effect::Pods(PodsEffect::Apply { admission: Some(workload) })
                if !queue::fits(workload, job()) =>
            {
                return Reply::Outgrown;
            }
            Effect::Pods(PodsEffect::Launch { attempt, admission }) => {
                return self.launch(job(), *attempt, admission.as_deref(), is_late);
            }
            Effect::Pods(PodsEffect::Apply { admission }) => {
                return self.apply(job(), admission.as_deref(), request.only_call, is_late);
            }
            Effect::Pods(PodsEffect::DeletePart(part)) => return self.delete_part(part),
            Effect::Workload(WorkloadEffect::RequestAdmission(existing)) => {
                return self.request_admission(job(), existing.as_deref(), is_late);
            }
            Effect::Workload(WorkloadEffect::ChangeWorkload(workload, change)) => {
                return self.write_workload(workload, *change);
            }
            Effect::Sweep(driver) => {
                self.sweep(job(), driver.as_ref().map(|driver| driver.companions.as_ref().unwrap()));
            }
            Effect::Pods(PodsEffect::Release(driver)) => {
                guarantees::before_letting_go(self, &driver.uid);
                return self.change_pod(&driver.uid, |pod| pod.has_finalizer = false);
            }
            Effect::Pods(PodsEffect::DeleteDriver { driver, force, if_unchanged }) => {
                if self.pod(&driver.uid).is_none_or(|pod| *if_unchanged && pod.version != driver.version) {
                    return Reply::Stale;
                }
                guarantees::before_deleting(self, request, &driver.uid, *force);
                archive::before_deleting(self, &driver.uid);
                return self.change_pod(&driver.uid, |pod| pod.delete(now, *force));
            }
            Effect::Pods(PodsEffect::Claim(driver)) => return self.claim(job(), driver),
            Effect::Pods(PodsEffect::DeleteExecutors(doomed)) => {
                self.executors.left_behind.retain(|executor| !doomed.contains(executor))
            }
            Effect::Pods(PodsEffect::StopSidecars(driver)) => {
                return self.change_pod(&driver.uid, |pod| pod.has_deadline = true);
            }
            read => panic!("{read:?} is no write"),
        }
        Reply::Done
    }

    fn claim(&mut self, job: &ModelJob, driver: &Driver) -> Reply {
        if self.pod(&driver.uid).is_none_or(|pod| pod.version != driver.version) {
            return Reply::Stale;
        }
        guarantees::before_claiming(self, job, &driver.uid);
        let is_named = job.record.as_ref().is_some_and(|record| {
            record.launched.driver_name.as_ref() == Some(&driver.name) && Some(record.attempt.id) == driver.attempt
        });
        // Kubeflow's status knows its driver by name and attempt alone.
        if is_named && job.revision.is_some() && self.job.as_ref().is_some_and(|current| current.uid == job.uid) {
            self.recorded_driver.get_or_insert(driver.uid.clone());
        }
        let sticks = !self.undoes_claims;
        self.change_pod(&driver.uid, |pod| {
            pod.owner = Some(job.uid.clone());
            pod.is_unlabelled &= !sticks;
            pod.has_finalizer |= sticks && job.policy.holds_results && pod.deletion_requested.is_none();
        })
    }

    fn store(&mut self, record: &Record, is_late: bool) {
        guarantees::before_store(self, record, is_late);
        self.raises += u64::from(shortages::before_store(self, record));
        if let Some(job) = self.job.as_ref().filter(|job| job.form == Form::Application) {
            self.archive.note_store(&job.uid, record);
        }
        // A job with the policy `Always` rightly starts without its restored status, whatever its policy becomes later.
        self.backed_up.take_if(|_| self.job.as_ref().is_some_and(|job| job.policy.restart.when == RestartWhen::Always));
        // A restored status names a pod of another cluster.
        let named =
            record.history().find_map(|entry| entry.driver_uid.clone()).filter(|uid| self.last_of(uid).is_some());
        self.recorded_driver =
            named.or(self.recorded_driver.take().filter(|_| record.state().phase() != Phase::Initial));
        self.change_job(|job| {
            let through_status = |_| kubeflow::record_from(job, kubeflow::status_of(job, record));
            job.record = Some(job.revision.map_or_else(|| record.clone(), through_status));
            job.record_was_trimmed = false;
        });
    }

    /// Each edit of the spec gives the driver another name, which is the worst that an edit can do.
    pub fn driver_name(job: &ModelJob, attempt: i64) -> String {
        match job.revision {
            None => format!("driver-{attempt}-{}", job.generation),
            // In the Kubeflow API, each attempt's driver has the name of the one before.
            Some(revision) => format!("driver-{}", revision / 2),
        }
    }

    fn launch(&mut self, job: &ModelJob, attempt: i64, admission: Option<&Workload>, is_late: bool) -> Reply {
        let name = Self::driver_name(job, attempt);
        if self.namespace_is_terminating {
            return Reply::Refused(Refusal::NamespaceTerminating);
        }
        let launch = LaunchId::of(job, attempt);
        let gets_to_companions =
            !is_late && !matches!(self.refusal, Some(Refusal::InvalidSpec(_) | Refusal::OverMaximum(..)));
        if gets_to_companions && let Err(reply) = self.create_companions(job, &launch) {
            return reply;
        }
        if let Some(refusal) = &self.refusal {
            return Reply::Refused(refusal.clone());
        }
        if self.pods.iter().all(|pod| pod.name != name) {
            if !is_late {
                guarantees::before_launch(self, job, attempt);
                guarantees::before_pods(self, job, admission);
                guarantees::check_companions(self, &launch);
            }
            let (owner, attempt) = (Some(job.uid.clone()), Some(attempt));
            self.add_pod(ModelPod {
                name,
                owner,
                attempt,
                revision: job.revision,
                generation: job.revision.map(|_| job.generation),
                has_finalizer: true,
                is_unlabelled: self.strips_labels && !is_late,
                landed_late: is_late,
                admission: admission.map(|workload| workload.uid.clone()),
                ..ModelPod::default()
            });
        }
        Reply::Done
    }

    /// One step of the garbage collector. Returns whether there was anything to do.
    pub fn collect_garbage(&mut self) -> bool {
        let (before, now) = ((self.version, self.companions.len()), self.now);
        let job = self.job.as_ref().map(|job| (job.uid.clone(), job.deletion, job.inherited_finalizer));
        let (uid, deletion, has_finalizer) = job.unwrap_or_default();
        let is_doomed = |owner: &String| *owner != uid || deletion == Some(JobDeletion::Cascading);
        self.companions.retain(|_, companion| !companion.owner.as_ref().is_some_and(is_doomed));
        if deletion == Some(JobDeletion::Orphaning) {
            self.companions.values_mut().for_each(|companion| companion.owner = None);
        }
        self.collect_parts_and_workload(&is_doomed, deletion == Some(JobDeletion::Orphaning));
        let owned = self.pods.iter().find(|pod| pod.owner.as_ref() == Some(&uid)).map(|pod| pod.uid.clone());
        let owner_of_workload = self.workload.as_ref().and_then(|workload| workload.owner.as_ref());
        let owns_workload = owner_of_workload.is_some_and(|owner| owner.uid == uid);
        let doomed =
            self.pods.iter().find(|pod| pod.deletion_requested.is_none() && pod.owner.as_ref().is_some_and(is_doomed));
        match (doomed.map(|pod| pod.uid.clone()), deletion, owned) {
            (Some(pod), ..) => drop(self.change_pod(&pod, |pod| pod.delete(now, false))),
            (_, Some(JobDeletion::Orphaning), Some(pod)) => drop(self.change_pod(&pod, |pod| pod.owner = None)),
            (_, Some(JobDeletion::Orphaning), None) if !has_finalizer => self.remove_job(),
            // The garbage collector's own finalizer goes, and any other still holds the object.
            (_, Some(JobDeletion::Orphaning), None) => {
                self.change_job(|job| job.deletion = Some(JobDeletion::Cascading))
            }
            (_, Some(JobDeletion::Cascading), None) if !has_finalizer && !owns_workload => self.remove_job(),
            _ => {}
        }
        before != (self.version, self.companions.len())
    }

    fn collect_parts_and_workload(&mut self, is_doomed: &impl Fn(&String) -> bool, is_orphaning: bool) {
        for (kind, mut model) in self.parts.clone() {
            let stays = !model.part.owner.as_ref().is_some_and(|owner| is_doomed(&owner.uid));
            model.part.owner.take_if(|_| is_orphaning);
            self.set_part(kind, stays.then_some(model));
        }
        self.change_workload(|workload| {
            workload.is_deleted |= workload.owner.as_ref().is_some_and(|owner| is_doomed(&owner.uid));
            workload.owner.take_if(|_| is_orphaning);
        });
    }

    /// Executors or workers appear, if anything is there to make them.
    pub fn start_executors(&mut self) {
        let driver = self.pods.iter().find(|pod| pod.is_running() && !pod.has_no_grace_left);
        let by_driver = driver.map(|pod| (&pod.admission, pod.landed_late));
        let maker = by_driver.or(self.pod_maker().map(|set| (&set.admission, set.landed_late)));
        if let Some((admission, landed_late)) = maker.filter(|_| !self.executors.hold_resources) {
            self.executors_admission = admission.clone().filter(|_| !landed_late);
            self.executors.hold_resources = true;
            self.master = self.pod_maker().map(|_| Progress::Ready);
        }
    }

    pub fn stop_executors(&mut self) {
        (self.executors, self.executors_admission, self.master) = Default::default();
    }
}
