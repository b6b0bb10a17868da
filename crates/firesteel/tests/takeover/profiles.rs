//! A change of profiles under upstream's CRDs, which prune all that they do not know from a status.

use firesteel_testbed::{Pod, until};
use serde_json::{Value, json};

use crate::common::archive::with_archive;
use crate::common::either::{APIS, Fate, Retry, assert_fates, name_of};
use crate::common::kubeflow::connect;
use crate::common::profiles::{for_all, profile_of, reload, start};
use crate::common::user::User;
use crate::common::{has_kueue_crds, queued, text, workers};
use crate::scenario;

#[test]
fn a_change_applies_from_the_next_attempt_and_the_status_keeps_the_profile() {
    let defaults = |label: &str, annotations: Value| json!({"defaults": {"sparkConf": {"spark.kubernetes.driver.label.under": label}, "annotations": annotations}});
    let old = for_all("old", defaults("old", json!({"firesteel.dev/disruption-retries": 1})));
    let (scenario, archive) = with_archive(scenario());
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
    // The line of facts in a good job's `errorMessage` is no error to those who read it.
    assert!(text(&good[1].status()["applicationState"]["errorMessage"]).starts_with("Facts"));
    let shown = ["wait", "status", "why"].map(|command| user.ok(&format!("{command} {}", name_of(&good[1]))));
    let all = shown.concat() + &user.ok("list") + &scenario.get("events").unwrap().to_string();
    assert!(!all.contains("Facts"), "{all}");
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
fn a_change_restarts_no_service_and_updates_a_workload_that_waits() {
    let scenario = scenario();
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
