//! Facts that are stored inside a status message, because upstream's CRDs prune any status field of our own.
//!
//! A message is a line of text, then an optional line with a note, then an optional line of facts as JSON. Only the
//! facts are read by programs, and they are a stored format. A later release may add keys and values, which this one
//! ignores. The version changes only for something that must not be ignored.

mod prose;

use std::sync::Arc;

use firesteel_lifecycle::{
    AppliedProfile, Asked, Cause, Diagnosis, Entry, LostExecutor, MESSAGE_LIMIT, MemoryVerdict, Note, RaisedMemory,
    Reason, State, Stop, Symptom,
};
use firesteel_objects::text::one_line;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const FACTS: &str = "Facts v2: ";
const ANY_FACTS: &str = "Facts v";
const NOTE: &str = "Note: ";
/// The start of a line that tells people and their scripts of a suspension that the CRD has no state for.
const SUSPENDED: &str = "Counts as: Suspended, by ";

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    /// `cause` and the five facts after it describe an outcome.
    pub cause: Option<Cause>,
    pub exit_code: Option<i64>,
    pub symptom: Option<Symptom>,
    pub diagnosis: Option<Box<Diagnosis>>,
    pub executor: Option<Box<LostExecutor>>,
    pub memory_verdict: Option<Box<MemoryVerdict>>,
    /// `wait`, `wait_symptom` and `wait_executor` describe the note.
    pub wait: Option<Reason>,
    pub wait_symptom: Option<Symptom>,
    pub wait_executor: Option<Box<LostExecutor>>,
    pub app_id: Option<String>,
    pub driver: Option<String>,
    pub driver_uid: Option<String>,
    /// `stop`, `stop_reason` and `stop_at` describe a stop of the driver that was seen while Spark still ran.
    pub stop: Option<Cause>,
    pub stop_reason: Option<String>,
    pub stop_at: Option<Timestamp>,
    /// The profile that the attempt was started under.
    pub profile: Option<Arc<AppliedProfile>>,
    /// How many retries of disruptions have been used.
    pub disruptions: Option<i64>,
    /// What retries have added to the attempt's memory.
    pub memory: Option<RaisedMemory>,
    /// How many submissions in a row have failed.
    pub refusals: Option<i64>,
    /// The generation of the spec with which a long-running service failed.
    pub generation: Option<i64>,
    /// Why the job is suspended, if the CRD has no `Suspended` state.
    pub suspension: Option<String>,
    /// The job was restored without its status.
    pub restored: Option<bool>,
    /// The tick whose run a schedule is creating, and a resource version from before that.
    pub starting: Option<(Timestamp, u64)>,
    pub schedule: Option<Box<crate::kubeflow::ScheduleFacts>>,
    /// The outcome's facts were inferred from the text and can be again, so they alone need no line of facts.
    #[serde(skip)]
    pub is_inferred: bool,
}

#[derive(Debug, Default)]
pub struct Message {
    pub text: String,
    pub note: Option<Note>,
    pub facts: Facts,
    /// The message has no line of facts, so an outcome's cause must be inferred from its words.
    is_prose: bool,
}

impl Facts {
    /// The facts of an outcome. No cause is stored for a success, or for an outcome whose cause is unknown.
    pub fn of_outcome(entry: &Entry) -> Self {
        let cause = entry.cause.filter(|cause| !matches!(cause, Cause::Completed | Cause::Unknown));
        let Entry { exit_code, symptom, is_inferred, .. } = *entry;
        let (diagnosis, executor) = (entry.diagnosis.clone(), entry.executor.clone());
        let memory_verdict = entry.memory_verdict.clone();
        Self { cause, exit_code, symptom, diagnosis, executor, memory_verdict, is_inferred, ..Self::default() }
    }

    pub fn with_wait(self, note: Option<&Note>) -> Self {
        let (wait_symptom, wait_executor) = note.map(|note| (note.symptom, note.executor.clone())).unwrap_or_default();
        Self { wait: note.map(|note| note.reason), wait_symptom, wait_executor, ..self }
    }

    pub fn with_interruption(self, stop: Option<&Stop>) -> Self {
        let Some(Stop { cause, reason, asked }) = stop else { return self };
        let stop_at = if let Asked::At(time) = asked { Some(*time) } else { None };
        Self { stop: Some(*cause), stop_reason: (!reason.is_empty()).then(|| reason.clone()), stop_at, ..self }
    }

