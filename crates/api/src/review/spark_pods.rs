//! The checks that every job shares whose pods follow Spark's rules.

use std::borrow::Cow;
use std::sync::Arc;

use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_objects::validation::{self, Problem, Step, Violation};
use firesteel_spark::driver::{self, Submission, executor_pod};
use firesteel_spark::{Conf, java_options};
use serde_json::{Value, json};

use super::hidden_files::HiddenFiles;
use super::plan::Settings;
use super::{PlannedPod, Review, Source, advice};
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
        let Self { submission, fields, conf_files_hint, main_field, mut driver, executor } = self;
        let (conf, mut by_key) = (&submission.conf, Findings::default());
        java_options::check(conf, &submission.version, &mut by_key);
        let keys = Conf::from_iter(conf.iter().map(|(key, _)| (key, "")));
        let settings = Arc::new(Settings { keys, fields: fields.clone(), conf_files_hint });
        let executor = executor_pod::build(submission, &mut by_key).map(|built| {
            driver::check_declarations(conf, "executor", &mut by_key);
            let container = built.position();
            executor.plan("executor", Cow::Owned(built.pod), container).built_from(&settings)
        });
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

fn check_service_labels(conf: &Conf, by_key: &mut Findings) {
    const PREFIX: &str = "spark.kubernetes.driver.service.label.";
    let service = json!({"metadata": {"labels": Value::from_iter(conf.under(PREFIX))}});
    for Violation { place, problem } in validation::of_metadata(&service) {
        if let (Some(Step::Key(key)), Problem::Invalid(message)) = (place.0.last(), problem) {
            by_key.error(format!("{PREFIX}{key}"), message);
        }
    }
}
