//! Tests the stored form of a record: it reads back whole and stays bounded, and upstream's statuses can be read too.
#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use firesteel_api::apache::APPLICATION;
use firesteel_api::{LaunchSettings, STATUS_LIMIT};
use firesteel_lifecycle::{
    Application, Asked, Attempt, CLASS_LIMIT, Cause, Diagnosis, Entry, FILE_LIMIT, LostExecutor, MESSAGE_LIMIT, Note,
    PastAttempt, RaisedMemory, Reason, Record, State, Stop, SuspendReason, Symptom,
};
use firesteel_objects::RawObject;
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// The status as the API server would send it.
fn on_the_wire(status: &Value) -> String {
    status.to_string().replace('<', "\\u003c")
}

fn read(status: &Value) -> Application {
    APPLICATION
        .read(
            serde_json::from_str(&format!(r#"{{"status": {}}}"#, on_the_wire(status))).unwrap(),
            &LaunchSettings::default(),
        )
        .job
        .application()
        .unwrap()
        .clone()
}

/// The forms in which a record can be stored, with the fullest first.
fn statuses(record: &Record) -> Vec<Value> {
    APPLICATION
        .status_format()
        .unwrap()
        .statuses(&APPLICATION.read(RawObject::default(), &LaunchSettings::default()), record)
        .collect()
}

fn entries(first_number: u64, text: &'static str, status_bytes: usize) -> impl Strategy<Value = Vec<Entry>> {
    let entry = (
        0..State::ALL.len(),
        0..2_000_000_000_000_000i64,
        text,
        proptest::option::of("[a-f0-9-]{36}"),
        any::<[bool; 2]>(),
    );
    proptest::collection::vec(entry, 1..=64).prop_map(move |entries| {
        let numbered = entries.into_iter().zip(first_number..);
        let entries = numbered.map(|((state, micros, message, driver_uid, [disrupted, has_status]), number)| Entry {
            driver_uid,
            cause: match State::ALL[state] {
                State::Succeeded => Some(Cause::Completed),
                state => state.is_failure().then_some(if disrupted { Cause::Disrupted } else { Cause::Exited }),
            },
            exit_code: (State::ALL[state].is_failure() && !disrupted).then_some(52),
            symptom: (State::ALL[state].is_failure() && has_status).then_some(Symptom::OutOfHeap),
            suspend_reason: (State::ALL[state] == State::Suspended).then_some(if has_status {
                SuspendReason::Spec
            } else {
                SuspendReason::LostQuota
            }),
            generation: disrupted.then_some(micros),
            driver_status: has_status.then(|| json!({"message": "x".repeat(status_bytes)}).to_string().into()),
            ..Entry::new(number, State::ALL[state], Timestamp::from_microsecond(micros).unwrap(), &message)
        });
        entries.collect()
    })
}

fn records(text: &'static str, status_bytes: usize) -> impl Strategy<Value = Record> {
    let interruption = prop_oneof![
        Just(None),
        Just(Some(Stop::deletion(Asked::Unknown))),
        "[A-Z][a-z]{0,63}".prop_map(|reason| Some(Stop {
            cause: Cause::Disrupted,
            reason,
            asked: Asked::At(Timestamp::MAX)
        }))
    ];
    let histories = (entries(100, text, status_bytes), proptest::option::of(entries(0, text, status_bytes)));
    (histories, any::<[u16; 5]>(), proptest::option::of(text), interruption).prop_map(
        |((mut earlier, past), counters, note, interruption)| {
            let [id, restarts, failures, scheduling_failures, disruptions] = counters.map(i64::from);
            let current = earlier.pop().unwrap();
            let memory = RaisedMemory {
                retries: counters[0].into(),
                executor_heap_mib: counters[1].into(),
                ..RaisedMemory::default()
            };
            Record {
                attempt: Attempt {
                    id,
                    restarts,
                    failures,
                    scheduling_failures,
                    disruptions,
                    memory,
                    ..Attempt::default()
                },
                earlier,
                note: note.map(|note| Note::new(Reason::DriverBlocked, Some(Symptom::MissingObject), &note)),
                interruption,
                previous: past.map(|history| {
                    Arc::new(PastAttempt { attempt: Attempt { memory, ..Attempt::default() }, history })
                }),
                ..Record::starting_at(current)
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(16) })]

    #[test]
    fn a_record_comes_back_whole_whatever_its_text(record in records("(é|a|\nNote: b|\nDriver UID: c|\nCounts as: disruption|\nFacts v2: \\{\\}|Note: |Facts v3: ){1,4}", 5)) {
        let job = read(&statuses(&record).remove(0));
        prop_assert_eq!((job.record, job.record_was_trimmed), (Some(record), false));
    }

    #[test]
    fn a_suspension_comes_back_from_a_crd_that_has_no_word_for_it(record in records("a", 5)) {
        let status = statuses(&record).remove(1);
        prop_assert!(!status.to_string().contains("\"Suspended\""));
        prop_assert_eq!(read(&status).record, Some(record));
    }

    #[test]
    fn a_status_stays_bounded_and_keeps_what_decisions_need(record in records("(<{1000}|é{2000}|a)", 30_000)) {
        let status = statuses(&record).remove(0);
        prop_assert!(on_the_wire(&status).len() < STATUS_LIMIT);
        let of_memory = if record.earlier.is_empty() { 80 } else { 0 };
        prop_assert!(status["currentState"]["message"].as_str().unwrap().len() <= MESSAGE_LIMIT + of_memory);
        let job = read(&status);
        let back = job.record.unwrap();
        prop_assert!(!job.record_was_trimmed);
        prop_assert_eq!((back.state(), back.attempt, &back.note, &back.interruption), (record.state(), record.attempt, &record.note, &record.interruption));
        prop_assert_eq!(back.earlier.last().map(|entry| entry.state), record.earlier.last().map(|entry| entry.state));
    }
}

#[test]
fn the_facts_of_format_1_still_read() {
    let entry = |state: &str, message: &str| json!({"currentStateSummary": state, "lastTransitionTime": "2026-01-01T00:00:00Z", "message": message});
    let current = entry("Failed", "Ended.\nNote: Waiting.\nInterrupted by: deletion\nCounts as: disruption");
    let history = json!({
        "9": entry("ScheduledToRestart", "Soon.\nDisruption retries used: 2"),
        "10": entry("DriverRequested", "Created.\nDriver UID: abc"),
        "11": current,
    });
    let record = read(&json!({"currentState": current, "stateTransitionHistory": history})).record.unwrap();
    assert_eq!((record.attempt.disruptions, record.earlier[1].driver_uid.as_deref()), (2, Some("abc")));
    assert_eq!(
        (record.current.number, &*record.current.message, record.current.cause),
        (11, "Ended.", Some(Cause::Disrupted))
    );
    assert_eq!((&*record.note.unwrap().text, record.interruption), ("Waiting.", Some(Stop::deletion(Asked::Unknown))));
}

fn outcome_of(state: &str, message: &str) -> Option<Entry> {
    read(&json!({"currentState": {"currentStateSummary": state, "message": message}}))
        .record
        .map(|record| record.current)
}

#[test]
fn an_outcome_with_no_facts_gets_its_cause_from_its_words_and_keeps_them() {
    use Cause::*;
    for (state, message, cause, symptom) in [
        ("Failed", "It was killed, by the annotation firesteel.dev/kill.", Killed, None),
        ("Failed", "The driver failed: Spark ended with exit code 52 (Error).", Exited, Some(Symptom::OutOfHeap)),
        (
            "Failed",
            "driver container failed with ExitCode: 137, Reason: OOMKilled",
            OutOfMemory,
            Some(Symptom::OutOfMemory),
        ),
        ("Failed", "The driver was deleted while it ran: Spark ended with exit code 143.", Deleted, None),
        ("Failed", "The driver failed: init container a ended with exit code 1.", InitContainer, None),
        ("Failed", "The run deadline passed: Spark did not end within 1s.", RunDeadline, None),
        ("Failed", "spec.jars: is required", InvalidSpec, None),
        ("DriverStartTimedOut", "The driver pod is not scheduled (a).", StartDeadline, Some(Symptom::Unschedulable)),
        ("SchedulingFailure", "Cannot create the driver pod: exceeded quota: a", Refused, Some(Symptom::Quota)),
        ("Failed", "Something of another operator's.", Unknown, None),
    ] {
        let entry = outcome_of(state, message).unwrap();
        assert_eq!((entry.cause, entry.symptom), (Some(cause), symptom), "{message}");
        assert_eq!(statuses(&Record::starting_at(entry))[0]["currentState"]["message"], message);
    }
}

#[test]
fn the_facts_of_format_2_stand_and_a_later_releases_are_passed_over_or_left_alone() {
    let facts = r#"Facts v2: {"cause":"out-of-memory","exitCode":137,"symptom":"out-of-memory"}"#;
    let message = format!("It was killed, by the annotation firesteel.dev/kill.\n{facts}");
    let entry = outcome_of("Failed", &message).unwrap();
    assert_eq!((entry.cause, entry.exit_code), (Some(Cause::OutOfMemory), Some(137)));
    assert_eq!(statuses(&Record::starting_at(entry))[0]["currentState"]["message"], message);

    let later = outcome_of("Failed", "A.\nFacts v2: {\"cause\":\"new\",\"symptom\":\"new\",\"steps\":[1]}").unwrap();
    assert_eq!((later.cause, &*later.message), (Some(Cause::Unknown), "A."));
    assert_eq!(outcome_of("Failed", "A.\nFacts v3: {}"), None);
}

#[test]
fn the_longest_note_and_facts_fit_one_message() {
    let entry = Entry { driver_uid: Some("u".repeat(36)), ..Entry::new(1, State::DriverRequested, Timestamp::MAX, "") };
    let mut record = Record::starting_at(entry);
    record.launched.driver_name = Some("n".repeat(253));
    record.note = Some(Note::new(Reason::ExecutorTrouble, Some(Symptom::MissingObject), &"a".repeat(2000)));
    let asked = Asked::At("2026-01-01T00:00:00Z".parse().unwrap());
    record.interruption = Some(Stop { cause: Cause::Disrupted, reason: "R".repeat(64), asked });
    let mut with_id = record.clone();
    with_id.launched.app_id = Some("i".repeat(63));
    let status = statuses(&with_id).remove(0);
    assert!(status["currentState"]["message"].as_str().unwrap().len() <= MESSAGE_LIMIT);
    let back = read(&status).record.unwrap();
    assert_eq!((back.note, back.launched, back.interruption), (record.note, record.launched, record.interruption));

    let (exception, file, symptom) =
        (Some("c".repeat(CLASS_LIMIT)), Some("f".repeat(FILE_LIMIT)), Some(Symptom::MissingScript));
    let diagnosis =
        Diagnosis { exception, file, line: Some(u32::MAX), on_executor: true, driver: None, executors: symptom };
    let failure = Entry {
        cause: Some(Cause::ExecutorsDeadline),
        exit_code: Some(255),
        diagnosis: Some(Box::new(diagnosis)),
        executor: Some(Box::new(LostExecutor { id: Some(u32::MAX), memory_limit_mib: Some(u32::MAX), symptom })),
        ..Entry::new(1, State::Failed, Timestamp::MAX, "")
    };
    let note = Some(Note::new(Reason::PodsStopping, Some(Symptom::MissingObject), &"a".repeat(2000)));
    let record = Record { note, ..Record::starting_at(failure) };
    let status = statuses(&record).remove(0);
    assert!(status["currentState"]["message"].as_str().unwrap().len() <= MESSAGE_LIMIT);
    let back = read(&status).record.unwrap();
    assert_eq!(
        (back.note, back.current.diagnosis, back.current.executor),
        (record.note, record.current.diagnosis, record.current.executor)
    );
}

#[test]
fn times_may_have_any_precision_and_an_unknown_state_is_not_taken_for_none() {
    for time in ["2026-08-18T10:00:09Z", "2026-08-18T10:00:09.1Z", "2026-08-18T10:00:09.123456789Z"] {
        let job = read(&json!({"currentState": {"currentStateSummary": "RunningHealthy", "lastTransitionTime": time}}));
        assert_eq!(job.record.unwrap().current.at, time.parse().unwrap());
    }
    assert!(read(&json!({"currentState": {"currentStateSummary": "FromTheFuture"}})).meta.status_is_unreadable);
    let empty = read(&json!({}));
    assert!(empty.record.is_none() && !empty.meta.status_is_unreadable);
}
