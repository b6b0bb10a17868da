//! Two replicas, of which one fails in the middle of a burst.

use firesteel_testbed::{Application, Call, Fault, Replica, Scenario, until};
use serde_json::{Value, json};

use crate::common::archive::{Folder, with_archive};
use crate::common::{GOOD_RUN, kubeflow, scenario_with_rights, scenario_without_operator};

const JOBS_OF_EACH_API: usize = 40;
const CREATED_BEFORE_FAILURE: usize = 20;
/// Sixteen launches at once, for each API.
const IN_FLIGHT: usize = 32;

fn spawn(scenario: &Scenario, more: &[&str]) -> Replica {
    let namespace = &scenario.namespace;
    let own = format!(
        "--leader-elect --namespaces={namespace} --leader-election-lock-namespace={namespace} \
         --leader-election-lock-name={namespace}-firesteel --request-timeout=1h"
    );
    scenario.spawn_replica(&Vec::from_iter(own.split(' ').chain(more.iter().copied())))
}

fn leader_and_standby(scenario: &Scenario, flags: &[&str]) -> (Replica, Replica) {
    let leader = spawn(scenario, flags);
    leader.operator.process.await_log("\"leading\"");
    let standby = spawn(scenario, flags);
    standby.operator.process.await_log("standing by");
    [&leader, &standby].iter().for_each(|replica| replica.operator.await_ready().unwrap());
    (leader, standby)
}

/// Returns when the leader has made some drivers, and `fault` has struck every launch in flight.
fn begin_burst<'a>(scenario: &'a Scenario, leader: &Replica, fault: Fault) -> Vec<Application<'a>> {
    let mut created = 0;
    leader.proxy.intercept(move |call| {
        created += usize::from(call.is("POST", "pods"));
        (call.is("POST", "pods") && created > CREATED_BEFORE_FAILURE).then_some(fault)
    });
    let manifests = (0..JOBS_OF_EACH_API).flat_map(|number| {
        [Scenario::manifest(&format!("a{number}")), kubeflow::application(&format!("k{number}"), json!({}))]
    });
    let jobs = manifests.map(|manifest| scenario.apply_manifest(&manifest)).collect();
    leader.proxy.await_faults(IN_FLIGHT);
    jobs
}

fn finish_burst(scenario: &Scenario, jobs: &[Application]) {
    until("every job has a driver", || (scenario.driver_count() >= jobs.len()).then_some(()));
    (0..jobs.len()).for_each(|nth| {
        scenario.driver(nth).exit(0);
    });
    for job in jobs {
        job.reaches(if job.path.contains("sparkoperator") { "COMPLETED" } else { "ResourceReleased" });
        assert!(job.path.contains("sparkoperator") || job.history().contains("Succeeded"), "{}", job.history());
    }
    assert_eq!(scenario.driver_count(), jobs.len());
}

/// `probes` counts the further jobs that `settle` has run.
fn assert_one_record_each(archive: &Folder, jobs: &[Application], probes: usize) {
    jobs.iter().for_each(|job| assert_eq!(archive.record(job, 1)["outcome"], "succeeded"));
    assert_eq!(archive.records().len(), jobs.len() + probes);
}

fn leads(replica: &Replica) -> bool {
    replica.operator.metric("firesteel_leader") == Some(1.0)
}

fn lease(scenario: &Scenario) -> String {
    format!("/apis/coordination.k8s.io/v1/namespaces/{0}/leases/{0}-firesteel", scenario.namespace)
}

#[test]
fn a_standby_finishes_the_burst_of_a_leader_that_is_killed() {
    let (scenario, archive) = with_archive(scenario_without_operator());
    let (leader, standby) = leader_and_standby(&scenario, &[]);
    let jobs = begin_burst(&scenario, &leader, Fault::WithholdReply);
    assert_eq!((leads(&standby), standby.proxy.count(|call| call.resource() != "leases")), (false, 0));
    drop(leader);
    finish_burst(&scenario, &jobs);
    assert!(leads(&standby));
    assert_one_record_each(&archive, &jobs, 0);
}

#[test]
fn a_leader_that_was_frozen_writes_nothing_when_it_thaws() {
    let (scenario, archive) = with_archive(scenario_without_operator());
    let (frozen, standby) = leader_and_standby(&scenario, &[]);
    let jobs = begin_burst(&scenario, &frozen, Fault::WithholdReply);
    frozen.operator.process.freeze();
    standby.operator.process.await_log("\"leading\"");
    // Each of its launches finds its connection broken on waking, and has every reason to go on.
    frozen.proxy.heal();
    frozen.proxy.reset_connections();
    let writes = frozen.proxy.count(Call::is_write);
    frozen.operator.process.thaw();
    finish_burst(&scenario, &jobs);
    frozen.operator.process.await_log("the lease is lost");
    assert_eq!((frozen.proxy.count(Call::is_write), leads(&frozen)), (writes, false));

    standby.operator.process.terminate();
    scenario.settle();
    assert!(leads(&frozen));
    assert_one_record_each(&archive, &jobs, 1);
}

