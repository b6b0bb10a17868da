//! All that has been read about one job.

use firesteel_lifecycle::{Application, Phase, RestartWhen, Retain};
use firesteel_objects::{Event, Pod, Shallow};
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::attempt::{AttemptRecord, AttemptSummary, short_uid};
use crate::attention::{Observed, Obstacles};
use crate::edit::Editor;
use crate::gap::{Gap, Section};
use crate::hints::Hints;
use crate::job_view::JobView;
use crate::kind::Kind;
use crate::overview::Overview;
use crate::pods::{BriefPod, BriefSet};
use crate::spec::Manifest;

pub struct JobDetails {
    pub job: JobView,
    /// The job as the API server gave it.
    pub json: Value,
    /// The pods with the job's label, or `None` if they may not be read.
    pub pods: Option<Vec<Pod>>,
    /// The StatefulSets of a cluster.
    pub sets: Vec<BriefSet>,
    /// The events of the job, and of its pods and StatefulSets that have not started.
    pub events: Vec<Event>,
    /// The end of the log of [`Self::lead`].
    pub log: Option<Vec<String>>,
    /// Whether [`Self::driver_account`] may create pods, or `None` if we could not ask the API server.
    pub may_create_pods: Option<bool>,
    /// What could not be read, and why.
    pub gaps: Vec<Gap>,
    pub hints: Hints,
    pub now: Timestamp,
    pub archived: Archived,
    /// `job` shows an attempt that another has followed, or whose job is gone.
    pub is_past: bool,
    pub runs: Runs,
    /// The job is explained as a run of a schedule, so it is the schedule's template that needs changing.
    pub is_run: bool,
    /// The address of a Spark History Server.
    pub history_url: Option<String>,
}

/// What the archive has of a job.
#[derive(Default)]
pub struct Archived {
    /// There is an archive to look in.
    pub is_known: bool,
    /// The record of the attempt that is being explained.
    pub record: Option<Box<AttemptRecord>>,
    /// The job's attempts, oldest first.
    pub attempts: Vec<AttemptSummary>,
    /// The latest attempt of each other job of the same name.
    pub namesakes: Vec<AttemptSummary>,
    /// The job is not in the cluster.
    pub job_is_gone: bool,
}

/// A schedule's runs.
#[derive(Default)]
pub struct Runs {
    /// The newest run comes first.
    pub all: Vec<Overview>,
    /// The latest run to have ended, if that failed.
    pub last_failure: Option<Box<JobDetails>>,
}

impl JobDetails {
    pub fn new(kind: Kind, json: Value, now: Timestamp) -> Self {
        Self::of_view(JobView::of_value(kind, &json), json, now)
    }

    /// The details of an attempt in the archive, as yet without its log.
    pub fn of_record(record: AttemptRecord, now: Timestamp) -> Self {
        let spec = record.spec.as_deref().and_then(|spec| serde_json::from_str(spec).ok());
        let json = json!({"spec": spec.map(|Shallow(spec)| spec)});
        let details = Self::of_past(JobView::of_attempt(&record.summary), json, now);
        Self { archived: Archived { is_known: true, record: Some(Box::new(record)), ..Archived::default() }, ..details }
    }

    /// The details of an attempt that has no pods left.
    pub fn of_past(job: JobView, json: Value, now: Timestamp) -> Self {
        Self { pods: Some(Vec::new()), is_past: true, ..Self::of_view(job, json, now) }
    }

    fn of_view(job: JobView, json: Value, now: Timestamp) -> Self {
        let (pods, sets, events, log, may_create_pods, gaps, hints) = Default::default();
        let (archived, is_past, runs, is_run, history_url) = Default::default();
        Self {
            job,
            json,
            pods,
            sets,
            events,
            log,
            may_create_pods,
            gaps,
            hints,
            now,
            archived,
            is_past,
            runs,
            is_run,
            history_url,
        }
    }

