//! Interruptions, teardown, retention, expiry and deletion.

use firesteel_lifecycle::{Cause, JobDeletion, Policy, RestartWhen, Retain, State};

use crate::harness::{Harness, restarting, seconds};
use crate::operator::Fault;
use crate::pods::Spark;

const RETAINED: &str = "TerminatedWithoutReleaseResources Release";

fn retaining(retain: Retain) -> Policy {
    Policy { retain, ..Policy::default() }
}

#[test]
fn exit_0_is_no_success_after_a_deletion_that_was_seen() {
    let mut run = Harness::running(Policy::default());
    assert_eq!(run.delete_pod(false).run(), "RunningHealthy Note");
    assert!(run.note().starts_with("Waiting for driver pod driver-0-1 to terminate."));
    run.pod(|pod| pod.spark = Spark::Exited(0)).crash().run();
    assert_eq!(run.record().current.message, "The driver was deleted while it ran: Spark ended with exit code 0.");
    assert_eq!(
        (run.record().state(), run.record().current.cause, &run.record().interruption),
        (State::Failed, Some(Cause::Deleted), &None)
    );

    let mut busy = Harness::running(Policy::default());
    assert!(busy.delete_pod(false).spark(Spark::Exited(0)).starts_with("Failed"));
}

#[test]
fn a_disruption_that_is_called_off_leaves_no_mark() {
    let mut run = Harness::running(Policy::default());
    assert_eq!(run.pod(|pod| pod.is_disrupted = true).run(), "RunningHealthy");
    assert_eq!(run.pod(|pod| pod.is_disrupted = false).run(), "RunningHealthy");
    assert!(run.spark(Spark::Exited(0)).starts_with("Succeeded"));
}

#[test]
fn a_driver_that_finished_and_was_deleted_in_our_absence_keeps_its_result() {
    let mut run = Harness::running(restarting(RestartWhen::OnFailure));
    run.pod(|pod| pod.spark = Spark::Exited(0)).delete_pod(false);
    assert_eq!(run.crash().run(), "");
    assert_eq!(run.wait(2), "LookUpStopEvents Succeeded Sweep Release ResourceReleased");
}

#[test]
fn a_driver_that_will_not_terminate_is_waited_for_and_forced_only_by_leave() {
    for force_after in [None, Some(seconds(100))] {
        let mut policy = Policy { force_after, ..restarting(RestartWhen::Always) };
        policy.timeouts.driver_ready = Some(seconds(500));
        let mut run = Harness::launched(policy);
        run.spark(Spark::Started);
        assert_eq!(run.wait(500), "LookUpAllPods DriverReadyTimedOut DeleteDriver Sweep Release");
        assert_eq!((&*run.wait(1), &*run.wait(1), &*run.wait(97)), ("", "Note", ""));
        assert!(run.note().starts_with("Waiting for driver pod"));
        assert_eq!(run.wait(1), force_after.map_or("", |_| "ForceDriver LookUpNamespace ScheduledToRestart"));
    }
    let mut run = Harness::running(Policy { force_after: Some(seconds(5)), ..Policy::default() });
    run.delete_pod(false).run();
    assert_eq!(run.wait(5), "ForceDriver Failed Sweep Release ResourceReleased");
}

#[test]
fn retention_follows_the_outcome_and_needs_the_policy_never() {
    for (policy, code, is_retained) in [
        (retaining(Retain::Always), 0, true),
        (retaining(Retain::OnFailure), 0, false),
        (retaining(Retain::OnFailure), 1, true),
        (retaining(Retain::Never), 1, false),
        (Policy { retain: Retain::Always, ..restarting(RestartWhen::OnFailure) }, 0, false),
    ] {
        let mut run = Harness::running(policy);
        assert_eq!(run.spark(Spark::Exited(code)).ends_with(RETAINED), is_retained);
        assert_eq!(run.cluster.pods.len() + run.cluster.companions.len(), if is_retained { 2 } else { 0 });
    }
}

#[test]
fn retention_ends_at_the_earlier_limit_and_the_job_expires_from_its_stop() {
    let mut run = Harness::running(Policy {
        retain_for: Some(seconds(10)),
        time_to_live: Some(seconds(30)),
        ..retaining(Retain::Always)
    });
    run.spark(Spark::Exited(0));
    assert_eq!((&*run.wait(9), &*run.wait(1)), ("", "DeleteDriver SearchAndSweep ResourceReleased"));
    assert_eq!((&*run.crash().wait(19), &*run.wait(1)), ("", "DeleteJob"));

    let mut run = Harness::running(Policy {
        retain_for: Some(seconds(30)),
        time_to_live: Some(seconds(10)),
        ..retaining(Retain::Always)
    });
    run.spark(Spark::Exited(0));
    assert_eq!(run.wait(10), "DeleteDriver SearchAndSweep ResourceReleased DeleteJob");
}

