//! The policies of the Kubeflow API: reruns on edits, its back-off, and what it keeps and lists.

use firesteel_lifecycle::{ExecutorState, Policy, Refusal, Retain, State};
use serde_json::{Value, json};

use crate::harness::{Harness, failure, seconds};
use crate::kubeflow;
use crate::operator::Fault;
use crate::pods::{ModelPod, Spark};

fn running(spec: Value) -> Harness {
    let mut run = Harness::of_kubeflow(spec);
    assert_eq!(run.run(), "Launch DriverRequested");
    assert_eq!(run.spark(Spark::Started), "RunningHealthy");
    run
}

fn shown(run: &Harness) -> String {
    let status = kubeflow::status(run.record());
    let count = |field: &str| status[field].as_i64().unwrap_or(0);
    let state = status["applicationState"]["state"].as_str().unwrap();
    format!("{state} {}/{}", count("executionAttempts"), count("submissionAttempts"))
}

fn revise(run: &mut Harness) -> &mut Harness {
    run.cluster.edit_job(|job| job.revision = job.revision.map(|old| old + 1));
    run
}

#[test]
fn a_finished_job_keeps_its_driver_alone_and_expires_from_its_end() {
    let mut run = running(json!({"timeToLiveSeconds": 30}));
    assert_eq!(run.spark(Spark::Exited(0)), "Succeeded Sweep Release TerminatedWithoutReleaseResources");
    assert_eq!((shown(&run), run.cluster.pods.len(), run.cluster.companions.len()), ("COMPLETED 1/1".into(), 1, 0));
    assert_eq!((run.crash().wait(29), run.wait(1)), (String::new(), "DeleteJob".to_owned()));
}

#[test]
fn a_run_shows_its_final_state_before_it_expires_however_long_its_end_took() {
    let mut run = running(json!({"timeToLiveSeconds": 0}));
    run.job(|job| job.policy.final_state_shown_for = Some(seconds(3)));
    run.pod(|pod| pod.spark = Spark::Exited(0)).run_with(&[("TerminatedWithoutReleaseResources", Fault::Dropped)]);
    assert_eq!(shown(&run), "SUCCEEDING 1/1");
    assert!(run.wait(60).ends_with("TerminatedWithoutReleaseResources"));
    assert_eq!((&*run.wait(2), &*run.wait(1)), ("", "DeleteJob"));
}

#[test]
fn a_real_edit_reruns_once_also_after_the_end_and_a_harmless_one_never() {
    let mut run = running(json!({}));
    assert_eq!((run.edit().run(), run.crash().run()), ("RunningHealthy".to_owned(), String::new()));
    revise(&mut run).run();
    assert_eq!(shown(&run), "INVALIDATING 1/1");
    revise(&mut run).pod(|pod| pod.spark = Spark::Exited(0)).delete_pod(true).crash().run();
    assert_eq!((shown(&run), run.cluster.pods[0].revision), ("SUBMITTED 1/1".to_owned(), Some(2)));

    run.spark(Spark::Exited(1));
    assert_eq!(shown(&run), "FAILED 1/1");
    assert!(revise(&mut run).crash().run().ends_with("ScheduledToRestart SearchAndSweep Launch DriverRequested"));
    assert_eq!(run.record().attempt.id, 2);
}

/// Acts like a new CRD, which changes how the spec reads but not its generation.
fn prune(run: &mut Harness) -> &mut Harness {
    run.job(|job| job.revision = job.revision.map(|old| old + 1000))
}

#[test]
fn a_spec_that_only_reads_otherwise_is_no_edit_then_or_later() {
    let mut run = running(json!({}));
    run.edit().run();
    run.spark(Spark::Exited(0));
    assert_eq!(prune(&mut run).crash().run(), "TerminatedWithoutReleaseResources");
    assert_eq!(run.edit().run(), "TerminatedWithoutReleaseResources");
    assert_eq!(prune(&mut run).run(), "TerminatedWithoutReleaseResources");
    assert_eq!(shown(&run), "COMPLETED 1/1");

    let mut unrecorded = Harness::of_kubeflow(json!({}));
    unrecorded.edit().run_with(&[("DriverRequested", Fault::Dropped)]);
    assert_eq!(prune(&mut unrecorded).crash().run(), "DriverRequested DriverRequested");
}

#[test]
fn with_no_generation_on_record_only_a_spec_that_was_never_edited_is_known_to_be_the_same() {
    for (generation, first_effect) in [(1, "RunningHealthy"), (2, "Suspended")] {
        let mut run = running(json!({}));
        run.job(|job| (job.generation, job.record.as_mut().unwrap().launched.generation) = (generation, None));
        run.job(|job| job.revision = Some(1));
        assert_eq!(run.run().split(' ').next(), Some(first_effect));
    }
}

