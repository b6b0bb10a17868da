//! `executor.memoryLimit`, which is applied by resizing each executor.

use firesteel_testbed::{Application, Call, Container, Fault, Pod, Scenario, until};
use serde_json::{Value, json};

use crate::apply;
use crate::common::user::User;
use crate::common::{scenario, scenario_without_operator};

fn start<'a>(scenario: &'a Scenario) -> (Application<'a>, Pod) {
    let job = apply(scenario, "job", json!({"executor": {"memory": "2g", "memoryLimit": "10g"}}));
    let driver = job.running_driver(0);
    (job, driver)
}

/// The resources that Spark gives such an executor.
fn resources() -> Value {
    json!({"requests": {"cpu": "1", "memory": "2432Mi"}, "limits": {"memory": "2432Mi"}})
}

fn limit(pod: &Value) -> &Value {
    &pod["spec"]["containers"][0]["resources"]["limits"]["memory"]
}

#[track_caller]
fn await_raised(executor: &Pod) {
    let pod = executor.await_that("its limit is raised", |pod| limit(pod) == "10Gi");
    assert_eq!(pod["spec"]["containers"][0]["resources"]["requests"], resources()["requests"]);
}

fn is_resize(call: &Call) -> bool {
    call.is("PATCH", "pods/resize")
}

fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "tight"}, "spec": spec})
}

#[test]
fn every_executor_of_the_job_is_raised_once_whether_or_not_the_status_names_it() {
    let scenario = scenario_without_operator().with_operator(&["--max-tracked-executor-per-app=1"]);
    let (job, driver) = start(&scenario);
    scenario.kill_operator();
    let [waiting, running, starting, stranger] =
        [1, 2, 3, 4].map(|number| driver.add_executor_with(number, resources()));
    running.bind().run_resizable();
    starting.bind();
    scenario.kube.patch(&stranger.path, &json!({"metadata": {"ownerReferences": null}}));
    scenario.start_operator();
    [&waiting, &running].into_iter().for_each(await_raised);
    scenario.settle();
    assert_eq!(limit(&starting.current().unwrap()), "2432Mi");
    await_raised(starting.run_resizable());

    scenario.start_operator();
    scenario.settle();
    assert_eq!((scenario.proxy.count(is_resize), job.message()), (3, String::new()));
    assert_eq!(limit(&stranger.current().unwrap()), "2432Mi");
    assert_eq!(job.status()["executorState"].as_object().unwrap().len(), 1);
}

#[test]
fn a_pod_that_has_gone_or_taken_an_executors_name_is_not_resized() {
    let scenario = scenario();
    let (job, driver) = start(&scenario);
    scenario.proxy.fail("PATCH", "pods/resize", Fault::Status(500));
    scenario.kill_operator();
    let [gone, replaced] = [1, 2].map(|number| driver.add_executor_with(number, resources()));
    [&gone, &replaced].into_iter().for_each(|executor| _ = executor.bind().run_resizable());
    scenario.start_operator();
    scenario.proxy.await_faults(1);
    scenario.proxy.delay_watch("pods");
    [&gone, &replaced].into_iter().for_each(|executor| executor.force_delete().await_gone());
    let (name, spec) = (replaced.name(), &replaced.object["spec"]);
    let other = scenario.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}));
    scenario.proxy.intercept(|_| None);
    scenario.proxy.await_more(1, |call| is_resize(call) && call.is_delivered && call.path.contains("exec-2"));
    scenario.proxy.heal();
    scenario.settle();
    assert_eq!(limit(&Pod::new(&scenario.kube, other).current().unwrap()), "2432Mi");
    assert!(!job.warnings().join(" ").contains("MemoryLimit"), "{:?}", job.warnings());
}

