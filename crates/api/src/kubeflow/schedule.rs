//! ScheduledSparkApplication. Doc comments on its types become the CRD's descriptions.

use firesteel_lifecycle::{
    ConcurrencyPolicy, Cron, Job, MESSAGE_LIMIT, Meta, Note, Reason, Refusal, Run, Schedule, ScheduleStatus, Unserved,
};
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::resource::resource;
use firesteel_objects::text::one_line;
use firesteel_objects::{Finding, Findings, RawObject, Resource, names};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::conf::given;
use super::definition::{self, AGE};
use super::{APPLICATION, EVENT_SOURCE, Settings, application, time_text};
use crate::annotations::TICK;
use crate::job_api::{Context, ScheduleApi};
use crate::job_label_value;
use crate::kueue::Admission;
use crate::message::{self, Facts};
use crate::review::{self, PlannedPod, Review};
use crate::schema::{Whole, structural};
use crate::stamp::owner_reference;
use crate::{Form, JobApi, JobObject, LaunchSettings, common};

const RESOURCE: Resource =
    resource("sparkoperator.k8s.io/v1beta2", "ScheduledSparkApplication", "scheduledsparkapplications");
const SCHEDULE_LABEL: &str = "sparkoperator.k8s.io/scheduled-app-name";
const STATES: [(bool, &str); 2] = [(true, "Scheduled"), (false, "FailedValidation")];

/// The job to run, and when. An edit takes effect at once, and leaves existing runs as they are.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Spec {
    /// When runs start: five cron fields, a shorthand such as @daily, or an interval such as @every 1h30m. A leading
    /// CRON_TZ= and a zone overrides timeZone.
    #[schemars(required)]
    schedule: Option<String>,
    /// The time zone of the schedule, such as Europe/Paris. The default is the operator's time zone.
    time_zone: Option<String>,
    /// The spec of the SparkApplication that is created for each run.
    #[schemars(required)]
    template: Option<Whole>,
    /// While true, no run is started or deleted. An overdue run starts when the schedule is resumed.
    /// The default is false.
    suspend: Option<bool>,
    /// What to do when a run is due while another has not ended. Allow, the default, starts it anyway. Forbid waits for
    /// the old run to end. Replace deletes the old run first.
    concurrency_policy: Option<String>,
    /// How many completed runs are kept. The default is 1.
    successful_run_history_limit: Option<i32>,
    /// How many failed runs are kept. The default is 1.
    failed_run_history_limit: Option<i32>,
}

/// The schedule's past runs and its next one.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    /// Scheduled, or FailedValidation if the spec is invalid.
    schedule_state: Option<String>,
    /// What is wrong with the schedule, or what a run that is due is waiting for.
    reason: Option<String>,
    /// When the latest run was started.
    #[schemars(extend("format" = "date-time"))]
    last_run: Option<String>,
    /// The name of the latest run.
    last_run_name: Option<String>,
    /// When the next run is due.
    #[schemars(extend("format" = "date-time"))]
    next_run: Option<String>,
    /// The names of the completed runs that are kept, newest first.
    past_successful_run_names: Option<Vec<String>>,
    /// The names of the failed runs that are kept, newest first.
    past_failed_run_names: Option<Vec<String>>,
}

pub static SCHEDULE: JobApi = JobApi {
    resource: RESOURCE,
    versions: &["v1beta2"],
    job_label: SCHEDULE_LABEL,
    event_source: EVENT_SOURCE,
    inherited_finalizer: None,
    is_queueable: false,
    definition,
    read,
    form: Form::Schedule(&ScheduledSparkApplication),
};

struct ScheduledSparkApplication;

fn definition() -> Value {
    let (mut spec, mut template) = (structural::<Spec>(), application::spec::schema());
    json::set(as_object(&mut template), "description", spec["properties"]["template"]["description"].clone());
    json::extend(as_object(&mut spec), "properties", [("template", template)]);
    let columns = [
        ("Schedule", "string", ".spec.schedule"),
        ("TimeZone", "string", ".spec.timeZone"),
        ("Suspend", "string", ".spec.suspend"),
        ("Last Run", "date", ".status.lastRun"),
        ("Last Run Name", "string", ".status.lastRunName"),
        AGE,
    ];
    let description = "Creates a SparkApplication each time that its schedule is due.";
    definition::of(RESOURCE, "scheduledsparkapp", description, [spec, structural::<Status>()], &columns)
}

