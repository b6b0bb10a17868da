//! Advice on fewer executors, and on fewer cores for each.
//!
//! No executor is ever given more tasks at once than it had, so this advice holds even where memory was not sampled.

use super::{Adviser, Plan, Subject, Weighed};
use crate::sizing::setup::{CORE_REQUEST, CORES, FEWEST_EXECUTORS, INSTANCES, RoleSetup};
use crate::sizing::{counted, percent, seconds};

/// Only a run whose slots were idle for more than this share of the time gets this advice.
const IDLE: f64 = 0.5;
/// The most by which any run may get longer, and the least that a change must save, as shares.
const DELAY: f64 = 0.1;
const WORTH_SAVING: f64 = 0.25;
/// Clouds price a core like this much memory, which decides between fewer executors and smaller ones.
const GIB_FOR_A_CORE: f64 = 4.0;
/// An executor is not asked to hold more shuffle files than this on its disk, unless it did already.
const SHUFFLE_BYTES: u64 = 20 << 30;

/// Every small number, and then steps of a tenth, up to and including `most`.
fn ladder(most: u32) -> impl Iterator<Item = u32> {
    let steps = std::iter::successors(Some(1_u32), |count| count.checked_add((count / 10).max(1)));
    steps.take_while(move |count| *count < most).chain([most])
}

