//! What the operator and the commands need from each kind of job: a few names, and one small trait for its [`Form`].

use firesteel_lifecycle::{Application, JobIdentity, RaisedMemory, Record, Refusal, Run, ScheduleStatus};
use firesteel_objects::{Findings, Metadata, RawObject, Resource};
use jiff::Timestamp;
use serde_json::Value;

use crate::job_label_value;
use crate::kueue::{Admission, workload_name};
use crate::launch::Launch;
use crate::measure::InheritedMetrics;
use crate::object::JobObject;
use crate::part::Parts;
use crate::review::Review;
use crate::settings::LaunchSettings;

/// One of the five custom resources.
pub struct JobApi {
    pub resource: Resource,
    /// The versions that are served, all with one schema.
    pub versions: &'static [&'static str],
    /// The label that ties pods and parts to their job. Its value is [`job_label_value`].
    pub job_label: &'static str,
    /// The `source.component` of the Events about these jobs.
    pub event_source: &'static str,
    /// The finalizer that upstream's operator leaves on jobs of this kind.
    pub inherited_finalizer: Option<&'static str>,
    /// Whether a job of this kind can wait for Kueue.
    pub is_queueable: bool,
    /// Builds the CustomResourceDefinition.
    pub definition: fn() -> Value,
    /// Reads an object, and uses defaults for whatever is invalid. Building its objects later reports those errors.
    pub read: fn(RawObject, &LaunchSettings) -> JobObject,
    pub form: Form,
}

/// Whether a kind runs to an end, runs until it is deleted, or starts other jobs.
#[derive(Clone, Copy)]
pub enum Form {
    Application(&'static dyn ApplicationApi),
    Service(&'static dyn ServiceApi),
    Schedule(&'static dyn ScheduleApi),
}

/// A job whose every attempt has one driver.
pub trait ApplicationApi: StatusFormat {
    /// Builds the driver of an attempt, and its companions.
    fn launch(
        &self,
        context: Context,
        attempt: NextAttempt,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Result<Launch, Refusal>;

    fn reruns_on_edit(&self) -> bool;

    fn inherited_metrics(&self) -> Option<&'static dyn InheritedMetrics>;
}

/// A long-running service, whose parts are kept as its spec says.
pub trait ServiceApi: StatusFormat {
    fn parts(&self, context: Context, review: &mut Review, findings: &mut Findings) -> Result<Parts, Refusal>;

    /// The kinds of the service's parts, other than pods.
    fn part_kinds(&self) -> &'static [Resource];

    /// The label that tells the service's parts from objects to which a user has given the job's label.
    fn part_label(&self) -> &'static str;

    fn topology(&self) -> Topology;
}

/// A job that starts other jobs, its runs, at set times.
pub trait ScheduleApi: Sync {
    /// The kind of the schedule's runs.
    fn run_api(&self) -> &'static JobApi;

    /// Builds the run for a tick. The name comes from the tick, so a repeated request cannot create a second run.
    fn run(
        &self,
        context: Context,
        tick: Timestamp,
        review: &mut Review,
        findings: &mut Findings,
    ) -> Result<Value, Refusal>;

    fn read_run(&self, run: &RawObject) -> Run;

    fn status(&self, status: &ScheduleStatus) -> Value;

    /// The state as the status shows it, or `None` until the spec has been checked.
    fn state_name(&self, status: &ScheduleStatus) -> Option<&'static str>;
}

/// How the record of an application or a service is shown.
pub trait StatusFormat: Sync {
    /// The record as a status, with the fullest form first. A CRD that refuses one form may accept the next.
    fn statuses<'a>(&self, object: &'a JobObject, record: &'a Record) -> Box<dyn Iterator<Item = Value> + Send + 'a>;

    fn state_name(&self, record: &Record) -> &'static str;

    /// The events for what `record` adds to `before`.
    fn events(&self, before: Option<&Record>, record: &Record) -> Vec<JobEvent>;
}

/// Which pods a long-running service has, and what creates them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// StatefulSets make a master and its workers.
    Standalone,
    /// The server's pod is itself a part, and it makes its executors.
    Server,
}

/// A Kubernetes Event about a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobEvent {
    pub reason: &'static str,
    pub is_warning: bool,
    /// A routine event, such as an executor's, gets no line in the operator's log.
    pub is_routine: bool,
    /// The event has been published before, and only its message is new.
    pub is_amendment: bool,
    pub message: String,
}

/// All that a job's objects are built from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub api: &'a JobApi,
    pub object: &'a JobObject,
    pub admission: Admission<'a>,
    pub settings: &'a LaunchSettings,
}

/// The attempt that a driver is built for.
#[derive(Clone, Copy)]
pub struct NextAttempt<'a> {
    pub job: &'a Application,
    pub id: i64,
    pub memory: RaisedMemory,
}

impl JobApi {
    pub fn definition(&self) -> Value {
        (self.definition)()
    }

    pub fn read(&self, object: RawObject, settings: &LaunchSettings) -> JobObject {
        (self.read)(object, settings)
    }

    pub fn application(&self) -> Option<&'static dyn ApplicationApi> {
        match self.form {
            Form::Application(api) => Some(api),
            _ => None,
        }
    }

    /// A schedule keeps no record, and so has no such format.
    pub fn status_format(&self) -> Option<&'static dyn StatusFormat> {
        match self.form {
            Form::Application(api) => Some(api),
            Form::Service(api) => Some(api),
            Form::Schedule(_) => None,
        }
    }

    /// The job's state as its status shows it, if it has a status.
    pub fn state_name(&self, object: &JobObject) -> Option<&'static str> {
        match self.form {
            Form::Schedule(api) => api.state_name(&object.job.schedule()?.status),
            _ => Some(self.status_format()?.state_name(object.job.record()?)),
        }
    }

    /// The label value of the job that a Workload is for. Kueue copies labels to the Workloads that it creates for
    /// other objects, so the Workload's name must match too.
    pub fn job_of_workload<'a>(&self, workload: &'a Metadata) -> Option<&'a String> {
        workload.labels.get(self.job_label).filter(|job| workload.name == workload_name(self.resource, job))
    }

    pub fn identity<'a>(&self, object: &'a JobObject) -> JobIdentity<'a> {
        JobIdentity {
            kind: self.resource,
            name: object.name(),
            uid: object.uid(),
            label: (self.job_label, job_label_value(object.name())),
            is_restored: object.job.meta().is_restored,
        }
    }
}
