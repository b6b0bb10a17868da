//! The metrics, and the dashboard and alerts that are built on them.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use firesteel_objects::json::items;
use firesteel_objects::yaml;
use firesteel_testbed::{Application, Fault, Scenario, Scratch, free_port, http_get, provision, stdout_of, until};
use serde_json::{Value, json};

use crate::common::user::User;
use crate::common::{kubeflow, project_file, scenario_without_operator, text};

const SUCCESS: &str = "firesteel_schedule_last_success_timestamp_seconds";
const FAILURE: &str = "firesteel_schedule_last_failure_timestamp_seconds";
const DUE: &str = "firesteel_schedule_success_due_timestamp_seconds";
const STUCK: &str = "firesteel_job_stuck_since_timestamp_seconds";

fn promtool() -> Command {
    Command::new(provision::tool("promtool").unwrap())
}

fn chart_file(name: &str) -> Value {
    let content = std::fs::read_to_string(project_file("charts/firesteel/files").join(name)).unwrap();
    yaml::documents(&content).unwrap().remove(0)
}

#[track_caller]
fn await_values(scenario: &Scenario, wanted: &[(&str, f64)]) {
    let wrong =
        || Vec::from_iter(wanted.iter().filter(|(series, value)| scenario.operator().metric(series) != Some(*value)));
    let settled = firesteel_testbed::poll(scenario.patience, || wrong().is_empty().then_some(()));
    assert!(settled.is_some(), "not {:?} in\n{}", wrong(), scenario.operator().metrics());
}

/// Each API has had a success and a failure, and Kubeflow's has a job that runs.
fn busy_scenario(flags: &[&str]) -> Scenario<'static> {
    let scenario = scenario_without_operator().with_operator(flags);
    scenario.proxy.fail_once("POST", "pods", Fault::Status(500));
    for (name, code) in [("good", Some(0)), ("bad", Some(1)), ("busy", None)] {
        let labelled = json!({"labels": {"app-type": name}});
        let job = scenario.apply_manifest(&kubeflow::with_metadata(kubeflow::application(name, json!({})), labelled));
        let driver = job.running_driver(0);
        driver.add_executor(1).run();
        job.until("the executor is seen", || {
            job.status()["executorState"].to_string().contains("RUNNING").then_some(())
        });
        if let Some(code) = code {
            driver.exit(code);
            scenario.apply(name, json!({})).running_driver(0).exit(code);
        }
    }
    scenario
}

