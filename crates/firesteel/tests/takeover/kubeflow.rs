//! After the Kubeflow operator, and back to it.

use firesteel_testbed::{Application, stdout_of};
use serde_json::{Value, json};

use crate::common::kubeflow::{application, applications_in, schedule};
use crate::common::text;
use crate::common::user::User;
use crate::replay::Replay;
use crate::{assert_at_rest, scenario, succeed_unseen};

const RECORDING: &str = include_str!("recordings/kubeflow.jsonl");
const SUBMISSION_LABEL: &str = "sparkoperator.k8s.io/submission-id";

fn essence(status: &Value) -> Value {
    let fields = [
        "applicationState",
        "sparkApplicationId",
        "executionAttempts",
        "submissionAttempts",
        "executorState",
        "driverInfo",
    ];
    json!(
        fields
            .into_iter()
            .chain(["lastSubmissionAttemptTime", "terminationTime"])
            .map(|field| &status[field])
            .collect::<Vec<_>>()
    )
}

fn await_adoption(job: &Application, replay: &Replay, name: &str) {
    let theirs = &replay.recorded("SparkApplication", name)["status"]["submissionID"];
    job.until("it is adopted", || (job.status()["submissionID"] != *theirs).then_some(()));
}

#[test]
fn running_retrying_and_finished_applications_go_on_where_they_were() {
    let scenario = scenario();
    let replay = Replay::new(&scenario, RECORDING);
    scenario.start_operator();
    let retrying = replay.job("retrying");
    retrying.running_driver(1);
    assert_eq!(retrying.status()["executionAttempts"], 2);
    for name in ["submitted", "running", "retried", "completed", "failed"] {
        await_adoption(&replay.job(name), &replay, name);
    }
    assert_at_rest(&scenario);
    replay.assert_undisturbed(&["SparkApplication", "ScheduledSparkApplication", "SparkConnect", "Pod"], "retrying");
    for name in ["submitted", "running", "retried", "completed", "failed"] {
        let (job, recorded) = (replay.job(name), &replay.recorded("SparkApplication", name)["status"]);
        assert_eq!((job.drivers().len(), essence(&job.status())), (1, essence(recorded)), "{name}");
    }
    let server = replay.object("SparkConnect", "connect");
    assert_eq!((&*server.state(), &*replay.job("suspended").state()), ("Ready", "SUSPENDED"));

    replay.pod("submitted-driver").run();
    replay.job("submitted").reaches("RUNNING");
    succeed_unseen(&scenario, &replay.pod("running-driver"));
    replay.job("running").reaches("COMPLETED");
    replay.job("suspended").patch(json!({"spec": {"suspend": false}}));
    replay.job("suspended").running_driver(0);
    replay.job("completed").patch(json!({"spec": {"arguments": ["again"]}}));
    replay.job("completed").running_driver(1);
}

/// Up to 2.3, only its webhook gave drivers their owner.
#[test]
fn drivers_that_have_no_owner_are_adopted_too() {
    let scenario = scenario();
    let replay = Replay::new(&scenario, RECORDING);
    let names = ["running", "completed"];
    for name in names {
        replay.object("Pod", &format!("{name}-driver")).patch(json!({"metadata": {"ownerReferences": null}}));
    }
    scenario.start_operator();
    names.iter().for_each(|name| await_adoption(&replay.job(name), &replay, name));
    replay.job("retrying").running_driver(1);
    assert_at_rest(&scenario);
    replay.assert_undisturbed(&["Pod"], "retrying");
    assert_eq!(replay.job("running").state(), "RUNNING");
    replay.pod("running-driver").exit(0);
    assert_eq!(replay.job("running").reaches("COMPLETED").status()["executionAttempts"], 1);
    replay.job("completed").delete("Background");
    replay.pod("completed-driver").await_gone();
}

#[test]
fn a_schedule_keeps_its_runs_and_waits_for_the_one_that_is_going() {
    let scenario = scenario();
    let replay = Replay::new(&scenario, RECORDING);
    let schedule = replay.object("ScheduledSparkApplication", "schedule");
    let going = text(&schedule.status()["lastRunName"]).to_owned();
    let runs = || {
        scenario.kube.list(&format!(
            "{}?labelSelector=sparkoperator.k8s.io/scheduled-app-name",
            applications_in(&scenario.namespace)
        ))
    };
    scenario.start_operator();
    await_adoption(&replay.job(&going), &replay, &going);
    scenario.settle();
    assert_eq!((runs().len(), &schedule.status()["lastRunName"]), (2, &json!(going)));

    replay.pod(&format!("{going}-driver")).exit(0);
    schedule.until("the next run has started", || (schedule.status()["lastRunName"] != going).then_some(()));
    schedule
        .until("the last one is listed", || (schedule.status()["pastSuccessfulRunNames"][0] == going).then_some(()));
}

#[test]
fn upstreams_crds_keep_all_that_a_past_tick_needs() {
    let scenario = scenario().with_environment(vec![("TZ", "Asia/Tokyo".into())]).with_operator(&[]);
    let (user, template) = (User::of(&scenario), json!({"arguments": ["{{SCHEDULED_TIME}}"]}));
    let spec = json!({"schedule": "@yearly", "successfulRunHistoryLimit": 0, "template": template});
    scenario.apply_manifest(&schedule("s", spec));
    user.ok("trigger s --at 2025-01-01");
    let container = scenario.driver(0).exit(0).spark_container().to_string();
    assert_eq!(container.matches("2025-01-01T00:00:00+09:00").count(), 2, "{container}");
    firesteel_testbed::until("the run is pruned", || {
        scenario.kube.list(&applications_in(&scenario.namespace)).is_empty().then_some(())
    });
    user.is_refused("trigger s --at 2025-01-01", "has succeeded already");
}

#[test]
fn handing_back_gives_upstream_the_ids_that_its_pods_have() {
    let scenario = scenario();
    let replay = Replay::new(&scenario, RECORDING);
    scenario.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "waiting-driver"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}));
    scenario.start_operator();
    let ours = scenario.apply_manifest(&application("ours", json!({})));
    let driver = ours.running_driver(0);
    let waiting = scenario.apply_manifest(&application("waiting", json!({})));
    waiting.says("an unrelated pod");
    await_adoption(&replay.job("running"), &replay, "running");
    scenario.kill_operator();

    let mut release = scenario.command(&scenario.proxy, &scenario.operator_user());
    stdout_of(release.args(["release", "--hand-back", "-n", &scenario.namespace]), "").unwrap();
    for (job, driver) in [(&replay.job("running"), &replay.pod("running-driver")), (&ours, &driver)] {
        let metadata = driver.current().unwrap()["metadata"].take();
        assert_eq!(
            (&job.status()["submissionID"], &metadata["finalizers"]),
            (&metadata["labels"][SUBMISSION_LABEL], &Value::Null)
        );
    }
    assert_eq!(waiting.state(), "");
}

#[test]
fn our_pods_carry_the_label_that_keeps_them_from_upstreams_webhook() {
    let scenario = scenario().with_operator(&[]);
    let driver = scenario.apply_manifest(&application("job", json!({}))).driver(0);
    let conf = String::from_iter(scenario.list("configmaps").iter().map(|map| text(&map["data"]["spark.properties"])));
    assert_eq!(driver.object["metadata"]["labels"]["firesteel.dev/complete"], "true");
    assert!(conf.contains("spark.kubernetes.executor.label.firesteel.dev/complete=true"), "{conf}");
    assert!(!RECORDING.contains("firesteel.dev"));
}
