//! The everyday commands, which act on jobs with the user's own credentials.

pub mod board;
mod change;
mod follow;
pub mod gather;
mod inspect;
mod list;
mod log_stream;
mod logs;
mod patience;
mod rerun;
mod run;
pub mod session;
mod table;

use std::process::ExitCode;

use anyhow::Result;

use crate::connect::Target;
use crate::output;
use session::Named;

/// Of `run` and `wait`, whose 1 means that the job failed.
const OUTCOME_UNKNOWN: u8 = 2;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Apply a manifest, show the job's states and log, and exit with its outcome
    #[command(after_help = follow::EXIT_STATUSES)]
    Run(run::Arguments),
    /// List the jobs of both APIs, with their outcomes
    #[command(visible_alias = "ls")]
    List(list::Arguments),
    /// Show a job's timeline, pods and events
    Status(inspect::Arguments),
    /// Say what a job is waiting for or died of, and what to change
    Why(inspect::Arguments),
    /// Print or follow the log of a job's driver or of an executor
    Logs(logs::Arguments),
    /// Wait for a job to end, and exit with its outcome
    #[command(after_help = follow::EXIT_STATUSES)]
    Wait(follow::Arguments),
    /// Stop an application for good, and keep its record
    Kill(Named),
    /// Stop a job's pods, or hold it before its start
    Suspend(Named),
    /// Let a suspended job start afresh
    Resume(Named),
    /// Run an application that has ended again
    Rerun(rerun::Arguments),
    /// Start a run of a schedule now
    Trigger(change::TriggerArguments),
}

pub fn run(command: &Command, target: &Target) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Run(arguments) => run::run(arguments, target).await,
            Command::List(arguments) => list::run(arguments, target).await,
            Command::Status(arguments) => inspect::status(arguments, target).await,
            Command::Why(arguments) => inspect::why(arguments, target).await,
            Command::Logs(arguments) => logs::run(arguments, target).await,
            Command::Wait(arguments) => follow::wait(arguments, target).await,
            Command::Kill(job) => change::kill(job, target).await,
            Command::Suspend(job) => change::set_suspended(job, true, target).await,
            Command::Resume(job) => change::set_suspended(job, false, target).await,
            Command::Rerun(arguments) => rerun::run(arguments, target).await,
            Command::Trigger(arguments) => change::trigger(arguments, target).await,
        }
    });
    // A look-up of the server's name may still hang.
    runtime.shutdown_background();
    match result {
        Err(error) if matches!(command, Command::Run(_) | Command::Wait(_)) => {
            output::tell(format_args!("error: {error:#}"));
            Ok(ExitCode::from(OUTCOME_UNKNOWN))
        }
        result => result,
    }
}
