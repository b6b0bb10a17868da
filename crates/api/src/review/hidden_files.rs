//! Files of the image's conf folder that a job names, though Spark mounts its own folder over them.

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{items, text};
use firesteel_spark::driver::{CONF_FOLDER, PROPERTIES_FILE, Submission};

use super::PlannedPod;
use crate::setting_fields::SettingFields;

pub struct HiddenFiles<'a> {
    pub submission: &'a Submission,
    pub fields: &'a SettingFields,
    pub main_field: &'a str,
    pub hint: &'a str,
}

impl HiddenFiles<'_> {
    pub fn check(&self, driver: &PlannedPod, executor: Option<&PlannedPod>, findings: &mut Findings) {
        // Executors get the files of the driver's conf folder, which are unknown if that is the job's own.
        let variables = items(&driver.spark_container()["env"]).iter();
        let folder = variables.rev().find(|variable| variable["name"] == "SPARK_CONF_DIR");
        let is_ours = folder.is_some_and(|variable| variable["value"] == CONF_FOLDER);
        let (on_driver, on_executors) = (is_hiding(driver), is_ours && executor.is_some_and(is_hiding));

        let main = self.submission.main_resource.as_deref();
        let mut warn = |field: String, file: &str| {
            let problem =
                format!("names {} in {CONF_FOLDER}, where Spark's own mount hides the image's files", quoted(file));
            findings.warn(field, format!("{problem}; {}", self.hint));
        };
        if let Some(file) = main.and_then(|main| self.hidden_in(main).next()).filter(|_| on_driver) {
            warn(self.main_field.to_owned(), file);
        }
        for (key, value) in self.submission.conf.iter().filter(|(key, _)| !key.contains(".volumes.")) {
            let is_hidden = if key.starts_with("spark.executor") { on_executors } else { on_driver };
            let is_main = |file: &str| key == "spark.jars" && main.is_some_and(|main| main.ends_with(file));
            if let Some(file) = self.hidden_in(value).find(|file| !is_main(file)).filter(|_| is_hidden) {
                warn(self.fields.of(key), file);
            }
        }
    }

    /// The files of the folder that a text names, other than those that Spark puts there.
    fn hidden_in<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let words = text.split([' ', ',', ':', '=', '"', '\'', '\n']);
        let paths = words.map(|word| word.strip_prefix("//").unwrap_or(word));
        let files =
            paths.filter_map(|path| path.strip_prefix(CONF_FOLDER)?.strip_prefix('/')?.split(['*', '#']).next());
        let shipped = &self.submission.host.spark_conf_files;
        files.filter(|file| !["", PROPERTIES_FILE].contains(file) && !shipped.contains_key(*file))
    }
}

/// Whether Spark's mount is the pod's only one in the folder.
fn is_hiding(pod: &PlannedPod) -> bool {
    let mounts = items(&pod.spark_container()["volumeMounts"]).iter();
    let mut within = mounts.filter(|mount| std::path::Path::new(text(&mount["mountPath"])).starts_with(CONF_FOLDER));
    within.next().is_some_and(|mount| text(&mount["name"]).starts_with("spark-conf-volume")) && within.next().is_none()
}
