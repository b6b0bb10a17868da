//! Volumes that are declared in conf.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_objects::finding::{closest, quoted};
use firesteel_objects::json::{self, Object};
use firesteel_objects::keys::APP_ID_LABEL;
use firesteel_objects::{Findings, quantity};
use serde_json::{Value, json};

use super::draft::Draft;
use super::executors;
use crate::conf::Conf;
use crate::version::Rules;

/// In a claim's name, this word asks Spark to make the claim.
pub const ON_DEMAND: &str = "OnDemand";
const OPTIONS: [&str; 8] = ["path", "type", "medium", "sizeLimit", "server", "claimName", "storageClass", "readOnly"];

/// The settings under `spark.kubernetes.<role>.volumes.<kind>.<name>.`.
struct Declaration<'a> {
    conf: &'a Conf,
    role: &'static str,
    prefix: String,
    kind: &'a str,
    name: &'a str,
}

impl<'a> Declaration<'a> {
    fn all(conf: &'a Conf, role: &'static str) -> Vec<Self> {
        let prefix = format!("spark.kubernetes.{role}.volumes.");
        let kinds_and_names = conf.under(&prefix).filter_map(|(key, _)| {
            let mut parts = key.split('.');
            parts.next().zip(parts.next())
        });
        let distinct: BTreeSet<_> = kinds_and_names.collect();
        distinct
            .into_iter()
            .map(|(kind, name)| Self { conf, role, prefix: format!("{prefix}{kind}.{name}."), kind, name })
            .collect()
    }

    fn key(&self, setting: &str) -> String {
        format!("{}{setting}", self.prefix)
    }

    fn get(&self, setting: &str) -> Option<&'a str> {
        self.conf.get(&self.key(setting))
    }

    fn required(&self, draft: &mut Draft, setting: &str) -> &'a str {
        self.get(setting).unwrap_or_else(|| {
            draft.error(self.key(setting), "is required for this volume");
            ""
        })
    }

    fn size_limit(&self, draft: &mut Draft) -> Option<&'a str> {
        let size = self.get("options.sizeLimit")?;
        let lacks_unit = size.is_empty() || size.parse::<u64>().is_ok_and(|bytes| bytes < 1024);
        if lacks_unit && draft.rules() >= Rules::V4_0 {
            let message = format!("{} is less than 1 KiB; add a unit, as in 10Gi", quoted(size));
            draft.error(self.key("options.sizeLimit"), message);
        }
        if !size.is_empty() && quantity::parse(size).is_none() && self.role == draft.role {
            draft.error(
                self.key("options.sizeLimit"),
                format!("{} is not a Kubernetes quantity, such as 10Gi", quoted(size)),
            );
        }
        Some(size)
    }

    fn mount(&self, draft: &mut Draft) -> Value {
        let mut mount = json::into_object(json!({"mountPath": self.required(draft, "mount.path")}));
        let read_only = self.get("mount.readOnly").map_or(Ok(false), |text| text.to_ascii_lowercase().parse());
        let read_only = read_only.map_err(|_| draft.error(self.key("mount.readOnly"), "must be true or false"));
        let sub_path = self.get("mount.subPath");
        let expression = self.get("mount.subPathExpr").filter(|_| draft.rules() >= Rules::V4_0);
        if sub_path.is_some() && expression.is_some() {
            draft.error(self.key("mount.subPathExpr"), "cannot be combined with mount.subPath; keep one");
        }
        set_present(&mut mount, "readOnly", read_only.ok().filter(|read_only| *read_only));
        set_present(&mut mount, "subPath", sub_path);
        set_present(&mut mount, "subPathExpr", expression);
        mount.into()
    }

    fn source(&self, draft: &mut Draft) -> Object {
        let mut source = Object::new();
        match self.kind {
            "hostPath" => {
                json::set(&mut source, "path", self.required(draft, "options.path"));
                set_present(&mut source, "type", self.get("options.type").filter(|_| draft.rules() >= Rules::V4_0));
            }
            "emptyDir" => {
                set_present(&mut source, "medium", self.get("options.medium"));
                set_present(&mut source, "sizeLimit", self.size_limit(draft));
            }
            "nfs" => {
                json::set(&mut source, "path", self.required(draft, "options.path"));
                json::set(&mut source, "server", self.required(draft, "options.server"));
            }
            "persistentVolumeClaim" => {
                json::set(&mut source, "claimName", self.required(draft, "options.claimName"));
                self.size_limit(draft);
            }
            other => {
                let kinds = "hostPath, emptyDir, nfs or persistentVolumeClaim; any other needs a pod template";
                draft.error(self.key("*"), format!("the volume type {} is not one of {kinds}", quoted(other)));
            }
        }
        source
    }
}

