//! Which names mark their value as a secret.

use std::cell::Cell;

use regex_lite::{Regex, RegexBuilder};

pub const PATTERN_KEY: &str = "spark.redaction.regex";

/// Only so much of the end of a name is looked at.
const KEY_BYTES: usize = 256;
/// These count anywhere in a name, whatever its case and punctuation.
const WORDS: [&str; 10] = [
    "secret",
    "password",
    "passwd",
    "passphrase",
    "token",
    "credential",
    "accesskey",
    "accountkey",
    "apikey",
    "privatekey",
];
/// These are part of many harmless words, so they count only as a name's last word.
const LAST_WORDS: [&str; 6] = ["pass", "auth", "authorization", "sig", "signature", "sas"];
/// Spark's settings that name a Secret, and hold none.
const REFERENCES: [&str; 5] = ["driver.secrets.", "executor.secrets.", "secretKeyRef", "ullSecrets", "spark.redaction"];
/// A name that only mentions a secret, and has one of these, is of a Secret, a file or a class.
const HINTS_OF_A_REFERENCE: [&str; 6] = [".provider", "secretName", "secretType", "tokenSecret.", "okenFile", "_FILE"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    None,
    /// The name mentions a secret, as `token.renewal.ratio` does.
    Likely,
    /// The name ends in the word for one.
    Certain,
}

/// This runs for every word before a `=` or a `:` in a spec, so it allocates nothing.
pub fn mark(key: &str) -> Mark {
    const SHORTEST_WORD: usize = 3;
    if key.len() < SHORTEST_WORD {
        return Mark::None;
    }
    let key = &key[key.ceil_char_boundary(key.len().saturating_sub(KEY_BYTES))..];
    let mut buffer = [0; KEY_BYTES];
    let letters = key.bytes().filter(u8::is_ascii_alphanumeric).zip(&mut buffer);
    let length = letters.map(|(letter, place)| *place = letter.to_ascii_lowercase()).count();
    let letters = str::from_utf8(&buffer[..length]).unwrap_or_default();
    let mut words = key.rsplit(['.', '_', '-']);
    let last_word = words.next().unwrap_or_default();
    // Tokens in the plural are mostly counted.
    let singular = letters.strip_suffix('s').filter(|rest| !rest.ends_with("token")).unwrap_or(letters);
    let is_certain = WORDS.iter().chain(&["secretkey", "pwd"]).any(|word| singular.ends_with(word))
        || LAST_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last_word))
        || ["_KEY", "_key"].iter().any(|ending| key.ends_with(ending));
    let is_mentioned = WORDS.iter().any(|word| letters.contains(word))
        || words.any(|word| ["pass", "pwd", "sas"].iter().any(|known| known.eq_ignore_ascii_case(word)));
    match (is_certain, is_mentioned) {
        (true, _) if !is_reference(key) => Mark::Certain,
        (false, true) if !is_reference(key) && !HINTS_OF_A_REFERENCE.iter().any(|it| key.contains(it)) => Mark::Likely,
        _ => Mark::None,
    }
}

fn is_reference(key: &str) -> bool {
    REFERENCES.iter().any(|word| key.contains(word))
}

/// Adds the job's own `spark.redaction.regex` to our words.
pub struct Marker {
    /// Unset if the job has none, and an error if it is one that only Java can run.
    pattern: Option<Result<Regex, ()>>,
    bytes_left: Cell<usize>,
}

impl Marker {
    /// A search costs the size of the pattern times that of the text, so both are bounded.
    const PATTERN_BYTES: usize = 8 << 10;
    const SEARCHED_BYTES: usize = 16 << 10;

    pub fn new(pattern: Option<&str>) -> Self {
        let compile = |pattern: &str| match pattern.len() <= Self::PATTERN_BYTES {
            true => RegexBuilder::new(pattern).size_limit(Self::PATTERN_BYTES).build().map_err(drop),
            false => Err(()),
        };
        Self { pattern: pattern.map(compile), bytes_left: Cell::new(Self::SEARCHED_BYTES) }
    }

    /// Like Spark, tries the pattern on both key and value. What it cannot be tried on may be a secret.
    pub fn mark_setting(&self, key: &str, value: &str) -> Mark {
        let Some(pattern) = self.pattern.as_ref().filter(|_| !is_reference(key)) else { return mark(key) };
        let by_pattern = match (pattern, self.bytes_left.get().checked_sub(key.len() + value.len() + 1)) {
            (Ok(pattern), Some(left)) => {
                self.bytes_left.set(left);
                if pattern.is_match(key) || pattern.is_match(value) { Mark::Certain } else { Mark::None }
            }
            _ => Mark::Likely,
        };
        by_pattern.max(mark(key))
    }
}
