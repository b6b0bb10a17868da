//! Executors of Spark 2, which knows no pod templates. A field either becomes a setting, or is refused.

use std::collections::BTreeSet;

use firesteel_objects::Findings;
use firesteel_objects::json::text;
use serde_json::Value;

use super::draft::Draft;
use super::pods::objects;
use crate::Context;

/// The fields of `spec.executor` for which Spark 2 has no setting.
const TEMPLATE_ONLY: [&str; 19] = [
    "template",
    "gpu",
    "envFrom",
    "affinity",
    "tolerations",
    "podSecurityContext",
    "securityContext",
    "schedulerName",
    "sidecars",
    "initContainers",
    "hostNetwork",
    "nodeSelector",
    "dnsConfig",
    "terminationGracePeriodSeconds",
    "hostAliases",
    "shareProcessNamespace",
    "lifecycle",
    "ports",
    "priorityClassName",
];

pub fn move_to_settings(draft: &mut Draft, context: Context, findings: &mut Findings) {
    let mut refuse = |field: String, what: &str| {
        let way_out = "upgrade Spark and sparkVersion, or leave it out";
        findings.error(field, format!("{what} reaches executors only from Spark 3.0 on; {way_out}"));
    };
    let (given, Draft { executor, settings, volumes, .. }) = (context.object.parsed_spec(), draft);
    for field in TEMPLATE_ONLY.into_iter().filter(|field| !is_empty(&given["executor"][field])) {
        refuse(format!("spec.executor.{field}"), "this field");
    }
    if executor.role.template.is_some() && given["executor"]["template"].is_null() {
        refuse(settings.fields.of(firesteel_spark::driver::EXECUTOR_TEMPLATE_KEY), "a pod template");
    }
    if executor.scheduler.is_some() && is_empty(&given["executor"]["schedulerName"]) {
        match is_empty(&given["batchScheduler"]) {
            true => refuse("spec.sparkVersion".to_owned(), "the operator's --default-batch-scheduler"),
            false => refuse("spec.batchScheduler".to_owned(), "a scheduler"),
        }
    }
    executor.config_maps.iter().for_each(|mounted| refuse(mounted.field.clone(), "a ConfigMap"));
    for (index, variable) in objects(&executor.role.env).enumerate() {
        if !variable["valueFrom"].is_null() && variable["valueFrom"]["secretKeyRef"].is_null() {
            refuse(format!("spec.executor.env[{index}]"), "a valueFrom other than secretKeyRef");
        }
    }
    for variable in &executor.env {
        let (name, secret) = (text(&variable["name"]), &variable["valueFrom"]["secretKeyRef"]);
        let (key, value) = match secret {
            Value::Null => (format!("spark.executorEnv.{name}"), text(&variable["value"]).to_owned()),
            _ => (
                format!("spark.kubernetes.executor.secretKeyRef.{name}"),
                format!("{}:{}", text(&secret["name"]), text(&secret["key"])),
            ),
        };
        settings.set(key, Some(value), "executor.env");
    }
    let mut mounted = BTreeSet::new();
    for (index, mount) in objects(&executor.role.volume_mounts).enumerate() {
        if !mounted.insert(text(&mount["name"])) {
            refuse(format!("spec.executor.volumeMounts[{index}]"), "a second mount of one volume");
        } else if !volumes.declare_for_spark2(mount, settings) {
            let what = "any mount but a whole hostPath, emptyDir, claim or Secret";
            refuse(format!("spec.executor.volumeMounts[{index}]"), what);
        }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}
