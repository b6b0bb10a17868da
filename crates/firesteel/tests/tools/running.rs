//! `run`, `logs` and `wait`.

use firesteel_testbed::{Application, Fault, LogServer, Process, Scenario, collection_of, merge, until};
use serde_json::{Value, json};

use crate::common::user::{User, exit_code};
use crate::common::{kubeflow, scenario, scenario_without_operator};
use crate::{of_each_api, plain_jobs, retained, retrying};

fn manifests((apache, kubeflow): (Value, Value)) -> [Value; 2] {
    let mut manifest = Scenario::manifest("apache");
    merge(&mut manifest["spec"], apache);
    [manifest, kubeflow::application("kubeflow", kubeflow)]
}

fn start_run<'a>(user: &User<'a>, manifest: &Value, flags: &str) -> (Process, Application<'a>) {
    let scenario = user.scenario;
    scenario.scratch.write("job.json", manifest.to_string());
    let run = user.start(&format!("run -f job.json{flags}"));
    run.await_log(" in the namespace ");
    let path =
        format!("{}/{}", collection_of(manifest, &scenario.namespace), manifest["metadata"]["name"].as_str().unwrap());
    (run, scenario.application(&scenario.kube.get(&path).unwrap()))
}

fn log_lines(process: &Process) -> Vec<String> {
    process.log().lines().filter(|line| line.starts_with("line ")).map(str::to_owned).collect()
}

#[test]
fn a_run_shows_each_state_and_each_attempts_log_once_through_a_lost_connection() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for (manifest, states) in
        manifests(retrying(1)).iter().zip([["RunningHealthy", "ScheduledToRestart"], ["RUNNING", "FAILING"]])
    {
        let (mut run, job) = start_run(&user, manifest, "");
        let first = job.driver(0);
        node.write(node.host(&first).run(), "line 1\nline 1\nline \x1b[2J2");
        run.await_log("2J2");

        user.proxy.intercept(|_| Some(Fault::Status(503)));
        user.proxy.reset_connections();
        run.await_log("this keeps trying");
        node.write(&first, "line 3");
        user.proxy.heal();
        run.await_log("line 3");
        node.exit(&first, 1);

        let second = job.driver(1);
        node.write(node.host(&second).run(), "line 4");
        run.await_log("line 4");
        node.write(&second, "line 5");
        node.exit(&second, 0);
        assert_eq!(exit_code(&mut run), 0, "{}", run.log());
        assert_eq!(log_lines(&run), ["line 1", "line 1", "line \\u{1b}[2J2", "line 3", "line 4", "line 5"]);
        assert!(
            states.iter().all(|state| run.log().contains(state)) && run.log().ends_with(": Succeeded\n"),
            "{}",
            run.log()
        );
        assert!(!run.log().contains("cut short"), "{}", run.log());
    }
}

#[test]
fn a_run_says_so_when_its_driver_and_the_end_of_its_log_went_while_the_connection_was_down() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let (mut run, job) = start_run(&user, &Scenario::manifest("job"), "");
    let driver = job.driver(0);
    node.write(node.host(&driver).run(), "line 1");
    run.await_log("line 1");
    user.proxy.intercept(|_| Some(Fault::Status(503)));
    user.proxy.reset_connections();
    run.await_log("this keeps trying");
    node.write(&driver, "line 2");
    node.exit(&driver, 0);
    driver.await_gone();
    user.proxy.heal();
    assert_eq!((exit_code(&mut run), log_lines(&run)), (0, vec!["line 1".to_owned()]));
    assert!(run.log().contains("may be cut short: the pod was deleted"), "{}", run.log());
}

