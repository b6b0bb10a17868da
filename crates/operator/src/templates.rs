//! The only files that a manifest can make the operator open.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use firesteel_api::ReadTemplate;
use firesteel_spark::uri;

/// A template reaches the driver in a ConfigMap, which holds at most this.
const MAX_BYTES: u64 = 1 << 20;

/// Reads templates from under `folder`, and with no folder reads none.
pub fn reader(folder: Option<PathBuf>) -> ReadTemplate {
    Arc::new(move |location| match &folder {
        Some(folder) => read(folder, location),
        None => Err("the operator opens no file that a job names; put the template in the spec, or ask the \
                     administrator to keep it in the folder of --template-dir"
            .to_owned()),
    })
}

fn read(folder: &Path, location: &str) -> Result<Vec<u8>, String> {
    // A missing file and one outside the folder get the same message, so that a tenant cannot probe for files.
    let path = inside(folder, location).ok_or_else(|| {
        format!("is not a file under the template folder {}; put the template there or in the spec", folder.display())
    })?;
    let mut content = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut content));
    match read {
        Ok(length) if length as u64 > MAX_BYTES => Err("the template is larger than the limit of 1 MiB".to_owned()),
        Ok(_) => Ok(content),
        Err(error) => Err(format!("the template cannot be read: {error}")),
    }
}

fn inside(folder: &Path, location: &str) -> Option<PathBuf> {
    let path = folder.join(uri::submitter_path(location)?).canonicalize().ok()?;
    (path.starts_with(folder.canonicalize().ok()?) && path.is_file()).then_some(path)
}
