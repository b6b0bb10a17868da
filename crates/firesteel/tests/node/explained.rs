//! What `why` says of causes that are produced for real.

use firesteel_testbed::{Scenario, merge};
use serde_json::json;

use crate::common::user::{User, exit_code};
use crate::on_node;
use crate::specs::{python_job, small_job};

#[test]
fn an_image_that_the_node_cannot_get_or_whose_user_it_cannot_check_is_named() {
    on_node(|scenario| {
        // Nothing listens there, in the node's own network namespace.
        let conf = json!({"spark.kubernetes.container.image": "127.0.0.1:1/spark:typo"});
        scenario.apply("job", small_job("4.2.0", json!({"sparkConf": conf})));
        let user = User::of(scenario);
        user.learns("job", "image-pull", &["the image 127.0.0.1:1/spark:typo cannot be pulled"]);
        let pod = json!({"podTemplateSpec": {"spec": {"securityContext": {"runAsNonRoot": true}}}});
        scenario.apply("named", small_job("4.2.0", json!({"driverSpec": pod})));
        user.learns("named", "image-user", &["non-numeric user (spark)", "Set runAsUser"]);
    });
}

#[test]
fn a_driver_that_outgrows_its_pod_is_found_killed_for_memory() {
    on_node(|scenario| {
        let conf = json!({"spark.driver.memory": "512m", "spark.driver.memoryOverhead": "64m"});
        scenario.apply("job", python_job("hoard = b'x' * (2 << 30)", &[], json!({"sparkConf": conf})));
        User::of(scenario).learns("job", "out-of-memory", &["OOMKilled", "spark.driver.memoryOverhead"]);
    });
}

#[test]
fn a_driver_under_the_default_account_is_found_to_lack_rights() {
    on_node(|scenario| {
        let conf = json!({"spark.kubernetes.authenticate.driver.serviceAccountName": "default"});
        scenario.apply("job", small_job("4.2.0", json!({"sparkConf": conf}))).entry("Failed");
        User::of(scenario).learns("job", "driver-forbidden", &["log: ", "is forbidden", "service account, default,"]);
    });
}

#[test]
fn run_streams_a_real_log_and_both_it_and_why_end_at_the_exceptions_last_cause() {
    on_node(|scenario| {
        let script =
            "print('hello')\ntry:\n    {}['day']\nexcept KeyError as e:\n    raise ValueError('no such day') from e";
        let mut manifest = Scenario::manifest("job");
        merge(&mut manifest["spec"], python_job(script, &[], json!({})));
        scenario.scratch.write("job.json", manifest.to_string());
        let user = User::of(scenario);
        let mut run = user.start("run -f job.json");
        assert_eq!(exit_code(&mut run), 1, "{}", run.log());
        assert!(
            run.log().matches("\nhello\n").count() == 1 && run.log().contains("died of an exception"),
            "{}",
            run.log()
        );
        user.learns("job", "exception", &["raised at job.py, line 5: ValueError: no such day"]);
    });
}
