//! The runs that decide a schedule's status, whether the cluster or only the archive has them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use firesteel_insight::{Kind, Overview, failed_in_a_row, without_outdated_failures};
use jiff::Timestamp;

use super::{JobCache, JobId};

/// A run that decides whether its schedule is failing, and that only an archive may still have.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LastRun {
    pub namespace: String,
    /// The schedule's label value.
    pub schedule: String,
    /// The schedule's status names only the run that it started last.
    pub name: Option<String>,
    /// The run had not ended before this time.
    pub since: Timestamp,
}

/// A row says how many runs have failed in a row, as far as these many archived ones can tell.
const PAST_RUNS_KEPT: usize = 20;

impl JobCache {
    /// Of each schedule's last run and its last one to fail, those that are neither in the cluster nor known already.
    pub fn missing_last_runs(&self) -> Vec<LastRun> {
        let mut missing = Vec::new();
        for (id, schedule) in self.jobs.iter().filter_map(|(id, job)| Some((id, job.schedule()?))) {
            let (status, runs) = (&schedule.status, self.runs_of(id));
            let run = |name, since| LastRun { namespace: id.0.clone(), schedule: id.1.clone(), name, since };
            let last = status.last_run_name.clone().filter(|name| runs.iter().all(|run| run.name != *name));
            missing.extend(last.zip(status.last_run).map(|(name, started)| run(Some(name), started)));
            let failure = status.last_failure.filter(|failed| Some(*failed) > status.last_success);
            missing.extend(failure.filter(|_| failed_in_a_row(&runs).is_empty()).map(|failed| run(None, failed)));
        }
        missing
    }

    pub(super) fn runs_of(&self, schedule: &JobId) -> Vec<Overview> {
        let live = Vec::from_iter(self.runs.get(schedule).into_iter().flatten().filter_map(|run| self.overview(run)));
        let is_gone = |run: &&Overview| live.iter().all(|it| it.uid != run.uid);
        let past = Vec::from_iter(self.past_runs.get(schedule).into_iter().flatten().filter(is_gone).cloned());
        let success = self.jobs.get(schedule).and_then(|job| job.schedule()?.status.last_success);
        without_outdated_failures([live, past].concat(), success)
    }

    /// Lets those of these archived jobs that are runs count for their schedules, and returns those schedules.
    pub fn add_past_runs(&mut self, archived: &[Overview]) -> BTreeSet<JobId> {
        let mut changed = BTreeSet::new();
        for run in archived {
            let Some(label) = run.labels.get(Kind::Schedule.api().job_label) else { continue };
            let id = (run.namespace.clone(), label.clone(), Kind::Schedule);
            if self.jobs.get(&id).is_some_and(|schedule| schedule.meta().created <= run.created) {
                let runs = self.past_runs.entry(id.clone()).or_default();
                runs.retain(|known| known.uid != run.uid);
                runs.push(run.clone());
                runs.sort_by_key(|run| Reverse(run.tick.unwrap_or(run.created)));
                runs.truncate(PAST_RUNS_KEPT);
                changed.insert(id);
            }
        }
        changed
    }
}
