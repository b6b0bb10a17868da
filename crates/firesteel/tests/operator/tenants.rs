//! G9: one tenant cannot harm another, or borrow the operator's rights.

use std::net::TcpListener;

use firesteel_spark::properties;
use firesteel_testbed::{Call, Fault, until};
use serde_json::{Value, json};

use crate::common::{GOOD_RUN, scenario, scenario_with_rights, scenario_without_operator, text};

const CANARY: &str = "canary-7f3a";

/// A port that nobody may call.
struct Trap(TcpListener);

impl Trap {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    fn assert_untouched(&self) {
        assert!(self.0.accept().is_err(), "the operator called an address from a manifest");
    }
}

#[test]
fn a_malformed_application_fails_alone_and_can_be_deleted() {
    let scenario = scenario();
    let container = json!({"resources": {"limits": {"memory": {"not": "a quantity"}}}});
    let bad = scenario.apply("bad", json!({"driverSpec": {"podTemplateSpec": {"spec": {"containers": [container]}}}}));
    let nested = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    let mut deep = firesteel_testbed::Scenario::manifest("deep");
    deep["spec"]["executorSpec"] = json!({"podTemplateSpec": nested});
    scenario.kube.send(http::Method::POST, &scenario.path("sparkapplications"), Some(&deep)).unwrap();
    scenario.settle();
    scenario.start_operator();
    scenario.settle();

    let field = "spec.driverSpec.podTemplateSpec.spec.containers[0].resources.limits.memory: must be a quantity";
    assert!(text(&bad.entry("Failed")["message"]).starts_with(field));
    scenario.operator().process.await_log("is nested deeper than the limit of 64 levels");
    bad.delete("Foreground");
    bad.await_gone();
}

#[test]
fn a_namespace_whose_creates_hang_does_not_starve_another() {
    let other = scenario_without_operator();
    let slow = scenario_with_rights(|own| json!({"namespaces": [own, other.namespace]}));
    let slow = slow.with_operator(&["--namespaces", &other.namespace, "--request-timeout=1h"]);
    let hanging = format!("/namespaces/{}/pods", slow.namespace);
    let early = slow.apply("early", json!({}));
    let early_driver = early.running_driver(0);
    slow.proxy.intercept(move |call| (call.method == "POST" && call.path.ends_with(&hanging)).then_some(Fault::Hang));
    (0..1000).for_each(|number| drop(slow.apply(&format!("job-{number}"), json!({}))));

    let job = other.apply("job", json!({}));
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
    early_driver.exit(0);
    early.ends_with_history(GOOD_RUN);
    assert_eq!(slow.proxy.count(|call| call.fault.is_some()), 16, "the calls in flight are bounded");
}

#[test]
fn unrelated_objects_are_never_watched() {
    let scenario = scenario();
    scenario.settle();
    let reads: Vec<_> = scenario.proxy.calls().into_iter().filter(|call| call.method == "GET").collect();
    assert!(reads.iter().any(|call| call.is("WATCH", "pods")));
    // The search for drivers that lost their labels reads metadata only, and keeps none.
    let is_search = |call: &Call| call.is("GET", "pods") && call.query.contains("spec.restartPolicy");
    assert!(scenario.proxy.count(is_search) <= 1);
    for call in reads.iter().filter(|call| !call.path.starts_with("/apis/spark") && !is_search(call)) {
        assert!(
            call.resource() == "pods" && call.query.contains("labelSelector=") && call.query.contains("app-name"),
            "{call:?}"
        );
    }
}

#[test]
fn dependencies_are_left_for_the_driver() {
    let (scenario, trap) = (scenario(), Trap::new());
    let conf = json!({"spark.jars.packages": "org.example:library:1", "spark.jars.repositories": trap.url()});
    let files = format!("/mnt/a,file:///mnt/b,local:///mnt/c,{}/d", trap.url());
    let job = scenario.apply(
        "job",
        json!({"mainClass": null, "jars": null, "pyFiles": "s3a://bucket/job.py", "files": files, "sparkConf": conf}),
    );
    let driver = job.driver(0);
    assert_eq!(driver.spark_container()["args"].as_array().unwrap().last().unwrap(), "s3a://bucket/job.py");
    let map = scenario.get("configmaps/job-0-spark-drv-conf-map").unwrap();
    let told = properties::parse(text(&map["data"]["spark.properties"])).unwrap();
    assert_eq!(
        [&told["spark.files"], &told["spark.jars.repositories"], &told["spark.jars.ivy"]],
        [&files, &trap.url(), "/tmp/.ivy2"]
    );
    trap.assert_untouched();
}

