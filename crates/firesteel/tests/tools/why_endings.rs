//! `why`, of jobs that have ended or are losing executors.

use firesteel_testbed::{Fault, LogServer};
use serde_json::json;

use crate::common::user::User;
use crate::common::{kubeflow, scenario, scenario_without_operator};
use crate::{of_each_api, plain_jobs, retained};

const REFUSAL: &str = r#"26/01/02 03:04:04 WARN Allocator: pods "a-exec-1" is forbidden: exceeded quota: tight"#;
const TRACE: &str = "26/01/02 03:04:05 WARN Retried: an earlier, harmless one
java.io.IOException: harmless
Exception in thread \"main\" org.apache.spark.SparkException: Job aborted
\tat org.example.Main.main(Main.scala:7)
Caused by: java.sql.SQLException: login with hunter2-hunter2 failed
\t... 12 more
Caused by: java.net.ConnectException: db:5432 refused \x1b[31m
26/01/02 03:04:06 WARN ShutdownHookManager: a hook failed
java.lang.IllegalStateException: already stopped";

#[test]
fn an_exception_is_shown_with_its_last_cause_and_without_secrets_or_escapes() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for (name, job) in of_each_api(&scenario, retained(), json!({})) {
        let driver = job.driver(0);
        node.write(node.host(&driver), TRACE);
        node.exit(&driver, 1);
        let text = user.learns(
            name,
            "exception",
            &["Main.scala, line 7: java.net.ConnectException: db:5432 refused", "Job aborted"],
        );
        assert!(!text.contains(['\x1b']) && !text.contains("harmless") && !text.contains("already stopped"), "{text}");
    }
    let secret = json!({"driver": {"env": [{"name": "DB_PASSWORD", "value": "hunter2-hunter2"}]}});
    let driver = scenario.apply_manifest(&kubeflow::application("secret", secret)).driver(0);
    node.write(node.host(&driver), TRACE.split("\n\t... 12").next().unwrap());
    node.exit(&driver, 1);
    assert!(!user.learns("secret", "exception", &["login with [redacted] failed"]).contains("hunter2"));
}

#[test]
fn a_missing_python_module_or_script_is_traced_to_the_field_that_names_it() {
    const NO_MODULE: &str = "Traceback (most recent call last):\n  File \"main.py\", line 1, in <module>\n\
                             ModuleNotFoundError: No module named 'helper'";
    const NO_SCRIPT: &str = "python3: can't open file '/code/main.py': [Errno 2] No such file or directory";
    let after_a_subprocess = format!("{NO_SCRIPT}\n{NO_MODULE}");
    for (log, code, cause, fields) in [
        (&*after_a_subprocess, 1, "exception", ["spec.pyFiles", "spec.deps.pyFiles"]),
        (NO_MODULE, 1, "exception", ["spec.pyFiles", "spec.deps.pyFiles"]),
        (NO_SCRIPT, 2, "invalid-spec", ["spec.pyFiles", "spec.mainApplicationFile"]),
    ] {
        let scenario = scenario();
        let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
        for ((name, job), field) in of_each_api(&scenario, retained(), json!({})).into_iter().zip(fields) {
            let driver = job.driver(0);
            node.write(node.host(&driver), log);
            node.exit(&driver, code);
            user.learns(name, cause, &[field]);
        }
    }
}

#[test]
fn a_driver_or_executors_killed_for_memory_are_told_which_setting_to_raise() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for ((name, job), prefix) in plain_jobs(&scenario).iter().zip(["spark", "spec"]) {
        let driver = job.running_driver(0);
        let executor = driver.add_executor_with(1, json!({"limits": {"memory": "896Mi"}}));
        executor.exit(137);
        job.says("Failed executors: 1");
        executor.delete();
        user.learns(
            name,
            "out-of-memory",
            &["Executor 1 was killed", "limit of 896 MiB", &format!("{prefix}.executor.memoryOverhead")],
        );
        driver.exit(137);
        job.reaches(if *name == "apache" { "ResourceReleased" } else { "FAILED" });
        user.learns(
            name,
            "out-of-memory",
            &["The driver was killed", "OOMKilled", &format!("{prefix}.driver.memoryOverhead")],
        );
    }
}

