//! Prepares a driver and its executors for Kueue: what they ask for, and what an admission changes in them.

use firesteel_lifecycle::Application;
use firesteel_objects::Findings;
use firesteel_objects::json::{as_object, object_in};
use firesteel_spark::PodSet;
use firesteel_spark::driver::{Submission, executors};
use serde_json::Value;

use super::{QUEUE_LABEL, Request, drop_claims, drop_claims_from_conf};
use crate::Context;

/// Applies any grant to the executors' template, and returns the pod set that they ask for. Call this before the driver
/// is built, since the driver carries that template.
pub(crate) fn plan_executors(
    context: Context,
    job: &Application,
    submission: &mut Submission,
    conf_findings: &mut Findings,
    findings: &mut Findings,
) -> Option<PodSet> {
    if !context.admission.is_needed() {
        return None;
    }
    if !submission.version.has_pod_templates() {
        let message =
            "needs Spark 3.0 or later, since Kueue places executors through their pod template; remove the label";
        findings.error(format!("metadata.labels[{QUEUE_LABEL:?}]"), message);
        return None;
    }
    drop_claims_from_conf(&mut submission.conf, conf_findings);
    let mut set = executors::pod_set(submission, conf_findings)?;
    // With fewer executors than `initExecutors`, the job would time out waiting for them.
    set.fewest = set.fewest.max(job.policy.executors.initial).min(set.count);
    let mut template = executors::template(submission, conf_findings);
    drop_claims(object_in(as_object(&mut template), "metadata"), "the executors' template", findings);
    if let Some(grant) = context.admission.grant() {
        // Spark lays its settings over the template, so a clash shows only on the whole pod.
        grant.apply(set.role, &mut set.pod.clone(), findings);
        grant.apply(set.role, &mut template, &mut Findings::default());
        executors::cap(submission, grant.count(set.role).unwrap_or(set.count));
    }
    submission.executor_template = Some(template);
    Some(set)
}

pub(crate) fn plan_driver(
    context: Context,
    pod: &mut Value,
    executors: Option<PodSet>,
    findings: &mut Findings,
) -> Option<Request> {
    if !context.admission.is_needed() {
        return None;
    }
    drop_claims(object_in(as_object(pod), "metadata"), "the driver's template", findings);
    let mut sets = Vec::from_iter([PodSet::single("driver", pod.take())].into_iter().chain(executors));
    let request = Request::new(context.api, context.object, &sets, findings);
    *pod = sets.swap_remove(0).pod;
    if let Some(grant) = context.admission.grant() {
        grant.apply("driver", pod, findings);
    }
    request
}
