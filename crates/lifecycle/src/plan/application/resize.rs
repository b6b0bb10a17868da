//! Gives a running job's executors their memory limit.

use std::sync::Arc;

use crate::application::Application;
use crate::driver::Driver;
use crate::effect::Effect;
use crate::note::{Note, Reason};
use crate::plan::{Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::record::Record;
use crate::resize::{ExecutorSize, Resize, ResizeObstacle};
use crate::words;

/// A result waits for at most this many requests.
const RESIZES_AT_ONCE: usize = 32;

impl<'a> Planner<'a> {
    /// Asks once for each executor. Those that were refused for a cause that may pass take turns at one more request.
    pub(super) fn resize_executors(&mut self, job: &Application, driver: &Driver) {
        let Some(limit) = job.policy.executor_memory_limit.filter(|_| !driver.is_ending()) else { return };
        let misses = self.view.memory.missed_resizes.as_deref();
        let (mut new, mut refused) = (Vec::new(), Vec::new());
        for executor in self.executors_of(driver).filter(|one| one.limit < limit && !one.is_guaranteed()) {
            match misses.and_then(|misses| misses.of(executor)) {
                None => new.push(executor),
                Some(missed) if missed.obstacle().is_some_and(ResizeObstacle::may_pass) => {
                    refused.push((missed.at, executor));
                }
                Some(_) => {}
            }
        }
        let is_retry = new.is_empty();
        if is_retry {
            let Some(misses) = misses.filter(|_| !refused.is_empty()) else { return };
            let pause = misses.latest_refusal.duration_since(misses.first);
            if !self.elapsed_or_set_timer(misses.latest_refusal, pause.clamp(ROUTINE_WAIT, REFUSAL_RETRY)) {
                return;
            }
            refused.sort_by_key(|(at, _)| *at);
        }
        let due = if is_retry { refused.into_iter().map(|(_, executor)| executor).collect() } else { new };
        let executors = due.into_iter().take(RESIZES_AT_ONCE).cloned().collect();
        self.add(Effect::Resize(Resize { executors, limit, is_retry }));
    }

    /// Says why some executor lacks its limit, if one does for a known cause.
    pub(super) fn memory_limit_note(&self, job: &Application, record: &Record, driver: &Driver) -> Option<Note> {
        let (limit, misses) = (job.policy.executor_memory_limit?, self.view.memory.missed_resizes.as_deref());
        let obstacles = Vec::from_iter(self.executors_of(driver).filter_map(|executor| {
            let lacks = executor.limit < limit;
            match &executor.obstacle {
                // The kubelet's report is of a resize that the API server has accepted.
                Some(obstacle) if lacks == executor.is_guaranteed() => Some(obstacle),
                _ => misses.filter(|_| lacks)?.of(executor)?.obstacle(),
            }
        }));
        // A report names one pod and quotes figures that move, so a stored note stays for as long as its cause does.
        let stored = record.note.as_ref().filter(|note| note.reason == Reason::MemoryLimit);
        let still_true = stored.filter(|note| obstacles.iter().any(|one| Some(one.symptom) == note.symptom));
        still_true.cloned().or_else(|| Some(words::limit_not_raised(limit, obstacles.first()?)))
    }

    /// Labels alone do not make a pod the job's to change.
    fn executors_of(&self, driver: &Driver) -> impl Iterator<Item = &'a Arc<ExecutorSize>> {
        let sizes = self.view.pods.executors.sizes.iter();
        sizes.filter(|(owner, _)| **owner == driver.uid).map(|(_, executor)| executor)
    }
}
