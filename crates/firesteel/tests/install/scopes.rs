//! Which jobs an operator serves, and what becomes of one that it serves no longer.

use firesteel_objects::Selector;
use firesteel_testbed::{Application, Call, Pod, Scenario, until};
use serde_json::{Value, json};

use crate::common::{
    GOOD_RUN, binary, control_plane, has_kueue_crds, queued, scenario_with_rights, scenario_without_operator, text,
};
use crate::{is_held, ready_replica};

const WATCHED: &str = "spark.kubernetes.operator.watchedNamespaces";

fn of_shard(shard: &str) -> Value {
    json!({"metadata": {"labels": {"shard": shard}}})
}

fn bare_namespace() -> Scenario<'static> {
    Scenario::without_rights(control_plane(), &binary())
}

#[track_caller]
fn assert_is_let_be(job: &Application, driver: &Pod) {
    driver.await_released();
    assert!(driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(job.state(), "RunningHealthy");
}

#[test]
fn two_operators_share_a_namespace_and_hand_a_job_on() {
    let scenario = scenario_without_operator();
    let namespaces = format!("--namespaces={}", scenario.namespace);
    let shard = |name: &str| ready_replica(&scenario, &[&namespaces, &format!("--selector=shard={name}")]);
    let (first, second) = (shard("a"), shard("b"));
    let (job, nobodys) = (scenario.apply_with("job", of_shard("a")), scenario.apply("nobodys", json!({})));
    let driver = job.running_driver(0);
    // A restart must not make the second take the first one's finalizer for its own.
    drop(second);
    let second = shard("b");
    scenario.apply_with("probe", of_shard("b")).running_driver(0);
    assert!(is_held(&driver));
    assert_eq!(second.proxy.count(|call| call.path.contains("/job") || call.query.contains("job")), 0);

    drop(first);
    job.patch(of_shard("b"));
    let first = shard("a");
    let holder = |pod: &Value| pod["metadata"]["annotations"]["firesteel.dev/instance"].clone();
    driver.await_that("the second holds its result", |pod| holder(pod) != holder(&driver.object));
    assert!(is_held(&driver));
    driver.exit(0).force_delete();
    job.ends_with_history(GOOD_RUN);
    assert_eq!((first.proxy.count(Call::is_write), nobodys.status()), (1, Value::Null));
}

#[test]
fn a_queued_job_that_leaves_keeps_its_workload() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue", "--selector=!shard"]);
    let job = scenario.apply_with("job", queued(json!({})));
    let workload = job.workload();
    workload.admit();
    let driver = job.running_driver(0);
    job.patch(of_shard("b"));
    assert_is_let_be(&job, &driver);
    workload.await_that("it is unprotected", |found| found["metadata"]["finalizers"].is_null());
    assert!(workload.holds_quota());

    let _heir = ready_replica(&scenario, &["--kueue", "--selector=shard", "--namespaces", &scenario.namespace]);
    workload.await_that("it is protected again", |found| found["metadata"]["finalizers"].is_array());
    let version = || workload.current().unwrap()["metadata"]["resourceVersion"].clone();
    let before = version();
    scenario.settle();
    assert_eq!(version(), before, "the two fight over the finalizer");
}

#[test]
fn namespaces_are_followed_by_their_labels() {
    let selector = |own: &str| format!("served-by={own}");
    let (home, tenant) = (scenario_with_rights(|own| json!({"namespaceSelector": selector(own)})), bare_namespace());
    let home = {
        let flag = format!("--namespace-selector={}", selector(&home.namespace));
        home.with_operator(&[&flag])
    };
    let label = |value: Option<&str>| {
        let path = format!("/api/v1/namespaces/{}", tenant.namespace);
        tenant.kube.patch(&path, &json!({"metadata": {"labels": {"served-by": value}}}));
    };
    let job = tenant.apply("job", json!({}));
    home.settle();
    assert_eq!(job.status(), Value::Null);

    label(Some(&home.namespace));
    let driver = job.running_driver(0);
    label(None);
    assert_is_let_be(&job, &driver);
    driver.exit(0);
    home.settle();
    assert_eq!(job.state(), "RunningHealthy");
    label(Some(&home.namespace));
    job.ends_with_history(GOOD_RUN);
}

