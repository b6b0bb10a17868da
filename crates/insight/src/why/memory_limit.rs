//! Explains what keeps executors from their `memoryLimit`, and what that field means for a pod that was killed.

use firesteel_lifecycle::{LostExecutor, Reason, Symptom};

use super::clues::Role;
use super::settings::Setting;
use super::{Explainer, Explanation, WhyCause};

impl Explainer<'_> {
    pub(super) fn limit_not_raised(&self) -> Option<Explanation> {
        let note = self.details.job.note().filter(|note| note.reason == Reason::MemoryLimit)?;
        let [limit, overhead, cores] =
            [Setting::Limit, Setting::Overhead, Setting::Cores].map(|setting| self.name(setting(Role::Executor)));
        let reserve = format!("raise {overhead}, which also reserves that memory");
        let remedy = match note.symptom {
            Some(Symptom::Forbidden) => {
                "Let the operator's account patch pods/resize, as the chart does. It tries again by itself.".to_owned()
            }
            Some(Symptom::Quota) => {
                format!("Raise limits.memory in the ResourceQuota, let other jobs end, or lower {limit}.")
            }
            Some(Symptom::Policy) => format!("Change {limit} to meet the rule in the evidence."),
            Some(Symptom::Guaranteed) => format!("Remove the executors' CPU limit, or set {cores} below it."),
            Some(Symptom::NoResize) => format!("Use Kubernetes 1.33 or later, or {reserve}."),
            _ => format!("Remove the cause in the evidence, or {reserve}."),
        };
        let summary = format!("Executors run with a lower memory limit than {limit} asks for.");
        let explanation = Explanation::new(WhyCause::MemoryLimit, summary);
        Some(explanation.shown_by([format!("status: {}", note.text)]).remedy(remedy))
    }

    /// The remedy for a pod that passed its limit, if the spec has a `memoryLimit` for it.
    pub(super) fn remedy_under_limit(&self, role: Role, killed: Option<&LostExecutor>) -> Option<String> {
        self.details.manifest().memory_limit(&role.to_string())?;
        let (limit, overhead) = (self.name(Setting::Limit(role)), self.name(Setting::Overhead(role)));
        let wanted = self.details.job.object.job.application()?.policy.executor_memory_limit.map(|bytes| bytes >> 20);
        let had = killed.and_then(|executor| executor.memory_limit_mib).map(u64::from);
        Some(match had.zip(wanted) {
            Some((had, wanted)) if had < wanted => format!(
                "It did not have the limit of {limit}. The job's Warning MemoryLimitNotRaised says why, unless it died \
                 in its first seconds. Remove that cause, or raise {overhead}."
            ),
            _ => format!("Raise {limit}."),
        })
    }
}
