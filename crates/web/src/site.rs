//! What every route shares.

use std::fmt::Display;
use std::time::Duration;

use firesteel_client::jobs::JobClient;
use firesteel_objects::Selector;
use firesteel_storage::archive::Archive;
use tokio::sync::{Semaphore, watch};

use crate::access::{Gate, Login};
use crate::rows::Rows;

/// The longest that a request waits for a change. With the life of an access review, it bounds how long a right that
/// was withdrawn lasts on a screen.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);
pub const CLUSTER_PATIENCE: Duration = Duration::from_secs(10);
/// A scan holds a few days of the archive in memory.
const SCANS_AT_ONCE: usize = 2;
const WHOLE_LOGS_AT_ONCE: usize = 8;
/// Each takes a core, and its writer decides how much of the memory that a line and a block may have.
const EVENT_LOGS_AT_ONCE: usize = 2;

/// The jobs that the page is about, and where else it learns of them.
pub struct Scope {
    pub jobs: JobClient,
    /// With `None`, every namespace is in view.
    pub namespaces: Option<Vec<String>>,
    pub selector: Option<Selector>,
    pub archive: Option<Archive>,
    /// The address of a Spark History Server.
    pub history_url: Option<String>,
    /// The folder of Spark's event logs. Without it, a private page looks where each job says, and a shared one nowhere.
    pub event_logs: Option<String>,
}

pub struct Site {
    pub scope: Scope,
    pub gate: Gate,
    pub rows: watch::Sender<Rows>,
    pub scans: Semaphore,
    pub whole_logs: Semaphore,
    pub event_logs: Semaphore,
}

impl Scope {
    pub(crate) fn has(&self, namespace: &str) -> bool {
        self.namespaces.as_ref().is_none_or(|listed| listed.iter().any(|one| one == namespace))
    }
}

impl Site {
    pub fn new(mut scope: Scope, login: Login) -> anyhow::Result<Self> {
        scope.archive = scope.archive.map(Archive::with_cache);
        Ok(Self {
            gate: Gate::new(login, &scope.jobs.client)?,
            rows: watch::Sender::new(Rows::new(scope.namespaces.as_ref().map_or(1, Vec::len))),
            scans: Semaphore::new(SCANS_AT_ONCE),
            whole_logs: Semaphore::new(WHOLE_LOGS_AT_ONCE),
            event_logs: Semaphore::new(EVENT_LOGS_AT_ONCE),
            scope,
        })
    }

    pub fn reads_event_logs(&self) -> bool {
        self.scope.event_logs.is_some() || !self.gate.is_shared()
    }

    /// Words for a failure whose details may name anyone's jobs. On a shared page, only the log gets those.
    pub fn discreet(&self, failure: &str, details: impl Display) -> String {
        if !self.gate.is_shared() {
            return format!("{failure}: {}.", format!("{details:#}").trim_end_matches('.'));
        }
        tracing::warn!(details = format!("{details:#}"), "{failure}");
        format!("{failure}. An administrator finds the cause in the page's log.")
    }
}
