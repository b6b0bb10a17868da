//! Tests the message of a submission that was refused in the Kubeflow API, as it is stored and read back.
#![allow(clippy::unwrap_used)]

use firesteel_api::kubeflow::APPLICATION;
use firesteel_api::{JobObject, LaunchSettings};
use serde_json::{Value, json};

const OUTER: &str = "failed to submit spark application: ";
const INNER: &str = "failed to run spark-submit: ";
const FACTS: &str = "\nFacts v2: {\"cause\":\"refused\"}";

fn read(state: &str, message: &str) -> JobObject {
    let status = json!({"applicationState": {"state": state, "errorMessage": message}});
    let object = json!({"metadata": {"name": "job", "uid": "uid"}, "status": status});
    APPLICATION.read(serde_json::from_str(&object.to_string()).unwrap(), &LaunchSettings::default())
}

fn written(job: &JobObject) -> Value {
    let mut status = APPLICATION.status_format().unwrap().statuses(job, job.job.record().unwrap()).next().unwrap();
    status["applicationState"]["errorMessage"].take()
}

#[test]
fn a_stored_refusal_is_written_back_as_it_was_and_only_our_preamble_is_kept_from_readers() {
    for (stored, shown) in [
        (format!("{OUTER}{INNER}No quota.{FACTS}"), "No quota.".to_owned()),
        // An earlier release of ours wrote this one.
        (format!("{OUTER}No quota.{FACTS}"), format!("{OUTER}No quota.")),
        // Kubeflow's operator wrote this one.
        (format!("{OUTER}{INNER}{INNER}No quota."), format!("{OUTER}{INNER}{INNER}No quota.")),
    ] {
        for state in ["SUBMISSION_FAILED", "FAILED"] {
            let job = read(state, &stored);
            assert_eq!(job.job.record().unwrap().outcome().unwrap().message, shown);
            assert_eq!(written(&job), stored);
        }
    }
}

#[test]
fn a_message_that_has_the_phrase_does_not_get_it_again() {
    let job = read("SUBMISSION_FAILED", &format!("{INNER}No quota."));
    assert_eq!(written(&job), format!("{OUTER}{INNER}No quota."));
}
