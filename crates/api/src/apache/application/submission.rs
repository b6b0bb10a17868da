//! Turns a spec into the [`Submission`] from which Spark's rules build a driver.

use firesteel_lifecycle::{Application, RestartWhen};
use firesteel_objects::{Findings, names};
use firesteel_spark::conf::list_items;
use firesteel_spark::driver::{self, Host, Identity, Language, NetworkPolicy, PYTHON_RUNNER, R_RUNNER, Submission};
use firesteel_spark::{Conf, SparkVersion, memory};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::spec::{RoleSpec, Spec};
use crate::apache::common::{OPERATOR_LABEL, check_versions, spark_version};
use crate::common::force_setting;
use crate::job_api::NextAttempt;
use crate::job_label_value;
use crate::settings::settle_files;
use crate::{Context, JobObject};

/// Reports what makes the spec itself invalid. Spark's rules report their own errors later.
pub fn check(spec: &Spec, findings: &mut Findings) {
    let runs_something = [&spec.main_class, &spec.jars, &spec.py_files, &spec.spark_r_files]
        .into_iter()
        .any(|given| !listed(given).is_empty());
    if !runs_something {
        findings.error("spec", "names nothing to run; set mainClass, jars, pyFiles or sparkRFiles");
    }
    if spec.main_class.as_deref() == Some(PYTHON_RUNNER) && listed(&spec.py_files).is_empty() {
        findings.error("spec.pyFiles", "is required when mainClass is PythonRunner; name the script to run");
    }
    check_versions(spec.runtime_versions.as_ref(), findings);
}

/// The job's settings over the site's and the profile's.
pub fn conf(spec: &Spec, context: Context) -> Conf {
    let own = spec.spark_conf.iter().flatten().map(|(key, value)| (key.as_str(), value.as_str()));
    context.settings.site.defaults.iter().chain(own).collect()
}

pub fn build(spec: &Spec, conf: &Conf, context: Context, attempt: NextAttempt, findings: &mut Findings) -> Submission {
    let version = spark_version(spec.runtime_versions.as_ref());
    let site = &context.settings.site;
    let mut conf = with_version(conf.iter(), &version);
    memory::normalize(&mut conf, findings);
    let identity = identity(&conf, context.object, attempt.id, findings);
    conf.set_if_missing("spark.app.id", &identity.app_id);
    inject_settings(&mut conf, context, attempt.job, findings);
    let (language, main_resource) = place_resources(spec, &mut conf);
    let runner = match language {
        Language::Jvm => None,
        Language::Python => Some(PYTHON_RUNNER.to_owned()),
        Language::R => Some(R_RUNNER.to_owned()),
    };
    let driver_template = inline_template(&spec.driver_spec, driver::DRIVER_TEMPLATE_KEY, &mut conf, findings);
    let executor_template = inline_template(&spec.executor_spec, driver::EXECUTOR_TEMPLATE_KEY, &mut conf, findings);
    let files = settle_files(&mut conf, context.settings);
    Submission {
        identity,
        host: Host { files, ..site.host(&conf, false) },
        version,
        conf,
        language,
        main_resource,
        main_class: spec.main_class.clone().filter(|class| !class.is_empty()).or(runner),
        arguments: spec.driver_args.clone().unwrap_or_default(),
        proxy_user: spec.proxy_user.clone().filter(|user| !user.is_empty()),
        driver_template,
        executor_template,
        network_policy: if context.settings.network_policy == Some(false) {
            NetworkPolicy::Never
        } else {
            NetworkPolicy::Always
        },
        ..Submission::default()
    }
}

pub fn with_version<'a>(settings: impl Iterator<Item = (&'a str, &'a str)>, version: &SparkVersion) -> Conf {
    let filled = settings.map(|(key, value)| {
        let is_image = key.starts_with("spark.kubernetes.") && key.ends_with("container.image");
        (key, if is_image { value.replace("{{SPARK_VERSION}}", version.as_str()) } else { value.to_owned() })
    });
    filled.collect()
}

fn listed(field: &Option<String>) -> Vec<&str> {
    list_items(field.as_deref().unwrap_or_default()).collect()
}

