//! Jobs that the operator runs.

use firesteel_objects::yaml;
use firesteel_testbed::{Browser, Pod, stdout_of, upstream_fixture};
use serde_json::{Value, json};

use crate::common::user::User;
use crate::common::visit::{Visit, fetch};
use crate::common::{GOOD_RUN, STARTS, text};
use crate::on_node;
use crate::specs::{RETAINED, assert_succeeds_printing, executors, python_job, small_job};

#[test]
fn upstreams_pi_examples_run_unchanged() {
    let Some(folder) = upstream_fixture("apache/examples") else { return };
    for file in ["pi.yaml", "pi-python.yaml"] {
        on_node(|scenario| {
            let manifest = yaml::documents(&std::fs::read_to_string(folder.join(file)).unwrap()).unwrap().remove(0);
            let job = scenario.apply_manifest(&manifest);
            job.entry("Succeeded");
            let history =
                job.until("it has ended", || Some(job.history()).filter(|history| !history.ends_with("Succeeded")));
            assert!(history == GOOD_RUN || history == GOOD_RUN.replace("ResourceReleased", RETAINED), "{history}");
        });
    }
}

#[test]
fn a_job_that_raises_an_exception_fails_and_its_restart_succeeds() {
    on_node(|scenario| {
        let script = include_str!("jobs/fails_once.py");
        let config = json!({"restartPolicy": "OnFailure", "restartBackoffMillis": 100});
        let restart = json!({"resourceRetainPolicy": null, "restartConfig": config});
        let job = scenario.apply("retried", python_job(script, &[], json!({"applicationTolerations": restart})));
        job.ends_with_history(&format!(
            "Submitted {STARTS} Failed ScheduledToRestart {STARTS} Succeeded ResourceReleased"
        ));
        assert!(text(&job.entry("Failed")["message"]).contains("exit code 1 (Error)"));
        assert_eq!((job.drivers().len(), job.owned()), (2, vec![]));
    });
}

#[test]
fn a_missing_secret_is_named_until_it_comes_and_a_sidecar_that_outlives_spark_is_stopped() {
    on_node(|scenario| {
        let sidecar =
            json!({"name": "sidecar", "image": "apache/spark:4.2.0", "args": ["tini", "--", "sleep", "infinity"]});
        let annotations = json!({"firesteel.dev/sidecar-grace-period": "2s"});
        let conf = json!({"spark.kubernetes.driver.secrets.keys": "/keys"});
        let spec = python_job("print('all done')", &[sidecar], json!({"sparkConf": conf}));
        let job = scenario.apply_with("sidecar", json!({"metadata": {"annotations": annotations}, "spec": spec}));
        job.says(r#"secret "keys" not found"#);
        scenario.create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}}));
        job.reaches(RETAINED);
        let is_stopped = |pod: &Value| {
            pod["status"]["containerStatuses"]
                .as_array()
                .unwrap()
                .iter()
                .all(|one| one["state"]["terminated"].is_object())
        };
        job.driver(0).await_that("the sidecar has stopped", is_stopped);
        assert_succeeds_printing(&job, "all done");
    });
}

#[test]
fn dynamic_allocation_adds_executors_and_takes_them_away() {
    on_node(|scenario| {
        let script = include_str!("jobs/grows_and_shrinks.py");
        let conf = json!({
            "spark.executor.instances": null,
            "spark.dynamicAllocation.enabled": "true",
            "spark.dynamicAllocation.maxExecutors": "2",
            "spark.dynamicAllocation.executorIdleTimeout": "2s",
        });
        let thresholds = json!({"instanceConfig": {"initExecutors": 2}});
        let job = scenario.apply(
            "dynamic",
            python_job(script, &[], json!({"sparkConf": conf, "applicationTolerations": thresholds})),
        );
        assert_eq!(job.entry("RunningHealthy")["message"], "Ready executors: 2 of 2.");
        assert_succeeds_printing(&job, "grew and shrank");
    });
}

