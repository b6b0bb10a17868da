//! The small jobs that these tests run.

use firesteel_testbed::{Application, Scenario, merge};
use serde_json::{Value, json};

pub const RETAINED: &str = "TerminatedWithoutReleaseResources";

/// One small executor, and a driver that is kept for its log.
pub fn small_job(version: &str, more: Value) -> Value {
    let mut spec = json!({
        "runtimeVersions": {"sparkVersion": version},
        "applicationTolerations": {"resourceRetainPolicy": "Always"},
        "sparkConf": {
            "spark.executor.instances": "1",
            "spark.kubernetes.driver.request.cores": "100m",
            "spark.kubernetes.executor.request.cores": "100m",
        },
    });
    merge(&mut spec, more);
    spec
}

/// Runs `script` in a driver whose template also has `sidecars`.
pub fn python_job(script: &str, sidecars: &[Value], more: Value) -> Value {
    let spark = json!({"name": "spark", "volumeMounts": [{"name": "code", "mountPath": "/code"}]});
    let containers = [&[spark], sidecars].concat();
    let pod = json!({"containers": containers, "volumes": [{"name": "code", "configMap": {"name": "code"}}]});
    let mut spec = small_job(
        "4.2.0",
        json!({
            "pyFiles": "local:///code/job.py",
            "configMapSpecs": [{"name": "code", "data": {"job.py": script}}],
            "driverSpec": {"podTemplateSpec": {"spec": pod}},
        }),
    );
    merge(&mut spec, more);
    (spec["mainClass"], spec["jars"]) = (Value::Null, Value::Null);
    spec
}

#[track_caller]
pub fn assert_succeeds_printing(job: &Application, words: &str) {
    job.reaches(RETAINED);
    let log = job.driver(0).log();
    assert!(
        job.history().ends_with(&format!("Succeeded {RETAINED}")) && log.contains(words),
        "{}\n{log}",
        job.history()
    );
}

pub fn executors(scenario: &Scenario) -> Vec<Value> {
    scenario.list("pods?labelSelector=spark-role%3Dexecutor")
}
