//! Advice on a smaller heap and a smaller overhead, from samples of what was used.

use firesteel_lifecycle::MemorySetting::{self, DriverHeap, DriverOverhead, ExecutorHeap, ExecutorOverhead};
use firesteel_spark::{Overhead, PodMemory};

use super::{Adviser, Subject, size};
use crate::sizing::summary::Samples;
use crate::sizing::{RunSummary, percent};

const POLLING: &str = "spark.executor.metrics.pollingInterval=1s";
const PROCESSES: &str = "spark.executor.processTreeMetrics.enabled=true";
const OF_THE_DRIVER: &str = "spark.eventLog.logStageExecutorMetrics=true";
const ENOUGH_SAMPLES: f64 = 10.0;
/// The peak is to fill this share of the heap. The old generation is two thirds of it, and must hold all that lives.
const HEAP_TARGET: f64 = 0.6;
/// The driver is sampled seldom, and its peaks are short.
const DRIVER_HEAP_TARGET: f64 = 0.5;
/// How many times their size on the wire a stage's results may take in the driver.
const RESULT_GROWTH: u64 = 10;
const HEADROOM: f64 = 1.25;
const MUCH_LARGER: f64 = 1.5;
/// A cut to more than this share is not worth its risk.
const WORTH_CUTTING: f64 = 0.75;
/// What a job uses beside its heap varies by hundreds of MiB between runs, so a smaller cut would not last.
const LEAST_OVERHEAD_CUT_MIB: u64 = 512;
/// A run that spends more of its time on garbage has no heap to spare.
const CALM_GC: f64 = 0.1;
/// These are Spark's own figures: its default heap, its least overhead, and what it keeps of each heap for itself.
const LEAST_HEAP_MIB: u64 = 1024;
const LEAST_OVERHEAD_MIB: u64 = 384;
const RESERVED_HEAP_MIB: f64 = 300.0;
/// A process that has used this share of its container is close to being killed.
const NEAR_THE_LIMIT: f64 = 0.95;

#[derive(Clone, Copy)]
struct Role {
    heap: MemorySetting,
    overhead: MemorySetting,
    whose: &'static str,
}

const EXECUTOR: Role = Role { heap: ExecutorHeap, overhead: ExecutorOverhead, whose: "each executor" };
const DRIVER: Role = Role { heap: DriverHeap, overhead: DriverOverhead, whose: "the driver" };

impl Role {
    fn samples(self, log: &RunSummary) -> Samples {
        if self.heap.is_of_driver() { log.evidence.driver } else { log.evidence.executor }
    }

    fn is_sampled(self, log: &RunSummary) -> bool {
        let covers_stages = self.heap.is_of_driver() || !log.evidence.has_unsampled_stage;
        self.samples(log).of_heap >= ENOUGH_SAMPLES && covers_stages
    }

    /// Python and native code may be living on the part of a container that the heap never touched.
    fn is_known(self, log: &RunSummary) -> bool {
        self.is_sampled(log) && (!log.setup.has_overhead || self.samples(log).of_processes >= ENOUGH_SAMPLES)
    }

    /// The heap that a run would have been comfortable in, with tasks this many times as large.
    fn heap_for(self, log: &RunSummary, growth: f64) -> f64 {
        let (samples, setup) = (self.samples(log), &log.setup);
        // The JVM allows as much direct memory as it has heap, and no metric shows all of Netty's.
        let direct = samples.direct.max(samples.beside_heap) as f64 * HEADROOM;
        if self.heap.is_of_driver() {
            return (samples.heap as f64 / DRIVER_HEAP_TARGET).max(results(log) as f64).max(direct);
        }
        // Each task's own peak is exact, and so covers what fell between two samples.
        let of_tasks =
            (log.evidence.largest_execution_bytes >> 20) as f64 * f64::from(setup.executor.cores / setup.task_cpus);
        let unified = (samples.unified as f64).max(of_tasks) * growth * HEADROOM;
        (samples.heap as f64 * growth / HEAP_TARGET).max(RESERVED_HEAP_MIB + unified / setup.unified_share).max(direct)
    }

