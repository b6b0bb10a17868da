//! All that has been read about one job.

use firesteel_lifecycle::Phase;
use firesteel_objects::{Event, Pod};
use jiff::Timestamp;
use serde_json::Value;

use crate::hints::Hints;
use crate::job_view::JobView;
use crate::kind::Kind;
use crate::spec::Manifest;

pub struct JobDetails {
    pub job: JobView,
    /// The job as the API server gave it.
    pub json: Value,
    /// The pods with the job's label, or `None` if they may not be read.
    pub pods: Option<Vec<Pod>>,
    /// The events of the job, and of its pods and StatefulSets that have not started.
    pub events: Vec<Event>,
    /// The end of the log of [`Self::lead`].
    pub log: Option<Vec<String>>,
    /// Whether [`Self::driver_account`] may create pods, or `None` if we could not ask the API server.
    pub may_create_pods: Option<bool>,
    /// What could not be read, and why.
    pub gaps: Vec<String>,
    pub hints: Hints,
    pub now: Timestamp,
}

impl JobDetails {
    pub fn new(kind: Kind, json: Value, now: Timestamp) -> Self {
        let (pods, events, log, may_create_pods, gaps, hints) = Default::default();
        Self { job: JobView::of_value(kind, &json), json, pods, events, log, may_create_pods, gaps, hints, now }
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().flatten()
    }

    /// The job's driver, master or server.
    pub fn lead(&self) -> Option<&Pod> {
        let is_own = |pod: &&Pod| !self.job.kind.is_application() || pod.metadata.is_owned_by(&self.job.meta().uid);
        self.pods().filter(|pod| !pod.is_worker()).find(is_own)
    }

    /// The account with which the driver makes executors, if it makes any.
    pub fn driver_account(&self) -> Option<&str> {
        if !self.job.kind.is_application() || self.manifest().has_other_master() {
            return None;
        }
        let of_pod = self.lead().map(|driver| &*driver.spec.service_account_name).filter(|name| !name.is_empty());
        of_pod.or(self.manifest().driver_account()).or(Some("default"))
    }

    pub(crate) fn phase(&self) -> Option<Phase> {
        Some(self.job.record()?.state().phase())
    }

    pub(crate) fn manifest(&self) -> Manifest<'_> {
        Manifest(&self.json)
    }

    /// A command line for this job, in backquotes.
    pub(crate) fn command(&self, command: &str) -> String {
        format!("`{}`", self.hints.for_job(command, &self.job))
    }
}
