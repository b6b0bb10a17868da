//! A job from its creation to its end.

use firesteel_testbed::{Container, Fault, until};
use serde_json::{Value, json};

use crate::common::kubeflow::{GOOD_RUN, application, with_metadata};
use crate::common::{scenario, scenario_without_operator, text};
use crate::{apply, attempts, retrying};

#[test]
fn a_good_run_has_upstreams_states_fields_names_labels_and_events() {
    let scenario = scenario();
    let job = scenario.apply_manifest(&with_metadata(
        application("pi", json!({})),
        json!({"labels": {"team": "a", "kueue.x-k8s.io/x": "y"}}),
    ));
    let driver = job.driver(0);
    job.reaches("SUBMITTED");
    let (status, labels) = (job.status(), &driver.object["metadata"]["labels"]);
    let address = format!("{}:4040", text(&scenario.get("services/pi-ui-svc").unwrap()["spec"]["clusterIP"]));
    assert_eq!(
        status["driverInfo"],
        json!({"podName": "pi-driver", "webUIServiceName": "pi-ui-svc", "webUIPort": 4040, "webUIAddress": address})
    );
    assert_eq!(status["applicationState"], json!({"state": "SUBMITTED"}));
    assert_eq!(
        [&status["submissionID"], &status["sparkApplicationId"]],
        [&labels["sparkoperator.k8s.io/submission-id"], &labels["spark-app-selector"]]
    );
    let marks = [
        "sparkoperator.k8s.io/app-name",
        "sparkoperator.k8s.io/launched-by-spark-operator",
        "team",
        "kueue.x-k8s.io/x",
    ];
    assert_eq!(marks.map(|label| text(&labels[label])), ["pi", "true", "a", ""]);
    assert_eq!([driver.name(), text(&driver.spark_container()["name"])], ["pi-driver", "spark-kubernetes-driver"]);

    let executor = job.running_driver(0).add_executor(1);
    job.event("SparkExecutorPending");
    executor.run();
    job.event("SparkExecutorRunning");
    driver.exit(0);
    job.ends_with_history(GOOD_RUN);
    let stored = job.current().unwrap();
    assert_eq!(
        (&stored["status"]["executorState"], attempts(&job)),
        (&json!({"pi-driver-exec-1": "COMPLETED"}), [1, 1])
    );
    assert!(text(&stored["status"]["terminationTime"]) >= text(&status["lastSubmissionAttemptTime"]));
    assert_eq!((&stored["metadata"]["generation"], &stored["spec"]["mode"]), (&json!(1), &json!("cluster")));
    assert_eq!(job.owned(), ["pods/pi-driver"]);
    driver.await_released();
    for reason in [
        "ApplicationAdded",
        "ApplicationSubmitted",
        "DriverPending",
        "DriverRunning",
        "DriverCompleted",
        "ExecutorCompleted",
        "ApplicationCompleted",
    ] {
        let event = job.event(&format!("Spark{reason}"));
        assert!(event["type"] == "Normal" && event["count"] == 1 && text(&event["message"]).contains(' '), "{event}");
    }
    assert_eq!(job.warnings(), [""; 0]);
}

