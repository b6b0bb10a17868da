//! The events that sizing needs, as Spark 2.4 and later write them. Times are in milliseconds since 1970.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Result, from_slice, from_str};

use crate::Conf;

const START: &[u8] = br#"{"Event":""#;
const LISTENER: &str = "SparkListener";
const STREAM_STARTED: &str = "org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent";
/// No job has so many settings, and those beyond would only take memory.
const MOST_SETTINGS: usize = 10_000;

#[derive(Debug)]
pub enum Event<'a> {
    LogStarted {
        spark_version: Text<'a>,
    },
    Environment(Conf),
    ApplicationStarted {
        id: Option<Text<'a>>,
        at: i64,
    },
    /// Spark gives the exit code from 4.0 on, and only for some failures.
    ApplicationEnded {
        at: i64,
        exit_code: Option<i64>,
    },
    /// Any but the default resource profile has other sizes than the conf says.
    ExecutorAdded {
        id: Text<'a>,
        at: i64,
        cores: u32,
        has_default_profile: bool,
    },
    ExecutorRemoved {
        id: Text<'a>,
        at: i64,
        reason: Option<Text<'a>>,
    },
    JobEnded {
        /// Why the job failed, if it did.
        failure: Option<String>,
    },
    StageSubmitted(Stage<'a>),
    StageCompleted(Stage<'a>),
    TaskStarted {
        id: i64,
        at: i64,
    },
    TaskEnded(Box<Task<'a>>),
    /// The peaks of one executor or of the driver, during a stage's attempt or since a heartbeat.
    Memory {
        executor: Text<'a>,
        stage: Option<(i64, i64)>,
        peaks: MemoryPeaks,
    },
    StreamStarted,
}

type Text<'a> = Cow<'a, str>;

#[derive(Debug, Deserialize)]
pub struct Stage<'a> {
    #[serde(rename = "Stage ID")]
    pub id: i64,
    #[serde(default, rename = "Stage Attempt ID")]
    pub attempt: i64,
    #[serde(borrow, default, rename = "Stage Name")]
    pub name: Text<'a>,
    #[serde(default, rename = "Number of Tasks")]
    pub tasks: u32,
    #[serde(default, rename = "RDD Info", deserialize_with = "lineage")]
    pub lineage: Lineage,
    #[serde(rename = "Submission Time")]
    pub submitted: Option<i64>,
    #[serde(rename = "Completion Time")]
    pub completed: Option<i64>,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<serde::de::IgnoredAny>,
}

/// What the RDDs of a stage have in them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lineage {
    pub is_cached: bool,
    /// All its tasks must run at once.
    pub is_barrier: bool,
    pub reads_sql_shuffle: bool,
    /// It is a batch of a DStream, whose start has no event of its own.
    pub is_of_stream: bool,
}

#[derive(Debug, Deserialize)]
pub struct Task<'a> {
    #[serde(rename = "Stage ID")]
    pub stage: i64,
    #[serde(default, rename = "Stage Attempt ID")]
    pub stage_attempt: i64,
    #[serde(borrow, rename = "Task End Reason")]
    pub ending: TaskEnding<'a>,
    #[serde(borrow, rename = "Task Info")]
    pub info: TaskInfo<'a>,
    #[serde(default, rename = "Task Executor Metrics")]
    pub peaks: MemoryPeaks,
    #[serde(rename = "Task Metrics")]
    pub metrics: Option<TaskMetrics>,
}

#[derive(Debug, Deserialize)]
pub struct TaskEnding<'a> {
    #[serde(borrow, rename = "Reason")]
    pub reason: Text<'a>,
    #[serde(rename = "Class Name")]
    pub exception: Option<Text<'a>>,
    #[serde(rename = "Description", alias = "Loss Reason")]
    pub description: Option<Text<'a>>,
    /// Only this has the causes of an exception.
    #[serde(rename = "Full Stack Trace", alias = "Message")]
    pub trace: Option<Text<'a>>,
}

