//! Reads a message that has no line of facts, because it is of format 1 or another operator wrote it. The phrases here
//! match stored messages, so they must not change when our own wording does.

use firesteel_lifecycle::{Cause, Entry, Note, Reason, State, Symptom};

use super::{Facts, Message, NOTE, SUSPENDED};

pub(super) fn split(mut lines: Vec<&str>) -> Message {
    let (mut facts, mut note) = (Facts::default(), None);
    while let Some(line) = lines.last() {
        if let Some(text) = line.strip_prefix(NOTE) {
            note = Some(Note::new(reason_of(text), Symptom::in_words(text), text));
        } else if let Some(by) = line.strip_prefix("Interrupted by: ") {
            facts.stop_reason = (by != "deletion").then(|| by.to_owned());
            facts.stop = Some(if by == "deletion" { Cause::Deleted } else { Cause::Disrupted });
        } else if let Some(uid) = line.strip_prefix("Driver UID: ") {
            facts.driver_uid = Some(uid.to_owned());
        } else if let Some(count) = line.strip_prefix("Disruption retries used: ") {
            facts.disruptions = count.parse().ok();
        } else if let Some(generation) = line.strip_prefix("Spec generation: ") {
            facts.generation = generation.parse().ok();
        } else if let Some(reason) = line.strip_prefix(SUSPENDED) {
            facts.suspension = Some(reason.to_owned());
        } else if *line == "Counts as: disruption" {
            facts.cause = Some(Cause::Disrupted);
        } else {
            break;
        }
        lines.pop();
    }
    let text = lines.join("\n");
    let named = text.strip_prefix("Driver pod ").and_then(|rest| rest.strip_suffix(" is created."));
    facts.driver = named.filter(|_| facts.driver_uid.is_some()).map(str::to_owned);
    facts.symptom = text.starts_with("Kueue evicted").then(|| eviction_in(&text));
    Message { text, note, facts, is_prose: true }
}

fn reason_of(note: &str) -> Reason {
    match note {
        _ if note.starts_with("It is held by spec.suspend") => Reason::Held,
        _ if note.starts_with("Waiting for Kueue to admit") => Reason::Queued,
        _ if note.ends_with("Set its spec.active to true to queue it again.") => Reason::Deactivated,
        _ => Reason::Unknown,
    }
}

fn eviction_in(text: &str) -> Symptom {
    if text.contains("(Preempted") { Symptom::Preempted } else { Symptom::Evicted }
}

/// Gives a failure the cause that its state or its words show, unless a line has `marked` it.
pub(super) fn explain(entry: Entry, marked: Option<Cause>) -> Entry {
    let text = entry.message.as_str();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let after = ["Spark ended with exit code ", "ExitCode: "].iter().find_map(|phrase| text.split_once(phrase));
    let code = after.and_then(|(_, rest)| rest.split([' ', ',', '.']).next()?.parse().ok());
    let cause = marked.unwrap_or(match entry.state {
        State::DriverStartTimedOut => Cause::StartDeadline,
        State::DriverReadyTimedOut => Cause::ReadyDeadline,
        State::ExecutorsStartTimedOut => Cause::ExecutorsDeadline,
        State::DriverEvicted => Cause::Disrupted,
        _ if text == "It was killed, by the annotation firesteel.dev/kill." => Cause::Killed,
        _ if says(&["The run deadline passed"]) => Cause::RunDeadline,
        _ if says(&["The driver did not start within"]) => Cause::StartDeadline,
        _ if says(&["was deleted", "the pod is gone", "driver pod not found"]) => Cause::Deleted,
        _ if says(&["init container "]) => Cause::InitContainer,
        _ if says(&["OOMKilled"]) => Cause::OutOfMemory,
        _ if code.is_some() => Cause::Exited,
        _ if says(&["Cannot create ", "Cannot apply ", "Cannot write "]) => Cause::Refused,
        _ if says(&["spec.", "spec: ", "metadata."]) => Cause::InvalidSpec,
        _ => Cause::Unknown,
    });
    let exit_code = code.filter(|_| matches!(cause, Cause::Exited | Cause::OutOfMemory));
    let symptom = match cause {
        Cause::Unknown => None,
        Cause::OutOfMemory => Some(Symptom::OutOfMemory),
        Cause::Exited => exit_code.and_then(|code| Symptom::of_exit(code, "")),
        _ => Symptom::in_words(text).or(says(&["not scheduled ("]).then_some(Symptom::Unschedulable)),
    };
    Entry { cause: Some(cause), is_inferred: marked.is_none(), exit_code, symptom, ..entry }
}
