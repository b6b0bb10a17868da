//! What is known of a driver pod.

use std::sync::Arc;

use firesteel_objects::Owner;
use jiff::Timestamp;

use crate::ending::{End, Evidence, Stop};
use crate::note::Note;
use crate::profile::AppliedProfile;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Driver {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub created: Timestamp,
    pub owner: Option<Owner>,
    /// The id of the attempt that the driver was made for, or `None` if another operator made it.
    pub attempt: Option<i64>,
    /// The revision of the spec that the driver was made from.
    pub revision: Option<u32>,
    pub generation: Option<i64>,
    pub profile: Option<Arc<AppliedProfile>>,
    /// Spark's id for the attempt.
    pub app_id: Option<String>,
    /// The name of Spark's container, once that has started and so has a log.
    pub log_container: Option<String>,
    /// What the job's status says of the driver and its companions, in the API's own form.
    pub summary: Option<Arc<str>>,
    /// The pod has our finalizer, which keeps it until its result is stored.
    pub holds_result: bool,
    /// The installation of the operator that put the finalizer on the pod.
    pub instance: Option<String>,
    /// The pod was created under a Workload's admission.
    pub was_admitted: bool,
    /// The pod was restored from a backup, and so runs Spark from the start.
    pub is_restored: bool,
    /// The pod lacks the labels by which drivers are watched, so only a live read shows its changes.
    pub is_unlabelled: bool,
    pub deletion: Option<Deletion>,
    /// No container of the pod will run again.
    pub has_stopped: bool,
    /// Every container of the pod has exited 0.
    pub has_succeeded: bool,
    /// The furthest that the pod has been seen to get.
    pub progress: Progress,
    /// Spark's container runs, ready or not.
    pub is_running: bool,
    /// Why the pod has not got further, if its status says.
    pub obstacle: Option<Note>,
    /// The pod has a node but no sandbox. A volume that will not mount shows only in the pod's events.
    pub is_mounting: bool,
    /// A request to stop that showed on the pod while Spark was still reported to run.
    pub interruption: Option<Stop>,
    /// What the pod shows of its end. This is set once Spark has ended, or will never start.
    pub evidence: Option<Box<Evidence>>,
    /// Spark has exited, other containers have not, and nobody has told them to.
    pub has_lingering_sidecars: bool,
    /// The list of the driver's companions, as written at launch.
    pub companions: Option<String>,
    /// The pod's whole status as JSON, unless it is too large to keep.
    pub status: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deletion {
    pub requested: Timestamp,
    /// No grace period is left, so nothing waits for the kubelet's report.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    #[default]
    Pending,
    Started,
    Ready,
}

impl Driver {
    /// Carries over what only an earlier version of the same pod showed.
    pub fn remember(&mut self, earlier: &Self) {
        if earlier.uid != self.uid {
            return;
        }
        self.progress = self.progress.max(earlier.progress);
        match (&mut self.interruption, &earlier.interruption) {
            (Some(stop), Some(before)) => _ = stop.recall(before),
            (None, before) if self.evidence.is_some() => self.interruption.clone_from(before),
            _ => {}
        }
        if let (Some(evidence), Some(before)) = (&mut self.evidence, &earlier.evidence) {
            evidence.remember(before);
        }
    }

    pub fn has_ended(&self) -> bool {
        self.evidence.is_some()
    }

    /// Whether Spark has ended in this pod, or something has asked it to.
    pub fn is_ending(&self) -> bool {
        self.has_ended() || self.deletion.is_some() || self.interruption.is_some()
    }

    /// Whether the kubelet has started Spark's container anew, which it should never do.
    pub(crate) fn runs_again(&self) -> bool {
        let was_cut_off = |evidence: &Evidence| matches!(evidence.end, End::Restarted | End::Lost(_));
        !self.has_stopped && self.evidence.as_deref().is_some_and(was_cut_off)
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.uid == uid)
    }
}
