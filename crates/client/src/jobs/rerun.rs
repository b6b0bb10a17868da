//! Runs an application again: as a new job that takes its place, or as a copy beside it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use firesteel_api::convert::code;
use firesteel_api::convert::script::ORIGIN;
use firesteel_api::{RESTORE_LABELS, annotations};
use firesteel_insight::JobView;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object, object_in, text};
use firesteel_objects::{Shallow, names};
use firesteel_spark::driver::POD_NAME_KEY;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{FoundJob, JobClient, collection_of, path_of};
use crate::backoff::Backoff;
use crate::client::Client;
use crate::error::{ApiError, Class};

/// This allows for the old object's finalizers, and for a connection that is lost in between.
const REPLACEMENT_TIMEOUT: Duration = Duration::from_secs(60);

/// A new job that the API server would accept in the place of an old one.
pub struct Replacement {
    client: Client,
    pub old: JobView,
    /// The new job's manifest. If the replacement fails after the old job is deleted, this is the only copy.
    pub manifest: Value,
}

impl JobClient {
    /// The manifest that runs an application again. The application must have ended, or have been restored from a
    /// backup without its status.
    pub fn manifest_to_rerun(&self, old: &FoundJob) -> Result<Value> {
        let (job, kill) = (&old.view, self.hint("kill", &old.view));
        let may_rerun = job.has_ended() || job.awaits_status();
        ensure!(may_rerun, "the {} has not ended: {}. Wait for it, or run `{kill}`", job.title(), job.status());
        old.ensure_within_limits()?;
        let mut manifest = old.json.clone();
        strip_server_fields(&mut manifest);
        object_in(as_object(&mut manifest), "spec").remove("suspend");
        // A tick's run that someone repeats is no longer the timetable's own.
        let marks = manifest.pointer_mut("/metadata/annotations").map(as_object);
        if let Some(marks) = marks.filter(|marks| marks.contains_key(annotations::TICK)) {
            json::set(marks, annotations::TRIGGERED, "true");
        }
        Ok(manifest)
    }

    /// Creates a job that has been through [`rename_copy`], and leaves the old one as it is.
    pub async fn create_copy(&self, old: &JobView, manifest: &Value) -> Result<FoundJob> {
        let created = self.client.create(&collection_of(old), manifest).await;
        let name = text(&manifest["metadata"]["name"]);
        Ok(FoundJob::new(old.kind, created.with_context(|| format!("cannot create {name}"))?))
    }

    /// Checks by a dry run that the new job can be created. It changes nothing yet.
    pub async fn plan_replacement(&self, old: JobView, mut manifest: Value) -> Result<Replacement> {
        json::set(as_object(&mut manifest), "apiVersion", old.kind.api().resource.api_version);
        match self.client.create::<IgnoredAny>(&collection_of(&old).with("dryRun", "All"), &manifest).await {
            Err(error) if error.class != Class::AlreadyExists => {
                Err(error).context("the new job would be refused, so the old one is left as it is")
            }
            _ => Ok(Replacement { client: self.client.clone(), old, manifest }),
        }
    }
}

impl Replacement {
    /// Deletes the old job, and creates the new one once that is gone.
    pub async fn carry_out(&self) -> Result<FoundJob> {
        let replacing = async {
            let mut backoff = Backoff::default();
            loop {
                match self.take_step().await {
                    Ok(Some(object)) => return Ok(FoundJob::new(self.old.kind, object)),
                    Err(error) if error.class != Class::Transient => return Err(anyhow!(error)),
                    _ => tokio::time::sleep(backoff.next(Duration::from_millis(100), Duration::from_secs(2))).await,
                }
            }
        };
        let replaced = tokio::time::timeout(REPLACEMENT_TIMEOUT, replacing).await;
        replaced.map_err(|_| anyhow!("the old one has not gone, or the cluster does not answer"))?
    }

    /// Returns the new job once it exists. It is safe to repeat after a lost reply.
    async fn take_step(&self) -> Result<Option<Shallow>, ApiError> {
        let (client, path, uid) = (&self.client, path_of(&self.old), &self.old.meta().uid);
        match client.find::<Shallow>(&path).await? {
            Some(found) if text(&found.0["metadata"]["uid"]) == uid => client.remove(&path, uid).await.map(|()| None),
            Some(successor) if is_made_from(&successor.0, &self.manifest) => Ok(Some(successor)),
            Some(_) => Err(ApiError::new(Class::AlreadyExists, "another job has taken its name meanwhile")),
            None => client.create(&collection_of(&self.old), &self.manifest).await.map(Some),
        }
    }
}

/// Whether a job is this manifest's, as far as a script's origin and code tell. The server may have changed the rest.
fn is_made_from(job: &Value, manifest: &Value) -> bool {
    let origin = |object: &Value| object["metadata"]["annotations"][ORIGIN].clone();
    origin(job) == origin(manifest) && code::mounted(job) == code::mounted(manifest)
}

/// Gives a manifest another name, and removes what belongs to the old one.
pub fn rename_copy(manifest: &mut Value, name: &str) -> Result<()> {
    ensure!(names::is_subdomain(name), "cannot create {}: a name has only a-z, digits, dashes and dots", quoted(name));
    for (parent, key) in
        [("/spec/driver", "podName"), ("/spec/sparkConf", POD_NAME_KEY), ("/metadata/annotations", ORIGIN)]
    {
        manifest.pointer_mut(parent).map(|parent| as_object(parent).remove(key));
    }
    json::extend(as_object(manifest), "metadata", [("name", name)]);
    Ok(())
}

/// Removes from an object everything that the cluster added to its manifest.
pub(super) fn strip_server_fields(object: &mut Value) {
    let object = as_object(object);
    object.remove("status");
    let metadata = object_in(object, "metadata");
    let kept = ["name", "generateName", "namespace", "labels", "annotations", "ownerReferences"];
    metadata.retain(|field, _| kept.contains(&field.as_str()));
    metadata.get_mut("annotations").and_then(Value::as_object_mut).map(|all| all.remove(annotations::KILL));
    let labels = metadata.get_mut("labels").and_then(Value::as_object_mut);
    labels.into_iter().for_each(|labels| labels.retain(|key, _| !RESTORE_LABELS.contains(&key.as_str())));
    // Setting `blockOwnerDeletion` needs a permission that few users have.
    let owners = metadata.get_mut("ownerReferences").and_then(Value::as_array_mut);
    owners.into_iter().flatten().for_each(|owner| drop(as_object(owner).remove("blockOwnerDeletion")));
}
