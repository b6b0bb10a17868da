//! The Kubeflow API.

use std::process::Command;

use firesteel_objects::yaml;
use firesteel_testbed::{Application, Pod, Scenario, merge, provision, stdout_of, upstream_fixture};
use serde_json::{Value, json};

use crate::common::kubeflow::{GOOD_RUN, application, applications_in, connect, schedule};
use crate::common::text;
use crate::common::user::User;
use crate::common::visit::{Visit, fetch};
use crate::secrets::{MARK, ODD, PADDED, objects, secret};
use crate::{as_stranger, assert_stops_in_order, config_map, on_node, specs};

/// Runs a script of the ConfigMap `code`, and leaves room on the node.
pub fn python_spec(script: &str) -> Value {
    json!({
        "type": "Python",
        "mainClass": null,
        "mainApplicationFile": format!("local:///code/{script}"),
        "driver": {"coreRequest": "100m", "configMaps": [{"name": "code", "path": "/code"}]},
        "executor": {"coreRequest": "100m"},
    })
}

#[track_caller]
pub fn assert_completes_printing(job: &Application, words: &str) {
    job.until("it has ended", || ["COMPLETED", "FAILED"].contains(&&*job.state()).then_some(()));
    assert!(job.history() == GOOD_RUN && job.driver(0).log().contains(words), "{}", job.history());
}

fn add_upstreams_account(scenario: &Scenario) {
    let metadata = json!({"name": "spark-operator-spark"});
    scenario.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "spark"});
    let subjects = json!([{"kind": "ServiceAccount", "name": metadata["name"]}]);
    scenario.create(&json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}));
}

#[test]
fn upstreams_pi_examples_run_with_only_the_image_changed() {
    let Some(folder) = upstream_fixture("kubeflow/examples") else { return };
    for file in ["spark-pi.yaml", "spark-pi-python.yaml"] {
        on_node(|scenario| {
            add_upstreams_account(scenario);
            let mut manifest = yaml::documents(&std::fs::read_to_string(folder.join(file)).unwrap()).unwrap().remove(0);
            merge(&mut manifest, json!({"metadata": {"namespace": null}, "spec": {"image": "apache/spark:4.2.0"}}));
            let job = scenario.apply_manifest(&manifest);
            assert_completes_printing(&job, "Pi is roughly 3.1");
            assert_eq!(Vec::from_iter(job.status()["executorState"].as_object().unwrap().values()), ["COMPLETED"]);
        });
    }
}

#[test]
fn executors_get_a_volume_shared_scratch_space_variables_a_toleration_and_a_memory_limit() {
    on_node(|scenario| {
        scenario.create(&config_map(
            "code",
            json!({"job.py": include_str!("jobs/reads_its_surroundings.py"), "word": "sesame"}),
        ));
        let (scratch, toleration) = (
            json!({"name": "spark-local-dir-1", "mountPath": "/scratch"}),
            json!({"key": "spot", "operator": "Exists"}),
        );
        let init = json!({"name": "init", "image": "apache/spark:4.2.0", "args": ["sh", "-c", "echo prepared >/scratch/from-init"], "volumeMounts": [scratch]});
        let mut spec = python_spec("job.py");
        merge(
            &mut spec,
            json!({
                "volumes": [{"name": "spark-local-dir-1", "emptyDir": {}}, {"name": "data", "configMap": {"name": "code"}}],
                "executor": {
                    "deleteOnTermination": false,
                    "memory": "512m",
                    "memoryLimit": "10g",
                    "initContainers": [init],
                    "volumeMounts": [scratch, {"name": "data", "mountPath": "/data"}],
                    "env": [{"name": "COLOUR", "value": "green"}, {"name": "SPARK_CONF_DIR", "value": "/data"}],
                    "tolerations": [toleration],
                },
            }),
        );
        assert_completes_printing(
            &scenario.apply_manifest(&application("job", spec)),
            "the executor saw a limit of 10240 MiB, room for 1024 MiB, sesame prepared green /data /scratch",
        );
        assert!(specs::executors(scenario)[0]["spec"]["tolerations"].as_array().unwrap().contains(&toleration));
    });
}

