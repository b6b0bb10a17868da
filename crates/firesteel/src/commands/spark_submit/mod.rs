//! `firesteel spark-submit`.

mod host;
mod manage;
mod options;
mod report;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use firesteel_client::Target;
use firesteel_client::drivers::{self, Creation};
use firesteel_objects::{Findings, Severity};
use firesteel_spark::command_line::{self, Action, Flags};
use firesteel_spark::conf::Reader;
use firesteel_spark::driver::{self, Identity, LocalFiles, Submission};
use firesteel_spark::redact::{self, Redactor};
use firesteel_spark::{Conf, SparkVersion, hadoop};
use firesteel_storage::{Storage, UploadProgress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::output::{self, tell};
use crate::terminal::signals::{INTERRUPTED, Signals};
use host::Environment;
pub use host::{environment, machine, main_class, properties_files};

const OWN_FLAGS: [&str; 3] = ["--spark-version", "--kubeconfig", "--context"];

pub async fn run(words: Vec<String>, mut target: Target) -> Result<ExitCode> {
    if words.is_empty() {
        tell(include_str!("usage.txt"));
        return Ok(ExitCode::FAILURE);
    }
    let flags = Flags::parse(words, &OWN_FLAGS)?;
    let environment = host::environment();
    let own = |flag: &str| flags.extra.iter().rev().find(|(given, _)| given == flag).map(|(_, value)| value);
    target.kubeconfig = own("--kubeconfig").map(Into::into).or(target.kubeconfig);
    target.context = own("--context").cloned().or(target.context);
    let version = own("--spark-version").or(environment.get("FIRESTEEL_SPARK_VERSION"));
    let version = version.map(|version| SparkVersion::new(version)).unwrap_or_default();

    let text = match &flags.action {
        Action::Help => include_str!("usage.txt").to_owned(),
        Action::Version => {
            format!("firesteel {}, with the rules of Spark version {}\n", env!("CARGO_PKG_VERSION"), version.as_str())
        }
        _ => return act(&flags, version, environment, target).await,
    };
    output::print(&text)?;
    Ok(ExitCode::SUCCESS)
}

async fn act(flags: &Flags, version: SparkVersion, environment: Environment, target: Target) -> Result<ExitCode> {
    let mut findings = Findings::default();
    let conf =
        command_line::settings(flags, &host::properties_files(flags, &environment)?, &environment, &mut findings);
    let mut read = Reader { conf: &conf, environment: &environment, rules: version.rules(), findings: &mut findings };
    let options = options::Options::read(&mut read);
    let redactor = Redactor::of(&Redactor::spec_of(&conf, &flags.arguments));
    if let Action::Status(id) | Action::Kill(id) = &flags.action {
        if !report_findings(findings, &redactor) {
            return Ok(ExitCode::FAILURE);
        }
        let client = options.connect(&conf, target).await?;
        return manage::run(&client, &options, id, matches!(flags.action, Action::Kill(_))).await;
    }
    let submission = submission(flags, version, conf, environment, &mut findings).await?;
    let driver = submission.as_ref().and_then(|submission| driver::build(submission, &mut findings));
    match (report_findings(findings, &redactor), submission.zip(driver)) {
        (true, Some((submission, driver))) => submit(&submission, &driver, &options, target).await,
        _ => Ok(ExitCode::FAILURE),
    }
}

/// Prints the findings, and returns whether none of them is an error.
pub fn report_findings(mut findings: Findings, redactor: &Redactor) -> bool {
    redactor.clean_findings(&mut findings);
    for finding in findings.iter() {
        tell(format_args!("{}: {finding}", if finding.severity == Severity::Error { "error" } else { "warning" }));
    }
    !findings.has_errors()
}

async fn submission(
    flags: &Flags,
    version: SparkVersion,
    mut conf: Conf,
    environment: Environment,
    findings: &mut Findings,
) -> Result<Option<Submission>> {
    let working_directory = std::env::current_dir().unwrap_or_default();
    let application =
        command_line::application(flags, &mut conf, version.rules(), &working_directory.to_string_lossy(), findings);
    // What follows would only repeat these errors in other words.
    let Some(application) = application.filter(|_| !findings.has_errors()) else { return Ok(None) };
    host::expand_globs(&mut conf, findings);
    let now = u64::try_from(jiff::Timestamp::now().as_millisecond()).unwrap_or_default();
    conf.set_if_missing("spark.app.submitTime", now.to_string());
    if flags.verbose {
        redact::shown_settings(&conf).for_each(|(key, value)| tell(format_args!("{key}={value}")));
    }
    Ok(Some(Submission {
        host: host::survey(flags, &conf, environment, &version, findings).await,
        identity: Identity::like_spark(conf.get("spark.app.name").unwrap_or_default(), rand::random(), now),
        main_class: application.main_class.or_else(|| host::main_class(&application.main_resource, findings)),
        language: application.language,
        main_resource: Some(application.main_resource),
        arguments: flags.arguments.clone(),
        proxy_user: flags.proxy_user.clone(),
        local_files: LocalFiles::Upload,
        version,
        conf,
        ..Submission::default()
    }))
}

async fn submit(
    submission: &Submission,
    driver: &driver::Driver,
    options: &options::Options,
    target: Target,
) -> Result<ExitCode> {
    let client = options.connect(&submission.conf, target).await?;
    let mut storage =
        Storage::new(hadoop::Settings::new(&submission.conf, &submission.host, submission.version.rules()));
    let mut signals = Signals::listen(None)?;

    let mut creation = Creation::new(&client, &submission.identity.app_id, &warn);
    let launch = async {
        storage.upload(&driver.uploads, progress_bar()?).await?;
        let redactor =
            Redactor::of_launch(&Redactor::spec_of(&submission.conf, &submission.arguments), Some(&driver.pod));
        creation.run(driver).await.map_err(|error| anyhow!(redactor.clean(&error.message)))
    };
    let launched = tokio::select! { pod = launch => Some(pod), () = signals.next() => None };
    let Some(Ok(pod)) = launched else {
        let undo = async {
            creation.undo().await;
            storage.remove_uploads(warn).await;
        };
        tokio::select! { () = undo => {}, () = signals.next() => tell("warning: interrupted; objects may be left behind") }
        return launched.transpose().map(|_| ExitCode::from(INTERRUPTED));
    };

    let job = report::Job::new(submission, &pod, &driver.container);
    job.state_changed(&pod);
    if !options.waits {
        job.deployed();
        return Ok(ExitCode::SUCCESS);
    }
    let advice = |flag: &str| {
        let program = if output::is_linked_as("spark-submit") { "" } else { "firesteel " };
        format!("{program}spark-submit --master k8s://{} {flag} {}", client.address(), job.submission_id)
    };
    tokio::select! {
        followed = drivers::follow(&client, &pod, &driver.container, options.report_interval, |progress| job.show(progress)) => {
            let (pod, ending) = followed.map_err(|error| {
                anyhow!("cannot follow the driver: {error}. It may still be running; see `{}`", advice("--status"))
            })?;
            job.conclude(&pod, &ending);
            Ok(if ending.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
        () = signals.next() => {
            let (status, kill) = (advice("--status"), advice("--kill"));
            tell(format_args!("The driver keeps running. See it with `{status}`, or stop it with `{kill}`."));
            Ok(ExitCode::from(INTERRUPTED))
        }
    }
}

/// Shows an upload's progress on a terminal, until the result is dropped.
pub fn progress_bar() -> Result<impl Fn(UploadProgress)> {
    let style = ProgressStyle::with_template("Uploading {msg} {wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(move |progress: UploadProgress| {
        bar.set_length(progress.bytes_in_all);
        bar.set_message(output::harmless(progress.file));
        bar.set_position(progress.bytes_done);
    })
}

fn warn(problem: &str) {
    tell(format_args!("warning: {problem}"));
}
