//! Profiles in a running operator, and in the chart.

use firesteel_objects::yaml;
use firesteel_testbed::{Fault, LogServer, Operator, chart, until};
use serde_json::{Value, json};

use crate::common::archive::with_archive;
use crate::common::either::{Api, Fate, Retry, assert_fates, name_of};
use crate::common::kubeflow::connect;
use crate::common::profiles::{flag, for_all, profile_of, publish, reload, start};
use crate::common::user::User;
use crate::common::{project_file, scenario_with_rights, scenario_without_operator, text, workers};

const VALID: &str = "firesteel_profiles_valid";

fn await_gauge(operator: &Operator, value: f64) {
    until("the gauge changes", || (operator.metric(VALID) == Some(value)).then_some(()));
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
    let (scenario, archive) = with_archive(scenario_without_operator());
    publish(&scenario, "0", "profiles: [{name: p}]");
    let mut refused = scenario.spawn_replica(&[&flag(&scenario)]).operator;
    assert!(!refused.process.await_exit().success() && refused.process.log().contains("applies to nothing"));

    let lease = format!("--leader-election-lock-namespace={}", scenario.namespace);
    let name = format!("--leader-election-lock-name={}-firesteel", scenario.namespace);
    scenario.add_flags(&["--leader-elect", &lease, &name]);
    let secret = json!({"enforced": {"sparkConf": {"spark.db.password": "hunter2-hunter2"}}});
    let scenario = start(scenario, &for_all("good", secret));
    let replica = scenario.spawn_replica(&[&flag(&scenario), "--leader-elect", &lease, &name]);
    let standby = &replica.operator;
    standby.await_ready().unwrap();
    assert_eq!([scenario.operator().metric(VALID), standby.metric(VALID)], [Some(1.0); 2]);
    publish(&scenario, "empty", "");
    [&scenario.operator(), standby].into_iter().for_each(|operator| await_gauge(operator, 0.0));
    scenario.operator().process.await_log("the last good ones stay in force");
    let job = scenario.apply("job", json!({}));
    let driver = job.driver(0);
    assert_eq!(driver.object["metadata"]["annotations"]["firesteel.dev/profile"], r#"{"name":"good"}"#);
    reload(&scenario, "profiles: []");
    await_gauge(standby, 1.0);
    assert!(
        scenario.apply("free", json!({})).driver(0).object["metadata"]["annotations"]["firesteel.dev/profile"]
            .is_null()
    );

    // An attempt may print a secret of a profile that is gone by the time that it ends.
    let node = LogServer::start(scenario.control_plane);
    node.host(&driver).run();
    node.write(&driver, "login with hunter2-hunter2");
    node.exit(&driver, 1);
    assert_eq!(archive.log(&archive.record(&job, 1)), "login with [redacted]\n");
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
