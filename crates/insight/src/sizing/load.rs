//! How much work a run had at each degree of parallelism, from which follows how it would fare on fewer cores.
//!
//! A *busy period* lasts while any stage is under way. Its *width* is the most tasks that it could have run at once. On
//! fewer slots than that, it takes at most its work over the slots, plus the longest task of each stage (Graham's bound).

use std::collections::BTreeMap;

/// Beyond this many widths, a period counts as wider than any cluster, which is the cautious choice.
const MOST_WIDTHS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Load {
    by_width: BTreeMap<u32, Periods>,
    /// The tasks of the stages that are under way.
    open_tasks: u64,
    open: Period,
}

/// All times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
struct Period {
    width: u64,
    work: f64,
    longest_task: f64,
    longest_of_each_stage: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Periods {
    work: f64,
    /// The part of the bound that does not depend on the slots, less the least time that these periods can have taken.
    rest: f64,
}

impl Load {
    pub fn begin_stage(&mut self, tasks: u32) {
        self.open_tasks += u64::from(tasks);
        self.open.width = self.open.width.max(self.open_tasks);
    }

    /// `slots` is the most that the run has had so far.
    pub fn end_stage(&mut self, tasks: u32, work: f64, longest_task: f64, slots: u32) {
        self.open_tasks = self.open_tasks.saturating_sub(tasks.into());
        self.open.work += work;
        self.open.longest_task = self.open.longest_task.max(longest_task);
        self.open.longest_of_each_stage += longest_task;
        if self.open_tasks > 0 {
            return;
        }
        let period = std::mem::take(&mut self.open);
        let width = u32::try_from(period.width).unwrap_or(u32::MAX).min(slots).max(1);
        let has_room = self.by_width.len() < MOST_WIDTHS || self.by_width.contains_key(&width);
        let periods = self.by_width.entry(if has_room { width } else { u32::MAX }).or_default();
        periods.work += period.work;
        periods.rest += period.longest_of_each_stage - period.longest_task.max(period.work / f64::from(width));
    }

    /// The most seconds that the run could gain in length on this many slots.
    pub fn delay_on(&self, slots: u32) -> f64 {
        let wider = self.by_width.range(slots.saturating_add(1)..);
        wider.map(|(_, periods)| periods.work / f64::from(slots) + periods.rest).sum::<f64>().max(0.0)
    }

    /// Whether an executor would at some time run more tasks than it did, and so need more memory. Each pair is a
    /// number of executors and the slots of one. Spark spreads tasks evenly over executors.
    pub fn crowds(&self, had: (u32, u32), gets: (u32, u32)) -> bool {
        let on_one = |width: u32, (executors, slots): (u32, u32)| width.div_ceil(executors.max(1)).min(slots);
        self.by_width.keys().any(|width| on_one(*width, gets) > on_one(*width, had))
    }
}
