//! SparkConnect.

mod prepare;
mod spec;
mod status;

use firesteel_lifecycle::{Job, Meta, Record, Refusal, Service, ServicePolicy};
use firesteel_objects::resource::{CONFIG_MAP, SERVICE, resource};
use firesteel_objects::{Findings, RawObject, Resource};
use serde_json::Value;

use super::definition::{self, AGE};
use super::{CREATED_LABEL, EVENT_SOURCE};
use crate::job_api::{JobEvent, ServiceApi, StatusFormat, Topology};
use crate::part::Parts;
use crate::schema::structural;
use crate::{Context, Form, JobApi, JobObject, LaunchSettings, Review, common, suspend_annotation};
pub use prepare::pod_name as server_pod_name;

const RESOURCE: Resource = resource("sparkoperator.k8s.io/v1alpha1", "SparkConnect", "sparkconnects");
const CONNECT_LABEL: &str = "sparkoperator.k8s.io/connect-name";

pub static CONNECT: JobApi = JobApi {
    resource: RESOURCE,
    versions: &["v1alpha1"],
    job_label: CONNECT_LABEL,
    event_source: EVENT_SOURCE,
    inherited_finalizer: None,
    is_queueable: false,
    definition,
    read,
    form: Form::Service(&SparkConnect),
};

struct SparkConnect;

fn definition() -> Value {
    let columns = [AGE, ("Status", "string", ".status.state"), ("PodName", "string", ".status.server.podName")];
    let description = "A Spark Connect server, kept running behind a Service until it is deleted.";
    definition::of(RESOURCE, "sparkconn", description, [structural::<spec::Spec>(), status::schema()], &columns)
}

fn read(RawObject { mut metadata, spec, status }: RawObject, _: &LaunchSettings) -> JobObject {
    let labels = Vec::from_iter(common::labels_to_pass_on(&metadata));
    let service_name = spec.as_deref().and_then(spec::service_name);
    let is_suspended = suspend_annotation::take(&mut metadata) == Some(true);
    let meta = Meta { is_suspended, suspends_by_annotation: true, ..common::meta(&metadata, None) };
    let record = status.and_then(|status| status::read(status.get(), meta.created));
    let policy = ServicePolicy { summarizes_pods: true, retries_refusals: true };
    let job = Job::Service(Service { meta, policy, record, record_was_trimmed: false });
    JobObject { labels, spec, service_name, ..JobObject::new(metadata, job) }
}

impl ServiceApi for SparkConnect {
    fn parts(&self, context: Context, review: &mut Review, findings: &mut Findings) -> Result<Parts, Refusal> {
        let parts = prepare::parts(context, review, findings);
        parts.filter(|_| !findings.has_errors()).ok_or_else(|| Refusal::InvalidSpec(findings.error_summary()))
    }

    fn part_kinds(&self) -> &'static [Resource] {
        &[CONFIG_MAP, SERVICE]
    }

    fn part_label(&self) -> &'static str {
        CREATED_LABEL
    }

    fn topology(&self) -> Topology {
        Topology::Server
    }
}

impl StatusFormat for SparkConnect {
    fn statuses<'a>(&self, object: &'a JobObject, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        Box::new(std::iter::once(status::write(object, record)))
    }

    fn state_name(&self, record: &Record) -> &'static str {
        status::shown_state(record)
    }

    /// Kubeflow's operator gives a server no events for its states.
    fn events(&self, _: Option<&Record>, _: &Record) -> Vec<JobEvent> {
        Vec::new()
    }
}