#[test]
fn what_befell_executors_is_read_from_the_log_and_not_blamed_on_the_driver() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let [(_, apache), (_, kubeflow)] = plain_jobs(&scenario);
    let evicted =
        "exited with exit code 137(SIGKILL, possible container OOM).\nThe API gave the following brief reason: Evicted";
    node.write(node.host(&apache.driver(0)).run(), evicted);
    assert!(!user.learns("apache", "evicted", &["Executors were evicted"]).contains("memory"));
    let log = r#"Traceback (most recent call last):
  File "job.py", line 1
py4j.protocol.Py4JJavaError: An error occurred while calling o42.count.
: org.apache.spark.SparkException: Job aborted due to stage failure
	at org.apache.spark.scheduler.DAGScheduler.abortStage(DAGScheduler.scala:1)
Caused by: java.lang.OutOfMemoryError: Java heap space
26/01/02 03:04:06 WARN configmaps is forbidden: User "system:serviceaccount:a:b" cannot deletecollection them"#;
    node.write(node.host(&kubeflow.driver(0)), log);
    node.exit(&kubeflow.driver(0), 1);
    user.learns("kubeflow", "out-of-memory", &["An executor ran out of heap", "spec.executor.memory"]);
}

#[test]
fn an_eviction_is_shown_with_the_kubelets_reason() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for (name, job) in plain_jobs(&scenario) {
        let status =
            json!({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."});
        job.running_driver(0).set_status(status);
        job.reaches(if name == "apache" { "ResourceReleased" } else { "FAILED" });
        user.learns(name, "evicted", &["low on resource: memory", "firesteel.dev/disruption-retries"]);
    }
}

#[test]
fn a_driver_that_may_not_create_pods_is_found_by_its_log_or_by_asking() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let no_account = json!({"sparkConf": {"spark.kubernetes.authenticate.driver.serviceAccountName": null}});
    let [(_, apache), (_, kubeflow)] =
        of_each_api(&scenario, no_account, json!({"driver": {"serviceAccount": "default"}}));
    let denial =
        r#"pods "a" is forbidden: User "system:serviceaccount:n:default" cannot get resource "pods" in API group """#;
    node.write(node.host(&kubeflow.driver(0)), denial);
    node.exit(&kubeflow.driver(0), 1);
    user.learns("kubeflow", "driver-forbidden", &["may not create pods", denial, "spec.driver.serviceAccount"]);
    node.write(node.host(&apache.driver(0)).run(), "");
    user.proxy.fail("GET", "pods/log", Fault::Status(403));
    user.learns(
        "apache",
        "driver-forbidden",
        &["the service account default may not create pods", "driver.serviceAccountName"],
    );
    node.write(&apache.driver(0), denial);
    node.exit(&apache.driver(0), 1);
    apache.reaches("ResourceReleased");
    user.learns("apache", "driver-forbidden", &["its service account lacks the rights"]);
}

#[test]
fn the_default_account_is_not_blamed_once_the_driver_is_gone_since_the_sites_defaults_may_have_named_another() {
    let scenario = scenario_without_operator();
    let conf = scenario
        .scratch
        .write("conf/spark-defaults.conf", "spark.kubernetes.authenticate.driver.serviceAccountName spark");
    let scenario = scenario.with_operator(&["--spark-conf-dir", &conf.parent().unwrap().to_string_lossy()]);
    let job =
        scenario.apply("job", json!({"sparkConf": {"spark.kubernetes.authenticate.driver.serviceAccountName": null}}));
    job.running_driver(0).exit(1);
    job.reaches("ResourceReleased");
    assert!(!User::of(&scenario).learns("job", "unknown", &[]).contains("account"));
}

#[test]
fn a_failure_whose_log_is_gone_is_called_unknown_with_the_way_to_keep_the_next() {
    let scenario = scenario();
    let (user, job) = (User::of(&scenario), scenario.apply("job", json!({})));
    job.running_driver(0).exit(1);
    job.reaches("ResourceReleased");
    user.learns("job", "unknown", &["the cause is not known", "exit code 1", "resourceRetainPolicy"]);
    user.is_refused("logs job", "resourceRetainPolicy");
}

