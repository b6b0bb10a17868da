//! The service account that a driver or a Connect server of the Kubeflow API gets.

use firesteel_objects::yaml;
use firesteel_testbed::{Scratch, stdout_of, until};
use serde_json::{Value, json};

use crate::common::kubeflow::{application, connect};
use crate::common::{firesteel, scenario_without_operator, text};

const KEY: &str = "spark.kubernetes.authenticate.driver.serviceAccountName";
const FLAG: &str = "--default-service-account=usual";

/// The account of the pod that `render` prints, as Kubernetes reads it.
fn account(manifest: &Value, flags: &[&str]) -> String {
    let printed = stdout_of(firesteel().args(["render", "-f", "-"]).args(flags), &manifest.to_string()).unwrap();
    let pod = yaml::documents(&printed).unwrap().into_iter().find(|object| object["kind"] == "Pod").unwrap();
    pod["spec"]["serviceAccountName"].as_str().unwrap_or(text(&pod["spec"]["serviceAccount"])).to_owned()
}

fn driver(role: Value, spark_conf: Value) -> Value {
    let mut manifest = application("job", json!({"sparkConf": spark_conf}));
    manifest["spec"]["driver"] = role;
    manifest
}

fn server(role: Value) -> Value {
    let mut manifest = connect("connect", json!({}));
    manifest["spec"]["server"] = role;
    manifest
}

#[test]
fn the_default_account_is_only_for_a_job_that_names_none() {
    for (role, without_flag, with_flag) in [
        (json!({}), "", "usual"),
        (json!({"serviceAccount": "", "template": {"spec": {"serviceAccountName": ""}}}), "", "usual"),
        (json!({"serviceAccount": "own"}), "own", "own"),
        (json!({"template": {"spec": {"serviceAccountName": "pods"}}}), "pods", "pods"),
        (json!({"template": {"spec": {"serviceAccount": "old"}}}), "old", "old"),
        (json!({"serviceAccount": "own", "template": {"spec": {"serviceAccountName": "pods"}}}), "own", "own"),
    ] {
        for manifest in [driver(role.clone(), json!({})), server(role)] {
            assert_eq!(account(&manifest, &["--default-service-account="]), without_flag, "{manifest}");
            assert_eq!(account(&manifest, &[FLAG]), with_flag, "{manifest}");
        }
    }
    assert_eq!(account(&driver(json!({}), json!({KEY: "conf"})), &[FLAG]), "conf");
}

#[test]
fn the_default_account_wins_over_the_sites_conf_and_is_not_refused_as_the_jobs_own_setting() {
    let folder = Scratch::new().unwrap();
    folder.write("spark-defaults.conf", format!("{KEY} site"));
    let (site, job) = (format!("--spark-conf-dir={}", folder.path().display()), driver(json!({}), json!({})));
    assert_eq!(account(&job, &[&site]), "site");
    assert_eq!(account(&job, &[&site, FLAG, "--strict-spark-conf"]), "usual");
}

#[test]
fn a_name_that_no_account_can_have_is_refused_where_it_was_given() {
    let complaint = |manifest: Value, flag: &str| {
        stdout_of(firesteel().args(["render", "-f", "-", flag]), &manifest.to_string()).unwrap_err().to_string()
    };
    let of_flag = complaint(server(json!({})), "--default-service-account=Big_One");
    assert!(of_flag.contains("--default-service-account") && of_flag.contains("lower-case"), "{of_flag}");
    let of_field = complaint(server(json!({"serviceAccount": "Big_One"})), FLAG);
    assert!(of_field.contains("spec.server.serviceAccount: is not a valid name"), "{of_field}");
}

#[test]
fn the_operator_starts_pods_under_these_accounts() {
    let scenario = scenario_without_operator().with_operator(&["--default-service-account=spark"]);
    scenario.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "own"}}));
    scenario.apply_manifest(&driver(json!({}), json!({})));
    scenario.apply_manifest(&server(json!({"serviceAccount": "own"})));
    for (pod, account) in [("pods/job-driver", "spark"), ("pods/connect-server", "own")] {
        assert_eq!(until("the pod exists", || scenario.get(pod))["spec"]["serviceAccountName"], account);
    }
}
