//! Adds up the tasks of a stage's attempt, without keeping any of them.

use std::collections::BTreeMap;

use firesteel_objects::text::one_line;
use firesteel_spark::event_log::{Lineage, Stage, TaskMetrics};
use serde::Serialize;

/// A longer name is left out, since a secret in it could not be recognized once it is cut.
const NAME_BYTES: usize = 512;
/// Tasks are counted by their length, in steps of a sixteenth of a doubling, which is 4%.
const STEPS_TO_DOUBLE: f64 = 16.0;
/// A stage is skewed if its longest task takes this many times its median, and is long enough to matter.
const SKEWED: f64 = 5.0;
const SKEW_MATTERS_SECONDS: f64 = 5.0;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StageLine {
    pub id: i64,
    /// Spark counts a stage's attempts from 0.
    pub attempt: i64,
    pub name: String,
    /// The task attempts that have ended.
    pub tasks: u64,
    /// The time from its first task's start to its last task's end.
    pub seconds: f64,
    pub task_seconds: f64,
    pub median_task_seconds: f64,
    pub longest_task_seconds: f64,
    /// The longest task over the median one.
    pub skew: Option<f64>,
    pub is_skewed: bool,
    pub shuffle_read_bytes: u64,
    pub shuffle_write_bytes: u64,
    pub spilled_bytes: u64,
}

#[derive(Default)]
pub struct StageTally {
    pub line: StageLine,
    /// How many tasks the attempt was to run.
    pub partitions: u32,
    pub lineage: Lineage,
    pub successes: u64,
    pub has_memory_sample: bool,
    pub run_seconds: f64,
    pub cpu_seconds: f64,
    pub result_bytes: u64,
    pub largest_shuffle_read: u64,
    pub spilling_tasks: u64,
    /// The sums, over the tasks that spilled, of what they held and of what they had no room for.
    pub held_bytes: u64,
    pub overflow_bytes: u64,
    /// The first launch and the last end.
    span: Option<(i64, i64)>,
    /// How many tasks had about each length, and the sum of those lengths in milliseconds.
    lengths: BTreeMap<u16, (u64, f64)>,
}

pub fn add(sum: &mut u64, amount: i64) {
    *sum = sum.saturating_add(amount.max(0).unsigned_abs());
}

impl StageTally {
    pub fn new(stage: &Stage) -> Self {
        let name = if stage.name.len() <= NAME_BYTES { one_line(&stage.name, NAME_BYTES) } else { "…".to_owned() };
        let line = StageLine { id: stage.id, attempt: stage.attempt, name, ..StageLine::default() };
        Self { line, partitions: stage.tasks, lineage: stage.lineage, ..Self::default() }
    }

    pub fn add_task(&mut self, (launched, finished): (i64, i64), metrics: &TaskMetrics) {
        let (line, length) = (&mut self.line, (finished - launched) as f64);
        line.tasks += 1;
        line.task_seconds += length / 1000.0;
        line.longest_task_seconds = line.longest_task_seconds.max(length / 1000.0);
        let (count, sum) = self.lengths.entry(((length + 1.0).log2() * STEPS_TO_DOUBLE) as u16).or_default();
        (*count, *sum) = (*count + 1, *sum + length);
        self.span =
            Some(self.span.map_or((launched, finished), |(first, last)| (first.min(launched), last.max(finished))));

        let read = metrics.shuffle_read.remote.saturating_add(metrics.shuffle_read.local);
        self.largest_shuffle_read = self.largest_shuffle_read.max(read.max(0).unsigned_abs());
        self.run_seconds += metrics.run_time.max(0) as f64 / 1000.0;
        self.cpu_seconds += metrics.cpu_nanoseconds.max(0) as f64 / 1e9;
        add(&mut line.shuffle_read_bytes, read);
        add(&mut line.shuffle_write_bytes, metrics.shuffle_write.bytes);
        add(&mut line.spilled_bytes, metrics.spilled_to_disk);
        add(&mut self.result_bytes, metrics.result);
        if metrics.spilled_to_disk > 0 {
            self.spilling_tasks += 1;
            add(&mut self.held_bytes, metrics.execution_memory);
            add(&mut self.overflow_bytes, metrics.spilled_from_memory);
        }
    }

    /// Fills in what only all tasks together show.
    pub fn close(&mut self) {
        let (line, mut shorter) = (&mut self.line, 0);
        let middle = self.lengths.values().find(|(count, _)| {
            shorter += count;
            2 * shorter > line.tasks
        });
        line.median_task_seconds = middle.map_or(0.0, |(count, sum)| (sum / *count as f64).round() / 1000.0);
        line.seconds = self.span.map_or(0.0, |(first, last)| (last - first) as f64 / 1000.0);
        line.task_seconds = (line.task_seconds * 1000.0).round() / 1000.0;
        let skew = line.longest_task_seconds / line.median_task_seconds.max(0.001);
        line.skew = (line.tasks > 1).then(|| (skew.max(1.0) * 10.0).round() / 10.0);
        line.is_skewed = skew >= SKEWED && line.longest_task_seconds >= SKEW_MATTERS_SECONDS;
    }
}

/// The stages whose number of tasks is `spark.sql.shuffle.partitions`.
#[derive(Clone, Debug, Default)]
pub struct Shuffles {
    pub stages: u64,
    /// The time that their tasks spent outside their own code.
    pub scheduling_seconds: f64,
    pub largest_read_bytes: u64,
    pub longest_median_seconds: f64,
    pub spill: Option<EvenSpill>,
    pub spilled_bytes: u64,
    /// The time that the tasks of the stages which spilled ran without the CPU.
    pub waiting_seconds: f64,
}

/// The stage that overflowed most, of those in which most tasks spilled and none had far more than its share.
#[derive(Clone, Copy, Debug)]
pub struct EvenSpill {
    pub stage: i64,
    /// A task's data over what it had room for.
    pub overflow: f64,
}

impl Shuffles {
    /// A task that reads more than this many times its share makes a stage's spill a matter of skew.
    const UNEVEN: f64 = 4.0;

    pub fn add(&mut self, tally: &StageTally) {
        let line = &tally.line;
        self.stages += 1;
        self.scheduling_seconds += (line.task_seconds - tally.run_seconds).max(0.0);
        self.largest_read_bytes = self.largest_read_bytes.max(line.shuffle_read_bytes);
        self.longest_median_seconds = self.longest_median_seconds.max(line.median_task_seconds);
        let share = line.shuffle_read_bytes as f64 / line.tasks.max(1) as f64;
        let is_even =
            2 * tally.spilling_tasks > line.tasks && tally.largest_shuffle_read as f64 <= Self::UNEVEN * share;
        if is_even && tally.held_bytes > 0 {
            let overflow = 1.0 + tally.overflow_bytes as f64 / tally.held_bytes as f64;
            self.spilled_bytes = self.spilled_bytes.saturating_add(line.spilled_bytes);
            self.waiting_seconds += (tally.run_seconds - tally.cpu_seconds).max(0.0);
            if self.spill.is_none_or(|worst| overflow > worst.overflow) {
                self.spill = Some(EvenSpill { stage: line.id, overflow });
            }
        }
    }
}
