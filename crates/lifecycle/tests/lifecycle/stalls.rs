//! Which jobs count as held up, in both APIs.

use firesteel_lifecycle::{ExecutorState, Policy, RestartWhen, Stall};
use serde_json::json;

use crate::harness::{Harness, restarting, seconds};
use crate::job::Form;
use crate::operator::Fault;
use crate::pods::Spark;

/// What holds the job up, once any wait has lasted long enough to be noted.
fn stall(run: &mut Harness, faults: &[(&str, Fault)]) -> Option<Stall> {
    for _ in 0..2 {
        run.run_with(faults);
        run.cluster.now += seconds(2);
    }
    run.cluster.job.as_ref().unwrap().observe().stall().map(|(stall, _)| stall)
}

#[test]
fn each_stage_shows_while_the_job_is_held_up_there() {
    for mut run in [Harness::new(Policy::default()), Harness::of_kubeflow(json!({}))] {
        assert_eq!(stall(&mut run, &[("Launch", Fault::Forbidden)]), Some(Stall::Launch));
        assert_eq!(stall(&mut run, &[]), Some(Stall::Start));
        assert_eq!(stall(run.pod(|pod| pod.spark = Spark::Ready), &[]), None);
        assert_eq!(stall(run.delete_pod(false), &[]), Some(Stall::Stop));
        assert_eq!(stall(run.suspend(true), &[]), Some(Stall::Stop));
        assert_eq!(stall(run.delete_pod(true), &[]), None);
    }
}

#[test]
fn a_job_lacks_executors_only_until_one_has_run() {
    use ExecutorState::{Pending, Running};
    let mut run = Harness::of_kubeflow(json!({}));
    run.run();
    run.spark(Spark::Ready);
    for (second, expected) in [(Pending, Some(Stall::Executors)), (Running, None)] {
        run.cluster.executors.states = vec![("e-1".into(), Pending), ("e-2".into(), second)];
        run.wait(2);
        assert_eq!(stall(&mut run, &[]), expected);
    }
}

#[test]
fn a_queue_and_a_back_off_are_no_stalls() {
    assert_eq!(stall(&mut Harness::queued(Form::Application, Policy::default()), &[]), None);
    let mut run = Harness::running(restarting(RestartWhen::OnFailure));
    assert_eq!(stall(run.pod(|pod| pod.spark = Spark::Exited(1)), &[]), None);
}