    pub fn interruption(&self) -> Option<Stop> {
        let (reason, asked) = (self.stop_reason.clone().unwrap_or_default(), self.stop_at.map(Asked::At));
        Some(Stop { cause: self.stop?, reason, asked: asked.unwrap_or(Asked::Unknown) })
    }

    /// These come on top of a message's limit, since beside a diagnosis and a profile they would leave its text no room.
    fn bytes_of_memory_retries(&self) -> usize {
        let only_these = Self { memory: self.memory, memory_verdict: self.memory_verdict.clone(), ..Self::default() };
        if only_these == Self::default() { 0 } else { only_these.line().unwrap_or_default().len() }
    }

    fn line(&self) -> Option<String> {
        if self.is_inferred
            && (Self { cause: None, exit_code: None, symptom: None, is_inferred: false, ..self.clone() })
                == Self::default()
        {
            return None;
        }
        let mut fields = firesteel_objects::json::into_object(serde_json::to_value(self).ok()?);
        fields.retain(|_, value| !value.is_null());
        (!fields.is_empty()).then(|| format!("{FACTS}{}", serde_json::Value::from(fields)))
    }
}

pub fn join(text: &str, note: Option<&Note>, facts: Facts) -> String {
    let mut facts = if note.is_some() { facts.with_wait(note) } else { facts };
    // No decision needs the application id, so it gives way if the longest names and notes come together.
    let trailer_bytes =
        |facts: &Facts| facts.line().unwrap_or_default().len() + note.map_or(0, |it| it.text.len() + NOTE.len() + 2);
    if facts.app_id.is_some() && trailer_bytes(&facts) > MESSAGE_LIMIT {
        facts.app_id = None;
    }
    let suspension = facts.suspension.as_ref().map(|reason| format!("{SUSPENDED}{reason}"));
    // A text that looks like one of the other lines gets a line of facts after it, even an empty one.
    let is_ambiguous =
        || split(&one_line(text, MESSAGE_LIMIT)).is_none_or(|read| read.text.is_empty() && !text.is_empty());
    let room = MESSAGE_LIMIT + facts.bytes_of_memory_retries();
    let facts = facts.line().or_else(|| is_ambiguous().then(|| format!("{FACTS}{{}}")));
    let lines = [note.map(|note| format!("{NOTE}{}", note.text)), facts, suspension];
    let trailer: String = lines.into_iter().flatten().map(|line| format!("\n{line}")).collect();
    let message = one_line(text, room.saturating_sub(trailer.len())) + &trailer;
    message.trim_start().to_owned()
}

/// Parses a message. Returns `None` if it has facts that this release cannot read.
pub fn split(message: &str) -> Option<Message> {
    let mut lines = Vec::from_iter(message.split('\n'));
    let suspension = lines.pop_if(|line| line.starts_with(SUSPENDED));
    let Some(line) = lines.pop_if(|line| line.starts_with(ANY_FACTS)) else {
        lines.extend(suspension);
        return Some(prose::split(lines));
    };
    let facts: Facts = serde_json::from_str(line.strip_prefix(FACTS)?).ok()?;
    let note = facts.wait.and_then(|reason| {
        let line = lines.pop_if(|line| line.starts_with(NOTE))?;
        Some(Note {
            executor: facts.wait_executor.clone(),
            ..Note::new(reason, facts.wait_symptom, &line[NOTE.len()..])
        })
    });
    Some(Message { text: lines.join("\n"), note, facts, is_prose: false })
}

impl Message {
    /// Builds the history entry that this message belongs to.
    pub fn entry(&self, number: u64, state: State, at: Timestamp) -> Entry {
        let entry = Entry { profile: self.facts.profile.clone(), ..Entry::new(number, state, at, &self.text) };
        let Facts { cause, exit_code, symptom, .. } = self.facts;
        match state {
            State::Succeeded => Entry { cause: Some(Cause::Completed), ..entry },
            _ if state.is_failure() && self.is_prose => prose::explain(entry, cause),
            _ if state.is_failure() => {
                let (diagnosis, executor) = (self.facts.diagnosis.clone(), self.facts.executor.clone());
                let (cause, memory_verdict) = (cause.or(Some(Cause::Unknown)), self.facts.memory_verdict.clone());
                Entry { cause, exit_code, symptom, diagnosis, executor, memory_verdict, ..entry }
            }
            State::Suspended | State::ScheduledToRestart => Entry { cause, symptom, ..entry },
            _ => entry,
        }
    }
}
