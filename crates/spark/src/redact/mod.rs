//! Cuts a job's secrets out of what is shown or stored: the values that its spec marks as such, and
//! whatever looks like one.

mod bulk;
mod keys;
mod scan;

use std::collections::BTreeSet;
use std::collections::btree_set::Range;
use std::ops::Bound;

use firesteel_objects::finding::{QUOTED_CHARACTERS, quoted};
use firesteel_objects::json::{items, text};
use firesteel_objects::{Finding, Findings};
use serde_json::Value;

use crate::conf::Conf;
use crate::secret_reference::Reference;
pub use bulk::BulkRedactor;
use keys::{Mark, Marker, PATTERN_KEY};

pub const REDACTED: &str = "[redacted]";
/// Longer texts are cut short. No message that we show is longer, and a bound keeps the search cheap.
const LONGEST_TEXT: usize = 4 << 10;
/// A value shorter than this, such as `abc`, is part of many harmless words. It is cut only where it stands alone, and
/// only if its key leaves no doubt.
const SHORT: usize = 6;
/// A value shorter than this may be an exit code or a word of ours, and is cut only between quotes.
const VERY_SHORT: usize = 3;
/// Only this many lines of a secret, such as a key or a certificate, are also looked for one by one.
const LINES_OF_A_SECRET: usize = 256;
/// Up to so many secrets, it is quickest to search a text for each.
const FEW_SECRETS: usize = 64;
/// Spark or the operator sets these variables to names and paths, so their values are never secrets.
const OWN_VARIABLES: [&str; 10] = [
    "SPARK_APPLICATION_ID",
    "SPARK_CONF_DIR",
    "SPARK_LOCAL_DIRS",
    "SPARK_USER",
    "HADOOP_CONF_DIR",
    "HADOOP_TOKEN_FILE_LOCATION",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "PYSPARK_PYTHON",
    "PYSPARK_DRIVER_PYTHON",
    "LC_ALL",
];

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    secrets: BTreeSet<Box<str>>,
}

/// What a string in a spec is used for.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Setting,
    Variable,
    Argument,
    Other,
}

impl Redactor {
    /// A redactor for the secrets in a spec of any kind.
    pub fn of(spec: &Value) -> Self {
        Self::collect(spec, own_pattern(spec), None, false)
    }

    /// A redactor for the cluster's messages about a job's objects, which may quote any part of them. Every argument
    /// and environment variable of the spec and the pod counts as a secret too, unless it is one of the pod's names.
    pub fn of_launch(spec: &Value, pod: Option<&Value>) -> Self {
        Self::collect(spec, own_pattern(spec), pod, true)
    }

    /// Adds the secrets among the site's defaults, and those that their `spark.redaction.regex` marks in the spec.
    pub fn and_defaults(mut self, defaults: &Conf, spec: &Value) -> Self {
        self.secrets.append(&mut Self::of(&Self::spec_of(defaults, &[])).secrets);
        if let Some(pattern) = defaults.get(PATTERN_KEY) {
            self.secrets.append(&mut Self::collect(spec, Some(pattern), None, false).secrets);
        }
        self
    }

    /// Puts a command line's settings and arguments into the form of a spec.
    pub fn spec_of(conf: &Conf, arguments: &[String]) -> Value {
        serde_json::json!({"sparkConf": Value::from_iter(conf.iter()), "arguments": arguments})
    }

    fn collect(spec: &Value, pattern: Option<&str>, pod: Option<&Value>, distrusts_inputs: bool) -> Self {
        let (marker, mut redactor) = (Marker::new(pattern), Self::default());
        let names = pod.map(names_in).unwrap_or_default();
        let mut visit = |key: &str, value: &str, used: Use| {
            let is_variable = used == Use::Variable || (used == Use::Setting && key.contains("Env."));
            let is_own = is_variable && OWN_VARIABLES.contains(&key.rsplit('.').next().unwrap_or(key));
            if is_own || Reference::whole(value).is_some() {
                return;
            }
            let is_input = distrusts_inputs && (is_variable || used == Use::Argument) && !names.contains(value);
            let mark = if used == Use::Other { keys::mark(key) } else { marker.mark_setting(key, value) };
            redactor.add(value, if is_input { mark.max(Mark::Likely) } else { mark });
            let mut word_end = 0;
            scan::scan(value, |place| {
                // In running text, a short word after `password:` is too often prose.
                redactor.add(value[place.clone()].trim_matches(['"', '\'', '\\']), Mark::Likely);
                // The scan stops at a separator, which may be part of the secret.
                if place.start >= word_end {
                    let rest = value[place.start..].split(char::is_whitespace).next().unwrap_or_default();
                    word_end = place.start + rest.len();
                    redactor.add(if word_end > place.end { rest } else { "" }, Mark::Likely);
                }
            });
        };
        [spec].into_iter().chain(pod).for_each(|object| walk("", object, Use::Other, &mut visit));
        redactor
    }

