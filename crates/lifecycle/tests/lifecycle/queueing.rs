//! A job and its Workload.

use firesteel_lifecycle::{JobDeletion, Policy, RestartWhen, Retain, State, SuspendReason, Symptom};

use crate::harness::{Harness, restarting, seconds};
use crate::job::Form;
use crate::operator::Fault;
use crate::pods::Spark;
use crate::queue::{self, FEWEST_EXECUTORS};

const QUEUES: &str = "LookUpPods RequestAdmission Tell(KueueAdmissionPending)";

fn pending(policy: Policy) -> Harness {
    let mut run = Harness::queued(Form::Application, policy);
    assert_eq!(run.run(), QUEUES);
    run
}

fn running(policy: Policy) -> Harness {
    let mut run = pending(policy);
    assert_eq!(run.admit().run(), "Launch DriverRequested WaitForStart");
    assert_eq!(run.spark(Spark::Ready), "RunningHealthy");
    assert_eq!(run.start_executors().executors(FEWEST_EXECUTORS), "Started");
    run
}

#[test]
fn quota_is_held_from_before_the_first_pod_until_after_the_last() {
    for (code, finish) in [(0, "Finish(true)"), (1, "Finish(false)")] {
        let mut run = running(Policy::default());
        assert!(run.spark(Spark::Exited(code)).ends_with("Release"));
        let effects = run.stop_executors().run();
        assert_eq!(effects, format!("LookUpPods LookUpAllPods {finish} UnprotectWorkload ResourceReleased"));
        assert_eq!(run.crash().run(), "");
    }
}

#[test]
fn a_pending_job_shows_each_new_cause_and_announces_only_the_first() {
    let mut run = pending(Policy::default());
    assert_eq!(run.workload(|workload| workload.obstacle = Some("no cpu".to_owned())).run(), "Note");
    assert_eq!(run.note(), "Waiting for Kueue to admit Workload workload (no cpu).");
    assert_eq!(run.workload(|workload| workload.has_reservation = true).run(), "");
    assert_eq!(run.workload(|workload| workload.is_deactivated = true).run(), "Tell(KueueAdmissionPending)");
    assert!(run.note().contains("spec.active"));
}

#[test]
fn pods_are_unready_only_while_a_lost_one_is_being_replaced() {
    let mut run = running(Policy::default());
    assert_eq!(run.executors(0), "");
    run.cluster.executors.are_starting = true;
    assert_eq!(run.run(), "WaitForRecovery");
    assert_eq!(run.executors(FEWEST_EXECUTORS), "Recovered");
    assert_eq!(run.executors(FEWEST_EXECUTORS + 1), "");
}

#[test]
fn an_eviction_takes_pods_first_keeps_the_workload_and_spends_no_restart() {
    let mut run = running(Policy::default());
    let uid = run.cluster.workload.as_ref().unwrap().uid.clone();
    assert_eq!(run.evict().run(), "LookUpWorkload LookUpPods Suspended DeleteDriver");
    assert_eq!(run.record().current.suspend_reason, Some(SuspendReason::LostQuota));
    assert_eq!(run.record().current.symptom, Some(Symptom::Preempted));
    assert_eq!(run.delete_pod(true).run(), "Sweep Release");
    assert_eq!(
        run.stop_executors().run(),
        "LookUpPods LookUpAllPods RequeueWorkload Submitted Tell(KueueAdmissionPending)"
    );
    assert_eq!(run.admit().run(), "LookUpPods Launch DriverRequested");
    assert_eq!((&run.cluster.workload.as_ref().unwrap().uid, run.record().attempt.restarts), (&uid, 0));
}

#[test]
fn an_eviction_before_the_launch_gives_the_quota_straight_back() {
    assert_eq!(pending(Policy::default()).admit().evict().run(), "LookUpAllPods RequeueWorkload Note");
}

#[test]
fn a_deactivated_job_stays_suspended_until_its_workload_is_active() {
    let mut run = running(Policy::default());
    run.workload(|workload| workload.is_deactivated = true).evict().run();
    assert!(run.delete_pod(true).stop_executors().run().ends_with("RequeueWorkload Note"));
    assert_eq!((run.crash().run(), run.record().state()), (String::new(), State::Suspended));
    assert!(run.workload(|workload| workload.is_deactivated = false).run().contains("Submitted"));
}

#[test]
fn a_deleted_workload_stops_the_job_which_then_queues_again() {
    for is_protected in [true, false] {
        let mut run = running(Policy::default());
        run.workload(|workload| (workload.is_deleted, workload.is_protected) = (true, is_protected)).run();
        assert!(run.record().current.message.contains("was deleted"));
        let effects = run.delete_pod(true).stop_executors().run();
        assert_eq!(effects.contains("UnprotectWorkload"), is_protected);
        assert!(effects.ends_with("Submitted RequestAdmission Tell(KueueAdmissionPending)"), "{effects}");
    }
}

