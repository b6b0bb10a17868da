//! Cuts a spec's secrets out of a whole log, which is too long to be searched for whatever looks like one.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{REDACTED, Redactor, SHORT};

/// The search takes many times this much memory. Past it, the longest secrets are left out.
const SECRET_BYTES: usize = 256 << 10;

pub struct BulkRedactor(AhoCorasick);

impl BulkRedactor {
    /// Returns nothing if there is no secret to look for.
    pub fn new(redactor: &Redactor) -> Option<Self> {
        let mut secrets = Vec::from_iter(redactor.secrets.iter().filter(|secret| secret.len() >= SHORT));
        secrets.sort_by_key(|secret| secret.len());
        let mut bytes = 0;
        secrets.retain(|secret| {
            bytes += secret.len();
            bytes <= SECRET_BYTES
        });
        secrets.first()?;
        let mut builder = AhoCorasick::builder();
        let patterns = secrets.iter().map(|secret| secret.as_bytes());
        builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns).ok().map(Self)
    }

    /// Returns nothing if the text has no secret.
    pub fn clean(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut hidden = Vec::<std::ops::Range<usize>>::new();
        // Matches come in the order of their ends, and one secret may overlap or contain another.
        for found in self.0.find_overlapping_iter(text) {
            let mut start = found.start();
            while let Some(earlier) = hidden.pop_if(|earlier| earlier.end >= start) {
                start = start.min(earlier.start);
            }
            hidden.push(start..found.end());
        }
        hidden.first()?;
        let (mut cleaned, mut from) = (Vec::with_capacity(text.len()), 0);
        for range in hidden {
            cleaned.extend_from_slice(&text[from..range.start]);
            cleaned.extend_from_slice(REDACTED.as_bytes());
            from = range.end;
        }
        cleaned.extend_from_slice(&text[from..]);
        Some(cleaned)
    }
}
