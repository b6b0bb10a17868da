//! The spec of a SparkApplication. Doc comments here become the CRD's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::kubeflow::conf::{DynamicAllocation, Map};
use crate::schema::{Quantity, Whole, structural};

pub const DRIVER_ONLY: [&str; 4] = ["podName", "kubernetesMaster", "serviceLabels", "serviceAnnotations"];
pub const EXECUTOR_ONLY: [&str; 2] = ["instances", "deleteOnTermination"];

pub type Objects = Option<Vec<Whole>>;
type Texts = Option<Vec<String>>;

pub fn schema() -> Value {
    let mut schema = structural::<Spec>();
    for (role, foreign) in [("driver", &EXECUTOR_ONLY[..]), ("executor", &DRIVER_ONLY)] {
        if let Some(fields) =
            schema.pointer_mut(&format!("/properties/{role}/properties")).and_then(Value::as_object_mut)
        {
            fields.retain(|name, _| !foreign.contains(&name.as_str()));
        }
    }
    schema
}

/// The job to run. An edit stops the job and runs it again, even if it has ended. Edits of suspend and
/// timeToLiveSeconds do not rerun it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The job's language. As with spark-submit, the extension of mainApplicationFile decides how the job is run.
    #[schemars(required)]
    pub r#type: Option<Language>,
    /// The Spark release in the image, such as 4.2.0. It selects that release's rules for building pods.
    #[schemars(required)]
    pub spark_version: Option<String>,
    /// Where the driver runs. Only cluster, the default, is supported.
    #[schemars(extend("default" = "cluster"))]
    pub mode: Option<Mode>,
    /// The Hadoop user on whose behalf the job acts.
    pub proxy_user: Option<String>,
    /// The image of the driver and the executors.
    pub image: Option<String>,
    /// When images are pulled: Always, IfNotPresent (the default) or Never.
    pub image_pull_policy: Option<String>,
    /// The names of the Secrets to pull images with.
    pub image_pull_secrets: Texts,
    /// The class whose main method runs a Java or Scala job.
    pub main_class: Option<String>,
    /// The jar or script to run. The driver fetches it. A path with no scheme is a path in the driver's container.
    #[schemars(required)]
    pub main_application_file: Option<String>,
    /// The job's command-line arguments.
    pub arguments: Texts,
    /// Spark settings, as spark-submit's --conf takes them. The fields of driver and executor override them.
    pub spark_conf: Map,
    /// Hadoop settings, without the prefix spark.hadoop.
    pub hadoop_conf: Map,
    /// The name of a ConfigMap that every pod mounts at /etc/spark/conf, as its SPARK_CONF_DIR.
    pub spark_config_map: Option<String>,
    /// The name of a ConfigMap that every pod mounts at /etc/hadoop/conf, as its HADOOP_CONF_DIR.
    pub hadoop_config_map: Option<String>,
    /// Volumes for the pods. A pod gets only those that one of its containers mounts.
    pub volumes: Objects,
    /// Settings for the driver's pod.
    #[schemars(required)]
    pub driver: Option<Role>,
    /// Settings for each executor's pod.
    #[schemars(required)]
    pub executor: Option<Role>,
    /// Dependencies that the driver fetches and hands to its executors.
    pub deps: Option<Dependencies>,
    /// Whether and when the job is restarted after an attempt ends.
    pub restart_policy: Option<RestartPolicy>,
    /// The labels that a node must have to run any pod of the job.
    pub node_selector: Map,
    /// Has no effect; see restartPolicy.
    pub failure_retries: Option<i32>,
    /// Has no effect; see restartPolicy.
    pub retry_interval: Option<i64>,
    /// The major version of Python. Only Spark 3.0 and earlier read it.
    #[schemars(extend("enum" = ["2", "3"]))]
    pub python_version: Option<String>,
    /// The memory to request beyond the heap, as a fraction of the heap. The default is 0.1, or 0.4 for Python and R.
    pub memory_overhead_factor: Option<String>,
    /// Exposes Spark's metrics to Prometheus through the JMX exporter.
    pub monitoring: Option<Monitoring>,
    /// The scheduler for all pods of the job. With Volcano, YuniKorn or the scheduler plugins, they are gang-scheduled.
    pub batch_scheduler: Option<String>,
    /// The queue, priority and resources for gang scheduling.
    pub batch_scheduler_options: Option<GangOptions>,
    /// Seconds after the job's final attempt ends at which this object is deleted. By default it is kept, unless the
    /// operator has --default-time-to-live-seconds.
    #[serde(rename = "timeToLiveSeconds")]
    pub _time_to_live_seconds: Option<i64>,
    /// Settings for the Service and Ingress of Spark's UI, which exist while the job runs.
    #[serde(rename = "sparkUIOptions")]
    pub spark_ui_options: Option<Exposure>,
    /// Exposes more ports of the driver. Each entry creates a Service and, with ingressURLFormat, an Ingress.
    pub driver_ingress_options: Option<Vec<Exposure>>,
    /// Lets Spark adjust the number of executors to the load.
    pub dynamic_allocation: Option<DynamicAllocation>,
    /// If true, a PodDisruptionBudget keeps a node drain from evicting the driver. The default is false.
    pub driver_pod_disruption_budget: Option<bool>,
    /// While true, the job does not start, and a running job is stopped. When it is resumed it starts from the
    /// beginning. The default is false.
    #[serde(rename = "suspend")]
    pub _suspend: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum Language {
    Java,
    Python,
    Scala,
    R,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Cluster,
    Client,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Role {
    /// The pod template to build the pod from. The other fields here override it.
    pub template: Option<Whole>,
    /// The number of cores that Spark uses. It is also the CPU request, unless coreRequest is set. The default is 1.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The CPU request, such as 500m. The default is the value of cores.
    pub core_request: Option<String>,
    /// The CPU limit, such as 2 or 1500m. By default there is none.
    pub core_limit: Option<String>,
    /// The JVM's heap size, such as 512m or 4g. The default is 1g.
    pub memory: Option<String>,
    /// The memory limit, such as 6g. The default is the request. Executors are resized to it, from Kubernetes 1.33.
    pub memory_limit: Option<String>,
    /// The memory to request beyond the heap, such as 1g. By default memoryOverheadFactor sets it, to at least 384m.
    pub memory_overhead: Option<String>,
    /// GPUs or other devices for Spark's container.
    pub gpu: Option<Gpu>,
    /// The image for this role, in place of spec.image.
    pub image: Option<String>,
    /// ConfigMaps to mount in Spark's container.
    pub config_maps: Option<Vec<NamedPath>>,
    /// Secrets to mount in Spark's container.
    pub secrets: Option<Vec<Secret>>,
    /// Environment variables for Spark's container.
    pub env: Objects,
    /// Environment variables as a map of names to values. Prefer env.
    pub env_vars: Map,
    /// ConfigMaps and Secrets whose keys all become environment variables.
    pub env_from: Objects,
    /// Environment variables, by name, that each take their value from a key of a Secret.
    pub env_secret_key_refs: Option<BTreeMap<String, NameAndKey>>,
    /// Labels for the pod. It also gets this object's labels.
    pub labels: Map,
    /// Annotations for the pod.
    pub annotations: Map,
    /// Volumes to mount in Spark's container. A volume named spark-local-dir-* becomes Spark's scratch space.
    pub volume_mounts: Objects,
    /// The pod's affinity.
    pub affinity: Option<Whole>,
    /// The pod's tolerations.
    pub tolerations: Objects,
    /// The pod's security context.
    pub pod_security_context: Option<Whole>,
    /// The security context of Spark's container.
    pub security_context: Option<Whole>,
    /// The pod's scheduler. batchScheduler overrides it.
    pub scheduler_name: Option<String>,
    /// Containers that run beside Spark's container.
    pub sidecars: Objects,
    /// Containers that run before Spark's container starts.
    pub init_containers: Objects,
    /// If true, the pod uses its node's network, with the DNS policy ClusterFirstWithHostNet.
    pub host_network: Option<bool>,
    /// The labels that a node must have to run this pod, in addition to spec.nodeSelector.
    pub node_selector: Map,
    /// The pod's DNS settings.
    pub dns_config: Option<Whole>,
    /// Seconds that the pod may take to stop before it is killed.
    pub termination_grace_period_seconds: Option<i64>,
    /// The pod's service account. The driver's must be allowed to create pods.
    pub service_account: Option<String>,
    /// Entries to add to the pod's /etc/hosts.
    pub host_aliases: Objects,
    /// If true, the pod's containers see each other's processes.
    pub share_process_namespace: Option<bool>,
    /// Extra options for the JVM, separated by spaces.
    pub java_options: Option<String>,
    /// The postStart and preStop hooks of Spark's container.
    pub lifecycle: Option<Whole>,
    /// Extra ports to declare on Spark's container.
    pub ports: Option<Vec<Port>>,
    /// The name of the pod's PriorityClass.
    pub priority_class_name: Option<String>,
    /// The driver pod's name. The default is this object's name followed by -driver.
    pub pod_name: Option<String>,
    /// The URL of the API server that the driver asks for executors. The default is that of its own cluster.
    pub kubernetes_master: Option<String>,
    /// Labels for the Service through which executors reach the driver.
    pub service_labels: Map,
    /// Annotations for the Service through which executors reach the driver.
    pub service_annotations: Map,
    /// The number of executors. Without dynamic allocation, the default is 1.
    #[schemars(range(min = 1))]
    pub instances: Option<i32>,
    /// Whether Spark deletes an executor's pod once it has ended. The default is true.
    pub delete_on_termination: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Gpu {
    /// The resource's name, such as nvidia.com/gpu.
    #[schemars(required)]
    pub name: Option<String>,
    /// How many of the devices each pod gets.
    #[schemars(required)]
    pub quantity: Option<i64>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct NamedPath {
    /// The ConfigMap's name.
    #[schemars(required)]
    pub name: Option<String>,
    /// The folder to mount the ConfigMap at.
    #[schemars(required)]
    pub path: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Secret {
    /// The Secret's name.
    #[schemars(required)]
    pub name: Option<String>,
    /// The folder to mount the Secret at.
    #[schemars(required)]
    pub path: Option<String>,
    /// Generic only mounts the Secret. GCPServiceAccount also points GOOGLE_APPLICATION_CREDENTIALS at its key.json,
    /// and HadoopDelegationToken points HADOOP_TOKEN_FILE_LOCATION at its hadoop.token.
    #[schemars(required)]
    pub secret_type: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct NameAndKey {
    /// The Secret's name.
    #[schemars(required)]
    pub name: Option<String>,
    /// The key in the Secret that holds the value.
    #[schemars(required)]
    pub key: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    /// The port's name, by which a Service can refer to it.
    #[schemars(required)]
    pub name: Option<String>,
    /// The port's protocol: TCP, UDP or SCTP.
    #[schemars(required)]
    pub protocol: Option<String>,
    /// The port's number.
    #[schemars(required)]
    pub container_port: Option<i32>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dependencies {
    /// Jars for the class path.
    pub jars: Texts,
    /// Files for each executor's working folder.
    pub files: Texts,
    /// Scripts and archives for Python's path.
    pub py_files: Texts,
    /// Archives to unpack in each executor's working folder.
    pub archives: Texts,
    /// Maven packages, each as group:artifact:version.
    pub packages: Texts,
    /// Maven packages to leave out when dependencies are resolved, each as group:artifact.
    pub exclude_packages: Texts,
    /// Extra Maven repositories to look for packages in.
    pub repositories: Texts,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestartPolicy {
    /// When to restart the job. The default is Never. Always also restarts a job that succeeded, and has no limit.
    pub r#type: Option<RestartWhen>,
    /// With OnFailure, how many times a job that ran and failed is retried. The default is 0.
    #[schemars(range(min = 0))]
    pub on_failure_retries: Option<i32>,
    /// Seconds to wait before a failed job is retried. The default is 5. The wait is multiplied by the number of
    /// consecutive failures, but grows no further than 5 minutes.
    #[schemars(range(min = 1))]
    pub on_failure_retry_interval: Option<i64>,
    /// With OnFailure, how many times in a row a failed submission is retried. The default is 0.
    #[schemars(range(min = 0))]
    pub on_submission_failure_retries: Option<i32>,
    /// Seconds to wait before a failed submission is retried. The default is 5. The wait grows as for
    /// onFailureRetryInterval.
    #[schemars(range(min = 1))]
    pub on_submission_failure_retry_interval: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum RestartWhen {
    Never,
    Always,
    OnFailure,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Monitoring {
    /// If true, the exporter runs in the driver.
    #[schemars(required)]
    pub expose_driver_metrics: Option<bool>,
    /// If true, the exporter runs in each executor.
    #[schemars(required)]
    pub expose_executor_metrics: Option<bool>,
    /// The text of Spark's metrics.properties. The default reports Spark's and the JVM's metrics over JMX.
    pub metrics_properties: Option<String>,
    /// The path of a metrics.properties in the image. It overrides metricsProperties.
    pub metrics_properties_file: Option<String>,
    /// Settings for the JMX exporter. Without them, the other fields of monitoring have no effect.
    pub prometheus: Option<Prometheus>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Prometheus {
    /// The path of the exporter's jar in the image.
    #[schemars(required)]
    pub jmx_exporter_jar: Option<String>,
    /// The port that the exporter listens on. The default is 8090.
    #[schemars(range(min = 1024, max = 49151))]
    pub port: Option<i32>,
    /// The name of the exporter's container port. The default is jmx-exporter.
    pub port_name: Option<String>,
    /// The path of the exporter's configuration in the image. It overrides configuration.
    pub config_file: Option<String>,
    /// The text of the exporter's configuration. The default has rules for the driver's and executors' metrics.
    pub configuration: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GangOptions {
    /// The Volcano or YuniKorn queue to submit the job to.
    pub queue: Option<String>,
    /// The priority class of Volcano's PodGroup.
    pub priority_class_name: Option<String>,
    /// The resources that the PodGroup waits for. The default is what the driver and the initial executors request.
    pub resources: Option<BTreeMap<String, Quantity>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exposure {
    /// The Service's port. For the UI, the default is spark.ui.port, or 4040. In driverIngressOptions it is required,
    /// and is also the driver's port.
    pub service_port: Option<i32>,
    /// The name of the Service's port. The default is spark-driver-ui-port for the UI, or else driver-ing-PORT.
    pub service_port_name: Option<String>,
    /// The Service's type. The default is ClusterIP.
    pub service_type: Option<String>,
    /// Annotations for the Service.
    pub service_annotations: Map,
    /// Labels for the Service.
    pub service_labels: Map,
    /// The Ingress's URL, which may contain {{$appName}}, {{$appNamespace}} and {{$appId}}. For the UI, the default is
    /// the operator's --ingress-url-format. With no URL, there is no Ingress.
    #[serde(rename = "ingressURLFormat")]
    pub ingress_url_format: Option<String>,
    /// Annotations for the Ingress. The default is the operator's --ingress-annotations.
    pub ingress_annotations: Map,
    /// The Ingress's TLS entries. The default is the operator's --ingress-tls.
    #[serde(rename = "ingressTLS")]
    pub ingress_tls: Objects,
}
