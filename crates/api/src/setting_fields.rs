//! Where a user finds each of a job's Spark settings.

use std::collections::BTreeMap;

use firesteel_objects::finding::quoted;
use firesteel_objects::{Finding, Findings};
use firesteel_spark::Conf;
use firesteel_spark::driver::PROPERTIES_FILE;

const SITE_FILE: &str = "spark-defaults.conf";

/// The fields of settings by key. Any other setting is in `spec.sparkConf`, or would be written there.
#[derive(Clone, Debug, Default)]
pub(crate) struct SettingFields(BTreeMap<String, String>);

impl SettingFields {
    pub fn of_site(defaults: &Conf) -> Self {
        let fields = defaults.iter().map(|(key, _)| (key.to_owned(), format!("{SITE_FILE}[{}]", quoted(key))));
        Self(fields.chain([(PROPERTIES_FILE.to_owned(), "spec.sparkConf".to_owned())]).collect())
    }

    pub fn insert(&mut self, key: impl Into<String>, field: impl Into<String>) {
        self.0.insert(key.into(), field.into());
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// The field of the spec that set `key`, if one is recorded.
    pub fn in_spec(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|field| !field.starts_with(SITE_FILE))
    }

    /// The field for a key, which may be followed by a path within the file that it names.
    pub fn of(&self, key: &str) -> String {
        let (key, within) = key.split_at(key.find(": pod").unwrap_or(key.len()));
        self.0.get(key).cloned().unwrap_or_else(|| format!("spec.sparkConf[{}]", quoted(key))) + within
    }

    /// Passes on findings that name Spark's keys, each under its field.
    pub fn report(&self, by_key: &Findings, findings: &mut Findings) {
        by_key.iter().for_each(|finding| findings.add(Finding { field: self.of(&finding.field), ..finding.clone() }));
    }
}
