//! Fits the fields that this API lays over Spark's settings to the job's profile.

use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, as_object};
use serde_json::Value;

use super::draft::{Checked, Draft, default_container};
use super::spec::Role;
use crate::kubeflow::conf::given;
use crate::profile::{Profile, Spot, Template};

/// Takes out of the spec what would undo an enforced setting.
pub fn clear_fields(profile: &Profile, checked: &mut Checked, findings: &mut Findings) {
    for (name, role) in [("driver", &mut checked.driver), ("executor", &mut checked.executor)] {
        for (spot, key, value) in profile.enforced_spots(name) {
            let mut overridden = clear_role(role, spot, value).map(|field| format!("spec.{name}.{field}"));
            if spot == Spot::Scheduler && take_unless(&mut checked.spec.batch_scheduler, value) {
                overridden = Some("spec.batchScheduler".to_owned());
            }
            overridden.iter().for_each(|field| profile.warn_of_override(field, key, findings));
        }
    }
}

/// Returns the field that said otherwise than `value`, if one did.
fn clear_role(role: &mut Role, spot: Spot, value: &str) -> Option<String> {
    match spot {
        Spot::NodeSelector(label) => {
            let own = role.node_selector.as_mut()?.remove(label)?;
            (own != value).then(|| format!("nodeSelector[{}]", quoted(label)))
        }
        Spot::Variable(name) => {
            let own = role.env.as_mut()?.extract_if(.., |variable| variable.0["name"] == name).last()?;
            (own.0["value"] != value).then(|| format!("env[{}]", quoted(name)))
        }
        Spot::Scheduler => take_unless(&mut role.scheduler_name, value).then(|| "schedulerName".to_owned()),
        // The other fields become settings.
        _ => None,
    }
}

fn take_unless(field: &mut Option<String>, value: &str) -> bool {
    given(field).is_some_and(|own| own != value) && field.take().is_some()
}

/// Settles the settings between the profile, the spec's fields and its templates.
pub fn settle(profile: &Profile, checked: &Checked, draft: &mut Draft, findings: &mut Findings) {
    let settings = &mut draft.settings;
    settings.settle(profile, findings);
    for role in ["driver", "executor"] {
        if let Some((field, pod)) = checked.given_template(role) {
            let template = Template { role, field: &field, pod: &pod, container: &default_container(role) };
            profile.yield_to(&template, &mut settings.conf, &mut settings.fields);
            profile.warn_of_template(&template, findings);
        }
    }
    // The operator does not read a ConfigMap, and Spark reads its spark-defaults.conf under all other settings.
    let (field, title, way_out) = ("spec.sparkConfigMap", profile.title(), "put those settings in sparkConf");
    if draft.submission.loads_defaults && profile.must_see_all_conf() {
        draft.submission.loads_defaults = false;
        findings.warn(
            field,
            format!("any spark-defaults.conf in it is ignored, since {title} could not check it; {way_out}"),
        );
    } else if draft.submission.loads_defaults && profile.defaults.iter().next().is_some() {
        findings.warn(field, format!("any spark-defaults.conf in it loses to the defaults of {title}; {way_out}"));
    }
}

/// Puts an enforced `allowPrivilegeEscalation` back into Spark's container, since `driver.securityContext` replaces all
/// that Spark's rules gave it.
pub fn restore_escalation(profile: &Profile, driver: &Role, container: &mut Value, findings: &mut Findings) {
    const NAME: &str = "allowPrivilegeEscalation";
    let keys = ["driver.", ""].map(|role| format!("spark.kubernetes.{role}securityContext.{NAME}"));
    let Some(key) = keys.iter().find(|key| profile.enforced.contains(key)) else { return };
    let is_allowed = profile.enforced.is_true(key);
    if driver.security_context.as_ref().is_some_and(|own| own.0[NAME] == !is_allowed) {
        profile.warn_of_override(&format!("spec.driver.securityContext.{NAME}"), key, findings);
    }
    json::extend(as_object(container), "securityContext", [(NAME, is_allowed)]);
}
