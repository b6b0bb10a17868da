//! Jobs that run with nothing in their way.

use firesteel_spark::properties;
use serde_json::json;

use crate::common::{GOOD_RUN, STARTS, scenario, scenario_without_operator, text};
use crate::{millis_between, restarting, tolerating};

#[test]
fn a_good_run_has_exactly_its_history_and_leaves_nothing() {
    let scenario = scenario();
    let at_start = scenario.proxy.calls().len();
    let job = scenario.apply("pi", json!({}));
    let driver = job.running_driver(0);
    let made = [
        "configmaps/pi-0-spark-drv-conf-map",
        "networkpolicies/pi-0-policy",
        "pods/pi-0-driver",
        "services/pi-0-driver-svc",
    ];
    assert_eq!(job.owned(), made);
    assert_eq!(driver.object["metadata"]["finalizers"], json!(["firesteel.dev/result"]));
    assert_eq!(driver.object["metadata"]["ownerReferences"][0]["controller"], true);
    driver.exit(0);
    job.ends_with_history(GOOD_RUN);
    assert_eq!(job.owned(), [""; 0]);
    let stored = job.current().unwrap();
    assert_eq!((&stored["metadata"]["generation"], &stored["metadata"]["finalizers"]), (&json!(1), &json!(null)));

    for state in GOOD_RUN.split(' ') {
        let event = job.event(state);
        assert_eq!(
            (text(&event["type"]), text(&event["source"]["component"])),
            ("Normal", "spark-kubernetes-operator")
        );
    }
    let calls = scenario
        .proxy
        .calls()
        .split_off(at_start)
        .into_iter()
        .filter(|call| call.resource() != "events" && !call.is_watch());
    let calls: Vec<_> = calls.map(|call| format!("{} {}", call.method, call.resource())).collect();
    assert_eq!(
        calls.join(", "),
        "POST services, POST networkpolicies, POST configmaps, POST pods, \
         PUT sparkapplications/status, PUT sparkapplications/status, PUT sparkapplications/status, \
         DELETE pods, DELETE services, DELETE networkpolicies, DELETE configmaps, PATCH pods, PUT sparkapplications/status"
    );
}

#[test]
fn a_failed_run_carries_the_exit_code_and_reason() {
    let scenario = scenario();
    let job = scenario.apply("job", json!({"mainClass": null, "jars": null, "pyFiles": "local:///job.py"}));
    job.running_driver(0).exit(137);
    job.ends_with_history(&format!("Submitted {STARTS} Failed ResourceReleased"));
    let failed = job.entry("Failed");
    assert!(text(&failed["message"]).contains("exit code 137 (OOMKilled)"), "{failed}");
    assert_eq!(failed["lastObservedDriverStatus"]["containerStatuses"][0]["state"]["terminated"]["exitCode"], 137);
    assert_eq!(job.event("Failed")["type"], "Warning");
}

#[test]
fn a_bad_spec_fails_by_the_name_of_its_field() {
    let scenario = scenario();
    let cases = [
        (
            json!({"sparkConf": {"spark.driver.memory": "1.5g"}}),
            "SchedulingFailure",
            r#"spec.sparkConf["spark.driver.memory"]"#,
        ),
        (
            json!({"sparkConf": {"spark.kubernetes.container.image": null}}),
            "SchedulingFailure",
            "spark.kubernetes.container.image",
        ),
        (json!({"mainClass": "org.apache.spark.deploy.PythonRunner"}), "Failed", "spec.pyFiles"),
        (
            json!({"driverHttpRouteList": [{"serviceMetadata": {"name": "a"}, "serviceSpec": {}, "httpRouteMetadata": {"name": "a"}}]}),
            "Failed",
            "httpRouteSpec.parentRefs",
        ),
    ];
    for (number, (spec, outcome, field)) in cases.into_iter().enumerate() {
        let job = scenario.apply(&format!("bad-{number}"), spec);
        job.ends_with_history(&format!("Submitted {outcome} ResourceReleased"));
        assert!(text(&job.entry(outcome)["message"]).contains(field), "{}", job.entry(outcome));
    }
    assert_eq!(scenario.proxy.count(|call| call.method == "POST" && call.is_write()), 0);
}

