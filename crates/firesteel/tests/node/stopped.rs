//! A driver that exits 0 on SIGTERM, stopped in each way that a real kubelet can be brought to. The archive
//! must have its last words.

use firesteel_testbed::{Application, Pod, Scenario, Stop};
use serde_json::json;

use crate::common::archive::Folder;
use crate::common::either::{APIS, Api, Fate, Retry, assert_fates, name_of};
use crate::common::user::User;
use crate::with_node;

/// Keeps a pod there to be looked at, once the operator has let it go.
const KEEP: &str = "example.com/keep";

/// A shell stands in for Spark's entry point, so that many of these fit on the node at once.
fn start<'a>(scenario: &'a Scenario, api: Api, name: &str) -> (Application<'a>, Pod) {
    let script = "trap 'echo stopping; exit 0' TERM; echo ready; sleep 3600 & wait";
    let spark = json!({"name": "spark-kubernetes-driver", "command": ["sh", "-c", script]});
    let mut manifest = api.with_driver(api.manifest(name, Retry::Never), json!({"containers": [spark]}));
    let small = json!({"spark.kubernetes.driver.request.cores": "10m", "spark.driver.memory": "16m"});
    manifest = api.with_spec(manifest, json!({"sparkConf": small}), json!({"sparkConf": small}));
    let job = scenario.apply_manifest(&manifest);
    let driver = job.driver(0);
    job.until("it traps the signal", || driver.log().contains("ready\n").then_some(()));
    job.reaches(if api == Api::Apache { "RunningHealthy" } else { "RUNNING" });
    driver.set_finalizers(&["firesteel.dev/result", KEEP]);
    (job, driver)
}

#[test]
fn exit_0_on_sigterm_is_no_success_with_the_operator_up_or_down() {
    with_node(|scenario, node| {
        let (user, archive) = (User::of(scenario), Folder(scenario.scratch.path().join("archive")));
        scenario.add_flags(&["--archive", &archive.0.to_string_lossy()]);
        scenario.start_operator();
        for operator in ["up", "down"] {
            let stops = [Stop::Deletion, Stop::Drain, Stop::Pressure];
            let cases = stops.into_iter().flat_map(|stop| APIS.map(|api| (stop, api)));
            let runs =
                Vec::from_iter(cases.map(|(stop, api)| (stop, start(scenario, api, &format!("{stop:?}-{operator}")))));
            if operator == "down" {
                scenario.kill_operator();
            }
            let carry_out = |runs: &[(Stop, (Application, Pod))]| {
                runs.iter().for_each(|(stop, (_, driver))| _ = driver.request(*stop));
                for (stop, (job, driver)) in runs {
                    // The scripted kubelet leaves the same, but the Apache API deletes a driver once it is judged.
                    let is_deleted = operator == "up" && name_of(job).starts_with("apache");
                    let mut wanted = vec![stop.traces()];
                    wanted.extend((*stop == Stop::Pressure).then(|| Stop::PressureLosingExit.traces()));
                    wanted.iter_mut().filter(|_| is_deleted).for_each(|traces| traces["grace"] = 0.into());
                    let what = format!("its pod shows one of {}", json!(wanted));
                    job.until(&what, || wanted.contains(&driver.traces()).then_some(()));
                }
            };
            let (through_api, by_kubelet) = runs.split_at(4);
            carry_out(through_api);
            node.under_pressure(|| carry_out(by_kubelet));
            if operator == "down" {
                scenario.start_operator();
            }
            for (stop, (job, driver)) in &runs {
                driver.await_that("it is judged", |pod| pod["metadata"]["finalizers"] == json!([KEEP]));
                driver.set_finalizers(&[]);
                assert_fates([(job, Fate::Failed)]);
                job.until("it has its cause", || {
                    let cause = if *stop == Stop::Deletion { r#""cause":"deleted""# } else { r#""cause":"disrupted""# };
                    job.status().to_string().replace('\\', "").contains(cause).then_some(())
                });
                user.learns(name_of(job), if *stop == Stop::Deletion { "driver-deleted" } else { "evicted" }, &[]);
                // The log goes with the container, so only an operator that is up is sure to get it.
                let record = archive.record(job, 1);
                let log = record["log"].is_object().then(|| archive.log(&record));
                assert!(
                    log.as_deref() == Some("ready\nstopping\n") || (log.is_none() && operator == "down"),
                    "{log:?} {record}"
                );
            }
        }
    });
}
