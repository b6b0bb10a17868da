//! Plans for an application, by the phase that its attempt is in.

mod adoption;
mod follow;
mod history;
mod kept;
mod kill;
mod launch;
mod memory_retry;
mod ownership;
mod resize;
mod stopping;
mod teardown;

use super::Planner;
use crate::application::Application;
use crate::state::Phase;
pub use history::{ARCHIVE_WAIT, LOG_WAIT};
use kill::is_to_be_killed;
pub use memory_retry::VERDICT_WAIT;

impl Planner<'_> {
    pub(super) fn plan_application(&mut self, job: &Application) {
        let record = job.record_or_new(self.now);
        if job.record_was_trimmed {
            self.store(record.clone());
        }
        if let Some(driver) = self.adoptable_driver(job, &record) {
            return self.adopt(job, record, driver);
        }
        if self.has_new_revision(job, &record) {
            return self.follow_edit(job, record);
        }
        let driver = self.accounted_driver(job, &record);
        self.complete_claim(job, &record, driver);
        self.diagnose(job, &record, driver);
        match record.state().phase() {
            _ if is_to_be_killed(job, &record, driver) => self.kill(job, record),
            Phase::Initial => self.launch(job, record, driver),
            Phase::Starting | Phase::Running => self.follow(job, record, driver),
            Phase::Suspended => self.stop_driver(job, record, driver),
            Phase::Stopping if job.awaits_memory_verdict() => self.judge_memory(job, record, driver),
            Phase::Stopping => self.conclude(job, record, driver),
            Phase::Retained => self.retain(job, record, driver),
            Phase::Released => self.expire(job, &record),
        }
        self.follow_archiving(job, driver);
        self.remove_strays(job, driver);
    }
}
