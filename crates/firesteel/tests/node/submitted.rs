//! A job that `firesteel spark-submit` runs.

use firesteel_testbed::{Process, until_within};
use serde_json::json;

use crate::common::firesteel;
use crate::secrets::secret;
use crate::{PATIENCE, on_node};

#[test]
fn a_submitted_job_runs_with_an_executor_and_ends_the_wait() {
    on_node(|scenario| {
        let plane = scenario.control_plane;
        let mut command = firesteel();
        command.env("KUBECONFIG", plane.kubeconfig()).args([
            "spark-submit",
            "--spark-version=4.2.0",
            "--deploy-mode=cluster",
            "--num-executors=1",
        ]);
        command
            .arg(format!("--master=k8s://{}", plane.url))
            .arg(format!("--conf=spark.kubernetes.namespace={}", scenario.namespace));
        let settings = [
            "container.image=apache/spark:4.2.0",
            "authenticate.driver.serviceAccountName=spark",
            "driver.request.cores=100m",
        ];
        command.args(settings.map(|setting| format!("--conf=spark.kubernetes.{setting}")));
        scenario.create(&secret("tuning", json!({"mode": "FAIR"})));
        command.args([
            "--conf=spark.scheduler.mode=${secret:tuning/mode}",
            "--class",
            "org.apache.spark.examples.SparkPi",
            "local:///opt/spark/examples/jars/spark-examples.jar",
        ]);
        let mut process = Process::start(&mut command, &scenario.scratch.path().join("submit.log")).unwrap();
        let status = until_within(PATIENCE, "the submitter exits", || process.exit_status());
        assert!(status.success() && process.log().contains("exit code: 0"), "{}", process.log_tail());
        let log = scenario.driver(0).log();
        assert!(log.contains("Pi is roughly 3.1") && log.contains("FairSchedulableBuilder"), "{log}");
    });
}
