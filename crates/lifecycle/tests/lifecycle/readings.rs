//! What is read from one pod, and carried over from an earlier look at it.

use firesteel_lifecycle::{Asked, Cause, Driver, End, Evidence, Exit, Health, Judgement, Member, Stop, StopEvents};
use firesteel_objects::Pod;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn pod(object: Value) -> Pod {
    serde_json::from_str(&object.to_string()).unwrap()
}

#[test]
fn a_daemon_is_ready_until_it_is_deleted_and_has_its_address() {
    let status = json!({"phase": "Running", "podIP": "10.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]});
    let ready = pod(json!({"status": status}));
    assert!(matches!(Member::observe_daemon(&ready).health, Health::Ready));
    assert_eq!(ready.status.address.as_deref(), Some("10.0.0.1"));
    let deleted = pod(json!({"metadata": {"deletionTimestamp": Timestamp::UNIX_EPOCH}, "status": status}));
    assert!(matches!(Member::observe_daemon(&deleted).health, Health::Leaving));
}

#[test]
fn a_summary_is_kept_unless_it_is_overlong() {
    for (length, is_kept) in [(10, true), (100_000, false)] {
        let driver = pod(json!({"metadata": {"annotations": {"firesteel.dev/summary": "a".repeat(length)}}}));
        assert_eq!(Driver::observe(&driver, |_| true).summary.is_some(), is_kept);
    }
}

#[test]
fn a_native_sidecar_does_not_linger_since_the_kubelet_stops_it() {
    let spec = json!({"containers": [{"name": "spark"}], "initContainers": [{"name": "a", "restartPolicy": "Always"}]});
    let status = json!({
        "phase": "Running",
        "containerStatuses": [{"name": "spark", "state": {"terminated": {"exitCode": 0}}}],
        "initContainerStatuses": [{"name": "a", "state": {"running": {}}}],
    });
    assert!(!Driver::observe(&pod(json!({"spec": spec, "status": status})), |_| true).has_lingering_sidecars);
}

#[test]
fn a_stop_by_the_kubelet_has_the_pods_reason() {
    let driver = Driver::observe(&pod(json!({"status": {"phase": "Failed", "reason": "Terminated"}})), |_| true);
    assert_eq!(driver.evidence.unwrap().stops[0].reason, "Terminated");
}

#[test]
fn a_deletion_keeps_its_first_time_when_its_grace_is_shortened() {
    let deleted_at = |second| Some(Stop::deletion(Asked::At(Timestamp::constant(second, 0))));
    for (earlier, later) in [(1, 5), (5, 1)] {
        let mut driver = Driver { interruption: deleted_at(later), ..Driver::default() };
        driver.remember(&Driver { interruption: deleted_at(earlier), ..Driver::default() });
        assert_eq!(driver.interruption, deleted_at(1));
    }
}

#[test]
fn a_kubelets_stop_that_first_shows_after_the_exit_counts_only_if_the_phase_was_awaited() {
    let end = End::Exit(Exit { code: 0, reason: String::new(), at: None });
    let stop = Stop { cause: Cause::Disrupted, reason: String::new(), asked: Asked::ByKubelet(Timestamp::MIN) };
    let with = |evidence| Driver { evidence: Some(Box::new(evidence)), ..Driver::default() };
    for awaits_phase in [false, true] {
        let mut driver = with(Evidence { end: end.clone(), stops: vec![stop.clone()], ..Evidence::default() });
        driver.remember(&with(Evidence { end: end.clone(), awaits_phase, ..Evidence::default() }));
        assert_eq!(driver.evidence.unwrap().stops.len(), usize::from(awaits_phase));
    }
}

#[test]
fn an_ending_with_no_exit_keeps_what_else_is_known() {
    assert_eq!(Evidence::of_missing_pod(None).end, End::Missing);
    let failed = Evidence { end: End::PodFailed, failure: Some("OutOfcpu".into()), ..Evidence::default() };
    let Judgement::Ended(ending) = failed.judge(&[], SignedDuration::MAX, Some(StopEvents::NoneLeft)) else { panic!() };
    assert_eq!(ending.failure, failed.failure);
}
