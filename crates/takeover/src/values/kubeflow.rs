//! Converts the values of Kubeflow's chart. Where its defaults differ from ours, they are written out.

use std::path::Path;

use anyhow::{Result, ensure};
use firesteel_objects::json::{items, text};
use serde_json::{Value, json};

use super::conversion::{Conversion, OWN_IMAGE, OWN_NAMES, POD_PLACEMENT, SIZED_FOR_JVM};
use super::{Release, Version};

pub const TELLING_KEYS: [&str; 7] =
    ["controller", "webhook", "spark", "prometheus", "hook", "submitter", "certManager"];
/// The folder in which the `spark-submit` of Kubeflow's operator finds its conf files by default.
const SPARK_CONF_FOLDER: &str = "/opt/spark/conf";
/// From this release on, Kubeflow's webhook refuses what `--strict-spark-conf` does.
const FIRST_STRICT: Version = Version([2, 5, 2]);

pub fn convert(values: &mut Conversion, release: &Release) -> Result<()> {
    values.put("apis/apache", false);
    convert_scope(values, release.name)?;
    convert_strictness(values, release.version)?;
    convert_job_settings(values)?;
    convert_metrics(values)?;
    convert_pod(values);
    values.leave_out("", &["webhook", "certManager"], "there is no webhook");
    values.leave_out("", &["submitter"], "the operator creates drivers itself");
    values.leave_out("", &["hook"], "the chart upgrades the CRDs that it installed, and leaves others alone");
    let limits = ["workers", "kubeAPIQPS", "kubeAPIBurst", "workqueueRateLimiter"];
    values.leave_out("controller/", &limits, "the API server's own flow control sets the pace");
    values.leave_out("controller/", &["driverPodCreationGracePeriod"], "a live read tells whether a driver exists");
    values.leave_out("controller/", &["pprof"], "there is no Go runtime to profile");
    Ok(())
}

fn convert_scope(values: &mut Conversion, release: &str) -> Result<()> {
    let mut listed = values.names("spark/jobNamespaces")?.unwrap_or_else(|| vec!["default".to_owned()]);
    let (selector, means_all) = (values.text("spark/jobNamespaceSelector")?, listed.contains(&String::new()));
    listed.retain(|name| !name.is_empty());
    if !means_all {
        values.put_some("namespaces", (!listed.is_empty()).then(|| listed.clone()));
        values.put_some("namespaceSelector", selector);
    }
    let chart = values.text("nameOverride")?.unwrap_or_else(|| "spark-operator".to_owned());
    let usual = if release.contains(&chart) { release.to_owned() } else { format!("{release}-{chart}") };
    let full_name = String::from_iter(values.text("fullnameOverride")?.unwrap_or(usual).chars().take(63));
    let (creates, binds) = (values.flag("spark/serviceAccount/create", true)?, values.flag("spark/rbac/create", true)?);
    let usual = if creates { format!("{}-spark", full_name.trim_end_matches('-')) } else { "default".to_owned() };
    let account = values.text("spark/serviceAccount/name")?.unwrap_or(usual);
    values.put("sparkAccounts/names", [account]);
    let default = values.text("controller/defaultServiceAccount")?;
    values.put_some("sparkAccounts/default", default);
    // Kubeflow's chart creates service accounts only in the namespaces that are listed by name.
    values.put_some("sparkAccounts/create", (!creates || listed.is_empty()).then_some(false));
    values.put_some("sparkAccounts/bind", (!binds || listed.is_empty()).then_some(false));
    values.put_some("sparkAccounts/namespaces", (means_all && !listed.is_empty()).then_some(listed));
    values.carry_texts("", &[("spark/serviceAccount/annotations", "sparkAccounts/annotations")]);
    let tokens =
        ["spark/serviceAccount/automountServiceAccountToken", "controller/serviceAccount/automountServiceAccountToken"];
    values.leave_out("", &tokens, "the accounts' tokens are always mounted");
    values.leave_out("", &["spark/rbac/annotations", "controller/rbac/annotations"], "roles take no annotations");
    Ok(())
}

