//! `firesteel validate`, and the input that it shares with `firesteel render`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use firesteel_objects::Severity;

use crate::files::check::{Checked, check_file};
use crate::files::manifests;
use crate::flags::job_options::JobOptions;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Input {
    /// YAML or JSON files, or folders of them; - is standard input [default: -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file or folder to read, given as in kubectl; the same as FILE
    #[arg(short, long = "filename", value_name = "FILE")]
    filenames: Vec<PathBuf>,
    /// The namespace to assume for manifests that do not set one
    #[arg(short, long, default_value = "default")]
    namespace: String,
    #[command(flatten)]
    jobs: JobOptions,
}

#[derive(Default)]
pub struct Tally {
    pub checked: usize,
    pub skipped: usize,
    pub errors: usize,
    warnings: usize,
    pub report: String,
}

impl Input {
    pub fn check(&self, mut each: impl FnMut(Checked)) -> Result<Tally> {
        let (settings, warnings) = self.jobs.settings()?;
        warnings.iter().for_each(|warning| output::tell(format_args!("warning: {warning}")));
        let standard_input = (self.files.is_empty() && self.filenames.is_empty()).then(|| PathBuf::from("-"));
        let mut tally = Tally::default();
        for path in manifests::expand_folders(self.files.iter().chain(&self.filenames).cloned().chain(standard_input)) {
            let skipped = check_file(&path, &self.namespace, &settings, |checked| {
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

    pub fn exit_code(&self) -> ExitCode {
        if self.errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

pub fn run(input: &Input) -> Result<ExitCode> {
    let tally = input.check(drop)?;
    let Tally { checked, skipped, errors, warnings, report } = &tally;
    output::print(report)?;
    output::print(&format!(
        "Checked: {checked}. Errors: {errors}. Warnings: {warnings}. Other kinds, skipped: {skipped}.\n"
    ))?;
    Ok(tally.exit_code())
}
