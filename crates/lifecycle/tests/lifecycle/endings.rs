//! Whether Spark's exit or a request to stop came first, by each kind of evidence.

use StopEvents::{NoneLeft, Spared};
use firesteel_lifecycle::{Asked, Cause, Driver, Ending, Judgement, Policy, State, Stop, StopEvents, Symptom, words};
use firesteel_objects::{Event, Pod};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Harness, seconds};
use crate::operator::Fault;
use crate::pods::Spark;

/// The second at which Spark exits in these tables.
const EXIT: i64 = 1000;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(EXIT + second).unwrap()
}

fn killed(second: i64) -> StopEvents {
    StopEvents::Killed { at: at(second), for_eviction: false }
}

/// A pod whose Spark has exited with `code`, with `more` put in at these JSON paths.
fn exited(code: i32, more: &[(&str, Value)]) -> Driver {
    let spark = json!({"name": "spark", "state": {"terminated": {"exitCode": code, "finishedAt": at(0)}}});
    let status = json!({"phase": if code == 0 { "Succeeded" } else { "Failed" }, "containerStatuses": [spark]});
    let mut pod = json!({"spec": {"containers": [{"name": "spark"}]}, "status": status});
    for (path, value) in more {
        *path.split('/').fold(&mut pod, |parent, key| &mut parent[key]) = value.clone();
    }
    Driver::observe(&serde_json::from_str::<Pod>(&pod.to_string()).unwrap(), |_| true)
}

fn deleted(second: i64, grace: i64) -> (&'static str, Value) {
    ("metadata", json!({"deletionTimestamp": at(second + grace), "deletionGracePeriodSeconds": grace}))
}

fn disrupted(reason: &str, second: i64) -> (&'static str, Value) {
    let condition =
        json!({"type": "DisruptionTarget", "status": "True", "reason": reason, "lastTransitionTime": at(second)});
    ("status/conditions", json!([condition]))
}

fn stamped(second: i64) -> (&'static str, Value) {
    disrupted("TerminationByKubelet", second)
}