#[test]
fn a_schedule_fires_twice() {
    on_node(|scenario| {
        scenario.create(&config_map("code", json!({"job.py": "print('it ran')"})));
        let spec = json!({"schedule": "@every 5s", "concurrencyPolicy": "Forbid", "successfulRunHistoryLimit": 5, "template": python_spec("job.py")});
        let schedule = scenario.apply_manifest(&schedule("twice", spec));
        let names = schedule.until("two runs have completed", || {
            schedule.status()["pastSuccessfulRunNames"].as_array().filter(|names| names.len() >= 2).cloned()
        });
        for name in names {
            let run = scenario.kube.get(&format!("{}/{}", applications_in(&scenario.namespace), text(&name))).unwrap();
            assert!(scenario.application(&run).driver(0).log().contains("it ran"));
        }
    });
}

#[test]
fn a_real_client_runs_a_query_through_spark_connect_by_its_service_and_by_open_and_a_suspension_stops_it_in_order() {
    const AWKWARD: &str = r#"a "b" 'c' \d $HOME $(OTHER) é"#;
    on_node(|scenario| {
        scenario.create(&secret("db", json!({"odd": ODD, "padded": PADDED})));
        let conf = json!({
            "spark.kubernetes.executor.request.cores": "100m",
            "spark.driver.extraJavaOptions": "-Dkept=yes",
            "spark.redaction.regex": "hidden",
            "spark.hidden": MARK.to_lowercase(),
            "spark.odd": AWKWARD,
            "spark.first": format!("{AWKWARD}${{secret:db/odd}}"),
            "spark.second": "${secret:db/padded}",
        });
        let executor = json!({"instances": 1, "template": {"metadata": {"labels": {"from": "template"}}}});
        let server = json!({"template": {"spec": {"securityContext": as_stranger()}}});
        let spec = json!({"sparkConf": conf, "server": server, "executor": executor});
        let connect = scenario.apply_manifest(&connect("c", spec));
        let user = User::of(scenario);
        let mut visit = Visit::start(scenario, "user", "c");
        connect.reaches("Ready");
        let address = scenario.get("services/c-server").unwrap()["spec"]["clusterIP"].take();
        let python = provision::python_environment("connect").unwrap().join("bin/python");
        let inside = (scenario.control_plane.command_inside(&python), format!("sc://{}:15002", text(&address)));
        for (mut client, address) in [inside, (Command::new(&python), visit.address())] {
            client.env("PYTHONPATH", provision::spark("4.2.0").unwrap().parent().unwrap()).env("PYTHONUTF8", "1");
            client.args(["-B", "-c", include_str!("jobs/queries_a_server.py"), &address]);
            assert_eq!(
                stdout_of(&mut client, "").unwrap(),
                format!("the sum is 45 and the settings are {AWKWARD}|{AWKWARD}{ODD}|{PADDED}\n")
            );
        }
        assert!(fetch(&visit.ui_address(), "/jobs/").contains("Completed Jobs"));
        let id = specs::executors(scenario)[0]["metadata"]["labels"]["spark-app-selector"].take();
        let environment = fetch(&visit.ui_address(), &format!("/api/v1/applications/{}/environment", text(&id)));
        assert!(
            ["spark.first", "spark.second", "\"kept\""].iter().all(|word| environment.contains(word)),
            "{environment}"
        );
        assert!(!environment.to_lowercase().contains(&MARK.to_lowercase()), "{environment}");
        connect.until("its executor is counted", || {
            (connect.status()["executors"] == json!({"running": 1})).then_some(())
        });
        assert_eq!(specs::executors(scenario)[0]["metadata"]["labels"]["from"], "template");
        let server = Pod::new(&scenario.kube, scenario.get("pods/c-server").unwrap());
        assert!(!server.log().contains(MARK) && !objects(scenario).contains(MARK));
        assert_stops_in_order(scenario, &server, "Successfully stopped SparkContext", || drop(user.ok("suspend c")));
        connect.says("held by the annotation");
        assert_eq!(scenario.list("pods"), [""; 0]);
        connect.delete("Background");
        visit.exits(1, "the connect c was deleted");
    });
}