    pub fn overview(&self) -> Overview {
        if let Some(record) = self.archived.record.as_ref().filter(|_| self.is_past) {
            return Overview::of_attempt(&record.summary);
        }
        let briefs = Vec::from_iter(self.pods().map(BriefPod::from));
        let briefs = self.pods.as_ref().map(|_| Vec::from_iter(&briefs));
        let obstacles = self.gaps.iter().all(|gap| gap.section != Section::Events).then(|| Obstacles::of(&self.events));
        let observed = Observed { pods: briefs.as_deref(), sets: &self.sets, obstacles: obstacles.as_ref() };
        let mut overview = Overview::at(&self.job, observed, self.now).with_runs(&self.runs.all);
        if let Some(record) = self.archived.record.as_ref().filter(|_| overview.start_unknown) {
            (overview.running_since, overview.start_unknown) = (record.summary.running, false);
        }
        if self.is_past { Overview { state: None, attention: None, ..overview } } else { overview }
    }

    /// What cuts the job's secrets out of its messages and logs.
    pub fn secrets(&self) -> Redactor {
        Redactor::of(self.manifest().spec())
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().flatten()
    }

    /// The job's driver, master or server.
    pub fn lead(&self) -> Option<&Pod> {
        let is_own = |pod: &&Pod| !self.job.kind.is_application() || pod.metadata.is_owned_by(&self.job.meta().uid);
        self.pods().filter(|pod| !pod.is_worker()).find(is_own)
    }

    /// The account with which the driver makes executors, if it makes any. Where the spec names none, only the pod
    /// can tell, since the site's defaults may name one.
    pub fn driver_account(&self) -> Option<&str> {
        if !self.job.kind.is_application() || self.manifest().has_other_master() {
            return None;
        }
        let of_pod = self.lead().map(|driver| &*driver.spec.service_account_name).filter(|name| !name.is_empty());
        of_pod.or(self.manifest().driver_account())
    }

    pub(crate) fn phase(&self) -> Option<Phase> {
        Some(self.job.record()?.state().phase())
    }

    pub(crate) fn manifest(&self) -> Manifest<'_> {
        Manifest(&self.json)
    }

    pub(crate) fn editor(&self) -> Editor<'_> {
        self.job.editor(&self.json["spec"])
    }

    /// A command line for this job, in backquotes.
    pub(crate) fn command(&self, command: &str) -> String {
        let attempt = self.job.attempt().filter(|_| self.is_past).map(|number| format!(" --attempt {number}"));
        let uid = self.archived.job_is_gone.then(|| format!(" --uid {}", short_uid(&self.job.meta().uid)));
        let choice = String::from_iter(attempt.into_iter().chain(uid).filter(|_| Hints::looks(command)));
        format!("`{}{choice}`", self.hints.for_job(command, &self.job))
    }

    /// Says how the log of a driver that is gone could have been kept.
    pub fn way_to_keep_logs(&self) -> String {
        let never_restarts = |job: &Application| job.policy.restart.when == RestartWhen::Never;
        // The retain policy has no effect on a job that may be restarted.
        let may_retain = self.job.kind == Kind::ApacheApplication
            && !self.is_past
            && self.job.application().is_some_and(|job| never_restarts(job) && job.policy.retain == Retain::Never);
        let retain =
            " Or set spec.applicationTolerations.resourceRetainPolicy to OnFailure, which keeps a failed driver.";
        let archive = match self.archived.is_known {
            true => "The archive has no log of it. Check that it is the operator's archive, and the operator's alerts.",
            false => "An operator with --archive keeps every log. Give this command the same flag to read them.",
        };
        format!("{archive}{}", if may_retain { retain } else { "" })
    }

    /// A sentence on how to run the job once more.
    pub(crate) fn way_to_rerun(&self) -> String {
        match self.archived.job_is_gone {
            true => "To run it again, apply its manifest.".to_owned(),
            false => format!("To run it again, use {}.", self.command("rerun")),
        }
    }
}