#[test]
fn a_tenant_cannot_reach_another_namespace_an_address_or_a_file() {
    let (victim, scenario, trap) = (scenario_without_operator(), scenario_without_operator(), Trap::new());
    let secret = scenario.scratch.write("secret.yaml", format!("metadata: {{annotations: {{leak: {CANARY}}}}}"));
    let templates = scenario.scratch.write("templates/empty.yaml", "{}").parent().unwrap().to_owned();
    std::os::unix::fs::symlink(&secret, templates.join("link.yaml")).unwrap();
    let scenario = scenario.with_operator(&["--template-dir", templates.to_str().unwrap(), "--log-level=trace"]);

    let elsewhere = json!({"name": "ui", "namespace": victim.namespace});
    let runs = scenario.apply("runs", json!({
        "driverSpec": {"podTemplateSpec": {"metadata": {"namespace": victim.namespace}}},
        "driverServiceIngressList": [{"serviceMetadata": elsewhere, "serviceSpec": {"ports": [{"port": 80}]}, "ingressMetadata": elsewhere}],
        "files": secret,
        "sparkConf": {
            "spark.kubernetes.namespace": victim.namespace,
            "spark.master": format!("k8s://{}", trap.url()),
            "spark.kubernetes.file.upload.path": trap.url(),
            "spark.kubernetes.authenticate.submission.oauthTokenFile": secret,
            "spark.kubernetes.authenticate.driver.caCertFile": secret,
            "spark.kerberos.keytab": secret,
            "spark.kerberos.principal": "user",
            "spark.kubernetes.driver.container.image": "spark:${env:KUBECONFIG}",
        },
    }));
    assert_eq!(runs.running_driver(0).spark_container()["image"], "spark:${env:KUBECONFIG}");
    let locations = [secret.display().to_string(), "../secret.yaml".into(), "link.yaml".into(), trap.url()];
    let keys = ["driver.podTemplateFile", "executor.podTemplateFile", "kerberos.krb5.path"];
    for (number, (key, location)) in
        keys.iter().flat_map(|key| locations.iter().map(move |location| (key, location))).enumerate()
    {
        let job = scenario
            .apply(&format!("refused-{number}"), json!({"sparkConf": {format!("spark.kubernetes.{key}"): location}}));
        assert!(text(&job.entry("SchedulingFailure")["message"]).contains(key));
    }

    trap.assert_untouched();
    assert!(
        scenario.list("secrets").is_empty()
            && scenario.proxy.count(|call| call.path.contains(&format!("/{}/", victim.namespace))) == 0
    );
    let everything = ["pods", "configmaps", "events", "sparkapplications"]
        .map(|plural| Value::from(scenario.list(plural)).to_string());
    assert!(!everything.concat().contains(CANARY) && !scenario.operator().process.log().contains(CANARY));
}

#[test]
fn secrets_stay_out_of_logs_events_and_status_even_when_the_server_repeats_them() {
    let scenario = scenario_without_operator().with_operator(&["--log-level=trace"]);
    let (version, name) = ("admissionregistration.k8s.io/v1", json!({"name": scenario.namespace}));
    let echo = "object.spec.containers[0].args.join(' ') + ' ' + object.spec.containers[0].env.filter(e, has(e.value)).map(e, e.value).join(' ')";
    scenario.create(&json!({"apiVersion": version, "kind": "ValidatingAdmissionPolicy", "metadata": name, "spec": {
        "matchConstraints": {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": scenario.namespace}},
            "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        },
        "validations": [{"expression": "false", "messageExpression": echo}],
    }}));
    let binding = json!({"policyName": scenario.namespace, "validationActions": ["Deny"]});
    scenario.create(
        &json!({"apiVersion": version, "kind": "ValidatingAdmissionPolicyBinding", "metadata": name, "spec": binding}),
    );
    let probe = json!({"metadata": {"name": "probe"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    until("the policy is in force", || scenario.kube.try_create(&scenario.path("pods?dryRun=All"), &probe).err());

    let job = scenario.apply("job", json!({
        "driverArgs": [format!("{CANARY}-argument")],
        "driverSpec": {"podTemplateSpec": {"spec": {"containers": [{"env": [{"name": "A", "value": format!("{CANARY}-template")}]}]}}},
        "sparkConf": {
            "spark.hadoop.fs.s3a.secret.key": format!("{CANARY}-key"),
            "spark.my.url": format!("jdbc:postgresql://db/app?password={CANARY}"),
            "spark.kubernetes.driverEnv.B": format!("{CANARY}-variable"),
        },
    }));
    assert_eq!(text(&job.entry("SchedulingFailure")["message"]).matches("[redacted]").count().min(3), 3);
    job.event("ResourceReleased");
    let seen =
        [job.status().to_string(), Value::from(job.events()).to_string(), scenario.operator().process.log()].concat();
    assert!(!seen.contains(CANARY), "{seen}");
}