/// `serve` must make the operator, started with the properties given, serve just those namespaces.
fn follows_a_list(properties: impl FnOnce(&Scenario) -> String, serve: impl Fn(&Scenario, &str)) {
    let tenant = bare_namespace();
    let home = scenario_with_rights(|own| json!({"namespaces": [own, tenant.namespace], "apacheProperties": "#"}));
    let file =
        home.scratch.write("operator.properties", format!("{WATCHED}={}\n{}", home.namespace, properties(&home)));
    let replica = ready_replica(&home, &["--properties", file.to_str().unwrap()]);
    let (own_job, job) = (home.apply("own", json!({})), tenant.apply("job", json!({})));
    let own_driver = own_job.running_driver(0);
    assert_eq!(job.status(), Value::Null);

    serve(&home, &format!("{}, {}", home.namespace, tenant.namespace));
    let driver = job.running_driver(0);
    serve(&home, "No Such Name");
    replica.operator.process.await_log("The settings stay as they are");
    assert!(is_held(&driver));
    serve(&home, &home.namespace);
    assert_is_let_be(&job, &driver);
    assert!(is_held(&own_driver));
    own_driver.exit(0);
    own_job.ends_with_history(GOOD_RUN);
    assert_eq!(["/healthz", "/readyz"].map(|path| replica.operator.probe(path).unwrap().0), [200, 200]);
}

#[test]
fn a_properties_file_is_read_again() {
    follows_a_list(
        |_| String::new(),
        |home, list| drop(home.scratch.write("operator.properties", format!("\u{feff}{WATCHED} = {list}\r\n"))),
    );
}

#[test]
fn a_file_of_overrides_is_followed() {
    let properties = |home: &Scenario| {
        let path = home.scratch.path().join("overrides").display().to_string();
        let lines = ["enabled=true", "source=file", &format!("filePath={path}")];
        lines.map(|line| format!("spark.kubernetes.operator.dynamicConfig.{line}\n")).concat()
    };
    follows_a_list(properties, |home, list| drop(home.scratch.write("overrides", format!("{WATCHED}={list}"))));
}

#[test]
fn a_config_map_of_overrides_is_followed() {
    let properties = |home: &Scenario| {
        let labels = json!({
            "app.kubernetes.io/name": "spark-kubernetes-operator",
            "app.kubernetes.io/component": "operator-dynamic-config-overrides",
        });
        home.create(
            &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "overrides", "labels": labels}}),
        );
        format!(
            "spark.kubernetes.operator.dynamicConfig.enabled=True\nspark.kubernetes.operator.namespace={}",
            home.namespace
        )
    };
    follows_a_list(properties, |home, list| {
        drop(home.kube.patch(&home.path("configmaps/overrides"), &json!({"data": {WATCHED: list}})))
    });
}

#[test]
fn a_namespace_goes_though_our_rights_there_go_with_it() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    let jobs = Vec::from_iter((0..10).map(|number| scenario.apply_with(&format!("job-{number}"), queued(json!({})))));
    jobs.iter().for_each(|job| drop(job.workload()));
    // What it cannot do before the namespace's contents are deleted, it cannot do at all.
    scenario.proxy.delay_watch("workloads");
    scenario
        .proxy
        .intercept(|call| call.is("GET", "sparkapplications").then_some(firesteel_testbed::Fault::Status(403)));
    let namespace = format!("/api/v1/namespaces/{}", scenario.namespace);
    scenario.kube.delete(&namespace);
    until("the namespace is gone", || scenario.kube.get(&namespace).is_none().then_some(()));
}

