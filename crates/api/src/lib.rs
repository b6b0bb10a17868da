//! The custom resources, and their translation to and from the one model of a job.

pub mod annotations;
pub mod apache;
mod common;
pub mod convert;
pub mod kubeflow;
pub mod kueue;
pub mod launch;
pub mod measure;
pub mod mend;
mod message;
pub mod part;
mod schema;
mod selector;
mod site_conf;

use firesteel_lifecycle::pod::{Metadata, OwnerReference, Pod};
use firesteel_lifecycle::{Form, Job, Logbook, Record, Refusal, Run};
use firesteel_spark::redact::Redactor;
use firesteel_spark::{Findings, Shallow};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub use common::{RESTORE_LABELS, STATUS_LIMIT};
use kueue::{Admission, Queueing};
pub use launch::{Companion, Launch, LaunchSettings};
use measure::{Family, Measure};
pub use selector::Selector;
pub use site_conf::SiteConf;

pub static JOB_APIS: [&dyn JobApi; 5] =
    [&apache::APPLICATION, &apache::CLUSTER, &kubeflow::APPLICATION, &kubeflow::SCHEDULE, &kubeflow::CONNECT];

/// A kind of object in the Kubernetes API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

pub const fn resource(api_version: &'static str, kind: &'static str, plural: &'static str) -> Resource {
    Resource { api_version, kind, plural }
}

impl Resource {
    pub fn group(&self) -> &'static str {
        group_of(self.api_version)
    }

    /// Whether an object of any version of this group is of this kind.
    pub fn describes(&self, api_version: &str, kind: &str) -> bool {
        kind == self.kind && group_of(api_version) == self.group()
    }

    pub fn is_target_of(&self, owner: &OwnerReference) -> bool {
        self.describes(&owner.api_version, &owner.kind)
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// A custom resource with its spec and status unread, so that a bad one spoils nothing else.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct RawObject {
    pub metadata: Metadata,
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
}

impl RawObject {
    /// The size of what a user writes in it.
    pub fn bytes(&self) -> usize {
        /// For quotes and commas.
        const AROUND_AN_ENTRY: usize = 6;
        let Metadata { labels, annotations, finalizers, .. } = &self.metadata;
        let entries = labels.iter().chain(annotations).map(|(key, value)| key.len() + value.len());
        let metadata = entries.chain(finalizers.iter().map(String::len)).map(|bytes| bytes + AROUND_AN_ENTRY);
        metadata.sum::<usize>() + self.spec.as_ref().map_or(0, |spec| spec.get().len())
    }
}

/// An object that a watch can resume from.
pub trait Versioned {
    /// Its resource version, or 0.
    fn version(&self) -> u64;
}

impl Versioned for RawObject {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Versioned for Pod {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Versioned for Shallow {
    fn version(&self) -> u64 {
        self.0.version()
    }
}

impl Versioned for Value {
    fn version(&self) -> u64 {
        self["metadata"]["resourceVersion"].as_str().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

/// A job of any kind, with what is needed to launch it.
#[derive(Clone, Debug)]
pub struct Application {
    pub namespace: String,
    pub name: String,
    pub finalizers: Vec<String>,
    /// Those under [`annotations::PREFIX`].
    pub annotations: Vec<(String, String)>,
    /// Empty unless the API passes them on.
    pub labels: Vec<(String, String)>,
    pub queueing: Option<Box<Queueing>>,
    /// Dropped once no attempt can follow.
    pub spec: Option<Box<RawValue>>,
    /// What a server's spec calls its Service.
    pub service_name: Option<String>,
    pub is_abridged: bool,
    pub job: Job,
}

impl Application {
    /// Drops what only a launch needs, or the removal of a finalizer.
    pub fn abridge(&mut self) {
        const ANNOTATIONS: usize = 16;
        const ANNOTATION_BYTES: usize = 512;
        (self.spec, self.labels, self.finalizers, self.is_abridged) = (None, Vec::new(), Vec::new(), true);
        self.queueing.iter_mut().for_each(|queueing| queueing.abridge());
        let is_short = |(key, value): &(String, String)| key.len() + value.len() <= ANNOTATION_BYTES;
        self.annotations = self.annotations.iter().filter(|one| is_short(one)).take(ANNOTATIONS).cloned().collect();
    }

    /// Null if it has none, or one that is past a limit.
    pub fn parsed_spec(&self) -> Value {
        self.spec.as_deref().and_then(|spec| common::parse(spec).ok()).unwrap_or_default()
    }
}

/// An event, and unless it is of an executor also a line of the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Announcement {
    pub reason: &'static str,
    pub is_warning: bool,
    pub is_routine: bool,
    pub message: String,
}

/// A companion that now exists.
#[derive(Clone, Debug)]
pub struct Made {
    pub resource: Resource,
    pub name: String,
    pub uid: String,
    /// The cluster IP of a Service.
    pub address: Option<String>,
}

/// One API's way of describing a job. What has a default concerns only some forms of job.
pub trait JobApi: Send + Sync {
    fn resource(&self) -> Resource;

