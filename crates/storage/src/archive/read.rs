//! Reads records and logs. It is safe beside a merge, and beside whatever a crash has left of one.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Cursor};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use firesteel_api::job_label_value;
use firesteel_insight::attempt::{ArchivedLog, AttemptRecord, AttemptSummary};
use flate2::bufread::MultiGzDecoder;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use jiff::civil::Date;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStoreExt};

use super::Archive;
use super::layout::{self, Tree};
use super::lines::{self, Content, Damage, LARGEST_FILE};

const DAYS_AT_ONCE: usize = 4;
const MERGED_AT_ONCE: usize = 2;
pub(super) const SMALL_CALLS_AT_ONCE: usize = 16;
/// A day is listed again if a merge takes a file away while it is read. A merge in batches may do so many times.
const MOST_LISTINGS: usize = 20;

/// Which records are wanted.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// With none, every namespace is read.
    pub namespaces: Option<Vec<String>>,
    /// The earliest time at which the attempt ended.
    pub since: Option<Timestamp>,
    /// The attempt ended before this time.
    pub until: Option<Timestamp>,
    /// With none, jobs of every name are wanted.
    pub names: BTreeSet<String>,
    pub schedule: Option<String>,
}

/// What was wanted of the attempts of one namespace that ended on one day.
pub struct Day<T> {
    pub date: Date,
    pub items: Vec<T>,
    pub damaged: Vec<Damage>,
}

type Pick<T> = Arc<dyn Fn(AttemptSummary, &str) -> Result<Option<T>, String> + Send + Sync>;

impl Query {
    pub fn in_namespace(namespace: &str) -> Self {
        Self { namespaces: Some(vec![namespace.to_owned()]), ..Self::default() }
    }

    fn wants(&self, attempt: &AttemptSummary) -> bool {
        self.since.is_none_or(|since| attempt.ended >= since)
            && self.until.is_none_or(|until| attempt.ended < until)
            && (self.names.is_empty() || self.names.contains(&attempt.name))
            && self.schedule.as_ref().is_none_or(|name| attempt.schedule.as_ref() == Some(name))
    }

    /// Whether a line is worth parsing.
    fn may_want_line(&self, line: &str) -> bool {
        (self.names.is_empty() || self.names.iter().any(|name| line.contains(name)))
            && self.schedule.iter().all(|name| line.contains(name))
    }

    /// Tells by a file's name whether it is worth reading.
    fn file_filter(&self) -> impl Fn(&Path) -> bool + use<> {
        /// A run's name starts with its schedule's, of which a long one keeps at least so much in a file's name.
        const SHARED_START: usize = 32;
        let names = HashSet::<String>::from_iter(self.names.iter().map(|name| job_label_value(name)));
        let start = String::from_iter(self.schedule.iter().flat_map(|name| name.chars().take(SHARED_START)));
        move |file| {
            layout::job_in(file).is_none_or(|job| (names.is_empty() || names.contains(job)) && job.starts_with(&start))
        }
    }
}

