//! Where a value is in a pod.

use std::fmt;

use serde_json::Value;

use crate::finding::Path;
use crate::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place<'a>(pub Vec<Step<'a>>);

impl Step<'_> {
    pub fn follow(self, from: &Value) -> &Value {
        match self {
            Self::Key(key) => &from[key],
            Self::Index(index) => &from[index],
        }
    }
}

impl<'a> Place<'a> {
    /// Reads a path as the API server writes it, such as `spec.containers[0].resources.limits[cpu]`.
    pub fn parse(mut text: &'a str) -> Self {
        let mut steps = Vec::new();
        while !text.is_empty() {
            let (word, rest) = match text.strip_prefix('[') {
                Some(inner) => inner.split_once(']').unwrap_or((inner, "")),
                None => text.split_at(text.find(['.', '[']).unwrap_or(text.len())),
            };
            steps.push(word.parse().map_or(Step::Key(word), Step::Index));
            text = rest.strip_prefix('.').unwrap_or(rest);
        }
        Self(steps)
    }

    /// The name of the field that `steps` lead to from the field `root`.
    pub fn below(root: &str, steps: &[Step]) -> String {
        steps.iter().fold(root.to_owned(), |parent, step| match *step {
            Step::Key(key) => Path::Field(&Path::Root(&parent), key).to_string(),
            Step::Index(index) => Path::Index(&Path::Root(&parent), index).to_string(),
        })
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::below("", &self.0))
    }
}

/// A value with its place. A field that is absent is null.
pub(super) struct At<'a> {
    pub value: &'a Value,
    pub place: Place<'a>,
}

impl<'a> At<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, place: Place::default() }
    }

    fn step(&self, step: Step<'a>) -> Self {
        Self { value: step.follow(self.value), place: Place([&self.place.0[..], &[step]].concat()) }
    }

    pub fn get(&self, key: &'a str) -> Self {
        self.step(Step::Key(key))
    }

    pub fn text(&self) -> &'a str {
        json::text(self.value)
    }

    pub fn items(&self, key: &'a str) -> impl Iterator<Item = Self> + use<'a> {
        let list = self.get(key);
        (0..json::items(list.value).len()).map(move |index| list.step(Step::Index(index)))
    }

    pub fn entries(&self, key: &'a str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let map = self.get(key);
        map.value.as_object().into_iter().flatten().map(move |(key, _)| (key.as_str(), map.get(key)))
    }
}
