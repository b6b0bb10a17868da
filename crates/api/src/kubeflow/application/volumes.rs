//! Decides which of `spec.volumes` each pod gets, and adds none of them twice.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::{Findings, limits, names};
use firesteel_spark::Conf;
use serde_json::Value;

use super::pods::{objects, template_container};
use super::spec::{Role, Spec};
use crate::kubeflow::conf::Sourced;

const SCRATCH_PREFIX: &str = "spark-local-dir-";
/// The volume types that Spark's settings can describe, each with its options.
const CONF_KINDS: [(&str, &[&str]); 4] = [
    ("emptyDir", &["medium", "sizeLimit"]),
    ("hostPath", &["path", "type"]),
    ("nfs", &["path", "server", "readOnly"]),
    ("persistentVolumeClaim", &["claimName", "readOnly"]),
];

pub struct Volumes<'a> {
    declared: BTreeMap<&'a str, &'a Value>,
    used: BTreeSet<String>,
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| (!value.is_null()).then(|| value.to_string()))
}

/// The volumes that Spark makes and mounts from a role's settings, each with its path.
fn made_by_spark(conf: &Conf, role: &str) -> BTreeMap<String, String> {
    let declared = conf.under(&format!("spark.kubernetes.{role}.volumes.")).filter_map(|(key, path)| {
        Some((key.strip_suffix(".mount.path")?.split_once('.')?.1.to_owned(), path.to_owned()))
    });
    let secrets = conf.under(&format!("spark.kubernetes.{role}.secrets."));
    declared.chain(secrets.map(|(name, path)| (format!("{name}-volume"), path.to_owned()))).collect()
}

fn mounted_names(pod_spec: &Object) -> BTreeSet<String> {
    let containers = ["initContainers", "containers"].into_iter().filter_map(|list| pod_spec.get(list)).flat_map(items);
    let uses = containers
        .flat_map(|container| items(&container["volumeMounts"]).iter().chain(items(&container["volumeDevices"])));
    uses.map(|mount| text(&mount["name"]).to_owned()).collect()
}

fn volume_names(pod_spec: &Object) -> BTreeSet<String> {
    pod_spec.get("volumes").into_iter().flat_map(items).map(|volume| text(&volume["name"]).to_owned()).collect()
}

/// Describes a volume and its mount in Spark's settings for a role.
fn declare(role: &str, (kind, options): (&str, &[&str]), volume: &Value, mount: &Value, settings: &mut Sourced) {
    let name = text(&volume["name"]);
    let (prefix, field) =
        (format!("spark.kubernetes.{role}.volumes.{kind}.{name}"), format!("volumes[{}]", quoted(name)));
    for (setting, own) in [("path", "mountPath"), ("subPath", "subPath"), ("readOnly", "readOnly")] {
        settings.set(format!("{prefix}.mount.{setting}"), scalar(&mount[own]), &format!("{role}.volumeMounts"));
    }
    for option in options {
        settings.set(format!("{prefix}.options.{option}"), scalar(&volume[kind][option]), &field);
    }
}

