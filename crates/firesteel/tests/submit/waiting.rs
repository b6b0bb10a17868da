//! Waiting never misses the end, and never hangs.

use firesteel_testbed::{Container, ControlPlane, Fault, Pod, Process, Scenario, Stop};
use jiff::{SignedDuration, Timestamp};

use crate::common::{binary, scenario_without_operator, text};
use crate::{JOB, spark_submit, start};

fn submit(scenario: &Scenario) -> (Process, Pod) {
    let process = start(
        scenario,
        spark_submit(scenario).args(["-c", "spark.kubernetes.submission.requestTimeout=2000"]).args(JOB),
    );
    process.await_log("Application status for");
    (process, scenario.driver(0))
}

fn submit_and_run(scenario: &Scenario) -> (Process, Pod) {
    let (process, driver) = submit(scenario);
    driver.bind().run();
    process.await_log("phase: Running");
    (process, driver)
}

#[track_caller]
fn assert_ends(mut process: Process, succeeds: bool, words: &str) {
    let (status, log) = (process.await_exit(), process.log());
    assert!(status.code() == Some(i32::from(!succeeds)) && log.contains(words), "{status}: {log}");
}

#[test]
fn the_exit_status_follows_the_driver_and_the_report_has_sparks_fields() {
    for code in [0, 42] {
        let scenario = scenario_without_operator();
        let (process, driver) = submit_and_run(&scenario);
        let app_id = text(&driver.object["metadata"]["labels"]["spark-app-selector"]);
        process.await_log(&format!("\t pod name: {}\n", driver.name()));
        process.await_log(&format!("spark-app-selector -> {app_id}, "));
        driver.exit(code);
        assert_ends(process, code == 0, &format!("\t\t exit code: {code}\n"));
    }
}

#[test]
fn a_driver_that_is_deleted_is_a_failure_even_if_it_exits_0() {
    let scenario = scenario_without_operator();
    let (process, driver) = submit_and_run(&scenario);
    driver.delete().exit(0);
    assert_ends(process, false, "was stopped while it ran");

    let scenario = scenario_without_operator();
    let (process, driver) = submit_and_run(&scenario);
    driver.force_delete();
    assert_ends(process, false, "deleted before Spark reported an end");
}

#[test]
fn a_sidecar_that_runs_on_does_not_keep_it_waiting() {
    let scenario = scenario_without_operator();
    scenario.scratch.write("pod.yaml", "spec: {containers: [{name: spark}, {name: sidecar, image: sidecar}]}");
    let process = start(
        &scenario,
        spark_submit(&scenario).args(["-c", "spark.kubernetes.driver.podTemplateFile=pod.yaml"]).args(JOB),
    );
    scenario.driver(0).report("Running", Container::Exited(0), Container::Running);
    assert_ends(process, true, "exit code: 0");
}

#[test]
fn an_end_before_the_watch_starts_is_seen() {
    for code in [Some(0), Some(1), None] {
        let scenario = scenario_without_operator();
        scenario.proxy.fail("WATCH", "pods", Fault::Status(503));
        let (process, driver) = submit(&scenario);
        code.into_iter().for_each(|code| _ = driver.exit(code));
        driver.force_delete();
        scenario.proxy.heal();
        assert_ends(process, code == Some(0), &code.map_or("was deleted".into(), |code| format!("exit code: {code}")));
    }
}

#[test]
fn an_end_between_two_watches_is_seen() {
    for code in [Some(0), None] {
        let scenario = scenario_without_operator();
        let (process, driver) = submit_and_run(&scenario);
        scenario.proxy.intercept(|_| Some(Fault::Status(503)));
        scenario.proxy.reset_connections();
        process.await_log("lost sight of the driver");
        code.into_iter().for_each(|code| _ = driver.exit(code));
        driver.force_delete();
        scenario.proxy.heal();
        assert_ends(process, code.is_some(), "finished");
    }
}

#[test]
fn an_end_behind_an_expired_watch_is_seen() {
    for is_deleted in [false, true] {
        let scenario = scenario_without_operator();
        let (process, driver) = submit_and_run(&scenario);
        scenario.proxy.intercept(|call| Some(if call.is_watch() { Fault::Expire } else { Fault::Status(503) }));
        scenario.proxy.reset_connections();
        scenario.proxy.await_faults(2);
        _ = if is_deleted { driver.force_delete() } else { driver.exit(0) };
        scenario.proxy.fail("WATCH", "pods", Fault::Expire);
        assert_ends(process, !is_deleted, if is_deleted { "is gone, and left no result" } else { "exit code: 0" });
    }
}

#[test]
fn an_end_behind_a_silent_connection_is_seen() {
    let scenario = scenario_without_operator();
    let (process, driver) = submit_and_run(&scenario);
    scenario.proxy.silence_connections();
    driver.exit(0);
    assert_ends(process, true, "lost sight of the driver");
}

#[test]
fn an_end_after_an_api_server_restart_is_seen() {
    let plane = ControlPlane::start("").unwrap();
    let scenario = Scenario::new(&plane, &binary());
    let (process, driver) = submit_and_run(&scenario);
    plane.restart_api_server(|| process.await_log("lost sight of the driver"));
    driver.exit(3);
    assert_ends(process, false, "exit code: 3");
}

#[test]
fn a_persistent_denial_ends_the_wait_with_the_way_back() {
    let scenario = scenario_without_operator();
    scenario.proxy.fail("WATCH", "pods", Fault::Status(403));
    assert_ends(submit(&scenario).0, false, "It may still be running; see `firesteel spark-submit --master k8s://");
}

#[test]
fn an_interrupt_leaves_the_driver_running_and_says_so() {
    let scenario = scenario_without_operator();
    let (mut process, driver) = submit_and_run(&scenario);
    process.interrupt();
    assert_eq!(process.await_exit().code(), Some(130));
    assert!(process.log().contains("The driver keeps running") && driver.current().is_some());
}

#[test]
fn a_success_that_is_reported_only_after_the_pods_deletion_stands() {
    let scenario = scenario_without_operator();
    let (process, driver) = submit_and_run(&scenario);
    driver.record("Started").delete().report_late(0, Timestamp::now() - SignedDuration::from_mins(5)).force_delete();
    assert_ends(process, true, "exit code: 0");
}

#[test]
fn a_stop_is_a_failure_whoever_asked_for_it_and_though_it_was_not_watched() {
    for stop in [Stop::Pressure, Stop::Shutdown, Stop::Drain, Stop::Deletion] {
        for is_watched in [true, false] {
            let scenario = scenario_without_operator();
            let (process, driver) = submit_and_run(&scenario);
            driver.set_finalizers(&["example.com/keep"]);
            if !is_watched {
                scenario.proxy.intercept(|call| Some(if call.is_watch() { Fault::Expire } else { Fault::Status(503) }));
                scenario.proxy.reset_connections();
                scenario.proxy.await_faults(2);
            }
            driver.stop(stop, 0);
            scenario.proxy.fail("WATCH", "pods", Fault::Expire);
            assert_ends(process, false, if stop == Stop::Deletion { "deleted while it ran" } else { "was disrupted" });
        }
    }
}
