//! `firesteel usage`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use firesteel_client::jobs::check_namespace;
use firesteel_insight::attempt::AttemptSummary;
use firesteel_insight::usage::{Charge, Grouping, Usage, UsageRow};
use firesteel_objects::Selector;
use firesteel_storage::archive::Query;
use futures::TryStreamExt;
use jiff::Timestamp;
use serde_json::json;

use crate::flags::archive::{ArchiveFlag, moment};
use crate::terminal::output;
use crate::terminal::table::{Cell, Table};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    archive: ArchiveFlag,
    /// Count the attempts that ended since this age or date, such as 7d or 2026-01-01
    #[arg(long, value_name = "AGE", value_parser = moment, default_value = "30d")]
    since: Timestamp,
    /// Count only the attempts that ended before this age or date [default: now]
    #[arg(long, value_name = "AGE", value_parser = moment)]
    until: Option<Timestamp>,
    /// What each row stands for: namespace, or label:KEY
    #[arg(long, value_name = "GROUP", default_value = "namespace")]
    by: Grouping,
    /// Count only this namespace [default: all]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Count every namespace, as is the default
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Count only the jobs that match this label selector, such as team=a
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<Selector>,
    /// The output format [default: a table]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Csv,
}

pub async fn run(arguments: &Arguments) -> Result<ExitCode> {
    let archive = arguments.archive.open()?;
    let archive = archive.context("usage is read from the archive; give --archive, or set FIRESTEEL_ARCHIVE")?;
    let namespace = arguments.namespace.clone().filter(|_| !arguments.all_namespaces);
    namespace.as_deref().into_iter().try_for_each(check_namespace)?;
    let namespaces = namespace.map(|namespace| vec![namespace]);
    let query = Query { namespaces, since: Some(arguments.since), until: arguments.until, ..Query::default() };
    let (selector, by) = (arguments.selector.clone().unwrap_or_default(), arguments.by.clone());
    let charge = move |attempt: AttemptSummary| selector.matches(&attempt.labels).then(|| Charge::new(attempt, &by));
    let (mut days, mut usage, mut damaged) = (archive.summaries(query, charge).await?, Usage::default(), Vec::new());
    while let Some(day) = days.try_next().await? {
        day.items.into_iter().for_each(|charge| usage.add(charge));
        day.damaged.iter().for_each(|damage| output::tell(format_args!("warning: {damage}")));
        damaged.extend(day.damaged.into_iter().map(|damage| damage.file));
    }
    let rows = usage.into_rows();
    output::print(&match arguments.output {
        Some(Format::Json) => format!("{:#}\n", json!({"since": arguments.since, "items": rows, "damaged": damaged})),
        Some(Format::Csv) => as_csv(&rows)?,
        None => as_table(&rows, &arguments.by),
    })?;
    match rows.iter().map(|row| row.partial).sum::<u64>() {
        _ if rows.is_empty() => output::tell(format_args!("No attempt has ended since {:.0}.", arguments.since)),
        0 => {}
        partial => output::tell(format_args!(
            "note: {partial} of the attempts were not watched throughout, and may have reserved more"
        )),
    }
    Ok(ExitCode::SUCCESS)
}

fn as_table(rows: &[UsageRow], by: &Grouping) -> String {
    let group = match by {
        Grouping::Namespace => "NAMESPACE".to_owned(),
        Grouping::Label(key) => key.to_uppercase(),
    };
    let names = "RUNS ATTEMPTS FAILURES CORE-HOURS ON-FAILURES GIB-HOURS ON-FAILURES GPU-HOURS".split(' ');
    let heading = Vec::from_iter([&*group].into_iter().chain(names).map(Cell::new));
    let (hours, share) =
        (|hours: f64| Cell::new(format!("{hours:.2}")), |it: f64| Cell::new(format!("{:.0}%", it * 100.0)));
    let lines = rows.iter().map(|row| {
        vec![
            Cell::new(if row.group.is_empty() { "<none>" } else { &row.group }),
            Cell::new(row.runs),
            Cell::new(row.attempts),
            Cell::new(row.failures),
            hours(row.core_hours),
            share(row.failed_core_share),
            hours(row.gib_hours),
            share(row.failed_gib_share),
            hours(row.gpu_hours),
        ]
    });
    Table::new("").lay_out(&Vec::from_iter([heading].into_iter().chain(lines)))
}

fn as_csv(rows: &[UsageRow]) -> Result<String> {
    const HEADING: &str =
        "group,runs,attempts,failures,coreHours,gibHours,gpuHours,failedCoreShare,failedGibShare,partial\n";
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::from(HEADING));
    for row in rows {
        writer.serialize(UsageRow { group: as_text(&row.group), ..row.clone() })?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> String {
    let cell = output::harmless(&cell.replace(['\n', '\t'], " "));
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_group_is_one_cell_of_text_under_the_names_that_json_has() {
        let pieces = ["=", "+", "-", "@", "\t", "\r", "\n", "\"", ",", " ", "é", "SUM(A1)", "\x1b"];
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let group = String::from_iter((0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]));
            let row = UsageRow { group, runs: 7, ..UsageRow::default() };
            let text = as_csv(std::slice::from_ref(&row)).unwrap();
            let mut reader = csv::Reader::from_reader(text.as_bytes());
            let (names, read) = (reader.headers().unwrap().clone(), reader.records().next().unwrap().unwrap());
            assert!(!read[0].trim_start().starts_with(['=', '+', '-', '@']) && text.lines().count() == 2, "{text}");
            for (name, cell) in names.iter().zip(&read).skip(1) {
                assert_eq!(json!(row)[name].as_f64(), cell.parse().ok(), "{name}");
            }
        }
    }
}
