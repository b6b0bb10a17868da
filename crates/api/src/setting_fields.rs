//! Where a user finds each of a job's Spark settings.

use std::collections::BTreeMap;

use firesteel_objects::finding::quoted;
use firesteel_objects::{Finding, Findings};
use firesteel_spark::driver::PROPERTIES_FILE;

use crate::LaunchSettings;
use crate::profile::Profile;

const SITE_FILE: &str = "spark-defaults.conf";

/// Who gave a setting its value, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Site,
    /// The profile, as a default.
    Default,
    Job,
    /// The profile, as an enforced value.
    Enforced,
}

/// The fields of settings by key. Any other setting is in `spec.sparkConf`, or would be written there.
#[derive(Clone, Debug, Default)]
pub(crate) struct SettingFields(BTreeMap<String, (Origin, String)>);

impl SettingFields {
    /// The fields of all that a job is given, by the site and by its profile.
    pub fn of_site(settings: &LaunchSettings) -> Self {
        let mut fields = Self::default();
        for (key, _) in settings.site.defaults.iter() {
            match settings.profile.as_ref().filter(|profile| profile.sets(key)) {
                Some(profile) if profile.enforced.contains(key) => {
                    fields.insert_of_profile(key, profile, Origin::Enforced)
                }
                Some(profile) => fields.insert_of_profile(key, profile, Origin::Default),
                None => _ = fields.0.insert(key.to_owned(), (Origin::Site, format!("{SITE_FILE}[{}]", quoted(key)))),
            }
        }
        fields.insert(PROPERTIES_FILE, "spec.sparkConf");
        fields
    }

    pub fn insert_of_profile(&mut self, key: &str, profile: &Profile, origin: Origin) {
        let part = if origin == Origin::Enforced { "enforced" } else { "defaults" };
        let field = format!("profiles[{}].{part}.sparkConf[{}]", quoted(&profile.name), quoted(key));
        self.0.insert(key.to_owned(), (origin, field));
    }

    pub fn origin(&self, key: &str) -> Option<Origin> {
        self.0.get(key).map(|(origin, _)| *origin)
    }

    pub fn insert(&mut self, key: impl Into<String>, field: impl Into<String>) {
        self.0.insert(key.into(), (Origin::Job, field.into()));
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// The field of the spec that set `key`, if one is recorded.
    pub fn in_spec(&self, key: &str) -> Option<&str> {
        self.0.get(key).filter(|(origin, _)| *origin == Origin::Job).map(|(_, field)| field.as_str())
    }

    /// The field for a key, which may be followed by a path within the file that it names.
    pub fn of(&self, key: &str) -> String {
        let (key, within) = key.split_at(key.find(": pod").unwrap_or(key.len()));
        self.0.get(key).map_or_else(|| format!("spec.sparkConf[{}]", quoted(key)), |(_, field)| field.clone()) + within
    }

    /// Passes on findings that name Spark's keys, each under its field.
    pub fn report(&self, by_key: &Findings, findings: &mut Findings) {
        by_key.iter().for_each(|finding| findings.add(Finding { field: self.of(&finding.field), ..finding.clone() }));
    }
}
