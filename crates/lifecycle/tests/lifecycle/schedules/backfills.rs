//! Runs that `trigger` starts for past ticks: what the operator does about them, and what the command does next.

use fastrand::Rng;
use firesteel_lifecycle::{
    Backfill, BackfillStep, ConcurrencyPolicy, Hold, LONGEST_HOLD, Memory, Pace, Part, Reason, Run, STREAKS_KEPT,
    ScheduleStatus, TickProgress, words,
};
use firesteel_objects::Owner;
use jiff::Timestamp;

use super::Model;
use crate::harness::seconds;

const HOUR: i64 = 3600;
/// The schedules are created at this hour, so the ticks before it have had no run.
const START: i64 = 100;
const PACE: Pace = Pace { parallel: 2, heeds_policy: true, stops_on_failure: false };

fn hour(number: i64) -> Timestamp {
    Timestamp::from_second(number * HOUR).unwrap()
}

fn hold(from: i64, to: i64) -> Hold {
    Hold { from: hour(from), to: hour(to), is_forced: false }
}

fn hourly(concurrency: ConcurrencyPolicy) -> Model {
    let mut model = Model::new("@hourly", concurrency);
    model.job.created = hour(START);
    model.at(START * HOUR);
    model
}

impl Model {
    /// Creates a run as the command does, in place of any of that name.
    fn trigger(&mut self, tick: Timestamp, hold: Option<Hold>) -> &mut Self {
        self.now += seconds(1);
        let (name, owner) =
            (format!("run-{}", tick.as_second()), Some(Owner { name: "job".into(), uid: "job".into() }));
        let run = Some(Run { tick: Some(tick), is_triggered: true, hold, ..Run::default() });
        self.runs.retain(|part| part.name != name);
        self.runs.push(Part {
            uid: format!("{name} {}", self.now),
            name,
            owner,
            run,
            created: self.now,
            ..Part::default()
        });
        self
    }

    /// Ends the runs that have not ended, and gives the operator a pass.
    fn finish(&mut self, succeeded: bool) -> &mut Self {
        let now = self.now;
        self.end_runs(succeeded)
            .runs
            .iter_mut()
            .flat_map(|part| &mut part.run)
            .for_each(|run| _ = run.ended.get_or_insert(now));
        self.settle()
    }

    #[track_caller]
    fn settle(&mut self) -> &mut Self {
        self.at(self.now.as_second());
        assert_eq!(self.at(self.now.as_second()), "", "the operator does not come to rest");
        self
    }

    fn let_go(&mut self) -> &mut Self {
        self.runs.iter_mut().flat_map(|part| &mut part.run).for_each(|run| run.hold = None);
        self
    }

    /// The ticks that have a run, as hours.
    fn kept(&self) -> Vec<i64> {
        let mut hours = Vec::from_iter(self.runs.iter().filter_map(|part| Some(part.run?.tick?.as_second() / HOUR)));
        hours.sort_unstable();
        hours
    }

    fn remembered(&mut self) -> Vec<i64> {
        Vec::from_iter((0..2 * START).filter(|number| self.schedule().has_succeeded_at(hour(*number))))
    }

    fn backfill(&mut self, hold: Hold, pace: Pace) -> Backfill {
        let (schedule, hours) = (self.schedule().clone(), hold.from.as_second() / HOUR..=hold.to.as_second() / HOUR);
        Backfill::new(hold, pace, &Vec::from_iter(hours.map(hour)), self.runs.iter(), |tick| {
            schedule.has_succeeded_at(tick)
        })
    }

    fn step_of(&mut self, plan: &mut Backfill) -> BackfillStep {
        let job = self.job.observe();
        plan.observe(self.runs.iter());
        plan.observe_status(job.schedule().unwrap());
        plan.next(job.schedule().unwrap(), self.runs.iter(), self.now)
    }

