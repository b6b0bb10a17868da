//! Secrets stay out of our own errors, the status, and what the commands show.

use firesteel_testbed::{Container, LogServer, Scratch};
use serde_json::{Value, json};

use crate::common::either::{APIS, Fate, Retry, assert_fates};
use crate::common::user::User;
use crate::common::{firesteel, scenario, text};

#[test]
fn an_invalid_value_of_a_secret_key_is_not_quoted_by_our_own_error() {
    let scenario = scenario();
    let conf = json!({"sparkConf": {
        "spark.kubernetes.driver.label.token": "canary is no label",
        "spark.db.password": "canary-by-reference",
        "spark.ui.port": "${spark.db.password}",
    }});
    let mut shown = String::new();
    for api in APIS {
        let manifest = api.with_spec(api.manifest("job", Retry::Never), conf.clone(), conf.clone());
        let job = scenario.apply_manifest(&manifest);
        assert_fates([(&job, Fate::Failed)]);
        assert!(job.status().to_string().contains(r#"\"[redacted]\" is not a label value"#), "{}", job.status());
        let file = scenario.scratch.write("job.json", manifest.to_string());
        let validated = firesteel().args(["validate", "-f"]).arg(file).output().unwrap();
        assert!(!validated.status.success());
        shown += &format!("{}{}{validated:?}", job.status(), Value::from(job.events()));
    }
    let settings =
        conf["sparkConf"].as_object().unwrap().iter().map(|(key, value)| format!("--conf={key}={}", text(value)));
    let mut submit = firesteel();
    submit.args(["spark-submit", "--master=k8s://127.0.0.1:1", "--deploy-mode=cluster", "--class=A"]).args(settings);
    let submitted = format!("{:?}", submit.arg("local:///a.jar").output().unwrap());
    assert!(submitted.contains("is not a label value"), "{submitted}");
    shown += &(submitted + &scenario.operator().process.log());
    assert!(!shown.contains("canary"), "{shown}");
}

#[test]
fn a_secret_among_the_sites_defaults_is_not_quoted_either() {
    let scratch = Scratch::new().unwrap();
    let defaults = scratch.write("spark-defaults.conf", "spark.hadoop.fs.s3a.secret.key canary-of-the-site");
    let conf = json!({"sparkConf": {"spark.ui.port": "${spark.hadoop.fs.s3a.secret.key}"}});
    let manifests = Scratch::new().unwrap();
    for api in APIS {
        let manifest = api.with_spec(api.manifest("job", Retry::Never), conf.clone(), conf.clone());
        let mut validate = firesteel();
        validate.arg("validate").arg(manifests.write("job.json", manifest.to_string()));
        let shown = format!("{:?}", validate.arg("--spark-conf-dir").arg(defaults.parent().unwrap()).output().unwrap());
        assert!(shown.contains("[redacted]") && !shown.contains("canary"), "{shown}");
    }
}

#[test]
fn a_termination_message_is_not_copied_into_the_status() {
    let scenario = scenario();
    let job = scenario.apply("job", json!({}));
    let driver = job.running_driver(0);
    let mut container = Container::Exited(1).status(text(&driver.spark_container()["name"]));
    container["state"]["terminated"]["message"] = "login with canary failed".into();
    driver.set_status(json!({"phase": "Failed", "containerStatuses": [container]}));
    let stored = job.entry("Failed")["lastObservedDriverStatus"].take();
    assert_eq!(stored["containerStatuses"][0]["state"]["terminated"]["exitCode"], 1);
    assert!(!job.status().to_string().contains("canary"), "{stored}");
}

#[test]
fn why_shows_a_log_without_secrets_of_any_form() {
    let scenario = scenario();
    let (user, node) = (User::of(&scenario), LogServer::start(scenario.control_plane));
    let conf = json!({"spark.es.net.http.auth.pass": "canary-1", "spark.redis.auth": "canary-2", "spark.db.password": "c4nry"});
    let job =
        scenario.apply("job", json!({"sparkConf": conf, "applicationTolerations": {"resourceRetainPolicy": "Always"}}));
    let driver = job.driver(0);
    let exception = [
        "java.io.IOException: tried canary-1, canary-2 and c4nry",
        "at s3a://key:a/canary@canary@bucket/file",
        r#"with "Plain required password=\"first canary\";""#,
        "and (spark.other.password,canary 3)",
    ];
    node.write(node.host(&driver).run(), &format!("{}\n\tat a.B.c(B.java:1)", exception.join(" ")));
    node.exit(&driver, 1);
    job.entry("Failed");
    let shown = user.ok("why job");
    assert!(shown.contains("@bucket/file") && !shown.contains("canary") && !shown.contains("c4nry"), "{shown}");
}

#[test]
fn a_refusal_keeps_the_path_that_spark_itself_sets() {
    let scenario = scenario();
    let mounts = json!([{"name": "own", "mountPath": "/opt/spark/conf"}]);
    let pod = json!({"containers": [{"volumeMounts": mounts}], "volumes": [{"name": "own", "emptyDir": {}}]});
    let job = scenario.apply("job", json!({"driverSpec": {"podTemplateSpec": {"spec": pod}}}));
    let message = job.entry("SchedulingFailure")["message"].take();
    assert!(text(&message).contains(r#"the mount path "/opt/spark/conf""#), "{message}");
}
