//! SparkClusters, whose pods the real StatefulSet controller makes.

use firesteel_testbed::{Application, Container, Fault, Scenario, stdout_of, until};
use serde_json::{Value, json};

use crate::common::{scenario, text, workers};

const ALL_PARTS: [&str; 7] = [
    "horizontalpodautoscalers/c-worker-hpa",
    "networkpolicies/c-worker",
    "poddisruptionbudgets/c-worker-pdb",
    "services/c-master-svc",
    "services/c-worker-svc",
    "statefulsets/c-master",
    "statefulsets/c-worker",
];

fn autoscaled<'a>(scenario: &'a Scenario) -> Application<'a> {
    let cluster = scenario.apply_cluster("c", json!({"spec": workers(2, 1, 4)}));
    cluster.ends_with_history("Submitted RunningHealthy");
    cluster
}

#[track_caller]
fn await_part(scenario: &Scenario, part: &str, holds: impl Fn(&Value) -> bool) -> Value {
    until(&format!("{part} is as it should be"), || scenario.get(part).filter(&holds))
}

#[test]
fn a_cluster_gets_all_its_parts_and_then_rests() {
    let scenario = scenario();
    let cluster = autoscaled(&scenario);
    assert_eq!(cluster.owned(), ALL_PARTS);
    for part in ALL_PARTS.map(|part| scenario.get(part).unwrap()) {
        let (labels, owner) = (&part["metadata"]["labels"], &part["metadata"]["ownerReferences"][0]);
        assert_eq!([&labels["spark.operator/spark-cluster-name"], &labels["spark-version"]], ["c", "4.2.0"]);
        assert!(labels["spark.operator/name"].is_string() && owner["controller"] == true, "{part}");
    }
    let master = cluster.members("master", 1).remove(0);
    assert_eq!(master.bind().run().spark_container()["image"], "apache/spark:4.2.0");
    cluster.members("worker", 2).iter().for_each(|worker| _ = worker.bind().run());

    let writes =
        || scenario.proxy.count(|call| call.is_write() && !call.path.contains("probe-") && call.method != "POST");
    let before = (writes(), cluster.current());
    scenario.start_operator();
    scenario.settle();
    assert_eq!(((writes(), cluster.current()), cluster.warnings()), (before, vec![]));

    cluster.delete("Background");
    until("its parts are gone", || cluster.owned().is_empty().then_some(()));
}

#[test]
fn templates_are_extended_and_not_replaced() {
    let scenario = scenario();
    let containers =
        json!([{"name": "worker", "env": [{"name": "A", "value": "b"}]}, {"name": "side", "image": "side"}]);
    let worker = json!({
        "statefulSetMetadata": {"labels": {"team": "a"}},
        "statefulSetSpec": {"template": {"spec": {"terminationGracePeriodSeconds": 7, "containers": containers}}},
        "serviceSpec": {"ports": [{"name": "metrics", "port": 9000}]},
    });
    let cluster = scenario.apply_cluster("c", json!({"spec": {"workerSpec": worker}}));
    let pod = cluster.members("worker", 1).remove(0).object["spec"].take();
    assert_eq!([&pod["containers"][0]["env"][0]["name"], &pod["containers"][1]["image"]], ["A", "side"]);
    assert_eq!(pod["terminationGracePeriodSeconds"], 7);
    assert_eq!(scenario.get("statefulsets/c-worker").unwrap()["metadata"]["labels"]["team"], "a");
    let ports = scenario.get("services/c-worker-svc").unwrap()["spec"]["ports"].take();
    assert_eq!([&ports[0]["port"], &ports[1]["port"]], [9000, 8081]);
}

