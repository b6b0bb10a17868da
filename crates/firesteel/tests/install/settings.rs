//! Flags, variables and Apache's properties.

use std::process::Command;

use firesteel_testbed::{Operator, Scenario, Scratch, free_port, http_get, stdout_of};
use serde_json::json;

use crate::common::{binary, firesteel, kubeflow, project_file, scenario_without_operator};
use crate::ready_replica;

fn operator_label(scenario: &Scenario, job: &str) -> serde_json::Value {
    scenario.apply(job, json!({})).driver(0).object["metadata"]["labels"]["spark.operator/name"].take()
}

#[test]
fn the_generated_files_are_up_to_date() {
    let mut generate = Command::new(project_file("scripts/generate"));
    stdout_of(generate.arg("--check").env("FIRESTEEL_BINARY", binary()), "").unwrap();
}

#[test]
fn a_flag_wins_over_a_variable_and_that_over_a_property() {
    let scenario = scenario_without_operator();
    let file = scenario.scratch.write("operator.properties", "spark.kubernetes.operator.name=property");
    for (variable, flags, wanted) in [
        (None, vec![], "property"),
        (Some("variable"), vec![], "variable"),
        (Some("variable"), vec!["--operator-name=flag".to_owned()], "flag"),
    ] {
        let mut command = scenario.command(&scenario.proxy, &scenario.operator_user());
        command.env("FIRESTEEL_PROPERTIES", &file).env("FIRESTEEL_NAMESPACES", &scenario.namespace);
        command.envs(variable.map(|value| ("FIRESTEEL_OPERATOR_NAME", value)));
        let _operator = Operator::start(command, &flags, &scenario.scratch.path().join("log")).unwrap();
        assert_eq!(operator_label(&scenario, wanted), wanted);
    }
}

#[test]
fn apaches_properties_apply_and_those_with_no_meaning_warn() {
    let (scenario, port) = (scenario_without_operator(), free_port());
    let namespace = &scenario.namespace;
    let lines = [
        format!("watchedNamespaces={namespace}"),
        format!("namespace : {namespace}"),
        format!("leaderElection.leaseName {namespace}-firesteel"),
        "leaderElection.enabled=TRUE".to_owned(),
        "leaderElection.leaseDurationSeconds=180  ".to_owned(),
        "reconciler.labelSelector=!skip".to_owned(),
        "reconciler.parallelism=50".to_owned(),
        format!("health.probePort={port}"),
        "metrics.path=/prometheus".to_owned(),
    ];
    let content = lines.map(|line| format!("# a comment\r\nspark.kubernetes.operator.{line}\r\n")).concat();
    let file = scenario.scratch.write("operator.properties", format!("\u{feff}{content}"));
    let replica = ready_replica(&scenario, &["--properties", file.to_str().unwrap()]);
    let skipped = scenario.apply_with("skipped", json!({"metadata": {"labels": {"skip": ""}}}));
    scenario.settle();
    assert!(skipped.status().is_null());
    let lease =
        scenario.kube.get(&format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{namespace}-firesteel"));
    assert_eq!(lease.unwrap()["spec"]["leaseDurationSeconds"], 180);
    assert_eq!((replica.operator.probe("/prometheus").unwrap().0, http_get(port, "/healthz")), (200, None));
    let log = replica.operator.process.log();
    assert!(
        log.contains("reconciler.parallelism\\\" has no effect")
            && log.contains("probePort is overridden by --http-address"),
        "{log}"
    );
}

#[test]
fn the_arguments_of_kubeflows_chart_are_accepted() {
    let scenario = scenario_without_operator();
    let flags = "--zap-log-level=info --zap-encoder=console --controller-threads=10 --enable-ui-service=false \
        --enable-metrics=true --metrics-endpoint=/metrics --metrics-prefix= --metrics-labels=app_type \
        --metrics-job-submit-latency-buckets=0.5,1,2 --leader-election=false --workqueue-ratelimiter-bucket-qps=50 \
        --workqueue-ratelimiter-max-delay=6h --driver-pod-creation-grace-period=10s --kube-api-qps 20 \
        --max-tracked-executor-per-app=1000 --feature-gates=PartialRestart=false,LoadSparkDefaults=false --secure-metrics";
    let scenario = scenario.with_operator(&Vec::from_iter(flags.split_whitespace()));
    let job = scenario.apply_manifest(&kubeflow::application("job", json!({})));
    job.running_driver(0);
    assert!(job.status()["driverInfo"]["webUIServiceName"].is_null());
    assert_eq!(scenario.operator().process.log().matches("has no effect").count(), 7);
}

#[test]
fn our_log_level_wins_over_kubeflows() {
    let scenario = scenario_without_operator().with_operator(&["--zap-log-level=error", "--log-level=info"]);
    scenario.apply("job", json!({})).running_driver(0);
    scenario.operator().process.await_log("RunningHealthy");
}

#[test]
fn a_bad_setting_is_named_with_the_way_out() {
    let scratch = Scratch::new().unwrap();
    let server = format!("http://127.0.0.1:{}", free_port());
    let config = json!({"current-context": "c", "clusters": [{"name": "c", "cluster": {"server": server}}], "contexts": [{"name": "c", "context": {"cluster": "c"}}]});
    scratch.write("config", config.to_string());
    scratch.write("bad.properties", "spark.kubernetes.operator.leaderElection.retryPeriodSeconds=soon");
    scratch.write("conf/spark-defaults.conf", "spark.driver.memory lots");
    for (flags, complaint) in [
        (
            "--properties=bad.properties",
            "bad.properties: spark.kubernetes.operator.leaderElection.retryPeriodSeconds: \"soon\"",
        ),
        ("--properties=missing", "cannot read missing"),
        ("--selector=a=b=c", "is not of the form key=value"),
        ("--namespaces=Upper", "--namespaces: \"Upper\" is not a namespace name"),
        ("--leader-elect --leader-election-renew-deadline=20s", "shorter than --leader-election-lease-duration"),
        ("--metrics-job-start-latency-buckets=2,1", "each number must be above"),
        ("--metrics-labels=le", "check --metrics-prefix and --metrics-labels"),
        ("--metrics-prefix=1", "check --metrics-prefix and --metrics-labels"),
        ("--spark-conf-dir=conf", "conf/spark-defaults.conf: spark.driver.memory"),
        ("--hadoop-conf-dir=missing", "--hadoop-conf-dir: missing is not a folder"),
    ] {
        let mut operator = firesteel();
        operator.current_dir(scratch.path()).args(["operator", "--kubeconfig=config", "--http-address=127.0.0.1:0"]);
        let error = stdout_of(operator.args(flags.split(' ')), "").unwrap_err().to_string();
        assert!(error.split_once("failed: ").unwrap().1.contains(complaint), "{error}");
    }
}
