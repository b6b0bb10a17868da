//! Retries with more memory, on a real API server with a scripted kubelet and real logs.

use firesteel_testbed::{Application, Fault, LogServer, Pod, Scenario, merge};
use serde_json::{Value, json};

use crate::common::archive::archived_scenario;
use crate::common::either::{APIS, Api, Retry, name_of};
use crate::common::user::{User, exit_code};
use crate::common::{QUEUE_LABEL, has_kueue_crds, profiles, requests, scenario_without_operator, text};

const DRIVER_HEAP: &str = include_str!("../../../insight/tests/logs/driver-heap.log");
const WORKER: &str = include_str!("../../../insight/tests/logs/python-worker.log");
const KEY_ERROR: &str = include_str!("../../../insight/tests/logs/python-error.log");

fn apply<'a>(scenario: &'a Scenario, api: Api, name: &str, retry: Retry, metadata: Value) -> Application<'a> {
    let mut manifest = api.manifest(name, retry);
    merge(&mut manifest["metadata"], metadata);
    scenario.apply_manifest(&manifest)
}

fn retries(count: &str) -> Value {
    json!({"annotations": {"firesteel.dev/memory-retries": count}})
}

fn start(node: &LogServer, job: &Application, nth: usize, log: &str) -> Pod {
    let driver = job.driver(nth);
    node.write(node.host(&driver).run(), log);
    job.until("it runs", || matches!(&*job.state(), "RUNNING" | "RunningHealthy").then_some(()));
    driver
}

fn memory(driver: &Pod) -> &str {
    text(&driver.spark_container()["resources"]["limits"]["memory"])
}

fn await_end<'a>(job: &'a Application) -> &'a Application<'a> {
    job.until("it has ended", || ["COMPLETED", "FAILED", "ResourceReleased"].contains(&&*job.state()).then_some(job))
}

#[test]
fn a_job_that_never_restarts_gets_more_of_what_ran_out_and_keeps_it_across_a_restart_of_the_operator() {
    let (scenario, archive) = archived_scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for api in APIS {
        let job = apply(&scenario, api, "job", Retry::Never, retries("2"));
        let (name, spec) = (name_of(&job), job.current().unwrap()["spec"].take());
        let mut wait = user.start(&format!("wait {name}"));
        // The failure is stored while its log is still to come, and must not be taken for the result.
        let first = start(&node, &job, 0, DRIVER_HEAP);
        scenario.proxy.fail("GET", "pods/log", Fault::Status(500));
        node.exit(&first, 1);
        job.until("it has failed", || ["FAILING", "Failed"].contains(&&*job.state()).then_some(()));
        assert_eq!(user.json(&format!("status {name}"))["status"], "Running");
        scenario.start_operator();
        let reads = || scenario.proxy.count(|call| call.is("GET", "pods/log"));
        let before = reads();
        job.until("the log is asked for again", || (reads() > before + 1).then_some(()));
        scenario.proxy.heal();

        let second = start(&node, &job, 1, WORKER);
        assert_eq!(job.event("MemoryRaised")["message"], "The retry raises spark.driver.memory from 1024m to 1536m.");
        scenario.start_operator();
        node.exit(&second, 1);
        let third = start(&node, &job, 2, "");
        assert_eq!([&first, &second, &third].map(memory), ["1408Mi", "1920Mi", "1920Mi"]);
        assert!(json!(scenario.list("configmaps")).to_string().contains("spark.executor.memoryOverhead=576m"));
        node.exit(&third, 0);
        assert_eq!((exit_code(&mut wait), &await_end(&job).current().unwrap()["spec"]), (0, &spec));

        let lines = match api {
            Api::Apache => {
                ["`spark.driver.memory: \"1536m\"` under spec.sparkConf", "`spark.executor.memoryOverhead: \"576m\"`"]
            }
            Api::Kubeflow => {
                ["`memory: \"1536m\"` under spec.driver", "`memoryOverhead: \"576m\"` under spec.executor"]
            }
        };
        user.learns(name, "succeeded", &lines);
        assert!(
            user.ok(&format!("status {name}"))
                .contains("spark.driver.memory 1536m, spark.executor.memoryOverhead 576m")
        );
        let raised = json!({"retries": 2, "driverHeapMib": 1536, "executorOverheadMib": 576});
        assert_eq!(
            [&archive.record(&job, 2)["memoryVerdict"]["next"], &archive.record(&job, 3)["memory"]],
            [&raised; 2]
        );
        job.delete("Background");
        job.await_gone();
        user.learns(name, "succeeded", &lines);
        user.learns(&format!("{name} --attempt 1"), "out-of-memory", &["from 1024m to 1536m"]);
    }
}

