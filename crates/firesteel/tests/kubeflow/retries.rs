//! Retries, deadlines and suspension.

use firesteel_testbed::{Container, Fault};
use serde_json::json;

use crate::common::kubeflow::{GOOD_RUN, application, with_metadata};
use crate::common::user::User;
use crate::common::{scenario, scenario_without_operator, text};
use crate::{apply, attempts, forbid_pods, retrying};

const FAILS: &str = "SUBMITTED RUNNING FAILING";

#[test]
fn two_retries_make_three_drivers_across_restarts_and_never_repeat_an_id() {
    let scenario = scenario();
    let job = apply(&scenario, "job", retrying("OnFailure", 2));
    let mut names = std::collections::BTreeSet::new();
    for attempt in 0..3 {
        let driver = job.running_driver(attempt);
        names.extend(["submissionID", "sparkApplicationId"].map(|field| text(&job.status()[field]).to_owned()));
        names.extend(job.owned().into_iter().filter(|name| name.contains("conf-map")));
        scenario.start_operator();
        driver.exit(1);
    }
    job.ends_with_history(&format!("{FAILS} PENDING_RERUN {FAILS} PENDING_RERUN {FAILS} FAILED"));
    assert_eq!((attempts(&job), job.drivers().len(), names.len()), ([3, 3], 3, 9));
    job.event("SparkApplicationPendingRerun");

    job.delete("Foreground");
    job.await_gone();
    let again = apply(&scenario, "job", retrying("OnFailure", 2));
    assert!(!names.contains(text(&again.reaches("SUBMITTED").status()["sparkApplicationId"])));
}

#[test]
fn always_brings_a_stream_back_however_it_ended() {
    let scenario = scenario();
    let job = apply(&scenario, "job", retrying("Always", 0));
    for (attempt, code) in [137, 143, 0].into_iter().enumerate() {
        job.running_driver(attempt).exit(code);
    }
    let driver = job.running_driver(3);
    scenario.proxy.fail("POST", "pods", Fault::Status(500));
    driver.force_delete();
    scenario.proxy.await_faults(3);
    scenario.proxy.heal();
    job.running_driver(4);
    assert!(attempts(&job) == [5, 5] && job.status()["terminationTime"].is_null());
    assert!(!job.history().contains("COMPLETED") && !job.history().contains("FAILED"), "{}", job.history());
}

#[test]
fn a_retry_waits_for_the_old_driver_and_says_so() {
    let scenario = scenario();
    let job = apply(&scenario, "job", retrying("OnFailure", 2));
    let driver = job.running_driver(0);
    let hold = |finalizers: &[&str]| {
        scenario.kube.patch(&scenario.path("services/job-ui-svc"), &json!({"metadata": {"finalizers": finalizers}}))
    };
    hold(&["example.com/slow"]);
    driver.set_finalizers(&["firesteel.dev/result", "example.com/slow"]).exit(1);
    assert_eq!(job.says("Waiting for driver pod job-driver to terminate").drivers().len(), 1);
    driver.set_finalizers(&[]);
    job.reaches("PENDING_RERUN");
    hold(&[]);
    job.running_driver(1);
    assert_eq!(attempts(&job), [2, 2]);
}

#[test]
fn a_refused_driver_is_shown_and_tried_again_as_far_as_the_policy_allows() {
    let scenario = scenario();
    forbid_pods(&scenario);
    let (brief, patient) =
        (apply(&scenario, "brief", retrying("OnFailure", 1)), apply(&scenario, "patient", retrying("OnFailure", 50)));
    brief.ends_with_history("SUBMISSION_FAILED FAILED");
    assert!(brief.message().contains("exceeded quota") && attempts(&brief) == [0, 2] && brief.owned().is_empty());
    assert!(text(&patient.event("SparkApplicationSubmissionFailed")["message"]).contains("exceeded quota"));
    scenario.kube.delete(&scenario.path("resourcequotas/tight"));
    patient.running_driver(0).exit(0);
    patient.ends_with_history(&format!("SUBMISSION_FAILED {GOOD_RUN}"));
}

