//! With no archive, the cause of a failure is in the status and the Warning.

use firesteel_testbed::{Call, Fault, LogServer};
use serde_json::json;

use crate::common::either::{APIS, Api, Fate, Retry, fate, name_of};
use crate::common::user::User;
use crate::common::{kubeflow, scenario, text};
use crate::{TRACEBACK, start};

const CAUSE: &str = "It died of KeyError, raised at job.py, line 7.";

#[test]
fn an_exceptions_class_and_place_outlive_the_pod_and_its_text_is_stored_nowhere() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    // Kubeflow's last Warning has the cause however late the log comes; its earlier ones need not.
    for (api, reason) in APIS.into_iter().zip(["Failed", "SparkApplicationFailed"]) {
        let job = api.apply(&scenario, "job", Retry::Never);
        let driver = start(&node, &job, 0, TRACEBACK);
        node.exit(&driver, 1);
        assert_eq!(fate(&job), Fate::Failed);
        let event = job.until("the Warning has the cause", || {
            Some(job.event(reason)).filter(|it| text(&it["message"]).contains(CAUSE))
        });
        assert_eq!((&event["type"], &event["count"], node.readers(&driver)), (&json!("Warning"), &json!(1), 1));
        driver.force_delete().await_gone();

        let name = name_of(&job);
        let why = user.learns(name, "exception", &["raised at job.py, line 7: KeyError", "--archive"]);
        let stored = format!("{}{:?}{why}{}", job.status(), job.events(), scenario.operator().process.log());
        assert!(job.status().to_string().contains(CAUSE) && !stored.contains("4111"), "{stored}");
        assert!(user.ok("list").lines().any(|row| row.starts_with(name) && row.ends_with("KeyError at job.py:7")));
        let id = text(&driver.object["metadata"]["labels"]["spark-app-selector"]);
        let status = user.ok(&format!("status {name} --history-url http://history.example/"));
        assert!(status.contains(&format!("http://history.example/history/{id}/")), "{status}");
    }
}

#[test]
fn an_apache_job_with_retries_keeps_its_last_two_causes_and_is_not_told_to_retain_its_driver() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let limit = json!({"applicationTolerations": {"restartConfig": {"maxRestartAttempts": 1}}});
    let job =
        scenario.apply_manifest(&Api::Apache.with_spec(Api::Apache.manifest("job", Retry::Failure), limit, json!({})));
    node.exit(&start(&node, &job, 0, TRACEBACK), 1);
    node.exit(&start(&node, &job, 1, &TRACEBACK.replace("KeyError", "OSError")), 1);
    job.reaches("ResourceReleased");
    let texts = [
        user.learns("apache-job", "exception", &["OSError"]),
        user.learns("apache-job --attempt 1", "exception", &["attempt 1", "KeyError"]),
        user.run("logs apache-job").stderr,
    ];
    assert!(texts.iter().all(|text| text.contains("--archive") && !text.contains("resourceRetainPolicy")), "{texts:?}");
    user.is_refused("why apache-job --attempt 3", "choose among: 1, 2");
}

#[test]
fn a_log_that_is_denied_or_never_comes_holds_up_no_result_and_a_late_one_still_counts() {
    let scenario = scenario();
    let node = LogServer::start(scenario.control_plane);
    let job = Api::Kubeflow.apply(&scenario, "slow", Retry::Never);
    let driver = start(&node, &job, 0, TRACEBACK);
    node.hang(&driver, true);
    node.exit(&driver, 1);
    assert!(!job.reaches("FAILED").message().contains(CAUSE));
    node.hang(&driver, false);
    job.says(CAUSE);
    job.until("the last Warning has it too", || {
        text(&job.event("SparkApplicationFailed")["message"]).contains(CAUSE).then_some(())
    });

    for (name, fault) in [("denied", Fault::Status(403)), ("hung", Fault::Hang)] {
        scenario.proxy.fail("GET", "pods/log", fault);
        let job = Api::Apache.apply(&scenario, name, Retry::Never);
        node.exit(&start(&node, &job, 0, TRACEBACK), 1);
        assert_eq!((fate(&job), job.warnings()), (Fate::Failed, vec!["Failed".to_owned()]));
    }
    assert_eq!(scenario.operator().process.log().matches("grant get on pods/log").count(), 1);
    scenario.start_operator();
    scenario.settle();
    assert_eq!(scenario.proxy.count(|call: &Call| call.is("GET", "pods/log")), 3);
}

