//! From launch to outcome: steps, thresholds, timeouts and notes.

use firesteel_lifecycle::{Cause, HISTORY_LIMIT, Policy, Refusal, State, Thresholds, Timeouts};
use firesteel_objects::text::one_line;

use crate::harness::{Harness, failure, seconds};
use crate::pods::Spark;

const GOOD_RUN: &str = "Submitted DriverRequested DriverStarted DriverReady RunningHealthy Succeeded ResourceReleased";
const TEARDOWN: &str = "DeleteDriver Sweep Release ResourceReleased";

fn with_thresholds(initial: u32, minimum: u32, full: u32) -> Policy {
    Policy { executors: Thresholds { initial, minimum, full }, ..Policy::default() }
}

fn with_timeouts() -> Policy {
    let timeouts = Timeouts {
        run: None,
        driver_start: Some(seconds(10)),
        driver_ready: Some(seconds(20)),
        executor_start: Some(seconds(30)),
    };
    Policy { timeouts, ..with_thresholds(2, 0, 0) }
}

#[test]
fn a_good_run_needs_no_read_and_then_rests() {
    let mut run = Harness::launched(Policy::default());
    assert_eq!(run.spark(Spark::Started), "DriverStarted");
    assert_eq!(run.spark(Spark::Ready), "RunningHealthy");
    assert_eq!(run.spark(Spark::Exited(0)), format!("Succeeded {TEARDOWN}"));
    assert_eq!(run.history(), GOOD_RUN);
    assert_eq!(run.record().history().map(|entry| entry.number).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5, 6]);
    let outcome = run.record().outcome().unwrap();
    assert_eq!(
        (&*outcome.message, &outcome.driver_status),
        ("The driver finished: Spark ended with exit code 0.", &None)
    );
    assert_eq!(run.crash().run(), "");
    assert_eq!(run.operator.timer, None);
}

#[test]
fn a_success_that_was_never_seen_running_has_the_whole_history() {
    let mut run = Harness::launched(with_thresholds(2, 2, 2));
    run.spark(Spark::Exited(0));
    assert_eq!(run.history(), GOOD_RUN);
}

#[test]
fn a_failure_records_only_the_steps_that_were_seen() {
    for (seen, steps) in [
        (Spark::Pending, ""),
        (Spark::Started, "DriverStarted "),
        (Spark::Ready, "DriverStarted DriverReady RunningHealthy "),
    ] {
        let mut run = Harness::launched(Policy::default());
        run.pod(|pod| pod.spark = seen).spark(Spark::Exited(3));
        assert_eq!(run.history(), format!("Submitted DriverRequested {steps}Failed ResourceReleased"));
        let outcome = run.record().outcome().unwrap();
        assert_eq!(outcome.message, "The driver failed: Spark ended with exit code 3.");
        assert!(outcome.driver_status.as_ref().unwrap().contains("\"exitCode\": 3"));
        assert!(run.record().without_driver_statuses().history().all(|entry| entry.driver_status.is_none()));
    }
}

#[test]
fn an_interrupted_exit_0_invents_no_steps() {
    let mut run = Harness::launched(Policy::default());
    run.pod(|pod| pod.is_disrupted = true).spark(Spark::Exited(0));
    assert_eq!(run.history(), "Submitted DriverRequested Failed ResourceReleased");
    assert!(run.record().outcome().unwrap().driver_status.is_some());
}

#[test]
fn executor_counts_move_the_state() {
    let mut run = Harness::launched(with_thresholds(2, 1, 3));
    assert_eq!(run.executors(1), "");
    run.executors(0);
    assert_eq!(run.spark(Spark::Ready), "DriverReady");
    for (ready, write) in [
        (1, "InitializedBelowThresholdExecutors"),
        (0, ""),
        (2, "RunningWithPartialCapacity"),
        (3, "RunningHealthy"),
        (4, ""),
        (1, "RunningWithPartialCapacity"),
        (0, "RunningWithBelowThresholdExecutors"),
        (3, "RunningHealthy"),
    ] {
        assert_eq!(run.executors(ready), write, "with {ready} ready");
    }
    run.cluster.executors.ready = 0;
    run.spark(Spark::Exited(1));
    assert!(run.history().ends_with("RunningHealthy Failed ResourceReleased"));
}

#[test]
fn a_threshold_of_zero_is_always_met() {
    assert_eq!(Harness::running(with_thresholds(0, 5, 5)).executors(1), "");
    let mut run = Harness::launched(with_thresholds(1, 0, 5));
    run.spark(Spark::Ready);
    assert_eq!(run.executors(1), "RunningWithPartialCapacity RunningHealthy");
    assert_eq!(run.executors(0), "");
}

