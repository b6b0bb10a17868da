//! Drivers that have lost their finalizer, labels or owner, and jobs that come from a backup.

use firesteel_lifecycle::{Cause, JobDeletion, Policy, Reason, RestartWhen, Retain, State};
use serde_json::json;

use crate::harness::{Harness, restarting};
use crate::job::Form;
use crate::operator::Fault;
use crate::pods::{ModelPod, Spark};

fn holding() -> Policy {
    Policy { holds_results: true, ..Policy::default() }
}

#[test]
fn a_live_driver_gets_the_finalizer_back_unless_none_is_wanted_or_it_is_too_late() {
    let strip = |run: &mut Harness| run.pod(|pod| pod.has_finalizer = false).run();
    let mut run = Harness::running(holding());
    assert_eq!(
        [strip(&mut run), strip(&mut run), strip(&mut Harness::running(Policy::default()))],
        ["Claim", "Claim", ""]
    );
    assert!(!strip(run.delete_pod(false)).contains("Claim"));
    assert!(strip(Harness::running(holding()).pod(|pod| pod.spark = Spark::Exited(0))).starts_with("Succeeded"));

    let mut unrecorded = Harness::new(holding());
    unrecorded.run_with(&[("DriverRequested", Fault::Dropped)]);
    assert_eq!(strip(unrecorded.crash()), "Claim DriverRequested");
}

#[test]
fn a_claim_that_does_not_stick_is_not_repeated() {
    let mut run = Harness::running(holding());
    run.cluster.undoes_claims = true;
    assert_eq!(run.pod(|pod| pod.has_finalizer = false).run(), "Claim");
    assert_eq!(run.edit().run(), "");
}

#[test]
fn lost_labels_are_put_back_whether_or_not_the_operator_saw_them_go() {
    for crashes in [false, true] {
        let mut run = Harness::running(holding());
        run.pod(|pod| pod.is_unlabelled = true);
        if crashes {
            run.crash();
        }
        assert_eq!((run.run(), run.operator.timer), ("LookUpPods Claim".to_owned(), None));
        assert!(run.spark(Spark::Exited(0)).starts_with("Succeeded"));
    }
}

#[test]
fn a_driver_that_cannot_keep_its_labels_is_stopped_and_polled_until_it_is_gone() {
    let mut run = Harness::running(Policy { retain: Retain::Always, ..holding() });
    run.cluster.undoes_claims = true;
    assert_eq!(run.pod(|pod| pod.is_unlabelled = true).run(), "LookUpPods Claim Failed DeleteDriver Sweep Release");
    assert_eq!((run.cause(), run.delete_pod(true).run()), (Some(Cause::Unlabelled), String::new()));
    run.wait(5);
    assert_eq!((run.record().state(), run.operator.timer), (State::TerminatedWithoutReleaseResources, None));
}

#[test]
fn an_unlabelled_driver_that_is_kept_or_out_of_scope_is_not_polled() {
    let mut kept = Harness::running(Policy { retain: Retain::Always, ..holding() });
    kept.pod(|pod| pod.is_unlabelled = true).spark(Spark::Exited(0));
    assert_eq!((kept.cause(), kept.operator.timer), (Some(Cause::Completed), None));
    kept.cluster.remove_job();
    assert!(kept.run() == "LookUpPods" && kept.operator.timer.is_some());

    let mut left = Harness::running(holding());
    left.job(|job| job.outside_scope_of = Some("ours".to_owned())).pod(|pod| pod.is_unlabelled = true).run();
    assert_eq!((left.cluster.pods[0].has_finalizer, left.operator.timer), (false, None));
}

#[test]
fn a_driver_that_loses_its_owner_is_claimed_unless_the_job_has_let_it_go() {
    let mut run = Harness::running(holding());
    assert_eq!(run.pod(|pod| pod.owner = None).run(), "LookUpJob LookUpPods Claim");

    run.job(|job| job.deletion = Some(JobDeletion::Orphaning)).pod(|pod| pod.owner = None);
    while run.operator.deliver_pod_event(&run.cluster) {}
    run.is_lagging = true;
    assert_eq!(run.run(), "LookUpJob Release");
}

