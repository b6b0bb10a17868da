//! The driver's name, image, ports, environment, labels and placement.

use std::collections::BTreeMap;

use firesteel_objects::finding::quoted;
use firesteel_objects::keys::{APP_ID_LABEL, ROLE_LABEL};
use firesteel_objects::{json, limits, names};
use serde_json::json;

use super::draft::Draft;
use super::ports::ports;
use super::secret_refusals::DRIVER_VARIABLES;
use super::{dependencies, resources};
use crate::secret_reference;
use crate::version::Rules;

pub const POD_NAME_KEY: &str = "spark.kubernetes.driver.pod.name";

pub fn configure(draft: &mut Draft) {
    configure_container(draft);
    resources::configure(draft, "driver");
    configure_pod(draft);
    dependencies::upload_local_files(draft);
    draft.properties.set("spark.app.id", draft.app_id());
    draft.properties.set("spark.kubernetes.submitInDriver", "true");
}

pub fn name_container_and_image(draft: &mut Draft, role: &str) {
    if draft.container.get("name").is_none_or(|name| name == "") {
        json::set(&mut draft.container, "name", format!("spark-kubernetes-{role}"));
    }
    let image = image(draft, role);
    json::set(&mut draft.container, "image", image);
}

fn configure_container(draft: &mut Draft) {
    name_container_and_image(draft, "driver");
    let pull_policy = pull_policy(draft);
    json::set(&mut draft.container, "imagePullPolicy", pull_policy);

    // The container, unlike the Service, falls back on the port that executors use.
    let block_manager_port = draft.read.integer("spark.blockManager.port");
    for (name, port) in ports(draft, block_manager_port) {
        json::push(&mut draft.container, "ports", json!({"name": name, "containerPort": port, "protocol": "TCP"}));
    }

    let submission = draft.submission;
    let proxy_user = submission.proxy_user.as_ref().filter(|_| draft.rules() >= Rules::V4_3);
    draft.add_env("SPARK_USER", proxy_user.unwrap_or(&submission.host.user));
    draft.add_env("SPARK_APPLICATION_ID", draft.app_id());
    for (name, value) in draft.conf().under(DRIVER_VARIABLES) {
        json::push(&mut draft.container, "env", secret_reference::variable(name, value));
    }
    let pod_ip = json!({"fieldRef": {"apiVersion": "v1", "fieldPath": "status.podIP"}});
    json::push(&mut draft.container, "env", json!({"name": "SPARK_DRIVER_BIND_ADDRESS", "valueFrom": pod_ip}));

    limit_privileges(draft);
}

pub fn limit_privileges(draft: &mut Draft) {
    if draft.rules() >= Rules::V4_3 {
        let for_role =
            draft.read.flag(&format!("spark.kubernetes.{}.securityContext.allowPrivilegeEscalation", draft.role));
        let allowed = for_role.or_else(|| draft.read.flag("spark.kubernetes.securityContext.allowPrivilegeEscalation"));
        json::extend(&mut draft.container, "securityContext", [("allowPrivilegeEscalation", allowed.unwrap_or(false))]);
    }
}

fn image(draft: &mut Draft, role: &str) -> String {
    const SHARED: &str = "spark.kubernetes.container.image";
    let image =
        draft.read.text(&format!("spark.kubernetes.{role}.container.image")).or_else(|| draft.read.text(SHARED));
    match image.filter(|image| !image.is_empty()) {
        Some(image) if draft.rules() >= Rules::V4_1 => {
            image.replace("{{SPARK_VERSION}}", draft.submission.version.as_str())
        }
        Some(image) => image,
        None => {
            draft.error(SHARED, "is required; set it to a Spark image, such as apache/spark:4.2.0");
            String::new()
        }
    }
}

pub fn pull_policy(draft: &mut Draft) -> &'static str {
    let key = "spark.kubernetes.container.image.pullPolicy";
    draft.read.choice(key, &["Always", "Never", "IfNotPresent"]).unwrap_or("IfNotPresent")
}

fn configure_pod(draft: &mut Draft) {
    let name = draft.read.text(POD_NAME_KEY).unwrap_or_else(|| draft.name("driver"));
    if !names::is_subdomain(&name) {
        draft.error(
            POD_NAME_KEY,
            format!("{} is not a pod name; use lower-case letters, digits and dashes", quoted(&name)),
        );
    }
    json::set(&mut draft.metadata, "name", name.as_str());
    draft.properties.set(POD_NAME_KEY, name);

    let labels = labels(draft);
    json::extend(&mut draft.metadata, "labels", labels);
    let annotations = with_placeholders(draft, "spark.kubernetes.driver.annotation.");
    json::extend(&mut draft.metadata, "annotations", annotations);

    place(draft, "driver");
    restart_never_and_pull(draft);
}

pub fn restart_never_and_pull(draft: &mut Draft) {
    json::set(&mut draft.spec, "restartPolicy", "Never");
    for name in draft.read.list_of_at_most("spark.kubernetes.container.image.pullSecrets", limits::POD_LIST_ITEMS) {
        json::push(&mut draft.spec, "imagePullSecrets", json!({"name": name}));
    }
}

pub fn place(draft: &mut Draft, role: &str) {
    for prefix in ["spark.kubernetes.node.selector.", &format!("spark.kubernetes.{role}.node.selector.")] {
        let selectors = draft.conf().under(prefix);
        json::extend(&mut draft.spec, "nodeSelector", selectors);
    }
    let for_role = draft.read.text(&format!("spark.kubernetes.{role}.scheduler.name"));
    if let Some(scheduler) = for_role.or_else(|| draft.read.text("spark.kubernetes.scheduler.name")) {
        json::set(&mut draft.spec, "schedulerName", scheduler);
    }
}

/// The labels that come from Spark and its conf, which the Service selects on.
pub fn labels(draft: &mut Draft) -> BTreeMap<String, String> {
    const PREFIX: &str = "spark.kubernetes.driver.label.";
    let mut labels = with_placeholders(draft, PREFIX);
    if draft.rules() < Rules::V4_0 {
        labels.extend(draft.conf().under(PREFIX).map(|(key, value)| (key.to_owned(), value.to_owned())));
    }
    for (key, value) in labels.iter().filter(|(_, value)| !names::is_label_value(value)) {
        let rule = "use at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end";
        draft.error(format!("{PREFIX}{key}"), format!("{} is not a label value; {rule}", quoted(value)));
    }
    let reserved = [
        ("spark-version", draft.submission.version.label()),
        (APP_ID_LABEL, draft.app_id().to_owned()),
        ("spark-app-name", app_name_label(draft.conf().get("spark.app.name").unwrap_or("spark"))),
        (ROLE_LABEL, "driver".to_owned()),
    ];
    for (key, value) in reserved {
        if labels.insert(key.to_owned(), value).is_some() {
            draft.error(format!("{PREFIX}{key}"), "Spark sets this label itself; remove it");
        }
    }
    labels
}

fn with_placeholders(draft: &Draft, prefix: &str) -> BTreeMap<String, String> {
    let fill = |value: &str| value.replace("{{APP_ID}}", draft.app_id()).replace("{{EXECUTOR_ID}}", "");
    draft.conf().under(prefix).map(|(key, value)| (key.to_owned(), fill(value))).collect()
}

fn app_name_label(app_name: &str) -> String {
    let mut label = names::slug(app_name.trim());
    label.truncate(names::LABEL_LENGTH);
    label.trim_matches('-').to_owned()
}
