//! Jars, files and packages. The driver resolves them; only the submitter's own files need help.

use firesteel_objects::finding::quoted;
use firesteel_objects::names;

use super::draft::Draft;
use super::{LocalFiles, Upload};
use crate::uri;

const UPLOAD_PATH_KEY: &str = "spark.kubernetes.file.upload.path";

pub fn upload_local_files(draft: &mut Draft) {
    for key in ["spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles"] {
        let locations = draft.read.list(key);
        let (local, remote): (Vec<_>, Vec<_>) = locations.into_iter().partition(|item| needs_upload(draft, item));
        if local.is_empty() {
            continue;
        }
        let uploaded = local.iter().map(|location| {
            let alias = if key == "spark.archives" { uri::split_fragment(location).1 } else { "" };
            upload(draft, location) + alias
        });
        let value = uploaded.chain(remote).collect::<Vec<_>>().join(",");
        draft.properties.set(key, value);
    }
}

pub fn needs_upload(draft: &Draft, location: &str) -> bool {
    draft.submission.local_files == LocalFiles::Upload && uri::submitter_path(location).is_some()
}

/// Plans an upload, and returns where the driver will find the file.
pub fn upload(draft: &mut Draft, location: &str) -> String {
    let path = uri::submitter_path(location).unwrap_or_default();
    let Some(base) = draft.read.text(UPLOAD_PATH_KEY) else {
        let way_out = "set it to a place that the driver can read, or write local:// for a file inside the image";
        draft.error(UPLOAD_PATH_KEY, format!("is needed to upload {}; {way_out}", quoted(&path)));
        return String::new();
    };
    let folder = names::uuid_from(&format!("{}/upload/{}", draft.app_id(), draft.uploads.len()));
    let destination = format!("{base}/spark-upload-{folder}/{}", uri::file_name(&path));
    draft.uploads.push(Upload { path, destination: destination.clone() });
    destination
}

/// Gives Ivy a folder for packages. It would use the home folder, and the user in Spark's images has none.
pub fn give_ivy_a_home(draft: &mut Draft) {
    const HOME_OPTIONS: [&str; 5] =
        ["-Divy.home=", "-Divy.cache.dir=", "-Divy.default.ivy.user.dir=", "-Duser.home=", "-Dspark.jars.ivy"];
    let conf = draft.conf();
    let wants_packages = conf.get("spark.jars.packages").is_some_and(|packages| !packages.trim().is_empty())
        || conf.get("spark.jars").is_some_and(|jars| jars.contains("ivy://"));
    // A settings file is no way out, since it cannot move the folder that Spark copies the jars to.
    let in_conf = conf.contains("spark.jars.ivy");
    let in_java_options = ["spark.driver.extraJavaOptions", "spark.driver.defaultJavaOptions"]
        .into_iter()
        .filter_map(|key| conf.get(key))
        .any(|options| HOME_OPTIONS.iter().any(|option| options.contains(option)));
    if wants_packages && !in_conf && !in_java_options {
        draft.properties.set("spark.jars.ivy", "/tmp/.ivy2");
    }
}
