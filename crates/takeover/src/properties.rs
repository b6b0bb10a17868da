//! Reads the Apache operator's `spark-operator.properties` as extra flags. Real flags and variables override it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::ArgMatches;
use clap::parser::ValueSource;
use firesteel_objects::finding::quoted;
use firesteel_storage::read_properties;

use crate::namespaces;

pub const PREFIX: &str = "spark.kubernetes.operator.";
pub const WATCHED_NAMESPACES: &str = "watchedNamespaces";
pub const EVENTS_ENABLED: &str = "events.enabled";
pub const EXCLUDED_REASONS: &str = "events.excludedReasons";
const USUAL_PATH: &str = "/opt/spark-operator/conf/spark-operator.properties";

/// The keys that map to a flag. Each has the flag's name, and its value with `{}` in place of the key's value.
pub const FLAGS: [(&str, &str, &str); 14] = [
    ("name", "operator-name", "{}"),
    ("namespace", "leader-election-lock-namespace", "{}"),
    ("reconciler.labelSelector", "selector", "{}"),
    ("kueue.enabled", "kueue", "{}"),
    ("leaderElection.enabled", "leader-elect", "{}"),
    ("leaderElection.leaseName", "leader-election-lock-name", "{}"),
    ("leaderElection.leaseDurationSeconds", "leader-election-lease-duration", "{}s"),
    ("leaderElection.renewDeadlineSeconds", "leader-election-renew-deadline", "{}s"),
    ("leaderElection.retryPeriodSeconds", "leader-election-retry-period", "{}s"),
    ("health.probePort", "http-address", ":{}"),
    ("metrics.port", "metrics-bind-address", ":{}"),
    ("metrics.path", "metrics-endpoint", "{}"),
    (EVENTS_ENABLED, "enable-events", "{}"),
    (EXCLUDED_REASONS, "excluded-event-reasons", "{}"),
];

/// The keys that say which namespaces are served, and where to look for changes.
pub const LIVE_KEYS: [&str; 5] = [
    WATCHED_NAMESPACES,
    "dynamicConfig.enabled",
    "dynamicConfig.source",
    "dynamicConfig.selector",
    "dynamicConfig.filePath",
];

pub struct File {
    pub path: PathBuf,
    entries: BTreeMap<String, String>,
}

pub struct Settled {
    /// The operator's flags, with those that the file adds.
    pub flags: ArgMatches,
    pub file: Option<File>,
    /// The namespaces that the file lists, if it decides which are served.
    pub namespaces: Option<Vec<String>>,
    pub warnings: Vec<String>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), entries: read_properties(path)? })
    }

    /// The value of `key`, which is given without [`PREFIX`].
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(&format!("{PREFIX}{key}")).map(|value| value.trim())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn field(&self, key: &str) -> String {
        format!("{}: {PREFIX}{key}", self.path.display())
    }
}

/// Whether a key, given with its prefix, has any effect.
pub fn is_understood(key: &str) -> bool {
    key.strip_prefix(PREFIX).is_some_and(|key| LIVE_KEYS.contains(&key) || FLAGS.iter().any(|known| known.0 == key))
}

/// Adds what the properties file says to the operator's command line. `parse` gives the flags of a command line.
pub fn settle(
    mut words: Vec<OsString>,
    parse: impl Fn(&[OsString]) -> Result<ArgMatches, clap::Error>,
) -> Result<Settled> {
    let given = parse(&words)?;
    let usual = Some(PathBuf::from(USUAL_PATH)).filter(|path| path.exists());
    let Some(path) = given.get_one::<PathBuf>("properties").cloned().or(usual) else {
        return Ok(Settled { flags: given, file: None, namespaces: None, warnings: Vec::new() });
    };
    let file = File::read(&path)?;
    let unknown = file.entries.keys().filter(|key| !is_understood(key));
    let mut warnings = Vec::from_iter(unknown.map(|key| format!("{}: {} has no effect.", path.display(), quoted(key))));
    let mut is_free = |key: &str, flag: &str| {
        let is_free = given.value_source(&flag.replace('-', "_")).is_none_or(|from| from == ValueSource::DefaultValue);
        let is_overridden = !is_free && file.get(key).is_some();
        warnings.extend(is_overridden.then(|| format!("{} is overridden by --{flag}.", file.field(key))));
        is_free
    };
    for (key, flag, form) in FLAGS {
        let Some(value) = file.get(key).filter(|value| !value.is_empty() && is_free(key, flag)) else { continue };
        let spelled = if key.ends_with(".enabled") { value.to_lowercase() } else { form.replace("{}", value) };
        words.push(format!("--{flag}={spelled}").into());
        parse(&words).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.kind().to_string(), ToString::to_string);
            anyhow!("{}: {} is invalid: {cause}", file.field(key), quoted(value))
        })?;
    }
    let has_selector = given.contains_id("namespace_selector") && file.get(WATCHED_NAMESPACES).is_none();
    let names_namespaces = is_free(WATCHED_NAMESPACES, "namespaces") && !has_selector;
    if names_namespaces && file.get(WATCHED_NAMESPACES).is_none() {
        warnings
            .push(format!("{} is unset, which means `default`; set it to * for all.", file.field(WATCHED_NAMESPACES)));
    }
    let listed = namespaces::parse(file.get(WATCHED_NAMESPACES).unwrap_or("default").split(','));
    let listed = listed.with_context(|| file.field(WATCHED_NAMESPACES))?;
    Ok(Settled { flags: parse(&words)?, file: Some(file), namespaces: names_namespaces.then_some(listed), warnings })
}
