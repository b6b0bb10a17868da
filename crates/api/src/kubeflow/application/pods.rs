//! The fields that upstream applies by webhook, after Spark has built a pod.
//!
//! The driver gets them after it is built here too. Executors get them through their pod template, which Spark's
//! settings override, so any setting that would undo a field is changed to agree with it.

use std::collections::BTreeSet;

use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::{Findings, names};
use firesteel_spark::Conf;
use firesteel_spark::secret_reference::{self, Reference};
use serde_json::{Value, json};

use super::memory_limit;
use super::spec::{Objects, Role, Spec};
use super::submission::env_prefix;
use crate::kubeflow::conf::{Sourced, entries, given};

/// Spark sets these variables on executors before `spark.executorEnv.*`, so that setting can override them.
const SET_EARLY: [&str; 8] = [
    "SPARK_USER",
    "SPARK_DRIVER_URL",
    "SPARK_EXECUTOR_CORES",
    "SPARK_EXECUTOR_MEMORY",
    "SPARK_APPLICATION_ID",
    "SPARK_CONF_DIR",
    "SPARK_EXECUTOR_ID",
    "SPARK_RESOURCE_PROFILE_ID",
];
/// Spark sets these variables on executors last, so nothing can override them.
const SET_LATE: [&str; 4] =
    ["SPARK_LOCAL_DIRS", "SPARK_EXECUTOR_POD_IP", "SPARK_EXECUTOR_POD_NAME", "_SPARK_AUTH_SECRET"];
/// Spark sets these variables on a driver after whatever its template says.
const SET_ON_DRIVER: [&str; 5] =
    ["SPARK_CONF_DIR", "SPARK_USER", "SPARK_APPLICATION_ID", "SPARK_DRIVER_BIND_ADDRESS", "SPARK_LOCAL_DIRS"];

/// Spark also sets each of these variables last on executors, if the setting beside it is given.
const SET_LATE_BY: [(&str, &str); 2] = [
    ("HADOOP_CONF_DIR", "spark.kubernetes.hadoop.configMapName"),
    ("SPARK_CLASSPATH", "spark.executor.extraClassPath"),
];

/// What is added to one role's pod: the role's own fields, and what other fields of the spec imply.
pub struct Overlay<'a> {
    pub name: &'static str,
    pub role: &'a Role,
    pub scheduler: Option<&'a str>,
    pub env: Vec<Value>,
    /// How many variables at the start of `env` are copies of Spark's settings.
    copied: usize,
    pub ports: Vec<Value>,
    pub config_maps: Vec<MountedConfigMap>,
}

pub struct MountedConfigMap {
    /// The field of the spec that asks for it.
    pub field: String,
    pub volume: Value,
    pub mount: Value,
    /// The variable that points at the folder.
    variable: Option<&'static str>,
}

impl MountedConfigMap {
    fn new(field: String, volume: &str, name: &str, path: &str, variable: Option<&'static str>) -> Self {
        let mount = json!({"name": volume, "mountPath": path, "readOnly": true});
        Self { field, volume: json!({"name": volume, "configMap": {"name": name}}), mount, variable }
    }
}

pub fn objects(list: &Objects) -> impl Iterator<Item = &Value> {
    list.iter().flatten().map(|whole| &whole.0)
}

/// The container named `wanted`, or else the first. If the pod has no container, one is added.
pub fn template_container<'a>(pod_spec: &'a mut Object, wanted: &str) -> &'a mut Object {
    let containers = pod_spec.entry("containers").or_insert(Value::Null);
    if items(containers).is_empty() {
        *containers = json!([{"name": wanted}]);
    }
    let index = items(containers).iter().position(|container| container["name"] == wanted).unwrap_or(0);
    as_object(&mut containers[index])
}

/// Appends items to a list, except those for which it already has one of the same name and image.
fn add_new(parent: &mut Object, list: &str, added: impl Iterator<Item = Value>) {
    let identity = |item: &Value| (text(&item["name"]).to_owned(), text(&item["image"]).to_owned());
    let mut held: BTreeSet<_> = parent.get(list).into_iter().flat_map(items).map(identity).collect();
    added.filter(|item| held.insert(identity(item))).for_each(|item| json::push(parent, list, item));
}

