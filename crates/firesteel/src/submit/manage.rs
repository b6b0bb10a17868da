//! `--status` and `--kill`.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use firesteel_api::launch::POD;
use firesteel_operator::cluster::{Class, Cluster, Path};
use firesteel_spark::driver::{DEFAULT_CONTAINER, ROLE_LABEL};
use firesteel_spark::json::text;
use serde_json::{Value, json};

use super::client::Options;
use super::create::with_retries;
use super::report;
use crate::output::tell;

pub async fn run(cluster: &Cluster, options: &Options, submission_id: &str, kills: bool) -> Result<ExitCode> {
    let (namespace, pattern) = match submission_id.split_once(':') {
        Some((namespace, pattern)) => (namespace, pattern),
        None => (options.namespace.as_deref().unwrap_or(cluster.default_namespace()), submission_id),
    };
    let is_well_formed = !namespace.is_empty() && !pattern.is_empty() && !pattern.contains(':');
    ensure!(
        is_well_formed,
        "{submission_id:?} is no submission ID; write NAMESPACE:POD, with * at the end for several"
    );
    let drivers = find(cluster, namespace, pattern).await?;
    if drivers.is_empty() {
        tell(if pattern.ends_with('*') { "No applications found." } else { "Application not found." });
    }
    for pod in &drivers {
        if kills {
            kill(cluster, options, namespace, pod).await?;
        } else {
            tell(format_args!("Application status (driver): {}", report::describe(pod, DEFAULT_CONTAINER)));
        }
    }
    // Scripts kill a job's earlier run whether or not there is one.
    Ok(if drivers.is_empty() && !kills { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn find(cluster: &Cluster, namespace: &str, pattern: &str) -> Result<Vec<Value>> {
    let pods = Path::collection(POD, Some(namespace));
    let Some(prefix) = pattern.strip_suffix('*') else {
        let path = pods.join(pattern);
        return match with_retries(async || cluster.get(&path).await).await {
            Ok(pod) => Ok(vec![pod]),
            Err(error) if error.class == Class::NotFound => Ok(Vec::new()),
            Err(error) => bail!(error.during("read the driver")),
        };
    };
    let path = pods.with("labelSelector", &format!("{ROLE_LABEL}=driver"));
    let pick = |pod: Value| text(&pod["metadata"]["name"]).starts_with(prefix).then_some(pod);
    let listed = with_retries(async || cluster.list_all(&path, pick).await).await;
    Ok(listed.map_err(|error| error.during("list drivers"))?.1.into_iter().flatten().collect())
}

async fn kill(cluster: &Cluster, options: &Options, namespace: &str, pod: &Value) -> Result<()> {
    let name = text(&pod["metadata"]["name"]);
    tell(format_args!("Deleting driver pod: {name}."));
    let grace = options.kill_grace_period.map(|period| period.as_secs());
    let delete = json!({"preconditions": {"uid": pod["metadata"]["uid"]}, "gracePeriodSeconds": grace});
    let path = Path::object(POD, namespace, name);
    match with_retries(async || cluster.delete::<Value>(&path, &delete).await).await {
        Err(error) if !matches!(error.class, Class::NotFound | Class::Conflict) => {
            bail!(error.during("delete the driver"))
        }
        _ => Ok(()),
    }
}
