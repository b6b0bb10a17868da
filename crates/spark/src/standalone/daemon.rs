//! The Service and the StatefulSet of a master or of workers.

use firesteel_objects::Findings;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use serde_json::{Value, json};

use super::options::Options;
use super::{Standalone, Templates};
use crate::{script, size};

const SCRIPTS: &str = "/opt/spark/sbin";
const BRACKET_IPV6: &str = r"case $SPARK_MASTER_HOST in [!\[]*:*) SPARK_MASTER_HOST=[$SPARK_MASTER_HOST] ;; esac";
const FILE_OPTIONS_VARIABLE: &str = "FIRESTEEL_JVM_ARGUMENTS";
const OPTIONS_FILE: &str = "/tmp/firesteel-jvm-arguments";

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Daemon {
    pub role: &'static str,
    class: &'static str,
    options_variable: &'static str,
    ports: &'static [(&'static str, u16)],
}

pub const MASTER: Daemon = Daemon {
    role: "master",
    class: "org.apache.spark.deploy.master.Master",
    options_variable: "SPARK_MASTER_OPTS",
    ports: &[("web", 8080), ("spark", 7077), ("rest", 6066)],
};

pub const WORKER: Daemon = Daemon {
    role: "worker",
    class: "org.apache.spark.deploy.worker.Worker",
    options_variable: "SPARK_WORKER_OPTS",
    ports: &[("web", 8081)],
};

impl Daemon {
    fn templates(self, cluster: &Standalone) -> &Templates {
        if self == MASTER { &cluster.master } else { &cluster.worker }
    }

    fn service_name(self, cluster: &Standalone) -> String {
        cluster.name_of(&format!("{}-svc", self.role))
    }

    pub fn service(self, cluster: &Standalone, findings: &mut Findings) -> Value {
        let Templates { service_metadata, service_spec, .. } = self.templates(cluster);
        let mut metadata = service_metadata.overridden([("name", self.service_name(cluster).into())], findings);
        json::extend(&mut metadata, "labels", cluster.labels_of(self.role));
        let mut spec = service_spec.overridden([("clusterIP", "None".into())], findings);
        json::extend(&mut spec, "selector", cluster.labels_of(self.role));
        for (name, port) in self.ports {
            add_unless_named(&mut spec, "ports", json!({"name": name, "port": port, "targetPort": name}));
        }
        cluster.object("v1", "Service", metadata, spec.into())
    }

    pub fn stateful_set(
        self,
        cluster: &Standalone,
        replicas: u32,
        options: &Options,
        findings: &mut Findings,
    ) -> Value {
        let Templates { set_metadata, set_spec, .. } = self.templates(cluster);
        let mut metadata = set_metadata.overridden([("name", cluster.name_of(self.role).into())], findings);
        json::extend(&mut metadata, "labels", cluster.labels_of(self.role));
        let (replicas, policy) = (("replicas", replicas.into()), ("podManagementPolicy", "Parallel".into()));
        let mut spec = match self {
            MASTER => set_spec.overridden([replicas, policy], findings),
            _ => set_spec.overridden([replicas, policy, ("serviceName", self.service_name(cluster).into())], findings),
        };
        json::extend(object_in(&mut spec, "selector"), "matchLabels", cluster.labels_of(self.role));

        let template = object_in(&mut spec, "template");
        let labels =
            cluster.labels_of(self.role).into_iter().chain([("spark-version".into(), cluster.version.label().into())]);
        json::extend(object_in(template, "metadata"), "labels", labels);
        let pod = object_in(template, "spec");
        self.configure_pod(cluster, pod);
        add_unless_named(pod, "containers", json!({"name": self.role}));
        let shared = pod.get("resources").cloned().unwrap_or_default();
        let containers = pod.get_mut("containers").and_then(Value::as_array_mut).into_iter().flatten();
        for (index, container) in containers.enumerate().filter(|(_, container)| container["name"] == self.role) {
            let field = format!("{}.template.spec.containers[{index}]", set_spec.field);
            self.configure_container(cluster, as_object(container), options, &field, findings);
            if cluster.fills_in_requests {
                self.fill_in_requests(as_object(container), &shared);
            }
        }
        cluster.object("apps/v1", "StatefulSet", metadata, spec.into())
    }

    fn configure_pod(self, cluster: &Standalone, pod: &mut Object) {
        if let Some(scheduler) = cluster.conf.get("spark.kubernetes.scheduler.name") {
            json::set(pod, "schedulerName", scheduler);
        }
        pod.entry("schedulerName").or_insert("default-scheduler".into());
        pod.entry("terminationGracePeriodSeconds").or_insert(0.into());
        if self == WORKER {
            // Workers know each other by their bare host names.
            let domain = Value::from(format!("{}.{}.svc.cluster.local", self.service_name(cluster), cluster.namespace));
            let dns = object_in(pod, "dnsConfig");
            if !dns.get("searches").is_some_and(|searches| items(searches).contains(&domain)) {
                json::push(dns, "searches", domain);
            }
        }
    }