#[test]
fn client_mode_fails_once_and_terminates() {
    let scenario = scenario();
    let mut spec = restarting("Always");
    spec["deploymentMode"] = json!("ClientMode");
    let job = scenario.apply("client", spec);
    job.ends_with_history("Submitted Failed ResourceReleased");
    let version = job.current().unwrap()["metadata"]["resourceVersion"].take();
    scenario.settle();
    assert_eq!(job.current().unwrap()["metadata"]["resourceVersion"], version);
}

#[test]
fn a_field_with_no_effect_gets_a_warning() {
    let scenario = scenario();
    let job = scenario.apply("job", json!({"runtimeVersions": {"scalaVersion": "2.13"}}));
    assert!(text(&job.event("SpecWarning")["message"]).contains("spec.runtimeVersions.scalaVersion"));
    job.reaches("DriverRequested");
}

#[test]
fn v1beta1_runs_and_a_sentinel_never_does() {
    let scenario = scenario();
    let sentinel =
        scenario.apply_with("sentinel", json!({"metadata": {"labels": {"spark.operator/sentinel": "true"}}}));
    let old = scenario.apply_with("old", json!({"apiVersion": "spark.apache.org/v1beta1"}));
    old.running_driver(0).exit(0);
    old.ends_with_history(GOOD_RUN);
    let as_beta = scenario.kube.get(&old.path.replace("/v1/", "/v1beta1/")).unwrap();
    assert_eq!(as_beta["status"], old.status());
    assert_eq!((sentinel.status(), sentinel.owned()), (json!(null), vec![]));
}

#[test]
fn any_legal_name_runs_under_valid_and_distinct_names() {
    let scenario = scenario();
    let long = |length: usize, last: &str| "n".repeat(length - 1) + last;
    let mut names: Vec<_> = [40, 44, 45, 57, 63, 64, 253].map(|length| long(length, "a")).into();
    names.extend([
        long(253, "b"),
        long(64, "b"),
        "a.b.c".into(),
        "a-b-c".into(),
        "9lives".into(),
        format!("abcdefgh.{}", long(50, "z")),
    ]);
    let spec = json!({"executorSpec": {"podTemplateSpec": {}}});
    let jobs: Vec<_> = names.iter().map(|name| scenario.apply(name, spec.clone())).collect();
    let drivers: Vec<_> = jobs.iter().map(|job| job.running_driver(0)).collect();
    assert_eq!(drivers[0].name(), format!("{}-0-driver", names[0]));
    for (job, driver) in jobs.iter().zip(drivers) {
        assert_eq!(job.owned().len(), 5);
        driver.exit(0);
        job.ends_with_history(GOOD_RUN);
    }
}

#[test]
fn an_edit_leaves_the_running_attempt_alone_and_shapes_the_next() {
    let scenario = scenario();
    let job = scenario.apply("stream", json!({}));
    let driver = job.running_driver(0);
    job.patch(json!({"metadata": {"annotations": {"a": "b"}}, "spec": {"sparkConf": {"spark.driver.memory": "2g"}}}));
    job.patch(json!({"spec": restarting("OnFailure")}));
    scenario.settle();
    assert!(driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null());
    driver.exit(1);
    assert_eq!(job.driver(1).spark_container()["resources"]["limits"]["memory"], "2432Mi");
    assert_eq!(job.current().unwrap()["metadata"]["generation"], 3);
}

#[test]
fn executor_thresholds_move_the_state() {
    let scenario = scenario();
    let job = scenario.apply(
        "job",
        tolerating(json!({"instanceConfig": {"initExecutors": 2, "minExecutors": 2, "maxExecutors": 3}})),
    );
    let driver = job.driver(0);
    driver.run();
    job.reaches("DriverReady");
    let states = ["InitializedBelowThresholdExecutors", "RunningWithPartialCapacity", "RunningHealthy"];
    let executors = [1, 2, 3].map(|number| driver.add_executor(number));
    for (executor, state) in executors.iter().zip(states) {
        executor.run();
        job.reaches(state);
    }
    executors[0].delete();
    job.reaches("RunningWithPartialCapacity");
    executors[1].exit(137);
    job.reaches("RunningWithBelowThresholdExecutors")
        .says("Failed executors: 1. In executor 2, Spark ended with exit code 137 (OOMKilled)");
    assert_eq!(job.event("RunningWithBelowThresholdExecutors")["type"], "Warning");
    assert_eq!(job.event("RunningWithPartialCapacity")["count"], 2);
}

