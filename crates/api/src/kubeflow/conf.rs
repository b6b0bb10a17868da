//! Spark settings that remember which field of the spec they came from.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_objects::finding::quoted;
use firesteel_objects::keys::{APP_ID_LABEL, ROLE_LABEL};
use firesteel_objects::{Findings, limits};
use firesteel_spark::{Conf, driver, size};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;
use crate::common::force_setting;
use crate::profile::Profile;
use crate::setting_fields::{Origin, SettingFields};

/// The API server's address that a driver inside the cluster uses in any case.
const MASTER: &str = "k8s://https://kubernetes.default.svc:443";
const IMAGE_KEY: &str = "spark.kubernetes.container.image";
const DYNAMIC_ALLOCATION_KEY: &str = "spark.dynamicAllocation.enabled";
const SPARKS_OWN_LABELS: [&str; 4] = ["spark-version", "spark-app-name", APP_ID_LABEL, ROLE_LABEL];

pub type Map = Option<BTreeMap<String, String>>;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DynamicAllocation {
    /// If true, Spark adds and removes executors. Otherwise the other fields here have no effect.
    pub enabled: Option<bool>,
    /// The number of executors to start with. The default is minExecutors, or executor.instances if that is larger.
    pub initial_executors: Option<i32>,
    /// The fewest executors that Spark keeps. The default is 0.
    pub min_executors: Option<i32>,
    /// The most executors that Spark asks for. By default there is no limit.
    pub max_executors: Option<i32>,
    /// Whether Spark keeps an idle executor while it holds shuffle data. The default is true.
    pub shuffle_tracking_enabled: Option<bool>,
    /// Milliseconds for which an idle executor is kept for its shuffle data.
    pub shuffle_tracking_timeout: Option<i64>,
}

pub(crate) struct Sourced {
    pub conf: Conf,
    pub fields: SettingFields,
    /// The warnings that one field replaces what another had set.
    replaced: Findings,
    /// These findings name Spark's keys. [`Self::report`] replaces each key with the field that it came from.
    pub findings: Findings,
}

/// The text, unless it is empty. Clients written in Go send an empty string for a field that is unset.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

pub fn entries(map: &Map) -> impl Iterator<Item = (&String, &String)> {
    map.iter().flatten()
}

impl Sourced {
    pub fn new(context: Context) -> Self {
        let conf = context.settings.site.defaults.clone();
        let mut fields = SettingFields::of_site(context.settings);
        if !conf.contains(IMAGE_KEY) {
            fields.insert(IMAGE_KEY, "spec.image");
        }
        Self { conf, fields, replaced: Findings::default(), findings: Findings::default() }
    }

    /// Sets `key` if there is a value, and remembers that it came from `field`, a path below `spec`.
    pub fn set(&mut self, key: impl Into<String>, value: Option<impl ToString>, field: &str) {
        if let Some(value) = value {
            let (key, value, field) = (key.into(), value.to_string(), format!("spec.{field}"));
            if self.conf.get(&key).is_some_and(|earlier| !covers(&value, earlier)) {
                self.warn_of_replacement(&key, &field);
            }
            self.fields.insert(&key, field);
            self.conf.set(key, value);
        }
    }

    /// Removes a setting that would undo `field`, a path below `spec`.
    pub fn unset(&mut self, key: &str, field: &str) {
        if self.conf.contains(key) {
            self.warn_of_replacement(key, &format!("spec.{field}"));
            self.conf.remove(key);
        }
    }

    /// A site's default is there to be replaced, so only the job's own fields get this warning.
    fn warn_of_replacement(&mut self, key: &str, field: &str) {
        if let Some(earlier) = self.fields.in_spec(key).filter(|it| it.starts_with("spec.") && *it != field) {
            self.replaced.warn(earlier, format!("is replaced by {field}; keep one, with all that you need in it"));
        }
    }

    pub fn set_all(&mut self, prefix: &str, map: &Map, field: &str) {
        entries(map).for_each(|(key, value)| {
            self.set(format!("{prefix}{key}"), Some(value), &format!("{field}[{}]", quoted(key)))
        });
    }

    pub fn set_list(&mut self, key: &str, items: &Option<Vec<String>>, field: &str) {
        self.set(key, items.as_ref().filter(|items| !items.is_empty()).map(|items| items.join(",")), field);
    }

    pub fn force(&mut self, key: &str, value: &str) {
        match self.fields.origin(key) {
            // The profile puts its own value back, and warns of that.
            Some(Origin::Enforced) => self.conf.set(key, value),
            _ => force_setting(&mut self.conf, key, value, &mut self.findings),
        }
    }

    pub fn settle(&mut self, profile: &Profile, findings: &mut Findings) {
        profile.settle(&mut self.conf, &mut self.fields, findings);
    }

