//! What is made of event logs, and what is advised from them. `sizing/real_logs.rs` in `firesteel` has the real logs.
#![allow(clippy::unwrap_used, clippy::panic)]

mod executors;
mod memory;
mod partitions;
mod reading;

use std::ops::ControlFlow;

use firesteel_insight::sizing::{Replay, Run, RunSummary, Sizing};
use firesteel_insight::{Edit, Editor, ManifestForm};
use firesteel_spark::event_log::{self, Event, LogError};
use firesteel_testbed::ModelRun;
use serde_json::{Value, json};

fn replay(log: impl std::io::Read + Send) -> Result<Option<RunSummary>, LogError> {
    let mut replay = Replay::default();
    event_log::read("log", log, |event: Event| {
        replay.take(event);
        ControlFlow::Continue(())
    })?;
    Ok(replay.finish().ok())
}

fn weigh(runs: &[&ModelRun], editor: Editor) -> Sizing {
    let run = |run: &&ModelRun| Run { attempt: None, log: Ok(replay(run.log().as_bytes()).unwrap().unwrap()) };
    Sizing::new(&Vec::from_iter(runs.iter().map(run)), editor).unwrap()
}

fn sizing(runs: &[&ModelRun]) -> Sizing {
    weigh(runs, Editor { form: ManifestForm::Flags, spec: &Value::Null })
}

/// The settings that the advice would change.
fn edits(runs: &[&ModelRun]) -> Value {
    Edit::patch(&sizing(runs).edits())
}

#[track_caller]
fn assert_no_advice(run: &ModelRun, words: &str) {
    let sizing = sizing(&[run]);
    assert!(
        sizing.advice.is_empty() && json!(sizing.notes).to_string().contains(words),
        "{:#}",
        json!([json!(sizing.advice), json!(sizing.notes)])
    );
}
