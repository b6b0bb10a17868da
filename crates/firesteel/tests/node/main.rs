//! Real Spark on a real kubelet, for what only Spark can confirm. Needs root.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod airflow;
mod awkward;
mod backfill;
mod chart;
#[path = "../common/mod.rs"]
mod common;
mod demo;
mod explained;
mod getting_started;
mod kubeflow;
mod operated;
mod own_code;
mod queued;
mod remembered;
mod secrets;
mod shared_page;
mod sized;
mod specs;
mod standalone;
mod stopped;
mod submitted;

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use firesteel_testbed::{Node, Pod, Process, Scenario, is_root, skip, until, until_within};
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

/// Runs a pod as a user whom the image does not know, and who may write only to `/tmp`.
fn as_stranger() -> Value {
    json!({"runAsUser": 4321, "runAsGroup": 4321})
}

/// Calls `stop`, which must lead to the pod's deletion. Spark must then log `last_words`, and end with no kill.
#[track_caller]
fn assert_stops_in_order(scenario: &Scenario, pod: &Pod, last_words: &str, stop: impl FnOnce()) {
    pod.set_finalizers(&["example.com/keep"]);
    // The kubelet removes the log with the container, so it is followed from before.
    let mut logs = scenario.control_plane.kubectl();
    logs.args(["logs", "--follow", "--namespace", &scenario.namespace, pod.name()]);
    let logs = Process::start(&mut logs, &scenario.scratch.path().join(pod.uid())).unwrap();
    logs.await_log("Successfully started service");
    stop();
    let exit_code = until_within(PATIENCE, "the container has ended", || {
        pod.current()?["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"].as_i64()
    });
    pod.set_finalizers(&[]);
    assert_eq!(exit_code, 143, "{}", logs.log_tail());
    logs.await_log(last_words);
    assert!(!logs.log().contains("Spark Command"), "the log shows the settings, which may be secret");
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}
