//! Our CRDs beside upstream's, and upstream's examples.

use firesteel_objects::yaml;
use firesteel_testbed::{ControlPlane, Scenario, stdout_of, upstream_fixture};
use serde_json::{Value, json};

use crate::common::user::User;
use crate::common::{
    GOOD_RUN, STARTS, binary, control_plane, documents_in, kueue_crds, our_crds, queued, scenario, text,
};
use crate::restarting;

const UPSTREAM_CRDS: &str = "apache/crds";

fn upstream_examples(kind: &str) -> Option<Vec<Value>> {
    let examples = yaml::documents(&documents_in(&upstream_fixture("apache/examples")?)).unwrap();
    Some(examples.into_iter().filter(|example| example["kind"] == kind).collect())
}

#[test]
fn our_crds_keep_every_field_that_upstreams_keep() {
    upstream_fixture(UPSTREAM_CRDS)
        .iter()
        .for_each(|folder| crate::common::schemas::assert_ours_keep_all_of(folder, 2));
}

#[test]
fn kubectl_explains_our_fields_and_lists_the_state() {
    let scenario = scenario();
    scenario.apply("job", json!({})).reaches("DriverRequested");
    let kubectl = |arguments: &[&str]| {
        stdout_of(control_plane().kubectl().args(["-n", &scenario.namespace]).args(arguments), "").unwrap()
    };
    let explained = kubectl(&["explain", "sparkapp.spec.applicationTolerations.restartConfig.maxRestartAttempts"]);
    assert!(explained.contains("<integer>") && explained.contains("allows four"), "{explained}");
    assert!(kubectl(&["get", "sparkapp"]).contains("DriverRequested"));
}

#[test]
fn a_template_field_that_nobody_knows_reaches_the_executors() {
    let scenario = scenario();
    let job =
        scenario.apply("job", json!({"executorSpec": {"podTemplateSpec": {"spec": {"fieldOfTheFuture": {"a": 1}}}}}));
    assert!(
        text(&job.event("SpecWarning")["message"]).contains("spec.executorSpec.podTemplateSpec.spec.fieldOfTheFuture")
    );
    let map = scenario.get("configmaps/job-0-driver-podspec-conf-map").unwrap();
    assert_eq!(
        yaml::documents(text(&map["data"]["podspec-configmap-key"])).unwrap()[0]["spec"]["fieldOfTheFuture"],
        json!({"a": 1})
    );
}

#[test]
fn jobs_run_on_upstreams_crds_and_survive_the_change_to_ours() {
    let Some(folder) = upstream_fixture(UPSTREAM_CRDS) else { return };
    let plane = ControlPlane::start(&(documents_in(&folder) + &kueue_crds())).unwrap();
    let scenario = Scenario::new(&plane, &binary()).with_operator(&["--kueue"]);
    let evicted = [scenario.apply_with("evicted", queued(json!({}))), scenario.apply_cluster("c", queued(json!({})))];
    evicted.iter().for_each(|one| _ = one.workload().admit());
    evicted[0].driver(0).run();
    for one in &evicted {
        one.reaches("RunningHealthy").workload().set_active(false).evict("Deactivated");
        one.says("spec.active").says("Counts as: Suspended, by KueueEviction");
    }
    let good = scenario.apply("good", json!({}));
    good.running_driver(0).exit(0);
    good.ends_with_history(GOOD_RUN);

    // This cluster has only one API, so a script needs no flag to choose it.
    let user = User::of(&scenario);
    scenario.scratch.write("main.py", "code");
    user.is_refused("run main.py --api kubeflow", "the cluster has no CRD");
    user.start("run main.py").await_log("is created");
    let script = scenario.application(&scenario.get("sparkapplications/main").unwrap());
    assert!(script.driver(0).object["spec"]["volumes"].to_string().contains("main-code-"));
    user.start("run main.py").await_log("is already under way");

    let annotations = json!({"firesteel.dev/disruption-retries": "1"});
    let job = scenario
        .apply_with("stream", json!({"metadata": {"annotations": annotations}, "spec": restarting("OnFailure")}));
    job.running_driver(0).set_condition("DisruptionTarget", "True", "Drain").exit(143);
    let driver = job.running_driver(1);
    scenario.start_operator();
    let before = [&good, &job].map(|job| job.current());
    stdout_of(plane.kubectl().args(["apply", "-f", "-"]), &our_crds()).unwrap();
    scenario.settle();
    assert_eq!([&good, &job].map(|job| job.current()), before);

    evicted.iter().for_each(|one| _ = one.workload().set_active(true).admit());
    evicted[0].running_driver(1);
    evicted[1].ends_with_history("Submitted RunningHealthy Suspended Submitted RunningHealthy");

    driver.set_condition("DisruptionTarget", "True", "Drain").exit(143);
    job.running_driver(2);
    assert_eq!(job.history(), format!("ScheduledToRestart {STARTS} Failed ScheduledToRestart {STARTS}"));
    assert_eq!(
        job.status()["currentAttemptSummary"]["attemptInfo"]["restartCounter"],
        1,
        "the budget of one was remembered"
    );
}

#[test]
fn every_upstream_example_gets_a_driver() {
    let Some(applications) = upstream_examples("SparkApplication") else { return };
    let scenario = scenario();
    assert!(applications.len() >= 30);
    for example in applications {
        let job = scenario.apply_manifest(&example);
        let state = job.until("it has a status", || Some(job.state()).filter(|state| !state.is_empty()));
        assert_eq!(state, "DriverRequested", "{}: {}", job.path, job.status());
        job.delete("Foreground");
        job.await_gone();
    }
}

#[test]
fn every_upstream_cluster_runs() {
    let Some(clusters) = upstream_examples("SparkCluster") else { return };
    let scenario = scenario();
    assert!(clusters.len() >= 8);
    for example in clusters {
        let cluster = scenario.apply_manifest(&example);
        cluster.members("master", 1);
        let initial = example["spec"]["clusterTolerations"]["instanceConfig"]["initWorkers"].as_u64().unwrap();
        cluster.members("worker", initial.try_into().unwrap());
        cluster.ends_with_history("Submitted RunningHealthy");
    }
}

#[test]
fn the_api_server_tells_users_of_v1beta1_that_it_is_deprecated() {
    for kind in ["sparkapplications", "sparkclusters"] {
        let warning = |version: &str| {
            let listed =
                control_plane().kubectl().args(["get", &format!("{kind}.{version}.spark.apache.org")]).output();
            String::from_utf8(listed.unwrap().stderr).unwrap()
        };
        assert!(warning("v1beta1").contains("is deprecated; use spark.apache.org/v1 "), "{}", warning("v1beta1"));
        assert!(!warning("v1").contains("deprecated"));
    }
}
