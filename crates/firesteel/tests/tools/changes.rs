//! `kill`, `suspend`, `resume`, `rerun` and `trigger`.

use firesteel_testbed::Fault;
use serde_json::json;

use crate::common::user::{User, exit_code};
use crate::common::{has_kueue_crds, kubeflow, queued, scenario, scenario_without_operator};
use crate::{of_each_api, plain_jobs, retrying};

#[test]
fn a_killed_job_is_not_retried_keeps_its_record_and_can_be_run_again() {
    let scenario = scenario();
    let (user, (apache, kubeflow)) = (User::of(&scenario), retrying(1));
    for (name, job) in of_each_api(&scenario, apache, kubeflow) {
        let driver = job.running_driver(0);
        user.is_refused(&format!("rerun {name}"), "has not ended: Running");
        assert!(user.ok(&format!("kill {name}")).contains("is killed"));
        driver.await_terminating();
        driver.exit(0).force_delete();
        job.reaches(if name == "apache" { "ResourceReleased" } else { "FAILED" });
        user.learns(name, "killed", &["Killed"]);
        assert!(user.ok(&format!("kill {name}")).contains("has ended already"));
        assert_eq!(job.drivers().len(), 1);

        user.proxy.fail_once("DELETE", "sparkapplications", Fault::LoseReply);
        user.ok(&format!("rerun {name}"));
        let again = scenario.application(&scenario.kube.get(&job.path).unwrap());
        again.running_driver(0).exit(0);
        assert_eq!(user.ok(&format!("wait {name}")), format!("{name}: Succeeded\n"));
        user.ok(&format!("rerun {name} --as {name}-copy"));
        user.learns(name, "succeeded", &[]);
        assert_ne!(user.json(&format!("status {name}-copy"))["status"], "Succeeded");
    }
}

#[test]
fn a_job_is_killed_while_it_backs_off_or_is_suspended_or_queued() {
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    let (user, (apache, kubeflow)) = (User::of(&scenario), retrying(3600));
    for (name, job) in of_each_api(&scenario, apache, kubeflow) {
        job.running_driver(0).exit(1);
        user.learns(name, "back-off", &[]);
        user.ok(&format!("kill {name}"));
        job.reaches(if name == "apache" { "ResourceReleased" } else { "FAILED" });
    }
    let held = scenario.apply_manifest(&kubeflow::application("held", json!({"suspend": true})));
    held.reaches("SUSPENDED");
    assert!(user.ok("kill held").contains("is killed"));
    held.reaches("FAILED");
    if has_kueue_crds() {
        let waiting = scenario.apply_with("waiting", queued(json!({})));
        let workload = waiting.workload();
        user.ok("kill waiting");
        workload.await_condition("Finished", "True/Failed");
    }
    assert_eq!(scenario.driver_count(), 2);
}

#[test]
fn a_rerun_that_cannot_be_made_loses_nothing() {
    let scenario = scenario();
    let (user, job) = (User::of(&scenario), scenario.apply("job", json!({"driverArgs": ["precious"]})));
    job.driver(0).exit(0);
    job.reaches("ResourceReleased");
    user.proxy.fail("POST", "sparkapplications", Fault::Status(403));
    user.is_refused("rerun job", "the old one is left as it is");
    assert!(job.current().is_some());
    user.proxy
        .intercept(|call| (call.method == "POST" && !call.query.contains("dryRun")).then_some(Fault::Status(403)));
    let failed = user.run("rerun job");
    assert!(failed.code == 1 && failed.stdout.contains("precious") && failed.stderr.contains("on standard output"));
}

#[test]
fn a_rerun_under_another_name_waits_for_the_old_driver_and_does_not_take_its_name() {
    let scenario = scenario();
    let named = kubeflow::application("job", json!({"driver": {"podName": "fixed"}}));
    let (user, job) = (User::of(&scenario), scenario.apply_manifest(&named));
    let driver = job.running_driver(0);
    user.ok("kill job");
    driver.await_terminating();
    let mut rerun = user.start("rerun job --as copy");
    rerun.await_log("Waiting for the old driver");
    scenario.settle();
    let copy = format!("{}/copy", kubeflow::applications_in(&scenario.namespace));
    assert!(scenario.kube.get(&copy).is_none());
    driver.force_delete();
    assert_eq!(exit_code(&mut rerun), 0);
    assert_eq!(scenario.application(&scenario.kube.get(&copy).unwrap()).driver(0).name(), "copy-driver");
}

#[test]
fn suspend_stops_a_job_and_resume_starts_it_afresh() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for (name, job) in plain_jobs(&scenario) {
        let driver = job.running_driver(0);
        assert!(user.ok(&format!("resume {name}")).contains("is not suspended"));
        user.ok(&format!("suspend {name}"));
        driver.await_terminating();
        driver.force_delete();
        user.learns(name, "suspended", &["resume"]);
        user.ok(&format!("resume {name}"));
        job.running_driver(1).exit(0);
        user.ok(&format!("wait {name}"));
        user.is_refused(&format!("suspend {name}"), "has ended: Succeeded");
    }
}

#[test]
fn a_triggered_run_belongs_to_its_schedule_heeds_its_policy_and_moves_no_tick() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let schedule = scenario.apply_manifest(&kubeflow::schedule(
        "nightly",
        json!({"schedule": "@every 24h", "concurrencyPolicy": "Forbid"}),
    ));
    let next = schedule.reaches("Scheduled").status()["nextRun"].take();
    user.learns("nightly", "scheduled", &["due in 2"]);
    let name = user.ok("trigger nightly").trim().to_owned();
    user.is_refused("trigger nightly", &format!("its run {name} has not ended"));
    scenario.driver(0).exit(0);
    schedule
        .until("the run is listed", || (schedule.status()["pastSuccessfulRunNames"] == json!([name])).then_some(()));
    assert_eq!(schedule.status()["nextRun"], next);
    assert_ne!(user.ok("trigger nightly"), user.ok("trigger nightly --force"));
    user.ok("suspend nightly");
    user.learns("nightly", "suspended", &[]);
}
