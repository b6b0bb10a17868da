//! Completion in shells and in kubectl, with the names of jobs and namespaces from the cluster.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{ArgMatches, FromArgMatches};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell};
use firesteel_client::Path;
use firesteel_client::jobs::JobClient;
use firesteel_objects::names;
use firesteel_objects::resource::NAMESPACE;
use futures::future::join_all;

use crate::flags::cluster::ClusterFlags;
use crate::flags::job::{JOB_ID, NAMESPACE_ID, Place};
use crate::terminal::output;

/// The completion script sets this variable to the name of its shell.
const VARIABLE: &str = "FIRESTEEL_COMPLETE";
/// The program that kubectl asks to complete `kubectl spark`.
const KUBECTL_HELPER: &str = "kubectl_complete-spark";
/// Tells kubectl's script to offer no files of its own.
const NO_FILES: &str = ":4";
/// How long to wait for the cluster. This is short, since the user's prompt is frozen meanwhile.
const TIMEOUT: Duration = Duration::from_secs(3);

/// How `main` reads a command line.
#[derive(Clone, Copy)]
pub struct CommandLine {
    pub command: fn() -> clap::Command,
    /// Moves the command in front of the flags that may precede it.
    pub reorder: fn(Vec<OsString>) -> Vec<OsString>,
}

pub fn run(shell: Shell) -> Result<ExitCode> {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let completer = shells.completer(&shell.to_string()).with_context(|| format!("there is no script for {shell}"))?;
    completer.write_registration(VARIABLE, "firesteel", "firesteel", "firesteel", &mut script)?;
    output::print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
}

/// Completes a word if this process was started for that, and returns whether it was.
pub fn answer(command_line: CommandLine) -> bool {
    let command = move || with_candidates(command_line);
    let folder = std::env::current_dir().ok();
    if !output::is_linked_as(KUBECTL_HELPER) {
        let answered =
            CompleteEnv::with_factory(command).var(VARIABLE).try_complete(std::env::args_os(), folder.as_deref());
        return answered.unwrap_or(true);
    }
    let words = typed_words();
    let last = words.len().saturating_sub(1);
    let candidates =
        clap_complete::engine::complete(&mut command(), words, last, folder.as_deref()).unwrap_or_default();
    let lines = candidates.iter().map(|one| output::harmless(&one.get_value().to_string_lossy()));
    let _ = output::print(&(Vec::from_iter(lines.chain([NO_FILES.to_owned()])).join("\n") + "\n"));
    true
}

/// Makes the arguments that name a job or its namespace complete from the cluster.
fn with_candidates(command_line: CommandLine) -> clap::Command {
    let complete = move |argument: clap::Arg| match argument.get_id().as_str() {
        JOB_ID => argument.add(ArgValueCandidates::new(move || jobs(command_line))),
        NAMESPACE_ID => argument.add(ArgValueCandidates::new(move || namespaces(command_line))),
        _ => argument,
    };
    (command_line.command)().mut_subcommands(|command| command.mut_args(complete))
}

fn jobs(command_line: CommandLine) -> Vec<CompletionCandidate> {
    names_in(command_line, |jobs| {
        jobs.kinds.iter().map(|kind| Path::collection(kind.api().resource, Some(&jobs.namespace))).collect()
    })
}

fn namespaces(command_line: CommandLine) -> Vec<CompletionCandidate> {
    names_in(command_line, |_| vec![Path::collection(NAMESPACE, None)])
}

/// What cannot be read is left out, since a prompt is no place for an error.
fn names_in(command_line: CommandLine, collections: impl Fn(&JobClient) -> Vec<Path>) -> Vec<CompletionCandidate> {
    let read = async {
        let flags = typed_flags(command_line)?;
        let (place, target) = (Place::from_arg_matches(&flags).ok()?, ClusterFlags::from_arg_matches(&flags).ok()?);
        let jobs = place.connect(&target.into()).await.ok()?;
        let paths = collections(&jobs);
        let lists = join_all(paths.iter().map(|path| jobs.client.search(path, |found| Some(found.name)))).await;
        Some(Vec::from_iter(lists.into_iter().flatten().flat_map(|(_, names)| names)))
    };
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return Vec::new() };
    let mut found =
        runtime.block_on(async { tokio::time::timeout(TIMEOUT, read).await }).ok().flatten().unwrap_or_default();
    // A DNS lookup of the server may still hang, and must not delay the exit.
    runtime.shutdown_background();
    // Only valid names are offered, since the shell could expand other text.
    found.retain(|name| names::is_subdomain(name));
    found.sort();
    found.dedup();
    found.into_iter().map(CompletionCandidate::new).collect()
}

/// The command line so far. A shell's script passes it after `--`.
fn typed_words() -> Vec<OsString> {
    std::env::args_os().skip(if output::is_linked_as(KUBECTL_HELPER) { 0 } else { 2 }).collect()
}

/// The flags typed so far, without a namespace that is still being typed.
fn typed_flags(command_line: CommandLine) -> Option<ArgMatches> {
    let mut words = (command_line.reorder)(typed_words());
    if let [.., flag, _] = &words[..]
        && (flag == "-n" || flag == "--namespace")
    {
        words.truncate(words.len() - 2);
    }
    let mut matches = (command_line.command)().ignore_errors(true).try_get_matches_from(words).ok()?;
    matches.remove_subcommand().map(|(_, flags)| flags)
}