#[test]
fn each_failure_has_upstreams_message() {
    let scenario = scenario();
    let killed = apply(&scenario, "killed", json!({}));
    killed.running_driver(0).exit(137);
    killed.ends_with_history("SUBMITTED RUNNING FAILING FAILED");
    assert_eq!(crate::headline(&killed), "driver container failed with ExitCode: 137, Reason: OOMKilled");
    killed.says(r#"Facts v2: {"cause":"out-of-memory","exitCode":137"#);

    let lost = apply(&scenario, "lost", json!({}));
    lost.running_driver(0).force_delete();
    assert_eq!(crate::headline(lost.reaches("FAILED")), "driver pod not found");

    let malformed = json!({"spec": {"containers": [{"name": "a", "resources": {"limits": {"cpu": {"a": 1}}}}]}});
    let bad = apply(&scenario, "bad", json!({"mode": "client", "driver": {"memory": "1.5g", "template": malformed}}));
    bad.ends_with_history("SUBMISSION_FAILED FAILED");
    let message = bad.message();
    let start = "failed to submit spark application: failed to run spark-submit: spec.mode: client is not supported";
    assert!(message.starts_with(start), "{message}");
    assert!(
        message.contains("spec.driver.template.spec.containers[0].resources")
            && message.contains("spec.driver.memory: \"1.5g\"")
    );
    assert!(attempts(&bad) == [0, 1] && bad.status()["terminationTime"].is_string());
    for (job, reason) in
        [(killed, "SparkDriverFailed"), (lost, "SparkDriverNotFound"), (bad, "SparkApplicationSubmissionFailed")]
    {
        assert_eq!([&job.event(reason)["type"], &job.event("SparkApplicationFailed")["type"]], ["Warning"; 2]);
    }
}

#[test]
fn results_outlast_their_pods_and_finished_jobs_stay_as_they_are() {
    let scenario = scenario();
    let jobs: Vec<_> =
        (0..6).map(|number| apply(&scenario, &format!("job-{number}"), retrying("OnFailure", 0))).collect();
    let drivers: Vec<_> = jobs.iter().map(|job| job.running_driver(0)).collect();
    scenario.kill_operator();
    drivers.iter().zip(0..).for_each(|(driver, number)| _ = driver.exit(number % 2).delete());
    scenario.start_operator();
    jobs.iter().zip(["COMPLETED", "FAILED"].iter().cycle()).for_each(|(job, state)| _ = job.reaches(state));
    drivers.iter().for_each(|driver| driver.await_gone());
    let ended: Vec<_> = jobs.iter().map(|job| job.current()).collect();
    scenario.start_operator();
    scenario.settle();
    assert_eq!((Vec::from_iter(jobs.iter().map(|job| job.current())), scenario.driver_count()), (ended, 7));
}

#[test]
fn a_lagging_pod_watch_is_no_missing_driver() {
    let scenario = scenario();
    scenario.proxy.delay_watch("pods");
    let job = apply(&scenario, "job", json!({}));
    job.reaches("SUBMITTED").patch(json!({"metadata": {"annotations": {"wake": "up"}}}));
    apply(&scenario, "later", json!({})).reaches("SUBMITTED");
    scenario.proxy.heal();
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
}

#[test]
fn a_pod_of_its_name_that_is_anothers_is_neither_adopted_nor_deleted() {
    let scenario = scenario();
    let spec = json!({"containers": [{"name": "a", "image": "a"}]});
    let other =
        scenario.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "job-driver"}, "spec": spec}));
    let job = apply(&scenario, "job", json!({}));
    job.says("an unrelated pod is named job-driver").event("NameClash");
    assert_eq!(
        (job.state(), attempts(&job), scenario.get("pods/job-driver")),
        ("SUBMITTED".into(), [0, 0], Some(other))
    );
    scenario.kube.delete(&scenario.path("pods/job-driver"));
    job.running_driver(0);
    assert_eq!((job.message(), attempts(&job)), (String::new(), [1, 1]));
}

#[test]
fn spark_decides_whatever_its_sidecar_does() {
    let scenario = scenario();
    let spec = json!({"driver": {"sidecars": [{"name": "side", "image": "side"}]}});
    for (name, phase, spark, sidecar, state) in [
        ("a", "Running", 0, Container::Running, "COMPLETED"),
        ("b", "Running", 1, Container::Running, "FAILED"),
        ("c", "Failed", 0, Container::Exited(1), "COMPLETED"),
    ] {
        let job = apply(&scenario, name, spec.clone());
        let driver = job.driver(0);
        driver.bind().report("Running", Container::Running, Container::Waiting("ImagePullBackOff"));
        job.reaches("RUNNING");
        driver.report(phase, Container::Exited(spark), sidecar).await_released();
        assert!(job.reaches(state).status()["terminationTime"].is_string());
    }
}

#[test]
fn only_an_executor_that_failed_is_marked_so() {
    let scenario = scenario();
    let job = apply(&scenario, "job", json!({}));
    let driver = job.running_driver(0);
    let executors = [1, 2, 3].map(|number| driver.add_executor(number));
    executors.iter().for_each(|executor| _ = executor.bind().run());
    job.until("all three run", || {
        (job.status()["executorState"].to_string().matches("RUNNING").count() == 3).then_some(())
    });
    executors[0].force_delete();
    executors[1].delete().exit(143).force_delete();
    executors[2].exit(137).force_delete();
    job.says("Failed executors: 1. In executor 3, Spark ended with exit code 137").event("SparkExecutorFailed");
    driver.exit(0);
    let states = job.reaches("COMPLETED").status()["executorState"].take();
    assert_eq!(
        states,
        json!({"job-driver-exec-1": "COMPLETED", "job-driver-exec-2": "COMPLETED", "job-driver-exec-3": "FAILED"})
    );
}

