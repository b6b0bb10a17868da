//! References to Secrets in conf.

use serde_json::{Value, json};

use crate::common::kubeflow::{connect, schedule};
use crate::{Site, apache, kubeflow};

const REFERENCE: &str = "${secret:db/password}";

fn of_each_kind(conf: Value) -> [Value; 4] {
    let spec = json!({"sparkConf": conf});
    [
        apache(spec.clone()),
        kubeflow(spec.clone()),
        connect("job", spec.clone()),
        schedule("job", json!({"template": spec})),
    ]
}

#[test]
fn a_key_whose_value_would_show_or_a_malformed_reference_is_refused_by_name() {
    let refused = [
        ("spark.executor.extraJavaOptions", "-Dpw=${secret:db/password}", "on a command line"),
        ("spark.driver.extraJavaOptions", "-Dpw=${spark.indirect}", "takes in a setting"),
        ("spark.executorEnv.URL", "db://me:${secret:db/password}@host", "the whole value"),
        ("spark.executor.defaultJavaOptions", "-Dpw=${env:PASSWORD}", "takes in a setting or a variable"),
        ("spark.executorEnv.JAVA_TOOL_OPTIONS", REFERENCE, "show this variable"),
        ("spark.kubernetes.driverEnv.JDK_JAVA_OPTIONS", REFERENCE, "show this variable"),
        ("spark.ssl.rpc.keyPassword", REFERENCE, "a pod's spec"),
        ("spark.authenticate.secret", REFERENCE, "spark.authenticate.secret.file"),
        ("spark.network.crypto.config.x", REFERENCE, "a pod's spec"),
        ("spark.db.port", REFERENCE, "a pod's spec"),
        ("spark.kubernetes.executor.annotation.a", REFERENCE, "the pods are built from it"),
        ("spark.dynamicAllocation.maxExecutors", REFERENCE, "the pods are built from it"),
        ("spark.jars.repositories", "https://me:${secret:db/password}@repo", "ivySettings"),
        ("spark.a", "${secret:other/db/password}", "only the job's own namespace"),
        ("spark.b", "${secret:db}", "names no key"),
        ("spark.c", "${secret:DB/password}", "a name that no Secret can have"),
        ("spark.d", "${secret:db/password", "no closing brace"),
    ];
    let taken = [
        ("spark.indirect", "${spark.db.password}"),
        ("spark.db.password", REFERENCE),
        ("spark.ssl.ui.keyStorePassword", REFERENCE),
        ("spark.db.url", "db://${secret:db/user}:${secret:db/password}@host"),
        ("spark.db.login", "${env:PASSWORD}"),
        ("spark.kubernetes.driverEnv.PASSWORD", REFERENCE),
        ("spark.executorEnv.PASSWORD", REFERENCE),
    ];
    let conf = Value::from_iter(refused.map(|(key, value, _)| (key, value)).into_iter().chain(taken));
    let expected = refused.map(|(key, _, words)| format!("error: …sparkConf[\"{key}\"]: …{words}"));
    for job in of_each_kind(conf) {
        Site::new().finds(job, &expected.each_ref().map(String::as_str));
    }
}

#[test]
fn a_reference_where_none_is_filled_in_is_not_passed_over() {
    let site = Site::new();
    site.finds(kubeflow(json!({"arguments": ["-p", REFERENCE]})), &["warning: spec.arguments[1]: …stays as text"]);
    let spec = json!({
        "runtimeVersions": {"sparkVersion": "4.2.0"},
        "sparkConf": {"spark.kubernetes.container.image": "spark", "spark.a": REFERENCE},
        "clusterTolerations": {"instanceConfig": {"initWorkers": 1, "minWorkers": 1, "maxWorkers": 1}},
    });
    let cluster =
        json!({"apiVersion": "spark.apache.org/v1", "kind": "SparkCluster", "metadata": {"name": "c"}, "spec": spec});
    site.finds(cluster, &[r#"error: spec.sparkConf["spark.a"]: cannot come from a Secret in a cluster"#]);
}

#[test]
fn the_init_container_is_like_sparks_and_reads_the_jobs_own_defaults() {
    let context = json!({"runAsNonRoot": true, "capabilities": {"drop": ["ALL"]}});
    let own = json!({"name": "own", "image": "busybox"});
    let driver = json!({"securityContext": context, "coreLimit": "1", "memoryLimit": "3g", "initContainers": [own]});
    let spec = json!({"hadoopConf": {"a": REFERENCE}, "sparkConfigMap": "conf", "driver": driver});
    let rendered = Site::new().render(kubeflow(spec.clone()));
    let [ours, other] = [0, 1].map(|index| &rendered.driver["spec"]["initContainers"][index]);
    for field in ["image", "securityContext", "resources"] {
        assert!(!ours[field].is_null() && ours[field] == rendered.container()[field], "{field} in {ours}");
    }
    assert_eq!((&ours["args"][1], other), (&json!("/etc/spark/conf/spark-defaults.conf"), &own));
    assert_eq!(ours["volumeMounts"][2]["mountPath"], "/etc/spark/conf");

    let mut faulty = kubeflow(spec);
    faulty["spec"]["driver"]["coreLimit"] = "500m".into();
    Site::new().finds(faulty, &["error: spec.driver.coreLimit"]);
}

#[test]
fn variables_and_plain_text_need_no_init_container() {
    let role = json!({"envVars": {"PW": REFERENCE}, "env": [{"name": "URL", "value": "db://me:$(PW)@host"}]});
    let job = kubeflow(json!({"sparkConf": {"spark.a": "$${secret:a}"}, "driver": role, "executor": role}));
    Site::new().finds(&job, &[]);
    let rendered = Site::new().render(job);
    let variable = json!({"name": "PW", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}});
    assert!(rendered.container()["env"].as_array().unwrap().contains(&variable));
    assert_eq!(rendered.executor_template["spec"]["containers"][0]["env"][0], variable);
    assert_eq!(rendered.conf["spark.a"], "${secret:a}");
    assert!(rendered.driver["spec"]["initContainers"].is_null());

    let copying = kubeflow(json!({"driver": role, "executor": {"javaOptions": "-Dpw=${env:PW}"}}));
    Site::new().finds(copying, &["error: spec.executor.javaOptions: takes in a setting or a variable"]);
    let server = connect("c", json!({"sparkConf": {"spark.kubernetes.driverEnv.PW": REFERENCE}}));
    let (_, objects, _) = Site::new().run(&["render", "--output=json"], server);
    let objects: Value = serde_json::from_str(&objects).unwrap();
    let pod = objects["items"].as_array().unwrap().iter().find(|object| object["kind"] == "Pod").unwrap();
    assert_eq!(pod["spec"]["containers"][0]["env"][0], variable);
}
