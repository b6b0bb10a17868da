//! A copy of a log that keeps its start and its end, in little memory.
//!
//! The copy is a row of blocks of whole lines, each compressed by itself. Blocks can then be dropped from the middle,
//! and the rest is still one gzip file.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel_insight::attempt::LogGap;
use firesteel_spark::redact::BulkRedactor;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use object_store::PutPayload;
use tokio_util::bytes::Bytes;

const BLOCK: usize = 128 << 10;
const COMPARED_BYTES: usize = 4 << 10;
const GAP_LINE: &[u8] = b"[firesteel: part of the log is left out here]\n";

/// How many bytes are kept of a log's start and of its end, before compression.
#[derive(Clone, Copy, Debug)]
pub struct LogLimits {
    pub start: usize,
    pub end: usize,
}

/// The memory that all copies share. Past three quarters of it, each keeps only its last block, and then nothing.
#[derive(Clone)]
pub struct LogBudget {
    used: Arc<AtomicUsize>,
    limit: usize,
}

/// A share of the budget, which is given back when this is dropped.
struct Share(LogBudget, usize);

struct Block {
    compressed: Vec<u8>,
    bytes: usize,
    _share: Share,
}

pub struct LogCopy {
    limits: LogLimits,
    budget: LogBudget,
    start: Vec<Block>,
    end: VecDeque<Block>,
    /// The bytes that are not in a block yet.
    open: Vec<u8>,
    /// Something is missing between `start` and `end`.
    is_cut: bool,
}

/// A finished copy, as a gzip file.
pub struct LogFile {
    content: Bytes,
    pub(super) bytes: u64,
    pub gap: Option<LogGap>,
    _share: Share,
}

impl LogBudget {
    pub fn new(limit: usize) -> Self {
        Self { used: Arc::default(), limit }
    }

    fn take(&self, bytes: usize) -> Share {
        self.used.fetch_add(bytes, Ordering::Relaxed);
        Share(self.clone(), bytes)
    }

    fn is_short(&self) -> bool {
        self.used.load(Ordering::Relaxed) > self.limit / 4 * 3
    }

    fn is_spent(&self) -> bool {
        self.used.load(Ordering::Relaxed) > self.limit
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.0.used.fetch_sub(self.1, Ordering::Relaxed);
    }
}

impl Block {
    fn text(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.bytes);
        // These bytes were compressed by this process, and never left it.
        let _ = GzDecoder::new(&self.compressed[..]).read_to_end(&mut text);
        text
    }
}

fn compress(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    // Writing to memory cannot fail.
    let mut compressed = encoder.write_all(text).and_then(|()| encoder.finish()).unwrap_or_default();
    compressed.shrink_to_fit();
    compressed
}

/// For each byte of `before`, the length of the longest start of `after` that ends there. This takes linear time, by
/// the method of Knuth, Morris and Pratt.
fn overlaps(before: &[u8], after: &[u8]) -> impl Iterator<Item = usize> {
    let step = move |borders: &[usize], mut length: usize, byte: &u8| {
        while length > 0 && after.get(length) != Some(byte) {
            length = borders[length - 1];
        }
        length + usize::from(after.get(length) == Some(byte))
    };
    let mut borders = vec![0];
    for byte in after.iter().skip(1) {
        borders.push(step(&borders, borders[borders.len() - 1], byte));
    }
    before.iter().scan(0, move |length, byte| {
        *length = step(&borders, *length, byte);
        Some(*length)
    })
}

impl LogCopy {
    pub fn new(limits: LogLimits, budget: LogBudget) -> Self {
        Self { limits, budget, start: Vec::new(), end: VecDeque::new(), open: Vec::new(), is_cut: false }
    }

    /// Takes in the next bytes of the log. They are compressed on another thread, so that no pass waits for that.
    pub async fn push(&mut self, bytes: &[u8]) {
        self.open.extend_from_slice(bytes);
        while let Some(first) = self.open.get(..BLOCK) {
            let length = first.iter().rposition(|byte| *byte == b'\n').map_or(BLOCK, |at| at + 1);
            let text = first[..length].to_vec();
            let Ok(compressed) = tokio::task::spawn_blocking(move || compress(&text)).await else { return };
            self.open.drain(..length);
            self.add(Block { _share: self.budget.take(compressed.len()), compressed, bytes: length });
        }
    }

