//! `firesteel open`.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use firesteel_client::Target;
use firesteel_client::forward::{Forwarding, News};
use firesteel_client::history::{History, Subject, Wanted};
use firesteel_client::jobs::{FoundJob, JobClient};
use firesteel_insight::{Hints, JobDetails, JobStatus, JobView, Kind, Overview, Report};
use firesteel_objects::text::one_line;
use jiff::Timestamp;

use crate::flags::job::OneAttempt;
use crate::flags::timeout::{DetachNotice, Timeout};
use crate::terminal::output::{self, tell};
use crate::terminal::signals::Signals;

pub const AFTER_HELP: &str = "The address is printed alone on standard output, once Spark answers there. \
    --timeout limits only the wait for that.";
/// A page makes dozens of requests, which would all fail alike.
const BETWEEN_WARNINGS: Duration = Duration::from_secs(5);
const LONGEST_WARNING: usize = 600;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneAttempt,
    /// The port to listen on at 127.0.0.1; 0 picks a free one [default: the job's own if it is free, or else any]
    #[arg(short, long)]
    port: Option<u16>,
    /// The address of a Spark History Server, to link a finished job's page there
    #[arg(long, value_name = "URL", env = "FIRESTEEL_HISTORY_URL", hide_env_values = true)]
    history_url: Option<String>,
    #[command(flatten)]
    timeout: Timeout,
}

/// A job that is being forwarded, and what has been said of it.
struct Visit<'a> {
    arguments: &'a Arguments,
    jobs: JobClient,
    job: JobView,
    forwarding: Forwarding,
    has_opened: bool,
    last_wait: String,
    last_warning: Option<Instant>,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let (mut signals, mut opened) = (Signals::listen(None)?, None);
    let begin = async |notice: &DetachNotice| {
        opened = open(arguments, target, notice).await?;
        Ok(ExitCode::SUCCESS)
    };
    let status = arguments.timeout.limit(begin).await?;
    let Some(mut visit) = opened else { return Ok(status) };
    // Ctrl-C is how a forwarding is meant to end.
    tokio::select! { ended = visit.stay() => ended?, () = signals.next() => {} }
    Ok(ExitCode::SUCCESS)
}

/// Prints the address. Returns `None` if that is a History Server's, so that there is nothing to forward.
async fn open<'a>(arguments: &'a Arguments, target: &Target, notice: &DetachNotice) -> Result<Option<Visit<'a>>> {
    let (mut history, wanted) = arguments.job.open(target).await?;
    let subject = choose(&mut history, &wanted).await?;
    let is_current = |live: &FoundJob| wanted.attempt.is_none_or(|number| number == live.view.attempt().unwrap_or(1));
    let Some((job, jobs)) = subject.live.clone().filter(is_current).zip(history.cluster.clone()) else {
        let details = history.details(subject, wanted.since).await?;
        details.gaps.iter().for_each(|gap| tell(format_args!("warning: {}", gap.text)));
        return arguments.print_link(details).map(|()| None);
    };
    if job.view.has_ended() {
        return arguments.print_link(details_of(job, &jobs.hints)).map(|()| None);
    }
    let view = job.view.clone();
    let forwarding = Forwarding::start(jobs.clone(), job, arguments.port).await?;
    let (has_opened, last_wait, last_warning) = Default::default();
    let mut visit = Visit { arguments, jobs, job: view, forwarding, has_opened, last_wait, last_warning };
    while !visit.has_opened {
        match visit.forwarding.next().await? {
            News::Ended(job) => return arguments.print_link(details_of(*job, &visit.jobs.hints)).map(|()| None),
            news => visit.show(news)?,
        }
        notice.name_job(&visit.jobs, &visit.job);
    }
    Ok(Some(visit))
}

/// A schedule stands for its newest run that is under way, or else for its last one.
async fn choose(history: &mut History, wanted: &Wanted) -> Result<Subject> {
    let subject = history.find(wanted).await?;
    let Some(schedule) = subject.live.as_ref().filter(|job| job.view.kind == Kind::Schedule) else {
        return Ok(subject);
    };
    let mut runs = Vec::new();
    if let Some(jobs) = &history.cluster {
        runs = jobs.runs(&schedule.view).await.context("cannot list its runs")?;
    }
    let trigger = history.hints.for_job("trigger", &schedule.view);
    let (name, run) = match runs.iter().find(|run| !run.view.has_ended()).map(|run| &run.view) {
        Some(run) => {
            let name = format!("{}/{}", run.kind.full_name(), run.name());
            (run.name().to_owned(), history.find(&Wanted { name, ..Wanted::default() }).await?)
        }
        None => {
            let last = history.last_run(schedule, wanted.since).await;
            last.with_context(|| format!("no run is under way; `{trigger}` starts one"))?
        }
    };
    tell(format_args!("The latest run of the {} is {name}.", schedule.view.title()));
    Ok(run)
}

