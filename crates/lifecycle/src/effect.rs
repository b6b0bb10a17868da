//! What a pass asks of the world, and what the world may answer.

use std::sync::Arc;

use jiff::Timestamp;

use crate::cause::{Cause, Symptom};
use crate::driver::{Driver, Executor, Pods};
use crate::ending::StopEvents;
use crate::job::Job;
use crate::note::Note;
use crate::part::Part;
use crate::record::Record;
use crate::schedule::{Logbook, TickHistory, Unserved};
use crate::words;
use crate::workload::{Workload, WorkloadChange};

pub type Target = Arc<Driver>;

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// A live read of the job. Answer with [`Outcome::Job`].
    LookUpJob,
    /// A live read of its drivers or parts, and maybe its other pods. Answer with [`Outcome::Pods`].
    LookUpPods {
        with_executors: bool,
    },
    /// Answer with [`Outcome::Workload`].
    LookUpWorkload,
    /// Answer with [`Outcome::Namespace`].
    LookUpNamespace,
    /// Ask the pod's events why it does not start. Answer with [`Outcome::Complaint`].
    LookUpComplaint(Target),
    /// Ask the pod's events whether the kubelet stopped Spark. Answer with [`Outcome::StopEvents`].
    LookUpStopEvents(Target),
    /// Ask whether the tick has had a run since that version. Answer with [`Outcome::Tick`].
    LookUpTick(Unserved),
    /// A live read of the drivers that have this run's label. Answer with [`Outcome::RunDrivers`].
    LookUpRunDrivers(Arc<Part>),
    /// Write the status, provided the job is still at the version that the pass holds.
    Store {
        record: Box<Record>,
        notice: Option<Notice>,
    },
    /// Likewise for a schedule.
    StoreLogbook {
        logbook: Box<Logbook>,
        notice: Option<Notice>,
    },
    /// Create a schedule's run for this tick, unless it exists. Answer with [`Outcome::Started`].
    StartRun {
        tick: Timestamp,
    },
    DropInheritedFinalizer,
    DeleteJob,
    /// Create the companions, then the driver.
    Launch {
        attempt: i64,
        admission: Option<Arc<Workload>>,
    },
    /// Make a standing job's parts what its spec says.
    Apply {
        admission: Option<Arc<Workload>>,
    },
    DeletePart(Arc<Part>),
    /// Create the job's Workload, or bring this one up to date.
    RequestAdmission(Option<Arc<Workload>>),
    ChangeWorkload(Arc<Workload>, WorkloadChange),
    /// Give a driver what it lacks of the job as its owner, our labels and our finalizer.
    Claim(Target),
    /// Take our finalizer off.
    Release(Target),
    DeleteDriver {
        driver: Target,
        force: bool,
        /// Only if the pod is still at the version seen.
        if_unchanged: bool,
    },
    StopSidecars(Target),
    /// Each only if it is still at the version seen. Answer with [`Outcome::Pods`].
    DeleteExecutors(Vec<Executor>),
    /// Delete the companions on this driver's list or, with none, all that the job owns.
    Sweep(Option<Target>),
}

/// An event that repeats a record's note, by its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    Normal(&'static str),
    Warning(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "an outcome is made and used at once, and never stored")]
pub enum Outcome {
    /// The job as the server now has it.
    Job(Option<Job>),
    /// The job's pods, with the effect's result taken into account.
    Pods(Pods),
    Namespace {
        is_terminating: bool,
    },
    Workload(Option<Arc<Workload>>),
    Complaint(Option<String>),
    StopEvents(StopEvents),
    Tick(TickHistory),
    RunDrivers(Vec<Driver>),
    Swept,
    /// The name of the run, and the job's parts with that one among them.
    Started(String, Pods),
    /// The spec now needs other quota than its Workload has reserved.
    Outgrown,
    /// No driver was created, and trying again would not help.
    Refused(Refusal),
    /// A precondition failed.
    Stale,
    /// It may or may not have happened. `trouble` is for the user, once it is worth showing.
    Failed {
        trouble: Option<Note>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    InvalidSpec(String),
    /// The driver's objects could not be built from the spec.
    Unlaunchable(String),
    /// The cluster would not have them.
    Denied(String, Option<Symptom>),
    NamespaceTerminating,
}

impl Refusal {
    pub fn problem(&self) -> &str {
        match self {
            Self::InvalidSpec(problem) | Self::Unlaunchable(problem) | Self::Denied(problem, _) => problem,
            Self::NamespaceTerminating => words::NAMESPACE_TERMINATING,
        }
    }

    pub(crate) fn cause(&self) -> Cause {
        match self {
            Self::InvalidSpec(_) | Self::Unlaunchable(_) => Cause::InvalidSpec,
            Self::Denied(..) | Self::NamespaceTerminating => Cause::Refused,
        }
    }

    pub(crate) fn symptom(&self) -> Option<Symptom> {
        match self {
            Self::Denied(_, symptom) => *symptom,
            _ => None,
        }
    }
}

impl Effect {
    /// Whether both are tries at the same thing.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let target = |effect: &Self| match effect {
            Self::Release(driver) | Self::DeleteDriver { driver, .. } | Self::Sweep(Some(driver)) => {
                Some(driver.uid.clone())
            }
            Self::DeletePart(part) | Self::LookUpRunDrivers(part) => Some(part.uid.clone()),
            _ => None,
        };
        std::mem::discriminant(self) == std::mem::discriminant(other) && target(self) == target(other)
    }
}
