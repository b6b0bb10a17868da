//! Reads manifests from files, folders and standard input.

use std::io::Read;
use std::path::{Path, PathBuf};

use firesteel_objects::json::{items, text};
use firesteel_objects::text::decode_text;
use firesteel_objects::yaml;
use serde_json::Value;

use crate::terminal::output;

pub const NO_OBJECT: &str = "is no Kubernetes object; it needs apiVersion and kind";
pub const REPEATED: &str = "is given more than once, and the last value counts, as in kubectl; keep one";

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

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// The objects in a file, whatever their kinds.
pub fn objects_in(path: &Path) -> anyhow::Result<Vec<Value>> {
    read(path)
        .and_then(|content| objects_of(&name_of(path), &content))
        .map_err(|problem| anyhow::anyhow!("{}: {problem}", name_of(path)))
}

/// The objects in a file's text. This warns of each repeated key.
pub fn objects_of(file: &str, content: &str) -> Result<Vec<Value>, String> {
    let documents = yaml::manifests(content).into_iter().collect::<Result<Vec<_>, _>>()?;
    for field in documents.iter().flat_map(|document| &document.repeated) {
        output::tell(format_args!("{file}: warning: {field}: {REPEATED}"));
    }
    let objects = Vec::from_iter(documents.iter().flat_map(|document| unpack_list(&document.value)).cloned());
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
    decode_text(&bytes)
}

/// `kubectl get -o yaml` wraps its objects in a List, and `jq` in an array.
pub fn unpack_list(document: &Value) -> &[Value] {
    match document {
        Value::Array(objects) => objects,
        _ if text(&document["kind"]).ends_with("List") && document["items"].is_array() => items(&document["items"]),
        _ => std::slice::from_ref(document),
    }
}
