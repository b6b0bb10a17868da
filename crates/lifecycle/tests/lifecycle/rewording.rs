//! No decision may rest on our own sentences, so the same record in other words must give the same effects.

use std::sync::Arc;

use firesteel_lifecycle::{Effect, JobEffect, Record, Step};

use crate::job::ModelJob;

/// This is the message of a kill, so a decision that wrongly read the messages would be likely to change.
const OTHER_WORDS: &str = "It was killed, by the annotation firesteel.dev/kill.";

fn reword(record: &mut Record) {
    let past = record.previous.iter_mut().flat_map(|previous| &mut Arc::make_mut(previous).history);
    past.chain(&mut record.earlier)
        .chain([&mut record.current])
        .for_each(|entry| entry.message = OTHER_WORDS.to_owned());
    record.note.iter_mut().for_each(|note| note.text = OTHER_WORDS.to_owned());
}

pub fn reworded(mut job: ModelJob) -> ModelJob {
    job.record.iter_mut().for_each(reword);
    job
}

/// `other` is the step for the same `job` with other messages. It may differ only by correcting the note's text.
pub fn assert_same_decision(job: &ModelJob, step: &Step, other: &Step) {
    let without_words = |step: &Step| match step.clone() {
        Step::Do(Effect::Job(JobEffect::Store { mut record, notice })) => {
            reword(&mut record);
            Step::Do(Effect::Job(JobEffect::Store { record, notice }))
        }
        step => step,
    };
    let (step, other) = (without_words(step), without_words(other));
    let stored = reworded(job.clone()).record;
    let only_rewords =
        matches!(&other, Step::Do(Effect::Job(JobEffect::Store { record, .. })) if Some(&**record) == stored.as_ref());
    // The write that corrects the text may also have to wait its turn.
    let both_rest = matches!((&step, &other), (Step::Rest { .. }, Step::Rest { .. }));
    assert!(step == other || only_rewords || both_rest, "other words change {step:?} into {other:?}");
}
