//! ScheduledSparkApplication. Doc comments on its types become the CRD's descriptions.

mod placeholders;
mod runs;
mod status;

use firesteel_lifecycle::{ConcurrencyPolicy, Cron, Job, MESSAGE_LIMIT, Meta, Refusal, Run, Schedule, ScheduleStatus};
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object};
use firesteel_objects::resource::resource;
use firesteel_objects::text::one_line;
use firesteel_objects::{Finding, Findings, RawObject, Resource};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::conf::given;
use super::definition::{self, AGE};
use super::{APPLICATION, EVENT_SOURCE, Settings, application};
use crate::job_api::{Context, ScheduleApi};
use crate::kueue::Admission;
use crate::review::{self, PlannedPod, Review};
use crate::schema::{Whole, structural};
use crate::{Form, JobApi, JobObject, LaunchSettings, common};
pub use placeholders::{warn_of_placeholders, with_time_of_run};
pub use runs::{Trigger, UnknownZone, read_run};
pub use status::ScheduleFacts;
use status::Status;

const RESOURCE: Resource =
    resource("sparkoperator.k8s.io/v1beta2", "ScheduledSparkApplication", "scheduledsparkapplications");
const SCHEDULE_LABEL: &str = "sparkoperator.k8s.io/scheduled-app-name";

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
    /// The spec of the SparkApplication that is created for each run. In its values, {{SCHEDULED_DATE}} and
    /// {{SCHEDULED_TIME}} become the date and the time at which the run was due.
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

impl Spec {
    /// The name of the schedule's zone, or `None` if it is the operator's.
    fn zone_name(&self) -> Option<&str> {
        given(&self.schedule).and_then(Cron::zone_named_in).or(given(&self.time_zone).filter(|name| *name != "Local"))
    }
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
    let stored = status::read(status.and_then(|status| serde_json::from_str(status.get()).ok()).unwrap_or_default());
    let meta = Meta { status_is_unreadable: stored.is_none(), ..common::meta(&metadata, None) };
    // These values apply if the spec is unreadable: no run starts, and none is deleted, since the limits are unknown.
    let mut job = Schedule {
        meta,
        cron: Err(String::new()),
        concurrency: ConcurrencyPolicy::Forbid,
        successes_kept: usize::MAX,
        failures_kept: usize::MAX,
        conventions: settings.kubeflow.conventions(),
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
        runs::read(run)
    }

    fn state_name(&self, status: &ScheduleStatus) -> Option<&'static str> {
        status::state_name(status)
    }

    fn status(&self, status: &ScheduleStatus) -> Value {
        status::write(status)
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
        let zone = spec.zone_name().and_then(|name| Cron::zone(name).ok()).unwrap_or(settings.kubeflow.zone.clone());
        let template = spec.template.unwrap_or_default().0;
        let run = runs::build(object, template, tick, &zone, settings.kubeflow.run_name_precision);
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
        conventions: settings.conventions(),
        status: ScheduleStatus::default(),
    }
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
    let _ = Context { api: &APPLICATION, object: &run, admission, settings }.reviewed_launch(
        0,
        Default::default(),
        review,
        &mut of_run,
    );
    let nested = |finding: Finding| Finding { field: review::in_template(&finding.field), ..finding };
    of_run.iter().for_each(|finding| findings.add(nested(finding.clone())));
    review.advice.rewrite(nested);
    review.pods.iter_mut().flatten().for_each(PlannedPod::nest);
}
