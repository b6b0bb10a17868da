//! Lets responses accumulate while many calls are in flight, since waking for each costs more than handling it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// With fewer calls in flight than this, a pause would collect too few responses.
const BUSY: u32 = 4;
/// The pause is the server's latency divided by this, so that a fast server loses little throughput.
const LATENCY_PER_PAUSE: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Default)]
pub struct Pace(Arc<Mutex<Load>>);

#[derive(Default)]
struct Load {
    in_flight: u32,
    /// A moving average of how long calls take.
    latency: Duration,
}

pub(crate) struct InFlight<'a> {
    pace: &'a Pace,
    since: Instant,
}

impl Pace {
    /// How long a thread with nothing to do should sleep before it looks for answers.
    pub fn pause(&self) -> Duration {
        let load = self.load();
        if load.in_flight < BUSY { Duration::ZERO } else { (load.latency / LATENCY_PER_PAUSE).min(LONGEST_PAUSE) }
    }

    pub(crate) fn begin_call(&self) -> InFlight<'_> {
        self.load().in_flight += 1;
        InFlight { pace: self, since: Instant::now() }
    }

    fn load(&self) -> MutexGuard<'_, Load> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let mut load = self.pace.load();
        load.in_flight -= 1;
        load.latency = (load.latency * 7 + self.since.elapsed()) / 8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_a_pause_only_while_many_calls_are_in_flight_and_a_slow_server_does_not_stretch_it() {
        let pace = Pace::default();
        let mut calls = Vec::from_iter((0..=BUSY).map(|_| pace.begin_call()));
        assert_eq!(pace.pause(), Duration::ZERO, "no latency is known yet");
        calls.pop().unwrap().since -= Duration::from_secs(10);
        assert_eq!(pace.pause(), LONGEST_PAUSE);
        calls.pop();
        assert_eq!(pace.pause(), Duration::ZERO);
    }
}