    fn add(&mut self, value: &str, mark: Mark) {
        let value = value.trim();
        let is_telling = value.len() >= SHORT || (mark == Mark::Certain && !["", "true", "false"].contains(&value));
        if mark == Mark::None || !is_telling {
            return;
        }
        // A log shows a value of many lines one at a time.
        let lines = value
            .lines()
            .take(LINES_OF_A_SECRET)
            .map(str::trim)
            .filter(|line| (SHORT..value.len()).contains(&line.len()));
        for text in lines.chain([value]) {
            self.secrets.insert(text[..text.floor_char_boundary(LONGEST_TEXT)].into());
        }
        let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
        if value.len() <= QUOTED_CHARACTERS && value.bytes().all(is_plain) {
            return;
        }
        // The API server and our own findings escape the values that they quote, and our findings also shorten them.
        let start = &value[..value.floor_char_boundary(LONGEST_TEXT)];
        for escaped in [Value::from(start).to_string(), quoted(start)] {
            let inner = escaped.trim_end_matches('…').strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            self.secrets.extend(inner.map(Box::from));
        }
    }

    pub fn clean(&self, text: &str) -> String {
        let is_cut = text.len() > LONGEST_TEXT;
        let text = &text[..text.floor_char_boundary(LONGEST_TEXT)];
        self.hide(text, is_cut) + if is_cut { "…" } else { "" }
    }

    /// Like [`Self::clean`], but keeps all of a long text, as someone who reads a whole log needs.
    pub fn clean_whole(&self, text: &str) -> String {
        self.hide(text, false)
    }

    fn hide(&self, text: &str, is_cut: bool) -> String {
        let mut is_hidden = vec![false; text.len()];
        scan::scan(text, |place| is_hidden[place].fill(true));
        // No secret is longer than half a window, so each lies whole in one of these overlapping windows.
        for step in (0..text.len()).step_by(LONGEST_TEXT) {
            let (from, to) = (text.floor_char_boundary(step), text.ceil_char_boundary(step + 2 * LONGEST_TEXT));
            for (start, length) in (from..).zip(self.longest_secrets_in(&text[from..to], is_cut)) {
                is_hidden[start..start + length].fill(true);
            }
        }
        let mut cleaned = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            if !is_hidden[at] {
                cleaned.push(character);
            } else if at == 0 || !is_hidden[at - 1] {
                cleaned.push_str(REDACTED);
            }
        }
        cleaned
    }

    /// For each byte of the text, the length of the longest secret that starts there. A spec may have thousands of
    /// secrets, so each is looked up among the text's sorted suffixes rather than searched for.
    fn longest_secrets_in(&self, text: &str, is_cut: bool) -> Vec<usize> {
        let may_have_one = || text.contains("\"…") || self.secrets.iter().any(|secret| text.contains(&**secret));
        if self.secrets.len() <= FEW_SECRETS && !is_cut && !may_have_one() {
            return Vec::new();
        }
        let mut lengths = vec![0; text.len()];
        let mut endings = Vec::from_iter(text.char_indices().map(|(at, _)| &text[at..]));
        endings.sort_unstable();
        let mut secrets = self.secrets_from("");
        while let Some(secret) = secrets.next() {
            let later = &endings[endings.partition_point(|ending| **ending < **secret)..];
            let Some(next) = later.first() else { break };
            if let Some(difference) = next.bytes().zip(secret.bytes()).position(|(one, other)| one != other) {
                // No secret that sorts before this much of the next ending can be in the text.
                secrets = self.secrets_from(&next[..next.ceil_char_boundary(difference + 1)]);
            }
            for ending in &later[..later.partition_point(|ending| ending.starts_with(&**secret))] {
                let start = text.len() - ending.len();
                let (before, after) = (&text[..start], &ending[secret.len()..]);
                let is_meant = match secret.len() {
                    ..VERY_SHORT => before.ends_with(['"', '\'']) && after.starts_with(['"', '\'', '\\']),
                    VERY_SHORT..SHORT => {
                        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
                    }
                    _ => true,
                };
                if is_meant {
                    lengths[start] = lengths[start].max(secret.len());
                }
            }
        }
        // The whole text, or a quotation in it, may have been cut short in the middle of a secret.
        let mut from = 0;
        for end in text.match_indices("\"…").map(|(at, _)| at).chain(is_cut.then_some(text.len())) {
            let starts = text[from..end].char_indices().map(|(at, _)| from + at);
            for start in starts.filter(|start| end == text.len() || end - start >= VERY_SHORT) {
                let part = &text[start..end];
                if self.secrets_from(part).next().is_some_and(|secret| secret.starts_with(part)) {
                    lengths[start] = lengths[start].max(part.len());
                }
            }
            from = end;
        }
        lengths
    }

    fn secrets_from(&self, start: &str) -> Range<'_, Box<str>> {
        self.secrets.range::<str, _>((Bound::Included(start), Bound::Unbounded))
    }

    /// Redacts every value of a spec.
    pub fn clean_spec(&self, spec: &mut Value) {
        match spec {
            Value::String(text) if self.secrets.contains(text.trim()) => *text = REDACTED.to_owned(),
            Value::String(text) => *text = self.clean(text),
            Value::Number(number) if self.secrets.contains(&*number.to_string()) => *spec = REDACTED.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_spec(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.clean_spec(field)),
            _ => {}
        }
    }

    /// Redacts the messages of findings, since they quote the values that they refuse.
    pub fn clean_findings(&self, findings: &mut Findings) {
        findings.rewrite(|finding| Finding { message: self.clean(&finding.message), ..finding });
    }
}

