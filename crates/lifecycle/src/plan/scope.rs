//! A job that is not this installation's to serve. It is neither started nor stopped.

use super::Planner;
use crate::meta::Meta;
use crate::workload::WorkloadChange;

impl Planner<'_> {
    /// Takes our own finalizers off, and leaves those of whoever serves the job now.
    pub(super) fn leave_alone(&mut self, job: &Meta, instance: &str) {
        let was_served = self.view.memory.was_served;
        let is_ours = |holder: &Option<String>| holder.as_ref().map_or(was_served, |holder| holder == instance);
        for driver in self.own_drivers(job) {
            if is_ours(&driver.instance) || job.deletion.is_some() {
                self.release(driver);
            }
        }
        if let Some(workload) = self.own_workload(job).filter(|own| own.is_protected && is_ours(&own.instance)) {
            self.change_workload(workload, WorkloadChange::Unprotect);
        }
    }
}