    /// Starts all that the back-fill may start now, and returns those hours.
    fn advance(&mut self, plan: &mut Backfill) -> Vec<i64> {
        let mut started = Vec::new();
        while let BackfillStep::Start(tick) = self.step_of(plan) {
            self.trigger(tick, Some(plan.hold));
            started.push(tick.as_second() / HOUR);
        }
        started
    }
}

#[test]
fn a_past_ticks_run_moves_no_tick_and_pushes_no_regular_run_out() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    let ScheduleStatus { last_run, next_run, .. } = model.trigger(hour(1), None).finish(true).schedule().status;
    assert_eq!((last_run, next_run), (None, Some(hour(101))));
    model.at(101 * HOUR);
    model.finish(true).trigger(hour(3), None).finish(true).trigger(hour(2), None).finish(true);
    assert_eq!((model.kept(), model.remembered()), (vec![2, 101], vec![1, 2, 3, 101]));
    let status = &model.schedule().status;
    assert_eq!((status.last_run, status.successes.join(" ")), (Some(hour(101)), "run-363600 run-7200".into()));
}

#[test]
fn held_runs_outlast_the_limits_until_they_are_let_go_or_the_hold_lapses() {
    for lapses in [false, true] {
        let mut model = Model::new("0 * 1 1 *", ConcurrencyPolicy::Allow);
        (model.job.created, model.now) = (hour(START), hour(START));
        (model.schedule().successes_kept, model.schedule().failures_kept) = (0, 0);
        for (tick, succeeded) in [(1, true), (2, false), (3, true)] {
            model.trigger(hour(tick), Some(hold(1, 4))).finish(succeeded);
        }
        assert_eq!((model.kept(), model.wake), (vec![1, 2, 3], Some(hour(START) + seconds(1) + LONGEST_HOLD)));
        if lapses {
            model.now += LONGEST_HOLD;
        } else {
            model.let_go();
        }
        assert_eq!((model.settle().kept(), model.remembered()), (vec![], vec![1, 3]));
    }
}

#[test]
fn a_regular_tick_waits_for_a_held_run_and_says_so_and_the_backfill_then_gives_way() {
    for policy in [ConcurrencyPolicy::Forbid, ConcurrencyPolicy::Replace] {
        let mut model = hourly(policy);
        let mut plan = model.backfill(hold(1, 3), PACE);
        assert_eq!((model.advance(&mut plan), model.at(101 * HOUR + 5)), (vec![1], "StoreSchedule".into()));
        let note = model.schedule().status.note.clone().unwrap();
        assert!(note.reason == Reason::EarlierRun && note.text.contains("run-3600 to end. That is a back-fill's"));
        assert_eq!(model.end_runs(true).step_of(&mut plan), BackfillStep::AwaitTick(hour(101)));
        assert_eq!(model.settle().step_of(&mut plan), BackfillStep::AwaitRun("run-363600".into()));
        assert_eq!(model.finish(true).advance(&mut plan), [2]);

        let mut forced = model.backfill(hold(5, 7), Pace { heeds_policy: false, ..PACE });
        assert_eq!(model.advance(&mut forced), [5, 6]);
    }
}

#[test]
fn an_overdue_tick_that_was_run_by_hand_is_not_run_again_on_resuming() {
    let mut model = hourly(ConcurrencyPolicy::Forbid);
    (model.job.is_suspended, model.now) = (true, hour(104) + seconds(9));
    model.trigger(hour(101), None).finish(true).trigger(hour(102), None).finish(true).runs.clear();
    model.trigger(hour(103), None).finish(false).job.is_suspended = false;
    assert_eq!(model.settle().served, [hour(104)]);
}

#[test]
fn a_late_run_names_the_ticks_that_it_leaves_out() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    let missed = |now| words::ticks_missed(model.job.schedule.as_ref().unwrap(), hour(1), now);
    assert_eq!(missed(hour(2) - seconds(1)), None);
    assert!(missed(hour(3)).unwrap().ends_with("--from 1970-01-01T02:00:00Z --to 1970-01-01T03:00:00Z`."));
    assert_eq!(words::ticks_missed(model.edit("@every 1s").schedule(), hour(1), hour(3)), None);
}

