//! Kills, suspends and resumes a job, and triggers a schedule.

use anyhow::{Context, Result, anyhow, bail, ensure};
use firesteel_api::{annotations, kubeflow};
use firesteel_insight::{JobView, Kind};
use firesteel_lifecycle::ConcurrencyPolicy;
use firesteel_objects::RawObject;
use serde_json::{Value, json};

use super::{FoundJob, JobClient, path_of};
use crate::path::Path;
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

    /// Creates a run of a schedule now. Unless it is forced, it respects the schedule's `concurrencyPolicy`.
    pub async fn trigger(&self, schedule: &FoundJob, is_forced: bool) -> Result<FoundJob> {
        schedule.ensure_within_limits()?;
        let kind = Kind::KubeflowApplication;
        let runs = Path::collection(kind.api().resource, Some(&self.namespace));
        let policy = schedule.view.schedule().map(|schedule| schedule.concurrency).unwrap_or_default();
        if policy != ConcurrencyPolicy::Allow && !is_forced {
            let own = runs.clone().with("labelSelector", &schedule.view.selector());
            let listed = self.client.list_all(&own, |run: RawObject| JobView::read(kind, run)).await;
            if let Some(run) = listed.context("cannot list its runs")?.1.iter().find(|run| !run.is_at_rest()) {
                let (name, kill) = (run.name(), self.hint("kill", run));
                bail!(
                    "its run {name} has not ended, and concurrencyPolicy is {policy:?}; wait, pass --force, or run `{kill}`"
                );
            }
        }
        let run = kubeflow::manual_run(&schedule.json);
        let run = run.ok_or_else(|| anyhow!("spec.template is required; give the spec of a run"))?;
        Ok(FoundJob::new(kind, self.client.create(&runs, &run).await.context("cannot create the run")?))
    }

    async fn patch(&self, job: &JobView, mut patch: Value) -> Result<FoundJob> {
        patch["metadata"]["uid"] = job.meta().uid.as_str().into();
        let patched = self.client.patch(&path_of(job), Patch::Merge, &patch).await;
        Ok(FoundJob::new(job.kind, patched.with_context(|| format!("cannot change the {}", job.title()))?))
    }
}