#[test]
fn executors_that_crash_in_a_loop_are_counted_and_time_the_job_out() {
    let scenario = scenario();
    let job = scenario.apply("job", tolerating(json!({"instanceConfig": {"initExecutors": 1}})));
    let driver = job.driver(0);
    driver.run();
    for number in 0..50 {
        driver.add_executor(number).exit(1).delete();
    }
    job.says("Failed executors: 50.");
    job.patch(json!({"spec": tolerating(json!({"applicationTimeoutConfig": {"executorStartTimeoutMillis": 1}}))}));
    assert!(text(&job.entry("ExecutorsStartTimedOut")["message"]).contains("Failed executors: 50."));
}

#[test]
fn churning_executors_do_not_grow_the_status() {
    let scenario = scenario();
    let job = scenario.apply("churn", tolerating(json!({"instanceConfig": {"initExecutors": 10, "minExecutors": 10}})));
    let driver = job.driver(0);
    driver.run();
    let mut alive = std::collections::VecDeque::new();
    for number in 0..5000 {
        let executor = driver.add_executor(number);
        executor.set_status(json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}));
        alive.push_back(executor);
        if alive.len() == 10 {
            alive.pop_front().unwrap().delete();
        }
    }
    driver.exit(0);
    job.entry("Succeeded");
    assert!(job.entries().len() <= 64 && job.status().to_string().len() < 128 << 10);
    assert!(scenario.proxy.count(|call| call.is("PUT", "sparkapplications/status")) < 1000);
}

#[test]
fn retained_resources_stay_until_their_time_is_up() {
    let scenario = scenario();
    let job = scenario.apply("kept", tolerating(json!({"resourceRetainPolicy": "OnFailure"})));
    let driver = job.running_driver(0);
    driver.exit(1).await_released();
    job.reaches("TerminatedWithoutReleaseResources");
    assert_eq!(job.owned().len(), 4);
    job.patch(json!({"spec": tolerating(json!({"resourceRetainDurationMillis": 1500}))}));
    job.ends_with_history(&format!("Submitted {STARTS} Failed TerminatedWithoutReleaseResources ResourceReleased"));
    assert!(millis_between(&job.entry("TerminatedWithoutReleaseResources"), &job.entry("ResourceReleased")) >= 1500);
    assert_eq!(job.owned(), [""; 0]);
}

#[test]
fn every_kind_of_end_expires_and_a_namesake_survives() {
    let scenario = scenario();
    let expiring = || tolerating(json!({"ttlAfterStopMillis": 1000}));
    let jobs = ["good", "bad", "vanished", "unseen"].map(|name| scenario.apply(name, expiring()));
    let mut refused = expiring();
    refused["sparkConf"] = json!({"spark.kubernetes.authenticate.driver.serviceAccountName": "missing"});
    let refused = scenario.apply("refused", refused);
    let drivers = jobs.each_ref().map(|job| job.running_driver(0));
    drivers[0].exit(0);
    drivers[1].exit(1);
    drivers[2].force_delete();
    scenario.kill_operator();
    drivers[3].exit(0);
    scenario.start_operator();
    jobs.iter().chain([&refused]).for_each(|job| job.await_gone());

    let namesake = scenario.apply("good", expiring());
    namesake.running_driver(0);
    scenario.settle();
    assert_eq!(namesake.state(), "RunningHealthy");
}

#[test]
fn settings_change_the_finalizer_the_policy_and_the_label() {
    let flags = ["--no-driver-finalizer", "--executor-network-policy=false", "--operator-name=mine"];
    let scenario = scenario_without_operator().with_operator(&flags);
    let job = scenario.apply("job", json!({}));
    let driver = job.running_driver(0);
    assert!(driver.object["metadata"]["finalizers"].is_null() && scenario.list("networkpolicies").is_empty());
    let conf = scenario.get("configmaps/job-0-spark-drv-conf-map").unwrap();
    assert_eq!(conf["immutable"], false, "a kubelet would keep it for the next job of this name");
    let conf = properties::parse(text(&conf["data"]["spark.properties"])).unwrap();
    assert_eq!(conf["spark.kubernetes.executor.label.spark.operator/name"], "mine");
    driver.exit(0);
    job.ends_with_history(GOOD_RUN);
    assert_eq!(job.owned(), [""; 0]);
}
