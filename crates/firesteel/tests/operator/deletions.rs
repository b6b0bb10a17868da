//! G7: however a job or its driver is deleted, nothing stays stuck on our finalizer.

use firesteel_testbed::{Application, Fault, Pod, Scenario, until};
use serde_json::{Map, json};

use crate::common::{STARTS, scenario, scenario_without_operator};
use crate::restarting;

const APACHE_FINALIZER: &str = "sparkapplications.spark.apache.org/finalizer";

/// The kubelet's part in a graceful deletion.
fn stop(driver: &Pod) {
    driver.await_terminating();
    driver.exit(143).force_delete().await_gone();
}

fn await_no_leftovers(job: &Application) {
    job.await_gone();
    job.until("nothing is left", || job.owned().is_empty().then_some(()));
}

#[test]
fn deleting_a_stream_never_waits_for_it_to_finish() {
    let scenario = scenario();
    for propagation in ["Background", "Foreground"] {
        let job = scenario.apply(&propagation.to_lowercase(), restarting("Always"));
        let driver = job.running_driver(0);
        job.delete(propagation);
        driver.await_released();
        assert_eq!(job.current().is_some(), propagation == "Foreground");
        stop(&driver);
        await_no_leftovers(&job);
        assert_eq!(job.drivers().len(), 1);
    }
}

#[test]
fn a_stream_deleted_while_the_operator_is_down_goes_when_it_is_back() {
    let scenario = scenario();
    let job = scenario.apply(&"long".repeat(30), restarting("Always"));
    let driver = job.running_driver(0);
    scenario.kill_operator();
    job.delete("Background");
    job.await_gone();
    driver.await_terminating();
    driver.exit(143).force_delete();
    scenario.start_operator();
    await_no_leftovers(&job);
}

#[test]
fn an_orphaned_driver_runs_on_and_holds_up_a_namesake() {
    let scenario = scenario();
    let job = scenario.apply("stream", json!({}));
    let driver = job.running_driver(0);
    job.delete("Orphan");
    job.await_gone();
    driver.await_released();

    let namesake = scenario.apply("stream", json!({}));
    namesake.says("Waiting for the old driver pod stream-0-driver").event("NameClash");
    assert!(driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null());
    driver.force_delete();
    namesake.running_driver(0);
    assert_eq!(namesake.owned().len(), 4, "the ownerless companions are replaced");
}

#[test]
fn a_job_that_is_deleted_and_created_again_waits_for_its_old_driver() {
    let scenario = scenario();
    let job = scenario.apply("stream", restarting("Always"));
    job.running_driver(0).exit(1);
    let old = job.running_driver(1);
    job.delete("Background");
    let again = scenario.apply("stream", json!({}));
    again.says("Waiting for the old driver pod stream-1-driver");
    stop(&old);
    again.running_driver(0);
}

#[test]
fn a_force_deleted_driver_has_vanished() {
    let scenario = scenario();
    let job = scenario.apply("job", json!({}));
    job.running_driver(0).force_delete().await_gone();
    job.ends_with_history(&format!("Submitted {STARTS} Failed ResourceReleased"));
}

#[test]
fn a_driver_that_loses_its_labels_gets_them_back_though_the_first_patch_fails() {
    let scenario = scenario();
    let driver = scenario.apply("job", json!({})).running_driver(0);
    scenario.proxy.fail_once("PATCH", "pods", Fault::Status(500));
    scenario.kube.patch(&driver.path, &json!({"metadata": {"labels": null}}));
    driver.await_that("it is labelled", |pod| pod["metadata"]["labels"]["spark-role"] == "driver");
    driver.exit(0).await_gone();
}

#[test]
fn a_namespace_can_be_deleted_under_running_and_pending_drivers() {
    let scenario = scenario();
    let [running, pending] = ["running", "pending"].map(|name| scenario.apply(name, restarting("Always")));
    let drivers = [running.running_driver(0), pending.reaches("DriverRequested").driver(0)];
    drivers[1].bind();
    let namespace = format!("/api/v1/namespaces/{}", scenario.namespace);
    scenario.kube.delete(&namespace);
    stop(&drivers[0]);
    drivers[1].await_terminating();
    drivers[1].force_delete();
    until("the namespace is gone", || scenario.kube.get(&namespace).is_none().then_some(()));
    assert_eq!(scenario.proxy.count(|call| call.is("POST", "pods")), 2);
    assert!(!scenario.operator().process.log().contains("ScheduledToRestart"));
}

#[test]
fn a_job_that_another_finalizer_holds_loses_its_driver_and_says_so() {
    let scenario = scenario();
    let spec = json!({"applicationTolerations": {"resourceRetainPolicy": "Always"}});
    let job = scenario.apply_with("held", json!({"metadata": {"finalizers": ["example.test/hold"]}, "spec": spec}));
    let driver = job.running_driver(0);
    job.delete("Background");
    stop(&driver);
    job.ends_with_history(&format!("Submitted {STARTS} ResourceReleased"));
    assert_eq!(job.owned(), [""; 0]);
}

/// As large as the Apache operator leaves one in ClientMode, in fewer entries: each costs the API server time.
fn bloated<'a>(scenario: &'a Scenario) -> Application<'a> {
    let job = scenario.apply_with(
        "bloated",
        json!({"metadata": {"finalizers": [APACHE_FINALIZER]}, "spec": {"deploymentMode": "ClientMode"}}),
    );
    let entry = json!({"currentStateSummary": "Failed", "lastTransitionTime": "2026-08-18T10:00:09.123456789Z", "message": "x".repeat(950)});
    let history: Map<_, _> = (0..1_400).map(|number| (number.to_string(), entry.clone())).collect();
    job.set_status(json!({"currentState": entry, "stateTransitionHistory": history}));
    assert!(job.status().to_string().len() > 1_450_000);
    job
}

#[test]
fn a_status_near_the_size_limit_is_trimmed() {
    let scenario = scenario_without_operator();
    let job = bloated(&scenario);
    scenario.start_operator();
    job.reaches("ResourceReleased");
    assert_eq!(job.entries().len(), 64);
    assert_eq!(job.status()["stateTransitionHistory"]["1400"]["currentStateSummary"], "ResourceReleased");
    assert!(job.current().unwrap()["metadata"]["finalizers"].is_null());
}

#[test]
fn a_bloated_job_can_be_deleted_though_no_status_write_succeeds() {
    for is_deleted_first in [true, false] {
        let scenario = scenario_without_operator();
        let job = bloated(&scenario);
        scenario.proxy.fail("PUT", "sparkapplications/status", Fault::Status(500));
        if !is_deleted_first {
            scenario.start_operator();
            scenario.proxy.await_faults(1);
        }
        job.delete("Background");
        scenario.start_operator();
        job.await_gone();
    }
}