#[test]
fn an_edit_rolls_out_and_the_autoscaler_keeps_its_replicas() {
    let scenario = scenario();
    let cluster = autoscaled(&scenario);
    let old = cluster.members("master", 1).remove(0);
    old.run();
    scenario.kube.patch(&scenario.path("statefulsets/c-worker/scale"), &json!({"spec": {"replicas": 4}}));
    cluster.patch(json!({"spec": {"sparkConf": {"spark.master.ui.title": "edited"}}}));
    let set = await_part(&scenario, "statefulsets/c-worker", |set| set["spec"].to_string().contains("edited"));
    assert_eq!(set["spec"]["replicas"], 4);
    old.await_gone();
    assert!(cluster.members("master", 1)[0].spark_container().to_string().contains("edited"));

    cluster.patch(json!({"spec": workers(2, 1, 3)}));
    await_part(&scenario, "horizontalpodautoscalers/c-worker-hpa", |one| one["spec"]["maxReplicas"] == 3);
    cluster.members("worker", 3);
    cluster.patch(json!({"spec": workers(0, 0, 0)}));
    cluster.members("worker", 0);
    assert!(!cluster.owned().concat().contains("-hpa") && !cluster.owned().concat().contains("-pdb"));
    assert_eq!(cluster.history(), "Submitted RunningHealthy");
}

#[test]
fn deleted_parts_come_back_also_after_our_absence() {
    let scenario = scenario();
    let cluster = autoscaled(&scenario);
    for part in ALL_PARTS {
        let old = scenario.get(part).unwrap();
        scenario.kube.delete(&scenario.path(part));
        await_part(&scenario, part, |new| new["metadata"]["uid"] != old["metadata"]["uid"]);
    }
    scenario.kill_operator();
    ALL_PARTS.iter().for_each(|part| scenario.kube.delete(&scenario.path(part)));
    scenario.start_operator();
    cluster.until("all are back", || (cluster.owned() == ALL_PARTS).then_some(()));
}

#[test]
fn a_bad_spec_fails_once_with_the_field_and_an_edit_fixes_it() {
    let scenario = scenario();
    let refused = json!({"workerSpec": {"statefulSetSpec": {"minReadySeconds": -1}}});
    let mistyped = json!({"workerSpec": {"statefulSetSpec": {"minReadySeconds": "soon"}}});
    for (name, spec, cause) in [
        ("counts", workers(0, 0, 2), "spec.clusterTolerations.instanceConfig.minWorkers"),
        ("mistyped", mistyped, "spec.workerSpec.statefulSetSpec.minReadySeconds"),
        ("refused", refused, "StatefulSet refused-worker"),
    ] {
        let cluster = scenario.apply_cluster(name, json!({"spec": spec}));
        cluster.ends_with_history("Submitted SchedulingFailure Failed");
        cluster.says(cause).until("nothing is left", || cluster.owned().is_empty().then_some(()));
        let failed = cluster.current();
        scenario.settle();
        assert_eq!((cluster.current(), &cluster.event("Failed")["count"]), (failed, &json!(1)));

        let mut mended = workers(1, 1, 1);
        mended["workerSpec"] = Value::Null;
        cluster.patch(json!({"spec": mended}));
        cluster.reaches("RunningHealthy").members("worker", 1);
    }
}

#[test]
fn a_bad_edit_leaves_the_cluster_running_and_says_why() {
    let scenario = scenario();
    let cluster = autoscaled(&scenario);
    let claims = json!([{"metadata": {"name": "a"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]);
    cluster.patch(json!({"spec": {"workerSpec": {"statefulSetSpec": {"volumeClaimTemplates": claims}}}}));
    cluster.says("StatefulSet c-worker: the edit changes a field that is fixed").event("ClusterRequestFailed");
    assert_eq!((cluster.state(), cluster.owned()), ("RunningHealthy".to_owned(), ALL_PARTS.map(String::from).to_vec()));
    scenario.kube.delete(&scenario.path("statefulsets/c-worker"));
    await_part(&scenario, "statefulsets/c-worker", |set| set["spec"]["volumeClaimTemplates"].is_array());
    cluster.until("the note is gone", || (!cluster.message().contains("fixed")).then_some(()));
}

#[test]
fn transient_errors_do_not_fail_it_and_a_pod_that_cannot_start_is_named() {
    let scenario = scenario();
    scenario.proxy.fail("PATCH", "statefulsets", Fault::Status(503));
    let cluster = scenario.apply_cluster("c", json!({}));
    scenario.proxy.await_faults(3);
    scenario.proxy.heal();
    cluster.ends_with_history("Submitted RunningHealthy");
    assert_eq!(cluster.warnings(), [""; 0]);

    let waiting = Container::Waiting("ImagePullBackOff");
    cluster.members("worker", 1)[0].bind().report("Pending", waiting, waiting);
    assert!(text(&cluster.says("ImagePullBackOff").event("PodWaiting")["message"]).contains("worker"));
}

#[test]
fn two_clusters_with_long_names_keep_their_own_pods() {
    let scenario = scenario();
    for name in ["a", "b"].map(|last| format!("1.{}{last}", "long".repeat(20))) {
        scenario.apply_cluster(&name, json!({})).reaches("RunningHealthy");
    }
    until("each has both pods", || (scenario.list("pods").len() == 4).then_some(()));
}

#[test]
fn an_unrelated_object_of_a_parts_name_is_left_alone() {
    let scenario = scenario();
    let spec = json!({"ports": [{"port": 80}]});
    let other = scenario
        .create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "c-worker-svc"}, "spec": spec}));
    let cluster = scenario.apply_cluster("c", json!({}));
    cluster.says("an unrelated one has that name").event("NameClash");
    assert_eq!(scenario.get("services/c-worker-svc"), Some(other));
    scenario.kube.delete(&scenario.path("services/c-worker-svc"));
    cluster.ends_with_history("Submitted RunningHealthy");
}

