//! The checks that every job shares whose pods follow Spark's rules.

use std::borrow::Cow;
use std::sync::Arc;

use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_spark::Conf;
use firesteel_spark::driver::{self, Submission, executor_pod};
use serde_json::Value;

use super::plan::Settings;
use super::{PlannedPod, Review, Source, advice};
use crate::setting_fields::SettingFields;

pub(crate) struct SparkPods<'a> {
    pub submission: &'a Submission,
    pub fields: &'a SettingFields,
    /// How a job of this kind brings its own conf files.
    pub conf_files_hint: &'static str,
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
        let Self { submission, fields, conf_files_hint, driver, executor } = self;
        let mut by_key = Findings::default();
        driver::check_declarations(&submission.conf, &mut by_key);
        let built = executor_pod::build(submission, &mut by_key);
        fields.report(&by_key, findings);

        let keys = Conf::from_iter(submission.conf.iter().map(|(key, _)| (key, "")));
        let settings = Arc::new(Settings { keys, fields: fields.clone(), conf_files_hint });
        if submission.is_client_mode {
            review.check(driver, findings);
        } else {
            advice::hidden_files(submission, fields, &driver, conf_files_hint, findings);
            review.check(driver.built_from(&settings), findings);
        }
        if let Some(built) = built {
            let container = built.position();
            review.check(executor.plan("executor", Cow::Owned(built.pod), container).built_from(&settings), findings);
        }
    }
}
