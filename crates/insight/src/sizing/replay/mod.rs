//! Reduces the events of a log to its summary, one event at a time.

mod memory;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use firesteel_objects::text::one_line;
use firesteel_spark::Conf;
use firesteel_spark::event_log::{Event, Stage, Task};
use jiff::Timestamp;

use super::series::{Count, Series};
use super::setup::Setup;
use super::stages::{StageTally, add};
use super::summary::RunSummary;

/// No cluster has more tasks, executors or stages under way at once. A log that seems to has lost their ends.
const MOST_RUNNING: usize = 200_000;
const MOST_OPEN_STAGES: usize = 4000;
const STAGES_LISTED: usize = 10;
const NAME_BYTES: usize = 253;
/// Times are kept below the year 4000, so that no sum of them overflows.
const LATEST: i64 = 1 << 46;
/// A stage shorter than this may well fall between two samples of memory.
const WORTH_A_SAMPLE_SECONDS: f64 = 2.0;
/// Under load Spark drops a few events, which changes no conclusion.
const TOLERATED_LOSS: f64 = 0.01;
const DRIVER: &str = "driver";

/// Whose log it says that it is.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub namespace: Option<String>,
    pub driver: Option<String>,
}

#[derive(Default)]
pub struct Replay {
    summary: RunSummary,
    identity: Option<Identity>,
    has_events: bool,
    has_second_start: bool,
    /// The first and the last time in the log.
    span: Option<(i64, i64)>,
    series: Series,
    /// When each executor came, and its slots, by a hash of its id.
    executors: HashMap<u64, (i64, u32)>,
    hasher: RandomState,
    /// The key, the time and the cores of each executor that is logged before the settings and the start are.
    early: Vec<(u64, i64, u32)>,
    slots: u32,
    most_slots: u32,
    /// When each running task was launched.
    tasks: HashMap<i64, i64>,
    stages: HashMap<(i64, i64), StageTally>,
    lost_tasks: u64,
    times: Times,
}

/// Sums of whole numbers, which stay exact.
#[derive(Default)]
struct Times {
    task_millis: u64,
    run_millis: u64,
    gc_millis: u64,
    slot_millis: u64,
    cpu_nanos: u64,
}

impl Replay {
    /// This is known once the log's settings have been read.
    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    pub fn started(&self) -> Option<Timestamp> {
        self.summary.started
    }

    pub fn note_missing_events(&mut self) {
        self.summary.lacks_events = true;
    }

    pub fn take(&mut self, event: Event) {
        if !std::mem::replace(&mut self.has_events, true) {
            self.summary.setup = Setup::new(&Conf::default(), "");
        }
        let (summary, short) = (&mut self.summary, |text: &str| one_line(text, NAME_BYTES));
        match event {
            Event::LogStarted { spark_version } => summary.spark_version = Some(short(&spark_version)),
            // Spark repeats its settings whenever a job adds a file.
            Event::Environment(_) if self.identity.is_some() => {}
            Event::Environment(conf) => {
                summary.setup = Setup::new(&conf, summary.spark_version.as_deref().unwrap_or_default());
                let given = |key| conf.get(key).map(short);
                let (namespace, driver) =
                    (given("spark.kubernetes.namespace"), given("spark.kubernetes.driver.pod.name"));
                self.identity = Some(Identity { namespace, driver });
            }
            Event::ApplicationStarted { .. } if summary.started.is_some() => self.has_second_start = true,
            Event::ApplicationStarted { id, at } => {
                (summary.application_id, summary.started) =
                    (id.as_deref().map(short), Timestamp::from_millisecond(at).ok());
                self.time(at);
            }
            Event::ApplicationEnded { at, exit_code } => {
                summary.finished = true;
                summary.evidence.has_failed |= exit_code.is_some_and(|code| code != 0);
                self.time(at);
            }
            Event::ExecutorAdded { id, at, cores, has_default_profile } => {
                summary.evidence.has_other_profiles |= !has_default_profile;
                summary.evidence.is_in_driver |= id == DRIVER;
                summary.evidence.executor_cores = cores;
                summary.totals.executors += 1;
                match (self.span, self.hasher.hash_one(&*id)) {
                    (None, key) if self.early.len() < MOST_RUNNING => self.early.push((key, at, cores)),
                    (_, key) => self.add_executor(key, at, cores),
                }
            }
            Event::ExecutorRemoved { id, at, reason } => {
                summary.evidence.note_loss(None, reason.as_deref().unwrap_or_default());
                let at = self.time(at);
                self.remove_executor(self.hasher.hash_one(&*id), at);
            }
            // A program may catch a job's failure and go on, so only its last job tells how it ended.
            Event::JobEnded { failure } => {
                summary.evidence.has_failed = failure.is_some();
                summary.evidence.note_trouble(&failure.unwrap_or_default());
            }
            Event::StageSubmitted(stage) => self.open_stage(&stage),
            Event::StageCompleted(stage) => {
                summary.totals.failed_stages += u64::from(stage.failure.is_some());
                stage.completed.into_iter().for_each(|at| _ = self.time(at));
                if let Some(tally) = self.stages.remove(&(stage.id, stage.attempt)) {
                    // A later attempt may be finished by the tasks of an earlier one.
                    let is_whole = stage.failure.is_none() && stage.attempt == 0;
                    let missing = u64::from(tally.partitions).saturating_sub(tally.successes);
                    self.lost_tasks += if is_whole { missing } else { 0 };
                    self.close_stage(tally);
                }
            }
            Event::TaskStarted { id, at } => {
                let at = self.time(at);
                self.tasks.extend((self.tasks.len() < MOST_RUNNING).then_some((id, at)));
            }
            Event::TaskEnded(task) => self.end_task(&task),
            Event::Memory { executor, stage, peaks } => {
                // The driver's peaks outside stages count most, so only its heartbeats are evidence.
                let weight = if executor == DRIVER && stage.is_some() { 0.0 } else { 1.0 };
                let is_sample = summary.evidence.sample(executor == DRIVER, &peaks, weight);
                let tally = stage.and_then(|stage| self.stages.get_mut(&stage)).filter(|_| executor != DRIVER);
                tally.into_iter().for_each(|tally| tally.has_memory_sample |= is_sample);
            }
            Event::StreamStarted => summary.evidence.is_streaming = true,
        }
    }