/// Picks the main resource, and adds every other to the setting that distributes it.
pub fn place_resources(spec: &Spec, conf: &mut Conf) -> (Language, Option<String>) {
    let (jars, python, r) = (listed(&spec.jars), listed(&spec.py_files), listed(&spec.spark_r_files));
    let names_runner = spec.main_class.as_deref() == Some(PYTHON_RUNNER);
    let (language, main) = match (jars.first(), python.first(), r.first()) {
        (Some(jar), ..) if !names_runner => (Language::Jvm, Some(jar)),
        (_, Some(script), _) => (Language::Python, Some(script)),
        (.., Some(script)) => (Language::R, Some(script)),
        _ => (Language::Jvm, None),
    };
    let skips_script = language == Language::Python && (names_runner || conf.contains("spark.submit.pyFiles"));
    conf.add_to_list("spark.jars", jars.iter().copied());
    conf.add_to_list("spark.submit.pyFiles", python.iter().copied().skip(usize::from(skips_script)));
    let other_r = r.iter().copied().skip(usize::from(language == Language::R));
    conf.add_to_list("spark.files", listed(&spec.files).into_iter().chain(other_r));
    (language, main.map(|main| (*main).to_owned()))
}

fn inject_settings(conf: &mut Conf, context: Context, job: &Application, findings: &mut Findings) {
    let Context { api, object, settings, .. } = context;
    force_setting(conf, driver::NAMESPACE_KEY, object.namespace(), findings);
    let labels = [(OPERATOR_LABEL, &settings.operator_name), (api.job_label, &job_label_value(object.name()))];
    for target in ["driver", "driver.service", "executor"] {
        for (label, value) in labels {
            force_setting(conf, &format!("spark.kubernetes.{target}.label.{label}"), value, findings);
        }
    }
    let prefix = conf.get("spark.master.url.prefix").unwrap_or("k8s://");
    conf.set_if_missing("spark.master", format!("{prefix}https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT"));
    for key in [
        "spark.authenticate",
        "spark.io.encryption.enabled",
        "spark.kubernetes.driver.annotateExitException",
        "spark.kubernetes.executor.useDriverPodIP",
    ] {
        conf.set_if_missing(key, "true");
    }
    if !conf.is_true("spark.dynamicAllocation.enabled") && job.policy.restart.when == RestartWhen::Never {
        conf.set_if_missing("spark.kubernetes.executor.deleteOnTermination", "false");
    }
}

/// The prefix of every object's name. It equals the application id that Apache's operator would choose.
fn name_prefix(object: &JobObject, attempt: i64) -> String {
    const LONGEST: usize = 46;
    let id = format!("{}-{attempt}", object.name());
    if id.len() <= LONGEST {
        return id;
    }
    let digest = Sha256::digest(format!("{}/{}/{attempt}", object.namespace(), object.name()));
    id.chars().take(9).chain(['-']).chain(base36(digest.to_vec())).take(LONGEST).collect()
}

/// The digits of a big-endian number, most significant first.
fn base36(mut number: Vec<u8>) -> impl Iterator<Item = char> {
    let mut digits = Vec::new();
    while number.iter().any(|byte| *byte != 0) {
        let remainder = number.iter_mut().fold(0, |carry, byte| {
            let value = carry * 256 + u32::from(*byte);
            *byte = (value / 36) as u8;
            value % 36
        });
        digits.extend(char::from_digit(remainder, 36));
    }
    digits.into_iter().rev()
}

/// Names the attempt. Spark refuses to write two event logs under one id, so the id has a hash of the job's UID.
fn identity(conf: &Conf, object: &JobObject, attempt: i64, findings: &mut Findings) -> Identity {
    let mut given = conf.get("spark.app.id");
    if given.take_if(|id| id.is_empty() || !names::is_label_value(id)).is_some() {
        findings.error("spark.app.id", "becomes a label; use 1 to 63 letters, digits, dashes, dots and underscores");
    }
    let prefix = given.map_or_else(|| name_prefix(object, attempt), str::to_owned);
    let unique = names::hex_digest(format!("{}/{attempt}", object.uid()).as_bytes());
    Identity {
        app_id: given.map_or_else(|| format!("{prefix}-{}", &unique[..16]), str::to_owned),
        service_name: names::service(&format!("{prefix}-driver-svc")),
        conf_map_name: names::subdomain(&format!("{prefix}-spark-drv-conf-map")),
        pod_group_prefix: Some(prefix.clone()),
        is_unique: false,
        prefix,
    }
}

fn inline_template(role: &Option<RoleSpec>, file_key: &str, conf: &mut Conf, findings: &mut Findings) -> Option<Value> {
    let template = role.as_ref()?.pod_template_spec.clone()?;
    if conf.remove(file_key).is_some() {
        findings.warn(file_key, "is ignored, since the spec has a podTemplateSpec for that role");
    }
    Some(template.0)
}
