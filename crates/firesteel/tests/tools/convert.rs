//! `convert`, judged by what `render` makes of the result.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Stdio;

use firesteel_objects::json::items;
use firesteel_objects::yaml;
use firesteel_spark::properties;
use firesteel_testbed::{Scratch, stdout_of, upstream_fixture};
use serde_json::{Value, json};

use crate::common::{control_plane, firesteel, kubeflow, project_file, text};

/// What one API's operator adds or names, and the other's does not.
const EACH_APIS_OWN: [&str; 22] = [
    "sparkoperator.k8s.io/",
    "spark.operator/",
    "firesteel.dev/",
    "spark-app-selector",
    "spark.app.id",
    "SPARK_APPLICATION_ID",
    "spark.driver.host",
    "spark.kubernetes.driver.pod.name",
    "podTemplateContainerName",
    "spark.kubernetes.executor.podTemplateFile",
    "pod-template-volume",
    "spark-conf-volume-driver.configMap.name",
    "allowPrivilegeEscalation",
    "spark.authenticate",
    "spark.io.encryption.enabled",
    "annotateExitException",
    "useDriverPodIP",
    "executor.deleteOnTermination",
    "spark.submit.deployMode",
    "waitAppCompletion",
    "spark-local-dir-1.mountPath",
    "SPARK_LOCAL_DIRS",
];
/// A setting that Kubeflow's API writes out, with the value that Spark takes if it is unset.
const SPARKS_DEFAULTS: [(&str, &str); 5] = [
    ("spark.driver.cores", "1"),
    ("spark.executor.cores", "1"),
    ("spark.driver.memory", "1g"),
    ("spark.executor.memory", "1g"),
    ("spark.executor.instances", "2"),
];
/// A word of a report, and what may differ because of it.
const REPORTED: [(&str, &[&str]); 6] = [
    ("spec.batchSchedulerOptions", &["label.queue", "labels.queue"]),
    (
        "spec.batchScheduler",
        &[
            "yunikorn.apache.org/",
            "scheduling.k8s.io/",
            "scheduling.volcano.sh/",
            "scheduling.x-k8s.io/",
            "volcano.sh/",
        ],
    ),
    ("memoryLimit", &["limits.memory"]),
    ("spark.master", &["spark.master"]),
    ("spark.app.name", &["spark.app.name", "spark-app-name"]),
    ("SPARK_CONF_DIR", &["SPARK_CONF_DIR"]),
];

struct Conversion {
    is_done: bool,
    output: String,
    report: String,
}

fn convert(words: &[&str], input: &str) -> Conversion {
    let mut command = firesteel();
    let mut child = command
        .arg("convert")
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let ended = child.wait_with_output().unwrap();
    let [output, report] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Conversion { is_done: ended.status.success(), output, report }
}

/// Lists of named things go by name, since their order differs with when each was added.
fn flatten(path: &str, value: &Value, into: &mut BTreeMap<String, String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| flatten(&format!("{path}.{name}"), field, into))
        }
        Value::Array(all) if all.iter().all(|item| item["name"].is_string()) => {
            all.iter().for_each(|item| flatten(&format!("{path}.{}", text(&item["name"])), item, into));
        }
        Value::Null => {}
        other => drop(into.insert(path.to_owned(), other.to_string())),
    }
}

