//! What a job is waiting for or suffering from.

use firesteel_objects::text::one_line;
use serde::{Deserialize, Serialize};

use crate::cause::Symptom;

/// Leaves room in a message for the longest facts, so that a note comes back as it was stored.
const NOTE_LIMIT: usize = 480;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub reason: Reason,
    pub symptom: Option<Symptom>,
    /// For people. Nothing is decided from it.
    pub text: String,
}

/// The names are a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// `spec.suspend` has brought it to rest.
    Held,
    Queued,
    /// Its Workload is deactivated, and it has come to rest.
    Deactivated,
    /// It came from a backup without its status.
    Restored,
    /// An object of an earlier attempt or job, or an unrelated one, is in the way.
    NameClash,
    PodsStopping,
    /// The driver, master or server does not start or become ready.
    DriverBlocked,
    /// Executors have failed, or a worker does not start.
    ExecutorTrouble,
    /// The cluster turned an object down, and it is tried again.
    Refused,
    /// A call to the API server keeps failing.
    ApiError,
    InvalidSpec,
    /// A schedule's tick waits for an earlier run.
    EarlierRun,
    /// A schedule left a tick out, since it may have had its run.
    SkippedTick,
    /// An earlier or a later release stored the note.
    #[serde(other)]
    Unknown,
}

impl Note {
    pub fn new(reason: Reason, symptom: Option<Symptom>, text: &str) -> Self {
        Self { reason, symptom, text: one_line(text, NOTE_LIMIT) }
    }
}