#[test]
fn a_leader_that_is_cut_off_stands_down_first_and_its_late_creates_are_undone() {
    let scenario = scenario_without_operator();
    let (cut_off, standby) = leader_and_standby(&scenario, &[]);
    let jobs = begin_burst(&scenario, &cut_off, Fault::Postpone);
    cut_off.proxy.intercept(|_| Some(Fault::Hang));
    cut_off.proxy.silence_connections();
    standby.operator.process.await_log("\"leading\"");
    assert!(!leads(&cut_off));
    let writes = cut_off.proxy.count(Call::is_write);
    cut_off.proxy.heal();
    finish_burst(&scenario, &jobs);
    assert_eq!(cut_off.proxy.count(Call::is_write), writes);

    let statuses = || Vec::from_iter(jobs.iter().map(Application::status));
    let before = statuses();
    // A name comes up more than once, and its late twin may land while it is still there or not.
    assert!(cut_off.proxy.deliver_postponed().contains(&201));
    let of_apache = "pods?labelSelector=spark.operator/spark-app-name";
    until("the late drivers are gone", || scenario.list(of_apache).is_empty().then_some(()));
    assert_eq!(statuses(), before);
}

#[test]
fn a_leader_that_may_no_longer_renew_stops_writing_though_all_else_works() {
    let scenario = scenario_without_operator();
    let leader = spawn(&scenario, &["--leader-election-lease-duration=1h"]);
    scenario.settle();
    leader.proxy.intercept(|call| (call.resource() == "leases").then_some(Fault::Status(500)));
    leader.operator.process.await_log("the lease is lost");
    let job = scenario.apply("job", json!({}));
    leader.proxy.await_more(2, |call| call.resource() == "leases");
    assert_eq!(job.status(), Value::Null);
    // It is still the holder on record, so it need not wait the hour.
    leader.proxy.heal();
    job.running_driver(0).exit(0);
    job.ends_with_history(GOOD_RUN);
}

#[test]
fn a_clean_stop_hands_over_without_waiting_for_the_lease() {
    let scenario = scenario_without_operator();
    let (mut leader, _standby) = leader_and_standby(&scenario, &["--leader-election-lease-duration=1h"]);
    let job = scenario.apply("job", json!({}));
    let driver = job.running_driver(0);
    leader.operator.process.terminate();
    assert!(leader.operator.process.await_exit().success());
    driver.exit(0);
    job.ends_with_history(GOOD_RUN);
    assert_eq!(scenario.kube.get(&lease(&scenario)).unwrap()["spec"]["leaseTransitions"], 1);
}

#[test]
fn a_lost_reply_or_a_deleted_lease_changes_no_leader() {
    let scenario = scenario_without_operator();
    let (leader, standby) = leader_and_standby(&scenario, &["--leader-election-retry-period=1s"]);
    leader.proxy.fail_once("PUT", "leases", Fault::LoseReply);
    leader.proxy.await_more(3, |call| call.is("PUT", "leases"));
    scenario.kube.delete(&lease(&scenario));
    until("the Lease is back", || scenario.kube.get(&lease(&scenario)));
    let terms = |replica: &Replica| replica.operator.metric("firesteel_leader_terms_total");
    assert_eq!((leads(&leader), terms(&leader), terms(&standby)), (true, Some(1.0), Some(0.0)));
}

#[test]
fn with_no_right_to_the_lease_nobody_acts_and_each_says_why() {
    let scenario = scenario_with_rights(|own| json!({"namespaces": [own]}));
    scenario.kube.delete(&format!(
        "/apis/rbac.authorization.k8s.io/v1/namespaces/{0}/roles/{0}-firesteel-lease",
        scenario.namespace
    ));
    scenario.apply("job", json!({}));
    for replica in [spawn(&scenario, &[]), spawn(&scenario, &[])] {
        replica.operator.process.await_log("so this replica serves nothing");
        let (status, reason) = replica.operator.probe("/readyz").unwrap();
        assert!(status == 503 && reason.contains("cannot list resource \"leases\""), "{reason}");
        replica.proxy.await_more(1, |_| true);
        assert_eq!(replica.proxy.count(|call| call.resource() != "leases"), 0);
    }
}
