//! Every way for an attempt to end gives one record, with all that is known of it.

use firesteel_testbed::{Container, LogServer, Pod, merge};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::common::archive::{archived_scenario, unzip};
use crate::common::either::{APIS, Api, Retry};
use crate::common::{kubeflow, text};
use crate::{TRACEBACK, start};

/// Makes the pod look as if it had got its node an hour ago, and had ended so many seconds after that.
fn ran_for(pod: &Pod, seconds: i64, code: i32) {
    let since = Timestamp::from_second(Timestamp::now().as_second() - 3600).unwrap();
    let ended = Container::ExitedAt(code, since + SignedDuration::from_secs(seconds));
    let mut container = ended.status(text(&pod.spark_container()["name"]));
    // The log's lines are of the present, and would look rotated beside an earlier start.
    container["state"]["terminated"]["startedAt"] = Value::Null;
    pod.set_status(json!({
        "phase": if code == 0 { "Succeeded" } else { "Failed" },
        "conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": since}],
        "containerStatuses": [container],
    }));
}

#[test]
fn a_record_has_its_jobs_facts_its_failed_executors_and_what_its_pods_reserved_and_no_secret() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    for api in APIS {
        let conf = json!({"spark.db.password": "hunter2-hunter2", "spark.driver.memory": "1g", "spark.driver.memoryOverhead": "1g"});
        let mut manifest = api.manifest("job", Retry::Never);
        merge(&mut manifest, json!({"metadata": {"labels": {"team": "web"}}, "spec": {"sparkConf": conf}}));
        let job = scenario.apply_manifest(&manifest);
        let driver = start(&node, &job, 0, &format!("login with hunter2-hunter2\n{TRACEBACK}"));
        let resources = json!({"requests": {"cpu": "500m"}, "limits": {"memory": "4Gi", "nvidia.com/gpu": "1"}});
        let executors = [1, 2].map(|number| driver.add_executor_with(number, resources.clone()));
        node.write(node.host(&executors[0]).run(), "the executor's last words");
        let about = json!({"kind": "Pod", "namespace": scenario.namespace, "name": driver.name(), "uid": driver.uid()});
        let metadata = json!({"name": driver.name()});
        let event = json!({"metadata": metadata, "involvedObject": about, "type": "Warning", "reason": "Odd", "message": "hunter2-hunter2"});
        scenario.kube.create(&scenario.path("events"), &event);
        ran_for(&executors[0], 100, 137);
        ran_for(&executors[1], 40, 0);
        job.says("Failed executors: 1");
        executors.iter().for_each(|executor| executor.force_delete().await_gone());
        ran_for(&driver, 200, 1);

        let record = archive.record(&job, 1);
        let wanted = json!({
            "format": 1,
            "api": format!("{api:?}").to_lowercase(),
            "namespace": scenario.namespace,
            "labels": {"team": "web"},
            "applicationId": driver.object["metadata"]["labels"]["spark-app-selector"],
            "driver": driver.name(),
            "outcome": "failed",
            "cause": "exited",
            "exitCode": 1,
            "diagnosis": {"exception": "KeyError", "file": "job.py", "line": 7},
            "executor": {"id": 1, "memoryLimitMib": 4096, "symptom": "out-of-memory"},
            "executorFailures": 1,
            "coreSeconds": 200.0 + 140.0 * 0.5,
            "gibSeconds": 200.0 * 2.0 + 140.0 * 4.0,
            "gpuSeconds": 140.0,
            "lacks": [],
        });
        wanted
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&record[key], value, "{key} of {record}"));
        let reasons = Vec::from_iter(record["warnings"].as_array().unwrap().iter().map(|one| text(&one["reason"])));
        assert!(reasons.contains(&"Odd") && reasons.iter().any(|reason| reason.ends_with("Failed")), "{reasons:?}");
        let spec: Value = serde_json::from_str(text(&record["spec"])).unwrap();
        assert_eq!(
            (&spec["sparkConf"]["spark.db.password"], &spec["sparkConf"]["spark.driver.memory"]),
            (&json!("[redacted]"), &json!("1g"))
        );
        assert_eq!(archive.log(&record), format!("login with [redacted]\n{TRACEBACK}\n"));
        assert_eq!(archive.log(&record["failedExecutors"][0]), "the executor's last words\n");
        assert!(record["log"]["whole"] == true && !record.to_string().contains("4111"));
    }
    assert!(archive.files("*/*/*/*").iter().all(|file| !unzip(file).contains("hunter2")));
}

