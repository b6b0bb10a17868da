//! Fits an application's pod templates to its profile.

use firesteel_lifecycle::AppliedProfile;
use firesteel_objects::Findings;
use firesteel_spark::Conf;
use firesteel_spark::driver::{DRIVER_TEMPLATE_KEY, EXECUTOR_TEMPLATE_KEY, Submission, executors};

use super::prepare::given_template;
use super::spec::Spec;
use crate::profile::{Profile, Template};
use crate::setting_fields::SettingFields;

pub fn settle_templates(
    profile: &Profile,
    spec: &Spec,
    submission: &mut Submission,
    fields: &mut SettingFields,
    findings: &mut Findings,
) {
    for (role, given) in [
        ("driver", (&spec.driver_spec, "spec.driverSpec", DRIVER_TEMPLATE_KEY)),
        ("executor", (&spec.executor_spec, "spec.executorSpec", EXECUTOR_TEMPLATE_KEY)),
    ] {
        let Some((field, mut pod)) = given_template(given, submission, fields) else { continue };
        let container = submission.conf.get(&format!("spark.kubernetes.{role}.podTemplateContainerName"));
        let container = container.unwrap_or_default().to_owned();
        let template = Template { role, field: &field, pod: &pod, container: &container };
        profile.yield_to(&template, &mut submission.conf, fields);
        profile.warn_of_template(&template, findings);
        if profile.drop_account(role, &mut pod) {
            *if role == "driver" { &mut submission.driver_template } else { &mut submission.executor_template } =
                Some(pod);
        }
    }
}

/// The state of a running job depends on whether it has dynamic allocation, which its spec alone may no longer tell.
pub fn applied(profile: &Profile, conf: &Conf) -> AppliedProfile {
    let switches = ["spark.dynamicAllocation.enabled", "spark.streaming.dynamicAllocation.enabled"];
    let has_a_say = switches.iter().any(|key| profile.sets(key));
    AppliedProfile { dynamic: has_a_say.then(|| executors::are_dynamic(conf)), ..profile.applied() }
}
