//! The CustomResourceDefinitions.

use firesteel_objects::Resource;
use serde_json::{Value, json};

/// A printer column's name, type and JSON path.
pub type Column = (&'static str, &'static str, &'static str);

pub const AGE: Column = ("Age", "date", ".metadata.creationTimestamp");

pub fn of(
    resource: Resource,
    short_name: &str,
    description: &str,
    [spec, status]: [Value; 2],
    columns: &[Column],
) -> Value {
    let columns: Vec<_> =
        columns.iter().map(|(name, kind, path)| json!({"name": name, "type": kind, "jsonPath": path})).collect();
    let schema = json!({"description": description, "type": "object", "required": ["spec"], "properties": {"spec": spec, "status": status}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{}.{}", resource.plural, resource.group()),
            // The API server refuses a CRD under k8s.io without this annotation. The approval covers the whole group.
            "annotations": {"api-approved.kubernetes.io": "https://github.com/kubeflow/spark-operator/pull/1298"},
        },
        "spec": {
            "group": resource.group(),
            "scope": "Namespaced",
            "names": {
                "kind": resource.kind,
                "listKind": format!("{}List", resource.kind),
                "plural": resource.plural,
                "singular": resource.kind.to_lowercase(),
                "shortNames": [short_name],
            },
            "versions": [{
                "name": resource.api_version.rsplit('/').next(),
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}
