//! What `/healthz` and `/readyz` say, from the state of the watches.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::cache::Scope;

/// A watch hears from the server at least once per timeout. After this many silent timeouts, it has stalled.
const MISSED_TURNS: u32 = 4;
const LEASE: &str = "the Lease";

type Watches = BTreeMap<String, WatchHealth>;

#[derive(Clone)]
pub struct Health {
    watches: Arc<Mutex<Watches>>,
    stall: Duration,
}

#[derive(Clone)]
pub enum WatchStatus {
    Starting,
    Working,
    /// A watch of jobs has its list.
    Serving(Scope),
    /// A watch of jobs finds their kind not installed or forbidden. The operator is still ready while another kind or
    /// namespace is served.
    Unserved(String),
    /// Pods may not be watched in this scope, so nothing is served there. The operator is still ready while another
    /// namespace is served.
    PodsForbidden(Scope, String),
    /// The watch or the Lease is refused. Nothing can be served without it, and a restart would not help.
    Refused(String),
}

struct WatchHealth {
    last_contact: Instant,
    status: WatchStatus,
}

/// A guard for one set of watches. Dropping it forgets every watch, but not the Lease.
pub struct Round(Health);

impl Drop for Round {
    fn drop(&mut self) {
        self.0.watches().retain(|name, _| name == LEASE);
    }
}

impl Health {
    pub fn new(watch_timeout: Duration) -> Self {
        Self { watches: Arc::default(), stall: watch_timeout.saturating_mul(MISSED_TURNS) }
    }

    pub fn begin_round(&self) -> Round {
        Round(self.clone())
    }

    /// Adds a watch to the probes, as one that waits for its first list.
    pub fn register(&self, watch: &str) {
        let health = WatchHealth { last_contact: Instant::now(), status: WatchStatus::Starting };
        self.watches().insert(watch.to_owned(), health);
    }

    /// Notes that the server has answered a watch. A late report from a watch whose round has ended is ignored.
    pub fn report(&self, watch: &str, status: WatchStatus) {
        if let Some(health) = self.watches().get_mut(watch) {
            *health = WatchHealth { last_contact: Instant::now(), status };
        }
    }

    pub fn report_lease(&self, status: WatchStatus) {
        self.watches().insert(LEASE.to_owned(), WatchHealth { last_contact: Instant::now(), status });
    }

    /// How long the quietest watch has had no word from the server.
    pub fn longest_silence(&self) -> Duration {
        self.watches().values().map(|watch| watch.last_contact.elapsed()).max().unwrap_or_default()
    }

    /// Fails if a watch has stalled. The error has a line for each one.
    pub fn liveness(&self) -> Result<(), String> {
        self.check(|watch, _| {
            let silence = watch.last_contact.elapsed();
            (silence > self.stall).then(|| format!("no word from the API server for {} s", silence.as_secs()))
        })
    }

    pub fn readiness(&self) -> Result<(), String> {
        if self.watches().is_empty() { Err("starting\n".to_owned()) } else { self.check(unready) }
    }

    fn check(&self, problem: impl Fn(&WatchHealth, &Watches) -> Option<String>) -> Result<(), String> {
        let watches = self.watches();
        let lines = watches.iter().filter_map(|(name, watch)| Some(format!("{name}: {}\n", problem(watch, &watches)?)));
        Some(lines.collect::<String>()).filter(|problems| !problems.is_empty()).map_or(Ok(()), Err)
    }

    fn watches(&self) -> MutexGuard<'_, Watches> {
        self.watches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unready(watch: &WatchHealth, all: &Watches) -> Option<String> {
    match &watch.status {
        WatchStatus::Starting => Some("waiting for the first list".to_owned()),
        WatchStatus::Working | WatchStatus::Serving(_) => None,
        WatchStatus::Refused(advice) => Some(advice.clone()),
        WatchStatus::Unserved(advice) | WatchStatus::PodsForbidden(_, advice) => {
            let is_unwatched = |scope: &Scope| {
                all.values().any(|one| matches!(&one.status, WatchStatus::PodsForbidden(at, _) if at == scope))
            };
            let serves =
                |other: &WatchHealth| matches!(&other.status, WatchStatus::Serving(scope) if !is_unwatched(scope));
            (!all.values().any(serves)).then(|| advice.clone())
        }
    }
}
