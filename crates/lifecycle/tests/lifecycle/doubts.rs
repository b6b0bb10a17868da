//! What is done, and not done, when a call fails or the view may be stale.

use firesteel_lifecycle::{JobDeletion, Memory, Pass, Pods, Policy, Quota, Refusal, RestartWhen, Retain, State};

use crate::harness::{Harness, restarting, seconds};
use crate::operator::Fault;
use crate::pods::{ModelPod, Spark};

fn add_driver(run: &mut Harness, attempt: Option<i64>) {
    let owner = run.cluster.job.as_ref().map(|job| job.uid.clone());
    let pod = ModelPod {
        name: "another".into(),
        owner,
        attempt,
        has_finalizer: attempt.is_some(),
        landed_late: true,
        ..ModelPod::default()
    };
    run.cluster.add_pod(pod);
}

#[test]
fn a_failed_lookup_is_not_absence() {
    let mut run = Harness::running(restarting(RestartWhen::Always));
    run.pod(|pod| pod.has_finalizer = false).delete_pod(true);
    assert_eq!(run.run_with(&[("LookUpPods", Fault::Dropped)]), "LookUpPods!");
    assert!(run.operator.wants_retry);
    assert_eq!(run.run_with(&[("LookUpPods", Fault::Forbidden)]), "LookUpPods! Note");
    assert_eq!((run.record().state(), run.note()), (State::RunningHealthy, "Forbidden."));
    assert_eq!(run.run_with(&[("LookUpPods", Fault::Forbidden)]), "LookUpPods!");
    assert_eq!(run.run(), "LookUpPods Failed SearchAndSweep LookUpNamespace ScheduledToRestart");
    assert!(!run.operator.wants_retry);
}

#[test]
fn a_note_that_cannot_be_written_is_tried_again() {
    let mut run = Harness::launched(Policy::default());
    run.pod(|pod| pod.spark = Spark::CannotPull);
    assert_eq!(run.run_with(&[("Warn(DriverWaiting)", Fault::Dropped)]), "Warn(DriverWaiting)! LookUpJob");
    assert_eq!(run.run(), "Warn(DriverWaiting)");
}

#[test]
fn a_create_whose_reply_is_lost_is_adopted_even_after_an_edit() {
    let mut run = Harness::new(Policy::default());
    run.is_lagging = true;
    let faults = [("Launch", Fault::ReplyLost), ("LookUpPods", Fault::Dropped)];
    assert_eq!(run.run_with(&faults), "Launch! LookUpPods!");
    assert_eq!(run.run_with(&faults), "LookUpPods!");
    run.job(|job| job.generation = 2).cluster.refusal = Some(Refusal::InvalidSpec("Invalid.".into()));
    assert_eq!(run.run(), "LookUpPods DriverRequested LookUpJob DriverRequested");
    assert!(run.spark(Spark::Exited(0)).is_empty());
    run.is_lagging = false;
    assert_eq!(run.run(), "Succeeded DeleteDriver SearchAndSweep Release ResourceReleased");
}

#[test]
fn a_failure_whose_reply_is_lost_is_not_followed_by_a_launch() {
    let mut run = Harness::new(Policy::default());
    (run.is_lagging, run.cluster.refusal) = (true, Some(Refusal::Unlaunchable("Over quota.".into())));
    let faults = [("SchedulingFailure", Fault::ReplyLost), ("LookUpJob", Fault::Dropped)];
    assert_eq!(run.run_with(&faults), "Launch LookUpPods SchedulingFailure! LookUpJob!");
    run.cluster.refusal = None;
    assert_eq!(run.run_with(&faults), "LookUpJob!");
    assert_eq!(run.run(), "LookUpJob LookUpPods SearchAndSweep ResourceReleased");
}

#[test]
fn an_edited_job_is_swept_once_before_its_launch() {
    let mut run = Harness::new(Policy::default());
    run.job(|job| job.generation = 2);
    assert_eq!(run.run_with(&[("Launch", Fault::Dropped)]), "LookUpPods SearchAndSweep Launch! LookUpPods");
    assert_eq!(run.run(), "LookUpPods Launch DriverRequested");
}

#[test]
fn one_failing_effect_does_not_hold_up_the_others() {
    let mut run = Harness::running(Policy::default());
    run.pod(|pod| pod.spark = Spark::Exited(0));
    assert_eq!(
        run.run_with(&[("DeleteDriver", Fault::Forbidden)]),
        "Succeeded DeleteDriver! LookUpPods Sweep Release Note"
    );

    let mut run = Harness::running(Policy::default());
    add_driver(&mut run, Some(0));
    run.cluster.remove_job();
    assert_eq!(run.run_with(&[("Release", Fault::Dropped)]), "LookUpJob Release! LookUpPods Release! LookUpPods");
}

