//! Takes values out of one tree and puts them into another, so that what is left can be listed.

use anyhow::{Result, anyhow, bail};
use firesteel_objects::json::{Object, as_object, object_in};
use serde_json::Value;

/// A conversion in progress. Its paths are keys joined by slashes, since some keys contain dots.
pub struct Conversion {
    theirs: Object,
    ours: Object,
    left_out: Vec<(String, &'static str)>,
    pub assumptions: Vec<&'static str>,
}

pub struct Converted {
    pub values: Value,
    /// Each path that is left out, with the reason.
    pub left_out: Vec<(String, &'static str)>,
    /// What the values did not tell, and the user should check.
    pub assumptions: Vec<&'static str>,
}

fn says_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => entries.values().any(says_something),
        _ => true,
    }
}

fn shown(path: &str) -> String {
    path.replace('/', ".")
}

/// Helm takes a number or a boolean for text wherever a template prints it.
fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl Conversion {
    pub fn new(theirs: Object) -> Self {
        Self { theirs, ours: Object::new(), left_out: Vec::new(), assumptions: Vec::new() }
    }

    /// Removes a value and returns it as it was given, even if it is empty.
    fn remove(&mut self, path: &str) -> Option<Value> {
        let mut keys = path.split('/');
        let last = keys.next_back()?;
        keys.try_fold(&mut self.theirs, |parent, key| parent.get_mut(key)?.as_object_mut())?.remove(last)
    }

    pub fn take(&mut self, path: &str) -> Option<Value> {
        self.remove(path).filter(|value| says_something(value) || value.as_object().is_some_and(|map| !map.is_empty()))
    }

    pub fn text(&mut self, path: &str) -> Result<Option<String>> {
        self.take(path).map(|value| as_text(&value).ok_or_else(|| anyhow!("{}: must be text", shown(path)))).transpose()
    }

    pub fn flag(&mut self, path: &str, default: bool) -> Result<bool> {
        match self.take(path) {
            None => Ok(default),
            Some(Value::Bool(given)) => Ok(given),
            // A Helm template treats any text that is not empty as true, even "false".
            Some(_) => bail!("{}: must be true or false, without quotes", shown(path)),
        }
    }

    /// Takes a list of names. Returns `None` if it is not given, which is not the same as an empty list.
    pub fn names(&mut self, path: &str) -> Result<Option<Vec<String>>> {
        let names = self.remove(path).map(|value| match value {
            Value::Null => Some(Vec::new()),
            Value::Array(items) => items.iter().map(as_text).collect(),
            _ => None,
        });
        names.map(|names| names.ok_or_else(|| anyhow!("{}: must be a list of names", shown(path)))).transpose()
    }

    pub fn put(&mut self, path: &str, value: impl Into<Value>) {
        let mut keys = path.split('/');
        let last = keys.next_back().unwrap_or_default();
        keys.fold(&mut self.ours, |parent, key| object_in(parent, key)).insert(last.to_owned(), value.into());
    }

    pub fn put_some(&mut self, path: &str, value: Option<impl Into<Value>>) {
        value.into_iter().for_each(|value| self.put(path, value));
    }

    /// Moves values over. Each pair has their path below `parent`, and then our path.
    pub fn carry(&mut self, parent: &str, pairs: &[(&str, &str)]) {
        for (theirs, ours) in pairs {
            let value = self.take(&format!("{parent}{theirs}"));
            self.put_some(ours, value);
        }
    }

    /// Moves over the values below `parent` that have the same name at our top level.
    pub fn carry_alike(&mut self, parent: &str, names: &[&str]) {
        names.iter().for_each(|name| self.carry(parent, &[(name, name)]));
    }

    /// Moves maps over like [`Self::carry`], and turns their values into text, as Kubernetes requires.
    pub fn carry_texts(&mut self, parent: &str, pairs: &[(&str, &str)]) {
        for (theirs, ours) in pairs {
            let Some(mut map) = self.take(&format!("{parent}{theirs}")) else { continue };
            as_object(&mut map)
                .values_mut()
                .for_each(|value| *value = as_text(value).map_or(value.take(), Value::from));
            self.put(ours, map);
        }
    }

    pub fn leave_out(&mut self, parent: &str, paths: &[&str], reason: &'static str) {
        for path in paths.iter().map(|path| format!("{parent}{path}")) {
            if self.remove(&path).is_some_and(|value| says_something(&value)) {
                self.report(shown(&path), reason);
            }
        }
    }

    pub fn report(&mut self, path: String, reason: &'static str) {
        self.left_out.push((path, reason));
    }

    pub fn finish(mut self) -> Converted {
        let mut unknown = Vec::from_iter(std::mem::take(&mut self.theirs));
        while let Some((path, value)) = unknown.pop() {
            match value {
                Value::Object(entries) => {
                    unknown.extend(entries.into_iter().map(|(key, one)| (format!("{path}.{key}"), one)))
                }
                value if says_something(&value) => self.report(path, "not known as a value of that chart"),
                _ => {}
            }
        }
        self.left_out.sort();
        Converted { values: self.ours.into(), left_out: self.left_out, assumptions: self.assumptions }
    }
}

pub const OWN_IMAGE: &str = "set image.repository to where you keep firesteel's image";
pub const SIZED_FOR_JVM: &str = "it was sized for a JVM; ours asks for far less";
pub const OWN_NAMES: &str = "our objects need names of their own while both releases exist";
pub const POD_PLACEMENT: [&str; 4] = ["affinity", "tolerations", "topologySpreadConstraints", "priorityClassName"];
