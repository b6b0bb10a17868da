//! The spec of a SparkConnect. Doc comments here become the CRD's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::kubeflow::conf::{DynamicAllocation, Map};
use crate::raw;
use crate::schema::Whole;

/// The server and its executors. An edit of anything but server.service replaces the server's pod,
/// which ends its sessions.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The Spark release in the image, such as 4.2.0.
    #[schemars(required)]
    pub spark_version: Option<String>,
    /// The image of the server and the executors, unless their template names one.
    pub image: Option<String>,
    /// Spark settings, as spark-submit's --conf takes them.
    pub spark_conf: Map,
    /// Hadoop settings, with or without the prefix spark.hadoop.
    pub hadoop_conf: Map,
    /// Settings for the server's pod and Service.
    #[schemars(required)]
    pub server: Option<Server>,
    /// Settings for each executor's pod.
    #[schemars(required)]
    pub executor: Option<Executor>,
    /// Lets Spark adjust the number of executors to the load.
    pub dynamic_allocation: Option<DynamicAllocation>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    /// The number of cores that Spark uses. It is also the CPU request, unless the template sets an amount of CPU.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The JVM's heap size, such as 2g. With Spark's overhead it is also the memory request and limit, unless the
    /// template sets an amount of memory.
    pub memory: Option<String>,
    /// The server's service account, which must be allowed to create pods. The default is the template's, or else the
    /// operator's --default-service-account.
    pub service_account: Option<String>,
    /// The pod template to build the server's pod from.
    pub template: Option<Whole>,
    /// The metadata and spec to build the Service from. Spark's ports are added to those given here.
    pub service: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Executor {
    /// The number of cores for each executor. Spark's default is 1.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// Each executor's heap size, such as 4g. Spark's default is 1g.
    pub memory: Option<String>,
    /// The number of executors. Spark's default is 2.
    #[schemars(range(min = 0))]
    pub instances: Option<i32>,
    /// The pod template to build each executor's pod from.
    pub template: Option<Whole>,
}

/// The name that the spec gives its Service, read without parsing the rest of the spec.
pub fn service_name(spec: &RawValue) -> Option<String> {
    /// This is longer than any valid name, so a name that is too long is still too long after the cut.
    const KEPT_BYTES: usize = 256;
    let name = raw::field(spec, &["server", "service", "metadata", "name"])?;
    let name: String = serde_json::from_str(name.get()).ok()?;
    Some(name[..name.floor_char_boundary(KEPT_BYTES)].to_owned()).filter(|name| !name.is_empty())
}
