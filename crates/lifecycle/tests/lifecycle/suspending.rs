//! `spec.suspend` on a job that has a driver.

use firesteel_lifecycle::{Policy, Reason, RestartWhen, Retain, State, SuspendReason};

use crate::harness::{Harness, restarting};
use crate::operator::Fault;
use crate::pods::Spark;

#[test]
fn a_new_job_is_held_after_one_read_and_then_rests() {
    let mut run = Harness::new(Policy::default());
    assert_eq!(run.suspend(true).run(), "LookUpPods Tell(SuspendHeld)");
    assert_eq!(run.crash().run(), "");
    assert_eq!(run.suspend(false).run(), "LookUpPods SearchAndSweep Launch DriverRequested");
}

#[test]
fn a_driver_whose_record_was_lost_is_recorded_before_it_is_stopped() {
    let mut run = Harness::new(Policy::default());
    run.run_with(&[("DriverRequested", Fault::Dropped)]);
    run.suspend(true).crash().run();
    assert_eq!(run.history(), "Submitted DriverRequested Suspended");
}

#[test]
fn a_job_whose_driver_cannot_be_read_is_neither_held_nor_started() {
    let mut run = Harness::new(Policy::default());
    assert_eq!(run.suspend(true).run_with(&[("LookUpPods", Fault::Dropped)]), "LookUpPods!");
    assert_eq!(run.run_with(&[("LookUpPods", Fault::Forbidden)]), "LookUpPods! Note");
    assert_eq!(run.note(), "Forbidden.");
}

#[test]
fn a_running_job_stops_whatever_it_retains_and_resumes_for_free() {
    let mut run = Harness::running(Policy { retain: Retain::Always, ..restarting(RestartWhen::Never) });
    run.start_executors().run();
    assert_eq!(run.suspend(true).run(), "LookUpPods Suspended DeleteDriver");
    assert_eq!(run.record().current.suspend_reason, Some(SuspendReason::Spec));
    run.pod(|pod| pod.spark = Spark::Exited(0)).delete_pod(true).run();
    assert_eq!(run.suspend(false).wait(2), "LookUpPods SearchAndSweep Note");
    assert!(run.note().starts_with("Waiting for its pods to stop."));
    assert!(run.stop_executors().run().ends_with("LookUpAllPods Submitted SearchAndSweep Launch DriverRequested"));
    let attempt = run.record().attempt;
    assert_eq!((attempt.id, attempt.restarts, attempt.failures), (1, 0, 0));
}

#[test]
fn a_stopped_job_says_that_it_is_held_and_then_needs_no_read() {
    let mut run = Harness::launched(Policy::default());
    assert!(run.suspend(true).run().ends_with("Release LookUpAllPods Tell(SuspendHeld)"));
    assert_eq!((run.crash().run(), run.record().state()), (String::new(), State::Suspended));
}

#[test]
fn a_driver_that_finishes_before_it_is_told_to_stop_ends_as_usual() {
    let mut run = Harness::running(Policy::default());
    run.suspend(true).run_with(&[("DeleteDriver", Fault::Dropped)]);
    run.is_lagging = true;
    run.spark(Spark::Exited(0));
    assert!(run.history().ends_with("RunningHealthy Suspended Succeeded ResourceReleased"), "{}", run.history());
}

#[test]
fn a_success_that_is_reported_only_after_our_deletion_stands_and_a_failure_is_forgiven() {
    for (code, state) in [(0, State::Succeeded), (1, State::Suspended)] {
        let mut run = Harness::running(Policy::default());
        run.exit_unreported(code).wait(60);
        run.suspend(true).run();
        assert_eq!((run.wait(2), run.record().waits_for(Reason::PodsStopping)), ("Note".to_owned(), true));
        run.crash().spark(Spark::Exited(code));
        run.wait(2);
        assert_eq!((run.record().state(), run.cluster.pods[0].has_finalizer), (state, false));
    }
}

#[test]
fn a_job_that_waits_to_restart_is_held_there() {
    let mut run = Harness::running(restarting(RestartWhen::OnFailure));
    run.spark(Spark::Exited(1));
    assert_eq!(run.suspend(true).wait(10), "LookUpPods Tell(SuspendHeld)");
    assert_eq!(run.record().state(), State::ScheduledToRestart);
}