impl Archive {
    /// Reads the newest day first, and keeps what `pick` makes of each wanted record.
    pub async fn summaries<T: Send + 'static>(
        &self,
        query: Query,
        pick: impl Fn(AttemptSummary) -> Option<T> + Send + Sync + 'static,
    ) -> Result<BoxStream<'_, Result<Day<T>>>> {
        self.days(query, Arc::new(move |summary, _| Ok(pick(summary)))).await
    }

    /// Like [`Self::summaries`], but with the whole record of each attempt that `is_wanted_whole` picks.
    pub async fn records(
        &self,
        query: Query,
        is_wanted_whole: impl Fn(&AttemptSummary) -> bool + Send + Sync + 'static,
    ) -> Result<BoxStream<'_, Result<Day<AttemptRecord>>>> {
        let pick = move |summary, line: &str| match is_wanted_whole(&summary) {
            true => lines::parse(line).map(Some),
            false => Ok(Some(AttemptRecord { summary, ..AttemptRecord::default() })),
        };
        self.days(query, Arc::new(pick)).await
    }

    async fn days<T: Send + 'static>(&self, query: Query, pick: Pick<T>) -> Result<BoxStream<'_, Result<Day<T>>>> {
        let unreadable = || format!("cannot read the archive {}", self.location);
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            bail!("the archive {} does not exist; give --archive the operator's folder or URL", folder.display());
        }
        let namespaces = match &query.namespaces {
            Some(namespaces) => namespaces.clone(),
            None => self.recorded_namespaces().await?,
        };
        let (first, last) = (query.since.map(layout::date_of), query.until.map(layout::date_of));
        let days_of = |namespace: String| async move {
            let dates = self.dates(Tree::Records, &namespace).await?.into_iter();
            let wanted = dates.filter(|date| Some(*date) >= first && last.is_none_or(|last| *date <= last));
            anyhow::Ok(Vec::from_iter(wanted.map(|date| (date, namespace.clone()))))
        };
        let listed = stream::iter(namespaces).map(days_of).buffered(SMALL_CALLS_AT_ONCE);
        let mut days: Vec<_> = listed.try_concat().await.with_context(unreadable)?;
        days.sort_by(|one, other| other.cmp(one));
        let query = Arc::new(query);
        let read = move |(date, namespace): (Date, String)| {
            let (query, pick) = (query.clone(), pick.clone());
            async move { self.day(&namespace, date, query, pick).await.with_context(unreadable) }
        };
        Ok(stream::iter(days).map(read).buffered(DAYS_AT_ONCE).boxed())
    }

    async fn day<T: Send + 'static>(
        &self,
        namespace: &str,
        date: Date,
        query: Arc<Query>,
        pick: Pick<T>,
    ) -> Result<Day<T>> {
        let (folder, hasher) = (self.day_folder(Tree::Records, namespace, date), RandomState::new());
        let (mut day, mut read, mut seen) =
            (Day { date, items: Vec::new(), damaged: Vec::new() }, HashSet::new(), HashSet::new());
        let may_be_wanted = query.file_filter();
        for _ in 0..MOST_LISTINGS {
            let mut files = self.list_records(&folder).await?;
            files.retain(|file| may_be_wanted(&file.location) && read.insert(file.location.clone()));
            let (merged, single): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|file| layout::is_merged(&file.location));
            let read_file = |file: ObjectMeta| {
                let (query, pick, hasher) = (query.clone(), pick.clone(), hasher.clone());
                let (earliest, namespace) = (self.earliest.get(namespace).copied(), namespace.to_owned());
                let of_line = move |line: &str| {
                    if !query.may_want_line(line) {
                        return Ok(None);
                    }
                    let summary = lines::summary_in(&namespace, line)?;
                    let key = hasher.hash_one((&summary.uid, summary.attempt));
                    let is_wanted = query.wants(&summary) && summary.created >= earliest;
                    Ok(if is_wanted { pick(summary, line)?.map(|item| (key, item)) } else { None })
                };
                async move { self.read_listed(&file, of_line).await }
            };
            let merged = stream::iter(merged).map(&read_file).buffered(MERGED_AT_ONCE);
            let mut contents = merged.chain(stream::iter(single).map(&read_file).buffered(SMALL_CALLS_AT_ONCE));
            let mut is_outdated = false;
            while let Some(content) = contents.try_next().await? {
                match content {
                    // A record is in two files from when a merge has written it until it has deleted the old one.
                    Content::Lines(lines) => {
                        day.items.extend(lines.into_iter().filter_map(|(key, item)| seen.insert(key).then_some(item)));
                    }
                    Content::Damaged(damage) => day.damaged.push(damage),
                    Content::Gone => is_outdated = true,
                }
            }
            if !is_outdated {
                return Ok(day);
            }
        }
        bail!("the files of {date} keep changing, as they do during a merge; try again")
    }

    /// The lines of a log, as bytes.
    pub async fn log(&self, attempt: &AttemptSummary, log: &ArchivedLog) -> Result<impl BufRead + use<>> {
        let file = Path::parse(format!("{}/{}", self.root, log.path)).ok();
        // Whoever may read a namespace's records must not be led to another's logs.
        let file = file.filter(|file| file.prefix_matches(&self.namespace_folder(Tree::Logs, &attempt.namespace)));
        let file = file.context("the record names a log outside its namespace's folder")?;
        let unreadable = || format!("cannot read {}", self.name_of(&file));
        let found = self.store.get(&file).await.with_context(unreadable)?;
        ensure!(found.meta.size <= LARGEST_FILE, "{}: it is larger than {} MiB", unreadable(), LARGEST_FILE >> 20);
        Ok(BufReader::new(MultiGzDecoder::new(Cursor::new(found.bytes().await.with_context(unreadable)?))))
    }

    /// The namespaces that have records.
    pub async fn recorded_namespaces(&self) -> Result<Vec<String>> {
        self.namespaces(Tree::Records).await.with_context(|| format!("cannot read the archive {}", self.location))
    }

    pub(super) async fn namespaces(&self, tree: Tree) -> Result<Vec<String>> {
        let folders = self.store.list_with_delimiter(Some(&self.tree(tree))).await?.common_prefixes;
        Ok(folders.iter().filter_map(layout::namespace_of).map(str::to_owned).collect())
    }

    pub(super) async fn dates(&self, tree: Tree, namespace: &str) -> Result<Vec<Date>> {
        let listed = self.store.list_with_delimiter(Some(&self.namespace_folder(tree, namespace))).await?;
        Ok(listed.common_prefixes.iter().filter_map(layout::date_in).collect())
    }

    pub(super) async fn record_files(&self, folder: &Path) -> Result<Vec<Path>> {
        Ok(self.list_records(folder).await?.into_iter().map(|file| file.location).collect())
    }

    async fn list_records(&self, folder: &Path) -> Result<Vec<ObjectMeta>> {
        let mut files: Vec<_> = self.store.list(Some(folder)).try_collect().await?;
        files.retain(|file| layout::holds_records(&file.location));
        files.sort_by(|one, other| one.location.cmp(&other.location));
        Ok(files)
    }
}
