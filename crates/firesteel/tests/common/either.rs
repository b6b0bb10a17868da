//! The same job in either API, and what becomes of it.

use firesteel_testbed::{Application, Scenario, merge};
use serde_json::{Value, json};

use super::kubeflow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Apache,
    Kubeflow,
}

pub const APIS: [Api; 2] = [Api::Apache, Api::Kubeflow];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// Once, and only after a disruption.
    Disruption,
    Failure,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Succeeded,
    Failed,
    /// It got a second driver.
    Retried,
}

impl Api {
    /// Its name gets the API's in front.
    pub fn manifest(self, name: &str, retry: Retry) -> Value {
        let name = format!("{self:?}-{name}").to_lowercase();
        let policy = match retry {
            Retry::Never | Retry::Disruption => "Never",
            Retry::Failure => "OnFailure",
            Retry::Always => "Always",
        };
        let (mut manifest, spec) = match self {
            Self::Apache => {
                let restart = json!({"restartPolicy": policy, "restartBackoffMillis": 0});
                (Scenario::manifest(&name), json!({"applicationTolerations": {"restartConfig": restart}}))
            }
            Self::Kubeflow => {
                let restart = json!({"type": policy, "onFailureRetries": 3, "onFailureRetryInterval": 1});
                (kubeflow::application(&name, json!({})), json!({"restartPolicy": restart}))
            }
        };
        merge(&mut manifest["spec"], spec);
        if retry == Retry::Disruption {
            manifest["metadata"]["annotations"] = json!({"firesteel.dev/disruption-retries": "1"});
        }
        manifest
    }

    pub fn apply<'a>(self, scenario: &'a Scenario, name: &str, retry: Retry) -> Application<'a> {
        scenario.apply_manifest(&self.manifest(name, retry))
    }

    /// With whichever of the two is this API's merged into its spec.
    pub fn with_spec(self, mut manifest: Value, apache: Value, kubeflow: Value) -> Value {
        merge(&mut manifest["spec"], if self == Self::Apache { apache } else { kubeflow });
        manifest
    }

    /// With this as the spec of its driver's template.
    pub fn with_driver(self, manifest: Value, pod: Value) -> Value {
        let apache = json!({"driverSpec": {"podTemplateSpec": {"spec": pod}}});
        self.with_spec(manifest, apache, json!({"driver": {"template": {"spec": pod}}}))
    }
}

pub fn name_of<'a>(job: &'a Application) -> &'a str {
    job.path.rsplit('/').next().unwrap()
}

/// Waits until the job has ended for good or has a second driver.
#[track_caller]
pub fn fate(job: &Application) -> Fate {
    job.until("it has ended or runs again", || match &*job.state() {
        _ if job.drivers().len() > 1 => Some(Fate::Retried),
        "COMPLETED" => Some(Fate::Succeeded),
        "FAILED" => Some(Fate::Failed),
        "ResourceReleased" | "TerminatedWithoutReleaseResources" => {
            Some(if job.history().contains("Succeeded") { Fate::Succeeded } else { Fate::Failed })
        }
        _ => None,
    })
}

/// Names every job whose fate is another.
#[track_caller]
pub fn assert_fates<'a>(jobs: impl IntoIterator<Item = (&'a Application<'a>, Fate)>) {
    let fates = jobs.into_iter().map(|(job, wanted)| (name_of(job), fate(job), wanted));
    let wrong = Vec::from_iter(fates.filter(|(_, found, wanted)| found != wanted));
    assert!(wrong.is_empty(), "as job, its fate and the right one: {wrong:?}");
}
