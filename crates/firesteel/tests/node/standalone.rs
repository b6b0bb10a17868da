//! A SparkCluster with a real master and worker.

use firesteel_testbed::{Pod, Scenario};
use serde_json::{Value, json};

use crate::common::user::User;
use crate::common::visit::{Visit, fetch};
use crate::specs::{assert_succeeds_printing, python_job};
use crate::{as_stranger, assert_stops_in_order, on_node};

/// Spark's master puts this setting, as it is, at the head of its page.
const TITLE: &str = "spark.master.ui.title";
const AWKWARD: &str = r#"a "b" 'c' \d\\ $HOME $(HOSTNAME) $$ `e` -Xmx1g # é"#;
const TOLD_TO_STOP: &str = "RECEIVED SIGNAL TERM";

/// The start page of a pod that has one at `port`.
fn page(scenario: &Scenario, pod: &Pod, port: u16) -> Option<String> {
    let (status, body) = scenario.kube.send(http::Method::GET, &format!("{}:{port}/proxy/", pod.path), None).ok()?;
    (status == 200).then(|| body.replace("&quot;", "\""))
}

#[test]
fn a_worker_registers_and_runs_a_job_and_settings_arrive_intact_and_both_stop_in_order() {
    on_node(|scenario| {
        let titled = |title: &str| -> Value { json!({"spec": {"sparkConf": {TITLE: title}}}) };
        let role = |pod: Value| json!({"statefulSetSpec": {"template": {"spec": pod}}});
        let mut manifest = titled(AWKWARD);
        manifest["spec"]["masterSpec"] = role(json!({"terminationGracePeriodSeconds": 120}));
        manifest["spec"]["workerSpec"] =
            role(json!({"terminationGracePeriodSeconds": 120, "securityContext": as_stranger()}));
        let cluster = scenario.apply_cluster("small", manifest);
        let shows = |words: &str| {
            cluster.until(&format!("the master's page shows {words}"), || {
                page(scenario, &cluster.members("master", 1)[0], 8080).filter(|page| page.contains(words))
            })
        };
        shows(AWKWARD);
        let _user = User::of(scenario);
        let visit = Visit::start(scenario, "user", "small");
        assert!(fetch(&visit.address(), "/").contains("Workers"));
        let with_emoji = format!("{AWKWARD}\n😀");
        assert_stops_in_order(scenario, &cluster.members("master", 1)[0], TOLD_TO_STOP, || {
            cluster.patch(titled(&with_emoji))
        });
        shows(&with_emoji);
        cluster.until("open leads to the new master", || fetch(&visit.address(), "/").contains('😀').then_some(()));

        let conf = json!({
            "spark.master": "spark://small-master-svc:7077",
            "spark.kubernetes.driver.master": "spark://small-master-svc:7077",
            "spark.authenticate": "false",
            "spark.cores.max": "1",
        });
        let job = scenario.apply("sums", python_job(include_str!("jobs/sums.py"), &[], json!({"sparkConf": conf})));
        assert_succeeds_printing(&job, "the sum is 45");
        assert!(page(scenario, &cluster.members("worker", 1)[0], 8081).unwrap().contains("PythonRunner"));
        assert_eq!(cluster.history(), "Submitted RunningHealthy");
        assert_stops_in_order(scenario, &cluster.members("worker", 1)[0], TOLD_TO_STOP, || {
            cluster.delete("Background")
        });
    });
}
