//! `firesteel status`, and what it shares with `firesteel why`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::Target;
use firesteel_insight::attempt::{AttemptRecord, short_uid};
use firesteel_insight::{AttemptLine, JobDetails, Kind, Overview, Report, span};
use firesteel_lifecycle::words;
use firesteel_objects::yaml;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::flags::format::Format;
use crate::flags::job::OneAttempt;
use crate::terminal::output;
use crate::terminal::table::{Cell, Palette, Style, Table, local_time};

const TIME: &str = "%F %T";
const PODS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneAttempt,
    /// The address of a Spark History Server, to link the attempt's page there
    #[arg(long, value_name = "URL", env = "FIRESTEEL_HISTORY_URL", hide_env_values = true)]
    history_url: Option<String>,
    /// The output format; for status, wide shows every pod and every event [default: text]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let is_wide = arguments.output == Some(Format::Wide);
    show(arguments, target, |key| key != "log", |report| describe(report, is_wide)).await
}

/// `is_kept` picks the fields of the JSON and YAML forms.
pub async fn show(
    arguments: &Arguments,
    target: &Target,
    is_kept: impl Fn(&str) -> bool,
    as_text: impl Fn(&Report) -> String,
) -> Result<ExitCode> {
    let (mut history, wanted) = arguments.job.open(target).await?;
    let subject = history.find(&wanted).await?;
    let history_url = arguments.history_url.clone().filter(|url| !url.is_empty());
    let report = Report::new(&JobDetails { history_url, ..history.details(subject, wanted.since).await? });
    let mut fields = firesteel_objects::json::into_object(json!(report));
    fields.retain(|key, _| is_kept(key));
    output::print(&match arguments.output {
        Some(Format::Json) => format!("{:#}\n", Value::from(fields)),
        Some(Format::Yaml) => yaml::write(&[fields.into()])?,
        Some(Format::Wide) | None => as_text(&report),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn heading(report: &Report, palette: Palette) -> String {
    let job = &report.overview;
    let (name, status) =
        (palette.paint(Style::Bold, &job.name), palette.paint(job.status.into(), &job.status.to_string()));
    let attempt =
        report.attempt.filter(|_| job.archived || job.state.is_none()).map(|number| format!(", attempt {number}"));
    let source = if job.archived { format!(", from the archive (UID {})", short_uid(&job.uid)) } else { String::new() };
    let place = palette.paint(Style::Plain, &job.namespace);
    format!("{name} ({} {} in {place}){}{source}: {status}\n", job.api, job.kind, attempt.unwrap_or_default())
}

/// The other jobs of this name in the archive, and the flag that chooses each.
pub fn namesakes(report: &Report) -> String {
    const SHOWN: usize = 5;
    let line = |other: &AttemptLine| {
        let cells = [format!("--uid {}", short_uid(&other.uid)), other.api.to_owned(), local_time(other.ended, TIME)];
        Vec::from_iter(cells.into_iter().map(Cell::new).chain([Cell::styled(other.status, other.status.into())]))
    };
    let rows = Vec::from_iter(report.namesakes.iter().take(SHOWN).map(line));
    if rows.is_empty() {
        String::new()
    } else {
        format!("\nOther jobs of this name\n{}", Table::new("  ").lay_out(&rows))
    }
}

fn reserved(record: &AttemptRecord) -> String {
    let attempt = &record.summary;
    let gpus = (attempt.gpu_seconds > 0.0).then(|| format!(", {:.0} GPU-seconds", attempt.gpu_seconds));
    format!(
        "{:.0} core-seconds, {:.0} GiB-seconds{}",
        attempt.core_seconds,
        attempt.gib_seconds,
        gpus.unwrap_or_default()
    )
}

fn attempt_row(attempt: &AttemptLine) -> Vec<Cell> {
    vec![
        Cell::new(format!("#{}", attempt.attempt)),
        Cell::new(local_time(attempt.ended, TIME)),
        Cell::or_dash(attempt.started.map(|started| span(attempt.ended.duration_since(started)))),
        Cell::styled(attempt.status, attempt.status.into()),
        Cell::new(attempt.cause.clone().unwrap_or_default()),
    ]
}

fn run_row(run: &Overview) -> Vec<Cell> {
    vec![
        Cell::new(&run.name),
        Cell::new(local_time(run.created, TIME)),
        Cell::or_dash(run.duration(Timestamp::now()).map(span)),
        Cell::styled(run.status, run.status.into()),
        Cell::new(run.cause.clone().unwrap_or_default()),
    ]
}

fn describe(report: &Report, is_wide: bool) -> String {
    let (job, palette) = (&report.overview, Palette::of(&std::io::stdout()));
    let time = |at: Option<Timestamp>| Cell::or_dash(at.map(|at| local_time(at, TIME)));
    let workers = if job.kind == Kind::Cluster.noun() { "Workers:" } else { "Executors:" };
    let facts = [
        ("State:", job.state.map(str::to_owned)),
        ("Created:", Some(local_time(job.created, "%F %T %Z"))),
        ("Attempts:", job.attempts.filter(|_| !job.archived).map(|count| count.to_string())),
        ("Duration:", job.duration(Timestamp::now()).map(span)),
        ("Schedule:", job.schedule.as_ref().map(|it| it.cron.clone())),
        ("Time zone:", job.schedule.as_ref().and_then(|it| it.time_zone.clone())),
        ("Next run:", job.schedule.as_ref().and_then(|it| Some(local_time(it.next_run?, "%F %T %Z")))),
        (workers, job.executors.map(|count| format!("{} of {} running", count.running, count.total))),
        ("Reserved:", report.record.as_deref().map(reserved)),
        ("Raised memory:", report.raised_memory.map(words::raised_sizes)),
        ("Queue:", job.queue.clone()),
        ("Profile:", report.profile.clone()),
        ("Application id:", job.application_id.clone()),
        ("History:", report.history_url.clone()),
        ("Spark UI:", report.spark_ui.as_ref().map(|ui| ui.url.as_ref().unwrap_or(&ui.command).clone())),
        ("Why:", report.why.first().map(|explanation| explanation.summary.clone())),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some(vec![Cell::new(name), Cell::new(value?)]));
    let steps = report.timeline.iter().enumerate().map(|(index, step)| {
        let previous = index.checked_sub(1).and_then(|index| report.timeline.get(index)?.at);
        let gap = step.at.zip(previous).map(|(at, previous)| format!("+{}", span(at.duration_since(previous))));
        let attempt = Cell::new(format!("#{}", step.attempt));
        vec![
            time(step.at),
            Cell::new(gap.unwrap_or_default()),
            attempt,
            Cell::new(step.state),
            Cell::new(&step.message),
        ]
    });
    let shown = if is_wide { usize::MAX } else { PODS_SHOWN };
    let pods = report.pods.iter().take(shown).map(|pod| Vec::from([&pod.name, &pod.status, &pod.node].map(Cell::new)));
    let more = (report.pods.len() > shown)
        .then(|| vec![Cell::new(format!("and {} more, which -o wide shows", report.pods.len() - shown))]);
    // The job's Normal events repeat its timeline, and so do Warnings that are named for a state.
    let is_news =
        |kind: &str, reason: &str| kind == "Warning" && report.timeline.iter().all(|step| step.state != reason);
    let events = report.events.iter().filter(|event| is_wide || is_news(&event.r#type, &event.reason)).map(|event| {
        vec![
            time(event.at),
            Cell::new(&event.object),
            Cell::styled(&event.reason, Style::Waiting),
            Cell::new(&event.message),
        ]
    });
    let failed = report.record.iter().flat_map(|record| &record.failed_executors);
    let sections = [
        ("", Vec::from_iter(facts)),
        ("\nTimeline\n", steps.collect()),
        ("\nRuns\n", report.runs.iter().map(run_row).collect()),
        ("\nAttempts in the archive\n", report.archived_attempts.iter().map(attempt_row).collect()),
        ("\nFailed executors\n", failed.map(|one| Vec::from([&one.pod, &one.message].map(Cell::new))).collect()),
        ("\nPods\n", pods.chain(more).collect()),
        (if is_wide { "\nEvents\n" } else { "\nWarnings\n" }, events.collect()),
        ("\n", report.gaps.iter().map(|gap| vec![Cell::new(gap)]).collect()),
    ];
    let sections = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
    let sections = sections.map(|(title, rows)| title.to_owned() + &Table::new("  ").lay_out(&rows));
    heading(report, palette) + &String::from_iter(sections) + &namesakes(report)
}