fn own_pattern(spec: &Value) -> Option<&str> {
    [spec, &spec["template"]].into_iter().find_map(|spec| spec["sparkConf"][PATTERN_KEY].as_str())
}

/// The names and paths that make up a pod. A variable or an argument often repeats one, to tell the job of it.
fn names_in(pod: &Value) -> BTreeSet<&str> {
    let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
    let containers = || items(&spec["containers"]).iter().chain(items(&spec["initContainers"]));
    let mounts = containers().flat_map(|container| items(&container["volumeMounts"]));
    let names = mounts.flat_map(|mount| [&mount["name"], &mount["mountPath"]]);
    let names = names.chain(containers().flat_map(|container| [&container["name"], &container["image"]]));
    names.chain([&metadata["name"], &metadata["namespace"], &spec["serviceAccountName"]]).map(text).collect()
}

/// Whether a setting has a secret written out in it, and not a reference to one.
pub fn holds_secret(key: &str, value: &str) -> bool {
    let is_literal = |text: &str| {
        let text = text.trim_matches(['"', '\'', '\\', ' ']);
        let is_reference = ["$", "{{", "file:", "local:", "jceks:"].iter().any(|start| text.starts_with(start))
            || (text.starts_with('/') && !key.ends_with("secret.key"));
        !is_reference && !["", "true", "false"].contains(&text)
    };
    let mut is_within = false;
    scan::scan(value, |place| is_within |= is_literal(&value[place]));
    // Azure's keys end in the name of the storage account.
    let is_azures =
        key.contains("fs.azure.") && [".account.key.", ".client.secret."].iter().any(|part| key.contains(part));
    // A label or an annotation names a Secret, and `auth` names a method.
    let is_a_name = key.ends_with(".auth") || key.contains(".annotation.") || key.contains(".label.");
    is_within || (!is_a_name && (is_azures || keys::mark(key) == Mark::Certain) && is_literal(value))
}

/// Each setting as it may be shown.
pub fn shown_settings(conf: &Conf) -> impl Iterator<Item = (&str, String)> {
    let (marker, redactor) = (Marker::new(conf.get(PATTERN_KEY)), Redactor::of(&Redactor::spec_of(conf, &[])));
    conf.iter().map(move |(key, value)| match marker.mark_setting(key, value) {
        Mark::None => (key, redactor.clean(value)),
        _ => (key, REDACTED.to_owned()),
    })
}

/// Visits each text with what names it: its key, its variable, or the flag before it.
fn walk(key: &str, value: &Value, used: Use, visit: &mut impl FnMut(&str, &str, Use)) {
    let inner = match key {
        "sparkConf" | "hadoopConf" => Use::Setting,
        "envVars" => Use::Variable,
        "env" if value.is_array() => Use::Variable,
        "arguments" | "driverArgs" => Use::Argument,
        _ => Use::Other,
    };
    match value {
        Value::String(text) => visit(key, text, used),
        Value::Number(number) if used != Use::Other => visit(key, &number.to_string(), used),
        Value::Object(fields) => match (value["name"].as_str(), fields.get("value")) {
            (Some(name), Some(given)) if inner == Use::Other => walk(name, given, used, visit),
            _ => fields.iter().for_each(|(key, value)| walk(key, value, inner, visit)),
        },
        Value::Array(items) => {
            let before = std::iter::once(None).chain(items.iter().map(Value::as_str));
            for (item, flag) in items.iter().zip(before) {
                let flag = flag.filter(|flag| flag.starts_with('-') && !flag.contains('='));
                walk(flag.unwrap_or(key), item, inner, visit);
            }
        }
        _ => {}
    }
}
