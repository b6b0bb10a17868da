//! Jobs that once validated and could not work, each kind in both APIs.

use firesteel_objects::json::{items, text};
use serde_json::{Value, json};

use crate::common::kubeflow::{connect, schedule, with_metadata};
use crate::{Site, apache, kubeflow};

/// An Apache job with this pod spec for both roles.
fn apache_pods(spec: Value) -> Value {
    let role = json!({"podTemplateSpec": {"spec": spec}});
    apache(json!({"driverSpec": role, "executorSpec": role}))
}

#[test]
fn a_limit_below_the_request_is_an_error_on_each_roles_field() {
    let (site, roles) =
        (Site::new(), json!({"driver": {"coreLimit": "500m"}, "executor": {"cores": 2, "coreLimit": "1200m"}}));
    site.finds(
        kubeflow(roles.clone()),
        &["error: spec.driver.coreLimit: …500m, is below the request, 1", "error: spec.executor.coreLimit: …1200m…2"],
    );
    site.finds(
        schedule("job", json!({"template": roles})),
        &["error: spec.template.driver.coreLimit", "error: spec.template.executor.coreLimit"],
    );
    let conf = json!({"sparkConf": {"spark.kubernetes.executor.limit.cores": "0.5"}});
    for manifest in [apache(conf.clone()), connect("job", conf)] {
        site.finds(manifest, &[r#"error: spec.sparkConf["spark.kubernetes.executor.limit.cores"]: the cpu limit"#]);
    }
    site.finds(kubeflow(json!({"driver": {"coreRequest": "4.1", "coreLimit": "4100m"}})), &[]);
}

#[test]
fn a_mount_over_sparks_conf_is_told_the_way_to_bring_conf_files() {
    let (site, volumes) = (Site::new(), json!([{"name": "logs", "configMap": {"name": "logs"}}]));
    let role = |path: &str| json!({"volumeMounts": [{"name": "logs", "mountPath": path}]});
    site.finds(
        kubeflow(json!({"volumes": volumes, "driver": role("/opt/spark/conf"), "executor": role("/opt/spark/conf/")})),
        &[
            r#"error: spec.driver.volumeMounts[0].mountPath: the mount path "/opt/spark/conf"…spec.sparkConfigMap"#,
            "warning: spec.executor.volumeMounts[0].mountPath: …spec.sparkConfigMap",
        ],
    );
    site.finds(
        apache_pods(json!({"volumes": volumes, "containers": [role("/opt/spark/conf")]})),
        &[
            "error: spec.driverSpec.podTemplateSpec.spec.containers[0].volumeMounts[0].mountPath: …--spark-conf-dir",
            "error: spec.executorSpec.podTemplateSpec.spec.containers[0].volumeMounts[0].mountPath: …/opt/spark/conf",
        ],
    );
    let both = json!({"configMaps": [{"name": "a", "path": "/data"}], "secrets": [{"name": "b", "path": "/data"}]});
    site.finds(
        kubeflow(json!({"driver": both})),
        &["error: spec.driver.configMaps[0]: …also that of spec.driver.secrets[0]"],
    );
}

#[test]
fn a_claim_that_nothing_makes_is_refused() {
    const KEY: &str = "spark.kubernetes.driver.volumes.persistentVolumeClaim.spark-local-dir-1";
    let job = |name: &str, conf: Value| {
        let volumes = json!([{"name": name, "persistentVolumeClaim": {"claimName": "OnDemand"}}]);
        let driver = json!({"volumeMounts": [{"name": name, "mountPath": "/scratch"}]});
        kubeflow(json!({"volumes": volumes, "driver": driver, "sparkConf": conf}))
    };
    let (site, class, size) = (Site::new(), format!("{KEY}.options.storageClass"), format!("{KEY}.options.sizeLimit"));
    site.finds(job("spark-local-dir-1", json!({})), &[&format!("error: spec.volumes[…set {class} and {size}")]);
    site.finds(
        job("data", json!({})),
        &["error: spec.volumes[0].persistentVolumeClaim.claimName: …storageClass and sizeLimit"],
    );
    let whole = site.render(job("spark-local-dir-1", json!({&class: "fast", &size: "1Gi"})));
    assert!(whole.objects.iter().any(|object| object["kind"] == "PersistentVolumeClaim"));

    let conf = json!({
        format!("{KEY}.mount.path"): "/scratch",
        format!("{KEY}.options.claimName"): "OnDemand",
        format!("{KEY}.options.storageclass"): "fast",
        &size: "1Gi",
    });
    site.finds(
        apache(json!({"sparkConf": conf})),
        &[&format!("error: …claimName…set {class} in"), "warning: …storageclass…did you mean storageClass?"],
    );
}

#[test]
fn no_mount_of_ours_or_sparks_hides_a_named_file_in_silence() {
    let site = Site::new();
    let monitored = |file: Value| {
        let exporter = json!({"jmxExporterJar": "/opt/agent.jar", "configFile": file});
        let monitoring = json!({"exposeDriverMetrics": true, "exposeExecutorMetrics": true, "prometheus": exporter});
        site.render(kubeflow(json!({"monitoring": monitoring})))
    };
    for (file, folder) in
        [(json!("/etc/metrics/conf/rules.yaml"), "/etc/firesteel/metrics"), (json!(null), "/etc/metrics/conf")]
    {
        let job = monitored(file);
        for container in [job.container(), &job.executor_template["spec"]["containers"][0]] {
            let paths = items(&container["volumeMounts"]).iter().map(|mount| text(&mount["mountPath"]));
            assert_eq!(Vec::from_iter(paths.filter(|path| path.starts_with("/etc"))), [folder]);
        }
        assert_eq!(job.conf["spark.metrics.conf"], format!("{folder}/metrics.properties"));
    }

    let option = "-Dlog4j.configurationFile=file:/opt/spark/conf/log4j2.properties";
    let job = apache(json!({"sparkConf": {"spark.driver.extraJavaOptions": option}}));
    site.finds(&job, &[r#"warning: …extraJavaOptions"]: names "log4j2.properties" in /opt/spark/conf"#]);
    site.finds(kubeflow(json!({"executor": {"javaOptions": option}})), &["warning: spec.executor.javaOptions: names"]);
    let unmounted =
        json!({"spark.kubernetes.executor.disableConfigMap": "true", "spark.files": "s3a://b/opt/spark/conf/a"});
    for more in [json!({"sparkConfigMap": "logging"}), json!({"sparkConf": unmounted})] {
        let mut job = kubeflow(more);
        job["spec"]["executor"]["javaOptions"] = option.into();
        site.finds(job, &[]);
    }
    site.finds(
        kubeflow(json!({"mainApplicationFile": "local:///opt/spark/conf/a.jar"})),
        &["warning: spec.mainApplicationFile: names"],
    );
    let site = Site::with_defaults("");
    site.scratch.write("conf/log4j2.properties", "rootLogger.level = warn");
    site.finds(&job, &[]);
}

#[test]
fn a_field_that_replaces_a_setting_names_both() {
    let job = kubeflow(json!({
        "imagePullPolicy": "Always",
        "sparkConf": {
            "spark.executor.extraJavaOptions": "-Da=1",
            "spark.jars.packages": "a:first:1",
            "spark.kubernetes.container.image.pullPolicy": "Never",
            "spark.executorEnv.MODE": "old",
            "spark.executor.instances": "1",
            "spark.files": "local:///a",
        },
        "deps": {"packages": ["a:second:1"], "files": ["local:///a", "local:///b"]},
        "executor": {"javaOptions": "-Db=2", "cores": 2, "env": [{"name": "MODE", "value": "new"}]},
    }));
    let site = Site::with_defaults("spark.executor.cores 4");
    site.finds(
        &job,
        &[
            r#"warning: spec.sparkConf["spark.executor.extraJavaOptions"]: is replaced by spec.executor.javaOptions"#,
            r#"warning: spec.sparkConf["spark.jars.packages"]: is replaced by spec.deps.packages"#,
            r#"warning: spec.sparkConf["spark.executorEnv.MODE"]: is replaced by spec.executor.env["MODE"]"#,
            "warning: spec.imagePullPolicy: is replaced by spec.sparkConf[",
        ],
    );
    let conf = site.render(&job).conf;
    assert_eq!([&conf["spark.executor.extraJavaOptions"], &conf["spark.jars.packages"]], ["-Db=2", "a:second:1"]);
}

#[test]
fn a_heap_reaches_the_jvm_in_a_form_that_it_takes() {
    let site = Site::new();
    for (given, passed) in
        [("8gb", "8g"), ("8G", "8G"), ("8192", "8192m"), ("8Gi", "8g"), (" 8192MB", "8192M"), ("8589934592b", "8192m")]
    {
        let conf = json!({"sparkConf": {"spark.driver.memory": given, "spark.executor.memory": given}});
        for job in [kubeflow(json!({"driver": {"memory": given}, "executor": {"memory": given}})), apache(conf)] {
            let job = site.render(job);
            assert_eq!([&job.conf["spark.driver.memory"], &job.conf["spark.executor.memory"]], [passed; 2]);
            assert_eq!(job.container()["resources"]["requests"]["memory"], "9011Mi", "{given}");
        }
    }
    site.finds(
        kubeflow(json!({"driver": {"javaOptions": "-Xmx4g"}, "executor": {"memory": "256m"}})),
        &["error: spec.driver.javaOptions: has Xmx", "warning: spec.executor.memory: is below 450m"],
    );
}

#[test]
fn a_template_file_is_used_or_the_job_is_refused() {
    const KEY: &str = "spark.kubernetes.driver.podTemplateFile";
    let site = Site::with_defaults(&format!("{KEY} HERE/templates/site.yaml"));
    let write =
        |name: &str, spec: Value| site.scratch.write(&format!("templates/{name}"), json!({"spec": spec}).to_string());
    write("site.yaml", json!({"hostname": "of-site"}));
    let own = json!({"sparkConf": {KEY: write("own.yaml", json!({"hostname": "own"}))}});
    for (job, hostname) in [
        (kubeflow(json!({})), "of-site"),
        (kubeflow(own.clone()), "own"),
        (connect("job", json!({"server": {"template": null}})), "of-site"),
    ] {
        assert_eq!(site.render(job).driver["spec"]["hostname"], hostname);
    }
    Site::new().finds(kubeflow(own), &["error: spec.sparkConf[…--template-dir"]);
    site.finds(
        kubeflow(json!({"driver": {"template": {}}})),
        &["warning: spark-defaults.conf[…since spec.driver.template is set"],
    );
    write("site.yaml", json!({"hostname": "Of_Site"}));
    for job in [kubeflow(json!({})), apache(json!({}))] {
        site.finds(job, &[&format!("error: spark-defaults.conf[{KEY:?}]: pod.spec.hostname: ")]);
    }
}

#[test]
fn a_jobs_own_conf_folder_is_named_once_and_its_defaults_count() {
    let site = Site::new();
    for (version, warnings) in
        [("4.2.0", &[][..]), ("3.5.6", &["warning: spec.sparkConfigMap: any spark-defaults.conf"])]
    {
        let job = kubeflow(json!({"sparkVersion": version, "sparkConfigMap": "shared"}));
        site.finds(&job, warnings);
        let job = site.render(job);
        let folders = items(&job.container()["env"]).iter().filter(|one| one["name"] == "SPARK_CONF_DIR");
        assert_eq!(Vec::from_iter(folders.map(|one| &one["value"])), ["/etc/spark/conf"]);
        assert_eq!(items(&job.container()["args"]).contains(&json!("--load-spark-defaults")), warnings.is_empty());
        assert_eq!(job.conf["spark.executorEnv.SPARK_CONF_DIR"], "/etc/spark/conf");
        assert!(!job.executor_template.to_string().contains("SPARK_CONF_DIR"));
    }
}

#[test]
fn spark_2_gets_what_settings_can_carry_and_refuses_the_rest_by_field() {
    let job = |executor: Value| {
        let volumes = json!([{"name": "a", "hostPath": {"path": "/a"}}, {"name": "b", "configMap": {"name": "b"}}]);
        let driver = json!({"volumeMounts": [{"name": "a", "mountPath": "/a"}, {"name": "b", "mountPath": "/b"}]});
        kubeflow(json!({"sparkVersion": "2.4.5", "volumes": volumes, "driver": driver, "executor": executor}))
    };
    let (site, from_secret) =
        (Site::new(), json!({"name": "B", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}));
    let carried = job(
        json!({"env": [{"name": "A", "value": "1"}, from_secret], "volumeMounts": [{"name": "a", "mountPath": "/in"}]}),
    );
    site.finds(&carried, &[]);
    let (succeeded, converted, warnings) = site.run(&["convert", "--to", "apache"], &carried);
    assert!(
        succeeded && converted.contains("spark.executorEnv.A") && !warnings.contains("must be fixed"),
        "{warnings}"
    );
    let twice = json!([{"name": "a", "mountPath": "/one"}, {"name": "a", "mountPath": "/two"}]);
    site.finds(job(json!({"volumeMounts": twice})), &["error: spec.executor.volumeMounts[1]: a second mount"]);
    let built = site.render(carried);
    assert_eq!(built.executor_template, Value::Null);
    for (key, value) in [
        ("spark.executorEnv.A", "1"),
        ("spark.kubernetes.executor.secretKeyRef.B", "s:k"),
        ("spark.kubernetes.executor.volumes.hostPath.a.mount.path", "/in"),
        ("spark.kubernetes.executor.volumes.hostPath.a.options.path", "/a"),
    ] {
        assert_eq!(built.conf[key], value);
    }
    site.finds(
        job(json!({
            "env": [{"name": "C", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
            "volumeMounts": [{"name": "b", "mountPath": "/b"}],
            "tolerations": [{"operator": "Exists"}],
        })),
        &[
            "error: spec.executor.env[0]: …Spark 3.0",
            "error: spec.executor.volumeMounts[0]: ",
            "error: spec.executor.tolerations: ",
        ],
    );
    let queued = with_metadata(job(json!({})), json!({"labels": {crate::common::QUEUE_LABEL: "team"}}));
    Site { flags: vec!["--kueue"], ..Site::new() }.finds(queued, &["error: metadata.labels[…needs Spark 3.0"]);
}

#[test]
fn packages_get_a_folder_even_with_ivy_settings() {
    for conf in [
        json!({"spark.jars.packages": "a:b:1", "spark.jars.ivySettings": "/etc/ivy.xml"}),
        json!({"spark.jars": "ivy://a:b:1"}),
    ] {
        for job in [kubeflow(json!({"sparkConf": conf})), apache(json!({"sparkConf": conf}))] {
            assert_eq!(Site::new().render(job).conf["spark.jars.ivy"], "/tmp/.ivy2");
        }
    }
}

#[test]
fn no_placeholder_reaches_a_gang_or_a_workload_as_a_label() {
    let labels = json!({"run": "{{APP_ID}}", "number": "e{{EXECUTOR_ID}}", "team": "web"});
    let job = kubeflow(json!({"batchScheduler": "yunikorn", "executor": {"labels": labels}}));
    let site = Site { flags: vec!["--kueue"], ..Site::new() };
    let built = site.render(with_metadata(job, json!({"labels": {crate::common::QUEUE_LABEL: "team"}})));
    let groups = text(&built.driver["metadata"]["annotations"]["yunikorn.apache.org/task-groups"]);
    assert_eq!(serde_json::from_str::<Value>(groups).unwrap()[1]["labels"], json!({"team": "web"}));
    assert!(built.objects[0]["kind"] == "Workload" && !built.objects[0].to_string().contains("{{"));
    assert_eq!(built.conf["spark.kubernetes.executor.label.run"], "{{APP_ID}}");
    let old = kubeflow(json!({"sparkVersion": "3.5.6", "executor": {"labels": {"run": "{{APP_ID}}"}}}));
    site.finds(old, &[r#"error: spec.executor.labels["run"]: …only from 4.0 on"#]);
}

#[test]
fn one_fault_gives_one_finding_and_settings_that_are_not_used_give_none() {
    const CLAIM: &str = "spark.kubernetes.executor.volumes.persistentVolumeClaim.d";
    let (site, pasted) = (Site::new(), json!({"secretKeyRef": {"name": "aws", "key": "hunter2/hunter2"}}));
    let claim = |name: &str, more: Value| {
        let mut conf = json!({format!("{CLAIM}.mount.path"): "/d", format!("{CLAIM}.options.claimName"): name});
        firesteel_testbed::merge(&mut conf, more);
        json!({"sparkConf": conf, "executor": {"instances": 3}})
    };
    let made = json!({format!("{CLAIM}.options.storageClass"): "fast", format!("{CLAIM}.options.sizeLimit"): "1Gi"});
    for (spec, expected) in [
        (json!({"driver": {"memory": "2g", "memoryLimit": "2g"}}), &["error: spec.driver.memoryLimit"][..]),
        (json!({"executor": {"memoryLimit": "1.5g"}}), &[]),
        (json!({"executor": {"memory": "4g"}, "sparkConf": {"spark.executor.memory": "4096m"}}), &[]),
        (json!({"executor": {"javaOptions": "-Dspark.a=b"}}), &["error: spec.executor.javaOptions: has -Dspark"]),
        (json!({"driver": {"serviceLabels": {"a": "b c"}}}), &[r#"error: spec.driver.serviceLabels["a"]"#]),
        (json!({"sparkConf": {format!("{CLAIM}.mount.path"): "/d"}}), &["error: …options.claimName"]),
        (claim("data", made), &["warning: …lets only one executor start"]),
        (claim("OnDemand", json!({})), &["error: …asks for a new claim"]),
        (claim("OnDemand", json!({"spark.kubernetes.driver.master": "local[4]"})), &[]),
    ] {
        site.finds(kubeflow(spec), expected);
    }
    let (succeeded, report, _) =
        site.run(&["validate"], kubeflow(json!({"driver": {"env": [{"name": "A", "valueFrom": pasted}]}})));
    assert!(!succeeded && report.contains("secretKeyRef.key") && !report.contains("hunter2"), "{report}");
    site.finds(
        connect("job", json!({"sparkConf": {"spark.kubernetes.container.image": "other"}})),
        &["warning: spec.sparkConf[…is replaced by spec.image"],
    );
    Site::with_defaults("spark.kubernetes.executor.podTemplateFile /opt/in-the-image.yaml")
        .finds(connect("job", json!({})), &[]);
}
