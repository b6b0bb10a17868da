//! Prometheus' JMX exporter, as an agent in the JVMs that ask for it.

use std::path::Path;

use firesteel_objects::json::{items, text};
use firesteel_objects::{Findings, names};
use firesteel_spark::Conf;
use serde_json::{Value, json};

use super::pods::{Overlay, objects};
use super::spec::Monitoring;
use crate::Context;
use crate::kubeflow::conf::{Sourced, given};

const FOLDER: &str = "/etc/metrics/conf";
/// Our files go here if the job has its own in [`FOLDER`], which a mount would hide or clash with.
const SPARE_FOLDER: &str = "/etc/firesteel/metrics";
const PROPERTIES_FILE: &str = "metrics.properties";
const EXPORTER_FILE: &str = "prometheus.yaml";

/// The exporter's rules, which give Spark's metrics the names that dashboards for Kubeflow's operator expect. Each has
/// the pattern that follows the namespace and the job in a metric's name, the JMX attribute, the exported name, and a
/// label for the pattern's third group.
const RULES: [(&str, &str, &str, Option<&str>); 8] = [
    (r"driver\.(BlockManager|DAGScheduler|LiveListenerBus|jvm)\.(\S+)", "Value", "spark_driver_$3_$4", None),
    (
        r"driver\.(CodeGenerator|DAGScheduler|HiveExternalCatalog|LiveListenerBus)\.(.*)",
        "Count",
        "spark_driver_$3_$4_count",
        None,
    ),
    (r"driver\.(\S+)\.StreamingMetrics\.streaming\.(\S+)", "Value", "spark_streaming_driver_$4", None),
    (r"driver\.spark\.streaming\.(\S+)\.(.*)", "Value", "spark_structured_streaming_driver_$4", Some("query_name")),
    (r"(\S+)\.executor\.(\S+)", "Value", "spark_executor_$4", Some("executor_id")),
    (r"(\S+)\.executor\.(\S+)", "Count", "spark_executor_$4_count", Some("executor_id")),
    (r"(\d+)\.(NettyBlockTransfer|jvm)\.(.*)", "Value", "spark_executor_$4_$5", Some("executor_id")),
    (r"(\d+)\.(CodeGenerator|HiveExternalCatalog)\.(.*)", "Count", "spark_executor_$4_$5_count", Some("executor_id")),
];