#[derive(Debug, Deserialize)]
pub struct TaskInfo<'a> {
    #[serde(default, rename = "Task ID")]
    pub id: i64,
    #[serde(borrow, default, rename = "Executor ID")]
    pub executor: Text<'a>,
    #[serde(default, rename = "Launch Time")]
    pub launched: i64,
    #[serde(default, rename = "Finish Time")]
    pub finished: i64,
}

/// The peaks of a whole executor or driver, in bytes. They are sampled, and a 0 means that no sample was taken.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct MemoryPeaks {
    /// This includes garbage.
    #[serde(rename = "JVMHeapMemory")]
    pub heap: i64,
    #[serde(rename = "OnHeapUnifiedMemory")]
    pub unified: i64,
    #[serde(rename = "DirectPoolMemory")]
    pub direct: i64,
    #[serde(rename = "ProcessTreeJVMRSSMemory")]
    pub jvm_resident: i64,
    #[serde(rename = "ProcessTreePythonRSSMemory")]
    pub python_resident: i64,
    #[serde(rename = "ProcessTreeOtherRSSMemory")]
    pub other_resident: i64,
}

/// Times are in milliseconds unless they say otherwise, and sizes in bytes.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TaskMetrics {
    #[serde(rename = "Executor Run Time")]
    pub run_time: i64,
    #[serde(rename = "Executor CPU Time")]
    pub cpu_nanoseconds: i64,
    #[serde(rename = "JVM GC Time")]
    pub gc_time: i64,
    #[serde(rename = "Peak Execution Memory")]
    pub execution_memory: i64,
    #[serde(rename = "Result Size")]
    pub result: i64,
    #[serde(rename = "Memory Bytes Spilled")]
    pub spilled_from_memory: i64,
    #[serde(rename = "Disk Bytes Spilled")]
    pub spilled_to_disk: i64,
    #[serde(rename = "Shuffle Read Metrics")]
    pub shuffle_read: ShuffleRead,
    #[serde(rename = "Shuffle Write Metrics")]
    pub shuffle_write: Bytes,
    #[serde(rename = "Input Metrics")]
    pub input: Bytes,
    #[serde(rename = "Output Metrics")]
    pub output: Bytes,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ShuffleRead {
    #[serde(rename = "Remote Bytes Read")]
    pub remote: i64,
    #[serde(rename = "Local Bytes Read")]
    pub local: i64,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Bytes {
    #[serde(rename = "Bytes Read", alias = "Bytes Written", alias = "Shuffle Bytes Written")]
    pub bytes: i64,
}

/// The fields of all other events that are read. Each has a few of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    #[serde(rename = "Spark Version")]
    spark_version: Text<'a>,
    #[serde(rename = "Spark Properties", deserialize_with = "settings")]
    conf: Conf,
    #[serde(rename = "App ID")]
    application: Option<Text<'a>>,
    #[serde(rename = "Timestamp")]
    at: i64,
    #[serde(rename = "ExitCode")]
    exit_code: Option<i64>,
    #[serde(rename = "Executor ID")]
    executor: Text<'a>,
    #[serde(rename = "Executor Info")]
    executor_info: ExecutorInfo,
    #[serde(rename = "Removed Reason")]
    removal: Option<Text<'a>>,
    #[serde(rename = "Job Result")]
    job_result: JobResult,
    #[serde(rename = "Stage ID")]
    stage: i64,
    #[serde(rename = "Stage Attempt ID")]
    stage_attempt: i64,
    #[serde(rename = "Executor Metrics")]
    peaks: MemoryPeaks,
    #[serde(rename = "Executor Metrics Updated", deserialize_with = "updated_peaks")]
    updated_peaks: MemoryPeaks,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ExecutorInfo {
    #[serde(rename = "Total Cores")]
    cores: u32,
    #[serde(rename = "Resource Profile Id")]
    profile: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobResult {
    #[serde(rename = "Result")]
    result: String,
    #[serde(rename = "Exception")]
    exception: JobException,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobException {
    #[serde(rename = "Message")]
    message: Option<String>,
}

#[derive(Deserialize)]
struct OfStage<'a> {
    #[serde(borrow, rename = "Stage Info")]
    stage: Stage<'a>,
    #[serde(rename = "Properties")]
    properties: Option<JobProperties>,
}

#[derive(Deserialize)]
struct JobProperties {
    #[serde(rename = "spark.streaming.internal.batchTime")]
    batch_time: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct OfTask<'a> {
    #[serde(borrow, rename = "Task Info")]
    info: TaskInfo<'a>,
}

#[derive(Deserialize)]
struct Named<'a> {
    #[serde(borrow, rename = "Event")]
    name: Text<'a>,
}

type Parse = for<'a> fn(&'a [u8], &'a mut Vec<u8>) -> Result<Event<'a>>;

fn fields(line: &[u8]) -> Result<Fields<'_>> {
    from_slice(line)
}

