//! ScheduledSparkApplication.

use firesteel_testbed::{Application, Call, Fault, Scenario, until};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::common::kubeflow::{applications_in, schedule, with_metadata};
use crate::common::{scenario, scenario_without_operator, text};

const ONE_AT_A_TIME: &str = "example.com/one-at-a-time";

fn runs(scenario: &Scenario) -> Vec<Value> {
    scenario.kube.list(&applications_in(&scenario.namespace))
}

/// The first run that is newer than `earlier`.
fn run_after<'a>(scenario: &'a Scenario, earlier: Option<&Application>) -> Application<'a> {
    let last = earlier.map_or("", |run| run.path.rsplit('/').next().unwrap());
    scenario.application(&until("there is a new run", || {
        runs(scenario).into_iter().find(|run| text(&run["metadata"]["name"]) > last)
    }))
}

/// Makes a yearly schedule overdue, as if the operator had been down since before that tick.
fn overdue<'a>(scenario: &'a Scenario, name: &str, policy: &str) -> Application<'a> {
    let schedule = scenario.apply_manifest(&schedule(
        name,
        json!({"schedule": "@yearly", "timeZone": "UTC", "concurrencyPolicy": policy}),
    ));
    schedule.set_status(
        json!({"scheduleState": "Scheduled", "lastRun": "2020-01-01T00:00:00Z", "nextRun": "2021-01-01T00:00:00Z"}),
    );
    schedule
}

#[test]
fn runs_carry_upstreams_marks_and_only_the_newest_of_each_outcome_is_kept() {
    let scenario = scenario();
    let metadata = json!({"labels": {"team": "a", ONE_AT_A_TIME: "a"}, "annotations": {"firesteel.dev/run-deadline": "1h", "other": "a"}});
    let schedule =
        scenario.apply_manifest(&with_metadata(schedule("s", json!({"concurrencyPolicy": "Forbid"})), metadata));
    let mut ended: Vec<Application> = Vec::new();
    for code in [0, 1, 0] {
        let run = run_after(&scenario, ended.last());
        let metadata = run.current().unwrap()["metadata"].take();
        let tick: Timestamp = text(&metadata["annotations"]["firesteel.dev/tick"]).parse().unwrap();
        assert_eq!(metadata["name"], format!("s-{}", tick.as_nanosecond()));
        assert_eq!(
            [&metadata["labels"]["team"], &metadata["labels"]["sparkoperator.k8s.io/scheduled-app-name"]],
            ["a", "s"]
        );
        assert_eq!(
            [&metadata["annotations"]["firesteel.dev/run-deadline"], &metadata["annotations"]["other"]],
            [&json!("1h"), &Value::Null]
        );
        assert!(
            metadata["ownerReferences"][0]["uid"] == *schedule.uid
                && metadata["ownerReferences"][0]["controller"].is_null()
        );

        schedule.says(&format!("waits for {} to end", text(&metadata["name"]))).event("RunWaiting");
        assert_eq!(schedule.status()["lastRunName"], metadata["name"]);
        run.driver(0).exit(code).force_delete();
        ended.push(run);
    }
    ended[0].await_gone();
    let [failed, completed] = [1, 2].map(|index| json!([ended[index].path.rsplit('/').next()]));
    assert_eq!(
        [&schedule.status()["pastFailedRunNames"], &schedule.status()["pastSuccessfulRunNames"]],
        [&failed, &completed]
    );
    schedule.delete("Background");
    until("its runs are gone", || runs(&scenario).is_empty().then_some(()));
}

#[test]
fn replace_starts_a_run_only_once_the_old_driver_is_gone() {
    let scenario = scenario();
    let manifest = schedule("s", json!({"schedule": "@every 1h", "concurrencyPolicy": "Replace"}));
    let schedule = scenario.apply_manifest(&with_metadata(manifest, json!({"labels": {ONE_AT_A_TIME: "a"}})));
    let long_ago = json!({"lastRun": "2020-01-01T00:00:00Z", "nextRun": "2020-01-01T01:00:00Z"});
    schedule.reaches("Scheduled").set_status(long_ago);
    let first = run_after(&scenario, None);
    let driver = first.running_driver(0);
    schedule.patch(json!({"spec": {"schedule": "@every 1s"}}));
    driver.await_terminating();
    schedule.says("which it replaces, to stop");
    assert_eq!(runs(&scenario).len(), 1);
    driver.force_delete();
    run_after(&scenario, Some(&first));
}

