//! The pod that a cluster's StatefulSet will create.

use std::borrow::Cow;
use std::collections::BTreeSet;

use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_spark::standalone::Templates;
use serde_json::{Value, json};

use crate::review::{Described, PlannedPod};

pub fn plan(role: &'static str, set: &Value, given: &Templates, namespace: &str) -> PlannedPod<'static> {
    let (name, mut pod) = (format!("{}-0", text(&set["metadata"]["name"])), set["spec"]["template"].clone());
    let object = as_object(&mut pod);
    object.extend(Object::from_iter([("apiVersion".into(), "v1".into()), ("kind".into(), "Pod".into())]));
    json::extend(object, "metadata", [("name", &*name), ("namespace", namespace)]);
    // The StatefulSet sets these two itself, and each of its claims takes the place of a volume of that name.
    let spec = object_in(object, "spec");
    spec.retain(|key, _| key != "hostname" && key != "subdomain");
    let claims =
        BTreeSet::from_iter(items(&set["spec"]["volumeClaimTemplates"]).iter().map(|it| text(&it["metadata"]["name"])));
    if let Some(Value::Array(volumes)) = spec.get_mut("volumes") {
        volumes.retain(|volume| !claims.contains(text(&volume["name"])));
    }
    for claim in claims {
        json::push(
            spec,
            "volumes",
            json!({"name": claim, "persistentVolumeClaim": {"claimName": format!("{claim}-{name}")}}),
        );
    }
    let template = given.set_spec.object.get("template").cloned();
    let template = template.map(|template| (format!("{}.template", given.set_spec.field), template));
    let field = if role == "master" { "spec.masterSpec" } else { "spec.workerSpec" };
    let container = items(&pod["spec"]["containers"]).iter().position(|one| one["name"] == role).unwrap_or(0);
    Described { field, template, sources: Vec::new() }.plan(role, Cow::Owned(pod), container)
}
