//! A job's row in a list.

use std::collections::BTreeMap;

use firesteel_api::annotations::TICK;
use firesteel_api::kueue::QUEUE_LABEL;
use firesteel_lifecycle::{Cause, Entry, Phase, Record, State, Symptom};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::attempt::{AttemptSummary, Lack};
use crate::status::JobStatus;
use crate::{Attention, BriefPod, Concerns, JobView, Kind, Observed, Timetable};

/// A job's summary. `list -o json` prints its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub api: &'static str,
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub labels: BTreeMap<String, String>,
    pub status: JobStatus,
    /// The state by the name that the job's own API gives it.
    pub state: Option<&'static str>,
    pub message: String,
    /// What holds the job up, if it needs a person.
    pub attention: Option<Attention>,
    /// Why the latest attempt to have ended failed, in a few words.
    pub cause: Option<String>,
    pub application_id: Option<String>,
    /// The row was read from the archive, and not from the cluster.
    pub archived: bool,
    pub attempts: Option<i64>,
    pub executors: Option<Executors>,
    pub queue: Option<String>,
    pub schedule: Option<Box<Timetable>>,
    pub created: Timestamp,
    /// `waiting_since` and the three times after it belong to the latest attempt.
    pub waiting_since: Timestamp,
    pub driver_created: Option<Timestamp>,
    pub running_since: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// Only the driver pod could have said when Spark started, and it is not at hand.
    pub start_unknown: bool,
    /// The tick that a schedule's run stands for.
    #[serde(skip)]
    pub tick: Option<Timestamp>,
}

/// The counts of a job's executors, or of a cluster's workers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Executors {
    pub running: usize,
    pub total: usize,
}

impl Overview {
    /// Summarizes a job. `pods` are those with the job's label, or `None` if they may not be read.
    pub fn new(job: &JobView, pods: Option<&[&BriefPod]>) -> Self {
        let (meta, status) = (job.meta(), job.status());
        let record = job.record().filter(|_| !job.is_superseded());
        let entered = |is_it: fn(State) -> bool| Some(record?.history().find(|entry| is_it(entry.state))?.at);
        let driver_created = entered(|state| matches!(state.phase(), Phase::Starting | Phase::Running));
        let driver = pods.into_iter().flatten().find(|pod| pod.driver_of.as_ref() == Some(&meta.uid));
        let ran = entered(|state| state.phase() == Phase::Running);
        let ended = entered(|state| matches!(state.phase(), Phase::Stopping | Phase::Suspended));
        let count = |is_counted: fn(&BriefPod) -> bool| {
            pods.into_iter().flatten().filter(|pod| pod.is_worker && is_counted(pod)).count()
        };
        let is_up = matches!(status, JobStatus::Starting | JobStatus::Running);
        let waited = record.filter(|record| record.attempt.id > 0).and_then(|_| entered(|_| true));
        Self {
            api: job.kind.api_name(),
            kind: job.kind.noun(),
            namespace: meta.namespace.clone(),
            name: meta.name.clone(),
            uid: meta.uid.clone(),
            labels: job.labels.clone(),
            state: job.kind.api().state_name(&job.object),
            message: job.redacted(&message(job)),
            attention: None,
            cause: job.last_outcome().filter(|outcome| outcome.state.is_failure()).and_then(brief_cause),
            application_id: record.and_then(|record| record.launched.app_id.clone()),
            archived: false,
            attempts: job.kind.is_application().then(|| record.map_or(0, |record| attempts(job.kind, record))),
            executors: pods
                .filter(|_| is_up)
                .map(|_| Executors { running: count(|pod| pod.is_running), total: count(|pod| pod.is_live) }),
            queue: job.labels.get(QUEUE_LABEL).cloned(),
            schedule: job.timetable.clone(),
            created: meta.created,
            waiting_since: waited.unwrap_or(meta.created),
            // Kubeflow's status does not say when Spark started, so that time comes from the driver pod.
            running_since: match job.kind {
                Kind::KubeflowApplication => driver_created.and(driver.and_then(|driver| driver.started)).or(ran),
                _ => ran,
            },
            start_unknown: job.kind == Kind::KubeflowApplication
                && driver.is_none()
                && driver_created.and(ended).is_some()
                && !job.last_outcome().is_some_and(came_before_spark),
            ended,
            tick: job.object.annotations.iter().find(|(key, _)| key == TICK).and_then(|(_, tick)| tick.parse().ok()),
            driver_created,
            status,
        }
    }

    /// Like [`Self::new`], and also says whether the job needs attention at this time.
    pub fn at(job: &JobView, observed: Observed, now: Timestamp) -> Self {
        let mut overview = Self::new(job, observed.pods);
        if let Some((count, wanted)) = overview.executors.as_mut().zip(observed.wanted_workers()) {
            count.total = count.total.max(wanted);
        }
        Self { attention: Concerns::of(job, observed).at(now), ..overview }
    }

    /// Summarizes a job by one of its attempts in the archive.
    pub fn of_attempt(attempt: &AttemptSummary) -> Self {
        Self {
            status: attempt.outcome.into(),
            state: None,
            message: attempt.message.clone(),
            archived: true,
            attempts: Some(attempt.attempt),
            running_since: attempt.running,
            ended: Some(attempt.ended),
            start_unknown: attempt.running.is_none() && attempt.lacks.contains(&Lack::Driver),
            tick: attempt.tick,
            ..Self::new(&JobView::of_attempt(attempt), None)
        }
    }

