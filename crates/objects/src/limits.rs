//! The limits on the size of one job. `docs/reference/limits.md` states them for users.
//!
//! JSON takes up to a hundred times its size once it is parsed, so it is measured as text first.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::finding::{Finding, Path};

pub const DEPTH: usize = 64;
/// The most strings, numbers, lists and maps in one spec or template.
pub const VALUES: usize = 10_000;
/// The most placeholders in one job. Each is replaced by a name, which may be 30 times as long.
pub const PLACEHOLDERS: usize = 1000;
/// The most labels on a job or on its driver. The driver's labels are repeated on each of its companions.
pub const LABELS: usize = 256;
pub const LABEL_BYTES: usize = 32 << 10;
/// The most companions of one driver. Each takes a request to create and another to delete.
pub const COMPANIONS: usize = 100;
/// The most items in a setting whose items each become an object in the pod.
pub const POD_LIST_ITEMS: usize = 100;
/// The most items in a comma-separated setting that [`POD_LIST_ITEMS`] does not cover.
pub const LIST_ITEMS: usize = 10_000;
pub const VERSION_BYTES: usize = 128;

const PLACEHOLDER_STARTS: [&str; 5] = ["{{APP_ID}}", "{{SPARK_VERSION}}", "OnDemand", "$app", "${spark."];

pub fn too_many(limit: usize, what: &str) -> String {
    format!("has more than the limit of {limit} {what}")
}

/// Checks JSON text against [`DEPTH`], [`VALUES`] and [`PLACEHOLDERS`], and stops at the first limit that it exceeds.
/// The finding names the field, below `root`, that is most to blame.
pub fn check_json(json: &str, root: &str) -> Result<(), Finding> {
    let (tally, mut reader) = (Tally::default(), serde_json::Deserializer::from_str(json));
    let read = Survey { tally: &tally, path: Path::Root(root), depth: 0 }.deserialize(&mut reader);
    read.map_err(|error| {
        let message = match tally.passed.get() {
            Some(Limit::Depth) => format!("is nested deeper than the limit of {DEPTH} levels; flatten it"),
            Some(Limit::Values) => format!(
                "takes the job past the limit of {VALUES} values; keep long lists in a file or a ConfigMap of their own"
            ),
            Some(Limit::Placeholders) => {
                format!("takes the job past the limit of {PLACEHOLDERS} placeholders; write the values out")
            }
            None => format!("cannot be read: {error}"),
        };
        let blamed = tally.passed.get().and_then(|limit| tally.blamed[limit as usize].take());
        Finding::error(blamed.unwrap_or_else(|| root.to_owned()), message)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Limit {
    Depth,
    Values,
    Placeholders,
}

#[derive(Default)]
struct Tally {
    values: Cell<usize>,
    placeholders: Cell<usize>,
    passed: Cell<Option<Limit>>,
    /// For each limit, the innermost field that takes more than half of it.
    blamed: [Cell<Option<String>>; 3],
}

#[derive(Clone, Copy)]
struct Survey<'a> {
    tally: &'a Tally,
    path: Path<'a>,
    depth: usize,
}

impl Survey<'_> {
    fn fail<E: Error>(&self, limit: Limit) -> Result<(), E> {
        self.tally.passed.set(Some(limit));
        Err(E::custom("past a limit"))
    }

    fn below<'b>(&'b self, path: Path<'b>) -> Survey<'b> {
        Survey { tally: self.tally, path, depth: self.depth + 1 }
    }
}

impl<'de> DeserializeSeed<'de> for Survey<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        /// The start of a deep path says where it is, and the rest would only fill the message.
        const NAMED_LEVELS: usize = 4;
        let Tally { values, placeholders, passed, blamed } = self.tally;
        let (values_before, placeholders_before) = (values.replace(values.get() + 1), placeholders.get());
        let read = match () {
            () if self.depth > DEPTH => self.fail(Limit::Depth),
            () if values.get() > VALUES => self.fail(Limit::Values),
            () => reader.deserialize_any(self),
        };
        for (limit, is_to_blame) in [
            (Limit::Depth, passed.get() == Some(Limit::Depth) && self.depth <= NAMED_LEVELS),
            (Limit::Values, values.get() - values_before > VALUES / 2),
            (Limit::Placeholders, placeholders.get() - placeholders_before > PLACEHOLDERS / 2),
        ] {
            let field = &blamed[limit as usize];
            field.set(field.take().or_else(|| is_to_blame.then(|| self.path.to_string())));
        }
        read
    }
}

impl<'de> Visitor<'de> for Survey<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(name) = entries.next_key::<String>()? {
            entries.next_value_seed(self.below(Path::Field(&self.path, &name)))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut index = 0;
        while items.next_element_seed(self.below(Path::Index(&self.path, index)))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let present = PLACEHOLDER_STARTS.iter().filter(|start| text.contains(*start));
        let count = self.tally.placeholders.get() + present.map(|start| text.matches(start).count()).sum::<usize>();
        self.tally.placeholders.set(count);
        if count > PLACEHOLDERS { self.fail(Limit::Placeholders) } else { Ok(()) }
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}
