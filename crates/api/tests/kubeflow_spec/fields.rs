//! No field is ignored in silence, and none can cause a panic.

use firesteel_api::kubeflow::{APPLICATION, CONNECT, SCHEDULE, Settings};
use firesteel_api::{JobApi, LaunchSettings};
use firesteel_objects::json::{items, text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{prepare, prepare_with, with_basics};

/// The JSON pointer and schema of each field that holds no other.
fn leaves(pointer: String, schema: &Value) -> Vec<(String, Value)> {
    match (schema["properties"].as_object(), schema.get("items"), schema.get("additionalProperties")) {
        (Some(fields), ..) => {
            assert!(
                fields.values().all(|field| field["description"].is_string()),
                "a field of {pointer} has no description"
            );
            fields.iter().flat_map(|(name, field)| leaves(format!("{pointer}/{name}"), field)).collect()
        }
        (_, Some(item), _) => leaves(format!("{pointer}/0"), item),
        (.., Some(entry)) => leaves(format!("{pointer}/key"), entry),
        _ => vec![(pointer, schema.clone())],
    }
}

fn other_value(name: &str, schema: &Value, old: &Value) -> Value {
    match (name, text(&schema["type"])) {
        _ if schema["enum"].is_array() => items(&schema["enum"]).iter().rfind(|choice| *choice != old).unwrap().clone(),
        ("memory" | "memoryLimit" | "memoryOverhead", _) => json!("7g"),
        ("coreRequest" | "coreLimit" | "memoryOverheadFactor" | "resources", _) => json!("7"),
        ("imagePullPolicy", _) => json!("Never"),
        ("secretType", _) => json!("GCPServiceAccount"),
        ("sparkVersion", _) => json!("4.1.0"),
        ("schedule", _) => json!("@daily"),
        ("timeZone", _) => json!("Asia/Tokyo"),
        ("concurrencyPolicy", _) => json!("Forbid"),
        ("protocol", _) => json!("UDP"),
        ("name", _) if old == "example.com/gpu" => json!("example.com/other"),
        (_, "string") => json!("other"),
        (_, "integer") => json!(if name.contains("ort") { 7777 } else { 7 }),
        (_, "boolean") => json!(*old != true),
        ("template" | "service", _) => json!({"metadata": {"labels": {"a": "b"}}}),
        ("volumeMounts", _) => json!({"name": "shared", "mountPath": "/other"}),
        ("volumes", _) => json!({"name": "shared", "hostPath": {"path": "/"}}),
        ("env" | "sidecars" | "initContainers", _) => json!({"name": "other"}),
        ("envFrom", _) => json!({"secretRef": {"name": "a"}}),
        ("tolerations", _) => json!({"key": "a"}),
        ("hostAliases", _) => json!({"ip": "10.0.0.1"}),
        ("ingressTLS", _) => json!({"secretName": "a"}),
        _ => json!({}),
    }
}

#[track_caller]
fn assert_no_field_is_ignored(api: &JobApi, base: &Value, least: usize) {
    let kubeflow = Settings { ingress_url_format: Some("ui.example.com".to_owned()), ..Settings::default() };
    let settings = LaunchSettings { kubeflow, ..LaunchSettings::default() };
    let result = |spec: &Value| {
        let (application, objects, findings) =
            prepare_with(api, &settings, spec, |job, findings| job.objects(findings));
        (format!("{:?} {:?}", objects, application.job), findings)
    };
    let (unchanged, findings) = result(base);
    assert_eq!(findings.iter().next(), None);
    let fields = leaves(
        String::new(),
        &api.definition()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"],
    );
    assert!(fields.len() >= least, "{}", fields.len());
    for (pointer, schema) in fields {
        let name =
            pointer.rsplit('/').find(|name| !["0", "key"].contains(name) || pointer.ends_with("key/key")).unwrap();
        let mut spec = base.clone();
        let slot = pointer.split('/').skip(1).fold(&mut spec, |parent, step| match step {
            "0" if parent.is_null() => {
                *parent = json!([null]);
                &mut parent[0]
            }
            "0" => &mut parent[0],
            name => &mut parent[name],
        });
        *slot = other_value(name, &schema, slot);
        let (changed, findings) = result(&spec);
        assert!(!findings.has_errors() || name == "mode", "{pointer}: {}", findings.error_summary());
        assert!(
            changed != unchanged || findings.iter().any(|finding| finding.field.ends_with(name)),
            "{pointer} is ignored in silence"
        );
    }
}

fn rich_application() -> Value {
    let role = json!({
        "gpu": {"name": "example.com/gpu", "quantity": 1},
        "configMaps": [{"name": "map", "path": "/map"}],
        "secrets": [{"name": "secret", "path": "/secret", "secretType": "Generic"}],
        "envSecretKeyRefs": {"key": {"name": "secret", "key": "a"}},
        "ports": [{"name": "port", "protocol": "TCP", "containerPort": 1}],
        "volumeMounts": [{"name": "shared", "mountPath": "/shared"}],
    });
    with_basics(json!({
        "driver": role,
        "executor": role,
        "volumes": [{"name": "shared", "emptyDir": {}}],
        "restartPolicy": {"type": "OnFailure"},
        "batchScheduler": "volcano",
        "dynamicAllocation": {"enabled": true, "shuffleTrackingEnabled": true},
        "monitoring": {"exposeDriverMetrics": true, "exposeExecutorMetrics": true, "prometheus": {"jmxExporterJar": "/a.jar"}},
        "driverIngressOptions": [{"servicePort": 8888, "ingressURLFormat": "example.com"}],
    }))
}

#[test]
fn every_field_of_each_kind_is_described_and_changes_the_result_or_is_named() {
    let application = rich_application();
    assert_no_field_is_ignored(&APPLICATION, &application, 150);
    assert_no_field_is_ignored(&SCHEDULE, &json!({"schedule": "@hourly", "template": application}), 155);
    let dynamic = json!({"enabled": true, "shuffleTrackingEnabled": true});
    assert_no_field_is_ignored(
        &CONNECT,
        &json!({"sparkVersion": "4.2.0", "image": "spark", "dynamicAllocation": dynamic}),
        18,
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn no_url_format_and_no_misshapen_field_panics(format in r"(\{\{|\}\}|\$appName| |://|/|:|é|a){0,8}", index in 0..400usize, junk in 0..5usize) {
        let mut spec = rich_application();
        spec["driverIngressOptions"][0]["ingressURLFormat"] = format.into();
        prop_assert!(prepare(&APPLICATION, &LaunchSettings::default(), &spec).1.is_some());
        let fields = ["template", "sidecars", "volumeMounts", "env", "ports", "lifecycle"];
        let junk = [json!([1]), json!({"spec": 1}), json!({"spec": {"containers": [[]]}}), json!([{"name": {}}]), json!("a")][junk].clone();
        spec[["driver", "executor"][index % 2]][fields[index % 6 / 2 + index / 200 * 3]] = junk;
        let (_, launch, findings) = prepare(&APPLICATION, &LaunchSettings::default(), &spec);
        prop_assert!(launch.is_none() || findings.iter().next().is_some());
    }
}
