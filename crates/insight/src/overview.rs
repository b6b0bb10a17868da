//! How a job stands, in the same few words for every kind.

use std::collections::BTreeMap;

use firesteel_api::kueue::QUEUE_LABEL;
use firesteel_lifecycle::{Cause, Phase, Record, State, SuspendReason};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::{BriefPod, Kind, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Standing {
    Pending,
    Queued,
    Suspended,
    Starting,
    Running,
    Retrying,
    Succeeded,
    Failed,
    Killed,
    Scheduled,
    Unknown,
}

/// Its JSON is what `list -o json` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub api: &'static str,
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub labels: BTreeMap<String, String>,
    pub status: Standing,
    /// The API's own word.
    pub state: Option<&'static str>,
    pub message: String,
    pub attempts: Option<i64>,
    pub executors: Option<Executors>,
    pub queue: Option<String>,
    pub created: Timestamp,
    /// This and the next three are of the latest attempt.
    pub waiting_since: Timestamp,
    pub driver_created: Option<Timestamp>,
    pub running_since: Option<Timestamp>,
    pub ended: Option<Timestamp>,
}

/// Or workers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Executors {
    pub running: usize,
    pub total: usize,
}

impl Standing {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Killed)
    }

    pub fn of(subject: &Subject) -> Self {
        let job = subject.job();
        match (&job.schedule, subject.record()) {
            _ if job.record_is_unreadable => Self::Unknown,
            (Some(_), _) if job.is_suspended => Self::Suspended,
            (Some(schedule), _) => match schedule.logbook.is_valid {
                Some(true) => Self::Scheduled,
                Some(false) => Self::Failed,
                None => Self::Pending,
            },
            (None, Some(record)) if !subject.is_superseded() => Self::of_record(subject, record),
            (None, _) => Self::Pending,
        }
    }

    fn of_record(subject: &Subject, record: &Record) -> Self {
        let (job, reason) = (subject.job(), record.current.suspend_reason);
        match record.state().phase() {
            Phase::Initial | Phase::Suspended if job.is_suspended => Self::Suspended,
            Phase::Initial | Phase::Suspended if record.is_queued() => Self::Queued,
            Phase::Suspended if reason == Some(SuspendReason::LostQuota) => Self::Queued,
            Phase::Initial if record.state() == State::ScheduledToRestart => Self::Retrying,
            Phase::Initial | Phase::Suspended => Self::Pending,
            Phase::Running if record.census.as_ref().is_none_or(|census| census.lead_is_ready) => Self::Running,
            Phase::Starting | Phase::Running => Self::Starting,
            Phase::Stopping if job.restart_due().is_some() => Self::Retrying,
            Phase::Stopping | Phase::Retained | Phase::Released => match record.outcome() {
                Some(outcome) if outcome.state == State::Succeeded => Self::Succeeded,
                Some(outcome) if outcome.cause == Some(Cause::Killed) => Self::Killed,
                Some(_) => Self::Failed,
                None => Self::Unknown,
            },
        }
    }
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

impl Overview {
    /// `pods` are those with the job's label, unless they may not be read.
    pub fn new(subject: &Subject, pods: Option<&[&BriefPod]>) -> Self {
        let (application, status) = (&subject.application, Standing::of(subject));
        let record = subject.record().filter(|_| !subject.is_superseded());
        let entered = |is_it: fn(State) -> bool| Some(record?.history().find(|entry| is_it(entry.state))?.at);
        let driver_created = entered(|state| matches!(state.phase(), Phase::Starting | Phase::Running));
        let driver = pods.into_iter().flatten().find(|pod| pod.driver_of.as_ref() == Some(&application.job.uid));
        let ran = entered(|state| state.phase() == Phase::Running);
        let count = |is_counted: fn(&BriefPod) -> bool| {
            pods.into_iter().flatten().filter(|pod| pod.is_worker && is_counted(pod)).count()
        };
        let is_up = matches!(status, Standing::Starting | Standing::Running);
        let waited = record.filter(|record| record.attempt.id > 0).and_then(|_| entered(|_| true));
        Self {
            api: subject.kind.api_name(),
            kind: subject.kind.noun(),
            namespace: application.namespace.clone(),
            name: application.name.clone(),
            uid: application.job.uid.clone(),
            labels: subject.labels.clone(),
            state: subject.kind.api().state_name(application),
            message: subject.secrets.iter().fold(message(subject), |message, secrets| secrets.clean(&message)),
            attempts: subject.kind.is_application().then(|| record.map_or(0, |record| attempts(subject.kind, record))),
            executors: pods
                .filter(|_| is_up)
                .map(|_| Executors { running: count(|pod| pod.is_running), total: count(|pod| pod.is_live) }),
            queue: subject.labels.get(QUEUE_LABEL).cloned(),
            created: application.job.created,
            waiting_since: waited.unwrap_or(application.job.created),
            // Kubeflow's status does not say when Spark started, and its pod does.
            running_since: match subject.kind {
                Kind::KubeflowApplication => driver_created.and(driver.and_then(|driver| driver.started)).or(ran),
                _ => ran,
            },
            ended: entered(|state| matches!(state.phase(), Phase::Stopping | Phase::Suspended)),
            driver_created,
            status,
        }
    }

    /// From the creation of the latest driver.
    pub fn duration(&self, now: Timestamp) -> Option<SignedDuration> {
        Some(self.ended.unwrap_or(now).duration_since(self.driver_created?))
    }
}

pub(crate) fn attempts(kind: Kind, record: &Record) -> i64 {
    let launches = record.launches_and_drivers().0;
    if kind == Kind::KubeflowApplication { launches } else { record.attempt.id.saturating_add(launches) }
}

fn message(subject: &Subject) -> String {
    if let Some(logbook) = subject.job().schedule.as_ref().map(|schedule| &schedule.logbook) {
        let next = logbook.next_run.filter(|_| !subject.job().is_suspended);
        let note = logbook.note.as_ref().map(|note| note.text.clone());
        return note.or(next.map(|at| format!("The next run is due at {at}."))).unwrap_or_default();
    }
    let Some(record) = subject.record().filter(|_| !subject.is_superseded()) else { return String::new() };
    record
        .note
        .as_ref()
        .map_or_else(|| &subject.last_outcome().unwrap_or(&record.current).message, |note| &note.text)
        .clone()
}

/// To two units at most, as in `45s`, `3m20s` and `2d4h`.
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
