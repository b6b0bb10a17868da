//! The everyday commands and the page, against a real API server and a real operator.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod changes;
#[path = "../common/mod.rs"]
mod common;
mod completion;
mod convert;
mod listing;
mod opening;
mod own_code;
mod packing;
mod page;
mod running;
mod why_endings;
mod why_waits;

use firesteel_testbed::{Application, Scenario};
use serde_json::{Value, json};

/// A job of each API, named for it, each with its own additions to the spec.
fn of_each_api<'a>(scenario: &'a Scenario, apache: Value, kubeflow: Value) -> [(&'static str, Application<'a>); 2] {
    let kubeflow = scenario.apply_manifest(&common::kubeflow::application("kubeflow", kubeflow));
    [("apache", scenario.apply("apache", apache)), ("kubeflow", kubeflow)]
}

fn plain_jobs<'a>(scenario: &'a Scenario) -> [(&'static str, Application<'a>); 2] {
    of_each_api(scenario, json!({}), json!({}))
}

/// Of the Apache API, with its driver kept as in the other.
fn retained() -> Value {
    json!({"applicationTolerations": {"resourceRetainPolicy": "Always"}})
}

/// Each API's way to have failures retried after so many seconds.
fn retrying(seconds: u64) -> (Value, Value) {
    let config = json!({"restartPolicy": "OnFailure", "restartBackoffMillis": seconds * 1000});
    let policy = json!({"type": "OnFailure", "onFailureRetries": 3, "onFailureRetryInterval": seconds});
    (json!({"applicationTolerations": {"restartConfig": config}}), json!({"restartPolicy": policy}))
}
