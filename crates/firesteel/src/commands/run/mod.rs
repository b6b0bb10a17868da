//! `firesteel run`.

mod code;
mod handover;
mod manifest;
mod script;
mod settings;
mod spark_flags;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use firesteel_api::convert::code::Upload;
use firesteel_client::jobs::{FoundJob, JobClient, LogOptions};
use firesteel_client::{Tail, Target};
use firesteel_insight::{JobStatus, Report, WhyCause};
use firesteel_objects::json::text;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::logs::Printer;
use super::{convert, wait, why};
use crate::flags::format::ManifestFormat;
use crate::flags::job::Place;
use crate::flags::timeout::{DetachNotice, Timeout};
use crate::terminal::table::Palette;
use crate::terminal::{output, progress};
pub use handover::Handover;
use spark_flags::SparkFlags;

const FILES_ID: &str = "filenames";
/// `kubectl apply` copies an object into an annotation, and Kubernetes allows an object's annotations this much.
const ANNOTATION_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true))]
#[command(mut_arg("api", |api| api.help("The API of a script's job [default: kubeflow, or the one that the cluster has]")))]
pub struct Arguments {
    /// A Python or R script, a jar, or a folder with a __main__.py; local ones are sent to the cluster
    #[arg(value_name = "SCRIPT", group = "input", value_hint = clap::ValueHint::AnyPath)]
    script: Option<String>,
    /// The script's own arguments, given after --
    #[arg(last = true, value_name = "ARGS", conflicts_with = FILES_ID)]
    job_arguments: Vec<String>,
    /// A file with one SparkApplication and whatever it needs, such as a ConfigMap; - is standard input
    #[arg(id = FILES_ID, short = 'f', long = "filename", value_name = "FILE", group = "input")]
    filenames: Vec<PathBuf>,
    /// With -f, send the local files that the application names; their paths start from its file's folder
    #[arg(long, conflicts_with = "script")]
    upload: bool,
    /// The image that runs the script [default: apache/spark:4.2.0]
    #[arg(long, value_name = "IMAGE", value_parser = NonEmptyStringValueParser::new(), conflicts_with = FILES_ID)]
    image: Option<String>,
    /// The Spark version of that image; alone, it picks the tag of apache/spark [default: FIRESTEEL_SPARK_VERSION, or the image's tag]
    #[arg(long, value_name = "VERSION", value_parser = NonEmptyStringValueParser::new(), conflicts_with = FILES_ID)]
    spark_version: Option<String>,
    /// Replace a job of the same name if it has ended; a script's own earlier job needs no flag
    #[arg(long)]
    rerun: bool,
    /// Print the objects that would be created, and change nothing; needs no cluster
    #[arg(long)]
    dry_run: bool,
    /// The format of --dry-run
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml", requires = "dry_run")]
    output: ManifestFormat,
    /// Show the job's state changes, but not the driver's log
    #[arg(long)]
    no_logs: bool,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    spark: SparkFlags,
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let handover = Handover::default();
    let outcome = match &arguments.script {
        Some(script) => script::run(script, arguments, target, &handover).await,
        None => manifest::run(arguments, target, &handover).await,
    };
    handover.settle().await;
    outcome
}

/// The application comes last among `objects`.
fn dry_run(arguments: &Arguments, mut objects: Vec<Value>, uploads: &[Upload]) -> Result<ExitCode> {
    // The output must go where the command would have sent it.
    for object in &mut objects {
        let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
        if let Some((metadata, namespace)) = metadata.zip(arguments.place.namespace.as_deref())
            && metadata.get("namespace").is_none_or(|own| text(own).is_empty())
        {
            metadata.insert("namespace".to_owned(), namespace.into());
        }
    }
    for Upload { file, destination } in uploads {
        output::tell(format_args!(
            "warning: the job needs {} at {destination}, and a dry run uploads nothing",
            file.source
        ));
    }
    for object in objects.iter().filter(|object| size_for_kubectl(object) > ANNOTATION_BYTES) {
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        output::tell(format_args!(
            "warning: the {kind} {name} is too large for a plain `kubectl apply`; add --server-side, or use `{} run -f`",
            output::program()
        ));
    }
    output::print(&convert::written(&objects, arguments.output)?).map(|()| ExitCode::SUCCESS)
}

/// kubectl adds a few fields, and writes each of HTML's special characters as six bytes.
fn size_for_kubectl(object: &Value) -> usize {
    let json = object.to_string();
    json.len() + 5 * json.matches(['<', '>', '&']).count() + 256
}

/// `what` says how the job came to run.
async fn follow(
    arguments: &Arguments,
    jobs: &JobClient,
    job: &FoundJob,
    what: &str,
    notice: &DetachNotice,
) -> Result<ExitCode> {
    notice.name_job(jobs, &job.view);
    output::tell(format_args!("The {} {what} in the namespace {}.", job.view.title(), jobs.namespace));
    let (ended, mut printer) = (CancellationToken::new(), Printer::default());
    let states = async { progress::show_states(jobs, job).await.inspect(|_| ended.cancel()) };
    let log = async {
        if !arguments.no_logs {
            let read = jobs.follow_drivers(&job.view, &LogOptions::default(), &ended, &mut printer).await;
            if let Err(error) = read.and_then(|()| printer.check()) {
                output::tell(format_args!("warning: {error:#}"));
            }
        }
        Ok(())
    };
    let (last, ()) = tokio::try_join!(states, log)?;
    let status = last.view.status();
    match status {
        JobStatus::Failed => explain_failure(jobs, last, printer.tail).await,
        _ => output::tell(format_args!("{}: {status}", last.view.name())),
    }
    Ok(wait::exit_code(status))
}

async fn explain_failure(jobs: &JobClient, job: FoundJob, tail: Tail) {
    let mut details = jobs.details(job).await;
    // The driver is often gone by now, so the log that was followed is used. Its deletion is not a cause to report.
    details.log = Some(Vec::from(tail.0)).filter(|lines| !lines.is_empty()).or(details.log);
    let mut report = Report::new(&details);
    report.why.retain(|explanation| explanation.cause != WhyCause::DriverTerminating);
    report.gaps.retain(|_| details.log.is_none());
    output::tell_painted(&format!("\n{}", why::explain(&report, Palette::of(&std::io::stderr()))));
}
