//! `firesteel logs`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::jobs::{FoundJob, JobClient, LogOptions};
use firesteel_client::{LogSink, Tail, Target};
use firesteel_insight::attempt::short_uid;
use firesteel_insight::{JobView, Kind};
use tokio_util::sync::CancellationToken;

use crate::flags::job::OneAttempt;
use crate::terminal::{output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneAttempt,
    /// Follow the log until the job ends, waiting for each attempt's driver
    #[arg(short, long)]
    follow: bool,
    /// Show the log of this executor or worker, given by its number or its pod's name
    #[arg(short, long, value_name = "ID")]
    executor: Option<String>,
    /// Show the log of this container, such as a sidecar or an init container [default: Spark's container]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,
    /// Start this many lines before the end of the log
    #[arg(long, value_name = "LINES")]
    tail: Option<usize>,
}

/// Prints a log, and remembers its last lines.
#[derive(Default)]
pub struct Printer {
    pub tail: Tail,
    /// The error that stopped the printing. A closed pipe is not an error.
    error: Option<anyhow::Error>,
}

impl LogSink for Printer {
    fn take(&mut self, lines: &[String]) -> bool {
        self.tail.take(lines);
        let is_read = output::print_to_reader(&output::harmless(&(lines.join("\n") + "\n")));
        is_read.map_err(|error| self.error = Some(error)).unwrap_or(false)
    }

    fn warn(&mut self, problem: &str) {
        output::tell(format_args!("warning: {problem}"));
    }

    fn begin_driver(&mut self) {
        self.tail.begin_driver();
    }
}

impl Printer {
    /// Fails if a line could not be printed.
    pub fn check(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let (mut history, wanted) = arguments.job.open(target).await?;
    let (mut subject, mut printer) = (history.find(&wanted).await?, Printer::default());
    if let Some(schedule) = subject.present().filter(|job| job.view.kind == Kind::Schedule) {
        let (name, run) = history.last_run(schedule, wanted.since).await?;
        output::tell(format_args!("This is the log of the last run, {name}."));
        subject = run;
    }
    let options = LogOptions { container: arguments.container.clone(), tail: arguments.tail };
    let is_under_way = |job: &&FoundJob| job.view.kind.is_application() && !job.view.has_ended();
    let followed = subject.present().filter(is_under_way).filter(|_| arguments.follow && arguments.executor.is_none());
    if let Some((found, jobs)) = followed.zip(history.cluster.as_ref()) {
        follow_drivers(jobs, found, &options, &mut printer).await?;
    } else {
        let source = history.log_source(&subject, arguments.executor.as_deref(), &options).await?;
        history.gaps.iter().for_each(|gap| printer.warn(gap));
        if let Some(attempt) = subject.among_namesakes() {
            let uid = short_uid(&attempt.uid);
            output::tell(format_args!(
                "Several jobs have had this name. This is the log of --uid {uid}; status lists the others."
            ));
        }
        source.read(arguments.follow, &options, &mut printer).await?;
    }
    printer.check().map(|()| ExitCode::SUCCESS)
}

async fn follow_drivers(jobs: &JobClient, found: &FoundJob, options: &LogOptions, printer: &mut Printer) -> Result<()> {
    let ended = CancellationToken::new();
    let watching = async {
        progress::wait_quietly(jobs, found, JobView::has_ended).await?;
        ended.cancel();
        std::future::pending().await
    };
    tokio::select! {
        failure = watching => failure,
        read = jobs.follow_drivers(&found.view, options, &ended, printer) => read,
    }
}