    /// The most that a run's processes were seen to use outside the heap and outside Python's own allowance.
    fn beside_heap(self, log: &RunSummary, allowance: u64, growth: f64) -> u64 {
        let samples = self.samples(log);
        samples.beside_heap.saturating_add(((samples.workers as f64 * growth) as u64).saturating_sub(allowance))
    }
}

/// The mebibytes that a stage's results may take in the driver, which is seldom sampled just then.
fn results(log: &RunSummary) -> u64 {
    (log.evidence.largest_result_bytes >> 20).saturating_mul(RESULT_GROWTH)
}

/// Rounds up to a size that people would write.
fn round_up(mib: f64) -> u64 {
    let step = if mib > 8192.0 {
        1024.0
    } else if mib > 2048.0 {
        256.0
    } else {
        128.0
    };
    ((mib / step).ceil() * step) as u64
}

impl Adviser<'_> {
    pub(super) fn less_memory(&mut self) {
        if self.setup().is_local {
            return self
                .note("There is no advice on executors or memory, since the tasks ran in the driver itself.", &[]);
        }
        let is_merged = self.advice.iter().any(|advice| advice.subject == Subject::Partitions);
        let veto = match self.memory_veto() {
            Some(veto) => format!("a run {veto}"),
            None if self.has_volume_in_memory() => "the job has a volume in memory, which no metric shows".to_owned(),
            None if is_merged => "other partitions change what it needs. Ask again after a run with them".to_owned(),
            None => return [EXECUTOR, DRIVER].into_iter().for_each(|role| self.fit(role)),
        };
        self.note(format!("Less memory is not advised, since {veto}."), &[]);
    }

    /// How many times as much data an executor has room for, if the samples show that.
    pub(super) fn room_for_data(&self) -> Option<f64> {
        let room = |log: &RunSummary| {
            let (memory, processes) = (log.setup.executor.memory, log.evidence.executor.processes as f64 * HEADROOM);
            let in_heap = memory.heap as f64 / EXECUTOR.heap_for(log, 1.0);
            if log.setup.has_overhead { in_heap.min(memory.total() as f64 / processes) } else { in_heap }
        };
        let rooms = self.whole.iter().map(|run| room(run.log));
        self.is_measured(EXECUTOR, |log| EXECUTOR.is_known(log)).then(|| rooms.fold(f64::INFINITY, f64::min))
    }

    fn fit(&mut self, role: Role) {
        let (log, setup) = (self.base.log, *self.plan.role(role.heap));
        let (had, samples) = (setup.memory, role.samples(log));
        if log.setup.has_overhead && samples.processes as f64 > NEAR_THE_LIMIT * had.total() as f64 {
            let (used, total) = (samples.processes, had.total());
            let way_out =
                format!("If it is ever killed for memory, raise {}.", self.editor.edit(role.overhead.key(), "").field);
            return self
                .note(format!("The processes of {} reached {used} of its {total} MiB. {way_out}", role.whose), &[]);
        }
        if !self.is_measured(role, |log| role.is_known(log)) {
            return self.ask_for_samples(role, had);
        }

        // A run with few samples still proves the peaks that it has.
        let logs = Vec::from_iter(super::weighed(self.runs).map(|run| run.log));
        let growth = if role.heap.is_of_driver() { 1.0 } else { self.plan.task_growth };
        let needed = logs.iter().map(|log| role.heap_for(log, growth)).fold(0.0, f64::max);
        let is_calm =
            role.heap.is_of_driver() || logs.iter().all(|it| it.totals.gc_seconds <= CALM_GC * it.totals.run_seconds);
        let heap = Some(round_up(needed).max(LEAST_HEAP_MIB))
            .filter(|heap| is_calm && !setup.has_heap_options && *heap as f64 <= WORTH_CUTTING * had.heap as f64);
        let beside = logs.iter().map(|log| role.beside_heap(log, had.python, growth)).max().unwrap_or(0);
        let collects = logs.iter().filter(|log| role.heap.is_of_driver() && log.setup.has_workers);
        let collected = collects.map(|log| results(log)).max().unwrap_or(0);
        let least_overhead = round_up(beside.saturating_add(collected) as f64 * HEADROOM).max(LEAST_OVERHEAD_MIB);
        let over_runs = Self::over_runs(logs.iter().filter(|log| role.samples(log).heap > 0).count());
        let outside = format!("its processes used at most {beside} MiB beside the heap{over_runs}");

        let smaller = heap.map(|heap| PodMemory { heap, ..had }).map(|smaller| match log.setup.has_overhead {
            true if smaller.overhead() < least_overhead => {
                PodMemory { overhead: Overhead::Fixed(least_overhead), ..smaller }
            }
            _ => smaller,
        });
        if let Some(memory) = smaller.filter(|smaller| smaller.total() as f64 <= WORTH_CUTTING * had.total() as f64) {
            let peak = logs.iter().map(|log| role.samples(log).heap).max().unwrap_or(0);
            let share = percent(peak as f64, had.heap as f64);
            let mut evidence = vec![format!("its heap reached {peak} MiB, or {share}, garbage included{over_runs}")];
            evidence.push("nothing spilled, and nothing ran out of memory".to_owned());
            let mut edits = vec![self.editor.edit(role.heap.key(), size(memory.heap))];
            if memory.overhead != had.overhead {
                edits.push(self.editor.edit(role.overhead.key(), size(memory.overhead())));
                evidence.push(outside.clone());
            }
            let summary = format!("Give {} a heap of {}, not {}.", role.whose, size(memory.heap), size(had.heap));
            self.give_memory(Subject::Memory, summary, evidence, edits, (role.heap, memory));
        }

        let now = self.plan.role(role.heap).memory;
        let is_worth_it = least_overhead as f64 <= WORTH_CUTTING * now.overhead() as f64
            && least_overhead.saturating_add(LEAST_OVERHEAD_CUT_MIB) <= now.overhead();
        if is_worth_it {
            let (to, from) = (size(least_overhead), size(now.overhead()));
            let (summary, edit) = (
                format!("Give {} an overhead of {to}, not {from}.", role.whose),
                self.editor.edit(role.overhead.key(), &to),
            );
            let memory = PodMemory { overhead: Overhead::Fixed(least_overhead), ..now };
            self.give_memory(Subject::Overhead, summary, vec![outside], vec![edit], (role.heap, memory));
        }
    }

    /// Whether the base has a measure, and no run without it was much larger than those with it.
    fn is_measured(&self, role: Role, has_measure: impl Fn(&RunSummary) -> bool) -> bool {
        let largest = |is_measured: bool, size: &dyn Fn(&RunSummary) -> f64| {
            self.whole
                .iter()
                .map(|run| run.log)
                .filter(|log| has_measure(log) == is_measured)
                .map(size)
                .fold(0.0, f64::max)
        };
        let sizes: [&dyn Fn(&RunSummary) -> f64; 2] =
            [&|log| log.totals.task_seconds, &|log| role.samples(log).heap as f64];
        has_measure(self.base.log)
            && sizes.into_iter().all(|size| largest(false, size) <= MUCH_LARGER * largest(true, size))
    }

    /// Names the settings that would give evidence, unless the role is too small for that to be of use.
    fn ask_for_samples(&mut self, role: Role, had: PodMemory) {
        if role.heap.is_of_driver() && LEAST_HEAP_MIB as f64 > WORTH_CUTTING * had.heap as f64 {
            return;
        }
        let (log, samples) = (self.base.log, role.samples(self.base.log));
        let lack = match () {
            () if role.is_known(log) => "it was not sampled in the job's largest run",
            () if role.is_sampled(log) => "only its heap was sampled, and not its processes",
            () if samples.heap > 0 => "it was sampled too seldom",
            () => "it was never sampled",
        };
        let is_old = log.spark_version.as_ref().is_some_and(|version| version.starts_with("2."));
        let text = format!("There is too little evidence on the memory of {}: {lack}.", role.whose);
        match role.heap {
            _ if is_old => self.note(format!("{text} Spark samples it from 3.0 on."), &[]),
            DriverHeap => self.note(text, &[OF_THE_DRIVER, PROCESSES]),
            _ => self.note(text, &[POLLING, PROCESSES]),
        }
    }
}