#[test]
fn churning_executors_keep_the_status_small_and_the_live_ones_listed() {
    let scenario = scenario_without_operator().with_operator(&["--max-tracked-executor-per-app=20"]);
    let job = apply(&scenario, "job", json!({}));
    let (driver, mut alive) = (job.running_driver(0), std::collections::VecDeque::new());
    let began = std::time::Instant::now();
    for number in 1..=300 {
        alive.push_back(driver.add_executor(number));
        alive.pop_front_if(|_| number > 10).iter().for_each(|executor| _ = executor.delete());
    }
    let lists_the_live = |states: &Value| alive.iter().all(|executor| states[executor.name()] == "PENDING");
    let states =
        job.until("the live ones are listed", || Some(job.status()["executorState"].take()).filter(lists_the_live));
    assert!(states.as_object().unwrap().len() <= 20);
    assert!(
        scenario.proxy.count(|call| call.method == "PUT") as u64 <= began.elapsed().as_secs() + 4,
        "writes are not batched"
    );
    driver.exit(0);
    job.reaches("COMPLETED");
}

#[test]
fn every_kind_of_end_expires() {
    let scenario = scenario_without_operator().with_operator(&["--default-time-to-live-seconds=1"]);
    let jobs = ["good", "failed", "lost", "unseen"].map(|name| apply(&scenario, name, json!({"timeToLiveSeconds": 2})));
    let drivers = jobs.each_ref().map(|job| job.running_driver(0));
    let (refused, kept) = (
        apply(&scenario, "refused", json!({"image": null})),
        apply(&scenario, "kept", json!({"timeToLiveSeconds": 3600})),
    );
    kept.driver(0).exit(0);
    drivers[0].exit(0);
    drivers[1].exit(1);
    drivers[2].force_delete();
    scenario.kill_operator();
    drivers[3].exit(0);
    scenario.start_operator();
    jobs.iter().chain([&refused]).for_each(|job| job.await_gone());
    until("only the kept job has a pod", || (scenario.list("pods").len() == 1).then_some(()));
    assert_eq!(kept.state(), "COMPLETED");
}

#[test]
fn any_legal_name_runs_beside_a_namesake_of_the_other_api() {
    let scenario = scenario();
    let long = |length: usize, last: char| format!("{}{last}", "n".repeat(length - 1));
    let spec = json!({"driverPodDisruptionBudget": true, "batchScheduler": "kube-scheduler", "driver": {"configMaps": [{"name": format!("a.{}", long(70, 'a')), "path": "/a"}]}});
    let mut services = Vec::new();
    for name in [
        long(40, 'a'),
        long(57, 'a'),
        long(63, 'a'),
        long(64, 'a'),
        long(253, 'a'),
        long(253, 'b'),
        "a.b".into(),
        "1a".into(),
    ] {
        let job = apply(&scenario, &name, spec.clone());
        let driver = job.running_driver(0);
        assert!(name.len() > 246 || driver.name() == format!("{name}-driver"));
        assert_eq!(job.warnings(), [""; 0], "{:?}", job.events());
        services.push(text(&job.status()["driverInfo"]["webUIServiceName"]).to_owned());
    }
    assert_eq!(services[1], format!("{}-3c2414e0-ui-svc", "n".repeat(47)));
    scenario.apply("a.b", json!({})).running_driver(0);
}

#[test]
fn deleting_a_stream_or_its_namespace_leaves_nothing_on_our_finalizer() {
    let scenario = scenario();
    let [first, second] = ["first", "second"].map(|name| apply(&scenario, name, retrying("Always", 0)));
    let drivers = [first.running_driver(0), second.running_driver(0)];
    scenario.proxy.fail("PUT", "sparkapplications/status", Fault::Status(500));
    first.delete("Foreground");
    let namespace = format!("/api/v1/namespaces/{}", scenario.namespace);
    drivers[0].await_released();
    scenario.proxy.heal();
    scenario.kube.delete(&namespace);
    for driver in drivers {
        driver.await_terminating();
        driver.force_delete();
    }
    until("the namespace is gone", || scenario.kube.get(&namespace).is_none().then_some(()));
}
