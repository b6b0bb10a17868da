//! A driver that has ended and stays for a while must hold nothing that it no longer needs.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::application::Application;
use crate::driver::Driver;
use crate::effect::PodsEffect;
use crate::plan::Planner;
use crate::record::Record;
use crate::workload::WorkloadChange;

/// Running executors get this long to stop with their driver, as most do. An executor that ends by itself keeps its
/// log.
const EXECUTOR_GRACE: SignedDuration = SignedDuration::from_secs(5);
const DELETIONS_AT_ONCE: usize = 64;

impl Planner<'_> {
    pub(super) fn keep(&mut self, job: &Application, record: &Record, driver: &Arc<Driver>) {
        self.release_when_archived(job, driver);
        self.delete_executors_when_due(record, driver);
        let executors_hold_resources = self.view.pods.executors.hold_resources;
        let workload = self.own_workload(&job.meta).filter(|own| own.covers_executors && own.admits());
        match workload.filter(|_| driver.has_lingering_sidecars && !executors_hold_resources) {
            Some(workload) if self.view.all_pods_are_confirmed() => {
                self.change_workload(workload, WorkloadChange::Reclaim)
            }
            Some(_) => self.look_up_all_pods(),
            None => {}
        }
    }

    /// Deletes the executors that an ended driver left behind. The garbage collector would wait for the driver to go.
    fn delete_executors_when_due(&mut self, record: &Record, driver: &Arc<Driver>) {
        let mut doomed = self.view.pods.executors.left_behind.clone();
        doomed.retain(|executor| executor.driver_uid == driver.uid);
        let ended = record.outcome().unwrap_or(&record.current).at;
        if doomed.iter().any(|executor| executor.is_running) {
            let grace_is_over = self.elapsed_or_set_timer(ended, EXECUTOR_GRACE);
            doomed.retain(|executor| grace_is_over || !executor.is_running);
        }
        doomed.truncate(DELETIONS_AT_ONCE);
        if !doomed.is_empty() {
            self.add(PodsEffect::DeleteExecutors(doomed));
        }
    }
}
