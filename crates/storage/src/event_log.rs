//! Finds Spark's event logs on this machine or in an object store, and replays them.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use firesteel_insight::sizing::{Replay, RunSummary};
use firesteel_spark::event_log::{self, Event, FileEnd, LogError, layout};
use futures::future::try_join_all;
use jiff::Timestamp;
use object_store::buffered::BufReader;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use rustix::fs::{Mode, OFlags, openat};
use tokio::runtime::Handle;
use tokio_util::io::SyncIoBridge;
use tokio_util::sync::CancellationToken;

use crate::stores;

/// An object is read in ranges of this size, each of which is tried again if it fails.
const RANGE_BYTES: usize = 8 << 20;
const AZURE_DOMAINS: [&str; 4] =
    [".core.windows.net", ".core.chinacloudapi.cn", ".core.usgovcloudapi.net", ".fabric.microsoft.com"];

/// A file or a folder, which need not exist.
#[derive(Clone)]
pub struct Location {
    /// The location as the user would write it.
    shown: String,
    place: Place,
    /// How many of the last steps of a path on disk a tenant has made, if tenants write here. None may be a link.
    tenants_steps: Option<usize>,
}

#[derive(Clone)]
enum Place {
    Disk(PathBuf),
    Store(Arc<dyn ObjectStore>, Path),
}

pub struct EventLog {
    shown: String,
    files: Vec<LogFile>,
    lacks_events: bool,
}

struct LogFile {
    location: Location,
    /// Only a file in a store has this.
    object: Option<ObjectMeta>,
}

/// The job that a log must say that it is of. Anyone can give a job the application id of another.
pub struct Owner {
    pub namespace: String,
    pub driver: String,
    /// A namespace and a pod may have had these names before.
    pub earliest: Option<Timestamp>,
}

/// The error of a log that has not shown itself to be its owner's. Nothing in it is for a visitor of the shared page.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotItsLog(pub String);

impl Location {
    /// Takes a path or a URL, with credentials from the environment. It makes no request yet.
    pub fn new(location: &str) -> Result<Self> {
        let place = match stores::on_this_machine(location) {
            Some(path) => Place::Disk(path.into()),
            None => stores::open(location, &stores::environment()).map(|(store, path)| Place::Store(store, path))?,
        };
        Ok(Self { shown: location.trim_end_matches('/').to_owned(), place, tenants_steps: None })
    }

    /// Like [`Self::new`], for what a job's manifest names. An Azure URL has its own host, which would get the reader's token.
    pub fn named_by_job(location: &str) -> Result<Self> {
        let url = url::Url::parse(location)
            .ok()
            .filter(|url| url.scheme().starts_with("abfs") || url.scheme().starts_with("wasb"));
        let is_azures = |host: &str| !host.contains('.') || AZURE_DOMAINS.iter().any(|domain| host.ends_with(domain));
        ensure!(
            url.as_ref().and_then(url::Url::host_str).is_none_or(is_azures),
            "its host is not one of Azure's, and would be sent your credentials; if you trust it, give it as --event-log-dir"
        );
        Self::new(location)
    }

    fn join(&self, name: &str) -> Self {
        let place = match &self.place {
            Place::Disk(path) => Place::Disk(path.join(name)),
            Place::Store(store, path) => Place::Store(store.clone(), path.clone().join(name)),
        };
        Self {
            shown: format!("{}/{name}", self.shown),
            place,
            tenants_steps: self.tenants_steps.map(|steps| steps + 1),
        }
    }

    /// Follows no link below this folder, where a tenant's link could lead to what only the reader may read.
    pub fn without_links(self) -> Self {
        Self { tenants_steps: Some(0), ..self }
    }

    /// Opens step by step, since a tenant could swap a folder for a link after any check.
    fn open_on_disk(&self, path: &std::path::Path) -> io::Result<File> {
        let Some(steps) = self.tenants_steps else { return File::open(path) };
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let names = Vec::from_iter(path.iter().rev().take(steps));
        let folder = File::open(path.ancestors().nth(steps).unwrap_or(path))?;
        names.into_iter().rev().try_fold(folder, |folder, name| Ok(openat(folder, name, flags, Mode::empty())?.into()))
    }

    async fn metadata(&self, path: &std::path::Path) -> io::Result<Metadata> {
        if self.tenants_steps.is_some() {
            tokio::fs::symlink_metadata(path).await
        } else {
            tokio::fs::metadata(path).await
        }
    }

    fn name(&self) -> &str {
        self.shown.rsplit('/').next().unwrap_or_default()
    }