    /// Shows on a schedule's row that its latest runs have failed, if they have.
    pub fn with_runs(mut self, runs: &[Self]) -> Self {
        let failed = failed_in_a_row(runs);
        if let Some(latest) = failed.first().filter(|_| self.status == JobStatus::Scheduled) {
            self.message = format!("{} {} {}", runs_failed(&failed), latest.message, self.message);
            (self.status, self.cause) = (JobStatus::Failing, latest.cause.clone());
        }
        self
    }

    /// The time from the creation of the latest driver until its end, or until `now`.
    pub fn duration(&self, now: Timestamp) -> Option<SignedDuration> {
        Some(self.ended.unwrap_or(now).duration_since(self.driver_created?))
    }
}

/// Whether the attempt is known to have ended before Spark started.
fn came_before_spark(outcome: &Entry) -> bool {
    use Symptom::{ImagePull, MissingObject, NamedUser, Unschedulable};
    matches!(outcome.cause, Some(Cause::InitContainer | Cause::StartDeadline))
        || matches!(outcome.symptom, Some(ImagePull | MissingObject | NamedUser | Unschedulable))
}

/// How many attempts there have been. Kubeflow's API counts those since the last edit.
fn attempts(kind: Kind, record: &Record) -> i64 {
    let launches = record.launches_and_drivers().0;
    if kind == Kind::KubeflowApplication { launches } else { record.attempt.id.saturating_add(launches) }
}

/// Of a schedule's runs that have ended, those since its last success, newest first. They go by their ticks, so that a
/// back-fill's success cannot hide a later tick's failure.
pub fn failed_in_a_row(runs: &[Overview]) -> Vec<&Overview> {
    let mut ended =
        Vec::from_iter(runs.iter().filter(|run| matches!(run.status, JobStatus::Succeeded | JobStatus::Failed)));
    // Times have only whole seconds. Where they cannot tell which run is later, the failure must not be hidden.
    ended.sort_by_key(|run| {
        let times = (run.tick.unwrap_or(run.created), run.created, run.ended);
        std::cmp::Reverse((times, run.status == JobStatus::Failed, &run.name))
    });
    ended.into_iter().take_while(|run| run.status == JobStatus::Failed).collect()
}

/// A failure from the archive must not outlast a success that has come and gone since.
pub fn without_outdated_failures(mut runs: Vec<Overview>, last_success: Option<Timestamp>) -> Vec<Overview> {
    if runs.iter().all(|run| run.status != JobStatus::Succeeded || run.ended < last_success) {
        runs.retain(|run| !run.archived || run.status != JobStatus::Failed || run.ended >= last_success);
    }
    runs
}

pub(crate) fn runs_failed(failed: &[&Overview]) -> String {
    match failed {
        [] => String::new(),
        [only] => format!("Its last run, {}, failed.", only.name),
        [latest, ..] => format!("Its last {} runs failed, most recently {}.", failed.len(), latest.name),
    }
}

fn brief_cause(outcome: &Entry) -> Option<String> {
    let diagnosis = outcome.diagnosis.as_deref().cloned().unwrap_or_default();
    let is_blamed = diagnosis.blames_exception();
    Some(match (diagnosis.exception, diagnosis.driver, diagnosis.executors) {
        (Some(class), ..) if is_blamed => {
            let place = diagnosis.file.zip(diagnosis.line).map(|(file, line)| format!(" at {file}:{line}"));
            format!("{}{}", class.rsplit('.').next()?, place.unwrap_or_default())
        }
        (_, Some(symptom), _) => format!("driver: {}", stored_name(symptom)?),
        (.., Some(symptom)) => format!("executors: {}", stored_name(symptom)?),
        _ => match (outcome.cause.filter(|cause| *cause != Cause::Unknown)?, outcome.exit_code) {
            (Cause::Exited, Some(code)) if outcome.symptom.is_none() => format!("exit code {code}"),
            (cause, _) => outcome.symptom.and_then(stored_name).or_else(|| stored_name(cause))?,
        },
    })
}

/// The name of a cause or a symptom, with spaces for its dashes.
fn stored_name(variant: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(variant).ok()?.as_str()?.replace('-', " "))
}

fn message(job: &JobView) -> String {
    if let Some(status) = job.object.job.schedule().map(|schedule| &schedule.status) {
        let next = status.next_run.filter(|_| !job.meta().is_suspended);
        let note = status.note.as_ref().map(|note| note.text.clone());
        return note.or(next.map(|at| format!("The next run is due at {at}."))).unwrap_or_default();
    }
    let Some(record) = job.record().filter(|_| !job.is_superseded()) else { return String::new() };
    job.telling_note().map_or_else(|| &job.last_outcome().unwrap_or(&record.current).message, |note| &note.text).clone()
}

/// Formats a duration with two units at most, as in `45s`, `3m20s` and `2d4h`.
pub fn span(duration: SignedDuration) -> String {
    let seconds = duration.as_secs().max(0);
    let two = |size: i64, unit: char, part_size: i64, part_unit: char| match seconds % size / part_size {
        0 => format!("{}{unit}", seconds / size),
        part => format!("{}{unit}{part}{part_unit}", seconds / size),
    };
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => two(60, 'm', 1, 's'),
        3600..86_400 => two(3600, 'h', 60, 'm'),
        _ => two(86_400, 'd', 3600, 'h'),
    }
}
