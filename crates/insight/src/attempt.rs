//! An attempt's record in the archive. This is a stored format, which `docs/reference/archive.md` describes.
//!
//! A later release may add fields and values, which this one skips. The format's number rises only for a change that
//! must not be skipped.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_lifecycle::{Cause, Diagnosis, LostExecutor, MemoryVerdict, RaisedMemory, Symptom};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{JobStatus, Kind};

pub const FORMAT: u32 = 1;

/// The part of a record that lists and sums need.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AttemptSummary {
    pub format: u32,
    pub api: String,
    pub namespace: String,
    pub name: String,
    /// The job's UID.
    pub uid: String,
    /// The attempt's number, counted from 1.
    pub attempt: i64,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    pub schedule: Option<String>,
    pub tick: Option<Timestamp>,
    pub application_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// When the job was created.
    pub created: Option<Timestamp>,
    /// When the driver pod was created.
    pub started: Option<Timestamp>,
    /// When Spark's container started.
    pub running: Option<Timestamp>,
    pub ended: Timestamp,
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    pub symptom: Option<Symptom>,
    pub exit_code: Option<i64>,
    pub diagnosis: Option<Box<Diagnosis>>,
    pub executor: Option<Box<LostExecutor>>,
    /// The sizes that earlier retries gave this attempt, in place of its spec's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Box<RaisedMemory>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_verdict: Option<Box<MemoryVerdict>>,
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub core_seconds: f64,
    #[serde(default)]
    pub gib_seconds: f64,
    #[serde(default)]
    pub gpu_seconds: f64,
    #[serde(default)]
    pub lacks: BTreeSet<Lack>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AttemptRecord {
    #[serde(flatten)]
    pub summary: AttemptSummary,
    pub driver: Option<String>,
    pub node: Option<String>,
    pub log: Option<ArchivedLog>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// How many executors failed. Only the first few are listed.
    #[serde(default)]
    pub executor_failures: u32,
    #[serde(default)]
    pub failed_executors: Vec<FailedExecutor>,
    /// The redacted spec as JSON text. As an object, its keys would each become a column of whoever infers a schema.
    pub spec: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    Failed,
    Killed,
    /// The attempt was stopped by `spec.suspend` or by Kueue.
    Suspended,
    /// The attempt was stopped to run an edited spec.
    Superseded,
    /// The job was deleted before the attempt had ended.
    Deleted,
    #[default]
    #[serde(other)]
    Unknown,
}

/// Something that a record should have and does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lack {
    /// The job was gone, so the record was made from its driver.
    Job,
    Spec,
    /// The driver pod was gone, so what it reserved is not counted.
    Driver,
    /// Executors may have come and gone unseen.
    Executors,
    Warnings,
    Log,
    WholeLog,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ArchivedLog {
    /// The file's path below the archive's root.
    pub path: String,
    /// The log's length before compression.
    pub bytes: u64,
    pub whole: bool,
    pub gap: Option<LogGap>,
}

/// Why a log is not whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LogGap {
    /// The log is longer than the cap.
    Cap,
    /// The log starts long after its container did, as it does once the kubelet has rotated it.
    Rotated,
    /// The copy ended before the container did, or broke off.
    Interrupted,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Warning {
    /// When it was last seen.
    pub at: Option<Timestamp>,
    /// The object that it is about, as in `pod/pi-0-driver`.
    pub object: String,
    pub reason: String,
    pub message: String,
    pub count: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FailedExecutor {
    pub pod: String,
    #[serde(flatten)]
    pub executor: LostExecutor,
    pub message: String,
    pub log: Option<ArchivedLog>,
}

impl AttemptSummary {
    pub fn kind(&self) -> Kind {
        let is_kubeflows = self.api == Kind::KubeflowApplication.api_name();
        if is_kubeflows { Kind::KubeflowApplication } else { Kind::ApacheApplication }
    }

    /// Whether this record has all that the other has, and more.
    pub fn is_richer_than(&self, other: &Self) -> bool {
        // Two records that both lack some executors need not lack the same ones.
        self.lacks.is_subset(&other.lacks) && self.lacks != other.lacks && self.core_seconds >= other.core_seconds
    }
}

impl From<Outcome> for JobStatus {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Succeeded => Self::Succeeded,
            Outcome::Failed => Self::Failed,
            Outcome::Killed => Self::Killed,
            Outcome::Suspended => Self::Suspended,
            Outcome::Superseded => Self::Superseded,
            Outcome::Deleted => Self::Deleted,
            Outcome::Unknown => Self::Unknown,
        }
    }
}

impl Lack {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Job => "the job's labels and status",
            Self::Spec => "the spec",
            Self::Driver => "what the driver reserved",
            Self::Executors => "executors that came and went while no operator watched",
            Self::Warnings => "some Warnings",
            Self::Log => "the driver's log",
            Self::WholeLog => "part of the driver's log",
            Self::Unknown => "something that this release does not know of",
        }
    }
}

impl LogGap {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Cap => "it was longer than the archive's cap",
            Self::Rotated => "its start is late, so the kubelet may have rotated it",
            Self::Interrupted => "the copy ended before the container did",
            Self::Unknown => "a later release left part of it out",
        }
    }
}

/// The start of a UID, which is enough to tell jobs of one name apart.
pub fn short_uid(uid: &str) -> String {
    uid.chars().take_while(char::is_ascii_alphanumeric).take(8).collect()
}
