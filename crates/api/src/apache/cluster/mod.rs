//! SparkCluster.

mod pod_checks;
mod prepare;
mod scrapers;
mod spec;

use firesteel_lifecycle::{Job, Record, Refusal, Service, ServicePolicy};
use firesteel_objects::resource::resource;
use firesteel_objects::{Findings, RawObject, Resource};
use serde_json::Value;

use super::status::{self, Kind};
use super::{common, definition, events};
use crate::job_api::{ServiceApi, Topology};
use crate::part::{CLUSTER_PARTS, Parts};
use crate::schema::structural;
use crate::{Context, Form, JobApi, JobEvent, JobObject, LaunchSettings, Review, StatusFormat};

pub static CLUSTER: JobApi = JobApi {
    resource: resource("spark.apache.org/v1", "SparkCluster", "sparkclusters"),
    versions: &common::VERSIONS,
    job_label: "spark.operator/spark-cluster-name",
    event_source: common::EVENT_SOURCE,
    inherited_finalizer: Some("sparkclusters.spark.apache.org/finalizer"),
    is_queueable: true,
    definition,
    read,
    form: Form::Service(&SparkCluster),
};

struct SparkCluster;

fn definition() -> Value {
    let description = "A standalone Spark master and its workers, kept running until they are suspended or deleted.";
    definition::of(CLUSTER.resource, Kind::Cluster, "sparkcluster", description, structural::<spec::Spec>())
}

fn read(object: RawObject, _: &LaunchSettings) -> JobObject {
    common::read(&CLUSTER, object, |_, _, meta, stored| {
        let policy = ServicePolicy::default();
        Job::Service(Service { meta, policy, record: stored.record, record_was_trimmed: stored.was_trimmed })
    })
}

impl ServiceApi for SparkCluster {
    fn parts(&self, context: Context, review: &mut Review, findings: &mut Findings) -> Result<Parts, Refusal> {
        prepare::parts(context, review, findings)
    }

    fn part_kinds(&self) -> &'static [Resource] {
        &CLUSTER_PARTS
    }

    fn part_label(&self) -> &'static str {
        common::OPERATOR_LABEL
    }

    fn topology(&self) -> Topology {
        Topology::Standalone
    }
}

impl StatusFormat for SparkCluster {
    fn statuses<'a>(&self, _: &'a JobObject, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        common::statuses(Kind::Cluster, record)
    }

    fn state_name(&self, record: &Record) -> &'static str {
        status::state_name(record.state())
    }

    fn events(&self, before: Option<&Record>, record: &Record) -> Vec<JobEvent> {
        events::between(before, record)
    }
}
