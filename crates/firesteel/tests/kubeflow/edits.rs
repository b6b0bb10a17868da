//! Which edits rerun a job, and taking one over from Kubeflow's operator.

use firesteel_testbed::{Pod, stdout_of};
use serde_json::json;

use crate::common::kubeflow::{GOOD_RUN, application};
use crate::common::{control_plane, scenario, scenario_without_operator};
use crate::{apply, attempts, retrying};

#[test]
fn harmless_edits_leave_a_stream_running() {
    let scenario = scenario();
    let job = apply(&scenario, "job", retrying("Always", 0));
    let driver = job.running_driver(0);
    let manifest = application("job", retrying("Always", 0)).to_string();
    stdout_of(control_plane().kubectl().args(["apply", "-n", &scenario.namespace, "-f", "-"]), &manifest).unwrap();
    job.patch(json!({"metadata": {"annotations": {"a": "b"}, "labels": {"a": "b"}}, "spec": {"timeToLiveSeconds": 60, "suspend": false}}));
    // What Kubeflow's webhook and a client written in Go would add.
    job.patch(json!({"spec": {"deps": {}, "driver": {"cores": 1, "memory": "1g"}, "executor": {"cores": 1}, "arguments": []}}));
    scenario.settle();
    scenario.start_operator();
    scenario.settle();
    assert!(driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(job.history(), "SUBMITTED RUNNING");
}

#[test]
fn a_real_edit_reruns_once_with_the_newest_spec_also_in_our_absence_and_after_the_end() {
    let scenario = scenario();
    let job = apply(&scenario, "job", json!({}));
    let edit = |word: &str| job.patch(json!({"spec": {"arguments": [word]}}));
    let ran_with = |driver: &Pod| driver.spark_container()["args"].as_array().unwrap().last().unwrap().clone();
    let driver = job.running_driver(0);
    edit("first");
    driver.await_terminating();
    edit("second");
    assert_eq!(job.state(), "INVALIDATING");
    driver.exit(0).force_delete();
    let driver = job.running_driver(1);
    assert_eq!((ran_with(&driver), attempts(&job)), (json!("second"), [1, 1]));

    driver.exit(0);
    job.reaches("COMPLETED");
    scenario.kill_operator();
    edit("third");
    scenario.start_operator();
    let driver = job.running_driver(2);
    assert!(ran_with(&driver) == "third" && job.status()["terminationTime"].is_null());
    driver.exit(0);
    job.ends_with_history(&format!(
        "SUBMITTED RUNNING INVALIDATING PENDING_RERUN {GOOD_RUN} INVALIDATING PENDING_RERUN {GOOD_RUN}"
    ));
}

#[test]
fn a_job_that_could_not_be_submitted_runs_once_it_is_fixed() {
    let scenario = scenario();
    let job = apply(&scenario, "job", json!({"image": null}));
    job.reaches("FAILED").says("spec.image: is required").patch(json!({"spec": {"image": "spark"}}));
    job.running_driver(0);
    assert_eq!((attempts(&job), job.message()), ([1, 1], String::new()));
}

#[test]
fn the_jobs_of_kubeflows_operator_are_taken_over_with_no_rerun() {
    let scenario = scenario_without_operator();
    let inherit = |name: &str, state: &str| {
        let job = apply(&scenario, name, retrying("OnFailure", 2));
        let owner = json!({"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication", "name": name, "uid": job.uid, "controller": true});
        let labels = json!({"sparkoperator.k8s.io/app-name": name, "spark-role": "driver"});
        let metadata = json!({"name": format!("{name}-driver"), "labels": labels, "ownerReferences": [owner]});
        let spec =
            json!({"restartPolicy": "Never", "containers": [{"name": "spark-kubernetes-driver", "image": "spark"}]});
        scenario.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
        job.set_status(json!({
            "applicationState": {"state": state},
            "submissionID": "0b9f3c52-6d0e-4c57-9b8e-1f2a3b4c5d6e",
            "sparkApplicationId": "spark-theirs",
            "driverInfo": {"podName": format!("{name}-driver"), "webUIPort": 4040},
            "submissionAttempts": 2,
            "executionAttempts": 2,
            "lastSubmissionAttemptTime": "2026-01-01T00:00:00Z",
            "terminationTime": (state == "COMPLETED").then_some("2026-01-01T01:00:00Z"),
        }));
        job.driver(0).run();
        job
    };
    let (running, ended) = (inherit("running", "RUNNING"), inherit("ended", "COMPLETED"));
    ended.driver(0).exit(0);
    let before = [running.status(), ended.status()];
    scenario.start_operator();
    for (job, mut before) in [&running, &ended].into_iter().zip(before) {
        let after = job
            .until("it is ours", || Some(job.status()).filter(|after| after["submissionID"] != before["submissionID"]));
        before["submissionID"] = after["submissionID"].clone();
        assert_eq!((after, job.drivers().len()), (before, 1));
    }
    running.driver(0).exit(1);
    running.running_driver(1).exit(1);
    assert_eq!(attempts(running.reaches("FAILED")), [3, 3]);
    ended.patch(json!({"spec": {"arguments": ["again"]}}));
    ended.running_driver(1);
}
