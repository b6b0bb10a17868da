//! `firesteel trigger`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::Target;
use firesteel_insight::Kind;

use crate::flags::job::OneJob;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    schedule: OneJob,
    /// Start the run even if another has not ended, whatever concurrencyPolicy says
    #[arg(long)]
    force: bool,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let (jobs, schedule) = arguments.schedule.find(target, |kind| kind == Kind::Schedule).await?;
    let run = jobs.trigger(&schedule, arguments.force).await?.view;
    output::tell(format_args!(
        "A run of the {} is created. Its log: {}",
        schedule.view.title(),
        jobs.hint("logs -f", &run)
    ));
    output::conclude(run.name())
}