/// The table of executors is drawn by scripts, from the REST API, so it shows only if every kind of link works.
fn assert_ui_works_in_a_browser(address: &str) {
    let browser = Browser::start();
    browser.open(address);
    browser.await_text("body", |text| text.contains("Spark Jobs"));
    browser.evaluate(r#"document.querySelector('a[href="/team/templates/executors/"]').click()"#);
    browser.await_text("#active-executors-table", |text| text.contains("driver") && text.contains("Active"));
    assert!(fetch(address, "/api/v1/applications").contains(r#""completed" : false"#));
}

#[test]
fn both_templates_a_secret_and_a_volume_reach_the_driver_and_its_executor_and_open_reaches_its_ui() {
    let script = include_str!("jobs/looks_around.py");
    for version in ["3.5.10", "4.2.0"] {
        on_node(|scenario| {
            let secret = json!({"metadata": {"name": "word"}, "stringData": {"word": "sesame"}});
            scenario.kube.create(&scenario.path("secrets"), &secret);
            let mut spec = python_job(
                script,
                &[],
                json!({"runtimeVersions": {"sparkVersion": version}, "sparkConf": {"spark.odd": "a=b\\c\n#é😀"}}),
            );
            spec["driverSpec"]["podTemplateSpec"]["spec"]["containers"][0]["env"] =
                json!([{"name": "ROLE", "value": "driver"}]);
            let container = json!({"name": "worker", "env": [{"name": "ROLE", "value": "executor"}]});
            let template = json!({"metadata": {"labels": {"from": "template"}}, "spec": {"containers": [container]}});
            spec["executorSpec"] = json!({"podTemplateSpec": template});
            for role in ["driver", "executor"] {
                spec["sparkConf"][format!("spark.kubernetes.{role}.secrets.word")] = json!("/secret");
                spec["sparkConf"][format!("spark.kubernetes.{role}.volumes.emptyDir.scratch.mount.path")] =
                    json!("/scratch");
            }
            spec["sparkConf"]["spark.ui.port"] = json!("4055");
            spec["sparkConf"]["spark.ui.proxyBase"] = json!("/team/templates");
            spec["sparkConf"]["spark.ui.proxyRedirectUri"] = json!("https://spark.example");
            let (job, _user) = (scenario.apply("templates", spec), User::of(scenario));
            let mut visit = Visit::start(scenario, "user", "templates");
            let address = visit.address();
            job.until("it has done its work", || job.driver(0).log().contains("executor sesame").then_some(()));
            assert_ui_works_in_a_browser(&address);
            let mut touch = scenario.control_plane.kubectl();
            touch.args(["exec", "-n", &scenario.namespace, job.driver(0).name(), "--", "touch", "/tmp/go"]);
            stdout_of(&mut touch, "").unwrap();
            visit.exits(0, "has ended (Succeeded)");
            assert_succeeds_printing(&job, r"driver sesame | executor sesame | 'a=b\\c\n#\xe9\U0001f600'");
            assert_eq!(executors(scenario)[0]["metadata"]["labels"]["from"], "template");
        });
    }
}

#[test]
fn a_main_file_and_a_package_come_from_a_server_in_the_cluster() {
    on_node(|scenario| {
        let script = include_str!("jobs/uses_a_package.py");
        let pom = "<project><modelVersion>4.0.0</modelVersion>\
            <groupId>test</groupId><artifactId>greeting</artifactId><version>1</version></project>";
        scenario.create(&crate::config_map(
            "served",
            json!({"job.py": script, "pom": pom, "greeting.py": "TEXT = 'hello from the package'"}),
        ));
        let serve = "mkdir -p test/greeting/1 && cp /in/job.py /in/greeting.py . && cp /in/pom test/greeting/1/greeting-1.pom \
            && python3 -m zipfile -c test/greeting/1/greeting-1.jar greeting.py && exec python3 -m http.server 8000";
        let container = json!({
            "name": "server",
            "image": "apache/spark:4.2.0",
            "args": ["sh", "-c", serve],
            "volumeMounts": [{"name": "in", "mountPath": "/in"}],
            "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 1},
        });
        let pod = json!({"containers": [container], "volumes": [{"name": "in", "configMap": {"name": "served"}}]});
        let server = Pod::new(
            &scenario.kube,
            scenario.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "server"}, "spec": pod})),
        );
        let ready =
            server.await_that("the server is ready", |pod| pod["status"]["containerStatuses"][0]["ready"] == true);
        let url = format!("http://{}:8000", text(&ready["status"]["podIP"]));

        let resolver = format!(r#"<ibiblio name="own" m2compatible="true" root="{url}"/>"#);
        let settings =
            format!(r#"<ivysettings><settings defaultResolver="own"/><resolvers>{resolver}</resolvers></ivysettings>"#);
        scenario.create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "ivy"}, "stringData": {"ivy.xml": settings}}));
        let conf = json!({
            "spark.jars.packages": "test:greeting:1",
            "spark.jars.ivySettings": "/ivy/ivy.xml",
            "spark.kubernetes.driver.secrets.ivy": "/ivy",
            "spark.driver.memory": "700",
        });
        let mut spec = small_job("4.2.0", json!({"pyFiles": format!("{url}/job.py"), "sparkConf": conf}));
        (spec["mainClass"], spec["jars"]) = (Value::Null, Value::Null);
        assert_succeeds_printing(&scenario.apply("fetches", spec), "hello from the package");
    });
}