pub fn configure(draft: &mut Draft) {
    // Spark refuses the submission for a bad executor volume, too.
    for declaration in Declaration::all(draft.conf(), "executor") {
        declaration.mount(draft);
        declaration.source(draft);
    }
    const LEGACY_MODE_KEY: &str = "spark.kubernetes.legacy.useReadWriteOnceAccessMode";
    let is_legacy = draft.read.flag(LEGACY_MODE_KEY).unwrap_or(draft.rules() < Rules::V4_0);
    let access_mode = if is_legacy { "ReadWriteOnce" } else { "ReadWriteOncePod" };
    let mut names_by_path = BTreeMap::new();
    for (index, declaration) in Declaration::all(draft.conf(), draft.role).iter().enumerate() {
        let mount = declaration.mount(draft);
        let mut source = declaration.source(draft);
        if let Some(other) = declaration.get("mount.path").and_then(|path| names_by_path.insert(path, declaration.name))
        {
            draft.error(declaration.key("mount.path"), format!("is also where {} is mounted; move one", quoted(other)));
        }
        if declaration.kind == "persistentVolumeClaim" {
            json::set(&mut source, "claimName", claim(draft, declaration, index, access_mode));
            set_present(&mut source, "readOnly", mount.get("readOnly").cloned());
        }
        draft.add_volume(json!({"name": declaration.name, declaration.kind: source}), mount);
    }
}

/// Names the claim, and creates it if the declaration gives a class and a size.
fn claim(draft: &mut Draft, declaration: &Declaration, index: usize, access_mode: &str) -> String {
    let template = declaration.get("options.claimName").unwrap_or_default();
    let name = match draft.role {
        "driver" => template.replace(ON_DEMAND, &draft.name(&format!("driver-pvc-{index}"))),
        _ => template.replace(ON_DEMAND, &draft.name(&format!("exec-1-pvc-{index}"))).replace("SPARK_EXECUTOR_ID", "1"),
    };
    let (Some(class), Some(size)) = (declaration.get("options.storageClass"), declaration.get("options.sizeLimit"))
    else {
        return name;
    };
    let mut metadata = Object::new();
    if draft.rules() >= Rules::V4_0 {
        json::extend(&mut metadata, "labels", declaration.conf.under(&declaration.key("label.")));
        json::extend(&mut metadata, "annotations", declaration.conf.under(&declaration.key("annotation.")));
    }
    json::extend(&mut metadata, "labels", [(APP_ID_LABEL, draft.app_id())]);
    let spec =
        json!({"storageClassName": class, "accessModes": [access_mode], "resources": {"requests": {"storage": size}}});
    draft.add_companion("v1", "PersistentVolumeClaim", &name, json!({"metadata": metadata, "spec": spec}));
    name
}

/// Reports a role's volumes that Spark accepts though they are only half declared.
pub fn check_declarations(conf: &Conf, role: &'static str, findings: &mut Findings) {
    let is_single = conf.get("spark.executor.instances").is_some_and(|count| count.trim() == "1");
    let has_many = role == executors::ROLE && (!is_single || executors::are_dynamic(conf));
    for declaration in Declaration::all(conf, role) {
        for (option, _) in conf.under(&declaration.key("options.")).filter(|(option, _)| !OPTIONS.contains(option)) {
            let hint = closest(option, OPTIONS).map(|known| format!("; did you mean {known}?")).unwrap_or_default();
            findings.warn(declaration.key(&format!("options.{option}")), format!("is ignored by Spark{hint}"));
        }
        let Some(name) = declaration.get("options.claimName") else { continue };
        let needed = ["options.storageClass", "options.sizeLimit"];
        let missing = Vec::from_iter(needed.into_iter().filter(|option| declaration.get(option).is_none()));
        let way_out = || {
            let keys = Vec::from_iter(missing.iter().map(|option| declaration.key(option))).join(" and ");
            format!("Spark makes a claim only with both storageClass and sizeLimit; set {keys} in sparkConf")
        };
        let key = declaration.key("options.claimName");
        match missing.len() {
            0 if has_many && !name.contains(ON_DEMAND) && !name.contains("SPARK_EXECUTOR_ID") => findings.warn(
                key,
                format!("lets only one executor start, since Spark creates this claim for each; name it {ON_DEMAND}"),
            ),
            0 => {}
            // One of Apache's own examples is written this way, and its driver starts.
            _ if name.contains(ON_DEMAND) && declaration.role == "executor" && missing == needed[..1] => {
                findings.warn(key, format!("leaves every executor waiting for its claim, since {}", way_out()))
            }
            _ if name.contains(ON_DEMAND) => findings.error(key, format!("asks for a new claim, but {}", way_out())),
            1 => findings.warn(key, format!("must exist already, since {}", way_out())),
            _ => {}
        }
    }
}

fn set_present(object: &mut Object, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        json::set(object, key, value);
    }
}
