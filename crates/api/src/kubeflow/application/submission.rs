//! Turns fields of the spec into Spark settings. The order matters, since a later setting overrides an earlier one.

use firesteel_objects::finding::quoted;
use firesteel_objects::{Findings, names};
use firesteel_spark::SparkVersion;
use firesteel_spark::driver::{self, Identity, Language, NetworkPolicy, PYTHON_RUNNER, R_RUNNER, Submission};
use sha2::{Digest, Sha256};

use super::spec::{self, Role, Spec};
use crate::Context;
use crate::job_label_value;
use crate::kubeflow::conf::{Sourced, given};
use crate::kubeflow::{APP_LABEL, LAUNCHED_LABEL, SUBMISSION_LABEL};
use crate::object::JobObject;

/// This label keeps upstream's webhook off our pods, while it stays installed for the drivers that upstream started.
const COMPLETE_LABEL: &str = "firesteel.dev/complete";
const MUTATED_LABEL: &str = "sparkoperator.k8s.io/mutated-by-spark-operator";

/// Starts a submission, which has no conf, host or templates yet.
pub fn start(spec: &Spec, context: Context, attempt: i64, submission_id: &str, findings: &mut Findings) -> Submission {
    let main_resource = given(&spec.main_application_file).filter(|file| *file != "spark-internal");
    let language = match main_resource.unwrap_or_default() {
        file if file.ends_with(".py") => Language::Python,
        file if file.ends_with(".R") || file.ends_with(".r") => Language::R,
        _ => Language::Jvm,
    };
    let (declared, runner) = match language {
        Language::Python => (Some(spec::Language::Python), Some(PYTHON_RUNNER)),
        Language::R => (Some(spec::Language::R), Some(R_RUNNER)),
        Language::Jvm => {
            (spec.r#type.filter(|given| matches!(given, spec::Language::Java | spec::Language::Scala)), None)
        }
    };
    if spec.r#type.is_some() && spec.r#type != declared {
        findings.warn("spec.type", "does not fit mainApplicationFile, whose ending decides how it is run");
    }
    if runner.is_some() && given(&spec.main_class).is_some_and(|class| Some(class) != runner) {
        findings.warn("spec.mainClass", "has no effect on a script");
    }
    if main_resource.is_none() && given(&spec.main_class).is_none() {
        findings.error("spec.mainApplicationFile", "is required; name the jar or script to run");
    }
    SparkVersion::check(given(&spec.spark_version), "spec.sparkVersion", findings);
    Submission {
        version: SparkVersion::new(given(&spec.spark_version).unwrap_or_default()),
        language,
        main_resource: main_resource.map(str::to_owned),
        main_class: runner.or(given(&spec.main_class)).map(str::to_owned),
        arguments: spec.arguments.clone().unwrap_or_default(),
        proxy_user: given(&spec.proxy_user).map(str::to_owned),
        network_policy: if context.settings.network_policy == Some(true) {
            NetworkPolicy::Always
        } else {
            NetworkPolicy::Never
        },
        loads_defaults: loads_defaults(spec, findings),
        identity: identity(context.object, attempt, submission_id),
        ..Submission::default()
    }
}

/// Whether the driver can be made to read a `spark-defaults.conf` in the job's own conf folder.
fn loads_defaults(spec: &Spec, findings: &mut Findings) -> bool {
    // An older Spark dies of the flag, so a version that cannot be read does not count as new.
    let version = SparkVersion::new(given(&spec.spark_version).unwrap_or("0.0"));
    let (is_wanted, is_able) =
        (given(&spec.spark_config_map).is_some(), version.is_known() && version.is_at_least(4, 0));
    if is_wanted && !is_able {
        let cause = "since a driver can be told to read one only from Spark 4.0 on";
        findings.warn(
            "spec.sparkConfigMap",
            format!("any spark-defaults.conf in it is ignored, {cause}; put those settings in sparkConf"),
        );
    }
    is_wanted && is_able
}

/// Names the attempt as Spark would, but with a hash where Spark uses a random number.
fn identity(object: &JobObject, attempt: i64, submission_id: &str) -> Identity {
    let digest = Sha256::digest(format!("{}/{attempt}/{submission_id}", object.uid()));
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, byte| number << 8 | u128::from(*byte));
    let (random, time) = digest.split_at(16);
    Identity::like_spark(object.name(), number(random), number(time) as u64 | 1 << 39)
}

pub fn settings(spec: &Spec, submission: &Submission, context: Context, findings: &mut Findings) -> Sourced {
    let mut settings = Sourced::new(context);
    settings.set("spark.kubernetes.container.image", given(&spec.image), "image");
    settings.set("spark.kubernetes.container.image.pullPolicy", given(&spec.image_pull_policy), "imagePullPolicy");
    settings.set_list("spark.kubernetes.container.image.pullSecrets", &spec.image_pull_secrets, "imagePullSecrets");
    settings.set("spark.kubernetes.pyspark.pythonVersion", given(&spec.python_version), "pythonVersion");
    settings.set("spark.kubernetes.memoryOverheadFactor", given(&spec.memory_overhead_factor), "memoryOverheadFactor");
    settings.take_spark_conf(&spec.spark_conf, context);
    settings.set_all("spark.hadoop.", &spec.hadoop_conf, "hadoopConf");
    settings.set_all("spark.kubernetes.node.selector.", &spec.node_selector, "nodeSelector");
    settings.take_dynamic_allocation(&spec.dynamic_allocation, findings);
    settings.force("spark.app.name", context.object.name());
    settings.force("spark.submit.deployMode", "cluster");
    settings.conf.set("spark.kubernetes.submission.waitAppCompletion", "false");
    settings.conf.set_if_missing(driver::POD_NAME_KEY, names::subdomain(&format!("{}-driver", context.object.name())));
    if let Some(deps) = &spec.deps {
        for (key, items, field) in [
            ("spark.jars", &deps.jars, "jars"),
            ("spark.files", &deps.files, "files"),
            ("spark.submit.pyFiles", &deps.py_files, "pyFiles"),
            ("spark.archives", &deps.archives, "archives"),
            ("spark.jars.packages", &deps.packages, "packages"),
            ("spark.jars.excludes", &deps.exclude_packages, "excludePackages"),
            ("spark.jars.repositories", &deps.repositories, "repositories"),
        ] {
            settings.set_list(key, items, &format!("deps.{field}"));
        }
    }
    let main_jar = submission.main_resource.as_deref().filter(|_| submission.language == Language::Jvm);
    settings.conf.add_to_list("spark.jars", main_jar.into_iter());
    settings
}

