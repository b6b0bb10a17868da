//! Nothing but an edit or the restart policy runs a job again.

use std::collections::BTreeSet;

use firesteel_objects::yaml;
use firesteel_testbed::{ControlPlane, Pod, Scenario, Stop, until};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::common::either::{APIS, Api, Fate, Retry, assert_fates};
use crate::common::kubeflow::application;
use crate::common::{binary, our_crds, scenario, scenario_without_operator, text};

fn is_held(pod: &Value) -> bool {
    pod["metadata"]["finalizers"] == json!(["firesteel.dev/result"])
}

/// Managed fields keep whole seconds.
fn await_next_second() {
    let second = Timestamp::now().as_second();
    until("a later second has begun", || (Timestamp::now().as_second() > second).then_some(()));
}

#[test]
fn another_crd_that_prunes_or_defaults_a_field_is_no_edit() {
    let plane = ControlPlane::start(&our_crds()).unwrap();
    let scenario = Scenario::new(&plane, &binary()).with_operator(&[]);
    let [finished, running] =
        ["finished", "running"].map(|name| scenario.apply_manifest(&application(name, json!({"proxyUser": "a"}))));
    finished.running_driver(0).exit(0);
    finished.reaches("COMPLETED");
    let driver = running.running_driver(0);

    let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/sparkapplications.sparkoperator.k8s.io";
    let is_it = |crd: &Value| path.ends_with(&format!("/{}", text(&crd["metadata"]["name"])));
    let mut crd = yaml::documents(&our_crds()).unwrap().into_iter().find(is_it).unwrap();
    let mut install = |change: fn(&mut Value), field: &str, value: Value| {
        let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        change(spec);
        plane.kube.patch(path, &json!({"spec": crd["spec"]}));
        until("the CRD is in force", || finished.current().filter(|job| job["spec"][field] == value));
        scenario.start_operator();
        scenario.settle();
        assert_eq!((finished.state(), running.state()), ("COMPLETED".to_owned(), "RUNNING".to_owned()));
    };
    let prune = |spec: &mut Value| {
        spec.as_object_mut().unwrap().remove("x-kubernetes-preserve-unknown-fields");
        spec["properties"].as_object_mut().unwrap().remove("proxyUser");
    };
    install(prune, "proxyUser", Value::Null);
    install(
        |spec| spec["properties"]["imagePullPolicy"]["default"] = "Always".into(),
        "imagePullPolicy",
        "Always".into(),
    );

    // An edit of what the driver is not made from is none either, though the spec is no longer the one that ran.
    finished.patch(json!({"spec": {"timeToLiveSeconds": 3600}}));
    driver.exit(0);
    scenario.settle();
    assert_fates([(&finished, Fate::Succeeded), (&running, Fate::Succeeded)]);
    finished.patch(json!({"spec": {"arguments": ["again"]}}));
    finished.running_driver(1);
}

#[test]
fn a_status_of_format_1_whose_spec_reads_otherwise_reruns_only_if_the_spec_was_written_later() {
    // Its revision fits no spec here, as after a change of CRD.
    const ID: &str = "0b791511-1111-8118-8000-000000000000";
    let scenario = scenario();
    let [untouched, edited] = ["untouched", "edited"].map(|name| {
        let job = Api::Kubeflow.apply(&scenario, name, Retry::Never);
        job.patch(json!({"spec": {"timeToLiveSeconds": 3600}}));
        job.running_driver(0).exit(0).force_delete();
        job.reaches("COMPLETED");
        job
    });
    scenario.kill_operator();
    await_next_second();
    [&untouched, &edited].iter().for_each(|job| job.set_status(json!({"submissionID": ID})));
    edited.patch(json!({"spec": {"arguments": ["again"]}}));
    scenario.start_operator();
    untouched.until("it is written anew", || (untouched.status()["submissionID"] != ID).then_some(()));
    edited.driver(1);
    assert_fates([(&untouched, Fate::Succeeded)]);
}

#[test]
fn an_edit_that_only_removes_a_field_reruns_a_job_that_format_1_left() {
    let scenario = scenario();
    let job = scenario.apply_manifest(&application("job", json!({"proxyUser": "a"})));
    job.running_driver(0).exit(0).force_delete();
    job.reaches("COMPLETED");
    scenario.kill_operator();
    await_next_second();
    // The revision of this very spec, in the layout of format 1.
    let bits = u128::from_str_radix(&text(&job.status()["submissionID"]).replace('-', ""), 16).unwrap();
    let revision = (((bits >> 80) << 12 | (bits >> 64) & 0xfff) >> 6) as u32;
    let hex = format!("{revision:08x}");
    let id = format!("000000{}-{}-8{}8-8000-000000000000", &hex[..2], &hex[2..6], &hex[6..]);
    job.set_status(json!({"submissionID": id}));
    scenario.start_operator();
    scenario.settle();
    assert_fates([(&job, Fate::Succeeded)]);
    job.patch(json!({"spec": {"proxyUser": null}}));
    job.driver(1);
}

#[test]
fn a_driver_that_comes_back_into_scope_holds_its_result_again() {
    let scenario = scenario_without_operator().with_operator(&["--selector=!away"]);
    let jobs = APIS.map(|api| api.apply(&scenario, "job", Retry::Failure));
    let drivers = jobs.each_ref().map(|job| job.running_driver(0));
    for (job, driver) in jobs.iter().zip(&drivers) {
        job.patch(json!({"metadata": {"labels": {"away": "true"}}}));
        driver.await_released();
        job.patch(json!({"metadata": {"labels": null}}));
        driver.await_that("it holds its result", is_held);
    }
    scenario.kill_operator();
    drivers.iter().for_each(|driver| _ = driver.exit(0).force_delete());
    scenario.start_operator();
    assert_fates(jobs.iter().map(|job| (job, Fate::Succeeded)));
}

#[test]
fn no_two_attempts_have_one_app_id_unless_the_user_sets_it() {
    let (scenario, mut ids) = (scenario(), BTreeSet::new());
    let id_of = |driver: &Pod| text(&driver.object["metadata"]["labels"]["spark-app-selector"]).to_owned();
    for _ in 0..2 {
        let job = Api::Apache.apply(&scenario, "etl", Retry::Disruption);
        let drivers = [job.running_driver(0).stop(Stop::Drain, 143).clone(), job.driver(1)];
        assert_eq!(drivers.each_ref().map(Pod::name), ["apache-etl-0-driver", "apache-etl-1-driver"]);
        ids.extend(drivers.iter().map(id_of));
        job.delete("Foreground");
        job.await_gone();
    }
    assert_eq!(ids.len(), 4, "{ids:?}");
    let own = scenario.apply("own", json!({"sparkConf": {"spark.app.id": "mine"}}));
    assert_eq!(id_of(&own.driver(0)), "mine");
}
