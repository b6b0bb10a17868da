//! Waiting on conditions.

use std::time::{Duration, Instant};

/// How long a test waits by default. This is generous, since it only matters when a test is about to fail.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

pub fn poll<T>(patience: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match probe() {
            None if start.elapsed() < patience => {
                // Most probes are requests, which take the cores from what they wait for.
                std::thread::sleep((start.elapsed() / 5).clamp(Duration::from_millis(25), Duration::from_millis(250)));
            }
            result => return result,
        }
    }
}

#[track_caller]
pub fn until<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    until_within(PATIENCE, what, probe)
}

#[track_caller]
pub fn until_within<T>(patience: Duration, what: &str, probe: impl FnMut() -> Option<T>) -> T {
    let Some(result) = poll(patience, probe) else { panic!("gave up after {patience:?} waiting until {what}") };
    result
}
