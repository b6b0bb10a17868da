//! Spark's exit is its own exactly if it came before anything asked the pod to stop.

use firesteel_testbed::{Application, Container, Pod, Scenario, Stop};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::common::either::{APIS, Fate, Retry, assert_fates, name_of};
use crate::common::scenario;
use crate::common::user::User;

struct Run<'a, Case> {
    case: Case,
    job: Application<'a>,
    driver: Pod,
}

/// One running job for each case in each API.
fn start<'a, Case: Copy>(scenario: &'a Scenario, retry: Retry, cases: &[Case]) -> Vec<Run<'a, Case>> {
    let all = APIS.into_iter().flat_map(|api| cases.iter().enumerate().map(move |case| (api, case)));
    let runs = all.map(|(api, (number, case))| {
        let job = api.apply(scenario, &number.to_string(), retry);
        let driver = job.running_driver(0);
        driver.record("Started");
        Run { case: *case, job, driver }
    });
    runs.collect()
}

#[test]
fn a_success_that_is_reported_only_after_the_pods_deletion_stands() {
    let scenario = scenario();
    let runs = start(&scenario, Retry::Failure, &[Stop::Deletion, Stop::Drain]);
    let exited = Timestamp::now() - SignedDuration::from_mins(5);
    runs.iter().for_each(|run| _ = run.driver.request(run.case));
    scenario.settle();
    // What the operator saw of the deletion must not mislead its successor either.
    for (run, is_restarted) in runs.iter().zip([false, false, true, false]) {
        if is_restarted {
            scenario.start_operator();
        }
        run.driver.report_late(0, exited).force_delete();
    }
    assert_fates(runs.iter().map(|run| (&run.job, Fate::Succeeded)));
}

#[test]
fn a_stop_by_the_kubelet_is_a_disruption_whatever_the_exit_code() {
    let scenario = scenario();
    let cases = [(Stop::Shutdown, 0), (Stop::Shutdown, 143), (Stop::Pressure, 0), (Stop::Pressure, 143)];
    let runs = start(&scenario, Retry::Disruption, &cases);
    runs.iter().for_each(|Run { case: (stop, code), driver, .. }| _ = driver.stop(*stop, *code));
    assert_fates(runs.iter().map(|run| (&run.job, Fate::Retried)));
}

#[test]
fn an_exit_is_not_judged_before_the_kubelet_has_said_whether_it_stopped_the_pod() {
    let scenario = scenario();
    for run in start(&scenario, Retry::Disruption, &[(Stop::Pressure, 0), (Stop::Shutdown, 143)]) {
        let (stop, code) = run.case;
        run.driver.signal(stop, code);
        scenario.settle();
        assert!(["RunningHealthy", "RUNNING"].contains(&&*run.job.state()), "{}", run.job.status());
        run.driver.conclude(stop, code);
        assert_fates([(&run.job, Fate::Retried)]);
    }
}

#[test]
fn a_stop_while_no_operator_runs_is_no_success() {
    let scenario = scenario();
    let stops = [Stop::Deletion, Stop::Drain, Stop::Pressure, Stop::PressureLosingExit, Stop::Shutdown];
    let runs = start(&scenario, Retry::Disruption, &stops);
    scenario.kill_operator();
    for run in &runs {
        assert_eq!(run.driver.stop(run.case, 0).traces(), run.case.traces());
    }
    scenario.start_operator();
    assert_fates(
        runs.iter().map(|run| (&run.job, if run.case == Stop::Deletion { Fate::Failed } else { Fate::Retried })),
    );
    let user = User::of(&scenario);
    ["apache-0", "kubeflow-0"].iter().for_each(|job| drop(user.learns(job, "driver-deleted", &[])));
}

#[test]
fn a_success_just_before_a_stop_stands_though_no_operator_saw_the_order() {
    let scenario = scenario();
    let runs = start(&scenario, Retry::Failure, &[Stop::Deletion, Stop::Drain]);
    scenario.kill_operator();
    // The kubelet gives no `Killing` event for a container that has finished.
    runs.iter().for_each(|run| _ = run.driver.report("Running", Container::Exited(0), Container::Exited(0)));
    runs.iter().for_each(|run| _ = run.driver.request(run.case).conclude(run.case, 0));
    scenario.start_operator();
    assert_fates(runs.iter().map(|run| (&run.job, Fate::Succeeded)));
}

#[test]
fn an_eviction_that_loses_the_exit_is_still_explained_as_an_eviction() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for run in start(&scenario, Retry::Never, &[Stop::PressureLosingExit]) {
        run.driver.stop(run.case, 0);
        assert_fates([(&run.job, Fate::Failed)]);
        assert!(run.job.status().to_string().replace('\\', "").contains(r#""cause":"disrupted""#));
        user.learns(name_of(&run.job), "evicted", &[]);
    }
}

#[test]
fn a_container_that_the_kubelet_lost_is_a_disruption() {
    let scenario = scenario();
    let runs = start(&scenario, Retry::Disruption, &["state", "lastState"]);
    for run in &runs {
        let mut status =
            Container::Waiting("ContainerCreating").status(run.driver.spark_container()["name"].as_str().unwrap());
        status[run.case] = json!({"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}});
        status["restartCount"] = 1.into();
        run.driver.set_status(json!({"phase": "Failed", "containerStatuses": [status]}));
    }
    assert_fates(runs.iter().map(|run| (&run.job, Fate::Retried)));
}

#[test]
fn exit_0_after_a_failed_probe_is_no_success() {
    let (scenario, mut jobs) = (scenario(), Vec::new());
    let spark = json!({"name": "spark-kubernetes-driver", "livenessProbe": {"tcpSocket": {"port": 4040}}});
    for api in APIS {
        for (name, last_event, fate) in [("stopped", "Killing", Fate::Failed), ("finished", "Started", Fate::Succeeded)]
        {
            let manifest = api.with_driver(api.manifest(name, Retry::Disruption), json!({"containers": [spark]}));
            let job = scenario.apply_manifest(&manifest);
            job.running_driver(0).record(last_event).exit(0);
            jobs.push((job, fate));
        }
    }
    assert_fates(jobs.iter().map(|(job, fate)| (job, *fate)));
    User::of(&scenario).learns("kubeflow-stopped", "probe", &["livenessProbe"]);
}