    fn add(&mut self, block: Block) {
        let bytes = |blocks: &mut dyn Iterator<Item = &Block>| blocks.map(|block| block.bytes).sum::<usize>();
        let fits_start = bytes(&mut self.start.iter()) + block.bytes <= self.limits.start;
        if self.end.is_empty() && !self.is_cut && fits_start && !self.budget.is_short() {
            return self.start.push(block);
        }
        self.end.push_back(block);
        let mut excess = bytes(&mut self.end.iter()).saturating_sub(self.limits.end);
        while self.end.len() > 1 && (excess > 0 || self.budget.is_short()) {
            excess = excess.saturating_sub(self.end.pop_front().map_or(0, |oldest| oldest.bytes));
            self.is_cut = true;
        }
    }

    /// Whether the log has outgrown the limits.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    pub fn bytes(&self) -> usize {
        self.start.iter().chain(&self.end).map(|block| block.bytes).sum::<usize>() + self.open.len()
    }

    /// Drops the end, for a reading that goes on from near the log's real end.
    pub fn skip_to_end(&mut self) {
        self.end.clear();
        self.open.clear();
        self.is_cut = true;
    }

    /// Whether this copy got as far as the end of `other`, which is of the same log.
    pub fn reaches(&self, other: &Self) -> bool {
        let (own, others) = (self.tail(2 * BLOCK), other.tail(COMPARED_BYTES));
        let last = &others[others.len().saturating_sub(COMPARED_BYTES)..];
        own.ends_with(last) || overlaps(&own, last).any(|length| length == last.len())
    }

    /// Completes a copy that broke off with `ending`, which was read apart and reaches the log's end. The gap between
    /// them is marked, and whatever both may have is kept only once. This compresses on the caller's thread.
    pub fn end_with(mut self, ending: Self) -> Self {
        // A copy marks one gap, so what followed an earlier one is given up.
        if self.is_cut {
            self.skip_to_end();
        }
        let (mut blocks, mut last) = (std::mem::take(&mut self.start), std::mem::take(&mut self.open));
        blocks.extend(self.end.drain(..));
        let ending_text = ending.tail(usize::MAX);
        while last.len() <= ending_text.len()
            && let Some(block) = blocks.pop()
        {
            last.splice(..0, block.text());
        }
        // A log that repeats itself may overlap by less than it seems to, but never by more.
        let overlap = overlaps(&last, &ending_text).last().unwrap_or(0);
        last.truncate(last.len() - overlap);
        // Half a line could have half a secret, which would not be recognized.
        last.truncate(last.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        let compressed = compress(&last);
        blocks.push(Block { _share: self.budget.take(compressed.len()), compressed, bytes: last.len() });
        let room = (self.limits.start + self.limits.end).saturating_sub(ending_text.len());
        while blocks.iter().map(|block| block.bytes).sum::<usize>() > room {
            blocks.pop();
        }
        let end = ending.start.into_iter().filter(|_| !ending.is_cut).chain(ending.end).collect();
        Self { start: blocks, end, open: ending.open, is_cut: true, ..self }
    }

    /// The last `limit` bytes or so.
    pub fn tail(&self, limit: usize) -> Vec<u8> {
        let start = self.start.iter().filter(|_| !self.is_cut);
        let mut texts = Vec::from_iter(start.chain(&self.end).rev().take(limit.div_ceil(BLOCK)).map(Block::text));
        texts.reverse();
        [texts.concat(), self.open.clone()].concat()
    }

    /// `gap` is what the reader knows to be missing. Returns nothing if there is no memory left to keep the log in.
    pub fn finish(self, gap: Option<LogGap>, secrets: Option<&BulkRedactor>) -> Option<LogFile> {
        let Self { budget, start, end, open, is_cut, .. } = self;
        let (mut content, mut bytes) = (Vec::new(), 0);
        let mut add = |compressed: Vec<u8>, length: usize| {
            content.extend(compressed);
            bytes += length as u64;
        };
        let of_text = |text: &[u8]| (compress(text), text.len());
        let of_block = |block: Block| match secrets.and_then(|secrets| secrets.clean(&block.text())) {
            Some(cleaned) => of_text(&cleaned),
            None => (block.compressed, block.bytes),
        };
        let last = secrets.and_then(|secrets| secrets.clean(&open)).unwrap_or(open);
        let parts = start.into_iter().map(of_block).chain(is_cut.then(|| of_text(GAP_LINE)));
        parts.chain(end.into_iter().map(of_block)).chain([of_text(&last)]).for_each(|(part, length)| add(part, length));
        content.shrink_to_fit();
        let (share, gap) = (budget.take(content.len()), gap.or(is_cut.then_some(LogGap::Cap)));
        (!budget.is_spent()).then(|| LogFile { content: content.into(), bytes, gap, _share: share })
    }
}

impl LogFile {
    pub fn content(&self) -> &[u8] {
        &self.content
    }

    pub(super) fn payload(&self) -> PutPayload {
        self.content.clone().into()
    }
}
