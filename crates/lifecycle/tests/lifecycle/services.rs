//! Long-running services: jobs that consist of parts, and have no end.

use firesteel_lifecycle::{ExecutorState, JobDeletion, Part, Policy, Refusal, State};
use firesteel_objects::Owner;

use crate::harness::Harness;
use crate::job::Form;
use crate::operator::Fault;
use crate::queue::FEWEST_EXECUTORS;

fn new() -> Harness {
    let mut run = Harness::new(Policy::default());
    run.job(|job| job.form = Form::Service);
    run
}

fn running() -> Harness {
    let mut run = new();
    assert_eq!(run.run(), "Apply RunningHealthy");
    assert_eq!(run.start_executors().run(), "");
    run
}

fn admitted() -> Harness {
    let mut run = Harness::queued(Form::Service, Policy::default());
    assert_eq!(run.run(), "LookUpPods RequestAdmission Tell(KueueAdmissionPending)");
    assert_eq!(run.admit().run(), "Apply RunningHealthy WaitForStart");
    assert_eq!(run.start_executors().executors(FEWEST_EXECUTORS), "Started");
    run
}

#[test]
fn parts_are_applied_again_only_after_an_edit_or_a_loss() {
    let mut run = running();
    assert_eq!(run.crash().wait(60), "");
    assert_eq!(run.edit().run(), "Apply");
    run.cluster.set_part("Service", None);
    assert_eq!((run.run(), run.history()), ("Apply".to_owned(), "Submitted RunningHealthy".to_owned()));
}

#[test]
fn a_bad_spec_fails_once_and_an_edit_tries_again() {
    let mut run = new();
    run.cluster.refusal = Some(Refusal::Unlaunchable("Over quota.".to_owned()));
    assert_eq!(run.run(), "Apply LookUpPods Failed DeleteService");
    assert_eq!(run.history(), "Submitted SchedulingFailure Failed");
    run.cluster.refusal = None;
    assert_eq!(run.crash().wait(60), "");
    assert_eq!(run.edit().run(), "LookUpPods Submitted Apply RunningHealthy");
}

#[test]
fn a_refused_edit_leaves_the_job_running_and_is_tried_again() {
    let mut run = running();
    run.cluster.refusal = Some(Refusal::InvalidSpec("Invalid.".to_owned()));
    assert_eq!(run.edit().run(), "Apply Warn(ClusterRequestFailed)");
    run.cluster.refusal = None;
    assert_eq!((run.wait(19), run.wait(1)), (String::new(), "Apply RunningHealthy".to_owned()));
}

#[test]
fn a_master_that_never_comes_is_reported() {
    let mut run = new();
    run.run();
    assert_eq!((run.wait(9), run.wait(1)), (String::new(), "Note".to_owned()));
    assert_eq!((run.start_executors().run(), run.note()), ("RunningHealthy".to_owned(), ""));
}

#[test]
fn a_suspension_keeps_the_services_and_ends_only_after_the_pods() {
    let mut run = running();
    assert_eq!(run.suspend(true).run(), "Suspended DeleteStatefulSet");
    assert_eq!(run.suspend(false).run(), "");
    assert_eq!(run.stop_executors().run(), "LookUpAllPods Submitted Apply RunningHealthy");
    assert_eq!(run.record().attempt.id, 0);
}

#[test]
fn a_start_whose_record_was_lost_completes_before_a_suspension() {
    let mut run = new();
    run.run_with(&[("RunningHealthy", Fault::Dropped)]);
    run.suspend(true).crash().run();
    assert_eq!(run.history(), "Submitted RunningHealthy Suspended");
    assert_eq!(new().suspend(true).run(), "LookUpPods Tell(SuspendHeld)");
}

#[test]
fn an_eviction_and_an_edit_that_needs_other_quota_both_take_the_pods_first() {
    let mut run = admitted();
    assert_eq!(run.evict().run(), "LookUpWorkload Suspended DeleteStatefulSet");
    assert_eq!(run.stop_executors().run(), "LookUpAllPods RequeueWorkload Submitted Tell(KueueAdmissionPending)");

    let mut run = admitted();
    assert_eq!(run.edit().run(), "Apply Suspended DeleteStatefulSet");
    assert!(run.stop_executors().run().contains("DeleteWorkload UnprotectWorkload RequestAdmission"));
    assert_eq!(run.record().state(), State::Submitted);
}

