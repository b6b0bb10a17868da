//! Scratch space for shuffle and spill.

use firesteel_objects::json::{items, text};
use firesteel_objects::{limits, names};
use serde_json::json;

use super::draft::Draft;

const KEY: &str = "spark.local.dir";
const VOLUME_PREFIX: &str = "spark-local-dir-";

pub fn configure(draft: &mut Draft) {
    let mounts = draft.container.get("volumeMounts").map(items).unwrap_or_default();
    let given = mounts.iter().filter(|mount| text(&mount["name"]).starts_with(VOLUME_PREFIX));
    let mut paths: Vec<_> = given.map(|mount| text(&mount["mountPath"]).to_owned()).collect();
    let in_memory = draft.read.flag("spark.kubernetes.local.dirs.tmpfs") == Some(true);
    if paths.is_empty() {
        let from_environment = draft.submission.host.environment.get("SPARK_LOCAL_DIRS").map(String::as_str);
        paths = match from_environment.or(draft.conf().get(KEY)) {
            Some(list) => {
                list.trim_end_matches(',').split(',').take(limits::POD_LIST_ITEMS + 1).map(str::to_owned).collect()
            }
            None => vec![format!("/var/data/spark-{}", names::uuid_from(draft.app_id()))],
        };
        if paths.len() > limits::POD_LIST_ITEMS {
            return draft.error(KEY, limits::too_many(limits::POD_LIST_ITEMS, "folders; one for each disk is enough"));
        }
        let source = if in_memory { json!({"medium": "Memory"}) } else { json!({}) };
        for (path, number) in paths.iter().zip(1..) {
            let volume = json!({"name": format!("{VOLUME_PREFIX}{number}"), "emptyDir": source});
            draft.add_volume(volume, json!({"mountPath": path}));
        }
    }
    draft.add_env("SPARK_LOCAL_DIRS", &paths.join(","));
}