pub fn add_role(settings: &mut Sourced, name: &str, role: &Role, context: Context, submission_id: &str) {
    let (spark, kubernetes) = (format!("spark.{name}."), format!("spark.kubernetes.{name}."));
    let field = |field: &str| format!("{name}.{field}");
    settings.set(format!("{spark}cores"), role.cores, &field("cores"));
    for (key, value, own) in [
        (format!("{spark}memory"), &role.memory, "memory"),
        (format!("{spark}memoryOverhead"), &role.memory_overhead, "memoryOverhead"),
        (format!("{spark}extraJavaOptions"), &role.java_options, "javaOptions"),
        (format!("{kubernetes}container.image"), &role.image, "image"),
        (format!("{kubernetes}request.cores"), &role.core_request, "coreRequest"),
        (format!("{kubernetes}limit.cores"), &role.core_limit, "coreLimit"),
        (format!("spark.kubernetes.authenticate.{name}.serviceAccountName"), &role.service_account, "serviceAccount"),
    ] {
        settings.set(key, given(value), &field(own));
    }
    settings.conf.set_if_missing(format!("{spark}cores"), "1");
    settings.conf.set_if_missing(format!("{spark}memory"), "1g");

    settings.inherit_labels(name, context);
    settings.set_all(&format!("{kubernetes}label."), &role.labels, &field("labels"));
    settings.set_all(&format!("{kubernetes}annotation."), &role.annotations, &field("annotations"));
    let job = job_label_value(context.object.name());
    let ours =
        [(APP_LABEL, &*job), (SUBMISSION_LABEL, submission_id), (LAUNCHED_LABEL, "true"), (COMPLETE_LABEL, "true")];
    for (label, value) in ours.into_iter().chain(role.template.is_none().then_some((MUTATED_LABEL, "true"))) {
        settings.force(&format!("{kubernetes}label.{label}"), value);
    }
    add_environment(settings, name, role);
}

pub fn env_prefix(role: &str) -> &'static str {
    if role == "driver" { "spark.kubernetes.driverEnv." } else { "spark.executorEnv." }
}

fn add_environment(settings: &mut Sourced, name: &str, role: &Role) {
    settings.set_all(env_prefix(name), &role.env_vars, &format!("{name}.envVars"));
    for (variable, source) in role.env_secret_key_refs.iter().flatten() {
        let value = format!("{}:{}", given(&source.name).unwrap_or_default(), given(&source.key).unwrap_or_default());
        let field = format!("{name}.envSecretKeyRefs[{}]", quoted(variable));
        settings.set(format!("spark.kubernetes.{name}.secretKeyRef.{variable}"), Some(value), &field);
    }
    for (index, secret) in role.secrets.iter().flatten().enumerate() {
        let (path, field) = (given(&secret.path).unwrap_or_default(), format!("{name}.secrets[{index}]"));
        settings.set(
            format!("spark.kubernetes.{name}.secrets.{}", given(&secret.name).unwrap_or_default()),
            Some(path),
            &field,
        );
        let (variable, file) = match given(&secret.secret_type) {
            Some("GCPServiceAccount") => ("GOOGLE_APPLICATION_CREDENTIALS", "key.json"),
            Some("HadoopDelegationToken") => ("HADOOP_TOKEN_FILE_LOCATION", "hadoop.token"),
            _ => continue,
        };
        settings.set(
            format!("{}{variable}", env_prefix(name)),
            Some(format!("{}/{file}", path.trim_end_matches('/'))),
            &field,
        );
    }
}

pub fn add_driver(settings: &mut Sourced, driver: &Role, context: Context, findings: &mut Findings) {
    settings.set(driver::POD_NAME_KEY, given(&driver.pod_name), "driver.podName");
    settings.set("spark.kubernetes.driver.master", given(&driver.kubernetes_master), "driver.kubernetesMaster");
    if context.settings.kubeflow.strict_conf && given(&driver.kubernetes_master).is_some() {
        findings.error("spec.driver.kubernetesMaster", "is refused under --strict-spark-conf; leave it out");
    }
    settings.set_all("spark.kubernetes.driver.service.label.", &driver.service_labels, "driver.serviceLabels");
    settings.set_all(
        "spark.kubernetes.driver.service.annotation.",
        &driver.service_annotations,
        "driver.serviceAnnotations",
    );
}

pub fn add_executors(settings: &mut Sourced, executor: &Role) {
    settings.set("spark.executor.instances", executor.instances, "executor.instances");
    settings.set(
        "spark.kubernetes.executor.deleteOnTermination",
        executor.delete_on_termination,
        "executor.deleteOnTermination",
    );
    if !settings.conf.is_true("spark.dynamicAllocation.enabled") {
        settings.conf.set_if_missing("spark.executor.instances", "1");
    }
}
