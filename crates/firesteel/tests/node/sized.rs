//! A real job that asks for too little, and one that asks for too much.

use std::os::unix::fs::PermissionsExt;

use firesteel_objects::quantity::Amounts;
use firesteel_testbed::{Application, Scenario, merge};
use serde_json::{Value, json};

use crate::common::archive::with_archive;
use crate::common::either::{Api, Retry, name_of};
use crate::common::user::User;
use crate::common::{binary, text};
use crate::specs::{assert_succeeds_printing, python_job};
use crate::{PATIENCE, config_map, with_node};

#[test]
fn a_job_that_lacks_memory_gets_it_and_an_oversized_one_is_cut_as_advised() {
    with_node(|_, node| {
        let (scenario, archive) = with_archive(Scenario::new(&node.control_plane, &binary()));
        let mut scenario = scenario.with_operator(&[]);
        scenario.patience = PATIENCE;
        let (user, small) = (User::of(&scenario), too_small(&scenario));
        cut_as_advised(&scenario, &user);

        small.reaches("COMPLETED");
        let ran_out = [1, 2, 3].map(|attempt| archive.record(&small, attempt)["memoryVerdict"]["ranOut"].take());
        assert_eq!(ran_out, ["driver-heap", "executor-heap", "executor-overhead"]);
        let raised = json!({"retries": 3, "driverHeapMib": 768, "executorHeapMib": 768, "executorOverheadMib": 2400});
        assert_eq!(archive.record(&small, 4)["memory"], raised);
        for (attempt, words) in [
            (1, ["The driver ran out of heap memory, at job.py", "Java heap space"]),
            (2, ["ran out of heap memory", "spec.executor.memory"]),
            (3, ["A Python worker died", "spec.executor.memoryOverhead"]),
        ] {
            user.learns(&format!("{} --attempt {attempt}", name_of(&small)), "out-of-memory", &words);
        }
        user.learns(name_of(&small), "succeeded", &["`memoryOverhead: \"2400m\"` under spec.executor"]);
        small.delete("Background");
    });
}

fn too_small<'a>(scenario: &'a Scenario) -> Application<'a> {
    scenario.create(&config_map("needs-more", json!({"job.py": include_str!("jobs/needs_more.py")})));
    let mut manifest = Api::Kubeflow.manifest("small", Retry::Never);
    let more = json!({
        "metadata": {"annotations": {"firesteel.dev/memory-retries": "3"}},
        "spec": {
            "type": "Python",
            "mainApplicationFile": "local:///code/job.py",
            "mainClass": null,
            "restartPolicy": {"onFailureRetries": null},
            "sparkConf": {"spark.task.maxFailures": "1", "spark.ui.enabled": "false"},
            "driver": {"memory": "512m", "coreRequest": "100m", "configMaps": [{"name": "needs-more", "path": "/code"}]},
            // With all of its heap resident, the room that is left for Python is the overhead.
            "executor": {"memory": "512m", "memoryOverhead": "1600m", "coreRequest": "100m", "javaOptions": "-XX:+UseG1GC -XX:+AlwaysPreTouch"},
        },
    });
    merge(&mut manifest, more);
    scenario.apply_manifest(&manifest)
}

/// Runs a job, and returns the cores and the bytes that its pods requested.
fn run(scenario: &Scenario, manifest: &Value) -> [f64; 2] {
    let job = scenario.apply_manifest(manifest);
    assert_succeeds_printing(&job, "Successfully stopped SparkContext");
    let pods = scenario.list(&format!("pods?labelSelector=spark.operator%2Fspark-app-name%3D{}", name_of(&job)));
    let instances: usize = text(&manifest["spec"]["sparkConf"]["spark.executor.instances"]).parse().unwrap();
    assert_eq!(pods.len(), 1 + instances);
    let requested = pods.iter().fold(Amounts::default(), |sum, pod| sum.plus(&Amounts::of_pod(pod), 1));
    job.delete("Foreground");
    job.await_gone();
    ["cpu", "memory"].map(|resource| requested.total(|name| name == resource))
}

fn cut_as_advised(scenario: &Scenario, user: &User) {
    let folder = scenario.scratch.path().join("events");
    std::fs::create_dir(&folder)
        .and_then(|()| std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)))
        .unwrap();
    let conf = json!({
        "spark.executor.instances": "2",
        "spark.executor.cores": "2",
        "spark.kubernetes.executor.request.cores": "400m",
        "spark.executor.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": folder,
        "spark.kubernetes.driver.volumes.hostPath.events.mount.path": folder,
        "spark.kubernetes.driver.volumes.hostPath.events.options.path": folder,
        "spark.eventLog.logStageExecutorMetrics": "true",
        "spark.executor.metrics.pollingInterval": "500ms",
        "spark.executor.processTreeMetrics.enabled": "true",
    });
    let mut manifest = Scenario::manifest("large");
    merge(&mut manifest["spec"], python_job(include_str!("jobs/needs_little.py"), &[], json!({"sparkConf": conf})));
    let before = run(scenario, &manifest);
    let advice = user.ok("advise large");
    merge(&mut manifest, user.json("advise large --patch"));
    assert_eq!(manifest["spec"]["sparkConf"]["spark.executor.memory"], "1g", "{advice}");
    // The job comes back at once under its name, while the kubelet still remembers the earlier ConfigMap.
    let after = run(scenario, &manifest);
    assert!(after[0] <= 0.6 * before[0] && after[1] <= 0.6 * before[1], "{before:?} became {after:?}, by:\n{advice}");
    let again = user.ok("advise large --runs 1");
    assert!(again.contains("No advice: its size fits its work."), "{again}");
}
