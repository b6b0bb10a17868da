//! The project's chart, through the real Helm.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::Result;
use serde_json::{Value, json};

use crate::kube::collection_of;
use crate::{Kube, merge, provision, stdout_of};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/firesteel");
const PLACEHOLDER: &str = "the-namespace";

/// A Helm command with an empty environment, so that it cannot reach any of the developer's clusters.
pub fn helm() -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| provision::programs("helm").unwrap().join("bin/helm"));
    let mut helm = Command::new(&*PROGRAM);
    helm.env_clear().env("HOME", "/nonexistent");
    helm
}

/// What `helm template` gives for a release that is named like its namespace.
pub fn render(namespace: &str, values: &Value) -> Result<Vec<Value>> {
    let arguments = ["template", namespace, FOLDER, "--namespace", namespace, "--values", "-"];
    Ok(serde_saphyr::from_multiple(&stdout_of(helm().args(arguments), &values.to_string())?)?)
}

/// The RBAC objects that a release with these values gives the operator.
fn rights(namespace: &str, more: Value) -> Result<Vec<Value>> {
    let mut values = json!({"crds": {"install": false}, "sparkAccounts": {"bind": false}});
    merge(&mut values, more);
    let is_right = |object: &Value| object["apiVersion"] == "rbac.authorization.k8s.io/v1";
    Ok(render(namespace, &values)?.into_iter().filter(is_right).collect())
}

/// Gives the operator the rights of a release in `namespace`, and returns whom it must act as.
pub(crate) fn grant(kube: &Kube, namespace: &str, values: Value) -> Result<String> {
    create(kube, namespace, rights(namespace, values)?)
}

/// Like [`grant`], for a release that serves only its own namespace, with Kueue.
pub(crate) fn grant_own_namespace(kube: &Kube, namespace: &str) -> Result<String> {
    static RIGHTS: LazyLock<String> = LazyLock::new(|| {
        let values = json!({"namespaces": [PLACEHOLDER], "kueue": {"enabled": true}});
        json!(rights(PLACEHOLDER, values).unwrap()).to_string()
    });
    create(kube, namespace, serde_json::from_str(&RIGHTS.replace(PLACEHOLDER, namespace))?)
}

fn create(kube: &Kube, namespace: &str, rights: Vec<Value>) -> Result<String> {
    for right in rights {
        kube.try_create(&collection_of(&right, right["metadata"]["namespace"].as_str().unwrap_or_default()), &right)?;
    }
    Ok(account(namespace))
}

pub(crate) fn account(namespace: &str) -> String {
    format!("system:serviceaccount:{namespace}:{namespace}-firesteel")
}
