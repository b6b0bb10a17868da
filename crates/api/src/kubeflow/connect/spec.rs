//! The spec of a SparkConnect. Doc comments here become the CRD's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::kubeflow::conf::{DynamicAllocation, Map};
use crate::raw;
use crate::schema::Whole;

/// The server and its executors. An edit of anything but the Service replaces the server's pod,
/// which ends its sessions.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// The Spark release in the image, such as 4.2.0.
    #[schemars(required)]
    pub spark_version: Option<String>,
    /// The image of each role whose template names none.
    pub image: Option<String>,
    /// Spark settings.
    pub spark_conf: Map,
    /// Hadoop settings, with or without the prefix spark.hadoop.
    pub hadoop_conf: Map,
    /// The server's pod and Service.
    #[schemars(required)]
    pub server: Option<Server>,
    /// The executors' pods.
    #[schemars(required)]
    pub executor: Option<Executor>,
    /// Lets the number of executors follow the load.
    pub dynamic_allocation: Option<DynamicAllocation>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Server {
    /// The cores that Spark uses, and requests unless the template does.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The heap, such as 2g. It is requested with Spark's overhead, unless the template has an amount.
    pub memory: Option<String>,
    /// What the pod starts from. Its service account must be allowed to create pods.
    pub template: Option<Whole>,
    /// What the Service starts from. Spark's ports are added to its own.
    pub service: Option<Whole>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Executor {
    /// The cores of each.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The heap of each, such as 4g.
    pub memory: Option<String>,
    /// How many there are. Spark's default is 2.
    #[schemars(range(min = 0))]
    pub instances: Option<i32>,
    /// What each pod starts from.
    pub template: Option<Whole>,
}

/// The name that the spec gives its Service, read without the rest.
pub fn service_name(spec: &RawValue) -> Option<String> {
    /// Longer than any name, so that one which is too long stays so.
    const KEPT_BYTES: usize = 256;
    let name = raw::field(spec, &["server", "service", "metadata", "name"])?;
    let name: String = serde_json::from_str(name.get()).ok()?;
    Some(name[..name.floor_char_boundary(KEPT_BYTES)].to_owned()).filter(|name| !name.is_empty())
}
