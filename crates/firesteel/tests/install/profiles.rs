//! Profiles in a running operator, and in the chart.

use firesteel_objects::yaml;
use firesteel_testbed::{
    Application, ControlPlane, Fault, Operator, Pod, Scenario, chart, merge, until, upstream_fixture,
};
use serde_json::{Value, json};

use crate::common::archive::with_archive;
use crate::common::either::{APIS, Api, Fate, Retry, assert_fates, name_of};
use crate::common::kubeflow::connect;
use crate::common::user::User;
use crate::common::{
    binary, documents_in, has_kueue_crds, our_crds, project_file, queued, scenario_with_rights,
    scenario_without_operator, text, workers,
};

const VALID: &str = "firesteel_profiles_valid";

/// Puts a new file in place as the kubelet does, by swapping a link to its folder.
fn publish(scenario: &Scenario, version: &str, content: &str) {
    let folder = scenario.scratch.path();
    scenario.scratch.write(&format!("{version}/profiles.yaml"), content);
    std::os::unix::fs::symlink(version, folder.join("next")).unwrap();
    std::fs::rename(folder.join("next"), folder.join("data")).unwrap();
}

fn for_all(name: &str, mut profile: Value) -> String {
    merge(&mut profile, json!({"name": name, "namespaces": ["*"]}));
    json!({"profiles": [profile]}).to_string()
}

fn flag(scenario: &Scenario) -> String {
    format!("--profiles={}/data/profiles.yaml", scenario.scratch.path().display())
}

fn start<'a>(scenario: Scenario<'a>, content: &str) -> Scenario<'a> {
    publish(&scenario, "1", content);
    let flag = flag(&scenario);
    scenario.with_operator(&[&flag])
}

fn reload(scenario: &Scenario, content: &str) {
    publish(scenario, "2", content);
    scenario.operator().process.await_log("the profiles are reloaded");
}

fn profile_of(user: &User, job: &Application) -> Value {
    user.json(&format!("status {}", name_of(job)))["profile"].take()
}

fn await_gauge(operator: &Operator, value: f64) {
    until("the gauge changes", || (operator.metric(VALID) == Some(value)).then_some(()));
}

#[test]
fn a_change_applies_from_the_next_attempt_and_the_status_keeps_the_profile_on_upstreams_crds() {
    let upstream = ["apache/crds", "kubeflow/crds"].map(|folder| Some(documents_in(&upstream_fixture(folder)?)));
    let plane =
        ControlPlane::start(&upstream.into_iter().collect::<Option<String>>().unwrap_or_else(our_crds)).unwrap();
    let defaults = |label: &str, annotations: Value| json!({"defaults": {"sparkConf": {"spark.kubernetes.driver.label.under": label}, "annotations": annotations}});
    let old = for_all("old", defaults("old", json!({"firesteel.dev/disruption-retries": 1})));
    let (scenario, archive) = with_archive(Scenario::new(&plane, &binary()));
    let scenario = start(scenario, &old);
    let user = User::of(&scenario);
    let [good, lost] = ["good", "lost"].map(|name| APIS.map(|api| api.apply(&scenario, name, Retry::Never)));
    let drivers = [&good, &lost].map(|jobs| jobs.each_ref().map(|job| job.running_driver(0)));

    reload(
        &scenario,
        &for_all(
            "new",
            defaults("new", json!({"firesteel.dev/run-deadline": "1s", "firesteel.dev/start-deadline": "1s"})),
        ),
    );
    let own_start = json!({"applicationTimeoutConfig": {"driverStartTimeoutMillis": 0}});
    let patient = scenario.apply_with("patient", json!({"metadata": {"annotations": {"firesteel.dev/run-deadline": "0"}}, "spec": {"applicationTolerations": own_start}}));
    patient.reaches("DriverRequested");
    let late = APIS.map(|api| api.apply(&scenario, "late", Retry::Never));
    let own = APIS.map(|api| {
        let mut manifest = api.manifest("own", Retry::Never);
        manifest["metadata"]["annotations"] =
            json!({"firesteel.dev/run-deadline": "0", "firesteel.dev/start-deadline": "0"});
        scenario.apply_manifest(&manifest)
    });
    let own_drivers = own.each_ref().map(|job| job.running_driver(0));
    // The stored facts alone must tell a new process what each attempt runs under.
    scenario.start_operator();
    for job in &late {
        user.learns(name_of(job), "deadline", &["Its default is 1s, from the profile new."]);
        assert!(job.current().unwrap()["metadata"]["annotations"].is_null());
    }
    assert_eq!(patient.state(), "DriverRequested");
    drivers[0].iter().chain(&own_drivers).for_each(|driver| _ = driver.exit(0));
    assert_fates(good.iter().chain(&own).map(|job| (job, Fate::Succeeded)));
    for (job, driver) in good.iter().zip(&drivers[0]) {
        driver.current().iter().for_each(|_| _ = driver.force_delete());
        driver.await_gone();
        assert_eq!([profile_of(&user, job), archive.record(job, 1)["profile"].take()], ["old", "old"]);
        assert!(
            user.ok(&format!("status {}", name_of(job)))
                .lines()
                .any(|line| line.split_whitespace().eq(["Profile:", "old"]))
        );
    }
    good[0].delete("Background");
    good[0].await_gone();
    assert_eq!(profile_of(&user, &good[0]), "old");

    for (job, driver) in lost.iter().zip(&drivers[1]) {
        driver.set_condition("DisruptionTarget", "True", "EvictionByEvictionAPI").exit(143);
        assert_eq!([0, 1].map(|nth| job.driver(nth).object["metadata"]["labels"]["under"].clone()), ["old", "new"]);
        job.until("the status names the new profile", || (profile_of(&user, job) == "new").then_some(()));
    }
}

