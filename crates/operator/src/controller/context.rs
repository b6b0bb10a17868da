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
    pub backoff: Backoff,
    pub failing_since: Option<Instant>,
    /// The passing error that the status shows, and since when.
    pub shown: Option<(Instant, String)>,
    /// The lasting errors that the user has been told of.
    pub reported: Vec<String>,
    /// Its last pass panicked, and no news earns it another before this.
    pub stalled_until: Option<Instant>,
}

/// A pass with what its effects need besides.
pub struct PassContext {
    pub job: Key,
    pub object: Option<Arc<JobObject>>,
    pub pass: Pass,
    /// Passing errors have kept its passes from finishing for a while.
    pub is_out_of_patience: bool,
    /// The list of companions that this process wrote on the latest driver.
    pub companions: Option<String>,
}
