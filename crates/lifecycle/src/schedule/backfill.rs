//! What a back-fill does next. All that must survive its command is on the runs, as their [`Hold`].

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::{ConcurrencyPolicy, Run, Schedule};
use crate::part::Part;

/// A run that has ended is held for at most this long, so that an abandoned back-fill leaves nothing for ever.
pub const LONGEST_HOLD: SignedDuration = SignedDuration::from_hours(30 * 24);
/// No run is created this shortly before a regular tick, since the operator might not see it in time.
const TICK_MARGIN: SignedDuration = SignedDuration::from_secs(2);

/// Marks a run as part of a back-fill that is not complete. History limits and `Replace` spare such a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hold {
    pub from: Timestamp,
    pub to: Timestamp,
    /// The back-fill also repeats the ticks that had succeeded before it.
    pub is_forced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// The most ticks of the range that run at once.
    pub parallel: usize,
    /// `Forbid` and `Replace` keep the back-fill's runs apart from all others.
    pub heeds_policy: bool,
    pub stops_on_failure: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TickProgress {
    Waiting,
    /// The tick has succeeded by a run that this command did not follow.
    Skipped,
    /// This and the variants below have the name of the tick's run.
    Running(String),
    Succeeded(String),
    Failed(String),
    /// The run went before it had ended.
    Deleted(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BackfillStep {
    Start(Timestamp),
    /// Nothing can be done until one of the range's runs changes.
    Follow,
    /// This run, which is not the back-fill's, must end first.
    AwaitRun(String),
    /// The regular tick that is due at this time goes first.
    AwaitTick(Timestamp),
    Finish,
}

#[derive(Clone, Debug)]
pub struct Backfill {
    pub hold: Hold,
    pace: Pace,
    ticks: BTreeMap<Timestamp, TickProgress>,
    /// The UIDs of the runs that had ended before this command began, and whose ticks are to run again.
    outdated: BTreeSet<String>,
    /// The ticks that were on record as succeeded when this command began.
    earlier: BTreeSet<Timestamp>,
}

impl Hold {
    /// Whether the other back-fill has nothing left to do once this one is complete.
    pub fn covers(self, other: Self) -> bool {
        self.from <= other.from && other.to <= self.to && (self.is_forced || !other.is_forced)
    }
}

impl Backfill {
    /// `has_succeeded` tells of the ticks whose runs may be gone.
    pub fn new<'a>(
        hold: Hold,
        pace: Pace,
        ticks: &[Timestamp],
        runs: impl Iterator<Item = &'a Part> + Clone,
        has_succeeded: impl Fn(Timestamp) -> bool,
    ) -> Self {
        let (mut outdated, mut succeeded, mut owed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (part, run, tick) in of_ticks(runs.clone()) {
            if run.succeeded == Some(true) && (!hold.is_forced || run.hold == Some(hold)) {
                succeeded.insert(tick);
                continue;
            }
            let goes_on = run.is_live() && !part.is_deleted;
            // Someone chose to repeat this tick, so its earlier success is not the last word.
            if goes_on || run.hold.is_some_and(|hold| hold.is_forced) {
                owed.insert(tick);
            }
            if !goes_on {
                outdated.insert(part.uid.clone());
            }
        }
        let earlier = BTreeSet::from_iter(ticks.iter().copied().filter(|tick| has_succeeded(*tick)));
        let is_done =
            |tick| succeeded.contains(&tick) || (!hold.is_forced && !owed.contains(&tick) && earlier.contains(&tick));
        let progress = |tick| if is_done(tick) { TickProgress::Skipped } else { TickProgress::Waiting };
        let ticks = ticks.iter().map(|tick| (*tick, progress(*tick))).collect();
        let mut backfill = Self { hold, pace, ticks, outdated, earlier };
        backfill.observe(runs);
        backfill
    }

    pub fn ticks(&self) -> &BTreeMap<Timestamp, TickProgress> {
        &self.ticks
    }

    pub fn is_complete(&self) -> bool {
        self.ticks.values().all(TickProgress::has_succeeded)
    }

    /// Whether a new run may take this one's name.
    pub fn may_replace(&self, run: &Part) -> bool {
        self.outdated.contains(&run.uid)
    }

    /// Whether the back-fill relies on this run, and nothing holds it yet.
    pub fn is_to_hold(&self, part: &Part) -> bool {
        let is_of_range = |run: Run| run.hold.is_none() && run.tick.is_some_and(|tick| self.ticks.contains_key(&tick));
        part.run.is_some_and(is_of_range) && !part.is_deleted && !self.may_replace(part)
    }

    /// Takes in all of the schedule's runs as they are now. An outcome stays known after its run has gone.
    pub fn observe<'a>(&mut self, runs: impl Iterator<Item = &'a Part>) {
        for progress in self.ticks.values_mut() {
            if let TickProgress::Running(name) = progress {
                *progress = TickProgress::Deleted(std::mem::take(name));
            }
        }
        for (part, run, tick) in of_ticks(runs) {
            // An edit runs an application again under the same UID.
            if run.is_live() && !part.is_deleted {
                self.outdated.remove(&part.uid);
            } else if self.outdated.contains(&part.uid) {
                continue;
            }
            let Some(progress) = self.ticks.get_mut(&tick).filter(|known| !known.has_succeeded()) else { continue };
            match run.succeeded {
                Some(true) => *progress = TickProgress::Succeeded(part.name.clone()),
                None => *progress = TickProgress::Running(part.name.clone()),
                Some(false) if matches!(progress, TickProgress::Running(_)) => {}
                Some(false) => *progress = TickProgress::Failed(part.name.clone()),
            }
        }
    }

    /// Takes in the ticks that have succeeded meanwhile, by a run whose end was never seen.
    pub fn observe_status(&mut self, schedule: &Schedule) {
        for (tick, progress) in self.ticks.iter_mut().filter(|(tick, _)| !self.earlier.contains(*tick)) {
            match progress {
                TickProgress::Waiting if !self.hold.is_forced && schedule.has_succeeded_at(*tick) => {
                    *progress = TickProgress::Skipped;
                }
                TickProgress::Deleted(run) if schedule.has_succeeded_at(*tick) => {
                    *progress = TickProgress::Succeeded(std::mem::take(run));
                }
                _ => {}
            }
        }
    }

    pub fn next<'a>(
        &self,
        schedule: &Schedule,
        mut runs: impl Iterator<Item = &'a Part>,
        now: Timestamp,
    ) -> BackfillStep {
        use TickProgress::{Deleted, Failed, Running, Waiting};
        let running = self.ticks.values().filter(|progress| matches!(progress, Running(_))).count();
        let has_stopped =
            self.pace.stops_on_failure && self.ticks.values().any(|it| matches!(it, Failed(_) | Deleted(_)));
        let Some((&tick, _)) = self.ticks.iter().find(|(_, progress)| **progress == Waiting && !has_stopped) else {
            return if running == 0 { BackfillStep::Finish } else { BackfillStep::Follow };
        };
        let is_exclusive = self.is_exclusive(schedule);
        if running >= if is_exclusive { 1 } else { self.pace.parallel } {
            return BackfillStep::Follow;
        }
        let is_in_the_way = |part: &&Part| {
            part.run.is_some_and(|run| (is_exclusive && run.is_live()) || (part.is_deleted && run.tick == Some(tick)))
        };
        if let Some(run) = runs.find(is_in_the_way) {
            return BackfillStep::AwaitRun(run.name.clone());
        }
        let is_near = |due: &Timestamp| due.duration_since(now) <= TICK_MARGIN;
        match schedule.status.next_run.filter(is_near).filter(|_| is_exclusive && !schedule.meta.is_suspended) {
            Some(due) => BackfillStep::AwaitTick(due),
            None => BackfillStep::Start(tick),
        }
    }

    /// Whether a run may start only while the schedule has no other.
    pub fn is_exclusive(&self, schedule: &Schedule) -> bool {
        self.pace.heeds_policy && schedule.concurrency != ConcurrencyPolicy::Allow
    }
}

impl TickProgress {
    pub fn has_succeeded(&self) -> bool {
        matches!(self, Self::Skipped | Self::Succeeded(_))
    }
}

fn of_ticks<'a>(runs: impl Iterator<Item = &'a Part>) -> impl Iterator<Item = (&'a Part, Run, Timestamp)> {
    runs.filter_map(|part| Some((part, part.run?, part.run?.tick?)))
}