#[test]
fn the_outcome_of_a_driver_with_an_older_spec_is_never_taken_for_that_of_the_file() {
    let scenario = scenario();
    let user = User::of(&scenario);
    let [mut apache, mut kubeflow] = manifests((json!({}), json!({})));
    apache["metadata"]["finalizers"] = json!(["example.com/keep"]);
    let (_first, job) = start_run(&user, &apache, " --no-logs");
    assert_eq!(job.current().unwrap()["metadata"]["finalizers"], apache["metadata"]["finalizers"]);
    let driver = job.running_driver(0);
    let (mut same, _) = start_run(&user, &apache, " --no-logs");
    apache["spec"]["driverArgs"] = json!(["edited"]);
    scenario.scratch.write("edited.json", apache.to_string());
    user.is_refused("run -f edited.json --timeout 10s", "runs with another spec");
    assert_eq!(job.current().unwrap()["metadata"]["generation"], 1);
    driver.exit(0);
    assert_eq!(exit_code(&mut same), 0);

    let (_first, job) = start_run(&user, &kubeflow, " --no-logs");
    let old = job.running_driver(0);
    kubeflow["spec"]["arguments"] = json!(["edited"]);
    let (mut edited, _) = start_run(&user, &kubeflow, " --no-logs");
    old.await_terminating();
    old.exit(0).force_delete();
    job.running_driver(1).exit(1);
    assert_eq!(exit_code(&mut edited), 1, "{}", edited.log());
}

#[test]
fn a_run_that_fails_exits_1_with_the_cause_though_its_driver_is_deleted() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let (mut run, job) = start_run(&user, &Scenario::manifest("job"), "");
    let driver = job.driver(0);
    node.write(
        node.host(&driver).run(),
        "Traceback (most recent call last):\n  File \"job.py\", line 1\nKeyError: 'day'",
    );
    run.await_log("KeyError");
    node.exit(&driver, 1);
    assert_eq!(exit_code(&mut run), 1);
    assert!(run.log().contains("died of an exception, raised at job.py, line 1: KeyError: 'day'"), "{}", run.log());
}

#[test]
fn ctrl_c_detaches_and_its_hints_work_as_they_are_printed() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let (mut run, job) = start_run(&user, &Scenario::manifest("job"), "");
    let driver = job.driver(0);
    node.write(node.host(&driver).run(), "line 1");
    run.await_log("line 1");
    run.interrupt();
    assert_eq!(exit_code(&mut run), 130);
    let log = run.log();
    let hints = log.lines().filter_map(|line| line.split_once(" firesteel ")?.1.split_once(" -n "));
    let hints = Vec::from_iter(hints.map(|(command, _)| command));
    assert_eq!(hints, ["logs -f job", "wait job", "kill job"]);
    let (mut logs, mut wait) = (user.start(hints[0]), user.start(hints[1]));
    logs.await_log("line 1");
    assert!(user.ok(hints[2]).contains("is killed"));
    assert_eq!((exit_code(&mut wait), exit_code(&mut logs)), (1, 0));
}

#[test]
fn a_job_that_has_ended_is_never_taken_for_a_new_run() {
    let scenario = scenario();
    let user = User::of(&scenario);
    for manifest in manifests((json!({}), json!({}))) {
        let (mut run, job) = start_run(&user, &manifest, " --no-logs");
        job.running_driver(0).exit(0);
        assert_eq!(exit_code(&mut run), 0);
        let again = user.run("run -f job.json");
        assert!(again.code == 2 && again.stderr.contains("has ended: Succeeded. Pass --rerun"), "{}", again.stderr);
        let (mut run, new) = start_run(&user, &manifest, " --no-logs --rerun");
        assert_ne!(new.uid, job.uid);
        new.running_driver(0).exit(1);
        assert_eq!(exit_code(&mut run), 1);
    }
    for arguments in [json!(["edited"]), Value::Null] {
        let manifest = kubeflow::application("kubeflow", json!({"arguments": arguments}));
        let (mut run, job) = start_run(&user, &manifest, " --no-logs --rerun");
        assert_eq!(job.current().unwrap()["spec"]["arguments"], arguments);
        job.running_driver(0).exit(0);
        assert_eq!(exit_code(&mut run), 0, "{}", run.log());
    }
}