#[test]
fn sidecars_get_their_grace_period_and_a_retained_pod_stays() {
    let linger = |policy| {
        let mut run = Harness::running(policy);
        let effects = run.pod(|pod| pod.sidecar_runs = true).spark(Spark::Exited(0));
        assert!(run.record().outcome().unwrap().driver_status.is_some());
        (effects, run.wait(9), run.wait(1), run.crash().run())
    };
    let with_grace = |retain| Policy { sidecar_grace: Some(seconds(10)), ..retaining(retain) };
    let strings = |effects: [&str; 4]| effects.map(str::to_owned).into();
    assert_eq!(linger(with_grace(Retain::Always)), strings([&format!("Succeeded {RETAINED}"), "", "StopSidecars", ""]));
    assert_eq!(linger(retaining(Retain::Always)), strings([&format!("Succeeded {RETAINED}"), "", "", ""]));
    assert_eq!(linger(with_grace(Retain::Never)), strings(["Succeeded Release", "", "DeleteDriver Sweep", "Sweep"]));

    let mut alone = Harness::running(with_grace(Retain::Never));
    assert!(alone.spark(Spark::Exited(0)).ends_with("ResourceReleased"));
}

#[test]
fn deleting_a_job_lets_its_driver_go() {
    for (deletion, effects) in [
        (JobDeletion::Cascading, "Release DeleteDriver"),
        (JobDeletion::Held, "Release DeleteDriver"),
        (JobDeletion::Orphaning, "Release"),
    ] {
        let mut run = Harness::running(retaining(Retain::Always));
        assert_eq!(run.job(|job| job.deletion = Some(deletion)).run(), effects);
        let expected = if deletion == JobDeletion::Held { "LookUpPods SearchAndSweep ResourceReleased" } else { "" };
        assert_eq!(run.delete_pod(true).run(), expected);
        assert_eq!(run.crash().run(), "");
    }
    let mut run = Harness::running(Policy::default());
    run.cluster.remove_job();
    assert_eq!(run.run(), "LookUpJob Release");
}

#[test]
fn a_driver_that_is_no_longer_the_jobs_is_released_unread() {
    let mut run = Harness::running(Policy::default());
    run.pod(|pod| (pod.owner, pod.attempt) = (None, Some(7)));
    assert_eq!(run.run_with(&[("LookUpPods", Fault::Dropped)]), "LookUpPods! Release");
}

#[test]
fn deletion_needs_no_status_write() {
    let mut run = Harness::running(Policy::default());
    run.job(|job| (job.inherited_finalizer, job.record_was_trimmed) = (true, true));
    assert_eq!(
        run.run_with(&[("RunningHealthy", Fault::Forbidden)]),
        "DropInheritedFinalizer RunningHealthy! LookUpJob"
    );
    assert_eq!(run.run(), "RunningHealthy");
    run.job(|job| (job.deletion, job.status_is_unreadable) = (Some(JobDeletion::Held), true));
    assert_eq!(run.delete_pod(true).run_with(&[("Release", Fault::Forbidden)]), "Release! LookUpPods");
    assert_eq!(run.run(), "Release");
}

#[test]
fn a_new_job_of_the_same_name_waits_for_the_old_driver() {
    let mut run = Harness::running(Policy::default());
    run.cluster.remove_job();
    run.cluster.create_job(Policy::default());
    assert_eq!(run.run(), "LookUpJob Release");
    assert_eq!(run.wait(2), "Warn(NameClash)");
    assert!(run.note().contains("belongs to no attempt"));
    assert_eq!(run.delete_pod(false).run(), "Warn(NameClash)");
    assert!(run.note().contains("It is terminating"));
    run.cluster.collect_garbage();
    assert_eq!(run.delete_pod(true).run(), "Launch DriverRequested");
}

#[test]
fn a_killed_job_fails_with_no_restart_unless_its_driver_has_just_finished() {
    for start in [Harness::new, Harness::launched, Harness::running] {
        let mut run = start(restarting(RestartWhen::Always));
        run.job(|job| job.is_killed = true).run();
        assert_eq!(run.record().outcome().and_then(|outcome| outcome.cause), Some(Cause::Killed));
        let edited = run.job(|job| job.is_killed = false).cluster.job.as_ref().unwrap();
        assert_eq!(edited.restart_due(), None);
    }
    let mut run = Harness::running(restarting(RestartWhen::Always));
    run.job(|job| job.is_killed = true).spark(Spark::Exited(0));
    assert!(run.history().ends_with("Succeeded ResourceReleased"), "{}", run.history());
}
