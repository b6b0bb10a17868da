//! One run for each tick of a schedule.

use firesteel_testbed::{Call, Fault, Scenario, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::common::kubeflow::{applications_in, schedule};
use crate::common::{scenario_without_operator, text};

fn runs(scenario: &Scenario) -> Vec<Value> {
    scenario.kube.list(&applications_in(&scenario.namespace))
}

fn time_of(value: &Value) -> Timestamp {
    text(value).parse().unwrap()
}

fn keeps_the_clusters_time(skew: i64) {
    let scenario = scenario_without_operator().with_skew(skew).with_operator(&[]);
    let log = scenario.operator().process.log();
    let logged = regex_lite::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap().find(&log).unwrap().as_str();
    let ahead = logged.parse::<Timestamp>().unwrap().duration_since(Timestamp::now()).as_secs();
    assert!((ahead - skew).abs() < skew.abs() / 2, "the operator's clock is {ahead} s ahead");

    scenario.apply_manifest(&schedule("s", json!({"schedule": "@every 3s"})));
    let runs = until("there are three runs", || Some(runs(&scenario)).filter(|runs| runs.len() >= 3));
    let [ticks, made] = ["/metadata/annotations/firesteel.dev~1tick", "/metadata/creationTimestamp"]
        .map(|field| Vec::from_iter(runs.iter().map(|run| time_of(run.pointer(field).unwrap()))));
    assert!(ticks.windows(2).all(|pair| pair[1].duration_since(pair[0]).as_secs() >= 3), "{ticks:?}");
    // No run is made before its tick, or as late as the clock is slow.
    let bounds = SignedDuration::from_secs(-1)..SignedDuration::from_secs(skew.abs() / 2);
    let is_in_time = |(tick, made): (&Timestamp, &Timestamp)| bounds.contains(&made.duration_since(*tick));
    assert!(ticks.iter().zip(&made).all(is_in_time), "due at {ticks:?}, and made at {made:?}");
}

#[test]
fn a_clock_that_is_ahead_makes_no_more_runs() {
    keeps_the_clusters_time(600);
}

#[test]
fn a_clock_that_is_behind_makes_no_fewer_runs() {
    keeps_the_clusters_time(-300);
}

#[test]
fn a_run_that_is_deleted_before_it_is_recorded_is_not_made_again() {
    let scenario = scenario_without_operator();
    let schedule = scenario.apply_manifest(&schedule("s", json!({"schedule": "@yearly", "timeZone": "UTC"})));
    let (last, due) = ("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z");
    schedule.set_status(json!({"scheduleState": "Scheduled", "lastRun": last, "nextRun": due}));
    let is_create = |call: &Call| call.is("POST", "sparkapplications");
    scenario.proxy.fail("POST", "sparkapplications", Fault::WithholdReply);
    scenario.start_operator();
    let run = scenario.application(&until("there is a run", || runs(&scenario).pop()));
    scenario.kill_operator();
    run.delete("Background");

    scenario.proxy.heal();
    scenario.start_operator();
    schedule.until("the tick is past", || (schedule.status()["nextRun"] != due).then_some(()));
    assert_eq!((runs(&scenario).len(), scenario.proxy.count(is_create)), (0, 1));
}

#[test]
fn a_schedule_with_the_facts_of_a_later_release_is_left_alone() {
    let scenario = scenario_without_operator();
    let schedule = scenario.apply_manifest(&schedule("s", json!({})));
    schedule.set_status(
        json!({"scheduleState": "Scheduled", "nextRun": "2021-01-01T00:00:00Z", "reason": "Facts v99: {}"}),
    );
    let before = schedule.status();
    scenario.start_operator();
    scenario.settle();
    assert_eq!((schedule.status(), runs(&scenario).len()), (before, 0));
}
