//! The settings that say which Events are written.

use firesteel_testbed::{Application, Scenario, until};
use serde_json::json;

use crate::common::{GOOD_RUN, kubeflow, scenario_with_rights, scenario_without_operator, text};
use crate::ready_replica;

const PREFIX: &str = "spark.kubernetes.operator.";

fn run<'a>(scenario: &'a Scenario, name: &str) -> Application<'a> {
    let job = scenario.apply(name, json!({}));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
    job
}

/// A job's Events are written in order, so none can follow that of its `last` state.
fn reasons(job: &Application, last: &str) -> String {
    job.event(last);
    let mut all = Vec::from_iter(job.events().iter().map(|event| text(&event["reason"]).to_owned()));
    all.sort();
    all.join(" ")
}

#[test]
fn a_reason_is_excluded_only_by_a_whole_match_and_an_invalid_expression_is_named() {
    let flag = "--excluded-event-reasons=Running.*, Driver(Started|Ready) ,,Succeed,submitted,*,x)|(.*,Spark(Dr|Ex).*";
    let scenario = scenario_without_operator().with_operator(&[flag]);
    assert_eq!(
        reasons(&run(&scenario, "job"), "ResourceReleased"),
        "DriverRequested ResourceReleased Submitted Succeeded"
    );
    let job = scenario.apply_manifest(&kubeflow::application("other", json!({})));
    job.running_driver(0).exit(0);
    assert_eq!(
        reasons(&job, "SparkApplicationCompleted"),
        "SparkApplicationAdded SparkApplicationCompleted SparkApplicationSubmitted"
    );
    assert_eq!(scenario.operator().process.log().matches("excludes no Events").count(), 2);
    assert_eq!(scenario.operator().metric("firesteel_events_dropped_total"), Some(0.0));
}

#[test]
fn apaches_properties_turn_events_off_and_its_overrides_turn_them_on_with_no_restart() {
    let scenario = scenario_with_rights(|own| json!({"namespaces": [own], "apacheProperties": "#"}));
    let namespace = &scenario.namespace;
    let lines = [
        "events.enabled=False",
        "events.excludedReasons=Submitted",
        "dynamicConfig.enabled=true",
        "dynamicConfig.selector=overrides",
        &format!("namespace={namespace}"),
    ];
    let file = scenario.scratch.write("operator.properties", lines.map(|line| format!("{PREFIX}{line}\n")).concat());
    let replica = ready_replica(&scenario, &["--properties", file.to_str().unwrap(), "--namespaces", namespace]);
    let quiet = run(&scenario, "quiet");

    // A key with no meaning is logged, which tells when the operator has seen an edit.
    let data = json!({format!("{PREFIX}events.enabled"): "true", "first": ""});
    let metadata = json!({"name": "overrides", "labels": {"overrides": ""}});
    scenario.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}));
    let await_key = |key: &str| {
        let line = format!("{key}\\\" has no effect");
        until("the edit is seen", || replica.operator.process.log().contains(&line).then_some(()));
    };
    await_key("first");
    assert_eq!(
        reasons(&run(&scenario, "loud"), "ResourceReleased"),
        "DriverReady DriverRequested DriverStarted ResourceReleased RunningHealthy Succeeded"
    );

    let data = json!({format!("{PREFIX}events.excludedReasons"): "Driver.*", "second": ""});
    scenario.kube.patch(&scenario.path("configmaps/overrides"), &json!({"data": data}));
    await_key("second");
    assert_eq!(
        reasons(&run(&scenario, "terse"), "ResourceReleased"),
        "ResourceReleased RunningHealthy Submitted Succeeded"
    );
    assert_eq!(quiet.events(), Vec::<serde_json::Value>::new());
    assert!(!replica.operator.process.log().contains("events.enabled"));
}
