//! Finds the profile that a job's objects are to be built under.

use std::sync::Arc;

use firesteel_api::profile::Profile;
use firesteel_api::{Form, JobObject, Topology};
use firesteel_client::{ApiError, Path};
use firesteel_lifecycle::{Part, Quota, Workload};
use firesteel_objects::AnyObject;
use firesteel_objects::resource::NAMESPACE;

use super::Controller;

impl Controller {
    /// The namespace's labels are read live, if they matter. While that fails, nothing is built.
    pub(super) async fn profile_of(&self, object: &JobObject) -> Result<Option<Profile>, ApiError> {
        let Some(profiles) = self.settings().profiles.as_ref().map(|file| file.profiles()) else { return Ok(None) };
        let (namespace, mut labels) = (object.namespace(), None);
        loop {
            if let Ok(profile) = profiles.select(namespace, labels.as_ref()) {
                return Ok(profile);
            }
            let found = self.client.get::<AnyObject>(&Path::collection(NAMESPACE, None).join(namespace)).await;
            let action = "read the namespace, whose labels decide the job's profile";
            labels = Some(found.map_err(|error| error.during(action))?.metadata.labels);
        }
    }

    /// Whether a service has all that makes its pods, as its spec is now. Applying it then starts none.
    pub(super) fn has_its_pods(&self, object: &JobObject, parts: &[Arc<Part>]) -> bool {
        let Form::Service(service) = self.api.form else { return false };
        let is_current = |part: &Part| part.generation.is_none_or(|made| made == object.job.meta().generation);
        let own = parts.iter().filter(|part| part.makes_pods && !part.is_deleted && part.is_owned_by(object.uid()));
        own.filter(|part| is_current(part)).count() >= if service.topology() == Topology::Standalone { 2 } else { 1 }
    }

    pub(super) fn profiles_revision(&self) -> u64 {
        self.settings().profiles.as_ref().map_or(0, |file| file.revision())
    }
}

/// Shows a Workload that still waits as made from another spec, so that it is brought up to date. It might otherwise
/// wait for ever for quota that the job no longer needs.
pub(super) fn outdated(quota: Quota) -> Quota {
    match quota {
        Quota::Present(workload) if !workload.has_reservation && workload.request.is_some() => {
            Quota::Present(Arc::new(Workload { request: Some(String::new()), ..(*workload).clone() }))
        }
        other => other,
    }
}