#[test]
fn a_kept_driver_that_loses_its_owner_is_left_and_one_that_still_runs_is_stopped() {
    let mut run = Harness::running(Policy { retain: Retain::Always, ..holding() });
    let twin = ModelPod { landed_late: true, ..run.cluster.pods[0].clone() };
    run.spark(Spark::Exited(0));
    assert_eq!(run.pod(|pod| pod.owner = None).run(), "");
    run.delete_pod(true).cluster.add_pod(twin);
    assert!(run.pod(|pod| pod.owner = None).run().ends_with("Claim DeleteDriver Release"));
}

fn restored(mut run: Harness, has_status: bool) -> Harness {
    run.cluster.restore();
    if has_status {
        run.cluster.restore_status();
    }
    assert!(["", "Release"].contains(&&*run.crash().wait(4)), "nothing gets in the way of a status");
    run
}

fn kubeflow_job() -> Harness {
    let mut run = Harness::of_kubeflow(json!({}));
    run.run();
    run.spark(Spark::Ready);
    run
}

#[test]
fn a_restored_driver_is_adopted_with_or_without_the_status() {
    for has_status in [true, false] {
        let mut second_attempt = Harness::running(Policy { holds_results: true, ..restarting(RestartWhen::OnFailure) });
        second_attempt.spark(Spark::Exited(1));
        second_attempt.wait(10);
        for (run, attempt) in [(second_attempt, 1), (kubeflow_job(), 0)] {
            let mut run = restored(run, has_status);
            assert!(run.wait(1).contains("Claim"));
            run.spark(Spark::Exited(0));
            assert_eq!((run.cause(), run.record().attempt.id), (Some(Cause::Completed), attempt));
            assert!(run.cluster.pod_log.iter().all(|pod| pod.is_restored));
        }
    }
}

#[test]
fn a_restored_driver_of_a_job_that_had_ended_or_moved_on_is_stopped() {
    let mut run = Harness::running(Policy { retain: Retain::Always, ..holding() });
    run.pod(|pod| pod.sidecar_runs = true).spark(Spark::Exited(0));
    let mut run = restored(run, true);
    assert_eq!(run.wait(1), "LookUpJob LookUpPods Claim DeleteDriver Release");
    assert_eq!(run.cause(), Some(Cause::Completed));

    let mut run = restored(Harness::running(holding()), true);
    run.pod(|pod| pod.attempt = Some(7)).wait(1);
    assert_eq!((run.cause(), run.cluster.pods.len()), (Some(Cause::Deleted), 0));
}

#[test]
fn a_new_job_does_not_take_a_restored_driver_of_its_name() {
    let mut run = restored(Harness::running(holding()), true);
    run.cluster.create_job(holding());
    assert_eq!(run.wait(2), "Release Warn(NameClash)");
}

#[test]
fn a_finished_job_that_is_restored_waits_for_its_status_unless_it_always_runs() {
    let finished = |mut run: Harness| {
        run.spark(Spark::Exited(0));
        restored(run, false)
    };
    for mut run in [Harness::running(holding()), kubeflow_job()].map(finished) {
        assert_eq!(
            (run.wait(1), run.crash().edit().wait(600)),
            ("Warn(RestoredWithoutStatus)".to_owned(), String::new())
        );
        assert!(run.record().waits_for(Reason::Restored));
        run.cluster.restore_status();
        assert!(!run.run().contains("Launch") && run.cause() == Some(Cause::Completed));
    }
    let mut unlabelled = finished(Harness::running(holding()));
    unlabelled.wait(1);
    assert!(unlabelled.job(|job| job.is_restored = false).run().ends_with("Launch DriverRequested"));
    let mut stream = finished(Harness::running(restarting(RestartWhen::Always)));
    assert_eq!(stream.wait(1), "Launch DriverRequested");
    let mut cluster = Harness::new(Policy::default());
    assert!(cluster.job(|job| (job.form, job.is_restored) = (Form::Service, true)).wait(5).starts_with("Apply"));
}