#[test]
fn a_listed_namespace_that_is_gone_fails_no_probe() {
    let gone = bare_namespace();
    let home = scenario_with_rights(|own| json!({"namespaces": [own, gone.namespace]}));
    let home = home.with_operator(&["--namespaces", &gone.namespace, "--watch-timeout=2s"]);
    gone.kube.delete(&format!("/api/v1/namespaces/{}", gone.namespace));
    for is_restarted in [false, true] {
        if is_restarted {
            home.start_operator();
        }
        home.operator().process.await_log("Cannot watch pods");
        // Two watches of pods, renewed five times each, outlast what counts as a stall.
        home.proxy
            .await_more(10, |call| call.is("WATCH", "pods") && call.path.contains(&format!("/{}/", home.namespace)));
        assert_eq!(["/healthz", "/readyz"].map(|path| home.operator().probe(path).unwrap().0), [200, 200]);
    }
}

#[test]
fn what_left_the_list_while_no_replica_led_is_released() {
    let (tenant, anothers) = (bare_namespace(), scenario_without_operator().with_operator(&[]));
    let home = scenario_with_rights(|_| json!({}));
    let serve = |list: &str| {
        let file = home.scratch.write("operator.properties", format!("{WATCHED}={list}"));
        ready_replica(&home, &["--properties", file.to_str().unwrap(), "--instance", &home.namespace])
    };
    let first = serve(&tenant.namespace);
    let (job, other_driver) = (tenant.apply("job", json!({})), anothers.apply("job", json!({})).driver(0));
    let driver = job.running_driver(0);
    drop(first);
    let _second = serve(&home.namespace);
    assert_is_let_be(&job, &driver);
    home.settle();
    assert!(is_held(&other_driver));
}

#[test]
fn a_leader_that_may_not_read_its_overrides_is_not_ready() {
    let scenario = scenario_without_operator();
    let file = scenario.scratch.write("operator.properties", "spark.kubernetes.operator.dynamicConfig.enabled=true");
    let replica = scenario.spawn_replica(&["--properties", file.to_str().unwrap()]);
    replica.operator.process.await_log("Cannot watch the ConfigMaps of dynamicConfig");
    let names_cause = |(status, reason): &(u16, String)| *status == 503 && reason.contains("the list of namespaces");
    until("readiness names the cause", || replica.operator.probe("/readyz").filter(names_cause));
}

#[test]
fn selectors_mean_what_they_mean_to_the_api_server() {
    let (scenario, mut random) = (bare_namespace(), fastrand::Rng::with_seed(7));
    let label_sets = [json!({}), json!({"a": "1"}), json!({"a": "", "x.io/b": "v"}), json!({"a": "10", "x.io/b": "1"})];
    for (number, labels) in label_sets.iter().enumerate() {
        scenario.create(
            &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": number.to_string(), "labels": labels}}),
        );
    }
    let pieces = [
        &["a", "x.io/b", "!a", "! a", "", "a b", "X.io/b", "-a"][..],
        &["", "", "=", "==", "!=", " = ", " in (", " notin(", ">", "<", "=!"],
        &["", "1", "v", "10", "1, v", "1,", "é"],
    ];
    let mut accepted = 0;
    for _ in 0..600 {
        let mut term = || {
            let term = pieces.map(|choices| *random.choice(choices).unwrap()).concat();
            if term.contains('(') { term + ")" } else { term }
        };
        let (one, other) = (term(), term());
        for selector in [one.clone(), format!("{one}, {other}")] {
            let query = percent_encoding::utf8_percent_encode(&selector, percent_encoding::NON_ALPHANUMERIC);
            let theirs =
                scenario.kube.call(http::Method::GET, &scenario.path(&format!("secrets?labelSelector={query}")), None);
            let theirs = theirs.ok().flatten().map(|list| {
                Vec::from_iter(
                    list["items"].as_array().unwrap().iter().map(|one| text(&one["metadata"]["name"]).to_owned()),
                )
            });
            let ours = selector.parse::<Selector>().ok().map(|selector| {
                let matches =
                    |number: &usize| selector.matches(&serde_json::from_value(label_sets[*number].clone()).unwrap());
                Vec::from_iter((0..label_sets.len()).filter(matches).map(|number| number.to_string()))
            });
            accepted += usize::from(ours.is_some());
            assert_eq!(ours, theirs, "{selector:?}");
        }
    }
    assert!(accepted > 100, "{accepted}");
}
