//! Raises executors' memory limit, through the `resize` subresource of their pods.

use std::sync::Arc;

use firesteel_api::JobObject;
use firesteel_client::{ApiError, Class, Patch, Path};
use firesteel_lifecycle::{ExecutorSize, Miss, Resize, ResizeObstacle, Resized, Symptom};
use firesteel_objects::resource::POD;
use firesteel_objects::{Pod, json, quantity};
use serde_json::json;

use super::Controller;
use super::answer::Answer;
use super::cached::CachedPod;
use crate::cache::Key;

impl Controller {
    pub(super) async fn resize(&self, job: &Key, object: &Arc<JobObject>, resize: &Resize) -> Answer<Resized> {
        let mut missed = Vec::new();
        for executor in &resize.executors {
            let miss = match self.raise_limit(job, executor, resize.limit).await {
                Ok(limit) if limit >= Some(resize.limit) => continue,
                Ok(_) => Miss::Refused(ResizeObstacle::new(Symptom::Policy, "a webhook has undone the change")),
                Err(error) => self.miss(object, executor, error).await?,
            };
            let ends_retry = resize.is_retry && miss != Miss::Stale;
            missed.push((executor.clone(), miss));
            if ends_retry {
                break;
            }
        }
        Ok(Resized { missed, pods: self.state().pods_of(job) })
    }

    /// Returns the limit that the pod then has.
    async fn raise_limit(&self, job: &Key, executor: &ExecutorSize, limit: u64) -> Result<Option<u64>, ApiError> {
        let mut metadata = json::into_object(json!({"uid": executor.uid}));
        metadata.extend(executor.unscheduled_at.map(|at| ("resourceVersion".to_owned(), at.to_string().into())));
        let limits = json!({"memory": quantity::write(u128::from(limit) * 1000)});
        let container = json!({"name": executor.container, "resources": {"limits": limits}});
        let patch = json!({"metadata": metadata, "spec": {"containers": [container]}});
        let path = Path::object(POD, &job.namespace, &executor.name).join("resize");
        let pod: Pod = self.client.patch(&path, Patch::Strategic, &patch).await?;
        let mut state = self.state();
        if let Some(change) = state.pods.learn(CachedPod::observe_written(self.api, self.settings(), &pod)) {
            state.remember_change(&change);
        }
        Ok(ExecutorSize::limit_of(&pod))
    }

    async fn miss(&self, object: &Arc<JobObject>, executor: &ExecutorSize, error: ApiError) -> Answer<Miss> {
        let symptom = match error.class {
            Class::NotFound if error.is_of_unserved_path() => Symptom::NoResize,
            Class::NotFound | Class::NamespaceTerminating => return Ok(Miss::Stale),
            Class::Conflict if executor.unscheduled_at.is_some() => return Ok(Miss::Stale),
            Class::Persistent if error.code == Some(403) => Symptom::Forbidden,
            Class::Refused => error.symptom.unwrap_or(Symptom::Policy),
            // A conflict may be a race for a ResourceQuota, so a retry may succeed.
            class => {
                let class = if class == Class::Conflict { Class::Transient } else { class };
                return Err(ApiError { class, ..error }.during("raise an executor's memory limit").into());
            }
        };
        Ok(Miss::Refused(ResizeObstacle::new(symptom, &self.redact(object, None, error.message).await)))
    }
}
