//! Each kind of run is disturbed at each of the operator's writes in turn, and must end as it does
//! when left alone, with one record for each attempt.

use std::sync::LazyLock;

use firesteel_testbed::{Application, Call, ControlPlane, Fault, Pod, Scenario, merge};
use serde_json::{Value, json};

use crate::common::archive::with_archive;
use crate::common::{GOOD_RUN, STARTS, binary, control_plane, our_crds, text};
use crate::restarting;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Run {
    Good,
    Retried,
    Deleted,
    /// The spec is edited at the moment of the disturbance.
    Edited,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Disturbance {
    Kill,
    LostReply,
    ServerError,
    ExpiredWatches,
    ResetConnections,
    DelayedWatch(&'static str),
    SilentConnections,
    ApiServerRestart,
}

#[derive(Debug, PartialEq)]
struct Ending {
    history: String,
    attempt: Value,
    drivers: usize,
    left_over: Vec<String>,
    /// The outcome of each record in the archive.
    archived: Vec<String>,
}

fn expected(run: Run) -> Ending {
    let attempt =
        |n| json!({"id": n, "restartCounter": n, "failureRestartCounter": n, "schedulingFailureRestartCounter": 0});
    let (history, attempt, drivers) = match run {
        Run::Good | Run::Edited => (GOOD_RUN.to_owned(), attempt(0), 1),
        Run::Retried => {
            (format!("Submitted {STARTS} Failed ScheduledToRestart {STARTS} Succeeded ResourceReleased"), attempt(1), 2)
        }
        Run::Deleted => (String::new(), Value::Null, 1),
    };
    let archived: &[&str] = match run {
        Run::Good | Run::Edited => &["succeeded"],
        Run::Retried => &["failed", "succeeded"],
        Run::Deleted => &["deleted"],
    };
    Ending {
        history,
        attempt,
        drivers,
        left_over: Vec::new(),
        archived: archived.iter().map(ToString::to_string).collect(),
    }
}

/// Returns the ending, and how many writes the operator made.
fn play(plane: &ControlPlane, run: Run, disturbance: Disturbance, at_write: usize) -> (Ending, usize) {
    let is_slow = matches!(disturbance, Disturbance::DelayedWatch(_) | Disturbance::SilentConnections);
    let flags: &[&str] = if is_slow { &["--watch-timeout=1s", "--request-timeout=2s"] } else { &[] };
    let (scenario, archive) = with_archive(Scenario::new(plane, &binary()));
    let scenario = scenario.with_operator(flags);
    arm(&scenario, disturbance, at_write);
    let mut spec = restarting("OnFailure");
    merge(&mut spec, json!({"configMapSpecs": [{"name": "before", "data": {"a": "b"}}]}));
    let job = scenario.apply("job", spec);

    let mut has_struck = false;
    job.until(&format!("{run:?} ends after {disturbance:?} at write {at_write}"), || {
        let writes: Vec<_> = scenario.proxy.calls().into_iter().filter(Call::is_write).collect();
        if !has_struck
            && writes.get(at_write).is_some_and(|write| write.is_delivered || disturbance == Disturbance::ServerError)
        {
            has_struck = true;
            strike(&scenario, &job, run, disturbance);
        }
        play_kubelet_and_user(&scenario, &job, run);
        let is_over = if run == Run::Deleted {
            job.current().is_none() && job.owned().is_empty()
        } else {
            job.state() == "ResourceReleased"
        };
        is_over.then_some(())
    });
    let attempt = job.status()["currentAttemptSummary"]["attemptInfo"].clone();
    let archived = archive.records().iter().map(|record| text(&record["outcome"]).to_owned()).collect();
    let ending =
        Ending { history: job.history(), attempt, drivers: job.drivers().len(), left_over: job.owned(), archived };
    (ending, scenario.proxy.count(Call::is_write))
}

fn arm(scenario: &Scenario, disturbance: Disturbance, at_write: usize) {
    let fault = match disturbance {
        // The operator makes no other write while it waits for this reply.
        Disturbance::Kill => Fault::WithholdReply,
        Disturbance::LostReply => Fault::LoseReply,
        Disturbance::ServerError => Fault::Status(500),
        _ => return,
    };
    let mut writes = 0..;
    scenario.proxy.intercept(move |call| (call.is_write() && writes.next() == Some(at_write)).then_some(fault));
}

fn strike(scenario: &Scenario, job: &Application, run: Run, disturbance: Disturbance) {
    if disturbance == Disturbance::Kill {
        scenario.kill_operator();
    }
    if run == Run::Edited {
        let conf = json!({"spark.kubernetes.driver.pod.name": "renamed", "spark.driver.memory": "2g"});
        job.patch(json!({"spec": {"configMapSpecs": [{"name": "after"}], "sparkConf": conf}}));
    }
    let proxy = &scenario.proxy;
    match disturbance {
        Disturbance::Kill => scenario.start_operator(),
        Disturbance::LostReply | Disturbance::ServerError => {}
        Disturbance::ResetConnections => proxy.reset_connections(),
        Disturbance::SilentConnections => proxy.silence_connections(),
        Disturbance::ApiServerRestart => scenario.control_plane.restart_api_server(|| {}),
        Disturbance::ExpiredWatches => {
            proxy.intercept(|call| call.is_watch().then_some(Fault::Expire));
            proxy.reset_connections();
            play_kubelet_and_user(scenario, job, run);
            proxy.await_more(3, |call| call.fault.is_some());
            proxy.heal();
        }
        Disturbance::DelayedWatch(resource) => {
            proxy.delay_watch(resource);
            let reopened = || proxy.count(|call| call.is("WATCH", resource));
            let before = reopened();
            job.until("the operator has given up on the watch", || {
                play_kubelet_and_user(scenario, job, run);
                (reopened() > before).then_some(())
            });
            proxy.heal();
        }
    }
}

/// Takes the next step that is due, if any.
fn play_kubelet_and_user(scenario: &Scenario, job: &Application, run: Run) {
    let (status, Some(pod)) = (job.status(), scenario.list("pods").pop()) else { return };
    let attempt = status["currentAttemptSummary"]["attemptInfo"]["id"].to_string();
    let is_recorded_running = status["currentState"]["currentStateSummary"] == "RunningHealthy"
        && pod["metadata"]["annotations"]["firesteel.dev/attempt"] == *attempt;
    let (phase, is_terminating) = (pod["status"]["phase"].clone(), pod["metadata"]["deletionTimestamp"].is_string());
    let driver = Pod::new(&scenario.kube, pod);
    if is_terminating && run == Run::Deleted {
        driver.force_delete();
    } else if phase == "Pending" {
        assert_mounts_exist(scenario, &driver);
        driver.bind().run();
    } else if phase == "Running" && is_recorded_running {
        match run {
            Run::Deleted => job.delete("Background"),
            _ => _ = driver.exit(i32::from(run == Run::Retried && attempt == "0")),
        }
    }
}

fn assert_mounts_exist(scenario: &Scenario, driver: &Pod) {
    let volumes = driver.object["spec"]["volumes"].as_array().unwrap();
    for name in volumes.iter().filter_map(|volume| volume["configMap"]["name"].as_str()) {
        let mounted = scenario.get(&format!("configmaps/{name}")).expect("the driver's ConfigMap");
        let hash = |object: &Value| object["metadata"]["annotations"]["firesteel.dev/spec-hash"].clone();
        assert_eq!(hash(&mounted), hash(&driver.object), "{name} is of another spec than its driver");
    }
}

const ALL_RUNS: [Run; 4] = [Run::Good, Run::Retried, Run::Deleted, Run::Edited];

/// How many writes each of [`ALL_RUNS`] takes when it is left alone.
static WRITES: LazyLock<[usize; 4]> = LazyLock::new(|| {
    ALL_RUNS.map(|run| {
        let (undisturbed, writes) = play(control_plane(), run, Disturbance::Kill, usize::MAX);
        assert_eq!(undisturbed, expected(run));
        assert!(writes >= 8, "{run:?} made only {writes} writes");
        writes
    })
});

fn check(plane: &ControlPlane, disturbance: Disturbance, stride: usize) {
    for (offset, (run, writes)) in ALL_RUNS.into_iter().zip(*WRITES).enumerate() {
        for at_write in (offset * 2 % stride..writes).step_by(stride) {
            assert_eq!(
                play(plane, run, disturbance, at_write).0,
                expected(run),
                "{run:?} with {disturbance:?} at write {at_write}"
            );
        }
    }
}

#[test]
fn a_kill_after_any_write_changes_no_ending() {
    check(control_plane(), Disturbance::Kill, 1);
}

#[test]
fn a_lost_reply_to_any_write_changes_no_ending() {
    check(control_plane(), Disturbance::LostReply, 1);
}

#[test]
fn a_server_error_on_any_write_changes_no_ending() {
    check(control_plane(), Disturbance::ServerError, 1);
}

#[test]
fn expired_watches_change_no_ending() {
    check(control_plane(), Disturbance::ExpiredWatches, 2);
}

#[test]
fn reset_connections_change_no_ending() {
    check(control_plane(), Disturbance::ResetConnections, 2);
}

#[test]
fn a_delayed_pod_watch_changes_no_ending() {
    check(control_plane(), Disturbance::DelayedWatch("pods"), 5);
}

#[test]
fn a_delayed_application_watch_changes_no_ending() {
    check(control_plane(), Disturbance::DelayedWatch("sparkapplications"), 5);
}

#[test]
fn silent_connections_change_no_ending() {
    check(control_plane(), Disturbance::SilentConnections, 5);
}

#[test]
fn an_api_server_restart_changes_no_ending() {
    check(&ControlPlane::start(&our_crds()).unwrap(), Disturbance::ApiServerRestart, 16);
}
