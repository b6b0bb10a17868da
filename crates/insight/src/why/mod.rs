//! Explains what a job is waiting for, or why it failed.

mod cause;
mod clues;
mod endings;
mod holds;
mod obstacles;
mod settings;

use firesteel_objects::text::one_line;
use serde::Serialize;

use crate::{JobDetails, JobStatus, span};
pub use cause::WhyCause;
use clues::Clue;

const EVIDENCE_LINES: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub cause: WhyCause,
    pub summary: String,
    pub evidence: Vec<String>,
    pub remedy: Option<String>,
}

struct Diagnosis<'a> {
    details: &'a JobDetails,
    status: JobStatus,
    clues: Vec<Clue>,
}

impl Explanation {
    fn new(cause: WhyCause, summary: impl AsRef<str>) -> Self {
        Self { cause, summary: one_line(summary.as_ref(), usize::MAX), evidence: Vec::new(), remedy: None }
    }

    fn shown_by(mut self, evidence: impl IntoIterator<Item = impl ToString>) -> Self {
        let lines = evidence.into_iter().map(|line| one_line(&line.to_string(), usize::MAX));
        self.evidence.extend(lines.take(EVIDENCE_LINES));
        self
    }

    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

/// Returns at least one explanation.
pub fn explain(details: &JobDetails, status: JobStatus) -> Vec<Explanation> {
    let diagnosis = Diagnosis { details, status, clues: clues::gather(details) };
    let mut found = diagnosis.holds();
    let has_failed = details.job.last_outcome().is_some_and(|outcome| outcome.state.is_failure());
    if !matches!(status, JobStatus::Succeeded | JobStatus::Killed | JobStatus::Suspended)
        && !details.job.is_superseded()
    {
        let mut causes = diagnosis.drivers_end(has_failed);
        causes.extend(diagnosis.obstacles());
        causes.extend(diagnosis.endings(has_failed));
        if causes.is_empty() && has_failed {
            causes.push(diagnosis.unexplained_failure());
        }
        found.extend(causes);
    }
    if found.is_empty() || matches!(status, JobStatus::Succeeded | JobStatus::Killed) {
        found.push(diagnosis.all_that_is_known());
    }
    found.extend(diagnosis.lingering_sidecar());
    found
}

impl Diagnosis<'_> {
    fn status_line(&self) -> Option<String> {
        let job = &self.details.job;
        let (record, state) = (job.record()?, job.kind.api().state_name(&job.object)?);
        let message = &job.last_outcome().unwrap_or(&record.current).message;
        Some(format!("status: {state}. {message} {}", record.note.as_ref().map_or("", |note| &note.text)))
    }

    /// A command line that validates the job as it is stored, in backquotes.
    fn validation(&self) -> String {
        let JobDetails { job, hints, .. } = self.details;
        let get = hints.kubectl(&format!("get {} {} -n {} -o yaml", job.kind.full_name(), job.name(), job.namespace()));
        format!("`{get} | {} validate`", hints.program)
    }

    fn all_that_is_known(&self) -> Explanation {
        let (job, now) = (&self.details.job, self.details.now);
        let stored = job.schedule().map(|schedule| &schedule.status);
        let note = job.note().map(|note| &note.text);
        let explanation = match (self.status, note) {
            (JobStatus::Succeeded, _) => Explanation::new(WhyCause::Succeeded, "It succeeded."),
            (JobStatus::Killed, _) => Explanation::new(WhyCause::Killed, "Someone killed it.")
                .remedy(format!("To run it again, use {}.", self.details.command("rerun"))),
            (JobStatus::Failed, Some(note)) => Explanation::new(WhyCause::InvalidSpec, note)
                .remedy(format!("Fix that field. To see every problem, run {}.", self.validation())),
            (_, Some(note)) => return Explanation::new(WhyCause::Noted, note),
            (JobStatus::Running, _) => {
                Explanation::new(WhyCause::Running, "It is running, and nothing is known to be wrong.")
            }
            (JobStatus::Scheduled, _) => {
                let next = stored.and_then(|stored| stored.next_run).unwrap_or(now);
                Explanation::new(
                    WhyCause::Scheduled,
                    format!("Its next run is due in {}.", span(next.duration_since(now))),
                )
            }
            _ => return self.unexplained_wait(),
        };
        explanation.shown_by(self.status_line())
    }

    fn unexplained_wait(&self) -> Explanation {
        let waited = self.details.job.record().map(|record| self.details.now.duration_since(record.current.at));
        let summary = format!(
            "It has been in this state for {}, and the cause is not known. It may just be slow, as a first pull of an image is.",
            span(waited.unwrap_or_default())
        );
        let lead = self.details.lead().map(|lead| format!("pod {}: {}", lead.name(), lead.status_word()));
        let clues = self.clues.iter().map(Clue::to_string);
        Explanation::new(WhyCause::Unknown, summary)
            .shown_by(self.status_line().into_iter().chain(lead).chain(clues))
            .remedy(format!("{} lists its pods and events.", self.details.command("status")))
    }
}
