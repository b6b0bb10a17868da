//! What lasts as long as the process, and so through every term of leadership.

use std::time::Duration;

use crate::health::Health;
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
}