impl Adviser<'_> {
    pub(super) fn executors(&mut self) {
        let (log, setup) = (self.base.log, self.setup());
        if setup.is_local || log.totals.task_seconds >= (1.0 - IDLE) * log.slot_seconds {
            return;
        }
        let busy = format!(
            "tasks filled {} of the slots' time: {} of {}",
            percent(log.totals.task_seconds, log.slot_seconds),
            seconds(log.totals.task_seconds),
            seconds(log.slot_seconds)
        );
        let is_fixed = self.whole.iter().any(|run| run.log.evidence.has_barrier || run.log.setup.has_devices);
        let (pieces, floor, (fewest, holding)) = (self.advice.len(), setup.dynamic_floor, self.fewest_for_data());
        let holds_all = fewest > 1 && fewest >= log.most_executors;
        match floor {
            _ if is_fixed => {}
            Some(floor) => self.lower_floor(floor, fewest, busy.clone()),
            None => self.shrink(fewest, busy.clone()),
        }
        let reason = match floor {
            _ if self.advice.len() > pieces => return,
            _ if is_fixed => "it has barrier stages or GPUs, which decide how many it needs",
            _ if holds_all => holding,
            Some(_) => "dynamic allocation already gives back what it can",
            None => "that would save little, or could make a run over a tenth longer",
        };
        self.note(format!("Its {busy}. Fewer executors are not advised, since {reason}."), &[]);
    }

    fn slots_of_one(&self) -> u32 {
        (self.setup().executor.cores / self.setup().task_cpus).max(1)
    }

    /// The fewest executors that can hold what the job keeps on them, and why no fewer can.
    fn fewest_for_data(&self) -> (u32, &'static str) {
        let (had, any) = (self.base.log.most_executors, |shows: fn(&Weighed) -> bool| self.whole.iter().any(shows));
        let shuffled = self.whole.iter().map(|run| run.log.totals.shuffle_write_bytes).max().unwrap_or(0);
        let disks = [self.setup().smallest_volume, self.editor.smallest_disk()].into_iter().flatten();
        let on_one = disks.map(|bytes| bytes / 2).fold(SHUFFLE_BYTES, u64::min).max(1);
        let for_files = (u32::try_from(shuffled.div_ceil(on_one)).unwrap_or(had), "they hold its shuffle files");
        // Where Spark makes one partition a slot, fewer executors each get more of the data at once.
        let for_tasks = match self.room_for_data() {
            _ if !any(|run| run.log.evidence.follows_slots) => 0,
            room => (f64::from(had) / room.unwrap_or(1.0)).ceil() as u32,
        };
        let (fewest, reason) = match () {
            () if self.memory_veto().is_some() => (had, "it may be short of memory"),
            () if any(|run| run.log.evidence.caches) => (had, "they hold its cache"),
            () if self.has_volume_in_memory() => (had, "they hold its files in memory"),
            () => for_files.max((for_tasks, "each would get more data at once, and no sample shows room for that")),
        };
        (fewest.min(had), reason)
    }

    /// Whether every run would have been about as quick on this many executors of this many slots.
    fn keeps_pace(&self, executors: u32, slots: u32) -> bool {
        let is_quick =
            |run: &Weighed| run.log.evidence.load.delay_on(executors.saturating_mul(slots)) <= DELAY * run.log.seconds;
        self.whole.iter().all(is_quick)
    }

    fn plan_with(&self, executors: u32, slots: u32) -> Plan {
        let (log, had) = (self.base.log, self.setup().executor);
        let delay = log.evidence.load.delay_on(executors.saturating_mul(slots));
        let cores = if slots == self.slots_of_one() { had.cores } else { slots * self.setup().task_cpus };
        let share = f64::from(cores) / f64::from(had.cores);
        let core_request = had.core_request.map(|request| (request * share * 1000.0).round().max(1.0) / 1000.0);
        let life = self.plan.executor_seconds / f64::from(self.plan.executors.max(1));
        let shrinkage = f64::from(self.plan.executors) / f64::from(executors) / share;
        Plan {
            executor: RoleSetup { cores, core_request, ..self.plan.executor },
            executors,
            executor_seconds: f64::from(executors) * (life + delay),
            seconds: self.plan.seconds + delay,
            task_growth: if log.evidence.follows_slots { shrinkage } else { 1.0 },
            ..self.plan
        }
    }

    fn shrink(&mut self, fewest: u32, busy: String) {
        let had = (self.plan.executors, self.slots_of_one());
        let price = |plan: &Plan| plan.reserved().core_hours + plan.reserved().gib_hours / GIB_FOR_A_CORE;
        let is_safe = |(executors, slots): &(u32, u32)| {
            let crowds = |run: &Weighed| {
                let slots_had = run.log.setup.executor.cores / run.log.setup.task_cpus;
                run.log.evidence.load.crowds((run.log.most_executors, slots_had), (*executors, *slots))
            };
            // A job that is short of memory cannot take larger tasks either.
            let grows_tasks = self.memory_veto().is_some() && self.base.log.evidence.follows_slots;
            *executors >= fewest
                && !grows_tasks
                && self.keeps_pace(*executors, *slots)
                && !self.whole.iter().any(crowds)
        };
        let sizes = ladder(had.0).flat_map(|executors| ladder(had.1).map(move |slots| (executors, slots)));
        let plans = sizes.filter(is_safe).map(|(executors, slots)| (self.plan_with(executors, slots), slots));
        let Some((plan, slots)) = plans.min_by(|(one, _), (other, _)| price(one).total_cmp(&price(other))) else {
            return;
        };
        if price(&plan) > (1.0 - WORTH_SAVING) * price(&self.plan) {
            return;
        }

        let delays = self.whole.iter().map(|run| run.log.evidence.load.delay_on(plan.executors.saturating_mul(slots)));
        let pace = match delays.fold(0.0, f64::max) {
            0.0 => "no stage had more tasks to run at once than".to_owned(),
            delay => format!("a run would take at most {} longer on", seconds(delay)),
        };
        let total = counted(plan.executors.saturating_mul(slots), "slot");
        let mut evidence = vec![busy, format!("{pace} {total}{}", Self::over_runs(self.whole.len()))];
        let (executors, cores, had_cores) = (plan.executors, plan.executor.cores, self.plan.executor.cores);
        if executors < had.0 {
            let summary = format!("Run {}, not {}.", counted(executors, "executor"), had.0);
            let edits =
                [self.editor.edit(INSTANCES, executors)].into_iter().chain(self.editor.thresholds_at_most(executors));
            let mut evidence = evidence.clone();
            evidence.extend((cores < had_cores).then(|| "this goes together with the next piece".to_owned()));
            self.give(
                Subject::Executors,
                summary,
                evidence,
                edits.collect(),
                Plan { executor: self.plan.executor, ..plan },
            );
        }
        if cores < had_cores {
            let summary = format!("Give each executor {}, not {had_cores}.", counted(cores, "core"));
            let request = plan.executor.core_request.map(|cores| format!("{:.0}m", cores * 1000.0));
            let request = request.map(|request| self.editor.edit(CORE_REQUEST, request));
            let edits = [self.editor.edit(CORES, cores)].into_iter().chain(request).collect();
            evidence.push("no executor would run more tasks at once than it did".to_owned());
            self.give(Subject::Cores, summary, evidence, edits, plan);
        }
    }

    /// Dynamic allocation follows the load by itself, but never goes below its floor.
    fn lower_floor(&mut self, floor: u32, fewest: u32, busy: String) {
        let (slots, timeline) = (self.slots_of_one(), &self.base.log.timeline);
        let is_enough = |count: &u32| *count >= fewest && self.keeps_pace(*count, slots);
        let Some(lower) = ladder(floor).find(is_enough).filter(|lower| *lower < floor) else { return };
        let spare = |(executors, tasks): (&f64, &f64)| {
            (executors.min(floor.into()) - (tasks / f64::from(slots)).ceil().max(lower.into())).max(0.0)
        };
        let spare = timeline.executors.iter().zip(&timeline.tasks).map(spare).sum::<f64>() * timeline.interval_seconds;
        let spare = spare - f64::from(floor - lower) * self.setup().idle_seconds;
        if spare < WORTH_SAVING * self.plan.executor_seconds {
            return;
        }
        let summary = format!("Let dynamic allocation go down to {}, not {floor}.", counted(lower, "executor"));
        let mut evidence =
            vec![busy, format!("executors that only this floor kept were idle for {} in all", seconds(spare))];
        let shuffles = self.base.log.totals.shuffle_write_bytes > 0;
        evidence.extend(shuffles.then(|| "Spark keeps those that hold shuffle files, so it may save less".to_owned()));
        let edits =
            [self.editor.edit(FEWEST_EXECUTORS, lower)].into_iter().chain(self.editor.thresholds_at_most(lower));
        let plan = Plan {
            executor_seconds: (self.plan.executor_seconds - spare).max(0.0),
            // Tasks that were spread over idle executors would now share a few.
            task_growth: slots.into(),
            ..self.plan
        };
        self.give(Subject::Executors, summary, evidence, edits.collect(), plan);
    }
}
