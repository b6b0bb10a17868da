//! Schedules against a model of their own: tables, and a seeded simulation.

mod backfills;
mod moments;

use std::sync::Arc;

use fastrand::Rng;
use firesteel_lifecycle::{
    ConcurrencyPolicy, Cron, Driver, Effect, EffectResult, Failure, JobEffect, Memory, Meta, Part, Pass, Pods,
    PodsEffect, Quota, Reason, Refusal, Run, Schedule, ScheduleStatus, StartedRun, Step, TickHistory, Unserved,
};
use firesteel_objects::Owner;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::harness::seconds;
use crate::job::{Form, ModelJob};
use crate::operator::{self, Fault};

#[derive(Default)]
struct Model {
    now: Timestamp,
    job: ModelJob,
    runs: Vec<Part>,
    drivers: Vec<Driver>,
    /// The tick of every run that there has been. Their count stands for the resource version.
    served: Vec<Timestamp>,
    /// The API server no longer has the history of runs.
    is_compacted: bool,
    is_refusing: bool,
    /// How far the API server's clock is behind.
    run_age: SignedDuration,
    /// What the operator's watch has delivered of the runs.
    cached_runs: Vec<Part>,
    memory: Memory,
    wake: Option<Timestamp>,
}

impl Model {
    fn new(text: &str, concurrency: ConcurrencyPolicy) -> Self {
        let cron = Cron::parse(text, TimeZone::UTC);
        let schedule = Schedule {
            meta: Meta::default(),
            cron,
            concurrency,
            successes_kept: 1,
            failures_kept: 1,
            conventions: Default::default(),
            status: ScheduleStatus::default(),
        };
        Self {
            job: ModelJob {
                form: Form::Schedule,
                uid: "job".into(),
                schedule: Some(Box::new(schedule)),
                ..ModelJob::default()
            },
            ..Self::default()
        }
    }

    fn schedule(&mut self) -> &mut Schedule {
        self.job.schedule.as_mut().unwrap()
    }

    fn edit(&mut self, text: &str) -> &mut Self {
        self.schedule().cron = Cron::parse(text, TimeZone::UTC);
        self
    }

    fn end_runs(&mut self, succeeded: bool) -> &mut Self {
        self.runs.retain(|part| !part.is_deleted);
        self.runs.iter_mut().flat_map(|part| &mut part.run).for_each(|run| _ = run.succeeded.get_or_insert(succeeded));
        self
    }

    fn next_run(&mut self) -> i64 {
        self.schedule().status.next_run.unwrap().as_second()
    }

    /// A pass at that second, with no faults and the watch caught up.
    fn at(&mut self, second: i64) -> String {
        (self.now, self.cached_runs) = (Timestamp::from_second(second).unwrap(), self.runs.clone());
        self.pass(|| None)
    }

    fn pass(&mut self, mut fault: impl FnMut() -> Option<Fault>) -> String {
        let mut pass = Pass::new(
            Some(self.job.observe()),
            self.pods(),
            Quota::Ignored,
            std::mem::take(&mut self.memory),
            self.now,
        );
        let mut names = Vec::new();
        loop {
            match pass.next(self.now) {
                Step::Do(effect) => {
                    names.push(operator::name(&effect));
                    assert!(names.len() < 50, "the operator does not rest: {names:?}");
                    let (fault, known) = (fault(), self.cached_runs.clone());
                    let outcome =
                        (fault != Some(Fault::Dropped)).then(|| self.perform(&effect)).filter(|_| fault.is_none());
                    if outcome.is_none() {
                        self.cached_runs = known;
                    }
                    pass.absorb(outcome.unwrap_or(effect.failed(Failure::Unclear { trouble: None })), self.now);
                }
                Step::Rest { wake, .. } => {
                    (self.wake, self.memory) = (wake, pass.into_memory());
                    return names.join(" ");
                }
            }
        }
    }

    fn pods(&self) -> Pods {
        let parts = self.cached_runs.iter().cloned().map(Arc::new).collect();
        Pods { parts, runs_version: self.served.len() as u64, ..Pods::default() }
    }

