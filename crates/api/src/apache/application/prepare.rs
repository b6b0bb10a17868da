//! Builds the objects of one attempt of an application.

use std::borrow::Cow;

use firesteel_lifecycle::{Need, Refusal};
use firesteel_objects::finding::quoted;
use firesteel_objects::{Findings, json, limits, names};
use firesteel_spark::Conf;
use firesteel_spark::driver::{self, Driver, Language, Submission};
use serde_json::{Value, json};

use super::spec::{DeploymentMode, RoleSpec, Spec};
use super::{exposure, policy, profile, submission};
use crate::apache::common::forbid_privilege_escalation;
use crate::common::read_spec;
use crate::convert::code;
use crate::job_api::NextAttempt;
use crate::launch::{Companion, too_many_companions};
use crate::memory_retry::JobMemory;
use crate::review::{Described, Review, SparkPods};
use crate::setting_fields::SettingFields;
use crate::{Context, Launch, kueue};

pub fn launch(
    context: Context,
    attempt: NextAttempt,
    review: &mut Review,
    findings: &mut Findings,
) -> Result<Launch, Refusal> {
    let Some(mut spec) = read_spec::<Spec>(context.object, findings) else {
        return Err(Refusal::InvalidSpec(findings.error_summary()));
    };
    // Only the first attempt checks annotations, so a typo made while a stream runs cannot use up its restarts.
    let annotations = if attempt.id == 0 { &context.object.annotations[..] } else { &[] };
    policy::check(spec.application_tolerations.take().unwrap_or_default(), annotations, findings);
    check(&mut spec, findings);
    let config_maps = take_config_maps(&mut spec, findings);
    let mut exposures = exposure::take_all(&mut spec, findings);
    let is_spec_valid = !findings.has_errors();

    // Spark's rules run even on an invalid spec, so that every problem is reported at once.
    let mut conf_findings = Findings::default();
    let (mut conf, mut fields) = (submission::conf(&spec, context), setting_fields(&spec, context));
    let profile = context.settings.profile.as_ref();
    profile.iter().for_each(|profile| profile.settle(&mut conf, &mut fields, findings));
    let code_volume = take_code_volume(&mut spec, &conf);
    let mut submission = submission::build(&spec, &conf, context, attempt, &mut conf_findings);
    profile
        .iter()
        .for_each(|profile| profile::settle_templates(profile, &spec, &mut submission, &mut fields, findings));
    let mut sized = std::mem::take(&mut submission.conf);
    let sizes =
        *review.memory.insert(JobMemory::after_raising(&mut sized, &submission, [None; 2], attempt.memory, profile));
    submission.conf = sized;
    exposures.iter_mut().for_each(|exposure| exposure.fit_to_ui(&mut submission.conf, findings));
    let executors =
        kueue::application::plan_executors(context, attempt.job, &mut submission, &mut conf_findings, findings);
    let mut driver = driver::assemble(&submission, &mut conf_findings);
    sizes.grow_written_gangs(&submission, &mut driver);
    if let Some(volume) = code_volume {
        code::mount_in_pod(json::as_object(&mut driver.pod), &driver.container.as_str().into(), volume);
    }
    fields.report(&conf_findings, findings);
    check_labels(&driver.pod, &spec, findings);
    check_pods(&spec, context, &submission, &fields, &driver, review, findings);
    let request = kueue::application::plan_driver(context, &mut driver.pod, executors, findings);
    if findings.has_errors() {
        let refusal = if is_spec_valid { Refusal::Unlaunchable } else { Refusal::InvalidSpec };
        return Err(refusal(findings.error_summary()));
    }

    let labels = driver.pod["metadata"]["labels"].clone();
    let mut launch = Launch { request, ..Launch::new(driver) };
    forbid_privilege_escalation(&mut launch.driver);
    launch.companions.extend(config_maps);
    launch.companions.extend(exposures.into_iter().flat_map(|exposure| exposure.companions(&labels)));
    launch.check_companions(findings);
    crate::profile::mark(&mut launch.driver, profile.map(|it| profile::applied(it, &submission.conf)).as_ref());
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

/// Makes way for the template file in `conf`, if the driver's own template only mounts the job's code.
fn take_code_volume(spec: &mut Spec, conf: &Conf) -> Option<Value> {
    let role = spec.driver_spec.as_mut().filter(|_| conf.contains(driver::DRIVER_TEMPLATE_KEY))?;
    let volume = code::sole_volume(&role.pod_template_spec.as_ref()?.0)?;
    role.pod_template_spec = None;
    Some(volume)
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

fn setting_fields(spec: &Spec, context: Context) -> SettingFields {
    let mut fields = SettingFields::of_site(context.settings);
    let is_inline = spec.executor_spec.as_ref().is_some_and(|role| role.pod_template_spec.is_some());
    if is_inline && !context.settings.site.defaults.contains(driver::EXECUTOR_TEMPLATE_KEY) {
        fields.insert(driver::EXECUTOR_TEMPLATE_KEY, "spec.executorSpec.podTemplateSpec");
    }
    for (key, _) in spec.spark_conf.iter().flatten() {
        fields.insert(key, format!("spec.sparkConf[{}]", quoted(key)));
    }
    fields
}

/// A role's template as the user wrote it, inline or in the file that the setting `key` names, and its field.
pub fn given_template(
    (role, field, key): (&Option<RoleSpec>, &str, &str),
    submission: &Submission,
    fields: &SettingFields,
) -> Option<(String, Value)> {
    let inline = role.as_ref().and_then(|role| role.pod_template_spec.clone());
    let in_file = || {
        let content = submission.host.files.get(key)?.as_ref().ok()?;
        Some((fields.of(&format!("{key}: pod")), driver::parse_template(key, content, &mut Findings::default())?))
    };
    inline.map(|template| (format!("{field}.podTemplateSpec"), template.0)).or_else(in_file)
}

fn check_pods(
    spec: &Spec,
    context: Context,
    submission: &Submission,
    fields: &SettingFields,
    built: &Driver,
    review: &mut Review,
    findings: &mut Findings,
) {
    let describe = |role: &Option<RoleSpec>, field, key| Described {
        field,
        template: given_template((role, field, key), submission, fields),
        sources: Vec::new(),
    };
    let mut pod = Cow::Borrowed(&built.pod);
    if review.pods.is_some() {
        // Only a dry run looks at this, for the namespace's security standard.
        forbid_privilege_escalation(pod.to_mut());
    }
    let driver = describe(&spec.driver_spec, "spec.driverSpec", driver::DRIVER_TEMPLATE_KEY);
    let driver = driver.plan("driver", pod, built.position());
    let main_field = match submission.language {
        Language::Jvm => "spec.jars",
        Language::Python => "spec.pyFiles",
        Language::R => "spec.sparkRFiles",
    };
    let executor = describe(&spec.executor_spec, "spec.executorSpec", driver::EXECUTOR_TEMPLATE_KEY);
    let conf_files_hint = "mount conf files at another path and name them in Spark's settings, \
                           or have an administrator put them in the operator's --spark-conf-dir";
    let (profile, memory_limits) = (context.settings.profile.as_ref(), [None; 2]);
    SparkPods { submission, fields, conf_files_hint, main_field, driver, executor, profile, memory_limits }
        .check(review, findings);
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
