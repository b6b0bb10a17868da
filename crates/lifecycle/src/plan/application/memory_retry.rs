//! Decides, before anything of a failed attempt is let go, whether the next one gets more memory.

use std::sync::Arc;

use firesteel_objects::text::one_line;
use jiff::SignedDuration;

use crate::application::Application;
use crate::driver::Driver;
use crate::effect::Effect;
use crate::memory_retry::{Ceiling, MemorySetting, MemoryVerdict};
use crate::plan::Planner;
use crate::record::{MESSAGE_LIMIT, Record};
use crate::words;

/// The longest that the verdict waits for the driver's log. A retry may hang on that, so it outlasts a slow read.
pub const VERDICT_WAIT: SignedDuration = SignedDuration::from_secs(30);

impl Planner<'_> {
    /// Adds the verdict to the outcome, so that neither a restart of the operator nor a late log can change it.
    pub(super) fn judge_memory(&mut self, job: &Application, mut record: Record, driver: Option<&Arc<Driver>>) {
        // A driver that the cache lacks may still have its log.
        if driver.is_none() && !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        if !self.diagnosed_or_set_timer(job, &record, driver, VERDICT_WAIT) {
            return;
        }
        let is_spent = record.attempt.memory.retries >= job.policy.restart.memory.budget;
        let Some(outcome) = record.outcome_mut() else { return };
        let verdict = match (MemorySetting::that_ran_out(outcome), self.view.more_memory) {
            (None, _) => MemoryVerdict::default(),
            (Some(setting), None) => return self.add(Effect::SizeRetry(setting)),
            (_, Some(sized)) if is_spent && sized.next.is_some() => {
                MemoryVerdict { next: None, denied: sized.next, ceiling: Some(Ceiling::Retries), ..sized }
            }
            (_, Some(sized)) => sized,
        };
        if let Some(message) = words::with_memory_verdict(&outcome.message, &verdict) {
            outcome.message = one_line(&message, MESSAGE_LIMIT);
        }
        (outcome.memory_verdict, outcome.is_inferred) = (Some(Box::new(verdict)), false);
        self.store(record);
    }
}
