//! What an administrator deals with: the chart, replicas, scopes, settings and metrics.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod accounts;
mod argo;
mod chart;
#[path = "../common/mod.rs"]
mod common;
mod counters;
mod events;
mod failover;
mod metrics;
mod page;
mod profiles;
mod release;
mod routes;
mod scopes;
mod settings;
mod site_conf;
mod values;

use firesteel_testbed::{Pod, Replica, Scenario};

fn ready_replica(scenario: &Scenario, flags: &[&str]) -> Replica {
    let replica = scenario.spawn_replica(flags);
    replica.operator.await_ready().unwrap();
    replica
}

fn is_held(driver: &Pod) -> bool {
    driver.current().unwrap()["metadata"]["finalizers"].is_array()
}
