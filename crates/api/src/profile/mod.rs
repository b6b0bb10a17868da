//! Profiles: what an administrator gives to the jobs of some namespaces, and asks of them.
//!
//! A profile reaches a job through [`LaunchSettings::under`], and only while its objects are built.

mod conf;
mod file;
mod maxima;
mod pods;

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_lifecycle::{AppliedProfile, Policy};
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::keys::PROFILE_ANNOTATION;
use firesteel_objects::{Findings, Selector};
use firesteel_spark::Conf;
use serde_json::{Value, json};

use crate::{LaunchSettings, annotations};
pub use file::MAX_BYTES;
pub(crate) use maxima::{Count, Size};
pub use maxima::{Maxima, Maximum};
pub(crate) use pods::{Spot, Template};

const NAMESPACE_PLACEHOLDER: &str = "{{NAMESPACE}}";

pub type Labels = BTreeMap<String, String>;

/// The profiles of one file, in its order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profiles(Vec<Entry>);

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    /// Each is a name, or the start of names followed by `*`.
    namespaces: Vec<String>,
    selector: Option<Selector>,
    profile: Profile,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub name: String,
    pub defaults: Conf,
    /// The default annotations, without their prefix.
    pub annotations: BTreeMap<String, String>,
    pub enforced: Conf,
    pub maxima: Maxima,
}

/// A namespace's profile depends on its labels, which were not given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NeedsLabels {
    /// The first profile that selects by label.
    pub profile: String,
}

impl Profiles {
    /// The first profile that matches a namespace, with that namespace filled in.
    pub fn select(&self, namespace: &str, labels: Option<&Labels>) -> Result<Option<Profile>, NeedsLabels> {
        for entry in &self.0 {
            let is_match = match (&entry.selector, labels) {
                _ if entry.names(namespace) => true,
                (Some(selector), Some(labels)) => selector.matches(labels),
                (Some(_), None) => return Err(NeedsLabels { profile: entry.profile.name.clone() }),
                (None, _) => false,
            };
            if is_match {
                return Ok(Some(entry.profile.filled_in(namespace)));
            }
        }
        Ok(None)
    }

    /// All conf that a namespace could be given, whatever its labels. A message or a log may quote its secrets.
    pub fn possible_conf(&self, namespace: &str) -> impl Iterator<Item = Conf> {
        let possible = self.0.iter().filter(move |entry| entry.selector.is_some() || entry.names(namespace));
        let all = possible.flat_map(|entry| [&entry.profile.defaults, &entry.profile.enforced]);
        all.map(move |conf| filled_in(conf, namespace))
    }
}

impl Entry {
    fn names(&self, namespace: &str) -> bool {
        self.namespaces.iter().any(|pattern| covers(pattern, namespace))
    }
}

/// Whether a pattern matches a name, or all that another pattern does.
fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

fn filled_in(conf: &Conf, namespace: &str) -> Conf {
    let fill = |text: &str| text.replace(NAMESPACE_PLACEHOLDER, namespace);
    conf.iter().map(|(key, value)| (fill(key), fill(value))).collect()
}

impl Profile {
    fn filled_in(&self, namespace: &str) -> Self {
        let [defaults, enforced] = [&self.defaults, &self.enforced].map(|conf| filled_in(conf, namespace));
        Self { defaults, enforced, ..self.clone() }
    }

    /// The profile as a message names it.
    pub(crate) fn title(&self) -> String {
        format!("the profile {}", quoted(&self.name))
    }

    /// Whether the profile has a default or an enforced value for a setting.
    pub(crate) fn sets(&self, key: &str) -> bool {
        self.defaults.contains(key) || self.enforced.contains(key)
    }

    /// What an attempt has to remember of the profile.
    pub(crate) fn applied(&self) -> AppliedProfile {
        AppliedProfile { name: self.name.clone(), annotations: self.annotations.clone(), dynamic: None }
    }
}

impl LaunchSettings {
    /// The settings for a job under this profile, whose conf is laid over the site's.
    pub fn under(&self, profile: Profile) -> Self {
        let mut settings = self.clone();
        profile.lay_over(&mut settings.site.defaults);
        // The operator's flags are defaults for all namespaces, and so are less specific than a profile.
        settings.kubeflow.default_account.take_if(|_| profile.has_spot("driver", Spot::Account));
        let has_scheduler = ["driver", "executor"].iter().any(|role| profile.has_spot(role, Spot::Scheduler));
        settings.kubeflow.default_batch_scheduler.take_if(|_| has_scheduler);
        Self { profile: Some(profile), ..settings }
    }
}

/// Marks a driver or a part with its profile. A mark that the job's template has brought is taken off.
pub(crate) fn mark(object: &mut Value, profile: Option<&AppliedProfile>) {
    let metadata = object_in(as_object(object), "metadata");
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.remove(PROFILE_ANNOTATION);
    }
    json::extend(metadata, "annotations", profile.map(|profile| (PROFILE_ANNOTATION, json!(profile).to_string())));
}

/// Applies the default annotations of an attempt's profile. The job's own come after them.
pub(crate) fn apply_default_annotations(profile: Option<&Arc<AppliedProfile>>, policy: &mut Policy) {
    let defaults = profile.into_iter().flat_map(|profile| &profile.annotations);
    let defaults = defaults.map(|(name, value)| (format!("{}{name}", annotations::PREFIX), value.clone()));
    annotations::apply(&Vec::from_iter(defaults), policy, &mut Findings::default());
    policy.restart.memory.is_own = false;
}
