//! `firesteel validate`, and the input that it shares with `firesteel render`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use firesteel_api::LaunchSettings;
use firesteel_api::profile::Labels;
use firesteel_client::{DryRun, Target};
use firesteel_objects::Severity;

use crate::files::check::{Checked, Checker, Source};
use crate::files::manifests;
use crate::files::profiles::ProfileFinder;
use crate::flags::job_options::JobOptions;
use crate::flags::profile_options;
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also send each job's pods to your cluster as a dry run, which tries its quotas and policies and creates nothing
    #[arg(long)]
    server: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
pub struct Input {
    /// YAML or JSON files, or folders of them; - is standard input [default: -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file or folder to read, given as in kubectl; the same as FILE
    #[arg(short, long = "filename", value_name = "FILE")]
    filenames: Vec<PathBuf>,
    /// The namespace to assume for manifests that do not set one [default: default, or with --server the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The labels to assume for each namespace, such as team=data,tier=gold, or '' for none. They are needed if a
    /// profile selects by label [default: unknown, or with --server the cluster's]
    #[arg(long, value_name = "LABELS", requires = "profiles", value_parser = profile_options::labels)]
    namespace_labels: Option<Labels>,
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
        let (settings, mut tally) = self.start()?;
        let profiles = self.profiles()?;
        let checker = Checker {
            namespace: self.namespace.as_deref(),
            profiles: profiles.as_ref(),
            settings: &settings,
            has_server: false,
        };
        for path in self.paths() {
            tally.skipped += checker.check_file(Source::read(&path), |checked| {
                tally.add(&checked);
                each(checked);
            });
        }
        Ok(tally)
    }

    async fn check_on_server(&self, target: &Target) -> Result<Tally> {
        let (settings, mut tally) = self.start()?;
        let mut profiles = self.profiles()?;
        let server = DryRun::connect(target).await?;
        let namespace = self.namespace.as_deref().unwrap_or(server.default_namespace());
        for path in self.paths() {
            let (source, mut jobs) = (Source::read(&path), Vec::new());
            if let Some(profiles) = &mut profiles {
                for own in source.namespaces() {
                    profiles.learn(if own.is_empty() { namespace } else { own }, &server).await;
                }
            }
            let checker = Checker {
                namespace: Some(namespace),
                profiles: profiles.as_ref(),
                settings: &settings,
                has_server: true,
            };
            tally.skipped += checker.check_file(source, |job| jobs.push(job));
            for mut job in jobs {
                if !job.findings.has_errors() {
                    server.check(&job.pods, &job.spec, &job.given_conf, &mut job.findings).await?;
                }
                tally.add(&job);
            }
        }
        Ok(tally)
    }

    fn start(&self) -> Result<(LaunchSettings, Tally)> {
        let (settings, warnings) = self.jobs.settings()?;
        warnings.iter().for_each(|warning| output::tell(format_args!("warning: {warning}")));
        Ok((settings, Tally { warnings: warnings.len(), ..Tally::default() }))
    }

    fn profiles(&self) -> Result<Option<ProfileFinder>> {
        Ok(self.jobs.profiles.open()?.map(|file| ProfileFinder::new(file.profiles(), self.namespace_labels.clone())))
    }

    fn paths(&self) -> Vec<PathBuf> {
        let standard_input = (self.files.is_empty() && self.filenames.is_empty()).then(|| PathBuf::from("-"));
        manifests::expand_folders(self.files.iter().chain(&self.filenames).cloned().chain(standard_input))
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

pub async fn run(Arguments { server, strict, input }: &Arguments, target: &Target) -> Result<ExitCode> {
    let tally = if *server { input.check_on_server(target).await? } else { input.check(drop)? };
    let Tally { checked, skipped, errors, warnings, report } = &tally;
    output::print(report)?;
    output::print(&format!(
        "Checked: {checked}. Errors: {errors}. Warnings: {warnings}. Other kinds, skipped: {skipped}.\n"
    ))?;
    Ok(if *strict && *warnings > 0 { ExitCode::FAILURE } else { tally.exit_code() })
}
