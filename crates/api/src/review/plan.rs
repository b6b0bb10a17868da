//! A pod as it will be created, with what is known of where its values came from.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object, items, object_in, text};
use firesteel_objects::validation::Step::{self, Index, Key};
use firesteel_objects::validation::{self, Place, Problem, Violation};
use firesteel_objects::{Finding, Severity, names};
use firesteel_spark::Conf;
use firesteel_spark::driver::{CONF_FOLDER, ON_DEMAND, SECRETS_CONTAINER, origin};
use serde_json::Value;

use super::Source;
use crate::setting_fields::SettingFields;

/// Each finding takes a search for its field, so there are no more than this many.
const MOST_OF_A_KIND: usize = 50;

pub struct PlannedPod<'a> {
    /// `driver`, `executor`, `server`, `master` or `worker`.
    pub role: &'static str,
    pub pod: Cow<'a, Value>,
    /// The field of the spec for the role as a whole.
    pub(super) field: String,
    /// The position of Spark's container.
    pub(super) container: usize,
    sources: Vec<Source>,
    settings: Option<Arc<Settings>>,
    is_nested: bool,
}

/// The settings from which Spark's rules built a pod.
pub(crate) struct Settings {
    /// The values are left out, since they may be large.
    pub keys: Conf,
    pub fields: SettingFields,
    /// How a job of this kind brings its own conf files.
    pub conf_files_hint: &'static str,
}

impl<'a> PlannedPod<'a> {
    /// An earlier source is asked before a later one.
    pub(crate) fn new(
        role: &'static str,
        field: &str,
        pod: Cow<'a, Value>,
        container: usize,
        sources: Vec<Source>,
    ) -> Self {
        Self { role, pod, field: field.to_owned(), container, sources, settings: None, is_nested: false }
    }

