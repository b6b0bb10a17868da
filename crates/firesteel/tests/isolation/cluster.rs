//! A restore of etcd, the cost of Events, and a right that is missing.

use std::time::Instant;

use firesteel_testbed::{Call, Container, ControlPlane, Fault, Scenario, until};
use serde_json::json;

use crate::common::either::{APIS, Fate, Retry, assert_fates};
use crate::common::{binary, our_crds, scenario, text};

#[test]
fn after_a_restore_of_etcd_it_serves_what_is_there_and_finished_jobs_stay_finished() {
    let plane = ControlPlane::start(&our_crds()).unwrap();
    let scenario = Scenario::new(&plane, &binary()).with_operator(&[]);
    let finished = APIS.map(|api| api.apply(&scenario, "finished", Retry::Never));
    finished.iter().for_each(|job| _ = job.running_driver(0).exit(0));
    assert_fates(finished.iter().map(|job| (job, Fate::Succeeded)));
    scenario.settle();
    plane.take_snapshot();

    // Frozen, it sees no outage, only a watch that has ended. The scenario's ledger of drivers does not outlive a restore.
    for (round, is_frozen) in [("awake", false), ("frozen", true)] {
        let filler = scenario.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": round}}));
        let path = scenario.path(&format!("configmaps/{}", text(&filler["metadata"]["name"])));
        (0..1000).for_each(|number| _ = scenario.kube.patch(&path, &json!({"data": {"a": number.to_string()}})));
        let start_jobs = |name: &str| {
            for job in APIS.map(|api| api.apply(&scenario, &format!("{name}-{round}"), Retry::Never)) {
                job.until("it has a driver", || matches!(&*job.state(), "DriverRequested" | "SUBMITTED").then_some(()));
            }
        };
        start_jobs("lost");
        is_frozen.then(|| scenario.operator().process.freeze());
        plane.restore_snapshot();
        is_frozen.then(|| scenario.operator().process.thaw());
        // The same names again, which a cache that kept the lost jobs would take for older versions of them.
        start_jobs("lost");
    }
    scenario.operator().process.await_log("as after a restore of etcd");
    assert_eq!(finished.each_ref().map(|job| job.state()), ["ResourceReleased", "COMPLETED"]);
    assert_eq!(
        scenario.list("pods").iter().filter(|pod| text(&pod["metadata"]["name"]).contains("finished")).count(),
        1
    );
}

#[test]
fn one_list_of_events_answers_for_all_the_drivers_that_wait_in_a_namespace() {
    let scenario = scenario();
    let jobs = Vec::from_iter((0..12).map(|number| scenario.apply(&format!("job-{number}"), json!({}))));
    let start = Instant::now();
    for driver in jobs.iter().map(|job| job.driver(0)) {
        scenario.create(&json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": driver.name()},
            "involvedObject": {"kind": "Pod", "namespace": scenario.namespace, "name": driver.name(), "uid": driver.uid()},
            "type": "Warning",
            "reason": "FailedMount",
            "message": format!("{} lacks a volume", driver.name()),
        }));
        driver.bind().report("Pending", Container::Waiting("ContainerCreating"), Container::Running);
    }
    jobs.iter().for_each(|job| _ = job.says(&format!("FailedMount: {} lacks a volume", job.driver(0).name())));
    let lists = scenario.proxy.count(|call: &Call| call.method == "GET" && call.path.ends_with("/events"));
    // A slow machine only allows more.
    assert!(lists as u64 <= 1 + start.elapsed().as_secs() / 15, "{lists} lists");
}

#[test]
fn a_driver_that_may_not_be_released_says_so_in_the_log_and_in_an_event_of_its_own() {
    let scenario = scenario();
    let job = scenario.apply("job", json!({}));
    let driver = job.running_driver(0);
    scenario.proxy.fail("PATCH", "pods", Fault::Status(403));
    job.delete("Background");
    let events = || scenario.list(&format!("events?fieldSelector=involvedObject.uid%3D{}", driver.uid()));
    let event = until("the pod has a Warning", || events().into_iter().find(|event| event["reason"] == "CleanupError"));
    let words = format!("Cannot remove the finalizer firesteel.dev/result, which keeps the pod {}", driver.name());
    assert!(text(&event["message"]).starts_with(&words), "{event}");
    scenario.operator().process.await_log(&words);
    scenario.proxy.heal();
    driver.await_released();
}
