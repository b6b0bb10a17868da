//! `firesteel run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use firesteel_client::jobs::{FoundJob, JobClient, LogOptions, Start, application_kind};
use firesteel_client::{Tail, Target};
use firesteel_insight::{JobStatus, Report, WhyCause};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::logs::Printer;
use super::{rerun, wait, why};
use crate::files::manifests;
use crate::flags::job::Place;
use crate::flags::timeout::{DetachNotice, Timeout};
use crate::terminal::table::Palette;
use crate::terminal::{output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with one SparkApplication and whatever it needs, such as a ConfigMap; - is standard input
    #[arg(short, long = "filename", value_name = "FILE", required = true)]
    filenames: Vec<PathBuf>,
    /// Replace a job of the same name if it has ended
    #[arg(long)]
    rerun: bool,
    /// Show the job's state changes, but not the driver's log
    #[arg(long)]
    no_logs: bool,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    timeout: Timeout,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let mut documents = Vec::new();
    for path in manifests::expand_folders(arguments.filenames.iter().cloned()) {
        documents.extend(manifests::objects_in(&path)?);
    }
    let (mut jobs, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(|one| application_kind(one).is_some());
    let count = jobs.len();
    let Some((kind, manifest)) = jobs.pop().filter(|_| count == 1).and_then(|job| Some((application_kind(&job)?, job)))
    else {
        bail!(
            "run follows exactly one SparkApplication, and the input has {count}. \
             For a schedule, a cluster, a Connect server or several applications, use `kubectl apply -f FILE`"
        )
    };
    let work = async |notice: &DetachNotice| {
        let mut jobs = arguments.place.connect(target).await?;
        if let Some(own) = manifest["metadata"]["namespace"].as_str().filter(|own| !own.is_empty()) {
            let given = arguments.place.namespace.as_deref().unwrap_or(own);
            ensure!(given == own, "metadata.namespace is {own}, but --namespace is {given}; leave one out");
            jobs.namespace = own.to_owned();
        }
        let job = start(arguments, &jobs, jobs.plan_start(kind, manifest).await?, &others, notice).await?;
        notice.name_job(&jobs, &job.view);
        follow(arguments, &jobs, &job).await
    };
    arguments.timeout.limit(work).await
}

async fn start(
    arguments: &Arguments,
    jobs: &JobClient,
    Start { manifest, foreseen, ended }: Start,
    others: &[Value],
    notice: &DetachNotice,
) -> Result<FoundJob> {
    if let Some(old) = ended.as_ref().filter(|_| !arguments.rerun) {
        let past = if old.has_ended() { format!("has ended: {}", old.status()) } else { "was restored".to_owned() };
        bail!("the {} exists and {past}. Pass --rerun to replace it, or give it another name", old.title());
    }
    let rerun = if ended.is_some() { ", and the old one may be gone" } else { "" };
    notice.set(format!("The {} may or may not have been created{rerun}.", foreseen.title()));
    for other in others {
        jobs.apply(other).await?;
    }
    match ended {
        Some(old) => rerun::replace(jobs, old, manifest).await,
        None => Ok(FoundJob::new(foreseen.kind, jobs.apply(&manifest).await?)),
    }
}

async fn follow(arguments: &Arguments, jobs: &JobClient, job: &FoundJob) -> Result<ExitCode> {
    let what = if job.view.record().is_some() { "exists already, and is updated" } else { "is created" };
    output::tell(format_args!("The {} {what} in the namespace {}.", job.view.title(), jobs.namespace));
    let (ended, mut printer) = (CancellationToken::new(), Printer::default());
    let states = async { progress::show_states(jobs, job).await.inspect(|_| ended.cancel()) };
    let log = async {
        if !arguments.no_logs {
            let read = jobs.follow_drivers(&job.view, &LogOptions::default(), &ended, &mut printer).await;
            if let Err(error) = read.and_then(|()| printer.check()) {
                output::tell(format_args!("warning: {error:#}"));
            }
        }
        Ok(())
    };
    let (last, ()) = tokio::try_join!(states, log)?;
    let status = last.view.status();
    match status {
        JobStatus::Failed => explain_failure(jobs, last, printer.tail).await,
        _ => output::tell(format_args!("{}: {status}", last.view.name())),
    }
    Ok(wait::exit_code(status))
}

async fn explain_failure(jobs: &JobClient, job: FoundJob, tail: Tail) {
    let mut details = jobs.details(job).await;
    // The driver is often gone by now, so the log that was followed is used. Its deletion is not a cause to report.
    details.log = Some(Vec::from(tail.0)).filter(|lines| !lines.is_empty()).or(details.log);
    let mut report = Report::new(&details);
    report.why.retain(|explanation| explanation.cause != WhyCause::DriverTerminating);
    report.gaps.retain(|_| details.log.is_none());
    output::tell_painted(&format!("\n{}", why::explain(&report, Palette::of(&std::io::stderr()))));
}