#[test]
fn counters_that_outgrow_the_submission_id_still_run_out() {
    for (spark, is_disrupted, used, limit) in [(143, true, 250, 260), (1, false, 8188, 8195)] {
        let mut run = running(
            json!({"restartPolicy": {"type": "OnFailure", "onFailureRetries": if is_disrupted { 0 } else { limit }}}),
        );
        run.job(|job| {
            job.policy.restart.disruption_budget = limit;
            let attempt = &mut job.record.as_mut().unwrap().attempt;
            (attempt.earlier_launches, attempt.earlier_drivers) = (used, used);
            *(if is_disrupted { &mut attempt.disruptions } else { &mut attempt.failures }) = used;
        });
        for _ in used..=limit {
            run.pod(|pod| pod.is_disrupted = is_disrupted).spark(Spark::Exited(spark));
            run.wait(300);
        }
        assert_eq!(shown(&run), format!("FAILED {0}/{0}", limit + 1));
    }
}

#[test]
fn a_driver_that_is_adopted_after_an_edit_is_known_for_the_old_specs() {
    let mut run = Harness::of_kubeflow(json!({}));
    run.run_with(&[("DriverRequested", Fault::Dropped)]);
    assert!(revise(&mut run).crash().run().starts_with("DriverRequested Suspended DeleteDriver"));
    assert_eq!(run.cluster.pods[0].revision, Some(1));
}

#[test]
fn another_operators_job_is_taken_over_with_one_write_and_no_rerun() {
    let mut run = running(json!({}));
    let status = json!({
        "applicationState": {"state": "RUNNING"},
        "submissionID": "0b9f3c52-6d0e-4c57-9b8e-1f2a3b4c5d6e",
        "driverInfo": {"podName": "driver-0"},
        "submissionAttempts": 3,
        "executionAttempts": 2,
    });
    run.pod(|pod| (pod.attempt, pod.revision) = (None, None));
    revise(&mut run).job(|job| job.record = Some(kubeflow::record_from(job, status)));
    assert_eq!((run.crash().run(), shown(&run)), ("RunningHealthy".to_owned(), "RUNNING 2/3".to_owned()));
    assert!(revise(&mut run).run().starts_with("Suspended"));
}

#[test]
fn an_ownerless_driver_is_claimed_only_if_another_operator_made_it_for_this_job() {
    for (attempt, name, is_predecessors, effects) in [
        (None, "driver-0", false, "LookUpJob LookUpPods Claim RunningHealthy"),
        (Some(7), "driver-0", false, ""),
        (None, "another", false, ""),
        (None, "driver-0", true, ""),
    ] {
        let mut run = running(json!({}));
        let status =
            json!({"applicationState": {"state": "RUNNING"}, "driverInfo": {"podName": name}, "executionAttempts": 1});
        run.pod(|pod| (pod.owner, pod.attempt, pod.revision, pod.has_finalizer) = (None, attempt, None, false));
        run.job(|job| {
            job.created += seconds(is_predecessors.into());
            job.record = Some(kubeflow::record_from(job, status));
        });
        let done = run.crash().run();
        assert!(done.starts_with(effects) && done.contains("Claim") != effects.is_empty(), "{done}");
    }
}

#[test]
fn a_late_twin_of_a_kept_driver_is_deleted_while_it_runs_and_never_changes_the_outcome() {
    for (spark, is_deleted) in [(Spark::Ready, true), (Spark::Exited(1), false)] {
        let mut run = running(json!({}));
        let twin = ModelPod { spark, landed_late: true, ..run.cluster.pods[0].clone() };
        run.spark(Spark::Exited(0));
        run.delete_pod(true).run();
        run.cluster.add_pod(twin);
        let effects = run.run();
        assert_eq!((effects.contains("DeleteDriver"), &*shown(&run)), (is_deleted, "COMPLETED 1/1"), "{effects}");
    }
}

#[test]
fn a_driver_that_another_operator_took_for_a_clash_is_adopted() {
    let mut run = running(json!({}));
    let status = json!({"applicationState": {"state": "SUBMISSION_FAILED"}, "driverInfo": {"podName": "driver-0"}, "submissionAttempts": 1});
    run.pod(|pod| (pod.attempt, pod.revision) = (None, None));
    run.job(|job| job.record = Some(kubeflow::record_from(job, status)));
    assert_eq!(
        (run.crash().run(), shown(&run)),
        ("DriverRequested RunningHealthy".to_owned(), "RUNNING 1/2".to_owned())
    );
}

#[test]
fn the_back_off_grows_from_the_failure_up_to_a_cap_and_a_calm_run_ends_that() {
    let mut run = running(json!({"restartPolicy": {"type": "Always", "onFailureRetryInterval": 120}}));
    for (lasts, pause) in [(1, 120), (1, 240), (599, 300), (600, 120)] {
        run.wait(lasts);
        assert_eq!(run.spark(Spark::Exited(1)), "Failed Sweep Release");
        assert_eq!((run.crash().wait(pause - 1), run.cluster.pods.len()), ("Sweep".to_owned(), 1));
        assert!(run.wait(1).ends_with("Launch DriverRequested"));
    }
    assert!(run.spark(Spark::Exited(0)).ends_with("Launch DriverRequested"), "a success is followed at once");
    assert_eq!((shown(&run), run.record().attempt.restarts), ("SUBMITTED 6/6".to_owned(), 0));
}