#[test]
fn a_schedule_that_begins_suspended_stores_the_conventions_and_its_outcomes() {
    let mut model = Model::new("@hourly", ConcurrencyPolicy::Allow);
    (model.job.is_suspended, model.now) = (true, hour(START));
    model.schedule().conventions.zone = Some("Asia/Tokyo".into());
    let status = model.trigger(hour(START), None).finish(false).schedule().status.clone();
    assert_eq!((status.is_valid, status.conventions.zone.as_deref()), (Some(true), Some("Asia/Tokyo")));
    assert_eq!((status.last_failure, status.next_run), (Some(model.now), None));
    model.job.is_suspended = false;
    assert_eq!(model.settle().schedule().success_due(), Some(hour(START + 2)));
}

#[test]
fn only_the_latest_ticks_run_by_hand_counts_as_the_schedules_last_outcome() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    let outcomes = |model: &mut Model| (model.schedule().status.last_success, model.schedule().status.last_failure);
    model.at(101 * HOUR);
    model.finish(false).trigger(hour(100), None).finish(true).trigger(hour(99), Some(hold(98, 99))).finish(false);
    assert_eq!(outcomes(&mut model), (None, Some(hour(101))));
    let repeated = model.trigger(hour(101), None).finish(true).now;
    assert_eq!(outcomes(&mut model), (Some(repeated), Some(hour(101))));
}

#[test]
fn a_suspended_schedule_keeps_its_next_tick_only_while_that_is_one() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    model.job.is_suspended = true;
    assert_eq!(model.edit("*/30 * * * *").settle().schedule().status.next_run, Some(hour(101)));
    assert_eq!(model.edit("30 * * * *").settle().schedule().status.next_run, None);
}

#[test]
fn a_success_is_due_by_the_second_tick_since_the_last_one() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    let due = |model: &Model| model.job.observe().schedule().unwrap().success_due().map(|due| due.as_second() / HOUR);
    (model.schedule().successes_kept, model.schedule().failures_kept) = (0, 0);
    for number in 101..105 {
        model.at(number * HOUR);
        assert_eq!(due(model.finish(false)), Some(102));
    }
    model.at(105 * HOUR);
    assert_eq!((due(model.finish(true)), model.runs.len()), (Some(107), 0));
    let ScheduleStatus { last_success, last_failure, .. } = model.schedule().status;
    assert_eq!((last_success, last_failure), (Some(hour(105)), Some(hour(104))));
    assert_eq!(due(model.edit("nonsense")), Some(105));
    model.job.is_suspended = true;
    assert_eq!(due(&model), None);

    // Whether the runs before an upgrade succeeded is not known.
    let mut upgraded = hourly(ConcurrencyPolicy::Allow);
    (upgraded.schedule().status.last_run, upgraded.schedule().status.next_run) = (Some(hour(150)), Some(hour(151)));
    upgraded.at(151 * HOUR);
    assert_eq!(due(&upgraded), Some(152));
}

#[test]
fn the_memory_of_successes_is_bounded_survives_a_backfill_with_gaps_and_ends_with_its_cron_line() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    for tick in [70, 60, 50, 40, 30, 20, 10] {
        model.trigger(hour(tick), None).finish(true);
    }
    assert_eq!(model.remembered(), [10, 20, 30, 40, 50]);
    for tick in 72..92 {
        model.trigger(hour(tick), Some(hold(72, 91))).finish(tick % 2 == 0);
    }
    assert_eq!(model.remembered(), [10, 20, 30, 40, 50, 90]);
    assert_eq!(model.schedule().status.succeeded.streaks.len(), STREAKS_KEPT);
    assert_eq!(model.edit("*/30 * * * *").remembered(), [0; 0]);
}

