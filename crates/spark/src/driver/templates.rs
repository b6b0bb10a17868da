//! Pod templates. The driver pod is built from its template, and the executors' template is mounted in the driver.

use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, Object};
use firesteel_objects::text::decode_text;
use firesteel_objects::{Findings, shape, yaml};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde_json::{Value, json};

use super::draft::Draft;

pub const DRIVER_TEMPLATE_KEY: &str = "spark.kubernetes.driver.podTemplateFile";
pub const EXECUTOR_TEMPLATE_KEY: &str = "spark.kubernetes.executor.podTemplateFile";

/// Reports what does not fit a pod, by its path under `field`. Unknown fields warn, and stay.
pub fn check_template(template: &mut Value, field: &str, findings: &mut Findings) {
    if let Some(template) = template.as_object_mut() {
        template.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
    }
    shape::read::<PodTemplateSpec>(template, field, findings);
}

pub fn start_from_driver_template(draft: &mut Draft) {
    let template = draft.submission.driver_template.clone().or_else(|| read_file(draft, DRIVER_TEMPLATE_KEY));
    start_from(draft, template, "driver");
}

pub fn start_from(draft: &mut Draft, template: Option<Value>, role: &str) {
    let Some(mut template) = template.map(json::into_object) else { return };
    draft.metadata = std::mem::take(json::object_in(&mut template, "metadata"));
    draft.spec = std::mem::take(json::object_in(&mut template, "spec"));
    draft.container = take_spark_container(draft, &format!("spark.kubernetes.{role}.podTemplateContainerName"));
}

pub fn read_file(draft: &mut Draft, key: &str) -> Option<Value> {
    let content = draft.file(key)?;
    parse_template(key, content, draft.read.findings)
}

/// Reads and checks the pod template in the file that the setting `key` names.
pub fn parse_template(key: &str, content: &[u8], findings: &mut Findings) -> Option<Value> {
    let text = decode_text(content).map_err(|problem| findings.error(key, format!("the file {problem}"))).ok()?;
    let mut template = one_object(key, &text, findings)?;
    if template.get("kind").is_some_and(|kind| kind != "Pod") {
        findings.error(key, "the file must describe a Pod; set `kind: Pod`");
    }
    check_template(&mut template, &format!("{key}: pod"), findings);
    Some(template)
}

/// Parses the text of the setting `key`, which must hold exactly one object.
pub fn one_object(key: &str, text: &str, findings: &mut Findings) -> Option<Value> {
    let object = yaml::template_documents(text).and_then(|documents| match <[Value; 1]>::try_from(documents) {
        Ok([object]) if object.is_object() => Ok(object),
        _ => Err("must hold exactly one object".to_owned()),
    });
    object.map_err(|problem| findings.error(key, format!("the template {problem}"))).ok()
}

/// Takes Spark's container out of the template: the container that `name_key` names, or else the first.
fn take_spark_container(draft: &mut Draft, name_key: &str) -> Object {
    let wanted = draft.read.text(name_key);
    let Some(Value::Array(containers)) = draft.spec.get_mut("containers") else {
        return Object::new();
    };
    let is_wanted = |container: &Value| wanted.as_deref().is_some_and(|name| container["name"] == name);
    let index = containers.iter().position(is_wanted);
    let container = (!containers.is_empty()).then(|| containers.remove(index.unwrap_or(0)));
    if let (Some(name), None) = (wanted, index) {
        draft.warn(name_key, format!("the template has no container {}, so Spark takes the first", quoted(&name)));
    }
    container.map(json::into_object).unwrap_or_default()
}

pub fn ship_executor_template(draft: &mut Draft) {
    const MOUNT_PATH: &str = "/opt/spark/pod-template";
    const FILE: &str = "pod-spec-template.yml";
    const KEY: &str = "podspec-configmap-key";
    let inline = draft.submission.executor_template.clone().map(as_pod_file);
    let Some(text) = inline.or_else(|| draft.text_file(EXECUTOR_TEMPLATE_KEY)) else {
        return;
    };
    if !draft.submission.version.has_pod_templates() {
        let version = quoted(draft.submission.version.as_str());
        let message = format!("an executor template needs Spark 3.0 or later, but the version is {version}");
        draft.error(EXECUTOR_TEMPLATE_KEY, format!("{message}; upgrade Spark or remove the template"));
    }
    let name = draft.name("driver-podspec-conf-map");
    draft.add_config_map(&name, json!({KEY: text}));
    draft.add_volume(
        json!({"name": "pod-template-volume", "configMap": {"name": name, "items": [{"key": KEY, "path": FILE}]}}),
        json!({"mountPath": MOUNT_PATH}),
    );
    draft.properties.set(EXECUTOR_TEMPLATE_KEY, format!("{MOUNT_PATH}/{FILE}"));
}

/// Writes a template as a pod file. It is JSON, which Spark reads as YAML, and in which no string can be mistaken for
/// another type.
pub fn as_pod_file(template: Value) -> String {
    let mut pod = json::into_object(template);
    json::set(&mut pod, "apiVersion", "v1");
    json::set(&mut pod, "kind", "Pod");
    // Spark fails on a template with no spec.
    json::object_in(&mut pod, "spec");
    format!("{:#}\n", Value::from(pod))
}
