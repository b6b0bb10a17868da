//! All that is kept of one run's event log.

use firesteel_lifecycle::MemorySetting;
use jiff::Timestamp;
use serde::Serialize;

use super::advice::Saving;
use super::load::Load;
use super::series::Timeline;
use super::setup::Setup;
use super::stages::{Shuffles, StageLine};
use crate::ManifestForm;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub application_id: Option<String>,
    pub spark_version: Option<String>,
    pub started: Option<Timestamp>,
    /// The time from the start to the last event.
    pub seconds: f64,
    /// The log has the application's end. A log without it is of a run that goes on, or was cut short.
    pub finished: bool,
    /// Spark has dropped events, or part of the log is missing.
    pub lacks_events: bool,
    pub totals: Totals,
    /// What the driver and the executors reserved while they were registered with Spark.
    pub reserved: Saving,
    /// The time for which tasks could have run, on all slots together.
    pub slot_seconds: f64,
    pub most_executors: u32,
    pub driver: PodSize,
    /// This is `None` if the tasks ran in the driver.
    pub executor: Option<PodSize>,
    pub timeline: Timeline,
    /// The stages that took the most time, longest first.
    pub stages: Vec<StageLine>,
    #[serde(skip)]
    pub(super) setup: Setup,
    #[serde(skip)]
    pub(super) evidence: Evidence,
}

/// Tasks and stages are counted by their attempts, and as a History Server counts them.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// The task attempts that have ended, in any way.
    pub tasks: u64,
    pub failed_tasks: u64,
    pub killed_tasks: u64,
    /// The stage attempts that were submitted. A stage that was skipped is not among them.
    pub stages: u64,
    pub failed_stages: u64,
    pub executors: u64,
    /// The time for which tasks held their slots. `run_seconds` is the part in which they ran their code.
    pub task_seconds: f64,
    pub run_seconds: f64,
    /// This leaves out Python workers.
    pub cpu_seconds: f64,
    pub gc_seconds: f64,
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub shuffle_read_bytes: u64,
    pub shuffle_write_bytes: u64,
    pub spilled_from_memory_bytes: u64,
    pub spilled_to_disk_bytes: u64,
}

/// What the driver or one executor was given, and the most that it was seen to use. A peak that was never sampled is
/// `None`.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodSize {
    pub cores: u32,
    pub heap_mib: u64,
    pub overhead_mib: u64,
    /// All the memory of its container.
    pub memory_mib: u64,
    pub peak_heap_mib: Option<u64>,
    /// The resident memory of the JVM and of the processes that it started.
    pub peak_process_mib: Option<u64>,
}

/// What only the advice needs of a run.
#[derive(Clone, Debug, Default)]
pub(super) struct Evidence {
    pub driver: Samples,
    pub executor: Samples,
    pub load: Load,
    pub executor_seconds: f64,
    pub executor_cores: u32,
    /// The driver was its own executor.
    pub is_in_driver: bool,
    pub has_failed: bool,
    /// What an executor is known to have run out of.
    pub ran_out: Option<MemorySetting>,
    /// Something died that may have lacked memory.
    pub may_have_run_out: bool,
    /// Some stage that lasted long enough to matter has no sample of memory.
    pub has_unsampled_stage: bool,
    /// Some stage had one task for each slot, as stages do whose partitions Spark chooses.
    pub follows_slots: bool,
    pub caches: bool,
    pub has_barrier: bool,
    pub is_streaming: bool,
    pub has_other_profiles: bool,
    pub largest_result_bytes: u64,
    pub largest_execution_bytes: u64,
    pub shuffles: Shuffles,
}

/// The peaks of one role's memory, in mebibytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Samples {
    /// About how many samples there were of the heap, and of the processes.
    pub of_heap: f64,
    pub of_processes: f64,
    pub heap: u64,
    pub unified: u64,
    pub direct: u64,
    /// The JVM's resident memory less its used heap. Part of that may be idle heap, so it errs on the safe side.
    pub beside_heap: u64,
    pub workers: u64,
    pub processes: u64,
}

impl RunSummary {
    /// The kind of manifest that the run came from, if its log shows that.
    pub fn manifest_form(&self) -> Option<ManifestForm> {
        self.setup.form
    }

    /// Fills in the pods' sizes and what they reserved. An executor has said best how many cores it had.
    pub(super) fn measure_pods(&mut self) {
        let Self { setup, evidence, .. } = self;
        setup.is_local |= evidence.is_in_driver;
        match (setup.is_local, evidence.executor_cores) {
            (_, 0) => {}
            (true, _) if setup.has_overhead => {}
            (true, cores) => setup.driver.cores = cores,
            (false, cores) => setup.executor.cores = cores,
        }
        (self.driver, self.reserved) =
            (evidence.driver.beside(&setup.driver), Saving::of_pod(&setup.driver, self.seconds));
        if !setup.is_local {
            self.executor = Some(evidence.executor.beside(&setup.executor));
            self.reserved = self.reserved + Saving::of_pod(&setup.executor, evidence.executor_seconds);
        }
    }

    pub(super) fn has_spilled(&self) -> bool {
        self.totals.spilled_from_memory_bytes > 0 || self.totals.spilled_to_disk_bytes > 0
    }
}
