//! The `firesteel` binary: it reads the command line, and hands over to one module of `commands`.

mod commands;
mod files;
mod flags;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use firesteel_client::Target;

use commands::{
    advise, completion, convert, crds, kill, list, logs, migrate_values, open, operator, reference, release, render,
    rerun, run, spark_submit, status, suspend, trigger, ui, usage, validate, wait, why,
};
use flags::api::Api;
use flags::cluster::ClusterFlags;
use flags::job::OneJob;
use terminal::output;

/// Runs Apache Spark on Kubernetes, with no JVM and no webhook.
#[derive(Parser)]
#[command(name = "firesteel", bin_name = "firesteel", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Run a script or a manifest, show the job's progress and log, and exit with its outcome
    #[command(after_help = wait::EXIT_STATUSES)]
    Run(run::Arguments),
    /// List the jobs of both APIs, with their outcomes
    #[command(visible_alias = "ls")]
    List(list::Arguments),
    /// Show a job's timeline, pods and events
    Status(status::Arguments),
    /// Explain why a job is waiting or has failed, and what to change
    Why(status::Arguments),
    /// Print or follow the log of a job's driver or of an executor
    Logs(logs::Arguments),
    /// Forward a job's Spark UI or a Connect server to this machine, or link a finished job's history
    #[command(after_help = open::AFTER_HELP)]
    Open(open::Arguments),
    /// Add up the runs, failures and reserved resources in the archive; needs no cluster
    Usage(usage::Arguments),
    /// Show what a job reserved beside what it used, from Spark's event log, and how to size it
    Advise(advise::Arguments),
    /// Wait for a job to end, and exit with its outcome
    #[command(after_help = wait::EXIT_STATUSES)]
    Wait(wait::Arguments),
    /// Stop an application with no retry, and keep its object and status
    Kill(OneJob),
    /// Suspend a job: stop its pods, or keep it from starting
    Suspend(OneJob),
    /// Resume a suspended job, which starts again from the beginning
    Resume(OneJob),
    /// Run an application again after it has ended
    Rerun(rerun::Arguments),
    /// Start a run of a schedule now, or run its past ticks
    Trigger(trigger::Arguments),
    /// Serve a read-only web page of the jobs, for yourself or, behind a login, for a team
    Ui(ui::Arguments),
    /// Convert a spark-submit command or a manifest to a manifest of either API; needs no cluster
    Convert(convert::Arguments),
    /// Print the completion script for a shell
    Completion {
        /// The shell to print the script for
        shell: clap_complete::Shell,
    },
    /// Print the CustomResourceDefinitions, for `kubectl apply -f -`
    Crds {
        /// Print only the CRDs of this API. The two APIs share the short name sparkapp [default: both]
        #[arg(long)]
        api: Option<Api>,
    },
    /// Convert the values of Apache's or Kubeflow's Helm chart to values for firesteel's; needs no cluster
    MigrateValues(migrate_values::Arguments),
    /// Run the operator, which manages a cluster's Spark jobs until it is stopped
    #[command(after_help = "Each flag can also be set by a variable, as in FIRESTEEL_LOG_LEVEL=debug.")]
    Operator(Box<operator::Arguments>),
    /// Remove firesteel's finalizers from drivers and Workloads that no operator serves any more. Jobs keep running
    Release(release::Arguments),
    /// Print a generated page of docs/reference
    #[command(hide = true)]
    Reference {
        /// The page to print
        page: reference::Page,
    },
    /// Submit one job with Spark's own command line; needs no operator
    #[command(disable_help_flag = true)]
    SparkSubmit {
        /// The options, the application and its arguments, as Spark's spark-submit takes them
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Print the objects that manifests would create; needs no cluster
    Render(render::Arguments),
    /// Check manifests, and report every problem in them; needs no cluster without --server
    Validate(validate::Arguments),
}

fn main() -> ExitCode {
    if completion::answer(completion::CommandLine { command, reorder: with_command_first }) {
        return ExitCode::SUCCESS;
    }
    let words = command_line();
    let parsed = Arguments::from_arg_matches(&command().get_matches_from(&words));
    let arguments = parsed.unwrap_or_else(|error| error.exit());
    let failure = match arguments.command {
        Command::Run(_) | Command::Wait(_) => ExitCode::from(wait::OUTCOME_UNKNOWN),
        _ => ExitCode::FAILURE,
    };
    dispatch(arguments, words).unwrap_or_else(|error| {
        output::tell(format_args!("error: {error:#}"));
        failure
    })
}

fn dispatch(arguments: Arguments, words: Vec<OsString>) -> Result<ExitCode> {
    let target = &Target::from(arguments.cluster);
    match arguments.command {
        Command::Run(arguments) => block_on(run::run(&arguments, target)),
        Command::List(arguments) => block_on(list::run(&arguments, target)),
        Command::Status(arguments) => block_on(status::run(&arguments, target)),
        Command::Why(arguments) => block_on(why::run(&arguments, target)),
        Command::Logs(arguments) => block_on(logs::run(&arguments, target)),
        Command::Open(arguments) => block_on(open::run(&arguments, target)),
        Command::Usage(arguments) => block_on(usage::run(&arguments)),
        Command::Advise(arguments) => block_on(advise::run(&arguments, target)),
        Command::Wait(arguments) => block_on(wait::run(&arguments, target)),
        Command::Kill(job) => block_on(kill::run(&job, target)),
        Command::Suspend(job) => block_on(suspend::run(&job, true, target)),
        Command::Resume(job) => block_on(suspend::run(&job, false, target)),
        Command::Rerun(arguments) => block_on(rerun::run(&arguments, target)),
        Command::Trigger(arguments) => block_on(trigger::run(&arguments, target)),
        Command::Ui(arguments) => ui::run(&arguments, target),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Completion { shell } => completion::run(shell),
        Command::Crds { api } => crds::run(api),
        Command::MigrateValues(arguments) => migrate_values::run(&arguments),
        Command::Operator(_) => operator::run(words, command, target),
        Command::Release(arguments) => block_on(release::run(&arguments, target)),
        Command::Reference { page } => reference::run(page, command()),
        Command::SparkSubmit { words } => block_on(spark_submit::run(words, target.clone())),
        Command::Render(arguments) => render::run(&arguments),
        Command::Validate(arguments) => block_on(validate::run(&arguments, target)),
    }
}

fn block_on(command: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A DNS lookup of the server may still hang, and must not delay the exit.
    runtime.shutdown_background();
    result
}

fn command() -> clap::Command {
    Arguments::command().bin_name(output::program()).mut_subcommand("operator", operator::with_environment)
}

/// The process's arguments. Run through a link named `spark-submit`, the binary acts as that command.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if output::is_linked_as("spark-submit") {
        words.insert(1, "spark-submit".into());
    }
    with_command_first(words)
}

/// Moves the command to the front if `-n` precedes it, which kubectl also allows.
fn with_command_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_flag = |word: &&str| word.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(word);
    let (mut command, mut has_namespace) = (1, false);
    while let Some(flag) = words.get(command).and_then(|word| word.to_str()).filter(is_flag) {
        has_namespace |= flag.starts_with("-n") || flag.starts_with("--namespace");
        command += if ["-n", "--namespace", "--context", "--kubeconfig"].contains(&flag) { 2 } else { 1 };
    }
    if let Some(flags_and_command) = words.get_mut(1..=command).filter(|_| has_namespace) {
        flags_and_command.rotate_right(1);
    }
    words
}
