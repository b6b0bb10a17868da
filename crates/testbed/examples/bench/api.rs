//! What the benchmark knows of each API.

use serde_json::{Value, json};

use crate::stage::NAMESPACE;

const CLASS: &str = "org.apache.spark.examples.SparkPi";
const JAR: &str = "local:///opt/spark/examples/jars/spark-examples.jar";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Api {
    Apache,
    Kubeflow,
}

/// How far a status says that a job has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Progress {
    Accepted,
    Running,
    HasResult,
    Settled,
}

impl Api {
    pub const ALL: [Self; 2] = [Self::Apache, Self::Kubeflow];

    fn version(self) -> &'static str {
        match self {
            Self::Apache => "spark.apache.org/v1",
            Self::Kubeflow => "sparkoperator.k8s.io/v1beta2",
        }
    }

    pub fn jobs(self) -> String {
        format!("/apis/{}/namespaces/{NAMESPACE}/sparkapplications", self.version())
    }

    pub fn job_label(self) -> &'static str {
        match self {
            Self::Apache => "spark.operator/spark-app-name",
            Self::Kubeflow => "sparkoperator.k8s.io/app-name",
        }
    }

    /// It has Kubeflow's defaults written out, so that its operator needs no webhook.
    pub fn manifest(self, name: &str) -> Value {
        let spec = match self {
            Self::Apache => json!({
                "runtimeVersions": {"sparkVersion": "4.2.0"},
                "mainClass": CLASS,
                "jars": JAR,
                "sparkConf": {
                    "spark.executor.instances": "1",
                    "spark.kubernetes.container.image": "apache/spark:4.2.0",
                    "spark.kubernetes.authenticate.driver.serviceAccountName": "spark",
                },
                // No pod ever starts by itself here.
                "applicationTolerations": {"applicationTimeoutConfig": {"driverStartTimeoutMillis": 36_000_000}},
            }),
            Self::Kubeflow => json!({
                "type": "Scala",
                "mode": "cluster",
                "sparkVersion": "4.2.0",
                "image": "apache/spark:4.2.0",
                "mainClass": CLASS,
                "mainApplicationFile": JAR,
                "restartPolicy": {"type": "Never"},
                "driver": {"serviceAccount": "spark", "cores": 1, "memory": "1g"},
                "executor": {"instances": 1, "cores": 1, "memory": "1g"},
            }),
        };
        json!({"apiVersion": self.version(), "kind": "SparkApplication", "metadata": {"name": name, "namespace": NAMESPACE}, "spec": spec})
    }

    /// The least that says a job has a driver.
    pub fn first_status(self) -> Value {
        match self {
            Self::Apache => json!({"currentState": {"currentStateSummary": "DriverRequested"}}),
            Self::Kubeflow => json!({"applicationState": {"state": "SUBMITTED"}, "driverInfo": {}}),
        }
    }

    pub fn progress(self, status: &Value) -> Option<Progress> {
        let state = match self {
            Self::Apache => &status["currentState"]["currentStateSummary"],
            Self::Kubeflow => &status["applicationState"]["state"],
        };
        Some(match state.as_str()? {
            "RunningHealthy" | "RUNNING" => Progress::Running,
            "Succeeded" | "SUCCEEDING" => Progress::HasResult,
            "ResourceReleased" | "COMPLETED" => Progress::Settled,
            _ => Progress::Accepted,
        })
    }
}
