//! Profiles, as `validate` and `render` apply them.

use firesteel_api::profile::{Labels, Profiles};
use firesteel_objects::yaml;
use firesteel_testbed::{merge, stdout_of};
use serde_json::{Value, json};

use crate::common::kubeflow::{connect, schedule};
use crate::common::user::User;
use crate::common::{firesteel, project_file, scenario_without_operator, workers};
use crate::{Site, apache, kubeflow};

fn site_with(file: impl AsRef<[u8]>) -> Site {
    let site = Site { flags: vec!["--profiles=profiles.yaml", "-n=team"], ..Site::new() };
    site.scratch.write("profiles.yaml", file);
    site
}

/// A site whose one profile is for all namespaces.
fn under(mut profile: Value) -> Site {
    merge(&mut profile, json!({"name": "p", "namespaces": ["*"]}));
    site_with(json!({"profiles": [profile]}).to_string())
}

fn with_conf(conf: Value) -> Value {
    apache(json!({"sparkConf": conf}))
}

fn cluster(more: Value) -> Value {
    let mut spec = json!({"runtimeVersions": {"sparkVersion": "4.2.0"}});
    merge(&mut spec, more);
    json!({"apiVersion": "spark.apache.org/v1", "kind": "SparkCluster", "metadata": {"name": "c"}, "spec": spec})
}

