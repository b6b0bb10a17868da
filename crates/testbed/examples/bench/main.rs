//! Measures operators beside a bare client, on a real control plane. `docs/internals/performance.md` has the method.

mod api;
mod archive;
mod bare;
mod burst;
mod chart;
mod cost;
mod neighbour;
mod page;
mod population;
mod report;
mod stage;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use api::Api;
use report::Results;
use stage::Contender;

#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
pub struct Options {
    /// Our binary, which also supplies the CRDs and the bare client's objects
    #[arg(long, value_name = "FILE")]
    firesteel: PathBuf,
    /// Another operator to put through the burst. The shell runs COMMAND with KUBECONFIG and NAMESPACE set
    #[arg(long = "operator", value_name = "NAME:API:COMMAND", value_parser = other_operator)]
    others: Vec<(Api, Contender)>,
    /// Only these trials
    #[arg(long, value_delimiter = ',')]
    only: Vec<Trial>,
    /// Only this API
    #[arg(long)]
    api: Option<Api>,
    /// How often each trial is repeated; the soak and the hostile objects are run once
    #[arg(long, default_value = "3")]
    runs: usize,
    /// Divides the size of every trial, for a quick look
    #[arg(long, default_value = "1")]
    shrink: usize,
    /// Ends a burst after so many seconds, and takes the rate up to there
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    patience: u64,
    /// Keeps the samples in this file, replacing those of the trials that are run, and draws FILE.svg beside it
    #[arg(long, value_name = "FILE.json")]
    results: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Trial {
    Burst,
    Cost,
    Requests,
    Churn,
    Restart,
    Memory,
    Page,
    Hostile,
    Crowd,
    Soak,
    ArchiveBurst,
    ArchiveCost,
    Usage,
}

fn other_operator(text: &str) -> Result<(Api, Contender), String> {
    let [name, api, command] = Vec::from_iter(text.splitn(3, ':'))[..] else {
        return Err("give NAME:API:COMMAND".into());
    };
    Ok((Api::from_str(api, true)?, Contender { name: name.to_owned(), command: Some(command.to_owned()) }))
}

impl Options {
    fn size(&self, full: usize) -> usize {
        full.div_ceil(self.shrink)
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.patience)
    }
}

fn main() -> Result<ExitCode> {
    let (options, mut results) = (Options::parse(), Results::default());
    let trials = Trial::value_variants().iter().filter(|trial| options.only.is_empty() || options.only.contains(trial));
    let apis = Vec::from_iter(Api::ALL.into_iter().filter(|api| options.api.is_none_or(|only| only == *api)));
    for trial in trials {
        let ran = match trial {
            Trial::Soak => population::soak(&options, &apis, &mut results),
            _ => apis.iter().try_for_each(|api| run(*trial, *api, &options, &mut results)),
        };
        ran.with_context(|| format!("in the trial {trial:?}"))?;
        options.results.iter().try_for_each(|file| results.save(file))?;
    }
    let results = options.results.as_deref().map_or(Ok(results), Results::load)?;
    Ok(if results.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run(trial: Trial, api: Api, options: &Options, results: &mut Results) -> Result<()> {
    let repeated = |once: fn(&Options, Api, &mut Results) -> Result<()>, results: &mut Results| {
        (0..options.runs).try_for_each(|_| once(options, api, results))
    };
    match trial {
        Trial::Burst => repeated(burst::run, results),
        Trial::Cost => repeated(cost::of_whole_jobs, results),
        Trial::Requests => repeated(cost::in_requests, results),
        Trial::Churn => repeated(cost::of_churn, results),
        Trial::Hostile => neighbour::one_at_a_time(options, api, results),
        Trial::Crowd => repeated(neighbour::in_crowds, results),
        Trial::ArchiveBurst => repeated(archive::burst, results),
        Trial::ArchiveCost => repeated(archive::cost, results),
        Trial::Usage => usage::run(options, api, results),
        // These fill the cluster once, and repeat our binary's start.
        Trial::Restart => population::restart(options, api, results),
        Trial::Page => page::run(options, api, results),
        Trial::Memory | Trial::Soak => population::memory(options, api, results),
    }
}
