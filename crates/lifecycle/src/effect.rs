//! What a pass asks of the cluster, and what the cluster may reply.
//!
//! Each variant of [`Effect`] has the variant of the same name in [`EffectResult`], which fixes the type of its reply.

use std::mem::discriminant;
use std::sync::Arc;

use jiff::Timestamp;

use crate::driver::Driver;
use crate::ending::StopEvents;
use crate::history::{HistoryEffect, HistoryReply};
use crate::job::Job;
use crate::memory_retry::{MemorySetting, MemoryVerdict};
use crate::note::Note;
use crate::part::Part;
use crate::pods::{Executor, Pods};
use crate::record::Record;
use crate::refusal::Refusal;
use crate::resize::{Resize, Resized};
use crate::schedule::{ScheduleStatus, TickHistory, Unserved};
use crate::workload::{Workload, WorkloadChange};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Job(JobEffect),
    Pods(PodsEffect),
    Workload(WorkloadEffect),
    History(HistoryEffect),
    /// Ask whether the job's namespace is being deleted.
    LookUpNamespace,
    /// Ask the driver's events why it does not start.
    LookUpPodWarning(Arc<Driver>),
    /// Ask the driver's events whether the kubelet stopped Spark.
    LookUpStopEvents(Arc<Driver>),
    /// Ask whether a schedule's tick has had a run since the given resource version.
    LookUpTick(Unserved),
    /// Read the drivers of one of a schedule's runs.
    LookUpRunDrivers(Arc<Part>),
    /// Create a schedule's run for this tick, unless it exists.
    StartRun {
        tick: Timestamp,
    },
    Resize(Resize),
    /// Ask how far this setting can be raised, within the limits of the job and of its profile.
    SizeRetry(MemorySetting),
    /// Delete the companions on this driver's list or, with no driver, all that the job owns.
    Sweep(Option<Arc<Driver>>),
}

/// A read or a write of the job's own object. A write succeeds only if the job is still at the version last seen.
#[derive(Clone, Debug, PartialEq)]
pub enum JobEffect {
    LookUpJob,
    /// Write the status of an application or a service.
    Store {
        record: Box<Record>,
        notice: Option<Notice>,
    },
    /// Write the status of a schedule.
    StoreSchedule {
        status: Box<ScheduleStatus>,
        notice: Option<Notice>,
    },
    DropInheritedFinalizer,
    DeleteJob,
}

/// A read or a write of the job's pods or parts.
#[derive(Clone, Debug, PartialEq)]
pub enum PodsEffect {
    /// Read the drivers or parts from the API server, and the other pods too if `with_executors` is set.
    LookUpPods {
        with_executors: bool,
    },
    /// Create an attempt's companions, and then its driver.
    Launch {
        attempt: i64,
        admission: Option<Arc<Workload>>,
    },
    /// Make a service's parts what its spec says.
    Apply {
        admission: Option<Arc<Workload>>,
    },
    DeletePart(Arc<Part>),
    /// Give a driver whichever of these it lacks: the job as its owner, our labels and our finalizer.
    Claim(Arc<Driver>),
    /// Take our finalizer off a driver.
    Release(Arc<Driver>),
    DeleteDriver {
        driver: Arc<Driver>,
        force: bool,
        /// The delete succeeds only if the pod is still at the version last seen.
        if_unchanged: bool,
    },
    StopSidecars(Arc<Driver>),
    /// Delete each executor that is still at the version seen.
    DeleteExecutors(Vec<Executor>),
}

/// A read or a write of the job's Kueue Workload.
#[derive(Clone, Debug, PartialEq)]
pub enum WorkloadEffect {
    LookUpWorkload,
    /// Create the Workload, or bring the given one up to date.
    RequestAdmission(Option<Arc<Workload>>),
    ChangeWorkload(Arc<Workload>, WorkloadChange),
}

/// The type and the reason of the Kubernetes Event that is sent when a note is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    Normal(&'static str),
    Warning(&'static str),
}