#[test]
fn a_refusal_a_kill_a_suspension_an_edit_and_a_deletion_each_give_their_attempt_a_record() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    let stops = |job: &firesteel_testbed::Application, nth, patch: Option<Value>| {
        let driver = start(&node, job, nth, &format!("attempt {}", nth + 1));
        patch.map_or_else(|| job.delete("Background"), |patch| job.patch(patch));
        driver.await_terminating();
        // Spark's shutdown hook may exit 0, which is no success.
        node.exit(&driver, 0);
        driver.force_delete().await_gone();
        let record = archive.record(job, nth as i64 + 1);
        assert_eq!((archive.log(&record), &record["lacks"]), (format!("attempt {}\n", nth + 1), &json!([])));
        text(&record["outcome"]).to_owned()
    };
    for api in APIS {
        let conf = json!({"sparkConf": {"spark.driver.memory": "lots"}});
        let refused =
            scenario.apply_manifest(&api.with_spec(api.manifest("refused", Retry::Never), conf.clone(), conf));
        let record = archive.record(&refused, 1);
        assert!(
            record["outcome"] == "failed" && text(&record["message"]).contains("lots") && record["lacks"] == json!([]),
            "{record}"
        );

        let job = api.apply(&scenario, "killed", Retry::Never);
        assert_eq!(stops(&job, 0, Some(json!({"spec": {"suspend": true}}))), "suspended");
        job.patch(json!({"spec": {"suspend": false}}));
        assert_eq!(
            stops(&job, 1, Some(json!({"metadata": {"annotations": {"firesteel.dev/kill": "true"}}}))),
            "killed"
        );
        assert_eq!(stops(&api.apply(&scenario, "deleted", Retry::Never), 0, None), "deleted");
    }
    let job = Api::Kubeflow.apply(&scenario, "edited", Retry::Never);
    assert_eq!(stops(&job, 0, Some(json!({"spec": {"arguments": ["new"]}}))), "superseded");
    node.exit(&start(&node, &job, 1, "attempt 2"), 0);
    assert_eq!([1, 2].map(|attempt| text(&archive.record(&job, attempt)["spec"]).contains("new")), [false, true]);
    assert_eq!(archive.records().len(), 10);
}

#[test]
fn a_large_spec_is_recorded_and_its_secrets_are_known_though_its_job_is_deleted() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    for api in APIS {
        let mut manifest = api.manifest("job", Retry::Never);
        let conf = json!({"spark.db.password": "hunter2-hunter2", "spark.query": "select ".repeat(8000)});
        merge(&mut manifest, json!({"spec": {"sparkConf": conf}}));
        let job = scenario.apply_manifest(&manifest);
        let driver = start(&node, &job, 0, "login with hunter2-hunter2");
        job.reaches(if api == Api::Apache { "RunningHealthy" } else { "RUNNING" }).delete("Background");
        driver.await_terminating();
        node.exit(&driver, 143);
        let record = archive.record(&job, 1);
        assert!(text(&record["spec"]).contains("select select") && record["lacks"] == json!([]), "{}", record["lacks"]);
        assert_eq!(archive.log(&record), "login with [redacted]\n");
    }
}

#[test]
fn a_run_of_a_schedule_names_that_and_its_tick() {
    let (scenario, archive) = archived_scenario();
    scenario.apply_manifest(&kubeflow::schedule("often", json!({"concurrencyPolicy": "Forbid"})));
    scenario.driver(0).exit(0);
    let record = firesteel_testbed::until("there is a record", || archive.records().pop());
    let tick: Timestamp = text(&record["tick"]).parse().unwrap();
    assert!(record["schedule"] == "often" && text(&record["name"]).starts_with(&format!("often-{}", tick.as_second())));
}

#[test]
fn a_record_says_what_a_restart_has_cost_it() {
    let (scenario, archive) = archived_scenario();
    let node = LogServer::start(scenario.control_plane);
    let jobs = APIS.map(|api| ["kept", "deleted", "finished"].map(|name| api.apply(&scenario, name, Retry::Never)));
    let drivers = jobs.each_ref().map(|jobs| jobs.each_ref().map(|job| start(&node, job, 0, TRACEBACK)));
    scenario.kill_operator();
    for ([_, deleted, finished], [of_kept, of_deleted, of_finished]) in jobs.iter().zip(&drivers) {
        node.exit(of_kept, 1);
        ran_for(of_finished, 60, 0);
        for (job, driver) in [(deleted, of_deleted), (finished, of_finished)] {
            job.delete("Background");
            driver.await_terminating();
            node.remove(driver);
        }
        of_deleted.exit(143).force_delete();
    }
    scenario.start_operator();
    for [kept, deleted, finished] in &jobs {
        let [kept, deleted, finished] = [kept, deleted, finished].map(|job| archive.record(job, 1));
        assert_eq!((&kept["lacks"], &kept["diagnosis"]["line"]), (&json!(["executors", "warnings"]), &json!(7)));
        assert_eq!(deleted["lacks"], json!(["job", "spec", "executors", "warnings", "log", "whole-log"]));
        assert!(deleted["outcome"] == "deleted" && text(&deleted["name"]).ends_with("-deleted"), "{deleted}");
        assert_eq!((&finished["outcome"], &finished["coreSeconds"]), (&json!("succeeded"), &json!(60.0)));
    }
    drivers.iter().for_each(|[_, deleted, _]| deleted.await_gone());
    assert_eq!(archive.records().len(), 6);
}
