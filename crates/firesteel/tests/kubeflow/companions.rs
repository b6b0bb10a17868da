//! The Services, Ingresses, budgets and gangs that come with a driver, and what a tenant may not ask for.

use firesteel_testbed::{Fault, Scenario};
use serde_json::{Value, json};

use crate::apply;
use crate::common::{scenario, scenario_without_operator, text};

fn route(scenario: &Scenario, name: &str) -> Value {
    let ingress = scenario.get(&format!("ingresses/{name}")).unwrap();
    let rule = &ingress["spec"]["rules"][0];
    json!([
        rule["host"],
        rule["http"]["paths"][0]["path"],
        ingress["metadata"]["annotations"]["nginx.ingress.kubernetes.io/rewrite-target"]
    ])
}

fn properties(scenario: &Scenario) -> String {
    scenario.list("configmaps").iter().map(|map| text(&map["data"]["spark.properties"])).collect()
}

#[test]
fn the_ui_works_under_a_path_and_only_nginx_gets_its_syntax() {
    for (class, path, rewrite) in [("nginx", "/ui/job(/|$)(.*)", json!("/$2")), ("traefik", "/ui/job", Value::Null)] {
        let flags = [
            "--ingress-url-format=spark.example.com/ui/{{ $appName }}",
            "--ingress-class-name",
            class,
            r#"--ingress-tls=[{"secretName": "all"}]"#,
        ];
        let scenario = scenario_without_operator().with_operator(&flags);
        let job = apply(&scenario, "job", json!({"sparkConf": {"spark.ui.proxyRedirectUri": "/own"}}));
        let info = job.reaches("SUBMITTED").status()["driverInfo"].take();
        assert_eq!(
            [&info["webUIIngressName"], &info["webUIIngressAddress"]],
            ["job-ui-ingress", "http://spark.example.com/ui/job"]
        );
        assert_eq!(route(&scenario, "job-ui-ingress"), json!(["spark.example.com", path, rewrite]));
        assert_eq!(scenario.get("ingresses/job-ui-ingress").unwrap()["spec"]["tls"][0]["secretName"], "all");
        assert!(properties(&scenario).contains("spark.ui.proxyBase=/ui/job\nspark.ui.proxyRedirectUri=/own"));
    }
}

#[test]
fn everything_but_the_driver_goes_when_the_run_ends() {
    let scenario = scenario_without_operator().with_operator(&["--ingress-url-format={{$appId}}.example.com"]);
    let job = apply(
        &scenario,
        "job",
        json!({
            "driverPodDisruptionBudget": true,
            "sparkConf": {"spark.ui.port": "4045"},
            "sparkUIOptions": {"serviceLabels": {"a": "b"}},
            "driverIngressOptions": [{"servicePort": 8888, "servicePortName": "", "ingressURLFormat": "notebook.example.com"}],
            "monitoring": {"exposeDriverMetrics": true, "exposeExecutorMetrics": false, "prometheus": {"jmxExporterJar": "/jmx.jar"}},
        }),
    );
    let driver = job.running_driver(0);
    for name in [
        "ingresses/job-ing-8888",
        "services/job-driver-8888",
        "poddisruptionbudgets/job-driver",
        "configmaps/job-prom-conf",
    ] {
        assert!(job.owned().contains(&name.to_owned()), "{name}");
    }
    let service = scenario.get("services/job-ui-svc").unwrap();
    assert_eq!([&service["spec"]["ports"][0]["port"], &service["spec"]["ports"][0]["targetPort"]], [4045, 4045]);
    let labels = ["a", "sparkoperator.k8s.io/app-name", "sparkoperator.k8s.io/created-by-spark-operator"];
    assert_eq!(labels.map(|label| text(&service["metadata"]["labels"][label])), ["b", "job", "true"]);
    assert_eq!(
        route(&scenario, "job-ui-ingress")[0],
        format!("{}.example.com", text(&job.status()["sparkApplicationId"]))
    );
    driver.exit(0);
    assert_eq!(job.reaches("COMPLETED").owned(), ["pods/job-driver"]);
}