/// How to read the event of this name, or `None` if it is skipped.
fn parser(name: &str) -> Option<Parse> {
    Some(match name.strip_prefix(LISTENER).unwrap_or(name) {
        "TaskEnd" => |line, scratch| of_task(without_bulk(line, scratch)).map(Event::TaskEnded),
        "TaskStart" => {
            |line, _| of_task(line).map(|OfTask { info }| Event::TaskStarted { id: info.id, at: info.launched })
        }
        "StageSubmitted" => |line, _| {
            let OfStage { mut stage, properties } = from_slice(line)?;
            stage.lineage.is_of_stream = properties.is_some_and(|it| it.batch_time.is_some());
            Ok(Event::StageSubmitted(stage))
        },
        "StageCompleted" => |line, _| from_slice(line).map(|OfStage { stage, .. }| Event::StageCompleted(stage)),
        "LogStart" => |line, _| fields(line).map(|it| Event::LogStarted { spark_version: it.spark_version }),
        "EnvironmentUpdate" => |line, _| fields(line).map(|it| Event::Environment(it.conf)),
        "ApplicationStart" => {
            |line, _| fields(line).map(|it| Event::ApplicationStarted { id: it.application, at: it.at })
        }
        "ApplicationEnd" => {
            |line, _| fields(line).map(|it| Event::ApplicationEnded { at: it.at, exit_code: it.exit_code })
        }
        "ExecutorAdded" => |line, _| {
            let Fields { executor: id, at, executor_info: ExecutorInfo { cores, profile }, .. } = fields(line)?;
            Ok(Event::ExecutorAdded { id, at, cores, has_default_profile: profile == 0 })
        },
        "ExecutorRemoved" => {
            |line, _| fields(line).map(|it| Event::ExecutorRemoved { id: it.executor, at: it.at, reason: it.removal })
        }
        "JobEnd" => |line, _| {
            let JobResult { result, exception } = fields(line)?.job_result;
            Ok(Event::JobEnded { failure: (result != "JobSucceeded").then(|| exception.message.unwrap_or_default()) })
        },
        "StageExecutorMetrics" => |line, _| {
            let Fields { executor, stage, stage_attempt, peaks, .. } = fields(line)?;
            Ok(Event::Memory { executor, stage: Some((stage, stage_attempt)), peaks })
        },
        "ExecutorMetricsUpdate" => |line, _| {
            fields(line).map(|it| Event::Memory { executor: it.executor, stage: None, peaks: it.updated_peaks })
        },
        STREAM_STARTED => |_, _| Ok(Event::StreamStarted),
        _ => return None,
    })
}

/// Returns `None` for an event that is skipped. `scratch` is room to work in.
pub fn parse<'a>(line: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<Option<Event<'a>>> {
    let parse = match name_at_start(line) {
        Some(name) => parser(name),
        // serde would take a list for a struct.
        None => parser(&from_slice::<Named>(if line.starts_with(b"{") { line } else { b"" })?.name),
    };
    parse.map(|parse| parse(line, scratch)).transpose()
}

