//! Local files, against a real S3 server.

use std::process::Command;

use firesteel_spark::properties;
use firesteel_testbed::{Fault, S3, Scenario};

use crate::common::{scenario_without_operator, text};
use crate::{NO_WAIT, finish, objects, spark_submit};

fn submit(s3: &S3, scenario: &Scenario, secret: &str) -> Command {
    let mut command = spark_submit(scenario);
    let settings =
        [("endpoint", &*format!("http://127.0.0.1:{}", s3.port)), ("access.key", "key"), ("secret.key", secret)];
    command.env("AWS_SESSION_TOKEN", "of-other-keys").env("AWS_EC2_METADATA_DISABLED", "true");
    command.args(NO_WAIT).arg("--conf=spark.kubernetes.file.upload.path=s3a://jobs/uploads/");
    command.args(settings.map(|(key, value)| format!("--conf=spark.hadoop.fs.s3a.{key}={value}")));
    command
}

#[test]
fn local_files_reach_s3_and_a_failed_submission_takes_them_back() {
    let scenario = scenario_without_operator();
    let s3 = S3::start();
    // Large enough to go up in several parts.
    let table: String = (0..1_600_000).map(|row| format!("{row}\n")).collect();
    scenario.scratch.write("big table.csv", &table);
    scenario.scratch.write("job.py", "print('hello')\n");
    scenario.scratch.write("pod.yaml", "metadata: {labels: {template: from-s3}}");

    let (succeeded, log) =
        finish(submit(&s3, &scenario, "secret").args(["--files", "big table.csv,pod.yaml", "job.py"]));
    assert!(succeeded, "{log}");
    let script = text(scenario.driver(0).spark_container()["args"].as_array().unwrap().last().unwrap()).to_owned();
    assert!(script.starts_with("s3a://jobs/uploads/"));
    assert_eq!(s3.read(&script).unwrap(), "print('hello')\n");
    let settings = scenario.list("configmaps").into_iter().find_map(|map| map["data"].get("spark.properties").cloned());
    let files = properties::parse(text(&settings.unwrap())).unwrap().remove("spark.files").unwrap();
    let (table_location, template_location) = files.split_once(',').unwrap();
    assert!(s3.read(table_location) == Some(table));

    let template = format!("--conf=spark.kubernetes.driver.podTemplateFile={template_location}");
    assert!(finish(submit(&s3, &scenario, "secret").args([&template, "local:///job.py"])).0);
    assert_eq!(scenario.driver(1).object["metadata"]["labels"]["template"], "from-s3");

    // The store checks the signature, which must cover the headers that the settings add.
    let site = "<configuration><property><name>fs.s3a.bucket.jobs.secret.key</name><value>${env.SECRET}</value></property>\
        <property><name>fs.s3a.acl.default</name><value>BucketOwnerFullControl</value></property></configuration>";
    scenario.scratch.write("hadoop/core-site.xml", site);
    let mut with_site = submit(&s3, &scenario, "overridden");
    with_site.env("HADOOP_CONF_DIR", "hadoop").env("AWS_ENDPOINT_URL_S3", &scenario.proxy.url).arg("job.py");
    let (succeeded, log) = finish(&mut with_site);
    assert!(!succeeded && log.contains("fs.s3a.bucket.jobs.secret.key: it refers to the variable SECRET"), "{log}");
    let (succeeded, log) = finish(with_site.env("SECRET", S3::SECRET));
    assert!(succeeded, "{log}");
    let script = text(scenario.driver(2).spark_container()["args"].as_array().unwrap().last().unwrap()).to_owned();
    assert_eq!(s3.read(&script).unwrap(), "print('hello')\n");

    // Only the driver can read a Secret, so the upload has the user's own keys.
    let mut with_secret = submit(&s3, &scenario, "${secret:s3/key}");
    let (succeeded, log) = finish(with_secret.envs(s3.environment()).env_remove("AWS_SESSION_TOKEN").arg("job.py"));
    assert!(succeeded, "{log}");

    let before = objects(&scenario);
    let (succeeded, log) = finish(submit(&s3, &scenario, "wrong").arg("job.py"));
    assert!(!succeeded && log.contains("cannot upload") && log.contains("403"), "{log}");
    assert_eq!(objects(&scenario), before);

    scenario.proxy.fail("POST", "pods", Fault::Status(403));
    let shared = scenario.scratch.path().join("shared");
    assert!(
        !finish(
            spark_submit(&scenario)
                .arg(format!("--conf=spark.kubernetes.file.upload.path={}", shared.display()))
                .arg("job.py")
        )
        .0
    );
    assert!(shared.exists() && glob::glob(&format!("{}/*", shared.display())).unwrap().next().is_none());
}
