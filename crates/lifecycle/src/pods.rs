//! What is known of all of a job's pods and parts.

use std::sync::Arc;

use crate::driver::{Driver, Progress};
use crate::note::Note;
use crate::observe::ExecutorFailure;
use crate::part::Part;
use crate::resize::ExecutorSize;
use crate::summary::ExecutorState;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pods {
    /// Every driver with the job's label, whoever owns it, and any driver that is known to have lost the label.
    pub drivers: Vec<Arc<Driver>>,
    /// The job's executors, or the workers of a SparkCluster.
    pub executors: Executors,
    /// Every part with the job's label, whoever owns it.
    pub parts: Vec<Arc<Part>>,
    /// The progress of a service's master or server, or `None` if that pod is gone or being deleted.
    pub master: Option<Progress>,
    pub master_address: Option<String>,
    /// Why a service's master, its server or one of its workers does not start.
    pub obstacle: Option<Note>,
    /// The resource version up to which the watch of a schedule's runs has come.
    pub runs_version: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executors {
    pub ready: u32,
    /// Some executors are on their way to being ready.
    pub are_starting: bool,
    /// Some pod has not stopped. The executors of every attempt count, and so does a master or a server.
    pub hold_resources: bool,
    /// How many executors of this driver the operator has seen fail. The count is in memory, so a restart resets it.
    pub failed: u32,
    /// The latest of those failures, unless it has no symptom and an earlier one has.
    pub last_failure: Option<Box<ExecutorFailure>>,
    /// The name and the state of each executor that exists, or that was lately seen to fail.
    pub states: Vec<(Arc<str>, ExecutorState)>,
    /// The executors whose driver has ended, and that have neither ended nor been deleted.
    pub left_behind: Vec<Executor>,
    /// The executors that could be resized now, each with the UID of the pod that owns it.
    pub sizes: Vec<(Arc<str>, Arc<ExecutorSize>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Executor {
    pub name: Arc<str>,
    pub version: u64,
    pub driver_uid: String,
    pub is_running: bool,
}

impl Pods {
    /// Whether any of the job's pods takes up room on a node, or any part may still create such a pod.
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
