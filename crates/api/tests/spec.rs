//! Tests the objects that are built from the spec of an Apache SparkApplication.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::BTreeMap;

use firesteel_api::apache::APPLICATION;
use firesteel_api::kueue::{Admission, QUEUE_LABEL};
use firesteel_api::{Context, Launch, LaunchSettings};
use firesteel_lifecycle::Job;
use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_spark::properties;
use serde_json::{Value, json};

fn prepare(name: &str, spec: Value) -> (Option<Launch>, Job, Findings) {
    prepare_under(Admission::NotNeeded, name, spec)
}

fn prepare_under(admission: Admission, name: &str, mut spec: Value) -> (Option<Launch>, Job, Findings) {
    if spec["runtimeVersions"]["sparkVersion"].is_null() {
        spec["runtimeVersions"]["sparkVersion"] = json!("4.2.0");
    }
    spec["sparkConf"]["spark.kubernetes.container.image"] = json!("spark:{{SPARK_VERSION}}");
    let metadata = json!({"name": name, "namespace": "default", "uid": "uid", "labels": {QUEUE_LABEL: "team"}});
    let settings = LaunchSettings::default();
    let object = json!({"metadata": metadata, "spec": spec});
    let application = APPLICATION.read(serde_json::from_str(&object.to_string()).unwrap(), &settings);
    let mut findings = Findings::default();
    let context = Context { api: &APPLICATION, object: &application, admission, settings: &settings };
    (context.launch(0, &mut findings).ok(), application.job, findings)
}

fn launch(spec: Value) -> Launch {
    let (launch, _, findings) = prepare("job", spec);
    launch.unwrap_or_else(|| panic!("{}", findings.error_summary()))
}

fn settings(launch: &Launch) -> BTreeMap<String, String> {
    let file = launch.companions.iter().find_map(|companion| companion.object["data"].get("spark.properties"));
    properties::parse(text(file.unwrap())).unwrap()
}

/// The JSON pointer and schema of each field that holds no other.
fn leaves(pointer: String, schema: &Value) -> Vec<(String, Value)> {
    match (schema["properties"].as_object(), schema.get("items")) {
        (Some(fields), _) => {
            fields.iter().flat_map(|(name, field)| leaves(format!("{pointer}/{name}"), field)).collect()
        }
        (_, Some(item)) => leaves(format!("{pointer}/0"), item),
        _ => vec![(pointer, schema.clone())],
    }
}

