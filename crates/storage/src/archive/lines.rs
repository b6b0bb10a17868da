//! Reads the lines of one file of records.

use std::io::{BufRead, BufReader, Read};

use firesteel_insight::attempt::{AttemptSummary, FORMAT};
use flate2::bufread::MultiGzDecoder;
use object_store::path::Path;
use object_store::{Error, ObjectStoreExt};
use serde::Deserialize;
use tokio_util::bytes::Bytes;

use super::Archive;

/// These are far above what the operator writes, so a larger file or line is not one of ours.
pub(super) const LARGEST_FILE: u64 = 64 << 20;
const LONGEST_LINE: u64 = 4 << 20;
const READ_BUFFER: usize = 64 << 10;

/// A file that cannot be read. None of its records is used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub file: String,
    pub problem: String,
}

pub(super) enum Content<T> {
    Lines(Vec<T>),
    Damaged(Damage),
    /// The file has been merged or removed since it was listed.
    Gone,
}

/// An attempt's job's UID and its number.
pub(super) type RecordKey = (String, i64);

impl std::fmt::Display for Damage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is skipped, since {}", self.file, self.problem)
    }
}

impl Archive {
    /// Reads a file, and keeps what `pick` makes of each line. An error from `pick` spoils the file.
    pub(super) async fn read_lines<T: Send + 'static>(
        &self,
        file: &Path,
        pick: impl Fn(&str) -> Result<Option<T>, String> + Send + 'static,
    ) -> Result<Content<T>, Error> {
        match self.fetch(file).await? {
            Ok(bytes) => self.parse_lines(file, bytes, pick).await,
            Err(absence) => Ok(absence),
        }
    }

    /// The file's bytes, or else why it has no lines to give.
    pub(super) async fn fetch<T>(&self, file: &Path) -> Result<Result<Bytes, Content<T>>, Error> {
        let found = match self.store.get(file).await {
            Err(Error::NotFound { .. }) => return Ok(Err(Content::Gone)),
            found => found?,
        };
        if found.meta.size > LARGEST_FILE {
            return Ok(Err(self.damaged(file, format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20))));
        }
        found.bytes().await.map(Ok)
    }

    pub(super) async fn parse_lines<T: Send + 'static>(
        &self,
        file: &Path,
        bytes: impl AsRef<[u8]> + Send + 'static,
        pick: impl Fn(&str) -> Result<Option<T>, String> + Send + 'static,
    ) -> Result<Content<T>, Error> {
        let lines = tokio::task::spawn_blocking(move || lines_in(bytes.as_ref(), pick)).await?;
        Ok(lines.map_or_else(|problem| self.damaged(file, problem), Content::Lines))
    }

    fn damaged<T>(&self, file: &Path, problem: String) -> Content<T> {
        Content::Damaged(Damage { file: self.name_of(file), problem })
    }
}

fn lines_in<T>(compressed: &[u8], pick: impl Fn(&str) -> Result<Option<T>, String>) -> Result<Vec<T>, String> {
    let mut reader = BufReader::with_capacity(READ_BUFFER, MultiGzDecoder::new(compressed));
    let (mut line, mut picked) = (String::new(), Vec::new());
    for number in 1u64.. {
        line.clear();
        match (&mut reader).take(LONGEST_LINE).read_line(&mut line) {
            Err(error) => return Err(format!("it is not whole gzipped text ({error})")),
            Ok(0) => break,
            Ok(length) if length as u64 == LONGEST_LINE => {
                return Err(format!("line {number} is longer than the limit of {} MiB", LONGEST_LINE >> 20));
            }
            Ok(_) => {}
        }
        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            picked.extend(pick(text).map_err(|problem| format!("line {number} {problem}"))?);
        }
    }
    Ok(picked)
}

/// Parses a line as `T`, which is a record or part of one.
pub(super) fn parse<T: serde::de::DeserializeOwned>(line: &str) -> Result<T, String> {
    // The parser's own message may quote the line.
    serde_json::from_str(line).map_err(|error| format!("is not a record, by column {}", error.column()))
}

pub(super) fn summary(line: &str) -> Result<AttemptSummary, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let parsed = parse::<AttemptSummary>(line);
    match parsed.as_ref().map(|summary| summary.format).or_else(|_| parse(line).map(|it: Versioned| it.format)) {
        Ok(format) if format > FORMAT => Err(format!("is of format {format}, which only a later release can read")),
        _ => parsed,
    }
}

/// Whoever may read one namespace's records must not be led to another's.
pub(super) fn summary_in(namespace: &str, line: &str) -> Result<AttemptSummary, String> {
    let own = Some(summary(line)?).filter(|summary| summary.namespace == namespace);
    own.ok_or_else(|| "is a record of another namespace than its folder's".to_owned())
}
