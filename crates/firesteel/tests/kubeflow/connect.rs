//! SparkConnect.

use firesteel_testbed::{Application, Pod, Scenario, until};
use serde_json::{Value, json};

use crate::common::kubeflow::{connect, with_metadata};
use crate::common::user::User;
use crate::common::{scenario, text};
use crate::forbid_pods;

const NONE: Value = Value::Null;

/// The server's pod, once it is another than `old`.
fn server(scenario: &Scenario, old: Option<&Pod>) -> Pod {
    let is_new = |pod: &Value| old.is_none_or(|old| pod["metadata"]["uid"] != old.uid());
    Pod::new(&scenario.kube, until("there is a new server", || scenario.get("pods/c-server").filter(is_new)))
}

fn ready<'a>(scenario: &'a Scenario, spec: Value) -> (Application<'a>, Pod) {
    let connect = scenario.apply_manifest(&connect("c", spec));
    let pod = server(scenario, None);
    connect.reaches("NotReady");
    pod.bind().run().set_status(json!({"podIP": "10.1.2.3"}));
    connect.until("it has an address", || connect.status()["server"]["podIp"].as_str().map(drop));
    (connect, pod)
}

#[test]
fn a_server_gets_its_service_and_a_status_that_follows_its_pods() {
    let scenario = scenario();
    let service = json!({"spec": {"ports": [{"name": "metrics", "port": 9000}]}});
    let (connect, pod) = ready(
        &scenario,
        json!({"server": {"cores": 2, "memory": "512m", "service": service, "template": {"spec": {"containers": []}}}}),
    );
    assert_eq!(connect.owned(), ["configmaps/c-conf", "pods/c-server", "services/c-server"]);
    assert_eq!(pod.spark_container()["resources"]["requests"], json!({"cpu": "2", "memory": "896Mi"}));
    let service = scenario.get("services/c-server").unwrap()["spec"].take();
    assert_eq!(
        Vec::from_iter(service["ports"].as_array().unwrap().iter().map(|port| &port["port"])),
        [9000, 7078, 7079, 4040, 15002]
    );
    assert!(
        service["selector"]
            .as_object()
            .unwrap()
            .iter()
            .all(|(key, value)| pod.object["metadata"]["labels"][key] == *value)
    );

    [1, 2].map(|number| pod.add_executor(number))[0].run();
    let status = connect.until("both are counted", || {
        Some(connect.status()).filter(|status| status["executors"] == json!({"pending": 1, "running": 1}))
    });
    assert_eq!(status["server"], json!({"podName": "c-server", "podIp": "10.1.2.3", "serviceName": "c-server"}));
    let condition = ["type", "status", "reason"].map(|field| text(&status["conditions"][0][field]));
    assert_eq!((text(&status["state"]), condition), ("Ready", ["ServerPodReady", "True", "ServerPodReady"]));
    scenario.start_operator();
    scenario.settle();
    assert_eq!(connect.status(), status);
    pod.set_condition("Ready", "False", "Probe");
    assert_eq!(connect.reaches("NotReady").status()["startTime"], status["startTime"]);
}

#[test]
fn an_edit_rolls_the_server_behind_the_same_service_unless_it_is_only_of_that() {
    let scenario = scenario();
    let (connect, pod) = ready(&scenario, json!({}));
    let service = scenario.get("services/c-server").unwrap();
    connect.patch(json!({"spec": {"server": {"service": {"metadata": {"annotations": {"a": "b"}}}}}}));
    pod.await_that("it is of the new spec", |pod| pod["metadata"]["annotations"]["firesteel.dev/generation"] == "2");
    connect
        .until("the status says so", || (connect.status()["conditions"][0]["observedGeneration"] == 2).then_some(()));

    connect.patch(json!({"spec": {"sparkVersion": "4.1.0", "executor": {"template": {"metadata": {"labels": {"new": "label"}}}}}}));
    pod.await_terminating();
    assert_eq!(connect.says("Waiting for the old Pod c-server to go").state(), "NotReady");
    pod.force_delete();
    assert_eq!(server(&scenario, Some(&pod)).run().object["metadata"]["labels"]["spark-version"], "4.1.0");
    connect.reaches("Ready");
    assert!(scenario.get("configmaps/c-conf").unwrap()["data"].to_string().contains("label"));
    assert_eq!(scenario.get("services/c-server").unwrap()["spec"], service["spec"]);
}

#[test]
fn a_dead_server_is_replaced_and_deleted_parts_come_back() {
    let scenario = scenario();
    let (connect, pod) = ready(&scenario, json!({}));
    pod.set_status(json!({"phase": "Failed", "reason": "Evicted"}));
    let second = server(&scenario, Some(&pod));
    let all = connect.owned();
    all.iter().for_each(|part| scenario.kube.delete(&scenario.path(part)));
    server(&scenario, Some(&second));
    connect.until("all are back", || (connect.owned() == all).then_some(()));
    connect.delete("Background");
    connect.until("all are gone", || connect.owned().is_empty().then_some(()));
}

