//! SparkApplication.

mod checks;
mod draft;
mod events;
mod exposure;
mod gang;
mod memory_limit;
mod metrics;
mod monitoring;
mod pod_checks;
mod pods;
mod policy;
pub(crate) mod portable;
mod prepare;
mod profile;
mod revision;
mod spark2;
pub(super) mod spec;
mod status;
mod submission;
mod submission_id;
mod volumes;

use firesteel_lifecycle::{Application, Job, Phase, Record, Refusal};
use firesteel_objects::resource::resource;
use firesteel_objects::{Findings, RawObject, Resource};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::definition::{self, AGE};
use super::{APP_LABEL, EVENT_SOURCE};
use crate::job_api::{ApplicationApi, NextAttempt, StatusFormat};
use crate::kueue::Queueing;
use crate::measure::InheritedMetrics;
use crate::profile::apply_default_annotations;
use crate::{Context, Form, JobApi, JobEvent, JobObject, Launch, LaunchSettings, Review, annotations, common, raw};
pub use status::handed_back;
pub(super) use status::stored_state;

pub(super) const RESOURCE: Resource = resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications");

pub static APPLICATION: JobApi = JobApi {
    resource: RESOURCE,
    versions: &["v1beta2"],
    job_label: APP_LABEL,
    event_source: EVENT_SOURCE,
    inherited_finalizer: None,
    is_queueable: true,
    definition,
    read,
    form: Form::Application(&SparkApplication),
};

struct SparkApplication;

fn definition() -> Value {
    let columns = [
        ("Suspend", "boolean", ".spec.suspend"),
        ("Status", "string", ".status.applicationState.state"),
        ("Attempts", "string", ".status.executionAttempts"),
        ("Start", "string", ".status.lastSubmissionAttemptTime"),
        ("Finish", "string", ".status.terminationTime"),
        AGE,
    ];
    let description = "A Spark job, run in cluster mode and followed to its end.";
    definition::of(RESOURCE, "sparkapp", description, [spec::schema(), status::schema()], &columns)
}

fn read(RawObject { metadata, spec, status }: RawObject, settings: &LaunchSettings) -> JobObject {
    let (parsed, raw_revision) = match spec.as_deref().map(|spec| (spec, raw::parse(spec))) {
        Some((spec, Err(_))) => (fields_of_a_running_job(spec), Some(revision::of_unparsed(spec))),
        whole => (whole.and_then(|(_, parsed)| parsed.ok()).unwrap_or_default(), None),
    };
    let is_left_to_kueue = settings.kubeflow.is_queued_by_kueue || was_admitted_by_kueue(&parsed);
    let mut queueing = Queueing::of(&metadata);
    let is_queued_by_kueue = queueing.take_if(|_| is_left_to_kueue).is_some();
    let labels = Vec::from_iter(common::labels_to_pass_on(&metadata));
    let mut meta = common::meta(&metadata, None);
    meta.is_suspended = parsed["suspend"] == true;
    meta.request = queueing.as_ref().map(|queueing| queueing.fingerprint.clone());
    let mut job = Application {
        meta,
        is_killed: annotations::is_killed(&metadata),
        policy: policy::read(&parsed, settings),
        revision: raw_revision.or_else(|| Some(revision::of(parsed))),
        ..Application::default()
    };
    match status.map_or(Some(None), |status| status::read(status.get(), &job, &metadata.managed_fields)) {
        Some(record) => job.record = record,
        None => job.meta.status_is_unreadable = true,
    }
    apply_default_annotations(job.record.as_ref().and_then(Record::profile), &mut job.policy);
    annotations::apply(&annotations::ours(&metadata), &mut job.policy, &mut Findings::default());
    let raised_limit =
        job.record.as_ref().map_or(0, |record| u64::from(record.attempt.memory.executor_limit_mib) << 20);
    job.policy.executor_memory_limit = job.policy.executor_memory_limit.map(|limit| limit.max(raised_limit));
    let is_over = job.record.as_ref().is_some_and(|record| record.state().phase() == Phase::Retained);
    let object = JobObject::new(metadata, Job::Application(job));
    // A finished job's spec is not kept. A rerun starts with a status write, whose response brings the spec again.
    if is_over {
        object
    } else {
        JobObject { spec, labels, queueing: queueing.map(Box::new), is_queued_by_kueue, ..object }
    }
}

impl ApplicationApi for SparkApplication {
    fn launch(
        &self,
        context: Context,
        attempt: NextAttempt,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        // This API has only one kind of failed submission, so an invalid spec is not told apart.
        let launch = prepare::launch(context, attempt, review, findings);
        launch.filter(|_| !findings.has_errors()).ok_or_else(|| Refusal::Unlaunchable(findings.error_summary()))
    }

    fn reruns_on_edit(&self) -> bool {
        true
    }

    fn inherited_metrics(&self) -> Option<&'static dyn InheritedMetrics> {
        Some(&metrics::Metrics)
    }
}

impl StatusFormat for SparkApplication {
    fn statuses<'a>(&self, object: &'a JobObject, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        Box::new(std::iter::once(status::write(object.job.meta(), record)))
    }

    fn state_name(&self, record: &Record) -> &'static str {
        status::shown_state(record)
    }

    fn events(&self, before: Option<&Record>, record: &Record) -> Vec<JobEvent> {
        events::between(before, record)
    }
}

/// Kueue's own integration writes these keys into `spec.driver` when it admits a job. Such a job already has a
/// Workload, so we must not create another.
const KUEUES_MARKS: [(&str, &str); 2] =
    [("labels", "kueue.x-k8s.io/podset"), ("annotations", "kueue.x-k8s.io/workload")];

fn was_admitted_by_kueue(spec: &Value) -> bool {
    KUEUES_MARKS.iter().any(|(map, key)| spec["driver"][map][key].is_string())
}

/// Reads the few fields that still matter when a spec is past a limit and so cannot be parsed whole.
fn fields_of_a_running_job(spec: &RawValue) -> Value {
    let [driver, others @ ..] = raw::fields(spec, ["driver", "suspend", "restartPolicy", "timeToLiveSeconds"]);
    let [suspend, restart, time_to_live] = others.map(|field| raw::parse(field?).ok());
    let maps = driver.map_or([None; 2], |driver| raw::fields(driver, KUEUES_MARKS.map(|(map, _)| map)));
    let marks = KUEUES_MARKS
        .into_iter()
        .zip(maps)
        .filter_map(|((name, key), map)| raw::field(map?, &[key]).map(|_| (name, json!({key: ""}))));
    json!({"suspend": suspend, "restartPolicy": restart, "timeToLiveSeconds": time_to_live, "driver": Value::from_iter(marks)})
}
