//! Real failures, each retried, with their job deleted in the end. The archive is a real S3 server. `sized` has the
//! failures that more memory cures.
//!
//! With `FIRESTEEL_RECORD_LOGS` set to a folder, the logs are saved there, as the inputs of `insight`'s tests.

use firesteel_testbed::{Application, S3, Scenario, merge};
use serde_json::{Value, json};

use crate::common::either::{APIS, Api, Retry, name_of};
use crate::common::user::User;
use crate::common::{binary, text};
use crate::{PATIENCE, config_map, with_node};

/// Each way to fail, with the cause that `why` must give, words that it must print and words of the log.
const WAYS: [(&str, &str, [&str; 2], &str); 3] = [
    ("python_error", "exception", ["raised at helper.py, line 3: KeyError", "Fix the code at helper.py"], "card-4111"),
    ("executor_limit", "out-of-memory", ["Executor 1 was killed", "its limit of 712 MiB"], "OOMKilled"),
    ("udf_error", "exception", ["raised on an executor, at helper.py, line 3", "KeyError: 0"], "PythonException"),
];

/// The Kubeflow API's job leaves out the last way, which differs only in its log.
fn ways(api: Api) -> &'static [(&'static str, &'static str, [&'static str; 2], &'static str)] {
    &WAYS[..WAYS.len() - usize::from(api == Api::Kubeflow)]
}

fn small(api: Api, name: &str, retries: usize, arguments: &[&str]) -> Value {
    let conf = json!({
        "spark.task.maxFailures": "1",
        "spark.ui.enabled": "false",
        "spark.driver.memory": "512m",
        "spark.executor.instances": "1",
        "spark.executor.memory": "512m",
        "spark.executor.memoryOverhead": "200m",
        "spark.kubernetes.driver.request.cores": "100m",
        "spark.kubernetes.executor.request.cores": "100m",
        // This node's emptyDir is in memory, and so counts against the pod's limit.
        "spark.kubernetes.executor.volumes.emptyDir.hoard.mount.path": "/hoard",
    });
    let mut manifest = api.manifest(name, Retry::Failure);
    merge(&mut manifest["spec"], json!({"sparkConf": conf}));
    let apache =
        json!({"driverArgs": arguments, "applicationTolerations": {"restartConfig": {"maxRestartAttempts": retries}}});
    api.with_spec(manifest, apache, json!({"arguments": arguments, "restartPolicy": {"onFailureRetries": retries}}))
}

fn failing_in_turn(api: Api) -> Value {
    let arguments = Vec::from_iter(ways(api).iter().map(|(way, ..)| *way));
    let attempt = json!({"fieldRef": {"fieldPath": "metadata.annotations['firesteel.dev/attempt']"}});
    let spark = json!({
        "name": "spark-kubernetes-driver",
        "env": [{"name": "ATTEMPT", "valueFrom": attempt}],
        "volumeMounts": [{"name": "code", "mountPath": "/code"}],
    });
    let pod = json!({"containers": [spark], "volumes": [{"name": "code", "configMap": {"name": "code"}}]});
    let apache = json!({"pyFiles": "local:///code/job.py", "mainClass": null, "jars": null});
    let kubeflow = json!({"type": "Python", "mainApplicationFile": "local:///code/job.py", "mainClass": null});
    api.with_spec(api.with_driver(small(api, "python", arguments.len(), &arguments), pod), apache, kubeflow)
}

fn delete(job: &Application) {
    job.delete("Background");
    job.drivers().iter().for_each(|driver| driver.await_gone());
}

#[test]
fn why_and_logs_are_right_for_every_attempt_of_jobs_that_are_gone() {
    with_node(|_, node| {
        let s3 = S3::start();
        let environment = [s3.environment(), vec![("FIRESTEEL_ARCHIVE", "s3://history".to_owned())]].concat();
        let mut scenario =
            Scenario::new(&node.control_plane, &binary()).with_environment(environment).with_operator(&[]);
        scenario.patience = PATIENCE;
        let code =
            json!({"job.py": include_str!("jobs/fails_in_turn.py"), "helper.py": include_str!("jobs/helper.py")});
        scenario.create(&config_map("code", code));
        let python = APIS.map(|api| scenario.apply_manifest(&failing_in_turn(api)));
        let jvm = APIS.map(|api| scenario.apply_manifest(&small(api, "jvm", 1, &["many"])));
        for (api, (python, jvm)) in APIS.into_iter().zip(python.iter().zip(&jvm)) {
            jvm.driver(1);
            delete(jvm.reaches(if api == Api::Apache { "ResourceReleased" } else { "FAILED" }));
            let last = python.driver(ways(api).len());
            python.until("the last attempt runs", || last.log().contains("begins").then_some(()));
            delete(python);
        }

        let (user, folder) = (User::of(&scenario), std::env::var("FIRESTEEL_RECORD_LOGS"));
        let check = |job: &Application, attempt: usize, (way, cause, words, logged): (&str, &str, [&str; 2], &str)| {
            let wanted = format!("{} --attempt {attempt}", name_of(job));
            let (why, log) = (user.learns(&wanted, cause, &words), user.ok(&format!("logs {wanted}")));
            folder
                .iter()
                .for_each(|folder| std::fs::write(format!("{folder}/{}.log", way.replace('_', "-")), &log).unwrap());
            assert_eq!(why.contains("Fix the code"), cause == "exception", "{why}");
            assert!(
                log.contains(logged) && (way == "jvm_exception" || log.contains(&format!("attempt {attempt} begins"))),
                "{log}"
            );
            let record = user.json(&format!("status {wanted}"))["record"].take();
            assert!(record["lacks"] == json!([]) && record["coreSeconds"].as_f64() > Some(0.0), "{record}");
            record
        };
        for (api, (python, jvm)) in APIS.into_iter().zip(python.iter().zip(&jvm)) {
            let records = Vec::from_iter(ways(api).iter().zip(1..).map(|(way, attempt)| check(python, attempt, *way)));
            check(python, records.len() + 1, ("deleted", "deleted", ["It was deleted", "from the archive"], "begins"));
            let words = ["raised at SparkPi.java, line 19", "NumberFormatException: For input string"];
            [1, 2]
                .into_iter()
                .for_each(|attempt| drop(check(jvm, attempt, ("jvm_exception", "exception", words, "SparkSubmit"))));
            let executor = text(&records[1]["failedExecutors"][0]["pod"]);
            assert!(user.ok(&format!("logs {} --attempt 2 -e {executor}", name_of(python))).contains("Running task"));
        }
    });
}