/// Adds the exporter to the roles that ask for it. Returns the ConfigMap that holds `metrics.properties` and the
/// exporter's configuration, unless the image has both.
pub fn configure(
    monitoring: &Monitoring,
    context: Context,
    overlays: &mut [Overlay; 2],
    settings: &mut Sourced,
    findings: &mut Findings,
) -> Option<Value> {
    let Some(exporter) = &monitoring.prometheus else {
        findings.warn("spec.monitoring", "has no effect without prometheus");
        return None;
    };
    let (object, port) = (context.object, exporter.port.unwrap_or(8090));
    let name = names::subdomain(&format!("{}-prom-conf", object.name()));
    let (mut data, folder) = (serde_json::Map::new(), folder(monitoring, overlays, &settings.conf));
    let mut place =
        |file: &str, path: &Option<String>, (text, field): (&Option<String>, &str), default: fn() -> String| {
            let Some(path) = given(path) else {
                data.insert(file.to_owned(), given(text).map_or_else(default, str::to_owned).into());
                return format!("{folder}/{file}");
            };
            if given(text).is_some() {
                findings.warn(format!("spec.monitoring.{field}"), "has no effect, since a file is named for it");
            }
            path.to_owned()
        };
    let properties = place(
        PROPERTIES_FILE,
        &monitoring.metrics_properties_file,
        (&monitoring.metrics_properties, "metricsProperties"),
        default_properties,
    );
    let rules = place(
        EXPORTER_FILE,
        &exporter.config_file,
        (&exporter.configuration, "prometheus.configuration"),
        default_rules,
    );
    settings.force("spark.metrics.namespace", &format!("{}.{}", object.namespace(), object.name()));
    if !settings.conf.contains("spark.metrics.conf") {
        settings.fields.insert("spark.metrics.conf", "spec.monitoring");
    }
    settings.force("spark.metrics.conf", &properties);

    let agent = format!("-javaagent:{}={port}:{rules}", given(&exporter.jmx_exporter_jar).unwrap_or_default());
    for (overlay, is_exposed) in
        overlays.iter_mut().zip([monitoring.expose_driver_metrics, monitoring.expose_executor_metrics])
    {
        if is_exposed != Some(true) {
            continue;
        }
        let (role, conf) = (overlay.name, &mut settings.conf);
        let key = format!("spark.{role}.extraJavaOptions");
        if !conf.contains(&key) {
            settings.fields.insert(&key, "spec.monitoring.prometheus");
        }
        conf.set(&key, conf.get(&key).map_or(agent.clone(), |options| format!("{options} {agent}")));
        for (annotation, value) in [("scrape", "true"), ("port", &port.to_string()), ("path", "/metrics")] {
            settings.set(
                format!("spark.kubernetes.{role}.annotation.prometheus.io/{annotation}"),
                Some(value),
                "monitoring",
            );
        }
        if overlay.ports.iter().all(|held| held["containerPort"] != port) {
            overlay.ports.push(json!({"name": given(&exporter.port_name).unwrap_or("jmx-exporter"), "protocol": "TCP", "containerPort": port}));
        }
        if !data.is_empty() {
            overlay.mount_config_map("spec.monitoring".to_owned(), &name, folder);
        }
    }
    (!data.is_empty())
        .then(|| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}))
}

fn folder(monitoring: &Monitoring, overlays: &[Overlay; 2], conf: &Conf) -> &'static str {
    let exporter =
        monitoring.prometheus.iter().flat_map(|exporter| [&exporter.config_file, &exporter.jmx_exporter_jar]);
    let files = exporter.chain([&monitoring.metrics_properties_file]).filter_map(given);
    let mounts = overlays.iter().flat_map(|Overlay { role, config_maps, .. }| {
        let containers = role.template.iter().flat_map(|template| items(&template.0["spec"]["containers"]));
        let of_template = containers.flat_map(|container| items(&container["volumeMounts"]));
        of_template.chain(objects(&role.volume_mounts)).chain(config_maps.iter().map(|mounted| &mounted.mount))
    });
    let in_conf = conf.iter().filter(|(key, _)| key.ends_with(".mount.path") || key.contains(".secrets."));
    let mut paths = files.chain(mounts.map(|mount| text(&mount["mountPath"]))).chain(in_conf.map(|(_, path)| path));
    if paths.any(|path| Path::new(path).starts_with(FOLDER)) { SPARE_FOLDER } else { FOLDER }
}

fn default_properties() -> String {
    let sources = ["driver", "executor"]
        .map(|role| format!("{role}.source.jvm.class=org.apache.spark.metrics.source.JvmSource\n"));
    sources.concat() + "*.sink.jmx.class=org.apache.spark.metrics.sink.JmxSink\n"
}

/// The exporter's default configuration. It is written as JSON, which the exporter accepts as YAML.
fn default_rules() -> String {
    let rules = RULES.map(|(rest, attribute, name, third)| {
        let labels = ["app_namespace", "app_id"].into_iter().chain(third).zip(1..);
        json!({
            "pattern": format!(r"metrics<name=(\S+)\.(\S+)\.{rest}><>{attribute}"),
            "name": name,
            "type": if attribute == "Count" { "COUNTER" } else { "GAUGE" },
            "labels": Value::Object(labels.map(|(label, group)| (label.to_owned(), format!("${group}").into())).collect()),
        })
    });
    format!("{:#}\n", json!({"lowercaseOutputName": true, "attrNameSnakeCase": true, "rules": rules}))
}
