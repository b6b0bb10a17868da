//! Messages decide nothing, but must say what happened.

use firesteel_lifecycle::{
    Cause, End, Ending, Policy, Reason, Refusal, State, Symptom, Thresholds, Timeouts, Workload, words,
};
use serde_json::json;

use crate::harness::{Harness, seconds};
use crate::job::Form;
use crate::operator::Fault;
use crate::pods::Spark;

#[track_caller]
fn assert_says(run: &Harness, state: State, words: &str) {
    let message = &run.record().history().find(|entry| entry.state == state).unwrap().message;
    assert!(message.contains(words), "{message}");
}

fn wanting_an_executor(timeouts: Timeouts) -> Policy {
    Policy { executors: Thresholds { initial: 2, minimum: 2, full: 2 }, timeouts, ..Policy::default() }
}

#[test]
fn the_states_of_a_start_name_the_pod_and_count_the_executors() {
    let mut run = Harness::launched(wanting_an_executor(Timeouts::default()));
    run.spark(Spark::Ready);
    run.executors(1);
    assert_says(&run, State::Submitted, "application is accepted");
    assert_says(&run, State::DriverRequested, &run.cluster.pods[0].name);
    assert_says(&run, State::InitializedBelowThresholdExecutors, "of 2");
}

#[test]
fn each_deadline_says_what_was_missed() {
    let limit = Some(seconds(10));
    let timeouts = Timeouts { driver_start: limit, driver_ready: limit, executor_start: limit, run: None };
    for (spark, state, words) in [
        (Spark::CannotPull, State::DriverStartTimedOut, "did not start within 10s"),
        (Spark::Started, State::DriverReadyTimedOut, "not ready within 10s"),
        (Spark::Ready, State::ExecutorsStartTimedOut, "executors were ready within 10s"),
    ] {
        let mut run = Harness::launched(wanting_an_executor(timeouts));
        run.spark(spark);
        run.wait(10);
        assert_says(&run, state, words);
    }
}

#[test]
fn a_stop_of_the_jobs_own_making_is_named() {
    for (cause, name) in [(Cause::Probe, "probe"), (Cause::StorageLimit, "storage")] {
        assert!(
            words::ending(&Ending { cause, end: End::PodFailed, ..crate::harness::failure().ending }).contains(name)
        );
    }
    let mut run = Harness::running(Policy::default());
    run.cluster.undoes_claims = true;
    run.pod(|pod| pod.is_unlabelled = true).run();
    assert_says(&run, State::Failed, "webhook");
}

#[test]
fn a_loss_of_quota_says_how_it_was_lost() {
    let changes: [(fn(&mut Workload), _); 3] = [
        (|workload| workload.is_deleted = true, "was deleted"),
        (|workload| workload.is_deactivated = true, "was deactivated"),
        (|workload| workload.is_admitted = false, "holds no quota"),
    ];
    let admitted = |form| {
        let mut run = Harness::queued(form, Policy::default());
        run.run();
        run.admit().run();
        run
    };
    for (change, words) in changes {
        let mut run = admitted(Form::Application);
        run.workload(change).run_with(&[("DeleteDriver", Fault::Dropped)]);
        assert_says(&run, State::Suspended, words);
    }
    let mut run = admitted(Form::Service);
    run.cluster.edit_job(|job| job.request = Some("larger".into()));
    run.start_executors().run();
    assert_says(&run, State::Suspended, "needs other quota");
}

#[test]
fn a_wait_for_kueue_is_told_from_any_other() {
    let mut run = Harness::queued(Form::Application, Policy::default());
    run.run();
    assert!(run.record().is_queued());
    run.workload(|workload| workload.is_deactivated = true).run();
    assert!(run.record().is_queued() && !Harness::launched(Policy::default()).record().is_queued());
}

#[test]
fn a_refusal_keeps_its_words_and_its_kind() {
    let denial = Refusal::Denied("Over quota.".into(), Some(Symptom::Quota));
    let refused = |form, retries_refusals, refusal| {
        let mut run = Harness::new(Policy::default());
        run.job(|job| job.service_policy.retries_refusals = retries_refusals);
        run.job(|job| job.form = form).cluster.refusal = Some(refusal);
        run.run();
        run
    };
    assert_eq!(
        refused(Form::Application, false, denial.clone()).record().outcome().unwrap().symptom,
        Some(Symptom::Quota)
    );
    assert_says(&refused(Form::Service, false, denial.clone()), State::Failed, "Over quota.");
    assert!(refused(Form::Service, true, denial).record().waits_for(Reason::Refused));
}

#[test]
fn a_kubeflow_job_shows_trouble_until_it_has_completed() {
    let mut run = Harness::of_kubeflow(json!({}));
    run.run();
    run.pod(|pod| pod.spark = Spark::Exited(0));
    run.run_with(&[("Sweep", Fault::Forbidden), ("SearchAndSweep", Fault::Forbidden)]);
    assert_eq!((run.record().state(), run.note()), (State::Succeeded, "Forbidden."));
}