    fn perform(&mut self, effect: &Effect) -> EffectResult {
        match effect.clone() {
            Effect::Job(effect) => {
                if let JobEffect::StoreSchedule { status, .. } = &effect {
                    (self.schedule().status, self.job.version) = ((**status).clone(), self.served.len() as u64);
                }
                EffectResult::Job(effect, Ok(Some(self.job.observe())))
            }
            Effect::LookUpTick(asked @ Unserved { tick, version }) => {
                let (name, present) = (format!("run-{}", tick.as_second()), self.served.len() as u64);
                let history = match self.served[version as usize..].contains(&tick) {
                    _ if self.runs.iter().any(|run| run.name == name) => TickHistory::Served(name),
                    _ if self.is_compacted => TickHistory::Expired(present),
                    true => TickHistory::Served(name),
                    false => TickHistory::Unserved(present),
                };
                EffectResult::LookUpTick(asked, Ok(history))
            }
            Effect::StartRun { tick } if self.is_refusing => {
                EffectResult::StartRun(tick, Err(Failure::Refused(Refusal::Denied("No.".into(), None))))
            }
            Effect::StartRun { tick } => {
                let name = self.start(tick);
                self.cached_runs.retain(|part| part.name != name);
                self.cached_runs.extend(self.runs.iter().find(|part| part.name == name).cloned());
                EffectResult::StartRun(tick, Ok(StartedRun { name, pods: self.pods() }))
            }
            Effect::LookUpRunDrivers(run) => EffectResult::LookUpRunDrivers(run, Ok(self.drivers.clone())),
            Effect::Pods(effect @ (PodsEffect::DeletePart(_) | PodsEffect::LookUpPods { .. })) => {
                if let PodsEffect::DeletePart(doomed) = &effect {
                    self.runs.iter_mut().filter(|part| part.uid == doomed.uid).for_each(|part| part.is_deleted = true);
                    self.runs.retain(|part| !part.is_deleted || part.run.unwrap().succeeded.is_none());
                }
                self.cached_runs = self.runs.clone();
                EffectResult::Pods(effect, Ok(self.pods()))
            }
            other => panic!("{other:?} is nothing for a schedule"),
        }
    }

    fn start(&mut self, tick: Timestamp) -> String {
        let name = format!("run-{}", tick.as_second());
        if self.runs.iter().all(|part| part.name != name) {
            let mut own = self.runs.iter().filter(|part| part.is_owned_by("job"));
            let is_alone = own.all(|part| part.run.unwrap().succeeded.is_some());
            assert!(is_alone || self.schedule().concurrency == ConcurrencyPolicy::Allow, "two runs overlap");
            assert!(tick <= self.now && self.served.last() < Some(&tick), "the tick {tick} is early, or has had a run");
            self.served.push(tick);
            let (owner, run) = (
                Some(Owner { name: "job".into(), uid: "job".into() }),
                Some(Run { tick: Some(tick), ..Run::default() }),
            );
            self.runs.push(Part {
                uid: name.clone(),
                name: name.clone(),
                owner,
                run,
                created: self.now - self.run_age,
                ..Part::default()
            });
        }
        name
    }
}

#[test]
fn nothing_runs_at_creation_and_missed_ticks_collapse_into_one() {
    let mut model = Model::new("* * * * *", ConcurrencyPolicy::Allow);
    assert_eq!(
        (model.at(0), model.at(59), model.wake.unwrap().as_second()),
        ("StoreSchedule".into(), String::new(), 60)
    );
    assert_eq!((model.at(60), model.next_run()), ("StoreSchedule StartRun StoreSchedule".into(), 120));
    assert_eq!(
        (model.at(310), model.next_run(), model.served.len()),
        ("StoreSchedule StartRun StoreSchedule".into(), 360, 2)
    );
    assert_eq!(model.schedule().status.last_run_name.as_deref(), Some("run-120"));
}

#[test]
fn a_first_tick_that_passed_in_our_absence_runs_unless_the_spec_has_changed() {
    for (generation, effects) in
        [(1, "StoreSchedule LookUpTick StoreSchedule StartRun StoreSchedule"), (2, "StoreSchedule")]
    {
        let mut model = Model::new("@hourly", ConcurrencyPolicy::Allow);
        model.job.generation = generation;
        assert_eq!(model.at(4000), effects);
    }
}

#[test]
fn an_edit_takes_effect_at_once() {
    let mut model = Model::new("@hourly", ConcurrencyPolicy::Allow);
    model.at(0);
    for (text, now, next) in
        [("*/5 * * * *", 10, 300), ("7 * * * *", 400, 420), ("@every 1h", 410, 3600), ("@every 10s", 500, 510)]
    {
        assert_eq!((model.edit(text).at(now), model.next_run()), ("StoreSchedule".into(), next), "{text}");
    }
    assert_eq!((model.edit("nonsense").at(600), model.at(700)), ("StoreSchedule".into(), String::new()));
    assert_eq!((model.schedule().status.is_valid, model.schedule().status.next_run), (Some(false), None));
    assert_eq!((model.edit("@every 1m").at(800), model.next_run()), ("StoreSchedule".into(), 860));
    assert_eq!((model.at(865), model.next_run()), ("StoreSchedule StartRun StoreSchedule".into(), 925));
}

