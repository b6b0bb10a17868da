//! Hadoop's configuration, from a ConfigMap or the submitter's `HADOOP_CONF_DIR`.

use serde_json::json;

use super::draft::{Draft, items_named};

pub const CONFIG_MAP_KEY: &str = "spark.kubernetes.hadoop.configMapName";
pub const MOUNT_PATH: &str = "/opt/hadoop/conf";

pub fn configure(draft: &mut Draft) {
    let (name, source) = match (draft.read.text(CONFIG_MAP_KEY), &draft.submission.host.hadoop_conf_files) {
        (None, None) => return,
        (Some(_), Some(_)) => {
            return draft.error(CONFIG_MAP_KEY, "cannot be combined with the variable HADOOP_CONF_DIR; unset one");
        }
        (Some(name), None) => (name.clone(), json!({"name": name})),
        (None, Some(files)) => {
            let name = draft.name("hadoop-config");
            draft.add_config_map(&name, json!(files));
            (name.clone(), json!({"name": name, "items": items_named(files.keys())}))
        }
    };
    draft.add_volume(json!({"name": "hadoop-properties", "configMap": source}), json!({"mountPath": MOUNT_PATH}));
    draft.add_env("HADOOP_CONF_DIR", MOUNT_PATH);
    draft.properties.set("spark.kubernetes.executor.hadoopConfigMapName", name);
}
