//! Restart policies, counters, limits and back-offs.

use firesteel_lifecycle::RestartWhen::{self, *};
use firesteel_lifecycle::{Attempt, Policy, Refusal, Retain, State};

use crate::harness::{Harness, restarting, seconds};
use crate::pods::Spark;

#[derive(Clone, Copy, Debug)]
enum End {
    Success,
    Failure,
    Refused,
    Timeout,
    Disruption,
}
use End::*;

/// Ends one attempt after another in the given ways, each after running for `run_seconds`.
fn after(policy: Policy, ends: &[End], run_seconds: i64) -> Harness {
    let mut run = Harness::new(policy);
    run.job(|job| job.policy.timeouts.driver_start = Some(seconds(1000)));
    for end in ends {
        run.cluster.refusal = matches!(end, Refused).then(|| Refusal::Unlaunchable("Over quota.".into()));
        run.cluster.now = run.operator.timer.unwrap_or(run.cluster.now);
        assert!(run.run().contains("Launch"), "no attempt began for {end:?} of {ends:?}");
        run.wait(if matches!(end, Refused) { 0 } else { run_seconds });
        match end {
            Success => run.spark(Spark::Exited(0)),
            Failure => run.spark(Spark::Exited(1)),
            Timeout => run.wait(1000),
            Disruption => run.pod(|pod| pod.is_disrupted = true).spark(Spark::Exited(143)),
            Refused => continue,
        };
    }
    run
}

fn restarts(policy: Policy, ends: &[End]) -> bool {
    after(policy, ends, 0).record().state() == State::ScheduledToRestart
}

fn counters(run: &Harness) -> [i64; 5] {
    let Attempt { id, restarts, failures, scheduling_failures, disruptions, .. } = run.record().attempt;
    [id, restarts, failures, scheduling_failures, disruptions]
}

fn tuned(when: RestartWhen, tune: impl FnOnce(&mut Policy)) -> Policy {
    let mut policy = restarting(when);
    tune(&mut policy);
    policy
}

#[test]
fn each_policy_restarts_its_own_outcomes() {
    for (when, expected) in [
        (Never, [false; 5]),
        (Always, [true; 5]),
        (OnFailure, [false, true, true, true, true]),
        (OnInfrastructureFailure, [false, false, true, true, false]),
    ] {
        assert_eq!(
            [Success, Failure, Refused, Timeout, Disruption].map(|end| restarts(restarting(when), &[end])),
            expected,
            "{when:?}"
        );
    }
}

#[test]
fn counters_count_streaks() {
    let policy = || tuned(Always, |policy| policy.restart.limit = 9);
    assert_eq!(counters(&after(policy(), &[Refused, Refused], 0)), [2, 2, 2, 2, 0]);
    assert_eq!(counters(&after(policy(), &[Refused, Refused, Failure], 0)), [3, 3, 3, 0, 0]);
    assert_eq!(counters(&after(policy(), &[Refused, Failure, Success], 0)), [3, 3, 0, 0, 0]);
}

#[test]
fn the_general_limit_allows_one_run_more_than_its_restarts() {
    assert!(restarts(restarting(Always), &[Success; 3]));
    let run = after(restarting(Always), &[Success; 4], 0);
    assert_eq!((run.record().state(), counters(&run)), (State::ResourceReleased, [3, 3, 0, 0, 0]));
    assert!(run.record().current.message.ends_with("No restarts are left."));
}

#[test]
fn the_most_specific_limit_applies() {
    let limits = |failure, scheduling| {
        tuned(Always, |policy| {
            (policy.restart.failure_limit, policy.restart.scheduling_failure_limit) = (failure, scheduling)
        })
    };
    for (policy, ends, expected) in [
        (limits(Some(1), None), &[Failure][..], true),
        (limits(Some(1), None), &[Failure, Failure], false),
        (limits(Some(1), None), &[Failure, Success, Failure], true),
        (limits(Some(1), None), &[Refused, Refused], false),
        (limits(Some(1), Some(2)), &[Refused, Refused], true),
        (limits(Some(1), Some(2)), &[Refused, Refused, Refused], false),
        (limits(Some(-1), Some(-1)), &[Success], true),
        (limits(None, Some(0)), &[Failure], true),
    ] {
        assert_eq!(restarts(policy, ends), expected, "{ends:?}");
    }
}

