//! Reads manifests as kubectl does: each document on its own, and a repeated key by its last value.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Failure, MAX_BYTES, MAX_DOCUMENTS, MAX_NODES, check_size, options, parse, without_marks};
use crate::finding::Path;
use crate::json::{self, Object};

/// A file is given up after this many malformed documents, since it is then hardly a manifest.
const MOST_MALFORMED: usize = 20;
/// Each repair reads its document again, and this bounds what is read that way.
const REPAIR_BYTES: usize = 8 << 20;
const MOST_REPEATED: usize = 200;

#[derive(Debug, Default)]
pub struct Document {
    pub value: Value,
    /// The fields that are given more than once.
    pub repeated: Vec<String>,
}

/// Every document that is not empty, or why it cannot be read.
pub fn manifests(text: &str) -> Vec<Result<Document, String>> {
    if let Err(excess) = check_size(text.len()) {
        return vec![Err(excess)];
    }
    let text = without_marks(text);
    let mut documents = match read(&text, text.len()) {
        Ok(documents) => documents.into_iter().map(Ok).collect(),
        Err(failure) if failure.is_past_limit => vec![Err(failure.message)],
        Err(_) => one_by_one(&text),
    };
    documents.retain(|document| !document.as_ref().is_ok_and(|document| document.value.is_null()));
    documents
}

/// Reads a part of a file of `whole` bytes. It gets its share of the limits, so that they hold for the file.
fn read(part: &str, whole: usize) -> Result<Vec<Document>, Failure> {
    let share = |limit: usize| (limit as f64 * (part.len() + 1) as f64 / (whole + 1) as f64) as usize;
    let mut options = options(share(MAX_NODES), share(MAX_BYTES));
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::PassThrough;
    options.merge_keys = serde_saphyr::MergeKeyPolicy::AsOrdinary;
    parse(part, options, |document: &Document| &document.value)
}

fn one_by_one(text: &str) -> Vec<Result<Document, String>> {
    let is_marker = |at: &usize| text[at + "\n---".len()..].chars().next().is_none_or(char::is_whitespace);
    let ends = text.match_indices("\n---").map(|(at, _)| at).filter(is_marker).map(|at| at + 1);
    let (mut documents, mut start, mut malformed, mut repair_bytes) = (Vec::new(), 0, 0, REPAIR_BYTES);
    for end in ends.chain([text.len()]).take(MAX_DOCUMENTS) {
        let (before, part) = text[..end].split_at(start);
        let mut part = part.to_owned();
        let mut result = read(&part, text.len());
        while let Some(repaired) = result.as_ref().err().and_then(|failure| repair(&part, failure)) {
            let Some(left) = repair_bytes.checked_sub(part.len()) else { break };
            (result, part, repair_bytes) = (read(&repaired, text.len()), repaired, left);
        }
        match result {
            Ok(read) => documents.extend(read.into_iter().map(Ok)),
            Err(failure) => {
                // Empty lines in place of the earlier documents make the parser count lines as in the file.
                let placed = "\n".repeat(before.lines().count()) + &part;
                documents.push(Err(read(&placed, text.len()).err().unwrap_or(failure).message));
                malformed += 1;
            }
        }
        if malformed == MOST_MALFORMED && end < text.len() {
            documents.push(Err(format!("is not read, nor is the rest, after {malformed} malformed documents")));
            break;
        }
        start = end;
    }
    documents
}

/// Rewrites the text at which the parser stopped, if it is something that kubectl takes and YAML's standard does not.
fn repair(text: &str, failure: &Failure) -> Option<String> {
    let (before, rest) = text.split_at(text.char_indices().nth(failure.offset?)?.0);
    let (word, after) = rest.split_at(rest.find([' ', '\t', '\r', '\n', ',', ']', '}']).unwrap_or(rest.len()));
    if word.starts_with('#') && before.ends_with(['"', '\'', ']', '}']) {
        return Some(format!("{before} {rest}"));
    }
    // A commit's hash, such as 12e4567, looks like a number that is too large.
    let is_hash =
        word.starts_with(|first: char| first.is_ascii_digit()) && word.parse::<f64>().is_ok_and(f64::is_infinite);
    let is_dash = word == "-" && after.starts_with([',', ']', '}']);
    (is_hash || is_dash).then(|| format!("{before}\"{word}\"{after}"))
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut repeated = Vec::new();
        let value = Node { path: Path::Root(""), repeated: &mut repeated }.deserialize(deserializer)?;
        Ok(Self { value, repeated })
    }
}

struct Node<'a> {
    path: Path<'a>,
    repeated: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) =
            items.next_element_seed(Node { path: Path::Index(&self.path, list.len()), repeated: self.repeated })?
        {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (mut map, mut merged) = (Object::new(), HashSet::new());
        while let Some(key) = entries.next_key::<String>()? {
            let value =
                entries.next_value_seed(Node { path: Path::Field(&self.path, &key), repeated: self.repeated })?;
            let is_merge = key == "<<" && (value.is_object() || value.is_array());
            // kubectl merges where `<<` stands, so unlike in YAML's standard it overrides the keys before it.
            let added = match value {
                Value::Object(fields) if is_merge => fields,
                Value::Array(maps) if is_merge => maps.into_iter().rev().flat_map(json::into_object).collect(),
                value => Object::from_iter([(key, value)]),
            };
            for (key, value) in added {
                let was_merged = if is_merge { merged.contains(&key) } else { merged.remove(&key) };
                if !map.contains_key(&key) {
                    merged.extend(is_merge.then(|| key.clone()));
                } else if !was_merged && self.repeated.len() < MOST_REPEATED {
                    self.repeated.push(Path::Field(&self.path, &key).to_string());
                }
                map.insert(key, value);
            }
        }
        Ok(map.into())
    }
}
