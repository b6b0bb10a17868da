//! Reads YAML and JSON as people save them, within stated limits.

mod manifests;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::limits;
pub use manifests::{Document, manifests};

pub const MAX_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = limits::DEPTH;
const MAX_DOCUMENTS: usize = 100_000;
const MAX_NODES: usize = 5_000_000;

pub fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_BYTES {
        Err(format!("is larger than the limit of {} MiB; split it", MAX_BYTES >> 20))
    } else {
        Ok(())
    }
}

/// Every document that is not empty. A repeated key is an error. JSON documents may simply follow one another.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    read(text, options(MAX_NODES, MAX_BYTES))
}

/// Like [`documents`], but reads as Spark reads a template: `on`, `yes` and `n` are text. Aliases may expand only as
/// far as the limits on a job's size allow.
pub fn template_documents(text: &str) -> Result<Vec<Value>, String> {
    // Keys count as nodes too.
    let mut options = options(2 * limits::VALUES, 2 << 20);
    options.strict_booleans = true;
    read(text, options)
}

/// Reads a small file of settings. Only `true` and `false` are booleans, and where `T` wants text, it gets any scalar
/// as that is written.
pub fn settings<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    const NODES: usize = 200_000;
    let mut options = options(NODES, 8 << 20);
    options.strict_booleans = true;
    let read = serde_saphyr::from_multiple_with_options(&without_marks(text), options);
    read.map_err(|error| explain(&error, text, NODES).message)
}

fn read(text: &str, options: serde_saphyr::Options) -> Result<Vec<Value>, String> {
    check_size(text.len())?;
    let mut documents = parse(&without_marks(text), options, |document| document).map_err(|failure| failure.message)?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// Concatenated files bring their byte-order marks along.
fn without_marks(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n")
}

struct Failure {
    message: String,
    is_past_limit: bool,
    /// Where in the text the parser stopped, in characters.
    offset: Option<usize>,
}

fn parse<T: DeserializeOwned>(
    text: &str,
    options: serde_saphyr::Options,
    value: fn(&T) -> &Value,
) -> Result<Vec<T>, Failure> {
    let nodes = options.budget.as_ref().map_or(MAX_NODES, |budget| budget.max_nodes);
    let as_json = || serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<T>, _>>().ok();
    match text.trim_start().starts_with(['{', '[']).then(as_json).flatten() {
        Some(documents) if documents.iter().any(|document| depth(value(document)) > MAX_DEPTH) => Err(Failure {
            message: format!("is nested deeper than the limit of {MAX_DEPTH} levels"),
            is_past_limit: true,
            offset: None,
        }),
        Some(documents) => Ok(documents),
        None => serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain(&error, text, nodes)),
    }
}

pub fn write(documents: &[Value]) -> Result<String, serde_saphyr::ser::Error> {
    documents.iter().map(|document| Ok(format!("---\n{}", serde_saphyr::to_string(&Portable(document))?))).collect()
}

/// Quotes every text that kubectl's YAML 1.1 reader could take for something else.
struct Portable<'a>(&'a Value);

impl Serialize for Portable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, Portable(value)))),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Portable)),
            Value::String(text) if !is_ordinary(text) => serde_saphyr::DoubleQuoted(text).serialize(serializer),
            other => other.serialize(serializer),
        }
    }
}

fn is_ordinary(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '/' | '{'))
        && text.chars().all(|c| matches!(c, ' '..='~' | '\n'))
}

fn explain(error: &serde_saphyr::Error, text: &str, nodes: usize) -> Failure {
    let message = error.to_string();
    if message.contains("budget breached") || message.contains("limit exceeded") {
        let message = format!(
            "is beyond the limit of {MAX_DEPTH} levels, {MAX_DOCUMENTS} documents or {nodes} nodes, \
             or its aliases expand too far"
        );
        return Failure { message, is_past_limit: true, offset: None };
    }
    // The parser adds advice that is meant for programmers.
    let message = message.replace(", set DuplicateKeyPolicy in Options if acceptable", "");
    let pasted = text.lines().position(|line| line.contains('\u{a0}'));
    let hint = pasted.map(|index| format!("; line {} has a no-break space, which YAML takes for text", index + 1));
    let message = format!("is not valid YAML or JSON: {message}{}", hint.unwrap_or_default());
    Failure {
        message,
        is_past_limit: false,
        offset: error.location().and_then(|at| at.span().offset().try_into().ok()),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn options(nodes: usize, expanded_bytes: usize) -> serde_saphyr::Options {
    let mut budget = serde_saphyr::Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.max_documents = MAX_DOCUMENTS;
    budget.max_nodes = nodes;
    budget.max_events = 2 * nodes;
    budget.max_total_scalar_bytes = expanded_bytes;
    // One anchor may rightly have many aliases; the limit on nodes stops expansion bombs.
    budget.enforce_alias_anchor_ratio = false;
    let mut options = serde_saphyr::Options::default();
    options.budget = Some(budget);
    // kubectl reads `defaultMode: 0644` as octal, so we do too.
    options.legacy_octal_numbers = true;
    // A snippet could show a secret from a neighbouring line.
    options.with_snippet = false;
    options
}
