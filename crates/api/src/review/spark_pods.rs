//! The checks that every job shares whose pods follow Spark's rules.

use std::borrow::Cow;
use std::sync::Arc;

use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_objects::validation::{self, Problem, Step, Violation};
use firesteel_spark::driver::{self, Driver, Submission, executor_pod};
use firesteel_spark::{Conf, java_options};
use serde_json::{Value, json};

use super::hidden_files::HiddenFiles;
use super::plan::Settings;
use super::sizes::{Measured, Sizing};
use super::{PlannedPod, Review, Source, advice};
use crate::profile::Profile;
use crate::setting_fields::SettingFields;

pub(crate) struct SparkPods<'a> {
    pub submission: &'a Submission,
    pub fields: &'a SettingFields,
    /// How a job of this kind brings its own conf files.
    pub conf_files_hint: &'static str,
    /// The field that names the main file.
    pub main_field: &'static str,
    /// The driver or the server.
    pub driver: PlannedPod<'a>,
    pub executor: Described,
    pub profile: Option<&'a Profile>,
    /// The limits that `memoryLimit` gives the driver and the executors.
    pub memory_limits: [Option<u128>; 2],
}

/// What a spec says of one role's pods, apart from Spark's settings.
pub(crate) struct Described {
    /// The field for the role as a whole.
    pub field: &'static str,
    /// The template as the user wrote it, and its field.
    pub template: Option<(String, Value)>,
    pub sources: Vec<Source>,
}

impl Described {
    /// `container` is the position of Spark's container.
    pub fn plan<'a>(mut self, role: &'static str, pod: Cow<'a, Value>, container: usize) -> PlannedPod<'a> {
        let name = text(&pod["spec"]["containers"][container]["name"]);
        let of_template = self.template.iter().flat_map(|(field, pod)| Source::of_template(field, pod, name));
        self.sources.extend(of_template);
        PlannedPod::new(role, self.field, pod, container, self.sources)
    }
}

impl SparkPods<'_> {
    pub fn check(self, review: &mut Review, findings: &mut Findings) {
        self.profile.iter().for_each(|profile| self.refuse_unseen_settings(profile, findings));
        let Self { submission, fields, conf_files_hint, main_field, mut driver, executor, profile, memory_limits } =
            self;
        let (conf, mut by_key) = (&submission.conf, Findings::default());
        java_options::check(conf, &submission.version, &mut by_key);
        let keys = Conf::from_iter(conf.iter().map(|(key, _)| (key, "")));
        let settings = Arc::new(Settings { keys, fields: fields.clone(), conf_files_hint });
        let profile = profile.filter(|profile| !profile.maxima.is_empty());
        let built = executor_pod::build(submission, &mut by_key);
        let is_whole = built.is_some();
        let built = built.or_else(|| executor_as_far_as_known(submission, profile?, &mut by_key));
        let executor = built.map(|built| {
            let container = built.position();
            executor.plan("executor", Cow::Owned(built.pod), container).built_from(&settings)
        });
        if let Some(profile) = profile {
            let sizing = Sizing { submission, fields };
            let measured = |plan, memory_limit| Measured { plan, sizing: Some(sizing), memory_limit };
            let executors = executor.as_ref().map(|plan| measured(plan, memory_limits[1]));
            let executors = executors.as_ref().map(|each| (each, sizing.count(&mut by_key)));
            review.check_maxima(profile, &measured(&driver, memory_limits[0]), executors, findings);
        }
        let executor = executor.filter(|_| is_whole);
        if is_whole {
            driver::check_declarations(conf, "executor", &mut by_key);
        }
        if !submission.is_client_mode {
            driver::check_declarations(conf, "driver", &mut by_key);
            check_service_labels(conf, &mut by_key);
            driver = driver.built_from(&settings);
            advice::main_file(submission, main_field, &driver, &mut review.advice);
            let files = HiddenFiles { submission, fields, main_field, hint: conf_files_hint };
            files.check(&driver, executor.as_ref(), findings);
        }
        fields.report(&by_key, findings);
        [driver].into_iter().chain(executor).for_each(|pod| review.check(pod, findings));
    }
}

/// An executor without what only the image can add to it. Returns `None` if executors are not pods.
fn executor_as_far_as_known(submission: &Submission, profile: &Profile, by_key: &mut Findings) -> Option<Driver> {
    let mut known = submission.clone();
    let template = submission.is_client_mode.then_some(driver::EXECUTOR_TEMPLATE_KEY);
    for key in template.into_iter().chain(["spark.kubernetes.executor.pod.featureSteps"]) {
        if known.conf.remove(key).is_some() {
            let title = profile.title();
            by_key.warn(key, format!("what it adds to executors is not held against the maxima of {title}"));
        }
    }
    executor_pod::build(&known, by_key)
}

fn check_service_labels(conf: &Conf, by_key: &mut Findings) {
    const PREFIX: &str = "spark.kubernetes.driver.service.label.";
    let service = json!({"metadata": {"labels": Value::from_iter(conf.under(PREFIX))}});
    for Violation { place, problem } in validation::of_metadata(&service) {
        if let (Some(Step::Key(key)), Problem::Invalid(message)) = (place.0.last(), problem) {
            by_key.error(format!("{PREFIX}{key}"), message);
        }
    }
}