#[test]
fn it_stops_at_its_ceiling_and_says_so_and_another_failure_changes_nothing() {
    let scenario = scenario_without_operator().with_operator(&[]);
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for api in APIS {
        let mut metadata = retries("9");
        metadata["annotations"]["firesteel.dev/max-memory"] = "1500m".into();
        let job = apply(&scenario, api, "capped", Retry::Never, metadata);
        node.exit(&start(&node, &job, 0, ""), 137);
        node.exit(&start(&node, &job, 1, ""), 137);
        let words =
            "No retry raises spark.driver.memoryOverhead above 476m, since firesteel.dev/max-memory allows no more.";
        assert_eq!(text(&await_end(&job).event("MemoryNotRaised")["message"]), words);
        assert_eq!(Vec::from_iter(job.drivers().iter().map(memory)), ["1408Mi", "1500Mi"]);
        user.learns(name_of(&job), "out-of-memory", &[words, "Raise firesteel.dev/max-memory"]);

        let job = apply(&scenario, api, "broken", Retry::Never, retries("9"));
        node.exit(&start(&node, &job, 0, KEY_ERROR), 1);
        assert!(await_end(&job).drivers().len() == 1 && !job.status().to_string().contains("emory"));
    }
}

#[test]
fn a_profile_enlarges_only_the_retries_that_a_job_has_up_to_its_maximum() {
    let profile = json!({"defaults": {"annotations": {"firesteel.dev/memory-retries": 5}}, "maxima": {"pod": {"memory": "1700Mi"}}});
    let scenario = profiles::start(scenario_without_operator(), &profiles::for_all("team", profile));
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    for api in APIS {
        let once = apply(&scenario, api, "once", Retry::Never, json!({}));
        node.exit(&start(&node, &once, 0, ""), 137);
        assert_eq!(await_end(&once).drivers().len(), 1);
        user.learns(name_of(&once), "out-of-memory", &["If the job is safe to repeat"]);

        let job = apply(&scenario, api, "again", Retry::Failure, json!({}));
        (0..4).for_each(|nth| node.exit(&start(&node, &job, nth, ""), 137));
        assert_eq!(
            Vec::from_iter(await_end(&job).drivers().iter().map(memory)),
            ["1408Mi", "1600Mi", "1700Mi", "1700Mi"]
        );
        assert!(text(&job.event("MemoryNotRaised")["message"]).ends_with("the profile's maximum allows no more."));
        let why = user.learns(name_of(&job), "out-of-memory", &["spark.driver.memoryOverhead 676m"]);
        assert!(!why.contains("To start at this size"), "{why}");
    }
}

#[test]
fn kueue_is_asked_for_the_raised_size() {
    if !has_kueue_crds() {
        return;
    }
    let scenario = scenario_without_operator().with_operator(&["--kueue"]);
    for api in APIS {
        let mut metadata = retries("1");
        metadata["labels"] = json!({QUEUE_LABEL: "team"});
        let job = apply(&scenario, api, "queued", Retry::Never, metadata);
        let first = job.workload();
        first.admit();
        job.running_driver(0).exit(137);
        let second = job.until("it queues again", || {
            Some(job.workload()).filter(|it| it.object["metadata"]["uid"] != first.object["metadata"]["uid"])
        });
        assert_eq!(job.drivers().len(), 1);
        second.admit();
        let driver = job.driver(1);
        assert_eq!(
            (memory(&driver), requests(&driver.object)),
            ("1600Mi", requests(&second.object["spec"]["podSets"][0]["template"]))
        );
    }
}
