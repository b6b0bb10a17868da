//! The spec of a SparkApplication. Doc comments here become the CRD's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apache::common::RuntimeVersions;
use crate::schema::Whole;

/// The job to run, and how to handle its failures. Edits of suspend and applicationTolerations apply at once. All other
/// edits apply from the next attempt.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The versions of the software in the image.
    #[schemars(required)]
    pub runtime_versions: Option<RuntimeVersions>,
    /// The class whose main method runs the job. Python and R jobs need none.
    pub main_class: Option<String>,
    /// Jars, separated by commas. The first is the job's main jar. Write local:// for a path in the image.
    pub jars: Option<String>,
    /// Python files, separated by commas. Unless jars is set, the first is the script to run.
    pub py_files: Option<String>,
    /// R files, separated by commas. Unless jars or pyFiles is set, the first is the script to run.
    pub spark_r_files: Option<String>,
    /// Files for the working folder of the driver and each executor, separated by commas.
    pub files: Option<String>,
    /// The job's command-line arguments.
    pub driver_args: Option<Vec<String>>,
    /// The Hadoop user on whose behalf the job acts.
    pub proxy_user: Option<String>,
    /// Spark settings, as spark-submit's --conf takes them. Set the image, service account, cores and memory here.
    pub spark_conf: Option<BTreeMap<String, String>>,
    /// Where the driver runs. Only ClusterMode, the default, is supported. A job with ClientMode fails.
    pub deployment_mode: Option<DeploymentMode>,
    /// Settings for the driver's pod.
    pub driver_spec: Option<RoleSpec>,
    /// Settings for each executor's pod.
    pub executor_spec: Option<RoleSpec>,
    /// ConfigMaps that are created with each attempt and deleted with it. Mount them through a pod template.
    pub config_map_specs: Option<Vec<ConfigMapSpec>>,
    /// Exposes the driver. Each entry creates a Service and an Ingress in front of it.
    pub driver_service_ingress_list: Option<Vec<IngressEntry>>,
    /// Exposes the driver. Each entry creates a Service and a Gateway API HTTPRoute in front of it.
    pub driver_http_route_list: Option<Vec<HttpRouteEntry>>,
    /// Exposes the driver. Each entry creates a Service and a Gateway API GRPCRoute in front of it.
    pub driver_grpc_route_list: Option<Vec<GrpcRouteEntry>>,
    /// Restarts, timeouts, health thresholds and clean-up.
    pub application_tolerations: Option<Tolerations>,
    /// While true, the job does not start, and a running job is stopped. When it is resumed it starts from the
    /// beginning, which does not count as a restart. The default is false.
    #[serde(rename = "suspend")]
    pub _suspend: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
