//! A job that is past a limit fails alone, and one that is large costs in proportion.

use std::time::Instant;

use firesteel_testbed::bulky::{self, nested};
use firesteel_testbed::{Application, Call, Scenario, collection_of, stdout_of, until};
use http::Method;
use serde_json::{Value, json};

use crate::common::either::{APIS, Api, Fate, Retry, assert_fates};
use crate::common::user::User;
use crate::common::{GOOD_RUN, kubeflow, scenario, scenario_without_operator};

/// Returns its path. The answer is not parsed, since it may be too deep for that.
fn create(scenario: &Scenario, name: &str, mut object: Value) -> String {
    object["metadata"]["name"] = name.into();
    let collection = collection_of(&object, &scenario.namespace);
    let (code, answer) = scenario.kube.send(Method::POST, &collection, Some(&object)).unwrap();
    assert_eq!(code, 201, "{name}: {}", &answer[..answer.len().min(1000)]);
    format!("{collection}/{name}")
}

fn deep_template() -> Value {
    json!({"affinity": nested(130)})
}

#[test]
fn a_job_past_a_limit_fails_alone_with_the_field_and_the_limit() {
    let scenario = scenario();
    let (user, worst) = (User::of(&scenario), bulky::worst());
    let cases = [
        ("labels times ConfigMaps", "spec.configMapSpecs: asks for more than the limit of 100 objects"),
        ("labels times ConfigMaps", r#"driver.label.*"]: gives the driver more than the limit of 256 labels"#),
        ("scratch folders", r#"spec.sparkConf["spark.local.dir"]: has more than the limit of 100 folders"#),
        ("arguments times volumes", "spec.arguments: takes the job past the limit of 10000 values"),
        ("a version for every placeholder", "sparkVersion: has more than the limit of 128 bytes"),
        ("depth", "spec.driver.template.spec.in: is nested deeper than the limit of 64 levels"),
        ("labels", "metadata.labels: has more than the limit of 256 labels"),
    ];
    for (number, (story, words)) in cases.into_iter().enumerate() {
        let name = format!("job-{number}");
        create(&scenario, &name, worst.iter().find(|one| one.story == story).unwrap().object.clone());
        assert_eq!(user.run(&format!("wait {name} --timeout 90s")).code, 1, "{story}");
        let why = user.ok(&format!("why {name}"));
        assert!(why.contains(words), "{story}: {why}");
    }
    user.is_refused("rerun job-5", "is nested deeper than the limit");
    assert_eq!(scenario.proxy.count(|call| call.is("POST", "configmaps") || call.is("POST", "pods")), 0);
    scenario.settle();
}

#[test]
fn the_generator_makes_objects_of_every_kind_that_the_api_server_takes() {
    let scenario = scenario_without_operator();
    for bulky::Bulky { story, object } in (0..15).map(bulky::generate) {
        let path = collection_of(&object, &scenario.namespace) + "?dryRun=All&fieldValidation=Strict";
        let (code, answer) = scenario.kube.send(Method::POST, &path, Some(&object)).unwrap();
        assert_eq!(code, 201, "{story}: {}", &answer[..answer.len().min(1000)]);
    }
}

#[test]
fn a_large_job_runs_as_it_is_written_and_is_not_kept_in_memory() {
    const JOBS: usize = 40;
    let scenario = scenario();
    scenario.settle();
    let (before, argument) = (scenario.operator().process.anonymous_mebibytes(), "a".repeat(1 << 20));
    let large = |api: Api, name: &str| {
        let (apache, kubeflow) = (json!({"driverArgs": [argument]}), json!({"arguments": [argument]}));
        api.with_spec(api.manifest(name, Retry::Never), apache, kubeflow)
    };
    let held = (0..JOBS).map(|number| {
        let mut manifest = large(Api::Apache, &number.to_string());
        manifest["spec"]["suspend"] = true.into();
        scenario.apply_manifest(&manifest)
    });
    Vec::from_iter(held).iter().for_each(|job| _ = job.reaches("Submitted"));
    let growth = scenario.operator().process.anonymous_mebibytes() - before;
    assert!(growth < JOBS as f64 / 2.0, "{JOBS} jobs of 1 MiB took {growth} MiB");

    // They are more than one page may hold.
    scenario.start_operator();
    assert!(scenario.proxy.count(|call| call.is("GET", "sparkapplications") && call.query.contains("continue=")) > 0);
    let jobs = APIS.map(|api| scenario.apply_manifest(&large(api, "runs")));
    for job in &jobs {
        let driver = job.driver(0);
        assert!(driver.spark_container()["args"].as_array().unwrap().last().unwrap() == &argument);
        driver.exit(0);
    }
    assert_fates(jobs.iter().map(|job| (job, Fate::Succeeded)));
}

#[test]
fn a_pattern_that_is_slow_to_match_costs_no_job_its_driver_and_no_leader_its_lease() {
    let scenario = scenario_without_operator();
    let slow = bulky::worst().into_iter().find(|one| one.story == "a pattern that is slow to match").unwrap();
    (0..8).for_each(|number| drop(create(&scenario, &format!("slow-{number}"), slow.copy(number))));
    let place = format!("--leader-election-lock-namespace={}", scenario.namespace);
    let name = format!("--leader-election-lock-name={}-firesteel", scenario.namespace);
    let scenario = scenario.with_operator(&["--leader-elect", &place, &name]);
    (0..8).for_each(|number| drop(scenario.driver(number)));
    scenario.settle();
    assert_eq!(scenario.operator().metric("firesteel_leader_terms_total"), Some(1.0));
}

#[test]
fn a_limit_does_not_touch_an_attempt_that_is_under_way() {
    let scenario = scenario();
    let many = Vec::from_iter((0..20_000).map(|number| number.to_string()));
    let jobs = APIS.map(|api| api.apply(&scenario, "job", Retry::Never));
    let drivers = jobs.each_ref().map(|job| job.running_driver(0));
    scenario.kill_operator();
    jobs[0].patch(json!({"spec": {"driverArgs": many}}));
    // An id that is not ours makes this the spec with which an operator without limits launched it.
    jobs[1].patch(json!({"spec": {"arguments": many}}));
    jobs[1].set_status(json!({"submissionID": "0a1b2c3d-0000-4000-8000-000000000000"}));
    scenario.start_operator();
    scenario.settle();
    jobs[1].patch(json!({"spec": {"timeToLiveSeconds": 3600}}));
    scenario.settle();
    drivers.iter().for_each(|driver| _ = driver.exit(0));
    assert_fates(jobs.iter().map(|job| (job, Fate::Succeeded)));

    // A real edit is one past the limit too, so the old success does not pass for the new spec's.
    jobs[1].patch(json!({"spec": {"arguments": many[1..]}}));
    jobs[1].reaches("FAILED").says("spec.arguments: takes the job past the limit");
    jobs[1].patch(json!({"spec": {"arguments": many, "timeToLiveSeconds": 0}}));
    jobs[1].await_gone();
}

#[test]
fn a_refused_driver_with_no_back_off_is_not_tried_as_fast_as_the_server_answers() {
    let scenario = scenario();
    let restart = json!({"restartPolicy": "Always", "restartBackoffMillis": 0, "maxRestartAttempts": 1_000_000, "restartCounterResetMillis": 0});
    let conf = json!({"spark.kubernetes.authenticate.driver.serviceAccountName": "missing"});
    let (start, is_try) = (Instant::now(), |call: &Call| call.is("POST", "pods"));
    let job = scenario.apply("job", json!({"applicationTolerations": {"restartConfig": restart}, "sparkConf": conf}));
    job.says("starts in 3s");
    // A slow machine only allows more tries.
    assert!(scenario.proxy.count(is_try) as u64 <= 4 + start.elapsed().as_secs());
}

#[test]
fn a_deep_job_keeps_no_other_from_being_listed_or_handed_back() {
    let scenario = scenario();
    let hold = |job: &Application| job.patch(json!({"spec": {"suspend": true}}));
    let job = scenario.apply("job", json!({}));
    let driver = job.running_driver(0);
    hold(&job);
    driver.await_terminating();
    driver.force_delete().await_gone();
    job.reaches("Suspended");
    for api in APIS {
        create(
            &scenario,
            &format!("deep-{api:?}").to_lowercase(),
            api.with_driver(api.manifest("", Retry::Never), deep_template()),
        );
    }
    let template = json!({"template": {"driver": {"template": {"spec": deep_template()}}}});
    create(&scenario, "deep-schedule", kubeflow::schedule("", template));
    let user = User::of(&scenario);
    for name in ["deep-apache", "deep-kubeflow", "deep-schedule"] {
        let says_why = || user.run(&format!("why {name}")).stdout.contains("limit of 64 levels").then_some(());
        until(&format!("`why` knows what is wrong with {name}"), says_why);
    }
    assert_eq!(user.ok("list").matches("deep-").count(), 3);
    user.is_refused("trigger deep-schedule", "limit of 64 levels");
    scenario.kill_operator();

    let mut release = scenario.command(&scenario.proxy, &scenario.operator_user());
    let printed = stdout_of(release.args(["release", "--hand-back", "-n", &scenario.namespace]), "").unwrap();
    assert!(printed.contains("Applications handed back") && !job.history().contains("Suspended"), "{printed}");
}

#[test]
fn a_time_that_is_out_of_our_range_stops_no_watch() {
    let scenario = scenario();
    let job = scenario.apply("job", json!({}));
    let driver = job.running_driver(0);
    let mut writes = driver.current().unwrap()["metadata"]["managedFields"].take();
    writes[0]["time"] = "9999-12-31T23:59:59Z".into();
    let patched = scenario.kube.patch(&driver.path, &json!({"metadata": {"managedFields": writes}}));
    assert!(patched["metadata"]["managedFields"].to_string().contains("9999-12-31"));
    scenario.settle();
    driver.exit(0);
    job.ends_with_history(GOOD_RUN);
}
