//! The pod that Spark will build for a job's first executor. It is built here only to be checked.
//!
//! The variables that Spark always sets are left out, since no input can make them invalid.

use firesteel_objects::json::{self, text};
use firesteel_objects::keys::{APP_ID_LABEL, ROLE_LABEL};
use firesteel_objects::{Findings, names, quantity};
use serde_json::json;

use super::draft::{Draft, Driver};
use super::{
    EXECUTOR_TEMPLATE_KEY, STEP_PACKAGE, Step, Submission, basics, conf_map, executors, hadoop, local_dirs, secrets,
    volcano, volumes,
};
use crate::version::Rules;

pub const NAME_PREFIX_KEY: &str = "spark.kubernetes.executor.podNamePrefix";
const OWN_LABELS: [&str; 6] =
    ["spark-version", "spark-app-name", "spark-exec-id", "spark-exec-resourceprofile-id", APP_ID_LABEL, ROLE_LABEL];
const STEPS: [(&str, Step); 7] = [
    ("BasicExecutorFeatureStep", configure_basics),
    ("ExecutorKubernetesCredentialsFeatureStep", choose_account),
    ("MountSecretsFeatureStep", secrets::mount),
    ("EnvSecretsFeatureStep", secrets::export),
    ("MountVolumesFeatureStep", volumes::configure),
    ("HadoopConfExecutorFeatureStep", mount_hadoop_conf),
    ("LocalDirsFeatureStep", local_dirs::configure),
];

/// Returns `None` if executors are not pods, or if they depend on what is in the image: a feature step of the job's own,
/// or the template file of a driver in client mode.
pub fn build(submission: &Submission, findings: &mut Findings) -> Option<Driver> {
    if submission.is_client_mode && submission.conf.contains(EXECUTOR_TEMPLATE_KEY) {
        return None;
    }
    let mut draft = executors::start(submission, findings)?;
    let added = draft.read.list("spark.kubernetes.executor.pod.featureSteps");
    if added.iter().any(|class| class.strip_prefix(STEP_PACKAGE) != Some(volcano::STEP)) {
        return None;
    }
    let excluded = draft.read.list("spark.kubernetes.executor.pod.excludedFeatureSteps");
    for (name, step) in STEPS {
        if draft.rules() < Rules::V4_1 || !excluded.contains(&format!("{STEP_PACKAGE}{name}")) {
            step(&mut draft);
        }
    }
    Some(draft.finish())
}

fn configure_basics(draft: &mut Draft) {
    const PORT_KEY: &str = "spark.blockManager.port";
    name(draft);
    label(draft);
    compare_cpu(draft);
    basics::restart_never_and_pull(draft);
    basics::limit_privileges(draft);
    let pull_policy = basics::pull_policy(draft);
    json::set(&mut draft.container, "imagePullPolicy", pull_policy);
    for (variable, value) in draft.conf().under("spark.executorEnv.") {
        let is_plain = variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        if is_plain && variable.starts_with(|first: char| !first.is_ascii_digit()) {
            draft.add_env(variable, value);
        } else {
            let message = "is dropped by Spark; use letters, digits, dashes, dots and underscores, and no digit first";
            draft.warn(format!("spark.executorEnv.{variable}"), message);
        }
    }
    match draft.read.integer(PORT_KEY).unwrap_or(7079) {
        0 => {}
        port @ 1024..=65535 => {
            json::push(&mut draft.container, "ports", json!({"name": "blockmanager", "containerPort": port}))
        }
        _ => draft.error(PORT_KEY, "must be between 1024 and 65535 for executors"),
    }
    let is_disabled = draft.read.flag("spark.kubernetes.executor.disableConfigMap") == Some(true);
    if draft.submission.version.is_at_least(3, 1) && !is_disabled {
        let volume = json!({"name": "spark-conf-volume-exec", "configMap": {"name": "spark-exec-conf-map"}});
        draft.add_volume(volume, json!({"mountPath": conf_map::MOUNT_PATH}));
    }
}

/// Kubernetes rounds both amounts up to a thousandth before it compares them. From 4.1 on, Spark compares them first.
fn compare_cpu(draft: &mut Draft) {
    const KEY: &str = "spark.kubernetes.executor.limit.cores";
    let resources = draft.container.get("resources").unwrap_or_default();
    let [request, limit] = ["requests", "limits"].map(|kind| text(&resources[kind]["cpu"]));
    let is_below = quantity::parse(limit) == quantity::parse(request)
        && quantity::parse_to(9, limit) < quantity::parse_to(9, request);
    if is_below && draft.rules() >= Rules::V4_1 && draft.conf().contains(KEY) {
        let message =
            format!("the cpu limit, {limit}, is below the request, {request}; raise the limit or lower the request");
        draft.error(KEY, message);
    }
}

fn name(draft: &mut Draft) {
    // Without the setting, Spark makes a valid prefix from the name that the job's code gives itself.
    let prefix = draft.read.text(NAME_PREFIX_KEY).unwrap_or_else(|| names::stem(&draft.submission.identity.prefix, 47));
    let name = format!("{prefix}-exec-1");
    let end = &name[name.ceil_char_boundary(name.len().saturating_sub(names::LABEL_LENGTH))..];
    json::set(&mut draft.spec, "hostname", end.trim_start_matches(['-', '.']).replace('.', "_"));
    json::set(&mut draft.metadata, "name", name);
}

fn label(draft: &mut Draft) {
    const LABELS: &str = "spark.kubernetes.executor.label.";
    let (conf, app_id, fills_labels) = (draft.conf(), draft.app_id(), draft.rules() >= Rules::V4_0);
    // A server in client mode draws its own id.
    let app_id = if app_id.is_empty() { "spark-application" } else { app_id };
    let fill = |value: &str| value.replace("{{APP_ID}}", app_id).replace("{{EXECUTOR_ID}}", "1");
    for (key, value) in conf.under(LABELS) {
        let filled = fill(value);
        if OWN_LABELS.contains(&key) {
            draft.error(format!("{LABELS}{key}"), "Spark sets this label itself; remove it");
        } else if filled != value && !fills_labels {
            draft.error(
                format!("{LABELS}{key}"),
                "has a placeholder, which Spark fills in a label only from 4.0 on; make it an annotation",
            );
        }
        json::extend(&mut draft.metadata, "labels", [(key, filled)]);
    }
    json::extend(&mut draft.metadata, "labels", OWN_LABELS.map(|key| (key, "0")));
    json::extend(&mut draft.metadata, "labels", [(APP_ID_LABEL, app_id), (ROLE_LABEL, executors::ROLE)]);
    let annotations = conf.under("spark.kubernetes.executor.annotation.").map(|(key, value)| (key, fill(value)));
    json::extend(&mut draft.metadata, "annotations", annotations);
}

fn choose_account(draft: &mut Draft) {
    let mut accounts = ["executor", "driver"]
        .map(|role| format!("spark.kubernetes.authenticate.{role}.serviceAccountName"))
        .into_iter();
    // Spark looks only at the template's old field, and otherwise replaces the new one.
    if let Some(account) = accounts.find_map(|key| draft.read.text(&key))
        && draft.spec.get("serviceAccount").is_none_or(|own| text(own).is_empty())
    {
        json::set(&mut draft.spec, "serviceAccount", account.as_str());
        json::set(&mut draft.spec, "serviceAccountName", account);
    }
}

fn mount_hadoop_conf(draft: &mut Draft) {
    // It is the submitter that tells the driver of the ConfigMap, and client mode has none.
    if draft.submission.version.is_at_least(3, 5) && !draft.submission.is_client_mode {
        hadoop::configure(draft);
    }
}
