//! Further attempts, and the wait for the driver before them.

use firesteel_testbed::{Container, merge};
use serde_json::json;

use crate::common::{STARTS, scenario, text};
use crate::{millis_between, restarting, tolerating};

#[test]
fn always_brings_a_stream_back_whatever_ended_it() {
    let scenario = scenario();
    let job = scenario.apply(
        "stream",
        tolerating(
            json!({"restartConfig": {"restartPolicy": "Always", "restartBackoffMillis": 0, "maxRestartAttempts": 9}}),
        ),
    );
    for (attempt, code) in [137, 143, 0].into_iter().enumerate() {
        job.running_driver(attempt).exit(code);
    }
    job.running_driver(3).force_delete();
    assert_eq!(job.running_driver(4).name(), "stream-4-driver");
    let status = job.status();
    let counters =
        json!({"id": 4, "restartCounter": 4, "failureRestartCounter": 1, "schedulingFailureRestartCounter": 0});
    assert_eq!(status["currentAttemptSummary"], json!({"attemptInfo": counters}));
    assert_eq!(status["previousAttemptSummary"]["attemptInfo"]["id"], 3);
    assert_eq!(status["stateTransitionHistory"]["24"]["currentStateSummary"], "ScheduledToRestart");
    assert_eq!(job.history(), format!("ScheduledToRestart {STARTS} Failed ScheduledToRestart {STARTS}"));
}

#[test]
fn two_retries_give_three_drivers_across_operator_restarts() {
    let scenario = scenario();
    let config = json!({"restartPolicy": "OnFailure", "maxRestartAttempts": 2, "restartBackoffMillis": 600_000, "restartBackoffMillisForFailure": 1200});
    let job = scenario.apply("job", tolerating(json!({"restartConfig": config})));
    for attempt in 0..3 {
        job.running_driver(attempt).exit(1);
        scenario.start_operator();
    }
    job.reaches("ResourceReleased").says("No restarts are left");
    assert!(millis_between(&job.entry("ScheduledToRestart"), &job.entry("DriverRequested")) >= 1200);
    assert_eq!(job.drivers().len(), 3);
}

#[test]
fn a_long_attempt_resets_the_counters_and_the_delay_never_grows() {
    let scenario = scenario();
    let config = json!({"restartPolicy": "Always", "maxRestartAttempts": 31, "restartBackoffMillis": 10});
    let job = scenario.apply("stream", tolerating(json!({"restartConfig": config})));
    (0..30).for_each(|attempt| _ = job.driver(attempt).exit(1));
    let healthy = job.running_driver(30);
    assert_eq!(job.entry("ScheduledToRestart")["message"], "Attempt 31 starts in 10ms.");
    job.patch(json!({"spec": tolerating(json!({"restartConfig": {"restartCounterResetMillis": 1}}))}));
    scenario.settle();
    healthy.exit(1);
    job.driver(31);
    let counters =
        json!({"id": 31, "restartCounter": 1, "failureRestartCounter": 0, "schedulingFailureRestartCounter": 0});
    assert_eq!(job.status()["currentAttemptSummary"]["attemptInfo"], counters);
}

#[test]
fn a_hundred_restarts_leave_a_small_status() {
    let scenario = scenario();
    let restart = json!({"restartPolicy": "Always", "maxRestartAttempts": 100, "restartBackoffMillis": 0});
    let job = scenario.apply("loop", tolerating(json!({"restartConfig": restart})));
    (0..=100).for_each(|attempt| _ = job.driver(attempt).exit(1));
    job.reaches("ResourceReleased");
    assert!(job.status().to_string().len() < 4096);
}

#[test]
fn a_new_driver_waits_for_others_finalizers_on_the_old_one_and_its_service() {
    let scenario = scenario();
    let mut spec = restarting("OnFailure");
    spec["sparkConf"] = json!({"spark.app.id": "same"});
    let job = scenario.apply("job", spec);
    let driver = job.running_driver(0);
    let service = scenario.path("services/same-driver-svc");
    scenario.kube.patch(&service, &json!({"metadata": {"finalizers": ["example.test/hold"]}}));
    driver.set_finalizers(&["firesteel.dev/result", "example.test/hold"]).exit(1);
    job.reaches("Failed").says("Waiting for driver pod same-driver to terminate").says("exit code 1");
    driver.set_finalizers(&[]);
    job.reaches("ScheduledToRestart").says("Service same-driver-svc");
    assert_eq!(job.drivers().len(), 1);
    scenario.kube.patch(&service, &json!({"metadata": {"finalizers": null}}));
    job.running_driver(1);
}

#[test]
fn a_driver_on_a_dead_node_gets_no_successor_until_it_is_gone() {
    let scenario = scenario();
    let job = scenario.apply("stream", restarting("Always"));
    let driver = job.running_driver(0);
    driver.delete();
    job.says("Waiting for driver pod stream-0-driver to terminate");
    scenario.settle();
    assert_eq!(job.drivers().len(), 1);
    driver.force_delete();
    job.running_driver(1);
}

#[test]
fn an_explicit_grace_period_forces_a_lingering_driver_away() {
    let scenario = scenario();
    let mut spec = restarting("Always");
    merge(&mut spec, tolerating(json!({"applicationTimeoutConfig": {"forceTerminationGracePeriodMillis": 1000}})));
    let job = scenario.apply("stream", spec);
    job.running_driver(0).delete().await_gone();
    job.running_driver(1);
}

#[test]
fn disruptions_are_reported_and_retried_from_their_own_budget() {
    let scenario = scenario();
    let annotations = json!({"firesteel.dev/disruption-retries": "2"});
    let job =
        scenario.apply_with("spot", json!({"metadata": {"annotations": annotations}, "spec": restarting("Never")}));

    let drained = job.running_driver(0);
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": drained.name()}});
    scenario.kube.create(&format!("{}/eviction", drained.path), &eviction);
    job.says("EvictionByEvictionAPI");
    scenario.kill_operator();
    drained.exit(0).force_delete();
    scenario.start_operator();
    assert!(text(&job.event("DriverDisrupted")["message"]).contains("was disrupted (EvictionByEvictionAPI)"));

    let preempted = job.running_driver(1);
    preempted.set_condition("DisruptionTarget", "True", "PreemptionByScheduler").force_delete();
    let reclaimed = job.running_driver(2);
    scenario.start_operator();
    reclaimed.set_status(json!({"phase": "Failed", "reason": "Terminated", "containerStatuses": [Container::Exited(143).status("spark-kubernetes-driver")]}));

    job.reaches("ResourceReleased");
    assert!(text(&job.entry("Failed")["message"]).contains("was disrupted (Terminated)"));
    let attempt = job.status()["currentAttemptSummary"]["attemptInfo"].take();
    assert_eq!((&attempt["id"], &attempt["restartCounter"], job.drivers().len()), (&json!(2), &json!(0), 3));
}

#[test]
fn a_mistake_in_an_annotation_of_a_running_job_warns_and_costs_no_restart() {
    let scenario = scenario();
    let job = scenario.apply("stream", restarting("Always"));
    let driver = job.running_driver(0);
    job.patch(json!({"metadata": {"annotations": {"firesteel.dev/disruption-retries": "three"}}}));
    assert!(text(&job.event("SpecWarning")["message"]).contains("\"three\" is not a whole number"));
    driver.exit(1);
    assert_eq!(job.running_driver(1).name(), "stream-1-driver");
}
