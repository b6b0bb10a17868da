//! `--status` and `--kill`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use firesteel_client::{Client, drivers};

use super::options::Options;
use super::report;
use crate::terminal::output::tell;

pub async fn run(client: &Client, options: &Options, submission_id: &str, kills: bool) -> Result<ExitCode> {
    let (namespace, pattern) = match submission_id.split_once(':') {
        Some((namespace, pattern)) => (namespace, pattern),
        None => (options.namespace.as_deref().unwrap_or(client.default_namespace()), submission_id),
    };
    let is_well_formed = !namespace.is_empty() && !pattern.is_empty() && !pattern.contains(':');
    ensure!(
        is_well_formed,
        "{submission_id:?} is not a submission ID; write NAMESPACE:POD, with * at the end for several"
    );
    let found = drivers::find(client, namespace, pattern).await?;
    if found.is_empty() {
        tell(if pattern.ends_with('*') { "No applications found." } else { "Application not found." });
    }
    for pod in &found {
        if kills {
            tell(format_args!("Deleting driver pod: {}.", pod.name()));
            drivers::delete(client, pod, options.kill_grace_period).await?;
        } else {
            tell(format_args!("Application status (driver): {}", report::describe(pod, pod.spark_container())));
        }
    }
    // Killing nothing succeeds, since scripts kill a job's earlier run whether or not there is one.
    Ok(if found.is_empty() && !kills { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
