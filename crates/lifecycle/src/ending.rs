//! Judges how a driver ended. An exit counts as Spark's own result only if it came before anything asked the pod to
//! stop. The pod's status and events decide which came first, not the order in which we saw them.

use jiff::{SignedDuration, Timestamp};

use crate::cause::Cause;

/// How far a node's clock may be from the API server's, with both cut to whole seconds.
pub const CLOCK_MARGIN: SignedDuration = SignedDuration::from_secs(2);
/// How long a kubelet may take from the end of the last container to the pod's final phase.
pub const FINAL_PHASE_WAIT: SignedDuration = SignedDuration::from_secs(10);
/// The kubelet writes events in the background, so they may come after the status.
const EVENT_DELAY: SignedDuration = SignedDuration::from_secs(2);
/// A shell's codes for death by SIGKILL and by SIGTERM.
const SIGNALS: [i64; 2] = [137, 143];

/// All that a pod says of its end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    pub end: End,
    /// Every request to stop the pod, from before or after its end. A stop by the kubelet is listed first.
    pub stops: Vec<Stop>,
    /// Every container has ended, and the kubelet has yet to say whether it stopped them.
    pub awaits_phase: bool,
    /// The kubelet's reason and message, if it stopped or failed the pod as a whole.
    pub failure: Option<String>,
    pub is_eviction: bool,
    /// The name of Spark's container.
    pub container: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum End {
    Exit(Exit),
    /// The kubelet or the runtime lost track of a container, and gives this reason.
    Lost(String),
    Restarted,
    InitContainer(String, Exit),
    /// The pod's phase is `Succeeded`, and no container's status says more.
    PodSucceeded,
    /// The pod's phase is `Failed`, and no container's status says more.
    PodFailed,
    /// The pod was deleted with no grace period left, before the kubelet reported an end.
    #[default]
    Unreported,
    /// There is no pod.
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    pub code: i64,
    pub reason: String,
    /// When the container ended, by the node's clock.
    pub at: Option<Timestamp>,
}

/// A request that a pod stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The cause that the attempt ends with, if this stop came before Spark's exit.
    pub cause: Cause,
    /// The reason that Kubernetes gives for the stop, or an empty string.
    pub reason: String,
    pub asked: Asked,
}

/// When a stop was asked for, as far as is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    At(Timestamp),
    /// Only an upper bound is known, since the kubelet's final delete overwrites the time of a deletion with its own.
    NoLaterThan(Timestamp),
    /// The kubelet gives no time for its own stops. An exit before this time is too early to have been caused by one.
    ByKubelet(Timestamp),
    /// The pod has a probe or a storage limit for which the kubelet may have stopped it. Such a stop leaves no trace on
    /// the pod, so only its events can show one.
    Perhaps,
    Unknown,
}

/// What a pod's events say of Spark's container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopEvents {
    /// The kubelet stopped the container. `at` is by the node's clock.
    Killed { at: Timestamp, for_eviction: bool },
    /// The pod has events from the kubelet, and none of them says that it stopped the container.
    Spared,
    /// The pod has no events from the kubelet, so they show nothing either way.
    NoneLeft,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Ended(Ending),
    /// Ask again once the end has been known for this long.
    Wait(SignedDuration),
    ReadEvents,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub cause: Cause,
    pub end: End,
    /// The stop that ended the pod, if one did.
    pub stop: Option<Stop>,
    /// The kubelet's reason and message, if the kubelet ended the pod.
    pub failure: Option<String>,
    pub is_eviction: bool,
    /// The pod was asked to stop around the time of Spark's exit, and nothing shows which came first.
    pub is_close_call: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum First {
    Stop,
    Exit,
    Unknown,
}

impl Stop {
    pub fn deletion(asked: Asked) -> Self {
        Self { cause: Cause::Deleted, reason: String::new(), asked }
    }

