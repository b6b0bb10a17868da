//! Splits a stream into lines, and keeps no more of an event that is skipped than its start.

use std::io::BufRead;

use super::{CUT_SHORT, LINE_BYTES, LogError, SKIPPED_LINE_BYTES, events};

/// This much of a line tells which event it is, if Spark wrote it.
const HEAD_BYTES: usize = 1024;

pub struct Lines<R> {
    source: R,
    /// A line that the source did not have in one piece.
    joined: Vec<u8>,
    /// How much of the source's buffer the last line took.
    taken: usize,
    number: u64,
    /// The stream has ended within a compressed block.
    pub was_cut: bool,
}

pub struct Line<'a> {
    pub number: u64,
    pub text: &'a [u8],
    /// The stream has ended before a line break.
    pub is_last: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, joined: Vec::new(), taken: 0, number: 0, was_cut: false }
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>, LogError> {
        self.source.consume(std::mem::take(&mut self.taken));
        self.joined.clear();
        self.number += 1;
        let (number, mut length, mut is_skipped) = (self.number, 0, false);
        loop {
            let buffer = match self.source.fill_buf() {
                Err(error) if error.kind() == CUT_SHORT => {
                    self.was_cut = true;
                    &[]
                }
                filled => filled.map_err(LogError::Unreadable)?,
            };
            let end = memchr::memchr(b'\n', buffer);
            if let Some(end) = end.filter(|_| length == 0) {
                self.taken = end + 1;
                // This reads nothing. The borrow checker cannot let the first borrow out of the loop.
                let text = &self.source.fill_buf().map_err(LogError::Unreadable)?[..end];
                return Ok(Some(Line { number, text, is_last: false }));
            }
            let (piece, is_last) = (&buffer[..end.unwrap_or(buffer.len())], buffer.is_empty());
            length += piece.len();
            if !is_skipped {
                self.joined.extend_from_slice(piece);
                is_skipped = self.joined.get(..HEAD_BYTES).is_some_and(events::is_skipped);
            }
            let limit = if is_skipped { SKIPPED_LINE_BYTES } else { LINE_BYTES };
            if length > limit {
                let is_event = number > 1 || events::may_start_one(&self.joined);
                return Err(if is_event { LogError::LongLine { line: number, limit } } else { LogError::NoEventLog });
            }
            let used = piece.len() + usize::from(end.is_some());
            self.source.consume(used);
            if end.is_some() || is_last {
                return Ok((length > 0).then_some(Line { number, text: &self.joined, is_last }));
            }
        }
    }
}
