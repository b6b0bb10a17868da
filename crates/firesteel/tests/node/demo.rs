//! The demo, pointed at a cluster that exists already.

use std::process::Command;

use firesteel_testbed::{Process, Scenario, until_within};

use crate::common::{binary, text};
use crate::{PATIENCE, on_node};

fn start_demo(scenario: &Scenario) -> Process {
    let mut demo = Command::new(std::path::Path::new(env!("CARGO_BIN_EXE_firesteel")).with_file_name("examples/demo"));
    demo.env("KUBECONFIG", scenario.control_plane.kubeconfig())
        .env("FIRESTEEL_BINARY", binary())
        .args(["--context", "testbed"]);
    Process::start(&mut demo, &scenario.scratch.path().join("demo.log")).expect("the demo; scripts/test builds it")
}

fn assert_nothing_is_left(scenario: &Scenario) {
    let namespaces = scenario.kube.list("/api/v1/namespaces");
    assert!(namespaces.iter().all(|namespace| !text(&namespace["metadata"]["name"]).starts_with("firesteel-demo")));
}

#[test]
fn the_demo_prints_the_result_explains_a_job_that_is_gone_and_cleans_up() {
    on_node(|scenario| {
        let mut demo = start_demo(scenario);
        let status = until_within(PATIENCE, "the demo exits", || demo.exit_status());
        let log = demo.log();
        assert!(
            status.success() && log.contains("Ready executors: 1 of 1") && log.contains("Pi is roughly 3.1"),
            "{log}"
        );
        assert!(log.contains("raised at prices.py, line 2: KeyError: 'coffee'"), "{log}");
        assert_nothing_is_left(scenario);
    });
}

#[test]
fn the_demo_cleans_up_when_interrupted() {
    on_node(|scenario| {
        let mut demo = start_demo(scenario);
        demo.await_log("DriverReady");
        demo.interrupt();
        assert_eq!(until_within(PATIENCE, "the demo exits", || demo.exit_status()).code(), Some(130));
        assert_nothing_is_left(scenario);
    });
}
