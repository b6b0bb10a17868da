//! The spec of a SparkCluster. Doc comments here become the CRD's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apache::common::RuntimeVersions;
use crate::schema::Whole;

/// The cluster to run. An edit is rolled out, and replaces the pods that it changes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The versions of the software in the image.
    #[schemars(required)]
    pub runtime_versions: Option<RuntimeVersions>,
    /// The cluster's size.
    #[schemars(required)]
    pub cluster_tolerations: Option<Tolerations>,
    /// Spark settings for the master and the workers. Set the image with spark.kubernetes.container.image. The default
    /// image is apache/spark, tagged with sparkVersion.
    pub spark_conf: Option<BTreeMap<String, String>>,
    /// Settings for the master's StatefulSet and Service.
    pub master_spec: Option<MasterSpec>,
    /// Settings for the workers' StatefulSet, Service, autoscaler and NetworkPolicy.
    pub worker_spec: Option<WorkerSpec>,
    /// While true, the cluster has no pods. Its Services stay. The default is false.
    #[serde(rename = "suspend")]
    pub _suspend: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tolerations {
    /// The number of workers. If minWorkers is below maxWorkers, a HorizontalPodAutoscaler adjusts it.
    #[schemars(required)]
    pub instance_config: Option<InstanceConfig>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceConfig {
    /// The number of workers or, with an autoscaler, the number to start with.
    #[schemars(required)]
    pub init_workers: Option<i64>,
    /// The fewest workers that the autoscaler keeps. Above 0, a PodDisruptionBudget also keeps one available.
    #[schemars(required)]
    pub min_workers: Option<i64>,
    /// The most workers that the autoscaler asks for.
    #[schemars(required)]
    pub max_workers: Option<i64>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MasterSpec {
    /// Labels and annotations for the StatefulSet.
    pub stateful_set_metadata: Option<Whole>,
    /// Any fields of a StatefulSet's spec. Spark runs in the container named master.
    pub stateful_set_spec: Option<Whole>,
    /// Labels and annotations for the Service.
    pub service_metadata: Option<Whole>,
    /// Any fields of a headless Service's spec. Spark's ports are added to those given here.
    pub service_spec: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkerSpec {
    /// Labels and annotations for the StatefulSet.
    pub stateful_set_metadata: Option<Whole>,
    /// Any fields of a StatefulSet's spec. Spark runs in the container named worker.
    pub stateful_set_spec: Option<Whole>,
    /// Labels and annotations for the Service.
    pub service_metadata: Option<Whole>,
    /// Any fields of a headless Service's spec. Spark's port is added to those given here.
    pub service_spec: Option<Whole>,
    /// The autoscaler's metrics and behavior. By default it aims at 30% of the workers' CPU request.
    pub horizontal_pod_autoscaler_spec: Option<Whole>,
    /// Opens one port of the workers to those who collect their metrics. Otherwise only the cluster's own pods and
    /// drivers can reach the workers.
    pub network_policy: Option<WorkerNetworkPolicy>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkerNetworkPolicy {
    /// The TCP port on which an exporter in the workers listens. The port of the workers' UI would open that whole UI.
    #[schemars(required, range(min = 1, max = 65535))]
    pub metrics_port: Option<i32>,
    /// Who may reach that port, as in the from list of a NetworkPolicy's rule.
    #[schemars(required, length(min = 1))]
    pub metrics_ingress: Option<Vec<Whole>>,
}
