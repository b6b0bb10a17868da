//! What is known of a job's pods.

use std::sync::Arc;

use jiff::Timestamp;

use crate::census::ExecutorState;
use crate::ending::{End, Ending, Evidence, Stop};
use crate::note::Note;
use crate::part::Part;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pods {
    /// Every driver with the job's label, whoever owns it, and any that is known to have lost it.
    pub drivers: Vec<Arc<Driver>>,
    /// Or the workers of a standing job.
    pub executors: Executors,
    /// Every part with the job's label, whoever owns it.
    pub parts: Vec<Arc<Part>>,
    /// Of a standing job, unless it is gone or going.
    pub master: Option<Progress>,
    pub master_address: Option<String>,
    /// Why a standing job's master or some worker does not start.
    pub obstacle: Option<Note>,
    /// The resource version up to which the watch of a schedule's runs has come.
    pub runs_version: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executors {
    pub ready: u32,
    /// Some are on their way to being ready.
    pub are_starting: bool,
    /// Some have not stopped, counting those of any attempt, and a master.
    pub hold_resources: bool,
    pub failed: u32,
    pub last_failure: Option<Box<Ending>>,
    /// By pod name: those that exist, and those that were lately seen to fail.
    pub states: Vec<(Arc<str>, ExecutorState)>,
    /// Those whose driver has ended, and that have neither ended nor been deleted.
    pub left_behind: Vec<Executor>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Executor {
    pub name: Arc<str>,
    pub version: u64,
    pub driver_uid: String,
    pub is_running: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Driver {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub created: Timestamp,
    pub owner: Option<Owner>,
    /// Unset on a driver that another operator made.
    pub attempt: Option<i64>,
    /// That of the spec which it was made from.
    pub revision: Option<u32>,
    pub generation: Option<i64>,
    /// What the job's status says of it and its companions, in the API's own form.
    pub summary: Option<Arc<str>>,
    /// It carries our finalizer.
    pub holds_result: bool,
    /// The installation that gave it the finalizer.
    pub instance: Option<String>,
    /// It was made under a Workload's admission.
    pub was_admitted: bool,
    /// It came from a backup, and so runs Spark from the start.
    pub is_restored: bool,
    /// It lacks the labels by which drivers are watched, so only a read brings news of it.
    pub is_unlabelled: bool,
    pub deletion: Option<Deletion>,
    /// No container of it will run again.
    pub has_stopped: bool,
    /// Every container of it has exited 0.
    pub has_succeeded: bool,
    /// The furthest that it has been seen to get.
    pub progress: Progress,
    /// Spark's container runs, ready or not.
    pub is_running: bool,
    /// Why it has not got further, if its status says.
    pub obstacle: Option<Note>,
    /// It has a node but no sandbox. A volume that will not mount shows only in its events.
    pub is_mounting: bool,
    /// A stop that showed on it while Spark was still reported to run.
    pub interruption: Option<Stop>,
    /// Set once Spark has ended, or will never start.
    pub evidence: Option<Box<Evidence>>,
    /// Spark has exited, other containers have not, and nobody has told them to.
    pub has_lingering_sidecars: bool,
    /// The list of its companions, as written at launch.
    pub companions: Option<String>,
    pub status: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub name: String,
    pub uid: String,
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

impl Pods {
    /// Whether any takes up room on a node, or may come to.
    pub(crate) fn hold_resources(&self) -> bool {
        let mut makers = self.parts.iter().filter(|part| part.makes_pods).peekable();
        if makers.peek().is_some() {
            // What an earlier job left running outside any queue is no concern of this one.
            return makers.any(|part| part.was_admitted || !part.is_orphan());
        }
        self.executors.hold_resources || self.drivers.iter().any(|driver| !driver.has_stopped)
    }

    /// The UIDs of the drivers and parts.
    pub(crate) fn uids(&self) -> impl Iterator<Item = &String> {
        self.drivers.iter().map(|driver| &driver.uid).chain(self.parts.iter().map(|part| &part.uid))
    }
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

    /// Whether the kubelet has started Spark's container anew, which it should never do.
    pub(crate) fn runs_again(&self) -> bool {
        let was_cut_off = |evidence: &Evidence| matches!(evidence.end, End::Restarted | End::Lost(_));
        !self.has_stopped && self.evidence.as_deref().is_some_and(was_cut_off)
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.uid == uid)
    }
}
