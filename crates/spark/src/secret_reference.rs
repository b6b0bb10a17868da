//! The text `${secret:NAME/KEY}` in a setting's value, which stands for a key of a Secret in the job's namespace.

use firesteel_objects::names;
use serde_json::{Value, json};

pub const START: &str = "${secret:";
const LONGEST_KEY: usize = 253;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference<'a> {
    pub name: &'a str,
    pub key: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Secret(Reference<'a>),
}

impl<'a> Reference<'a> {
    fn parse(inner: &'a str) -> Result<Self, &'static str> {
        let (name, key) = inner.split_once('/').ok_or("names no key")?;
        let is_of_key = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        if key.contains('/') {
            Err("has a part too many, since only the job's own namespace can be meant")
        } else if !names::is_subdomain(name) {
            Err("has a name that no Secret can have")
        } else if !(1..=LONGEST_KEY).contains(&key.len()) || !key.bytes().all(is_of_key) {
            Err("has a key that no Secret can have")
        } else {
            Ok(Self { name, key })
        }
    }

    /// The reference that makes up all of this value.
    pub fn whole(value: &'a str) -> Option<Self> {
        Self::parse(value.trim().strip_prefix(START)?.strip_suffix('}')?).ok()
    }

    /// A container's variable that has the Secret's value.
    pub fn variable(self, name: &str) -> Value {
        json!({"name": name, "valueFrom": {"secretKeyRef": {"name": self.name, "key": self.key}}})
    }
}

/// Splits a value at its references. A second `$` in front makes one plain text.
///
/// The error quotes nothing, since what is malformed may be a password.
pub fn pieces(mut value: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((before, rest)) = value.split_once(START) {
        if let Some(before) = before.strip_suffix('$') {
            pieces.extend([Piece::Text(before), Piece::Text(START)]);
            value = rest;
            continue;
        }
        let closed = rest.split_once('}').ok_or("has no closing brace");
        let (reference, after) =
            closed.and_then(|(inner, after)| Ok((Reference::parse(inner)?, after))).map_err(|problem| {
                let way_out = "write ${secret:NAME/KEY}, or double the $ to keep the text as it is";
                format!("its reference to a Secret {problem}; {way_out}")
            })?;
        pieces.extend([Piece::Text(before), Piece::Secret(reference)]);
        value = after;
    }
    pieces.push(Piece::Text(value));
    Ok(pieces)
}

/// The references in a value. A value with a malformed one has none.
pub fn references(value: &str) -> impl Iterator<Item = Reference<'_>> {
    let pieces = value.contains(START).then(|| pieces(value).ok()).flatten();
    pieces.into_iter().flatten().filter_map(|piece| match piece {
        Piece::Secret(reference) => Some(reference),
        Piece::Text(_) => None,
    })
}

/// The text with an `x` for each byte of a reference, so that its colon and its slash are not taken for a URL's.
pub fn blanked(text: &str) -> String {
    let mut parts = text.split(START);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| match part.split_once('}').filter(|(inner, _)| Reference::parse(inner).is_ok()) {
        Some((inner, after)) => done + &"x".repeat(START.len() + inner.len() + 1) + after,
        None => done + START + part,
    })
}

/// A container's variable for a setting such as `spark.executorEnv.NAME`.
pub fn variable(name: &str, value: &str) -> Value {
    Reference::whole(value).map_or_else(|| json!({"name": name, "value": value}), |it| it.variable(name))
}
