//! Tests what the fields of an application do to its pods and settings.

use std::collections::BTreeMap;

use firesteel_api::kubeflow::{APPLICATION, CONNECT, Settings};
use firesteel_api::{Launch, LaunchSettings};
use firesteel_objects::json::{items, text};
use firesteel_objects::yaml;
use firesteel_spark::properties;
use serde_json::{Value, json};

use crate::{prepare, prepare_with, with_basics};

struct Built {
    driver: Value,
    executor: Value,
    conf: BTreeMap<String, String>,
    launch: Launch,
    warnings: String,
}

fn build(spec: Value) -> Built {
    let (_, launch, findings) = prepare(&APPLICATION, &LaunchSettings::default(), &with_basics(spec));
    let launch = launch.unwrap_or_else(|| panic!("{}", findings.error_summary()));
    let file = |key: &str| launch.companions.iter().find_map(|companion| companion.object["data"][key].as_str());
    Built {
        driver: launch.driver.clone(),
        executor: file("podspec-configmap-key").map_or(Value::Null, |file| yaml::documents(file).unwrap().remove(0)),
        conf: properties::parse(file("spark.properties").unwrap()).unwrap(),
        warnings: Vec::from_iter(findings.warnings().map(ToString::to_string)).join("\n"),
        launch,
    }
}

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| text(&item["name"])).collect()
}

#[test]
fn settings_win_over_each_other_in_upstreams_order() {
    let built = build(json!({
        "imagePullPolicy": "Always",
        "hadoopConf": {"a": "hadoop"},
        "deps": {"jars": ["b.jar"], "packages": ["a:b:1", "c:d:2"]},
        "sparkConf": {
            "spark.kubernetes.container.image.pullPolicy": "Never",
            "spark.hadoop.a": "conf",
            "spark.driver.memory": "2g",
            "spark.executor.memory": "3g",
            "spark.executor.extraJavaOptions": "-Da",
            "spark.kubernetes.executor.label.sparkoperator.k8s.io/app-name": "other",
        },
        "driver": {"memory": "8Gi", "secrets": [{"name": "s", "path": "/s", "secretType": "HadoopDelegationToken"}]},
        "monitoring": {"exposeDriverMetrics": false, "exposeExecutorMetrics": true, "prometheus": {"jmxExporterJar": "/a.jar"}},
    }));
    for (key, value) in [
        ("spark.kubernetes.container.image.pullPolicy", "Never"),
        ("spark.hadoop.a", "hadoop"),
        ("spark.driver.memory", "8g"),
        ("spark.executor.memory", "3g"),
        ("spark.executor.instances", "1"),
        ("spark.jars", "b.jar,a.jar"),
        ("spark.jars.packages", "a:b:1,c:d:2"),
        ("spark.jars.ivy", "/tmp/.ivy2"),
        ("spark.executor.extraJavaOptions", "-Da -javaagent:/a.jar=8090:/etc/metrics/conf/prometheus.yaml"),
        ("spark.metrics.namespace", "default.job"),
        ("spark.kubernetes.driverEnv.HADOOP_TOKEN_FILE_LOCATION", "/s/hadoop.token"),
        ("spark.kubernetes.executor.label.sparkoperator.k8s.io/app-name", "job"),
    ] {
        assert_eq!(built.conf[key], value, "{key}");
    }
    assert_eq!(built.driver["spec"]["containers"][0]["resources"]["requests"]["memory"], "9011Mi");
    let dynamic = build(json!({"sparkConf": {"spark.dynamicAllocation.enabled": "true"}}));
    assert!(!dynamic.conf.contains_key("spark.executor.instances") && dynamic.executor.is_null());
}

#[test]
fn each_volume_appears_exactly_once() {
    let mount = |name: &str| json!({"name": name, "mountPath": format!("/{name}")});
    let role = json!({
        "volumeMounts": [mount("spark-local-dir-1"), mount("spark-local-dir-e"), mount("in-conf"), mount("plain"), mount("nowhere")],
        "initContainers": [{"name": "init", "image": "tools", "volumeMounts": [mount("spark-local-dir-1"), mount("in-conf"), mount("for-init")]}],
    });
    let mut conf = json!({});
    for role in ["driver", "executor"] {
        conf[format!("spark.kubernetes.{role}.volumes.emptyDir.in-conf.mount.path")] = "/in-conf".into();
    }
    let plain = ["plain", "for-init", "unused", "in-conf"].map(|name| json!({"name": name, "emptyDir": {}}));
    let scratch = [
        json!({"name": "spark-local-dir-1", "emptyDir": {"medium": "Memory"}}),
        json!({"name": "spark-local-dir-e", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}),
    ];
    let built = build(
        json!({"driver": role, "executor": role, "sparkConf": conf, "volumes": ([&plain[..], &scratch].concat())}),
    );

    let sorted = |list: &Value| {
        let mut names = names(list);
        names.retain(|name| !["spark-conf-volume-driver", "pod-template-volume"].contains(name));
        names.sort();
        names.join(" ")
    };
    let lists = |pod: &Value| [sorted(&pod["spec"]["volumes"]), sorted(&pod["spec"]["containers"][0]["volumeMounts"])];
    let on_driver = "in-conf plain spark-local-dir-1 spark-local-dir-e";
    assert_eq!(lists(&built.driver), [format!("for-init {on_driver}"), on_driver.to_owned()]);
    assert_eq!(lists(&built.executor), ["for-init plain spark-local-dir-e", "plain spark-local-dir-e"]);
    assert_eq!(built.conf["spark.kubernetes.executor.volumes.emptyDir.spark-local-dir-1.options.medium"], "Memory");
    assert!(
        built.warnings.contains("spec.driver.volumeMounts[4]: is left out")
            && built.warnings.contains("no container mounts \"unused\"")
    );
    assert_eq!(built.warnings.lines().count(), 3, "{}", built.warnings);
}

