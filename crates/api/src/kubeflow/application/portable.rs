//! Translates an application to and from [`Portable`], the form that a conversion between APIs goes through.

use firesteel_lifecycle::{Application, RestartPolicy, RestartWhen};
use firesteel_objects::Findings;
use firesteel_objects::json::{self, Object, as_object, items, object_in};
use firesteel_spark::driver::{self, Language, Submission};
use firesteel_spark::{Conf, uri};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::draft::{Checked, Draft, Template, container_key, default_container};
use super::pods::template_container;
use super::spark2;
use crate::Context;
use crate::convert::{Portable, fields};
use crate::kubeflow::conf::given;

const SET_BY_OPERATOR: [&str; 4] =
    ["spark.master", driver::NAMESPACE_KEY, "spark.submit.deployMode", "spark.kubernetes.submission.waitAppCompletion"];

pub fn read(context: Context, job: &Application, findings: &mut Findings) -> Option<Portable> {
    let checked = Checked::read(context, 0, findings)?;
    report_unmatched(&checked, findings);
    let mut draft = Draft::new(&checked, given(&checked.spec.batch_scheduler), context, (0, ""), findings);
    draft.driver.align_driver_settings(&mut draft.settings, findings);
    let [mut driver, executor] = draft.templates(findings);
    let has_templates = draft.submission.version.has_pod_templates();
    if !has_templates {
        spark2::move_to_settings(&mut draft, context, findings);
    }
    draft.submission.conf = std::mem::take(&mut draft.settings.conf);
    draft.finish_driver(&mut driver.pod, &default_container("driver"), findings);
    draft.settings.report(findings);

    let Draft { mut submission, exporter, .. } = draft;
    submission.driver_template = carry_over("driver", driver, &mut submission.conf);
    submission.executor_template = carry_over("executor", executor, &mut submission.conf).filter(|_| has_templates);
    let is_named = submission.conf.get(driver::POD_NAME_KEY) != Some(&format!("{}-driver", context.object.name()));
    let is_operators = |key: &str| {
        let is_label =
            [".label.sparkoperator.k8s.io/", ".label.firesteel.dev/"].iter().any(|label| key.contains(label));
        is_label || SET_BY_OPERATOR.contains(&key) || (key == driver::POD_NAME_KEY && !is_named)
    };
    submission.conf.retain(|key| !is_operators(key));
    Some(Portable {
        submission,
        config_maps: exporter.into_iter().collect(),
        restart: job.policy.restart.clone(),
        time_to_live: job.policy.time_to_live,
        is_suspended: job.meta.is_suspended,
    })
}

fn report_unmatched(Checked { spec, driver, executor, .. }: &Checked, findings: &mut Findings) {
    const EXPOSURE: &str = "driverServiceIngressList is the nearest";
    const LIMIT: &str = "Spark sets the limit to the request";
    for (field, is_set, nearest) in [
        ("sparkUIOptions", spec.spark_ui_options.is_some(), EXPOSURE),
        ("driverIngressOptions", spec.driver_ingress_options.is_some(), EXPOSURE),
        ("driverPodDisruptionBudget", spec.driver_pod_disruption_budget == Some(true), "make the budget yourself"),
        ("driver.memoryLimit", given(&driver.memory_limit).is_some(), LIMIT),
        ("executor.memoryLimit", given(&executor.memory_limit).is_some(), LIMIT),
        (
            "batchScheduler",
            given(&spec.batch_scheduler).is_some(),
            "the pods keep that scheduler, but are not scheduled as a gang",
        ),
        ("batchSchedulerOptions", spec.batch_scheduler_options.is_some(), "use the scheduler's own annotations"),
    ] {
        if is_set {
            findings.warn(format!("spec.{field}"), format!("is not carried over; {nearest}"));
        }
    }
}

/// Spark runs in a template's first container, unless a setting names another.
fn carry_over(role: &str, template: Template, conf: &mut Conf) -> Option<Value> {
    conf.remove(&container_key(role));
    if !template.container.is_empty() && template.pod["spec"]["containers"][0]["name"] != *template.container {
        conf.set(container_key(role), &template.container);
    }
    template.unless_empty(role)
}

