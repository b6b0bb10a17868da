//! How the operator spares a busy API server.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use firesteel_operator::queue::PASSES_PER_NAMESPACE;
use firesteel_testbed::Fault;
use serde_json::json;

use crate::common::{GOOD_RUN, scenario, scenario_with_rights, scenario_without_operator};

#[test]
fn a_throttled_create_is_repeated_no_sooner_than_asked_and_spends_no_attempt() {
    let (scenario, (record, times)) = (scenario(), mpsc::channel());
    let mut throttle = Some(Fault::Throttle(3));
    scenario.proxy.intercept(move |call| {
        call.is("POST", "pods").then(|| record.send(Instant::now())).and_then(|_| throttle.take())
    });
    let job = scenario.apply("job", json!({}));
    let throttled_at = times.recv_timeout(scenario.patience).unwrap();
    job.patch(json!({"metadata": {"labels": {"news": "wakes-the-job"}}}));
    assert!(times.recv_timeout(scenario.patience).unwrap() - throttled_at >= Duration::from_secs(3));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
}

#[test]
fn jobs_that_wait_their_turn_do_not_take_the_place_of_throttled_ones() {
    let other = scenario_without_operator();
    let busy = scenario_with_rights(|own| json!({"namespaces": [own, other.namespace]}));
    let busy = busy.with_operator(&["--namespaces", &other.namespace]);
    let throttled = format!("/namespaces/{}/pods", busy.namespace);
    busy.proxy.intercept(move |call| {
        (call.method == "POST" && call.path.ends_with(&throttled)).then_some(Fault::Throttle(3600))
    });
    (0..2 * PASSES_PER_NAMESPACE).for_each(|number| drop(busy.apply(&format!("job-{number}"), json!({}))));
    busy.proxy.await_faults(PASSES_PER_NAMESPACE);

    let job = other.apply("job", json!({}));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
    assert_eq!(busy.proxy.count(|call| call.fault.is_some()), PASSES_PER_NAMESPACE);
}

#[test]
fn the_events_that_a_backlog_puts_off_are_all_written_afterwards() {
    let scenario = scenario_without_operator();
    let backlog = 0..3 * PASSES_PER_NAMESPACE;
    let jobs = Vec::from_iter(backlog.map(|number| scenario.apply(&format!("job-{number}"), json!({}))));
    scenario.start_operator();
    jobs.iter().for_each(|job| drop(job.event("DriverRequested")));
}
