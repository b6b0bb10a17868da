//! The ConfigMap that holds a job's code, and the driver's volume by which it is found again.

use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::names;
use firesteel_spark::driver::DEFAULT_CONTAINER;
use serde_json::{Value, json};

use crate::convert::{Dialect, fields};

pub(super) const FOLDER: &str = "/opt/firesteel/code";
/// This is a stored format: `rerun` finds a job's code by it.
const VOLUME: &str = "firesteel-code";
/// A conversion between the APIs moves the volume from one of these lists to another.
const VOLUME_LISTS: [&str; 3] =
    ["/spec/volumes", "/spec/driverSpec/podTemplateSpec/spec/volumes", "/spec/driver/template/spec/volumes"];

/// The ConfigMap for this job with the data of `source`. Its name has a hash of that data, so that a driver can never
/// be given other code under it, not even from a kubelet's cache.
pub fn config_map_of(job: &Value, source: &Value) -> Value {
    let metadata = &job["metadata"];
    let own = metadata["name"].as_str().or(metadata["generateName"].as_str()).unwrap_or_default();
    let (data, binary) = (&source["data"], &source["binaryData"]);
    // Each API may have a job of this name.
    let group = Dialect::of(job).api().resource.group();
    let mut identity = fields(json!({"job": own, "group": group, "data": data, "binaryData": binary}));
    identity.sort_all_objects();
    let hash = names::hex_digest(identity.to_string().as_bytes());
    let stem = own[..own.floor_char_boundary(names::LABEL_LENGTH)].trim_end_matches(['-', '.']);
    let metadata = fields(json!({"name": format!("{stem}-code-{}", &hash[..12]), "namespace": metadata["namespace"]}));
    fields(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data, "binaryData": binary}))
}

/// Whether the object is the code that was packed for this very job, and so is no other job's.
pub fn is_config_map_of(job: &Value, object: &Value) -> bool {
    let name = text(&object["metadata"]["name"]);
    object["kind"] == "ConfigMap"
        && job["metadata"]["name"].is_string()
        && mounted(job) == Some(name)
        && config_map_of(job, object)["metadata"]["name"] == name
}

fn place_of_name(job: &Value) -> Option<String> {
    VOLUME_LISTS.into_iter().find_map(|list| {
        let index = items(job.pointer(list)?).iter().position(|volume| volume["name"] == VOLUME)?;
        Some(format!("{list}/{index}/configMap/name"))
    })
}

/// The name of the ConfigMap that holds the job's code, if it has one.
pub fn mounted(job: &Value) -> Option<&str> {
    job.pointer(&place_of_name(job)?)?.as_str()
}

/// Makes a job that has code mount this ConfigMap instead.
pub fn rename(job: &mut Value, config_map: &Value) {
    if let Some(name) = place_of_name(job).and_then(|place| job.pointer_mut(&place)) {
        name.clone_from(&config_map["metadata"]["name"]);
    }
}

/// `source` is the volume's `configMap` field.
pub(super) fn mount(job: &mut Value, source: Value) {
    let (dialect, volume) = (Dialect::of(job), json!({"name": VOLUME, "configMap": source}));
    let container = job["spec"]["sparkConf"]["spark.kubernetes.driver.podTemplateContainerName"].clone();
    let spec = object_in(as_object(job), "spec");
    if dialect == Dialect::Kubeflow {
        json::push(spec, "volumes", volume);
        json::push(object_in(spec, "driver"), "volumeMounts", volume_mount());
    } else {
        mount_in_pod(object_in(object_in(spec, "driverSpec"), "podTemplateSpec"), &container, volume);
    }
}

fn volume_mount() -> Value {
    json!({"name": VOLUME, "mountPath": FOLDER, "readOnly": true})
}

/// Mounts the code's volume in a pod or a template. `container` is the name of Spark's container, or null.
pub(crate) fn mount_in_pod(pod: &mut Object, container: &Value, volume: Value) {
    let spec = object_in(pod, "spec");
    json::push(spec, "volumes", volume);
    json::push(spark_container(spec, container), "volumeMounts", volume_mount());
}

/// The code's volume, if the template does nothing but mount it. The Apache API has no other field for a volume, so
/// such a template is not meant to take the place of a template file.
pub(crate) fn sole_volume(template: &Value) -> Option<Value> {
    let volume = template.pointer("/spec/volumes/0").filter(|volume| volume["name"] == VOLUME)?;
    let mut bare = Object::new();
    mount_in_pod(&mut bare, &template["spec"]["containers"][0]["name"], volume.clone());
    (template.as_object() == Some(&bare)).then(|| volume.clone())
}

/// Spark runs in the container that its setting names, or else in the first.
fn spark_container<'a>(pod: &'a mut Object, name: &Value) -> &'a mut Object {
    let containers = pod.entry("containers").or_insert(Value::Null);
    if items(containers).is_empty() {
        *containers = json!([{"name": name.as_str().unwrap_or(DEFAULT_CONTAINER)}]);
    }
    let index = items(containers).iter().position(|one| name.is_string() && one["name"] == *name).unwrap_or(0);
    as_object(&mut containers[index])
}
