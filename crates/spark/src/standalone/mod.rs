//! The objects of a standalone cluster: one master, its workers, and what surrounds them.

mod cluster;
mod daemon;
mod options;
mod scaling;

use firesteel_objects::Findings;
use firesteel_objects::keys::ROLE_LABEL;
use serde_json::{Value, json};

pub use cluster::{Scrapers, Standalone, Template, Templates, Workers};
use daemon::{MASTER, WORKER};

pub struct Objects {
    pub services: [Value; 2],
    pub master: Value,
    pub workers: Value,
    /// The network policy, and any autoscaler and disruption budget.
    pub others: Vec<Value>,
}

/// Builds the cluster's objects. `conf_findings` are named by their conf key, and `findings` by their template's field.
pub fn build(cluster: &Standalone, conf_findings: &mut Findings, findings: &mut Findings) -> Objects {
    let options = options::write(&cluster.conf, conf_findings);
    let mut others = vec![network_policy(cluster)];
    others.extend(scaling::autoscaler(cluster, findings));
    others.extend(scaling::disruption_budget(cluster));
    Objects {
        services: [MASTER, WORKER].map(|daemon| daemon.service(cluster, findings)),
        master: MASTER.stateful_set(cluster, 1, &options, findings),
        workers: WORKER.stateful_set(cluster, cluster.workers.initial, &options, findings),
        others,
    }
}

fn network_policy(cluster: &Standalone) -> Value {
    let peers = [json!({&cluster.selector.0: cluster.selector.1}), json!({ROLE_LABEL: "driver"})];
    let mut rules = vec![json!({"from": peers.map(|labels| json!({"podSelector": {"matchLabels": labels}}))})];
    if let Some(Scrapers { port, peers }) = &cluster.scrapers {
        rules.push(json!({"from": peers, "ports": [{"port": port, "protocol": "TCP"}]}));
    }
    let spec = json!({"podSelector": {"matchLabels": cluster.labels_of(WORKER.role)}, "ingress": rules});
    cluster.object("networking.k8s.io/v1", "NetworkPolicy", cluster.named("worker"), spec)
}
