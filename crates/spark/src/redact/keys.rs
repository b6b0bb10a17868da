//! Which names mark their value as a secret.

use std::cell::Cell;

use regex_lite::{Regex, RegexBuilder};

pub const PATTERN_KEY: &str = "spark.redaction.regex";

/// Only this many bytes at the end of a name are looked at.
const KEY_BYTES: usize = 256;
/// These words mark a secret anywhere in a name, whatever the name's case and punctuation.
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
/// These words are part of many harmless ones, so they mark a secret only as a name's last word.
const LAST_WORDS: [&str; 6] = ["pass", "auth", "authorization", "sig", "signature", "sas"];
/// A key that contains one of these names a Secret or a volume, or sets up redaction, and holds no secret itself.
const REFERENCES: [&str; 7] = [
    "driver.secrets.",
    "executor.secrets.",
    "driver.volumes.",
    "executor.volumes.",
    "secretKeyRef",
    "ullSecrets",
    "spark.redaction",
];
/// If a name only mentions a secret and contains one of these, its value names a Secret, a file or a class.
const HINTS_OF_A_REFERENCE: [&str; 6] = [".provider", "secretName", "secretType", "tokenSecret.", "okenFile", "_FILE"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    None,
    /// The name mentions a secret, as `token.renewal.ratio` does.
    Likely,
    /// The name ends in a word for a secret, as `db.password` does.
    Certain,
}

/// How surely a name marks its value as a secret. This runs for every word before a `=` or a `:` in a spec, so it
/// allocates nothing.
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
    // A name that ends in "tokens", such as `max-tokens`, usually holds a count, so that plural is kept.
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

/// Marks settings as secrets by our own words and by the job's `spark.redaction.regex`.
pub struct Marker {
    /// The job's pattern, if it has one. It is an error if the pattern is too large, or only Java can run it.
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

    /// Like Spark, tries the pattern on both key and value. If the pattern cannot be tried, the value may be a secret.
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
