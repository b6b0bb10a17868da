//! What a job reserved and used, from the event logs of its runs, and how to size it better.
//!
//! [`Replay`] reduces a log to a [`RunSummary`], in memory that does not grow with its tasks. [`Sizing`] weighs several.

mod advice;
mod load;
mod replay;
mod series;
mod setup;
mod stages;
mod summary;
mod units;

use firesteel_lifecycle::{Cause, MemorySetting, RaisedMemory, Symptom};
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;
use serde::Serialize;

use crate::{Edit, Editor, JobStatus, JobView, ManifestForm};
pub use advice::{Advice, Note, Saving, Subject};
pub use replay::{Identity, Replay};
pub use series::Timeline;
pub use stages::StageLine;
pub use summary::{PodSize, RunSummary, Totals};
pub use units::{bytes, counted, hours, percent, seconds};

/// The attempt of a job that a log belongs to.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobAttempt {
    pub name: String,
    pub uid: String,
    pub attempt: i64,
    pub status: JobStatus,
    #[serde(skip)]
    pub application_id: String,
    #[serde(skip)]
    pub driver: Option<String>,
    /// When the job was created.
    #[serde(skip)]
    pub created: Timestamp,
    /// When the attempt's driver was.
    #[serde(skip)]
    pub started: Timestamp,
    #[serde(skip)]
    ran_out: Option<MemorySetting>,
    /// An executor died for memory, whether or not the job did, or the driver failed and nothing says why.
    #[serde(skip)]
    may_have_run_out: bool,
    #[serde(skip)]
    raised: Option<RaisedMemory>,
}

pub struct Run {
    /// This is `None` for a log that was given by its path.
    pub attempt: Option<JobAttempt>,
    /// The summary, or why there is none.
    pub log: Result<RunSummary, String>,
}

/// `advise -o json` prints this.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sizing {
    /// The run that the advice starts from.
    #[serde(flatten)]
    pub shown: RunSummary,
    pub job: Option<JobAttempt>,
    /// Every run that was weighed, newest first.
    pub runs: Vec<RunLine>,
    pub advice: Vec<Advice>,
    /// Why there is no advice, or no more of it.
    pub notes: Vec<Note>,
    /// What could not be read in the search for runs.
    pub gaps: Vec<String>,
    #[serde(skip)]
    pub form: ManifestForm,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunLine {
    pub job: Option<JobAttempt>,
    pub application_id: Option<String>,
    pub started: Option<Timestamp>,
    pub seconds: Option<f64>,
    pub reserved: Option<Saving>,
    pub totals: Option<Totals>,
    /// Why the run's log could not be read.
    pub problem: Option<String>,
}

impl JobAttempt {
    /// Returns nothing for an attempt that has had no driver. `driver` is its name, where the job's status lacks that.
    pub fn of(job: &JobView, driver: Option<String>) -> Option<Self> {
        let (record, outcome) = (job.record()?, job.record()?.outcome());
        let is_memory = |symptom| matches!(symptom, Symptom::OutOfMemory | Symptom::OutOfHeap);
        Some(Self {
            name: job.name().to_owned(),
            uid: job.meta().uid.clone(),
            attempt: job.attempt()?,
            status: match (job.status(), outcome) {
                (_, Some(outcome)) if !outcome.state.is_failure() => JobStatus::Succeeded,
                (JobStatus::Killed, _) => JobStatus::Killed,
                (_, Some(_)) => JobStatus::Failed,
                (JobStatus::Starting | JobStatus::Running, None) => JobStatus::Running,
                (_, None) => JobStatus::Suspended,
            },
            application_id: record.launched.app_id.clone()?,
            driver: driver.or(record.launched.driver_name.clone()),
            created: job.meta().created,
            started: record.request().map_or(job.meta().created, |entry| entry.at),
            ran_out: outcome.and_then(MemorySetting::that_ran_out),
            may_have_run_out: outcome.and_then(|it| it.executor.as_ref()?.symptom).is_some_and(is_memory)
                || outcome.is_some_and(|it| it.cause == Some(Cause::Exited) && it.diagnosis.is_none()),
            raised: record.attempt.memory.unless_empty(),
        })
    }
}

impl Sizing {
    /// Cuts a job's secrets out of what its code has named.
    pub fn redacted(mut self, secrets: &Redactor) -> Self {
        self.shown.stages.iter_mut().for_each(|stage| stage.name = secrets.clean(&stage.name));
        self.notes.iter_mut().for_each(|note| note.text = secrets.clean(&note.text));
        self
    }

    /// Every edit of the advice. Of two for one field, the later one stands.
    pub fn edits(&self) -> Vec<&Edit> {
        let all = Vec::from_iter(self.advice.iter().flat_map(|advice| &advice.edits));
        let is_last = |(at, edit): &(usize, &&Edit)| all[at + 1..].iter().all(|later| later.field != edit.field);
        all.iter().enumerate().filter(is_last).map(|(_, edit)| *edit).collect()
    }

    /// `runs` come newest first. Returns nothing if none of them has a summary.
    pub fn new(runs: &[Run], editor: Editor) -> Option<Self> {
        let base = advice::base(runs)?;
        let (advice, notes) = advice::advise(runs, base, editor);
        let line = |run: &Run| {
            let log = run.log.as_ref().ok();
            let of_attempt = run.attempt.as_ref().map(|attempt| attempt.application_id.clone());
            RunLine {
                job: run.attempt.clone(),
                application_id: of_attempt.or(log.and_then(|log| log.application_id.clone())),
                started: log.and_then(|log| log.started).or(run.attempt.as_ref().map(|attempt| attempt.started)),
                seconds: log.map(|log| log.seconds),
                reserved: log.map(|log| log.reserved),
                totals: log.map(|log| log.totals.clone()),
                problem: run.log.as_ref().err().cloned(),
            }
        };
        Some(Self {
            shown: base.log.clone(),
            job: base.attempt.cloned(),
            runs: runs.iter().map(line).collect(),
            advice,
            notes,
            gaps: Vec::new(),
            form: editor.form,
        })
    }
}
