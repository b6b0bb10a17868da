//! Refuses the ways in which a manifest can give Spark a setting that is not in its conf, where a profile must see it.

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{items, text};
use firesteel_objects::validation::Place;
use firesteel_objects::validation::Step::{Index, Key};

use super::SparkPods;
use crate::profile::Profile;

/// `spark-submit` takes each of these settings from a variable, if the conf lacks it.
const VARIABLES: [(&str, &str); 2] =
    [("SPARK_EXECUTOR_MEMORY", "spark.executor.memory"), ("SPARK_EXECUTOR_CORES", "spark.executor.cores")];

impl SparkPods<'_> {
    pub(super) fn refuse_unseen_settings(&self, profile: &Profile, findings: &mut Findings) {
        if profile.maxima.is_empty() && profile.enforced.iter().next().is_none() {
            return;
        }
        let Self { submission, fields, driver, .. } = self;
        let (conf, title, must_see) = (&submission.conf, profile.title(), profile.must_see());
        let is_unseen = |key: &&str| !conf.contains(key) && must_see(key);
        let problem = |key: &str| format!("sets {}, where {title} cannot check it; put it in sparkConf", quoted(key));

        for options in ["spark.driver.extraJavaOptions", "spark.driver.defaultJavaOptions"] {
            if let Some(key) = properties(conf.get(options).unwrap_or_default()).find(is_unseen) {
                findings.error(fields.of(options), problem(key));
            }
        }
        for (index, variable) in items(&driver.spark_container()["env"]).iter().enumerate() {
            let name = text(&variable["name"]);
            let named = VARIABLES.into_iter().filter(|(known, _)| *known == name).map(|(_, key)| key);
            if let Some(key) = named.chain(properties(text(&variable["value"]))).find(is_unseen) {
                let place = [Key("spec"), Key("containers"), Index(driver.container), Key("env"), Index(index)];
                let by_setting = || fields.of(&format!("spark.kubernetes.driverEnv.{name}"));
                findings.error(driver.given_at(&Place(place.into())).unwrap_or_else(by_setting), problem(key));
            }
        }
        if submission.main_resource.as_ref().is_some_and(|main| main.starts_with('-')) {
            let problem = format!("would be a flag to spark-submit, which {title} cannot check; name a file");
            findings.error(self.main_field, problem);
        }
        // A server gets `KEY=VALUE` as one argument, in which Kubernetes fills in `$(NAME)`.
        let is_disguised = |key: &&str| submission.is_client_mode && (key.contains('=') || key.contains("$("));
        for key in conf.iter().map(|(key, _)| key).filter(is_disguised) {
            let problem = format!("has = or $( in its name, so {title} cannot tell which setting it is; rename it");
            findings.error(fields.of(key), problem);
        }
    }
}

/// The system properties among a JVM's options. Spark takes those that start with `spark.` for settings.
fn properties(options: &str) -> impl Iterator<Item = &str> {
    options.split("-D").skip(1).filter_map(|rest| Some(rest.split_once('=')?.0.trim_matches(['"', '\''])))
}
