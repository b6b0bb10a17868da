//! The Kubeflow API: the real operator against a real API server, with the test playing the kubelet.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod backfills;
#[path = "../common/mod.rs"]
mod common;
mod companions;
mod connect;
mod definitions;
mod disturbances;
mod edits;
mod memory_limit;
mod queueing;
mod retries;
mod runs;
mod schedules;

use common::kubeflow::application;
use firesteel_testbed::{Application, Scenario};
use serde_json::{Value, json};

fn apply<'a>(scenario: &'a Scenario, name: &str, spec: Value) -> Application<'a> {
    scenario.apply_manifest(&application(name, spec))
}

fn retrying(policy: &str, retries: u32) -> Value {
    let mut restart = json!({"type": policy, "onFailureRetryInterval": 1, "onSubmissionFailureRetryInterval": 1});
    if policy == "OnFailure" {
        (restart["onFailureRetries"], restart["onSubmissionFailureRetries"]) = (retries.into(), retries.into());
    }
    json!({"restartPolicy": restart})
}

/// The line of `errorMessage` that clients show first.
fn headline(job: &Application) -> String {
    job.message().lines().next().unwrap_or_default().to_owned()
}

/// Those that had a driver, and all.
fn attempts(job: &Application) -> [i64; 2] {
    ["executionAttempts", "submissionAttempts"].map(|field| job.status()[field].as_i64().unwrap_or(0))
}

fn no_pods_quota() -> Value {
    json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "tight"}, "spec": {"hard": {"pods": "0"}}})
}

fn forbid_pods(scenario: &Scenario) {
    scenario.create(&no_pods_quota());
    firesteel_testbed::until("the quota is in force", || {
        scenario.get("resourcequotas/tight").filter(|quota| quota["status"]["used"].is_object())
    });
}