#[test]
fn the_most_specific_backoff_applies_and_survives_a_crash() {
    let policy = |scheduling: Option<i64>| {
        tuned(Always, |policy| {
            (policy.restart.failure_backoff, policy.restart.scheduling_failure_backoff) =
                (Some(seconds(20)), scheduling.map(seconds));
        })
    };
    for (policy, end, pause) in [
        (policy(Some(30)), Success, 10),
        (policy(Some(30)), Failure, 20),
        (policy(Some(30)), Refused, 30),
        (policy(None), Refused, 20),
    ] {
        let mut run = after(policy, &[end], 0);
        run.cluster.refusal = None;
        assert_eq!(run.record().current.message, format!("Attempt 2 starts in {pause}s."));
        assert_eq!(run.crash().wait(pause - 1), "");
        assert_eq!(run.wait(1), "LookUpPods Launch DriverRequested");
    }
}

#[test]
fn a_restart_moves_the_history_aside_and_keeps_counting() {
    let run = after(restarting(OnFailure), &[Failure, Failure], 0);
    let (record, previous) = (run.record(), run.record().previous.as_ref().unwrap());
    assert_eq!((&*run.history(), record.current.number), ("ScheduledToRestart", 6));
    assert_eq!((previous.attempt.id, previous.history.iter().map(|entry| entry.number).collect()), (1, vec![3, 4, 5]));
}

#[test]
fn a_driver_that_is_refused_again_and_again_is_tried_ever_less_often_whatever_the_back_off() {
    let eager = |reset_after| {
        tuned(Always, |policy| {
            (policy.restart.backoff, policy.restart.limit, policy.restart.reset_after) =
                (seconds(0), i64::MAX, reset_after);
        })
    };
    for policy in [eager(None), eager(Some(seconds(0)))] {
        let mut run = after(policy, &[Refused], 0);
        let mut attempts = vec![run.record().attempt.id];
        for pause in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10] {
            assert_eq!(run.crash().wait(pause - 1), "");
            run.wait(1);
            attempts.push(run.record().attempt.id);
        }
        assert_eq!(attempts, Vec::from_iter(4..=15));
    }
}

#[test]
fn a_long_attempt_resets_the_counters_and_back_off_does_not_count() {
    let policy = || tuned(OnFailure, |policy| policy.restart.reset_after = Some(seconds(5)));
    assert_eq!(counters(&after(policy(), &[Failure; 3], 4)), [3, 3, 3, 0, 0]);
    assert_eq!(counters(&after(policy(), &[Failure; 9], 5)), [9, 1, 0, 0, 0]);
}

#[test]
fn disruptions_spend_their_own_budget_first() {
    let policy = |when| tuned(when, |policy| (policy.restart.disruption_budget, policy.retain) = (2, Retain::Always));
    assert_eq!(counters(&after(policy(OnFailure), &[Disruption, Failure, Disruption], 0)), [3, 1, 1, 0, 2]);
    assert_eq!(counters(&after(policy(OnFailure), &[Disruption; 3], 0)), [3, 1, 1, 0, 2]);
    assert!(restarts(policy(Never), &[Disruption; 2]));
    assert!(!restarts(policy(Never), &[Failure]));
    let run = after(policy(Never), &[Disruption; 3], 0);
    let outcome = run.record().outcome().unwrap();
    assert_eq!(
        (outcome.cause == Some(firesteel_lifecycle::Cause::Disrupted), &*outcome.message),
        (true, "The driver was disrupted (Drain): Spark ended with exit code 143.")
    );
}

#[test]
fn a_terminating_namespace_ends_the_job_with_no_retry() {
    let mut run = Harness::running(restarting(Always));
    run.cluster.namespace_is_terminating = true;
    assert_eq!(run.delete_pod(true).run(), "Failed Sweep Release LookUpNamespace ResourceReleased");

    let mut run = Harness::new(restarting(Always));
    run.cluster.namespace_is_terminating = true;
    assert_eq!(run.run(), "Launch LookUpPods Failed SearchAndSweep ResourceReleased");
}