    /// Whether the stop came through the API server, and so shows on the pod object before the kubelet acts on it.
    pub(crate) fn is_through_api(&self) -> bool {
        !matches!(self.asked, Asked::ByKubelet(_) | Asked::Perhaps)
    }

    /// Merges in the time from an earlier sighting of the same stop. Returns whether `earlier` was the same stop.
    pub(crate) fn recall(&mut self, earlier: &Self) -> bool {
        // A disruption may be called off, while a deletion stands whatever follows it.
        let is_same = self.is_through_api() && (earlier.cause == self.cause || earlier.cause == Cause::Deleted);
        self.asked = match (self.asked, earlier.asked) {
            _ if !is_same => self.asked,
            // A disruption's time is never rewritten, so another time is another disruption.
            (Asked::At(_), _) if earlier.cause == Cause::Disrupted => self.asked,
            (Asked::At(now), Asked::At(before)) => Asked::At(now.min(before)),
            (_, exact @ Asked::At(_)) => exact,
            (asked, _) => asked,
        };
        is_same
    }
}

impl Exit {
    fn is_by_signal(&self) -> bool {
        SIGNALS.contains(&self.code) && !self.is_for_memory()
    }

    fn is_for_memory(&self) -> bool {
        self.reason == "OOMKilled"
    }

    fn is_clearly_after(&self, time: Timestamp) -> bool {
        self.at.is_some_and(|at| at.duration_since(time) > CLOCK_MARGIN)
    }

    fn is_clearly_before(&self, time: Timestamp) -> bool {
        self.at.is_some_and(|at| time.duration_since(at) > CLOCK_MARGIN)
    }

    /// Whether the stop or this exit came first, or `None` if only the pod's events can tell and they are not read yet.
    /// `was_seen` means that the stop showed on the pod while Spark was still reported to run. That also happens when
    /// the kubelet reports an exit late.
    fn race(&self, stop: &Stop, was_seen: bool, events: Option<StopEvents>) -> Option<First> {
        let seems_earlier = match stop.asked {
            Asked::At(time) | Asked::NoLaterThan(time) if self.is_clearly_after(time) => return Some(First::Stop),
            Asked::At(time) if was_seen && !self.is_clearly_before(time) => return Some(First::Stop),
            Asked::At(time) | Asked::ByKubelet(time) => self.is_clearly_before(time),
            Asked::NoLaterThan(_) | Asked::Unknown => false,
            Asked::Perhaps => true,
        };
        let fits = |for_eviction| stop.asked != Asked::Perhaps || for_eviction == (stop.cause == Cause::StorageLimit);
        // The events also outweigh an exit that seems earlier, since the node's clock may be slow.
        Some(match events? {
            StopEvents::Killed { at, for_eviction } if fits(for_eviction) && !self.is_clearly_before(at) => First::Stop,
            StopEvents::Killed { .. } | StopEvents::Spared => First::Exit,
            StopEvents::NoneLeft if seems_earlier => First::Exit,
            StopEvents::NoneLeft if was_seen || self.is_by_signal() || !stop.is_through_api() => First::Stop,
            StopEvents::NoneLeft => First::Unknown,
        })
    }
}

impl Evidence {
    /// The evidence for a driver whose pod is gone. `seen` is the stop that was seen on the pod, if any.
    pub fn of_missing_pod(seen: Option<&Stop>) -> Self {
        let stop = seen.cloned().unwrap_or(Stop::deletion(Asked::Unknown));
        Self { end: End::Missing, stops: vec![stop], ..Self::default() }
    }

    /// Whether [`Self::judge`] may have to wait, for the pod's final phase or for its events.
    pub(crate) fn is_open(&self) -> bool {
        self.awaits_phase || !self.stops.is_empty()
    }

    /// Keeps an exit that was seen earlier, with its stops. A stop that first shows after Spark's exit did not cause
    /// it.
    pub(crate) fn remember(&mut self, earlier: &Self) {
        if matches!(earlier.end, End::Exit(_)) {
            self.end = earlier.end.clone();
            self.stops.retain(|stop| earlier.awaits_phase && matches!(stop.asked, Asked::ByKubelet(_)));
            self.stops.extend(earlier.stops.iter().cloned());
        }
    }