impl<'a> Volumes<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Self {
            declared: objects(&spec.volumes).map(|volume| (text(&volume["name"]), volume)).collect(),
            used: BTreeSet::new(),
        }
    }

    /// Declares a role's scratch volumes. Spark must know of them before it builds the pod, or it adds its own. They go
    /// in Spark's settings where those can describe them, and otherwise in the template.
    pub fn declare_scratch(&mut self, name: &str, role: &Role, template: &mut Value, settings: &mut Sourced) {
        let (in_conf, in_template) =
            (made_by_spark(&settings.conf, name), volume_names(object_in(as_object(template), "spec")));
        let mut seen = BTreeSet::new();
        // A name that is too long for Kubernetes would be repeated in several settings, and refused in any case.
        let is_scratch = |name: &str| name.starts_with(SCRATCH_PREFIX) && name.len() <= names::LABEL_LENGTH;
        let scratch = objects(&role.volume_mounts).filter(|mount| is_scratch(text(&mount["name"])));
        for mount in scratch.filter(|mount| seen.insert(text(&mount["name"]))) {
            let volume_name = text(&mount["name"]);
            let (volume, in_template) = (self.declared.get(volume_name).copied(), in_template.contains(volume_name));
            let is_plain = mount
                .as_object()
                .into_iter()
                .flatten()
                .all(|(field, _)| ["name", "mountPath", "subPath", "readOnly"].contains(&field.as_str()));
            let kind = CONF_KINDS.iter().find(|(kind, _)| volume.is_some_and(|volume| volume[kind].is_object()));
            let prefix = format!("spark.kubernetes.{name}.volumes.{}.{volume_name}", kind.map_or("", |(kind, _)| kind));
            if in_conf.contains_key(volume_name) && !settings.conf.contains(&format!("{prefix}.mount.path")) {
                // `sparkConf` already declares this volume, either as another type or with no match in `spec.volumes`.
                self.used.insert(volume_name.to_owned());
            } else if let Some((volume, (kind, options))) =
                volume.zip(kind).filter(|_| in_conf.contains_key(volume_name) || is_plain && !in_template)
            {
                declare(name, (kind, options), volume, mount, settings);
                self.used.insert(volume_name.to_owned());
            } else if volume.is_some() || in_template {
                let container =
                    template_container(object_in(as_object(template), "spec"), &format!("spark-kubernetes-{name}"));
                json::push(container, "volumeMounts", mount.clone());
            }
        }
    }

    /// Adds the role's mounts to Spark's container, and then every volume that any container mounts.
    pub fn mount(
        &mut self,
        name: &str,
        role: &Role,
        pod: &mut Value,
        container: &str,
        conf: &Conf,
        findings: &mut Findings,
    ) {
        let pod_spec = object_in(as_object(pod), "spec");
        let (by_spark, mut present) = (made_by_spark(conf, name), volume_names(pod_spec));
        present.extend(by_spark.keys().cloned());
        let own = template_container(pod_spec, container);
        let held = own
            .get("volumeMounts")
            .into_iter()
            .flat_map(items)
            .map(|mount| (text(&mount["name"]).to_owned(), text(&mount["mountPath"]).to_owned()));
        let mut places: BTreeSet<_> = held.chain(by_spark).collect();
        for (index, mount) in objects(&role.volume_mounts).enumerate() {
            let volume = text(&mount["name"]);
            if !present.contains(volume) && !self.declared.contains_key(volume) {
                let message =
                    format!("is left out, since neither spec.volumes nor sparkConf has a volume {}", quoted(volume));
                findings.warn(format!("spec.{name}.volumeMounts[{index}]"), message);
            } else if places.insert((volume.to_owned(), text(&mount["mountPath"]).to_owned())) {
                json::push(own, "volumeMounts", mount.clone());
            }
        }
        // Spark itself creates numbered scratch volumes for a pod that has none.
        let has_scratch = places.iter().any(|(volume, _)| volume.starts_with(SCRATCH_PREFIX));
        let count = conf.get("spark.local.dir").map_or(1, |list| list.split_terminator(',').count());
        let count = count.min(limits::POD_LIST_ITEMS);
        present.extend((1..=count).filter(|_| !has_scratch).map(|number| format!("{SCRATCH_PREFIX}{number}")));
        for volume in mounted_names(pod_spec) {
            if let Some(declared) = self.declared.get(volume.as_str()).filter(|_| !present.contains(&volume)) {
                json::push(pod_spec, "volumes", (*declared).clone());
            }
            self.used.insert(volume);
        }
    }

    /// Puts a mount of Spark 2's executors in their settings. Returns false if those cannot describe it.
    pub fn declare_for_spark2(&self, mount: &Value, settings: &mut Sourced) -> bool {
        let Some(volume) = self.declared.get(text(&mount["name"])) else { return true };
        let has_only = |object: &Value, known: &[&str]| {
            object.as_object().is_some_and(|fields| fields.keys().all(|field| known.contains(&field.as_str())))
        };
        let kind = CONF_KINDS.into_iter().find(|(kind, _)| *kind != "nfs" && volume[kind].is_object());
        match kind {
            _ if !has_only(mount, &["name", "mountPath", "readOnly"]) => return false,
            Some(kind) => declare("executor", kind, volume, mount, settings),
            None if has_only(&volume["secret"], &["secretName"]) => {
                let key = format!("spark.kubernetes.executor.secrets.{}", text(&volume["secret"]["secretName"]));
                settings.set(key, scalar(&mount["mountPath"]), "executor.volumeMounts");
            }
            None => return false,
        }
        true
    }

    pub fn warn_of_unused(&self, findings: &mut Findings) {
        for name in self.declared.keys().filter(|name| !self.used.contains(**name)) {
            findings.warn("spec.volumes", format!("no container mounts {}, so it is left out", quoted(name)));
        }
    }
}