#[test]
fn replace_keeps_a_run_that_ended_while_the_operator_was_down() {
    let scenario = scenario_without_operator();
    let schedule = overdue(&scenario, "s", "Replace");
    scenario.start_operator();
    let first = run_after(&scenario, None);
    let (name, driver) = (first.path.rsplit('/').next().unwrap(), first.running_driver(0));
    schedule.until("the run is recorded", || (schedule.status()["lastRunName"] == name).then_some(()));
    scenario.kill_operator();
    driver.exit(0);
    schedule.patch(json!({"spec": {"schedule": "@every 1s"}}));
    // The tick comes before the result.
    scenario.proxy.fail("PUT", "sparkapplications/status", Fault::Status(500));
    scenario.start_operator();
    schedule.says(&format!("waits for the result of {name} to be stored")).event("RunWaiting");
    scenario.proxy.heal();
    schedule
        .until("the result is kept", || (schedule.status()["pastSuccessfulRunNames"] == json!([name])).then_some(()));
    first.reaches("COMPLETED");
}

#[test]
fn a_bad_field_is_named_and_an_edit_takes_effect_at_once() {
    let scenario = scenario();
    let schedule = scenario.apply_manifest(&schedule(&"s".repeat(63), json!({"schedule": "@yearly"})));
    for (field, value) in [
        ("schedule", json!("61 * * * *")),
        ("timeZone", json!("Nowhere")),
        ("concurrencyPolicy", json!("forbid")),
        ("failedRunHistoryLimit", json!(-1)),
    ] {
        schedule.reaches("Scheduled").patch(json!({"spec": {field: value}}));
        assert!(schedule.reaches("FailedValidation").says(&format!("spec.{field}: ")).status()["nextRun"].is_null());
        schedule.patch(json!({"spec": {field: (field == "schedule").then_some("@yearly")}}));
    }
    assert_eq!(schedule.reaches("Scheduled").message(), "");
    for (spec, time) in [
        (json!({"timeZone": "Australia/Sydney"}), "-12-31T13:00:00Z"),
        (json!({"schedule": "TZ=Asia/Tokyo @yearly"}), "-12-31T15:00:00Z"),
        (json!({"schedule": "CRON_TZ=America/New_York 0 9 4 jul *"}), "-07-04T13:00:00Z"),
    ] {
        schedule.patch(json!({"spec": spec}));
        schedule.until(&format!("the next run is at {time}"), || {
            text(&schedule.status()["nextRun"]).ends_with(time).then_some(())
        });
    }
    schedule.patch(json!({"spec": {"schedule": "@every 1s", "concurrencyPolicy": "Forbid"}}));
    run_after(&scenario, None).running_driver(0);
}

#[test]
fn many_schedules_that_are_due_together_get_one_run_each_and_a_suspended_one_waits() {
    const COUNT: usize = 100;
    let scenario = scenario_without_operator();
    let schedules: Vec<_> = (0..COUNT).map(|number| overdue(&scenario, &format!("s{number}"), "Allow")).collect();
    let frozen = overdue(&scenario, "frozen", "Allow");
    frozen.patch(json!({"spec": {"suspend": true}}));
    let before = frozen.current();
    // Their drivers are not what is tested here.
    scenario.proxy.intercept(|call| {
        (call.is_watch() || call.query.contains("limit=")).then_some(Fault::Hang).filter(|_| call.resource() == "pods")
    });
    scenario.spawn_operator(&scenario.operator_user());
    for schedule in &schedules {
        schedule.until("it has run", || schedule.status()["lastRunName"].as_str().map(drop));
    }
    assert_eq!((runs(&scenario).len(), frozen.current()), (COUNT, before));
    frozen.patch(json!({"spec": {"suspend": false}}));
    until("the overdue run starts", || (runs(&scenario).len() == COUNT + 1).then_some(()));
}

#[test]
fn a_tick_has_one_run_though_its_status_write_fails_and_the_operator_dies() {
    let scenario = scenario_without_operator();
    let schedules = ["Allow", "Forbid", "Replace"].map(|policy| overdue(&scenario, &policy.to_lowercase(), policy));
    let is_schedule_status = |call: &Call| call.is("PUT", "scheduledsparkapplications/status");
    scenario.proxy.intercept(move |call| {
        is_schedule_status(call)
            .then_some(Fault::Status(500))
            .or(call.is("POST", "sparkapplications").then_some(Fault::LoseReply))
    });
    scenario.start_operator();
    scenario.driver(2);
    scenario.proxy.await_more(6, is_schedule_status);
    let made = runs(&scenario).into_iter().map(|mut run| run["metadata"]["uid"].take()).collect::<Vec<_>>();
    scenario.kill_operator();
    scenario.proxy.heal();
    scenario.start_operator();
    for schedule in &schedules {
        let name = schedule.until("it has run", || schedule.status()["lastRunName"].as_str().map(str::to_owned));
        assert!(name.ends_with("-1609459200000000000"));
    }
    scenario.settle();
    assert_eq!(
        (Vec::from_iter(runs(&scenario).into_iter().map(|mut run| run["metadata"]["uid"].take())), 3),
        (made.clone(), made.len())
    );
}