    /// The file here, if there is one. A pipe would keep its reader waiting, so it counts only if the user named it.
    async fn file(self, is_named: bool) -> Result<Option<LogFile>> {
        let found = match &self.place {
            Place::Disk(path) => match self.metadata(path).await {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                found => found
                    .map(|it| (it.is_file() || (is_named && !it.is_dir())).then_some(None))
                    .map_err(anyhow::Error::from),
            },
            Place::Store(store, path) => match store.head(path).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                // Some stores show a folder as an empty object.
                found => found.map(|it| (it.size > 0).then_some(Some(it))).map_err(anyhow::Error::from),
            },
        };
        // A store's error repeats its own causes.
        let found = found.map_err(|error| anyhow!("cannot read {}: {error}", self.shown))?;
        Ok(found.map(|object| LogFile { location: self, object }))
    }

    /// The files in this folder, which are none if there is no such folder.
    async fn files(&self) -> Result<Vec<LogFile>> {
        let mut files = Vec::new();
        match &self.place {
            Place::Disk(path) if !self.metadata(path).await.is_ok_and(|it| it.is_dir()) => {}
            Place::Disk(path) => {
                let mut entries = tokio::fs::read_dir(path).await?;
                while let Some(entry) = entries.next_entry().await? {
                    files.extend(self.join(&entry.file_name().to_string_lossy()).file(false).await?);
                }
            }
            Place::Store(store, path) => {
                let objects = store.list_with_delimiter(Some(path)).await?.objects.into_iter();
                let file = |object: ObjectMeta| {
                    Some(LogFile { location: self.join(object.location.filename()?), object: Some(object) })
                };
                files.extend(objects.filter_map(file));
            }
        }
        Ok(files)
    }

    async fn rolling_log(&self) -> Result<Option<EventLog>> {
        let files = self.files().await.map_err(|error| anyhow!("cannot list {}: {error}", self.shown))?;
        let layout::Rolled { files, lacks_events } = layout::rolled(files, |file| file.location.name());
        Ok((!files.is_empty()).then(|| EventLog { shown: self.shown.clone(), files, lacks_events }))
    }

    /// The log that is this file or this folder.
    pub async fn log(&self) -> Result<EventLog> {
        if let Some(file) = self.clone().file(true).await? {
            return Ok(file.into());
        }
        self.rolling_log().await?.with_context(|| {
            format!(
                "there is no event log of one application at {}; give its file, or its folder {}ID once that has events",
                self.shown,
                layout::ROLLING_PREFIX
            )
        })
    }

    /// The log of an application in this folder of many. Each name that it may have is tried, since such a folder can
    /// be too large to list.
    pub async fn log_of(&self, application_id: &str) -> Result<EventLog> {
        if let Some(log) = self.join(&layout::rolling_folder(application_id)).rolling_log().await? {
            return Ok(log);
        }
        let files = try_join_all(layout::single_files(application_id).iter().map(|name| self.join(name).file(false)));
        let absent = || NotItsLog(format!("{} has no event log of {application_id}", self.shown));
        Ok(files.await?.into_iter().flatten().next().ok_or_else(absent)?.into())
    }
}

impl From<LogFile> for EventLog {
    fn from(file: LogFile) -> Self {
        Self { shown: file.location.shown.clone(), files: vec![file], lacks_events: false }
    }
}

impl Owner {
    /// Whether the log is this owner's, as soon as it has said.
    fn owns(&self, replay: &Replay) -> Option<bool> {
        let identity = replay.identity()?;
        let has_names =
            identity.namespace.as_ref() == Some(&self.namespace) && identity.driver.as_ref() == Some(&self.driver);
        match self.earliest.filter(|_| has_names) {
            Some(earliest) => Some(replay.started()? >= earliest),
            None => Some(has_names),
        }
    }
}

impl EventLog {
    pub fn has_several_files(&self) -> bool {
        self.files.len() > 1
    }

    /// Reads the log on a thread of its own, which stops soon if this future is dropped.
    pub async fn summary(self, owner: Option<Owner>) -> Result<RunSummary> {
        let (runtime, given_up) = (Handle::current(), CancellationToken::new());
        let _guard = given_up.clone().drop_guard();
        let read = move || {
            let mut replay = Replay::default();
            let replayed = self.replay(&mut replay, owner.as_ref(), &runtime, &given_up);
            match (replayed, owner.filter(|owner| owner.owns(&replay) != Some(true))) {
                (Err(error), Some(_)) => bail!(NotItsLog(format!("{error:#}"))),
                (Ok(()), Some(Owner { namespace, driver, .. })) => {
                    bail!(NotItsLog(format!(
                        "{} does not say that it is of the driver {driver} in {namespace}",
                        self.shown
                    )))
                }
                (replayed, None) => replayed?,
            }
            replay.finish().map_err(|problem| anyhow!("{} {problem}", self.shown))
        };
        tokio::task::spawn_blocking(read).await?
    }

    fn replay(
        &self,
        replay: &mut Replay,
        owner: Option<&Owner>,
        runtime: &Handle,
        given_up: &CancellationToken,
    ) -> Result<()> {
        if self.lacks_events {
            replay.note_missing_events();
        }
        for (index, file) in self.files.iter().enumerate() {
            let take = |event: Event| {
                replay.take(event);
                let is_anothers = owner.is_some_and(|owner| owner.owns(replay) == Some(false));
                if is_anothers { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let source = file.open(runtime).map(|source| Stoppable { source, given_up }).map_err(LogError::Unreadable);
            let end = source.and_then(|source| event_log::read(file.location.name(), source, take));
            match end.map_err(|error| anyhow!("{} {error}", file.location.shown))? {
                FileEnd::Stopped => break,
                FileEnd::CutShort if index + 1 < self.files.len() => replay.note_missing_events(),
                FileEnd::CutShort | FileEnd::Whole => {}
            }
        }
        Ok(())
    }
}

impl LogFile {
    fn open(&self, runtime: &Handle) -> io::Result<Box<dyn Read + Send>> {
        match (&self.location.place, &self.object) {
            (Place::Store(store, _), Some(object)) => {
                let ranges = BufReader::with_capacity(store.clone(), object, RANGE_BYTES);
                Ok(Box::new(SyncIoBridge::new_with_handle(ranges, runtime.clone())))
            }
            (Place::Disk(path), _) => Ok(Box::new(self.location.open_on_disk(path)?)),
            (Place::Store(..), None) => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

struct Stoppable<'a> {
    source: Box<dyn Read + Send>,
    given_up: &'a CancellationToken,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.given_up.is_cancelled() {
            return Err(io::Error::other("nobody waits for it any more"));
        }
        // A connection that breaks must not pass for a log that was cut short.
        self.source.read(buffer).map_err(io::Error::other)
    }
}
