//! Drivers that have lost the labels by which they are watched. They are read by name instead.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::job_label_value;
use firesteel_api::stamp::driver_labels;
use firesteel_api::{JOB_APIS, JobApi};
use firesteel_client::{ApiError, Backoff, Class, Client, Patch, Path, release};
use firesteel_lifecycle::Driver;
use firesteel_objects::keys::{APP_ID_LABEL, ATTEMPT_ANNOTATION, ROLE_LABEL};
use firesteel_objects::resource::POD;
use firesteel_objects::{Metadata, Pod};
use serde::de::IgnoredAny;

use super::Controller;
use crate::cache::{Key, Scope};

const SEARCH_INTERVAL: Duration = Duration::from_secs(3600);

/// The job that owns this driver of ours, if the driver's labels do not say so.
pub fn job_of(api: &JobApi, pod: &Metadata) -> Option<Key> {
    let is_our_driver = pod.holds_result() || pod.annotations.contains_key(ATTEMPT_ANNOTATION);
    let owner = pod.owner(|owner| api.resource.is_target_of(owner)).filter(|_| is_our_driver)?;
    let is_labelled = driver_labels(api, &owner.name).iter().all(|(key, value)| pod.labels.get(*key) == Some(value));
    // A driver without its app id label is still watched, but its Service does not select it.
    (!is_labelled || !pod.labels.contains_key(APP_ID_LABEL))
        .then(|| Key::new(&pod.namespace, &job_label_value(&owner.name)))
}

impl Controller {
    /// Reads the drivers that a list by label cannot show: those known to be unlabelled, and the recorded one.
    pub(super) async fn look_up_unlabelled(&self, job: &Key, listed: &[Pod]) -> Result<(), ApiError> {
        let names = self.state().driver_names(job);
        for name in names {
            if let Some(pod) = listed.iter().find(|pod| pod.metadata.name == name) {
                // The pod has its labels back or, if all roles were listed, only has another role.
                self.learn_pod(job, pod);
                continue;
            }
            let found = self.client.find::<Pod>(&Path::object(POD, &job.namespace, &name)).await?;
            match found {
                Some(pod) => drop(self.learn_pod(job, &pod)),
                None => self.state().forget_unlabelled(job, &name),
            }
        }
        Ok(())
    }
}

/// Finds the drivers that lost their labels unnoticed, for example while no operator ran. If such a driver's job is
/// gone, the pod would otherwise keep our finalizer for ever.
pub async fn search(client: Client, controllers: Vec<Arc<Controller>>, scope: Scope) {
    // Drivers have `restartPolicy: Never`, and most other pods do not, so this keeps the list short.
    let path = Path::collection(POD, scope.as_deref()).with("fieldSelector", "spec.restartPolicy=Never");
    let is_lost = |pod: &Metadata| release::api_of(pod).map_or(pod.holds_result(), |api| job_of(api, pod).is_some());
    let mut backoff = Backoff::default();
    loop {
        let searched = async {
            // A driver that cannot be released must not block those after it.
            let mut result = Ok(());
            for pod in client.search(&path, |pod| is_lost(&pod).then(|| essentials(pod))).await?.1 {
                if let Err(error) = take_in(&client, &controllers, &pod).await {
                    tracing::warn!(%error, namespace = pod.namespace, pod = pod.name, "cannot release a driver with no job");
                    result = Err(error);
                }
            }
            result
        };
        let pause = match searched.await {
            Ok(()) => {
                backoff.reset();
                SEARCH_INTERVAL
            }
            Err(error) => {
                tracing::debug!(%error, "cannot search for unlabelled drivers");
                backoff.next(Duration::from_secs(1), SEARCH_INTERVAL)
            }
        };
        tokio::time::sleep(pause).await;
    }
}

/// Keeps only the labels and annotations that identify a driver and its job, since a tenant may have made many pods
/// with large metadata.
fn essentials(mut pod: Metadata) -> Metadata {
    let is_ours =
        |key: &str| [ROLE_LABEL, APP_ID_LABEL].contains(&key) || JOB_APIS.iter().any(|api| api.job_label == key);
    pod.labels.retain(|key, _| is_ours(key));
    pod.annotations.retain(|key, _| key == ATTEMPT_ANNOTATION);
    pod
}

async fn take_in(client: &Client, controllers: &[Arc<Controller>], pod: &Metadata) -> Result<(), ApiError> {
    if release::api_of(pod).is_none() {
        // A driver with neither an owner nor a job label holds no job's result, so it is released.
        let (path, patch) = (Path::object(POD, &pod.namespace, &pod.name), release::driver_patch(&pod.uid));
        return match client.patch::<IgnoredAny>(&path, Patch::Strategic, &patch).await {
            Err(error) if !matches!(error.class, Class::NotFound | Class::Conflict) => Err(error),
            _ => Ok(()),
        };
    }
    for controller in controllers {
        if let Some(job) = job_of(controller.api, pod) {
            let driver = Driver { name: pod.name.clone(), uid: pod.uid.clone(), ..Driver::default() };
            let mut state = controller.state();
            state.suspect_unlabelled(&job, &driver);
            state.wake(&job);
            controller.has_work.notify_one();
        }
    }
    Ok(())
}
