//! Holds records until the store has taken them. It lasts as long as the process, and so through a loss of leadership.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use firesteel_client::Backoff;
use firesteel_storage::archive::{Archive, Entry, LogBudget};
use tokio::sync::{Notify, Semaphore};

use crate::metrics::ArchiveMetrics;

const MOST_RECORDS: usize = 10_000;
const RECORD_BYTES: usize = 64 << 20;
const LOG_BYTES: usize = 64 << 20;
const WRITES_AT_ONCE: usize = 16;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A store that takes longer than this counts as in trouble, though it has given no error.
const SLOW: Duration = Duration::from_secs(10);

pub struct Queue {
    pub archive: Archive,
    pub log_budget: LogBudget,
    metrics: ArchiveMetrics,
    writes: Semaphore,
    waiting: Mutex<Waiting>,
    is_empty: Notify,
}

#[derive(Default)]
struct Waiting {
    /// When each record was asked for, by a number that counts up.
    since: BTreeMap<u64, Instant>,
    next: u64,
    bytes: usize,
    /// The latest write failed.
    is_failing: bool,
}

/// A record's place in the queue, from when its attempt is closed until it is written.
pub struct Place {
    queue: Arc<Queue>,
    number: u64,
    bytes: usize,
}

/// How far one record has come. The controller asks this, and `wake` is called whenever it changes.
pub struct Filing {
    delayed: OnceLock<()>,
    written: OnceLock<()>,
    wake: Box<dyn Fn() + Send + Sync>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Pending,
    /// The store has failed to take the record, or is slow to.
    Delayed,
    Written,
}

impl Filing {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { delayed: OnceLock::new(), written: OnceLock::new(), wake: Box::new(wake) })
    }

    pub fn progress(&self) -> Progress {
        match (self.written.get(), self.delayed.get()) {
            (Some(()), _) => Progress::Written,
            (_, Some(())) => Progress::Delayed,
            _ => Progress::Pending,
        }
    }

    fn reach(&self, step: &OnceLock<()>) {
        if step.set(()).is_ok() {
            (self.wake)();
        }
    }
}

impl Queue {
    pub fn new(archive: Archive, metrics: ArchiveMetrics) -> Arc<Self> {
        let (log_budget, writes) = (LogBudget::new(LOG_BYTES), Semaphore::new(WRITES_AT_ONCE));
        Arc::new(Self { archive, log_budget, metrics, writes, waiting: Mutex::default(), is_empty: Notify::new() })
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns nothing while the queue is full.
    pub fn reserve(self: &Arc<Self>) -> Option<Place> {
        let mut waiting = self.waiting();
        if waiting.since.len() >= MOST_RECORDS || waiting.bytes >= RECORD_BYTES {
            return None;
        }
        let number = waiting.next;
        waiting.next += 1;
        waiting.since.insert(number, Instant::now());
        Some(Place { queue: self.clone(), number, bytes: 0 })
    }

    pub fn metrics(&self) -> &ArchiveMetrics {
        &self.metrics
    }

    /// Brings the gauges up to date, for a scrape.
    pub fn measure(&self) {
        let waiting = self.waiting();
        self.metrics.waiting.set(waiting.since.len() as f64);
        self.metrics.oldest_wait.set(waiting.since.values().next().map_or(0.0, |since| since.elapsed().as_secs_f64()));
    }

    /// Waits until every record is written, for at most `patience`. Returns how many are not.
    pub async fn drain(&self, patience: Duration) -> usize {
        let emptied = async {
            while let (emptied, false) = (self.is_empty.notified(), { self.waiting().since.is_empty() }) {
                emptied.await;
            }
        };
        let _ = tokio::time::timeout(patience, emptied).await;
        self.waiting().since.len()
    }

    /// Logs the start and the end of an outage, and not each failed write.
    fn note_result(&self, result: &anyhow::Result<()>) {
        let was_failing = std::mem::replace(&mut self.waiting().is_failing, result.is_err());
        let archive = self.archive.location();
        match result {
            Err(error) if !was_failing => {
                tracing::warn!(archive, "cannot write to the archive, and keeps trying: {error:#}")
            }
            Ok(()) if was_failing => tracing::info!(archive, "the archive is working"),
            _ => {}
        }
        if result.is_ok() { self.metrics.written.inc() } else { self.metrics.write_errors.inc() }
    }
}

impl Place {
    /// Writes the entry, however many tries that takes.
    pub async fn write(mut self, mut entry: Entry, mut may_exist: bool, filing: &Filing) {
        self.bytes = entry.bytes();
        self.queue.waiting().bytes += self.bytes;
        let (queue, mut backoff) = (&self.queue, Backoff::default());
        let writing = async {
            loop {
                let result = {
                    let _turn = queue.writes.acquire().await;
                    queue.archive.write(&mut entry, may_exist).await
                };
                queue.note_result(&result);
                if result.is_ok() {
                    return;
                }
                filing.reach(&filing.delayed);
                // By the next try, a successor may have written the record, and even merged it.
                may_exist = true;
                tokio::time::sleep(backoff.next(Duration::from_millis(500), LONGEST_PAUSE)).await;
            }
        };
        let mut writing = std::pin::pin!(writing);
        if tokio::time::timeout(SLOW, &mut writing).await.is_err() {
            filing.reach(&filing.delayed);
            writing.await;
        }
        filing.reach(&filing.written);
    }

    /// Gives up a record that cannot be made. Its job must not wait for it for ever.
    pub fn abandon(self, filing: &Filing) {
        self.queue.metrics.dropped.inc();
        filing.reach(&filing.written);
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut waiting = self.queue.waiting();
        waiting.since.remove(&self.number);
        waiting.bytes -= self.bytes;
        if waiting.since.is_empty() {
            self.queue.is_empty.notify_waiters();
        }
    }
}
