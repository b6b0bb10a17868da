//! Starts one run for each tick of a schedule, and deletes old runs beyond the history limits.

mod history;
mod tick;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::effect::{Effect, JobEffect, Notice, PodsEffect};
use crate::note::{Note, Reason};
use crate::part::Part;
use crate::schedule::{ConcurrencyPolicy, Run, Schedule, ScheduleStatus};
use crate::words;

const RUN_WAITING: Option<Notice> = Some(Notice::Warning("RunWaiting"));

impl<'a> Planner<'a> {
    pub(super) fn plan_schedule(&mut self, schedule: &Schedule) {
        let mut status = ScheduleStatus { conventions: schedule.conventions.clone(), ..schedule.status.clone() };
        self.record_outcomes(schedule, &mut status);
        if schedule.meta.is_suspended {
            return self.plan_suspended_schedule(schedule, status);
        }
        status.is_valid = Some(schedule.cron.is_ok());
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
            status.next_run = self.first_tick_without_run(schedule, cron, &status);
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

    /// Starts and deletes nothing. `trigger` still works, so the status must have what that relies on.
    fn plan_suspended_schedule(&mut self, schedule: &Schedule, mut status: ScheduleStatus) {
        self.plan.note = None;
        status.next_run.take_if(|next| schedule.cron.as_ref().is_ok_and(|cron| !cron.has_tick(*next)));
        if status.is_valid.is_none() {
            status.is_valid = Some(schedule.cron.is_ok());
            status.note = schedule.cron.as_ref().err().map(|problem| Note::new(Reason::InvalidSpec, None, problem));
        }
        if status != schedule.status {
            self.add(JobEffect::StoreSchedule { status: Box::new(status), notice: None });
        }
    }

    /// The schedule's runs, including those that are being deleted.
    pub(super) fn runs(&self, schedule: &Schedule) -> impl Iterator<Item = &'a Arc<Part>> + use<'a> {
        let (uid, is_restored) = (schedule.meta.uid.clone(), schedule.meta.is_restored);
        let was_restored_with_it =
            move |part: &Part| is_restored && part.owner.is_none() && part.run.is_some_and(|run| run.is_restored);
        self.view.pods.parts.iter().filter(move |part| part.is_owned_by(&uid) || was_restored_with_it(part))
    }

    fn start_run(&mut self, schedule: &Schedule, tick: Timestamp) {
        let concurrency = schedule.concurrency;
        let is_in_the_way =
            |part: &&Arc<Part>| concurrency != ConcurrencyPolicy::Allow && part.run.is_some_and(Run::is_live);
        let unfinished: Vec<_> = self.runs(schedule).filter(is_in_the_way).collect();
        if let Some(first) = unfinished.first() {
            if let Some(held) = unfinished.iter().find(|part| part.run.is_some_and(|run| run.hold.is_some())) {
                return self.note(words::run_after_backfill(tick, held), RUN_WAITING);
            }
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
