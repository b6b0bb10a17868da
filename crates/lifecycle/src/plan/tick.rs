//! Gives a schedule's tick one run, also if that run is deleted before it can be recorded.

use jiff::Timestamp;

use super::Planner;
use crate::effect::{Effect, Notice};
use crate::job::Job;
use crate::memory::{TickMemory, TickState};
use crate::schedule::{Logbook, Unserved};
use crate::timetable::Timetable;
use crate::words;

impl<'a> Planner<'a> {
    fn tick_memory(&self, job: &Job) -> Option<&'a TickMemory> {
        self.pass.memory.tick.as_deref().filter(|known| known.job_uid == job.uid)
    }

    pub(super) fn serve_tick(&mut self, job: &Job, logbook: &Logbook, tick: Timestamp) {
        let stored = logbook.starting.filter(|starting| starting.tick == tick);
        // Another operator, or this one before a restart, may have served a tick from before our time.
        let came_in_our_time = self.pass.memory.served_since.is_some_and(|since| tick > since);
        let starting = match self.tick_memory(job).filter(|known| known.tick == tick).map(|known| &known.state) {
            Some(TickState::Unserved(unserved)) => *unserved,
            None if came_in_our_time => stored.unwrap_or(Unserved { tick, version: self.pass.pods.runs_version }),
            _ => return self.add(Effect::LookUpTick(stored.unwrap_or(Unserved { tick, version: job.version }))),
        };
        if stored != Some(starting) {
            let logbook = Box::new(Logbook { starting: Some(starting), ..logbook.clone() });
            self.add(Effect::StoreLogbook { logbook, notice: None });
        }
        // A status that cannot be written stops no run: the history since the job's own version stands in.
        self.add(Effect::StartRun { tick });
    }

    /// A run is its own proof that its tick was served, whatever became of the status write.
    pub(super) fn record_start(&self, job: &Job, timetable: &Timetable, logbook: &mut Logbook) -> Option<Notice> {
        let seen = self.runs(job).filter_map(|part| Some((part.run?.tick?, part.created, Some(&part.name))));
        let remembered = self.tick_memory(job).and_then(|known| match &known.state {
            TickState::Served { at, name } => Some((known.tick, *at, Some(name))),
            TickState::Unknowable => Some((known.tick, self.now, None)),
            TickState::Unserved(_) | TickState::InDoubt => None,
        });
        // Of two for one tick the last counts, which has the time by the clock that the next tick is due by.
        let unrecorded = seen.chain(remembered).filter(|(tick, ..)| Some(*tick) > logbook.last_run);
        let (tick, created, name) = unrecorded.max_by_key(|(tick, _, name)| (*tick, name.is_some()))?;
        let start = Timestamp::from_second(created.max(tick).as_second()).unwrap_or(tick);
        (logbook.last_run, logbook.next_run, logbook.starting) = (Some(start), timetable.next_after(start), None);
        logbook.note = name.is_none().then(|| words::tick_skipped(tick));
        logbook.last_run_name = name.cloned().or(logbook.last_run_name.take());
        name.is_none().then_some(Notice::Warning("RunSkipped"))
    }
}