#[test]
fn they_count_what_happens() {
    let scenario = busy_scenario(&[]);
    await_values(
        &scenario,
        &[
            (r#"firesteel_jobs{api="spark.apache.org",kind="SparkApplication",state="ResourceReleased"}"#, 2.0),
            (r#"firesteel_jobs{api="sparkoperator.k8s.io",kind="SparkApplication",state="RUNNING"}"#, 1.0),
            ("firesteel_jobs", 5.0),
            (r#"firesteel_attempts_total{api="spark.apache.org",outcome="succeeded"}"#, 1.0),
            (r#"firesteel_attempts_total{api="sparkoperator.k8s.io",outcome="failed"}"#, 1.0),
            ("firesteel_attempts_total", 4.0),
            ("firesteel_time_to_driver_seconds_count", 5.0),
            (r#"firesteel_api_requests_total{resource="pods",verb="POST"}"#, 6.0),
            (r#"firesteel_api_errors_total{class="passing",resource="pods",verb="POST"}"#, 1.0),
            ("firesteel_queue_depth", 0.0),
            ("firesteel_leader", 1.0),
            ("spark_application_count", 3.0),
            ("spark_application_submit_count", 3.0),
            ("spark_application_failed_submission_count", 0.0),
            ("spark_application_running_count", 1.0),
            ("spark_application_success_count", 1.0),
            ("spark_application_failure_count", 1.0),
            ("spark_application_success_execution_time_seconds_count", 1.0),
            ("spark_application_failure_execution_time_seconds_count", 1.0),
            ("spark_application_submit_latency_seconds_count", 3.0),
            (r#"spark_application_submit_latency_seconds_histogram_bucket{le="256"}"#, 3.0),
            (r#"spark_application_start_latency_seconds_histogram_bucket{le="300"}"#, 3.0),
            ("spark_executor_running_count", 1.0),
            ("spark_executor_success_count", 1.0),
            ("spark_executor_failure_count", 1.0),
        ],
    );
    let restarted = Vec::from_iter(
        ["spark_application_running_count", "firesteel_jobs"]
            .map(|series| (series, scenario.operator().metric(series).unwrap())),
    );
    scenario.start_operator();
    await_values(&scenario, &restarted);
    await_values(&scenario, &[("firesteel_attempts_total", 0.0), ("spark_application_success_count", 0.0)]);
}

#[test]
fn a_backlog_and_a_blocked_job_show() {
    let scenario = scenario_without_operator().with_operator(&["--request-timeout=1h"]);
    scenario.proxy.fail("POST", "pods", Fault::Status(403));
    let job = scenario.apply("job", json!({}));
    await_values(&scenario, &[("firesteel_blocked_jobs", 1.0)]);
    job.delete("Background");
    await_values(&scenario, &[("firesteel_blocked_jobs", 0.0)]);
    scenario.proxy.fail("POST", "pods", Fault::Hang);
    (0..20).for_each(|number| drop(scenario.apply(&format!("job-{number}"), json!({}))));
    await_values(&scenario, &[("firesteel_queue_depth", 4.0)]);
}

/// Applies a job whose driver has been pending since 2020.
fn stuck_job<'a>(scenario: &'a Scenario) -> Application<'a> {
    let job = scenario.apply_manifest(&kubeflow::application("stuck", json!({})));
    job.until("it has a driver", || job.status()["lastSubmissionAttemptTime"].as_str().map(drop));
    job.set_status(json!({"lastSubmissionAttemptTime": "2020-01-01T00:00:00Z"}));
    let series = format!(
        r#"{STUCK}{{api="sparkoperator.k8s.io",kind="SparkApplication",name="stuck",namespace="{}",stage="start"}}"#,
        scenario.namespace
    );
    await_values(scenario, &[(&series, 1_577_836_800.0)]);
    job
}

#[test]
fn a_schedules_outcomes_outlast_its_runs_and_a_restart_and_go_with_it() {
    let scenario = scenario_without_operator().with_operator(&[]);
    let spec = json!({"schedule": "@every 24h", "successfulRunHistoryLimit": 0, "failedRunHistoryLimit": 0});
    let (schedule, user) = (scenario.apply_manifest(&kubeflow::schedule("s", spec)), User::of(&scenario));
    let [success, failure] =
        [SUCCESS, FAILURE].map(|name| format!(r#"{name}{{namespace="{}",schedule="s"}}"#, scenario.namespace));
    await_values(&scenario, &[(&success, 0.0), (&failure, 0.0)]);
    let began = jiff::Timestamp::now().as_second() as f64;
    let [failed, succeeded] = [(0, 1, &failure), (1, 0, &success)].map(|(nth, code, series)| {
        user.ok("trigger s");
        scenario.driver(nth).exit(code);
        until("the outcome shows", || scenario.operator().metric(series).filter(|time| *time >= began))
    });
    until("the runs are gone", || {
        scenario.kube.list(&kubeflow::applications_in(&scenario.namespace)).is_empty().then_some(())
    });
    scenario.start_operator();
    await_values(&scenario, &[(&success, succeeded), (&failure, failed), (DUE, succeeded + 2.0 * 86_400.0)]);

    let is_gone =
        |series: &str| until("the series is gone", || scenario.operator().metric(series).is_none().then_some(()));
    user.ok("suspend s");
    is_gone(DUE);
    schedule.delete("Background");
    [SUCCESS, FAILURE].into_iter().for_each(is_gone);
    stuck_job(&scenario).running_driver(0);
    is_gone(STUCK);
}

#[test]
fn kubeflows_flags_shape_its_metrics_and_tenants_cannot_multiply_them() {
    let port = free_port();
    let address = format!("--metrics-bind-address=127.0.0.1:{port}");
    let flags =
        [&address, "--metrics-endpoint=/prometheus", "--metrics-prefix=my-", "--metrics-labels=app_type,namespace"];
    let scenario = busy_scenario(&flags);
    let series = format!(r#"my_spark_application_success_count{{app_type="good",namespace="{}"}}"#, scenario.namespace);
    await_values(&scenario, &[(&series, 1.0)]);
    assert!(http_get(port, "/prometheus").unwrap().1.contains(&series));

    for number in 0..520 {
        let held = kubeflow::application(&format!("job-{number}"), json!({"suspend": true}));
        scenario.create(&kubeflow::with_metadata(held, json!({"labels": {"app-type": number.to_string()}})));
    }
    await_values(&scenario, &[("my_spark_application_count", 523.0)]);
    let metrics = scenario.operator().metrics();
    assert_eq!(metrics.lines().filter(|line| line.starts_with("my_spark_application_count{")).count(), 501);
}

#[test]
fn promtool_accepts_them_and_the_dashboard_and_alerts_use_no_others() {
    let archive = Scratch::new().unwrap();
    let profiles = archive.write("profiles.yaml", "profiles: []");
    let scenario =
        busy_scenario(&["--archive", &archive.path().to_string_lossy(), "--profiles", &profiles.to_string_lossy()]);
    scenario.apply_manifest(&kubeflow::schedule("s", json!({"schedule": "@yearly"}))).reaches("Scheduled");
    stuck_job(&scenario);
    let metrics = scenario.operator().metrics();
    let is_ours = |line: &&str| line.contains("firesteel_");
    let ours = String::from_iter(metrics.lines().filter(is_ours).map(|line| format!("{line}\n")));
    stdout_of(promtool().args(["check", "metrics"]), &ours).unwrap();
    // Kubeflow's names break the conventions, and promtool has no other complaint.
    let complaints = stdout_of(promtool().args(["check", "metrics"]), &metrics).unwrap_err().to_string();
    let is_of_a_name = |line: &str| {
        line.starts_with("spark_") && (line.contains("suffix") || line.contains("should not include type"))
    };
    assert!(complaints.split_once("failed: ").unwrap().1.lines().all(is_of_a_name), "{complaints}");

    let (dashboard, alerts) = (chart_file("dashboard.json"), chart_file("alerts.yaml"));
    let targets = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let queries = targets.chain(items(&alerts["groups"][0]["rules"])).map(|one| text(&one["expr"]));
    let queries =
        Vec::from_iter(queries.map(|query| query.replace("$__rate_interval", "5m").replace("$__range", "1h")));
    let rules = Vec::from_iter(
        queries.iter().enumerate().map(|(number, query)| json!({"record": format!("q{number}"), "expr": query})),
    );
    let file = scenario.scratch.write("queries.yaml", json!({"groups": [{"name": "all", "rules": rules}]}).to_string());
    stdout_of(
        promtool().args(["check", "rules"]).arg(file).arg(project_file("charts/firesteel/files/alerts.yaml")),
        "",
    )
    .unwrap();

    let series = regex_lite::Regex::new(r#"([a-z]+_[a-z_]+)(?:\{([^}]*)\})?"#).unwrap();
    let used = queries.join(" ") + text(&dashboard["templating"]["list"][1]["query"]);
    for found in
        series.captures_iter(&used).filter(|found| !["histogram_quantile", "label_values"].contains(&&found[1]))
    {
        let matchers = found.get(2).map_or("", |all| all.as_str()).split(',').filter(|one| !one.starts_with("job="));
        let matchers = Vec::from_iter(matchers.map(|one| one.replace("!=", "=")));
        let exists = |line: &str| {
            line.split(['{', ' ']).next() == Some(&found[1]) && matchers.iter().all(|one| line.contains(one))
        };
        assert!(metrics.lines().any(exists), "{} does not exist", &found[0]);
    }
}

#[test]
fn each_alert_fires_on_its_trouble_and_none_on_a_good_day() {
    let troubles = [
        ("FiresteelAbsent", vec![("firesteel_leader", "1 stale")]),
        ("FiresteelHasNoLeader", vec![("firesteel_leader", "0x30")]),
        ("FiresteelLeaderKeepsChanging", vec![("firesteel_leader_terms_total", "0+1x30")]),
        ("FiresteelWatchIsSilent", vec![("firesteel_watch_silence_seconds", "0+60x30")]),
        ("FiresteelCallsFail", vec![(r#"firesteel_api_errors_total{class="passing"}"#, "0+20x30")]),
        ("FiresteelJobsAreBlocked", vec![("firesteel_blocked_jobs", "1x30")]),
        ("FiresteelQueueIsLong", vec![("firesteel_queue_depth", "500x30")]),
        ("FiresteelDriversAreLate", vec![(r#"firesteel_time_to_driver_seconds_bucket{held="false",le="30"}"#, "0x30")]),
        ("FiresteelArchiveIsBehind", vec![("firesteel_archive_oldest_wait_seconds", "0+60x30")]),
        ("FiresteelArchiveLosesRecords", vec![(r#"firesteel_archive_records_total{result="dropped"}"#, "0x20 1x10")]),
        ("FiresteelArchiveIsUntidy", vec![(r#"firesteel_archive_errors_total{work="upkeep"}"#, "0+1x30")]),
        ("FiresteelProfilesAreRefused", vec![("firesteel_profiles_valid", "1x20 0x10")]),
        ("FiresteelScheduledRunFailed", vec![(FAILURE, "700x30")]),
        // A success has followed the failure at once.
        ("FiresteelScheduledRunFailed", vec![(FAILURE, "0x25 1500x5"), (SUCCESS, "0x25 1510x5")]),
        ("FiresteelScheduleHasNoRecentSuccess", vec![(DUE, "800x30")]),
        // The schedule has never had a run that ended.
        ("FiresteelScheduleHasNoRecentSuccess", vec![(DUE, "800x30"), (SUCCESS, "0x30"), (FAILURE, "0x30")]),
        ("FiresteelJobIsStuck", vec![(STUCK, "1x30")]),
        ("FiresteelSchedulesLackMetrics", vec![(r#"firesteel_omitted_objects{of="schedules"}"#, "3x30")]),
        // The schedule was suspended after a failure.
        ("", vec![(FAILURE, "700x30"), (DUE, "800x15 stale")]),
        ("", vec![]),
    ];
    let good_day = [
        ("firesteel_leader", "1x30"),
        ("firesteel_leader_terms_total", "1x30"),
        ("firesteel_watch_silence_seconds", "32x30"),
        ("firesteel_api_requests_total", "0+100x30"),
        (r#"firesteel_api_errors_total{class="passing"}"#, "0+1x30"),
        (r#"firesteel_api_errors_total{class="conflict"}"#, "0+30x30"),
        ("firesteel_archive_oldest_wait_seconds", "35x30"),
        ("firesteel_archive_damaged_files", "0x30"),
        (r#"firesteel_archive_records_total{result="written"}"#, "0+9x30"),
        (r#"firesteel_archive_errors_total{work="upkeep"}"#, "0x20 1x10"),
        ("firesteel_blocked_jobs", "0x30"),
        ("firesteel_profiles_valid", "1x30"),
        (SUCCESS, "600x30"),
        (FAILURE, "300x30"),
        (DUE, "1500x30"),
        (STUCK, "_x25 1200x5"),
        (r#"firesteel_omitted_objects{of="schedules"}"#, "0x30"),
        ("firesteel_queue_depth", "5x30"),
        (r#"firesteel_time_to_driver_seconds_bucket{held="false",le="30"}"#, "0+9x30"),
        (r#"firesteel_time_to_driver_seconds_bucket{held="false",le="60"}"#, "0+9x30"),
        (r#"firesteel_time_to_driver_seconds_bucket{held="false",le="+Inf"}"#, "0+9x30"),
    ];
    let (rules, tested) = (chart_file("alerts.yaml"), troubles.iter().map(|(alert, _)| *alert));
    let shipped = items(&rules["groups"][0]["rules"]).iter().map(|rule| text(&rule["alert"]));
    assert_eq!(BTreeSet::from_iter(shipped.chain([""])), BTreeSet::from_iter(tested));
    let tests = troubles.map(|(alert, changed)| {
        let series = BTreeMap::from_iter(good_day.into_iter().chain(changed));
        let firing = (!alert.is_empty()).then(|| json!({"labels": format!("{{alertname=\"{alert}\"}}"), "value": 1}));
        json!({
            "interval": "1m",
            "input_series": Vec::from_iter(series.iter().map(|(series, values)| json!({"series": series, "values": values}))),
            "promql_expr_test": [{
                "expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#,
                "eval_time": "30m",
                "exp_samples": Vec::from_iter(firing),
            }],
        })
    });
    let (scratch, rules) = (Scratch::new().unwrap(), [project_file("charts/firesteel/files/alerts.yaml")]);
    let file = scratch.write("tests.yaml", json!({"rule_files": rules, "tests": tests}).to_string());
    stdout_of(promtool().args(["test", "rules"]).arg(file), "").unwrap();
}

#[test]
fn a_stalled_watch_fails_the_probe_and_shows_as_silence() {
    let scenario = scenario_without_operator().with_operator(&["--watch-timeout=1s", "--request-timeout=1s"]);
    scenario.proxy.intercept(|call| (call.resource() == "pods").then_some(Fault::Hang));
    until("the probe fails", || scenario.operator().probe("/healthz").filter(|(status, _)| *status == 503));
    assert!(scenario.operator().metric("firesteel_watch_silence_seconds") > Some(4.0));
}
