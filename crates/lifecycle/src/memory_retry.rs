//! Retries with more memory: what ran out, and the sizes that replace the spec's. The names are a stored format.

use serde::{Deserialize, Serialize};

use crate::cause::{Cause, Symptom, TOO_MANY_EXECUTOR_FAILURES};
use crate::record::Entry;

/// How often a job may be given more memory, and how much.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryRetries {
    pub budget: u32,
    /// The job itself asks for these retries, and so is safe to repeat. A profile cannot know that.
    pub is_own: bool,
    /// The most that Spark's container may be given, in mebibytes.
    pub max_mib: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemorySetting {
    DriverHeap,
    DriverOverhead,
    /// Kubeflow's `memoryLimit`, which moves with the other sizes of its role.
    DriverLimit,
    ExecutorHeap,
    ExecutorOverhead,
    ExecutorLimit,
    /// The limit that Spark puts on an executor's Python workers.
    ExecutorPython,
    #[serde(other)]
    Unknown,
}

/// The least that each setting is given, whatever the spec says. A zero leaves it to the spec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RaisedMemory {
    /// How many retries have raised them.
    #[serde(skip_serializing_if = "is_zero")]
    pub retries: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub driver_heap_mib: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub driver_overhead_mib: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub driver_limit_mib: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub executor_heap_mib: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub executor_overhead_mib: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub executor_limit_mib: u32,
    #[serde(skip_serializing_if = "is_zero")]
    pub executor_python_mib: u32,
}

/// What is done about an attempt that may have died for memory. It is added to the outcome, and never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemoryVerdict {
    /// This is `None` if nothing shows that more memory would help.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran_out: Option<MemorySetting>,
    /// The size of that setting in the attempt, if it is known.
    #[serde(skip_serializing_if = "is_zero")]
    pub had_mib: u32,
    /// The sizes of the next attempt, if it gets more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<RaisedMemory>,
    /// The sizes that would have been next, if it gets no more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denied: Option<RaisedMemory>,
    /// What made the step smaller than a half, or allowed none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<Ceiling>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ceiling {
    /// The budget of retries is used up.
    Retries,
    MaxMemory,
    /// A maximum of the job's profile.
    Maximum,
    /// The profile enforces the setting.
    Enforced,
    /// Kueue's own integration reserves quota by the spec, which we never write.
    Kueue,
    /// The size comes from where the operator cannot read it, so a new one might be smaller.
    Unseen,
    #[serde(other)]
    Unknown,
}

/// Whether Python raises this class when it is refused memory.
pub fn is_memory_error(class: &str) -> bool {
    class == "MemoryError" || class.ends_with("._ArrayMemoryError") || class.ends_with(".ArrowMemoryError")
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl MemorySetting {
    pub const ALL: [Self; 7] = [
        Self::DriverHeap,
        Self::DriverOverhead,
        Self::DriverLimit,
        Self::ExecutorHeap,
        Self::ExecutorOverhead,
        Self::ExecutorLimit,
        Self::ExecutorPython,
    ];

    pub fn is_of_driver(self) -> bool {
        matches!(self, Self::DriverHeap | Self::DriverOverhead | Self::DriverLimit)
    }

    /// Spark's key or, for what Spark has no key for, Kubeflow's field.
    pub fn key(self) -> &'static str {
        match self {
            Self::DriverHeap => "spark.driver.memory",
            Self::DriverOverhead => "spark.driver.memoryOverhead",
            Self::DriverLimit => "spec.driver.memoryLimit",
            Self::ExecutorHeap => "spark.executor.memory",
            Self::ExecutorOverhead => "spark.executor.memoryOverhead",
            Self::ExecutorLimit => "spec.executor.memoryLimit",
            Self::ExecutorPython => "spark.executor.pyspark.memory",
            Self::Unknown => "a setting of a later release",
        }
    }

    /// What executors with this symptom have run out of.
    pub fn of_executors(symptom: Symptom) -> Option<Self> {
        match symptom {
            Symptom::OutOfHeap => Some(Self::ExecutorHeap),
            Symptom::OutOfMemory | Symptom::WorkerCrash => Some(Self::ExecutorOverhead),
            _ => None,
        }
    }

    /// What an outcome shows to have run out. An executor that died for memory counts only if the driver died of that.
    pub fn that_ran_out(outcome: &Entry) -> Option<Self> {
        match outcome.cause? {
            Cause::OutOfMemory => return Some(Self::DriverOverhead),
            Cause::Exited => {}
            _ => return None,
        }
        let of_pod = || outcome.executor.as_ref()?.symptom.and_then(Self::of_executors);
        let log = outcome.diagnosis.as_deref().cloned().unwrap_or_default();
        match (log.driver, log.executors, log.exception.as_deref()) {
            (Some(symptom), ..) => (symptom == Symptom::OutOfHeap).then_some(Self::DriverHeap),
            (_, Some(Symptom::Signal), _) => of_pod(),
            (_, Some(symptom), _) => Self::of_executors(symptom),
            (.., Some(class)) => (is_memory_error(class) && log.on_executor).then_some(Self::ExecutorPython),
            _ if outcome.exit_code == Some(TOO_MANY_EXECUTOR_FAILURES) => of_pod(),
            _ => (outcome.symptom == Some(Symptom::OutOfHeap)).then_some(Self::DriverHeap),
        }
    }
}

impl RaisedMemory {
    fn slot(&mut self, setting: MemorySetting) -> Option<&mut u32> {
        Some(match setting {
            MemorySetting::DriverHeap => &mut self.driver_heap_mib,
            MemorySetting::DriverOverhead => &mut self.driver_overhead_mib,
            MemorySetting::DriverLimit => &mut self.driver_limit_mib,
            MemorySetting::ExecutorHeap => &mut self.executor_heap_mib,
            MemorySetting::ExecutorOverhead => &mut self.executor_overhead_mib,
            MemorySetting::ExecutorLimit => &mut self.executor_limit_mib,
            MemorySetting::ExecutorPython => &mut self.executor_python_mib,
            MemorySetting::Unknown => return None,
        })
    }

    pub fn get(mut self, setting: MemorySetting) -> Option<u32> {
        self.slot(setting).copied().filter(|mib| *mib > 0)
    }

    pub fn with(mut self, setting: MemorySetting, mib: u32) -> Self {
        self.slot(setting).into_iter().for_each(|slot| *slot = mib);
        self
    }

    /// Each setting that is raised, with its size in mebibytes.
    pub fn sizes(self) -> impl Iterator<Item = (MemorySetting, u32)> {
        MemorySetting::ALL.into_iter().filter_map(move |setting| Some((setting, self.get(setting)?)))
    }

    pub fn unless_empty(self) -> Option<Self> {
        Some(self).filter(|raised| *raised != Self::default())
    }
}
