//! How many workers there are, and who may change that.

use firesteel_objects::Findings;
use serde_json::{Value, json};

use super::daemon::WORKER;
use super::{Standalone, Workers};

pub fn autoscaler(cluster: &Standalone, findings: &mut Findings) -> Option<Value> {
    let Workers { minimum, maximum, .. } = Some(cluster.workers).filter(|workers| workers.are_autoscaled())?;
    let target = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": cluster.name_of("worker")});
    let fields = [("scaleTargetRef", target), ("minReplicas", minimum.into()), ("maxReplicas", maximum.into())];
    let mut spec = cluster.autoscaler.overridden(fields, findings);
    if cluster.autoscaler.object.is_empty() {
        let busy = json!({"type": "Utilization", "averageUtilization": 30});
        let cpu = json!({"name": "cpu", "container": WORKER.role, "target": busy});
        let one_pod_in = |seconds: u32| json!({"policies": [{"type": "Pods", "value": 1, "periodSeconds": seconds}]});
        spec.insert("metrics".into(), json!([{"type": "ContainerResource", "containerResource": cpu}]));
        spec.insert("behavior".into(), json!({"scaleUp": one_pod_in(60), "scaleDown": one_pod_in(600)}));
    }
    Some(cluster.object("autoscaling/v2", "HorizontalPodAutoscaler", cluster.named("worker-hpa"), spec.into()))
}

pub fn disruption_budget(cluster: &Standalone) -> Option<Value> {
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": cluster.labels_of(WORKER.role)}});
    (cluster.workers.minimum > 0)
        .then(|| cluster.object("policy/v1", "PodDisruptionBudget", cluster.named("worker-pdb"), spec))
}