#[test]
fn an_exception_comes_before_an_evicted_executor_that_lies_about() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let job = Api::Kubeflow.apply(&scenario, "job", Retry::Never);
    let driver = start(&node, &job, 0, TRACEBACK);
    driver.add_executor(1).set_status(
        json!({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}),
    );
    job.says("Failed executors: 1");
    node.exit(&driver, 1);
    user.learns("kubeflow-job", "exception", &["KeyError: 'card-4111'", "Executors were evicted"]);
}

#[test]
fn executors_that_the_api_server_refuses_as_invalid_are_named_while_it_runs_and_after_its_timeout() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let job = Api::Apache.apply(&scenario, "job", Retry::Never);
    let log = include_str!("../../../insight/tests/logs/invalid-executors.log");
    start(&node, &job, 0, log.split("Max number of executor failures").next().unwrap());
    user.learns("apache-job", "invalid-spec", &["refused them as invalid", "is invalid: spec.", "spec.executorSpec"]);
    job.patch(json!({"metadata": {"annotations": {"firesteel.dev/run-deadline": "1s"}}}));
    job.says("The API server refused its executors as invalid").driver(0).force_delete().await_gone();
    user.learns("apache-job", "invalid-spec", &["refused them as invalid", "firesteel.dev/run-deadline"]);
}

#[test]
fn a_timeout_comes_first_while_its_driver_has_its_grace_period_and_nobody_is_told_to_force_that() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for api in APIS {
        let job = api.apply(&scenario, "job", Retry::Never);
        let driver = job.running_driver(0);
        job.patch(json!({"metadata": {"annotations": {"firesteel.dev/run-deadline": "1s"}}}));
        driver.await_terminating();
        job.says("Waiting for driver pod");
        let why = user.learns(name_of(&job), "deadline", &["is being stopped"]);
        assert!(!why.contains("--force"), "{why}");
    }
}

#[test]
fn a_schedule_whose_runs_fail_says_so_and_why_in_every_command() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let spec = json!({"schedule": "0 0 1 1 *", "failedRunHistoryLimit": 5});
    scenario.apply_manifest(&kubeflow::schedule("nightly", spec)).reaches("Scheduled");
    user.is_refused("logs nightly", "has no run to show");
    for (nth, code) in [1, 1, 0].into_iter().enumerate() {
        // Runs are ordered by their creation, which is stored in whole seconds.
        let second = jiff::Timestamp::now().as_second();
        firesteel_testbed::until("the next second", || (jiff::Timestamp::now().as_second() > second).then_some(()));
        user.ok("trigger nightly");
        let driver = scenario.driver(nth);
        node.write(
            node.host(&driver).run(),
            &format!("run {nth}\n{}", TRACEBACK.replace("KeyError", "ModuleNotFoundError")),
        );
        node.exit(&driver, code);
        let run = driver.object["metadata"]["ownerReferences"][0]["name"].clone();
        let path = format!("{}/{}", kubeflow::applications_in(&scenario.namespace), text(&run));
        let run = scenario.application(&scenario.kube.get(&path).unwrap());
        if code == 0 {
            run.reaches("COMPLETED")
        } else {
            run.reaches("FAILED").says("It died of")
        };
        if nth == 1 {
            user.learns(
                "nightly",
                "runs-failed",
                &["Its last 2 runs failed", "job.py, line 7", "spec.template.deps.pyFiles"],
            );
            let row = user.json("list --kind schedule")["items"].take();
            assert_eq!((row.as_array().unwrap().len(), &row[0]["status"]), (1, &json!("Failing")));
            assert_eq!(user.ok("status nightly").matches("ModuleNotFoundError at job.py:7").count(), 2);
            assert!(user.ok("logs nightly").starts_with("run 1\n") && user.ok("list").contains("Failing"));
        }
    }
    user.learns("nightly", "scheduled", &[]);
}
