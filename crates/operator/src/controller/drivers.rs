//! Carries out the effects on a driver that exists, and on its executors.

use firesteel_client::{Class, Patch, Path, release};
use firesteel_lifecycle::{Driver, Executor, Failure, Pods, StopEvents};
use firesteel_objects::json;
use firesteel_objects::keys::RESULT_FINALIZER;
use firesteel_objects::resource::POD;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Controller;
use super::answer::{Answer, stale_or};
use crate::cache::Key;

impl Controller {
    pub(super) async fn look_up_stop_events(&self, job: &Key, driver: &Driver) -> Answer<StopEvents> {
        let Some(evidence) = &driver.evidence else { return Err(Failure::Stale.into()) };
        let events = self.client.stop_events(&job.namespace, &driver.uid, evidence).await;
        Ok(events.map_err(|error| error.during("read the driver's events"))?)
    }

    pub(super) async fn release(&self, job: &Key, driver: &Driver) -> Answer<Pods> {
        let action = format!("remove the finalizer {RESULT_FINALIZER}, which keeps the pod {}", driver.name);
        self.patch_driver(job, driver, &release::driver_patch(&driver.uid), &action).await
    }

    /// Sets an `activeDeadlineSeconds` that has passed. The kubelet then stops every container, but keeps the pod.
    pub(super) async fn stop_sidecars(&self, job: &Key, driver: &Driver) -> Answer<Pods> {
        let patch = json!({"metadata": {"uid": driver.uid}, "spec": {"activeDeadlineSeconds": 1}});
        self.patch_driver(job, driver, &patch, "stop the driver's sidecars").await
    }

    pub(super) async fn patch_driver(&self, job: &Key, driver: &Driver, patch: &Value, action: &str) -> Answer<Pods> {
        match self.client.patch(&Path::object(POD, &job.namespace, &driver.name), Patch::Strategic, patch).await {
            Ok(pod) => Ok(self.learn_pod(job, &pod)),
            Err(error) => Err(stale_or(error, action)),
        }
    }

    pub(super) async fn delete_driver(
        &self,
        job: &Key,
        driver: &Driver,
        force: bool,
        if_unchanged: bool,
    ) -> Answer<Pods> {
        let mut options =
            json::into_object(json!({"preconditions": {"uid": driver.uid}, "propagationPolicy": "Background"}));
        if if_unchanged {
            json::extend(&mut options, "preconditions", [("resourceVersion", driver.version.to_string())]);
        }
        if force {
            json::set(&mut options, "gracePeriodSeconds", 0);
        }
        match self.client.delete(&Path::object(POD, &job.namespace, &driver.name), &options.into()).await {
            Ok(pod) => Ok(self.learn_pod(job, &pod)),
            Err(error) => Err(stale_or(error, "delete the driver")),
        }
    }

    pub(super) async fn delete_executors(&self, job: &Key, executors: &[Executor]) -> Answer<Pods> {
        for Executor { name, version, .. } in executors {
            // An executor that has ended meanwhile has another version, so it is kept for its log.
            let options = json!({"preconditions": {"resourceVersion": version.to_string()}});
            match self.client.delete::<IgnoredAny>(&Path::object(POD, &job.namespace, name), &options).await {
                Err(error) if !matches!(error.class, Class::Conflict | Class::NotFound) => {
                    return Err(error.during(&format!("delete the executor {name}")).into());
                }
                _ => {}
            }
        }
        Ok(self.look_up_pods(job, true).await?)
    }
}
