//! A list and watch that survives expired versions, broken or silent connections, a restore of etcd, and
//! objects that cannot be read.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use firesteel_objects::Versioned;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;

use crate::backoff::Backoff;
use crate::client::{Client, JSON};
use crate::error::{ApiError, Class, Status};
use crate::list::{PAGE_LENGTH, SHRINK, give_way_after, parse};
use crate::path::Path;

/// This is far above etcd's limit for one object, even with every byte escaped.
const LONGEST_EVENT: usize = 64 << 20;
/// How long past its own timeout the server may take to end a watch.
const LEEWAY: Duration = Duration::from_secs(3);
/// The server counts its timeout from a little before we see the watch open.
const EARLY: Duration = Duration::from_secs(1);

pub enum WatchEvent<T> {
    /// Every object in the collection, as of `version`.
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
    /// The list or the watch failed. The next call of [`Watch::next`] tries again, after a pause.
    Interrupted(ApiError),
}

/// Watches one collection. Each object is parsed as `R` and at once reduced to `T`, so that a large list takes little
/// memory.
pub struct Watch<R, T> {
    client: Client,
    path: Path,
    timeout: Duration,
    reduce: Box<dyn Fn(R) -> T + Send + Sync>,
    version: Option<u64>,
    lists_if_cut_short: bool,
    lists_after_outage: bool,
    /// Whether the last stream ended other than at its timeout. If so, etcd may have been restored since.
    was_cut: bool,
    page_length: usize,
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

/// The few fields that can be parsed from any object.
#[derive(Deserialize)]
struct Outline {
    metadata: OutlineMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OutlineMetadata {
    namespace: String,
    name: String,
    resource_version: String,
}

impl<R: DeserializeOwned + Versioned, T> Watch<R, T> {
    pub fn new(client: Client, path: Path, timeout: Duration, reduce: impl Fn(R) -> T + Send + Sync + 'static) -> Self {
        let (reduce, backoff) = (Box::new(reduce), Backoff::default());
        let (version, stream, lists_if_cut_short, lists_after_outage, was_cut) = Default::default();
        let (page_length, not_before) = (PAGE_LENGTH, Instant::now());
        Self {
            client,
            path,
            timeout,
            reduce,
            version,
            lists_if_cut_short,
            lists_after_outage,
            was_cut,
            page_length,
            stream,
            backoff,
            not_before,
        }
    }

    /// Lists again whenever a watch ends early, as it does when the CRD changes. Objects may then read differently,
    /// with no event to say so.
    pub fn noticing_new_schemas(self) -> Self {
        Self { lists_if_cut_short: true, ..self }
    }

    /// Lists again after the API server was unreachable. A restore of etcd takes the API servers down, and its versions
    /// may have caught up by the time that they are back. Only a list can then tell what has changed.
    pub fn doubting_outages(self) -> Self {
        Self { lists_after_outage: true, ..self }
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
            (self.stream, self.was_cut) = (None, true);
            if matches!(error.class, Class::Expired | Class::NotFound) {
                self.version = None;
            }
            let pause = self.backoff.next(Duration::from_millis(100), Duration::from_secs(5));
            self.not_before = Instant::now() + pause.max(error.retry_after.unwrap_or_default());
            WatchEvent::Interrupted(error)
        })
    }

    pub fn into_stream(self) -> impl futures::Stream<Item = WatchEvent<T>> {
        futures::stream::unfold(self, |mut watch| async { Some((watch.next().await, watch)) })
    }

    async fn list(&mut self) -> Result<WatchEvent<T>, ApiError> {
        let (path, reduce, started) = (&self.path, &self.reduce, Instant::now());
        let pick = |object: &str| {
            let read = parse(object).ok().and_then(|read| catch_unwind(AssertUnwindSafe(|| reduce(read))).ok());
            read.map_or_else(|| pass_over(path, object).map(|_| None), |read| Ok(Some(read)))
        };
        let listed = self.client.list_pages(path, JSON, self.page_length, pick).await;
        // A page of large objects may take the server longer than we wait.
        let is_late = |error: &ApiError| error.class == Class::Transient && started.elapsed() >= self.client.deadline;
        self.page_length = match &listed {
            Err(error) if is_late(error) => self.page_length.div_ceil(SHRINK).max(SHRINK),
            Err(_) => self.page_length,
            Ok(_) => PAGE_LENGTH,
        };
        let (version, objects) = listed?;
        (self.version, self.was_cut) = (Some(version), false);
        Ok(WatchEvent::Listed { version, objects })
    }

