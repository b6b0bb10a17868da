//! The fields of a Workload's status that we read or write.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub conditions: Vec<Condition>,
    pub admission: Admission,
    pub admission_checks: Vec<AdmissionCheck>,
    pub reclaimable_pods: Vec<PodCount>,
    pub requeue_state: RequeueState,
    pub accumulated_past_execution_time_seconds: i64,
}

/// A patch replaces the whole list of conditions, so this has every field of Kubernetes' condition.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Admission {
    pub cluster_queue: String,
    pub pod_set_assignments: Vec<PodSetAssignment>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSetAssignment {
    pub name: String,
    pub count: Option<i64>,
    /// The name of the ResourceFlavor for each resource.
    pub flavors: BTreeMap<String, String>,
    pub topology_assignment: Option<Value>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AdmissionCheck {
    pub name: String,
    pub state: String,
    pub message: String,
    /// These stay JSON, because they are merged into users' pod templates.
    pub pod_set_updates: Vec<Value>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PodCount {
    pub name: String,
    pub count: i64,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequeueState {
    pub requeue_at: Option<String>,
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }
}