fn read(RawObject { metadata, spec, status }: RawObject, settings: &LaunchSettings) -> JobObject {
    let stored = read_status(status.and_then(|status| serde_json::from_str(status.get()).ok()).unwrap_or_default());
    let meta = Meta { status_is_unreadable: stored.is_none(), ..common::meta(&metadata, None) };
    // These values apply if the spec is unreadable: no run starts, and none is deleted, since the limits are unknown.
    let mut job = Schedule {
        meta,
        cron: Err(String::new()),
        concurrency: ConcurrencyPolicy::Forbid,
        successes_kept: usize::MAX,
        failures_kept: usize::MAX,
        status: stored.unwrap_or_default(),
    };
    let labels = Vec::from_iter(common::labels_to_pass_on(&metadata));
    let object = JobObject { labels, spec, ..JobObject::new(metadata, Job::Schedule(job.clone())) };
    let findings = &mut Findings::default();
    match common::read_spec::<Spec>(&object, findings) {
        Some(spec) => {
            let meta = Meta { is_suspended: spec.suspend == Some(true), ..job.meta };
            job = Schedule { meta, status: job.status, ..schedule(&spec, &settings.kubeflow, findings) };
        }
        None => job.cron = Err(findings.error_summary()),
    }
    JobObject { job: Job::Schedule(job), ..object }
}

impl ScheduleApi for ScheduledSparkApplication {
    fn run_api(&self) -> &'static JobApi {
        &APPLICATION
    }

    fn read_run(&self, run: &RawObject) -> Run {
        let tick = run.metadata.annotations.get(TICK).and_then(|tick| tick.parse().ok());
        let (state, wait) = run.status.as_deref().and_then(application::stored_state).unwrap_or_default();
        let succeeded = matches!(&*state, "COMPLETED" | "FAILED").then(|| state == "COMPLETED");
        let (is_restored, awaits_status) = (run.metadata.is_restored(), wait == Some(Reason::Restored));
        Run { tick, is_succeeding: state == "SUCCEEDING", succeeded, is_restored, awaits_status }
    }

    fn state_name(&self, status: &ScheduleStatus) -> Option<&'static str> {
        let is_valid = status.is_valid?;
        STATES.iter().find(|(known, _)| *known == is_valid).map(|(_, name)| *name)
    }

    fn status(&self, status: &ScheduleStatus) -> Value {
        let listed = |names: &Vec<String>| (!names.is_empty()).then(|| names.clone());
        let (note, starting) = (status.note.as_ref(), status.starting.map(|it| (it.tick, it.version)));
        let facts = Facts { starting, ..Facts::default() }.with_wait(note);
        let reason = message::join(note.map_or("", |note| &note.text), None, facts);
        let mut status = json!(Status {
            schedule_state: STATES
                .iter()
                .find(|(is_valid, _)| Some(*is_valid) == status.is_valid)
                .map(|(_, name)| (*name).to_owned()),
            reason: Some(reason).filter(|reason| !reason.is_empty()),
            last_run: status.last_run.map(time_text),
            last_run_name: status.last_run_name.clone(),
            next_run: status.next_run.map(time_text),
            past_successful_run_names: listed(&status.successes),
            past_failed_run_names: listed(&status.failures),
        });
        as_object(&mut status).retain(|_, value| !value.is_null());
        status
    }

    fn run(
        &self,
        context: Context,
        tick: Timestamp,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Result<Value, Refusal> {
        let Context { object, settings, .. } = context;
        let spec: Option<Spec> = common::read_spec(object, findings);
        spec.iter().for_each(|spec| drop(schedule(spec, &settings.kubeflow, findings)));
        let Some(spec) = spec.filter(|_| !findings.has_errors()) else {
            return Err(Refusal::InvalidSpec(findings.error_summary()));
        };
        let run = run_at(tick, object, spec.template.unwrap_or_default().0, &settings.kubeflow);
        // A run with a bad template is still created, so that it fails where people look for failures.
        check_run(&run, object, settings, review, findings);
        Ok(run)
    }
}

fn schedule(spec: &Spec, settings: &Settings, findings: &mut Findings) -> Schedule {
    let zone = given(&spec.time_zone).filter(|name| *name != "Local").map(Cron::zone).transpose();
    let zone = zone
        .map_err(|problem| findings.error("spec.timeZone", problem))
        .ok()
        .flatten()
        .unwrap_or(settings.zone.clone());
    let cron = Cron::parse(given(&spec.schedule).unwrap_or_default(), zone)
        .map_err(|problem| findings.error("spec.schedule", problem));
    let concurrency = match given(&spec.concurrency_policy).unwrap_or("Allow") {
        "Allow" => ConcurrencyPolicy::Allow,
        "Forbid" => ConcurrencyPolicy::Forbid,
        "Replace" => ConcurrencyPolicy::Replace,
        other => {
            findings
                .error("spec.concurrencyPolicy", format!("{} is not one of Allow, Forbid and Replace", quoted(other)));
            ConcurrencyPolicy::Forbid
        }
    };
    if spec.template.is_none() {
        findings.error("spec.template", "is required; give the spec of a SparkApplication");
    }
    let mut limit = |field: &str, given: Option<i32>| {
        usize::try_from(given.unwrap_or(1))
            .map_err(|_| findings.error(format!("spec.{field}"), "must not be negative"))
            .unwrap_or(usize::MAX)
    };
    Schedule {
        meta: Meta::default(),
        concurrency,
        successes_kept: limit("successfulRunHistoryLimit", spec.successful_run_history_limit),
        failures_kept: limit("failedRunHistoryLimit", spec.failed_run_history_limit),
        cron: cron
            .ok()
            .filter(|_| !findings.has_errors())
            .ok_or_else(|| one_line(&findings.error_summary(), MESSAGE_LIMIT)),
        status: ScheduleStatus::default(),
    }
}