#[test]
fn a_refused_ingress_or_a_taken_name_warns_and_the_job_runs() {
    let scenario = scenario_without_operator().with_operator(&["--ingress-url-format=Not A Host"]);
    let taken = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "job-ui-svc"}, "spec": {"ports": [{"port": 80}]}});
    scenario.create(&taken);
    let job = apply(&scenario, "job", json!({}));
    job.running_driver(0);
    let message = job.event("CompanionRefused")["message"].take();
    assert!(
        text(&message).contains("Service job-ui-svc") && text(&message).contains("Ingress job-ui-ingress"),
        "{message}"
    );
    assert_eq!(job.status()["driverInfo"], json!({"podName": "job-driver"}));
}

#[test]
fn a_pod_group_comes_before_the_driver_and_goes_with_its_run() {
    let scenario = scenario();
    for (scheduler, group, name) in [
        ("volcano", "volcano.sh/v1beta1", "spark-volcano-pg"),
        ("kube-scheduler", "x-k8s.io/v1alpha1", "kube-scheduler-pg"),
    ] {
        let job =
            apply(&scenario, scheduler, json!({"batchScheduler": scheduler, "executor": {"instances": 2, "cores": 2}}));
        let driver = job.driver(0);
        let path = format!("/apis/scheduling.{group}/namespaces/{}/podgroups/{name}", scenario.namespace);
        assert_eq!(
            scenario.kube.get(&path).unwrap()["spec"],
            json!({"minMember": 1, "minResources": {"cpu": "5", "memory": "4224Mi"}})
        );
        assert_eq!(driver.object["spec"]["schedulerName"], scheduler);
        driver.exit(0);
        job.reaches("COMPLETED");
        assert_eq!(scenario.kube.get(&path), None);
    }
}

#[test]
fn a_missing_pod_group_crd_warns_and_the_driver_comes_all_the_same() {
    let scenario = scenario();
    scenario.proxy.intercept(|call| (call.resource() == "podgroups").then_some(Fault::Status(404)));
    let job = apply(&scenario, "job", json!({"batchScheduler": "volcano"}));
    job.running_driver(0).exit(0);
    assert!(text(&job.reaches("COMPLETED").event("CompanionRefused")["message"]).contains("install its CRD"));
}

#[test]
fn a_tenant_cannot_name_another_namespace_master_or_file_and_its_secrets_stay_out_of_messages() {
    const CANARY: &str = "canary-9d41c";
    let scenario = scenario_without_operator().with_operator(&["--log-level=trace"]);
    let file = scenario.scratch.write("canary", format!("metadata: {{labels: {{a: {CANARY}}}}}"));
    let conf = json!({
        "spark.kubernetes.namespace": "kube-system",
        "spark.master": "k8s://http://127.0.0.1:1",
        "spark.kubernetes.authenticate.driver.oauthTokenFile": file,
    });
    let job = apply(&scenario, "job", json!({"sparkConf": conf}));
    let made = job.driver(0).object.to_string() + &properties(&scenario);
    assert!(!made.contains(CANARY) && !made.contains("kube-system") && !made.contains("127.0.0.1"), "{made}");
    assert!(text(&job.event("SpecWarning")["message"]).contains("spark.master"));

    let job = apply(&scenario, "file", json!({"sparkConf": {"spark.kubernetes.driver.podTemplateFile": file}}));
    assert!(!job.says("opens no file").status().to_string().contains(CANARY));

    // The API server repeats a value that it refuses.
    let secret = json!({"arguments": [CANARY], "driver": {"env": [{"name": "PASSWORD", "value": CANARY}], "dnsConfig": {"nameservers": [CANARY]}}});
    let job = apply(&scenario, "refused", secret);
    job.says("[redacted]").event("SparkApplicationFailed");
    let seen =
        [job.status().to_string(), Value::from(job.events()).to_string(), scenario.operator().process.log()].concat();
    assert!(!seen.contains(CANARY), "{seen}");
}
