//! `firesteel status` and `why`.

use std::process::ExitCode;

use anyhow::Result;
use firesteel_insight::{Overview, Report, span};
use firesteel_spark::yaml;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::gather;
use super::list::Format;
use super::session::Named;
use super::table::{Cell, Palette, Style, Table, local_time};
use crate::connect::Target;
use crate::output;

const TIME: &str = "%F %T";
const PODS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Named,
    /// The format to print; wide shows more pods, and every event [default: text]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub async fn status(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let is_wide = arguments.output == Some(Format::Wide);
    show(arguments, target, |key| key != "log", |report| describe(report, is_wide)).await
}

pub async fn why(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let is_kept = |key: &str| ["api", "kind", "namespace", "name", "status", "why", "gaps"].contains(&key);
    show(arguments, target, is_kept, |report| explain(report, Palette::of(&std::io::stdout()))).await
}

async fn show(
    arguments: &Arguments,
    target: &Target,
    is_kept: impl Fn(&str) -> bool,
    as_text: impl Fn(&Report) -> String,
) -> Result<ExitCode> {
    let (session, found) = arguments.job.find(target, |_| true).await?;
    let report = Report::new(&gather::dossier(&session.cluster, found.subject.kind, found.object).await);
    let mut fields = firesteel_spark::json::into_object(json!(report));
    fields.retain(|key, _| is_kept(key));
    output::print(&match arguments.output {
        Some(Format::Json) => format!("{:#}\n", Value::from(fields)),
        Some(Format::Yaml) => yaml::write(&[fields.into()])?,
        Some(Format::Wide) | None => as_text(&report),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn heading(job: &Overview, palette: Palette) -> String {
    let status = palette.paint(job.status.into(), &job.status.to_string());
    format!("{} ({} {} in {}): {status}\n", palette.paint(Style::Bold, &job.name), job.api, job.kind, job.namespace)
}

pub fn explain(report: &Report, palette: Palette) -> String {
    let plain = |text: &str| palette.paint(Style::Plain, text);
    let mut text = heading(&report.overview, palette);
    for explanation in &report.why {
        text += &format!("\n{}\n", palette.paint(Style::Bold, &explanation.summary));
        for (index, line) in explanation.evidence.iter().enumerate() {
            text += &format!("  {:<11} {}\n", if index == 0 { "Evidence:" } else { "" }, plain(line));
        }
        text.extend(explanation.remedy.iter().map(|remedy| format!("  What to do: {}\n", plain(remedy))));
    }
    text + &String::from_iter(report.gaps.iter().map(|gap| format!("\n{}\n", plain(gap))))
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
