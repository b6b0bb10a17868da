//! The `firesteel` binary.

mod api_choice;
mod completion;
mod conf_folder;
mod connect;
mod convert;
mod job_options;
mod jobs;
mod manifests;
mod offline;
mod operator;
mod output;
mod release;
mod signals;
mod site_options;
mod submit;
mod ui;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Runs Apache Spark on Kubernetes, with no JVM and no webhook.
#[derive(Parser)]
#[command(name = "firesteel", bin_name = "firesteel", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    target: connect::Target,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Jobs(jobs::Command),
    /// Serve a read-only page of all jobs on this machine
    Ui(ui::Arguments),
    /// Turn a spark-submit command or a manifest into a manifest of either API; needs no cluster
    Convert(convert::Arguments),
    /// Print the completion script for a shell
    Completion { shell: clap_complete::Shell },
    /// Print the CustomResourceDefinitions, for `kubectl apply -f -`
    Crds {
        /// Only those of one API, since both have the short name sparkapp [default: both]
        #[arg(long)]
        api: Option<api_choice::Api>,
    },
    /// Turn a values file of Apache's or Kubeflow's chart into one of ours; needs no cluster
    MigrateValues(values::Arguments),
    /// Run the Spark jobs of a cluster, until stopped
    #[command(after_help = "Each flag can also be set by a variable, as in FIRESTEEL_LOG_LEVEL=debug.")]
    Operator(Box<operator::Arguments>),
    /// Take our finalizers off drivers and Workloads, once no operator serves them. Jobs run on
    Release(release::Arguments),
    /// Print the page docs/settings.md
    #[command(hide = true)]
    SettingsPage,
    /// Submit one job with Spark's own command line; needs no operator
    #[command(disable_help_flag = true)]
    SparkSubmit {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Print the objects that manifests would create; needs no cluster
    Render(offline::RenderArguments),
    /// Report every problem in manifests; needs no cluster
    Validate(offline::Input),
}

fn main() -> ExitCode {
    if completion::answer() {
        return ExitCode::SUCCESS;
    }
    let words = command_line();
    let parsed = Arguments::from_arg_matches(&command().get_matches_from(&words));
    let Arguments { command, target } = parsed.unwrap_or_else(|error| error.exit());
    let result = match command {
        Command::Jobs(command) => jobs::run(&command, &target),
        Command::Ui(arguments) => ui::run(&arguments, &target),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Completion { shell } => completion::print_script(shell),
        Command::Crds { api } => offline::print_definitions(api),
        Command::MigrateValues(arguments) => values::run(&arguments),
        Command::Operator(_) => operator::run(words, &target),
        Command::Release(arguments) => release::run(&arguments, &target),
        Command::SettingsPage => output::print(&operator::reference::page()).map(|()| ExitCode::SUCCESS),
        Command::SparkSubmit { words } => submit::run(words, target),
        Command::Render(arguments) => offline::render(&arguments),
        Command::Validate(input) => offline::validate(&input),
    };
    result.unwrap_or_else(|error| {
        output::tell(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

fn command() -> clap::Command {
    Arguments::command().bin_name(output::program()).mut_subcommand("operator", operator::with_environment)
}

/// Linked as `spark-submit`, the binary is that command.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if output::is_linked_as("spark-submit") {
        words.insert(1, "spark-submit".into());
    }
    with_command_first(words)
}

/// As with kubectl, `-n` may precede the command.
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
