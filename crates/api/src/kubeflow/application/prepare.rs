//! From an application to the objects of one attempt.

use firesteel_lifecycle::Attempt;
use firesteel_lifecycle::pod::{GENERATION_ANNOTATION, REVISION_ANNOTATION};
use firesteel_spark::driver::{self, DEFAULT_CONTAINER, Driver, Host, Submission};
use firesteel_spark::json::{self, as_object, object_in, text};
use firesteel_spark::{Findings, size};
use serde_json::{Value, json};

use super::exposure::Exposer;
use super::gang::{self, Gang};
use super::pods::{Overlay, spark_container};
use super::spec::Spec;
use super::status::{DriverInfo, Summary};
use super::submission_id::SubmissionId;
use super::volumes::Volumes;
use super::{checks, monitoring, submission};
use crate::common::read_spec;
use crate::kubeflow::conf::{Sourced, given};
use crate::kubeflow::{APP_LABEL, CREATED_LABEL, SUBMISSION_LABEL};
use crate::kueue::driven;
use crate::launch::{Context, job_label_value, settle_files};
use crate::{Companion, Launch};

const EXECUTOR_CONTAINER: &str = "spark-kubernetes-executor";

pub fn launch(context: Context, findings: &mut Findings) -> Option<Launch> {
    let mut spec: Spec = read_spec(context.application, findings)?;
    checks::check(&mut spec, context, findings);
    let roles = [spec.driver.take(), spec.executor.take()].map(Option::unwrap_or_default);
    let (spec, [driver_role, executor_role]) = (&spec, &roles);
    let submission_id = submission_id(context);

    let mut submission = submission::start(spec, context, &submission_id, findings);
    let mut settings = submission::settings(spec, &submission, context, findings);
    let scheduler = gang::scheduler_name(spec, context);
    let mut overlays = [
        Overlay::new("driver", driver_role, spec, scheduler),
        Overlay::new("executor", executor_role, spec, scheduler),
    ];
    overlays
        .iter()
        .for_each(|overlay| submission::add_role(&mut settings, overlay.name, overlay.role, context, &submission_id));
    submission::add_driver(&mut settings, driver_role, context, findings);
    submission::add_executors(&mut settings, executor_role);
    size::normalize_memory(&mut settings.conf, &mut settings.findings);

    let metrics = spec
        .monitoring
        .as_ref()
        .and_then(|given| monitoring::configure(given, context, &mut overlays, &mut settings, findings));
    let gang = Gang::form(spec, context, &mut settings.conf, findings);
    let app_id = submission.identity.app_id.clone();
    let mut exposer = Exposer { context, app_id: &app_id, objects: Vec::new(), info: DriverInfo::default() };
    exposer.expose_ui(spec, &mut settings.conf, findings);
    exposer.expose_ports(spec, findings);

    overlays[1].define_references(&settings.conf, findings);
    let mut volumes = Volumes::new(spec);
    add_templates(&mut submission, &overlays, &mut volumes, &mut settings, findings);
    submission.conf = std::mem::take(&mut settings.conf);
    let files = settle_files(&mut submission.conf, context.settings);
    let site = context.settings.site.host(&submission.conf, given(&spec.hadoop_config_map).is_some());
    submission.host = Host { files, has_no_ticket: true, ..site };
    let executors = driven::plan_executors(context, &mut submission, &mut settings.findings, findings);
    let built = driver::build(&submission, &mut settings.findings);
    settings.report(findings);

    let mut driver = built?;
    if given(&spec.spark_version).is_none() {
        restore_security_context(&mut driver, &submission);
    }
    finish_driver(&mut driver, &overlays[0], &mut volumes, &submission, findings);
    volumes.warn_of_unused(findings);
    let request = driven::plan_driver(context, &mut driver.pod, executors, findings);
    let group = gang.and_then(|gang| gang.size(&submission, &mut driver.pod, &mut Findings::default()));
    let job = &context.application.job;
    let revision = job.revision.map(|revision| (REVISION_ANNOTATION, revision.to_string()));
    let marks = revision.into_iter().chain([(GENERATION_ANNOTATION, job.generation.to_string())]);
    json::extend(object_in(as_object(&mut driver.pod), "metadata"), "annotations", marks);
    let budget = disruption_budget(spec, &driver.pod, context, findings);

    let summary = Summary { spark_application_id: Some(app_id.clone()), driver_info: exposer.info };
    let mut launch = Launch { request, summary: Some(json!(summary)), ..Launch::new(driver) };
    launch.companions.extend(metrics.and_then(|object| Companion::new(object, false)));
    let incidental =
        group.into_iter().chain(budget).chain(exposer.objects).filter_map(|object| Companion::new(object, true));
    launch.companions.extend(incidental.map(|companion| Companion { gives_way: true, ..companion }));
    launch.check_companions(findings);
    label_and_stamp(&mut launch, context, &submission_id);
    Some(launch)
}