/// The image decides what the webhook does, and its tag is the chart's version unless the values set one.
fn convert_strictness(values: &mut Conversion, of_chart: Option<Version>) -> Result<()> {
    let tag = values.text("image/tag")?;
    let version = tag.as_deref().and_then(|tag| tag.parse().ok()).or(of_chart);
    if tag.is_some() {
        values.report("image.tag".to_owned(), OWN_IMAGE);
    }
    // In doubt the guard stays, since a refused job is noticed and a lost guard is not.
    if values.flag("webhook/enable", true)? && version.is_none_or(|version| version >= FIRST_STRICT) {
        values.put("settings/strict-spark-conf", true);
        values.assumptions.extend(version.is_none().then_some(
            "settings.strict-spark-conf is on, as in Kubeflow 2.5.2 and later. For an older release, give --chart-version.",
        ));
    }
    Ok(())
}

fn convert_job_settings(values: &mut Conversion) -> Result<()> {
    let gates = values.take("controller/featureGates").unwrap_or_default();
    ensure!(gates.is_array() || gates.is_null(), "controller.featureGates: must be a list of name and enabled");
    let is_open = |name: &str| items(&gates).iter().any(|gate| gate["name"] == name && gate["enabled"] == true);
    for (gate, reason) in [
        ("PartialRestart", "every edit of a spec reruns the job"),
        ("RestSubmitter", "the operator creates drivers itself"),
        ("LoadSparkDefaults", "put spark-defaults.conf under sparkConf"),
    ] {
        if is_open(gate) {
            values.report(format!("controller.featureGates.{gate}"), reason);
        }
    }
    if is_open("DefaultTimeToLive") {
        values.carry("controller/", &[("defaultTimeToLiveSeconds", "settings/default-time-to-live-seconds")]);
    }
    values.leave_out("controller/", &["defaultTimeToLiveSeconds"], "it had no effect, with its gate closed");
    if values.flag("controller/uiIngress/enable", false)? {
        let ingress = [
            ("urlFormat", "settings/ingress-url-format"),
            ("ingressClassName", "settings/ingress-class-name"),
            ("tls", "settings/ingress-tls"),
        ];
        values.carry("controller/uiIngress/", &ingress);
        values.carry_texts("controller/uiIngress/", &[("annotations", "settings/ingress-annotations")]);
    }
    let has_gangs = values.flag("controller/batchScheduler/enable", false)?;
    values.put("settings/enable-batch-scheduler", has_gangs);
    if has_gangs {
        values.carry("controller/batchScheduler/", &[("default", "settings/default-batch-scheduler")]);
        let names = values.names("controller/batchScheduler/kubeSchedulerNames")?.filter(|names| !names.is_empty());
        values.put_some("settings/kube-scheduler-names", names.map(|names| names.join(",")));
    }
    values.leave_out("controller/", &["uiIngress", "batchScheduler"], "it had no effect, since enable is false");
    let has_budgets = values.flag("controller/driverPodDisruptionBudget/enable", false)?;
    values.put("settings/enable-driver-pdb", has_budgets);
    let settings = [
        ("uiService/enable", "settings/enable-ui-service"),
        ("maxTrackedExecutorPerApp", "settings/max-tracked-executor-per-app"),
        ("scheduledSparkApplicationTimestampPrecision", "settings/scheduled-spark-application-timestamp-precision"),
        ("logLevel", "settings/zap-log-level"),
        ("logEncoder", "settings/log-format"),
        ("leaderElection/leaseDuration", "settings/leader-election-lease-duration"),
        ("leaderElection/renewDeadline", "settings/leader-election-renew-deadline"),
        ("leaderElection/retryPeriod", "settings/leader-election-retry-period"),
    ];
    values.carry("controller/", &settings);
    if !values.flag("controller/leaderElection/enable", true)? {
        values.report("controller.leaderElection.enable".to_owned(), "the chart always elects a leader");
    }
    Ok(())
}

