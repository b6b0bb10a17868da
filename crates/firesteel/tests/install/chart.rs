//! The chart and the plain manifest on a real API server. `node/chart.rs` runs their pods.

use firesteel_objects::json::items;
use firesteel_testbed::{ControlPlane, chart, stdout_of, until};
use serde_json::{Value, json};

use crate::common::{GOOD_RUN, control_plane, firesteel, kubeflow, project_file, scenario_with_rights, text};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn kinds_of(objects: &[Value], kind: &str) -> Vec<Value> {
    objects.iter().filter(|object| object["kind"] == kind).cloned().collect()
}

fn restricted_namespace(plane: &ControlPlane, name: &str) {
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    plane.kube.create("/api/v1/namespaces", &json!({"metadata": {"name": name, "labels": labels}}));
}

fn await_two_pods(plane: &ControlPlane, namespace: &str) {
    let pods = format!("/api/v1/namespaces/{namespace}/pods");
    until("both replicas are admitted", || (plane.kube.list(&pods).len() == 2).then_some(()));
}

#[test]
fn it_leaves_what_exists_alone_and_keeps_what_jobs_need() {
    let plane = ControlPlane::start(&stdout_of(firesteel().args(["crds", "--api=kubeflow"]), "").unwrap()).unwrap();
    let helm = |words: &str| {
        stdout_of(plane.helm().args(words.split(' ').map(|word| word.replace("CHART", chart::FOLDER))), "").unwrap()
    };
    let account = |namespace: &str| plane.kube.get(&format!("/api/v1/namespaces/{namespace}/serviceaccounts/spark"));
    let versions = |group: &str| {
        let of_group = plane.kube.list(CRDS).into_iter().filter(|crd| crd["spec"]["group"] == group);
        Vec::from_iter(of_group.map(|crd| crd["metadata"]["resourceVersion"].clone()))
    };
    restricted_namespace(&plane, "operator");
    plane.kube.create_namespace("tenant").unwrap();
    let before = (versions("sparkoperator.k8s.io"), account("tenant"));

    helm("install one CHART -n operator --set apis.apache=false,sparkAccounts.namespaces={operator,tenant}");
    await_two_pods(&plane, "operator");
    assert!(versions("spark.apache.org").is_empty());
    helm("upgrade one CHART -n operator --reuse-values --set apis.apache=true");
    assert!(helm("get manifest one -n operator").contains("name: sparkclusters.spark.apache.org"));
    helm("upgrade one CHART -n operator --reuse-values --set replicas=1");
    assert!(helm("get manifest one -n operator").contains("name: sparkclusters.spark.apache.org"));
    helm("uninstall one -n operator --no-hooks");
    assert_eq!((versions("spark.apache.org").len(), account("operator").is_some()), (2, true));
    assert_eq!((versions("sparkoperator.k8s.io"), account("tenant")), before);
    helm("install two CHART -n operator --set sparkAccounts.namespaces={tenant}");
    helm("install two CHART -n other --create-namespace --set sparkAccounts.namespaces={tenant}");

    // The plain manifest, beside it.
    restricted_namespace(&plane, "firesteel");
    stdout_of(plane.kubectl().args(["apply", "-f"]).arg(project_file("deploy/firesteel.yaml")), "").unwrap();
    stdout_of(plane.kubectl().args(["apply", "-f"]).arg(project_file("deploy/operator-role.yaml")), "").unwrap();
    await_two_pods(&plane, "firesteel");
}

#[test]
fn each_apis_own_rights_are_enough_for_all_its_kinds() {
    let scenario = scenario_with_rights(|own| json!({"namespaces": [own], "apis": {"kubeflow": false}}));
    let scenario = scenario.with_operator(&["--api=apache"]);
    let job = scenario.apply("job", json!({}));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
    scenario.apply_cluster("cluster", json!({"spec": crate::common::workers(1, 1, 2)})).reaches("RunningHealthy");
    assert_eq!(scenario.operator().metric("firesteel_api_errors_total{class=\"lasting\""), Some(0.0));

    let scenario = scenario_with_rights(|own| json!({"namespaces": [own], "apis": {"apache": false}}));
    let scenario = scenario.with_operator(&["--api=kubeflow"]);
    let job = scenario.apply_manifest(&kubeflow::application("job", json!({"driverPodDisruptionBudget": true})));
    job.running_driver(0).exit(0);
    job.ends_with_history(kubeflow::GOOD_RUN);
    let schedule = scenario.apply_manifest(&kubeflow::schedule("schedule", json!({"concurrencyPolicy": "Forbid"})));
    schedule.until("it has run", || schedule.status()["lastRunName"].as_str().map(drop));
    scenario.apply_manifest(&kubeflow::connect("connect", json!({}))).reaches("NotReady");
    assert_eq!(scenario.operator().metric("firesteel_api_errors_total{class=\"lasting\""), Some(0.0));
}