/// The driver pod, its settings and its executors' template.
fn driver_of(manifest: &str) -> Option<BTreeMap<String, String>> {
    let rendered: Value =
        serde_json::from_str(&stdout_of(firesteel().args(["render", "-o=json"]), manifest).ok()?).unwrap();
    let (mut facts, mut pod) = (BTreeMap::new(), items(&rendered["items"]).last()?.clone());
    pod["metadata"]["name"].take();
    flatten("pod", &pod, &mut facts);
    for data in items(&rendered["items"]).iter().map(|object| &object["data"]) {
        let settings = properties::parse(text(&data["spark.properties"])).unwrap();
        facts.extend(settings.into_iter().filter(|(key, value)| !SPARKS_DEFAULTS.contains(&(key, value))));
        for mut template in yaml::documents(text(&data["podspec-configmap-key"])).unwrap() {
            let containers = template["spec"]["containers"].as_array_mut().into_iter();
            containers.for_each(|all| all.retain(|one| *one != json!({"name": "spark-kubernetes-executor"})));
            flatten("executor", &template, &mut facts);
        }
    }
    let app_id = facts["spark.app.id"].clone();
    facts.values_mut().for_each(|value| *value = value.replace(&app_id, "ID"));
    facts.retain(|key, value| !EACH_APIS_OWN.iter().any(|own| key.contains(own)) && !value.starts_with("k8s://"));
    Some(facts)
}

#[track_caller]
fn assert_same_driver(name: &str, manifest: &str, to: &str) -> Conversion {
    let converted = convert(&["--to", to], manifest);
    assert!(converted.is_done, "{name}: {}", converted.report);
    let Some(mut before) = driver_of(manifest) else {
        assert!(converted.report.contains("in the result, "), "{name} cannot be rendered, and nothing is reported");
        return converted;
    };
    let mut after = driver_of(&converted.output).unwrap_or_else(|| panic!("{name}: {}", converted.report));
    // The Kubeflow API names the application for its object, where Spark's default is "spark".
    let is_unnamed = !before.contains_key("spark.app.name");
    let excuses = REPORTED
        .iter()
        .filter(|(word, _)| converted.report.contains(word) || (is_unnamed && *word == "spark.app.name"));
    let excused = Vec::from_iter(excuses.flat_map(|(_, keys)| *keys));
    [&mut before, &mut after]
        .iter_mut()
        .for_each(|facts| facts.retain(|key, _| !excused.iter().any(|one| key.contains(**one))));
    let differing = before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key));
    let differences =
        Vec::from_iter(differing.map(|key| format!("{key}: {:?} became {:?}", before.get(key), after.get(key))));
    assert!(differences.is_empty() && before.len() > 30, "{name}:\n{}\n{}", differences.join("\n"), converted.report);
    converted
}

#[track_caller]
fn assert_is_accepted(converted: &Conversion) {
    let mut kubectl = control_plane().kubectl();
    stdout_of(kubectl.args(["create", "--dry-run=server", "--validate=strict", "-f=-"]), &converted.output).unwrap();
}

#[test]
fn upstreams_examples_give_the_same_driver_in_the_other_api() {
    let Some(folder) = upstream_fixture("") else { return };
    for (from, to, least) in [("apache", "kubeflow", 30), ("kubeflow", "apache", 13)] {
        let mut outputs = Vec::new();
        for file in folder.join(from).join("examples").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            // One example has a placeholder that makes it invalid YAML.
            let filled = std::fs::read_to_string(&file).unwrap().replace("{IMAGE_REGISTRY}/{IMAGE_REPOSITORY}/", "");
            let documents = yaml::documents(&filled).unwrap();
            for mut job in documents.into_iter().filter(|document| document["kind"] == "SparkApplication") {
                job["metadata"]["namespace"] = "default".into();
                outputs.push(assert_same_driver(&file.to_string_lossy(), &job.to_string(), to).output);
            }
        }
        assert!(outputs.len() >= least, "only {} examples of {from}", outputs.len());
        assert_is_accepted(&Conversion { is_done: true, output: outputs.concat(), report: String::new() });
    }
}

