//! What lasts as long as the process, and so through every term of leadership.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::health::Health;
use crate::history::Queue;
use crate::history::logs::LogTurns;
use crate::metrics::Metrics;
use crate::settings::Settings;
use crate::workers::Workers;

/// How long a stop waits for the calls in flight, and again for the events in the queue.
pub const STOP_GRACE: Duration = Duration::from_secs(3);

pub struct Shared {
    pub settings: Settings,
    pub health: Health,
    pub metrics: Metrics,
    pub workers: Workers,
    /// The records on their way into the archive, if there is one.
    pub archive: Option<Arc<Queue>>,
    pub log_turns: Arc<LogTurns>,
    /// A log has been denied to us, and that has been logged.
    pub lacks_log_right: AtomicBool,
}
