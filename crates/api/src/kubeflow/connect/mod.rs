//! SparkConnect.

mod prepare;
mod spec;
mod status;

use firesteel_lifecycle::{Form, Policy, Record, Refusal};
use firesteel_spark::Findings;
use serde_json::Value;

use super::definition::{self, AGE};
use super::{CREATED_LABEL, EVENT_SOURCE};
use crate::kueue::Admission;
use crate::launch::{CONFIG_MAP, Context, SERVICE};
use crate::schema::structural;
use crate::{Application, JobApi, Launch, LaunchSettings, RawObject, Resource, common, resource};

const RESOURCE: Resource = resource("sparkoperator.k8s.io/v1alpha1", "SparkConnect", "sparkconnects");
const CONNECT_LABEL: &str = "sparkoperator.k8s.io/connect-name";
const SERVER_ROLE: &str = "connect-server";

pub struct SparkConnect;

pub static CONNECT: SparkConnect = SparkConnect;

impl JobApi for SparkConnect {
    fn resource(&self) -> Resource {
        RESOURCE
    }

    fn form(&self) -> Form {
        Form::Standing
    }

    fn versions(&self) -> &'static [&'static str] {
        &["v1alpha1"]
    }

    fn definition(&self) -> Value {
        let columns = [AGE, ("Status", "string", ".status.state"), ("PodName", "string", ".status.server.podName")];
        let description = "A Spark Connect server, kept running behind a Service until it is deleted.";
        definition::of(RESOURCE, "sparkconn", description, [structural::<spec::Spec>(), status::schema()], &columns)
    }

    fn job_label(&self) -> &'static str {
        CONNECT_LABEL
    }

    fn event_source(&self) -> &'static str {
        EVENT_SOURCE
    }

    fn part_kinds(&self) -> &'static [Resource] {
        &[CONFIG_MAP, SERVICE]
    }

    fn part_label(&self) -> Option<&'static str> {
        Some(CREATED_LABEL)
    }

    fn server_role(&self) -> Option<&'static str> {
        Some(SERVER_ROLE)
    }

    fn read(&self, RawObject { metadata, spec, status }: RawObject, _: &LaunchSettings) -> Application {
        let labels = Vec::from_iter(common::labels_to_pass_on(&metadata));
        let service_name = spec.as_deref().and_then(spec::service_name);
        let mut application =
            Application { labels, spec, service_name, ..common::application(metadata, Form::Standing, None) };
        let job = &mut application.job;
        job.policy = Policy { keeps_census: true, outlasts_refusals: true, ..Policy::default() };
        job.record = status.and_then(|status| status::read(status.get(), job.created));
        application
    }

    fn statuses<'a>(&'a self, job: &'a Application, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        Box::new(std::iter::once(status::write(job, record)))
    }

    fn state_name(&self, application: &Application) -> Option<&'static str> {
        application.job.record.as_ref().map(status::shown_state)
    }

    fn build(
        &self,
        application: &Application,
        attempt: i64,
        admission: Admission,
        settings: &LaunchSettings,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        let launch = prepare::launch(Context { api: self, application, attempt, admission, settings }, findings);
        launch.filter(|_| !findings.has_errors()).ok_or_else(|| Refusal::InvalidSpec(findings.error_summary()))
    }
}
