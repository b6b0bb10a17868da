//! Which setting gave a pod one of its values.

use firesteel_objects::json::text;
use firesteel_objects::validation::Step::{self, Index, Key};
use serde_json::Value;

use super::executor_pod::NAME_PREFIX_KEY;
use super::{POD_NAME_KEY, hadoop};
use crate::conf::Conf;

/// The key of the setting behind a value of the pod, outside its containers.
pub fn in_pod(conf: &Conf, role: &str, pod: &Value, steps: &[Step]) -> Option<String> {
    let own = format!("spark.kubernetes.{role}.");
    let keys = match *steps {
        [Key("metadata"), Key("name")] if role == "driver" => vec![POD_NAME_KEY.to_owned()],
        [Key("metadata"), Key("name")] | [Key("spec"), Key("hostname")] => vec![NAME_PREFIX_KEY.to_owned()],
        [Key("metadata"), Key("labels"), Key(key)] => vec![format!("{own}label.{key}")],
        [Key("metadata"), Key("annotations"), Key(key)] => vec![format!("{own}annotation.{key}")],
        [Key("spec"), Key("nodeSelector"), Key(key)] => {
            vec![format!("{own}node.selector.{key}"), format!("spark.kubernetes.node.selector.{key}")]
        }
        [Key("spec"), Key("serviceAccountName" | "serviceAccount")] => {
            [role, "driver"].map(|role| format!("spark.kubernetes.authenticate.{role}.serviceAccountName")).into()
        }
        [Key("spec"), Key("volumes"), Index(index), .., Key(field)] => {
            return of_volume(conf, &own, &pod["spec"]["volumes"][index], &format!("options.{field}"));
        }
        _ => Vec::new(),
    };
    keys.into_iter().find(|key| conf.contains(key))
}

/// The key of the setting behind a value of Spark's container.
pub fn in_container(conf: &Conf, role: &str, container: &Value, steps: &[Step]) -> Option<String> {
    let own = format!("spark.kubernetes.{role}.");
    let keys = match *steps {
        [Key("image")] => vec![format!("{own}container.image"), "spark.kubernetes.container.image".to_owned()],
        [Key("resources"), Key("limits"), Key("cpu")] => vec![format!("{own}limit.cores")],
        [Key("resources"), _, Key("cpu")] => vec![format!("{own}request.cores"), format!("spark.{role}.cores")],
        [Key("resources"), _, Key("memory")] => Vec::new(),
        [Key("resources"), _, Key(device)] => {
            vec![format!("spark.{role}.resource.{}.vendor", device.rsplit('/').next().unwrap_or(device))]
        }
        [Key("env"), Index(index), ..] => {
            let name = text(&container["env"][index]["name"]);
            let prefix = if role == "driver" { "spark.kubernetes.driverEnv." } else { "spark.executorEnv." };
            vec![format!("{own}secretKeyRef.{name}"), format!("{prefix}{name}")]
        }
        [Key("volumeMounts"), Index(index), Key(field)] => {
            let setting = format!("mount.{}", if field == "mountPath" { "path" } else { field });
            return of_volume(conf, &own, &container["volumeMounts"][index], &setting);
        }
        [Key("ports"), Index(index), Key("containerPort")] => {
            let keys: &[&str] = match text(&container["ports"][index]["name"]) {
                "driver-rpc-port" => &["spark.driver.port"],
                "blockmanager" if role == "driver" => &["spark.driver.blockManager.port", "spark.blockManager.port"],
                "blockmanager" => &["spark.blockManager.port"],
                "spark-ui" => &["spark.ui.port"],
                "spark-connect" => &["spark.connect.grpc.binding.port"],
                _ => &[],
            };
            keys.iter().map(|key| (*key).to_owned()).collect()
        }
        _ => Vec::new(),
    };
    keys.into_iter().find(|key| conf.contains(key))
}

/// The key that made a volume or its mount. `setting` is the part of a volume's keys that is in question.
fn of_volume(conf: &Conf, own: &str, volume: &Value, setting: &str) -> Option<String> {
    let name = text(&volume["name"]);
    // A volume's name is in all of its keys.
    let setting = if setting.ends_with(".name") { "mount.path" } else { setting };
    let kinds = ["emptyDir", "hostPath", "nfs", "persistentVolumeClaim"].into_iter();
    let implied = std::iter::once_with(|| match name {
        "hadoop-properties" => hadoop::CONFIG_MAP_KEY.to_owned(),
        _ if name.starts_with("spark-local-dir-") => "spark.local.dir".to_owned(),
        _ => format!("{own}secrets.{}", name.strip_suffix("-volume").unwrap_or_default()),
    });
    kinds.map(|kind| format!("{own}volumes.{kind}.{name}.{setting}")).chain(implied).find(|key| conf.contains(key))
}
