//! The ConfigMap that becomes the driver's `SPARK_CONF_DIR`.

use std::collections::BTreeMap;

use serde_json::json;

use super::NAMESPACE_KEY;
use super::draft::Draft;
use crate::{properties, size};

pub const MOUNT_PATH: &str = "/opt/spark/conf";
pub const PROPERTIES_FILE: &str = "spark.properties";
pub const VOLUME: &str = "spark-conf-volume-driver";
const MAX_SIZE_KEY: &str = "spark.kubernetes.configMap.maxSize";
/// Kubernetes' limit for one ConfigMap.
const MAX_BYTES: usize = size::MIB as usize;
const READ_BY_ALL: u32 = 0o644;

pub fn configure(draft: &mut Draft) {
    let mut files = conf_files(draft);
    let properties = properties::write(draft.properties.iter());
    if properties.len() > MAX_BYTES {
        let message = format!("the settings take {} bytes and a ConfigMap holds 1 MiB; shorten some", properties.len());
        draft.error(PROPERTIES_FILE, message);
    }
    files.insert(PROPERTIES_FILE, &properties);

    let name = &draft.submission.identity.conf_map_name;
    let items: Vec<_> = files.keys().map(|file| json!({"key": file, "path": file, "mode": READ_BY_ALL})).collect();
    draft.add_env("SPARK_CONF_DIR", MOUNT_PATH);
    draft.add_volume(
        json!({"name": VOLUME, "configMap": {"name": name, "items": items}}),
        json!({"mountPath": MOUNT_PATH}),
    );
    files.insert(NAMESPACE_KEY, &draft.namespace);
    let data = json!(files);
    draft.add_config_map(name, data);
}

/// The files that Spark ships: smallest first, while they fit.
fn conf_files<'a>(draft: &mut Draft<'a>) -> BTreeMap<&'a str, &'a str> {
    let mut room = draft.read.integer(MAX_SIZE_KEY).map_or(MAX_BYTES, |limit| usize::try_from(limit).unwrap_or(0));
    let files = &draft.submission.host.spark_conf_files;
    let mut candidates: Vec<_> = files.iter().filter(|(name, _)| is_shipped_conf_file(name)).collect();
    candidates.sort_by_key(|(name, content)| name.len() + content.len());
    let mut chosen = BTreeMap::new();
    for (name, content) in candidates {
        let size = name.len() + content.len();
        if size < room {
            room -= size;
            chosen.insert(name.as_str(), content.as_str());
        } else {
            draft.warn(MAX_SIZE_KEY, format!("{name:?} of the conf folder does not fit, and is left out"));
        }
    }
    chosen
}

pub fn is_shipped_conf_file(name: &str) -> bool {
    let is_spark_setting = name.starts_with("spark") && (name.ends_with("conf") || name.ends_with("properties"));
    !is_spark_setting && ![".template", ".gz", ".zip", ".jar", ".tar"].iter().any(|ending| name.ends_with(ending))
}
