//! Cuts secrets out of what is shown of a job: the values that its spec marks as such, and whatever
//! looks like one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use firesteel_spark::{Conf, redact};
use regex_lite::Regex;
use serde_json::Value;

const MARKING_ENDINGS: [&str; 7] = ["_key", "apikey", "api.key", "api-key", "_pass", "pwd", "passphrase"];
const REDACTED: &str = "[redacted]";
/// Shorter values, such as `true`, would blank out ordinary words.
const SHORTEST: usize = 6;
const WORDS: &str = r"secret|password|passwd|passphrase|(?:\b|_)(?:pwd|pass|sig)|token|credentials?|(?:access|account|api|private|secret)[._-]?key";
/// These name a Secret, a file or a class, and hold none.
const REFERENCES: [&str; 8] =
    [".provider", ".secrets.", "secretKeyRef", "ullSecrets", "secretName", "secretType", "tokenSecret.", "okenFile"];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let value = r#"(?:"[^"]*"|'[^']*'|[^\s,;&)]+)"#;
    let patterns = [
        r"(\b(?:Bearer|Basic) )[\w.+/=-]{16,}".to_owned(),
        r"(jdbc:oracle:\w+:[^/\s@]+/)[^@\s]+(@)".to_owned(),
        format!(r#"(?i)((?:{WORDS})(?:[._-][\w.-]*)?\s*=\s*){value}"#),
        format!(r#"(?i)((?:{WORDS})["']?:\s*){value}"#),
        format!(r"(?i)(--[\w-]*(?:{WORDS})\s+){value}"),
        r"(://[^/\s:@]+:)[^/\s@]+(@)".to_owned(),
    ];
    patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
});

#[derive(Clone, Debug, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(spec: &Value) -> Self {
        let own_pattern = spec["sparkConf"]["spark.redaction.regex"].as_str();
        let is_sensitive = redact::sensitivity(&Conf::from_iter(own_pattern.map(|one| ("spark.redaction.regex", one))));
        let mut found = BTreeSet::new();
        collect("", spec, &mut |key, value| {
            let is_reference = REFERENCES.iter().any(|word| key.contains(word)) || key.starts_with("spark.redaction");
            let is_marked =
                is_sensitive(key, "") || MARKING_ENDINGS.iter().any(|end| key.to_lowercase().ends_with(end));
            if !is_reference && is_marked {
                // A log shows a value of many lines one at a time.
                found.extend(value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST).map(str::to_owned));
            }
        });
        let mut longest_first = Vec::from_iter(found);
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(longest_first)
    }

    pub fn clean(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.0 {
            if text.contains(secret) {
                text = text.replace(secret, REDACTED);
            }
        }
        for pattern in PATTERNS.iter() {
            if let Cow::Owned(cleaned) = pattern.replace_all(&text, format!("${{1}}{REDACTED}${{2}}")) {
                text = cleaned;
            }
        }
        text
    }
}

/// Visits each text with what names it: its key, its variable, or the flag before it.
fn collect(key: &str, value: &Value, visit: &mut impl FnMut(&str, &str)) {
    match value {
        Value::String(text) => {
            visit(key, text);
            text.split_whitespace().filter_map(|word| word.split_once('=')).for_each(|(key, value)| visit(key, value));
        }
        Value::Object(fields) => match (value["name"].as_str(), &value["value"]) {
            (Some(variable), given @ Value::String(_)) => collect(variable, given, visit),
            _ => fields.iter().for_each(|(key, value)| collect(key, value, visit)),
        },
        Value::Array(items) => {
            let before = std::iter::once(None).chain(items.iter().map(Value::as_str));
            for (item, flag) in items.iter().zip(before) {
                collect(flag.filter(|flag| flag.starts_with('-') && !flag.contains('=')).unwrap_or(key), item, visit);
            }
        }
        _ => {}
    }
}