#[test]
fn a_refusal_has_the_phrase_that_clients_match_and_our_commands_leave_it_out() {
    const START: &str = "failed to submit spark application: failed to run spark-submit: Cannot create the driver pod";
    let scenario = scenario();
    let mut spec = retrying("OnFailure", 3);
    spec["driver"] = json!({"serviceAccount": "missing"});
    let job = apply(&scenario, "job", spec);
    assert!(job.reaches("SUBMISSION_FAILED").says("missing").message().starts_with(START), "{}", job.message());
    scenario.start_operator();
    let message = job.reaches("FAILED").message();
    assert!(message.starts_with(START) && message.matches("failed to").count() == 2, "{message}");
    assert_eq!(attempts(&job), [0, 4]);
    job.event("SparkApplicationFailed");
    let user = User::of(&scenario);
    for command in ["why job", "status job"] {
        let outcome = user.run(command);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(printed.contains("missing") && !printed.contains("spark-submit"), "{command}: {printed}");
    }
}

#[test]
fn a_driver_that_cannot_start_says_why_until_it_recovers_or_its_deadline_passes() {
    let scenario = scenario_without_operator().with_operator(&["--default-start-deadline=4s"]);
    let stuck = Container::Waiting("ImagePullBackOff");
    let patient = json!({"annotations": {"firesteel.dev/start-deadline": "0"}});
    let patient = scenario.apply_manifest(&with_metadata(application("patient", json!({})), patient));
    let job = apply(&scenario, "job", retrying("OnFailure", 1));
    patient.driver(0).report("Pending", stuck, stuck);
    job.driver(1);
    assert!(
        job.reaches("FAILED").message().starts_with("The driver did not start within 4s") && job.owned().is_empty()
    );
    assert_eq!(patient.says("ImagePullBackOff").state(), "SUBMITTED");
    patient.running_driver(0);
    assert_eq!(patient.message(), "");
}

#[test]
fn the_run_deadline_stops_a_job_of_either_api() {
    let scenario = scenario_without_operator().with_operator(&["--default-run-deadline=3s"]);
    let job = apply(&scenario, "job", json!({}));
    let annotations = json!({"annotations": {"firesteel.dev/run-deadline": "4s"}});
    let retained = json!({"applicationTolerations": {"resourceRetainPolicy": "Always"}});
    let apache = scenario.apply_with("apache", json!({"metadata": annotations, "spec": retained}));
    for driver in [job.driver(0), apache.driver(0)] {
        driver.run().await_gone();
    }
    assert_eq!(crate::headline(job.reaches("FAILED")), "The run deadline passed: Spark did not end within 3s.");
    assert!(text(&apache.entry("Failed")["message"]).contains("within 4s"));
}

#[test]
fn a_job_is_suspended_at_creation_and_while_it_runs_but_not_once_it_has_ended() {
    const PAUSE: &str = "SUSPENDING SUSPENDED RESUMING";
    let scenario = scenario();
    let job = apply(&scenario, "job", json!({"suspend": true}));
    let suspend = |is_suspended: bool| job.patch(json!({"spec": {"suspend": is_suspended}}));
    assert_eq!((job.reaches("SUSPENDED").message(), job.owned()), (String::new(), vec![]));
    suspend(false);
    let driver = job.running_driver(0);
    suspend(true);
    driver.await_terminating();
    assert_eq!(job.state(), "SUSPENDING");
    driver.exit(0).force_delete();
    let status = job.reaches("SUSPENDED").status();
    assert!(
        status["driverInfo"] == json!({}) && status["terminationTime"].is_null() && job.owned().is_empty(),
        "{status}"
    );
    suspend(false);
    job.running_driver(1).exit(0);
    job.reaches("COMPLETED");
    suspend(true);
    scenario.settle();
    assert_eq!((job.history(), attempts(&job)), (format!("{PAUSE} SUBMITTED RUNNING {PAUSE} {GOOD_RUN}"), [2, 2]));
    for reason in ["Suspending", "Suspended", "Resuming"] {
        assert_eq!(job.event(&format!("SparkApplication{reason}"))["count"], 2);
    }
}
