//! SparkApplication.

mod exposure;
mod policy;
pub(crate) mod portable;
mod prepare;
mod profile;
mod spec;
mod submission;

use firesteel_lifecycle::{Application, Job, Record, Refusal};
use firesteel_objects::resource::resource;
use firesteel_objects::{Findings, RawObject};
use serde_json::Value;

use super::status::{self, Kind};
use super::{common, definition, events};
use crate::job_api::{ApplicationApi, NextAttempt};
use crate::launch::Launch;
use crate::measure::InheritedMetrics;
use crate::schema::structural;
use crate::{Context, Form, JobApi, JobEvent, JobObject, LaunchSettings, Review, StatusFormat, annotations};

pub static APPLICATION: JobApi = JobApi {
    resource: resource("spark.apache.org/v1", "SparkApplication", "sparkapplications"),
    versions: &common::VERSIONS,
    job_label: "spark.operator/spark-app-name",
    event_source: common::EVENT_SOURCE,
    inherited_finalizer: Some("sparkapplications.spark.apache.org/finalizer"),
    is_queueable: true,
    definition,
    read,
    form: Form::Application(&SparkApplication),
};

struct SparkApplication;

fn definition() -> Value {
    let description = "A Spark job, run in cluster mode and followed to its end.";
    definition::of(APPLICATION.resource, Kind::Application, "sparkapp", description, structural::<spec::Spec>())
}

fn read(object: RawObject, settings: &LaunchSettings) -> JobObject {
    common::read(&APPLICATION, object, |metadata, spec, meta, stored| {
        Job::Application(Application {
            meta,
            is_killed: annotations::is_killed(metadata),
            revision: None,
            policy: policy::read_live(
                spec,
                &annotations::ours(metadata),
                stored.record.as_ref().and_then(Record::profile),
                settings,
            ),
            record: stored.record,
            record_was_trimmed: stored.was_trimmed,
        })
    })
}

impl ApplicationApi for SparkApplication {
    fn launch(
        &self,
        context: Context,
        attempt: NextAttempt,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        prepare::launch(context, attempt, review, findings)
    }

    fn reruns_on_edit(&self) -> bool {
        false
    }

    fn inherited_metrics(&self) -> Option<&'static dyn InheritedMetrics> {
        None
    }
}

impl StatusFormat for SparkApplication {
    fn statuses<'a>(&self, _: &'a JobObject, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        common::statuses(Kind::Application, record)
    }

    fn state_name(&self, record: &Record) -> &'static str {
        status::state_name(record.state())
    }

    fn events(&self, before: Option<&Record>, record: &Record) -> Vec<JobEvent> {
        events::between(before, record)
    }
}
