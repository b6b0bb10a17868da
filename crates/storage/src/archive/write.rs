//! Writes an attempt's record and logs. Writing twice is harmless, and never replaces a record by a poorer one.

use std::io::Write;

use anyhow::Result;
use firesteel_insight::attempt::{ArchivedLog, AttemptRecord, AttemptSummary};
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use object_store::path::Path;
use object_store::{Error, ObjectStoreExt, PutMode, PutPayload};

use super::Archive;
use super::layout::{self, Tree};
use super::lines::{self, Content};
use super::log::LogFile;

/// How far the times of two records of one attempt may be from its start and its end.
const TIME_MARGIN: SignedDuration = SignedDuration::from_hours(1);

/// A record and its logs, ready to be written.
pub struct Entry {
    summary: AttemptSummary,
    line: PutPayload,
    /// The logs that are still to be written.
    logs: Vec<(Path, LogFile)>,
}

/// Where the archive has a record of an attempt, and what that lacks.
struct Found {
    file: Path,
    /// This is `None` for a file that is damaged.
    summary: Option<AttemptSummary>,
}

impl Entry {
    /// The memory that the entry takes, apart from its logs.
    pub fn bytes(&self) -> usize {
        const BESIDES: usize = 2 << 10;
        self.line.content_length() + BESIDES
    }
}

impl Archive {
    /// Names the logs in the record. `executor_logs` are in the order of its failed executors.
    pub fn entry(
        &self,
        mut record: AttemptRecord,
        driver_log: Option<LogFile>,
        executor_logs: Vec<Option<LogFile>>,
    ) -> Result<Entry> {
        let mut logs = Vec::new();
        let mut place = |pod: &str, log: LogFile| {
            let file = self.log_file(&record.summary, pod, log.content());
            let named =
                ArchivedLog { path: self.below_root(&file), bytes: log.bytes, whole: log.gap.is_none(), gap: log.gap };
            logs.push((file, log));
            named
        };
        record.log = driver_log.map(|log| place("driver", log));
        for (failed, log) in record.failed_executors.iter_mut().zip(executor_logs) {
            let pod = format!("executor-{}", failed.executor.id.unwrap_or(0));
            failed.log = log.map(|log| place(&pod, log));
        }
        let mut line = GzEncoder::new(Vec::new(), Compression::fast());
        line.write_all(&serde_json::to_vec(&record)?)?;
        line.write_all(b"\n")?;
        // Only the fields that place and rank a record are kept, since many may wait for the store.
        let summary = AttemptSummary { labels: Default::default(), message: String::new(), ..record.summary };
        Ok(Entry { summary, line: line.finish()?.into(), logs })
    }

    /// `may_exist` says that another process may have written the record, perhaps with another end or long ago.
    pub async fn write(&self, entry: &mut Entry, may_exist: bool) -> Result<()> {
        let own = self.record_file(&entry.summary, layout::date_of(entry.summary.ended));
        let mut found = if may_exist { self.find(&entry.summary).await? } else { None };
        if found.is_none() {
            self.write_logs(entry).await?;
            match self.store.put_opts(&own, entry.line.clone(), PutMode::Create.into()).await {
                Err(Error::AlreadyExists { .. }) => found = self.find_in(own.clone(), &entry.summary).await?,
                // Some stores that copy S3 have no conditional writes.
                Err(Error::NotImplemented { .. } | Error::NotSupported { .. }) => {}
                created => return Ok(created.map(drop)?),
            }
        }
        let Found { file, summary } = found.unwrap_or(Found { file: own, summary: None });
        // A merged file is never rewritten, and a second record beside it would count twice.
        if !layout::is_merged(&file) && summary.is_none_or(|old| entry.summary.is_richer_than(&old)) {
            self.write_logs(entry).await?;
            self.store.put(&file, entry.line.clone()).await?;
        }
        Ok(())
    }

    /// The logs go first, so that no record names a log that is not there.
    async fn write_logs(&self, entry: &mut Entry) -> Result<()> {
        self.make_folder().await?;
        while let Some((file, log)) = entry.logs.last() {
            self.store.put(file, log.payload()).await?;
            entry.logs.pop();
        }
        Ok(())
    }

    /// Logs may hold secrets, so a folder that we make is closed to the machine's other users.
    pub async fn make_folder(&self) -> Result<()> {
        if let Some(folder) = &self.folder {
            tokio::fs::DirBuilder::new().recursive(true).mode(0o750).create(folder).await?;
        }
        Ok(())
    }

    /// A record is filed under the day on which its writer took the attempt to have ended, and writers may know
    /// different things. So every day of the attempt is searched.
    async fn find(&self, attempt: &AttemptSummary) -> Result<Option<Found>> {
        let day_of = |time: Timestamp, margin| layout::date_of(time.checked_add(margin).unwrap_or(time));
        let start = attempt.started.unwrap_or(attempt.ended).min(attempt.ended);
        let days = day_of(start, -TIME_MARGIN)..=day_of(attempt.ended, TIME_MARGIN);
        let mut dates = self.dates(Tree::Records, &attempt.namespace).await?;
        dates.retain(|date| days.contains(date));
        dates.sort();
        for date in dates.into_iter().rev() {
            // A merge writes before it deletes, so a record that is no longer single is merged by now.
            if let Some(found) = self.find_in(self.record_file(attempt, date), attempt).await? {
                return Ok(Some(found));
            }
            for file in self.merged_files(&attempt.namespace, date).await? {
                if let Some(found) = self.find_in(file, attempt).await?.filter(|found| found.summary.is_some()) {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    async fn merged_files(&self, namespace: &str, date: Date) -> Result<Vec<Path>> {
        // Today is not merged yet, and may take many requests to list.
        if date >= layout::date_of(Timestamp::now()) {
            return Ok(Vec::new());
        }
        let files = self.record_files(&self.day_folder(Tree::Records, namespace, date)).await?;
        Ok(files.into_iter().filter(layout::is_merged).collect())
    }

    async fn find_in(&self, file: Path, attempt: &AttemptSummary) -> Result<Option<Found>> {
        let (uid, number) = (attempt.uid.clone(), attempt.attempt);
        let pick = move |line: &str| match line.contains(&uid) {
            // A record of a later format cannot be ranked, so it counts as lacking nothing.
            true => Ok(Some(lines::summary(line).unwrap_or(AttemptSummary {
                uid: uid.clone(),
                attempt: number,
                ..Default::default()
            }))
            .filter(|found| (&found.uid, found.attempt) == (&uid, number))),
            false => Ok(None),
        };
        Ok(match self.read_lines(&file, pick).await? {
            Content::Lines(mut found) => found.pop().map(|summary| Found { file, summary: Some(summary) }),
            Content::Damaged(_) => Some(Found { file, summary: None }),
            Content::Gone => None,
        })
    }
}
