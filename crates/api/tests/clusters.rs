//! Tests the parts that are built from a SparkCluster's spec.
#![allow(clippy::unwrap_used)]

use firesteel_api::apache::CLUSTER;
use firesteel_api::kueue::Admission;
use firesteel_api::{Context, LaunchSettings};
use firesteel_objects::Findings;
use serde_json::{Value, json};

fn prepare(spec: &Value) -> (Vec<Value>, Findings) {
    let settings = LaunchSettings::default();
    let object = json!({"metadata": {"name": "c", "namespace": "default", "uid": "uid"}, "spec": spec});
    let cluster = CLUSTER.read(serde_json::from_str(&object.to_string()).unwrap(), &settings);
    let mut findings = Findings::default();
    let context = Context { api: &CLUSTER, object: &cluster, admission: Admission::NotNeeded, settings: &settings };
    (context.objects(&mut findings).unwrap_or_default(), findings)
}

fn base() -> Value {
    let counts = json!({"initWorkers": 2, "minWorkers": 1, "maxWorkers": 9});
    json!({
        "runtimeVersions": {"sparkVersion": "4.2.0"},
        "clusterTolerations": {"instanceConfig": counts},
        "workerSpec": {"networkPolicy": {"metricsPort": 9404, "metricsIngress": [{"podSelector": {}}]}},
    })
}

/// The path and schema of each field that holds no other.
fn leaves<'a>(path: Vec<&'a str>, schema: &'a Value) -> Vec<(Vec<&'a str>, &'a Value)> {
    let Some(fields) = schema["properties"].as_object() else { return vec![(path, schema)] };
    fields.iter().flat_map(|(name, field)| leaves([&path[..], &[name]].concat(), field)).collect()
}

#[test]
fn every_spec_field_is_described_and_changes_the_parts_or_is_named() {
    let definition = CLUSTER.definition();
    let fields =
        leaves(Vec::new(), &definition["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["spec"]);
    assert!(fields.len() > 15);
    for (path, schema) in fields.into_iter().filter(|(path, _)| *path != ["suspend"]) {
        let (name, mut spec) = (*path.last().unwrap(), base());
        *path.iter().fold(&mut spec, |parent, step| &mut parent[step]) = match name {
            _ if schema["type"] == "integer" => json!(3),
            _ if schema["type"] == "string" => json!("4.1.0"),
            _ if name.ends_with("Metadata") => json!({"labels": {"a": "b"}}),
            "statefulSetSpec" => json!({"minReadySeconds": 1}),
            "metricsIngress" => json!([{"namespaceSelector": {}}]),
            "serviceSpec" => json!({"publishNotReadyAddresses": true}),
            "horizontalPodAutoscalerSpec" => json!({"behavior": {}}),
            _ => json!({"spark.a": "b"}),
        };
        let (parts, findings) = prepare(&spec);
        assert!(!findings.has_errors(), "{path:?}: {}", findings.error_summary());
        let is_named = findings.iter().any(|finding| finding.field.ends_with(name));
        assert!(parts != prepare(&base()).0 || is_named, "{path:?} is ignored in silence");
        assert!(schema["description"].is_string(), "{path:?} has no description");
    }
}

#[test]
fn the_parts_are_those_that_clients_of_the_apache_operator_know() {
    let mut spec = base();
    spec["sparkConf"] = json!({"spark.a": "b c"});
    let (parts, _) = prepare(&spec);
    let names = parts.iter().map(|part| format!("{} {}", part["kind"], part["metadata"]["name"]).replace('"', ""));
    assert_eq!(
        Vec::from_iter(names).join(", "),
        "Service c-master-svc, Service c-worker-svc, StatefulSet c-master, StatefulSet c-worker, \
         NetworkPolicy c-worker, HorizontalPodAutoscaler c-worker-hpa, PodDisruptionBudget c-worker-pdb"
    );
    let worker = &parts[3]["spec"]["template"]["spec"];
    assert_eq!(worker["dnsConfig"]["searches"], json!(["c-worker-svc.default.svc.cluster.local"]));
    let options = r#"-Dspark.a="b c" -Dspark.kubernetes.namespace="default" -Dspark.shuffle.service.enabled="true""#;
    assert_eq!(worker["containers"][0]["env"][1], json!({"name": "SPARK_WORKER_OPTS", "value": options}));
    assert_eq!(parts[5]["spec"]["metrics"][0]["containerResource"]["target"]["averageUtilization"], 30);
}

#[test]
fn a_setting_that_no_jvm_could_take_is_refused_by_name() {
    for (key, value) in [("a=b", "c".to_owned()), ("nul", "\0".to_owned()), ("long", "x".repeat(130 << 10))] {
        let mut spec = base();
        spec["sparkConf"] = json!({key: value});
        assert!(prepare(&spec).1.error_summary().contains(&format!("spec.sparkConf[{key:?}]")));
    }
}

#[test]
fn a_policy_that_would_admit_everyone_or_that_kubernetes_refuses_is_an_error() {
    let both = json!([{"podSelector": {}}, {"podSelector": {}, "ipBlock": {"cidr": "10.0.0.0/8"}}]);
    for (name, value, field) in [
        ("metricsPort", Value::Null, "metricsPort"),
        ("metricsPort", json!(0), "metricsPort"),
        ("metricsPort", json!(65536), "metricsPort"),
        ("metricsIngress", Value::Null, "metricsIngress"),
        ("metricsIngress", json!([]), "metricsIngress"),
        ("metricsIngress", json!([{"podSelectors": {}}]), "metricsIngress[0]"),
        ("metricsIngress", both, "metricsIngress[1]"),
    ] {
        let mut spec = base();
        spec["workerSpec"]["networkPolicy"][name] = value;
        let errors = prepare(&spec).1.error_summary();
        assert!(errors.starts_with(&format!("spec.workerSpec.networkPolicy.{field}: ")), "{spec}: {errors}");
    }
}
