//! Spark's event log: one JSON object a line, in one file or a folder of them, perhaps compressed.

mod codec;
mod events;
pub mod layout;
mod lines;
mod read_ahead;

use std::io::{self, BufRead, ErrorKind, Read};
use std::ops::ControlFlow;

pub use events::{Event, Lineage, MemoryPeaks, Stage, Task, TaskEnding, TaskMetrics};
use lines::{Line, Lines};
use read_ahead::ReadAhead;

/// The longest line of an event that is read, which is held in memory.
pub const LINE_BYTES: usize = 32 << 20;
/// The longest line of an event that is skipped. A query's plan can be very long.
pub const SKIPPED_LINE_BYTES: usize = 1 << 30;

/// Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error(
        "is compressed with {0}, which cannot be read; unpack it, or set spark.eventLog.compression.codec to zstd, \
         lz4 or snappy"
    )]
    Codec(&'static str),
    #[error(
        "is not a Spark event log, whose every line is a JSON object with an \"Event\", in UTF-8, and plain or in zstd, \
         lz4 or snappy; give a file that Spark wrote to spark.eventLog.dir"
    )]
    NoEventLog,
    #[error("has a line longer than the limit of {} MiB, line {line}; remove that line", limit >> 20)]
    LongLine { line: u64, limit: usize },
    #[error("is damaged at line {line} ({problem}); copy the file again, or remove that line")]
    Damaged { line: u64, problem: String },
    #[error("cannot be read ({0}); check your access to it, or copy it again")]
    Unreadable(io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileEnd {
    Whole,
    /// The file ends within a line or a compressed block, as while Spark writes it or after its driver was killed.
    CutShort,
    /// The caller wanted no more.
    Stopped,
}

/// Hands each known event of one file to `take`, and skips the others.
pub fn read(
    name: &str,
    source: impl Read + Send,
    take: impl FnMut(Event) -> ControlFlow<()>,
) -> Result<FileEnd, LogError> {
    let decoded = codec::decoded(name, source)?;
    std::thread::scope(|scope| read_lines(ReadAhead::start(scope, decoded).map_err(LogError::Unreadable)?, take))
}

fn read_lines(source: impl BufRead, mut take: impl FnMut(Event) -> ControlFlow<()>) -> Result<FileEnd, LogError> {
    let (mut lines, mut scratch, mut has_events) = (Lines::new(source), Vec::new(), false);
    while let Some(Line { number, text, is_last }) = lines.next()? {
        // An editor may have saved the file with a byte-order mark, CRLF or empty lines.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        if text.is_empty() {
            continue;
        }
        match events::parse(text, &mut scratch) {
            Ok(event) => {
                has_events = true;
                if event.is_some_and(|event| take(event).is_break()) {
                    return Ok(FileEnd::Stopped);
                }
            }
            Err(_) if is_last && (has_events || events::may_start_one(text)) => return Ok(FileEnd::CutShort),
            Err(_) if !has_events => return Err(LogError::NoEventLog),
            Err(error) => {
                // The parser's own message may quote the line, which may hold a secret.
                let problem = if error.is_data() {
                    "an event lacks a field, or has one of another type"
                } else {
                    "it is not JSON"
                };
                return Err(LogError::Damaged { line: number, problem: problem.to_owned() });
            }
        }
    }
    Ok(if lines.was_cut { FileEnd::CutShort } else { FileEnd::Whole })
}

/// A decoder gives this kind of error if its input ends too soon. A source must not.
const CUT_SHORT: ErrorKind = ErrorKind::UnexpectedEof;
