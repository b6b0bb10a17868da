//! A job's row in a list.

use std::collections::BTreeMap;

use firesteel_api::kueue::QUEUE_LABEL;
use firesteel_lifecycle::{Phase, Record, State};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::status::JobStatus;
use crate::{BriefPod, JobView, Kind};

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
    pub attempts: Option<i64>,
    pub executors: Option<Executors>,
    pub queue: Option<String>,
    pub created: Timestamp,
    /// `waiting_since` and the three times after it belong to the latest attempt.
    pub waiting_since: Timestamp,
    pub driver_created: Option<Timestamp>,
    pub running_since: Option<Timestamp>,
    pub ended: Option<Timestamp>,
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
            message: job.secrets.iter().fold(message(job), |message, secrets| secrets.clean(&message)),
            attempts: job.kind.is_application().then(|| record.map_or(0, |record| attempts(job.kind, record))),
            executors: pods
                .filter(|_| is_up)
                .map(|_| Executors { running: count(|pod| pod.is_running), total: count(|pod| pod.is_live) }),
            queue: job.labels.get(QUEUE_LABEL).cloned(),
            created: meta.created,
            waiting_since: waited.unwrap_or(meta.created),
            // Kubeflow's status does not say when Spark started, so that time comes from the driver pod.
            running_since: match job.kind {
                Kind::KubeflowApplication => driver_created.and(driver.and_then(|driver| driver.started)).or(ran),
                _ => ran,
            },
            ended: entered(|state| matches!(state.phase(), Phase::Stopping | Phase::Suspended)),
            driver_created,
            status,
        }
    }

    /// The time from the creation of the latest driver until its end, or until `now`.
    pub fn duration(&self, now: Timestamp) -> Option<SignedDuration> {
        Some(self.ended.unwrap_or(now).duration_since(self.driver_created?))
    }
}

pub(crate) fn attempts(kind: Kind, record: &Record) -> i64 {
    let launches = record.launches_and_drivers().0;
    if kind == Kind::KubeflowApplication { launches } else { record.attempt.id.saturating_add(launches) }
}

fn message(job: &JobView) -> String {
    if let Some(status) = job.object.job.schedule().map(|schedule| &schedule.status) {
        let next = status.next_run.filter(|_| !job.meta().is_suspended);
        let note = status.note.as_ref().map(|note| note.text.clone());
        return note.or(next.map(|at| format!("The next run is due at {at}."))).unwrap_or_default();
    }
    let Some(record) = job.record().filter(|_| !job.is_superseded()) else { return String::new() };
    record
        .note
        .as_ref()
        .map_or_else(|| &job.last_outcome().unwrap_or(&record.current).message, |note| &note.text)
        .clone()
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