#[test]
fn forbid_names_the_run_in_the_way_and_replace_waits_for_it_to_go() {
    let mut model = Model::new("* * * * *", ConcurrencyPolicy::Forbid);
    model.at(0);
    assert_eq!(
        (model.at(60), model.at(120)),
        ("LookUpPods StoreSchedule StartRun StoreSchedule".into(), "StoreSchedule".into())
    );
    assert!(model.schedule().status.note.as_ref().unwrap().text.contains("waits for run-60"));
    assert!(model.end_runs(true).at(200).contains("StartRun") && model.schedule().status.note.is_none());

    model.schedule().concurrency = ConcurrencyPolicy::Replace;
    model.runs[1].run.as_mut().unwrap().is_succeeding = true;
    assert_eq!(model.at(240), "");
    model.runs[1].run.as_mut().unwrap().is_succeeding = false;
    assert_eq!((model.at(240), model.at(242)), ("LookUpRunDrivers LookUpPods Delete".into(), "StoreSchedule".into()));
    assert_eq!(model.end_runs(true).at(243), "LookUpPods StoreSchedule StartRun StoreSchedule");
}

#[test]
fn forbid_counts_a_run_with_no_owner_only_if_it_was_restored_with_the_schedule_and_runs() {
    let live = Run { is_restored: true, ..Run::default() };
    let another = Some(Owner { name: "job".into(), uid: "another".into() });
    for (is_restored, owner, run, is_in_the_way) in [
        (true, None, live, true),
        (true, None, Run { awaits_status: true, ..live }, false),
        (true, None, Run::default(), false),
        (true, another, live, false),
        (false, None, live, false),
    ] {
        let mut model = Model::new("* * * * *", ConcurrencyPolicy::Forbid);
        model.job.is_restored = is_restored;
        model.runs.push(Part { name: "old".into(), owner, run: Some(run), ..Part::default() });
        model.at(10);
        assert_eq!(!model.at(60).contains("StartRun"), is_in_the_way, "{is_restored}, {:?}", model.runs[0]);
    }
}

#[test]
fn replace_waits_for_a_result_that_only_the_runs_own_driver_holds() {
    let owner = |uid: &str| Some(Owner { name: "run-60".into(), uid: uid.into() });
    let ended =
        Driver { owner: owner("run-60"), holds_result: true, evidence: Some(Box::default()), ..Driver::default() };
    let replaced = "LookUpRunDrivers LookUpPods Delete";
    for (driver, effects) in [
        (ended.clone(), "LookUpRunDrivers"),
        (Driver { evidence: None, ..ended.clone() }, replaced),
        (Driver { holds_result: false, ..ended.clone() }, replaced),
        (Driver { owner: owner("an earlier job"), ..ended.clone() }, replaced),
    ] {
        let mut model = Model::new("* * * * *", ConcurrencyPolicy::Replace);
        model.at(0);
        model.at(60);
        model.drivers = vec![driver];
        assert_eq!(model.at(120), effects);
    }
}

#[test]
fn replace_asks_again_until_the_result_is_stored_and_reads_the_run_after_its_driver() {
    let mut model = Model::new("* * * * *", ConcurrencyPolicy::Replace);
    model.at(0);
    model.at(60);
    let owner = Some(Owner { name: "run-60".into(), uid: "run-60".into() });
    model.drivers = vec![Driver { owner, holds_result: true, evidence: Some(Box::default()), ..Driver::default() }];
    model.at(130);
    assert_eq!(model.wake.unwrap().as_second(), 132);

    model.end_runs(true).drivers.clear();
    assert_eq!(model.pass(|| None), "LookUpRunDrivers LookUpPods StoreSchedule StoreSchedule StartRun StoreSchedule");
    assert_eq!((model.schedule().status.successes.join(" "), model.runs.len()), ("run-60".into(), 2));
}

#[test]
fn the_newest_runs_are_kept_and_a_suspension_freezes_everything() {
    let mut model = Model::new("* * * * *", ConcurrencyPolicy::Allow);
    for (second, succeeded) in [(0, true), (60, true), (120, false), (180, true), (240, false)] {
        model.at(second);
        model.end_runs(succeeded);
    }
    model.job.is_suspended = true;
    assert_eq!((model.at(400), model.runs.len()), (String::new(), 3));
    model.job.is_suspended = false;
    model.at(400);
    let ScheduleStatus { successes, failures, .. } = model.schedule().status.clone();
    assert_eq!(([successes, failures].concat().join(" "), model.runs.len()), ("run-180 run-240".into(), 3));
}