fn ending(driver: &Driver, seen: &[&Stop], events: StopEvents) -> Ending {
    match driver.evidence.as_ref().unwrap().judge(seen, SignedDuration::MAX, Some(events)) {
        Judgement::Ended(ending) => ending,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_pods_times_decide_first_then_its_events_then_what_was_seen() {
    use Cause::*;
    let seen_at = |second| Some(Stop::deletion(Asked::At(at(second))));
    let seen = Some(Stop::deletion(Asked::Unknown));
    for (row, (code, stop, seen, events, cause, is_close_call)) in [
        (0, deleted(-3, 30), None, Spared, Deleted, false),
        (0, deleted(-3, 0), None, Spared, Deleted, false),
        (0, deleted(-2, 30), None, Spared, Completed, false),
        (0, deleted(-2, 30), None, killed(-2), Deleted, false),
        (0, deleted(2, 30), None, NoneLeft, Completed, true),
        (0, deleted(3, 30), None, NoneLeft, Completed, false),
        (0, deleted(2, 30), seen_at(2), Spared, Deleted, false),
        (0, deleted(3, 30), seen_at(3), NoneLeft, Completed, false),
        // A node whose clock is slow stamps both its exit and its event too early.
        (0, deleted(600, 30), None, killed(2), Deleted, false),
        (0, deleted(600, 30), None, killed(3), Completed, false),
        // The final delete has rewritten the time.
        (0, deleted(600, 0), None, killed(-1), Deleted, false),
        (0, deleted(600, 0), None, Spared, Completed, false),
        (0, deleted(600, 0), None, NoneLeft, Completed, true),
        (0, deleted(600, 0), seen_at(-9), Spared, Deleted, false),
        (0, deleted(600, 0), seen_at(300), NoneLeft, Completed, false),
        (0, deleted(600, 1), seen_at(-9), Spared, Deleted, false),
        (0, deleted(600, 0), seen.clone(), NoneLeft, Deleted, false),
        (0, deleted(600, 0), seen, Spared, Completed, false),
        (143, deleted(600, 0), None, NoneLeft, Deleted, false),
        (143, deleted(600, 30), None, NoneLeft, Exited, false),
        (1, deleted(600, 0), None, NoneLeft, Exited, true),
        (0, disrupted("Drain", -3), None, NoneLeft, Disrupted, false),
        (1, disrupted("Drain", 3), None, NoneLeft, Exited, false),
        (0, disrupted("Drain", 60), seen_at(-9), NoneLeft, Disrupted, false),
        (0, stamped(1), None, NoneLeft, Disrupted, false),
        (143, stamped(1), None, NoneLeft, Disrupted, false),
        (0, stamped(32), None, NoneLeft, Disrupted, false),
        (0, stamped(33), None, NoneLeft, Completed, false),
        (0, stamped(600), None, killed(0), Disrupted, false),
        (0, stamped(1), None, Spared, Completed, false),
        (143, stamped(1), None, Spared, Exited, false),
    ]
    .into_iter()
    .enumerate()
    {
        let ending = ending(&exited(code, &[stop]), &Vec::from_iter(&seen), events);
        assert_eq!((ending.cause, ending.is_close_call), (cause, is_close_call), "row {row}");
        assert_eq!(words::ending(&ending).contains("around then"), is_close_call);
    }
}

#[test]
fn a_disruption_that_was_called_off_says_nothing_of_a_later_stop() {
    let called_off = Stop { cause: Cause::Disrupted, reason: "Drain".to_owned(), asked: Asked::At(at(-600)) };
    for stop in [deleted(60, 30), deleted(1, 30), disrupted("Drain", 60)] {
        assert_eq!(ending(&exited(0, &[stop]), &[&called_off], NoneLeft).cause, Cause::Completed);
    }
}

#[test]
fn the_kubelets_own_stops_reach_back_by_the_grace_period_or_the_deadline() {
    let grace = |seconds: i64| ("spec/terminationGracePeriodSeconds", json!(seconds));
    let overdue = |deadline: i64| {
        let failure = [("status/phase", json!("Failed")), ("status/reason", json!("DeadlineExceeded"))];
        [&failure[..], &[("status/startTime", json!(at(-100))), ("spec/activeDeadlineSeconds", json!(deadline))]]
            .concat()
    };
    for (more, cause) in [
        (vec![stamped(300), grace(300)], Cause::Disrupted),
        (vec![stamped(12), grace(0)], Cause::Disrupted),
        (vec![stamped(13), grace(0)], Cause::Completed),
        (overdue(102), Cause::PodDeadline),
        (overdue(103), Cause::Completed),
    ] {
        assert_eq!(ending(&exited(0, &more), &[], NoneLeft).cause, cause, "{more:?}");
    }
}

#[test]
fn a_stop_that_leaves_no_trace_on_the_pod_is_looked_for_in_its_events() {
    let spark = |field: &str, value: Value| ("spec/containers", json!([{"name": "spark", field: value}]));
    let evicted = StopEvents::Killed { at: at(0), for_eviction: true };
    for (invitation, events, cause) in [
        (spark("livenessProbe", json!({})), killed(0), Cause::Probe),
        (spark("startupProbe", json!({})), killed(0), Cause::Probe),
        (spark("resources", json!({"limits": {"ephemeral-storage": "1Gi"}})), evicted, Cause::StorageLimit),
        (("spec/volumes", json!([{"emptyDir": {"sizeLimit": "1Gi"}}])), evicted, Cause::StorageLimit),
    ] {
        let [quiet, failed] = [0, 1].map(|code| exited(code, std::slice::from_ref(&invitation)));
        let (stopped, other) = (ending(&quiet, &[], events), if events == evicted { killed(0) } else { evicted });
        assert_eq!((stopped.cause, stopped.is_eviction), (cause, events == evicted));
        assert!([Spared, NoneLeft, other].into_iter().all(|events| ending(&quiet, &[], events).is_success()));
        assert_eq!(ending(&failed, &[], events).cause, Cause::Exited);
    }
    let probed_sidecar = ("spec/containers", json!([{"name": "other", "livenessProbe": {}}, {"name": "spark"}]));
    assert_eq!(exited(0, &[probed_sidecar, ("spec/volumes", json!([{"emptyDir": {}}]))]).evidence.unwrap().stops, []);
}

#[test]
fn a_pod_with_no_exit_of_sparks_is_blamed_on_a_deletion_only_if_nothing_else_explains_it() {
    let init = |code: i32, reason: &str| {
        let setup = json!({"name": "setup", "state": {"terminated": {"exitCode": code, "reason": reason}}});
        json!({"initContainerStatuses": [setup]})
    };
    let seen = Stop::deletion(Asked::Unknown);
    for (status, cause) in [
        (init(1, "Error"), Cause::InitContainer),
        (init(137, "OOMKilled"), Cause::InitContainer),
        (init(143, "Error"), Cause::Deleted),
        (json!({"phase": "Succeeded"}), Cause::Completed),
        (json!({"phase": "Failed"}), Cause::Deleted),
        (json!({"phase": "Running"}), Cause::Deleted),
    ] {
        let driver = exited(0, &[("status", status.clone()), deleted(0, 0)]);
        let causes = [&[][..], &[&seen]].map(|seen| ending(&driver, seen, NoneLeft).cause);
        assert_eq!(causes, [cause, Cause::Deleted], "{status}");
    }
    let refused = exited(0, &[("status", json!({"phase": "Failed", "reason": "OutOfcpu"})), deleted(0, 0)]);
    assert_eq!(words::ending(&ending(&refused, &[], NoneLeft)), "The driver failed: the pod failed (OutOfcpu).");
}

#[test]
fn an_eviction_for_node_pressure_is_known_by_the_pods_reason_or_the_stamps_words() {
    let condition = |message: &str| {
        let stamp =
            json!({"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet", "message": message});
        ("status/conditions", json!([stamp]))
    };
    for (driver, is_eviction, words) in [
        (exited(0, &[condition("The node was low on resource: memory. ")]), true, "low on resource: memory); Spark"),
        (exited(143, &[stamped(0), ("status/reason", json!("Evicted"))]), true, "(Evicted)"),
        (exited(0, &[condition("Pod was terminated in response to imminent node shutdown.")]), false, "shutdown"),
    ] {
        let ending = ending(&driver, &[], NoneLeft);
        assert_eq!((ending.cause, ending.is_eviction, ending.exit()), (Cause::Disrupted, is_eviction, None));
        assert!(words::ending(&ending).contains(words), "{}", words::ending(&ending));
    }
    let drained = exited(143, &[deleted(-9, 30), stamped(600), ("status/reason", json!("Evicted"))]);
    let ending = ending(&drained, &[], NoneLeft);
    assert_eq!(
        (ending.cause, ending.is_eviction, ending.exit().map(|exit| exit.code)),
        (Cause::Deleted, false, Some(143))
    );
}

#[test]
fn only_the_kubelets_events_count_and_only_those_of_sparks_container() {
    let event = |reason: &str, container: &str, component: &str, second: i64| {
        let about = json!({"fieldPath": format!("spec.containers{{{container}}}")});
        json!({"reason": reason, "involvedObject": about, "source": {"component": component}, "firstTimestamp": at(second)})
    };
    let killing = |container, second| event("Killing", container, "kubelet", second);
    for (events, expected) in [
        (json!([event("Scheduled", "", "default-scheduler", 0)]), NoneLeft),
        (json!([event("Started", "spark", "kubelet", 0), killing("sidecar", 0)]), Spared),
        (json!([killing("spark", 9), killing("spark", 1), event("Pulled", "spark", "kubelet", -9)]), killed(1)),
        (
            json!([event("Evicted", "", "kubelet", 0), killing("spark", 0)]),
            StopEvents::Killed { at: at(0), for_eviction: true },
        ),
    ] {
        let read: Vec<Event> = serde_json::from_value(events.clone()).unwrap();
        assert_eq!(StopEvents::of(&read, &exited(0, &[]).evidence.unwrap()), expected, "{events}");
    }
}

#[test]
fn a_native_sidecar_that_still_runs_is_a_container_that_has_not_ended() {
    let running = ("status/phase", json!("Running"));
    let native = ("status/initContainerStatuses", json!([{"name": "native", "state": {"running": {}}}]));
    let awaits_phase = |more: &[_]| exited(0, more).evidence.unwrap().awaits_phase;
    assert_eq!(
        [&[][..], std::slice::from_ref(&running), &[running.clone(), native]].map(awaits_phase),
        [false, true, false]
    );
}

#[test]
fn a_success_that_is_reported_minutes_after_a_deletion_stands_whoever_watched() {
    for crashes in [false, true] {
        let mut run = Harness::running(Policy::default());
        run.exit_unreported(0).pod(|pod| pod.lacks_events = true).wait(300);
        run.delete_pod(false).run();
        run.pod(|pod| (pod.spark, pod.has_no_grace_left) = (Spark::Exited(0), true));
        if crashes {
            run.crash();
        }
        assert_eq!((run.run(), run.wait(1)), (String::new(), String::new()));
        assert_eq!(run.wait(1), "LookUpStopEvents Succeeded Sweep Release ResourceReleased");
        assert!(!run.record().outcome().unwrap().message.contains("around then"));
    }
}

#[test]
fn an_exit_that_was_seen_before_the_deletion_needs_no_events() {
    let mut run = Harness::running(Policy::default());
    run.pod(|pod| pod.spark = Spark::Exited(0)).delete_pod(false);
    assert_eq!(run.run(), "Succeeded Sweep Release ResourceReleased");
}

#[test]
fn events_that_cannot_be_read_are_not_taken_for_none() {
    let mut run = Harness::running(Policy::default());
    run.delete_pod(false).pod(|pod| (pod.spark, pod.has_no_grace_left) = (Spark::Exited(0), true)).crash().run();
    run.cluster.now += seconds(2);
    assert_eq!(run.run_with(&[("LookUpStopEvents", Fault::Dropped)]), "LookUpStopEvents!");
    run.run();
    assert_eq!(run.cause(), Some(Cause::Deleted));
}

#[test]
fn the_final_phase_is_waited_for_once_every_container_has_ended() {
    let mut run = Harness::running(Policy::default());
    assert_eq!(run.pod(|pod| pod.holds_phase = true).spark(Spark::Exited(0)), "");
    assert_eq!((run.wait(9), run.operator.timer), (String::new(), Some(Timestamp::UNIX_EPOCH + seconds(10))));
    assert!(run.wait(1).starts_with("LookUpPods Succeeded"));

    let mut lagging = Harness::running(Policy::default());
    lagging.pod(|pod| (pod.is_evicted, pod.holds_phase) = (true, true)).spark(Spark::Exited(0));
    lagging.pod(|pod| pod.holds_phase = false).is_lagging = true;
    assert!(lagging.wait(10).starts_with("LookUpPods LookUpStopEvents Failed"));

    for (code, state) in [(0, State::Failed), (143, State::DriverEvicted)] {
        let mut run = Harness::running(Policy::default());
        run.pod(|pod| (pod.is_evicted, pod.holds_phase) = (true, true)).spark(Spark::Exited(code));
        run.wait(3);
        assert!(run.pod(|pod| pod.holds_phase = false).run().starts_with(&format!("LookUpStopEvents {state:?}")));
        assert_eq!(run.cause(), Some(Cause::Disrupted));
    }
}

#[test]
fn a_failure_of_sparks_own_is_stored_with_its_exit_code_and_symptom() {
    for (code, symptom) in [(1, None), (52, Some(Symptom::OutOfHeap))] {
        let mut run = Harness::running(Policy::default());
        run.spark(Spark::Exited(code));
        let outcome = run.record().outcome().unwrap();
        assert_eq!(
            (outcome.cause, outcome.exit_code, outcome.symptom),
            (Some(Cause::Exited), Some(code.into()), symptom)
        );
    }
}

#[test]
fn a_driver_that_vanishes_or_times_out_after_a_disruption_was_disrupted() {
    let mut policy = Policy::default();
    policy.timeouts.run = Some(seconds(10));
    for vanishes in [true, false] {
        let mut run = Harness::running(policy.clone());
        run.pod(|pod| pod.is_disrupted = true).run();
        if vanishes {
            run.pod(|pod| pod.has_finalizer = false).delete_pod(true);
        }
        run.crash().wait(10);
        assert_eq!(run.cause(), Some(Cause::Disrupted));
    }
}