    /// Takes `sparkConf`, and then puts back what a job may not choose.
    pub fn take_spark_conf(&mut self, spark_conf: &Map, context: Context) {
        self.set_all("", spark_conf, "sparkConf");
        let is_strict = context.settings.kubeflow.strict_conf;
        for (key, value) in entries(spark_conf).filter(|(key, _)| is_strict && is_reserved(key)) {
            if key != driver::NAMESPACE_KEY || *value != context.object.namespace() {
                self.findings
                    .error(key, "is refused under --strict-spark-conf; use the spec's own field, or leave it out");
            }
        }
        self.force(driver::NAMESPACE_KEY, context.object.namespace());
        self.force("spark.master", MASTER);
    }

    /// Passes on the object's own labels, less those that mean something to Spark or to Kueue.
    pub fn inherit_labels(&mut self, role: &str, context: Context) {
        for (name, value) in &context.object.labels {
            if !name.starts_with("kueue.x-k8s.io/") && !SPARKS_OWN_LABELS.contains(&name.as_str()) {
                let (key, field) =
                    (format!("spark.kubernetes.{role}.label.{name}"), format!("metadata.labels[{}]", quoted(name)));
                if self.conf.get(&key).is_some_and(|earlier| earlier != value) {
                    self.warn_of_replacement(&key, &field);
                }
                self.conf.set(&key, value);
                self.fields.insert(key, field);
            }
        }
    }

    pub fn take_dynamic_allocation(&mut self, given: &Option<DynamicAllocation>, findings: &mut Findings) {
        let Some(given) = given else { return };
        let is_enabled = given.enabled == Some(true);
        // Where the site turns dynamic allocation on, a job need not say so to set its bounds.
        let is_site_default = self.fields.in_spec(DYNAMIC_ALLOCATION_KEY).is_none();
        let is_implied = given.enabled.is_none() && is_site_default && self.conf.is_true(DYNAMIC_ALLOCATION_KEY);
        let count = |count: Option<i32>| count.map(|count| count.to_string());
        for (key, field, value) in [
            ("initialExecutors", "initialExecutors", count(given.initial_executors)),
            ("minExecutors", "minExecutors", count(given.min_executors)),
            ("maxExecutors", "maxExecutors", count(given.max_executors)),
            (
                "shuffleTracking.enabled",
                "shuffleTrackingEnabled",
                given.shuffle_tracking_enabled.map(|on| on.to_string()),
            ),
            (
                "shuffleTracking.timeout",
                "shuffleTrackingTimeout",
                given.shuffle_tracking_timeout.map(|time| time.to_string()),
            ),
        ] {
            if is_enabled || is_implied {
                self.set(format!("spark.dynamicAllocation.{key}"), value, &format!("dynamicAllocation.{field}"));
            } else if value.is_some() {
                findings.warn(format!("spec.dynamicAllocation.{field}"), "has no effect unless enabled is true");
            }
        }
        if given.enabled == Some(false) && is_site_default && self.conf.is_true(DYNAMIC_ALLOCATION_KEY) {
            self.conf.remove(DYNAMIC_ALLOCATION_KEY);
            self.fields.insert(DYNAMIC_ALLOCATION_KEY, "spec.dynamicAllocation.enabled");
        }
        if is_enabled {
            self.set(DYNAMIC_ALLOCATION_KEY, Some(true), "dynamicAllocation.enabled");
            self.conf.set_if_missing("spark.dynamicAllocation.shuffleTracking.enabled", "true");
            if given.min_executors.zip(given.max_executors).is_some_and(|(fewest, most)| fewest > most) {
                findings.error("spec.dynamicAllocation.minExecutors", "is above maxExecutors");
            }
        }
    }

    pub fn report(&self, findings: &mut Findings) {
        self.replaced.iter().for_each(|finding| findings.add(finding.clone()));
        self.fields.report(&self.findings, findings);
    }
}

/// Whether a new value has all of an earlier one, taking both as lists or as sizes.
fn covers(value: &str, earlier: &str) -> bool {
    let items = |text| str::split(text, [',', ' ']).filter(|item| !item.is_empty());
    let held = BTreeSet::from_iter(items(value).take(limits::LIST_ITEMS));
    let is_same_size = || size::parse(value, size::MIB).is_ok_and(|bytes| size::parse(earlier, size::MIB) == Ok(bytes));
    items(earlier).all(|item| held.contains(item)) || is_same_size()
}

/// Whether Kubeflow's operator refuses this key, as it does from release 2.5.2 on.
fn is_reserved(key: &str) -> bool {
    let Some(setting) = key.strip_prefix("spark.kubernetes.") else { return key == "spark.master" };
    fn without_role(setting: &str) -> &str {
        setting.strip_prefix("driver.").or(setting.strip_prefix("executor.")).unwrap_or(setting)
    }
    match setting.strip_prefix("authenticate.") {
        Some(setting) => {
            matches!(without_role(setting), "oauthToken" | "oauthTokenFile")
                || without_role(setting) == "serviceAccountName" && setting != "serviceAccountName"
        }
        None => matches!(setting, "namespace" | "driver.master") || without_role(setting) == "container.image",
    }
}
