//! What `/healthz` and `/readyz` say, from the state of the watches.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::cache::Scope;

/// A watch hears from the server once per timeout at least; this many missed turns are a stall.
const MISSED_TURNS: u32 = 4;
const LEASE: &str = "the Lease";

type Watches = BTreeMap<String, WatchHealth>;

#[derive(Clone)]
pub struct Health {
    watches: Arc<Mutex<Watches>>,
    stall: Duration,
}

#[derive(Clone)]
pub enum Standing {
    Starting,
    Working,
    /// It watches jobs, and has its list.
    Serving(Scope),
    /// It watches jobs of a kind that is not installed or not allowed. That is no fault while
    /// another kind or namespace is served.
    Unserved(String),
    /// It may not watch pods, so nothing is served there. That is no fault while another namespace is.
    Blind(Scope, String),
    /// Nothing can be served without it, and a restart would not help.
    Refused(String),
}

struct WatchHealth {
    last_contact: Instant,
    standing: Standing,
}

/// Dropping it forgets the watches that have reported since it began.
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

    /// The watch has begun.
    pub fn register(&self, watch: &str) {
        let health = WatchHealth { last_contact: Instant::now(), standing: Standing::Starting };
        self.watches().insert(watch.to_owned(), health);
    }

    /// The server has answered it. A watch that outlives its round for a moment is not heard.
    pub fn report(&self, watch: &str, standing: Standing) {
        if let Some(health) = self.watches().get_mut(watch) {
            *health = WatchHealth { last_contact: Instant::now(), standing };
        }
    }

    pub fn report_lease(&self, standing: Standing) {
        self.watches().insert(LEASE.to_owned(), WatchHealth { last_contact: Instant::now(), standing });
    }

    /// How long the quietest watch has had no word from the server.
    pub fn longest_silence(&self) -> Duration {
        self.watches().values().map(|watch| watch.last_contact.elapsed()).max().unwrap_or_default()
    }

    /// The error has a line for each cause.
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
    match &watch.standing {
        Standing::Starting => Some("waiting for the first list".to_owned()),
        Standing::Working | Standing::Serving(_) => None,
        Standing::Refused(advice) => Some(advice.clone()),
        Standing::Unserved(advice) | Standing::Blind(_, advice) => {
            let is_blind =
                |scope: &Scope| all.values().any(|one| matches!(&one.standing, Standing::Blind(at, _) if at == scope));
            let serves = |other: &WatchHealth| matches!(&other.standing, Standing::Serving(scope) if !is_blind(scope));
            (!all.values().any(serves)).then(|| advice.clone())
        }
    }
}
