//! Launches an attempt: creates its companions, and then its driver.

use std::sync::Arc;

use firesteel_api::{JobObject, Launch};
use firesteel_client::{ApiError, Class, Path};
use firesteel_lifecycle::{Driver, MemorySetting, MemoryVerdict, Obstacle, Pods, Workload};
use firesteel_objects::Pod;
use firesteel_objects::json::{self, as_object, object_in, text};
use firesteel_objects::keys::{COMPANIONS_ANNOTATION, INSTANCE_ANNOTATION, SUMMARY_ANNOTATION};
use firesteel_objects::resource::POD;
use serde_json::Value;

use super::answer::{Answer, refused_or};
use super::cached::CachedPod;
use super::context::PassContext;
use super::{Controller, companions, unlabelled};
use crate::cache::Cached;

impl Controller {
    pub(super) async fn launch(
        &self,
        context: &mut PassContext,
        object: &Arc<JobObject>,
        attempt: i64,
        workload: Option<&Workload>,
    ) -> Answer<Pods> {
        let profile = self.profile_of(object).await?;
        let grant = self.grant_for(object, profile.as_ref(), attempt, workload).await?;
        let (mut launch, findings) =
            self.prepare_under(profile, object, grant, move |job, findings| job.launch(attempt, findings)).await?;
        let (pods, left_out) = match self.create_objects(context, object, &mut launch).await {
            Ok(created) => created,
            Err(error) => {
                let message = self.redact(object, Some(launch.driver), error.message).await;
                return Err(refused_or(ApiError { message, ..error }));
            }
        };
        self.warn_of_spec(object, &findings);
        if !left_out.is_empty() {
            self.warn(
                context,
                "CompanionRefused",
                &self.redact(object, Some(launch.driver), left_out.join("; ")).await,
            );
        }
        self.announce_admission(object, workload);
        Ok(pods)
    }

    pub(super) async fn size_retry(&self, object: &Arc<JobObject>, ran_out: MemorySetting) -> Answer<MemoryVerdict> {
        let profile = self.profile_of(object).await?;
        Ok(self.prepare_under(profile, object, None, move |job, _| Ok(job.more_memory(ran_out))).await?.0)
    }

    /// Creates the companions and the driver. Returns the job's pods, and why any optional companion was left out.
    async fn create_objects(
        &self,
        context: &mut PassContext,
        object: &JobObject,
        Launch { companions, driver: pod, summary, .. }: &mut Launch,
    ) -> Result<(Pods, Vec<String>), ApiError> {
        let obstacle = |error: &ApiError| match error.class {
            Class::Refused | Class::NotFound | Class::Persistent => Some(Obstacle::Rejected),
            Class::AlreadyExists => Some(Obstacle::NameTaken),
            Class::Transient => Some(Obstacle::Transient { has_lasted: context.is_out_of_patience }),
            Class::Conflict | Class::Expired | Class::NamespaceTerminating => None,
        };
        let (mut created, mut left_out) = (Vec::new(), Vec::new());
        for companion in &*companions {
            let (resource, name) = (companion.resource, companion.name());
            let ensured = self.ensure_companion(&context.job, object, companion).await;
            match ensured.map_err(|error| error.during(&format!("create {} {name}", resource.kind))) {
                Ok(made) => created.push(made),
                Err(error) if obstacle(&error).is_some_and(|obstacle| companion.need.gives_up(obstacle)) => {
                    left_out.push(format!("{error}; the job runs without it"));
                }
                Err(error) => return Err(error),
            }
        }
        self.mark_as_ours(pod);
        let metadata = object_in(as_object(pod), "metadata");
        json::extend(
            metadata,
            "annotations",
            [(COMPANIONS_ANNOTATION, context.companions.insert(companions::write_list(&created)).clone())],
        );
        let summary = summary.as_ref().map(|summary| summary.given(&created));
        json::extend(metadata, "annotations", summary.map(|summary| (SUMMARY_ANNOTATION, summary.to_string())));
        let pods = self.create_driver(context, pod).await.map_err(|error| error.during("create the driver pod"))?;
        Ok((pods, left_out))
    }

    /// Adds this installation's instance annotation to an object or a patch that sets our finalizer.
    pub(super) fn mark_as_ours(&self, object: &mut Value) {
        let mark = (INSTANCE_ANNOTATION, self.settings().selection.instance.as_str());
        json::extend(object_in(as_object(object), "metadata"), "annotations", [mark]);
    }

    async fn create_driver(&self, context: &PassContext, wanted: &Value) -> Result<Pods, ApiError> {
        let (job, name) = (&context.job, text(&wanted["metadata"]["name"]));
        let pods = Path::collection(POD, Some(&job.namespace));
        let pod: Pod = match self.client.create(&pods, wanted).await {
            Err(error) if error.class == Class::AlreadyExists => self.read_clashing(&pods.join(name)).await?,
            Err(error) if error.class == Class::Transient => {
                // The pod may exist, and a webhook may have taken off the labels by which a list would find it.
                self.state().suspect_unlabelled(job, &Driver { name: name.to_owned(), ..Driver::default() });
                return Err(error);
            }
            created => created?,
        };
        // If the pod has our labels or is owned by the job, the lifecycle adopts it or waits for it to go.
        let cached = CachedPod::observe(self.api, self.settings(), &pod).value;
        let is_labelled = cached.is_some_and(|cached| cached.job() == job && cached.driver().is_some());
        if is_labelled || unlabelled::job_of(self.api, &pod.metadata).as_ref() == Some(job) {
            return Ok(self.learn_pod(job, &pod));
        }
        let message = format!("an unrelated pod is named {name}; waiting for it to go, or for another driver name");
        Err(ApiError::new(Class::AlreadyExists, message))
    }
}
