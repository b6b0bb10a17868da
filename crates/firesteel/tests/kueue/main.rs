//! The operator under Kueue's real manager, with its webhooks and its pod integration on.
//!
//! They need its binary, so they run only when asked for; `docs/internals/testing.md` says how.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;
mod manager;

use common::{GOOD_RUN, STARTS, queued, workers};
use firesteel_spark::properties;
use firesteel_testbed::{Application, Scenario, merge};
use serde_json::{Value, json};

/// A namespace whose queues `team` and `default` share so many CPUs. Each Spark pod takes one.
fn scenario_with_cpus(count: u32) -> Scenario<'static> {
    let scenario = Scenario::new(manager::control_plane(), &common::binary()).with_operator(&["--kueue"]);
    let name = &scenario.namespace;
    let quotas = json!([{"name": "cpu", "nominalQuota": count}, {"name": "memory", "nominalQuota": "1Ti"}]);
    let queue = json!({
        "namespaceSelector": {},
        "preemption": {"withinClusterQueue": "LowerPriority"},
        "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": [{"name": name, "resources": quotas}]}],
    });
    for (kind, name, more) in [
        ("ResourceFlavor", &**name, json!({"spec": {"nodeLabels": {"pool": "spark"}}})),
        ("WorkloadPriorityClass", name, json!({"value": 100})),
        ("ClusterQueue", name, json!({"spec": queue})),
        ("LocalQueue", "team", json!({"spec": {"clusterQueue": name}})),
        // With this one, Kueue takes on every pod that has no queued ancestor.
        ("LocalQueue", "default", json!({"spec": {"clusterQueue": name}})),
    ] {
        let mut object = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}});
        merge(&mut object, more);
        scenario.create(&object);
    }
    scenario
}

fn one_executor() -> Value {
    queued(json!({"sparkConf": {"spark.executor.instances": "1"}}))
}

fn labelled(key: &str, value: &str) -> Value {
    let mut patch = one_executor();
    patch["metadata"]["labels"][key] = value.into();
    patch
}

#[test]
#[ignore = "needs Kueue's manager"]
fn ten_jobs_pass_through_a_queue_that_fits_two_and_no_pod_is_counted_twice() {
    let scenario = scenario_with_cpus(4);
    let mut waiting: Vec<_> = (0..10).map(|n| scenario.apply_with(&format!("job-{n}"), one_executor())).collect();
    while let Some(first) = waiting.first() {
        let started = |jobs: &[Application]| Vec::from_iter((0..jobs.len()).filter(|n| !jobs[*n].drivers().is_empty()));
        let running = first
            .until("the queue is full", || Some(started(&waiting)).filter(|all| all.len() >= waiting.len().min(2)));
        assert!(running.len() <= 2, "{} jobs run at once", running.len());
        let job = waiting.remove(running[0]);
        let driver = job.driver(0);
        for pod in [driver.add_executor(1), driver.clone()] {
            assert!(pod.object["spec"]["schedulingGates"].is_null(), "Kueue took {} for its own", pod.name());
            pod.run();
        }
        assert_eq!(driver.object["spec"]["nodeSelector"]["pool"], "spark");
        job.workload().await_condition("PodsReady", "True/Started");
        assert!(started(&waiting).len() <= 1, "a third job has started");
        driver.exit(0);
        job.ends_with_history(GOOD_RUN);
    }
    assert_eq!(scenario.list("workloads").len(), 10);

    let control = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "own"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    assert!(scenario.create(&control)["spec"]["schedulingGates"].is_array(), "the pod integration is not on");
}

#[test]
#[ignore = "needs Kueue's manager"]
fn a_preemptor_waits_for_the_pods_of_its_victim_which_then_runs_again() {
    let scenario = scenario_with_cpus(2);
    let victim = scenario.apply_with("victim", one_executor());
    let (driver, workload) = (victim.running_driver(0), victim.workload());
    let urgent = scenario.apply_with("urgent", labelled("kueue.x-k8s.io/priority-class", &scenario.namespace));
    victim.says("Preempted");
    driver.await_terminating();
    assert!(urgent.says("preemption").drivers().is_empty());
    driver.force_delete();
    urgent.running_driver(0).exit(0);
    victim.running_driver(1).exit(0);
    victim.ends_with_history(&format!("Submitted {STARTS} Suspended {GOOD_RUN}"));
    assert_eq!(workload.condition("Finished"), "True/Succeeded");
}

