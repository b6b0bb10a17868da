//! Tests that exceptions are found in logs, and that a job of any shape can be explained.
#![allow(clippy::unwrap_used)]

use firesteel_insight::log::exception;
use firesteel_insight::{JobDetails, Kind, Report, span};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

fn last_cause(log: &str) -> Option<String> {
    exception::find(&Vec::from_iter(log.lines().map(str::to_owned))).map(|found| found.last_cause.to_owned())
}

#[test]
fn the_last_cause_is_found_in_each_kind_of_trace() {
    let python = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    go()";
    let stop = "26/01/02 03:04:06 INFO SparkContext: Invoking stop()";
    for (log, cause) in [
        (format!("{python}\nKeyError: 'a'\n{stop}"), Some("KeyError: 'a'")),
        (format!("{python}\nmine.Stop\n{stop}\njava.io.IOException: late"), Some("mine.Stop")),
        (
            format!(
                "{python}\npy4j.protocol.Py4JJavaError: in o1.\n: a.BException: b\n\tat a\nCaused by: c.DError: d\n\tat c\n\n{stop}"
            ),
            Some("c.DError: d"),
        ),
        (
            format!(
                "{python}\npy4j.protocol.Py4JJavaError: in o1.\n: Job aborted: {python}\nZeroDivisionError: zero\n\n\tat a"
            ),
            Some("ZeroDivisionError: zero"),
        ),
        (format!("{stop}\nException in thread \"main\" a.B\n\tat a\n{{\"ts\":\"1\"}}\nCaused by: late"), Some("a.B")),
        (
            "2026-01-02 ERROR Main: failed\na.BException: b\n\tat a\nCaused by: c.DException: d".to_owned(),
            Some("c.DException: d"),
        ),
        ("\tat cut.off\nCaused by: a.B: c".to_owned(), Some("a.B: c")),
        (format!("Error: not one\n{stop}"), None),
    ] {
        assert_eq!(last_cause(&log).as_deref(), cause, "{log}");
    }
}

#[test]
fn a_span_has_two_units_at_most() {
    let spans = [-5, 59, 60, 200, 3599, 7260, 90_000].map(|seconds| span(SignedDuration::from_secs(seconds)));
    assert_eq!(spans, ["0s", "59s", "1m", "3m20s", "59m59s", "2h1m", "1d1h"]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, cases: 100, ..Config::default() })]

    #[test]
    fn any_failure_with_any_log_gets_an_explanation_of_single_lines(
        message in "(\\PC|\n|OOMKilled|secret \"|\" not found|Note: ){0,30}",
        log in prop::collection::vec("(\\PC|\t|\x1b|Caused by: |Error|Traceback \\(most recent call last\\):){0,8}", 0..8),
        state in "FAILED|FAILING|SUBMITTED|RUNNING|SUSPENDING|PENDING_RERUN|odd",
    ) {
        let object = json!({"metadata": {"name": "a"}, "status": {"applicationState": {"state": state, "errorMessage": message}}});
        let details = JobDetails { log: Some(log), ..JobDetails::new(Kind::KubeflowApplication, object, Timestamp::UNIX_EPOCH) };
        let why = Report::new(&details).why;
        let mut lines = why.iter().flat_map(|one| one.evidence.iter().chain([&one.summary]));
        prop_assert!(!why.is_empty() && lines.all(|line| !line.contains(char::is_control)));
    }
}
