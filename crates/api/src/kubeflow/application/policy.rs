//! Reads `restartPolicy`, `timeToLiveSeconds` and the executors' `memoryLimit` into the lifecycle's [`Policy`].

use firesteel_lifecycle::{Growth, Policy, RestartPolicy, RestartWhen, Retain, Timeouts};
use firesteel_objects::Findings;
use jiff::SignedDuration;
use serde_json::Value;

use super::memory_limit;
use super::spec::{self, Spec};
use crate::LaunchSettings;

const GROWTH: Growth = Growth { cap: SignedDuration::from_mins(5), calm_after: SignedDuration::from_mins(10) };

/// Reads the policy, and uses defaults for whatever is invalid. The next launch reports those errors.
pub fn read(spec: &Value, settings: &LaunchSettings) -> Policy {
    let given = &spec["restartPolicy"];
    let when = match given["type"].as_str() {
        Some("Always") => RestartWhen::Always,
        Some("OnFailure") => RestartWhen::OnFailure,
        _ => RestartWhen::Never,
    };
    let limit = |field: &str| (when != RestartWhen::Always).then(|| given[field].as_i64().unwrap_or(0));
    let interval = |field: &str| Some(SignedDuration::from_secs(given[field].as_i64().unwrap_or(5).max(1)));
    let time_to_live = spec["timeToLiveSeconds"].as_i64().map(|seconds| SignedDuration::from_secs(seconds.max(0)));
    Policy {
        restart: RestartPolicy {
            when,
            limit: i64::MAX,
            failure_limit: limit("onFailureRetries"),
            scheduling_failure_limit: limit("onSubmissionFailureRetries"),
            failure_backoff: interval("onFailureRetryInterval"),
            scheduling_failure_backoff: interval("onSubmissionFailureRetryInterval"),
            keeps_limits_apart: true,
            pauses_before_release: true,
            growth: Some(GROWTH),
            ..RestartPolicy::default()
        },
        timeouts: Timeouts {
            driver_start: settings.kubeflow.start_deadline,
            run: settings.run_deadline,
            ..Timeouts::default()
        },
        executor_memory_limit: memory_limit::of_executors(spec),
        retain: Retain::Driver,
        time_to_live: time_to_live.or(settings.kubeflow.time_to_live),
        holds_results: settings.driver_finalizer,
        is_silent_after_success: true,
        ignores_readiness: true,
        suspends_before_start: true,
        has_no_released_state: true,
        tracked_executors: settings.kubeflow.tracked_executors,
        ..Policy::default()
    }
}

/// Warns of the retry fields that have no effect.
pub fn check(spec: &Spec, findings: &mut Findings) {
    for (field, is_set) in
        [("failureRetries", spec.failure_retries.is_some()), ("retryInterval", spec.retry_interval.is_some())]
    {
        if is_set {
            findings.warn(format!("spec.{field}"), "has no effect; use restartPolicy");
        }
    }
    let Some(given) = &spec.restart_policy else { return };
    let when = given.r#type.unwrap_or(spec::RestartWhen::Never);
    let (is_counted, is_timed) = (when == spec::RestartWhen::OnFailure, when != spec::RestartWhen::Never);
    for (field, is_idle) in [
        ("onFailureRetries", given.on_failure_retries.is_some() && !is_counted),
        ("onSubmissionFailureRetries", given.on_submission_failure_retries.is_some() && !is_counted),
        ("onFailureRetryInterval", given.on_failure_retry_interval.is_some() && !is_timed),
        ("onSubmissionFailureRetryInterval", given.on_submission_failure_retry_interval.is_some() && !is_timed),
    ] {
        if is_idle {
            findings.warn(format!("spec.restartPolicy.{field}"), format!("has no effect while the type is {when:?}"));
        }
    }
}