pub enum DeploymentMode {
    ClusterMode,
    ClientMode,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoleSpec {
    /// The metadata and spec that the pod is built from. Spark runs in the first container, unless the Spark setting
    /// podTemplateContainerName of this role names another.
    pub pod_template_spec: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ConfigMapSpec {
    /// The ConfigMap's name. The job waits while an unrelated ConfigMap has that name.
    #[schemars(required)]
    pub name: Option<String>,
    /// Labels for the ConfigMap. It also gets the driver's labels.
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations for the ConfigMap.
    pub annotations: Option<BTreeMap<String, String>>,
    /// The ConfigMap's content, by file name.
    pub data: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IngressEntry {
    /// The Service's name, labels and annotations.
    #[schemars(required)]
    pub service_metadata: Option<Whole>,
    /// The Service's spec. With no selector, it selects the driver.
    #[schemars(required)]
    pub service_spec: Option<Whole>,
    /// The Ingress's name, labels and annotations.
    #[schemars(required)]
    pub ingress_metadata: Option<Whole>,
    /// The Ingress's spec. With no rules, every path leads to the Service's first port.
    pub ingress_spec: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpRouteEntry {
    /// The Service's name, labels and annotations.
    #[schemars(required)]
    pub service_metadata: Option<Whole>,
    /// The Service's spec. With no selector, it selects the driver.
    #[schemars(required)]
    pub service_spec: Option<Whole>,
    /// The route's name, labels and annotations.
    #[schemars(required)]
    pub http_route_metadata: Option<Whole>,
    /// The route's spec, which needs parentRefs. With no rules, every path leads to the Service's
    /// first port.
    pub http_route_spec: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrpcRouteEntry {
    /// The Service's name, labels and annotations.
    #[schemars(required)]
    pub service_metadata: Option<Whole>,
    /// The Service's spec. With no selector, it selects the driver.
    #[schemars(required)]
    pub service_spec: Option<Whole>,
    /// The route's name, labels and annotations.
    #[schemars(required)]
    pub grpc_route_metadata: Option<Whole>,
    /// The route's spec, which needs parentRefs. With no rules, every call goes to the Service's
    /// first port.
    pub grpc_route_spec: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tolerations {
    /// Whether and when the job is restarted after an attempt ends.
    pub restart_config: Option<RestartConfig>,
    /// How long each step of starting and stopping may take.
    pub application_timeout_config: Option<TimeoutConfig>,
    /// How many ready executors count as healthy. These numbers do not change how many Spark asks for.
    pub instance_config: Option<InstanceConfig>,
    /// When to keep the driver pod and the objects created for it after the job ends. The default is Never. It applies
    /// only when restartPolicy is Never.
    pub resource_retain_policy: Option<RetainPolicy>,
    /// Milliseconds for which retained resources are kept. The default, -1, sets no limit.
    #[schemars(extend("default" = -1))]
    pub resource_retain_duration_millis: Option<i64>,
    /// Milliseconds after the job's end at which this object is deleted. The default, -1, keeps it.
    #[schemars(extend("default" = -1))]
    pub ttl_after_stop_millis: Option<i64>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
pub enum RetainPolicy {
    Never,
    OnFailure,
    Always,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestartConfig {
    /// Which outcomes lead to a restart. The default is Never. Infrastructure failures are
    /// SchedulingFailure, DriverStartTimedOut and ExecutorsStartTimedOut.
    pub restart_policy: Option<RestartPolicy>,
    /// The most restarts that are allowed, whatever their cause. The default is 3, which allows four attempts.
    pub max_restart_attempts: Option<i64>,
    /// Milliseconds to wait before a restart. The default is 30000.
    pub restart_backoff_millis: Option<i64>,
    /// An attempt that lasts this many milliseconds resets the restart counters. The default, -1, never resets them.
    #[schemars(extend("default" = -1))]
    pub restart_counter_reset_millis: Option<i64>,
    /// The most restarts after consecutive failures. By default only maxRestartAttempts applies.
    pub max_restart_on_failure: Option<i64>,
    /// Milliseconds to wait before a restart after a failure. The default is restartBackoffMillis.
    pub restart_backoff_millis_for_failure: Option<i64>,
    /// The most restarts after consecutive SchedulingFailure outcomes. By default maxRestartOnFailure applies.
    pub max_restart_on_scheduling_failure: Option<i64>,
    /// Milliseconds to wait before a restart after a SchedulingFailure. The default is the same wait as
    /// after any other failure.
    pub restart_backoff_millis_for_scheduling_failure: Option<i64>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
pub enum RestartPolicy {
    Never,
    Always,
    OnFailure,
    OnInfrastructureFailure,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimeoutConfig {
    /// Milliseconds allowed from the creation of the driver pod until Spark's container starts. The default is 300000;
    /// 0 sets no limit.
    pub driver_start_timeout_millis: Option<i64>,
    /// Milliseconds allowed from the start of Spark's container until the driver pod is ready. The
    /// default is 300000; 0 sets no limit.
    pub driver_ready_timeout_millis: Option<i64>,
    /// Milliseconds allowed for the first executor to be ready, and again for initExecutors to be ready. The default is
    /// 300000; 0 sets no limit.
    pub executor_start_timeout_millis: Option<i64>,
    /// Milliseconds that a deleted driver may take to terminate before it is force-deleted. By default it never is,
    /// because a driver on a lost node may still be writing when the next one starts.
    pub force_termination_grace_period_millis: Option<i64>,
    /// Has no effect, since a driver's end is noticed at once.
    pub termination_requeue_period_millis: Option<i64>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceConfig {
    /// How many executors must be ready before the job counts as running. With 0, the default,
    /// executors are not counted at all.
    pub init_executors: Option<i64>,
    /// A running job with fewer ready executors than this is RunningWithBelowThresholdExecutors. The default is 0.
    pub min_executors: Option<i64>,
    /// A running job with fewer ready executors than this is RunningWithPartialCapacity. It needs minExecutors above 0,
    /// and is ignored with dynamic allocation. The default is 0.
    pub max_executors: Option<i64>,
}
