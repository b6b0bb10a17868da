//! Warnings of what is probably a mistake, though it can be meant.

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{items, text};
use firesteel_objects::validation::{Place, Step};
use firesteel_spark::driver::Submission;
use firesteel_spark::{redact, secret_reference, uri};
use serde_json::Value;

use super::PlannedPod;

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
        let way_out =
            "send it with `firesteel run --upload -f`, or write local:// for a file in the image or a mounted volume";
        let problem = "looks like a path on your own machine, but the driver looks in its container";
        advice.warn(field, format!("{} {problem}; {way_out}", quoted(location)));
    }
}

/// Warns of each setting that has a secret written out in it, where anyone who may read the job sees it.
/// Warns too of a reference to a Secret where it stays as text.
pub fn literal_secrets(spec: &Value, advice: &mut Findings) {
    unfilled_references(spec, &mut Vec::new(), advice);
    for (root, spec) in [("spec", spec), ("spec.template", &spec["template"])] {
        for map in ["sparkConf", "hadoopConf"] {
            let settings = spec[map].as_object().into_iter().flatten();
            for (key, _) in settings.filter(|(key, value)| redact::holds_secret(key, text(value))) {
                let way_out = "keep it in a Secret, and write ${secret:NAME/KEY} in its place";
                let message = format!("seems to hold a secret, which all who may read the job can see; {way_out}");
                advice.warn(format!("{root}.{map}[{}]", quoted(key)), message);
            }
        }
    }
}

fn unfilled_references<'a>(value: &'a Value, steps: &mut Vec<Step<'a>>, advice: &mut Findings) {
    let mut descend = |step, value| {
        steps.push(step);
        unfilled_references(value, steps, advice);
        steps.pop();
    };
    match value {
        Value::Object(fields) => {
            let others =
                fields.iter().filter(|(key, _)| !["sparkConf", "hadoopConf", "envVars"].contains(&key.as_str()));
            others.for_each(|(key, value)| descend(Step::Key(key), value));
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(index, value)| descend(Step::Index(index), value)),
        Value::String(text) if secret_reference::references(text).next().is_some() => {
            let way_out = "have the job read a setting, or give a variable a secretKeyRef";
            let message = format!("its reference to a Secret stays as text, since only conf is filled in; {way_out}");
            advice.warn(Place::below("spec", steps), message);
        }
        _ => {}
    }
}
