//! `firesteel rerun`.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use firesteel_client::Target;
use firesteel_client::jobs::{FoundJob, JobClient, Replacement};
use firesteel_insight::{JobView, Kind};
use firesteel_objects::yaml;
use serde_json::Value;

use crate::flags::job::OneJob;
use crate::terminal::signals::Signals;
use crate::terminal::{output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneJob,
    /// Give the new job this name, and keep the old job and its result
    #[arg(long = "as", value_name = "NAME")]
    new_name: Option<String>,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let (jobs, old) = arguments.job.find(target, Kind::is_application).await?;
    let manifest = jobs.manifest_to_rerun(&old)?;
    let new = match &arguments.new_name {
        Some(name) => {
            // The operator keeps two drivers apart only if their jobs have the same name.
            if old.view.has_ended() && !old.view.is_at_rest() {
                output::tell("Waiting for the old driver to stop.");
                progress::wait_quietly(&jobs, &old, JobView::is_at_rest).await?;
            }
            jobs.create_copy(&old.view, manifest, name).await?
        }
        None => replace(&jobs, old.view, manifest).await?,
    };
    output::conclude(format!("The {} runs again. Its log: {}", new.view.title(), jobs.hint("logs -f", &new.view)))
}

/// Replaces a job. If that fails, the manifest is printed, since the old job may already be gone.
pub async fn replace(jobs: &JobClient, old: JobView, manifest: Value) -> Result<FoundJob> {
    let replacement = jobs.plan_replacement(old, manifest).await?;
    let mut signals = Signals::listen(None)?;
    let replaced = tokio::select! {
        replaced = replacement.carry_out() => replaced,
        () = signals.next() => Err(anyhow!("interrupted")),
    };
    let Replacement { old, manifest, .. } = replacement;
    if replaced.is_err() {
        output::print(&yaml::write(&[manifest])?)?;
    }
    replaced.with_context(|| {
        format!("cannot replace the {}; in case it is gone, its manifest is on standard output", old.title())
    })
}