#[test]
fn another_operators_cluster_is_taken_over_with_its_pods_left_running() {
    let scenario = scenario();
    let cluster = autoscaled(&scenario);
    scenario.kill_operator();
    let marks = json!({"firesteel.dev/generation": null, "firesteel.dev/parts": null});
    for part in ALL_PARTS {
        scenario.kube.patch(&scenario.path(part), &json!({"metadata": {"annotations": marks}}));
    }
    let mut set = scenario.get("statefulsets/c-master").unwrap();
    scenario.kube.delete(&scenario.path("statefulsets/c-master"));
    set["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|field, _| ["name", "labels", "ownerReferences"].contains(&field.as_str()));
    set["spec"]["template"]["spec"]["hostname"] = "theirs".into();
    let apply = ["apply", "--server-side", "--field-manager=theirs", "-n", &scenario.namespace, "-f", "-"];
    stdout_of(scenario.control_plane.kubectl().args(apply), &set.to_string()).unwrap();
    let theirs = scenario.get("statefulsets/c-master").unwrap()["spec"].take();
    cluster.patch(json!({"metadata": {"finalizers": ["sparkclusters.spark.apache.org/finalizer"]}}));
    scenario.proxy.fail_once("PATCH", "poddisruptionbudgets", Fault::Status(429));
    scenario.start_operator();
    for part in ALL_PARTS {
        await_part(&scenario, part, |part| part["metadata"]["annotations"]["firesteel.dev/parts"] == "7");
    }
    assert_eq!(scenario.get("statefulsets/c-master").unwrap()["spec"], theirs);
    assert!(cluster.current().unwrap()["metadata"]["finalizers"].is_null());

    cluster.patch(json!({"spec": {"sparkConf": {"spark.master.ui.title": "edited"}}}));
    let ours = await_part(&scenario, "statefulsets/c-master", |set| set["spec"].to_string().contains("edited"));
    assert!(ours["spec"]["template"]["spec"]["hostname"].is_null(), "what only they asked for is left");
}

#[test]
fn the_workers_policy_admits_scrapers_to_one_port_for_as_long_as_the_spec_says() {
    let scenario = scenario();
    let cluster = autoscaled(&scenario);
    let usual = scenario.get("networkpolicies/c-worker").unwrap()["spec"]["ingress"].take();
    let peers = json!([{"namespaceSelector": {"matchLabels": {"team": "a"}}}, {"ipBlock": {"cidr": "10.0.0.0/8"}}]);
    cluster.patch(json!({"spec": {"workerSpec": {"networkPolicy": {"metricsPort": 9404, "metricsIngress": peers}}}}));
    let wanted = json!([usual[0], {"from": peers, "ports": [{"port": 9404, "protocol": "TCP"}]}]);
    await_part(&scenario, "networkpolicies/c-worker", |policy| policy["spec"]["ingress"] == wanted);
    cluster.patch(json!({"spec": {"workerSpec": {"networkPolicy": null}}}));
    await_part(&scenario, "networkpolicies/c-worker", |policy| policy["spec"]["ingress"] == usual);
}
