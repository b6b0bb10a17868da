//! Decides which outcome an attempt's record gets.

use firesteel_lifecycle::{Cause, Ending, Entry, Record, State, SuspendReason, Symptom, words};
use jiff::Timestamp;

use crate::attempt::Outcome;

impl Outcome {
    /// What the `stored` status says of the attempt's end or, where it says nothing, what its driver's `ending` does.
    pub fn judge(stored: Option<&Record>, ending: Option<&Ending>, now: Timestamp) -> (Self, Entry) {
        let suspension = stored.map(|record| &record.current).filter(|entry| entry.state == State::Suspended);
        let is_superseded = suspension.is_some_and(|entry| entry.suspend_reason == Some(SuspendReason::Edited));
        // A suspension that is stored has been weighed against the driver's end already. An edit has not.
        let own = ending.filter(|it| it.cause != Cause::Deleted && (suspension.is_none() || is_superseded));
        let end = match (stored.and_then(Record::outcome), own, suspension) {
            (Some(outcome), ..) => outcome.clone(),
            (_, Some(ending), _) => {
                let state = if ending.is_success() { State::Succeeded } else { State::Failed };
                let exit = ending.exit().filter(|_| matches!(ending.cause, Cause::Exited | Cause::OutOfMemory));
                Entry {
                    cause: Some(ending.cause),
                    exit_code: exit.map(|exit| exit.code),
                    symptom: exit.and_then(|exit| Symptom::of_exit(exit.code, &exit.reason)),
                    ..Entry::new(0, state, now, &words::ending(ending))
                }
            }
            (.., Some(_)) if is_superseded => {
                return (Self::Superseded, Entry::new(0, State::Suspended, now, words::EDITED));
            }
            (.., Some(entry)) => {
                let message = if entry.message.is_empty() { words::SUSPENDED } else { &entry.message };
                return (Self::Suspended, Entry { symptom: entry.symptom, ..Entry::new(0, entry.state, now, message) });
            }
            _ => return (Self::Deleted, Entry::new(0, State::Failed, now, words::JOB_DELETED_WHILE_RUNNING)),
        };
        match (end.state, end.cause) {
            (State::Succeeded, _) => (Self::Succeeded, Entry { message: words::SUCCEEDED.to_owned(), ..end }),
            (_, Some(Cause::Killed)) => (Self::Killed, end),
            _ => (Self::Failed, end),
        }
    }
}