fn submission_id(context: Context) -> String {
    let job = &context.application.job;
    let attempt =
        Attempt { id: context.attempt, ..job.record.as_ref().map(|record| record.attempt).unwrap_or_default() };
    SubmissionId { attempt, revision: job.revision, generation: Some(job.generation) }.write(job)
}

fn add_templates(
    submission: &mut Submission,
    overlays: &[Overlay; 2],
    volumes: &mut Volumes,
    settings: &mut Sourced,
    findings: &mut Findings,
) {
    let [driver, mut executor] = overlays.each_ref().map(|Overlay { name, role, .. }| {
        let mut template = role.template.as_ref().map_or(json!({}), |template| template.0.clone());
        let container =
            spark_container(object_in(as_object(&mut template), "spec"), &format!("spark-kubernetes-{name}"));
        let container = container.get("name").map(text).unwrap_or_default().to_owned();
        settings.conf.set(format!("spark.kubernetes.{name}.podTemplateContainerName"), container);
        volumes.declare_scratch(name, role, &mut template, settings);
        template
    });
    overlays[1].apply(&mut executor, EXECUTOR_CONTAINER, findings);
    overlays[1].align_settings(settings, findings);
    volumes.mount("executor", overlays[1].role, &mut executor, EXECUTOR_CONTAINER, &settings.conf, findings);
    submission.driver_template = Some(driver);
    // An empty one would cost a ConfigMap, and keep Spark 2 from running.
    submission.executor_template =
        Some(executor).filter(|template| *template != json!({"spec": {"containers": [{"name": EXECUTOR_CONTAINER}]}}));
}

fn finish_driver(
    driver: &mut Driver,
    overlay: &Overlay,
    volumes: &mut Volumes,
    submission: &Submission,
    findings: &mut Findings,
) {
    let container = Some(driver.container.as_str()).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_CONTAINER);
    overlay.apply(&mut driver.pod, container, findings);
    volumes.mount("driver", overlay.role, &mut driver.pod, container, &submission.conf, findings);
}

/// The newest Spark forbids privilege escalation, which a job that names no version has not asked for.
fn restore_security_context(driver: &mut Driver, submission: &Submission) {
    const FIELD: &str = "securityContext";
    let mut template = submission.driver_template.clone().unwrap_or_default();
    let [given, built] = [&mut template, &mut driver.pod]
        .map(|pod| spark_container(object_in(as_object(pod), "spec"), &driver.container));
    built.remove(FIELD);
    built.extend(given.remove_entry(FIELD));
}

fn disruption_budget(spec: &Spec, driver: &Value, context: Context, findings: &mut Findings) -> Option<Value> {
    spec.driver_pod_disruption_budget.filter(|is_wanted| *is_wanted)?;
    if !context.settings.kubeflow.driver_budgets {
        findings
            .warn("spec.driverPodDisruptionBudget", "has no effect, since the operator's --enable-driver-pdb is off");
        return None;
    }
    let labels = json!({APP_LABEL: job_label_value(&context.application.name), driver::ROLE_LABEL: "driver"});
    Some(json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": driver["metadata"]["name"]},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": labels}},
    }))
}

fn label_and_stamp(launch: &mut Launch, context: Context, submission_id: &str) {
    for companion in &mut launch.companions {
        json::extend(object_in(as_object(&mut companion.object), "metadata"), "labels", [(CREATED_LABEL, "true")]);
    }
    let labels = json!({APP_LABEL: job_label_value(&context.application.name), SUBMISSION_LABEL: submission_id});
    launch.stamp_attempt(context, Some(json::into_object(labels)));
}
