//! Everything that decides what a driver looks like.

use std::collections::BTreeMap;

use firesteel_objects::{Findings, names};
use serde_json::Value;

use crate::conf::{Conf, Reader};
use crate::pod_memory::PodMemory;
use crate::version::SparkVersion;

pub const PYTHON_RUNNER: &str = "org.apache.spark.deploy.PythonRunner";
pub const R_RUNNER: &str = "org.apache.spark.deploy.RRunner";

/// The settings that name a file for the submitter to read, into [`Host::files`].
pub const FILE_KEYS: [&str; 8] = [
    super::DRIVER_TEMPLATE_KEY,
    super::EXECUTOR_TEMPLATE_KEY,
    super::volcano::TEMPLATE_FILE_KEY,
    super::kerberos::KRB5_FILE_KEY,
    super::kerberos::KEYTAB_KEY,
    "spark.kubernetes.authenticate.driver.caCertFile",
    "spark.kubernetes.authenticate.driver.clientKeyFile",
    "spark.kubernetes.authenticate.driver.clientCertFile",
];

#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub version: SparkVersion,
    pub conf: Conf,
    pub language: Language,
    /// The main jar or script. Without one, the class must be in the image.
    pub main_resource: Option<String>,
    /// The main class. Without one, the driver takes the class from the jar's manifest.
    pub main_class: Option<String>,
    pub arguments: Vec<String>,
    pub proxy_user: Option<String>,
    /// The inline pod templates, which [`super::check_template`] has already checked. They win over template files.
    pub driver_template: Option<Value>,
    pub executor_template: Option<Value>,
    /// The driver also reads the `spark-defaults.conf` in its own conf folder, which needs Spark 4.0 or later.
    pub loads_defaults: bool,
    /// The pod that runs the driver is not Spark's work, as with a Connect server.
    pub is_client_mode: bool,
    pub network_policy: NetworkPolicy,
    pub local_files: LocalFiles,
    pub identity: Identity,
    pub host: Host,
}

impl Submission {
    /// Reads `conf` by the rules of this submission, which need not hold it yet.
    pub fn reader<'a>(&'a self, conf: &'a Conf, findings: &'a mut Findings) -> Reader<'a> {
        Reader { conf, environment: &self.host.environment, rules: self.version.rules(), findings }
    }

    pub fn memory(&self, read: &mut Reader, role: &str) -> PodMemory {
        // The submitter sets this to the job's language, and client mode has none.
        let is_python = match self.is_client_mode {
            true => read.text("spark.kubernetes.resource.type").is_some_and(|language| language == "python"),
            false => self.language == Language::Python,
        };
        PodMemory::read(read, role, self.language, is_python)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Jvm,
    Python,
    R,
}

/// Whether executors get a policy that admits traffic from their own application only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetworkPolicy {
    #[default]
    AsSparkDoes,
    Always,
    Never,
}

/// What a bare path or `file:` URI among the dependencies means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LocalFiles {
    #[default]
    InContainer,
    Upload,
}

/// The names that Spark would draw at random.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub app_id: String,
    /// What the names of the pod and most companions start with.
    pub prefix: String,
    pub service_name: String,
    pub conf_map_name: String,
    /// What the name of Volcano's PodGroup starts with. If this is `None`, the name starts with `app_id`.
    pub pod_group_prefix: Option<String>,
    /// Whether no other driver can have these names. Only then may ConfigMaps and Secrets be immutable: a kubelet stops
    /// watching such an object, and would mount its old content for a new one of the same name.
    pub is_unique: bool,
}

impl Identity {
    /// Names as `spark-submit` forms them.
    pub fn like_spark(app_name: &str, random: u128, now_millis: u64) -> Self {
        let unique = format!("{:06x}{:x}", random & 0xff_ffff, now_millis & 0xff_ffff_ffff);
        let mut prefix = names::slug(&format!("{app_name}-{unique}")).trim_start_matches('-').to_owned();
        if prefix.starts_with(|c: char| c.is_ascii_digit()) {
            prefix.replace_range(..1, "x");
        }
        let service_name = Some(format!("{prefix}-driver-svc")).filter(|name| name.len() <= names::LABEL_LENGTH);
        Self {
            app_id: format!("spark-{}", names::uuid_from(&random.to_string()).replace('-', "")),
            service_name: service_name.unwrap_or_else(|| format!("spark-{unique}-driver-svc")),
            conf_map_name: format!("spark-drv-{unique}-conf-map"),
            pod_group_prefix: None,
            is_unique: true,
            prefix,
        }
    }
}

/// What Spark would take from the machine that submits.
#[derive(Clone, Debug, Default)]
pub struct Host {
    pub user: String,
    pub environment: BTreeMap<String, String>,
    /// The submitter is known to have no Kerberos ticket, so Spark would fetch no tokens either.
    pub has_no_ticket: bool,
    /// For each setting of [`FILE_KEYS`], the content of the file that it names, or why that cannot be read.
    pub files: BTreeMap<String, Result<Vec<u8>, String>>,
    /// The text files of `SPARK_CONF_DIR`, by name.
    pub spark_conf_files: BTreeMap<String, String>,
    /// The files of `HADOOP_CONF_DIR`, if that is set.
    pub hadoop_conf_files: Option<BTreeMap<String, String>>,
}
