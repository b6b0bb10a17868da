//! Reads `workerSpec.networkPolicy`, which says who may reach the workers' metrics.

use firesteel_objects::{Findings, shape};
use firesteel_spark::standalone::Scrapers;
use k8s_openapi::api::networking::v1::NetworkPolicyPeer;
use serde_json::Value;

use super::spec::WorkerNetworkPolicy;
use crate::schema::Whole;

const FIELD: &str = "spec.workerSpec.networkPolicy";

pub fn read(policy: WorkerNetworkPolicy, findings: &mut Findings) -> Option<Scrapers> {
    let port = policy.metrics_port.and_then(|port| u16::try_from(port).ok()).filter(|port| *port > 0);
    if port.is_none() {
        findings.error(format!("{FIELD}.metricsPort"), "is required, as a port from 1 to 65535");
    }
    let peers = policy.metrics_ingress.into_iter().flatten().enumerate();
    let peers = Vec::from_iter(peers.map(|(index, Whole(peer))| checked_peer(peer, index, findings)));
    // To Kubernetes, a rule with no peers admits everyone.
    if peers.is_empty() {
        findings.error(format!("{FIELD}.metricsIngress"), "is required; list who may reach metricsPort");
    }
    Some(Scrapers { port: port?, peers })
}

fn checked_peer(mut peer: Value, index: usize, findings: &mut Findings) -> Value {
    let field = format!("{FIELD}.metricsIngress[{index}]");
    if let Some(read) = shape::read::<NetworkPolicyPeer>(&mut peer, &field, findings)
        && read.ip_block.is_some() == (read.pod_selector.is_some() || read.namespace_selector.is_some())
    {
        findings.error(field, "needs either an ipBlock, or one or both of podSelector and namespaceSelector");
    }
    peer
}
