//! Checks the pods that a job will have, and reports each fault by the field that the user wrote.

pub(crate) mod advice;
mod hidden_files;
mod plan;
mod sizes;
mod source;
mod spark_pods;
mod unseen;

use std::collections::HashSet;

use firesteel_objects::{Finding, Findings, Severity};

use crate::memory_retry::JobMemory;
use crate::profile::{Count, Profile, Size};
pub use plan::PlannedPod;
pub(crate) use sizes::Measured;
pub(crate) use source::Source;
pub(crate) use spark_pods::{Described, SparkPods};

/// What preparing a job yields besides its objects. The operator has no use for it, and `validate` has.
#[derive(Default)]
pub struct Review {
    /// A pod that lacks what a webhook could add, such as a volume, is an error and not only a warning.
    pub assumes_no_webhooks: bool,
    /// The pods that were checked are added here, unless this is `None`.
    pub pods: Option<Vec<PlannedPod<'static>>>,
    /// Warnings about a job that may well run. They would be noise as events on every run.
    pub advice: Findings,
    /// Among the errors is one of a maximum of the job's profile.
    pub is_over_maximum: bool,
    /// The memory of an application's pods, if its spec could be read that far.
    pub memory: Option<JobMemory>,
}

impl Review {
    /// Holds a job's lead, and its executors or workers, against the profile's maxima.
    pub(crate) fn check_maxima(
        &mut self,
        profile: &Profile,
        lead: &Measured,
        members: Option<(&Measured, Count)>,
        findings: &mut Findings,
    ) {
        let of_lead: &dyn Fn(&str) -> Size = &|resource| lead.size(resource);
        self.is_over_maximum |= match members {
            Some((member, count)) => {
                let of_member: &dyn Fn(&str) -> Size = &|resource| member.size(resource);
                profile.judge((lead.plan.role, of_lead), Some(((member.plan.role, of_member), count)), findings)
            }
            None => profile.judge((lead.plan.role, of_lead), None, findings),
        };
    }

    pub(crate) fn check(&mut self, pod: PlannedPod, findings: &mut Findings) {
        // A value that has been refused already would be reported again, or cause faults that are not the user's.
        let refused = HashSet::<String>::from_iter(findings.errors().map(|finding| finding.field.clone()));
        let if_incomplete = if self.assumes_no_webhooks { Severity::Error } else { Severity::Warning };
        for Finding { severity, field, message } in pod.faults(if_incomplete) {
            if !refused.contains(&field) && (refused.is_empty() || field != pod.field) {
                findings.add(Finding { severity, field, message });
            }
        }
        if let Some(pods) = &mut self.pods {
            pods.push(pod.detached());
        }
    }
}

/// The field of a schedule that holds this field of its runs.
pub(crate) fn in_template(field: &str) -> String {
    field.strip_prefix("spec").map_or(field.to_owned(), |rest| format!("spec.template{rest}"))
}