#[test]
#[ignore = "needs Kueue's manager"]
fn a_job_and_a_cluster_are_admitted_in_part() {
    let scenario = scenario_with_cpus(4);
    let conf = json!({"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.maxExecutors": "10"});
    let job = scenario.apply_with("job", queued(json!({"sparkConf": conf})));
    let driver = job.running_driver(0);
    let file = scenario.get("configmaps/job-0-spark-drv-conf-map").unwrap()["data"]["spark.properties"].take();
    assert_eq!(properties::parse(common::text(&file)).unwrap()["spark.dynamicAllocation.maxExecutors"], "3");

    let cluster = scenario.apply_cluster("c", queued(workers(5, 2, 8)));
    cluster.says("insufficient unused quota for cpu");
    driver.exit(0);
    assert!(cluster.members("worker", 3).iter().all(|pod| pod.object["spec"]["schedulingGates"].is_null()));
    cluster.reaches("RunningHealthy");
    assert_eq!(scenario.get("horizontalpodautoscalers/c-worker-hpa").unwrap()["spec"]["maxReplicas"], 3);
    let workload = cluster.workload();
    cluster.delete("Background");
    workload.await_gone();
}

#[test]
#[ignore = "needs Kueue's manager"]
fn a_job_past_its_time_limit_is_stopped_until_it_is_activated_again() {
    let scenario = scenario_with_cpus(2);
    let job = scenario.apply_with("job", labelled("kueue.x-k8s.io/max-exec-time-seconds", "3"));
    job.driver(0).run();
    job.says("Set its spec.active to true");
    job.until("its quota is back", || (!job.workload().holds_quota()).then_some(()));
    assert_eq!(job.owned(), [""; 0]);
    job.workload().set_active(true);
    job.driver(1);
}

#[test]
#[ignore = "needs Kueue's manager"]
fn a_job_whose_pods_are_late_backs_off_and_is_admitted_again() {
    let scenario = scenario_with_cpus(2);
    let job = scenario.apply_with("job", one_executor());
    let workload = job.workload();
    assert!(common::text(&job.entry("Suspended")["message"]).contains("PodsReadyTimeout"));
    job.driver(1);
    assert_eq!(workload.current().unwrap()["status"]["requeueState"]["count"], 1);
}

#[test]
#[ignore = "needs Kueue's manager"]
fn kueues_own_integration_queues_and_preempts_jobs_of_the_kubeflow_api() {
    use common::kubeflow::{self, application, with_metadata};
    let scenario = scenario_with_cpus(2);
    let apply = |name: &str, labels: Value| {
        let spec =
            json!({"driver": {"coreRequest": "1", "memory": "1g"}, "executor": {"coreRequest": "1", "memory": "1g"}});
        scenario.apply_manifest(&with_metadata(application(name, spec), json!({"labels": labels})))
    };
    let victim = apply("victim", json!({common::QUEUE_LABEL: "team"}));
    let driver = victim.running_driver(0);
    assert!(
        driver.object["spec"]["nodeSelector"]["pool"] == "spark" && driver.object["spec"]["schedulingGates"].is_null()
    );
    driver.add_executor(1).run();
    victim.workload().await_condition("PodsReady", "True/Started");

    let urgent =
        apply("urgent", json!({common::QUEUE_LABEL: "team", "kueue.x-k8s.io/priority-class": scenario.namespace}));
    driver.await_terminating();
    driver.force_delete();
    victim.reaches("SUSPENDED");
    urgent.running_driver(0).exit(0);
    victim.running_driver(1).exit(0);
    victim.workload().await_condition("Finished", "True/Succeeded");
    let history = victim.history();
    assert!(
        history.ends_with(&format!("RESUMING {}", kubeflow::GOOD_RUN)) && !history.contains("INVALIDATING"),
        "{history}"
    );
    assert_eq!((scenario.list("workloads").len(), scenario.proxy.count(|call| call.is("POST", "workloads"))), (2, 0));
}
