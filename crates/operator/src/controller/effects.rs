//! Carries out the lifecycle's effects. Whatever the server answers goes into the caches.

use firesteel_api::launch::POD;
use firesteel_api::{Application, RawObject};
use firesteel_lifecycle::pod::Pod;
use firesteel_lifecycle::{Effect, Form, Job, Outcome};
use firesteel_spark::driver::ROLE_LABEL;
use serde::de::IgnoredAny;
use serde_json::json;

use super::cached::{CachedJob, CachedPod, is_gone};
use super::reconcile::Sitting;
use super::{Controller, unlabelled};
use crate::cache::{Key, Sighting};
use crate::cluster::{AnyObject, ApiError, Class, Patch, Path};
use crate::release;
use crate::selection::NAMESPACE;

pub type Answer = Result<Outcome, ApiError>;

/// For a write with a precondition, these two both mean that our view was behind.
pub fn stale_or(error: ApiError, action: &str) -> Answer {
    match error.class {
        Class::Conflict | Class::NotFound => Ok(Outcome::Stale),
        _ => Err(error.during(action)),
    }
}

impl Controller {
    pub(super) async fn perform(&self, sitting: &mut Sitting, effect: &Effect) -> Answer {
        let job = &sitting.job.clone();
        match (effect, sitting.application.clone()) {
            (Effect::LookUpJob, _) => self.look_up_job(sitting).await,
            (Effect::LookUpPods { with_executors }, _) if self.api.form() != Form::Driven => {
                let parts = self.look_up_parts(job, self.api.part_kinds()).await?;
                if *with_executors || self.api.server_role().is_some() {
                    self.look_up_pods(job, true).await
                } else {
                    Ok(parts)
                }
            }
            (Effect::LookUpPods { with_executors }, _) => self.look_up_pods(job, *with_executors).await,
            (Effect::LookUpWorkload, _) => self.look_up_workload(job).await,
            (Effect::ChangeWorkload(workload, change), _) => self.change_workload(job, workload, *change).await,
            (Effect::DeletePart(part), _) => self.delete_part(job, part).await,
            (Effect::LookUpNamespace, _) => Ok(self.look_up_namespace(job).await),
            (Effect::LookUpComplaint(driver), _) => self.look_up_complaint(job, driver).await,
            (Effect::LookUpStopEvents(driver), _) => self.look_up_stop_events(job, driver).await,
            (Effect::DeleteExecutors(executors), _) => self.delete_executors(job, executors).await,
            (Effect::LookUpRunDrivers(run), _) => self.look_up_run_drivers(job, run).await,
            (Effect::Release(driver), _) => self.release(job, driver).await,
            (Effect::DeleteDriver { driver, force, if_unchanged }, _) => {
                self.delete_driver(job, driver, *force, *if_unchanged).await
            }
            (Effect::StopSidecars(driver), _) => self.stop_sidecars(job, driver).await,
            (_, None) => Ok(Outcome::Stale),
            (Effect::Store { record, notice }, Some(found)) => self.store(sitting, &found, record, *notice).await,
            (Effect::StoreLogbook { logbook, notice }, Some(found)) => {
                self.store_logbook(sitting, &found, logbook, *notice).await
            }
            (Effect::LookUpTick(asked), Some(found)) => self.look_up_tick(&self.unabridged(found).await?, *asked).await,
            (Effect::StartRun { tick }, Some(found)) => {
                self.start_run(job, &self.unabridged(found).await?, *tick).await
            }
            (Effect::Claim(driver), Some(found)) => self.claim(job, &found, driver).await,
            (Effect::DropInheritedFinalizer, Some(found)) => {
                self.drop_inherited_finalizer(sitting, &*self.unabridged(found).await?).await
            }
            (Effect::DeleteJob, Some(found)) => self.delete_job(sitting, &found).await,
            (Effect::Launch { attempt, admission }, Some(found)) => {
                self.launch(sitting, &self.unabridged(found).await?, *attempt, admission.as_deref()).await
            }
            (Effect::Apply { admission }, Some(found)) => {
                self.launch(sitting, &self.unabridged(found).await?, 0, admission.as_deref()).await
            }
            (Effect::RequestAdmission(existing), Some(found)) => {
                self.request_admission(job, &self.unabridged(found).await?, existing.as_deref()).await
            }
            (Effect::Sweep(driver), Some(found)) => {
                self.sweep(sitting, &found, driver.as_deref()).await.map(|()| Outcome::Swept)
            }
        }
    }

    pub(super) fn job_path(&self, application: &Application) -> Path {
        Path::object(self.api.resource(), &application.namespace, &application.name)
    }

    pub(super) fn learn_job(&self, sitting: &mut Sitting, object: RawObject) -> Outcome {
        let sighting = self.sight_job(object);
        self.world().jobs.learn(sighting);
        self.current_job(sitting)
    }

    pub(super) fn sight_job(&self, object: RawObject) -> Sighting<CachedJob> {
        CachedJob::sight(self.api, self.settings(), object, self.cluster.clock().now())
    }

    fn current_job(&self, sitting: &mut Sitting) -> Outcome {
        let world = self.world();
        sitting.application = world.application(&sitting.job);
        Outcome::Job(world.job(&sitting.job, &self.settings().selection.instance))
    }

