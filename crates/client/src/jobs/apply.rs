//! Starts an application from its manifest, with whatever other objects it needs.

use anyhow::{Context, Result, anyhow, bail};
use firesteel_insight::{JobView, Kind};
use firesteel_objects::Shallow;
use firesteel_objects::json::{self, as_object, object_in, text};
use firesteel_objects::resource::resource;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use serde_json::Value;

use super::rerun::strip_server_fields;
use super::{FoundJob, JobClient, path_of};
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::verbs::Patch;

/// A manifest that has passed a dry run.
pub struct Start {
    pub manifest: Value,
    /// The job as the API server would store it.
    pub foreseen: JobView,
    /// An existing job of the same name that will not run again, and so must be replaced.
    pub ended: Option<JobView>,
}

/// Returns `None` unless the document is a SparkApplication of either API.
pub fn application_kind(document: &Value) -> Option<Kind> {
    let describes = |kind: &Kind| kind.api().resource.describes(text(&document["apiVersion"]), text(&document["kind"]));
    Kind::ALL.into_iter().filter(|kind| kind.is_application()).find(describes)
}

impl JobClient {
    /// Checks the manifest by a dry run and against any job of the same name, before anything is changed.
    pub async fn plan_start(&self, kind: Kind, mut manifest: Value) -> Result<Start> {
        // The finalizers of an object that was read from a cluster are not the user's own.
        let is_written = manifest["metadata"]["uid"].is_null();
        let finalizers = manifest["metadata"].get("finalizers").filter(|_| is_written).cloned();
        strip_server_fields(&mut manifest);
        json::extend(as_object(&mut manifest), "metadata", finalizers.map(|all| ("finalizers", all)));

        let foreseen = FoundJob::new(kind, self.send_apply(&manifest, true).await?);
        let existing = self.client.find(&path_of(&foreseen.view)).await.context("cannot look for the job")?;
        let existing = existing.map(|object| FoundJob::new(kind, object));
        if let Some(old) = existing.as_ref().filter(|old| old.json["spec"] != foreseen.json["spec"])
            && old.view.outlasts_edits()
        {
            bail!(
                "the {} runs with another spec, and its driver would not get this one. \
                 Wait for its end or run `{}`, and then pass --rerun",
                old.view.title(),
                self.hint("kill", &old.view)
            );
        }
        let ended = existing.map(|old| old.view).filter(|old| old.has_ended() || old.awaits_status());
        Ok(Start { manifest, foreseen: foreseen.view, ended })
    }

    /// Applies an object of any kind with server-side apply. An object with only a `generateName` is created instead.
    pub async fn apply(&self, object: &Value) -> Result<Shallow> {
        self.send_apply(object, false).await
    }

    async fn send_apply(&self, object: &Value, is_dry_run: bool) -> Result<Shallow> {
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        let applied = async {
            let (collection, mut object) = (self.discover(object).await?, object.clone());
            let metadata = object_in(as_object(&mut object), "metadata");
            if metadata.get("namespace").is_some_and(|own| text(own).is_empty()) {
                json::set(metadata, "namespace", self.namespace.as_str());
            }
            let path =
                if name.is_empty() { collection } else { collection.join(name) }.with("fieldValidation", "Strict");
            let path = if is_dry_run { path.with("dryRun", "All") } else { path };
            match name.is_empty() {
                true => self.client.create(&path, &object).await,
                false => self.client.patch(&path, Patch::Apply, &object).await,
            }
        };
        let advice = |error: ApiError| match error.message.contains("typed patch object") {
            true => anyhow!("{error}. `{} validate FILE` names each field that is wrong", self.hints.program),
            false => error.into(),
        };
        applied.await.map_err(advice).with_context(|| format!("cannot apply the {kind} {name}"))
    }

    /// Asks the API server in which collection an object of this kind belongs.
    async fn discover(&self, object: &Value) -> Result<Path, ApiError> {
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let served = self.client.find::<APIResourceList>(&Path::group(api_version)).await?.unwrap_or_default();
        let unknown =
            || ApiError::new(Class::NotFound, format!("the cluster has no {kind} in {api_version}; install its CRD"));
        let found =
            served.resources.iter().find(|one| one.kind == kind && !one.name.contains('/')).ok_or_else(unknown)?;
        let own = Some(text(&object["metadata"]["namespace"])).filter(|own| !own.is_empty());
        let namespace = own.or(Some(&self.namespace)).filter(|_| found.namespaced);
        // `Resource` needs static strings. This leaks only a few bytes for each object of one command.
        let keep = |word: &str| &*word.to_owned().leak();
        Ok(Path::collection(resource(keep(api_version), keep(kind), keep(&found.name)), namespace))
    }
}
