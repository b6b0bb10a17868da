//! From a queue label to admitted pods, with the test playing Kueue.

use firesteel_objects::yaml;
use firesteel_spark::properties;
use firesteel_testbed::{Application, ControlPlane, Fault, Scenario, merge};
use serde_json::{Value, json};

use crate::common::{
    GOOD_RUN, QUEUE_LABEL, binary, has_kueue_crds, our_crds, queued, requests, scenario, scenario_without_operator,
    text,
};
use crate::{queueing_scenario, restarting, suspend, tolerating};

fn with_conf(conf: Value) -> Value {
    queued(json!({"sparkConf": conf}))
}

fn driver_file(scenario: &Scenario, job: &Application, key: &str) -> String {
    job.driver(0);
    let maps = job.owned().into_iter().filter(|name| name.starts_with("configmaps/"));
    maps.filter_map(|name| Some(scenario.get(&name)?["data"].get(key)?.as_str()?.to_owned())).next().unwrap()
}

fn executor_template(scenario: &Scenario, job: &Application) -> Value {
    yaml::documents(&driver_file(scenario, job, "podspec-configmap-key")).unwrap().remove(0)
}

fn create_flavor(scenario: &Scenario, spec: Value) -> Value {
    let metadata = json!({"name": scenario.namespace});
    scenario.create(
        &json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ResourceFlavor", "metadata": metadata, "spec": spec}),
    );
    json!({"flavors": {"cpu": scenario.namespace, "memory": scenario.namespace}})
}

