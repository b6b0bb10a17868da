//! `firesteel trigger`.

mod backfill;

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::Target;
use firesteel_client::jobs::{FoundJob, JobClient};
use firesteel_insight::Kind;
use firesteel_lifecycle::{Moment, time_in};

use super::wait::OUTCOME_UNKNOWN;
use crate::flags::archive::ArchiveFlag;
use crate::flags::job::OneJob;
use crate::flags::timeout::Timeout;
use crate::terminal::output;

const EXIT_STATUSES: &str = "With --from and --to, exits 0 if every tick has succeeded, 1 if any failed, 2 on an error of \
    its own, 124 after --timeout and 130 when interrupted. Repeat the command to carry on.";

#[derive(clap::Args)]
#[command(after_help = EXIT_STATUSES, mut_arg("timeout", |timeout| timeout.requires("from")))]
pub struct Arguments {
    #[command(flatten)]
    schedule: OneJob,
    /// Run one past tick: a date such as 2026-01-31, or a time such as 2026-01-31T02:30. With no offset, it is in the
    /// schedule's zone
    #[arg(long, value_name = "TIME", conflicts_with_all = RANGE_FLAGS)]
    at: Option<Moment>,
    /// Back-fill: run each tick from this date or time on that has not succeeded, and wait for them
    #[arg(long, value_name = "TIME", requires = "to")]
    from: Option<Moment>,
    /// The last date or time of the back-fill, which is included. A range has at most 1000 ticks
    #[arg(long, value_name = "TIME", requires = "from")]
    to: Option<Moment>,
    /// The most ticks of a back-fill to run at once [default: 3, or 1 under Forbid or Replace]
    #[arg(long, value_name = "N", requires = "from", value_parser = clap::value_parser!(u8).range(1..=100))]
    parallel: Option<u8>,
    /// Start no more ticks of a back-fill once one has failed
    #[arg(long, requires = "from")]
    stop_on_failure: bool,
    /// Print each tick of a back-fill and whether it would run, and change nothing
    #[arg(long, requires = "from")]
    dry_run: bool,
    /// Run a tick again that has succeeded, and start the run even if another has not ended, whatever concurrencyPolicy
    /// says. A back-fill ignores that policy only if --parallel is given too
    #[arg(long)]
    force: bool,
    /// Give up on the back-fills that are not complete, so that history limits apply to their runs. This stops no run
    #[arg(long, conflicts_with_all = RANGE_FLAGS, conflicts_with_all = ["at", "force"])]
    abandon: bool,
    #[command(flatten)]
    archive: ArchiveFlag,
    #[command(flatten)]
    timeout: Timeout,
}

const RANGE_FLAGS: [&str; 6] = ["from", "to", "parallel", "stop_on_failure", "dry_run", "timeout"];

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    if let Some(range) = arguments.from.zip(arguments.to) {
        let ended = arguments.timeout.limit(async |notice| backfill::run(arguments, range, target, notice).await).await;
        // Here 1 means that a tick has failed.
        return Ok(ended.unwrap_or_else(|error| {
            output::tell(format_args!("error: {error:#}"));
            ExitCode::from(OUTCOME_UNKNOWN)
        }));
    }
    let (jobs, schedule) = arguments.find(target).await?;
    let title = schedule.view.title();
    if arguments.abandon {
        let count = jobs.abandon_backfills(&schedule.view).await?;
        return output::conclude(format!("Runs of the {title} that are no longer held for a back-fill: {count}."));
    }
    let (name, news) = match arguments.at {
        Some(at) => {
            let mut ticks = jobs.ticks_of(&schedule).await?;
            let run = ticks.run_one(at, arguments.force, arguments.archive.open()?.as_ref()).await?;
            let what = if run.is_new { "is created" } else { "has been started already" };
            (run.name, format!("The run of the {title} for {} {what}", time_in(&ticks.zone, run.tick)))
        }
        None => {
            let run = jobs.trigger(&schedule, arguments.force).await?;
            (run.view.name().to_owned(), format!("A run of the {title} is created"))
        }
    };
    output::tell(format_args!("{news}. Its log: {}", hint(&jobs, "logs -f", &name)));
    output::conclude(name)
}

impl Arguments {
    async fn find(&self, target: &Target) -> Result<(JobClient, FoundJob)> {
        let (mut jobs, schedule) = self.schedule.find(target, |kind| kind == Kind::Schedule).await?;
        jobs.hints.archive_flag = self.archive.for_hints();
        Ok((jobs, schedule))
    }
}

/// The command line that looks at a run.
fn hint(jobs: &JobClient, command: &str, run: &str) -> String {
    jobs.hints.looking(&format!("{command} {run} -n {} --api kubeflow", jobs.namespace))
}