#[test]
fn runs_submissions_and_suspensions_do_not_spend_each_others_retries() {
    let mut run = running(
        json!({"restartPolicy": {"type": "OnFailure", "onFailureRetries": 1, "onSubmissionFailureRetries": 2}}),
    );
    run.suspend(true).run();
    run.delete_pod(true).run();
    assert_eq!(shown(&run), "SUSPENDED 1/1");
    run.cluster.refusal = Some(Refusal::Unlaunchable("Over quota.".to_owned()));
    run.suspend(false).run();
    run.wait(5);
    assert_eq!((shown(&run), run.wait(9)), ("SUBMISSION_FAILED 1/3".to_owned(), String::new()));
    run.cluster.refusal = None;
    run.wait(1);
    run.spark(Spark::Exited(1));
    run.wait(300);
    run.wait(600);
    run.spark(Spark::Exited(1));
    assert_eq!(shown(&run), "FAILED 3/5");
}

#[test]
fn a_job_that_is_held_from_the_start_or_in_its_back_off_is_suspended() {
    let mut run = Harness::of_kubeflow(json!({"restartPolicy": {"type": "Always"}}));
    run.suspend(true).run();
    assert_eq!((shown(&run), run.crash().run()), ("SUSPENDED 0/0".to_owned(), String::new()));
    assert!(revise(&mut run).suspend(false).run().contains("Submitted"));
    run.spark(Spark::Exited(1));
    run.suspend(true).run();
    assert_eq!((shown(&run), run.cluster.pods.len()), ("SUSPENDED 1/1".to_owned(), 0));
    run.suspend(false).run();
    run.suspend(true).run();
    assert_eq!((shown(&run), run.record().attempt.failures), ("SUSPENDED 2/2".to_owned(), 1));
    revise(&mut run).suspend(false).run();
    assert_eq!((shown(&run), run.record().attempt.failures), ("SUBMITTED 1/1".to_owned(), 0));
}

#[test]
fn a_driver_past_its_run_deadline_is_stopped_whatever_is_retained() {
    let mut policy = Policy { retain: Retain::Always, ..Policy::default() };
    policy.timeouts.run = Some(seconds(60));
    let mut run = Harness::launched(policy);
    run.wait(30);
    run.spark(Spark::Ready);
    assert_eq!(run.crash().wait(29), "");
    assert_eq!(run.wait(1), "LookUpAllPods Failed DeleteDriver Sweep Release");
    assert_eq!(run.record().state(), State::Failed);
}

#[test]
fn executors_are_marked_by_outcome_and_the_live_ones_outlast_the_limit() {
    use ExecutorState::*;
    let mut run = running(json!({}));
    run.job(|job| job.policy.tracked_executors = 3);
    let see = |run: &mut Harness, states: &[(u32, ExecutorState)]| {
        run.cluster.executors.states =
            states.iter().map(|(number, state)| (format!("e-{number}").into(), *state)).collect();
        run.wait(1);
        assert_eq!(run.crash().run(), "");
        kubeflow::status(run.record())["executorState"].take()
    };
    see(&mut run, &[(8, Running), (9, Running), (10, Failed)]);
    assert_eq!(see(&mut run, &[(10, Completed)]), json!({"e-8": "COMPLETED", "e-9": "COMPLETED", "e-10": "FAILED"}));
    let crowd = [(8, Completed), (9, Completed), (10, Failed), (11, Pending), (12, Running)];
    assert_eq!(see(&mut run, &crowd), json!({"e-10": "FAILED", "e-11": "PENDING", "e-12": "RUNNING"}));
    run.spark(Spark::Exited(0));
    assert_eq!(see(&mut run, &[]), json!({"e-10": "FAILED", "e-11": "COMPLETED", "e-12": "COMPLETED"}));
}

#[test]
fn the_longest_names_cannot_make_the_status_too_large() {
    let mut run = running(json!({}));
    run.cluster.executors.states =
        (0..1000).map(|number| (format!("{number:253}").into(), ExecutorState::Completed)).collect();
    assert_eq!(run.run(), "RunningHealthy");
    assert!((100_000..firesteel_api::STATUS_LIMIT).contains(&kubeflow::status(run.record()).to_string().len()));
}

#[test]
fn news_of_executors_is_written_at_most_once_a_second() {
    let mut run = running(json!({}));
    run.cluster.executors.states = vec![("e-1".into(), ExecutorState::Pending)];
    assert_eq!(run.run(), "RunningHealthy");
    run.cluster.executors.states = vec![("e-1".into(), ExecutorState::Failed)];
    (run.cluster.executors.failed, run.cluster.executors.last_failure) = (1, Some(failure()));
    assert_eq!([run.run(), run.wait(1), run.wait(1), run.wait(1)], ["", "RunningHealthy", "Note", ""]);
}
