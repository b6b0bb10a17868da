//! `firesteel crds`, `render` and `validate`: the commands that need no cluster.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use firesteel_api::JobApi;
use firesteel_spark::json::{as_object, object_in};
use firesteel_spark::{Severity, yaml};
use serde_json::{Value, json};

use crate::api_choice::Api;
use crate::job_options::JobOptions;
use crate::manifests::{self, Checked};
use crate::output;

#[derive(clap::Args)]
pub struct Input {
    /// YAML or JSON files, or folders of them; - is standard input [default: -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file, as kubectl takes it
    #[arg(short, long = "filename", value_name = "FILE")]
    filenames: Vec<PathBuf>,
    /// The namespace of manifests that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
    #[command(flatten)]
    jobs: JobOptions,
}

#[derive(clap::Args)]
pub struct RenderArguments {
    /// The format to print
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

#[derive(Default)]
struct Tally {
    checked: usize,
    skipped: usize,
    errors: usize,
    warnings: usize,
    report: String,
}

impl Input {
    fn check(&self, mut each: impl FnMut(Checked)) -> Result<Tally> {
        let (settings, warnings) = self.jobs.settings()?;
        warnings.iter().for_each(|warning| output::tell(format_args!("warning: {warning}")));
        let standard_input = (self.files.is_empty() && self.filenames.is_empty()).then(|| PathBuf::from("-"));
        let mut tally = Tally::default();
        for path in manifests::expand_folders(self.files.iter().chain(&self.filenames).cloned().chain(standard_input)) {
            let skipped = manifests::check_file(&path, &self.namespace, &settings, |checked| {
                tally.add(&checked);
                each(checked);
            });
            tally.skipped += skipped;
        }
        Ok(tally)
    }
}

impl Tally {
    fn add(&mut self, checked: &Checked) {
        self.checked += 1;
        for finding in checked.findings.iter() {
            let (count, severity) = match finding.severity {
                Severity::Error => (&mut self.errors, "error"),
                Severity::Warning => (&mut self.warnings, "warning"),
            };
            *count += 1;
            self.report += &output::harmless(&format!("{}: {severity}: {finding}", checked.place).replace('\n', "\\n"));
            self.report.push('\n');
        }
    }

    fn exit_code(&self) -> ExitCode {
        if self.errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

pub fn print_definitions(only: Option<Api>) -> Result<ExitCode> {
    output::print(&yaml::write(&Vec::from_iter(Api::kinds(only).into_iter().map(JobApi::definition)))?)?;
    Ok(ExitCode::SUCCESS)
}

pub fn validate(input: &Input) -> Result<ExitCode> {
    let tally = input.check(drop)?;
    let Tally { checked, skipped, errors, warnings, report } = &tally;
    output::print(report)?;
    output::print(&format!(
        "Checked: {checked}. Errors: {errors}. Warnings: {warnings}. Other kinds, skipped: {skipped}.\n"
    ))?;
    Ok(tally.exit_code())
}

pub fn render(arguments: &RenderArguments) -> Result<ExitCode> {
    let mut objects = Vec::new();
    let tally = arguments.input.check(|checked| {
        if let Some(launch) = checked.launch {
            let companions = launch.companions.into_iter().map(|companion| companion.object);
            let workload = launch.request.map(|request| request.workload);
            objects.extend(workload.into_iter().chain(companions).chain(launch.driver).map(without_unknown_owner));
        }
    })?;
    tally.report.lines().for_each(output::tell);
    if tally.checked == 0 {
        output::tell(format_args!("warning: nothing to render; documents of other kinds: {}", tally.skipped));
    }
    // Half of a set of objects would be worse than none to whatever reads them.
    if tally.errors == 0 {
        output::print(&match arguments.output {
            Format::Yaml => yaml::write(&objects)?,
            Format::Json => format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": objects})),
        })?;
    }
    Ok(tally.exit_code())
}

/// A manifest that has not been applied has no UID to refer to.
fn without_unknown_owner(mut object: Value) -> Value {
    if object["metadata"]["ownerReferences"][0]["uid"] == "" {
        object_in(as_object(&mut object), "metadata").remove("ownerReferences");
    }
    object
}