#[test]
fn an_invalid_spec_a_deadline_a_deleted_driver_and_a_failed_init_container_are_each_called_that() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for (name, _) in of_each_api(
        &scenario,
        json!({"sparkConf": {"spark.driver.memory": "lots"}}),
        json!({"driver": {"memory": "lots"}}),
    ) {
        user.learns(name, "invalid-spec", &["driver.memory", "lots"]);
    }
    scenario.apply_manifest(&kubeflow::schedule("nightly", json!({"schedule": "at dusk"})));
    user.learns("nightly", "invalid-spec", &["spec.schedule"]);
    scenario
        .apply_with("slow", json!({"metadata": {"annotations": {"firesteel.dev/run-deadline": "1s"}}}))
        .reaches("ResourceReleased");
    user.learns("slow", "deadline", &["firesteel.dev/run-deadline"]);
    let deleted = scenario.apply("deleted", json!({}));
    deleted.running_driver(0).force_delete();
    deleted.reaches("ResourceReleased");
    user.learns("deleted", "driver-deleted", &["deleted while it ran"]);
    let init = json!({"driver": {"initContainers": [{"name": "fetch", "image": "fetch"}]}});
    let failed = firesteel_testbed::Container::Exited(2).status("fetch");
    scenario
        .apply_manifest(&kubeflow::application("init", init))
        .driver(0)
        .set_status(json!({"phase": "Failed", "initContainerStatuses": [failed]}));
    user.learns("init", "init-container", &["fetch ended with exit code 2"]);
}

#[test]
fn a_driver_that_is_deleted_gracefully_is_called_that_whatever_spark_says_as_it_stops() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for (name, job) in plain_jobs(&scenario) {
        let driver = job.driver(0);
        node.write(node.host(&driver).run(), &format!("{REFUSAL}\n{TRACE}"));
        driver.delete();
        job.says(r#""stop":"deleted""#);
        node.exit(&driver, 143);
        job.says("The driver was deleted");
        assert!(!user.ok(&format!("why {name}")).contains("exception"));
        driver.force_delete();
        driver.await_gone();
        user.learns(name, "driver-deleted", &["deleted while it ran"]);
    }
}

#[test]
fn trouble_that_the_job_got_over_is_not_given_as_the_cause() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let running = |name: &str, log: &str| {
        let driver = scenario.apply_manifest(&kubeflow::application(name, json!({}))).driver(0);
        node.write(node.host(&driver).run(), log);
        driver
    };
    let refused = running("refused", REFUSAL);
    user.learns("refused", "quota", &["Executors could not be created"]);
    node.write(&refused, "26/01/02 03:04:05 INFO KubernetesDriverEndpoint: Registered executor (10.0.0.1:1) with ID 1");
    user.learns("refused", "running", &[]);
    node.write(&refused, TRACE);
    node.exit(&refused, 1);
    assert!(!user.learns("refused", "exception", &[]).contains("quota"));

    let retried = "java.io.IOException: harmless\n26/01/02 03:04:05 INFO Job: the next try worked";
    node.exit(&running("exits", retried), 1);
    user.learns("exits", "unknown", &["not known for sure", "IOException: harmless"]);
    node.exit(&running("killed", &format!("{REFUSAL}\n{retried}")), 137);
    assert!(!user.learns("killed", "out-of-memory", &["The driver was killed"]).contains("harmless"));
}

#[test]
fn an_init_container_that_is_killed_for_memory_is_not_taken_for_spark() {
    let scenario = scenario();
    let init = json!({"driver": {"initContainers": [{"name": "fetch", "image": "fetch"}]}});
    let killed = firesteel_testbed::Container::Exited(137).status("fetch");
    let job = scenario.apply_manifest(&kubeflow::application("job", init));
    job.driver(0).set_status(json!({"phase": "Failed", "initContainerStatuses": [killed]}));
    assert!(!User::of(&scenario).learns("job", "init-container", &["OOMKilled"]).contains("memoryOverhead"));
}