    /// Decides how the pod ended. `seen` are the stops that showed while Spark was reported to run, `known_for` is how
    /// long the end has been known, and `events` are the pod's events, once they have been read.
    pub fn judge(&self, seen: &[&Stop], known_for: SignedDuration, events: Option<StopEvents>) -> Judgement {
        if self.awaits_phase && known_for < FINAL_PHASE_WAIT {
            return Judgement::Wait(FINAL_PHASE_WAIT);
        }
        let mut is_close_call = false;
        for stop in &self.stops {
            let (mut stop, mut was_seen) = (stop.clone(), false);
            for earlier in seen {
                was_seen |= stop.recall(earlier);
            }
            match self.race(&stop, was_seen, events) {
                None if known_for < EVENT_DELAY => return Judgement::Wait(EVENT_DELAY),
                None => return Judgement::ReadEvents,
                Some(First::Stop) => return Judgement::Ended(self.stopped_by(stop)),
                Some(First::Exit) => {}
                Some(First::Unknown) => is_close_call = true,
            }
        }
        Judgement::Ended(Ending { is_close_call, ..self.unasked() })
    }

    fn race(&self, stop: &Stop, was_seen: bool, events: Option<StopEvents>) -> Option<First> {
        let stop_came_first = match &self.end {
            End::Exit(exit) => return exit.race(stop, was_seen, events),
            _ if was_seen || !stop.is_through_api() => true,
            End::InitContainer(_, exit) => exit.is_by_signal(),
            End::PodSucceeded => false,
            // A pod that the kubelet has failed is often deleted afterwards, and that deletion is not the cause.
            _ => self.failure.is_none(),
        };
        Some(if stop_came_first { First::Stop } else { First::Exit })
    }

    fn stopped_by(&self, stop: Stop) -> Ending {
        let is_by_kubelet = !stop.is_through_api();
        Ending {
            cause: stop.cause,
            end: self.end.clone(),
            failure: self.failure.clone().filter(|_| is_by_kubelet),
            is_eviction: (self.is_eviction && is_by_kubelet) || stop.cause == Cause::StorageLimit,
            is_close_call: false,
            stop: Some(stop),
        }
    }

    fn unasked(&self) -> Ending {
        let cause = match &self.end {
            End::Exit(Exit { code: 0, .. }) | End::PodSucceeded => Cause::Completed,
            End::Exit(exit) if exit.is_for_memory() => Cause::OutOfMemory,
            End::Exit(_) => Cause::Exited,
            End::Lost(_) => Cause::Disrupted,
            End::Restarted => Cause::Restarted,
            End::InitContainer(..) => Cause::InitContainer,
            End::PodFailed => Cause::PodFailed,
            End::Unreported | End::Missing => Cause::Deleted,
        };
        let failure = self.failure.clone().filter(|_| !matches!(self.end, End::Exit(_)));
        Ending { cause, end: self.end.clone(), stop: None, failure, is_eviction: false, is_close_call: false }
    }

    /// Judges with no wait and no events. This suits a pod whose events are not worth a request, such as an executor.
    pub fn judge_at_once(&self) -> Option<Ending> {
        match self.judge(&[], SignedDuration::MAX, Some(StopEvents::NoneLeft)) {
            Judgement::Ended(ending) => Some(ending),
            Judgement::Wait(_) | Judgement::ReadEvents => None,
        }
    }
}

impl Ending {
    pub fn is_success(&self) -> bool {
        self.cause == Cause::Completed
    }

    /// The exit of Spark's container, unless the kubelet failed the pod as a whole.
    pub fn exit(&self) -> Option<&Exit> {
        match &self.end {
            End::Exit(exit) if self.failure.is_none() => Some(exit),
            _ => None,
        }
    }
}
