//! `why`, of jobs that do not get going.

use firesteel_testbed::{Container, LogServer, Pod, Scenario, until};
use serde_json::{Value, json};

use crate::common::user::User;
use crate::common::{has_kueue_crds, kubeflow, queued, scenario, scenario_without_operator};
use crate::{of_each_api, plain_jobs, retrying};

pub fn unschedulable(pod: &Pod, message: &str) {
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    pod.set_status(json!({"phase": "Pending", "conditions": [condition]}));
}

pub fn complain(scenario: &Scenario, pod: &Pod, message: &str) {
    let about = json!({"kind": "Pod", "namespace": scenario.namespace, "name": pod.name(), "uid": pod.uid()});
    let event = json!({"metadata": {"generateName": "e-"}, "involvedObject": about, "type": "Warning", "reason": "FailedMount", "message": message});
    scenario.kube.create(&scenario.path("events"), &event);
}

pub fn limit_pods(scenario: &Scenario, hard: Value) {
    scenario.create(
        &json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "small"}, "spec": {"hard": hard}}),
    );
    until("the quota counts", || {
        scenario.get("resourcequotas/small").filter(|quota| quota["status"]["used"].is_object())
    });
}

#[test]
fn an_image_that_cannot_be_pulled_is_named_also_once_the_driver_is_gone() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let jobs = plain_jobs(&scenario);
    for ((name, job), setting) in jobs.iter().zip(["spark.kubernetes.container.image", "spec.image"]) {
        job.driver(0).bind().report("Pending", Container::Waiting("ImagePullBackOff"), Container::Running);
        user.learns(
            name,
            "image-pull",
            &["the image apache/spark:4.2.0 cannot be pulled", "ImagePullBackOff", setting],
        );
        job.says("ImagePullBackOff")
            .patch(json!({"metadata": {"annotations": {"firesteel.dev/start-deadline": "1s"}}}));
        job.driver(0).await_terminating();
        job.driver(0).force_delete().await_gone();
        user.learns(name, "image-pull", &["Failed", "did not start in time"]);
    }
}

#[test]
fn an_unschedulable_driver_or_executor_is_told_what_to_ask_for_less_of() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let settings = [
        ["spark.kubernetes.driver.request.cores", "spark.executor.memory"],
        ["spec.driver.coreRequest", "spec.executor.memory"],
    ];
    for ((name, job), [cores, memory]) in plain_jobs(&scenario).iter().zip(settings) {
        unschedulable(&job.driver(0), "0/3 nodes are available: 3 Insufficient cpu.");
        user.learns(name, "unschedulable", &["The driver cannot be scheduled", "3 Insufficient cpu", cores]);
        let driver = job.running_driver(0);
        user.learns(name, "running", &["nothing is known to be wrong"]);
        unschedulable(&driver.add_executor(1), "0/3 nodes are available: 3 Insufficient memory.");
        user.learns(name, "unschedulable", &["Executors cannot be scheduled", memory]);
    }
}

#[test]
fn a_quota_that_refuses_the_driver_or_a_clusters_master_is_shown() {
    let scenario = scenario();
    limit_pods(&scenario, json!({"pods": "0"}));
    let user = User::of(&scenario);
    for (name, _) in plain_jobs(&scenario) {
        user.learns(name, "quota", &["The driver could not be created", "exceeded quota: small", "ResourceQuota"]);
    }
    scenario.apply_cluster("standalone", json!({}));
    user.learns("standalone", "quota", &["The master could not be created", "exceeded quota: small"]);
}

