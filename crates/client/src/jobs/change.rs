//! Kills, suspends and resumes a job.

use anyhow::{Context, Result, bail, ensure};
use firesteel_api::annotations;
use firesteel_insight::JobView;
use serde_json::{Value, json};

use super::{FoundJob, JobClient, path_of};
use crate::verbs::Patch;

impl JobClient {
    /// Sets the annotation that makes the operator kill an application. It does not wait for the operator to act.
    pub async fn mark_killed(&self, mut job: FoundJob) -> Result<FoundJob> {
        // The annotation names a generation, so it is set again if the spec was edited meanwhile.
        for _ in 0..3 {
            let mark = json!({annotations::KILL: job.view.meta().generation.to_string()});
            job = self.patch(&job.view, json!({"metadata": {"annotations": mark}})).await?;
            if job.view.is_killed() {
                break;
            }
        }
        Ok(job)
    }

    /// Sets `spec.suspend`, and returns whether that changed anything.
    pub async fn set_suspended(&self, job: &JobView, is_wanted: bool) -> Result<bool> {
        if job.kind.is_application() && job.has_ended() {
            bail!("the {} has ended: {}. `{}` runs it again", job.title(), job.status(), self.hint("rerun", job));
        }
        if job.meta().is_suspended == is_wanted {
            return Ok(false);
        }
        let patched = self.patch(job, json!({"spec": {"suspend": is_wanted}})).await?;
        ensure!(
            patched.view.meta().is_suspended == is_wanted,
            "the installed CRD has no spec.suspend, so nothing changed; run `{} crds | {}`",
            self.hints.program,
            self.hints.kubectl("apply -f -")
        );
        Ok(true)
    }

    async fn patch(&self, job: &JobView, mut patch: Value) -> Result<FoundJob> {
        patch["metadata"]["uid"] = job.meta().uid.as_str().into();
        let patched = self.client.patch(&path_of(job), Patch::Merge, &patch).await;
        Ok(FoundJob::new(job.kind, patched.with_context(|| format!("cannot change the {}", job.title()))?))
    }
}
