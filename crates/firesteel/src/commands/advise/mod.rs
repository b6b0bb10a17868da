//! `firesteel advise`.

mod text;

use std::cmp::Reverse;
use std::process::ExitCode;

use anyhow::{Context, Result};
use firesteel_client::Target;
use firesteel_client::history::{EventLogSearch, USUAL_RUNS};
use firesteel_insight::sizing::{Run, Sizing};
use firesteel_insight::{Edit, Editor, Kind, ManifestForm};
use firesteel_objects::yaml;
use firesteel_spark::redact::Redactor;
use firesteel_storage::event_log::Location;
use serde_json::{Value, json};

use crate::flags::api::Api;
use crate::flags::event_logs::EventLogFolder;
use crate::flags::format::ManifestFormat;
use crate::flags::job::{JOB_ID, Place, WhichAttempt};
use crate::terminal::output;

const MOST_RUNS: i64 = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// The application or the schedule, as NAME or KIND/NAME
    #[arg(id = JOB_ID, value_name = "NAME", required_unless_present = "event_log")]
    name: Option<String>,
    /// Read this log in place of a job's, with no cluster: a file, a rolling log's folder or the URL of either. Repeat
    /// it to weigh several runs of one job
    #[arg(long, value_name = "PATH", conflicts_with_all = [JOB_ID, "attempt", "uid", "since", "runs"])]
    event_log: Vec<String>,
    #[command(flatten)]
    folder: EventLogFolder,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    which: WhichAttempt,
    /// Weigh this many of the job's latest runs
    #[arg(long, value_name = "N", default_value_t = USUAL_RUNS as u8, value_parser = clap::value_parser!(u8).range(1..=MOST_RUNS))]
    runs: u8,
    /// Print only the edit: a merge patch of the manifest, or flags for a job that has none
    #[arg(long)]
    patch: bool,
    /// The output format [default: text, or YAML for a patch]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<ManifestFormat>,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let sizing = match &arguments.name {
        Some(name) => of_job(name, arguments, target).await?,
        None => of_logs(&arguments.event_log, arguments.place.api).await?,
    };
    let edits = sizing.edits();
    if arguments.patch {
        edits.is_empty().then(|| output::tell("There is no advice, so the patch is empty."));
        sizing.notes.iter().for_each(|note| output::tell(text::note(note)));
    }
    output::print(&match (arguments.patch, arguments.output) {
        (false, None) => text::describe(&sizing),
        (false, Some(format)) => written(json!(sizing), format)?,
        (true, None) if sizing.form == ManifestForm::Flags => {
            String::from_iter(edits.iter().map(|edit| edit.in_short() + "\n"))
        }
        (true, format) => written(Edit::patch(&edits), format.unwrap_or(ManifestFormat::Yaml))?,
    })?;
    Ok(ExitCode::SUCCESS)
}

fn written(value: Value, format: ManifestFormat) -> Result<String> {
    Ok(match format {
        ManifestFormat::Json => format!("{value:#}\n"),
        ManifestFormat::Yaml => yaml::write(&[value])?,
    })
}

async fn of_job(name: &str, arguments: &Arguments, target: &Target) -> Result<Sizing> {
    let describe = &|failure: &str, error: &anyhow::Error| format!("{failure}: {error:#}.");
    let (folder, most_runs) = (arguments.folder.checked()?, arguments.runs.into());
    let (mut history, wanted) = arguments.which.open(name, &arguments.place, target).await?;
    let subject = history.find(&wanted).await?;
    history.sizing(subject, &wanted, &EventLogSearch { folder, most_runs, is_for_others: false, describe }).await
}

async fn of_logs(paths: &[String], api: Option<Api>) -> Result<Sizing> {
    let mut logs = Vec::new();
    for path in paths {
        logs.push(Location::new(path).context("--event-log")?.log().await?.summary(None).await?);
    }
    logs.sort_by_key(|log| Reverse(log.started));
    logs.dedup_by_key(|log| (log.started, log.application_id.clone()));
    let form = match (api, logs.first().and_then(|log| log.manifest_form())) {
        (Some(Api::Apache), _) => ManifestForm::Of(Kind::ApacheApplication),
        (Some(Api::Kubeflow), _) => ManifestForm::Of(Kind::KubeflowApplication),
        (None, of_log) => of_log.unwrap_or(ManifestForm::Flags),
    };
    let runs = Vec::from_iter(logs.into_iter().map(|log| Run { attempt: None, log: Ok(log) }));
    let sizing = Sizing::new(&runs, Editor { form, spec: &Value::Null }).context("no event log was given")?;
    Ok(sizing.redacted(&Redactor::of(&Value::Null)))
}
