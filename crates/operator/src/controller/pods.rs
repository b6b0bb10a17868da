//! Reads a job's pods from the API server, bypassing the cache.

use firesteel_api::{Form, Topology};
use firesteel_client::{ApiError, Path, release};
use firesteel_lifecycle::{Driver, Pods};
use firesteel_objects::Pod;
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::POD;

use super::cached::CachedPod;
use super::{Controller, unlabelled};
use crate::cache::Key;

impl Controller {
    /// Reads what the job owns: its drivers, its parts or its runs. `with_executors` adds all of its other pods.
    pub(super) async fn look_up_pods_and_parts(&self, job: &Key, with_executors: bool) -> Result<Pods, ApiError> {
        let has_pod_as_part = match self.api.form {
            Form::Application(_) => return self.look_up_pods(job, with_executors).await,
            Form::Service(service) => service.topology() == Topology::Server,
            Form::Schedule(_) => false,
        };
        let parts = self.look_up_parts(job, self.part_kinds()).await?;
        if with_executors || has_pod_as_part { self.look_up_pods(job, true).await } else { Ok(parts) }
    }

    pub(super) async fn look_up_pods(&self, job: &Key, with_executors: bool) -> Result<Pods, ApiError> {
        let role = if with_executors { ROLE_LABEL.to_owned() } else { format!("{ROLE_LABEL}=driver") };
        let selector = format!("{},{role}", self.selector_of(job));
        let path = Path::collection(POD, Some(&job.namespace)).with("labelSelector", &selector);
        let has_drivers = self.api.application().is_some();
        let action = if has_drivers { "look up the driver" } else { "look up its pods" };
        let names = self.state().driver_names(job);
        let reduce = |pod: Pod| {
            (CachedPod::observe(self.api, self.settings(), &pod), names.contains(pod.name()).then(|| Box::new(pod)))
        };
        let (version, listed) = self.client.list_all(&path, reduce).await.map_err(|error| error.during(action))?;
        let (found, named): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        {
            let (mut state, is_listed) = (self.state(), |pod: &CachedPod| with_executors || pod.driver().is_some());
            for change in state.pods.learn_list(job, version, found, is_listed) {
                state.remember_change(&change);
            }
        }
        if has_drivers {
            let named = Vec::from_iter(named.into_iter().flatten().map(|pod| *pod));
            self.look_up_unlabelled(job, &named).await.map_err(|error| error.during(action))?;
        }
        Ok(self.state().pods_of(job))
    }

    /// Takes in the answer to a call on one pod, and returns the job's pods as the cache then has them.
    pub(super) fn learn_pod(&self, job: &Key, pod: &Pod) -> Pods {
        let (mut state, metadata) = (self.state(), &pod.metadata);
        if let Some(change) = state.pods.learn(CachedPod::observe_written(self.api, self.settings(), pod)) {
            state.attempts.note_pod(&change);
        }
        // A driver with neither its labels nor its owner is tracked only until its finalizer is removed.
        let is_stray = metadata.holds_result() && release::api_of(metadata).is_none();
        if !metadata.is_gone() && (is_stray || unlabelled::job_of(self.api, metadata).as_ref() == Some(job)) {
            state.confirm_unlabelled(job, Driver::observe(pod, |owner| self.api.resource.is_target_of(owner)));
        } else {
            state.forget_unlabelled(job, &metadata.name);
        }
        state.pods_of(job)
    }
}