fn remove_variable(container: &mut Object, name: &str) {
    if let Some(Value::Array(variables)) = container.get_mut("env") {
        variables.retain(|variable| variable["name"] != name);
    }
}

impl<'a> Overlay<'a> {
    pub fn new(name: &'static str, role: &'a Role, spec: &Spec, batch_scheduler: Option<&'a str>) -> Self {
        let ports = role.ports.iter().flatten();
        let mut overlay = Self {
            name,
            role,
            scheduler: batch_scheduler.or(given(&role.scheduler_name)),
            env: Vec::new(),
            copied: 0,
            ports: ports.map(|port| json!({"name": port.name, "protocol": given(&port.protocol).unwrap_or("TCP"), "containerPort": port.container_port})).collect(),
            config_maps: Vec::new(),
        };
        overlay.env.extend(objects(&role.env).cloned());
        for (config_map, kind, variable) in [
            (&spec.spark_config_map, "spark", "SPARK_CONF_DIR"),
            (&spec.hadoop_config_map, "hadoop", "HADOOP_CONF_DIR"),
        ] {
            if let Some(config_map) = given(config_map) {
                let path = format!("/etc/{kind}/conf");
                overlay.env.retain(|own| own["name"] != variable);
                overlay.env.push(json!({"name": variable, "value": path}));
                let (field, volume) = (format!("spec.{kind}ConfigMap"), format!("{kind}-configmap-volume"));
                overlay.config_maps.push(MountedConfigMap::new(field, &volume, config_map, &path, Some(variable)));
            }
        }
        for (index, entry) in role.config_maps.iter().flatten().enumerate() {
            let [config_map, path] = [&entry.name, &entry.path].map(|text| given(text).unwrap_or_default());
            overlay.mount_config_map(format!("spec.{name}.configMaps[{index}]"), config_map, path);
        }
        overlay
    }

    pub fn mount_config_map(&mut self, field: String, name: &str, path: &str) {
        let mut volume = format!("{name}-vol");
        if volume.len() > names::LABEL_LENGTH || name.contains('.') {
            let suffix = format!("-{}-vol", &names::hex_digest(name.as_bytes())[..8]);
            let stem: String = name.replace('.', "-").chars().take(names::LABEL_LENGTH - suffix.len()).collect();
            volume = stem.trim_end_matches('-').to_owned() + &suffix;
        }
        self.config_maps.push(MountedConfigMap::new(field, &volume, name, path, None));
    }

    pub fn apply(&self, pod: &mut Value, container: &str, findings: &mut Findings) {
        let pod_spec = object_in(as_object(pod), "spec");
        self.apply_to_container(template_container(pod_spec, container), findings);
        let role = self.role;
        if given(&role.scheduler_name).is_some_and(|own| Some(own) != self.scheduler) {
            findings.warn(format!("spec.{}.schedulerName", self.name), "is overridden by the batch scheduler");
        }
        for (field, value) in [
            ("affinity", &role.affinity),
            ("dnsConfig", &role.dns_config),
            ("securityContext", &role.pod_security_context),
        ] {
            pod_spec.extend(value.as_ref().map(|value| (field.to_owned(), value.0.clone())));
        }
        for (field, value) in [
            ("schedulerName", self.scheduler.map(Value::from)),
            ("priorityClassName", given(&role.priority_class_name).map(Value::from)),
            ("terminationGracePeriodSeconds", role.termination_grace_period_seconds.map(Value::from)),
            ("shareProcessNamespace", role.share_process_namespace.filter(|shares| *shares).map(Value::from)),
        ] {
            pod_spec.extend(value.map(|value| (field.to_owned(), value)));
        }
        if role.host_network == Some(true) {
            json::set(pod_spec, "hostNetwork", true);
            json::set(pod_spec, "dnsPolicy", "ClusterFirstWithHostNet");
        }
        json::extend(pod_spec, "nodeSelector", entries(&role.node_selector).map(|(key, value)| (key, value.as_str())));
        for (list, added) in [("tolerations", &role.tolerations), ("hostAliases", &role.host_aliases)] {
            objects(added).for_each(|item| json::push(pod_spec, list, item.clone()));
        }
        for (list, added) in [("initContainers", &role.init_containers), ("containers", &role.sidecars)] {
            add_new(pod_spec, list, objects(added).cloned());
        }
        add_new(pod_spec, "volumes", self.config_maps.iter().map(|mounted| mounted.volume.clone()));
    }

