//! What all of the binary's test suites share.
#![allow(dead_code, reason = "each suite uses its own part")]

pub mod archive;
pub mod either;
pub mod kubeflow;
pub mod markdown;
pub mod profiles;
pub mod schemas;
pub mod user;
pub mod visit;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use firesteel_testbed::{ControlPlane, Scenario, provision, stdout_of, upstream_fixture};
use serde_json::{Value, json};

pub const GOOD_RUN: &str =
    "Submitted DriverRequested DriverStarted DriverReady RunningHealthy Succeeded ResourceReleased";
pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
pub const STARTS: &str = "DriverRequested DriverStarted DriverReady RunningHealthy";

/// `FIRESTEEL_BINARY` points the tests at an installed binary.
pub fn binary() -> PathBuf {
    std::env::var_os("FIRESTEEL_BINARY").map_or(env!("CARGO_BIN_EXE_firesteel").into(), PathBuf::from)
}

/// The binary with none of our environment, so that it can reach no cluster or cloud of the developer's.
pub fn firesteel() -> Command {
    let mut command = Command::new(binary());
    command.env_clear().env("HOME", "/nonexistent");
    command
}

/// Spark's own launcher, likewise.
pub fn real_spark_submit(version: &str) -> Command {
    let (home, java) = (provision::spark(version).unwrap(), provision::programs("java").unwrap());
    let mut command = Command::new(home.join("bin/spark-submit"));
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", "/nonexistent").env("LANG", "C.UTF-8");
    command.env("SPARK_HOME", home).env("JAVA_HOME", java.join("lib/jvm")).env("SPARK_LOCAL_IP", "127.0.0.1");
    command.env("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1");
    command
}

pub fn our_crds() -> String {
    stdout_of(firesteel().arg("crds"), "").unwrap()
}

/// A CRD that takes any object, standing in for another project's.
fn open_crd(group: &str, version: &str, kind: &str) -> String {
    let plural = kind.to_lowercase() + "s";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    });
    format!("---\n{crd}\n")
}

/// Kueue's published CRDs, if they are at hand.
pub fn kueue_crds() -> String {
    let folder = std::env::var_os("UPSTREAM_FIXTURES").map(|all| PathBuf::from(all).join("kueue/crds"));
    folder.map(|folder| documents_in(&folder)).unwrap_or_default()
}

pub fn documents_in(folder: &Path) -> String {
    let read = |file: PathBuf| format!("\n---\n{}", std::fs::read_to_string(file).unwrap());
    folder.read_dir().unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

pub fn has_kueue_crds() -> bool {
    upstream_fixture("kueue/crds").is_some()
}

/// `spec` as that of a job which asks for the queue `team`.
pub fn queued(spec: Value) -> Value {
    json!({"metadata": {"labels": {QUEUE_LABEL: "team"}}, "spec": spec})
}

/// The spec of a cluster of this size.
pub fn workers(initial: u32, minimum: u32, maximum: u32) -> Value {
    let counts = json!({"initWorkers": initial, "minWorkers": minimum, "maxWorkers": maximum});
    json!({"clusterTolerations": {"instanceConfig": counts}})
}

/// What each of a pod's containers requests, by name.
pub fn requests(pod: &Value) -> Value {
    let containers = pod["spec"]["containers"].as_array().unwrap().iter();
    Value::Object(containers.map(|one| (text(&one["name"]).to_owned(), one["resources"]["requests"].clone())).collect())
}

pub fn control_plane() -> &'static ControlPlane {
    static SHARED: LazyLock<ControlPlane> = LazyLock::new(|| {
        let crds = our_crds()
            + &kueue_crds()
            + &open_crd("gateway.networking.k8s.io", "v1", "HTTPRoute")
            + &open_crd("gateway.networking.k8s.io", "v1", "GRPCRoute")
            + &open_crd("scheduling.volcano.sh", "v1beta1", "PodGroup")
            + &open_crd("scheduling.x-k8s.io", "v1alpha1", "PodGroup");
        ControlPlane::start(&crds).unwrap()
    });
    &SHARED
}

pub fn scenario_without_operator() -> Scenario<'static> {
    Scenario::new(control_plane(), &binary())
}

/// With no operator yet. That has the rights of the chart with the values made for its namespace.
pub fn scenario_with_rights(values: impl FnOnce(&str) -> Value) -> Scenario<'static> {
    let scenario = Scenario::without_rights(control_plane(), &binary());
    scenario.grant(values(&scenario.namespace));
    scenario
}

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn scenario() -> Scenario<'static> {
    scenario_without_operator().with_operator(&[])
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn jar_with(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut jar = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        jar.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        jar.write_all(content.as_ref()).unwrap();
    }
    jar.finish().unwrap().into_inner()
}