    /// A copy that can be sent for a dry run, since it refers to no owner.
    pub(super) fn detached(self) -> PlannedPod<'static> {
        let mut pod = self.pod.into_owned();
        let metadata = object_in(as_object(&mut pod), "metadata");
        metadata.retain(|key, _| ["name", "namespace", "labels", "annotations"].contains(&key.as_str()));
        PlannedPod { pod: Cow::Owned(pod), ..self }
    }

    pub(crate) fn built_from(self, settings: &Arc<Settings>) -> Self {
        Self { settings: Some(settings.clone()), ..self }
    }

    /// Marks the pod as that of a schedule's run, whose fields are within `spec.template`.
    pub(crate) fn nest(&mut self) {
        self.is_nested = true;
    }

    pub(crate) fn spark_container(&self) -> &Value {
        &self.pod["spec"]["containers"][self.container]
    }

    /// Splits the API server's refusal of this pod into one finding for each field that it names.
    pub fn explain(&self, refusal: &str) -> Vec<Finding> {
        let causes = refusal.split_once(" is invalid: ").map_or(refusal, |(_, causes)| causes);
        let causes = causes.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(causes);
        let causes = causes.replace(", spec.", "\nspec.").replace(", metadata.", "\nmetadata.");
        let explain = |cause: &str| {
            let field = cause.split_once(": ").and_then(|(path, _)| self.field_behind(&Place::parse(path)));
            let field = field.unwrap_or_else(|| self.field.clone());
            let field = if self.is_nested { super::in_template(&field) } else { field };
            Finding::error(field, format!("the API server refuses the {} pod: {cause}", self.role))
        };
        causes.lines().map(explain).collect()
    }

    pub(super) fn faults(&self, if_incomplete: Severity) -> Vec<Finding> {
        // The init container for Secrets has copies of values that are reported for Spark's container.
        let has_ours = self.pod["spec"]["initContainers"][0]["name"] == SECRETS_CONTAINER;
        let is_copy = |place: &Place| has_ours && place.0.starts_with(&[Key("spec"), Key("initContainers"), Index(0)]);
        let violations = validation::of_pod(&self.pod).into_iter().filter(|violation| !is_copy(&violation.place));
        let mut faults = Vec::from_iter(violations.map(|violation| self.describe(violation, if_incomplete)));
        faults.extend(self.unusable_volumes().chain(self.covered_mounts()).take(MOST_OF_A_KIND));
        faults
    }

    fn describe(&self, Violation { place, problem }: Violation, if_incomplete: Severity) -> Finding {
        match problem {
            Problem::Invalid(message) => self.finding(&place, message),
            Problem::Incomplete(message) => Finding { severity: if_incomplete, ..self.finding(&place, message) },
            Problem::Repeated { what, value, first } => self.clash(what, &value, &first, &place),
        }
    }

    fn finding(&self, place: &Place, message: String) -> Finding {
        match self.field_behind(place) {
            Some(field) => Finding::error(field, message),
            None => Finding::error(&self.field, format!("in the {} pod, {place}: {message}", self.role)),
        }
    }

    fn clash(&self, what: &str, value: &str, first: &Place, second: &Place) -> Finding {
        let subject = format!("the {what} {}", quoted(value));
        match [first, second].map(|place| self.field_behind(place)) {
            [Some(one), Some(other)] if one == other => {
                Finding::error(one, format!("{subject} is given twice, or Spark gives it too; remove one"))
            }
            [Some(one), Some(other)] => Finding::error(other, format!("{subject} is also that of {one}; change one")),
            [Some(field), None] | [None, Some(field)] => {
                let is_conf_folder = value.trim_end_matches('/') == CONF_FOLDER;
                let way_out = self.settings.as_ref().filter(|_| is_conf_folder).map(|it| it.conf_files_hint);
                let way_out = way_out.unwrap_or("choose another");
                Finding::error(field, format!("{subject} is one that Spark's {} has already; {way_out}", self.role))
            }
            [None, None] => self.finding(second, format!("{subject} is used twice")),
        }
    }

    /// The API server takes these volumes, but the pod then waits for an object that cannot exist.
    fn unusable_volumes(&self) -> impl Iterator<Item = Finding> {
        let references = [("persistentVolumeClaim", "claimName"), ("configMap", "name"), ("secret", "secretName")];
        let volumes = items(&self.pod["spec"]["volumes"]).iter().enumerate();
        volumes.flat_map(move |volume| references.map(|reference| (volume, reference))).filter_map(
            |((index, volume), (kind, field))| {
                let name =
                    Some(text(&volume[kind][field])).filter(|name| !name.is_empty() && !names::is_subdomain(name))?;
                let place = Place(vec![Key("spec"), Key("volumes"), Index(index), Key(kind), Key(field)]);
                Some(if field == "claimName" && name.contains(ON_DEMAND) {
                    let way_out =
                        "declare the volume in sparkConf with storageClass and sizeLimit, or make it ephemeral";
                    self.finding(&place, format!("{ON_DEMAND} makes a claim only in Spark's own settings; {way_out}"))
                } else {
                    let message =
                        format!("no object can be named {}; use lower-case letters, digits and dashes", quoted(name));
                    Finding { severity: Severity::Warning, ..self.finding(&place, message) }
                })
            },
        )
    }

    /// The API server takes two mounts whose paths differ by a slash at the end, but one then hides the other.
    fn covered_mounts(&self) -> impl Iterator<Item = Finding> {
        let place = |index| {
            let steps = [Index(self.container), Key("volumeMounts"), Index(index), Key("mountPath")];
            Place([&[Key("spec"), Key("containers")], &steps[..]].concat())
        };
        let mut seen = HashMap::new();
        items(&self.spark_container()["volumeMounts"]).iter().enumerate().filter_map(move |(index, mount)| {
            let path = json::text(&mount["mountPath"]);
            let (first, _) =
                seen.insert(path.trim_end_matches('/'), (index, path)).filter(|(_, other)| *other != path)?;
            Some(Finding {
                severity: Severity::Warning,
                ..self.clash("mount path", path, &place(first), &place(index))
            })
        })
    }

    /// Whether a place is in Spark's container, then that container or else the pod, and the steps from there.
    fn locate<'p>(&self, Place(steps): &'p Place) -> (bool, &Value, &'p [Step<'p>]) {
        match steps.strip_prefix(&[Key("spec"), Key("containers"), Index(self.container)]) {
            Some(steps) => (true, self.spark_container(), steps),
            None => (false, &self.pod, steps),
        }
    }

    /// The field that a value was copied from, unless it came from a setting.
    pub(super) fn given_at(&self, place: &Place) -> Option<String> {
        let (is_in_container, built, steps) = self.locate(place);
        let mut sources = self.sources.iter().filter(|source| source.is_of_container == is_in_container);
        sources.find_map(|source| source.field_behind(built, steps))
    }

    fn field_behind(&self, place: &Place) -> Option<String> {
        self.given_at(place).or_else(|| {
            let (is_in_container, built, steps) = self.locate(place);
            let Settings { keys, fields, .. } = self.settings.as_deref()?;
            let find = if is_in_container { origin::in_container } else { origin::in_pod };
            Some(fields.of(&find(keys, self.role, built, steps)?))
        })
    }
}