#[test]
fn a_job_over_a_maximum_fails_once_and_says_why() {
    let profile = json!({"maxima": {"job": {"executors": 3}}, "enforced": {"sparkConf": {"spark.a": "1"}}});
    let scenario = start(scenario_without_operator(), &for_all("small", profile));
    let user = User::of(&scenario);
    let words = r#"above the maximum of 3 for a job in the profile "small""#;
    for (api, field) in [(Api::Apache, "spark.executor.instances"), (Api::Kubeflow, "spec.executor.instances")] {
        let (apache, kubeflow) =
            (json!({"sparkConf": {"spark.executor.instances": "4"}}), json!({"executor": {"instances": 4}}));
        let job = scenario.apply_manifest(&api.with_spec(api.manifest("large", Retry::Always), apache, kubeflow));
        assert_fates([(&job, Fate::Failed)]);
        user.learns(name_of(&job), "over-maximum", &[field, words]);
        assert!(job.status().to_string().contains("above the maximum of 3") && job.owned().is_empty());
        assert_eq!(profile_of(&user, &job), "small");

        let conf = json!({"sparkConf": {"spark.a": "2"}});
        let job = scenario.apply_manifest(&api.with_spec(api.manifest("own", Retry::Never), conf.clone(), conf));
        assert!(text(&job.event("SpecWarning")["message"]).contains("is overridden"));
    }
    scenario.apply_manifest(&connect("server", json!({"executor": {"instances": 4}}))).reaches("Failed");
    scenario.apply_cluster("cluster", json!({"spec": workers(4, 4, 4)})).reaches("Failed");
    ["server", "cluster"].iter().for_each(|name| drop(user.learns(name, "over-maximum", &[words])));
}