#[test]
fn a_policy_that_refuses_the_driver_is_shown() {
    let scenario = scenario();
    let labels = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    scenario.kube.patch(&format!("/api/v1/namespaces/{}", scenario.namespace), &labels);
    let probe = json!({"metadata": {"name": "probe"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    until("the policy holds", || scenario.kube.try_create(&scenario.path("pods?dryRun=All"), &probe).err());
    let user = User::of(&scenario);
    for ((name, _), setting) in plain_jobs(&scenario).iter().zip(["spec.driverSpec.podTemplateSpec", "spec.driver"]) {
        user.learns(name, "policy", &["violates PodSecurity", setting]);
    }
}

#[test]
fn a_queue_and_a_preemption_are_told_apart() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    let user = User::of(&scenario);
    let other =
        kubeflow::with_metadata(kubeflow::application("kubeflow", json!({})), queued(json!({}))["metadata"].take());
    for (name, job) in
        [("apache", scenario.apply_with("apache", queued(json!({})))), ("kubeflow", scenario.apply_manifest(&other))]
    {
        user.learns(name, "queued", &["Queued", "Kueue's queue team", "kueue.x-k8s.io/priority-class"]);
        job.workload().admit();
        let driver = job.running_driver(0);
        job.workload().evict("Preempted");
        driver.await_terminating();
        driver.force_delete();
        job.says("Waiting for Kueue");
        user.learns(name, "preempted", &["Kueue preempted it", "No restart is spent"]);
    }
}

#[test]
fn a_missing_secret_config_map_claim_or_account_is_named() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let [(_, apache), (_, kubeflow)] = plain_jobs(&scenario);
    complain(
        &scenario,
        apache.driver(0).bind(),
        r#"MountVolume.SetUp failed for volume "v" : secret "keys" not found"#,
    );
    user.learns("apache", "missing-object", &["the Secret keys does not exist", &scenario.namespace]);
    complain(
        &scenario,
        kubeflow.driver(0).bind(),
        r#"MountVolume.SetUp failed for volume "v" : configmap "conf" not found"#,
    );
    user.learns("kubeflow", "missing-object", &["the ConfigMap conf does not exist"]);
    apache.driver(0).run();
    user.learns("apache", "running", &[]);

    unschedulable(
        &scenario.apply("claims", json!({})).driver(0),
        r#"0/1 nodes are available: persistentvolumeclaim "data" not found."#,
    );
    user.learns("claims", "missing-object", &["the PersistentVolumeClaim data does not exist"]);
    scenario.apply_manifest(&kubeflow::application("nobody", json!({"driver": {"serviceAccount": "absent"}})));
    user.learns(
        "nobody",
        "missing-object",
        &["the ServiceAccount absent does not exist", "spec.driver.serviceAccount"],
    );
}

#[test]
fn executors_that_a_quota_refuses_are_found_in_the_drivers_log() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let driver = scenario.apply("job", json!({})).driver(0);
    node.host(&driver).run();
    node.write(&driver, r#"KubernetesClientException: Message: pods "job-exec-1" is forbidden: exceeded quota: small"#);
    user.learns("job", "quota", &["Executors could not be created", "spark.executor.memory"]);
}

#[test]
fn a_sidecar_that_blocks_readiness_is_named() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let sidecar = json!({"name": "proxy", "image": "proxy"});
    let apache = json!({"driverSpec": {"podTemplateSpec": {"spec": {"containers": [{"name": "spark"}, sidecar]}}}});
    for (name, job) in of_each_api(&scenario, apache, json!({"driver": {"sidecars": [sidecar]}})) {
        job.driver(0).bind().report("Running", Container::Running, Container::Exited(3));
        user.learns(name, "sidecar", &["its sidecar proxy", "exit code 3", "logs -c proxy"]);
        job.driver(0).report("Running", Container::Running, Container::Exited(137));
        let text = user.learns(name, "sidecar", &["OOMKilled"]);
        assert!(!text.contains("memoryOverhead"), "Spark's memory is not the sidecar's: {text}");
    }
}

#[test]
fn a_back_off_has_its_time_left_and_the_failure_behind_it() {
    let scenario = scenario();
    let (user, (apache, kubeflow)) = (User::of(&scenario), retrying(7200));
    for ((name, job), setting) in
        of_each_api(&scenario, apache, kubeflow).iter().zip(["restartBackoffMillis", "onFailureRetryInterval"])
    {
        job.running_driver(0).exit(137);
        job.reaches(if *name == "apache" { "ScheduledToRestart" } else { "FAILING" });
        let text = user.learns(name, "back-off", &["Retrying", setting, "more memory"]);
        assert!(text.contains("starts in 1h5") || text.contains("starts in 2h."), "{text}");
    }
}

