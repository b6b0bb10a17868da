//! Converts the values of Apache's chart, including the operator's properties among them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use firesteel_objects::json::text;
use firesteel_spark::properties;
use serde_json::Value;

use super::conversion::{Conversion, OWN_IMAGE, OWN_NAMES, POD_PLACEMENT, SIZED_FOR_JVM};
use crate::namespaces;
use crate::properties::{EVENTS_ENABLED, EXCLUDED_REASONS, PREFIX, WATCHED_NAMESPACES, is_understood};

pub const TELLING_KEYS: [&str; 4] =
    ["operatorDeployment", "operatorRbac", "workloadResources", "operatorConfiguration"];
const PROPERTIES: &str = "operatorConfiguration.spark-operator.properties";

/// The operator's properties, keyed without their prefix.
type Properties = BTreeMap<String, String>;

pub fn convert(values: &mut Conversion, release_namespace: &str) -> Result<()> {
    values.put("apis/kubeflow", false);
    let mut given = read_properties(values)?;
    let chart = values.text("nameOverride")?;
    values.put_some("settings/operator-name", given.remove("name").or(chart));
    values.put_some("selector", given.remove("reconciler.labelSelector"));
    let has_kueue = values.flag("operatorRbac/kueue/enabled", false)? | is_true(given.remove("kueue.enabled"));
    values.put_some("kueue/enabled", has_kueue.then_some(true));
    convert_events(values, &mut given);
    convert_metrics(values, &mut given)?;
    convert_scope(values, &mut given, release_namespace)?;
    for key in given.keys() {
        values.report(format!("{PROPERTIES}: {PREFIX}{key}"), "the chart sets up probes and leader election itself");
    }
    convert_pod(values);
    values.leave_out("", &["operatorRbac", "fullnameOverride"], OWN_NAMES);
    let of_jvm = ["log4j2.properties", "metrics.properties"];
    values.leave_out("operatorConfiguration/", &of_jvm, "it configures a JVM; see settings.log-level");
    values.leave_out("operatorConfiguration/", &["append", "configMap"], "the operator is given flags instead");
    let sentinels = ["sparkApplicationSentinel", "sparkClusterSentinel"];
    values.leave_out("workloadResources/", &sentinels, "/healthz checks the watches themselves");
    Ok(())
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

fn read_properties(values: &mut Conversion) -> Result<Properties> {
    let text = values.text("operatorConfiguration/spark-operator.properties")?.unwrap_or_default();
    let mut understood = Properties::new();
    for (key, value) in properties::parse(&text).map_err(|problem| anyhow!("{PROPERTIES}: {problem}"))? {
        match key.strip_prefix(PREFIX).filter(|_| is_understood(&key)) {
            Some(key) => drop(understood.insert(key.to_owned(), value.trim().to_owned())),
            None => values.report(format!("{PROPERTIES}: {key}"), "it means nothing to this operator"),
        }
    }
    Ok(understood)
}

/// Apache's operator writes no Events unless it is told to. Ours stay on, since `firesteel status` shows them.
fn convert_events(values: &mut Conversion, given: &mut Properties) {
    let switch = given.remove(EVENTS_ENABLED).filter(|value| !value.is_empty());
    values.put_some("events/enabled", switch.map(|value| is_true(Some(value))));
    let list = given.remove(EXCLUDED_REASONS).unwrap_or_default();
    let reasons = Vec::from_iter(list.split(',').map(str::trim).filter(|reason| !reason.is_empty()));
    values.put_some("events/excludedReasons", (!reasons.is_empty()).then_some(reasons));
}

fn convert_metrics(values: &mut Conversion, given: &mut Properties) -> Result<()> {
    values.put("metrics/port", 19090);
    values.carry("operatorDeployment/operatorPod/operatorContainer/", &[("metrics/port", "metrics/port")]);
    let port = given.remove("metrics.port").map(|port| port.parse::<u16>()).transpose();
    values.put_some("metrics/port", port.with_context(|| format!("{PROPERTIES}: {PREFIX}metrics.port"))?);
    values.put("settings/metrics-endpoint", given.remove("metrics.path").unwrap_or_else(|| "/prometheus".to_owned()));
    let policy = "operatorDeployment/networkPolicy/";
    if values.flag(&format!("{policy}enable"), false)? | values.flag(&format!("{policy}enabled"), false)? {
        values.put("networkPolicy/enabled", true);
        values.carry(policy, &[("metricsIngress", "networkPolicy/from")]);
    }
    values.leave_out(policy, &["metricsIngress"], "it had no effect, since enable is false");
    Ok(())
}

fn convert_scope(values: &mut Conversion, given: &mut Properties, release_namespace: &str) -> Result<()> {
    let data = values.names("workloadResources/namespaces/data")?.filter(|names| !names.is_empty());
    let with_accounts = data.unwrap_or_else(|| vec![release_namespace.to_owned()]);
    let follows_data = values.flag("workloadResources/namespaces/overrideWatchedNamespaces", true)?;
    let usual = if follows_data { with_accounts.join(",") } else { "default".to_owned() };
    let watched = given.remove(WATCHED_NAMESPACES).unwrap_or(usual);
    let listed = namespaces::parse(watched.split(',')).context("the watched namespaces")?;

    let dynamic = "operatorConfiguration/dynamicConfig/";
    let is_dynamic =
        values.flag(&format!("{dynamic}enable"), false)? | values.flag(&format!("{dynamic}enabled"), false)?;
    if is_true(given.remove("dynamicConfig.enabled")) || is_dynamic {
        let source = values.take(&format!("{dynamic}source")).map(|source| text(&source).to_owned());
        let mut kept =
            Properties::from([(WATCHED_NAMESPACES.into(), watched), ("dynamicConfig.enabled".into(), "true".into())]);
        kept.extend(given.remove_entry("dynamicConfig.selector"));
        let kept = Vec::from_iter(kept.into_iter().map(|(key, value)| (format!("{PREFIX}{key}"), value)));
        values.put("apacheProperties", properties::write(kept.iter().map(|(key, value)| (&**key, &**value))));
        if given.remove("dynamicConfig.source").or(source).is_some_and(|source| source == "file") {
            let reason = "the labelled ConfigMap is watched instead; make each property a key of it";
            values.report("operatorConfiguration.dynamicConfig.source".to_owned(), reason);
        }
        let reason = "the chart makes no such ConfigMap; keep the one that exists, in our release's namespace";
        values.leave_out("", &["operatorConfiguration/dynamicConfig"], reason);
        values.put("sparkAccounts/namespaces", with_accounts);
    } else {
        values.leave_out("", &["operatorConfiguration/dynamicConfig"], "it had no effect, since enable is false");
        values.put_some("sparkAccounts/namespaces", (listed != with_accounts).then_some(with_accounts));
        values.put_some("namespaces", (!listed.is_empty()).then_some(listed));
    }

    let name = values.text("workloadResources/serviceAccount/name")?;
    values.put_some("sparkAccounts/names", name.map(|name| Value::from([name])));
    values.carry(
        "workloadResources/",
        &[("serviceAccount/create", "sparkAccounts/create"), ("roleBinding/create", "sparkAccounts/bind")],
    );
    values.carry_texts("workloadResources/", &[("annotations", "sparkAccounts/annotations")]);
    values.leave_out("workloadResources/", &["namespaces/create"], "the chart creates no namespaces");
    let roles = ["role", "clusterRole", "roleBinding", "labels"];
    values.leave_out("workloadResources/", &roles, "the accounts get a Role of the chart's own");
    Ok(())
}

fn convert_pod(values: &mut Conversion) {
    values.carry("", &[("image/pullPolicy", "image/pullPolicy"), ("imagePullSecrets", "imagePullSecrets")]);
    values.leave_out("", &["image"], OWN_IMAGE);
    values.carry_alike("operatorDeployment/", &["replicas"]);
    values.leave_out("operatorDeployment/", &["strategy"], "replicas are rolled, and hand the Lease on");
    let (pod, container) = ("operatorDeployment/operatorPod/", "operatorDeployment/operatorPod/operatorContainer/");
    values.carry_alike(pod, &POD_PLACEMENT);
    let moved = [
        ("volumes", "volumes"),
        ("additionalContainers", "sidecars"),
        ("securityContext", "podSecurityContext"),
        ("dnsPolicy", "podSpec/dnsPolicy"),
        ("dnsConfig", "podSpec/dnsConfig"),
    ];
    values.carry(pod, &moved);
    let maps = [("labels", "podLabels"), ("annotations", "podAnnotations"), ("nodeSelector", "nodeSelector")];
    values.carry_texts(pod, &maps);
    values.carry_alike(container, &["env", "envFrom", "volumeMounts", "securityContext"]);
    values.leave_out(container, &["jvmArgs"], "there is no JVM");
    values.leave_out(container, &["resources", "probes"], SIZED_FOR_JVM);
}
