//! What really happened to a driver, whatever its kubelet has reported or the operator has seen,
//! and how far a stored outcome may differ from that.

use firesteel_lifecycle::{CLOCK_MARGIN, Cause};
use jiff::{SignedDuration, Timestamp};

use crate::pods::{GRACE, ModelPod, Spark};
use crate::shortages;

const FINAL_PHASE_WAIT: SignedDuration = SignedDuration::from_secs(10);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Truth {
    pub exit: Option<(i32, Timestamp)>,
    /// What had asked the pod to stop before Spark exited.
    pub asked: Option<Cause>,
    /// When the kubelet sent Spark its signal.
    pub signalled: Option<Timestamp>,
    pub reported: Option<Timestamp>,
    /// The pod lost its grace period before the kubelet reported Spark's exit.
    pub was_forced: bool,
}

impl Truth {
    pub fn following(mut self, pod: &ModelPod, now: Timestamp) -> Self {
        if self.exit.is_none() {
            self.asked = pod.api_stop().map(|(cause, _)| cause).filter(|_| !pod.is_evicted);
            self.asked = self.asked.or(pod.is_evicted.then_some(Cause::Disrupted));
            let hears = pod.is_evicted || (pod.deletion_requested.is_some() && !pod.is_cut_off);
            self.signalled = self.signalled.or(hears.then_some(now));
        }
        if let Spark::Exited(code) = pod.spark {
            self.exit.get_or_insert((code, now));
            self.reported.get_or_insert(now);
        }
        self.was_forced |= pod.has_no_grace_left && self.reported.is_none();
        self
    }

    pub fn has_succeeded(&self) -> bool {
        self.asked.is_none() && matches!(self.exit, Some((0, _)))
    }
}

/// Checks that the stored cause is the true one, except in the cases that the docs list as beyond any evidence.
pub fn check_cause(pod: &ModelPod, stored: Cause, now: Timestamp) {
    let Truth { exit, asked, .. } = pod.truth;
    let own = exit.map(|(code, _)| match code {
        0 => Cause::Completed,
        shortages::KILLED => Cause::OutOfMemory,
        _ => Cause::Exited,
    });
    match stored {
        Cause::Completed | Cause::Exited | Cause::OutOfMemory => {
            assert_eq!(Some(stored), own, "G5: Spark did not end so");
            assert!(
                asked.is_none() || stop_left_no_trace(pod, now),
                "G5: a run that was stopped passes for its own end"
            );
        }
        Cause::Deleted | Cause::Disrupted => {
            let was_disrupted = pod.is_disrupted || pod.is_evicted;
            assert!(was_disrupted || stored == Cause::Deleted, "G5: a disruption is made up");
            assert!(exit.is_some() || pod.has_no_grace_left, "G3: a live driver is failed");
            assert!(asked.is_some() || exit_cannot_be_shown_first(pod), "G2: Spark's own result is lost");
            // The kubelet's stamp for a sidecar overwrites an earlier announcement.
            let is_overwritten = pod.is_evicted && pod.truth.signalled.is_none();
            let is_plain = !pod.truth.was_forced && !is_overwritten && !stop_left_no_trace(pod, now);
            assert!(
                !(is_plain && asked == Some(Cause::Disrupted) && stored == Cause::Deleted),
                "G5: a disruption is missed"
            );
        }
        other => panic!("nothing in the model ends of {other:?}"),
    }
}

fn finished_by_node(pod: &ModelPod) -> Timestamp {
    pod.node_time(pod.truth.exit.map_or(pod.created, |(_, at)| at))
}

fn is_within_grace_of_stamp(pod: &ModelPod) -> bool {
    pod.stopped_at.is_some_and(|at| pod.node_time(at).duration_since(finished_by_node(pod)) <= GRACE + CLOCK_MARGIN)
}

/// Whether nothing shows that the stop came first, for a pod that was asked to stop before Spark exited.
fn stop_left_no_trace(pod: &ModelPod, now: Timestamp) -> bool {
    if pod.is_evicted && pod.truth.signalled.is_some() {
        let phase_took = pod.stopped_at.unwrap_or(now).duration_since(pod.truth.reported.unwrap_or(now));
        return phase_took >= FINAL_PHASE_WAIT || (pod.lacks_events && !is_within_grace_of_stamp(pod));
    }
    let shown = pod.disrupted_at.filter(|_| !pod.is_evicted).or(pod.graceless_since).or(pod.deletion_requested);
    let pod_shows_it = shown.is_some_and(|at| finished_by_node(pod).duration_since(at) > CLOCK_MARGIN);
    !pod_shows_it && (pod.truth.signalled.is_none() || pod.lacks_events)
}

/// Whether nothing shows that the exit came first, for a pod that was asked to stop only after Spark had exited.
pub fn exit_cannot_be_shown_first(pod: &ModelPod) -> bool {
    let is_close = pod.api_stop().is_some_and(|(_, at)| at.duration_since(finished_by_node(pod)) <= CLOCK_MARGIN);
    let looks_signalled = pod.has_no_grace_left && matches!(pod.truth.exit, Some((143, _)));
    let passes_for_eviction = pod.is_evicted && is_within_grace_of_stamp(pod);
    pod.truth.was_forced || is_close || (pod.lacks_events && (looks_signalled || passes_for_eviction))
}
