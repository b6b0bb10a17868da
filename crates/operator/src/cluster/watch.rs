//! A list and watch that survives expired versions and broken or silent connections.

use std::time::Duration;

use firesteel_api::Versioned;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;

use super::error::Status;
use super::{ApiError, Class, Cluster, Path};

/// Far above etcd's limit for one object, even with every byte escaped.
const LONGEST_EVENT: usize = 64 << 20;
/// How long past its own timeout the server may take to end a watch.
const LEEWAY: Duration = Duration::from_secs(3);
/// The server counts its timeout from a little before we see the watch open.
const EARLY: Duration = Duration::from_secs(1);

pub enum WatchEvent<T> {
    /// Everything there is, as of `version`.
    Listed {
        version: u64,
        objects: Vec<T>,
    },
    Changed(T),
    Deleted(T),
    /// The watch is alive, and has delivered everything up to `version`.
    Current {
        version: u64,
    },
    /// The next call tries again, after a pause.
    Interrupted(ApiError),
}

/// `R` is read off the wire, and at once reduced to `T`, so that a large list stays small.
pub struct Watch<R, T> {
    cluster: Cluster,
    path: Path,
    timeout: Duration,
    reduce: Box<dyn Fn(R) -> T + Send + Sync>,
    version: Option<u64>,
    lists_if_cut_short: bool,
    stream: Option<Stream>,
    backoff: Backoff,
    not_before: Instant,
}

struct Stream {
    lines: BoxStream<'static, Result<String, LinesCodecError>>,
    opened: Instant,
}

#[derive(Deserialize)]
struct Line<'a, R> {
    r#type: &'a str,
    object: R,
}

impl<R: DeserializeOwned + Versioned, T> Watch<R, T> {
    pub fn new(
        cluster: Cluster,
        path: Path,
        timeout: Duration,
        reduce: impl Fn(R) -> T + Send + Sync + 'static,
    ) -> Self {
        let (reduce, backoff) = (Box::new(reduce), Backoff::default());
        let (version, stream, not_before) = (None, None, Instant::now());
        Self { cluster, path, timeout, reduce, version, lists_if_cut_short: false, stream, backoff, not_before }
    }

    /// A change of the CRD ends its watches early. Objects may then read otherwise, with no event for it.
    pub fn noticing_new_schemas(self) -> Self {
        Self { lists_if_cut_short: true, ..self }
    }

    /// Skips the list, and delivers every change after `version`.
    pub fn starting_after(self, version: u64) -> Self {
        Self { version: Some(version), ..self }
    }

    pub async fn next(&mut self) -> WatchEvent<T> {
        sleep_until(self.not_before).await;
        let result = match self.version {
            None => self.list().await,
            Some(version) => self.follow(version).await,
        };
        result.unwrap_or_else(|error| {
            self.stream = None;
            if matches!(error.class, Class::Expired | Class::NotFound) {
                self.version = None;
            }
            let pause = self.backoff.next(Duration::from_millis(100), Duration::from_secs(5));
            self.not_before = Instant::now() + pause.max(error.retry_after.unwrap_or_default());
            WatchEvent::Interrupted(error)
        })
    }

    async fn list(&mut self) -> Result<WatchEvent<T>, ApiError> {
        let (version, objects) = self.cluster.list_all(&self.path, &self.reduce).await?;
        self.version = Some(version);
        Ok(WatchEvent::Listed { version, objects })
    }

    async fn follow(&mut self, version: u64) -> Result<WatchEvent<T>, ApiError> {
        let mut stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.open(version).await?,
        };
        // Counted from the opening, so that a trickle of old events cannot keep a lagging watch alive.
        let line = timeout_at(stream.opened + self.timeout + LEEWAY, stream.lines.next()).await;
        let line = line.map_err(|_| ApiError::new(Class::Passing, "the watch went silent"))?;
        if self.lists_if_cut_short && line.is_none() && stream.opened.elapsed() + EARLY < self.timeout {
            self.version = None;
        }
        match line {
            Some(line) => {
                let event = self.read(&line.map_err(|error| ApiError::broken_stream(&error))?)?;
                self.stream = Some(stream);
                self.backoff.reset();
                Ok(event)
            }
            None if stream.opened.elapsed() < self.timeout.min(LEEWAY) / 2 => {
                Err(ApiError::new(Class::Passing, "the watch ended at once"))
            }
            None => {
                self.backoff.reset();
                Ok(WatchEvent::Current { version })
            }
        }
    }

    async fn open(&mut self, version: u64) -> Result<Stream, ApiError> {
        let path = (self.path.clone())
            .with("watch", "true")
            .with("allowWatchBookmarks", "true")
            .with("resourceVersion", &version.to_string())
            .with("timeoutSeconds", &self.timeout.as_secs().max(1).to_string());
        let bytes = self.cluster.stream(&path).await?.map_err(std::io::Error::other);
        let lines = FramedRead::new(StreamReader::new(bytes), LinesCodec::new_with_max_length(LONGEST_EVENT));
        Ok(Stream { lines: lines.boxed(), opened: Instant::now() })
    }

    fn read(&mut self, line: &str) -> Result<WatchEvent<T>, ApiError> {
        let unreadable = |error| ApiError::unreadable(&error);
        let event = match serde_json::from_str::<Line<R>>(line) {
            Ok(Line { r#type: "ADDED" | "MODIFIED", object }) => WatchEvent::Changed(self.take_in(object)),
            Ok(Line { r#type: "DELETED", object }) => WatchEvent::Deleted(self.take_in(object)),
            // The rest are rare, and their objects need not have the kind's shape.
            as_kind => match serde_json::from_str::<Line<Value>>(line).map_err(unreadable)? {
                Line { r#type: "ERROR", object } => {
                    return Err(Status::deserialize(object).map_err(unreadable)?.into());
                }
                Line { r#type: "BOOKMARK", object } => {
                    WatchEvent::Current { version: *self.version.insert(object.version()) }
                }
                _ => WatchEvent::Changed(self.take_in(as_kind.map_err(unreadable)?.object)),
            },
        };
        Ok(event)
    }

    fn take_in(&mut self, object: R) -> T {
        self.version = Some(object.version());
        (self.reduce)(object)
    }
}

/// Doubling pauses, with jitter so that jobs that failed together do not retry together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub fn next(&mut self, first: Duration, longest: Duration) -> Duration {
        let pause = first.saturating_mul(1 << self.failures.min(16)).min(longest);
        self.failures = self.failures.saturating_add(1);
        pause.mul_f64(1.0 - fastrand::f64() / 4.0)
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}
