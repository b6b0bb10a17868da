//! `firesteel rerun`.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use firesteel_client::Target;
use firesteel_client::jobs::{FoundJob, JobClient, JobCode, Replacement, rename_copy};
use firesteel_insight::{JobView, Kind};
use firesteel_objects::yaml;
use serde_json::Value;

use super::run::Handover;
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
    let mut manifest = jobs.manifest_to_rerun(&old)?;
    if let Some(name) = &arguments.new_name {
        // The operator keeps two drivers apart only if their jobs have the same name.
        if old.view.has_ended() && !old.view.is_at_rest() {
            output::tell("Waiting for the old driver to stop.");
            progress::wait_quietly(&jobs, &old, JobView::is_at_rest).await?;
        }
        rename_copy(&mut manifest, name)?;
    }
    let code = jobs.inherit_code(old.view.kind, &old.view.meta().uid, &mut manifest).await?;
    let create = async {
        match arguments.new_name {
            Some(_) => jobs.create_copy(&old.view, &manifest).await,
            None => replace(&jobs, old.view, manifest, code.as_ref()).await,
        }
    };
    let (handover, mut signals) = (Handover::default(), Signals::listen(None)?);
    // A replacement must see the signal first, to print its manifest.
    let new = tokio::select! {
        biased;
        new = handover.start(code.as_ref(), create) => new,
        () = signals.next() => Err(anyhow!("interrupted; the new job may or may not have been created")),
    };
    handover.settle().await;
    let new = new?;
    output::conclude(format!("The {} runs again. Its log: {}", new.view.title(), jobs.hint("logs -f", &new.view)))
}

/// Replaces a job. If that fails, the manifest and its code are printed, since the old job may already be gone.
pub async fn replace(jobs: &JobClient, old: JobView, manifest: Value, code: Option<&JobCode>) -> Result<FoundJob> {
    let replacement = jobs.plan_replacement(old, manifest).await?;
    let mut signals = Signals::listen(None)?;
    let replaced = tokio::select! {
        replaced = replacement.carry_out() => replaced,
        () = signals.next() => Err(anyhow!("interrupted")),
    };
    let Replacement { old, manifest, .. } = replacement;
    if replaced.is_err() {
        output::print(&yaml::write(&Vec::from_iter(
            code.map(|code| code.config_map.clone()).into_iter().chain([manifest]),
        ))?)?;
    }
    replaced.with_context(|| {
        format!("cannot replace the {}; in case it is gone, its manifest is on standard output", old.title())
    })
}
