//! From a spec of the Kubeflow API to its objects, and what is stored of it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod fields;
mod objects;
mod stored;

use firesteel_api::kueue::Admission;
use firesteel_api::{Application, JobApi, Launch, LaunchSettings};
use firesteel_spark::Findings;
use serde_json::{Value, json};

fn read(api: &dyn JobApi, settings: &LaunchSettings, mut object: Value) -> Application {
    for (key, value) in [("name", "job"), ("namespace", "default"), ("uid", "uid")] {
        if object["metadata"][key].is_null() {
            object["metadata"][key] = value.into();
        }
    }
    api.read(serde_json::from_str(&object.to_string()).unwrap(), settings)
}

fn prepare(api: &dyn JobApi, settings: &LaunchSettings, spec: &Value) -> (Application, Option<Launch>, Findings) {
    let (mut application, mut findings) = (read(api, settings, json!({"spec": spec})), Findings::default());
    // It changes with any field, and so would make each seem to have an effect.
    application.job.revision = None;
    let launch = api.prepare(&application, 0, Admission::NotNeeded, settings, &mut findings).ok();
    (application, launch, findings)
}

fn with_basics(mut spec: Value) -> Value {
    for (field, value) in
        [("type", "Scala"), ("sparkVersion", "4.2.0"), ("image", "spark"), ("mainApplicationFile", "a.jar")]
    {
        spec.as_object_mut().unwrap().entry(field).or_insert(value.into());
    }
    spec
}
