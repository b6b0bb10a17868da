//! What the operator keeps about a job during a pass, and between passes.

use std::sync::Arc;
use std::time::Instant;

use firesteel_api::JobObject;
use firesteel_client::Backoff;
use firesteel_lifecycle::{Memory, Pass};

use crate::cache::Key;

/// What is kept in memory between a job's passes.
#[derive(Default)]
pub struct JobMemory {
    pub memory: Memory,
    pub companions: Option<String>,
    /// The revision of the profiles at the start of the job's last pass that finished.
    pub profiles_revision: u64,
    pub backoff: Backoff,
    pub failing_since: Option<Instant>,
    /// When the status began to show a transient error, and the text that it shows.
    pub shown: Option<(Instant, String)>,
    /// The persistent errors that have been reported to the user.
    pub reported: Vec<String>,
    /// After a pass has panicked, the job gets no other before this time, whatever changes.
    pub stalled_until: Option<Instant>,
}

/// A pass, and everything else that its effects need.
pub struct PassContext {
    pub job: Key,
    pub object: Option<Arc<JobObject>>,
    pub pass: Pass,
    /// Whether transient errors have kept the job's passes from finishing for a while.
    pub is_out_of_patience: bool,
    /// The list of companions that this process wrote on the latest driver.
    pub companions: Option<String>,
    /// The archive's queue had no room for a record, and nothing will wake the job when it has.
    pub awaits_room: bool,
}
