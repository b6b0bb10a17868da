//! A driver that has ended and stays for a while must hold nothing that it no longer needs.

use jiff::SignedDuration;

use super::Planner;
use crate::effect::{Effect, Target};
use crate::job::Job;
use crate::record::Record;
use crate::workload::WorkloadChange;

/// Executors that run mostly stop with their driver, and one that ends by itself keeps its log.
const EXECUTOR_GRACE: SignedDuration = SignedDuration::from_secs(5);
const DELETIONS_AT_ONCE: usize = 64;

impl Planner<'_> {
    pub(super) fn keep(&mut self, job: &Job, record: &Record, driver: &Target) {
        self.release(driver);
        self.delete_executors(record, driver);
        let executors_hold_resources = self.pass.pods.executors.hold_resources;
        let workload = self.own_workload(job).filter(|own| own.covers_executors && own.admits());
        if let Some(workload) = workload.filter(|_| driver.has_lingering_sidecars && !executors_hold_resources)
            && self.confirm_all_pods()
        {
            self.change(workload, WorkloadChange::Reclaim);
        }
    }

    /// The garbage collector would delete them only with the driver.
    fn delete_executors(&mut self, record: &Record, driver: &Target) {
        let mut doomed = self.pass.pods.executors.left_behind.clone();
        doomed.retain(|executor| executor.driver_uid == driver.uid);
        let ended = record.outcome().unwrap_or(&record.current).at;
        if doomed.iter().any(|executor| executor.is_running) && !self.has_elapsed(ended, EXECUTOR_GRACE) {
            doomed.retain(|executor| !executor.is_running);
        }
        doomed.truncate(DELETIONS_AT_ONCE);
        if !doomed.is_empty() {
            self.add(Effect::DeleteExecutors(doomed));
        }
    }
}