#[test]
fn the_site_loses_to_a_default_that_to_the_job_and_that_to_what_is_enforced() {
    let mut site = Site::with_defaults("spark.a site\nspark.b site\nspark.kubernetes.driver.node.selector.pool site\n");
    site.flags.extend(["--profiles=profiles.yaml", "-n=team", "--default-service-account=flag"]);
    let defaults = json!({
        "spark.b": "default", "spark.c": "default", "spark.{{NAMESPACE}}.dir": "s3a://{{NAMESPACE}}/x",
        "spark.executor.memory": "3Gi", "spark.kubernetes.node.selector.pool": "default",
        "spark.kubernetes.authenticate.driver.serviceAccountName": "spark",
    });
    let enforced = json!({"spark.db.password": "enforced-word"});
    let profile = json!({"name": "p", "namespaces": ["t*"], "defaults": {"sparkConf": defaults}, "enforced": {"sparkConf": enforced}});
    site.scratch.write("profiles.yaml", json!({"profiles": [profile]}).to_string());
    let own = json!({"sparkConf": {"spark.c": "job", "spark.db.password": "the-jobs-word"}, "driver": {"serviceAccount": ""}});
    for job in [with_conf(own["sparkConf"].clone()), kubeflow(own)] {
        let rendered = site.render(&job);
        let keys = ["a", "b", "c", "db.password", "team.dir", "executor.memory"];
        let values = keys.map(|key| rendered.conf[&format!("spark.{key}")].as_str());
        assert_eq!(values, ["site", "default", "job", "enforced-word", "s3a://team/x", "3g"]);
        let pod = &rendered.driver["spec"];
        assert_eq!([&pod["nodeSelector"]["pool"], &pod["serviceAccountName"]], ["default", "spark"]);
        let report = site.run(&["validate"], &job).1;
        let warning = r#"warning: spec.sparkConf["spark.db.password"]: is overridden, since the profile "p" enforces"#;
        assert!(report.contains(warning) && !report.contains("-word"), "{report}");
    }
    let quoting = with_conf(json!({"spark.executor.cores": "${spark.db.password}"}));
    site.finds(quoting, &[r#"error: …"[redacted]" is not a whole number"#]);
}

#[test]
fn a_default_loses_to_every_way_of_saying_the_same() {
    let site = under(json!({"defaults": {"sparkConf": {
        "spark.kubernetes.driver.container.image": "default", "spark.driver.memoryOverhead": "5g",
        "spark.kubernetes.driver.request.cores": "100m", "spark.kubernetes.driver.limit.cores": "3",
        "spark.kubernetes.node.selector.pool": "default", "spark.kubernetes.driver.label.team": "default",
        "spark.kubernetes.driverEnv.MODE": "default", "spark.kubernetes.scheduler.name": "default",
        "spark.kubernetes.driver.label.kept": "default",
    }}}));
    let container = json!({"name": "spark-kubernetes-driver", "env": [{"name": "MODE", "value": "own"}], "resources": {"limits": {"cpu": "4"}}});
    let template = json!({"metadata": {"labels": {"team": "own"}}, "spec": {"nodeSelector": {"pool": "own"}, "schedulerName": "own", "containers": [container]}});
    let conf = json!({"spark.driver.cores": "2", "spark.driver.memoryOverheadFactor": "1"});
    for job in [
        apache(json!({"sparkConf": conf, "driverSpec": {"podTemplateSpec": template}})),
        kubeflow(json!({"memoryOverheadFactor": "1", "driver": {"cores": 2, "template": template}})),
    ] {
        site.finds(&job, &[]);
        let rendered = site.render(job);
        let (pod, spark) = (&rendered.driver, rendered.container());
        assert_eq!(spark["image"], "apache/spark:4.2.0");
        assert_eq!(spark["resources"]["requests"], json!({"cpu": "2", "memory": "2048Mi"}));
        assert_eq!(spark["resources"]["limits"]["cpu"], "4");
        let modes = spark["env"].as_array().unwrap().iter().filter(|variable| variable["name"] == "MODE");
        assert_eq!(Vec::from_iter(modes.map(|variable| &variable["value"])), ["own"]);
        let labels = &pod["metadata"]["labels"];
        let placed =
            [&labels["team"], &pod["spec"]["nodeSelector"]["pool"], &pod["spec"]["schedulerName"], &labels["kept"]];
        assert_eq!(placed, ["own", "own", "own", "default"]);
        assert_eq!(rendered.conf["spark.kubernetes.executor.node.selector.pool"], "default");
    }
}

#[test]
fn an_enforced_value_beats_every_way_of_saying_otherwise_and_each_is_named() {
    let site = under(json!({"enforced": {"sparkConf": {
        "spark.kubernetes.container.image": "approved", "spark.kubernetes.node.selector.pool": "team",
        "spark.executor.memory": "2g", "spark.hadoop.fs.x": "1", "spark.kubernetes.driverEnv.MODE": "safe",
        "spark.kubernetes.authenticate.executor.serviceAccountName": "limited", "spark.dynamicAllocation.enabled": "true",
        "spark.kubernetes.scheduler.name": "fair",
    }}}));
    let (pool, template) =
        (json!({"pool": "big"}), json!({"spec": {"serviceAccount": "admin", "containers": [{"name": "spark"}]}}));
    let of_kubeflow = kubeflow(json!({
        "hadoopConf": {"fs.x": "2"}, "dynamicAllocation": {"enabled": false}, "batchScheduler": "volcano",
        "driver": {"image": "own", "nodeSelector": pool, "env": [{"name": "MODE", "value": "wild"}]},
        "executor": {"memory": "8g", "nodeSelector": pool, "template": template},
    }));
    let fields = [
        "image",
        "driver.image",
        "executor.memory",
        "hadoopConf[\"fs.x\"]",
        "dynamicAllocation.enabled",
        "batchScheduler",
        "driver.nodeSelector[\"pool\"]",
        "executor.nodeSelector[\"pool\"]",
        "driver.env[\"MODE\"]",
        "executor.template.spec.serviceAccount",
    ];
    let overridden =
        |fields: &[&str]| Vec::from_iter(fields.iter().map(|field| format!("warning: spec.{field}: is overridden")));
    site.finds(&of_kubeflow, &Vec::from_iter(overridden(&fields).iter().map(String::as_str)));

    let conf = json!({"spark.kubernetes.executor.node.selector.pool": "big", "spark.executor.memory": "2048m", "spark.kubernetes.container.image": "approved"});
    let of_apache = apache(json!({
        "sparkConf": conf, "driverSpec": {"podTemplateSpec": {"spec": {"nodeSelector": pool}}}, "executorSpec": {"podTemplateSpec": template},
    }));
    let fields = [
        "sparkConf[\"spark.kubernetes.executor.node.selector.pool\"]",
        "driverSpec.podTemplateSpec.spec.nodeSelector.pool",
        "executorSpec.podTemplateSpec.spec.serviceAccount",
    ];
    site.finds(&of_apache, &Vec::from_iter(overridden(&fields).iter().map(String::as_str)));
    for rendered in [site.render(of_kubeflow), site.render(of_apache)] {
        let pod = &rendered.driver["spec"];
        assert_eq!(
            [&rendered.container()["image"], &pod["nodeSelector"]["pool"], &pod["schedulerName"]],
            ["approved", "team", "fair"]
        );
        let keys = ["spark.executor.memory", "spark.hadoop.fs.x", "spark.dynamicAllocation.enabled"];
        assert_eq!(keys.map(|key| rendered.conf[key].as_str()), ["2g", "1", "true"]);
        let all = json!(rendered.objects).to_string();
        assert!(["big", "wild", "admin", "volcano"].iter().all(|word| !all.contains(word)), "{all}");
    }

    let server = json!({"template": {"spec": {"nodeSelector": pool}}});
    let of_connect = connect("c", json!({"server": server, "hadoopConf": {"fs.x": "2"}}));
    let fields = ["image", "server.template.spec.nodeSelector.pool", "hadoopConf"];
    site.finds(&of_connect, &Vec::from_iter(overridden(&fields).iter().map(String::as_str)));
    let pod = site.render(of_connect).driver["spec"].take();
    assert_eq!([&pod["containers"][0]["image"], &pod["nodeSelector"]["pool"]], ["approved", "team"]);
    assert!(pod.to_string().contains("spark.hadoop.fs.x=1") && !pod.to_string().contains("fs.x=2"));
}

#[test]
fn a_setting_that_loses_to_an_enforced_one_of_another_name_is_named() {
    let site = under(json!({"enforced": {"sparkConf": {
        "spark.kubernetes.driver.container.image": "approved", "spark.kubernetes.driver.secretKeyRef.TOKEN": "s:k",
        "spark.driver.memoryOverheadFactor": "0.5", "spark.executor.memoryOverhead": "1g",
        "spark.kubernetes.securityContext.allowPrivilegeEscalation": "false",
    }}}));
    let conf = json!({"spark.yarn.driver.memoryOverhead": "9g", "spark.yarn.executor.memoryOverhead": "9g"});
    let driver = json!({"envVars": {"TOKEN": "own"}, "securityContext": {"allowPrivilegeEscalation": true}});
    let job = kubeflow(json!({"sparkConf": conf, "driver": driver}));
    let fields = ["spec.image", "envVars", "yarn.driver", "yarn.executor", "driver.securityContext"];
    let warnings = fields.map(|field| format!("warning: …{field}…is overridden"));
    site.finds(&job, &warnings.each_ref().map(String::as_str));
    let rendered = site.render(job);
    assert_eq!(rendered.container()["resources"]["limits"]["memory"], "1536Mi");
    assert_eq!(rendered.container()["securityContext"]["allowPrivilegeEscalation"], false);
}

#[test]
fn a_setting_that_the_profile_must_see_is_refused_outside_the_conf() {
    let site = under(json!({
        "maxima": {"job": {"executors": 5}}, "enforced": {"sparkConf": {"spark.kubernetes.container.image": "apache/spark:4.2.0"}},
    }));
    let driver = |role: Value| kubeflow(json!({"driver": role}));
    let of_server = |key: &str| connect("c", json!({"sparkConf": {key: "5000"}}));
    let image = json!([{"name": "JAVA_TOOL_OPTIONS", "value": "-Dspark.kubernetes.executor.container.image=own"}]);
    for (job, error) in [
        (
            with_conf(json!({"spark.driver.extraJavaOptions": "-Da=b '-Dspark.executor.instances=5000'"})),
            r#"sparkConf["spark.driver.extraJavaOptions"]: sets "spark.executor.instances", where the profile "p""#,
        ),
        (driver(json!({"javaOptions": "-Dspark.dynamicAllocation.enabled=true"})), "driver.javaOptions: sets"),
        (driver(json!({"env": image})), "driver.env[0]…container.image"),
        (
            with_conf(json!({"spark.kubernetes.driverEnv.SPARK_EXECUTOR_MEMORY": "900g"})),
            r#"sparkConf[…SPARK_EXECUTOR_MEMORY"]: sets "spark.executor.memory""#,
        ),
        (apache(json!({"jars": "--num-executors=5000"})), "jars: would be a flag"),
        (of_server("spark.executor.instances$(EMPTY)"), "sparkConf…cannot tell which setting"),
        (of_server("spark.kubernetes.container.image=own:"), "sparkConf…cannot tell which setting"),
        (
            connect(
                "c",
                json!({"executor": {"instances": 6}, "sparkConf": {"spark.kubernetes.driver.master": "spark://a"}}),
            ),
            "executor.instances: asks for 6",
        ),
    ] {
        let report = site.run(&["validate"], job).1;
        let fits = |line: &str| format!("error: spec.{error}").split('…').all(|part| line.contains(part));
        assert!(report.lines().any(fits), "{error} is missing from:\n{report}");
    }
    // Spark prefers its conf to a system property.
    site.finds(
        driver(json!({"javaOptions": "-Dspark.executor.instances=9 -Dspark.executor.heartbeatInterval=5s"})),
        &[],
    );
}

#[test]
fn the_weaker_number_of_executors_fits_into_the_stronger_range() {
    const MOST: &str = "spark.dynamicAllocation.maxExecutors";
    let defaults = json!({"spark.dynamicAllocation.enabled": "true", "spark.executor.instances": "4", MOST: "8"});
    let site = under(json!({"defaults": {"sparkConf": defaults}, "maxima": {"job": {"executors": 10}}}));
    let few = site.render(kubeflow(json!({"executor": {"instances": null}, "dynamicAllocation": {"maxExecutors": 2}})));
    let many = site.render(with_conf(json!({"spark.executor.instances": "9"})));
    assert_eq!([&few.conf["spark.executor.instances"], &many.conf[MOST]], ["2", "9"]);
    site.finds(kubeflow(json!({"executor": {"instances": 11}})), &["error: spec.executor.instances: asks for 11"]);

    let capped = under(json!({"enforced": {"sparkConf": {MOST: "5"}}}));
    let job = kubeflow(json!({"dynamicAllocation": {"enabled": true, "minExecutors": 8}}));
    capped.finds(&job, &["warning: spec.dynamicAllocation.minExecutors: is overridden…maxExecutors"]);
    assert_eq!(capped.render(job).conf["spark.dynamicAllocation.minExecutors"], "5");
}

#[test]
fn conf_that_cannot_be_seen_is_not_loaded_under_maxima() {
    let job = kubeflow(json!({"sparkConfigMap": "own"}));
    for (profile, warning, is_loaded) in [
        (json!({"defaults": {"sparkConf": {"spark.a": "1"}}}), "loses to the defaults", true),
        (json!({"maxima": {"job": {"executors": 5}}}), "is ignored", false),
    ] {
        let site = under(profile);
        site.finds(&job, &[&format!("warning: spec.sparkConfigMap: …{warning}")]);
        assert_eq!(site.render(&job).container()["args"].to_string().contains("--load-spark-defaults"), is_loaded);
    }
}

#[test]
fn a_pod_over_a_maximum_is_named_by_the_field_behind_most_of_it() {
    let site = under(json!({"maxima": {"pod": {"cpu": 4, "memory": "8g", "nvidia.com/gpu": 1}}}));
    let large = json!({"name": "large", "image": "i", "resources": {"limits": {"memory": "7Gi"}}});
    let executor = |role: Value| kubeflow(json!({"executor": role}));
    let off_heap = json!({"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "7g"});
    let python = json!({"type": "Python", "mainClass": "", "mainApplicationFile": "local:///opt/a.py", "sparkConf": {"spark.executor.pyspark.memory": "7g"}});
    let gpus = json!({"spark.driver.resource.gpu.amount": "2", "spark.driver.resource.gpu.vendor": "nvidia.com"});
    let init =
        json!({"spec": {"initContainers": [{"name": "i", "image": "i", "resources": {"requests": {"cpu": "4500m"}}}]}});
    for (job, error) in [
        (
            executor(json!({"memory": "900g"})),
            r#"executor.memory: each executor needs 990Gi of memory…maximum of 8g for a pod in the profile "p""#,
        ),
        (executor(json!({"memory": "7g", "memoryOverhead": "1025m"})), "executor.memory: …8193Mi"),
        (executor(json!({"memoryOverhead": "8g"})), "executor.memoryOverhead: "),
        (executor(json!({"memoryLimit": "9g"})), "executor.memoryLimit: …9Gi"),
        (executor(json!({"coreLimit": "5"})), "executor.coreLimit: …5 of cpu"),
        (executor(json!({"coreRequest": "4001m"})), "executor.coreRequest: …4.001 of cpu"),
        (executor(json!({"cores": 64, "coreRequest": "1"})), "executor.cores: …64 of cpu"),
        (executor(json!({"gpu": {"name": "nvidia.com/gpu", "quantity": 2}})), "executor.gpu: "),
        (executor(json!({"sidecars": [large]})), "executor.sidecars[0].resources.limits.memory: …8576Mi"),
        (kubeflow(json!({"driver": {"memoryLimit": "9g"}})), "driver.memoryLimit: the driver needs"),
        (kubeflow(python), r#"sparkConf["spark.executor.pyspark.memory"]: "#),
        (with_conf(off_heap), r#"sparkConf["spark.memory.offHeap.size"]: "#),
        (
            with_conf(json!({"spark.executor.memoryOverheadFactor": "9"})),
            r#"sparkConf["spark.executor.memoryOverheadFactor"]: "#,
        ),
        (with_conf(json!({"spark.yarn.driver.memoryOverhead": "8g"})), r#"sparkConf["spark.yarn.driver.…9Gi"#),
        (with_conf(json!({"spark.yarn.executor.memoryOverhead": "8192"})), r#"sparkConf["spark.yarn.executor.…9Gi"#),
        (
            connect(
                "c",
                json!({"sparkConf": {"spark.kubernetes.resource.type": "python", "spark.executor.pyspark.memory": "7g"}}),
            ),
            r#"sparkConf["spark.executor.pyspark.memory"]: "#,
        ),
        (with_conf(gpus), r#"sparkConf["spark.driver.resource.gpu.amount"]: "#),
        (
            apache(json!({"driverSpec": {"podTemplateSpec": init}})),
            "driverSpec.podTemplateSpec.spec.initContainers[0].resources.requests.cpu: ",
        ),
        (connect("c", json!({"server": {"memory": "9g"}})), "server.memory: the server needs"),
        (connect("c", json!({"executor": {"cores": 5}})), "executor.cores: "),
        (schedule("s", json!({"template": {"driver": {"cores": 5}}})), "template.driver.cores: "),
    ] {
        site.finds(job, &[&format!("error: spec.{error}")]);
    }
    site.finds(
        executor(json!({"memory": "7g", "memoryOverhead": "1g", "cores": 64, "coreRequest": "1", "coreLimit": "4"})),
        &[],
    );
    let excluded = json!({"spark.kubernetes.executor.pod.excludedFeatureSteps": "org.apache.spark.deploy.k8s.features.BasicExecutorFeatureStep"});
    site.finds(with_conf(excluded), &["error: …excludedFeatureSteps…a step that the profile"]);
    let stepped = json!({"spark.kubernetes.executor.pod.featureSteps": "my.Step", "spark.executor.cores": "5"});
    site.finds(with_conf(stepped), &["error: …spark.executor.cores", "warning: …featureSteps…not held against"]);
}

#[test]
fn a_jobs_total_counts_the_most_executors_that_it_may_have() {
    let site = under(json!({"maxima": {"job": {"cpu": 11, "executors": 20}}}));
    let dynamic = |more: Value| kubeflow(json!({"dynamicAllocation": more}));
    site.finds(kubeflow(json!({"executor": {"instances": 10}})), &[]);
    site.finds(dynamic(json!({"enabled": true, "maxExecutors": 10})), &[]);
    site.finds(with_conf(json!({"spark.master": "local[*]", "spark.executor.instances": "99"})), &[]);
    let total = r#"the driver and 11 executors, at 1 each, need 12 of cpu, above the maximum of 11 for a job in the profile "p""#;
    site.finds(
        kubeflow(json!({"executor": {"instances": 11}})),
        &[&format!("error: spec.executor.instances: {total}")],
    );
    site.finds(
        dynamic(json!({"enabled": true, "maxExecutors": 11})),
        &["error: spec.dynamicAllocation.maxExecutors: "],
    );
    site.finds(
        dynamic(json!({"enabled": true})),
        &["error: spec.dynamicAllocation.maxExecutors: is required…at most 20 executors"],
    );
    site.finds(
        with_conf(json!({"spark.executor.cores": "6"})),
        &["error: …spark.executor.instances…2 executors, at 6 each, need 13"],
    );
    site.finds(with_conf(json!({"spark.driver.cores": "12"})), &["error: …spark.driver.cores…alone needs 12"]);
    let by_reference = json!({"spark.on": "true", "spark.streaming.dynamicAllocation.enabled": "${spark.on}"});
    site.finds(with_conf(by_reference), &["error: …spark.streaming.dynamicAllocation.maxExecutors…is required"]);
    site.finds(with_conf(json!({"spark.executor.instances": "99999999999"})), &["error: …is not a whole number"]);
    let most = json!({"spark.executor.instances": "2147483647", "spark.kubernetes.executor.request.cores": "9e40"});
    site.finds(with_conf(most), &["error: …asks for 2147483647 executors, above the maximum of 20", "error: …of cpu"]);
    site.finds(cluster(workers(1, 1, 10)), &[]);
    site.finds(
        cluster(workers(1, 1, 11)),
        &["error: spec.clusterTolerations.instanceConfig.maxWorkers: the master and 11 workers"],
    );
}

#[test]
fn a_profile_that_selects_by_label_is_never_passed_over_for_want_of_labels() {
    let site = site_with(std::fs::read(project_file("examples/profiles.yaml")).unwrap());
    let job = kubeflow(json!({"executor": {"instances": 11}}));
    site.finds(&job, &[r#"error: metadata.namespace: the profile "analytics" selects by label…--namespace-labels"#]);
    let report = |labels: &str| site.run(&["validate", "--namespace-labels", labels], &job);
    assert!(report("tier=gold,team=analytics").0);
    assert!(report("").1.contains(r#"maximum of 10 for a job in the profile "everyone""#));
    assert!(report("team!=analytics").2.contains("give labels such as"));
    let mut named = job.clone();
    named["metadata"]["namespace"] = "reports-eu".into();
    assert_eq!(site.render(named).conf["spark.sql.warehouse.dir"], "s3a://warehouse/reports-eu");
    let unplaced = Site { flags: vec!["--profiles=profiles.yaml", "--namespace-labels=team=analytics"], ..site };
    unplaced.finds(&job, &["warning: metadata.namespace: is unset"]);

    let scenario = scenario_without_operator();
    let user = User::of(&scenario);
    scenario.scratch.write("job.yaml", job.to_string());
    scenario.scratch.write("p.yaml", std::fs::read(project_file("examples/profiles.yaml")).unwrap());
    let validate = || user.run("validate --server --profiles p.yaml job.yaml");
    assert!(validate().stdout.contains(r#"in the profile "everyone""#));
    let labels = json!({"metadata": {"labels": {"team": "analytics"}}});
    scenario.kube.patch(&format!("/api/v1/namespaces/{}", scenario.namespace), &labels);
    assert_eq!(validate().code, 0);
    user.proxy.fail("GET", "namespaces", firesteel_testbed::Fault::Status(403));
    let outcome = validate();
    assert!(outcome.code == 1 && outcome.stdout.contains("cannot be read"), "{}", outcome.stdout);
}

#[test]
fn a_bad_file_is_refused_with_its_field_and_the_way_out() {
    let one = |rest: &str| format!("profiles:\n- name: p\n  namespaces: [a]\n  {rest}\n");
    for (file, words) in [
        (String::new(), "write `profiles: []`"),
        ("# Nothing yet.\n".to_owned(), "write `profiles: []`"),
        ("profile: []".to_owned(), "did you mean profiles?"),
        ("profiles: []\n---\nprofiles: []".to_owned(), "several documents"),
        ("profiles: [{name: p}]".to_owned(), "profiles[0]: applies to nothing"),
        ("profiles: [{name: p, namespaces: [A_b]}]".to_owned(), "matches nothing"),
        ("profiles: [{name: p, namespaces: ['*']}, {name: q, namespaceSelector: a=b}]".to_owned(), "never applies"),
        ("profiles: [{name: p, namespaces: [a]}, {name: p, namespaces: [b]}]".to_owned(), "profiles[1].name"),
        (one("name: q"), "duplicate"),
        (one("maxima:"), "profiles[0].maxima: has no value"),
        (one("maxma: {}"), "did you mean maxima?"),
        (one("namespaceSelector: ''"), "is empty"),
        (one("namespaceSelector: {matchLabels: {a: b}}"), "must be text"),
        (one("maxima: {pod: {cores: 4}}"), "did you mean cpu?"),
        (one("maxima: {pod: {memory: 32}}"), "maxima.pod.memory: \"32\" is not an amount of memory"),
        (one("maxima: {pod: {cpu: 4Gi}}"), "is not an amount"),
        (one("maxima: {pod: {executors: 4}}"), "move it there"),
        (one("maxima: {job: {executors: -1}}"), "not a whole number"),
        (one("defaults: {annotations: {firesteel.dev/kill: 'true'}}"), "cannot be a default"),
        (one("defaults: {annotations: {firesteel.dev/run-dedline: 1h}}"), "did you mean firesteel.dev/run-deadline?"),
        (one("defaults: {annotations: {firesteel.dev/run-deadline: soon}}"), "is not a duration"),
        (one("defaults: {annotations: {owner: me}}"), "to annotate pods"),
        (one("defaults: {sparkConf: {spark.master: local}}"), "is set for each job"),
        (one("defaults: {sparkConf: {spark.executor.cores: many}}"), "is not a whole number"),
        (one("defaults: {sparkConf: {spark.dir: '{{ namespace }}'}}"), "did you mean {{NAMESPACE}}?"),
        (one("enforced: {sparkConf: {spark.kubernetes.node.selector.pool: a.}}"), "is not a label value"),
        (one("enforced: {sparkConf: {spark.jars: a.jar}}"), "make it a default"),
        (one("enforced: {sparkConf: {spark.kubernetes.driver.label.spark-role: x}}"), "is set for each job"),
        (format!("profiles: []\n#{}", "x".repeat(1 << 20)), "limit of 1 MiB"),
    ] {
        let problem = Profiles::parse(file.as_bytes()).unwrap_err();
        assert!(problem.contains(words), "{words} is missing from: {problem}");
    }
    let (succeeded, _, errors) = site_with(one("maxma: {}")).run(&["validate"], kubeflow(json!({})));
    assert!(!succeeded && errors.contains("--profiles: profiles.yaml: profiles[0].maxma: unknown field"), "{errors}");
}

#[test]
fn a_value_is_read_as_it_is_written_and_no_damage_to_a_file_is_a_panic() {
    let file = "\u{feff}profiles:\r\n- &a {name: a, namespaces: [a], defaults: {sparkConf: {spark.a: 022, spark.b: 1.10, spark.c: no}}}\r\n\
                - {<<: *a, name: 7, namespaces: [7]}\r\n";
    let profile = Profiles::parse(file.as_bytes()).unwrap().select("7", None).unwrap().unwrap();
    assert_eq!(Vec::from_iter(profile.defaults.iter().map(|(_, value)| value)), ["022", "1.10", "no"]);

    let (mut random, example) =
        (fastrand::Rng::with_seed(18), std::fs::read(project_file("examples/profiles.yaml")).unwrap());
    let pieces =
        ["a", "0", ".", " ", "\n", "\"", "'", "#", ":", "é", "\\", "true", "~", "${secret:a/b}", "{{NAMESPACE}}"];
    for _ in 0..200 {
        let value = String::from_iter((0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]));
        let file =
            json!({"profiles": [{"name": "p", "namespaces": ["*"], "enforced": {"sparkConf": {"spark.a": value}}}]});
        for text in [file.to_string(), yaml::write(std::slice::from_ref(&file)).unwrap()] {
            let profile = Profiles::parse(text.as_bytes()).unwrap().select("team", None).unwrap().unwrap();
            assert_eq!(profile.enforced.get("spark.a"), Some(&*value.replace("{{NAMESPACE}}", "team")), "{text}");
        }
        let (mut damaged, at) = (example.clone(), random.usize(..example.len()));
        damaged.splice(at..example.len().min(at + random.usize(..40)), value.bytes());
        match Profiles::parse(&damaged) {
            Ok(profiles) => assert!(profiles.select("team", Some(&Labels::new())).is_ok()),
            Err(problem) => assert!(!problem.is_empty()),
        }
    }
}

#[test]
fn a_scripts_job_gets_the_teams_defaults_and_fallbacks_only_for_the_rest() {
    let keys =
        ["kubernetes.container.image", "kubernetes.authenticate.driver.serviceAccountName", "executor.instances"];
    let keys = [&keys[..], &["kubernetes.driver.request.cores", "kubernetes.executor.request.cores"]].concat();
    let defaults = json!({
        "spark.kubernetes.container.image": "team/spark", "spark.executor.instances": "4", "spark.executor.cores": "2",
        "spark.kubernetes.authenticate.driver.serviceAccountName": "team",
    });
    for api in ["--api=apache", "--api=kubeflow"] {
        for (site, flags, wanted) in [
            (Site::new(), &[][..], "apache/spark:4.2.0 spark 1 200m 200m"),
            (Site::new(), &["--spark-version=3.5.10", "--driver-cores=2"], "apache/spark:3.5.10 spark 1 - 200m"),
            (under(json!({"defaults": {"sparkConf": defaults}})), &[], "team/spark team 4 200m -"),
            (under(json!({"defaults": {"sparkConf": defaults}})), &["--image=own:4.2.0"], "own:4.2.0 team 4 200m -"),
        ] {
            let mut run = firesteel();
            run.args(["run", "--dry-run", api]).arg(site.scratch.write("main.py", "")).args(flags);
            let conf = site.render(stdout_of(&mut run, "").unwrap()).conf;
            let found = keys.iter().map(|key| conf.get(&format!("spark.{key}")).map_or("-", String::as_str));
            assert_eq!(Vec::from_iter(found).join(" "), wanted, "{api} {flags:?}");
        }

        let site = Site::with_defaults("spark.kubernetes.driver.podTemplateFile HERE/templates/driver.yaml");
        let containers = json!([{"name": "spark-kubernetes-driver"}, {"name": "proxy", "image": "proxy"}]);
        let pod = json!({"serviceAccountName": "team", "priorityClassName": "high", "containers": containers});
        site.scratch.write("templates/driver.yaml", json!({"spec": pod}).to_string());
        let mut run = firesteel();
        run.args(["run", "--dry-run", api]).arg(site.scratch.write("main.py", ""));
        let printed = stdout_of(&mut run, "").unwrap();
        site.finds(&printed, &[]);
        let rendered = site.render(printed);
        let pod = &rendered.driver["spec"];
        assert_eq!([&pod["serviceAccountName"], &pod["priorityClassName"]], ["team", "high"], "{api}");
        assert!(pod["volumes"].to_string().contains("main-code-"), "{api}");
        assert!(rendered.container()["volumeMounts"].to_string().contains("/opt/firesteel/code"), "{api}");
    }
}