/// Returns `None` if the status has facts that this release cannot read.
fn read_status(status: Status) -> Option<ScheduleStatus> {
    let time = |text: Option<String>| text.and_then(|text| text.parse().ok());
    let message = message::split(&status.reason.unwrap_or_default())?;
    let Facts { wait, wait_symptom, starting, .. } = message.facts;
    Some(ScheduleStatus {
        is_valid: STATES
            .iter()
            .find(|(_, name)| status.schedule_state.as_deref() == Some(name))
            .map(|(is_valid, _)| *is_valid),
        note: (!message.text.is_empty())
            .then(|| Note::new(wait.unwrap_or(Reason::Unknown), wait_symptom, &message.text)),
        starting: starting.map(|(tick, version)| Unserved { tick, version }),
        last_run: time(status.last_run),
        last_run_name: status.last_run_name,
        next_run: time(status.next_run),
        successes: status.past_successful_run_names.unwrap_or_default(),
        failures: status.past_failed_run_names.unwrap_or_default(),
    })
}

/// Builds the run for a tick. The name comes from the tick, so a repeated request cannot create a second run.
fn run_at(tick: Timestamp, schedule: &JobObject, template: Value, settings: &Settings) -> Value {
    let mut owner = owner_reference(&SCHEDULE, schedule);
    as_object(&mut owner).remove("controller");
    let name =
        names::subdomain(&format!("{}-{}", schedule.name(), settings.run_name_precision.count(tick.as_second())));
    let mut run = json::into_object(
        json!({"apiVersion": application::RESOURCE.api_version, "kind": application::RESOURCE.kind, "spec": template}),
    );
    json::extend(
        &mut run,
        "metadata",
        [("name", json!(name)), ("namespace", json!(schedule.namespace())), ("ownerReferences", json!([owner]))],
    );
    let metadata = object_in(&mut run, "metadata");
    json::extend(
        metadata,
        "labels",
        schedule.labels.iter().cloned().chain([(SCHEDULE_LABEL.to_owned(), job_label_value(schedule.name()))]),
    );
    json::extend(
        metadata,
        "annotations",
        schedule.annotations.iter().cloned().chain([(TICK.to_owned(), time_text(tick))]),
    );
    run.into()
}

/// Builds a run outside the timetable. It has no tick, so it does not take the place of a scheduled run.
pub fn manual_run(schedule: &Value) -> Option<Value> {
    let template = schedule["spec"].get("template")?.clone();
    let settings = LaunchSettings::default();
    let schedule = SCHEDULE.read(serde_json::from_str(&schedule.to_string()).ok()?, &settings);
    let mut run = run_at(Timestamp::UNIX_EPOCH, &schedule, template, &settings.kubeflow);
    let metadata = object_in(as_object(&mut run), "metadata");
    metadata.remove("name");
    json::set(metadata, "generateName", format!("{}-manual-", names::stem(schedule.name(), 40)));
    object_in(metadata, "annotations").remove(TICK);
    // Setting `blockOwnerDeletion` takes a permission that few users have.
    metadata.get_mut("ownerReferences")?.get_mut(0)?.as_object_mut()?.remove("blockOwnerDeletion");
    Some(run)
}

/// Reports the errors and warnings that the run would get, with their fields named as `spec.template` has them.
fn check_run(
    run: &Value,
    schedule: &JobObject,
    settings: &LaunchSettings,
    review: &mut Review,
    findings: &mut Findings,
) {
    let mut of_run = Findings::default();
    let mut run = APPLICATION.read(serde_json::from_str(&run.to_string()).unwrap_or_default(), settings);
    schedule.uid().clone_into(&mut run.job.meta_mut().uid);
    let admission = if settings.kueue && run.queueing.is_some() { Admission::Wanted } else { Admission::NotNeeded };
    let _ = Context { api: &APPLICATION, object: &run, admission, settings }.reviewed_launch(0, review, &mut of_run);
    let nested = |finding: Finding| Finding { field: review::in_template(&finding.field), ..finding };
    of_run.iter().for_each(|finding| findings.add(nested(finding.clone())));
    review.advice.rewrite(nested);
    review.pods.iter_mut().flatten().for_each(PlannedPod::nest);
}