    fn configure_container(
        self,
        cluster: &Standalone,
        container: &mut Object,
        options: &Options,
        field: &str,
        findings: &mut Findings,
    ) {
        let image = cluster.conf.get("spark.kubernetes.container.image").unwrap_or("apache/spark:{{SPARK_VERSION}}");
        let image = container.get("image").map_or(image, text).replace("{{SPARK_VERSION}}", cluster.version.as_str());
        json::set(container, "image", image);
        for (name, port) in self.ports {
            add_unless_named(container, "ports", json!({"name": name, "containerPort": port}));
        }
        if self == WORKER {
            add_unless_named(container, "env", json!({"name": "SPARK_LOG_DIR", "value": "/opt/spark/work/logs"}));
        } else {
            // Workers call back on the address that the master gives, and its host name is in no DNS.
            let pod_ip = json!({"fieldRef": {"apiVersion": "v1", "fieldPath": "status.podIP"}});
            add_unless_named(container, "env", json!({"name": "SPARK_MASTER_HOST", "valueFrom": pod_ip}));
        }
        self.pass_options(container, options, field, findings);
        if !container.contains_key("command") {
            if container.insert("args".into(), json!(["-c", self.script(cluster, options)])).is_some() {
                findings.warn(format!("{field}.args"), "is ignored unless the container also has a command");
            }
            json::set(container, "command", json!(["bash"]));
        } else if !options.for_file.is_empty() {
            let message = "cannot be combined with emoji or carriage returns in sparkConf; remove either";
            findings.error(format!("{field}.command"), message);
        }
    }

    fn pass_options(self, container: &mut Object, options: &Options, field: &str, findings: &mut Findings) {
        // Kubernetes expands $(NAME) in a value, and reads $$ as one sign.
        let literally = |value: &str| value.replace('$', "$$");
        let mut value = literally(&options.for_launcher);
        if !options.for_launcher.is_ascii() || !options.for_file.is_empty() {
            add_unless_named(container, "env", json!({"name": "LC_ALL", "value": "C.UTF-8"}));
        }
        if !options.for_file.is_empty() {
            json::push(container, "env", json!({"name": FILE_OPTIONS_VARIABLE, "value": literally(&options.for_file)}));
            value += &format!(" @{OPTIONS_FILE}");
        }
        let variables = container.get_mut("env").and_then(Value::as_array_mut);
        let given = variables.and_then(|all| all.extract_if(.., |one| one["name"] == self.options_variable).last());
        match given.as_ref().map(|given| given["value"].as_str()) {
            Some(Some(own)) => value = format!("{own} {value}"),
            Some(None) => {
                let message = format!("{} is replaced, since it carries sparkConf", self.options_variable);
                findings.warn(format!("{field}.env"), message);
            }
            None => {}
        }
        json::push(container, "env", json!({"name": self.options_variable, "value": value}));
    }

    fn script(self, cluster: &Standalone, options: &Options) -> String {
        let write_file = format!("printf %s \"${FILE_OPTIONS_VARIABLE}\" >{OPTIONS_FILE} || exit");
        let write_file = if options.for_file.is_empty() { "" } else { &write_file };
        let (address, start) = match self {
            MASTER => (BRACKET_IPV6, format!("{SCRIPTS}/start-master.sh")),
            _ => ("", format!("{SCRIPTS}/start-worker.sh spark://{}:7077", MASTER.service_name(cluster))),
        };
        script::daemon(&format!("{write_file}\n{address}"), self.class, &start)
    }

    /// Requests what the daemon is likely to use, where the user gave no amount. `shared` are the pod-level resources.
    fn fill_in_requests(self, container: &mut Object, shared: &Value) {
        let variables = container.get("env").map(items).unwrap_or_default();
        let variable = |name: &str| variables.iter().rfind(|one| one["name"] == name).map(|one| text(&one["value"]));
        let for_executors = |name: &str| variable(name).filter(|_| self == WORKER);
        let mebibytes = |given: Option<&str>| Some(size::parse(given?, 1).ok()? / size::MIB);
        let cores = for_executors("SPARK_WORKER_CORES").and_then(|cores| cores.trim().parse::<u32>().ok());
        let heaps = mebibytes(variable("SPARK_DAEMON_MEMORY")).unwrap_or(size::DEFAULT_HEAP_MIB)
            + mebibytes(for_executors("SPARK_WORKER_MEMORY")).unwrap_or(0);
        let memory = heaps + size::overhead(heaps, size::JVM_OVERHEAD_FACTOR, None);

        let resources = object_in(container, "resources");
        for (name, amount) in [("cpu", cores.unwrap_or(1).to_string()), ("memory", format!("{memory}Mi"))] {
            // A limit also serves as the request.
            if resources
                .values()
                .chain([&shared["requests"], &shared["limits"]])
                .all(|amounts| amounts.get(name).is_none())
            {
                json::extend(resources, "requests", [(name, amount)]);
            }
        }
    }
}

/// Adds `item` to a list, unless the user's template already has an item of that name.
fn add_unless_named(parent: &mut Object, list: &str, item: Value) {
    if !parent.get(list).is_some_and(|given| items(given).iter().any(|given| given["name"] == item["name"])) {
        json::push(parent, list, item);
    }
}
