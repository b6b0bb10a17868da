//! Advice on `spark.sql.shuffle.partitions`, for the stages that have just that many tasks.

use super::{Adviser, Plan, Subject, Weighed};
use crate::sizing::setup::PARTITIONS;
use crate::sizing::{bytes, counted, percent, seconds};

/// A spill below this size costs too little to act on.
const LEAST_SPILL_BYTES: u64 = 1 << 30;
/// A task is taken to write its spill, and to read it back, at this rate. The log does not time either.
const SPILL_BYTES_A_SECOND: f64 = (100 << 20) as f64;
const HEADROOM: f64 = 1.25;
const LARGEST_STEP: f64 = 16.0;
/// Merged partitions stay at a quarter of the size that Spark itself aims for, since a shuffle is compressed.
const PARTITION_BYTES: u64 = 16 << 20;
const TINY_TASK_SECONDS: f64 = 0.2;
/// Scheduling must take this share of the tasks' time to be worth a change.
const WORTH_SAVING: f64 = 0.1;

impl Adviser<'_> {
    pub(super) fn partitions(&mut self) {
        match self.base.log.evidence.shuffles.spilled_bytes {
            0 => self.fewer_partitions(),
            LEAST_SPILL_BYTES.. => self.more_partitions(),
            _ => {}
        }
    }

    fn slots(&self) -> u32 {
        let cores = self.base.log.evidence.executor_cores;
        self.base.log.most_executors.saturating_mul(cores / self.setup().task_cpus).max(1)
    }

    /// The plan of a run whose tasks take this much less time in all, spread over the slots.
    fn plan_without(&self, task_seconds: f64) -> Plan {
        let saved =
            (task_seconds.min(self.base.log.totals.task_seconds) / f64::from(self.slots())).min(self.plan.seconds);
        let executor_seconds = (self.plan.executor_seconds - saved * f64::from(self.plan.executors)).max(0.0);
        Plan { seconds: self.plan.seconds - saved, executor_seconds, ..self.plan }
    }

    fn give_partitions(&mut self, count: u32, evidence: Vec<String>, task_seconds: f64) {
        let summary = format!("Shuffle into {count} partitions, not {}.", self.setup().partitions);
        let (edit, plan) = (self.editor.edit(PARTITIONS, count), self.plan_without(task_seconds));
        self.give(Subject::Partitions, summary, evidence, vec![edit], plan);
    }

    fn more_partitions(&mut self) {
        let shuffles = &self.base.log.evidence.shuffles;
        let Some(spill) = shuffles.spill else { return };
        let step = (spill.overflow * HEADROOM).ceil().min(LARGEST_STEP) as u32;
        let evidence = vec![
            format!("stages with that many tasks spilled {}, evenly over their tasks", bytes(shuffles.spilled_bytes)),
            format!("a task of stage {} had {:.1} times the data that it had room for", spill.stage, spill.overflow),
            "the log does not time a spill, so the saving is a rough estimate".to_owned(),
        ];
        // The tasks also wait for their input, their output and their Python.
        let time = (2.0 * shuffles.spilled_bytes as f64 / SPILL_BYTES_A_SECOND).min(shuffles.waiting_seconds / 2.0);
        self.give_partitions(self.setup().partitions.saturating_mul(step), evidence, time);
    }

    /// Adaptive execution merges small partitions by itself.
    fn fewer_partitions(&mut self) {
        let (log, had) = (self.base.log, self.setup().partitions);
        let is_tiny = |run: &Weighed| {
            let shuffles = &run.log.evidence.shuffles;
            run.log.setup.partitions == had && shuffles.longest_median_seconds <= TINY_TASK_SECONDS
        };
        if log.setup.is_adaptive || self.memory_veto().is_some() || !self.whole.iter().all(is_tiny) {
            return;
        }
        let largest = self.whole.iter().map(|run| run.log.evidence.shuffles.largest_read_bytes).max().unwrap_or(0);
        let count = u32::try_from(largest.div_ceil(PARTITION_BYTES)).unwrap_or(had).max(self.slots().saturating_mul(2));
        let shuffles = &log.evidence.shuffles;
        let saved = shuffles.scheduling_seconds * (1.0 - f64::from(count) / f64::from(had.max(1)));
        if count > had / 4 || saved < WORTH_SAVING * log.totals.task_seconds {
            return;
        }
        let evidence = vec![
            format!(
                "{} had that many tasks, and none read more than {} in all{}",
                counted(shuffles.stages, "stage"),
                bytes(largest),
                Self::over_runs(self.whole.len())
            ),
            format!(
                "scheduling those tasks took {}, or {} of all task time",
                seconds(shuffles.scheduling_seconds),
                percent(shuffles.scheduling_seconds, log.totals.task_seconds)
            ),
        ];
        self.give_partitions(count, evidence, saved);
    }
}