fn convert_metrics(values: &mut Conversion) -> Result<()> {
    values.put("metrics/port", 8080);
    values.put("settings/metrics-labels", "app_type");
    let metrics = [
        ("enable", "settings/enable-metrics"),
        ("port", "metrics/port"),
        ("endpoint", "settings/metrics-endpoint"),
        ("prefix", "settings/metrics-prefix"),
        ("labels", "settings/metrics-labels"),
        ("jobSubmitLatencyBuckets", "settings/metrics-job-submit-latency-buckets"),
        ("jobStartLatencyBuckets", "settings/metrics-job-start-latency-buckets"),
    ];
    values.carry("prometheus/metrics/", &metrics);
    if values.text("prometheus/metrics/portName")?.is_some_and(|name| name != "metrics") {
        values.report("prometheus.metrics.portName".to_owned(), "the port is named metrics");
    }
    let monitor =
        [("create", "metrics/podMonitor/enabled"), ("podMetricsEndpoint/interval", "metrics/podMonitor/interval")];
    values.carry("prometheus/podMonitor/", &monitor);
    values.carry_texts("prometheus/podMonitor/", &[("labels", "metrics/podMonitor/labels")]);
    values.leave_out(
        "prometheus/podMonitor/",
        &["jobLabel", "podMetricsEndpoint"],
        "the PodMonitor sets an interval only",
    );
    Ok(())
}

fn convert_pod(values: &mut Conversion) {
    values.carry("", &[("image/pullPolicy", "image/pullPolicy"), ("image/pullSecrets", "imagePullSecrets")]);
    values.leave_out("", &["image"], OWN_IMAGE);
    values.carry_texts("", &[("commonLabels", "commonLabels")]);
    let mounts = values.take("controller/volumeMounts");
    let env = values.take("controller/env");
    let is_of_conf = |mount: &Value| Path::new(text(&mount["mountPath"])).starts_with(SPARK_CONF_FOLDER);
    let is_moved = env.iter().flat_map(items).any(|variable| variable["name"] == "SPARK_CONF_DIR");
    if mounts.iter().flat_map(items).any(is_of_conf) && !is_moved {
        values.put("settings/spark-conf-dir", SPARK_CONF_FOLDER);
    }
    values.put_some("env", env);
    // The mounts may refer to the `tmp` volume that Kubeflow's chart has by default.
    values.put_some("volumes", mounts.is_some().then(|| json!([{"name": "tmp", "emptyDir": {"sizeLimit": "1Gi"}}])));
    values.put_some("volumeMounts", mounts);
    values.carry_alike("controller/", &POD_PLACEMENT);
    let alike = ["replicas", "envFrom", "volumes", "sidecars", "podSecurityContext", "securityContext"];
    values.carry_alike("controller/", &alike);
    values.carry("controller/", &[("hostUsers", "podSpec/hostUsers")]);
    let maps = [
        ("labels", "podLabels"),
        ("annotations", "podAnnotations"),
        ("deploymentAnnotations", "deploymentAnnotations"),
        ("nodeSelector", "nodeSelector"),
        ("serviceAccount/annotations", "serviceAccount/annotations"),
    ];
    values.carry_texts("controller/", &maps);
    values.leave_out("controller/", &["serviceAccount"], OWN_NAMES);
    values.leave_out("controller/", &["rbac"], "this operator needs other rights; see the chart's rbac.create");
    values.leave_out("controller/", &["resources"], SIZED_FOR_JVM);
    values.leave_out("controller/", &["podDisruptionBudget"], "there is one whenever there are several replicas");
    values.leave_out("controller/", &["revisionHistoryLimit"], "the Deployment keeps Kubernetes' default");
}
