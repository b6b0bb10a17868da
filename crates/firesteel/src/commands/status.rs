//! `firesteel status`, and what it shares with `firesteel why`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_client::Target;
use firesteel_insight::{Overview, Report, span};
use firesteel_objects::yaml;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::flags::format::Format;
use crate::flags::job::OneJob;
use crate::terminal::output;
use crate::terminal::table::{Cell, Palette, Style, Table, local_time};

const TIME: &str = "%F %T";
const PODS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: OneJob,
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
    let (jobs, found) = arguments.job.find(target, |_| true).await?;
    let report = Report::new(&jobs.details(found).await);
    let mut fields = firesteel_objects::json::into_object(json!(report));
    fields.retain(|key, _| is_kept(key));
    output::print(&match arguments.output {
        Some(Format::Json) => format!("{:#}\n", Value::from(fields)),
        Some(Format::Yaml) => yaml::write(&[fields.into()])?,
        Some(Format::Wide) | None => as_text(&report),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn heading(job: &Overview, palette: Palette) -> String {
    let status = palette.paint(job.status.into(), &job.status.to_string());
    format!("{} ({} {} in {}): {status}\n", palette.paint(Style::Bold, &job.name), job.api, job.kind, job.namespace)
}

fn describe(report: &Report, is_wide: bool) -> String {
    let (job, palette) = (&report.overview, Palette::of(&std::io::stdout()));
    let time = |at: Option<Timestamp>| Cell::or_dash(at.map(|at| local_time(at, TIME)));
    let facts = [
        ("State:", job.state.map(str::to_owned)),
        ("Created:", Some(local_time(job.created, "%F %T %Z"))),
        ("Attempts:", job.attempts.map(|count| count.to_string())),
        ("Duration:", job.duration(Timestamp::now()).map(span)),
        ("Executors:", job.executors.map(|count| format!("{} of {} running", count.running, count.total))),
        ("Queue:", job.queue.clone()),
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
    let more = (report.pods.len() > shown).then(|| vec![Cell::new("and more, which -o wide shows")]);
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
    let sections = [
        ("", Vec::from_iter(facts)),
        ("\nTimeline\n", steps.collect()),
        ("\nPods\n", pods.chain(more).collect()),
        (if is_wide { "\nEvents\n" } else { "\nWarnings\n" }, events.collect()),
        ("\n", report.gaps.iter().map(|gap| vec![Cell::new(gap)]).collect()),
    ];
    let sections = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
    heading(job, palette)
        + &String::from_iter(sections.map(|(title, rows)| title.to_owned() + &Table::new("  ").lay_out(&rows)))
}
