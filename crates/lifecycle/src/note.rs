//! What a job is waiting for or suffering from.

use firesteel_objects::text::one_line;
use serde::{Deserialize, Serialize};

use crate::cause::Symptom;
use crate::diagnosis::LostExecutor;

/// The most bytes in a note. A stored message has room for this and the longest facts, so a note reads back unchanged.
const NOTE_LIMIT: usize = 480;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub reason: Reason,
    pub symptom: Option<Symptom>,
    /// The failed executor that the note is about.
    pub executor: Option<Box<LostExecutor>>,
    /// The text is for people. No decision depends on it.
    pub text: String,
}

/// Why a job has a note. The variants' names are a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// `spec.suspend` is set, and the job has no pods left.
    Held,
    Queued,
    /// The job's Workload is deactivated, and the job has no pods left.
    Deactivated,
    /// The job was restored from a backup without its status.
    Restored,
    /// An object of an earlier attempt or job, or an unrelated one, is in the way.
    NameClash,
    PodsStopping,
    /// The driver, master or server does not start or become ready.
    DriverBlocked,
    /// Executors have failed, or a worker does not start.
    ExecutorTrouble,
    /// Executors cannot be given the memory limit that the spec asks for.
    MemoryLimit,
    /// The cluster refused an object, and we keep trying to create it.
    Refused,
    /// A call to the API server keeps failing.
    ApiError,
    InvalidSpec,
    /// A schedule's tick waits for an earlier run.
    EarlierRun,
    /// A schedule skipped a tick, since that tick may already have had its run.
    SkippedTick,
    /// An earlier or a later release stored the note.
    #[serde(other)]
    Unknown,
}

impl Note {
    pub fn new(reason: Reason, symptom: Option<Symptom>, text: &str) -> Self {
        Self { reason, symptom, executor: None, text: one_line(text, NOTE_LIMIT) }
    }
}
