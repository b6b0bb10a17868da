//! A limit beyond what a Kubeflow status can count. It waits for minutes, so it runs in the longest suite.

use std::collections::BTreeSet;

use firesteel_testbed::Pod;
use serde_json::{Value, json};

use crate::common::either::{Api, Retry};
use crate::common::{scenario, text};

#[test]
fn a_budget_of_disruptions_above_255_runs_out() {
    const BUDGET: usize = 257;
    let scenario = scenario();
    let mut manifest = Api::Kubeflow.manifest("job", Retry::Never);
    manifest["metadata"]["annotations"] = json!({"firesteel.dev/disruption-retries": BUDGET.to_string()});
    let (job, mut disrupted) = (scenario.apply_manifest(&manifest), BTreeSet::new());
    while disrupted.len() <= BUDGET {
        let is_new = |pod: &Value| !disrupted.contains(text(&pod["metadata"]["uid"]));
        let driver = job.until("it has a new driver", || scenario.list("pods").into_iter().find(is_new));
        let driver = Pod::new(&scenario.kube, driver);
        driver.set_condition("DisruptionTarget", "True", "DeletionByPodGC");
        driver.set_status(json!({"phase": "Failed", "reason": "NodeLost"}));
        disrupted.insert(driver.uid().to_owned());
    }
    let has_gone_on = || job.status()["executionAttempts"].as_u64() > Some(BUDGET as u64 + 1);
    job.until("it fails or goes on", || (job.state() == "FAILED" || has_gone_on()).then_some(()));
    assert_eq!((job.state(), job.status()["executionAttempts"].take()), ("FAILED".to_owned(), json!(BUDGET + 1)));
}