#[test]
fn one_workload_comes_before_any_pod_and_finishes_after_the_last() {
    let Some(scenario) = queueing_scenario() else { return };
    let sidecar = json!({"name": "sidecar", "image": "sidecar", "resources": {"requests": {"memory": "50Mi"}}});
    let role = json!({"podTemplateSpec": {"spec": {"containers": [{"name": "spark"}, sidecar]}}});
    let conf = json!({
        "spark.executor.memory": "2g",
        "spark.executor.cores": "3",
        "spark.executor.pyspark.memory": "100m",
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": "200m",
    });
    let spec = json!({"mainClass": null, "jars": null, "pyFiles": "local:///a.py", "sparkConf": conf, "driverSpec": role, "executorSpec": role});
    let job = scenario.apply_with("job", queued(spec));
    let workload = job.workload();
    let (metadata, sets) = (&workload.object["metadata"], &workload.object["spec"]["podSets"]);
    assert_eq!([&metadata["name"], &workload.object["spec"]["queueName"]], ["sparkapplication-job", "team"]);
    assert_eq!(metadata["finalizers"], json!(["kueue.x-k8s.io/resource-in-use"]));
    assert_eq!(
        json!([sets[0]["name"], sets[0]["count"], sets[1]["name"], sets[1]["count"]]),
        json!(["driver", 1, "executor", 2])
    );
    let each = json!({"spark": {"cpu": "3", "memory": "3167Mi"}, "sidecar": {"memory": "50Mi"}});
    assert_eq!(requests(&sets[1]["template"]), each);

    workload.set_conditions(&[("QuotaReserved", "False", "Pending")]);
    job.says("Waiting for Kueue to admit Workload sparkapplication-job (Pending: scripted)")
        .event("KueueAdmissionPending");
    let check =
        json!({"name": "check", "state": "Pending", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    workload.update_status(json!({"admissionChecks": [check]}), &[]).reserve(json!({}));
    assert_eq!(job.says("admission check check is Pending").owned(), [""; 0]);

    workload.admit();
    let driver = job.running_driver(0);
    assert_eq!(requests(&driver.object), requests(&sets[0]["template"]));
    let executors = [1, 2].map(|number| driver.add_executor(number));
    executors[0].bind().run();
    workload.await_condition("PodsReady", "False/WaitForStart");
    executors[1].run();
    workload.await_condition("PodsReady", "True/Started");
    executors[1].force_delete();
    let replacement = driver.add_executor(3);
    workload.await_condition("PodsReady", "False/WaitForRecovery");
    replacement.run();
    workload.await_condition("PodsReady", "True/Recovered");

    driver.exit(0).await_gone();
    assert!(job.says("Waiting for its pods to stop").state() == "Succeeded" && workload.holds_quota());
    executors[0].force_delete();
    job.ends_with_history(GOOD_RUN);
    assert_eq!(workload.condition("Finished"), "True/Succeeded");
    assert!(workload.current().unwrap()["metadata"]["finalizers"].is_null());
    assert_eq!((&job.event("KueueAdmitted")["count"], job.warnings()), (&json!(1), vec![]));
}

#[test]
fn a_retry_queues_anew_and_a_retained_failure_finishes_its_workload() {
    let Some(scenario) = queueing_scenario() else { return };
    let job = scenario.apply_with("retried", queued(restarting("OnFailure")));
    let first = job.workload();
    first.admit();
    job.running_driver(0).exit(1);
    first.await_gone();
    assert_eq!(job.says("Waiting for Kueue").drivers().len(), 1);
    job.workload().admit();
    job.running_driver(1);

    let job = scenario.apply_with("kept", queued(tolerating(json!({"resourceRetainPolicy": "Always"}))));
    job.workload().admit();
    job.running_driver(0).exit(1);
    job.workload().await_condition("Finished", "True/Failed");
    assert!(job.driver(0).current().is_some());
}

#[test]
fn flavors_and_admission_checks_reach_the_driver_and_the_executors() {
    let Some(scenario) = queueing_scenario() else { return };
    let spot = json!({"key": "spot", "operator": "Exists", "effect": "NoSchedule"});
    let job = scenario.apply_with("job", queued(json!({})));
    let updates = ["driver", "executor"].map(|role| {
        json!({"name": role, "labels": {"for": role}, "annotations": {"a": "b"}, "nodeSelector": {"zone": "z"}, "tolerations": [spot]})
    });
    let check = json!({"name": "check", "state": "Ready", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z", "podSetUpdates": updates});
    let flavor = json!({"flavors": {"cpu": scenario.namespace}});
    job.workload().reserve(json!({"driver": flavor, "executor": flavor}));
    job.workload().update_status(json!({"admissionChecks": [check]}), &[("Admitted", "True", "Admitted")]);
    job.event("KueueResourceFlavorReadFailed");
    let flavor = create_flavor(&scenario, json!({"nodeLabels": {"pool": "spot"}, "tolerations": [spot]}));

    for (role, pod) in [("driver", job.driver(0).object), ("executor", executor_template(&scenario, &job))] {
        assert_eq!(pod["spec"]["nodeSelector"], json!({"pool": "spot", "zone": "z"}));
        assert_eq!(pod["spec"]["tolerations"].as_array().unwrap().iter().filter(|one| **one == spot).count(), 1);
        let (labels, annotations) = (&pod["metadata"]["labels"], &pod["metadata"]["annotations"]);
        assert_eq!([&labels["for"], &labels["kueue.x-k8s.io/podset"], &annotations["a"]], [role, role, "b"]);
    }

    let job = scenario.apply_with("clash", with_conf(json!({"spark.kubernetes.executor.node.selector.pool": "own"})));
    let workload = job.workload();
    workload.reserve(json!({"executor": flavor})).set_conditions(&[("Admitted", "True", "Admitted")]);
    let message = job.entry("SchedulingFailure")["message"].take();
    assert!(text(&message).contains(r#"has "own" for "pool" in nodeSelector, but flavor"#), "{message}");
    workload.await_condition("Finished", "True/Failed");
}

#[test]
fn priority_comes_from_the_label_or_else_the_pods_and_a_missing_class_is_waited_for() {
    let Some(scenario) = queueing_scenario() else { return };
    let name = &scenario.namespace;
    let create_class = |api_version: &str, kind: &str, value: i64| {
        scenario.create(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "value": value}))
    };
    let priority = |spec: &Value| json!([spec["priority"], spec["priorityClassRef"]["kind"]]);
    assert_eq!(priority(&scenario.apply_with("plain", queued(json!({}))).workload().object["spec"]), json!([0, null]));

    let job = scenario
        .apply_with("job", queued(json!({"executorSpec": {"podTemplateSpec": {"spec": {"priorityClassName": name}}}})));
    job.says(&format!("The PriorityClass {name} does not exist")).event("KueueAdmissionRequestFailed");
    create_class("scheduling.k8s.io/v1", "PriorityClass", 7);
    let workload = job.workload();
    assert_eq!(priority(&workload.object["spec"]), json!([7, "PriorityClass"]));

    create_class("kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", 9);
    job.patch(json!({"metadata": {"labels": {"kueue.x-k8s.io/priority-class": name}}}));
    workload
        .await_that("it has the label's class", |one| priority(&one["spec"]) == json!([9, "WorkloadPriorityClass"]));
}

#[test]
fn edits_while_pending_keep_the_place_in_the_queue_and_a_reservation_is_not_outgrown() {
    let Some(scenario) = queueing_scenario() else { return };
    let job = scenario.apply_with("job", queued(json!({})));
    let workload = job.workload();
    let metadata = json!({
        "labels": {QUEUE_LABEL: "other", "kueue.x-k8s.io/max-exec-time-seconds": "60"},
        "annotations": {"provreq.kueue.x-k8s.io/a": "b"},
    });
    job.patch(json!({"metadata": metadata, "spec": {"sparkConf": {"spark.executor.instances": "5"}}}));
    let edited = workload.await_that("it is edited", |one| one["spec"]["queueName"] == "other");
    assert_eq!([&edited["spec"]["podSets"][1]["count"], &edited["spec"]["maximumExecutionTimeSeconds"]], [5, 60]);
    assert_eq!(edited["metadata"]["annotations"]["provreq.kueue.x-k8s.io/a"], "b");

    scenario.kill_operator();
    workload.admit();
    job.patch(json!({"spec": {"sparkConf": {"spark.executor.instances": "6"}}}));
    scenario.start_operator();
    workload.await_gone();
    let workload = job.workload();
    assert_eq!((&workload.object["spec"]["podSets"][1]["count"], job.drivers().len()), (&json!(6), 0));

    suspend(&job, true);
    workload.await_gone();
    job.event("SuspendHeld");
    suspend(&job, false);
    let workload = job.workload();
    scenario.kube.delete(&workload.path);
    workload.await_gone();
    job.workload().admit();
    job.running_driver(0);
}

#[test]
fn dynamic_allocation_asks_for_its_maximum_and_is_capped_at_the_grant() {
    let Some(scenario) = queueing_scenario() else { return };
    let mut conf = json!({"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.minExecutors": "2"});
    let open = scenario.apply_with("open", with_conf(conf.clone()));
    let message = open.entry("SchedulingFailure")["message"].take();
    assert!(text(&message).contains(r#"["spark.dynamicAllocation.maxExecutors"]: is required"#), "{message}");
    assert_eq!(scenario.list("workloads"), [""; 0]);

    merge(
        &mut conf,
        json!({"spark.dynamicAllocation.maxExecutors": "10", "spark.dynamicAllocation.initialExecutors": "5"}),
    );
    let job = scenario.apply_with("job", with_conf(conf));
    let workload = job.workload();
    assert_eq!(["count", "minCount"].map(|key| workload.object["spec"]["podSets"][1][key].clone()), [10, 2]);
    workload.reserve(json!({"executor": {"count": 3}})).set_conditions(&[("Admitted", "True", "Admitted")]);
    let told = properties::parse(&driver_file(&scenario, &job, "spark.properties")).unwrap();
    let counts = ["max", "initial", "min"].map(|bound| &told[&format!("spark.dynamicAllocation.{bound}Executors")]);
    assert_eq!(counts, ["3", "3", "2"]);
}

#[test]
fn no_pod_makes_a_claim_of_its_own() {
    let Some(scenario) = queueing_scenario() else { return };
    let role =
        json!({"podTemplateSpec": {"metadata": {"labels": {QUEUE_LABEL: "team", "kueue.x-k8s.io/managed": "true"}}}});
    let conf = json!({format!("spark.kubernetes.executor.label.{QUEUE_LABEL}"): "team"});
    let job = scenario.apply_with("job", queued(json!({"driverSpec": role, "executorSpec": role, "sparkConf": conf})));
    job.workload().admit();
    let driver = job.driver(0).object;
    assert_eq!(driver["metadata"]["ownerReferences"][0]["controller"], true);
    for made in [
        driver.to_string(),
        executor_template(&scenario, &job).to_string(),
        driver_file(&scenario, &job, "spark.properties"),
    ] {
        assert!(!made.contains(QUEUE_LABEL) && !made.contains("kueue.x-k8s.io/managed"), "{made}");
    }
    assert!(text(&job.event("SpecWarning")["message"]).contains("does not count the pods twice"));
}

#[test]
fn admission_is_never_requested_for_a_driver_that_runs() {
    let Some(scenario) = queueing_scenario() else { return };
    let recorded = scenario.apply("recorded", json!({}));
    recorded.running_driver(0);
    scenario.proxy.fail("PUT", "sparkapplications/status", Fault::Status(500));
    let unrecorded = scenario.apply("unrecorded", json!({}));
    unrecorded.driver(0);
    scenario.kill_operator();
    scenario.proxy.heal();
    [&recorded, &unrecorded].into_iter().for_each(|job| job.patch(queued(json!({}))));
    scenario.start_operator();
    for job in [recorded, unrecorded] {
        job.driver(0).run().exit(0);
        job.ends_with_history(GOOD_RUN);
    }
    assert_eq!(scenario.proxy.count(|call| call.is("POST", "workloads")), 0);
}

#[test]
fn an_admission_is_found_by_reading_once_the_watch_of_workloads_has_stalled() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue", "--watch-timeout=1s"]);
    let job = scenario.apply_with("job", queued(json!({})));
    let workload = job.workload();
    job.says("Waiting for Kueue");
    scenario.proxy.fail("WATCH", "workloads", Fault::Status(500));
    scenario.proxy.reset_connections();
    scenario.proxy.await_faults(4);
    workload.admit();
    job.running_driver(0);
}

#[test]
fn a_queue_label_warns_and_holds_nothing_back_with_the_flag_off() {
    let scenario = scenario();
    for one in [scenario.apply_with("job", queued(json!({}))), scenario.apply_cluster("c", queued(json!({})))] {
        let event = one.event("KueueDisabled");
        assert!(event["type"] == "Warning" && text(&event["message"]).contains("--kueue") && !one.owned().is_empty());
    }
}

#[test]
fn a_queued_job_says_that_kueue_is_not_installed_and_waits_for_it() {
    let plane = ControlPlane::start(&our_crds()).unwrap();
    let scenario = Scenario::new(&plane, &binary()).with_operator(&["--kueue"]);
    let both = [scenario.apply_with("job", queued(json!({}))), scenario.apply_cluster("c", queued(json!({})))];
    scenario.settle();
    for one in &both {
        let event = one.says("Kueue is not installed").event("KueueAdmissionRequestFailed");
        assert!(text(&event["message"]).contains("Kueue is not installed") && one.owned().is_empty());
    }
    if crate::common::has_kueue_crds() {
        plane.kube.install_crds(&crate::common::kueue_crds()).unwrap();
        both[0].workload().admit();
        both[0].running_driver(0);
    }
}

#[test]
fn of_ten_jobs_only_the_admitted_have_pods_and_the_rest_say_that_they_wait() {
    let Some(scenario) = queueing_scenario() else { return };
    let jobs: Vec<_> = (0..10).map(|number| scenario.apply_with(&format!("job-{number}"), queued(json!({})))).collect();
    jobs[..2].iter().for_each(|job| _ = job.workload().admit());
    jobs[..2].iter().for_each(|job| _ = job.running_driver(0));
    jobs[2..].iter().for_each(|job| _ = job.says("Waiting for Kueue to admit"));
    assert_eq!((scenario.list("workloads").len(), scenario.driver_count()), (10, 2));
}
