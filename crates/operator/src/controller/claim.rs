//! Gives a driver the owner, the labels and the finalizer that it lacks.

use std::collections::BTreeMap;

use firesteel_api::JobObject;
use firesteel_api::stamp::{driver_labels, owner_reference};
use firesteel_client::{ApiError, Class, Patch, Path};
use firesteel_lifecycle::{Driver, Pods};
use firesteel_objects::Metadata;
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::keys::{APP_ID_LABEL, ATTEMPT_ANNOTATION, RESULT_FINALIZER, ROLE_LABEL};
use firesteel_objects::resource::{POD, SERVICE};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Controller;
use super::answer::{Answer, EffectError};
use crate::cache::Key;

#[derive(Deserialize)]
struct Service {
    metadata: Metadata,
    spec: ServiceSpec,
}

#[derive(Deserialize)]
struct ServiceSpec {
    #[serde(default)]
    selector: BTreeMap<String, String>,
}

impl Controller {
    pub(super) async fn claim(&self, job: &Key, object: &JobObject, driver: &Driver) -> Answer<Pods> {
        let mut patch = json!({"metadata": {"resourceVersion": driver.version.to_string()}});
        let metadata = object_in(as_object(&mut patch), "metadata");
        if driver.is_unlabelled {
            let selected = self.selected_labels(job, object, driver).await;
            json::extend(metadata, "labels", selected.map_err(|error| error.during("read the driver's Service"))?);
        }
        json::extend(metadata, "labels", driver_labels(self.api, object.name()));
        if driver.owner.is_none() {
            // This comes first, since a driver that has its owner is not claimed again.
            if driver.is_restored && object.job.meta().is_restored {
                self.settle_restore(job, object).await.map_err(|error| error.during("adopt what was restored"))?;
            }
            json::push(metadata, "ownerReferences", owner_reference(self.api, object));
        }
        if object.job.application().is_some_and(|job| job.policy.holds_results) && driver.deletion.is_none() {
            json::push(metadata, "finalizers", RESULT_FINALIZER);
            self.mark_as_ours(&mut patch);
        }
        match self.patch_driver(job, driver, &patch, "take charge of the driver").await {
            // A policy that refuses the labels or the finalizer is the same as one that takes them off.
            Err(EffectError::Api(error)) if error.class == Class::Refused && driver.owner.is_some() => {
                Ok(self.state().pods_of(job))
            }
            answer => answer,
        }
    }

    /// The selector of the driver's Service. Executors reach the driver through that Service, which selects it by all
    /// the labels that Spark gave it.
    async fn selected_labels(
        &self,
        job: &Key,
        object: &JobObject,
        driver: &Driver,
    ) -> Result<BTreeMap<String, String>, ApiError> {
        let attempt = driver.attempt.map(|attempt| attempt.to_string());
        let is_the_drivers = |Service { metadata, spec }: &Service| {
            metadata.is_owned_by(object.uid())
                && metadata.annotations.get(ATTEMPT_ANNOTATION) == attempt.as_ref()
                && spec.selector.contains_key(APP_ID_LABEL)
                && spec.selector.get(ROLE_LABEL).is_some_and(|role| role == "driver")
        };
        let path = Path::collection(SERVICE, Some(&job.namespace)).with("labelSelector", &self.selector_of(job));
        let selector = |service: Service| is_the_drivers(&service).then_some(service.spec.selector);
        Ok(self.client.list_all(&path, selector).await?.1.into_iter().flatten().flatten().collect())
    }

    /// Deletes a restored driver's executors, and adopts its companions. A restore from a backup removes their owner
    /// references, so nothing would ever delete them.
    async fn settle_restore(&self, job: &Key, object: &JobObject) -> Result<(), ApiError> {
        // The driver starts afresh, and makes executors of its own.
        let selector = format!("{},{ROLE_LABEL}=executor", self.selector_of(job));
        let pods = Path::collection(POD, Some(&job.namespace));
        let stray =
            |pod: Metadata| (pod.is_restored() && pod.owner_references.is_empty()).then_some((pod.name, pod.uid));
        for (name, uid) in self.client.search(&pods.clone().with("labelSelector", &selector), stray).await?.1 {
            self.client.remove(&pods.clone().join(&name), &uid).await?;
        }
        for companion in self.search(job, object).await? {
            let owners = [owner_reference(self.api, object)];
            let patch = json!({"metadata": {"uid": companion.uid, "ownerReferences": owners}});
            let path = Path::object(companion.resource, &job.namespace, &companion.name);
            // A companion that cannot be patched is still deleted at the attempt's end.
            match self.client.patch::<IgnoredAny>(&path, Patch::Merge, &patch).await {
                Err(error) if error.class == Class::Transient => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