#[test]
fn a_driver_that_no_attempt_accounts_for_is_deleted_on_sight() {
    const REMOVAL: &str = "LookUpJob DeleteDriver Release";
    let mut run = Harness::running(Policy { retain: Retain::Always, ..Policy::default() });
    add_driver(&mut run, Some(0));
    assert_eq!(run.run(), REMOVAL);
    run.spark(Spark::Exited(0));
    add_driver(&mut run, Some(0));
    assert_eq!(run.run(), REMOVAL);
    assert_eq!(run.cluster.pods[0].name, "driver-0-1");

    let mut run = Harness::new(Policy::default());
    add_driver(&mut run, Some(7));
    assert_eq!(run.run(), format!("{REMOVAL} Launch DriverRequested"));
}

#[test]
fn a_stray_that_is_on_its_way_out_costs_no_read() {
    let mut run = Harness::running(Policy::default());
    add_driver(&mut run, Some(0));
    assert_eq!(run.pod(|pod| pod.spark = Spark::Ready).run(), "LookUpJob DeleteDriver Release");
    assert_eq!(run.crash().run(), "");
}

#[test]
fn a_driver_of_another_operator_is_adopted() {
    let mut run = Harness::new(Policy::default());
    add_driver(&mut run, None);
    assert_eq!(run.run(), "DriverRequested");
    run.job(|job| job.record.as_mut().unwrap().current.driver_uid = None);
    assert_eq!(run.spark(Spark::Exited(0)), "Succeeded DeleteDriver SearchAndSweep ResourceReleased");
}

#[test]
fn each_edit_between_broken_launches_brings_another_sweep() {
    let mut run = Harness::new(Policy::default());
    for generation in [2, 3] {
        run.job(|job| job.generation = generation);
        assert_eq!(run.run_with(&[("Launch", Fault::Dropped)]), "LookUpPods SearchAndSweep Launch! LookUpPods");
    }
}

#[test]
fn a_stray_stays_while_the_job_cannot_be_read() {
    let mut run = Harness::running(Policy::default());
    run.pod(|pod| pod.spark = Spark::Exited(0));
    add_driver(&mut run, Some(7));
    assert_eq!(run.run_with(&[("LookUpJob", Fault::Dropped)]), "Succeeded DeleteDriver Sweep Release LookUpJob!");
}

#[test]
fn an_orphan_beside_the_driver_costs_its_release_no_read() {
    let mut run = Harness::running(Policy::default());
    run.pod(|pod| pod.spark = Spark::Exited(0));
    run.cluster.add_pod(ModelPod { name: "orphan".into(), ..ModelPod::default() });
    assert_eq!(run.run(), "Succeeded DeleteDriver Sweep Release ResourceReleased");
}

#[test]
fn trouble_is_not_written_to_a_job_that_is_going_or_unreadable() {
    let mut run = Harness::running(Policy::default());
    run.job(|job| job.deletion = Some(JobDeletion::Orphaning));
    assert_eq!(run.run_with(&[("Release", Fault::Forbidden)]), "Release! LookUpPods");

    let mut run = Harness::new(Policy::default());
    run.job(|job| (job.inherited_finalizer, job.status_is_unreadable) = (true, true));
    assert_eq!(run.run_with(&[("DropInheritedFinalizer", Fault::Forbidden)]), "DropInheritedFinalizer! LookUpJob");
}

#[test]
fn a_pass_shows_the_drivers_by_which_a_vanished_job_can_be_looked_up() {
    let pods = Pods { drivers: vec![ModelPod::default().observe()], ..Pods::default() };
    assert_eq!(Pass::new(None, pods.clone(), Quota::Ignored, Memory::default(), Default::default()).pods(), &pods);
}

#[test]
fn a_stray_with_no_finalizer_is_deleted_only_after_a_read_of_the_job() {
    let mut run = Harness::running(Policy::default());
    add_driver(&mut run, None);
    assert_eq!(run.run(), "LookUpJob DeleteDriver");
}

#[test]
fn a_read_of_the_drivers_alone_cannot_time_executors_out() {
    let mut policy = Policy::default();
    (policy.executors.initial, policy.timeouts.executor_start) = (1, Some(seconds(10)));
    let mut run = Harness::launched(policy);
    run.spark(Spark::Ready);
    add_driver(&mut run, None);
    run.run_with(&[("DeleteDriver", Fault::ReplyLost), ("LookUpPods", Fault::Dropped)]);
    (run.is_lagging, run.cluster.executors.ready) = (true, 1);
    assert_eq!(run.wait(10), "LookUpPods LookUpAllPods RunningHealthy");
}
