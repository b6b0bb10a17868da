//! The ConfigMap with a job's code, which must be there before the driver and go with the job.
//!
//! An owner reference needs the job's UID. So the ConfigMap is first applied with no owner, which also saves it from
//! the deletion of an earlier job with the same code, and is applied again once the job exists.

use anyhow::{Context, Result};
use firesteel_api::convert::code;
use firesteel_insight::Kind;
use firesteel_objects::Shallow;
use firesteel_objects::json::{items, text};
use firesteel_objects::resource::CONFIG_MAP;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{FoundJob, JobClient};
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::verbs::Patch;

#[derive(Clone)]
pub struct JobCode {
    client: Client,
    /// It has no owner.
    pub config_map: Value,
    path: Path,
    kind: Kind,
    job_path: Path,
}

impl JobClient {
    /// Ties a ConfigMap to the job of this manifest, which need not exist yet. It makes no request.
    pub fn code_for(&self, kind: Kind, manifest: &Value, config_map: Value) -> JobCode {
        let path =
            |resource, object: &Value| Path::object(resource, &self.namespace, text(&object["metadata"]["name"]));
        let (path, job_path) = (path(CONFIG_MAP, &config_map), path(kind.api().resource, manifest));
        JobCode { client: self.client.clone(), config_map, path, kind, job_path }
    }

    /// The code that `manifest` mounts, if the deletion of the job with this UID would take it away. The manifest gets
    /// a ConfigMap of its own name.
    pub async fn inherit_code(&self, kind: Kind, old_uid: &str, manifest: &mut Value) -> Result<Option<JobCode>> {
        let Some(name) = code::mounted(manifest) else { return Ok(None) };
        let found = self.client.find::<Value>(&Path::object(CONFIG_MAP, &self.namespace, name)).await;
        let found = found.with_context(|| format!("cannot read the job's code in the ConfigMap {name}"))?;
        let found = found.with_context(|| {
            format!("the ConfigMap {name} with the job's code is gone; send it again with `{} run`", self.hints.program)
        })?;
        let is_inherited = items(&found["metadata"]["ownerReferences"]).iter().any(|owner| owner["uid"] == old_uid);
        Ok(is_inherited.then(|| {
            let config_map = code::config_map_of(manifest, &found);
            code::rename(manifest, &config_map);
            self.code_for(kind, manifest, config_map)
        }))
    }
}

impl JobCode {
    pub fn name(&self) -> &str {
        text(&self.config_map["metadata"]["name"])
    }

    /// Puts the code in place. Unless this is refused, [`Self::settle`] must follow, whatever becomes of the job.
    pub async fn place(&self) -> Result<(), ApiError> {
        self.apply(&self.config_map).await
    }

    /// Gives the code to the job that mounts it, or deletes it if there is none. It is safe to repeat.
    pub async fn settle(&self) -> Result<(), ApiError> {
        if self.hand_to_job().await? {
            return Ok(());
        }
        match self.client.delete::<IgnoredAny>(&self.path, &json!({})).await {
            Err(error) if error.class != Class::NotFound => Err(error),
            // A create that was under way, ours or another command's, may have landed meanwhile.
            _ => self.hand_to_job().await.map(drop),
        }
    }

    async fn hand_to_job(&self) -> Result<bool, ApiError> {
        let job = self.client.find::<Shallow>(&self.job_path).await?.map(|job| FoundJob::new(self.kind, job));
        let Some(FoundJob { view, .. }) = job.filter(|job| code::mounted(&job.json) == Some(self.name())) else {
            return Ok(false);
        };
        let (resource, mut owned) = (self.kind.api().resource, self.config_map.clone());
        owned["metadata"]["ownerReferences"] = json!([{"apiVersion": resource.api_version, "kind": resource.kind, "name": view.name(), "uid": view.meta().uid}]);
        self.apply(&owned).await.map(|()| true)
    }

    async fn apply(&self, config_map: &Value) -> Result<(), ApiError> {
        self.client.patch::<IgnoredAny>(&self.path, Patch::Apply, config_map).await.map(drop)
    }
}
