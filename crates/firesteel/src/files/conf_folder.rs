//! Reads Spark's and Hadoop's conf folders.

use std::collections::BTreeMap;
use std::path::Path;

use firesteel_objects::Findings;
use firesteel_storage::read_file;

/// The wanted files directly in a folder, by name. A file that cannot be read as text is left out, with a warning.
pub fn text_files(folder: &Path, is_wanted: fn(&str) -> bool, findings: &mut Findings) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if path.is_file() && is_wanted(&name) {
            match read_file(&path).and_then(|bytes| String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text".into()))
            {
                Ok(content) => drop(files.insert(name, content)),
                Err(problem) => {
                    findings.warn(path.display().to_string(), format!("is not sent to the driver: {problem}"))
                }
            }
        }
    }
    files
}
