//! The packaged chart and the built image, from install to uninstall.

use std::process::Command;

use firesteel_testbed::{Pod, Scenario, chart, merge, stdout_of, until_within};
use serde_json::{Value, json};

use crate::common::{binary, kubeflow, project_file, text};
use crate::shared_page::Surroundings;
use crate::specs::{assert_succeeds_printing, python_job};
use crate::{PATIENCE, on_node};

const HOME: &str = "firesteel";
const LOG_CONF: &str = "rootLogger.level=info\nrootLogger.appenderRef.out.ref=out\nappender.out.type=Console\n\
    appender.out.name=out\nappender.out.layout.type=PatternLayout\nappender.out.layout.pattern=site log: %m%n\n";

/// Its driver gets our finalizer, and never a core.
fn idle_driver(scenario: &Scenario) -> Pod {
    scenario.apply("idle", json!({"sparkConf": {"spark.kubernetes.node.selector.pool": "none"}})).driver(0)
}

#[test]
fn the_chart_runs_jobs_of_both_apis_and_its_page_through_an_upgrade_and_leaves_nothing_in_the_way() {
    on_node(|scenario| {
        scenario.kill_operator();
        let (plane, scratch) = (scenario.control_plane, scenario.scratch.path());
        let mut build = Command::new(project_file("scripts/build-image"));
        stdout_of(build.env("FIRESTEEL_BINARY", binary()).arg("firesteel").arg(scratch.join("image.tar")), "").unwrap();
        plane.load_image(&scratch.join("image.tar")).unwrap();
        let helm = |words: &[&str], values: &Value| {
            stdout_of(plane.helm().current_dir(scratch).args(words).args(["--namespace", HOME]), &values.to_string())
                .unwrap()
        };
        helm(&["package", chart::FOLDER], &Value::Null);
        let package = format!("firesteel-{}.tgz", env!("CARGO_PKG_VERSION"));
        let restricted = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        plane.kube.create("/api/v1/namespaces", &json!({"metadata": {"name": HOME, "labels": restricted}}));

        let dropped = Scenario::without_rights(plane, &binary());
        let hadoop =
            "<configuration><property><name>site.word</name><value>elephant</value></property></configuration>";
        let mut values = json!({
            "namespaces": [scenario.namespace, dropped.namespace],
            "sparkAccounts": {"names": ["runner"]},
            "sparkConf": {
                "spark-defaults.conf": "spark.site.word sesame\nspark.kubernetes.driver.request.cores 100m\nspark.kubernetes.executor.request.cores 100m",
                "log4j2.properties": LOG_CONF,
            },
            "hadoopConf": {"core-site.xml": hadoop},
        });
        let page = Surroundings::start(scenario, HOME);
        merge(&mut values, page.values());
        helm(&["install", "firesteel", &package, "--values=-", "--wait"], &values);
        let replicas = || {
            plane
                .kube
                .list(&format!("/api/v1/namespaces/{HOME}/pods?labelSelector=app.kubernetes.io/component%3Doperator"))
        };
        let first = replicas();
        assert_eq!(first.len(), 2);
        let exec = |namespace: &str, pod: &str, command: &[&str]| {
            stdout_of(plane.kubectl().args(["exec", "-n", namespace, pod, "--"]).args(command), "")
        };
        let run_inside = |command: &[&str]| exec(HOME, text(&first[0]["metadata"]["name"]), command);
        assert!(run_inside(&["firesteel", "--version"]).is_ok() && run_inside(&["/bin/sh", "-c", "true"]).is_err());

        let conf = json!({"spark.kubernetes.authenticate.driver.serviceAccountName": "runner"});
        let account = json!({"sparkConf": conf, "driverArgs": ["--db-password", "hunter2-hunter2"]});
        let job = scenario.apply("job", python_job(include_str!("jobs/waits_for_a_word.py"), &[], account));
        let (driver, left_behind) = (job.driver(0), idle_driver(&dropped));
        job.until("it has read the site's conf", || driver.log().contains("given sesame elephant spark").then_some(()));
        assert!(driver.log().contains("site log: ") && driver.log().contains("it logs in with hunter2-hunter2"));

        let pi = scenario.apply_manifest(&kubeflow::application("pi", json!({"driver": {"serviceAccount": "runner"}})));
        pi.driver(0);
        (values["namespaces"], values["settings"]) = (json!([scenario.namespace]), json!({"log-level": "debug"}));
        helm(&["upgrade", "firesteel", &package, "--values=-", "--wait"], &values);
        let is_new = |pod: &Value| first.iter().all(|old| old["metadata"]["uid"] != pod["metadata"]["uid"]);
        until_within(PATIENCE, "the replicas are new", || replicas().iter().all(is_new).then_some(()));
        assert!(left_behind.current().unwrap()["metadata"]["finalizers"].is_null());
        assert!(driver.current().unwrap()["metadata"]["finalizers"].is_array());

        let browser = page.visit(&format!("/job/apache/application/{}/job", scenario.namespace));
        browser.await_text("[role=log]", |log| log.contains("given sesame"));
        browser.enter("[type=search]", "logs in with");
        browser.await_text("[aria-label='Log section']", |text| text.contains("1 of 1"));
        let log = browser.evaluate("document.querySelector('[role=log]').textContent");
        assert!(text(&log).contains("it logs in with [redacted]") && !text(&log).contains("hunter2"), "{log}");
        browser.assert_readable("real-running");
        exec(&scenario.namespace, driver.name(), &["touch", "/tmp/go"]).unwrap();
        assert_succeeds_printing(&job, "the sum is 45");
        assert!(pi.reaches("COMPLETED").driver(0).log().contains("Pi is roughly 3.1") && job.drivers().len() == 1);

        let idle = idle_driver(scenario);
        pi.delete("Background");
        pi.driver(0).await_gone();
        browser.click("nav a");
        browser.enter("[aria-label=Period]", "1d");
        browser.click(&format!(".jobs a[href$='{}']", pi.uid));
        browser.await_text("main", |text| {
            ["Succeeded", "Deleted", "Pi is roughly 3.1"].iter().all(|it| text.contains(it))
        });
        browser.assert_readable("real-deleted");
        browser.click(".title a");
        browser.enter("[aria-label=Period]", "");
        browser.await_text(".jobs", |text| text.contains("The driver cannot start: no node fits (0/1 nodes"));
        drop(browser);

        helm(&["uninstall", "firesteel", "--wait"], &Value::Null);
        idle.delete().await_gone();
        for namespace in [HOME, &dropped.namespace].map(|name| format!("/api/v1/namespaces/{name}")) {
            plane.kube.delete(&namespace);
            until_within(PATIENCE, "the namespace is gone", || plane.kube.get(&namespace).is_none().then_some(()));
        }
    });
}
