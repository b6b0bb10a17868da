//! A job's status, in the same few words for every kind.

use firesteel_lifecycle::{Application, Cause, Job, Phase, Record, State, SuspendReason};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum JobStatus {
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
    /// The latest run of a schedule to have ended has failed.
    Failing,
    /// An attempt in the archive was stopped to run an edited spec.
    Superseded,
    /// The job was deleted before it had ended.
    Deleted,
    Unknown,
}

impl JobStatus {
    pub const ALL: [Self; 14] = [
        Self::Pending,
        Self::Queued,
        Self::Suspended,
        Self::Starting,
        Self::Running,
        Self::Retrying,
        Self::Succeeded,
        Self::Failed,
        Self::Killed,
        Self::Scheduled,
        Self::Failing,
        Self::Superseded,
        Self::Deleted,
        Self::Unknown,
    ];

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Killed)
    }

    pub(crate) fn of(job: &Job) -> Self {
        match (job.schedule(), job.record()) {
            _ if job.meta().status_is_unreadable => Self::Unknown,
            (Some(_), _) if job.meta().is_suspended => Self::Suspended,
            (Some(schedule), _) => match schedule.status.is_valid {
                Some(true) => Self::Scheduled,
                Some(false) => Self::Failed,
                None => Self::Pending,
            },
            (None, Some(record)) if !is_superseded(job) => Self::of_record(job, record),
            (None, _) => Self::Pending,
        }
    }

    fn of_record(job: &Job, record: &Record) -> Self {
        let reason = record.current.suspend_reason;
        match record.state().phase() {
            Phase::Initial | Phase::Suspended if job.meta().is_suspended => Self::Suspended,
            Phase::Initial | Phase::Suspended if record.is_queued() => Self::Queued,
            Phase::Suspended if reason == Some(SuspendReason::LostQuota) => Self::Queued,
            Phase::Initial if record.state() == State::ScheduledToRestart => Self::Retrying,
            Phase::Initial | Phase::Suspended => Self::Pending,
            Phase::Running if record.pod_summary.as_ref().is_none_or(|pod_summary| pod_summary.lead_is_ready) => {
                Self::Running
            }
            Phase::Starting | Phase::Running => Self::Starting,
            // Whoever waits for the result must not take this failure for it, since a retry may follow.
            Phase::Stopping if job.application().is_some_and(Application::awaits_memory_verdict) => Self::Running,
            Phase::Stopping if job.application().and_then(Application::restart_due).is_some() => Self::Retrying,
            Phase::Stopping | Phase::Retained | Phase::Released => match record.outcome() {
                Some(outcome) if outcome.state == State::Succeeded => Self::Succeeded,
                Some(outcome) if outcome.cause == Some(Cause::Killed) => Self::Killed,
                Some(_) => Self::Failed,
                None => Self::Unknown,
            },
        }
    }
}

impl std::str::FromStr for JobStatus {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|status| status.to_string().to_lowercase());
        let found = Self::ALL.into_iter().find(|status| status.to_string().eq_ignore_ascii_case(word));
        found.ok_or_else(|| format!("use one of {}", names.join(", ")))
    }
}

impl std::fmt::Display for JobStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// Whether an edit is about to rerun the job, so that its status describes an attempt that is past.
pub(crate) fn is_superseded(job: &Job) -> bool {
    let is_edited = |job: &Application| job.record.as_ref().is_some_and(|record| job.is_edited_since(&record.launched));
    !job.meta().is_suspended && job.application().is_some_and(is_edited)
}
