//! Translates an application to and from [`Portable`], the form that a conversion between APIs goes through.

use firesteel_lifecycle::{Application, RestartWhen};
use firesteel_objects::Findings;
use firesteel_objects::json::{as_object, text};
use firesteel_spark::Conf;
use firesteel_spark::driver::{Language, PYTHON_RUNNER, Submission};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::spec::{RoleSpec, Spec};
use super::{prepare, submission};
use crate::Context;
use crate::apache::common::spark_version;
use crate::common::read_spec;
use crate::convert::{Portable, fields};

const START_DEADLINE: &str = "the annotation firesteel.dev/start-deadline can take its place";
const NO_EXPOSURE: &str = "driverIngressOptions is the nearest";
/// The fields that Kubeflow's API lacks, each with a hint at its nearest equivalent.
const UNMATCHED: [(&str, &str); 8] = [
    ("driverServiceIngressList", NO_EXPOSURE),
    ("driverHttpRouteList", NO_EXPOSURE),
    ("driverGrpcRouteList", NO_EXPOSURE),
    ("applicationTolerations/applicationTimeoutConfig", START_DEADLINE),
    ("applicationTolerations/instanceConfig", "a job runs once its driver does"),
    ("applicationTolerations/resourceRetainPolicy", "the last driver is always kept"),
    ("applicationTolerations/resourceRetainDurationMillis", "the last driver is kept as long as the job"),
    ("applicationTolerations/restartConfig/restartCounterResetMillis", "the count of retries is never reset"),
];

pub fn read(context: Context, job: &Application, findings: &mut Findings) -> Option<Portable> {
    let mut spec: Spec = read_spec(context.object, findings)?;
    prepare::check(&mut spec, findings);
    let given: Value = serde_json::from_str(context.object.spec.as_ref()?.get()).ok()?;
    for (path, nearest) in UNMATCHED.into_iter().filter(|(path, _)| given.pointer(&format!("/{path}")).is_some()) {
        findings.warn(format!("spec.{}", path.replace('/', ".")), format!("is not carried over; {nearest}"));
    }
    let version = spark_version(spec.runtime_versions.as_ref());
    let mut conf =
        submission::with_version(spec.spark_conf.iter().flatten().map(|(key, value)| (&**key, &**value)), &version);
    let (language, main_resource) = submission::place_resources(&spec, &mut conf);
    let template = |role: &Option<RoleSpec>| Some(role.as_ref()?.pod_template_spec.clone()?.0);
    Some(Portable {
        config_maps: prepare::take_config_maps(&mut spec, findings).into_iter().map(|made| made.object).collect(),
        restart: job.policy.restart.clone(),
        time_to_live: job.policy.time_to_live,
        is_suspended: job.meta.is_suspended,
        submission: Submission {
            driver_template: template(&spec.driver_spec),
            executor_template: template(&spec.executor_spec),
            main_class: spec.main_class.filter(|_| language == Language::Jvm),
            arguments: spec.driver_args.unwrap_or_default(),
            proxy_user: spec.proxy_user,
            version,
            conf,
            language,
            main_resource,
            ..Submission::default()
        },
    })
}

pub fn write(portable: Portable, findings: &mut Findings) -> Value {
    let tolerations = fields(json!({
        "restartConfig": restart_config(&portable, findings),
        "ttlAfterStopMillis": portable.time_to_live.map(millis),
    }));
    let Submission { mut conf, language, main_resource, main_class, .. } = portable.submission;
    conf.remove_from_list("spark.jars", main_resource.as_deref());
    let (main_field, main_class) = match language {
        Language::Jvm => ("jars", main_class),
        // With the class named, the script is not also put on Python's path.
        Language::Python => ("pyFiles", Some(PYTHON_RUNNER.to_owned())),
        Language::R => ("sparkRFiles", None),
    };
    let role = |template: Option<Value>| template.map(|template| json!({"podTemplateSpec": template}));
    let config_maps = portable.config_maps.into_iter().map(|mut object| {
        let name = text(&object["metadata"]["name"]).to_owned();
        json!({"name": name, "data": as_object(&mut object).remove("data")})
    });
    json!({
        "runtimeVersions": {"sparkVersion": portable.submission.version.as_str()},
        "mainClass": main_class,
        main_field: main_resource,
        "driverArgs": portable.submission.arguments,
        "proxyUser": portable.submission.proxy_user,
        "sparkConf": settings(&conf),
        "driverSpec": role(portable.submission.driver_template),
        "executorSpec": role(portable.submission.executor_template),
        "configMapSpecs": Vec::from_iter(config_maps),
        "applicationTolerations": tolerations,
        "suspend": portable.is_suspended.then_some(true),
    })
}

fn settings(conf: &Conf) -> Value {
    conf.iter().collect()
}

fn millis(duration: SignedDuration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

fn restart_config(Portable { restart, .. }: &Portable, findings: &mut Findings) -> Option<Value> {
    let policy = Some(format!("{:?}", restart.when)).filter(|_| restart.when != RestartWhen::Never)?;
    findings.warn("spec.restartPolicy", "its pauses no longer grow, and failed submissions count as failures too");
    let limits = restart.failure_limit.zip(restart.scheduling_failure_limit);
    Some(fields(json!({
        "restartPolicy": policy,
        "maxRestartAttempts": limits.map_or(i32::MAX.into(), |(runs, submissions)| runs.saturating_add(submissions)),
        "maxRestartOnFailure": restart.failure_limit,
        "maxRestartOnSchedulingFailure": restart.scheduling_failure_limit,
        "restartBackoffMillis": restart.failure_backoff.map(millis),
        "restartBackoffMillisForSchedulingFailure":
            restart.scheduling_failure_backoff.filter(|own| Some(*own) != restart.failure_backoff).map(millis),
    })))
}