#[test]
fn a_refused_run_is_shown_and_tried_again() {
    let mut model = Model::new("@hourly", ConcurrencyPolicy::Allow);
    model.at(0);
    model.is_refusing = true;
    assert_eq!(
        (model.at(3600), model.wake.unwrap().as_second()),
        ("StoreSchedule StartRun StoreSchedule StoreSchedule".into(), 3620)
    );
    assert_eq!(model.schedule().status.starting, None);
    model.is_refusing = false;
    assert_eq!((model.at(3620), model.served[0].as_second()), ("StoreSchedule StartRun StoreSchedule".into(), 3600));
}

#[test]
fn a_run_that_is_gone_before_it_could_be_recorded_is_not_made_again() {
    let mut model = Model::new("* * * * *", ConcurrencyPolicy::Allow);
    model.at(0);
    let mut faults = [None, None].into_iter().chain(std::iter::repeat(Some(Fault::Dropped)));
    model.now += seconds(60);
    model.pass(|| faults.next().flatten());
    model.runs.clear();
    assert_eq!((model.at(61), model.next_run()), ("LookUpJob StoreSchedule".into(), 120));
}

/// A schedule whose operator was killed at its first tick, after making `calls` calls.
fn cut_off_after(calls: usize) -> Model {
    let mut model = Model::new("* * * * *", ConcurrencyPolicy::Allow);
    model.at(0);
    let mut faults = std::iter::repeat_n(None, calls).chain(std::iter::repeat(Some(Fault::Dropped)));
    model.now += seconds(60);
    model.pass(|| faults.next().flatten());
    model.memory = Memory::default();
    model
}

#[test]
fn history_tells_a_run_that_was_deleted_unrecorded_from_one_that_was_never_made() {
    let mut made = cut_off_after(2);
    made.runs.clear();
    assert_eq!((made.at(61), made.served.len(), made.next_run()), ("LookUpTick StoreSchedule".into(), 1, 120));
    assert_eq!(made.schedule().status.last_run_name.as_deref(), Some("run-60"));

    let mut never = Model::new("* * * * *", ConcurrencyPolicy::Allow);
    never.at(0);
    never.schedule().status.starting = Some(Unserved { tick: Timestamp::from_second(60).unwrap(), version: 0 });
    never.memory = Memory::default();
    assert_eq!((never.at(60), never.served.len()), ("LookUpTick StartRun StoreSchedule".into(), 1));
}

#[test]
fn with_no_history_a_tick_that_was_being_served_is_left_out_and_any_other_runs() {
    let mut model = cut_off_after(2);
    (model.is_compacted, model.runs) = (true, Vec::new());
    assert_eq!((model.at(61), model.at(62), model.served.len()), ("LookUpTick StoreSchedule".into(), String::new(), 1));
    assert_eq!(model.schedule().status.note.as_ref().map(|note| note.reason), Some(Reason::SkippedTick));

    model.memory = Memory::default();
    assert_eq!(model.at(130), "LookUpTick StoreSchedule StartRun StoreSchedule");
    assert_eq!((model.served.len(), &model.schedule().status.note), (2, &None));
}

#[test]
fn the_next_tick_is_counted_by_the_clock_that_it_is_due_by() {
    let mut model = Model::new("@every 3s", ConcurrencyPolicy::Allow);
    (model.run_age, model.job.generation) = (seconds(600), 1);
    model.at(600);
    assert_eq!((model.served.len(), model.next_run(), model.at(602)), (1, 603, String::new()));
}

#[test]
fn no_schedule_of_faults_gives_a_tick_two_runs_or_none() {
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let texts = ["* * * * *", "*/2 * * * *", "@every 45s", "@every 3m"];
        let mut model = Model::new(
            texts[0],
            [ConcurrencyPolicy::Allow, ConcurrencyPolicy::Forbid, ConcurrencyPolicy::Replace][random.usize(..3)],
        );
        (model.schedule().successes_kept, model.schedule().failures_kept) = (random.usize(..2), random.usize(..3));
        for _ in 0..60 {
            match random.u32(..12) {
                0..4 => {
                    drop(model.pass(|| [None, None, Some(Fault::Dropped), Some(Fault::ReplyLost)][random.usize(..4)]))
                }
                4..7 => model.now += seconds(random.i64(0..70)),
                7 => model.cached_runs = model.runs.clone(),
                8 => (model.memory, model.cached_runs) = (Memory::default(), model.runs.clone()),
                10 => model.runs.clear(),
                9 => _ = model.edit(texts[random.usize(..4)]),
                _ => _ = model.end_runs(random.bool()),
            }
        }
        let now = model.now.as_second();
        model.at(now);
        model.end_runs(true).at(now);
        let (due, before) = (model.next_run(), model.served.len());
        assert!(due > now && model.wake.unwrap().as_second() == due, "seed {seed}");
        model.end_runs(true).at(due);
        assert_eq!((model.at(due), &model.served[before..]), (String::new(), &[model.now][..]), "seed {seed}");
    }
}
