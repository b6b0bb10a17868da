//! Starts one run for each tick of a schedule, and thins out the old ones.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Planner, REFUSAL_RETRY, ROUTINE_WAIT};
use crate::effect::{Effect, Notice};
use crate::job::Job;
use crate::part::Part;
use crate::record::{NOTE_LIMIT, one_line};
use crate::schedule::{Logbook, Overlap, Schedule};
use crate::timetable::Timetable;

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
            (logbook.next_run, logbook.note) = (None, Some(one_line(problem, NOTE_LIMIT)));
            (notice, self.plan.note) = (Some(Notice::Warning("FailedValidation")), None);
        });
        if let Ok(timetable) = timetable {
            logbook.note.take_if(|_| schedule.logbook.is_valid != Some(true));
            self.record_start(job, timetable, &mut logbook);
            // A new schedule's first tick may have passed in our absence.
            let is_new = schedule.logbook.is_valid.is_none() && job.generation == 1;
            let stored = logbook.next_run.or_else(|| timetable.next_after(job.created).filter(|_| is_new));
            logbook.next_run = timetable.due(stored, logbook.last_run.unwrap_or(job.created), self.now);
        }
        let surplus = self.list_ended_runs(job, schedule, &mut logbook);
        if logbook != schedule.logbook {
            // Nothing is started or deleted until a crash could no longer make us forget.
            return self.add(Effect::StoreLogbook { logbook: Box::new(logbook), notice });
        }
        if let Some(tick) = logbook.next_run.filter(|tick| self.has_elapsed(*tick, SignedDuration::ZERO)) {
            self.start_run(job, schedule.overlap, tick);
        }
        surplus.into_iter().for_each(|run| self.add(Effect::DeletePart(run.clone())));
    }

    /// A run is its own proof that its tick was served, whatever became of the status write.
    fn record_start(&self, job: &Job, timetable: &Timetable, logbook: &mut Logbook) {
        let seen = self.runs(job).filter_map(|part| Some((part.run?.tick?, part.created, &part.name)));
        let remembered = self.pass.memory.started.iter().filter(|started| started.job_uid == job.uid);
        let all = remembered.map(|started| (started.tick, started.at, &started.name)).chain(seen);
        let unrecorded = all.filter(|(tick, ..)| Some(*tick) > logbook.last_run).max_by_key(|(tick, ..)| *tick);
        if let Some((tick, created, name)) = unrecorded {
            let start = Timestamp::from_second(created.max(tick).as_second()).unwrap_or(tick);
            (logbook.last_run, logbook.last_run_name) = (Some(start), Some(name.clone()));
            (logbook.next_run, logbook.note) = (timetable.next_after(start), None);
        }
    }

    /// Also those that are being deleted.
    fn runs(&self, job: &Job) -> impl Iterator<Item = &'a Arc<Part>> + use<'a> {
        let uid = job.uid.clone();
        self.pass.pods.parts.iter().filter(move |part| part.is_owned_by(&uid))
    }

    /// Returns those beyond the limits.
    fn list_ended_runs(&self, job: &Job, schedule: &Schedule, logbook: &mut Logbook) -> Vec<&'a Arc<Part>> {
        let mut surplus = Vec::new();
        for (succeeded, limit, names) in [
            (true, schedule.successes_kept, &mut logbook.successes),
            (false, schedule.failures_kept, &mut logbook.failures),
        ] {
            let ended_so = |part: &&Arc<Part>| part.run.is_some_and(|run| run.succeeded == Some(succeeded));
            let mut runs: Vec<_> = self.own_parts(job).filter(ended_so).collect();
            runs.sort_by_key(|run| Reverse((run.created, &run.name)));
            surplus.extend(runs.split_off(limit.min(runs.len())));
            *names = runs.iter().take(NAMES_LISTED).map(|run| run.name.clone()).collect();
        }
        surplus
    }

    fn start_run(&mut self, job: &Job, overlap: Overlap, tick: Timestamp) {
        let is_in_the_way =
            |part: &&Arc<Part>| overlap != Overlap::Allow && part.run.is_some_and(|run| run.succeeded.is_none());
        let unfinished: Vec<_> = self.runs(job).filter(is_in_the_way).collect();
        if let Some(name) = unfinished.first().map(|run| &run.name) {
            if overlap == Overlap::Forbid {
                let text = format!("The run due at {tick} waits for {name} to end, since concurrencyPolicy is Forbid.");
                return self.note(text, RUN_WAITING);
            }
            if self.has_elapsed(tick, ROUTINE_WAIT) {
                self.note(format!("The run due at {tick} waits for {name}, which it replaces, to stop."), None);
            }
            for run in
                unfinished.iter().filter(|part| !part.is_deleted && part.run.is_some_and(|run| !run.is_succeeding))
            {
                self.replace(run, tick);
            }
        } else if let Some(refusal) = &self.pass.refusal {
            self.note(
                format!("The run due at {tick} was refused, and is tried again. {}", refusal.problem()),
                RUN_WAITING,
            );
            self.has_elapsed(self.now, REFUSAL_RETRY);
        } else if overlap == Overlap::Allow || self.confirm_drivers() {
            self.add(Effect::StartRun { tick });
        }
    }

    /// A run that has ended must keep its result, even if only its driver knows it yet, as after our downtime.
    fn replace(&mut self, run: &Arc<Part>, tick: Timestamp) {
        let Some(drivers) = self.pass.run_drivers.get(&run.uid) else {
            return self.add(Effect::LookUpRunDrivers(run.clone()));
        };
        if drivers.iter().any(|driver| driver.is_owned_by(&run.uid) && driver.holds_result && driver.ending.is_some()) {
            // If the run is to retry, no change of it wakes us.
            self.has_elapsed(self.now, ROUTINE_WAIT);
            if self.has_elapsed(tick, ROUTINE_WAIT) {
                let (wait, name) = (format!("The run due at {tick} waits"), &run.name);
                let text = format!("{wait} for the result of {name} to be stored. If this lasts, delete that run.");
                self.note(text, RUN_WAITING);
            }
        } else if self.confirm_drivers() {
            self.add(Effect::DeletePart(run.clone()));
        }
    }
}