#[test]
fn listed_namespaces_need_no_cluster_role_and_no_role_reaches_secrets() {
    let listed = chart::render("home", &json!({"namespaces": ["a", "b"]})).unwrap();
    assert_eq!(kinds_of(&listed, "ClusterRole").len() + kinds_of(&listed, "ClusterRoleBinding").len(), 0);
    let everything = chart::render("home", &json!({"kueue": {"enabled": true}})).unwrap();
    assert_eq!(kinds_of(&everything, "CustomResourceDefinition").len(), 5);
    let rules =
        json!(Vec::from_iter(everything.iter().chain(&listed).flat_map(|object| items(&object["rules"])))).to_string();
    assert!(rules.contains("\"pods\"") && !rules.contains("secrets") && !rules.contains('*'), "{rules}");
}

#[test]
fn values_stay_as_they_are_written() {
    let awkward = "a: 'b' # {{ c }}\r\n\t--- \"é\" \\n\n\n";
    let settings = json!({
        "default-time-to-live-seconds": 2_592_000,
        "ingress-url-format": "{{$appName}}.example.com: #",
        "kube-scheduler-names": ["a", "b"],
        "strict-spark-conf": false,
    });
    let on = json!({"enabled": true});
    let metrics = json!({"podMonitor": on, "prometheusRule": on, "dashboard": on});
    let values = json!({"sparkConf": {"on": awkward}, "settings": settings, "namespaces": ["123"], "metrics": metrics});
    let objects = chart::render("home", &values).unwrap();
    assert!(objects.iter().any(|object| object["data"]["on"] == awkward));
    assert!(objects.iter().any(|object| object["metadata"]["namespace"] == "123"));
    let arguments = kinds_of(&objects, "Deployment")[0]["spec"]["template"]["spec"]["containers"][0]["args"].take();
    for wanted in ["live-seconds=2592000", "format={{$appName}}.example.com: #", "names=a,b", "strict-spark-conf=false"]
    {
        assert!(items(&arguments).iter().any(|argument| text(argument).ends_with(wanted)), "{wanted} in {arguments}");
    }
    assert!(
        text(&kinds_of(&objects, "PrometheusRule")[0]["spec"]["groups"][0]["rules"][0]["alert"])
            .starts_with("Firesteel")
    );
    assert!(
        objects.iter().any(|object| serde_json::from_str::<Value>(text(&object["data"]["firesteel.json"])).is_ok())
    );
}

#[test]
fn a_wrong_value_is_named() {
    for (values, complaint) in [
        (json!({"namespace": ["a"]}), "'namespace' not allowed"),
        (json!({"namespaces": "a,b"}), "/namespaces"),
        (json!({"controller": {"workers": 10}}), "'controller' not allowed"),
        (json!({"apis": {"apache": false, "kubeflow": false}}), "turn on apache, kubeflow or both"),
        (json!({"settings": {"kueue": true}}), "settings.kueue: the chart sets this flag"),
    ] {
        let error = chart::render("home", &values).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_uninstall_hook_is_accepted_when_the_operator_has_an_init_container_with_a_volume() {
    let init = json!({"name": "fetch", "image": "fetch", "volumeMounts": [{"name": "certs", "mountPath": "/certs"}]});
    let values = json!({"volumes": [{"name": "certs", "emptyDir": {}}], "podSpec": {"initContainers": [init]}});
    let objects = chart::render("default", &values).unwrap();
    for kind in ["Deployment", "Job"] {
        let object = kinds_of(&objects, kind).remove(0).to_string();
        stdout_of(control_plane().kubectl().args(["create", "--dry-run=server", "-f=-"]), &object).unwrap();
    }
}

#[test]
fn the_archive_reaches_the_operator_alone_with_its_secret_and_a_folder_needs_a_volume() {
    let archive = json!({"url": "s3://history/spark", "retention": "90d", "credentialsSecret": "keys"});
    let objects =
        chart::render("a", &json!({"archive": archive, "envFrom": [{"configMapRef": {"name": "own"}}]})).unwrap();
    let operator = &kinds_of(&objects, "Deployment")[0]["spec"]["template"]["spec"]["containers"][0];
    let flags = ["--archive=s3://history/spark", "--archive-retention=90d"];
    assert!(flags.iter().all(|flag| items(&operator["args"]).contains(&json!(flag))));
    assert_eq!(operator["envFrom"], json!([{"configMapRef": {"name": "own"}}, {"secretRef": {"name": "keys"}}]));
    assert_eq!(
        json!(objects).to_string().matches("secretRef").count()
            - json!(kinds_of(&objects, "CustomResourceDefinition")).to_string().matches("secretRef").count(),
        1
    );

    let in_folder = |mount: &str| {
        chart::render(
            "a",
            &json!({"archive": {"url": "/data/spark"}, "volumeMounts": [{"name": "a", "mountPath": mount}]}),
        )
    };
    assert!(in_folder("/data").is_ok() && format!("{:#}", in_folder("/dat").unwrap_err()).contains("mount a volume"));
}
