//! The events of both kinds, which are named for the states that a job enters.

use firesteel_lifecycle::{Cause, Entry, Record, State};

use super::status;
use crate::{JobEvent, memory_retry};

pub fn between(before: Option<&Record>, record: &Record) -> Vec<JobEvent> {
    let known = before.map(|before| before.current.number);
    let is_amended = |entry: &Entry| entry.diagnosis.is_some() && before.is_some_and(|it| record.adds_diagnosis_to(it));
    let entered = record.history().filter(|entry| Some(entry.number) > known || is_amended(entry)).flat_map(|entry| {
        let is_worrying =
            matches!(entry.state, State::RunningWithBelowThresholdExecutors | State::TerminatedWithoutReleaseResources);
        let of_state = (status::state_name(entry.state), entry.state.is_failure() || is_worrying);
        let reasons =
            [of_state].into_iter().chain((entry.cause == Some(Cause::Disrupted)).then_some(("DriverDisrupted", true)));
        reasons.map(move |(reason, is_warning)| JobEvent {
            reason,
            is_warning,
            is_routine: false,
            is_amendment: Some(entry.number) <= known,
            message: entry.message.clone(),
        })
    });
    entered.chain(memory_retry::event(before, record)).collect()
}