#[test]
fn a_file_as_people_save_it_is_applied_whole_and_a_bad_one_not_at_all() {
    let scenario = scenario_without_operator();
    let user = User::of(&scenario);
    let config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: code}\n";
    let mut job = Scenario::manifest("job");
    job["spec"]["mainClas"] = "typo".into();
    scenario.scratch.write("bad.yaml", format!("{config_map}---\n{job}"));
    user.is_refused("run -f bad.yaml", "mainClas");
    scenario.scratch.write("two.yaml", format!("{0}\n{0}", Scenario::manifest("job")));
    user.is_refused("run -f two.yaml", "the input has 2");
    user.is_refused("run -f absent.yaml", "absent.yaml: cannot be read");
    assert!(scenario.get("configmaps/code").is_none());

    let mut job = Scenario::manifest("");
    job["metadata"] = json!({"generateName": "job-"});
    scenario
        .scratch
        .write("good.yaml", format!("\u{feff}# Comment\n---\n{config_map}---\n---\n{job}\n").replace('\n', "\r\n"));
    let mut run = user.start("run -f good.yaml");
    run.await_log("No operator has served it yet");
    assert!(scenario.get("configmaps/code").is_some());
    scenario.kube.delete(&scenario.path("sparkapplications"));
    assert_eq!(exit_code(&mut run), 2);
    assert!(run.log().contains("was deleted before its end was seen"), "{}", run.log());
}

#[test]
fn wait_outlasts_retries_and_keeps_the_outcome_of_a_job_that_is_deleted_as_it_ends() {
    let scenario = scenario();
    let (user, (mut apache, mut kubeflow)) = (User::of(&scenario), retrying(1));
    (apache["applicationTolerations"]["ttlAfterStopMillis"], kubeflow["timeToLiveSeconds"]) = (0.into(), 0.into());
    for (name, job) in of_each_api(&scenario, apache, kubeflow) {
        assert_eq!(user.run(&format!("wait {name} --for running --timeout 100ms")).code, 124);
        let first = job.running_driver(0);
        assert_eq!(user.ok(&format!("wait {name} --for running")), format!("{name}: Running\n"));
        let watches = || user.proxy.count(|call| call.is_watch());
        let (before, mut wait) = (watches(), user.start(&format!("wait {name}")));
        until("it watches", || (watches() > before).then_some(()));
        first.exit(1);
        job.running_driver(1).exit(0);
        job.await_gone();
        assert_eq!((exit_code(&mut wait), wait.log()), (0, format!("{name}: Succeeded\n")));
    }
}

#[test]
fn logs_prints_the_driver_or_an_executor_and_says_when_there_is_none() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for (name, job) in of_each_api(&scenario, retained(), json!({})) {
        let driver = job.driver(0);
        user.is_refused(&format!("logs {name}"), "has not started");
        node.write(node.host(&driver).run(), "one\ntwo");
        assert_eq!(user.ok(&format!("logs {name}")), "one\ntwo\n");
        assert_eq!(user.ok(&format!("logs {name} --tail 1")), "two\n");
        let finished = driver.add_executor(6);
        node.write(node.host(&finished), "one\ntwo\nthree");
        node.exit(&finished, 0);
        assert_eq!([1, 0].map(|tail| user.ok(&format!("logs {name} -e 6 -f --tail {tail}"))), ["three\n", ""]);
        assert_eq!(user.ok(&format!("logs {name} -e 6")), "one\ntwo\nthree\n");
        node.fill(&finished, 250_000);
        node.break_off_after(&finished, 2000);
        user.is_refused(&format!("logs {name} -e 6"), "the answer stopped before the log's end");
        let executor = driver.add_executor(7);
        node.write(node.host(&executor).run(), "line of seven");
        let mut following = user.start(&format!("logs {name} -f --executor 7"));
        following.await_log("line of seven");
        node.exit(&executor, 0);
        assert_eq!((exit_code(&mut following), following.log()), (0, "line of seven\n".to_owned()));
        user.is_refused(&format!("logs {name} -e 8"), "no executor 8; it has 6, 7");
        user.is_refused(&format!("logs {name} -c proxy"), "no container proxy; it has spark-kubernetes-driver");
    }
}

#[test]
fn a_server_that_cannot_be_reached_is_an_error_and_no_outcome() {
    let scenario = scenario_without_operator();
    let user = User::of(&scenario);
    let _jobs = plain_jobs(&scenario);
    user.proxy.intercept(|_| Some(Fault::Status(503)));
    assert_eq!(user.run("wait apache").code, 2);
    user.is_refused("list", "cannot list the jobs");
}
