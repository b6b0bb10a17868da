//! Finds our kinds in files, and prepares each as the operator would.

use std::path::Path;

use firesteel_api::kueue::{self, Admission};
use firesteel_api::{Context, JOB_APIS, JobApi, LaunchSettings, PlannedPod, Review};
use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::json::{self, Object, text};
use firesteel_objects::validation::{self, Problem, Violation};
use firesteel_objects::yaml::{self, Document};
use firesteel_objects::{Findings, RawObject, names, shape};
use firesteel_spark::Conf;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::manifests::{NO_OBJECT, REPEATED, name_of, read, unpack_list};
use super::profiles::ProfileFinder;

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
    /// The conf that the site and the profile give the job, if a cluster is to judge it.
    pub given_conf: Conf,
}

/// The documents of one file, or why they cannot be read.
pub struct Source {
    name: String,
    documents: Vec<Result<Document, String>>,
}

impl Source {
    pub fn read(path: &Path) -> Self {
        let documents = read(path).map_or_else(|message| vec![Err(message)], |text| yaml::manifests(&text));
        Self { name: name_of(path), documents }
    }

    /// The namespace of each job, or an empty text for one that names none.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        let objects = self.documents.iter().flatten().flat_map(|document| unpack_list(&document.value));
        objects.filter(|object| api_of(object).is_some()).map(|job| text(&job["metadata"]["namespace"]))
    }
}

fn api_of(object: &Value) -> Option<&'static JobApi> {
    JOB_APIS.into_iter().find(|api| api.resource.describes(text(&object["apiVersion"]), text(&object["kind"])))
}

/// What manifests are checked against.
pub struct Checker<'a> {
    /// The namespace of the manifests that set none, if the user or the cluster names one.
    pub namespace: Option<&'a str>,
    pub profiles: Option<&'a ProfileFinder>,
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
    pub fn check_file(&self, Source { name: file, documents }: Source, mut each: impl FnMut(Checked)) -> usize {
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
        if let Some(api) = api_of(object) {
            let mut review = Review {
                assumes_no_webhooks: !self.has_server,
                pods: self.has_server.then(Vec::new),
                ..Review::default()
            };
            let mut findings = Findings::default();
            let namespace = self.namespace_of(object, &mut findings);
            let profile = self.profiles.and_then(|profiles| {
                profiles.find(namespace).map_err(|problem| findings.error("metadata.namespace", problem)).ok()?
            });
            let of_profile = profile.map(|profile| self.settings.under(profile));
            let settings = of_profile.as_ref().unwrap_or(self.settings);
            let objects = Self::prepare(api, object.clone(), (namespace, settings), &mut review, &mut findings);
            review.advice.iter().for_each(|advice| findings.add(advice.clone()));
            let objects = objects.filter(|_| !findings.has_errors()).unwrap_or_default();
            return Some(Checked {
                place,
                findings,
                objects,
                pods: review.pods.unwrap_or_default(),
                spec: object["spec"].clone(),
                given_conf: if self.has_server { settings.site.defaults.clone() } else { Conf::default() },
            });
        }
        if api_version.is_empty() || kind.is_empty() {
            return Some(problem(place, "the document", NO_OBJECT.to_owned()));
        }
        let of_group = JOB_APIS.iter().map(|api| api.resource).filter(|it| api_version.starts_with(it.group()));
        let known = closest(kind, of_group.map(|resource| resource.kind))?;
        Some(problem(place, "kind", format!("{api_version} has no {}; did you mean {known}?", quoted(kind))))
    }

    fn namespace_of<'o>(&'o self, job: &'o Value, findings: &mut Findings) -> &'o str {
        let known = Some(text(&job["metadata"]["namespace"])).filter(|own| !own.is_empty()).or(self.namespace);
        if known.is_none() && self.profiles.is_some() {
            findings.warn("metadata.namespace", "is unset, so the profile is that of \"default\"; set it, or pass -n");
        }
        known.unwrap_or("default")
    }

    fn prepare(
        api: &JobApi,
        mut document: Value,
        (namespace, settings): (&str, &LaunchSettings),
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
        let metadata = known_metadata(manifest.metadata.unwrap_or_default(), namespace, findings);
        let object = json!({"metadata": metadata, "spec": manifest.spec});
        for Violation { place, problem } in validation::of_metadata(&object) {
            if let Problem::Invalid(message) = problem {
                findings.error(place.to_string(), message);
            }
        }
        let object = serde_json::from_str::<RawObject>(&object.to_string()).ok()?;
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
