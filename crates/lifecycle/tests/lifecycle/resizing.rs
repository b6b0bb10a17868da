//! Raising executors' memory limit.

use std::sync::Arc;

use firesteel_lifecycle::{ExecutorSize, Executors, Miss, Reason, Resize, ResizeObstacle, Symptom};
use serde_json::json;

use crate::harness::{Harness, failure};
use crate::kubeflow;
use crate::pods::Spark;

const GIB: u64 = 1 << 30;
const WARNING: &str = "Warn(MemoryLimitNotRaised)";

/// The model's `resize` subresource.
#[derive(Clone, Debug, Default)]
pub struct Resizing {
    /// The executors whose names start with the text get this answer.
    miss: Option<(&'static str, Miss)>,
    requests: usize,
}

impl Resizing {
    pub fn carry_out(&mut self, executors: &mut Executors, resize: &Resize) -> Vec<(Arc<ExecutorSize>, Miss)> {
        let mut missed = Vec::new();
        for asked in &resize.executors {
            self.requests += 1;
            if let Some((_, miss)) = self.miss.as_ref().filter(|(names, _)| asked.name.starts_with(names)) {
                missed.push((asked.clone(), miss.clone()));
                if resize.is_retry {
                    break;
                }
            } else {
                let (_, executor) = executors.sizes.iter_mut().find(|(_, one)| one.uid == asked.uid).unwrap();
                Arc::make_mut(executor).limit = resize.limit;
            }
        }
        missed
    }
}

fn executor(name: &str) -> ExecutorSize {
    ExecutorSize { name: name.into(), uid: name.into(), limit: GIB, ..ExecutorSize::default() }
}

fn running(executors: impl IntoIterator<Item = ExecutorSize>) -> Harness {
    let mut run = Harness::running(kubeflow::policy(json!({"executor": {"memoryLimit": "10g"}})));
    run.wait(5);
    let owner = run.cluster.pods[0].uid.as_str();
    run.cluster.executors.sizes = executors.into_iter().map(|one| (owner.into(), Arc::new(one))).collect();
    run
}

fn refused(names: &'static str, symptom: Symptom, report: &str) -> Option<(&'static str, Miss)> {
    Some((names, Miss::Refused(ResizeObstacle::new(symptom, report))))
}

fn limits(run: &Harness) -> Vec<u64> {
    run.cluster.executors.sizes.iter().map(|(_, one)| one.limit / GIB).collect()
}

/// How many requests the job makes in so many seconds.
fn requests_within(run: &mut Harness, seconds: usize) -> usize {
    let before = run.cluster.resizing.requests;
    (0..seconds).for_each(|_| drop(run.wait(1)));
    run.cluster.resizing.requests - before
}

#[test]
fn each_of_the_drivers_own_executors_is_raised_once_and_none_is_lowered() {
    let mut run = running([executor("a"), ExecutorSize { limit: 20 * GIB, ..executor("large") }]);
    run.cluster.executors.sizes.push(("another driver".into(), Arc::new(executor("foreign"))));
    assert_eq!((run.run(), limits(&run)), ("Resize".to_owned(), vec![10, 20, 1]));
    assert_eq!((requests_within(run.crash(), 60), run.note()), (0, ""));
}

#[test]
fn many_executors_are_raised_in_batches() {
    let mut run = running((0..70).map(|number| executor(&number.to_string())));
    assert_eq!((run.run(), limits(&run)), ("Resize Resize Resize".to_owned(), vec![10; 70]));
}

#[test]
fn the_executors_of_a_driver_that_has_ended_are_left_alone() {
    let mut run = running([executor("a")]);
    run.spark(Spark::Exited(0));
    assert_eq!(limits(&run), [1]);
}

#[test]
fn a_refusal_that_may_pass_costs_the_job_one_request_in_20_seconds_and_one_warning() {
    for symptom in [Symptom::Forbidden, Symptom::Quota, Symptom::Policy] {
        let mut run = running(["a", "b", "c"].map(executor));
        run.cluster.resizing.miss = refused("", symptom, "first words");
        assert_eq!(run.run(), format!("Resize {WARNING}"));
        let note = run.record().note.clone().unwrap();
        assert_eq!((note.reason, note.symptom), (Reason::MemoryLimit, Some(symptom)));

        run.cluster.resizing.miss = refused("", symptom, "other words");
        requests_within(run.crash(), 60);
        assert_eq!((requests_within(&mut run, 100), run.note()), (5, &*note.text));

        run.cluster.resizing.miss = refused("a", symptom, "");
        requests_within(&mut run, 60);
        assert_eq!(limits(&run), [1, 10, 10]);
        run.cluster.resizing.miss = None;
        requests_within(&mut run, 20);
        assert_eq!((limits(&run), run.note()), (vec![10; 3], ""));
    }
}

#[test]
fn a_refusal_that_cannot_pass_is_not_asked_again() {
    for symptom in [Symptom::NoResize, Symptom::Invalid] {
        let mut run = running(["a", "b"].map(executor));
        run.cluster.resizing.miss = refused("", symptom, "");
        assert_eq!(run.run(), format!("Resize {WARNING}"));
        assert_eq!(requests_within(&mut run, 100), 0);
    }
}

#[test]
fn what_a_pod_shows_is_noted_with_no_request_if_it_keeps_the_limit_from_holding() {
    for (symptom, limit, effects) in
        [(Symptom::Guaranteed, 1, WARNING), (Symptom::Guaranteed, 10, ""), (Symptom::Infeasible, 10, WARNING)]
    {
        let obstacle = Some(ResizeObstacle::new(symptom, ""));
        let mut run = running([ExecutorSize { limit: limit * GIB, obstacle, ..executor("a") }]);
        assert_eq!(run.run(), effects);
    }
}

#[test]
fn an_executor_that_has_changed_is_asked_for_again_once_the_change_is_seen() {
    let mut run = running([ExecutorSize { unscheduled_at: Some(7), ..executor("a") }]);
    run.cluster.resizing.miss = Some(("", Miss::Stale));
    assert_eq!((run.run(), requests_within(&mut run, 60)), ("Resize".to_owned(), 0));
    run.cluster.resizing.miss = None;
    run.cluster.executors.sizes[0].1 = Arc::new(executor("a"));
    assert_eq!((run.run(), limits(&run)), ("Resize".to_owned(), vec![10]));
}

#[test]
fn failed_executors_do_not_hide_a_missing_limit() {
    let mut run = running([executor("a")]);
    run.cluster.resizing.miss = refused("", Symptom::NoResize, "");
    (run.cluster.executors.failed, run.cluster.executors.last_failure) = (1, Some(failure()));
    run.run();
    assert!(run.note().starts_with("Failed executors: 1.") && run.note().contains("lack their memoryLimit of 10240"));
    assert_eq!(run.wait(60), "");
}
