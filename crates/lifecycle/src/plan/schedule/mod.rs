//! Starts one run for each tick of a schedule, and deletes old runs beyond the history limits.

mod tick;

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::effect::{Effect, JobEffect, Notice, PodsEffect};
use crate::note::{Note, Reason};
use crate::part::Part;
use crate::schedule::{ConcurrencyPolicy, Run, Schedule, ScheduleStatus};
use crate::words;

/// The most runs that each list in the status names. This keeps the status small, however many runs are kept.
const NAMES_LISTED: usize = 200;
const RUN_WAITING: Option<Notice> = Some(Notice::Warning("RunWaiting"));

impl<'a> Planner<'a> {
    pub(super) fn plan_schedule(&mut self, schedule: &Schedule) {
        if schedule.meta.is_suspended {
            self.plan.note = None;
            return;
        }
        let mut status = ScheduleStatus { is_valid: Some(schedule.cron.is_ok()), ..schedule.status.clone() };
        let mut notice = None;
        let cron = schedule.cron.as_ref();
        if let Err(problem) = cron {
            (status.next_run, status.note) = (None, Some(Note::new(Reason::InvalidSpec, None, problem)));
            (notice, self.plan.note) = (Some(Notice::Warning("FailedValidation")), None);
        }
        if let Ok(cron) = cron {
            status.note.take_if(|_| schedule.status.is_valid != Some(true));
            notice = self.record_start(schedule, cron, &mut status);
            // A new schedule's first tick may have passed while the operator was down.
            let is_new = schedule.status.is_valid.is_none() && schedule.meta.generation == 1;
            let stored = status.next_run.or_else(|| cron.next_after(schedule.meta.created).filter(|_| is_new));
            status.next_run = cron.due(stored, status.last_run.unwrap_or(schedule.meta.created), self.now);
        }
        // A refused create made no run, and the history that would prove so may not last until the next try.
        status.starting.take_if(|starting| Some(starting.tick) != status.next_run || self.view.refusal.is_some());
        if status.note.as_ref().is_some_and(|note| note.reason == Reason::SkippedTick) {
            self.plan.note = None;
        }
        let surplus = self.list_ended_runs(schedule, &mut status);
        if status != schedule.status {
            // The status is stored before any run is started or deleted, so that a crash cannot make us forget.
            return self.add(JobEffect::StoreSchedule { status: Box::new(status), notice });
        }
        if let Some(tick) = status.next_run {
            let is_due = self.elapsed_or_set_timer(tick, SignedDuration::ZERO);
            if is_due {
                self.start_run(schedule, tick);
            }
        }
        surplus.into_iter().for_each(|run| self.add(PodsEffect::DeletePart(run.clone())));
    }

    /// The schedule's runs, including those that are being deleted.
    pub(super) fn runs(&self, schedule: &Schedule) -> impl Iterator<Item = &'a Arc<Part>> + use<'a> {
        let (uid, is_restored) = (schedule.meta.uid.clone(), schedule.meta.is_restored);
        let was_restored_with_it =
            move |part: &Part| is_restored && part.owner.is_none() && part.run.is_some_and(|run| run.is_restored);
        self.view.pods.parts.iter().filter(move |part| part.is_owned_by(&uid) || was_restored_with_it(part))
    }

    /// Lists the runs that have ended in `status`, and returns the runs that are beyond the history limits.
    fn list_ended_runs(&self, schedule: &Schedule, status: &mut ScheduleStatus) -> Vec<&'a Arc<Part>> {
        let mut surplus = Vec::new();
        for (succeeded, limit, names) in [
            (true, schedule.successes_kept, &mut status.successes),
            (false, schedule.failures_kept, &mut status.failures),
        ] {
            let ended_so = |part: &&Arc<Part>| part.run.is_some_and(|run| run.succeeded == Some(succeeded));
            let mut runs: Vec<_> = self.runs(schedule).filter(|part| !part.is_deleted).filter(ended_so).collect();
            runs.sort_by_key(|run| Reverse((run.created, &run.name)));
            surplus.extend(runs.split_off(limit.min(runs.len())));
            *names = runs.iter().take(NAMES_LISTED).map(|run| run.name.clone()).collect();
        }
        surplus
    }

    fn start_run(&mut self, schedule: &Schedule, tick: Timestamp) {
        let concurrency = schedule.concurrency;
        let is_live = |run: Run| run.succeeded.is_none() && !run.awaits_status;
        let is_in_the_way =
            |part: &&Arc<Part>| concurrency != ConcurrencyPolicy::Allow && part.run.is_some_and(is_live);
        let unfinished: Vec<_> = self.runs(schedule).filter(is_in_the_way).collect();
        if let Some(first) = unfinished.first() {
            if concurrency == ConcurrencyPolicy::Forbid {
                return self.note(words::run_forbidden(tick, first), RUN_WAITING);
            }
            if self.elapsed_or_set_timer(tick, ROUTINE_WAIT) {
                self.note(words::run_replacing(tick, first), None);
            }
            for run in
                unfinished.iter().filter(|part| !part.is_deleted && part.run.is_some_and(|run| !run.is_succeeding))
            {
                self.replace_run_when_safe(run, tick);
            }
        } else if let Some(refusal) = &self.view.refusal {
            self.note(words::run_refused(tick, refusal), RUN_WAITING);
            self.set_timer(REFUSAL_RETRY);
        } else if concurrency == ConcurrencyPolicy::Allow || self.view.drivers_are_confirmed {
            self.serve_tick(schedule, tick);
        } else {
            self.look_up_drivers();
        }
    }

    /// Deletes a run to make way for a new tick. A run that has ended must keep its result, even if only its driver
    /// shows that so far, as after the operator's downtime.
    fn replace_run_when_safe(&mut self, run: &Arc<Part>, tick: Timestamp) {
        let Some(drivers) = self.view.run_drivers.get(&run.uid) else {
            return self.add(Effect::LookUpRunDrivers(run.clone()));
        };
        if drivers.iter().any(|driver| driver.is_owned_by(&run.uid) && driver.holds_result && driver.has_ended()) {
            // If the run is going to retry, no change to it wakes the schedule, so we poll.
            self.set_timer(ROUTINE_WAIT);
            if self.elapsed_or_set_timer(tick, ROUTINE_WAIT) {
                self.note(words::run_result_pending(tick, run), RUN_WAITING);
            }
        } else if self.view.drivers_are_confirmed {
            self.add(PodsEffect::DeletePart(run.clone()));
        } else {
            self.look_up_drivers();
        }
    }
}
