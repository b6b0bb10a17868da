//! Starts one run for each tick of a schedule, and thins out the old ones.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::effect::{Effect, Notice};
use crate::job::Job;
use crate::note::{Note, Reason};
use crate::part::Part;
use crate::schedule::{Logbook, Overlap, Run, Schedule};
use crate::words;

/// Keeps the status small, however many runs are kept.
const NAMES_LISTED: usize = 200;
const RUN_WAITING: Option<Notice> = Some(Notice::Warning("RunWaiting"));

impl<'a> Planner<'a> {
    pub(super) fn keep_schedule(&mut self, job: &Job, schedule: &Schedule) {
        if job.is_suspended {
            self.plan.note = None;
            return;
        }
        let mut logbook = Logbook { is_valid: Some(schedule.timetable.is_ok()), ..schedule.logbook.clone() };
        let mut notice = None;
        let timetable = schedule.timetable.as_ref().inspect_err(|problem| {
            (logbook.next_run, logbook.note) = (None, Some(Note::new(Reason::InvalidSpec, None, problem)));
            (notice, self.plan.note) = (Some(Notice::Warning("FailedValidation")), None);
        });
        if let Ok(timetable) = timetable {
            logbook.note.take_if(|_| schedule.logbook.is_valid != Some(true));
            notice = self.record_start(job, timetable, &mut logbook);
            // A new schedule's first tick may have passed in our absence.
            let is_new = schedule.logbook.is_valid.is_none() && job.generation == 1;
            let stored = logbook.next_run.or_else(|| timetable.next_after(job.created).filter(|_| is_new));
            logbook.next_run = timetable.due(stored, logbook.last_run.unwrap_or(job.created), self.now);
        }
        // A refused create made no run, and the history that would prove so may not last until the next try.
        logbook.starting.take_if(|starting| Some(starting.tick) != logbook.next_run || self.pass.refusal.is_some());
        if logbook.note.as_ref().is_some_and(|note| note.reason == Reason::SkippedTick) {
            self.plan.note = None;
        }
        let surplus = self.list_ended_runs(job, schedule, &mut logbook);
        if logbook != schedule.logbook {
            // Nothing is started or deleted until a crash could no longer make us forget.
            return self.add(Effect::StoreLogbook { logbook: Box::new(logbook), notice });
        }
        if let Some(tick) = logbook.next_run.filter(|tick| self.has_elapsed(*tick, SignedDuration::ZERO)) {
            self.start_run(job, schedule, tick);
        }
        surplus.into_iter().for_each(|run| self.add(Effect::DeletePart(run.clone())));
    }

    /// Also those that are being deleted.
    pub(super) fn runs(&self, job: &Job) -> impl Iterator<Item = &'a Arc<Part>> + use<'a> {
        let (uid, is_restored) = (job.uid.clone(), job.is_restored);
        let was_restored_with_it =
            move |part: &Part| is_restored && part.owner.is_none() && part.run.is_some_and(|run| run.is_restored);
        self.pass.pods.parts.iter().filter(move |part| part.is_owned_by(&uid) || was_restored_with_it(part))
    }

    /// Returns those beyond the limits.
    fn list_ended_runs(&self, job: &Job, schedule: &Schedule, logbook: &mut Logbook) -> Vec<&'a Arc<Part>> {
        let mut surplus = Vec::new();
        for (succeeded, limit, names) in [
            (true, schedule.successes_kept, &mut logbook.successes),
            (false, schedule.failures_kept, &mut logbook.failures),
        ] {
            let ended_so = |part: &&Arc<Part>| part.run.is_some_and(|run| run.succeeded == Some(succeeded));
            let mut runs: Vec<_> = self.runs(job).filter(|part| !part.is_deleted).filter(ended_so).collect();
            runs.sort_by_key(|run| Reverse((run.created, &run.name)));
            surplus.extend(runs.split_off(limit.min(runs.len())));
            *names = runs.iter().take(NAMES_LISTED).map(|run| run.name.clone()).collect();
        }
        surplus
    }

    fn start_run(&mut self, job: &Job, schedule: &Schedule, tick: Timestamp) {
        let overlap = schedule.overlap;
        let is_live = |run: Run| run.succeeded.is_none() && !run.awaits_status;
        let is_in_the_way = |part: &&Arc<Part>| overlap != Overlap::Allow && part.run.is_some_and(is_live);
        let unfinished: Vec<_> = self.runs(job).filter(is_in_the_way).collect();
        if let Some(first) = unfinished.first() {
            if overlap == Overlap::Forbid {
                return self.note(words::run_forbidden(tick, first), RUN_WAITING);
            }
            if self.has_elapsed(tick, ROUTINE_WAIT) {
                self.note(words::run_replacing(tick, first), None);
            }
            for run in
                unfinished.iter().filter(|part| !part.is_deleted && part.run.is_some_and(|run| !run.is_succeeding))
            {
                self.replace(run, tick);
            }
        } else if let Some(refusal) = &self.pass.refusal {
            self.note(words::run_refused(tick, refusal), RUN_WAITING);
            self.wake_after(REFUSAL_RETRY);
        } else if overlap == Overlap::Allow || self.confirm_drivers() {
            self.serve_tick(job, &schedule.logbook, tick);
        }
    }

    /// A run that has ended must keep its result, even if only its driver knows it yet, as after our downtime.
    fn replace(&mut self, run: &Arc<Part>, tick: Timestamp) {
        let Some(drivers) = self.pass.run_drivers.get(&run.uid) else {
            return self.add(Effect::LookUpRunDrivers(run.clone()));
        };
        if drivers.iter().any(|driver| driver.is_owned_by(&run.uid) && driver.holds_result && driver.has_ended()) {
            // If the run is to retry, no change of it wakes us.
            self.wake_after(ROUTINE_WAIT);
            if self.has_elapsed(tick, ROUTINE_WAIT) {
                self.note(words::run_result_pending(tick, run), RUN_WAITING);
            }
        } else if self.confirm_drivers() {
            self.add(Effect::DeletePart(run.clone()));
        }
    }
}