#[test]
fn a_backfill_goes_in_order_and_a_repeat_follows_retries_and_skips() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    let mut plan = model.backfill(hold(1, 5), PACE);
    assert_eq!((model.advance(&mut plan), model.step_of(&mut plan)), (vec![1, 2], BackfillStep::Follow));
    model.runs[0].run.as_mut().unwrap().succeeded = Some(false);
    assert_eq!(model.finish(true).advance(&mut plan), [3, 4]);

    let mut repeat = model.backfill(hold(1, 5), Pace { parallel: 3, ..PACE });
    assert_eq!(model.advance(&mut repeat), [1]);
    model.runs.retain(|part| part.name != "run-10800");
    assert_eq!(
        (model.finish(true).advance(&mut repeat), model.finish(true).step_of(&mut repeat)),
        (vec![5], BackfillStep::Finish)
    );
    assert_eq!((&repeat.ticks()[&hour(3)], repeat.is_complete()), (&TickProgress::Deleted("run-10800".into()), false));

    let mut careful = model.backfill(hold(3, 9), Pace { parallel: 1, stops_on_failure: true, ..PACE });
    assert_eq!(
        (model.advance(&mut careful), model.finish(false).step_of(&mut careful)),
        (vec![3], BackfillStep::Finish)
    );
}

#[test]
fn a_forced_backfill_repeats_each_tick_once_however_often_it_is_repeated() {
    let mut model = hourly(ConcurrencyPolicy::Allow);
    for tick in 1..=3 {
        model.trigger(hour(tick), Some(hold(1, 3))).finish(true);
    }
    let forced = Hold { is_forced: true, ..hold(1, 3) };
    assert!(model.backfill(hold(1, 3), PACE).is_complete() && forced.covers(hold(2, 3)) && !hold(1, 3).covers(forced));
    let mut plan = model.backfill(forced, PACE);
    assert_eq!(model.advance(&mut plan), [1, 2]);
    let mut repeat = model.finish(true).backfill(forced, PACE);
    assert_eq!(model.advance(&mut repeat), [3]);
    // The forced run's failure is the last word on its tick.
    let mut unforced = model.finish(false).backfill(hold(1, 3), PACE);
    assert_eq!(model.advance(&mut unforced), [3]);
}

#[test]
fn no_interruption_or_second_command_repeats_a_success_or_leaves_a_run_behind() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let policy =
            [ConcurrencyPolicy::Allow, ConcurrencyPolicy::Forbid, ConcurrencyPolicy::Replace][random.usize(..3)];
        let (mut model, range, mut successes) = (hourly(policy), hold(1, 16), Vec::new());
        (model.schedule().successes_kept, model.schedule().failures_kept) = (0, 0);
        let mut plans = [model.backfill(range, PACE), model.backfill(range, PACE)];
        for _ in 0..400 {
            let plan = &mut plans[random.usize(..2)];
            match random.u32(..10) {
                0..5 => match model.step_of(plan) {
                    BackfillStep::Start(tick) => {
                        assert!(!successes.contains(&tick), "seed {seed}: {tick} runs again");
                        let is_alone = model.runs.iter().all(|part| !part.run.unwrap().is_live());
                        assert!(is_alone || policy == ConcurrencyPolicy::Allow, "seed {seed}: two runs overlap");
                        model.trigger(tick, Some(range));
                    }
                    BackfillStep::Finish if plan.is_complete() => drop(model.let_go()),
                    _ => {}
                },
                5..8 => {
                    let live = model.runs.iter_mut().flat_map(|part| &mut part.run).find(|run| run.is_live());
                    if let Some(run) = live {
                        run.succeeded = Some(random.u32(..4) > 0);
                        successes.extend(run.tick.filter(|_| run.succeeded == Some(true)));
                    }
                }
                8 => *plan = model.backfill(range, PACE),
                _ => model.settle().memory = Memory::default(),
            }
        }
        assert_eq!((successes.len(), model.settle().kept()), (16, vec![]), "seed {seed}");
        assert!(model.backfill(range, PACE).is_complete(), "seed {seed}");
    }
}
