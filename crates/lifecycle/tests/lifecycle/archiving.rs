//! What waits for a failed driver's log and for the archive, and for how long.

use firesteel_lifecycle::{History, JobDeletion, Policy, RestartWhen, State};
use jiff::SignedDuration;
use serde_json::json;

use crate::archive::diagnosis;
use crate::harness::{Harness, restarting, seconds};
use crate::pods::Spark;

const LOGS: History = History { reads_logs: true, archives: false };
const ARCHIVE: History = History { reads_logs: false, archives: true };

fn running_kubeflow(history: History) -> Harness {
    let mut harness = Harness::of_kubeflow(json!({})).keeping(history);
    harness.run();
    harness.spark(Spark::Ready);
    harness
}

#[test]
fn a_failure_is_stored_first_and_its_diagnosis_before_the_driver_goes() {
    let mut harness = Harness::running(Policy::default()).keeping(LOGS);
    assert_eq!(harness.spark(Spark::Exited(1)), "Failed Diagnose Sweep");
    assert_eq!(harness.finish_background(), "Diagnose Failed DeleteDriver Release ResourceReleased");
    let outcome = harness.record().outcome().unwrap();
    assert_eq!(outcome.diagnosis, Some(diagnosis()));
    assert!(outcome.message.ends_with("code 1. It died of KeyError, raised at job.py, line 3."), "{}", outcome.message);
}

#[test]
fn a_success_costs_no_reading_of_the_log() {
    let mut harness = Harness::running(Policy::default()).keeping(LOGS);
    assert_eq!(harness.spark(Spark::Exited(0)), "Succeeded DeleteDriver Sweep Release ResourceReleased");
}

#[test]
fn a_slow_log_holds_a_deletion_for_seconds_and_a_final_state_for_a_moment_and_counts_when_it_comes() {
    let mut apache = Harness::running(Policy::default()).keeping(LOGS);
    apache.spark(Spark::Exited(1));
    assert!(!apache.wait(4).contains("DeleteDriver") && apache.wait(1).ends_with("ResourceReleased"));

    let mut kubeflow = running_kubeflow(LOGS);
    kubeflow.spark(Spark::Exited(1));
    kubeflow.cluster.now += SignedDuration::from_millis(500);
    assert!(kubeflow.run().contains("TerminatedWithoutReleaseResources"));
    kubeflow.finish_background();
    assert_eq!(kubeflow.record().outcome().unwrap().diagnosis, Some(diagnosis()));
    assert_eq!(kubeflow.crash().run(), "");
}

#[test]
fn a_store_that_is_down_delays_no_result_and_a_retry_by_under_a_minute() {
    let mut harness = Harness::running(restarting(RestartWhen::OnFailure)).keeping(ARCHIVE);
    harness.cluster.archive.store_is_down = true;
    assert_eq!(harness.spark(Spark::Exited(1)), "Failed Archive Sweep");
    assert!(!harness.wait(44).contains("DeleteDriver") && harness.wait(1).ends_with("ScheduledToRestart"));

    let mut kubeflow = running_kubeflow(ARCHIVE);
    kubeflow.cluster.archive.store_is_down = true;
    assert_eq!(kubeflow.spark(Spark::Exited(0)), "Succeeded Sweep Archive TerminatedWithoutReleaseResources");
    // The finalizer tells a successor that the attempt has no record yet.
    kubeflow.cluster.archive.store_is_down = false;
    assert_eq!(kubeflow.crash().run(), "Archive");
    assert_eq!(kubeflow.finish_background(), "Archive Release");
}

#[test]
fn a_kill_stops_the_driver_at_once_whatever_the_store_does() {
    let mut harness = running_kubeflow(ARCHIVE);
    harness.cluster.archive.store_is_down = true;
    assert!(harness.job(|job| job.is_killed = true).run().contains("Failed Archive DeleteDriver"));
    harness.pod(|pod| (pod.spark, pod.has_no_grace_left) = (Spark::Exited(143), true)).run();
    assert_eq!(harness.record().state(), State::TerminatedWithoutReleaseResources);
    harness.wait(45);
    assert_eq!(harness.cluster.pods, []);
}

#[test]
fn a_time_to_live_waits_for_the_record_also_after_a_restart() {
    let mut harness = Harness::running(Policy { time_to_live: Some(seconds(1)), ..Policy::default() }).keeping(ARCHIVE);
    harness.cluster.archive.store_is_down = true;
    harness.spark(Spark::Exited(0));
    harness.wait(3600);
    assert_eq!(harness.crash().wait(3600), "Archive");
    harness.cluster.archive.store_is_down = false;
    assert_eq!(harness.finish_background(), "Archive DeleteJob");
}

#[test]
fn a_job_that_was_deleted_unseen_is_archived_from_its_driver() {
    let mut harness = Harness::running(Policy::default()).keeping(ARCHIVE);
    harness.cluster.remove_job();
    assert_eq!(harness.crash().run(), "LookUpJob Archive");
    assert!(harness.finish_background().ends_with("Archive Release"));
    assert_eq!(harness.cluster.archive.records.len(), 1);
}

#[test]
fn a_job_whose_driver_is_orphaned_or_has_no_finalizer_is_archived_from_memory() {
    for is_orphaned in [true, false] {
        let mut harness = Harness::running(Policy::default()).keeping(ARCHIVE);
        harness.run();
        if is_orphaned {
            harness.job(|job| job.deletion = Some(JobDeletion::Orphaning));
        } else {
            harness.pod(|pod| pod.has_finalizer = false).delete_pod(true).cluster.remove_job();
        }
        while harness.cluster.collect_garbage() {}
        harness.run();
        harness.finish_background();
        assert_eq!(harness.cluster.archive.records.len(), 1, "{is_orphaned}");
    }
}