/// An effect that was carried out, with its reply.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a result is made and used at once, and never stored")]
pub enum EffectResult {
    /// The reply is the job as the server now has it.
    Job(JobEffect, Reply<Option<Job>>),
    /// The reply is the job's pods, with the effect's result taken into account.
    Pods(PodsEffect, Reply<Pods>),
    Workload(WorkloadEffect, Reply<Option<Arc<Workload>>>),
    History(HistoryEffect, Reply<HistoryReply>),
    /// The reply says whether the namespace is being deleted.
    LookUpNamespace(Reply<bool>),
    LookUpPodWarning(Arc<Driver>, Reply<Option<String>>),
    LookUpStopEvents(Arc<Driver>, Reply<StopEvents>),
    LookUpTick(Unserved, Reply<TickHistory>),
    LookUpRunDrivers(Arc<Part>, Reply<Vec<Driver>>),
    StartRun(Timestamp, Reply<StartedRun>),
    Resize(Resize, Reply<Resized>),
    SizeRetry(MemorySetting, Reply<MemoryVerdict>),
    Sweep(Option<Arc<Driver>>, Reply<()>),
}

pub type Reply<T> = Result<T, Failure>;

#[derive(Clone, Debug, PartialEq)]
pub struct StartedRun {
    pub name: String,
    /// The schedule's runs, with this one among them.
    pub pods: Pods,
}

/// Why an effect did not do what was asked.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// A precondition failed.
    Stale,
    /// The object was not created, and trying again would not help.
    Refused(Refusal),
    /// The spec now needs other quota than its Workload has reserved.
    Outgrown,
    /// The effect may or may not have happened. `trouble` is a note for the user, once the error is worth showing.
    Unclear { trouble: Option<Note> },
}

impl From<JobEffect> for Effect {
    fn from(effect: JobEffect) -> Self {
        Self::Job(effect)
    }
}

impl From<PodsEffect> for Effect {
    fn from(effect: PodsEffect) -> Self {
        Self::Pods(effect)
    }
}

impl From<WorkloadEffect> for Effect {
    fn from(effect: WorkloadEffect) -> Self {
        Self::Workload(effect)
    }
}

impl From<HistoryEffect> for Effect {
    fn from(effect: HistoryEffect) -> Self {
        Self::History(effect)
    }
}

impl Effect {
    /// The result of this effect if it fails, which is the one reply that fits every effect.
    pub fn failed(self, failure: Failure) -> EffectResult {
        match self {
            Self::Job(effect) => EffectResult::Job(effect, Err(failure)),
            Self::Pods(effect) => EffectResult::Pods(effect, Err(failure)),
            Self::Workload(effect) => EffectResult::Workload(effect, Err(failure)),
            Self::History(effect) => EffectResult::History(effect, Err(failure)),
            Self::LookUpNamespace => EffectResult::LookUpNamespace(Err(failure)),
            Self::LookUpPodWarning(driver) => EffectResult::LookUpPodWarning(driver, Err(failure)),
            Self::LookUpStopEvents(driver) => EffectResult::LookUpStopEvents(driver, Err(failure)),
            Self::LookUpTick(asked) => EffectResult::LookUpTick(asked, Err(failure)),
            Self::LookUpRunDrivers(run) => EffectResult::LookUpRunDrivers(run, Err(failure)),
            Self::StartRun { tick } => EffectResult::StartRun(tick, Err(failure)),
            Self::Resize(resize) => EffectResult::Resize(resize, Err(failure)),
            Self::SizeRetry(setting) => EffectResult::SizeRetry(setting, Err(failure)),
            Self::Sweep(driver) => EffectResult::Sweep(driver, Err(failure)),
        }
    }

    /// Whether both are tries at the same thing.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let is_same_kind = match (self, other) {
            (Self::Job(one), Self::Job(other)) => discriminant(one) == discriminant(other),
            (Self::Pods(one), Self::Pods(other)) => discriminant(one) == discriminant(other),
            (Self::Workload(one), Self::Workload(other)) => discriminant(one) == discriminant(other),
            (Self::History(one), Self::History(other)) => one == other,
            _ => discriminant(self) == discriminant(other),
        };
        is_same_kind && self.target() == other.target()
    }

    /// The UID of the object that the effect is about, where one pass may have several such effects.
    fn target(&self) -> Option<&str> {
        match self {
            Self::Pods(PodsEffect::Release(driver) | PodsEffect::DeleteDriver { driver, .. })
            | Self::Sweep(Some(driver)) => Some(&driver.uid),
            Self::Pods(PodsEffect::DeletePart(part)) | Self::LookUpRunDrivers(part) => Some(&part.uid),
            _ => None,
        }
    }
}