pub fn write(portable: Portable, findings: &mut Findings) -> Value {
    let Submission { mut conf, language, main_resource, driver_template, executor_template, .. } = portable.submission;
    conf.remove_from_list("spark.jars", main_resource.as_deref());
    // Spark's default is 2 executors and this API's is 1, so the count is written out.
    if !conf.is_true("spark.dynamicAllocation.enabled") {
        conf.set_if_missing("spark.executor.instances", "2");
    }
    let (mut driver, mut executor) =
        (role("driver", driver_template, &mut conf), role("executor", executor_template, &mut conf));
    driver.extend(conf.remove(driver::POD_NAME_KEY).map(|name| ("podName".to_owned(), name.into())));
    executor
        .extend(take_count(&mut conf, "spark.executor.instances").map(|count| ("instances".to_owned(), count.into())));
    // The CRD requires `driver` and `executor`, and an empty field would be dropped.
    [&mut driver, &mut executor]
        .into_iter()
        .filter(|role| role.is_empty())
        .for_each(|role| json::set(role, "cores", 1));
    json!({
        "type": match language { Language::Jvm => "Scala", Language::Python => "Python", Language::R => "R" },
        "mode": "cluster",
        "sparkVersion": portable.submission.version.as_str(),
        "image": conf.remove("spark.kubernetes.container.image"),
        "imagePullPolicy": conf.remove("spark.kubernetes.container.image.pullPolicy"),
        "mainClass": portable.submission.main_class,
        "mainApplicationFile": main_resource.as_deref().unwrap_or(uri::NO_RESOURCE),
        "arguments": portable.submission.arguments,
        "proxyUser": portable.submission.proxy_user,
        "driver": driver,
        "executor": executor,
        "sparkConf": Value::from_iter(conf.iter()),
        "restartPolicy": restart_policy(&portable.restart, findings),
        "timeToLiveSeconds": portable.time_to_live.map(seconds),
        "suspend": portable.is_suspended.then_some(true),
    })
}

fn take_count(conf: &mut Conf, key: &str) -> Option<i32> {
    let count = conf.get(key)?.trim().parse().ok().filter(|count| *count > 0)?;
    conf.remove(key).map(|_| count)
}

fn role(name: &str, mut template: Option<Value>, conf: &mut Conf) -> Object {
    let chosen = conf.remove(&container_key(name));
    if let Some(template) = &mut template {
        // This API has Spark run in the first container, and its CRD wants there to be one.
        let pod_spec = object_in(as_object(template), "spec");
        let mut containers = pod_spec.get("containers").map(items).unwrap_or_default().to_vec();
        containers.sort_by_key(|container| container["name"].as_str() != chosen.as_deref());
        json::set(pod_spec, "containers", containers);
        template_container(pod_spec, &default_container(name));
    }
    json::into_object(fields(json!({
        "cores": take_count(conf, &format!("spark.{name}.cores")),
        "coreRequest": conf.remove(&format!("spark.kubernetes.{name}.request.cores")),
        "coreLimit": conf.remove(&format!("spark.kubernetes.{name}.limit.cores")),
        "memory": conf.remove(&format!("spark.{name}.memory")),
        "memoryOverhead": conf.remove(&format!("spark.{name}.memoryOverhead")),
        "javaOptions": conf.remove(&format!("spark.{name}.extraJavaOptions")),
        "image": conf.remove(&format!("spark.kubernetes.{name}.container.image")),
        "serviceAccount": conf.remove(&format!("spark.kubernetes.authenticate.{name}.serviceAccountName")),
        "template": template,
    })))
}

fn seconds(duration: SignedDuration) -> i64 {
    duration.as_secs().saturating_add((duration.subsec_nanos() > 0).into())
}

fn restart_policy(restart: &RestartPolicy, findings: &mut Findings) -> Option<Value> {
    let retries = |own: Option<i64>| own.unwrap_or(i64::MAX).min(restart.limit).clamp(0, i32::MAX.into());
    let (of_runs, of_submissions) =
        (retries(restart.failure_limit), retries(restart.scheduling_failure_limit.or(restart.failure_limit)));
    let (when, limits, difference) = match restart.when {
        RestartWhen::Never => return None,
        RestartWhen::Always => ("Always", None, "it restarts with no limit"),
        RestartWhen::OnFailure => {
            ("OnFailure", Some((of_runs, of_submissions)), "runs and submissions have a limit each")
        }
        RestartWhen::OnInfrastructureFailure => {
            ("OnFailure", Some((0, of_submissions)), "only failed submissions are retried")
        }
    };
    findings.warn(
        "spec.applicationTolerations.restartConfig",
        format!("its pauses now grow with each failure, and {difference}"),
    );
    let pause = restart.failure_backoff.unwrap_or(restart.backoff);
    Some(fields(json!({
        "type": when,
        "onFailureRetries": limits.map(|(runs, _)| runs),
        "onFailureRetryInterval": seconds(pause).max(1),
        "onSubmissionFailureRetries": limits.map(|(_, submissions)| submissions),
        "onSubmissionFailureRetryInterval": seconds(restart.scheduling_failure_backoff.unwrap_or(pause)).max(1),
    })))
}
