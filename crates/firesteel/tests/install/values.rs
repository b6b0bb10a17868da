//! `firesteel migrate-values`, judged by the chart and by the operator that it would start.

use firesteel_objects::json::items;
use firesteel_objects::yaml;
use firesteel_testbed::{Scratch, chart, merge, stdout_of};
use serde_json::{Value, json};

use crate::common::{firesteel, text};

const OF_KUBEFLOW: &str = "
nameOverride: so
controller:
  replicas: 3
  workers: 50
  defaultServiceAccount: etl
  logEncoder: console
  defaultTimeToLiveSeconds: 60
  featureGates: [{name: PartialRestart, enabled: true}]
  uiIngress: {enable: true, urlFormat: '{{$appName}}.example.com', tls: [{hosts: [a]}], annotations: {port: 80}}
  batchScheduler: {enable: true, kubeSchedulerNames: [a, b]}
  tolerations: [{operator: Exists}]
  replica: 1
webhook: {enable: true, replicas: 2}
spark: {jobNamespaces: [a, 7], jobNamespaceSelector: spark=on}
prometheus: {metrics: {prefix: my_}, podMonitor: {create: true}}
";

const OF_APACHE: &str = "
operatorDeployment:
  replicas: 2
  operatorPod: {nodeSelector: {pool: system}, dnsPolicy: Default, operatorContainer: {jvmArgs: -Xmx1g}}
  networkPolicy: {enable: true, metricsIngress: [{podSelector: {}}]}
workloadResources:
  namespaces: {data: [a, b]}
  serviceAccount: {name: driver}
operatorConfiguration:
  spark-operator.properties: |
    spark.kubernetes.operator.reconciler.labelSelector=team in (a,b)
    spark.kubernetes.operator.reconciler.parallelism=9
    spark.kubernetes.operator.events.enabled=false
    spark.kubernetes.operator.events.excludedReasons=Running.*, Driver(Ready|Started)
";

/// Our values and the report, or the complaint.
fn migrate(content: impl AsRef<[u8]>, flags: &[&str]) -> Result<(Value, String), String> {
    let scratch = Scratch::new().unwrap();
    scratch.write("values.yaml", content);
    let output =
        firesteel().current_dir(scratch.path()).args(["migrate-values", "values.yaml"]).args(flags).output().unwrap();
    let (values, report) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(matches!(output.status.code(), Some(0 | 1)), "{report}");
    if output.status.success() { Ok((yaml::documents(&values).unwrap().remove(0), report)) } else { Err(report) }
}

/// The chart's pod, once the operator has accepted its arguments.
fn pod_of(values: &Value) -> Value {
    let objects = chart::render("home", values).unwrap();
    let pod = objects.iter().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"]["spec"].clone();
    let arguments =
        items(&pod["containers"][0]["args"]).iter().map(text).filter(|flag| !flag.starts_with("--properties"));
    let complaint = stdout_of(firesteel().args(arguments), "").unwrap_err().to_string();
    assert!(complaint.contains("no cluster is configured"), "{complaint}");
    pod
}

fn left_out(report: &str) -> Vec<&str> {
    report.lines().filter(|line| line.starts_with(' ')).map(|line| line.trim().rsplit_once(": ").unwrap().0).collect()
}

#[test]
fn kubeflows_values_carry_over_with_its_defaults() {
    let (values, report) = migrate(OF_KUBEFLOW, &["--release=prod"]).unwrap();
    let pod = pod_of(&values);
    let arguments = Vec::from_iter(items(&pod["containers"][0]["args"]).iter().map(text)).join(" ");
    for wanted in [
        "--api=kubeflow --default-service-account=etl --enable-batch-scheduler=true --enable-driver-pdb=false --http-address=:8080",
        r#"--ingress-annotations={"port":"80"} --ingress-tls=[{"hosts":["a"]}] --ingress-url-format={{$appName}}.example.com"#,
        "--kube-scheduler-names=a,b",
        "--metrics-labels=app_type --metrics-prefix=my_ --namespace-selector=spark=on --namespaces=a,7",
    ] {
        assert!(arguments.contains(wanted), "{wanted} in {arguments}");
    }
    assert_eq!(
        (&values["sparkAccounts"]["names"], &values["replicas"], &pod["tolerations"][0]["operator"]),
        (&json!(["prod-so-spark"]), &json!(3), &json!("Exists"))
    );
    let wanted = [
        "controller.defaultTimeToLiveSeconds",
        "controller.featureGates.PartialRestart",
        "controller.replica",
        "controller.workers",
        "webhook",
    ];
    assert_eq!(left_out(&report), wanted);
}

