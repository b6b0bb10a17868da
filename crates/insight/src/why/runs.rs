//! Explains a schedule by its runs.

use super::{Explainer, Explanation, WhyCause, explain};
use crate::overview::{failed_in_a_row, runs_failed};

impl Explainer<'_> {
    /// That the latest runs have failed, followed by why the last of them did.
    pub(super) fn failed_runs(&self) -> Vec<Explanation> {
        let runs = &self.details.runs;
        let failed = failed_in_a_row(&runs.all);
        if failed.is_empty() {
            return Vec::new();
        }
        let evidence = failed.iter().map(|run| format!("run {}: {}", run.name, run.message));
        let remedy =
            format!("Fix the cause in spec.template. To try it at once, run {}.", self.details.command("trigger"));
        let explanation =
            Explanation::new(WhyCause::RunsFailed, runs_failed(&failed)).shown_by(evidence).remedy(remedy);
        let causes = runs.last_failure.iter().flat_map(|run| explain(run, run.overview().status));
        [explanation].into_iter().chain(causes).collect()
    }
}
