//! The order in which jobs get their passes.

use std::time::{Duration, Instant};

use firesteel_operator::cache::Key;
use firesteel_operator::queue::{Lane, PASSES_PER_LANE, PASSES_PER_NAMESPACE, Queue};

fn start_all(queue: &mut Queue) -> Vec<String> {
    std::iter::from_fn(|| queue.start(|job| if job.name.starts_with("large") { 1 << 20 } else { 1 }))
        .map(|job| format!("{}/{}", job.namespace, job.name))
        .collect()
}

#[test]
fn results_overtake_launches_and_namespaces_take_turns() {
    let mut queue = Queue::default();
    for (namespace, name) in [("a", "1"), ("a", "2"), ("a", "3"), ("b", "1")] {
        queue.wake(&Key::new(namespace, name), Lane::Launches);
    }
    queue.wake(&Key::new("a", "3"), Lane::Results);
    assert_eq!(start_all(&mut queue), ["a/3", "a/1", "b/1", "a/2"]);
}

#[test]
fn passes_are_bounded_for_a_namespace_and_in_all() {
    let mut queue = Queue::default();
    let mut flood = |namespaces: std::ops::Range<u8>| {
        for (namespace, name) in namespaces.flat_map(|namespace| (0..100).map(move |name| (namespace, name))) {
            queue.wake(&Key::new(&namespace.to_string(), &format!("{name}")), Lane::Launches);
        }
        start_all(&mut queue).len()
    };
    assert_eq!(flood(0..1), PASSES_PER_NAMESPACE);
    assert_eq!(flood(1..9), PASSES_PER_LANE - PASSES_PER_NAMESPACE);
}

#[test]
fn a_job_that_is_woken_during_its_pass_gets_one_more_afterwards() {
    let (mut queue, job) = (Queue::default(), Key::new("a", "1"));
    queue.wake(&job, Lane::Results);
    assert_eq!(start_all(&mut queue).len(), 1);
    queue.wake(&job, Lane::Results);
    queue.wake(&job, Lane::Launches);
    assert_eq!(start_all(&mut queue).len(), 0);
    for expected in [1, 0] {
        queue.finish(&job);
        assert_eq!(start_all(&mut queue).len(), expected);
    }
}

#[test]
fn the_earliest_timer_wins() {
    let (mut queue, job, now) = (Queue::default(), Key::new("a", "1"), Instant::now());
    let at = |seconds| now + Duration::from_secs(seconds);
    [5, 2, 9].into_iter().for_each(|seconds| queue.set_timer(&job, at(seconds)));
    for (seconds, started) in [(1, 0), (2, 1)] {
        queue.wake_due(at(seconds), |_| Lane::Results);
        assert_eq!(start_all(&mut queue).len(), started);
    }
    assert_eq!(queue.next_timer(), None);
}

#[test]
fn large_jobs_go_one_at_a_time_in_a_namespace_and_leave_the_lane_open_to_small_ones() {
    let mut queue = Queue::default();
    for (namespace, name) in ["a", "b", "c", "d", "e"].into_iter().flat_map(|one| [(one, "large-1"), (one, "large-2")])
    {
        queue.wake(&Key::new(namespace, name), Lane::Launches);
    }
    queue.wake(&Key::new("a", "small"), Lane::Launches);
    assert_eq!(start_all(&mut queue), ["a/small", "a/large-1", "b/large-1", "c/large-1", "d/large-1"]);
    assert_eq!(["large-1", "small"].map(|name| queue.is_in_large_crowd(&Key::new("a", name))), [true, false]);
    queue.finish(&Key::new("a", "large-1"));
    assert_eq!(start_all(&mut queue), ["e/large-1"]);
    queue.wake(&Key::new("b", "small"), Lane::Launches);
    assert_eq!(start_all(&mut queue), ["b/small"]);
}
