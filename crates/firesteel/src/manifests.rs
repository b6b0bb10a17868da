//! Finds our kinds in files, and prepares each as the operator would.

use std::io::Read;
use std::path::{Path, PathBuf};

use firesteel_api::kueue::{self, Admission};
use firesteel_api::{JOB_APIS, JobApi, Launch, LaunchSettings, RawObject};
use firesteel_spark::finding::{closest, quoted};
use firesteel_spark::json::{self, items, text};
use firesteel_spark::{Findings, names, shape, yaml};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

const NO_OBJECT: &str = "is no Kubernetes object; it needs apiVersion and kind";

/// One document of our kinds, or one file that could not be read.
pub struct Checked {
    /// The file, and the object within it.
    pub place: String,
    pub findings: Findings,
    pub launch: Option<Launch>,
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

/// Replaces each folder by the manifests directly in it.
pub fn expand_folders(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let is_manifest = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
    };
    let expanded = paths.flat_map(|path| match path.read_dir() {
        Ok(entries) => {
            let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_manifest).collect();
            files.sort();
            files
        }
        Err(_) => vec![path],
    });
    expanded.collect()
}

/// Returns how many documents were of other kinds.
pub fn check_file(path: &Path, namespace: &str, settings: &LaunchSettings, mut each: impl FnMut(Checked)) -> usize {
    let file = name_of(path);
    let problem = |place: String, field: &str, message: String| {
        let mut findings = Findings::default();
        findings.error(field, message);
        Checked { place, findings, launch: None }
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
            JOB_APIS.iter().map(|api| api.resource()).filter(|resource| api_version.starts_with(resource.group()));
        if let Some(api) = JOB_APIS.iter().find(|api| api.resource().describes(api_version, kind)) {
            let mut findings = Findings::default();
            let launch = prepare(*api, document.clone(), namespace, settings, &mut findings);
            each(Checked { place, launch: launch.filter(|_| !findings.has_errors()), findings });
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

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// Of every kind.
pub fn objects_in(path: &Path) -> anyhow::Result<Vec<Value>> {
    read(path)
        .and_then(|content| objects_of(&content))
        .map_err(|problem| anyhow::anyhow!("{}: {problem}", name_of(path)))
}

pub fn objects_of(content: &str) -> Result<Vec<Value>, String> {
    let objects = Vec::from_iter(yaml::documents(content)?.iter().flat_map(unpack_list).cloned());
    match objects.iter().position(|object| text(&object["apiVersion"]).is_empty() || text(&object["kind"]).is_empty()) {
        Some(index) => Err(format!("document {} {NO_OBJECT}", index + 1)),
        None => Ok(objects),
    }
}

pub fn read(path: &Path) -> Result<String, String> {
    let source: std::io::Result<Box<dyn Read>> = match path.to_str() {
        Some("-") => Ok(Box::new(std::io::stdin())),
        _ => std::fs::File::open(path).map(|file| Box::new(file) as _),
    };
    let mut bytes = Vec::new();
    let read = source.and_then(|source| source.take(yaml::MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    yaml::check_size(read.map_err(|error| format!("cannot be read: {error}"))?)?;
    yaml::decode_text(&bytes)
}

/// `kubectl get -o yaml` wraps its objects in a List, and `jq` in an array.
fn unpack_list(document: &Value) -> &[Value] {
    match document {
        Value::Array(objects) => objects,
        _ if text(&document["kind"]).ends_with("List") && document["items"].is_array() => items(&document["items"]),
        _ => std::slice::from_ref(document),
    }
}

fn prepare(
    api: &dyn JobApi,
    mut document: Value,
    namespace: &str,
    settings: &LaunchSettings,
    findings: &mut Findings,
) -> Option<Launch> {
    let manifest: Manifest = shape::read(&mut document, "", findings)?;
    let version = manifest.api_version.rsplit('/').next().unwrap_or_default();
    if !api.versions().contains(&version) {
        findings.error("apiVersion", format!("{} is not served; use {}", quoted(version), api.resource().api_version));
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
    let application = api.read(object, settings);
    let is_queued = application.queueing.is_some();
    if is_queued && !settings.kueue {
        findings.warn(format!("metadata.labels[{:?}]", kueue::QUEUE_LABEL), kueue::DISABLED);
    }
    let admission = if is_queued && settings.kueue { Admission::Wanted } else { Admission::NotNeeded };
    api.prepare(&application, 0, admission, settings, findings).ok()
}