    fn apply_to_container(&self, container: &mut Object, findings: &mut Findings) {
        let (name, role) = (self.name, self.role);
        for mounted in &self.config_maps {
            json::push(container, "volumeMounts", mounted.mount.clone());
            let Some(variable) = mounted.variable else { continue };
            remove_variable(container, variable);
            if objects(&role.env).any(|own| own["name"] == variable && own["value"] != mounted.mount["mountPath"]) {
                findings.warn(
                    format!("spec.{name}.env[{variable:?}]"),
                    format!("is replaced by {}; keep one", mounted.field),
                );
            }
        }
        self.env.iter().for_each(|variable| json::push(container, "env", variable.clone()));
        self.ports.iter().for_each(|port| json::push(container, "ports", port.clone()));
        objects(&role.env_from).for_each(|source| json::push(container, "envFrom", source.clone()));
        for (field, value) in [("securityContext", &role.security_context), ("lifecycle", &role.lifecycle)] {
            container.extend(value.as_ref().map(|value| (field.to_owned(), value.0.clone())));
        }
        match role.gpu.as_ref().map(|gpu| given(&gpu.name).zip(gpu.quantity.filter(|count| *count > 0))) {
            Some(Some((device, count))) => {
                json::extend(object_in(container, "resources"), "limits", [(device, count.to_string())])
            }
            Some(None) => {
                findings.warn(format!("spec.{name}.gpu"), "has no effect without a name and a quantity above zero")
            }
            None => {}
        }
        if name == "driver" {
            memory_limit::for_driver(role, container, findings);
        }
    }

