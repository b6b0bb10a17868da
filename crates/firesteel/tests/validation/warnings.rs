//! Advice, `--strict`, and the site's defaults.

use serde_json::json;

use crate::common::kubeflow::{connect, schedule};
use crate::{Site, apache, kubeflow};

#[test]
fn a_main_file_on_the_users_own_machine_is_warned_of() {
    let site = Site::new();
    for file in ["job.py", "/Users/me/job.py", "file:///home/me/job.py", "C:\\work\\job.py", "local:///Users/me/job.py"]
    {
        let spec = json!({"type": "Python", "mainClass": null, "mainApplicationFile": file});
        site.finds(kubeflow(spec), &["warning: spec.mainApplicationFile: …your own machine"]);
        site.finds(
            apache(json!({"mainClass": null, "jars": null, "pyFiles": file})),
            &["warning: spec.pyFiles: …local://"],
        );
    }
    let driver = json!({"configMaps": [{"name": "code", "path": "/code"}]});
    for file in ["local:///app/job.jar", "/opt/spark/job.jar", "s3a://code/job.jar", "/code/job.jar"] {
        site.finds(kubeflow(json!({"mainApplicationFile": file, "driver": driver})), &[]);
    }
}

#[test]
fn a_secret_in_conf_is_warned_of_and_never_shown() {
    let conf = json!({
        "spark.hadoop.fs.s3a.secret.key": "hunter2hunter2",
        "spark.db.url": "postgresql://me:hunter2hunter2@db/x",
        "spark.db.password": "${env:PASSWORD}",
        "spark.authenticate.secret.file": "/mnt/secret",
        "spark.kubernetes.driver.secretKeyRef.PASSWORD": "db:password",
    });
    let (site, spec) = (Site::new(), json!({"sparkConf": conf}));
    for job in [
        apache(spec.clone()),
        kubeflow(spec.clone()),
        connect("job", spec.clone()),
        schedule("job", json!({"template": spec})),
    ] {
        site.finds(
            &job,
            &[
                r#"warning: …secret.key"]: seems to hold a secret…${secret:NAME/KEY}"#,
                r#"warning: …db.url"]: seems to hold"#,
            ],
        );
        assert!(!site.run(&["validate"], job).1.contains("hunter2"));
    }
    site.finds(kubeflow(json!({"hadoopConf": {"fs.azure.account.key.a.dfs.example": "${env.KEY}"}})), &[]);
    site.finds(
        kubeflow(json!({"hadoopConf": {"fs.azure.account.key.a.dfs.example": "c2VjcmV0"}})),
        &["warning: spec.hadoopConf["],
    );
}

#[test]
fn a_server_with_no_account_is_warned_of_and_strict_fails_on_that() {
    let (site, server) = (Site::new(), connect("job", json!({"server": {"template": null}})));
    site.finds(&server, &["warning: spec.server.serviceAccount: is unset"]);
    assert!(!site.run(&["validate", "--strict"], &server).0);
    assert!(site.run(&["validate", "--strict"], connect("job", json!({}))).0);
    let site = Site::with_defaults("spark.kubernetes.authenticate.driver.serviceAccountName spark");
    site.finds(&server, &[]);
    assert_eq!(site.render(&server).driver["spec"]["serviceAccountName"], "spark");
}

#[test]
fn the_sites_defaults_count_and_are_blamed_as_such() {
    let unsized_job = kubeflow(json!({"executor": {"instances": null}}));
    Site::new().finds(&unsized_job, &["warning: spec.executor.instances: is unset, which means 1"]);
    let site = Site::with_defaults("spark.executor.instances 3");
    site.finds(&unsized_job, &[]);
    assert_eq!(site.render(&unsized_job).conf["spark.executor.instances"], "3");

    let site = Site::with_defaults("spark.dynamicAllocation.enabled true");
    site.finds(&unsized_job, &[]);
    let bounded = site.render(kubeflow(json!({"dynamicAllocation": {"maxExecutors": 7}})));
    assert_eq!(bounded.conf["spark.dynamicAllocation.maxExecutors"], "7");

    let site = Site::with_defaults("spark.kubernetes.executor.limit.cores 500m");
    for job in [kubeflow(json!({})), apache(json!({}))] {
        site.finds(job, &[r#"error: spark-defaults.conf["spark.kubernetes.executor.limit.cores"]: the cpu limit"#]);
    }
}

#[test]
fn the_sites_pattern_for_secrets_holds_for_a_jobs_own_settings() {
    let job = apache(json!({"sparkConf": {"spark.kubernetes.driver.label.licence": "hunter2 hunter2"}}));
    Site::new().finds(&job, &["error: …hunter2"]);
    Site::with_defaults("spark.redaction.regex licence").finds(&job, &["error: …[redacted]…is not a label value"]);
}

#[test]
fn apaches_older_version_is_deprecated() {
    let mut job = apache(json!({}));
    job["apiVersion"] = "spark.apache.org/v1beta1".into();
    Site::new().finds(job, &["warning: apiVersion: is deprecated; use spark.apache.org/v1"]);
}
