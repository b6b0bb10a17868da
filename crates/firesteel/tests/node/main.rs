//! Real Spark on a real kubelet, for what only Spark can confirm. Needs root.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod airflow;
mod chart;
#[path = "../common/mod.rs"]
mod common;
mod demo;
mod explained;
mod getting_started;
mod kubeflow;
mod operated;
mod queued;
mod remembered;
mod specs;
mod standalone;
mod stopped;
mod submitted;

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use firesteel_testbed::{Node, Pod, Scenario, is_root, skip, until};
use serde_json::{Value, json};

/// Bounds a hang, and says nothing of speed: the node shares its cores with the other suites.
const PATIENCE: Duration = Duration::from_secs(600);

/// Runs `test` with the node to itself, since one job fills a small machine.
fn on_node(test: impl FnOnce(&Scenario)) {
    with_node(|scenario, _| test(scenario));
}

fn with_node(test: impl FnOnce(&Scenario, &Node)) {
    static NODE: LazyLock<Mutex<Node>> = LazyLock::new(|| {
        let crds = common::our_crds() + &common::kueue_crds();
        Mutex::new(Node::start(&crds, &["4.2.0", "3.5.10", "3.3.4"], |_| {}).unwrap())
    });
    if !is_root() {
        return skip("a real kubelet needs root");
    }
    let node = NODE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut scenario = Scenario::new(&node.control_plane, &common::binary()).with_operator(&["--kueue"]);
    scenario.patience = PATIENCE;
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&scenario, &node)));
    for pod in scenario.list("pods").into_iter().filter(|_| result.is_err()) {
        let pod = Pod::new(&scenario.kube, pod);
        eprintln!("{} is {}, and logged:\n{}", pod.name(), pod.object["status"], pod.log());
    }
    ["sparkapplications", "sparkclusters", "statefulsets"]
        .iter()
        .for_each(|plural| scenario.kube.delete(&scenario.path(plural)));
    for kind in ["v1beta2/scheduledsparkapplications", "v1beta2/sparkapplications", "v1alpha1/sparkconnects"] {
        let path = kind.replace('/', &format!("/namespaces/{}/", scenario.namespace));
        scenario.kube.delete(&format!("/apis/sparkoperator.k8s.io/{path}"));
    }
    scenario.kube.delete_with(&scenario.path("pods"), &json!({"gracePeriodSeconds": 1}));
    until("the node is free", || scenario.list("pods").is_empty().then_some(()));
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}
