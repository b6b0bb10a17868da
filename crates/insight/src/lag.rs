//! Whether a job's status is behind what has happened, as it is when no operator serves the job.

use firesteel_lifecycle::{ARCHIVE_WAIT, Phase, Reason, State};
use jiff::{SignedDuration, Timestamp};

use crate::{BriefPod, JobStatus, JobView};

/// How late an operator may be. It reacts in well under a second, and the rest allows for clock skew.
pub const OVERDUE: SignedDuration = SignedDuration::from_secs(30);

/// What the status does not show yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Lag {
    Creation,
    Edit,
    Stop,
    Resumption,
    SparksStart,
    SparksEnd,
    NextStart,
}

impl Lag {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Creation => "it has no status",
            Self::Edit => "its spec was edited, and the status does not say so",
            Self::Stop => "it was told to stop, and the status does not say so",
            Self::Resumption => "it was resumed, and the status does not say so",
            Self::SparksStart => "Spark has started, and the status does not say so",
            Self::SparksEnd => "Spark has ended, and the status does not say so",
            Self::NextStart => "its next start is overdue",
        }
    }
}

/// The lag, and when it began or will begin. `lead` is the job's driver, master or server.
pub fn of(job: &JobView, lead: Option<&BriefPod>) -> Option<(Lag, Timestamp)> {
    let (meta, record, schedule) = (job.meta(), job.record(), job.schedule().map(|schedule| &schedule.status));
    if meta.status_is_unreadable || meta.is_sentinel || job.awaits_status() || (meta.is_suspended && schedule.is_some())
    {
        return None;
    }
    if record.is_none() && schedule.is_none_or(|status| status.is_valid.is_none()) {
        return Some((Lag::Creation, meta.created));
    }
    let (state, is_unexplained) = (record.map(|record| record.state()), job.note().is_none());
    let is_held = record.is_some_and(|record| record.waits_for(Reason::Held));
    let (started, ended) = lead.map(|lead| (lead.spark_runs_since, lead.spark_ended)).unwrap_or_default();
    match (state.map(State::phase), started, ended) {
        (phase, ..) if job.is_superseded() && phase != Some(Phase::Suspended) => Some((Lag::Edit, job.edited)),
        (Some(Phase::Starting | Phase::Running), ..) if job.is_killed() || meta.is_suspended => {
            Some((Lag::Stop, job.edited))
        }
        (Some(Phase::Starting | Phase::Running), _, Some(at)) => Some((Lag::SparksEnd, at)),
        (_, Some(at), _) if state == Some(State::DriverRequested) && is_unexplained => Some((Lag::SparksStart, at)),
        _ if is_held && job.status() == JobStatus::Pending => Some((Lag::Resumption, job.edited)),
        _ => {
            let due = schedule.and_then(|status| status.next_run).or_else(|| retry_due(job));
            Some((Lag::NextStart, due.filter(|_| is_unexplained && !meta.is_suspended)?))
        }
    }
}

/// Before a retry, the operator may also wait for the driver's sidecars and for the archive, and says nothing of that.
fn retry_due(job: &JobView) -> Option<Timestamp> {
    let (due, record, policy) = (job.restart_due()?, job.record()?, &job.application()?.policy);
    let waits = policy.sidecar_grace.unwrap_or_default().saturating_add(ARCHIVE_WAIT);
    let free = record.current.at.checked_add(waits).ok().filter(|_| record.state().phase() == Phase::Stopping);
    free.max(Some(due))
}