fn details_of(job: FoundJob, hints: &Hints) -> JobDetails {
    JobDetails { hints: hints.clone(), ..JobDetails::new(job.view.kind, job.json, Timestamp::now()) }
}

impl Arguments {
    fn print_link(&self, details: JobDetails) -> Result<()> {
        let ending = ending(&details);
        let link = self.link(details)?;
        tell(format_args!("The {ending}. This is its page in the History Server:"));
        output::print(&format!("{}\n", output::harmless(&link)))
    }

    fn link(&self, details: JobDetails) -> Result<String> {
        let (ending, why) = (ending(&details), details.hints.for_job("why", &details.job));
        ensure!(details.job.kind != Kind::Schedule, "the {} is gone; name one of its runs", details.job.title());
        let history_url = self.history_url.clone().filter(|url| !url.trim().is_empty());
        let has_server = history_url.is_some();
        let report = Report::new(&JobDetails { history_url, ..details });
        match (report.history_url, report.overview.application_id) {
            (Some(link), _) => Ok(link),
            (None, Some(id)) if !has_server => bail!(
                "the {ending}, and its UI is gone. For its page in a Spark History Server, where it is {id}, set \
                 FIRESTEEL_HISTORY_URL or --history-url to that server's address. The job needs spark.eventLog.enabled"
            ),
            (None, _) => bail!("the {ending}, and has no Spark application to show; `{why}` says why"),
        }
    }
}

fn ending(details: &JobDetails) -> String {
    let attempt = details.job.attempt().filter(|_| details.is_past).map(|number| format!(" attempt {number}"));
    format!("{} has ended{} ({})", details.job.title(), attempt.unwrap_or_default(), details.overview().status)
}

impl Visit<'_> {
    async fn stay(&mut self) -> Result<()> {
        let job = loop {
            match self.forwarding.next().await? {
                News::Ended(job) => break *job,
                news => self.show(news)?,
            }
        };
        let details = details_of(job, &self.jobs.hints);
        let ending = ending(&details);
        let link = self.arguments.link(details).map(|link| format!(" Its history: {link}"));
        tell(format_args!("The {ending}.{}", link.unwrap_or_default()));
        Ok(())
    }

    fn show(&mut self, news: News) -> Result<()> {
        match news {
            // Once a pod has stopped, the status says Running until the operator has seen that too.
            News::Waiting(job) if self.has_opened && job.status() == JobStatus::Running => {}
            News::Waiting(job) => {
                let Overview { status, mut message, .. } = Overview::new(&job, None);
                if status == JobStatus::Suspended {
                    message = format!("`{}` starts it.", self.jobs.hint("resume", &job));
                }
                self.say_once(format!("Waiting for the {} to run ({status}). {message}", job.title()));
            }
            News::Unserved => {
                tell(format_args!("No operator has served it yet; see `{}`.", self.jobs.hint("why", &self.job)))
            }
            News::NotListening { pod, port } => {
                self.say_once(format!("Waiting for Spark to answer on port {port} of the pod {pod}."));
            }
            News::Open { pod, address, ui } => {
                if !std::mem::replace(&mut self.has_opened, true) {
                    output::print(&format!("{address}\n"))?;
                }
                let ui = ui.map(|ui| format!(" Its UI is at {ui}")).unwrap_or_default();
                self.say_once(format!("Forwarding {address} to the pod {pod} until Ctrl-C.{ui}"));
            }
            News::Lost { pod } => self.say_once(format!("Spark has stopped in the pod {pod}.")),
            News::Trouble(error) if self.last_warning.is_none_or(|at| at.elapsed() >= BETWEEN_WARNINGS) => {
                self.last_warning = Some(Instant::now());
                tell(format_args!("warning: {}", one_line(&error.message, LONGEST_WARNING)));
            }
            News::Trouble(_) | News::Ended(_) => {}
        }
        Ok(())
    }

    fn say_once(&mut self, line: String) {
        if line != self.last_wait {
            tell(line.trim_end());
            self.last_wait = line;
        }
    }
}
