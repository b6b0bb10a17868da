//! Builds the objects of one attempt of an application.

use firesteel_lifecycle::{Attempt, Need};
use firesteel_objects::Findings;
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::keys::{GENERATION_ANNOTATION, REVISION_ANNOTATION, ROLE_LABEL};
use firesteel_spark::driver::{self, DEFAULT_CONTAINER, Driver, Host, Submission};
use firesteel_spark::memory;
use serde_json::{Value, json};

use super::draft::{Checked, Draft, container_key};
use super::exposure::{self, Exposer};
use super::gang::{self, Gang};
use super::pods::template_container;
use super::spec::Spec;
use super::status::{DriverInfo, Summary};
use super::submission_id::SubmissionId;
use super::{checks, memory_limit, pod_checks, profile, spark2};
use crate::job_api::NextAttempt;
use crate::job_label_value;
use crate::kubeflow::conf::given;
use crate::kubeflow::{APP_LABEL, CREATED_LABEL, SUBMISSION_LABEL, account, template_file};
use crate::launch::DriverSummary;
use crate::memory_retry::JobMemory;
use crate::profile::Profile;
use crate::settings::settle_files;
use crate::{Companion, Context, Launch, Review, kueue};

pub fn launch(context: Context, attempt: NextAttempt, review: &mut Review, findings: &mut Findings) -> Option<Launch> {
    let mut checked = Checked::read(context, attempt.id, findings)?;
    checked.read_template_files(context, findings);
    let profile = context.settings.profile.as_ref();
    profile.iter().for_each(|profile| profile::clear_fields(profile, &mut checked, findings));
    memory_limit::raise(&mut checked, attempt.memory);
    let (spec, submission_id) = (&checked.spec, submission_id(attempt));
    let scheduler = gang::scheduler_name(spec, context);
    let mut draft = Draft::new(&checked, scheduler, context, (attempt.id, &submission_id), findings);
    profile.iter().for_each(|profile| profile::settle(profile, &checked, &mut draft, findings));
    checks::advise(&checked, &draft.settings, context, &mut review.advice);
    memory::normalize(&mut draft.settings.conf, &mut draft.settings.findings);
    let (conf, limits) = (&mut draft.settings.conf, memory_limit::of_roles(&checked));
    let sizes =
        *review.memory.insert(JobMemory::after_raising(conf, &draft.submission, limits, attempt.memory, profile));

    let gang = Gang::form(spec, context, &mut draft.settings.conf, findings);
    let app_id = draft.submission.identity.app_id.clone();
    let mut exposer = Exposer { context, app_id: &app_id, objects: Vec::new(), info: DriverInfo::default() };
    exposer.expose_ui(spec, &mut draft.settings.conf, findings);
    exposer.expose_ports(spec, findings);

    add_templates(&mut draft, context, findings);
    let Draft { submission, settings, .. } = &mut draft;
    submission.conf = std::mem::take(&mut settings.conf);
    account::for_driver(submission, &checked.driver.service_account, &spec.spark_conf, context);
    let files = settle_files(&mut submission.conf, context.settings);
    let site = context.settings.site.host(&submission.conf, given(&spec.hadoop_config_map).is_some());
    submission.host = Host { files, has_no_ticket: true, ..site };
    let executors =
        kueue::application::plan_executors(context, attempt.job, submission, &mut settings.findings, findings);
    let mut driver = driver::assemble(submission, &mut settings.findings);
    sizes.grow_written_gangs(submission, &mut driver);
    settings.report(findings);

    if given(&spec.spark_version).is_none() {
        restore_security_context(&mut driver, submission);
    }
    let container = Some(driver.container.as_str()).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_CONTAINER);
    let position = driver.position();
    draft.finish_driver(&mut driver.pod, container, findings);
    if let Some((profile, spark)) = profile.zip(driver.pod["spec"]["containers"].get_mut(position)) {
        profile::restore_escalation(profile, &checked.driver, spark, findings);
    }
    pod_checks::check(&checked, &draft, profile, &driver.pod, position, review, findings);
    if findings.has_errors() {
        return None;
    }
    let request = kueue::application::plan_driver(context, &mut driver.pod, executors, findings);
    let group = gang.and_then(|gang| gang.size(&draft.submission, &mut driver.pod, &sizes));
    let job = attempt.job;
    let revision = job.revision.map(|revision| (REVISION_ANNOTATION, revision.to_string()));
    let marks = revision.into_iter().chain([(GENERATION_ANNOTATION, job.meta.generation.to_string())]);
    json::extend(object_in(as_object(&mut driver.pod), "metadata"), "annotations", marks);
    let budget = disruption_budget(spec, &driver.pod, context, findings);

    let summary = Summary { spark_application_id: Some(app_id.clone()), driver_info: exposer.info };
    let summary = DriverSummary { planned: json!(summary), complete: exposure::complete_summary };
    let mut launch = Launch { request, summary: Some(summary), ..Launch::new(driver) };
    launch.companions.extend(draft.exporter.and_then(|object| Companion::new(object, Need::Required)));
    let incidental = group.into_iter().chain(budget).chain(exposer.objects);
    launch.companions.extend(incidental.filter_map(|object| Companion::new(object, Need::Incidental)));
    launch.check_companions(findings);
    crate::profile::mark(&mut launch.driver, profile.map(Profile::applied).as_ref());
    label_and_stamp(&mut launch, context, attempt.id, &submission_id);
    Some(launch)
}

