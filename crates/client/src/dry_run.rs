//! Asks the API server whether it would take a job's pods.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use firesteel_api::PlannedPod;
use firesteel_objects::json::text;
use firesteel_objects::resource::{NAMESPACE, POD};
use firesteel_objects::{AnyObject, Finding, Findings};
use firesteel_spark::Conf;
use firesteel_spark::redact::Redactor;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::kubeconfig::Target;
use crate::path::Path;

pub struct DryRun(Client);

impl DryRun {
    pub async fn connect(target: &Target) -> Result<Self> {
        Ok(Self(Client::connect(target.config().await?, Duration::from_secs(30)).await?))
    }

    pub fn default_namespace(&self) -> &str {
        self.0.default_namespace()
    }

    pub async fn namespace_labels(&self, namespace: &str) -> Result<BTreeMap<String, String>, ApiError> {
        Ok(self.0.get::<AnyObject>(&Path::collection(NAMESPACE, None).join(namespace)).await?.metadata.labels)
    }

    /// Adds an error for each refusal. It is a failure if the server gives no verdict, as without the right to ask.
    pub async fn check(
        &self,
        pods: &[PlannedPod<'_>],
        spec: &Value,
        defaults: &Conf,
        findings: &mut Findings,
    ) -> Result<()> {
        for planned in pods {
            let namespace = text(&planned.pod["metadata"]["namespace"]);
            let path = Path::collection(POD, Some(namespace)).with("dryRun", "All");
            let Err(error) = self.0.create::<IgnoredAny>(&path, &planned.pod).await else { continue };
            match error.class {
                // The name is looked up last, so the pod has passed every check.
                Class::AlreadyExists => {}
                Class::NotFound | Class::NamespaceTerminating => findings.error("metadata.namespace", error.message),
                Class::Refused => {
                    let secrets = Redactor::of_launch(spec, Some(&planned.pod)).and_defaults(defaults, spec);
                    for finding in planned.explain(&error.message) {
                        findings.add(Finding { message: secrets.clean(&finding.message), ..finding });
                    }
                }
                _ => {
                    let action = format!(
                        "cannot dry-run a pod in the namespace {namespace}, which takes the right to create one"
                    );
                    return Err(error).context(action);
                }
            }
        }
        Ok(())
    }
}
