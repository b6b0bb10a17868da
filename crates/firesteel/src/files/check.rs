//! Finds our kinds in files, and prepares each as the operator would.

use std::path::Path;

use firesteel_api::kueue::{self, Admission};
use firesteel_api::{Context, JOB_APIS, JobApi, LaunchSettings, PlannedPod, Review};
use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::json::{self, Object, text};
use firesteel_objects::validation::{self, Problem, Violation};
use firesteel_objects::yaml::{self, Document};
use firesteel_objects::{Findings, RawObject, names, shape};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::manifests::{NO_OBJECT, REPEATED, name_of, read, unpack_list};

/// One document of our kinds, or one that could not be read.
#[derive(Default)]
pub struct Checked {
    /// The file, and the object within it.
    pub place: String,
    pub findings: Findings,
    /// What the job would create. This is empty if it has an error.
    pub objects: Vec<Value>,
    /// The pods that the job would have, whoever creates them, if a cluster is to judge them.
    pub pods: Vec<PlannedPod<'static>>,
    pub spec: Value,
}

/// What manifests are checked against.
pub struct Checker<'a> {
    /// The namespace of the manifests that set none.
    pub namespace: &'a str,
    pub settings: &'a LaunchSettings,
    /// A cluster will judge the pods too, with whatever its webhooks add.
    pub has_server: bool,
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

impl Checker<'_> {
    /// Checks each job in a file, and returns how many documents were skipped for being of other kinds.
    pub fn check_file(&self, path: &Path, mut each: impl FnMut(Checked)) -> usize {
        let file = name_of(path);
        let documents = read(path).map_or_else(|message| vec![Err(message)], |text| yaml::manifests(&text));
        let (is_alone, mut number, mut skipped) = (documents.len() == 1, 0, 0);
        for document in documents {
            let Document { value, repeated } = match document {
                Ok(document) => document,
                Err(message) => {
                    number += 1;
                    let subject = if is_alone { "the file".to_owned() } else { format!("document {number}") };
                    each(problem(file.clone(), &subject, message));
                    continue;
                }
            };
            for (index, object) in unpack_list(&value).iter().enumerate() {
                number += 1;
                let place = match text(&object["metadata"]["name"]) {
                    "" => format!("{file}: document {number}"),
                    name => format!("{file}: {name}"),
                };
                match self.check_object(object, place) {
                    Some(mut checked) => {
                        let item = if value.is_array() { format!("[{index}].") } else { format!("items[{index}].") };
                        let item = if std::ptr::eq(object, &value) { "" } else { &item };
                        let own = repeated.iter().filter_map(|field| field.strip_prefix(item));
                        own.for_each(|field| checked.findings.warn(field, REPEATED));
                        each(checked);
                    }
                    None => skipped += 1,
                }
            }
        }
        skipped
    }

    /// Returns `None` for an object of another kind.
    fn check_object(&self, object: &Value, place: String) -> Option<Checked> {
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        if let Some(api) = JOB_APIS.iter().find(|api| api.resource.describes(api_version, kind)) {
            let mut review = Review {
                assumes_no_webhooks: !self.has_server,
                pods: self.has_server.then(Vec::new),
                ..Review::default()
            };
            let mut findings = Findings::default();
            let objects = self.prepare(api, object.clone(), &mut review, &mut findings);
            review.advice.iter().for_each(|advice| findings.add(advice.clone()));
            let objects = objects.filter(|_| !findings.has_errors()).unwrap_or_default();
            return Some(Checked {
                place,
                findings,
                objects,
                pods: review.pods.unwrap_or_default(),
                spec: object["spec"].clone(),
            });
        }
        if api_version.is_empty() || kind.is_empty() {
            return Some(problem(place, "the document", NO_OBJECT.to_owned()));
        }
        let of_group = JOB_APIS.iter().map(|api| api.resource).filter(|it| api_version.starts_with(it.group()));
        let known = closest(kind, of_group.map(|resource| resource.kind))?;
        Some(problem(place, "kind", format!("{api_version} has no {}; did you mean {known}?", quoted(kind))))
    }

    fn prepare(
        &self,
        api: &JobApi,
        mut document: Value,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Option<Vec<Value>> {
        let manifest: Manifest = shape::read(&mut document, "", findings)?;
        let version = manifest.api_version.rsplit('/').next().unwrap_or_default();
        if !api.versions.contains(&version) {
            findings
                .error("apiVersion", format!("{} is not served; use {}", quoted(version), api.resource.api_version));
        } else if manifest.api_version != api.resource.api_version {
            findings.warn("apiVersion", format!("is deprecated; use {}", api.resource.api_version));
        }
        let metadata = known_metadata(manifest.metadata.unwrap_or_default(), self.namespace, findings);
        let object = json!({"metadata": metadata, "spec": manifest.spec});
        for Violation { place, problem } in validation::of_metadata(&object) {
            if let Problem::Invalid(message) = problem {
                findings.error(place.to_string(), message);
            }
        }
        let (object, settings) = (serde_json::from_str::<RawObject>(&object.to_string()).ok()?, self.settings);
        let job = api.read(object, settings);
        let is_queued = job.queueing.is_some();
        if is_queued && !settings.kueue {
            findings.warn(format!("metadata.labels[{:?}]", kueue::QUEUE_LABEL), kueue::DISABLED);
        }
        let admission = if is_queued && settings.kueue { Admission::Wanted } else { Admission::NotNeeded };
        Context { api, object: &job, admission, settings }.review(review, findings).ok()
    }
}

fn problem(place: String, field: &str, message: String) -> Checked {
    let mut findings = Findings::default();
    findings.error(field, message);
    Checked { place, findings, ..Checked::default() }
}

/// The metadata as the API server would complete it.
fn known_metadata(metadata: ObjectMeta, namespace: &str, findings: &mut Findings) -> Object {
    let name = metadata.name.or(metadata.generate_name.map(|stem| stem + "xxxxx")).unwrap_or_default();
    if !names::is_subdomain(&name) {
        findings.error("metadata.name", "must be 1 to 253 lower-case letters, digits, dashes and dots");
    }
    let mut known = json::into_object(json!({
        "name": if names::is_subdomain(&name) { &name } else { "unnamed" },
        "namespace": metadata.namespace.as_deref().filter(|own| !own.is_empty()).unwrap_or(namespace),
        "uid": metadata.uid.unwrap_or_default(),
        "generation": metadata.generation.unwrap_or(1),
    }));
    json::extend(&mut known, "annotations", metadata.annotations.unwrap_or_default());
    json::extend(&mut known, "labels", metadata.labels.unwrap_or_default());
    known
}