    /// Copies into `env` the variables from Spark's settings that it refers to as `$(NAME)`. A reference sees only
    /// earlier variables, and Spark adds those of its settings after the template's.
    pub fn define_references(&mut self, conf: &Conf, findings: &mut Findings) {
        let role = self.name;
        let set_late: &[&str] = if role == "driver" { &SET_ON_DRIVER } else { &SET_LATE };
        let references = self.env.iter().flat_map(|variable| text(&variable["value"]).split("$(").skip(1));
        let referenced: BTreeSet<_> = references.filter_map(|rest| Some(rest.split_once(')')?.0.to_owned())).collect();
        let definitions = referenced.iter().filter_map(|name| {
            if set_late.contains(&name.as_str()) {
                findings.warn(
                    format!("spec.{role}.env"),
                    format!("$({name}) stays as it is, since Spark sets that variable last"),
                );
            }
            let secret = conf
                .get(&format!("spark.kubernetes.{role}.secretKeyRef.{name}"))
                .and_then(|given| given.split_once(':'));
            let of_secret = secret.map(
                |(secret, key)| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}),
            );
            of_secret
                .or_else(|| Some(secret_reference::variable(name, conf.get(&format!("{}{name}", env_prefix(role)))?)))
        });
        let definitions = Vec::from_iter(definitions);
        self.copied = definitions.len();
        self.env.splice(..0, definitions);
    }

    /// Takes `SPARK_CONF_DIR` out of the executors' template, where Spark would override it. A setting carries it.
    pub fn drop_conf_folder_variable(&self, pod: &mut Value, container: &str) {
        const NAME: &str = "SPARK_CONF_DIR";
        let is_referenced = self.env.iter().any(|variable| text(&variable["value"]).contains("$(SPARK_CONF_DIR)"));
        if !is_referenced && self.config_maps.iter().any(|mounted| mounted.variable == Some(NAME)) {
            remove_variable(template_container(object_in(as_object(pod), "spec"), container), NAME);
        }
    }

    /// Changes the settings with which Spark would undo what the executors' template says.
    pub fn align_settings(&self, settings: &mut Sourced, findings: &mut Findings) {
        let role = self.role;
        for (index, variable) in self.env.iter().enumerate() {
            let name = text(&variable["name"]);
            if index < self.copied {
                // The template has this very value now, so the setting goes without a warning.
                settings.fields.remove(&format!("spark.kubernetes.executor.secretKeyRef.{name}"));
            }
            let (key, own) = (format!("spark.executorEnv.{name}"), format!("executor.env[{}]", quoted(name)));
            let field = format!("spec.{own}");
            settings.unset(&format!("spark.kubernetes.executor.secretKeyRef.{name}"), &own);
            let literal = variable["valueFrom"].is_null().then(|| text(&variable["value"]));
            let is_copied_reference =
                index < self.copied && settings.conf.get(&key).and_then(Reference::whole).is_some();
            let is_set_late =
                SET_LATE_BY.iter().any(|(late, setting)| *late == name && settings.conf.contains(setting));
            if is_set_late || SET_LATE.contains(&name) || name.starts_with("SPARK_JAVA_OPT_") {
                findings.warn(field, "is overridden, since Spark sets this variable after all others");
            } else if let Some(value) = literal.filter(|value| SET_EARLY.contains(&name) || value.contains("$(SPARK_"))
            {
                settings.set(key, Some(value), &own);
            } else if SET_EARLY.contains(&name) {
                findings.warn(field, "is overridden by Spark's own, since only a literal value can be made to win");
            } else if settings.conf.get(&key) == literal || is_copied_reference {
                settings.conf.remove(&key);
            } else {
                settings.unset(&key, &own);
            }
        }
        self.align_placement(settings);
        if let Some(seconds) = role.termination_grace_period_seconds {
            let key = "spark.kubernetes.executor.terminationGracePeriodSeconds";
            settings.set(key, Some(format!("{seconds}s")), "executor.terminationGracePeriodSeconds");
        }
        if role.lifecycle.is_some() && settings.conf.is_true("spark.decommission.enabled") {
            findings.warn(
                "spec.executor.lifecycle",
                "is replaced by Spark's own hook while spark.decommission.enabled is true",
            );
        }
    }

    /// Does for the driver what [`Self::define_references`] and [`Self::align_settings`] do for executors. A converted
    /// job needs this, since its driver also gets its fields through a template.
    pub fn align_driver_settings(&mut self, settings: &mut Sourced, findings: &mut Findings) {
        let conf = &mut settings.conf;
        self.define_references(conf, findings);
        // The settings behind the copied variables are kept, so Spark sets them again in their proper place.
        let (copies, own) = self.env.split_at(self.copied);
        for copy in copies.iter().filter(|copy| text(&copy["value"]).contains("$(")) {
            let problem = format!("$({}) names other variables, which may not be set by then", text(&copy["name"]));
            findings.warn("spec.driver.env", problem);
        }
        for name in own.iter().map(|variable| text(&variable["name"])) {
            if SET_ON_DRIVER.contains(&name) {
                let problem = format!("{name} is not carried over, since Spark sets it after the template");
                findings.warn("spec.driver.env", problem);
            } else {
                conf.remove(&format!("{}{name}", env_prefix(self.name)));
                conf.remove(&format!("spark.kubernetes.driver.secretKeyRef.{name}"));
            }
        }
        self.align_placement(settings);
    }

    fn align_placement(&self, settings: &mut Sourced) {
        let role = self.name;
        let selectors = entries(&self.role.node_selector);
        let selectors = selectors.map(|(label, value)| {
            (format!("node.selector.{label}"), value.as_str(), format!("{role}.nodeSelector[{}]", quoted(label)))
        });
        let is_own = given(&self.role.scheduler_name) == self.scheduler;
        let field = if is_own { format!("{role}.schedulerName") } else { "batchScheduler".to_owned() };
        for (setting, value, field) in
            selectors.chain(self.scheduler.map(|name| ("scheduler.name".to_owned(), name, field)))
        {
            let own = format!("spark.kubernetes.{role}.{setting}");
            if settings.conf.contains(&own) || settings.conf.contains(&format!("spark.kubernetes.{setting}")) {
                settings.set(own, Some(value), &field);
            }
        }
    }
}