#[test]
fn every_spec_field_is_described_and_changes_the_result_or_is_named() {
    let exposure = |stem: &str| {
        let (name, front) = (
            json!({"name": stem.to_lowercase()}),
            if stem == "ingress" { json!({}) } else { json!({"parentRefs": [{}]}) },
        );
        json!([{"serviceMetadata": name, "serviceSpec": {}, format!("{stem}Metadata"): name, format!("{stem}Spec"): front}])
    };
    let base = json!({
        "mainClass": "a.Main",
        "configMapSpecs": [{"name": "map"}],
        "driverServiceIngressList": exposure("ingress"),
        "driverHttpRouteList": exposure("httpRoute"),
        "driverGrpcRouteList": exposure("grpcRoute"),
    });
    let result = |spec: Value| {
        let (launch, job, findings) = prepare("job", spec);
        (format!("{:?} {job:?}", launch.map(|launch| (launch.driver, launch.companions))), findings)
    };
    let fields = leaves(
        String::new(),
        &APPLICATION.definition()["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["spec"],
    );
    assert!(fields.len() > 45);
    for (pointer, schema) in fields {
        let name = pointer.rsplit('/').find(|name| *name != "0").unwrap();
        let mut spec = base.clone();
        let slot = pointer.split('/').skip(1).fold(&mut spec, |parent, step| match step {
            "0" if parent.is_null() => {
                *parent = json!([null]);
                &mut parent[0]
            }
            "0" => &mut parent[0],
            name => &mut parent[name],
        });
        match text(&schema["type"]) {
            _ if schema["enum"].is_array() => *slot = schema["enum"][1].clone(),
            "string" => *slot = json!("other"),
            "boolean" => *slot = json!(true),
            "integer" => *slot = json!(7),
            _ if name.ends_with("Metadata") => slot["labels"] = json!({"other": "other"}),
            _ if name == "podTemplateSpec" => slot["spec"] = json!({"hostname": "other"}),
            _ => slot[if name == "serviceSpec" { "type" } else { "ingressClassName" }] = json!("other"),
        }
        let (changed, findings) = result(spec);
        assert!(!findings.has_errors() || name == "deploymentMode", "{pointer}: {}", findings.error_summary());
        let is_named = findings.iter().any(|finding| finding.field.ends_with(name));
        assert!(changed != result(base.clone()).0 || is_named, "{pointer} is ignored in silence");
        assert!(pointer.ends_with("/0") || schema["description"].is_string(), "{pointer} has no description");
    }
}

#[test]
fn the_main_resource_is_the_first_match_and_the_rest_are_distributed() {
    const RUNNER: &str = "org.apache.spark.deploy.PythonRunner";
    for (spec, main, [jars, python, files]) in [
        (json!({"mainClass": "a.Main"}), "spark-internal", ["", "", ""]),
        (json!({"jars": "a.jar, b.jar", "pyFiles": "c.py", "files": "d,e"}), "a.jar", ["a.jar,b.jar", "c.py", "d,e"]),
        (json!({"jars": "a.jar", "sparkConf": {"spark.jars": "b.jar"}}), "a.jar", ["b.jar,a.jar", "", ""]),
        (json!({"mainClass": RUNNER, "pyFiles": "a.py,b.py"}), "a.py", ["", "b.py", ""]),
        (json!({"pyFiles": "a.py,b.py", "sparkRFiles": "c.R"}), "a.py", ["", "a.py,b.py", "c.R"]),
        (json!({"sparkRFiles": "a.R,b.R"}), "a.R", ["", "", "b.R"]),
    ] {
        let launch = launch(spec.clone());
        assert_eq!(launch.driver["spec"]["containers"][0]["args"].as_array().unwrap().last().unwrap(), main, "{spec}");
        let listed = ["spark.jars", "spark.submit.pyFiles", "spark.files"]
            .map(|key| settings(&launch).remove(key).unwrap_or_default());
        assert_eq!(listed, [jars, python, files], "{spec}");
    }
}

#[test]
fn settings_are_injected_unless_the_user_has_them() {
    const KEEPS_EXECUTORS: &str = "spark.kubernetes.executor.deleteOnTermination";
    let plain = launch(json!({"mainClass": "a.Main"}));
    assert_eq!(plain.driver["metadata"]["labels"]["spark-app-name"], "spark");
    let told = settings(&plain);
    assert_eq!(told["spark.master"], "k8s://https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT");
    assert_eq!(
        [&told["spark.authenticate"], &told[KEEPS_EXECUTORS], &told["spark.kubernetes.container.image"]],
        ["true", "false", "spark:4.2.0"]
    );

    let conf =
        json!({"spark.app.name": "mine", "spark.authenticate": "false", "spark.dynamicAllocation.enabled": "true"});
    let told = settings(&launch(json!({"mainClass": "a.Main", "sparkConf": conf})));
    assert_eq!([&told["spark.app.name"], &told["spark.authenticate"]], ["mine", "false"]);
    assert!(!told.contains_key(KEEPS_EXECUTORS));
}

#[test]
fn a_long_name_gives_upstreams_object_names_and_an_id_that_fits_a_label() {
    for (length, prefix) in
        [(44, "a".repeat(44) + "-0"), (45, "aaaaaaaaa-4go7lblaa75v7xxia86rc6xamrx7dicd7z19".to_owned())]
    {
        let launch = prepare(&"a".repeat(length), json!({"mainClass": "a.Main"})).0.unwrap();
        let id = settings(&launch).remove("spark.app.id").unwrap();
        assert!(id.starts_with(&format!("{prefix}-")) && id.len() == 63, "{id}");
        assert_eq!(launch.driver["metadata"]["name"], format!("{prefix}-driver"));
    }
}

#[test]
fn privilege_escalation_is_forbidden_unless_a_container_is_privileged_or_says_otherwise() {
    let contexts = [json!({}), json!({"privileged": true}), json!({"allowPrivilegeEscalation": true})];
    let containers =
        contexts.iter().zip(["a", "b", "c"]).map(|(context, name)| json!({"name": name, "securityContext": context}));
    let containers = Vec::from_iter(containers);
    let pod = launch(
        json!({"mainClass": "a.Main", "driverSpec": {"podTemplateSpec": {"spec": {"initContainers": containers}}}}),
    )
    .driver;
    let allowed = |container: &Value| container["securityContext"]["allowPrivilegeEscalation"].as_bool();
    assert_eq!([0, 1, 2].map(|index| allowed(&pod["spec"]["initContainers"][index])), [Some(false), None, Some(true)]);
    assert_eq!(allowed(&pod["spec"]["containers"][0]), Some(false));
}

#[test]
fn the_capacity_states_know_of_dynamic_allocation_in_the_sites_defaults() {
    const KEY: &str = "spark.dynamicAllocation.enabled";
    let mut settings = LaunchSettings::default();
    settings.site.defaults.set(KEY, "true");
    for (conf, full) in [(json!({}), 0), (json!({KEY: "false"}), 5)] {
        let counts = json!({"initExecutors": 1, "minExecutors": 1, "maxExecutors": 5});
        let spec = json!({"sparkConf": conf, "applicationTolerations": {"instanceConfig": counts}});
        let object = json!({"metadata": {"name": "job"}, "spec": spec}).to_string();
        let job = firesteel_api::apache::APPLICATION.read(serde_json::from_str(&object).unwrap(), &settings).job;
        assert_eq!(job.application().unwrap().policy.executors.full, full, "{conf}");
    }
}

#[test]
fn a_workload_asks_for_what_spark_will() {
    let executors = |mut spec: Value, conf: Value| {
        spec["sparkConf"] = conf;
        let request = prepare_under(Admission::Wanted, "job", spec).0.unwrap().request.unwrap();
        let set = &request.workload["spec"]["podSets"][1];
        json!([
            set["count"],
            set["minCount"],
            set["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"]
        ])
    };
    let (jvm, python) = (json!({"mainClass": "a.Main"}), json!({"pyFiles": "a.py"}));
    let dynamic = json!({"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.maxExecutors": "9"});
    let off_heap = json!({"spark.executor.instances": "7", "spark.executor.memory": "4g", "spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "4g"});
    let thresholds = json!({"mainClass": "a.Main", "applicationTolerations": {"instanceConfig": {"initExecutors": 4}}});
    for (spec, conf, asked) in [
        (&jvm, json!({"spark.executor.memory": "512m"}), json!([2, null, "896Mi"])),
        (&python, json!({"spark.executor.memory": "2g"}), json!([2, null, "2867Mi"])),
        (&jvm, off_heap, json!([7, null, "8601Mi"])),
        (
            &jvm,
            json!({"spark.executor.pyspark.memory": "1g", "spark.memory.offHeap.size": "1g"}),
            json!([2, null, "1408Mi"]),
        ),
        (&jvm, dynamic.clone(), json!([9, 1, "1408Mi"])),
        (&thresholds, dynamic, json!([9, 4, "1408Mi"])),
        (&jvm, json!({"spark.kubernetes.driver.master": "local[2]"}), json!([null, null, null])),
    ] {
        assert_eq!(executors(spec.clone(), conf.clone()), asked, "{conf}");
    }
}
