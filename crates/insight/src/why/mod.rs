//! Explains what a job is waiting for, or why it failed.

mod cause;
mod clues;
mod endings;
mod exceptions;
mod holds;
mod memory_limit;
mod memory_retries;
mod obstacles;
mod runs;
mod settings;

use firesteel_lifecycle::{Cause, Diagnosis};
use firesteel_objects::text::one_line;
use serde::Serialize;

use crate::{Attention, JobDetails, JobStatus, log, span};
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

struct Explainer<'a> {
    details: &'a JobDetails,
    status: JobStatus,
    clues: Vec<Clue>,
    /// The log, or what the kubelet kept of it under `terminationMessagePolicy`.
    last_words: Option<Vec<String>>,
    /// What the log shows of a failure or, with no log, what the operator stored of that.
    diagnosis: Option<Diagnosis>,
}

impl Explanation {
    fn new(cause: WhyCause, summary: impl AsRef<str>) -> Self {
        Self { cause, summary: one_line(summary.as_ref(), usize::MAX), evidence: Vec::new(), remedy: None }
    }

    fn shown_by(mut self, evidence: impl IntoIterator<Item = impl ToString>) -> Self {
        let limit = self.evidence.len() + EVIDENCE_LINES;
        for line in evidence.into_iter().map(|line| one_line(&line.to_string(), usize::MAX)) {
            if self.evidence.len() < limit && !self.evidence.contains(&line) {
                self.evidence.push(line);
            }
        }
        self
    }

    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

/// Returns at least one explanation.
pub fn explain(details: &JobDetails, status: JobStatus) -> Vec<Explanation> {
    let explainer = Explainer::new(details, status);
    let (mut found, afterwards) = if details.is_past { Default::default() } else { explainer.holds() };
    let has_failed = details.job.last_outcome().is_some_and(|outcome| outcome.state.is_failure());
    let was_stopped =
        matches!(status, JobStatus::Killed | JobStatus::Suspended | JobStatus::Superseded | JobStatus::Deleted);
    if status != JobStatus::Succeeded && !was_stopped && !details.job.is_superseded() {
        let mut causes = explainer.drivers_end(has_failed);
        causes.extend(explainer.fatal_exception().filter(|_| has_failed && causes.is_empty()));
        causes.extend(explainer.obstacles());
        causes.extend(explainer.endings(has_failed, !causes.is_empty()));
        causes.extend(explainer.limit_not_raised());
        if causes.is_empty() && has_failed {
            causes.push(explainer.unexplained_failure());
        }
        found.extend(causes.into_iter().chain(explainer.memory_not_raised()));
    }
    found.extend(explainer.failed_runs());
    if found.is_empty() || matches!(status, JobStatus::Succeeded | JobStatus::Killed | JobStatus::Failing) {
        found.push(explainer.all_that_is_known());
    }
    found.extend(explainer.memory_raised().into_iter().chain(afterwards).chain(explainer.lingering_sidecar()));
    found
}

impl<'a> Explainer<'a> {
    fn new(details: &'a JobDetails, status: JobStatus) -> Self {
        let last_words = details.log.clone().or_else(|| {
            let status = details.lead().map(|lead| lead.status.clone()).or(clues::stored_driver_status(details))?;
            let messages = status.all_containers().filter_map(|one| Some(&*one.state.terminated.as_ref()?.message));
            Some(Vec::from_iter(messages.flat_map(str::lines).map(str::to_owned))).filter(|lines| !lines.is_empty())
        });
        let diagnosis = details.job.last_outcome().filter(|outcome| outcome.state.is_failure()).and_then(|outcome| {
            // Another operator's status may not say that Spark exited by itself.
            let cause = outcome.cause.filter(|cause| *cause != Cause::Unknown).unwrap_or(Cause::Exited);
            let of_log = last_words.as_ref().and_then(|lines| log::diagnose(lines, cause, outcome.exit_code));
            of_log.or(outcome.diagnosis.as_deref().cloned())
        });
        Self { details, status, clues: clues::gather(details, diagnosis.as_ref()), last_words, diagnosis }
    }
}

impl Explainer<'_> {
    fn status_line(&self) -> Option<String> {
        let job = &self.details.job;
        if let Some(record) = self.details.archived.record.as_ref().filter(|_| self.details.is_past) {
            return Some(format!("archive: {}", record.summary.message));
        }
        let (record, state) = (job.record()?, job.kind.api().state_name(&job.object)?);
        let message = &job.last_outcome().unwrap_or(&record.current).message;
        Some(format!("status: {state}. {message} {}", job.telling_note().map_or("", |note| &note.text)))
    }

    /// A command line that validates the job as it is stored, in backquotes.
    fn validation(&self) -> String {
        let JobDetails { job, hints, .. } = self.details;
        if self.details.archived.job_is_gone {
            return format!("`{} validate` on its manifest", hints.program);
        }
        let get = hints.kubectl(&format!("get {} {} -n {} -o yaml", job.kind.full_name(), job.name(), job.namespace()));
        format!("`{get} | {} validate`", hints.program)
    }

    fn all_that_is_known(&self) -> Explanation {
        let (job, now) = (&self.details.job, self.details.now);
        let stored = job.schedule().map(|schedule| &schedule.status);
        let note = job.note().map(|note| &note.text);
        let explanation = match (self.status, note) {
            (JobStatus::Succeeded, _) => Explanation::new(WhyCause::Succeeded, "It succeeded."),
            (JobStatus::Killed, _) => {
                Explanation::new(WhyCause::Killed, "Someone killed it.").remedy(self.details.way_to_rerun())
            }
            (JobStatus::Deleted, _) => Explanation::new(WhyCause::Deleted, "It was deleted before it had ended.")
                .remedy("The API server's audit log says by whom."),
            (JobStatus::Superseded, _) => {
                Explanation::new(WhyCause::Superseded, "This attempt was stopped to run an edited spec.")
            }
            (status, _) if self.details.is_past && status != JobStatus::Failed => {
                Explanation::new(WhyCause::Suspended, "This attempt was stopped by a suspension.")
            }
            (JobStatus::Failed, Some(note)) => Explanation::new(WhyCause::InvalidSpec, note)
                .remedy(format!("Fix that field. To see every problem, run {}.", self.validation())),
            (_, Some(note)) => return Explanation::new(WhyCause::Noted, note),
            (JobStatus::Running, _) => match self.details.overview().attention {
                Some(Attention { cause, message }) => Explanation::new(cause, message)
                    .remedy(format!("{} lists its pods and events.", self.details.command("status"))),
                None => Explanation::new(WhyCause::Running, "It is running, and nothing is known to be wrong."),
            },
            (JobStatus::Scheduled | JobStatus::Failing, _) => {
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