    fn form(&self) -> Form;

    /// The versions that are served, all with one schema.
    fn versions(&self) -> &'static [&'static str];

    fn definition(&self) -> Value;

    /// The label that ties pods and parts to their job. Its value is [`launch::job_label_value`].
    fn job_label(&self) -> &'static str;

    /// The `source.component` of events.
    fn event_source(&self) -> &'static str;

    fn read(&self, object: RawObject, settings: &LaunchSettings) -> Application;

    /// The state as its status shows it, if it has one.
    fn state_name(&self, application: &Application) -> Option<&'static str>;

    /// The objects of one attempt, or of the tick at that many seconds. Every error and warning is
    /// also added to `findings`, with the job's secrets cut out.
    fn prepare(
        &self,
        application: &Application,
        attempt: i64,
        admission: Admission,
        settings: &LaunchSettings,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal> {
        let launch = self.build(application, attempt, admission, settings, findings);
        if findings.iter().next().is_some() {
            Redactor::of(&application.parsed_spec()).and_conf(&settings.site.defaults).clean_findings(findings);
        }
        launch.map_err(|refusal| match refusal {
            Refusal::InvalidSpec(_) => Refusal::InvalidSpec(findings.error_summary()),
            Refusal::Unlaunchable(_) => Refusal::Unlaunchable(findings.error_summary()),
            other => other,
        })
    }

    /// The part of [`Self::prepare`] that differs between the kinds.
    fn build(
        &self,
        application: &Application,
        attempt: i64,
        admission: Admission,
        settings: &LaunchSettings,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal>;

    /// The finalizer that this API's own operator leaves on jobs.
    fn inherited_finalizer(&self) -> Option<&'static str> {
        None
    }

    fn reruns_on_edit(&self) -> bool {
        false
    }

    /// The forms of the status, best first. A CRD that refuses one may take the next.
    fn statuses<'a>(&'a self, _: &'a Application, _: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a> {
        Box::new(std::iter::empty())
    }

    /// What is news in `record`, beside the one that the application has.
    fn announcements(&self, _: &Application, _record: &Record) -> Vec<Announcement> {
        Vec::new()
    }

    fn metric_families(&self, _: &LaunchSettings) -> Vec<Family> {
        Vec::new()
    }

    /// What `record` adds to those metrics, beside the one that the application has.
    fn measures(&self, _: &Application, _record: &Record) -> Vec<Measure> {
        Vec::new()
    }

    /// The job's share of their gauges.
    fn levels(&self, _: &Application) -> Vec<Measure> {
        Vec::new()
    }

    /// The status with which this API's own operator can go on, unless it can with this one.
    fn handed_back(&self, _status: &Value, _driver: Option<&Metadata>) -> Option<Value> {
        None
    }

    /// What the status will say of a driver, from what [`Launch::summary`] planned.
    fn complete_summary(&self, planned: Value, _: &[Made]) -> Value {
        planned
    }

    /// Pods aside.
    fn part_kinds(&self) -> &'static [Resource] {
        &[]
    }

    /// The label that tells a job's parts from what its users have labelled alike.
    fn part_label(&self) -> Option<&'static str> {
        None
    }

    /// The `spark-role` of a pod that is itself a part.
    fn server_role(&self) -> Option<&'static str> {
        None
    }

    /// What a schedule's runs are.
    fn run_api(&self) -> Option<&'static dyn JobApi> {
        None
    }

    /// How a part that is a run stands.
    fn read_run(&self, _: &RawObject) -> Option<Run> {
        None
    }

    fn logbook_status(&self, _: &Logbook) -> Value {
        Value::Null
    }
}