/// Spark writes the name first, so a line need not be parsed to be skipped.
fn name_at_start(line: &[u8]) -> Option<&str> {
    let rest = line.strip_prefix(START)?;
    str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
}

pub fn is_skipped(start_of_line: &[u8]) -> bool {
    name_at_start(start_of_line).is_some_and(|name| parser(name).is_none())
}

pub fn may_start_one(line: &[u8]) -> bool {
    line.iter().zip(START).all(|(one, other)| one == other)
}

/// Checking a whole line for UTF-8 is quicker than checking each key. Spark 2 wrote in its machine's charset.
fn of_task<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T> {
    str::from_utf8(line).map_or_else(|_| from_slice(line), from_str)
}

/// Most of a log is its tasks' accumulables, which repeat their metrics, and counters of push-based shuffle. Searching
/// past them is far quicker than parsing them, and safe, since no JSON string has a bare quotation mark.
fn without_bulk<'a>(line: &[u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    static FIELDS: LazyLock<[[Finder; 2]; 2]> = LazyLock::new(|| {
        let ends = [[r#","Accumulables":["#, r#"]},"Task "#], [r#","Push Based Shuffle":{"#, r#"}},"Shuffle Write "#]];
        ends.map(|ends| ends.map(Finder::new))
    });
    let mut rest = line;
    scratch.clear();
    for [opening, closing] in &*FIELDS {
        let field = opening.find(rest).and_then(|start| Some((start, start + closing.find(&rest[start..])?)));
        if let Some((start, end)) = field {
            scratch.extend_from_slice(&rest[..start]);
            rest = &rest[end + 1..];
        }
    }
    scratch.extend_from_slice(rest);
    scratch
}

/// Takes in a list item by item, so that a long one takes no memory.
struct Fold<T, Item>(fn(&mut T, Item));

impl<'de, T: Default, Item: Deserialize<'de>> Visitor<'de> for Fold<T, Item> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<T, A::Error> {
        let mut whole = T::default();
        while let Some(item) = items.next_element()? {
            self.0(&mut whole, item);
        }
        Ok(whole)
    }
}

fn lineage<'de, D: Deserializer<'de>>(rdds: D) -> std::result::Result<Lineage, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Rdd {
        #[serde(rename = "Name")]
        name: Option<String>,
        #[serde(rename = "Barrier")]
        is_barrier: bool,
        #[serde(rename = "Storage Level")]
        level: Level,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Level {
        #[serde(rename = "Use Memory")]
        in_memory: bool,
        #[serde(rename = "Use Disk")]
        on_disk: bool,
    }
    rdds.deserialize_seq(Fold(|lineage: &mut Lineage, rdd: Rdd| {
        lineage.is_cached |= rdd.level.in_memory || rdd.level.on_disk;
        lineage.is_barrier |= rdd.is_barrier;
        lineage.reads_sql_shuffle |= rdd.name.is_some_and(|name| name == "ShuffledRowRDD");
    }))
}

fn updated_peaks<'de, D: Deserializer<'de>>(updates: D) -> std::result::Result<MemoryPeaks, D::Error> {
    #[derive(Deserialize)]
    struct Update {
        #[serde(default, rename = "Executor Metrics")]
        peaks: MemoryPeaks,
    }
    updates.deserialize_seq(Fold(|most: &mut MemoryPeaks, Update { peaks }| {
        if peaks.heap > most.heap {
            *most = peaks;
        }
    }))
}

fn settings<'de, D: Deserializer<'de>>(map: D) -> std::result::Result<Conf, D::Error> {
    struct Settings;
    impl<'de> Visitor<'de> for Settings {
        type Value = Conf;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> std::result::Result<Conf, A::Error> {
            let (mut conf, mut count) = (Conf::default(), 0);
            while let Some((key, value)) = entries.next_entry::<String, Option<String>>()? {
                count += 1;
                value.into_iter().filter(|_| count <= MOST_SETTINGS).for_each(|value| conf.set(&key, value));
            }
            Ok(conf)
        }
    }
    map.deserialize_map(Settings)
}