#[test]
fn the_fields_of_the_webhook_become_templates_and_come_back() {
    let role = json!({
        "env": [{"name": "A", "value": "1"}],
        "envFrom": [{"configMapRef": {"name": "all"}}],
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "sidecars": [{"name": "proxy", "image": "proxy"}],
        "initContainers": [{"name": "fetch", "image": "fetch", "volumeMounts": [{"name": "data", "mountPath": "/in"}]}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "configMaps": [{"name": "conf", "path": "/conf"}],
        "secrets": [{"name": "gcp", "path": "/gcp", "secretType": "GCPServiceAccount"}],
        "gpu": {"name": "nvidia.com/gpu", "quantity": 1},
        "nodeSelector": {"pool": "spark"},
        "memoryLimit": "4g",
    });
    let retries = json!({"type": "OnFailure", "onFailureRetries": 2, "onFailureRetryInterval": 7, "onSubmissionFailureRetries": 1});
    let spec = json!({
        "driver": role, "executor": role, "volumes": [{"name": "data", "emptyDir": {}}], "hadoopConfigMap": "hadoop",
        "deps": {"jars": ["s3a://a/b.jar"]}, "restartPolicy": retries, "timeToLiveSeconds": 60, "sparkUIOptions": {"servicePort": 80},
    });
    let there = assert_same_driver("rich", &kubeflow::application("rich", spec).to_string(), "apache");
    assert!(
        ["spec.driver.memoryLimit", "spec.sparkUIOptions", "spec.restartPolicy"]
            .iter()
            .all(|it| there.report.contains(it))
    );
    assert_is_accepted(&there);
    let back = assert_same_driver("back", &there.output, "kubeflow");
    let spec = yaml::documents(&back.output).unwrap().remove(0)["spec"].take();
    assert!(retries.as_object().unwrap().iter().all(|(field, value)| spec["restartPolicy"][field] == *value), "{spec}");
    assert_eq!(spec["timeToLiveSeconds"], 60);
}

#[test]
fn the_drivers_own_fields_still_win_over_settings_and_see_their_variables() {
    let driver = json!({
        "nodeSelector": {"pool": "on-demand"},
        "schedulerName": "two",
        "envSecretKeyRefs": {"DB_PASS": {"name": "db", "key": "password"}},
        "env": [{"name": "STAGE", "value": "prod"}, {"name": "URL", "value": "pg://u:$(DB_PASS)@$(SPARK_USER)/$(OUT)"}],
    });
    let conf = json!({
        "spark.kubernetes.driverEnv.STAGE": "dev",
        "spark.kubernetes.driverEnv.OUT": "$(SPARK_APPLICATION_ID)",
        "spark.kubernetes.scheduler.name": "one",
    });
    let spec = json!({"driver": driver, "sparkConf": conf, "nodeSelector": {"pool": "spot"}});
    let manifest = kubeflow::application("job", spec).to_string();
    let converted = convert(&["--to", "apache"], &manifest);
    for words in ["spec.driver.env: $(SPARK_USER) stays as it is", "spec.driver.env: $(OUT) names other variables"] {
        assert!(converted.report.contains(words), "{}", converted.report);
    }
    for manifest in [manifest, converted.output] {
        let rendered = stdout_of(firesteel().args(["render", "-o=json"]), &manifest).unwrap();
        let rendered: Value = serde_json::from_str(&rendered).unwrap();
        let pod = &items(&rendered["items"]).last().unwrap()["spec"];
        let env = items(&pod["containers"][0]["env"]);
        let last = |name: &str| env.iter().rposition(|variable| variable["name"] == name).unwrap();
        assert_eq!(
            [&pod["nodeSelector"]["pool"], &pod["schedulerName"], &env[last("STAGE")]["value"]],
            ["on-demand", "two", "prod"]
        );
        let first = |name: &str| env.iter().position(|variable| variable["name"] == name).unwrap();
        assert!(first("DB_PASS") < last("URL") && last("SPARK_APPLICATION_ID") < last("OUT"), "{manifest}");
        assert_eq!(env[last("DB_PASS")]["valueFrom"]["secretKeyRef"], json!({"name": "db", "key": "password"}));
    }
}

#[test]
fn metadata_that_cannot_follow_is_reported() {
    let monitoring = json!({"exposeDriverMetrics": true, "prometheus": {"jmxExporterJar": "/exporter.jar"}});
    let mut manifest = kubeflow::application("", json!({"monitoring": monitoring}));
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "a"});
    manifest["metadata"] = json!({"generateName": "etl-", "finalizers": ["example.com/a"], "ownerReferences": [owner]});
    let report = convert(&["--to", "apache"], &manifest.to_string()).report;
    for words in ["generateName: gives no name yet, so etl-xxxxx", "metadata.finalizers", "metadata.ownerReferences"] {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_command_line_gives_one_manifest_however_it_is_handed_over() {
    let scratch = Scratch::new().unwrap();
    let template = scratch.write("pod.yaml", "spec: {priorityClassName: high}");
    let template = format!("spark.kubernetes.driver.podTemplateFile={}", template.display());
    let line = format!(
        "--master k8s://https://example:6443 --deploy-mode cluster --name 'Daily Report' --num-executors 3 \\\n  \
         --conf spark.kubernetes.container.image=apache/spark:3.5.1-python3 --conf spark.kubernetes.namespace=default \\ \n  \
         --conf {template} --queue old --py-files ./lib.zip s3a://code/report.py --day '1 Jan'"
    );
    let script = format!(
        "\u{feff}#!/bin/sh\n# It's run daily.\nset -e\nDAY=$(date)\n$(pwd)/bin/spark-submit {line} | tee log\n"
    )
    .replace('\n', "\r\n");
    let words = shlex::split(&line.replace("\\ \n", "").replace("\\\n", "")).unwrap();
    let [apache, kubeflow] = ["apache", "kubeflow"].map(|to| {
        let of_words = convert(
            &[&["--to", to, "--", "spark-submit"], &*Vec::from_iter(words.iter().map(String::as_str))].concat(),
            "",
        );
        assert_eq!(convert(&["--to", to], &script).output, of_words.output);
        assert!(
            of_words.report.contains("\"./lib.zip\": is not uploaded") && of_words.report.contains("--queue"),
            "{}",
            of_words.report
        );
        assert_is_accepted(&of_words);
        driver_of(&of_words.output).unwrap()
    });
    for facts in [apache, kubeflow] {
        assert_eq!([&facts["pod.spec.priorityClassName"], &facts["spark.executor.instances"]], ["\"high\"", "3"]);
        assert_eq!(facts["pod.metadata.labels.spark-version"], "\"3.5.1\"");
        assert!(
            facts["pod.spec.containers.spark-kubernetes-driver.args"]
                .ends_with(r#""s3a://code/report.py","--day","1 Jan"]"#)
        );
    }
}

#[test]
fn what_has_no_counterpart_is_an_error_and_other_kinds_pass_through() {
    let refused = convert(&["--to", "apache"], &kubeflow::schedule("nightly", json!({})).to_string());
    assert!(
        !refused.is_done
            && refused.output.is_empty()
            && refused.report.contains("nothing like a ScheduledSparkApplication")
    );
    for (input, words) in [
        ("", "the input is empty"),
        ("a: [", "not valid YAML"),
        (&kubeflow::application("Bad Name", json!({})).to_string(), "metadata.name"),
        ("spark-submit --clas A a.jar", "did you mean --class"),
        ("spark-submit a.py --day $(date +%F | tr - /) --mode overwrite", "has an unquoted $("),
        ("spark-submit a.py --day `date +%F`", "has an unquoted $("),
    ] {
        let refused = convert(&["--to", "apache"], input);
        assert!(!refused.is_done && refused.report.contains(words), "{}", refused.report);
    }
    let account = std::fs::read_to_string(project_file("deploy/spark-account.yaml")).unwrap();
    assert_eq!(yaml::documents(&convert(&["--to", "kubeflow"], &account).output), yaml::documents(&account));
}