#[test]
fn an_executors_literal_variable_wins_over_sparks_and_any_other_clash_warns() {
    let from_field = json!({"fieldRef": {"fieldPath": "metadata.name"}});
    let env = json!([
        {"name": "SPARK_CONF_DIR", "value": "/own"},
        {"name": "PLAIN", "value": "new"},
        {"name": "SPARK_USER", "valueFrom": from_field},
        {"name": "SPARK_LOCAL_DIRS", "value": "/a"},
    ]);
    let built = build(json!({"driver": {"env": env}, "executor": {"env": env, "envVars": {"PLAIN": "old"}}}));
    let told = built.conf.iter().filter(|(key, _)| key.starts_with("spark.executorEnv."));
    assert_eq!(
        Vec::from_iter(told.map(|(key, value)| format!("{key}={value}"))),
        ["spark.executorEnv.SPARK_CONF_DIR=/own"]
    );
    assert_eq!(built.executor["spec"]["containers"][0]["env"], env);
    assert!(items(&built.driver["spec"]["containers"][0]["env"]).ends_with(items(&env)));
    assert!(
        built.warnings.lines().count() == 3
            && built.warnings.contains(r#"envVars["PLAIN"]: is replaced by spec.executor.env["PLAIN"]"#)
            && built.warnings.contains("SPARK_USER")
            && built.warnings.contains("SPARK_LOCAL_DIRS")
    );
}

#[test]
fn the_webhooks_fields_win_over_the_template_and_sidecars_follow_spark() {
    let template = json!({"spec": {"nodeSelector": {"a": "template"}, "tolerations": [{"key": "first"}], "containers": [{"name": "own"}]}});
    let role = json!({
        "template": template,
        "nodeSelector": {"a": "field"},
        "tolerations": [{"key": "second"}],
        "sidecars": [{"name": "side", "image": "side"}],
        "hostNetwork": true,
        "schedulerName": "",
        "terminationGracePeriodSeconds": 5,
        "memoryLimit": "4g",
    });
    let built = build(json!({"driver": role, "executor": role, "nodeSelector": {"a": "shared"}}));
    for pod in [&built.driver["spec"], &built.executor["spec"]] {
        assert_eq!(names(&pod["containers"]), ["own", "side"]);
        assert_eq!(
            json!([pod["nodeSelector"]["a"], pod["tolerations"][1]["key"], pod["dnsPolicy"], pod["schedulerName"]]),
            json!(["field", "second", "ClusterFirstWithHostNet", null])
        );
    }
    assert_eq!(built.driver["spec"]["containers"][0]["resources"]["limits"]["memory"], "4096Mi");
    let keys = ["node.selector.a", "terminationGracePeriodSeconds"]
        .map(|key| &built.conf[&format!("spark.kubernetes.executor.{key}")]);
    assert_eq!(keys, ["field", "5s"]);
}

#[test]
fn a_gang_is_sized_by_what_its_pods_request() {
    let sidecar = json!({"name": "side", "resources": {"limits": {"cpu": "100m"}}});
    let mut spec = json!({
        "batchScheduler": "yunikorn",
        "batchSchedulerOptions": {"queue": "root.a"},
        "dynamicAllocation": {"enabled": true, "minExecutors": 3, "initialExecutors": 2},
        "sparkConf": {"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "4g"},
        "driver": {"memory": "512m", "coreRequest": "500m"},
        "executor": {"memory": "4g", "cores": 2, "sidecars": [sidecar], "labels": {"team": "a"}},
    });
    let built = build(spec.clone());
    let groups: Value =
        serde_json::from_str(text(&built.driver["metadata"]["annotations"]["yunikorn.apache.org/task-groups"]))
            .unwrap();
    assert_eq!(
        groups,
        json!([
            {"name": "spark-driver", "minMember": 1, "minResource": {"cpu": "500m", "memory": "896Mi"}, "labels": {"queue": "root.a"}},
            {"name": "spark-executor", "minMember": 3, "minResource": {"cpu": "2100m", "memory": "8601Mi"}, "labels": {"queue": "root.a", "team": "a"}},
        ])
    );
    assert_eq!(
        built.conf["spark.kubernetes.executor.annotation.yunikorn.apache.org/task-group-name"],
        "spark-executor"
    );

    spec["batchScheduler"] = "volcano".into();
    let group =
        build(spec).launch.companions.into_iter().find(|companion| companion.resource.kind == "PodGroup").unwrap();
    assert_eq!(
        group.object["spec"],
        json!({"minMember": 1, "queue": "root.a", "minResources": {"cpu": "6800m", "memory": "26699Mi"}})
    );
}

#[test]
fn only_strict_conf_refuses_the_keys_that_upstream_does() {
    let strict =
        LaunchSettings { kubeflow: Settings { strict_conf: true, ..Settings::default() }, ..LaunchSettings::default() };
    for (key, is_refused) in [
        ("container.image", true),
        ("executor.container.image", true),
        ("authenticate.driver.serviceAccountName", true),
        ("authenticate.oauthTokenFile", true),
        ("driver.master", true),
        ("namespace", false),
        ("executor.podNamePrefix", false),
    ] {
        let spec = with_basics(json!({"sparkConf": {format!("spark.kubernetes.{key}"): "default"}}));
        assert_eq!(
            [&strict, &LaunchSettings::default()].map(|settings| prepare(&APPLICATION, settings, &spec).1.is_none()),
            [is_refused, false],
            "{key}"
        );
    }
}

#[test]
fn an_executors_variable_can_refer_to_those_that_settings_define() {
    let built = build(json!({"executor": {
        "envVars": {"HOST": "db"},
        "envSecretKeyRefs": {"WORD": {"name": "secret", "key": "word"}},
        "env": [{"name": "URL", "value": "$(WORD)@$(HOST)$(SPARK_LOCAL_DIRS)"}],
    }}));
    assert_eq!(names(&built.executor["spec"]["containers"][0]["env"]), ["HOST", "WORD", "URL"]);
    assert!(built.warnings.contains("$(SPARK_LOCAL_DIRS) stays as it is"));
}

#[test]
fn scratch_space_is_merged_with_what_the_settings_say_of_it() {
    let prefix = "spark.kubernetes.executor.volumes.persistentVolumeClaim.spark-local-dir-1";
    let built = build(json!({
        "sparkConf": {format!("{prefix}.mount.path"): "/old", format!("{prefix}.options.sizeLimit"): "1Gi"},
        "volumes": [{"name": "spark-local-dir-1", "persistentVolumeClaim": {"claimName": "OnDemand"}}],
        "executor": {"volumeMounts": [{"name": "spark-local-dir-1", "mountPath": "/new"}]},
    }));
    let told =
        ["mount.path", "options.claimName", "options.sizeLimit"].map(|key| &built.conf[&format!("{prefix}.{key}")]);
    assert!(told == ["/new", "OnDemand", "1Gi"] && built.executor.is_null());

    let init = json!({"name": "init", "volumeMounts": [{"name": "spark-local-dir-2", "mountPath": "/b"}]});
    let volumes = json!([{"name": "spark-local-dir-2", "emptyDir": {}}]);
    let built = build(
        json!({"sparkConf": {"spark.local.dir": "/a,/b"}, "volumes": volumes, "executor": {"initContainers": [init]}}),
    );
    assert!(built.executor["spec"]["volumes"].is_null());
}

#[test]
fn flytes_manifest_with_no_version_keeps_its_privileges_and_its_own_tokens() {
    let context = json!({"privileged": true});
    let template = json!({"spec": {"containers": [{"name": "spark-kubernetes-driver", "securityContext": context}]}});
    let built = build(json!({
        "sparkVersion": "",
        "hadoopConf": {"hadoop.security.authentication": "kerberos"},
        "driver": {"template": template, "memoryLimit": "1.5Gi"},
    }));
    let spark = &built.driver["spec"]["containers"][0];
    assert_eq!([&spark["securityContext"], &spark["resources"]["limits"]["memory"]], [&context, &json!("1536Mi")]);
    assert!(built.warnings.contains("no token is fetched"), "{}", built.warnings);
}

#[test]
fn a_servers_settings_see_its_variables_and_its_ports_all_have_names() {
    let template =
        json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "own", "env": [{"name": "KEY"}]}]}});
    let server = json!({"template": template, "service": {"spec": {"ports": [{"port": 15002}, {"port": 80}]}}});
    let spec = json!({"image": "spark", "sparkConf": {"a": "$(KEY) $(OTHER) $$"}, "server": server});
    let parts =
        prepare_with(&CONNECT, &LaunchSettings::default(), &spec, |job, findings| job.parts(findings)).1.unwrap().parts;
    assert_eq!(names(&parts[1].object["spec"]["ports"])[..3], ["spark-connect-server", "port-80", "driver-rpc"]);
    let pod = &parts[2].object["spec"];
    assert!(pod["containers"][0]["args"][3] == "a=$(KEY) $$(OTHER) $$$$" && pod["restartPolicy"].is_null(), "{pod}");
}