    async fn follow(&mut self, version: u64) -> Result<WatchEvent<T>, ApiError> {
        let mut stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.reopen(version).await?,
        };
        // The limit counts from the opening, so that a trickle of old events cannot keep a lagging watch alive.
        let line = timeout_at(stream.opened + self.timeout + LEEWAY, stream.lines.next()).await;
        let line = line.map_err(|_| ApiError::new(Class::Transient, "the watch went silent"))?;
        let is_early = stream.opened.elapsed() + EARLY < self.timeout;
        self.was_cut = line.is_none() && (is_early || stream.opened.elapsed() > self.timeout + LEEWAY);
        if self.lists_if_cut_short && line.is_none() && is_early {
            self.version = None;
        }
        match line {
            Some(line) => {
                let line = line.map_err(|error| ApiError::broken_stream(&error))?;
                give_way_after(&line).await;
                let event = self.read(&line)?;
                self.stream = Some(stream);
                self.backoff.reset();
                Ok(event)
            }
            None if stream.opened.elapsed() < self.timeout.min(LEEWAY) / 2 => {
                Err(ApiError::new(Class::Transient, "the watch ended at once"))
            }
            None => {
                self.backoff.reset();
                Ok(WatchEvent::Current { version })
            }
        }
    }

    /// After a restore of etcd, our version may be in the server's future. A watch from there stays silent instead of
    /// failing, so after a broken stream the version is checked first.
    async fn reopen(&mut self, version: u64) -> Result<Stream, ApiError> {
        let opened = async {
            if self.was_cut && self.client.current_version(&self.path).await? < version {
                return Err(ApiError::new(Class::Expired, "the cluster has gone back to an earlier version"));
            }
            self.open(version).await
        };
        let opened = opened.await;
        let is_outage = |error: &ApiError| error.class == Class::Transient && error.retry_after.is_none();
        if self.lists_after_outage && opened.as_ref().is_err_and(is_outage) {
            self.version = None;
        }
        opened
    }

    async fn open(&mut self, version: u64) -> Result<Stream, ApiError> {
        let path = (self.path.clone())
            .with("watch", "true")
            .with("allowWatchBookmarks", "true")
            .with("resourceVersion", &version.to_string())
            .with("timeoutSeconds", &self.timeout.as_secs().max(1).to_string());
        let bytes = self.client.stream(&path).await?.map_err(std::io::Error::other);
        let lines = FramedRead::new(StreamReader::new(bytes), LinesCodec::new_with_max_length(LONGEST_EVENT));
        Ok(Stream { lines: lines.boxed(), opened: Instant::now() })
    }

    fn read(&mut self, line: &str) -> Result<WatchEvent<T>, ApiError> {
        let event = match serde_json::from_str::<Line<R>>(line) {
            Ok(Line { r#type: "ADDED" | "MODIFIED", object }) => self.take_in(object).map(WatchEvent::Changed),
            Ok(Line { r#type: "DELETED", object }) => self.take_in(object).map(WatchEvent::Deleted),
            _ => None,
        };
        if let Some(event) = event {
            return Ok(event);
        }
        // Other events are rare, and their objects may not parse as `R`.
        let line = serde_json::from_str::<Line<&RawValue>>(line).map_err(|error| ApiError::unreadable(&error))?;
        let metadata = match line.r#type {
            "ERROR" => return Err(parse::<Status>(line.object.get())?.into()),
            "BOOKMARK" => parse::<Outline>(line.object.get())?.metadata,
            _ => pass_over(&self.path, line.object.get())?,
        };
        Ok(WatchEvent::Current { version: *self.version.insert(metadata.resource_version.parse().unwrap_or_default()) })
    }

    fn take_in(&mut self, object: R) -> Option<T> {
        self.version = Some(object.version());
        catch_unwind(AssertUnwindSafe(|| (self.reduce)(object))).ok()
    }
}

/// Logs and skips an unreadable object, which must not stop the watch of all the others. That is safe, since nothing is
/// decided from an object's absence without a live read, and that read fails only for its own job.
fn pass_over(path: &Path, object: &str) -> Result<OutlineMetadata, ApiError> {
    let metadata = parse::<Outline>(object)?.metadata;
    let OutlineMetadata { namespace, name, .. } = &metadata;
    tracing::error!(namespace, name, resource = path.plural, "an object cannot be read, and is skipped");
    Ok(metadata)
}
