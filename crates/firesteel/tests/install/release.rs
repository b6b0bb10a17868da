//! `firesteel release`.

use firesteel_testbed::{Application, Fault, Proxy, Scenario, stdout_of};
use serde_json::json;

use crate::common::{has_kueue_crds, kubeflow, queued, scenario, scenario_without_operator};
use crate::{is_held, ready_replica};

/// With the operator's own rights.
fn release(scenario: &Scenario, proxy: &Proxy, flags: &[&str]) -> anyhow::Result<String> {
    let mut command = scenario.command(proxy, &scenario.operator_user());
    stdout_of(command.args(["release", "-n", &scenario.namespace]).args(flags), "")
}

#[test]
fn it_frees_drivers_and_workloads_and_stops_nothing() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    let job = scenario.apply_with("job", queued(json!({})));
    let workload = job.workload();
    workload.admit();
    let (driver, other) =
        (job.running_driver(0), scenario.apply_manifest(&kubeflow::application("other", json!({}))).driver(0));
    other.set_finalizers(&["firesteel.dev/result", "example.com/theirs"]);
    scenario.kill_operator();

    scenario.proxy.fail_once("PATCH", "pods", Fault::Status(500));
    assert_eq!(release(&scenario, &scenario.proxy, &[]).unwrap(), "Drivers released: 2. Workloads released: 1.\n");
    assert_eq!(other.current().unwrap()["metadata"]["finalizers"], json!(["example.com/theirs"]));
    assert!(!is_held(&driver) && driver.current().unwrap()["metadata"]["deletionTimestamp"].is_null());
    assert!(workload.holds_quota());
    job.delete("Background");
    workload.await_gone();
}

#[test]
fn it_keeps_to_the_instance_the_api_and_the_namespaces_given() {
    let scenario = scenario();
    let driver = scenario.apply("job", json!({})).driver(0);
    scenario.kill_operator();
    for flag in ["--instance=another", "--api=kubeflow", &format!("--except={}", scenario.namespace)] {
        release(&scenario, &scenario.proxy, &[flag]).unwrap();
        assert!(is_held(&driver), "{flag}");
    }
    let complaint = release(&scenario, &scenario.proxy, &["-n", "kube-system", "--instance=default"]).unwrap_err();
    assert!(complaint.to_string().contains("Cannot release the drivers: pods is forbidden"), "{complaint}");
    assert!(!is_held(&driver));
    release(&scenario, &scenario.proxy, &["-n", "kube-system", "--skip-forbidden"]).unwrap();
}

#[test]
fn it_pauses_an_operator_that_still_runs() {
    let scenario = scenario_without_operator();
    let (namespace, lease) = (&scenario.namespace, format!("{}-firesteel", scenario.namespace));
    let flags = ["--leader-elect", "--namespaces", namespace, "--leader-election-lock-namespace", namespace];
    let replica = ready_replica(&scenario, &[&flags[..], &["--leader-election-lock-name", &lease]].concat());
    let driver = scenario.apply("job", json!({})).driver(0);
    release(&scenario, &scenario.proxy, &["--pause", &format!("{namespace}/{lease}")]).unwrap();
    assert_eq!((is_held(&driver), replica.operator.metric("firesteel_leader")), (false, Some(0.0)));
}

#[test]
fn handing_back_takes_out_the_state_that_apaches_operator_cannot_parse() {
    let scenario = scenario();
    let [held, resumed] = ["held", "resumed"].map(|name| scenario.apply(name, json!({})));
    let cluster = scenario.apply_cluster("cluster", json!({}));
    for job in [&held, &resumed] {
        let driver = job.running_driver(0);
        job.patch(json!({"spec": {"suspend": true}}));
        driver.await_terminating();
        driver.force_delete();
        job.says("It is held");
    }
    cluster.reaches("RunningHealthy").patch(json!({"spec": {"suspend": true}}));
    cluster.reaches("Suspended");
    resumed.patch(json!({"spec": {"suspend": false}}));
    resumed.running_driver(1);
    scenario.kill_operator();

    let names_it = |job: &&Application| job.status().to_string().contains(r#""Suspended""#);
    assert!([&held, &resumed, &cluster].iter().all(names_it));
    let report = release(&scenario, &scenario.proxy, &["--hand-back"]).unwrap();
    assert!(report.contains("handed back: 3") && ![&held, &resumed, &cluster].iter().any(names_it), "{report}");
    assert_eq!([held.state(), resumed.state()], ["Submitted", "RunningHealthy"]);
}