#[test]
fn an_invalid_spec_fails_until_it_is_edited_and_a_refused_pod_is_tried_again() {
    let scenario = scenario();
    forbid_pods(&scenario);
    let connect = scenario.apply_manifest(&connect("c", json!({"image": null, "executor": {"memory": "1.5g"}})));
    connect.reaches("Failed").says("spec.image: is required").says("spec.executor.memory");
    connect.patch(json!({"spec": {"image": "spark", "executor": {"memory": "1g"}}}));
    assert!(text(&connect.says("exceeded quota").event("ClusterRequestFailed")["message"]).contains("exceeded quota"));
    assert_eq!(connect.state(), "NotReady");
    scenario.kube.delete(&scenario.path("resourcequotas/tight"));
    server(&scenario, None).run();
    connect.reaches("Ready");
}

#[test]
fn the_server_of_kubeflows_operator_is_left_running_until_an_edit() {
    let scenario = scenario();
    let (connect, pod) = ready(&scenario, json!({}));
    scenario.kill_operator();
    connect
        .owned()
        .iter()
        .for_each(|part| _ = scenario.kube.patch(&scenario.path(part), &json!({"metadata": {"annotations": null}})));
    scenario.start_operator();
    let adopted = pod.await_that("it is ours", |pod| pod["metadata"]["annotations"]["firesteel.dev/generation"] == "1");
    assert!(adopted["metadata"]["deletionTimestamp"].is_null());
    connect.patch(json!({"spec": {"sparkConf": {"a": "b"}}}));
    pod.await_terminating();
}

#[test]
fn a_release_that_would_build_another_pod_leaves_the_server_running_until_an_edit() {
    let scenario = scenario();
    let (connect, pod) = ready(&scenario, json!({}));
    scenario.kill_operator();
    scenario.kube.patch(&pod.path, &json!({"metadata": {"annotations": {"firesteel.dev/spec-hash": "earlier"}}}));
    scenario.kube.delete(&scenario.path("services/c-server"));
    scenario.start_operator();
    connect.until("its Service is back", || scenario.get("services/c-server"));
    scenario.settle();
    assert!(pod.current().unwrap()["metadata"]["deletionTimestamp"].is_null());
    connect.patch(json!({"spec": {"server": {"service": {"metadata": {"annotations": {"a": "b"}}}}}}));
    pod.await_terminating();
}

#[test]
fn a_suspended_server_has_no_pods_keeps_its_address_and_resumes_with_the_spec_as_it_is_then() {
    let scenario = scenario();
    let (user, (connect, pod)) = (User::of(&scenario), ready(&scenario, json!({})));
    let (executor, service) = (pod.add_executor(1), scenario.get("services/c-server").unwrap());
    assert_eq!(user.ok("suspend c"), "The connect c is suspended.\n");
    assert_eq!(user.ok("suspend c"), "The connect c is suspended already.\n");
    pod.await_terminating();
    pod.force_delete();
    executor.await_gone();
    let status = connect.says("held by the annotation firesteel.dev/suspend").status();
    assert_eq!((text(&status["state"]), &status["server"], &status["executors"]), ("Suspended", &NONE, &NONE));
    assert!(user.ok("list").contains("Suspended") && user.ok("status c").contains("Suspended"));
    user.learns("c", "suspended", &["firesteel.dev/suspend", "firesteel resume connect/c"]);

    scenario.start_operator();
    connect.patch(json!({"spec": {"sparkVersion": "4.1.0"}}));
    scenario.settle();
    assert_eq!((connect.status(), connect.owned()), (status, vec!["services/c-server".to_owned()]));
    user.ok("resume c");
    assert_eq!(server(&scenario, Some(&pod)).run().object["metadata"]["labels"]["spark-version"], "4.1.0");
    connect.reaches("Ready");
    let now = scenario.get("services/c-server").unwrap();
    assert_eq!((&now["metadata"]["uid"], &now["spec"]), (&service["metadata"]["uid"], &service["spec"]));
    assert_eq!(connect.warnings(), [""; 0]);
}

#[test]
fn a_manifest_can_hold_a_server_from_the_start_and_a_wrong_value_is_warned_of() {
    let scenario = scenario();
    let marked = |value: &str| json!({"annotations": {"firesteel.dev/suspend": value}});
    let connect = scenario.apply_manifest(&with_metadata(connect("c", json!({})), marked("true")));
    connect.reaches("Suspended");
    scenario.settle();
    assert_eq!(connect.owned(), [""; 0]);
    connect.patch(json!({"metadata": marked("false")}));
    let pod = server(&scenario, None);
    pod.bind().run();
    connect.reaches("Ready").patch(json!({"metadata": marked("yes")}));
    assert!(text(&connect.event("SpecWarning")["message"]).contains(r#"it is "true" or "false""#));

    // A server that is resumed while its pod still stops gets no second one beside it.
    connect.patch(json!({"metadata": marked("true")}));
    pod.await_terminating();
    connect.patch(json!({"metadata": marked("false")}));
    scenario.settle();
    assert_eq!(connect.state(), "Suspended");
    pod.force_delete();
    server(&scenario, Some(&pod)).run();
    connect.reaches("Ready");
}
