//! Merges finished days into few files, and removes the days past the retention.
//!
//! Either may be cut off at any point. A merge writes a record's new file before it deletes the old one, readers skip
//! a record that they have seen, and the next merge deletes what is left over.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use object_store::path::Path;
use object_store::{Error, ObjectStoreExt};

use super::Archive;
use super::layout::{self, Tree};
use super::lines::{self, Content, Damage, RecordKey};
use super::read::SMALL_CALLS_AT_ONCE;

/// A day is finished once its last records have had this long to arrive.
const SETTLING: SignedDuration = SignedDuration::from_hours(1);
/// A merged file is closed at either limit, so that merging and reading take little memory.
const RECORDS_IN_A_FILE: usize = 10_000;
const BYTES_IN_A_FILE: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct Tidied {
    pub merged_days: usize,
    pub removed_days: usize,
    pub damaged: Vec<Damage>,
    /// What failed. One namespace's trouble does not keep the others from being tidied.
    pub errors: Vec<anyhow::Error>,
}

/// The records that are on their way into one merged file, and the files that they come from.
struct Batch {
    content: GzEncoder<Vec<u8>>,
    records: usize,
    sources: Vec<Path>,
}

impl Batch {
    fn new() -> Self {
        Self { content: GzEncoder::new(Vec::new(), Compression::default()), records: 0, sources: Vec::new() }
    }
}

impl Archive {
    /// With a `retention`, removes each day whose every attempt ended longer ago than that.
    pub async fn tidy(&self, now: Timestamp, retention: Option<SignedDuration>) -> Tidied {
        let before = |age| now.checked_sub(age).map_or(Date::MIN, layout::date_of);
        let mut tidied = Tidied::default();
        if let Some(retention) = retention {
            // The records go first, so that none names a log that is not there.
            for tree in [Tree::Records, Tree::Logs] {
                if tidied.errors.is_empty() {
                    self.remove_days(tree, before(retention), &mut tidied).await;
                }
            }
        }
        let namespaces = self.namespaces(Tree::Records).await.map_err(|error| tidied.errors.push(error));
        for namespace in namespaces.unwrap_or_default() {
            let merged = self.merge_days(&namespace, before(SETTLING), &mut tidied).await;
            tidied.errors.extend(merged.err());
        }
        tidied
    }

    async fn remove_days(&self, tree: Tree, first_kept: Date, tidied: &mut Tidied) {
        let namespaces = self.namespaces(tree).await.map_err(|error| tidied.errors.push(error));
        for namespace in namespaces.unwrap_or_default() {
            let removed = async {
                for date in self.dates(tree, &namespace).await?.into_iter().filter(|date| *date < first_kept) {
                    self.remove_folder(&self.day_folder(tree, &namespace, date)).await?;
                    tidied.removed_days += usize::from(tree == Tree::Records);
                }
                anyhow::Ok(())
            };
            let error = removed.await.err();
            tidied.errors.extend(error);
        }
    }

    async fn remove_folder(&self, folder: &Path) -> Result<()> {
        match &self.folder {
            Some(root) => Ok(tokio::fs::remove_dir_all(root.join(self.below_root(folder))).await?),
            None => self.remove(self.store.list(Some(folder)).map_ok(|file| file.location).try_collect().await?).await,
        }
    }

    async fn remove(&self, files: Vec<Path>) -> Result<()> {
        let mut results = self.store.delete_stream(stream::iter(files).map(Ok).boxed());
        while let Some(result) = results.next().await {
            if !matches!(result, Err(Error::NotFound { .. })) {
                result?;
            }
        }
        Ok(())
    }

    async fn merge_days(&self, namespace: &str, first_unfinished: Date, tidied: &mut Tidied) -> Result<()> {
        // One listing of the namespace takes far fewer requests than one for each of its days.
        let mut files = self.store.list(Some(&self.namespace_folder(Tree::Records, namespace)));
        let mut days = BTreeMap::<Date, (usize, bool)>::new();
        while let Some(file) = files.try_next().await? {
            let date =
                file.location.parent().as_ref().and_then(layout::date_in).filter(|date| *date < first_unfinished);
            if let Some(date) = date.filter(|_| layout::holds_records(&file.location)) {
                let (count, has_single) = days.entry(date).or_default();
                (*count, *has_single) = (*count + 1, *has_single || !layout::is_merged(&file.location));
            }
        }
        for (date, _) in days.into_iter().filter(|(_, (count, has_single))| *count > 1 && *has_single) {
            self.merge_day(namespace, date, tidied).await?;
        }
        Ok(())
    }

    /// Lines are copied as they are, so that fields of a later release survive. A damaged file is left alone.
    async fn merge_day(&self, namespace: &str, date: Date, tidied: &mut Tidied) -> Result<()> {
        let folder = &self.day_folder(Tree::Records, namespace, date);
        let keys = || {
            let namespace = namespace.to_owned();
            move |line: &str| lines::summary_in(&namespace, line).map(|summary| (summary.uid, summary.attempt))
        };
        let (merged, single): (Vec<_>, Vec<_>) =
            self.record_files(folder).await?.into_iter().partition(layout::is_merged);
        let mut seen = HashSet::<RecordKey>::new();
        for file in merged {
            let key_of = keys();
            match self.read_lines(&file, move |line| key_of(line).map(Some)).await? {
                Content::Lines(keys) => seen.extend(keys),
                Content::Damaged(damage) => tidied.damaged.push(damage),
                Content::Gone => {}
            }
        }
        let read = |file: Path| async move {
            let key_of = keys();
            let content = self.read_lines(&file, move |line| Ok(Some((key_of(line)?, line.to_owned())))).await?;
            anyhow::Ok((file, content))
        };
        let (mut contents, mut batch) = (stream::iter(single).map(read).buffered(SMALL_CALLS_AT_ONCE), Batch::new());
        let mut has_merged = false;
        while let Some((file, content)) = contents.try_next().await? {
            match content {
                Content::Lines(lines) => {
                    for (_, line) in lines.into_iter().filter(|(key, _)| seen.insert(key.clone())) {
                        batch.content.write_all((line + "\n").as_bytes())?;
                        batch.records += 1;
                    }
                    batch.sources.push(file);
                    has_merged = true;
                }
                Content::Damaged(damage) => tidied.damaged.push(damage),
                Content::Gone => {}
            }
            if batch.records >= RECORDS_IN_A_FILE || batch.content.get_ref().len() >= BYTES_IN_A_FILE {
                self.finish(folder, std::mem::replace(&mut batch, Batch::new())).await?;
            }
        }
        tidied.merged_days += usize::from(has_merged);
        self.finish(folder, batch).await
    }

    async fn finish(&self, folder: &Path, batch: Batch) -> Result<()> {
        if batch.records > 0 {
            let content = batch.content.finish()?;
            self.store.put(&layout::merged_file(folder, &content), content.into()).await?;
        }
        self.remove(batch.sources).await
    }
}