#[test]
fn only_a_deletion_that_is_held_up_needs_our_help() {
    assert_eq!(running().job(|job| job.deletion = Some(JobDeletion::Held)).run(), "DeleteStatefulSet");
    assert_eq!(running().job(|job| job.deletion = Some(JobDeletion::Orphaning)).run(), "");
}

#[test]
fn a_job_of_the_same_name_waits_for_the_old_parts_and_says_so() {
    let mut run = running();
    run.cluster.create_job(Policy::default());
    assert_eq!(
        (run.job(|job| job.form = Form::Service).run(), run.wait(2)),
        (String::new(), "Warn(NameClash)".to_owned())
    );
    run.cluster.collect_garbage();
    assert_eq!(run.run(), "Apply RunningHealthy");
}

#[test]
fn a_server_has_its_pods_counted_is_replaced_when_dead_and_outlasts_a_refusal() {
    let mut run = new();
    run.job(|job| (job.service_policy.summarizes_pods, job.service_policy.retries_refusals) = (true, true));
    run.cluster.refusal = Some(Refusal::Unlaunchable("Over quota.".to_owned()));
    assert_eq!(run.run(), "Apply Warn(ClusterRequestFailed)");
    run.cluster.refusal = None;
    assert_eq!(run.wait(20), "Apply RunningHealthy RunningHealthy");
    assert_eq!(run.start_executors().run(), "RunningHealthy");
    run.cluster.executors.states = vec![("e".into(), ExecutorState::Running)];
    assert_eq!([run.run(), run.wait(1), run.wait(1)], ["", "RunningHealthy", ""]);
    let pod_summary = run.record().pod_summary.clone().unwrap();
    assert_eq!((pod_summary.lead_is_ready, pod_summary.executors[&ExecutorState::Running]), (true, 1));
    assert_eq!([pod_summary.since, pod_summary.taken].map(|time| time.as_second()), [20, 21]);

    let mut server = run.cluster.pod_maker().unwrap().clone();
    (server.part.is_dead, server.part.created) = (true, run.cluster.now);
    run.cluster.set_part("StatefulSet", Some(server));
    assert_eq!([run.run(), run.wait(9), run.wait(1)], ["", "", "DeleteStatefulSet Apply"]);
    let mut server = run.cluster.pod_maker().unwrap().clone();
    server.part.is_deleted = true;
    run.cluster.set_part("StatefulSet", Some(server));
    assert_eq!((run.run().as_str(), run.note()), ("Note", "Waiting for the old StatefulSet part to go."));
}

#[test]
fn another_operators_workload_learns_what_it_covers_before_anything_is_applied() {
    let mut run = admitted();
    run.workload(|workload| workload.request = None).cluster.set_part("Service", None);
    assert_eq!(run.run(), "AmendWorkload Apply");
}

#[test]
fn only_a_live_part_of_its_own_or_of_no_owner_is_dropped_when_the_spec_no_longer_asks_for_it() {
    let owner = |uid: &str| Some(Owner { name: "job".to_owned(), uid: uid.to_owned() });
    let part = |owner, generation| Part { kind: "Autoscaler", name: "a".into(), owner, generation, ..Part::default() };
    for (part, is_dropped) in [
        (part(owner("own"), Some(1)), true),
        (part(None, Some(1)), true),
        (part(None, None), false),
        (part(owner("earlier"), Some(1)), false),
        (Part { is_deleted: true, ..part(owner("own"), Some(1)) }, false),
    ] {
        assert_eq!(part.is_unwanted("own", &[("Service", "a"), ("Autoscaler", "b")]), is_dropped, "{part:?}");
        assert!(!part.is_unwanted("own", &[("Autoscaler", "a")]), "{part:?}");
    }
}