#[test]
fn apaches_values_and_properties_carry_over() {
    let (values, report) = migrate(OF_APACHE, &[]).unwrap();
    let pod = pod_of(&values);
    assert_eq!((&pod["nodeSelector"]["pool"], &pod["dnsPolicy"]), (&json!("system"), &json!("Default")));
    let wanted =
        json!([["a", "b"], "team in (a,b)", {"names": ["driver"]}, {"enabled": true, "from": [{"podSelector": {}}]}]);
    assert_eq!(json!(["namespaces", "selector", "sparkAccounts", "networkPolicy"].map(|key| &values[key])), wanted);
    let arguments = Vec::from_iter(items(&pod["containers"][0]["args"]).iter().map(text)).join(" ");
    assert!(arguments.contains("--enable-events=false --excluded-event-reasons=Running.*,Driver(Ready|Started) "));
    assert!(
        left_out(&report).len() == 2 && report.contains("reconciler.parallelism") && report.contains("jvmArgs"),
        "{report}"
    );

    let dynamic = json!({"operatorConfiguration": {"dynamicConfig": {"enable": true}}});
    let (values, _) = migrate(dynamic.to_string(), &["-n", "home"]).unwrap();
    pod_of(&values);
    assert!(values["namespaces"].is_null() && text(&values["apacheProperties"]).contains("watchedNamespaces=home"));
}

#[test]
fn spark_conf_stays_strict_exactly_where_kubeflows_webhook_was() {
    for (theirs, chart_version, is_strict, is_assumed) in [
        ("{}", "2.5.2", true, false),
        ("{}", "v2.10.0-rc.1", true, false),
        ("{}", "2.5.1", false, false),
        ("webhook: {enable: false}", "2.5.2", false, false),
        ("webhook: {enable: false}", "", false, false),
        ("image: {tag: 2.4.0}", "2.5.2", false, false),
        ("image: {tag: '2.5.2@sha256:0a'}", "2.5.1", true, false),
        ("image: {tag: nightly}", "2.5.1", false, false),
        ("image: {tag: nightly}", "", true, true),
        ("{}", "", true, true),
    ] {
        let flag = format!("--chart-version={chart_version}");
        let flags = Vec::from_iter(["--from=kubeflow", &flag].into_iter().filter(|flag| !flag.ends_with('=')));
        let (values, report) = migrate(theirs, &flags).unwrap();
        let found = (values["settings"]["strict-spark-conf"] == true, report.contains("give --chart-version"));
        assert_eq!(found, (is_strict, is_assumed), "{theirs} {chart_version}");
    }
    let pod = pod_of(&migrate("{}", &["--from=kubeflow"]).unwrap().0);
    assert!(items(&pod["containers"][0]["args"]).contains(&json!("--strict-spark-conf=true")));
    let error = stdout_of(firesteel().args(["migrate-values", "--chart-version=2.5"]), "").unwrap_err();
    assert!(error.to_string().contains("give a version, such as 2.5.2"), "{error}");
}

#[test]
fn no_values_mean_each_charts_own_defaults() {
    let migrated = |flag| migrate("USER-SUPPLIED VALUES:\nnull\n", &[flag, "-n=home"]).unwrap().0;
    let of_kubeflow = migrated("--from=kubeflow");
    assert_eq!(
        json!([of_kubeflow["namespaces"], of_kubeflow["sparkAccounts"]["names"]]),
        json!([["default"], ["spark-operator-spark"]])
    );
    assert_eq!(migrated("--from=apache")["namespaces"], json!(["home"]));
    assert!(migrate("spark: {jobNamespaces: ['']}", &[]).unwrap().0["namespaces"].is_null());
}

