//! Starts the job of `run SCRIPT`, which may take the place of the same command's earlier job but of no other.

use anyhow::{Context, Result, bail, ensure};
use firesteel_api::convert::script::ORIGIN;
use firesteel_insight::{JobView, Kind};
use firesteel_objects::Shallow;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object, object_in, text};
use serde_json::Value;

use super::{FoundJob, JobClient};
use crate::error::Class;
use crate::path::Path;

/// Who runs a script, and from where.
pub struct Origin {
    /// `USER@HOST`, with no colon in it.
    pub person: String,
    pub folder: String,
    /// The job's name was chosen, and so means the same job from any folder.
    pub is_named: bool,
}

/// How a script's job comes to run.
pub enum ScriptStart {
    Create,
    /// The same code runs already, with the same arguments and settings.
    Follow(Box<FoundJob>),
    Replace(Box<JobView>),
}

impl Origin {
    fn made(&self, job: &Value) -> bool {
        let mark = text(&job["metadata"]["annotations"][ORIGIN]).split_once(':');
        mark.is_some_and(|(person, folder)| person == self.person && (self.is_named || folder == self.folder))
    }

    pub fn mark(&self, manifest: &mut Value) {
        let mark = format!("{}:{}", self.person, self.folder);
        json::extend(object_in(as_object(manifest), "metadata"), "annotations", [(ORIGIN, mark)]);
    }
}

impl JobClient {
    /// The kind for a new application, and the job that has its name. An API with such a job comes first, since a twin
    /// in the other would make the name ambiguous. Then comes Kubeflow's, if the cluster has it and the user may use it.
    pub async fn choose_api(&self, name: &str) -> Result<(Kind, Option<FoundJob>)> {
        let (mut free, mut denial) = (None, None);
        for kind in
            [Kind::KubeflowApplication, Kind::ApacheApplication].into_iter().filter(|it| self.kinds.contains(it))
        {
            match self.client.get(&Path::object(kind.api().resource, &self.namespace, name)).await {
                Ok(object) => return Ok((kind, Some(FoundJob::new(kind, object)))),
                Err(error) if error.is_of_unserved_path() => {}
                Err(error) if error.class == Class::NotFound => free = free.or(Some(kind)),
                Err(error) if error.class == Class::Persistent => denial = denial.or(Some(error)),
                Err(error) => return Err(error).context(format!("cannot read from {}", self.client.address())),
            }
        }
        match (free, denial) {
            (Some(kind), _) => Ok((kind, None)),
            (None, Some(error)) => Err(error).context("cannot look for the job"),
            (None, None) => bail!(
                "the cluster has no CRD for the job; run `{} crds | {}`",
                self.hints.program,
                self.hints.kubectl("apply -f -")
            ),
        }
    }

    /// Checks the manifest by a dry run and against the job that has its name, before anything is changed.
    /// `replaces_any` allows the replacement of an ended job that has another origin.
    pub async fn plan_script(
        &self,
        (kind, existing): (Kind, Option<FoundJob>),
        manifest: &Value,
        origin: &Origin,
        replaces_any: bool,
    ) -> Result<ScriptStart> {
        let mut trial = manifest.clone();
        if existing.is_some() {
            // The server answers with the spec as it would store it only if the name is free.
            let metadata = object_in(as_object(&mut trial), "metadata");
            metadata.remove("name");
            json::set(metadata, "generateName", "trial-");
        }
        let foreseen = self.client.create::<Shallow>(&self.applications(kind).with("dryRun", "All"), &trial).await;
        let Shallow(foreseen) = foreseen.context("the job would be refused")?;
        let Some(old) = existing else { return Ok(ScriptStart::Create) };

        let (title, status) = (old.view.title(), old.view.status());
        let has_ended = old.view.has_ended() || old.view.awaits_status();
        if !(origin.made(&old.json) || (has_ended && replaces_any)) {
            let maker = match old.json["metadata"]["annotations"][ORIGIN].as_str() {
                Some(other) => format!("was run from {}", quoted(other)),
                None => "was not made by this command".to_owned(),
            };
            let or_replace = if has_ended { ", or pass --rerun to replace it" } else { "" };
            bail!("the {title} exists ({status}), and {maker}. Give yours another name with --name{or_replace}");
        }
        if has_ended {
            return Ok(ScriptStart::Replace(old.view.into()));
        }
        ensure!(
            work_of(&old.json) == work_of(&foreseen),
            "the {title} has not ended ({status}), and has other code or settings. \
             Stop it with `{}` and run this again, or give this run another name with --name",
            self.hint("kill", &old.view)
        );
        Ok(ScriptStart::Follow(old.into()))
    }

    /// Unlike an apply, this cannot change a job that someone else has created meanwhile.
    pub async fn create_application(&self, kind: Kind, manifest: &Value) -> Result<FoundJob> {
        let created = self.client.create(&self.applications(kind), manifest).await;
        Ok(FoundJob::new(kind, created.context("cannot create the job")?))
    }

    fn applications(&self, kind: Kind) -> Path {
        Path::collection(kind.api().resource, Some(&self.namespace)).with("fieldValidation", "Strict")
    }
}

/// What a job runs, which a suspension does not change.
fn work_of(job: &Value) -> Value {
    let mut spec = job["spec"].clone();
    as_object(&mut spec).remove("suspend");
    spec
}
