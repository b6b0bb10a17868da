//! How executors reach the driver, and who may reach the executors.

use firesteel_objects::json::{self, Object};
use firesteel_objects::keys::{APP_ID_LABEL, ROLE_LABEL};
use serde_json::json;

use super::draft::Draft;
use super::ports::{BLOCK_MANAGER_PORT_KEY, CONNECT_PORT, RPC_PORT_KEY, ports};
use super::{NetworkPolicy, basics};
use crate::version::Rules;

pub fn configure(draft: &mut Draft) {
    let conf = draft.conf();
    for key in ["spark.driver.host", "spark.driver.bindAddress"].into_iter().filter(|key| conf.contains(key)) {
        draft.error(key, "cannot be set on Kubernetes, where the driver's address comes from its Service; remove it");
    }
    let name = &draft.submission.identity.service_name;
    let ports = ports(draft, None);
    draft.properties.set("spark.driver.host", format!("{name}.{}.svc", draft.namespace));
    for (key, (_, port)) in [RPC_PORT_KEY, BLOCK_MANAGER_PORT_KEY].into_iter().zip(&ports) {
        draft.properties.set(key, port.to_string());
    }

    let mut metadata = Object::new();
    json::extend(&mut metadata, "labels", [(APP_ID_LABEL, draft.app_id())]);
    json::extend(&mut metadata, "labels", conf.under("spark.kubernetes.driver.service.label."));
    json::extend(&mut metadata, "annotations", conf.under("spark.kubernetes.driver.service.annotation."));
    let spec = service_spec(draft, &ports);
    draft.add_companion("v1", "Service", name, json!({"metadata": metadata, "spec": spec}));
}

fn service_spec(draft: &mut Draft, ports: &[(&str, i32)]) -> Object {
    const PREFIX: &str = "spark.kubernetes.driver.service";
    let policies = ["SingleStack", "PreferDualStack", "RequireDualStack"];
    let policy = draft.read.choice(&format!("{PREFIX}.ipFamilyPolicy"), &policies);
    let families = draft.read.choice(&format!("{PREFIX}.ipFamilies"), &["IPv4", "IPv6", "IPv4,IPv6", "IPv6,IPv4"]);
    let mut spec = json::into_object(json!({
        "clusterIP": "None",
        "ipFamilyPolicy": policy.unwrap_or("SingleStack"),
        "ipFamilies": families.unwrap_or("IPv4").split(',').collect::<Vec<_>>(),
        "selector": basics::labels(draft),
    }));
    for &(name, port) in ports {
        let mut entry = json::into_object(json!({"name": name, "port": port, "targetPort": port}));
        if name == CONNECT_PORT && draft.rules() >= Rules::V4_2 {
            json::set(&mut entry, "appProtocol", "grpc");
        }
        json::push(&mut spec, "ports", entry);
    }
    if draft.rules() >= Rules::V4_3 && draft.read.flag(&format!("{PREFIX}.publishNotReadyAddresses")) == Some(true) {
        json::set(&mut spec, "publishNotReadyAddresses", true);
    }
    spec
}

pub fn fence_executors(draft: &mut Draft) {
    let wanted = match draft.submission.network_policy {
        NetworkPolicy::AsSparkDoes => draft.rules() >= Rules::V4_2,
        NetworkPolicy::Always => true,
        NetworkPolicy::Never => false,
    };
    if wanted {
        let application = json!({APP_ID_LABEL: draft.app_id()});
        let spec = json!({
            "podSelector": {"matchLabels": {ROLE_LABEL: "executor", APP_ID_LABEL: draft.app_id()}},
            "ingress": [{"from": [{"podSelector": {"matchLabels": application}}]}],
        });
        let body = json!({"metadata": {"labels": application}, "spec": spec});
        draft.add_companion("networking.k8s.io/v1", "NetworkPolicy", &draft.name("policy"), body);
    }
}
