//! `firesteel wait`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use firesteel_client::Target;
use firesteel_insight::{JobStatus, JobView, Kind};

use crate::flags::job::OneJob;
use crate::flags::timeout::{DetachNotice, Timeout};
use crate::terminal::{output, progress};

/// `run` and `wait` exit with this on an error of their own, since their 1 means that the job failed.
pub const OUTCOME_UNKNOWN: u8 = 2;
pub const EXIT_STATUSES: &str = "Exits 0 if the job succeeded, 1 if it failed or was killed, 2 if that could not be told, \
    124 after --timeout and 130 when interrupted.";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneJob,
    /// Whether to wait for the job to end, or only for it to run
    #[arg(long = "for", value_name = "STAGE", default_value = "end")]
    stage: Stage,
    #[command(flatten)]
    timeout: Timeout,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stage {
    /// Wait until the job has ended, after any retries
    End,
    /// Wait until Spark is running, or the job has ended
    Running,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    arguments.timeout.limit(async |notice| await_stage(arguments, target, notice).await).await
}

async fn await_stage(arguments: &Arguments, target: &Target, notice: &DetachNotice) -> Result<ExitCode> {
    let (jobs, found) = arguments.job.find(target, |kind| kind != Kind::Schedule).await?;
    let (job, for_end) = (&found.view, arguments.stage == Stage::End);
    if for_end && !job.kind.is_application() {
        bail!("the {} has no end to wait for; use --for running", job.title());
    }
    notice.name_job(&jobs, job);
    let is_reached = |job: &JobView| job.has_ended() || (!for_end && job.status() == JobStatus::Running);
    let status = progress::wait_quietly(&jobs, &found, is_reached).await?.view.status();
    output::print(&format!("{}: {status}\n", job.name()))?;
    if status == JobStatus::Failed {
        output::tell(format_args!("For the cause: {}", jobs.hint("why", job)));
    }
    Ok(exit_code(status))
}

pub fn exit_code(status: JobStatus) -> ExitCode {
    if matches!(status, JobStatus::Failed | JobStatus::Killed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
