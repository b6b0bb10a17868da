//! Counters start at 0, since `increase()` cannot see the value with which a series first appears.

use std::collections::BTreeMap;

use firesteel_testbed::{Fault, Scenario, until};
use serde_json::json;

use crate::common::{GOOD_RUN, has_kueue_crds, kubeflow, queued, scenario, scenario_without_operator, workers};

/// Every series of one scrape that only rises.
fn counts(scenario: &Scenario) -> BTreeMap<String, f64> {
    let (metrics, mut is_gauge, mut all) = (scenario.operator().metrics(), false, BTreeMap::new());
    for line in metrics.lines() {
        if line.starts_with("# TYPE") {
            is_gauge = line.ends_with(" gauge");
        } else if let Some((series, value)) = line.rsplit_once(' ').filter(|_| !is_gauge && !line.starts_with('#')) {
            all.insert(series.to_owned(), value.parse().unwrap());
        }
    }
    all
}

#[test]
fn no_work_and_no_error_brings_a_series_that_was_not_there_at_the_start() {
    let has_kueue = has_kueue_crds();
    let scenario = scenario_without_operator().with_operator(&[&format!("--kueue={has_kueue}")]);
    let before = counts(&scenario);
    scenario.proxy.fail_once("POST", "pods", Fault::Status(500));
    let job = scenario.apply("job", json!({}));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
    scenario.proxy.fail_once("POST", "services", Fault::Status(503));
    scenario.apply_cluster("cluster", json!({"spec": workers(1, 1, 2)})).reaches("RunningHealthy");
    scenario.apply_manifest(&kubeflow::application("refused", json!({"mode": "client"}))).reaches("FAILED");
    scenario.apply_manifest(&kubeflow::connect("connect", json!({}))).reaches("NotReady");
    if has_kueue {
        let waiting = scenario.apply_with("queued", queued(json!({})));
        waiting.workload().admit();
        waiting.driver(0);
    }
    let after = counts(&scenario);
    assert_eq!(Vec::from_iter(after.keys().filter(|series| !before.contains_key(*series))), [""; 0]);
    let first_error = r#"firesteel_api_errors_total{class="passing",resource="pods",verb="POST"}"#;
    assert_eq!([before[first_error], after[first_error]], [0.0, 1.0]);
}

#[test]
fn the_first_failure_under_new_label_values_follows_a_scrape_that_shows_zero() {
    let scenario = scenario_without_operator().with_operator(&["--metrics-labels=team,namespace"]);
    let refused = kubeflow::application("refused", json!({"mode": "client"}));
    let job = scenario.apply_manifest(&kubeflow::with_metadata(refused, json!({"labels": {"team": "new"}})));
    job.event("SparkApplicationFailed");
    let of_team =
        || BTreeMap::from_iter(counts(&scenario).into_iter().filter(|(series, _)| series.contains("\"new\"")));
    let (first, second) = (of_team(), of_team());
    assert!(first.keys().eq(second.keys()) && first.values().all(|value| *value == 0.0), "{first:?}");
    let value =
        |name: &str| second[&format!(r#"spark_application_{name}{{namespace="{}",team="new"}}"#, scenario.namespace)];
    assert_eq!(["count", "failed_submission_count", "failure_count", "success_count"].map(value), [1.0, 1.0, 1.0, 0.0]);
}

#[test]
fn the_process_metrics_describe_the_operator() {
    let started = jiff::Timestamp::now().as_second() as f64;
    let scenario = scenario();
    let metric = |name: &str| until(name, || scenario.operator().metric(&format!("process_{name}")));
    assert!(metric("cpu_seconds_total") >= 0.0 && metric("threads") > 1.0);
    assert!((1e6..metric("virtual_memory_bytes")).contains(&metric("resident_memory_bytes")));
    assert!((3.0..metric("max_fds")).contains(&metric("open_fds")));
    assert!((started - 2.0..=jiff::Timestamp::now().as_second() as f64).contains(&metric("start_time_seconds")));
}
