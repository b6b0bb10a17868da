//! Gives a schedule's tick only one run, even if that run is deleted before it can be recorded.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::cron::Cron;
use crate::effect::{Effect, JobEffect, Notice};
use crate::memory::{TickMemory, TickState};
use crate::plan::Planner;
use crate::schedule::{Schedule, ScheduleStatus, Unserved};
use crate::words;

impl<'a> Planner<'a> {
    fn tick_memory(&self, schedule: &Schedule) -> Option<&'a TickMemory> {
        self.view.memory.tick.as_deref().filter(|known| known.job_uid == schedule.meta.uid)
    }

    pub(super) fn serve_tick(&mut self, schedule: &Schedule, tick: Timestamp) {
        let status = &schedule.status;
        let stored = status.starting.filter(|starting| starting.tick == tick);
        // A tick from before we began to serve the schedule may have been served by another operator, or by this one
        // before a restart.
        let came_in_our_time = self.view.memory.served_since.is_some_and(|since| tick > since);
        let starting = match self.tick_memory(schedule).filter(|known| known.tick == tick).map(|known| &known.state) {
            Some(TickState::Unserved(unserved)) => *unserved,
            None if came_in_our_time => stored.unwrap_or(Unserved { tick, version: self.view.pods.runs_version }),
            _ => {
                return self
                    .add(Effect::LookUpTick(stored.unwrap_or(Unserved { tick, version: schedule.meta.version })));
            }
        };
        if stored != Some(starting) {
            let status = Box::new(ScheduleStatus { starting: Some(starting), ..status.clone() });
            self.add(JobEffect::StoreSchedule { status, notice: None });
        }
        // The run starts even if the status write fails. The history since the job's own version is then used instead.
        self.add(Effect::StartRun { tick });
    }

    /// The tick in `status`, unless that is overdue and someone has run it by hand meanwhile, as they may while the
    /// schedule is suspended.
    pub(super) fn first_tick_without_run(
        &self,
        schedule: &Schedule,
        cron: &Cron,
        status: &ScheduleStatus,
    ) -> Option<Timestamp> {
        let mut tick = status.next_run?;
        // An interval's tick follows from the last start alone. The name of its run keeps it from running twice.
        if tick > self.now || matches!(cron, Cron::Every(_)) {
            return Some(tick);
        }
        let runs = self.runs(schedule).filter_map(|part| part.run.filter(|run| run.is_triggered)?.tick);
        let triggered = BTreeSet::from_iter(runs);
        while tick <= self.now {
            let streak = status.succeeded.streak_of(cron, tick).map(|streak| streak.last.min(self.now));
            let Some(last) = streak.or(triggered.get(&tick).copied()) else { break };
            tick = cron.next_after(last)?;
        }
        Some(tick)
    }

    /// Records the latest run in `status`. A run proves that its tick was served, even if the status write was lost.
    pub(super) fn record_start(&self, schedule: &Schedule, cron: &Cron, status: &mut ScheduleStatus) -> Option<Notice> {
        let regular = self.runs(schedule).filter(|part| part.run.is_some_and(|run| !run.is_triggered));
        let seen = regular.filter_map(|part| Some((part.run?.tick?, part.created, Some(&part.name))));
        let remembered = self.tick_memory(schedule).and_then(|known| match &known.state {
            TickState::Served { at, name } => Some((known.tick, *at, Some(name))),
            TickState::Unknowable => Some((known.tick, self.now, None)),
            TickState::Unserved(_) | TickState::InDoubt => None,
        });
        // If a run is both seen and remembered, the remembered entry comes last and wins. Its time is by our own clock,
        // which also decides when the next tick is due.
        let unrecorded = seen.chain(remembered).filter(|(tick, ..)| Some(*tick) > status.last_run);
        let (tick, created, name) = unrecorded.max_by_key(|(tick, _, name)| (*tick, name.is_some()))?;
        let start = Timestamp::from_second(created.max(tick).as_second()).unwrap_or(tick);
        // Runs before the last one may be from before outcomes were stored, and may have succeeded.
        let since = status.unsuccessful_since.or(status.last_run).unwrap_or(schedule.meta.created);
        status.unsuccessful_since = status.last_success.is_none().then_some(since);
        (status.last_run, status.next_run, status.starting) = (Some(start), cron.next_after(start), None);
        status.note = name.is_none().then(|| words::tick_skipped(&schedule.meta, tick));
        status.last_run_name = name.cloned().or(status.last_run_name.take());
        name.is_none().then_some(Notice::Warning("RunSkipped"))
    }
}
