//! SparkApplication.

mod checks;
mod events;
mod exposure;
mod gang;
mod metrics;
mod monitoring;
mod pods;
mod policy;
pub(crate) mod portable;
mod prepare;
mod revision;
pub(super) mod spec;
mod status;
mod submission;
mod submission_id;
mod volumes;

use firesteel_lifecycle::pod::Metadata;
use firesteel_lifecycle::{Form, Phase, Record, Refusal};
use firesteel_spark::Findings;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::definition::{self, AGE};
use super::{APP_LABEL, EVENT_SOURCE};
use crate::kueue::{Admission, Queueing};
use crate::launch::Context;
use crate::measure::{Family, Measure};
use crate::{Announcement, Application, JobApi, Launch, LaunchSettings, Made, RawObject, Resource, common, resource};
pub(super) use status::stored_state;

pub(super) const RESOURCE: Resource = resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications");

pub struct SparkApplication;

pub static APPLICATION: SparkApplication = SparkApplication;

impl JobApi for SparkApplication {
    fn resource(&self) -> Resource {
        RESOURCE
    }

    fn form(&self) -> Form {
        Form::Driven
    }

    fn versions(&self) -> &'static [&'static str] {
        &["v1beta2"]
    }

    fn definition(&self) -> Value {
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

    fn job_label(&self) -> &'static str {
        APP_LABEL
    }

    fn event_source(&self) -> &'static str {
        EVENT_SOURCE
    }

    fn read(&self, RawObject { mut metadata, spec, status }: RawObject, settings: &LaunchSettings) -> Application {
        let (parsed, raw_revision) = match spec.as_deref().map(|spec| (spec, common::parse(spec))) {
            Some((spec, Err(_))) => (fields_of_a_running_job(spec), Some(revision::of_unparsed(spec))),
            whole => (whole.and_then(|(_, parsed)| parsed.ok()).unwrap_or_default(), None),
        };
        let is_left_to_kueue = settings.kubeflow.is_queued_by_kueue || was_admitted_by_kueue(&parsed);
        let queueing = Queueing::of(&metadata).filter(|_| !is_left_to_kueue);
        let labels = Vec::from_iter(common::labels_to_pass_on(&metadata));
        let writes = std::mem::take(&mut metadata.managed_fields);
        let mut application = common::application(metadata, Form::Driven, None);
        let job = &mut application.job;
        job.is_suspended = parsed["suspend"] == true;
        job.request = queueing.as_ref().map(|queueing| queueing.fingerprint.clone());
        job.policy = policy::read(&parsed, &application.annotations, settings);
        job.revision = raw_revision.or_else(|| Some(revision::of(parsed)));
        match status.map_or(Some(None), |status| status::read(status.get(), job, &writes)) {
            Some(record) => job.record = record,
            None => job.record_is_unreadable = true,
        }
        if job.record.as_ref().is_some_and(|record| record.state().phase() == Phase::Retained) {
            // Whatever makes it run again also writes its status, and the answer has all this anew.
            return application;
        }
        Application { spec, labels, queueing: queueing.map(Box::new), ..application }
    }

    fn reruns_on_edit(&self) -> bool {
        true
    }

    fn statuses<'a>(&'a self, job: &'a Application, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        Box::new(std::iter::once(status::write(&job.job, record)))
    }

    fn announcements(&self, application: &Application, record: &Record) -> Vec<Announcement> {
        events::between(application.job.record.as_ref(), record)
    }

    fn state_name(&self, application: &Application) -> Option<&'static str> {
        application.job.record.as_ref().map(status::shown_state)
    }

    fn metric_families(&self, settings: &LaunchSettings) -> Vec<Family> {
        metrics::families(&settings.kubeflow)
    }

    fn measures(&self, application: &Application, record: &Record) -> Vec<Measure> {
        metrics::measures(application, record)
    }

    fn levels(&self, application: &Application) -> Vec<Measure> {
        metrics::levels(application)
    }

    fn handed_back(&self, status: &Value, driver: Option<&Metadata>) -> Option<Value> {
        status::handed_back(status, driver)
    }

    fn complete_summary(&self, planned: Value, made: &[Made]) -> Value {
        exposure::complete_summary(planned, made)
    }

    fn build(
        &self,
        application: &Application,
        attempt: i64,
        admission: Admission,
        settings: &LaunchSettings,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        // This API knows only one way in which a submission fails.
        let launch = prepare::launch(Context { api: self, application, attempt, admission, settings }, findings);
        launch.filter(|_| !findings.has_errors()).ok_or_else(|| Refusal::Unlaunchable(findings.error_summary()))
    }
}

/// Kueue's own integration writes these on the driver as it lets a job go, and then has its Workload already.
const KUEUES_MARKS: [(&str, &str); 2] =
    [("labels", "kueue.x-k8s.io/podset"), ("annotations", "kueue.x-k8s.io/workload")];

fn was_admitted_by_kueue(spec: &Value) -> bool {
    KUEUES_MARKS.iter().any(|(map, key)| spec["driver"][map][key].is_string())
}

/// What still counts in a spec that is past a limit.
fn fields_of_a_running_job(spec: &RawValue) -> Value {
    let [driver, others @ ..] = common::fields(spec, ["driver", "suspend", "restartPolicy", "timeToLiveSeconds"]);
    let [suspend, restart, time_to_live] = others.map(|field| common::parse(field?).ok());
    let maps = driver.map_or([None; 2], |driver| common::fields(driver, KUEUES_MARKS.map(|(map, _)| map)));
    let marks = KUEUES_MARKS
        .into_iter()
        .zip(maps)
        .filter_map(|((name, key), map)| common::field(map?, &[key]).map(|_| (name, json!({key: ""}))));
    json!({"suspend": suspend, "restartPolicy": restart, "timeToLiveSeconds": time_to_live, "driver": Value::from_iter(marks)})
}
