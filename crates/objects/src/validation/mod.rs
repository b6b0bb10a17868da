//! The API server's rules for a new pod: resources, names, labels, mounts, volumes, ports and variables.
//!
//! Where releases of Kubernetes differ, the most lenient rule applies, so that nothing is refused that a server takes.

mod containers;
mod formats;
mod metadata;
mod place;
mod resources;
mod variables;
mod volumes;

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use crate::finding::quoted;
use formats::Format;
use place::At;
pub use place::{Place, Step};

/// The search for the field behind a violation takes time, so there are no more than this many.
const MOST: usize = 50;

#[derive(Debug)]
pub struct Violation<'a> {
    pub place: Place<'a>,
    pub problem: Problem<'a>,
}

#[derive(Debug)]
pub enum Problem<'a> {
    Invalid(String),
    /// Something is missing that an admission webhook commonly adds, such as a volume.
    Incomplete(String),
    /// A value that must be unique is also at `first`. `what` names its kind, such as "mount path".
    Repeated {
        what: &'static str,
        value: String,
        first: Place<'a>,
    },
}

pub fn of_pod(pod: &Value) -> Vec<Violation<'_>> {
    let (pod, mut checker) = (At::root(pod), Checker::default());
    let spec = pod.get("spec");
    checker.metadata(&pod.get("metadata"));
    checker.references(&spec);
    checker.volumes(&spec);
    checker.containers(&spec);
    checker.violations
}

/// Checks the metadata of an object of any kind.
pub fn of_metadata(object: &Value) -> Vec<Violation<'_>> {
    let mut checker = Checker::default();
    checker.metadata(&At::root(object).get("metadata"));
    checker.violations
}

#[derive(Default)]
struct Checker<'a> {
    violations: Vec<Violation<'a>>,
}

/// The values seen so far in a list, each with its first place.
type Seen<'a> = HashMap<Cow<'a, str>, Place<'a>>;

impl<'a> Checker<'a> {
    fn add(&mut self, at: &At<'a>, problem: Problem<'a>) {
        if self.violations.len() < MOST {
            self.violations.push(Violation { place: at.place.clone(), problem });
        }
    }

    fn refuse(&mut self, at: &At<'a>, message: impl Into<String>) {
        self.add(at, Problem::Invalid(message.into()));
    }

    /// Checks `text`, which is the value at this place or its key.
    fn format_of(&mut self, at: &At<'a>, text: &str, format: Format) {
        if !(format.fits)(text) {
            self.refuse(at, format!("{} is not {}; use {}", quoted(text), format.name, format.rule));
        }
    }

    fn optional(&mut self, at: &At<'a>, format: Format) {
        if !at.text().is_empty() {
            self.format_of(at, at.text(), format);
        }
    }

    fn required(&mut self, at: &At<'a>, format: Format) {
        if at.text().is_empty() {
            self.refuse(at, format!("is required; give {}", format.name));
        }
        self.optional(at, format);
    }

    fn unique(&mut self, seen: &mut Seen<'a>, at: &At<'a>, value: impl Into<Cow<'a, str>>, what: &'static str) {
        let value = value.into();
        match seen.get(&value) {
            _ if value.is_empty() => {}
            Some(first) => self.add(at, Problem::Repeated { what, value: value.into_owned(), first: first.clone() }),
            None => drop(seen.insert(value, at.place.clone())),
        }
    }

    /// Checks that exactly one of these fields is given, and returns it.
    fn one_of(&mut self, at: &At<'a>, fields: &[&'static str]) -> Option<&'static str> {
        match Vec::from_iter(fields.iter().filter(|field| !at.value[field].is_null()))[..] {
            [only] => return Some(only),
            [] => self.refuse(at, format!("needs one of {}", fields.join(", "))),
            [first, second, ..] => self.refuse(at, format!("has both {first} and {second}; keep one")),
        }
        None
    }
}
