//! After the Apache operator.

use serde_json::json;

use crate::common::workers;
use crate::replay::Replay;
use crate::{assert_at_rest, scenario, succeed_unseen};

const RECORDING: &str = include_str!("recordings/apache.jsonl");

#[test]
fn running_retrying_and_finished_applications_go_on_where_they_were() {
    let scenario = scenario();
    let replay = Replay::new(&scenario, RECORDING);
    scenario.start_operator();
    let retry = replay.job("retrying").running_driver(0);
    assert_eq!(retry.name(), "retrying-1-driver");
    assert_at_rest(&scenario);
    replay.assert_undisturbed(&["SparkApplication", "Pod", "Service", "ConfigMap", "NetworkPolicy"], "retrying");
    for (name, drivers) in
        [("completed", 0), ("failed", 0), ("retained", 1), ("requested", 1), ("running", 1), ("retried", 1)]
    {
        let (job, recorded) = (replay.job(name), replay.recorded("SparkApplication", name));
        assert_eq!((job.drivers().len(), job.status()), (drivers, recorded["status"].clone()), "{name}");
        assert!(job.current().unwrap()["metadata"]["finalizers"].is_null(), "{name}");
    }

    replay.pod("requested-0-driver").run();
    replay.job("requested").reaches("RunningHealthy");
    succeed_unseen(&scenario, &replay.pod("running-0-driver"));
    assert!(
        replay
            .job("running")
            .reaches("ResourceReleased")
            .history()
            .ends_with("RunningHealthy Succeeded ResourceReleased")
    );
    // Its second attempt fails too, and the last one that its policy allows follows.
    replay.pod("retried-1-driver").exit(1);
    assert_eq!(
        replay.job("retried").reaches("ScheduledToRestart").status()["currentAttemptSummary"]["attemptInfo"]["id"],
        2
    );
    replay.job("retained").delete("Foreground");
    replay.job("retained").await_gone();
}

#[test]
fn a_cluster_keeps_its_pods_and_follows_its_next_edit() {
    let scenario = scenario();
    let replay = Replay::new(&scenario, RECORDING);
    let cluster = replay.object("SparkCluster", "cluster");
    let pods = [cluster.members("master", 1), cluster.members("worker", 1)];
    scenario.start_operator();
    cluster.until("its parts are adopted", || {
        let set = scenario.get("statefulsets/cluster-worker")?;
        set["metadata"]["annotations"].get("firesteel.dev/inherited-at").map(drop)
    });
    replay.job("retrying").reaches("DriverRequested");
    assert_at_rest(&scenario);
    replay
        .assert_undisturbed(&["StatefulSet", "HorizontalPodAutoscaler", "PodDisruptionBudget", "Service"], "retrying");
    assert!(pods.iter().flatten().all(|pod| pod.current().is_some()) && cluster.state() == "RunningHealthy");

    cluster.patch(json!({"spec": workers(3, 3, 5)}));
    cluster.until("it has grown", || {
        scenario.get("statefulsets/cluster-worker").filter(|set| set["spec"]["replicas"] == 3)
    });
    cluster.delete("Foreground");
    cluster.await_gone();
}