    pub(super) fn learn_pod(&self, job: &Key, pod: &Pod) -> Outcome {
        let (mut world, metadata) = (self.world(), &pod.metadata);
        world.pods.learn(CachedPod::sight_written(self.api, pod));
        // One that has lost its owner as well is of interest only until it is released.
        let is_stray = metadata.holds_result() && release::api_of(metadata).is_none();
        if !is_gone(metadata) && (is_stray || unlabelled::job_of(self.api, metadata).as_ref() == Some(job)) {
            world.confirm_unlabelled(job, pod.to_driver(|owner| self.api.resource().is_target_of(owner)));
        } else {
            world.forget_unlabelled(job, &metadata.name);
        }
        Outcome::Pods(world.pods_of(job))
    }

    async fn look_up_job(&self, sitting: &mut Sitting) -> Answer {
        // A long name cannot be told from its label, but an owner reference has it.
        let owners = sitting.pass.pods().drivers.iter().map(|driver| &driver.owner);
        let owner = owners.chain(sitting.pass.workload().map(|workload| &workload.owner)).flatten().next();
        let name = sitting.application.as_ref().map(|found| &*found.name).or(owner.map(|owner| &*owner.name));
        let path = Path::collection(self.api.resource(), Some(&sitting.job.namespace))
            .named(name.unwrap_or(&sitting.job.name));
        match self.cluster.list_all(&path, |object| self.sight_job(object)).await {
            Ok((version, found)) => {
                self.world().jobs.learn_list(&sitting.job, version, found, |_| true);
                let (before, outcome) = (sitting.application.clone(), self.current_job(sitting));
                // A write of ours whose reply was lost has not been announced yet.
                if let (Some(before), Outcome::Job(Some(Job { uid, record: Some(record), outside_scope_of: None, .. }))) =
                    (before, &outcome)
                    && before.job.uid == *uid
                {
                    self.announce(&before, record);
                }
                Ok(outcome)
            }
            Err(error) if error.class == Class::NotFound => {
                // The CRD is gone, provided that the 404 is the API server's own.
                self.look_up_pods(&sitting.job, false).await?;
                sitting.application = None;
                Ok(Outcome::Job(None))
            }
            Err(error) => Err(error.during(&format!("read the {}", self.api.resource().kind))),
        }
    }

    pub(super) async fn look_up_pods(&self, job: &Key, with_executors: bool) -> Answer {
        let role = if with_executors { ROLE_LABEL.to_owned() } else { format!("{ROLE_LABEL}=driver") };
        let selector = format!("{}={},{role}", self.api.job_label(), job.name);
        let path = Path::collection(POD, Some(&job.namespace)).with("labelSelector", &selector);
        let action = if self.api.form() == Form::Driven { "look up the driver" } else { "look up its pods" };
        let names = self.world().driver_names(job);
        let reduce =
            |pod: Pod| (CachedPod::sight(self.api, &pod), (names.contains(&pod.metadata.name)).then(|| Box::new(pod)));
        let (version, listed) = self.cluster.list_all(&path, reduce).await.map_err(|error| error.during(action))?;
        let (found, named): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        {
            let (mut world, is_listed) = (self.world(), |pod: &CachedPod| with_executors || pod.driver().is_some());
            for change in world.pods.learn_list(job, version, found, is_listed) {
                world.take_note(&change);
            }
        }
        if self.api.form() == Form::Driven {
            self.look_up_unlabelled(job, &Vec::from_iter(named.into_iter().flatten().map(|pod| *pod)))
                .await
                .map_err(|error| error.during(action))?;
        }
        Ok(Outcome::Pods(self.world().pods_of(job)))
    }

    /// If this cannot be read, the next launch finds out all the same.
    async fn look_up_namespace(&self, job: &Key) -> Outcome {
        let namespace = self.cluster.get::<AnyObject>(&Path::collection(NAMESPACE, None).join(&job.namespace)).await;
        Outcome::Namespace { is_terminating: namespace.is_ok_and(|found| found.metadata.deletion_timestamp.is_some()) }
    }

    async fn drop_inherited_finalizer(&self, sitting: &mut Sitting, application: &Application) -> Answer {
        let kept: Vec<_> = application
            .finalizers
            .iter()
            .filter(|name| Some(name.as_str()) != self.api.inherited_finalizer())
            .collect();
        let patch = json!({"metadata": {"resourceVersion": application.job.version.to_string(), "finalizers": kept}});
        match self.cluster.patch(&self.job_path(application), Patch::Merge, &patch).await {
            Ok(object) => Ok(self.learn_job(sitting, object)),
            Err(error) => stale_or(error, "remove the former operator's finalizer"),
        }
    }

    async fn delete_job(&self, sitting: &mut Sitting, application: &Application) -> Answer {
        let job = &application.job;
        let preconditions = json!({"uid": job.uid, "resourceVersion": job.version.to_string()});
        let options = json!({"preconditions": preconditions, "propagationPolicy": "Background"});
        match self.cluster.delete::<IgnoredAny>(&self.job_path(application), &options).await {
            Ok(_) => self.look_up_job(sitting).await,
            Err(error) => stale_or(error, "delete the expired application"),
        }
    }
}