    /// Milliseconds since the start. Spark writes 0 for a time that it does not know.
    fn time(&mut self, at: i64) -> i64 {
        let at = at.clamp(0, LATEST);
        if self.span.is_none() && at > 0 {
            self.span = Some((at, at));
            std::mem::take(&mut self.early).into_iter().for_each(|(key, at, cores)| self.add_executor(key, at, cores));
        }
        let Some((first, last)) = &mut self.span else { return 0 };
        *last = at.max(*last);
        (at - *first).max(0)
    }

    fn add_executor(&mut self, key: u64, at: i64, cores: u32) {
        let (at, slots) = (self.time(at), cores / self.summary.setup.task_cpus);
        self.remove_executor(key, at);
        if self.executors.len() == MOST_RUNNING {
            return self.note_missing_events();
        }
        self.executors.insert(key, (at, slots));
        self.series.change(Count::Executors, at, 1.0);
        self.series.change(Count::Slots, at, slots.into());
        self.slots = self.slots.saturating_add(slots);
        self.most_slots = self.most_slots.max(self.slots);
        self.summary.most_executors = self.summary.most_executors.max(self.executors.len() as u32);
    }

    fn remove_executor(&mut self, key: u64, at: i64) {
        let Some((since, slots)) = self.executors.remove(&key) else { return };
        let at = at.max(since);
        self.series.change(Count::Executors, at, -1.0);
        self.series.change(Count::Slots, at, -f64::from(slots));
        self.slots = self.slots.saturating_sub(slots);
        self.summary.evidence.executor_seconds += (at - since) as f64 / 1000.0;
        add(&mut self.times.slot_millis, (at - since).saturating_mul(slots.into()));
    }

    fn open_stage(&mut self, stage: &Stage) {
        stage.submitted.into_iter().for_each(|at| _ = self.time(at));
        if self.stages.contains_key(&(stage.id, stage.attempt)) {
            return;
        }
        self.summary.totals.stages += 1;
        if self.stages.len() == MOST_OPEN_STAGES {
            return self.note_missing_events();
        }
        self.summary.evidence.load.begin_stage(stage.tasks);
        self.stages.insert((stage.id, stage.attempt), StageTally::new(stage));
    }

