//! `firesteel convert`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use firesteel_api::convert::{self, Converted, Dialect};
use firesteel_objects::json::text;
use firesteel_objects::{Findings, Severity, yaml};
use firesteel_spark::command_line::{self, Flags};
use serde_json::{Value, json};

use super::spark_submit;
use crate::files::manifests;
use crate::flags::api::Api;
use crate::flags::format::ManifestFormat;
use crate::terminal::output;

#[derive(clap::Args)]
#[command(after_help = "Whatever cannot be carried over is reported on standard error.")]
pub struct Arguments {
    /// The API to convert to
    #[arg(long, value_name = "API")]
    to: Api,
    /// Manifest files, or a script with one spark-submit command; - is standard input [default: -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file to convert, given as in kubectl; the same as FILE
    #[arg(short, long = "filename", value_name = "FILE")]
    filenames: Vec<PathBuf>,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: ManifestFormat,
    /// The Spark version of the image that a spark-submit command uses [default: the image's tag]
    #[arg(long, value_name = "VERSION")]
    spark_version: Option<String>,
    /// A spark-submit command line to convert instead of files, given after --
    #[arg(last = true, value_name = "SPARK-SUBMIT", conflicts_with_all = ["files", "filenames"])]
    words: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let dialect = Dialect::from(arguments.to);
    let mut results = Vec::new();
    let mut files = Vec::from_iter(arguments.files.iter().chain(&arguments.filenames).cloned());
    if !arguments.words.is_empty() {
        results.push(("the command".to_owned(), of_command(arguments.words.clone(), arguments, dialect)?));
    } else if files.is_empty() {
        files.push("-".into());
    }
    for path in manifests::expand_folders(files.into_iter()) {
        results.extend(of_file(&path, arguments, dialect).with_context(|| manifests::name_of(&path))?);
    }
    ensure!(!results.is_empty(), "the input is empty; give a manifest, or a spark-submit command after --");
    for (place, Converted { findings, .. }) in &results {
        for finding in findings.iter() {
            let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
            output::tell(format!("{place}: {severity}: {finding}").replace('\n', "\\n"));
        }
    }
    if results.iter().any(|(_, converted)| converted.findings.has_errors()) {
        return Ok(ExitCode::FAILURE);
    }
    let objects = Vec::from_iter(results.into_iter().flat_map(|(_, converted)| converted.objects));
    output::print(&written(&objects, arguments.output)?)?;
    Ok(ExitCode::SUCCESS)
}

pub fn written(objects: &[Value], format: ManifestFormat) -> Result<String> {
    Ok(match (format, objects) {
        (ManifestFormat::Yaml, _) => yaml::write(objects)?,
        (ManifestFormat::Json, [only]) => format!("{only:#}\n"),
        (ManifestFormat::Json, _) => format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": objects})),
    })
}

fn of_file(path: &Path, arguments: &Arguments, dialect: Dialect) -> Result<Vec<(String, Converted)>> {
    let (file, content) = (manifests::name_of(path), manifests::read(path).map_err(|problem| anyhow!(problem))?);
    let objects = manifests::objects_of(&file, &content);
    if objects.is_err() && content.contains("spark-submit") && !content.contains("apiVersion") {
        let words = command_line::split_script(&content).map_err(|problem| anyhow!(problem))?;
        let mut converted = of_command(words, arguments, dialect)?;
        if content.contains(['$', '`']) {
            converted
                .findings
                .warn("the command", "is not run by a shell, so any $VARIABLE in it stays as it is written");
        }
        return Ok(vec![(file, converted)]);
    }
    let objects = objects.map_err(|problem| anyhow!(problem))?.into_iter();
    let place = |object: &Value| format!("{file}: {}", text(&object["metadata"]["name"]));
    Ok(objects.map(|object| (place(&object), convert::manifest(&object, dialect))).collect())
}

fn of_command(mut words: Vec<String>, arguments: &Arguments, dialect: Dialect) -> Result<Converted> {
    if words.first().is_some_and(|program| program.ends_with("spark-submit")) {
        words.remove(0);
    }
    let flags = Flags::parse(words, &["--spark-version"])?;
    let version = arguments.spark_version.as_ref().or(flags.extra.last().map(|(_, version)| version));
    // The manifest must be the same on every machine, so environment variables are ignored.
    let (environment, mut findings) = (Default::default(), Findings::default());
    let conf = command_line::settings(
        &flags,
        &spark_submit::properties_files(&flags, &environment)?,
        &environment,
        &mut findings,
    );
    let read_template = |path: &str| manifests::read(Path::new(path));
    Ok(convert::command(&flags, conf, version.map(String::as_str), &read_template, dialect, findings))
}
