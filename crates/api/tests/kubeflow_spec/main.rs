//! Tests the objects that are built from a spec of the Kubeflow API, and the status that is stored.
#![allow(clippy::unwrap_used, clippy::panic)]

mod fields;
mod memory_limit;
mod memory_retries;
mod objects;
mod schedules;
mod stored;

use firesteel_api::kueue::Admission;
use firesteel_api::{Context, JobApi, JobObject, Launch, LaunchSettings};
use firesteel_lifecycle::{Job, Refusal};
use firesteel_objects::Findings;
use serde_json::{Value, json};

fn read(api: &JobApi, settings: &LaunchSettings, mut object: Value) -> JobObject {
    for (key, value) in [("name", "job"), ("namespace", "default"), ("uid", "uid")] {
        if object["metadata"][key].is_null() {
            object["metadata"][key] = value.into();
        }
    }
    api.read(serde_json::from_str(&object.to_string()).unwrap(), settings)
}

/// Reads a job with this spec and calls `build`, which is one of the functions of [`Context`].
fn prepare_with<T>(
    api: &JobApi,
    settings: &LaunchSettings,
    spec: &Value,
    build: impl FnOnce(Context, &mut Findings) -> Result<T, Refusal>,
) -> (JobObject, Option<T>, Findings) {
    let (mut object, mut findings) = (read(api, settings, json!({"spec": spec})), Findings::default());
    // The revision changes with any field, so it would make every field seem to have an effect.
    if let Job::Application(application) = &mut object.job {
        application.revision = None;
    }
    let built = build(Context { api, object: &object, admission: Admission::NotNeeded, settings }, &mut findings).ok();
    (object, built, findings)
}

fn prepare(api: &JobApi, settings: &LaunchSettings, spec: &Value) -> (JobObject, Option<Launch>, Findings) {
    prepare_with(api, settings, spec, |job, findings| job.launch(0, findings))
}

fn with_basics(mut spec: Value) -> Value {
    for (field, value) in
        [("type", "Scala"), ("sparkVersion", "4.2.0"), ("image", "spark"), ("mainApplicationFile", "a.jar")]
    {
        spec.as_object_mut().unwrap().entry(field).or_insert(value.into());
    }
    spec
}
