//! Finds our kinds in files, and prepares each as the operator would.

use std::path::Path;

use firesteel_api::kueue::{self, Admission};
use firesteel_api::{Context, JOB_APIS, JobApi, LaunchSettings};
use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::json::{self, text};
use firesteel_objects::{Findings, RawObject, names, shape, yaml};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::manifests::{NO_OBJECT, name_of, read, unpack_list};

/// One document of our kinds, or one file that could not be read.
pub struct Checked {
    /// The file, and the object within it.
    pub place: String,
    pub findings: Findings,
    /// What the job would create. This is empty if it has an error.
    pub objects: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    api_version: String,
    #[serde(rename = "kind")]
    _kind: String,
    metadata: Option<ObjectMeta>,
    spec: Option<Value>,
    #[serde(rename = "status")]
    _status: Option<Value>,
}

/// Checks each job in a file, and returns how many documents were skipped for being of other kinds.
pub fn check_file(path: &Path, namespace: &str, settings: &LaunchSettings, mut each: impl FnMut(Checked)) -> usize {
    let file = name_of(path);
    let problem = |place: String, field: &str, message: String| {
        let mut findings = Findings::default();
        findings.error(field, message);
        Checked { place, findings, objects: Vec::new() }
    };
    let documents = read(path).and_then(|text| yaml::documents(&text)).unwrap_or_else(|message| {
        each(problem(file.clone(), "the file", message));
        Vec::new()
    });
    let mut skipped = 0;
    for (document, number) in documents.iter().flat_map(unpack_list).zip(1..) {
        let (api_version, kind, name) =
            (text(&document["apiVersion"]), text(&document["kind"]), text(&document["metadata"]["name"]));
        let place = if name.is_empty() { format!("{file}: document {number}") } else { format!("{file}: {name}") };
        let of_group =
            JOB_APIS.iter().map(|api| api.resource).filter(|resource| api_version.starts_with(resource.group()));
        if let Some(api) = JOB_APIS.iter().find(|api| api.resource.describes(api_version, kind)) {
            let mut findings = Findings::default();
            let objects = prepare(api, document.clone(), namespace, settings, &mut findings);
            each(Checked { place, objects: objects.filter(|_| !findings.has_errors()).unwrap_or_default(), findings });
        } else if api_version.is_empty() || kind.is_empty() {
            each(problem(place, "the document", NO_OBJECT.to_owned()));
        } else if let Some(known) = closest(kind, of_group.map(|resource| resource.kind)) {
            each(problem(place, "kind", format!("{api_version} has no {}; did you mean {known}?", quoted(kind))));
        } else {
            skipped += 1;
        }
    }
    skipped
}

fn prepare(
    api: &JobApi,
    mut document: Value,
    namespace: &str,
    settings: &LaunchSettings,
    findings: &mut Findings,
) -> Option<Vec<Value>> {
    let manifest: Manifest = shape::read(&mut document, "", findings)?;
    let version = manifest.api_version.rsplit('/').next().unwrap_or_default();
    if !api.versions.contains(&version) {
        findings.error("apiVersion", format!("{} is not served; use {}", quoted(version), api.resource.api_version));
    }
    let metadata = manifest.metadata.unwrap_or_default();
    let name = metadata.name.or(metadata.generate_name.map(|stem| stem + "xxxxx")).unwrap_or_default();
    if !names::is_subdomain(&name) {
        findings.error("metadata.name", "must be 1 to 253 lower-case letters, digits, dashes and dots");
    }
    let mut known = json::into_object(json!({
        "name": if names::is_subdomain(&name) { &name } else { "unnamed" },
        "namespace": metadata.namespace.as_deref().unwrap_or(namespace),
        "uid": metadata.uid.unwrap_or_default(),
        "generation": metadata.generation.unwrap_or(1),
    }));
    json::extend(&mut known, "annotations", metadata.annotations.unwrap_or_default());
    json::extend(&mut known, "labels", metadata.labels.unwrap_or_default());
    let object: RawObject =
        serde_json::from_str(&json!({"metadata": known, "spec": manifest.spec}).to_string()).ok()?;
    let job = api.read(object, settings);
    let is_queued = job.queueing.is_some();
    if is_queued && !settings.kueue {
        findings.warn(format!("metadata.labels[{:?}]", kueue::QUEUE_LABEL), kueue::DISABLED);
    }
    let admission = if is_queued && settings.kueue { Admission::Wanted } else { Admission::NotNeeded };
    Context { api, object: &job, admission, settings }.objects(findings).ok()
}
