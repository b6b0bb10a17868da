//! Starts the manager that `KUEUE_MANAGER` names, with the CRDs in the folder `KUEUE_CRDS`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use base64::prelude::*;
use firesteel_testbed::{ControlPlane, Process, free_port, http_get, until};
use serde_json::{Value, json};

use crate::common::{documents_in, our_crds};

/// The manager wants certificates at a fixed path, which only its own mount namespace gets to see.
const WITH_CERTIFICATES: &str = r#"mkdir -p etc/kueue/metrics/certs work && cp server.crt etc/kueue/metrics/certs/tls.crt \
    && cp server.key etc/kueue/metrics/certs/tls.key \
    && mount -t overlay -o lowerdir=/etc,upperdir=etc,workdir=work none /etc && exec "$@""#;

pub fn control_plane() -> &'static ControlPlane {
    static SHARED: LazyLock<(ControlPlane, Process)> = LazyLock::new(|| {
        let plane = ControlPlane::start(&(our_crds() + &documents_in(&setting("KUEUE_CRDS")))).unwrap();
        let (webhook_port, health) = (free_port(), free_port());
        std::fs::write(plane.file("kueue.json"), configuration(webhook_port, health).to_string()).unwrap();
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", WITH_CERTIFICATES, "sh"]).arg(setting("KUEUE_MANAGER"));
        command.args([
            "--config=kueue.json",
            "--kubeconfig=kubeconfig",
            "--feature-gates=VisibilityOnDemand=false,SparkApplicationIntegration=true",
        ]);
        let manager = Process::start(command.current_dir(plane.file("")), &plane.file("kueue.log")).unwrap();
        manager.await_log("Serving webhook server");
        until("Kueue is ready", || http_get(health, "/readyz").filter(|(status, _)| *status == 200));
        register_webhooks(&plane, webhook_port);
        (plane, manager)
    });
    &SHARED.0
}

fn setting(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("set {name}, as docs/internals/testing.md says")).into()
}

fn configuration(webhook_port: u16, health: u16) -> Value {
    json!({
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "health": {"healthProbeBindAddress": format!("127.0.0.1:{health}")},
        "metrics": {"bindAddress": format!("127.0.0.1:{}", free_port())},
        "webhook": {"host": "127.0.0.1", "port": webhook_port, "certDir": "/etc/kueue/metrics/certs"},
        "leaderElection": {"leaderElect": false},
        "internalCertManagement": {"enable": false},
        "waitForPodsReady": {"timeout": "30s", "blockAdmission": false, "requeuingStrategy": {"backoffBaseSeconds": 2}},
        "integrations": {
            "frameworks": ["batch/job", "pod", "statefulset", "sparkoperator.k8s.io/sparkapplication"],
            "externalFrameworks": ["SparkApplication.v1.spark.apache.org", "SparkCluster.v1.spark.apache.org"],
        },
    })
}

fn register_webhooks(plane: &ControlPlane, port: u16) {
    let authority = BASE64_STANDARD.encode(std::fs::read(plane.file("ca.crt")).unwrap());
    let applications = ("sparkoperator.k8s.io", "v1beta2", json!(["sparkapplications"]));
    let workloads = ("kueue.x-k8s.io", "v1beta2", json!(["workloads", "workloads/status"]));
    for (kind, path, (group, version, resources), operations) in [
        ("Mutating", "mutate--v1-pod", ("", "v1", json!(["pods"])), json!(["CREATE"])),
        (
            "Mutating",
            "mutate-apps-v1-statefulset",
            ("apps", "v1", json!(["statefulsets"])),
            json!(["CREATE", "UPDATE"]),
        ),
        ("Mutating", "mutate-sparkoperator-k8s-io-v1beta2-sparkapplication", applications.clone(), json!(["CREATE"])),
        (
            "Validating",
            "validate-sparkoperator-k8s-io-v1beta2-sparkapplication",
            applications,
            json!(["CREATE", "UPDATE"]),
        ),
        ("Mutating", "mutate-kueue-x-k8s-io-v1beta2-workload", workloads.clone(), json!(["CREATE"])),
        ("Validating", "validate-kueue-x-k8s-io-v1beta2-workload", workloads, json!(["CREATE", "UPDATE"])),
    ] {
        let webhook = json!({
            "name": "kueue.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": format!("https://127.0.0.1:{port}/{path}"), "caBundle": authority},
            "rules": [{"apiGroups": [group], "apiVersions": [version], "resources": resources, "operations": operations}],
        });
        let collection = format!("/apis/admissionregistration.k8s.io/v1/{}webhookconfigurations", kind.to_lowercase());
        plane.kube.create(&collection, &json!({"metadata": {"name": path}, "webhooks": [webhook]}));
    }
}
