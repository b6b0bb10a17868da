//! A job's Spark settings, and typed reading of them under Spark's rules.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::time::Duration;

use firesteel_objects::finding::quoted;
use firesteel_objects::{Findings, limits};

use crate::size;
use crate::version::Rules;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conf(BTreeMap<String, String>);

impl Conf {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
    }

    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.0.insert(key.into(), value.into());
    }

    pub fn set_if_missing(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.0.entry(key.into()).or_insert_with(|| value.into());
    }

    /// Adds to a comma-separated setting those of `additions` that it lacks.
    pub fn add_to_list<'a>(&mut self, key: &str, additions: impl Iterator<Item = &'a str>) {
        let given = self.get(key).unwrap_or_default().to_owned();
        let mut seen: std::collections::HashSet<_> = list_items(&given).collect();
        let new: Vec<_> = additions.filter(|item| seen.insert(item)).collect();
        if !new.is_empty() {
            self.set(key, list_items(&given).chain(new).collect::<Vec<_>>().join(","));
        }
    }

    /// Removes an item from a comma-separated setting, and removes the setting if no item is left.
    pub fn remove_from_list(&mut self, key: &str, unwanted: Option<&str>) {
        let given = self.remove(key).unwrap_or_default();
        self.add_to_list(key, list_items(&given).filter(|item| Some(*item) != unwanted));
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.0.retain(|key, _| is_kept(key));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The entries under `prefix`, with the prefix taken off their keys.
    pub fn under<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let from_prefix = self.0.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let prefix = prefix.to_owned();
        from_prefix.map_while(move |(key, value)| Some((key.strip_prefix(&prefix)?, value.as_str())))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Conf {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

/// The items of a comma-separated setting.
pub fn list_items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Reads typed settings. A bad value is reported and reads as unset, so one pass finds them all.
pub struct Reader<'a> {
    pub conf: &'a Conf,
    pub environment: &'a BTreeMap<String, String>,
    pub rules: Rules,
    pub findings: &'a mut Findings,
}

impl Reader<'_> {
    /// The value with `${spark.other.key}` and `${env:NAME}` filled in.
    pub fn text(&mut self, key: &str) -> Option<String> {
        let mut expansion = Expansion { reader: self, text: String::new(), references: 0, added_bytes: 0 };
        if expansion.append(self.conf.get(key)?).is_some() {
            return Some(expansion.text);
        }
        self.findings.error(key, "its ${…} references form a loop or expand too far; write the value out");
        None
    }

    pub fn list(&mut self, key: &str) -> Vec<String> {
        self.list_of_at_most(key, limits::LIST_ITEMS)
    }

    pub fn list_of_at_most(&mut self, key: &str, limit: usize) -> Vec<String> {
        let text = self.text(key).unwrap_or_default();
        if list_items(&text).nth(limit).is_some() {
            self.findings.error(key, limits::too_many(limit, "items"));
            return Vec::new();
        }
        list_items(&text).map(str::to_owned).collect()
    }

    pub fn integer(&mut self, key: &str) -> Option<i32> {
        self.parsed(key, "a whole number", |text| text.parse().ok())
    }

    pub fn flag(&mut self, key: &str) -> Option<bool> {
        self.parsed(key, "true or false", |text| text.to_ascii_lowercase().parse().ok())
    }

    pub fn fraction(&mut self, key: &str) -> Option<f64> {
        self.parsed(key, "a number such as 0.2", |text| {
            text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok().filter(|n: &f64| n.is_finite())
        })
    }

    pub fn mebibytes(&mut self, key: &str) -> Option<u64> {
        self.mebibytes_counting_in(key, size::MIB)
    }

    /// Reads a size in mebibytes. A bare number counts in units of `default_unit` bytes.
    pub fn mebibytes_counting_in(&mut self, key: &str, default_unit: u64) -> Option<u64> {
        let text = self.text(key)?;
        let bytes =
            size::parse_under(self.rules, &text, default_unit).map_err(|problem| self.findings.error(key, problem));
        Some(bytes.ok()? / size::MIB)
    }

    /// Reads a duration. A bare number counts in units of `default_unit`.
    pub fn duration(&mut self, key: &str, default_unit: Duration) -> Option<Duration> {
        self.parsed(key, "a duration such as 500ms or 10s", |text| {
            let text = text.to_ascii_lowercase();
            let (digits, suffix) = size::split_number(&text);
            let unit = match suffix {
                "" => default_unit,
                "us" => Duration::from_micros(1),
                "ms" => Duration::from_millis(1),
                "s" => Duration::from_secs(1),
                "m" | "min" => Duration::from_secs(60),
                "h" => Duration::from_secs(3600),
                "d" => Duration::from_secs(86_400),
                _ => return None,
            };
            unit.checked_mul(digits.parse().ok()?)
        })
    }

    pub fn choice(&mut self, key: &str, allowed: &[&'static str]) -> Option<&'static str> {
        let text = self.text(key)?;
        let chosen = allowed.iter().find(|choice| **choice == text).copied();
        if chosen.is_none() {
            self.findings.error(key, format!("{} is not one of {}", quoted(&text), allowed.join(" | ")));
        }
        chosen
    }

    fn parsed<T>(&mut self, key: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = self.text(key)?;
        let value = parse(text.trim());
        if value.is_none() {
            self.findings.error(key, format!("{} is not {expected}", quoted(&text)));
        }
        value
    }
}

struct Expansion<'a> {
    reader: &'a Reader<'a>,
    text: String,
    references: usize,
    added_bytes: usize,
}

impl Expansion<'_> {
    const MAX_REFERENCES: usize = 256;
    const MAX_ADDED_BYTES: usize = 64 << 10;

    fn append(&mut self, mut rest: &str) -> Option<()> {
        while let Some((before, name, after)) = first_reference(rest) {
            self.text.push_str(before);
            let value = match name.split_once(':') {
                Some(("env", variable)) => self.reader.environment.get(variable).map(String::as_str),
                Some(_) => None,
                None => self.reader.conf.get(name).filter(|_| name.starts_with("spark.")),
            };
            match value {
                Some(value) => {
                    self.references += 1;
                    self.added_bytes += value.len();
                    if self.references > Self::MAX_REFERENCES || self.added_bytes > Self::MAX_ADDED_BYTES {
                        return None;
                    }
                    self.append(value)?;
                }
                None => self.text.extend(["${", name, "}"]),
            }
            rest = after;
        }
        self.text.push_str(rest);
        Some(())
    }
}

fn first_reference(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (name, after) = rest.split_once('}')?;
    Some((before, name, after))
}
