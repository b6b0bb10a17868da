//! Reads `applicationTolerations` into the lifecycle's [`Policy`].

use std::sync::Arc;

use firesteel_lifecycle::{AppliedProfile, Policy, RestartPolicy, RestartWhen, Retain, Thresholds, Timeouts};
use firesteel_objects::{Findings, shape};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::spec::{self, InstanceConfig, RestartConfig, TimeoutConfig, Tolerations};
use crate::profile::apply_default_annotations;
use crate::{LaunchSettings, annotations};

const FIELD: &str = "spec.applicationTolerations";

/// The few fields of a spec that are read on every change. The others are read once for each attempt.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LiveSpec {
    application_tolerations: Value,
    deployment_mode: Value,
    spark_conf: LiveConf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LiveConf {
    #[serde(rename = "spark.dynamicAllocation.enabled")]
    dynamic_allocation: Value,
    #[serde(rename = "spark.streaming.dynamicAllocation.enabled")]
    streaming_allocation: Value,
}

/// Reads the policy, and uses defaults for whatever is invalid. The next launch reports those errors.
pub fn read_live(
    spec: Option<&RawValue>,
    annotations: &[(String, String)],
    profile: Option<&Arc<AppliedProfile>>,
    settings: &LaunchSettings,
) -> Policy {
    let mut spec: LiveSpec = spec.and_then(|spec| serde_json::from_str(spec.get()).ok()).unwrap_or_default();
    let ignored = &mut Findings::default();
    let tolerations = shape::read::<Option<Tolerations>>(&mut spec.application_tolerations, FIELD, ignored);
    let is_on = |own: &Value, key| match own.as_str() {
        Some(own) => own.trim().eq_ignore_ascii_case("true"),
        None => settings.site.defaults.is_true(key),
    };
    let is_dynamic = is_on(&spec.spark_conf.dynamic_allocation, "spark.dynamicAllocation.enabled")
        || is_on(&spec.spark_conf.streaming_allocation, "spark.streaming.dynamicAllocation.enabled");
    let is_dynamic = profile.and_then(|profile| profile.dynamic).unwrap_or(is_dynamic);
    let tolerations = tolerations.flatten().unwrap_or_default();
    let timeouts = tolerations.application_timeout_config.as_ref();
    let has_start_timeout = timeouts.is_some_and(|given| given.driver_start_timeout_millis.is_some());
    let mut policy = read(tolerations, is_dynamic, ignored);
    (policy.timeouts.run, policy.holds_results) = (settings.run_deadline, settings.driver_finalizer);
    // The job's field says the same as the annotation for the start deadline, so it too wins over a default.
    let own_start = policy.timeouts.driver_start;
    apply_default_annotations(profile, &mut policy);
    if has_start_timeout {
        policy.timeouts.driver_start = own_start;
    }
    annotations::apply(annotations, &mut policy, ignored);
    if spec.deployment_mode == "ClientMode" {
        policy.restart.when = RestartWhen::Never;
    }
    policy
}

/// Reports the errors and warnings that [`read_live`] ignores.
pub fn check(tolerations: Tolerations, annotations: &[(String, String)], findings: &mut Findings) {
    let mut policy = read(tolerations, false, findings);
    annotations::apply(annotations, &mut policy, findings);
}

fn read(tolerations: Tolerations, is_dynamic: bool, findings: &mut Findings) -> Policy {
    let timeouts = tolerations.application_timeout_config.unwrap_or_default();
    let policy = Policy {
        restart: restart(&tolerations.restart_config.unwrap_or_default()),
        timeouts: start_timeouts(&timeouts),
        executors: thresholds(&tolerations.instance_config.unwrap_or_default(), is_dynamic, findings),
        retain: match tolerations.resource_retain_policy {
            None | Some(spec::RetainPolicy::Never) => Retain::Never,
            Some(spec::RetainPolicy::OnFailure) => Retain::OnFailure,
            Some(spec::RetainPolicy::Always) => Retain::Always,
        },
        retain_for: unless_negative(tolerations.resource_retain_duration_millis),
        time_to_live: unless_negative(tolerations.ttl_after_stop_millis),
        force_after: unless_negative(timeouts.force_termination_grace_period_millis),
        ..Policy::default()
    };
    if policy.retain != Retain::Never && policy.restart.when != RestartWhen::Never {
        findings.warn(format!("{FIELD}.resourceRetainPolicy"), "has no effect unless restartPolicy is Never");
    }
    if timeouts.termination_requeue_period_millis.is_some() {
        let field = format!("{FIELD}.applicationTimeoutConfig.terminationRequeuePeriodMillis");
        findings.warn(field, "has no effect, since a driver's end is noticed at once");
    }
    policy
}

fn unless_negative(millis: Option<i64>) -> Option<SignedDuration> {
    millis.filter(|millis| *millis >= 0).map(SignedDuration::from_millis)
}

fn restart(config: &RestartConfig) -> RestartPolicy {
    let pause = |millis: i64| SignedDuration::from_millis(millis.max(0));
    RestartPolicy {
        when: match config.restart_policy {
            None | Some(spec::RestartPolicy::Never) => RestartWhen::Never,
            Some(spec::RestartPolicy::Always) => RestartWhen::Always,
            Some(spec::RestartPolicy::OnFailure) => RestartWhen::OnFailure,
            Some(spec::RestartPolicy::OnInfrastructureFailure) => RestartWhen::OnInfrastructureFailure,
        },
        limit: config.max_restart_attempts.unwrap_or(3),
        failure_limit: config.max_restart_on_failure,
        scheduling_failure_limit: config.max_restart_on_scheduling_failure,
        backoff: pause(config.restart_backoff_millis.unwrap_or(30_000)),
        failure_backoff: config.restart_backoff_millis_for_failure.map(pause),
        scheduling_failure_backoff: config.restart_backoff_millis_for_scheduling_failure.map(pause),
        reset_after: unless_negative(config.restart_counter_reset_millis),
        ..RestartPolicy::default()
    }
}

fn start_timeouts(config: &TimeoutConfig) -> Timeouts {
    let limit = |millis: Option<i64>| {
        Some(millis.unwrap_or(300_000)).filter(|millis| *millis > 0).map(SignedDuration::from_millis)
    };
    Timeouts {
        driver_start: limit(config.driver_start_timeout_millis),
        driver_ready: limit(config.driver_ready_timeout_millis),
        executor_start: limit(config.executor_start_timeout_millis),
        run: None,
    }
}

fn thresholds(config: &InstanceConfig, is_dynamic: bool, findings: &mut Findings) -> Thresholds {
    let count = |given: Option<i64>| u32::try_from(given.unwrap_or(0).max(0)).unwrap_or(u32::MAX);
    let (initial, minimum, maximum) =
        (count(config.init_executors), count(config.min_executors), count(config.max_executors));
    for (name, value) in [("minExecutors", minimum), ("maxExecutors", maximum)] {
        if initial == 0 && value > 0 {
            findings.warn(format!("{FIELD}.instanceConfig.{name}"), "has no effect unless initExecutors is above zero");
        }
    }
    Thresholds { initial, minimum, full: if is_dynamic { 0 } else { maximum } }
}