#[test]
fn an_edit_amends_a_pending_workload_and_replaces_a_reserved_one_that_no_longer_fits() {
    assert_eq!(pending(Policy::default()).edit().run(), "AmendWorkload");
    let effects = pending(Policy::default()).admit().edit().run();
    assert_eq!(effects, "AmendWorkload LookUpAllPods DeleteWorkload UnprotectWorkload RequestAdmission");
    assert_eq!(running(Policy::default()).edit().run(), "");
}

#[test]
fn suspending_a_job_or_taking_its_label_takes_it_out_of_the_queue() {
    const LEAVES: &str = "LookUpAllPods DeleteWorkload UnprotectWorkload";
    assert_eq!(pending(Policy::default()).suspend(true).run(), format!("{LEAVES} Tell(SuspendHeld)"));
    let effects = pending(Policy::default()).job(|job| queue::set_queue(job, false)).run();
    assert_eq!(effects, format!("{LEAVES} Launch DriverRequested"));

    let mut run = running(Policy::default());
    run.suspend(true).run();
    assert!(run.delete_pod(true).stop_executors().run().ends_with(&format!("{LEAVES} Tell(SuspendHeld)")));
}

#[test]
fn admission_is_never_requested_for_a_driver_that_exists() {
    let mut run = Harness::queued(Form::Application, Policy::default());
    run.job(|job| queue::set_queue(job, false)).run_with(&[("DriverRequested", Fault::Dropped)]);
    assert_eq!(run.job(|job| queue::set_queue(job, true)).crash().run(), "DriverRequested");
    assert_eq!(run.spark(Spark::Ready), "RunningHealthy");
}

#[test]
fn nothing_starts_stops_or_is_released_on_an_unknown() {
    let mut run = Harness::queued(Form::Application, Policy::default());
    run.operator.is_blind = true;
    assert_eq!(run.run_with(&[("LookUpWorkload", Fault::Dropped)]), "LookUpWorkload!");

    let mut run = running(Policy::default());
    assert_eq!(run.evict().run_with(&[("LookUpWorkload", Fault::Dropped)]), "LookUpWorkload!");
    run.run();
    let effects = run.delete_pod(true).stop_executors().run_with(&[("LookUpAllPods", Fault::Dropped)]);
    assert_eq!(effects, "Sweep Release LookUpAllPods!");
}

#[test]
fn each_attempt_has_a_workload_of_its_own() {
    let mut run = running(restarting(RestartWhen::OnFailure));
    run.stop_executors().spark(Spark::Exited(1));
    assert_eq!(run.wait(10), "LookUpAllPods DeleteWorkload RequestAdmission Tell(KueueAdmissionPending)");
}

#[test]
fn a_retained_job_gives_its_quota_back_and_yields_its_sidecars_to_an_eviction() {
    let retaining = Policy { retain: Retain::Always, ..Policy::default() };
    let effects = running(retaining.clone()).stop_executors().spark(Spark::Exited(0));
    assert!(effects.ends_with("Release LookUpAllPods Finish(true) UnprotectWorkload"), "{effects}");

    let mut run = running(Policy { retain_for: Some(seconds(100)), ..retaining });
    assert!(
        run.stop_executors().pod(|pod| pod.sidecar_runs = true).spark(Spark::Exited(0)).ends_with("ReclaimWorkload")
    );
    assert_eq!(run.evict().run(), "DeleteDriver");
}

#[test]
fn the_workload_of_a_job_that_is_gone_is_released_after_its_pods() {
    for deletion in [None, Some(JobDeletion::Cascading)] {
        let mut run = running(Policy::default());
        match deletion {
            None => run.cluster.remove_job(),
            Some(_) => run.cluster.change_job(|job| job.deletion = deletion),
        }
        while run.cluster.collect_garbage() {}
        run.run();
        assert_eq!(run.delete_pod(true).run(), "");
        assert_eq!(run.stop_executors().run(), "LookUpJob LookUpAllPods UnprotectWorkload");
    }
}

#[test]
fn a_job_of_the_same_name_waits_for_the_old_workload_and_says_so() {
    let mut run = running(Policy::default());
    run.cluster.create_job(Policy::default());
    run.job(|job| queue::set_queue(job, true)).delete_pod(true).run();
    assert_eq!(run.wait(2), "Warn(NameClash)");
    let effects = run.stop_executors().run();
    assert!(
        effects.ends_with("DeleteWorkload UnprotectWorkload RequestAdmission Tell(KueueAdmissionPending)"),
        "{effects}"
    );
}

#[test]
fn a_workload_of_another_operator_is_given_the_finalizer() {
    assert_eq!(running(Policy::default()).workload(|workload| workload.is_protected = false).run(), "ProtectWorkload");
    assert_eq!(pending(Policy::default()).workload(|workload| workload.is_protected = false).run(), "ProtectWorkload");
}
