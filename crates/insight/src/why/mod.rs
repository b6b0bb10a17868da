//! What a job is waiting for or died of.

mod clues;
mod endings;
mod holds;
mod obstacles;
mod settings;

use firesteel_lifecycle::one_line;
use serde::Serialize;

use crate::{Dossier, Standing, span};
use clues::Clue;

const EVIDENCE_LINES: usize = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// A fixed word, for scripts.
    pub cause: &'static str,
    pub summary: String,
    pub evidence: Vec<String>,
    pub remedy: Option<String>,
}

struct Inquiry<'a> {
    dossier: &'a Dossier,
    standing: Standing,
    clues: Vec<Clue>,
}

impl Explanation {
    fn new(cause: &'static str, summary: impl AsRef<str>) -> Self {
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

/// Never empty.
pub fn explain(dossier: &Dossier, standing: Standing) -> Vec<Explanation> {
    let inquiry = Inquiry { dossier, standing, clues: clues::gather(dossier) };
    let mut found = inquiry.holds();
    let has_failed = dossier.subject.last_outcome().is_some_and(|outcome| outcome.state.is_failure());
    if !matches!(standing, Standing::Succeeded | Standing::Killed | Standing::Suspended)
        && !dossier.subject.is_superseded()
    {
        let mut causes = inquiry.drivers_end(has_failed);
        causes.extend(inquiry.obstacles());
        causes.extend(inquiry.endings(has_failed));
        if causes.is_empty() && has_failed {
            causes.push(inquiry.unexplained_failure());
        }
        found.extend(causes);
    }
    if found.is_empty() || matches!(standing, Standing::Succeeded | Standing::Killed) {
        found.push(inquiry.all_that_is_known());
    }
    found.extend(inquiry.lingering_sidecar());
    found
}

impl Inquiry<'_> {
    fn status_line(&self) -> Option<String> {
        let subject = &self.dossier.subject;
        let (record, state) = (subject.record()?, subject.kind.api().state_name(&subject.application)?);
        let message = &subject.last_outcome().unwrap_or(&record.current).message;
        Some(format!("status: {state}. {message} {}", record.note.as_ref().map_or("", |note| &note.text)))
    }

    fn all_that_is_known(&self) -> Explanation {
        let (subject, now) = (&self.dossier.subject, self.dossier.now);
        let logbook = subject.job().schedule.as_ref().map(|schedule| &schedule.logbook);
        let note = subject.note().map(|note| &note.text);
        let explanation = match (self.standing, note) {
            (Standing::Succeeded, _) => Explanation::new("succeeded", "It succeeded."),
            (Standing::Killed, _) => Explanation::new("killed", "Someone killed it.").remedy("`rerun` runs it again."),
            (Standing::Failed, Some(note)) => Explanation::new("invalid-spec", note).remedy("Mend that field."),
            (_, Some(note)) => return Explanation::new("noted", note),
            (Standing::Running, _) => Explanation::new("running", "It is running, and nothing is known to be wrong."),
            (Standing::Scheduled, _) => {
                let next = logbook.and_then(|logbook| logbook.next_run).unwrap_or(now);
                Explanation::new("scheduled", format!("Its next run is due in {}.", span(next.duration_since(now))))
            }
            _ => return self.unexplained_wait(),
        };
        explanation.shown_by(self.status_line())
    }

    fn unexplained_wait(&self) -> Explanation {
        let waited = self.dossier.subject.record().map(|record| self.dossier.now.duration_since(record.current.at));
        let summary = format!(
            "It has been in this state for {}, and the cause is not known. It may just be slow, as a first pull of an image is.",
            span(waited.unwrap_or_default())
        );
        let lead = self.dossier.lead().map(|lead| format!("pod {}: {}", lead.name(), lead.condition()));
        let clues = self.clues.iter().map(Clue::to_string);
        Explanation::new("unknown", summary)
            .shown_by(self.status_line().into_iter().chain(lead).chain(clues))
            .remedy("`status` lists its pods and events.")
    }
}
