//! Chooses the service account of a driver or a Connect server. The operator's default is for those that name none.

use firesteel_objects::json::{self, as_object, object_in, text};
use firesteel_objects::{Findings, names};
use firesteel_spark::Conf;
use firesteel_spark::driver::Submission;
use serde_json::Value;

use super::conf::{Map, entries, given};
use crate::Context;

pub const DRIVER_KEY: &str = "spark.kubernetes.authenticate.driver.serviceAccountName";

/// Gives an application's driver the default account, unless its `field`, its `sparkConf` or its template names one.
/// The default wins over the site's `spark-defaults.conf`, as any setting that an operator passes to Spark does.
pub fn for_driver(submission: &mut Submission, field: &Option<String>, spark_conf: &Map, context: Context) {
    let is_named = given(field).is_some()
        || entries(spark_conf).any(|(key, value)| key == DRIVER_KEY && !value.is_empty())
        || submission.driver_template.as_ref().is_some_and(names_account);
    if let Some(account) = context.settings.kubeflow.default_account.as_ref().filter(|_| !is_named) {
        submission.conf.set(DRIVER_KEY, account);
    }
}

/// Gives a server's pod the account in `field`, or else its template's, or else the default, or else the one that
/// `conf` gives drivers.
pub fn for_server(pod: &mut Value, field: &Option<String>, conf: &Conf, context: Context, findings: &mut Findings) {
    if given(field).is_some_and(|name| !names::is_subdomain(name)) {
        findings.error(
            "spec.server.serviceAccount",
            "is not a valid name; use lower-case letters, digits, dashes and dots",
        );
    }
    let default = context.settings.kubeflow.default_account.as_deref().or(conf.get(DRIVER_KEY));
    let default = default.filter(|account| !account.is_empty() && !names_account(pod));
    if let Some(account) = given(field).or(default) {
        let spec = object_in(as_object(pod), "spec");
        spec.remove("serviceAccount");
        json::set(spec, "serviceAccountName", account);
    }
}

/// Warns of a server with no account, since a namespace's default one seldom has the rights that Spark needs.
pub fn advise(server: &Value, advice: &mut Findings) {
    if !names_account(server) {
        let problem = "is unset, so the server runs as default, which usually may not create executors";
        advice.warn("spec.server.serviceAccount", format!("{problem}; name an account that may create pods"));
    }
}

/// Kubernetes still reads the field's old name, `serviceAccount`.
pub fn names_account(pod: &Value) -> bool {
    ["serviceAccountName", "serviceAccount"].iter().any(|field| !text(&pod["spec"][field]).is_empty())
}
