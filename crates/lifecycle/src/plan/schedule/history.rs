//! Notes how a schedule's runs have ended, and finds those that are beyond its history limits.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::cron::Cron;
use crate::part::Part;
use crate::plan::Planner;
use crate::schedule::{LONGEST_HOLD, Run, Schedule, ScheduleStatus, Streak};

/// The most runs that each list in the status names. This keeps the status small, however many runs are kept.
const NAMES_LISTED: usize = 200;

impl<'a> Planner<'a> {
    /// Copies into `status` what must be known of the runs once they are gone.
    pub(super) fn record_outcomes(&self, schedule: &Schedule, status: &mut ScheduleStatus) {
        let runs = || self.runs(schedule).filter_map(|part| Some((part, part.run?)));
        let latest = |outcome, stored: Option<Timestamp>| {
            let news = runs().filter(|(_, run)| run.succeeded == Some(outcome) && run.ended > stored);
            news.filter(|(part, _)| !is_of_past_tick(part, schedule)).filter_map(|(_, run)| run.ended).max().or(stored)
        };
        (status.last_success, status.last_failure) =
            (latest(true, status.last_success), latest(false, status.last_failure));
        status.unsuccessful_since.take_if(|_| status.last_success.is_some());

        let Ok(cron) = &schedule.cron else { return };
        // An interval's regular ticks form no streaks, and would only push out those that someone asked for.
        let counts = |run: &Run| run.succeeded == Some(true) && (run.is_triggered || matches!(cron, Cron::Calendar(_)));
        let successes = runs().filter(|(_, run)| counts(run)).filter_map(|(part, run)| {
            let is_held = held_until(part).is_some_and(|end| self.now < end);
            Some(Streak { first: run.tick?, last: run.tick?, renewed: (!is_held).then_some(part.created) })
        });
        status.succeeded = status.succeeded.with(cron, successes);
    }

    /// Lists the runs that have ended in `status`, and returns the runs that are beyond the history limits.
    pub(super) fn list_ended_runs(&mut self, schedule: &Schedule, status: &mut ScheduleStatus) -> Vec<&'a Arc<Part>> {
        let mut surplus = Vec::new();
        for (succeeded, limit, names) in [
            (true, schedule.successes_kept, &mut status.successes),
            (false, schedule.failures_kept, &mut status.failures),
        ] {
            let ended_so = |part: &&Arc<Part>| part.run.is_some_and(|run| run.succeeded == Some(succeeded));
            let mut runs: Vec<_> = self.runs(schedule).filter(|part| !part.is_deleted).filter(ended_so).collect();
            runs.sort_by_key(|run| Reverse((run.created, &run.name)));
            // Runs of past ticks are counted apart, so that they neither push the regular ones out nor go at once.
            let (mut kept, mut counts) = (Vec::new(), [0, 0]);
            for part in runs {
                let past_tick = part.run.filter(|run| run.is_triggered).and_then(|run| run.tick);
                let is_held = !self.hold_is_over_or_set_timer(part);
                let count = &mut counts[usize::from(past_tick.is_some())];
                *count += usize::from(!is_held);
                if is_held || *count <= limit {
                    kept.push((past_tick.unwrap_or(part.created), &part.name));
                } else {
                    surplus.push(part);
                }
            }
            kept.sort_by_key(|run| Reverse(*run));
            *names = kept.into_iter().take(NAMES_LISTED).map(|(_, name)| name.clone()).collect();
        }
        surplus
    }

    fn hold_is_over_or_set_timer(&mut self, run: &Part) -> bool {
        held_until(run).is_none_or(|end| self.elapsed_or_set_timer(end, SignedDuration::ZERO))
    }
}

/// Whether the run was triggered for a tick that a later one had followed. Its outcome says nothing of the timetable.
fn is_of_past_tick(part: &Part, schedule: &Schedule) -> bool {
    let Some(tick) = part.run.filter(|run| run.is_triggered).and_then(|run| run.tick) else { return false };
    schedule.cron.as_ref().ok().and_then(|cron| cron.next_after(tick)).is_none_or(|next| next <= part.created)
}

/// When the hold on a run that has ended lapses, if the run has one.
fn held_until(part: &Part) -> Option<Timestamp> {
    let run = part.run.filter(|run| run.hold.is_some())?;
    run.ended.unwrap_or(part.created).checked_add(LONGEST_HOLD).ok()
}