#[test]
fn drivers_keep_their_rights_under_an_account_that_the_old_chart_did_not_make() {
    let given =
        "{spark: {serviceAccount: {create: false}}, controller: {rbac: {create: false}, volumeMounts: [{name: tmp}]}}";
    let (values, report) = migrate(given, &[]).unwrap();
    let objects = chart::render("home", &values).unwrap();
    let subjects =
        Vec::from_iter(objects.iter().flat_map(|object| items(&object["subjects"])).map(|one| text(&one["name"])));
    assert!(subjects.contains(&"default") && subjects.contains(&"home-firesteel"), "{subjects:?}");
    assert_eq!((left_out(&report), &pod_of(&values)["volumes"][0]["name"]), (vec!["controller.rbac"], &json!("tmp")));
}

#[test]
fn a_file_gives_the_same_however_it_was_saved_or_says_what_is_wrong() {
    for clean in [OF_KUBEFLOW, OF_APACHE] {
        for variant in [
            format!("\u{feff}# mine\n---\n{clean}---\n").replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}USER-SUPPLIED VALUES:{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ] {
            assert_eq!(migrate(variant, &[]), migrate(clean, &[]));
        }
    }
    for (content, complaint) in [
        ("", "give --from apache or --from kubeflow"),
        ("- a", "is not one map of values"),
        ("spark: {jobNamespaces: a}", "spark.jobNamespaces: must be a list of names"),
        ("controller: {uiIngress: {enable: 'false'}}", "controller.uiIngress.enable: must be true or false"),
    ] {
        let error = migrate(content, &[]).unwrap_err();
        assert!(error.starts_with("error: values.yaml: ") && error.contains(complaint), "{error}");
    }
}

#[test]
fn a_value_of_any_wrong_type_is_carried_over_or_named() {
    fn paths(value: &Value) -> Vec<Vec<String>> {
        let below = |(key, one): (&String, &Value)| {
            Vec::from_iter(paths(one).into_iter().chain([Vec::new()]).map(|rest| [vec![key.clone()], rest].concat()))
        };
        value.as_object().into_iter().flatten().flat_map(below).collect()
    }
    let mut random = fastrand::Rng::with_seed(7);
    for clean in [OF_KUBEFLOW, OF_APACHE].map(|content| yaml::documents(content).unwrap().remove(0)) {
        for path in paths(&clean) {
            let odd = random.choice([json!("canary"), json!(["canary"]), json!({"canary": "canary"})]).unwrap();
            let mut values = clean.clone();
            merge(&mut values, path.iter().rev().fold(odd, |inner, key| json!({key: inner})));
            let told = migrate(values.to_string(), &[])
                .map_or_else(|error| error, |(values, report)| format!("{values}{report}"));
            assert!(
                told.contains("canary") || told.contains(path.last().unwrap()) || path[0] == "webhook",
                "{path:?}: {told}"
            );
        }
    }
}

#[test]
fn conf_that_is_mounted_where_kubeflows_spark_submit_finds_it_stays_in_use() {
    let elsewhere = json!([{"name": "SPARK_CONF_DIR", "value": "/conf"}]);
    for (path, env, folder) in [
        ("/opt/spark/conf/", json!([]), json!("/opt/spark/conf")),
        ("/opt/spark/conf/spark-defaults.conf", json!([]), json!("/opt/spark/conf")),
        ("/opt/spark/conf", elsewhere, Value::Null),
        ("/opt/spark/conference", json!([]), Value::Null),
    ] {
        let theirs = json!({"controller": {"env": env, "volumeMounts": [{"name": "tmp", "mountPath": path}]}});
        let (values, _) = migrate(theirs.to_string(), &[]).unwrap();
        assert_eq!((&values["settings"]["spark-conf-dir"], items(&values["env"])), (&folder, items(&env)), "{path}");
    }
}