#[test]
fn a_quota_and_then_a_limit_range_are_named_until_they_go() {
    let scenario = scenario();
    let (job, driver) = start(&scenario);
    scenario.create(&object("ResourceQuota", json!({"hard": {"limits.memory": "8Gi"}})));
    until("the quota is in force", || {
        scenario.get("resourcequotas/tight").filter(|quota| quota["status"]["used"].is_object())
    });
    let executor = driver.add_executor_with(1, resources());
    job.says("Executors lack their memoryLimit of 10240 MiB").says("exceeded quota");
    assert_eq!((job.state(), &job.event("MemoryLimitNotRaised")["type"]), ("RUNNING".to_owned(), &json!("Warning")));
    User::of(&scenario).learns("job", "memory-limit", &["limits.memory in the ResourceQuota"]);

    let ratio = json!({"limits": [{"type": "Container", "maxLimitRequestRatio": {"memory": "2"}}]});
    scenario.create(&object("LimitRange", ratio));
    job.says("a policy of the cluster").says("ratio");
    ["resourcequotas/tight", "limitranges/tight"]
        .into_iter()
        .for_each(|object| scenario.kube.delete(&scenario.path(object)));
    await_raised(&executor);
    job.until("the note is gone", || job.message().is_empty().then_some(()));
}

#[test]
fn a_missing_right_is_named_until_it_is_granted() {
    let scenario = scenario_without_operator();
    let roles = format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{}/roles", scenario.namespace);
    let is_the_right = |rule: &Value| rule["resources"] == json!(["pods/resize"]);
    let rules = |role: &Value| role["rules"].as_array().unwrap().clone();
    let role = scenario.kube.list(&roles).into_iter().find(|role| rules(role).iter().any(is_the_right)).unwrap();
    let path = format!("{roles}/{}", role["metadata"]["name"].as_str().unwrap());
    let others = Vec::from_iter(rules(&role).into_iter().filter(|rule| !is_the_right(rule)));
    scenario.kube.patch(&path, &json!({"rules": others}));
    scenario.start_operator();

    let (job, driver) = start(&scenario);
    let executor = driver.add_executor_with(1, resources());
    job.says("the operator may not patch pods/resize");
    User::of(&scenario).learns("job", "memory-limit", &["as the chart does"]);
    scenario.kube.patch(&path, &json!({"rules": role["rules"]}));
    await_raised(&executor);
}

#[test]
fn what_no_retry_would_change_is_named_and_not_asked_again() {
    let scenario = scenario();
    let ((job, driver), user) = (start(&scenario), User::of(&scenario));
    let assert_rests = |executor: &Pod, requests: usize, words: &[&str]| {
        job.says(words[0]);
        user.learns("job", "memory-limit", words);
        scenario.settle();
        assert_eq!(scenario.proxy.count(is_resize), requests);
        executor.force_delete();
        job.until("the note is gone", || job.message().is_empty().then_some(()));
    };
    let guaranteed = driver.add_executor_with(1, json!({"limits": {"cpu": "1", "memory": "2432Mi"}}));
    assert_rests(&guaranteed, 0, &["QoS class", "spec.executor.coreRequest"]);

    scenario.kill_operator();
    let on_old_node = driver.add_executor_with(2, resources());
    on_old_node.bind().run();
    scenario.start_operator();
    assert_rests(&on_old_node, 1, &["without support for resize"]);

    scenario.proxy.fail("PATCH", "pods/resize", Fault::Status(404));
    assert_rests(&driver.add_executor_with(3, resources()), 2, &["cannot resize pods", "Kubernetes 1.33 or later"]);
    scenario.proxy.heal();

    let stuck = driver.add_executor_with(4, resources());
    await_raised(&stuck);
    stuck.bind().run_resizable().set_condition("PodResizePending", "True", "Infeasible");
    job.says("their node has not resized them (Infeasible");
    stuck.report_resources("Failed", Container::Exited(137));
    job.says("Failed executors: 1");
    user.learns(
        "job",
        "out-of-memory",
        &["its limit of 2432 MiB", "did not have the limit of spec.executor.memoryLimit"],
    );
}
