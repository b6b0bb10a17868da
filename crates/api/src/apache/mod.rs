//! `spark.apache.org`: SparkApplication and SparkCluster.

mod application;
mod cluster;
mod common;
mod definition;
mod driver_status;
mod status;

use firesteel_lifecycle::pod::Metadata;
use firesteel_lifecycle::{Cause, Form, Phase, Policy, Record, Refusal, State};
use firesteel_spark::Findings;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::kueue::{Admission, Queueing};
use crate::launch::Context;
use crate::part::CLUSTER_PARTS;
use crate::{Announcement, Application, JobApi, Launch, LaunchSettings, RawObject, Resource};
pub use application::APPLICATION;
pub(crate) use application::portable;
pub use cluster::CLUSTER;
pub use status::state_name;

const OPERATOR_LABEL: &str = "spark.operator/name";
const SENTINEL_LABEL: &str = "spark.operator/sentinel";

type Annotations = [(String, String)];

/// What sets the group's two kinds apart.
pub struct Kind {
    resource: Resource,
    form: Form,
    short_name: &'static str,
    description: &'static str,
    job_label: &'static str,
    finalizer: &'static str,
    spec_schema: fn() -> Value,
    policy: fn(Option<&RawValue>, &Annotations, &LaunchSettings) -> Policy,
    prepare: fn(Context, &mut Findings) -> Result<Launch, Refusal>,
}

#[derive(Deserialize)]
struct Suspension {
    suspend: bool,
}

impl JobApi for Kind {
    fn resource(&self) -> Resource {
        self.resource
    }

    fn form(&self) -> Form {
        self.form
    }

    fn versions(&self) -> &'static [&'static str] {
        &["v1beta1", "v1"]
    }

    fn definition(&self) -> Value {
        definition::of(self)
    }

    fn job_label(&self) -> &'static str {
        self.job_label
    }

    fn part_kinds(&self) -> &'static [Resource] {
        if self.form == Form::Standing { &CLUSTER_PARTS } else { &[] }
    }

    fn part_label(&self) -> Option<&'static str> {
        Some(OPERATOR_LABEL)
    }

    fn inherited_finalizer(&self) -> Option<&'static str> {
        Some(self.finalizer)
    }

    fn event_source(&self) -> &'static str {
        "spark-kubernetes-operator"
    }

    fn state_name(&self, application: &Application) -> Option<&'static str> {
        Some(status::state_name(application.job.record.as_ref()?.state()))
    }

    fn announcements(&self, application: &Application, record: &Record) -> Vec<Announcement> {
        let known = application.job.record.as_ref().map(|record| record.current.number);
        let entered = record.history().filter(|entry| Some(entry.number) > known).flat_map(|entry| {
            let is_worrying = matches!(
                entry.state,
                State::RunningWithBelowThresholdExecutors | State::TerminatedWithoutReleaseResources
            );
            let of_state = (status::state_name(entry.state), entry.state.is_failure() || is_worrying);
            let reasons = [of_state]
                .into_iter()
                .chain((entry.cause == Some(Cause::Disrupted)).then_some(("DriverDisrupted", true)));
            reasons.map(|(reason, is_warning)| Announcement {
                reason,
                is_warning,
                is_routine: false,
                message: entry.message.clone(),
            })
        });
        entered.collect()
    }

    fn read(&self, RawObject { metadata, spec, status }: RawObject, settings: &LaunchSettings) -> Application {
        let is_sentinel = metadata.labels.get(SENTINEL_LABEL).is_some_and(|value| value == "true");
        let queueing = Queueing::of(&metadata);
        let mut application = crate::common::application(metadata, self.form, Some(self.finalizer));
        let job = &mut application.job;
        let stored = status.map(|status| status::read(status.get(), job.created)).unwrap_or_default();
        let is_over = |record: &Record| matches!(record.state().phase(), Phase::Retained | Phase::Released);
        let may_launch = !stored.record.as_ref().is_some_and(is_over);
        let suspension = spec.as_ref().and_then(|spec| serde_json::from_str::<Suspension>(spec.get()).ok());
        (job.is_sentinel, job.is_suspended) = (is_sentinel, suspension.is_some_and(|given| given.suspend));
        job.request = queueing.as_ref().map(|queueing| queueing.fingerprint.clone());
        job.policy = (self.policy)(spec.as_deref(), &application.annotations, settings);
        (job.record, job.record_was_trimmed, job.record_is_unreadable) =
            (stored.record, stored.was_trimmed, stored.is_unreadable);
        Application {
            spec: spec.filter(|_| may_launch),
            queueing: queueing.filter(|_| may_launch).map(Box::new),
            ..application
        }
    }

    fn statuses<'a>(&'a self, _: &'a Application, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        let write = |record: &Record, knows_suspension| {
            status::write(record, status::Dialect { form: self.form, knows_suspension })
        };
        // The outcome matters more than a pod status that a schema or a size limit turns down.
        let plainest = std::iter::once_with(move || write(&record.without_driver_statuses(), false));
        Box::new([true, false].into_iter().map(move |knows_suspension| write(record, knows_suspension)).chain(plainest))
    }

    fn handed_back(&self, status: &Value, _: Option<&Metadata>) -> Option<Value> {
        status::handed_back(status, self.form)
    }

    fn build(
        &self,
        application: &Application,
        attempt: i64,
        admission: Admission,
        settings: &LaunchSettings,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        (self.prepare)(Context { api: self, application, attempt, admission, settings }, findings)
    }
}
