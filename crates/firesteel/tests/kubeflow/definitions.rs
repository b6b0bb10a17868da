//! Our CRDs beside upstream's, and upstream's examples.

use firesteel_objects::yaml;
use firesteel_testbed::{ControlPlane, Pod, Scenario, stdout_of, until, upstream_fixture};
use serde_json::{Value, json};

use crate::common::kubeflow::{GOOD_RUN, applications_in, connect, schedule};
use crate::common::{binary, documents_in, firesteel, our_crds, scenario, scenario_without_operator, schemas};
use crate::{apply, attempts, retrying};

const UPSTREAM_CRDS: &str = "kubeflow/crds";

#[test]
fn our_crds_keep_every_field_and_column_that_upstreams_keep() {
    let Some(folder) = upstream_fixture(UPSTREAM_CRDS) else { return };
    schemas::assert_ours_keep_all_of(&folder, 3);
    let columns = |crds: &str| {
        let mut all = Vec::from_iter(
            yaml::documents(crds)
                .unwrap()
                .iter()
                .map(|crd| crd["spec"]["versions"][0]["additionalPrinterColumns"].to_string()),
        );
        all.sort();
        all
    };
    assert_eq!(
        columns(&stdout_of(firesteel().args(["crds", "--api", "kubeflow"]), "").unwrap()),
        columns(&documents_in(&folder))
    );
}

#[test]
fn all_three_kinds_run_on_upstreams_crds_and_survive_the_change_to_ours() {
    let Some(folder) = upstream_fixture(UPSTREAM_CRDS) else { return };
    let plane = ControlPlane::start(&documents_in(&folder)).unwrap();
    let scenario = Scenario::new(&plane, &binary()).with_operator(&[]);
    let (good, stream) = (apply(&scenario, "good", json!({})), apply(&scenario, "stream", retrying("OnFailure", 1)));
    good.running_driver(0).exit(0);
    good.ends_with_history(GOOD_RUN);
    stream.running_driver(0).exit(1);
    let driver = stream.running_driver(1);
    let schedule = scenario.apply_manifest(&schedule("s", json!({"concurrencyPolicy": "Forbid"})));
    let connect = scenario.apply_manifest(&connect("c", json!({})));
    Pod::new(&scenario.kube, until("there is a server", || scenario.get("pods/c-server"))).run();
    connect.reaches("Ready");
    for (is_suspended, state) in [("true", "Suspended"), ("false", "NotReady")] {
        connect.patch(json!({"metadata": {"annotations": {"firesteel.dev/suspend": is_suspended}}}));
        until("the server follows", || {
            (scenario.get("pods/c-server").is_none() == (state == "Suspended")).then_some(())
        });
        connect.reaches(state);
    }
    Pod::new(&scenario.kube, scenario.get("pods/c-server").unwrap()).run();
    connect.reaches("Ready");
    schedule.says("Forbid");

    let statuses = || [&good, &stream, &schedule, &connect].map(|one| one.status());
    let before = statuses();
    stdout_of(plane.kubectl().args(["apply", "-f", "-"]), &our_crds()).unwrap();
    scenario.start_operator();
    apply(&scenario, "later", json!({})).running_driver(0);
    assert_eq!(statuses(), before);
    assert!(
        driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null(),
        "the new default of mode passed for an edit"
    );
    driver.exit(1);
    assert_eq!(attempts(stream.reaches("FAILED")), [2, 2]);
}

#[test]
fn every_upstream_example_yields_objects_that_the_api_server_takes() {
    let Some(folder) = upstream_fixture("kubeflow/examples") else { return };
    let scenario = scenario();
    scenario
        .create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "spark-operator-spark"}}));
    // One has placeholders for its reader to fill in, and is no YAML until then.
    let examples = yaml::documents(&documents_in(&folder).replace("{IMAGE_REGISTRY}/{IMAGE_REPOSITORY}/", "")).unwrap();
    let (ours, others): (Vec<Value>, _) =
        examples.into_iter().partition(|example| example["kind"].as_str().unwrap().contains("Spark"));
    assert!(ours.len() >= 15);
    for mut example in others.into_iter().chain(ours) {
        example["metadata"]["namespace"] = Value::Null;
        if example["kind"] == "ScheduledSparkApplication" {
            example["spec"]["schedule"] = "@every 1s".into();
        }
        let (is_ours, one) = (example["kind"].as_str().unwrap().contains("Spark"), scenario.apply_manifest(&example));
        if is_ours {
            one.until("it has a pod", || scenario.list("pods").pop());
            let job = scenario.kube.list(&applications_in(&scenario.namespace)).pop();
            if let Some(job) = job.map(|job| scenario.application(&job)) {
                job.event("SparkApplicationSubmitted");
                assert!(!job.warnings().contains(&"CompanionRefused".to_owned()), "{:?}", job.events());
            }
            one.delete("Foreground");
            one.await_gone();
            until("its pods are gone", || scenario.list("pods").is_empty().then_some(()));
        }
    }
}

#[test]
fn an_operator_that_is_given_one_api_leaves_the_other_alone() {
    let scenario = scenario_without_operator().with_operator(&["--api=apache"]);
    let job = apply(&scenario, "job", json!({}));
    scenario.settle();
    assert!(job.status().is_null() && scenario.proxy.count(|call| call.path.contains("sparkoperator")) == 0);
}
