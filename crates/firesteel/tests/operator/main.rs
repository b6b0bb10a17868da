//! The real operator against a real API server, with the test playing the kubelet.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod admission;
mod budgets;
mod clusters;
#[path = "../common/mod.rs"]
mod common;
mod companions;
mod definitions;
mod deletions;
mod disturbances;
mod evictions;
mod load;
mod process;
mod queued_clusters;
mod queued_disturbances;
mod restarts;
mod results;
mod runs;
mod sidecars;
mod suspensions;
mod tenants;
mod waiting;
mod wire_faults;

use firesteel_testbed::{Application, Scenario};
use serde_json::{Value, json};

/// Nothing, with a notice of the skip, if Kueue's CRDs are not at hand.
fn queueing_scenario() -> Option<Scenario<'static>> {
    common::has_kueue_crds().then(|| common::scenario_without_operator().with_operator(&["--kueue"]))
}

fn suspend(job: &Application, is_suspended: bool) {
    job.patch(json!({"spec": {"suspend": is_suspended}}));
}

/// Its attempt's number, and how many restarts it has spent.
fn attempt_and_restarts(job: &Application) -> [i64; 2] {
    ["id", "restartCounter"].map(|key| job.status()["currentAttemptSummary"]["attemptInfo"][key].as_i64().unwrap())
}

fn tolerating(tolerations: Value) -> Value {
    json!({"applicationTolerations": tolerations})
}

fn restarting(policy: &str) -> Value {
    tolerating(json!({"restartConfig": {"restartPolicy": policy, "restartBackoffMillis": 0}}))
}

fn time_of(entry: &Value) -> jiff::Timestamp {
    common::text(&entry["lastTransitionTime"]).parse().unwrap()
}

fn millis_between(earlier: &Value, later: &Value) -> i128 {
    time_of(later).duration_since(time_of(earlier)).as_millis()
}