    fn end_task(&mut self, task: &Task) {
        let (reason, totals) = (&*task.ending.reason, &mut self.summary.totals);
        totals.tasks += 1;
        match reason {
            "Success" => {}
            "TaskKilled" | "TaskCommitDenied" => totals.killed_tasks += 1,
            _ => totals.failed_tasks += 1,
        }
        // Spark ends a task a second time if its output is lost with its executor.
        if reason == "Resubmitted" {
            return;
        }
        self.tasks.remove(&task.info.id);
        let (launched, finished) = (self.time(task.info.launched), self.time(task.info.finished));
        let (finished, metrics) = (finished.max(launched), task.metrics.unwrap_or_default());
        self.series.change(Count::Tasks, launched, 1.0);
        self.series.change(Count::Tasks, finished, -1.0);

        let RunSummary { totals, evidence, setup, .. } = &mut self.summary;
        for (sum, amount) in [
            (&mut self.times.task_millis, finished - launched),
            (&mut self.times.run_millis, metrics.run_time),
            (&mut self.times.gc_millis, metrics.gc_time),
            (&mut self.times.cpu_nanos, metrics.cpu_nanoseconds),
            (&mut totals.input_bytes, metrics.input.bytes),
            (&mut totals.output_bytes, metrics.output.bytes),
            (&mut totals.shuffle_read_bytes, metrics.shuffle_read.remote.saturating_add(metrics.shuffle_read.local)),
            (&mut totals.shuffle_write_bytes, metrics.shuffle_write.bytes),
            (&mut totals.spilled_from_memory_bytes, metrics.spilled_from_memory),
            (&mut totals.spilled_to_disk_bytes, metrics.spilled_to_disk),
        ] {
            add(sum, amount);
        }
        evidence.largest_execution_bytes = evidence.largest_execution_bytes.max(metrics.execution_memory.max(0) as u64);
        if reason != "Success" {
            evidence
                .note_loss(task.ending.exception.as_deref(), task.ending.description.as_deref().unwrap_or_default());
            evidence.note_trouble(task.ending.trace.as_deref().unwrap_or_default());
        }
        // The tasks of one executor share each sample.
        let samples = ((finished - launched) as f64 / 1000.0 / setup.sampling_seconds).max(1.0);
        let sharers = (evidence.executor_cores / setup.task_cpus).max(1);
        let is_sample = evidence.sample(task.info.executor == DRIVER, &task.peaks, samples / f64::from(sharers));
        if let Some(tally) = self.stages.get_mut(&(task.stage, task.stage_attempt)) {
            tally.add_task((launched, finished), &metrics);
            tally.successes += u64::from(reason == "Success");
            tally.has_memory_sample |= is_sample;
        }
    }

    fn close_stage(&mut self, mut tally: StageTally) {
        tally.close();
        let (RunSummary { evidence, setup, stages, .. }, line) = (&mut self.summary, &tally.line);
        evidence.load.end_stage(tally.partitions, line.task_seconds, line.longest_task_seconds, self.most_slots);
        evidence.has_unsampled_stage |= !tally.has_memory_sample && line.seconds >= WORTH_A_SAMPLE_SECONDS;
        evidence.follows_slots |= tally.partitions == self.most_slots;
        evidence.caches |= tally.lineage.is_cached;
        evidence.is_streaming |= tally.lineage.is_of_stream;
        evidence.has_barrier |= tally.lineage.is_barrier;
        evidence.largest_result_bytes = evidence.largest_result_bytes.max(tally.result_bytes);
        if tally.lineage.reads_sql_shuffle && tally.partitions == setup.partitions {
            evidence.shuffles.add(&tally);
        }
        let place = stages.partition_point(|listed| listed.seconds >= line.seconds);
        if place < STAGES_LISTED && line.tasks > 0 {
            stages.insert(place, tally.line);
            stages.truncate(STAGES_LISTED);
        }
    }

    /// An error continues a sentence that starts with the log's name.
    pub fn finish(mut self) -> Result<RunSummary, &'static str> {
        if self.has_second_start {
            return Err("has the events of several applications; give each one's log by itself");
        }
        if self.identity.is_none() {
            return Err(match self.summary.totals.stages + self.summary.totals.tasks {
                0 => "has none of a run's events yet; if its job has just started, ask again later",
                _ => "lacks its start, which has the run's settings; a rolling log has that in the file events_1",
            });
        }
        let end = self.span.map_or(0, |(first, last)| last - first);
        Vec::from_iter(self.executors.keys().copied()).into_iter().for_each(|key| self.remove_executor(key, end));
        let mut open = Vec::from_iter(std::mem::take(&mut self.stages));
        open.sort_by_key(|(id, _)| *id);
        open.into_iter().for_each(|(_, tally)| self.close_stage(tally));
        // In a finished log, a task with no end has lost that event, and did not run on.
        for launched in self.tasks.into_values().filter(|_| !self.summary.finished) {
            self.series.change(Count::Tasks, launched, 1.0);
            self.series.change(Count::Tasks, end, -1.0);
        }

        let Times { task_millis, run_millis, gc_millis, slot_millis, cpu_nanos } = self.times;
        let (mut run, seconds) = (self.summary, |millis: u64| millis as f64 / 1000.0);
        (run.totals.task_seconds, run.totals.run_seconds) = (seconds(task_millis), seconds(run_millis));
        (run.totals.gc_seconds, run.totals.cpu_seconds) = (seconds(gc_millis), seconds(cpu_nanos / 1_000_000));
        (run.seconds, run.slot_seconds) = (seconds(end.unsigned_abs()), seconds(slot_millis));
        run.lacks_events |= self.lost_tasks as f64 > TOLERATED_LOSS * run.totals.tasks as f64;
        run.timeline = self.series.into_timeline(end);
        run.measure_pods();
        Ok(run)
    }
}