#[test]
fn a_bad_file_stops_the_start_and_later_leaves_the_last_good_one_in_force_on_every_replica() {
    let scenario = scenario_without_operator();
    publish(&scenario, "0", "profiles: [{name: p}]");
    let mut refused = scenario.spawn_replica(&[&flag(&scenario)]).operator;
    assert!(!refused.process.await_exit().success() && refused.process.log().contains("applies to nothing"));

    let lease = format!("--leader-election-lock-namespace={}", scenario.namespace);
    let name = format!("--leader-election-lock-name={}-firesteel", scenario.namespace);
    scenario.add_flags(&["--leader-elect", &lease, &name]);
    let scenario = start(scenario, &for_all("good", json!({})));
    let replica = scenario.spawn_replica(&[&flag(&scenario), "--leader-elect", &lease, &name]);
    let standby = &replica.operator;
    standby.await_ready().unwrap();
    assert_eq!([scenario.operator().metric(VALID), standby.metric(VALID)], [Some(1.0); 2]);
    publish(&scenario, "empty", "");
    [&scenario.operator(), standby].into_iter().for_each(|operator| await_gauge(operator, 0.0));
    scenario.operator().process.await_log("the last good ones stay in force");
    let driver = scenario.apply("job", json!({})).driver(0);
    assert_eq!(driver.object["metadata"]["annotations"]["firesteel.dev/profile"], r#"{"name":"good"}"#);
    reload(&scenario, "profiles: []");
    await_gauge(standby, 1.0);
    assert!(
        scenario.apply("free", json!({})).driver(0).object["metadata"]["annotations"]["firesteel.dev/profile"]
            .is_null()
    );
}

#[test]
fn no_job_starts_while_its_namespaces_labels_are_unknown_and_new_labels_count_at_once() {
    let profiles = json!([{"name": "gold", "namespaceSelector": "tier=gold"}, {"name": "rest", "namespaces": ["*"]}]);
    let scenario = scenario_with_rights(|namespace| json!({"namespaces": [namespace], "profiles": profiles}));
    let scenario = start(scenario, &json!({"profiles": profiles}).to_string());
    let user = User::of(&scenario);
    assert_eq!(profile_of(&user, scenario.apply("first", json!({})).reaches("DriverRequested")), "rest");
    scenario.proxy.fail("GET", "namespaces", Fault::Status(403));
    let job = scenario.apply("second", json!({}));
    assert!(job.says("whose labels decide the job's profile").owned().is_empty());
    let labels = json!({"metadata": {"labels": {"tier": "gold"}}});
    scenario.kube.patch(&format!("/api/v1/namespaces/{}", scenario.namespace), &labels);
    scenario.proxy.heal();
    assert_eq!(profile_of(&user, job.reaches("DriverRequested")), "gold");
}

#[test]
fn a_change_restarts_no_service_and_updates_a_workload_that_waits() {
    let scenario = scenario_without_operator();
    has_kueue_crds().then(|| scenario.add_flags(&["--kueue"]));
    let instances = |count: u32| json!({"sparkConf": {"spark.executor.instances": count}});
    let scenario = start(scenario, &for_all("old", json!({"defaults": instances(9)})));
    let user = User::of(&scenario);
    let server = scenario.apply_manifest(&connect("server", json!({"executor": {"instances": 4}})));
    let cluster = scenario.apply_cluster("cluster", json!({"spec": workers(4, 4, 4)}));
    for job in [&server, &cluster] {
        job.until("the status names the profile", || (profile_of(&user, job) == "old").then_some(()));
    }
    let makers = || ["pods/server-server", "statefulsets/cluster-worker"].map(|path| scenario.get(path).unwrap());
    let identities = || {
        makers().map(|it| [it["metadata"]["uid"].clone(), it["metadata"]["annotations"].clone(), it["spec"].clone()])
    };
    let before = identities();
    let waiting = has_kueue_crds().then(|| scenario.apply_with("waiting", queued(json!({}))));
    waiting.iter().for_each(|job| assert_eq!(job.workload().object["spec"]["podSets"][1]["count"], 9));

    reload(&scenario, &for_all("new", json!({"defaults": instances(2), "maxima": {"job": {"executors": 3}}})));
    if let Some(job) = &waiting {
        job.workload().await_that("it asks for less", |workload| workload["spec"]["podSets"][1]["count"] == 2);
        job.workload().admit();
        assert_eq!(profile_of(&user, job.reaches("DriverRequested")), "new");
    }
    for service in ["services/server-server", "services/cluster-master-svc"] {
        scenario.kube.delete(&scenario.path(service));
        until("the Service is repaired", || scenario.get(service));
    }
    scenario.settle();
    assert_eq!(
        (identities(), [&server, &cluster].map(|job| profile_of(&user, job))),
        (before.clone(), ["old", "old"].map(Value::from))
    );

    cluster.patch(json!({"spec": workers(5, 5, 5)}));
    cluster.says("above the maximum of 3");
    assert_eq!(identities(), before);
    let old = Pod::new(&scenario.kube, makers()[0].clone());
    server.patch(json!({"spec": {"executor": {"instances": 3}}}));
    old.await_gone();
    server.until("the status names the new profile", || (profile_of(&user, &server) == "new").then_some(()));
}

#[test]
fn the_chart_takes_the_same_file_and_restarts_nothing_for_a_change() {
    let example = std::fs::read_to_string(project_file("examples/profiles.yaml")).unwrap();
    let mut values = yaml::documents(&example).unwrap().remove(0);
    values["crds"] = json!({"install": false});
    let parts = |values: &Value| {
        let objects = chart::render("spark", values).unwrap();
        ["Deployment", "ConfigMap"].map(|kind| objects.iter().find(|object| object["kind"] == kind).unwrap().clone())
    };
    let [deployment, config_map] = parts(&values);
    let parse = |text: &str| firesteel_api::profile::Profiles::parse(text.as_bytes()).unwrap();
    assert_eq!(parse(text(&config_map["data"]["profiles.yaml"])), parse(&example));
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    assert!(container["args"].to_string().contains("--profiles=/etc/firesteel/profiles/profiles.yaml"));
    assert_eq!(
        container["volumeMounts"],
        json!([{"name": "firesteel-profiles", "mountPath": "/etc/firesteel/profiles"}])
    );
    values["profiles"][0]["maxima"]["job"]["executors"] = 60.into();
    let [same, changed] = parts(&values);
    assert!(same == deployment && changed != config_map);
}
