//! Manifests as people really write them, which once validated and then failed or lost a setting.

use std::process::Command;

use base64::prelude::*;
use firesteel_testbed::{Scenario, merge, provision, stdout_of};
use serde_json::json;

use crate::common::kubeflow::application;
use crate::common::user::User;
use crate::common::{jar_with, project_file};
use crate::kubeflow::{assert_completes_printing, python_spec};
use crate::{config_map, on_node, specs};

fn agent_jar(scenario: &Scenario) -> Vec<u8> {
    let mut javac = Command::new(provision::programs("java").unwrap().join("bin/javac"));
    let source = project_file("crates/firesteel/tests/node/jobs/Agent.java");
    stdout_of(javac.arg("-d").arg(scenario.scratch.path()).arg(source), "").unwrap();
    let class = std::fs::read(scenario.scratch.path().join("Agent.class")).unwrap();
    jar_with(&[("META-INF/MANIFEST.MF", &b"Premain-Class: Agent\n"[..]), ("Agent.class", &class)])
}

#[test]
fn one_job_has_odd_sizes_a_repeated_key_a_template_file_shared_defaults_and_its_own_exporter_rules() {
    on_node(|scenario| {
        scenario.kill_operator();
        scenario.add_flags(&["--template-dir", scenario.scratch.path().to_str().unwrap()]);
        scenario.start_operator();
        let template = scenario.scratch.write("driver.yaml", "spec: {hostname: from-the-file}");
        let files = json!({"job.py": include_str!("jobs/reports_its_settings.py"), "rules": "own-rules"});
        let mut code = config_map("code", files);
        code["binaryData"] = json!({"agent.jar": BASE64_STANDARD.encode(agent_jar(scenario))});
        scenario.create(&code);
        scenario.create(&config_map(
            "shared",
            json!({"spark-defaults.conf": "spark.shared by-default\nspark.repeated no"}),
        ));

        let mut spec = python_spec("job.py");
        // The mount above the rules' folder stands in for an image that has the file.
        let rules = json!({"name": "code", "items": [{"key": "rules", "path": "conf/rules.yaml"}]});
        let exporter = json!({"jmxExporterJar": "/code/agent.jar", "configFile": "/etc/metrics/conf/rules.yaml"});
        let more = json!({
            "sparkConfigMap": "shared",
            "sparkConf": {
                "spark.kubernetes.driver.podTemplateFile": template,
                "spark.driver.extraJavaOptions": "-Dloser=conf",
                "spark.repeated": "REPEATED",
            },
            "volumes": [{"name": "rules", "configMap": rules}],
            "monitoring": {"exposeDriverMetrics": true, "exposeExecutorMetrics": false, "prometheus": exporter},
            "driver": {"memory": "1gb", "javaOptions": "-Dwinner=field", "volumeMounts": [{"name": "rules", "mountPath": "/etc/metrics"}]},
            "executor": {"memory": "600", "deleteOnTermination": false, "labels": {"run": "{{APP_ID}}"}},
        });
        merge(&mut spec, more);
        let manifest = application("job", spec).to_string().replace("REPEATED", r#"first", "spark.repeated": "last"#);
        scenario.scratch.write("job.yaml", manifest);

        let log = User::of(scenario).ok("run -f job.yaml");
        assert!(log.contains("the job saw own-rules field None last by-default from-the-file True 45"), "{log}");
        let labels = specs::executors(scenario)[0]["metadata"]["labels"].take();
        assert_eq!(labels["run"], labels["spark-app-selector"]);
    });
}

/// Spark 3.3 stands in for Spark 2 here. It reads the same settings, and is given no pod template.
#[test]
fn an_old_spark_runs_a_jvm_job_whose_executors_get_their_fields_through_settings() {
    on_node(|scenario| {
        let executor = json!({
            "coreRequest": "100m",
            "deleteOnTermination": false,
            "env": [{"name": "SEARCH", "value": "here"}],
            "volumeMounts": [{"name": "work", "mountPath": "/work"}],
        });
        let spec = json!({
            "sparkVersion": "2.4.5",
            "image": "apache/spark:3.3.4",
            "volumes": [{"name": "work", "emptyDir": {}}],
            "driver": {"coreRequest": "100m"},
            "executor": executor,
        });
        assert_completes_printing(&scenario.apply_manifest(&application("old", spec)), "Pi is roughly 3.1");
        let container = specs::executors(scenario)[0]["spec"]["containers"][0].take();
        for field in ["env", "volumeMounts"] {
            assert!(container[field].as_array().unwrap().contains(&executor[field][0]), "{container}");
        }
    });
}
