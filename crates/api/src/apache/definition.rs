//! The CustomResourceDefinition.

use firesteel_objects::Resource;
use serde_json::{Value, json};

use super::status;

pub fn of(resource: Resource, kind: status::Kind, short_name: &str, description: &str, spec: Value) -> Value {
    let schema = json!({
        "description": description,
        "type": "object",
        "properties": {"spec": spec, "status": status::schema(kind)},
    });
    let age = json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"});
    let state =
        json!({"name": "Current State", "type": "string", "jsonPath": ".status.currentState.currentStateSummary"});
    let version = |name: &str, columns: [&Value; 2]| {
        json!({
            "name": name,
            "served": true,
            "storage": name == "v1",
            "subresources": {"status": {}},
            "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": schema},
        })
    };
    // The API server then warns each client that uses it, and names the version to use instead.
    let mut beta = version("v1beta1", [&state, &age]);
    beta["deprecated"] = true.into();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{}", resource.plural, resource.group())},
        "spec": {
            "group": resource.group(),
            "scope": "Namespaced",
            "names": {
                "kind": resource.kind,
                "plural": resource.plural,
                "singular": resource.kind.to_lowercase(),
                "shortNames": [short_name],
            },
            "versions": [beta, version("v1", [&age, &state])],
        },
    })
}
