//! Builds the objects of one attempt of an application.

use firesteel_lifecycle::{Need, Refusal};
use firesteel_objects::finding::quoted;
use firesteel_objects::{Finding, Findings, json, limits, names};
use firesteel_spark::driver;
use serde_json::{Value, json};

use super::spec::{DeploymentMode, Spec};
use super::{exposure, policy, submission};
use crate::apache::common::forbid_privilege_escalation;
use crate::common::read_spec;
use crate::job_api::NextAttempt;
use crate::launch::{Companion, too_many_companions};
use crate::{Context, Launch, kueue};

pub fn launch(context: Context, attempt: NextAttempt, findings: &mut Findings) -> Result<Launch, Refusal> {
    let Some(mut spec) = read_spec::<Spec>(context.object, findings) else {
        return Err(Refusal::InvalidSpec(findings.error_summary()));
    };
    // Only the first attempt checks annotations, so a typo made while a stream runs cannot use up its restarts.
    let annotations = if attempt.id == 0 { &context.object.annotations[..] } else { &[] };
    policy::check(spec.application_tolerations.take().unwrap_or_default(), annotations, findings);
    check(&mut spec, findings);
    let config_maps = take_config_maps(&mut spec, findings);
    let exposures = exposure::take_all(&mut spec, findings);
    let is_spec_valid = !findings.has_errors();

    // Spark's rules run even on an invalid spec, so that every problem is reported at once.
    let mut conf_findings = Findings::default();
    let mut submission = submission::build(&spec, context, attempt, &mut conf_findings);
    let executors =
        kueue::application::plan_executors(context, attempt.job, &mut submission, &mut conf_findings, findings);
    let mut driver = driver::build(&submission, &mut conf_findings);
    for finding in conf_findings.iter() {
        findings.add(Finding { field: spec_field(&finding.field, &spec), ..finding.clone() });
    }
    let request = driver
        .as_mut()
        .and_then(|driver| kueue::application::plan_driver(context, &mut driver.pod, executors, findings));
    driver.iter().for_each(|driver| check_labels(&driver.pod, &spec, findings));
    let Some(driver) = driver.filter(|_| !findings.has_errors()) else {
        let refusal = if is_spec_valid { Refusal::Unlaunchable } else { Refusal::InvalidSpec };
        return Err(refusal(findings.error_summary()));
    };

    let labels = driver.pod["metadata"]["labels"].clone();
    let mut launch = Launch { request, ..Launch::new(driver) };
    forbid_privilege_escalation(&mut launch.driver);
    launch.companions.extend(config_maps);
    launch.companions.extend(exposures.into_iter().flat_map(|exposure| exposure.companions(&labels)));
    launch.check_companions(findings);
    launch.stamp(context, attempt.id, None);
    if findings.has_errors() { Err(Refusal::InvalidSpec(findings.error_summary())) } else { Ok(launch) }
}

pub fn check(spec: &mut Spec, findings: &mut Findings) {
    if spec.deployment_mode == Some(DeploymentMode::ClientMode) {
        findings.error("spec.deploymentMode", "ClientMode is not supported; use ClusterMode or leave it out");
    }
    submission::check(spec, findings);
    for (role, field) in [(&mut spec.driver_spec, "driverSpec"), (&mut spec.executor_spec, "executorSpec")] {
        if let Some(template) = role.as_mut().and_then(|role| role.pod_template_spec.as_mut()) {
            driver::check_template(&mut template.0, &format!("spec.{field}.podTemplateSpec"), findings);
        }
    }
}

/// Limits the driver's labels, because every companion gets a copy of them.
fn check_labels(driver: &Value, spec: &Spec, findings: &mut Findings) {
    const PREFIX: &str = "spark.kubernetes.driver.label.";
    let Some(labels) = driver["metadata"]["labels"].as_object() else { return };
    let bytes: usize = labels.iter().map(|(key, value)| key.len() + json::text(value).len()).sum();
    if labels.len() > limits::LABELS || bytes > limits::LABEL_BYTES {
        let in_conf = spec.spark_conf.iter().flatten().filter(|(key, _)| key.starts_with(PREFIX));
        let field = match in_conf.map(|(key, value)| key.len() - PREFIX.len() + value.len()).sum::<usize>() {
            share if share > bytes / 2 => format!("spec.sparkConf[\"{PREFIX}*\"]"),
            _ => "spec.driverSpec.podTemplateSpec.metadata.labels".to_owned(),
        };
        let (count, size) = (limits::LABELS, limits::LABEL_BYTES >> 10);
        let problem = format!("gives the driver more than the limit of {count} labels or {size} KiB of them");
        findings.error(field, format!("{problem}; make annotations of those that nothing selects by"));
    }
}

/// The field of the spec in which a user finds the Spark setting that an error or a warning is about.
fn spec_field(key: &str, spec: &Spec) -> String {
    let has_inline_template = spec.executor_spec.as_ref().is_some_and(|role| role.pod_template_spec.is_some());
    let is_given = spec.spark_conf.as_ref().is_some_and(|conf| conf.contains_key(key));
    match key.split_once(": ") {
        _ if key == driver::EXECUTOR_TEMPLATE_KEY && has_inline_template && !is_given => {
            "spec.executorSpec.podTemplateSpec".to_owned()
        }
        Some((key, path)) => format!("spec.sparkConf[{key:?}]: {path}"),
        None => format!("spec.sparkConf[{key:?}]"),
    }
}

pub fn take_config_maps(spec: &mut Spec, findings: &mut Findings) -> Vec<Companion> {
    if spec.config_map_specs.take_if(|entries| entries.len() > limits::COMPANIONS).is_some() {
        findings.error("spec.configMapSpecs", too_many_companions());
    }
    let entries = spec.config_map_specs.take().into_iter().flatten().enumerate();
    let companions = entries.filter_map(|(index, entry)| {
        let name = entry.name.unwrap_or_default();
        if !names::is_subdomain(&name) {
            let message = format!("{} is not an object name; use lower-case letters, digits and dashes", quoted(&name));
            findings.error(format!("spec.configMapSpecs[{index}].name"), message);
        }
        let mut metadata = json::into_object(json!({"name": name}));
        json::extend(&mut metadata, "labels", entry.labels.unwrap_or_default());
        json::extend(&mut metadata, "annotations", entry.annotations.unwrap_or_default());
        let data = entry.data.unwrap_or_default();
        Companion::new(
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}),
            Need::Required,
        )
    });
    companions.collect()
}
