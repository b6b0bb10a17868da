//! Jobs that are not, or no longer, this installation's.

use firesteel_lifecycle::{JobDeletion, Policy};

use crate::harness::Harness;
use crate::job::Form;
use crate::operator::Fault;
use crate::pods::Spark;

fn leave(run: &mut Harness) -> &mut Harness {
    run.job(|job| job.outside_scope_of = Some("ours".to_owned()))
}

fn admitted() -> Harness {
    let mut run = Harness::queued(Form::Application, Policy::default());
    run.run();
    assert_eq!(run.admit().run(), "Launch DriverRequested WaitForStart");
    run
}

#[test]
fn a_job_outside_the_scope_is_not_started() {
    assert_eq!(leave(&mut Harness::new(Policy::default())).crash().run(), "");
}

#[test]
fn a_job_that_leaves_keeps_its_driver_its_quota_and_its_status() {
    let mut run = admitted();
    assert_eq!(leave(&mut run).run(), "Release UnprotectWorkload");
    assert_eq!(run.spark(Spark::Exited(0)), "");
    assert_eq!(run.history(), "Submitted DriverRequested");
}

#[test]
fn trouble_with_letting_go_is_not_written_to_the_status() {
    let mut run = Harness::running(Policy::default());
    assert_eq!(leave(&mut run).run_with(&[("Release", Fault::Forbidden)]), "Release! LookUpPods");
}

#[test]
fn after_a_restart_only_the_mark_tells_whose_finalizer_it_is() {
    for (mark, effects) in [(Some("ours"), "UnprotectWorkload"), (Some("theirs"), ""), (None, "")] {
        let mut run = admitted();
        run.workload(|workload| workload.instance = mark.map(str::to_owned));
        assert_eq!(leave(&mut run).crash().run(), effects, "{mark:?}");
    }
}

#[test]
fn whoever_sees_a_deletion_lets_the_driver_go() {
    let mut run = Harness::running(Policy::default());
    assert_eq!(leave(&mut run).crash().run(), "");
    assert_eq!(run.job(|job| job.deletion = Some(JobDeletion::Held)).run(), "Release");
}
