//! Warnings of what is probably a mistake, though it can be meant.

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{items, text};
use firesteel_spark::driver::{CONF_FOLDER, PROPERTIES_FILE, Submission};
use firesteel_spark::{redact, uri};
use serde_json::Value;

use super::PlannedPod;
use crate::setting_fields::SettingFields;

/// Warns of a main file that is written as on the user's own machine. Spark's images keep theirs under `/opt`.
pub fn main_file(submission: &Submission, field: &str, driver: &PlannedPod, advice: &mut Findings) {
    let Some(location) = submission.main_resource.as_deref() else { return };
    let has_drive = uri::scheme(location).is_some_and(|scheme| scheme.len() == 1);
    let in_image = location.strip_prefix("local://").filter(|path| path.starts_with("/Users/")).map(str::to_owned);
    let Some(path) = uri::submitter_path(location).or(in_image).or(has_drive.then(|| location.to_owned())) else {
        return;
    };
    let mounts = items(&driver.spark_container()["volumeMounts"]).iter().map(|mount| text(&mount["mountPath"]));
    if !mounts.chain(["/opt"]).any(|folder| std::path::Path::new(&path).starts_with(folder)) {
        let way_out = "write local:// for a file in the image, or put it in a bucket or a mounted volume";
        let problem = "looks like a path on your own machine, but the driver looks in its container";
        advice.warn(field, format!("{} {problem}; {way_out}", quoted(location)));
    }
}

/// Warns of each setting that has a secret written out in it, where anyone who may read the job sees it.
pub fn literal_secrets(spec: &Value, advice: &mut Findings) {
    for (root, spec) in [("spec", spec), ("spec.template", &spec["template"])] {
        for map in ["sparkConf", "hadoopConf"] {
            let settings = spec[map].as_object().into_iter().flatten();
            for (key, _) in settings.filter(|(key, value)| redact::holds_secret(key, text(value))) {
                let way_out = "keep it in a Secret, and give it to the pods as a variable or a file";
                let message = format!("seems to hold a secret, which all who may read the job can see; {way_out}");
                advice.warn(format!("{root}.{map}[{}]", quoted(key)), message);
            }
        }
    }
}

/// Warns of each setting that names a file of the image's conf folder, over which Spark mounts its own.
pub fn hidden_files(
    submission: &Submission,
    fields: &SettingFields,
    driver: &PlannedPod,
    hint: &str,
    findings: &mut Findings,
) {
    let mounts = items(&driver.spark_container()["volumeMounts"]);
    let folder = format!("{CONF_FOLDER}/");
    if mounts.iter().any(|mount| text(&mount["mountPath"]).starts_with(&folder)) {
        return;
    }
    let is_there =
        |file: &str| file.is_empty() || file == PROPERTIES_FILE || submission.host.spark_conf_files.contains_key(file);
    for (key, value) in submission.conf.iter().filter(|(key, _)| !key.contains(".volumes.")) {
        let rests = value.split(&folder).skip(1);
        let mut files = rests.filter_map(|rest| rest.split([' ', ',', ':', '"', '\'', '*', '#', '\n']).next());
        if let Some(file) = files.find(|file| !is_there(file)) {
            let problem =
                format!("names {} in {CONF_FOLDER}, where Spark's own mount hides the image's files", quoted(file));
            findings.warn(fields.of(key), format!("{problem}; {hint}"));
        }
    }
}