#[test]
fn a_driver_that_will_not_terminate_is_shown_with_what_holds_it() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let [(_, apache), (_, kubeflow)] = plain_jobs(&scenario);
    let on_lost_node = apache.running_driver(0);
    scenario.kube.delete_with(&on_lost_node.path, &json!({"gracePeriodSeconds": 1}));
    until("its grace is over", || Some(user.ok("why apache")).filter(|text| text.contains("will not terminate")));
    user.learns("apache", "driver-terminating", &["Check its node, scripted", "--force"]);
    kubeflow.running_driver(0).set_finalizers(&["example.com/hold"]).force_delete();
    user.learns("kubeflow", "driver-terminating", &["finalizer example.com/hold"]);
}

#[test]
fn a_job_that_no_operator_serves_says_so_whether_it_is_new_or_has_ended_unseen() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let driver = scenario.apply("older", json!({})).running_driver(0);
    scenario.kill_operator();
    for (name, _) in plain_jobs(&scenario) {
        user.learns(name, "no-operator", &["has no status", "--namespaces", &format!("the {name} API")]);
    }
    let mut exited = Container::Exited(0).status(driver.spark_container()["name"].as_str().unwrap());
    exited["state"]["terminated"]["finishedAt"] = "2020-01-01T00:00:00Z".into();
    driver.set_status(json!({"phase": "Succeeded", "containerStatuses": [exited]}));
    user.learns("older", "no-operator", &["the status does not say so"]);
}

#[test]
fn a_wait_with_no_known_cause_is_called_that() {
    let scenario = scenario();
    let user = User::of(&scenario);
    scenario.apply("job", json!({})).reaches("DriverRequested");
    user.learns("job", "unknown", &["the cause is not known", "pod job-0-driver: Pending"]);
}

#[test]
fn a_right_that_the_operator_lacks_is_shown() {
    let scenario = scenario();
    let user = User::of(&scenario);
    scenario.apply("job", json!({"sparkConf": {"spark.kubernetes.authenticate.driver.oauthToken": "sesame-1234"}}));
    assert!(!user.learns("job", "operator-forbidden", &["secrets", "rbac.secrets"]).contains("sesame"));
}

#[test]
fn a_scheduling_gate_is_not_blamed_on_the_nodes() {
    let scenario = scenario();
    let gated = json!({"spec": {"schedulingGates": [{"name": "example.com/budget"}]}});
    scenario.apply("job", json!({"driverSpec": {"podTemplateSpec": gated}}));
    let text = User::of(&scenario).learns("job", "unschedulable", &["scheduling gate", "spec.schedulingGates"]);
    assert!(!text.contains("no node fits"), "{text}");
}

#[test]
fn an_edit_that_no_operator_has_seen_hides_the_old_outcome() {
    let scenario = scenario();
    let (user, job) = (User::of(&scenario), scenario.apply_manifest(&kubeflow::application("job", json!({}))));
    job.running_driver(0).exit(137);
    job.reaches("FAILED");
    scenario.kill_operator();
    job.patch(json!({"spec": {"driver": {"memory": "8g"}}}));
    assert!(!user.learns("job", "no-operator", &["Its spec was edited"]).contains("OOMKilled"));
}

#[test]
fn a_deletion_that_waits_names_the_finalizer() {
    let scenario = scenario();
    let job = scenario.apply_with("job", json!({"metadata": {"finalizers": ["example.com/archive"]}}));
    job.driver(0).exit(0);
    job.reaches("ResourceReleased").delete("Background");
    User::of(&scenario).learns("job", "deleting", &["example.com/archive"]);
}

#[test]
fn what_only_the_operator_knows_is_passed_on() {
    let scenario = scenario();
    scenario
        .create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "job-0-spark-drv-conf-map"}}));
    scenario.apply("job", json!({})).says("an unrelated one has that name");
    User::of(&scenario).learns("job", "noted", &["ConfigMap job-0-spark-drv-conf-map", "an unrelated one"]);
}