#[test]
fn flapping_executors_cannot_grow_the_history() {
    let mut run = Harness::launched(with_thresholds(1, 1, 0));
    run.spark(Spark::Ready);
    (0..200).for_each(|round| drop(run.executors(round % 2)));
    run.spark(Spark::Exited(0));
    assert_eq!(run.record().history().count(), HISTORY_LIMIT);
    assert!(
        run.history().starts_with("Submitted DriverRequested Running")
            && run.history().ends_with("Succeeded ResourceReleased")
    );
}

#[test]
fn each_timeout_fires_at_its_deadline_even_across_a_crash() {
    for (spark, ready, limit, outcome) in [
        (Spark::CannotPull, 0, 10, "DriverStartTimedOut"),
        (Spark::Started, 0, 20, "DriverReadyTimedOut"),
        (Spark::Ready, 0, 30, "ExecutorsStartTimedOut"),
        (Spark::Ready, 1, 30, "ExecutorsStartTimedOut"),
    ] {
        let mut run = Harness::launched(with_timeouts());
        run.cluster.executors.ready = ready;
        run.spark(spark);
        assert_eq!(run.crash().wait(limit - 1), "");
        assert_eq!(run.wait(1), format!("LookUpAllPods {outcome} DeleteDriver Sweep Release"));
        let outcome = &run.record().current;
        assert!(
            outcome.message.contains(&format!("within {limit}s"))
                && outcome.driver_status.is_some()
                && outcome.cause != Some(Cause::Disrupted)
        );
        assert_eq!(outcome.message.contains("ImagePullBackOff"), spark == Spark::CannotPull);
    }
}

#[test]
fn a_lagging_watch_causes_no_timeout() {
    let mut run = Harness::launched(with_timeouts());
    run.is_lagging = true;
    run.spark(Spark::Ready);
    assert_eq!(run.wait(10), "LookUpAllPods DriverReady");
    run.executors(2);
    assert_eq!(run.wait(30), "LookUpAllPods RunningHealthy");
}

#[test]
fn an_obstacle_is_shown_once_and_then_cleared() {
    let mut run = Harness::launched(Policy::default());
    assert_eq!(run.spark(Spark::CannotPull), "Warn(DriverWaiting)");
    assert_eq!(run.note(), "Container spark of the driver cannot start (ImagePullBackOff).");
    assert_eq!(run.crash().run(), "");
    assert_eq!(run.spark(Spark::Pending), "DriverRequested");
    assert_eq!((run.note(), &*run.history()), ("", "Submitted DriverRequested"));
}

#[test]
fn a_silent_pod_is_asked_about_ever_less_often() {
    let mut run = Harness::launched(Policy::default());
    assert_eq!(run.spark(Spark::Mounting), "");
    let asked: Vec<_> = (1..=200).filter(|_| run.wait(1) == "LookUpPodWarning").collect();
    assert_eq!(asked, [4, 8, 16, 32, 64, 124, 184]);
    run.cluster.pod_warning = Some("FailedMount: no such Secret".into());
    assert_eq!(run.wait(60), "LookUpPodWarning Warn(DriverWaiting)");
    assert_eq!(run.note(), "The driver pod cannot start (FailedMount: no such Secret).");
}

#[test]
fn failed_executors_are_counted_in_the_note() {
    let mut run = Harness::running(Policy::default());
    (run.cluster.executors.failed, run.cluster.executors.last_failure) = (50, Some(failure()));
    assert_eq!(run.run(), "Note");
    assert_eq!(run.note(), "Failed executors: 50. In one of them, the pod failed, with no exit code from Spark.");
}

#[test]
fn a_refusal_fails_the_attempt_once_no_driver_is_proven() {
    for (refusal, state) in [
        (Refusal::InvalidSpec("Why.".into()), State::Failed),
        (Refusal::Unlaunchable("Why.".into()), State::SchedulingFailure),
    ] {
        let mut run = Harness::new(Policy::default());
        run.cluster.refusal = Some(refusal);
        assert_eq!(run.run(), format!("Launch LookUpPods {state:?} SearchAndSweep ResourceReleased"));
        assert_eq!(run.record().outcome().unwrap().message, "Why.");
    }
}

#[test]
fn sentinels_and_unreadable_records_are_left_alone() {
    assert_eq!(Harness::new(Policy::default()).job(|job| job.is_sentinel = true).run(), "");
    assert_eq!(Harness::new(Policy::default()).job(|job| job.status_is_unreadable = true).run(), "");
}

#[test]
fn text_is_cut_to_one_bounded_line() {
    assert_eq!(one_line(" a\nb\u{1b} ", 10), "a b ");
    assert_eq!(one_line("éééé", 8), "éééé");
    assert_eq!(one_line("ééééé", 8), "éé…");
}
