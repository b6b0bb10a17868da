//! `firesteel logs`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use firesteel_client::jobs::LogOptions;
use firesteel_client::{LogSink, Tail, Target};
use firesteel_insight::{JobView, Kind};
use tokio_util::sync::CancellationToken;

use crate::flags::job::OneJob;
use crate::terminal::{output, progress};
use firesteel_client::Log;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneJob,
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
    let (jobs, found) = arguments.job.find(target, |kind| kind != Kind::Schedule).await?;
    let (job, mut printer) = (&found.view, Printer::default());
    let options = LogOptions { container: arguments.container.clone(), tail: arguments.tail };
    if arguments.follow && arguments.executor.is_none() && job.kind.is_application() && !job.has_ended() {
        let ended = CancellationToken::new();
        let watching = async {
            progress::wait_quietly(&jobs, &found, JobView::has_ended).await?;
            ended.cancel();
            std::future::pending::<Result<()>>().await
        };
        tokio::select! {
            failure = watching => failure?,
            read = jobs.follow_drivers(job, &options, &ended, &mut printer) => read?,
        }
    } else {
        let pod = jobs.choose_pod(job, arguments.executor.as_deref()).await?;
        let (container, why) = (options.container_in(&pod)?, jobs.hint("why", job));
        ensure!(pod.has_log(container), "{container} has not started in {}, so it has no log; see `{why}`", pod.name());
        let mut log = Log::new(&jobs.client, &pod, container, options.tail, &mut printer);
        let read = if arguments.follow { log.follow(&CancellationToken::new()).await } else { log.read_once().await };
        read.with_context(|| format!("cannot read the log of {}", pod.name()))?;
    }
    printer.check().map(|()| ExitCode::SUCCESS)
}
