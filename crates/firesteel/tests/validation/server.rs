//! What takes a cluster: `validate --server`, and the operator's own verdicts.

use firesteel_testbed::until;
use serde_json::json;

use crate::common::user::User;
use crate::common::{scenario, scenario_without_operator};
use crate::{apache, kubeflow};

#[test]
fn a_dry_run_finds_what_only_the_cluster_knows_and_creates_nothing() {
    let scenario = scenario_without_operator();
    let user = User::of(&scenario);
    let validate = |user: &User, manifest: serde_json::Value| {
        scenario.scratch.write("job.yaml", manifest.to_string());
        user.run("validate --server job.yaml")
    };
    scenario.create(&json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "job-driver"},
        "spec": {"containers": [{"name": "earlier", "image": "spark"}]},
    }));
    for job in [kubeflow(json!({})), apache(json!({}))] {
        let outcome = validate(&user, job);
        assert_eq!(
            (outcome.code, &*outcome.stdout),
            (0, "Checked: 1. Errors: 0. Warnings: 0. Other kinds, skipped: 0.\n")
        );
    }

    let tolerations = json!([{"operator": "Exists"}, {"key": "a", "operator": "Exists", "effect": "Sometimes"}]);
    let outcome = validate(
        &user,
        kubeflow(
            json!({"driver": {"serviceAccount": "nobody"}, "executor": {"serviceAccount": "spark", "tolerations": tolerations}}),
        ),
    );
    for line in [
        "error: spec.driver: the API server refuses the driver pod: ",
        r#"serviceaccount "nobody" not found"#,
        "error: spec.executor.tolerations[1].effect: the API server refuses the executor pod: ",
    ] {
        assert!(outcome.code == 1 && outcome.stdout.contains(line), "{line} is missing from {}", outcome.stdout);
    }

    let limits = json!({"limits": [{"type": "Container", "max": {"memory": "4Gi"}}]});
    scenario.create(&json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small"}, "spec": limits}));
    let large = || validate(&user, apache(json!({"sparkConf": {"spark.executor.memory": "8g"}})));
    let report = until("the limit holds", || Some(large()).filter(|outcome| outcome.code == 1)).stdout;
    assert!(report.contains("error: spec.executorSpec: ") && report.contains("maximum memory usage"), "{report}");
    assert_eq!(scenario.list("pods").len(), 1);

    let rules = json!([{"apiGroups": ["spark.apache.org"], "resources": ["*"], "verbs": ["*"]}]);
    let outcome = validate(&User::with_rules(&scenario, "reader", rules), kubeflow(json!({})));
    assert!(outcome.code != 0 && outcome.stderr.contains("takes the right to create one"), "{}", outcome.stderr);
}

#[test]
fn the_operator_refuses_by_field_and_leaves_to_the_cluster_what_a_webhook_could_add() {
    let scenario = scenario();
    let with_mounts = |name: &str, volumes: serde_json::Value, paths: [&str; 2]| {
        let mounts = paths.map(|path| json!({"name": "shared-data", "mountPath": path}));
        let container = json!({"volumeMounts": mounts, "env": [{"name": "VOLUME", "value": "shared-data"}]});
        let template = json!({"spec": {"volumes": volumes, "containers": [container]}});
        let job = scenario.apply(name, json!({"driverSpec": {"podTemplateSpec": template}}));
        let history = || job.current().unwrap()["status"]["stateTransitionHistory"].to_string();
        until("the job fails", || Some(history()).filter(|history| history.contains("SchedulingFailure")))
    };
    let ours = with_mounts("twice", json!([{"name": "shared-data"}]), ["/opt/spark/conf", "/data"]);
    assert!(
        ours.contains("podTemplateSpec.spec.containers[0].volumeMounts[0].mountPath")
            && ours.contains("/opt/spark/conf"),
        "{ours}"
    );
    let servers = with_mounts("lacking", json!([]), ["/a", "/b"]);
    assert!(servers.contains(r#"Not found: \"shared-data\""#), "{servers}");
}
