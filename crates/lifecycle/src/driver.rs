//! What is known of a job's pods.

use std::sync::Arc;

use jiff::Timestamp;

use crate::census::ExecutorState;
use crate::part::Part;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pods {
    /// Every driver with the job's label, whoever owns it.
    pub drivers: Vec<Arc<Driver>>,
    /// Or the workers of a standing job.
    pub executors: Executors,
    /// Every part with the job's label, whoever owns it.
    pub parts: Vec<Arc<Part>>,
    /// Of a standing job, unless it is gone or going.
    pub master: Option<Progress>,
    pub master_address: Option<String>,
    /// Why a standing job's master or some worker does not start.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executors {
    pub ready: u32,
    /// Some are on their way to being ready.
    pub are_starting: bool,
    /// Some have not stopped, counting those of any attempt, and a master.
    pub hold_resources: bool,
    pub failed: u32,
    pub last_failure: Option<String>,
    /// By pod name: those that exist, and those that were lately seen to fail.
    pub states: Vec<(Arc<str>, ExecutorState)>,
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
    /// What the job's status says of it and its companions, in the API's own form.
    pub summary: Option<Arc<str>>,
    /// It carries our finalizer.
    pub holds_result: bool,
    /// The installation that gave it the finalizer.
    pub instance: Option<String>,
    /// It was made under a Workload's admission.
    pub was_admitted: bool,
    pub deletion: Option<Deletion>,
    /// No container of it will run again.
    pub has_stopped: bool,
    /// The furthest that it has been seen to get.
    pub progress: Progress,
    /// Spark's container runs, ready or not.
    pub is_running: bool,
    /// Why it has not got further, if its status says.
    pub obstacle: Option<String>,
    /// It has a node but no sandbox. A volume that will not mount shows only in its events.
    pub is_mounting: bool,
    /// What befell it while Spark still ran.
    pub interruption: Option<Interruption>,
    pub ending: Option<Ending>,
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
    /// No grace period is left, so no kubelet will report on it again.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    #[default]
    Pending,
    Started,
    Ready,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interruption {
    Deleted,
    /// By a drain, a preemption or the loss of its node, with Kubernetes' word for it.
    Disrupted(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub verdict: Verdict,
    pub description: String,
    /// A disruption that the pod's own record shows to have come before Spark's end.
    pub disruption: Option<String>,
    /// Of Spark's container, if that is what decided.
    pub exit: Option<Exit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    pub code: i64,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    PodSucceeded,
    SparkSucceeded,
    Failed,
    Evicted,
    Vanished,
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

impl Verdict {
    pub fn is_success(self) -> bool {
        matches!(self, Self::PodSucceeded | Self::SparkSucceeded)
    }
}

impl Driver {
    /// Carries over what only an earlier version of the same pod showed.
    pub fn remember(&mut self, earlier: &Self) {
        if earlier.uid == self.uid {
            self.progress = self.progress.max(earlier.progress);
            if self.ending.is_some() {
                self.interruption = earlier.interruption.clone();
            }
        }
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.uid == uid)
    }
}