fn submission_id(NextAttempt { job, id, .. }: NextAttempt) -> String {
    let attempt = Attempt { id, ..job.record.as_ref().map(|record| record.attempt).unwrap_or_default() };
    SubmissionId { attempt, revision: job.revision, generation: Some(job.meta.generation) }.write(&job.meta)
}

fn add_templates(draft: &mut Draft, context: Context, findings: &mut Findings) {
    let [driver, mut executor] = draft.templates(findings);
    let profile = context.settings.profile.as_ref();
    profile.iter().for_each(|profile| _ = profile.drop_account("executor", &mut executor.pod));
    for (role, template) in [("driver", &driver), ("executor", &executor)] {
        draft.settings.conf.remove(&template_file::key(role));
        draft.settings.set(container_key(role), Some(&template.container), &format!("{role}.template"));
    }
    draft.submission.driver_template = Some(driver.pod);
    if draft.submission.version.has_pod_templates() {
        draft.submission.executor_template = executor.unless_empty("executor");
    } else {
        spark2::move_to_settings(draft, context, findings);
    }
    // The exposures, the gang and the templates have changed settings since they were first settled.
    profile.iter().for_each(|profile| draft.settings.settle(profile, findings));
}

/// Puts the template's security context back. A job that names no version gets the newest Spark's rules, which forbid
/// privilege escalation though the job has not asked for that.
fn restore_security_context(driver: &mut Driver, submission: &Submission) {
    const FIELD: &str = "securityContext";
    let mut template = submission.driver_template.clone().unwrap_or_default();
    let [given, built] = [&mut template, &mut driver.pod]
        .map(|pod| template_container(object_in(as_object(pod), "spec"), &driver.container));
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
    let labels = json!({APP_LABEL: job_label_value(context.object.name()), ROLE_LABEL: "driver"});
    Some(json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": driver["metadata"]["name"]},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": labels}},
    }))
}

fn label_and_stamp(launch: &mut Launch, context: Context, attempt: i64, submission_id: &str) {
    for companion in &mut launch.companions {
        json::extend(object_in(as_object(&mut companion.object), "metadata"), "labels", [(CREATED_LABEL, "true")]);
    }
    let labels = json!({APP_LABEL: job_label_value(context.object.name()), SUBMISSION_LABEL: submission_id});
    launch.stamp(context, attempt, Some(json::into_object(labels)));
}
