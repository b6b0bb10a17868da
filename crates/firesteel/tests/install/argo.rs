//! Argo CD's health checks, on what the real operator writes.

use std::process::Command;

use firesteel_objects::yaml;
use firesteel_testbed::{Application, Pod, provision, stdout_of, until};
use serde_json::{Value, json};

use crate::common::{kubeflow, project_file, scenario, text};

fn as_lua(value: &Value) -> String {
    let table = |fields: Vec<String>| format!("{{{}}}", fields.join(","));
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(text) => format!("[==[{text}]==]"),
        Value::Array(items) => table(items.iter().map(as_lua).collect()),
        Value::Object(entries) => {
            table(entries.iter().map(|(key, one)| format!("[ [==[{key}]==] ]={}", as_lua(one))).collect())
        }
        other => other.to_string(),
    }
}

fn health_of(object: &Value) -> String {
    answer(object, "status")
}

/// Argo CD gives a script the object, and few of Lua's libraries.
fn answer(object: &Value, field: &str) -> String {
    let checks = yaml::documents(&std::fs::read_to_string(project_file("deploy/argocd-health.yaml")).unwrap()).unwrap();
    let group = text(&object["apiVersion"]).split('/').next().unwrap();
    let check = text(&checks[0]["data"][format!("resource.customizations.health.{group}_{}", text(&object["kind"]))]);
    let program = format!(
        "io.write(load([==[{check}]==], 'check', 't', {{obj = {}, pairs = pairs, tonumber = tonumber}})().{field} or '')",
        as_lua(object)
    );
    stdout_of(Command::new(provision::programs("lua").unwrap().join("bin/lua")).arg("-"), &program).unwrap()
}

fn health(job: &Application, state: &str) -> String {
    health_of(&job.reaches(state).current().unwrap())
}

#[test]
fn applications_are_judged_by_their_outcome() {
    let scenario = scenario();
    let of_kubeflow = |name: &str| scenario.apply_manifest(&kubeflow::application(name, json!({})));
    for (job, [starting, running, last], code, verdict) in [
        (scenario.apply("good", json!({})), ["DriverRequested", "RunningHealthy", "ResourceReleased"], 0, "Healthy"),
        (scenario.apply("bad", json!({})), ["DriverRequested", "RunningHealthy", "ResourceReleased"], 1, "Degraded"),
        (of_kubeflow("good"), ["SUBMITTED", "RUNNING", "COMPLETED"], 0, "Healthy"),
        (of_kubeflow("bad"), ["SUBMITTED", "RUNNING", "FAILED"], 1, "Degraded"),
    ] {
        assert_eq!(health(&job, starting), "Progressing");
        let driver = job.running_driver(0);
        assert_eq!(health(&job, running), "Healthy");
        driver.exit(code);
        assert_eq!(health(&job, last), verdict);
    }
    assert_eq!(health(&scenario.apply("held", json!({"suspend": true})), "Submitted"), "Suspended");
    assert_eq!(
        health(&scenario.apply_manifest(&kubeflow::application("held", json!({"suspend": true}))), "SUSPENDED"),
        "Suspended"
    );
}

#[test]
fn the_other_kinds_are_judged_by_their_state() {
    let scenario = scenario();
    let schedule = |name: &str, times: &str| kubeflow::schedule(name, json!({"schedule": times}));
    let cluster = scenario.apply_cluster("cluster", json!({}));
    assert_eq!(health(&cluster, "RunningHealthy"), "Healthy");
    let [good, bad] = [schedule("good", "@daily"), schedule("bad", "never")].map(|one| scenario.apply_manifest(&one));
    assert_eq!([health(&good, "Scheduled"), health(&bad, "FailedValidation")], ["Healthy", "Degraded"]);
    assert_eq!(answer(&good.current().unwrap(), "message"), "");
    assert!(answer(&bad.current().unwrap(), "message").contains("spec.schedule"));
    let server = scenario.apply_manifest(&kubeflow::connect("connect", json!({})));
    assert_eq!(health(&server, "NotReady"), "Progressing");
    Pod::new(&scenario.kube, until("it has a pod", || scenario.get("pods/connect-server"))).run();
    assert_eq!(health(&server, "Ready"), "Healthy");

    let bare_cluster = json!({"apiVersion": "spark.apache.org/v1", "kind": "SparkCluster"});
    let applications = [firesteel_testbed::Scenario::manifest("a"), kubeflow::application("a", json!({}))];
    for new in applications.into_iter().chain([bare_cluster, schedule("a", ""), kubeflow::connect("a", json!({}))]) {
        assert_eq!(health_of(&new), "Progressing");
    }
}
