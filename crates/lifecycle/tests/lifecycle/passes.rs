//! Single passes over states that the model cluster does not come to by itself.

use std::sync::Arc;

use firesteel_lifecycle::{
    Attempt, Cause, Census, Deletion, Driver, Effect, End, Entry, Evidence, Form, Job, Logbook, Memory, Outcome,
    Overlap, Owner, Part, Pass, Pods, Quota, Record, Refusal, RestartWhen, Retain, Schedule, State, Step,
    SuspendReason, TickHistory, Timetable, Workload,
};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::harness::{restarting, seconds};
use crate::operator;
use State::*;

const NOW: Timestamp = Timestamp::constant(1000, 0);
const FAILURE: Outcome = Outcome::Failed { trouble: None };

#[derive(Clone, Default)]
struct World {
    job: Option<Job>,
    pods: Pods,
    quota: Quota,
}

fn owner(uid: &str) -> Option<Owner> {
    Some(Owner { name: "job".into(), uid: uid.into() })
}

fn workload(owner_uid: &str) -> Workload {
    Workload { owner: owner(owner_uid), is_protected: true, has_reservation: true, ..Workload::default() }
}

fn stateful_set(uid: &str) -> Part {
    let part = Part { kind: "StatefulSet", uid: uid.into(), owner: owner("job"), ..Part::default() };
    Part { makes_pods: true, generation: Some(0), ..part }
}

fn driver() -> Driver {
    Driver { name: "driver".into(), uid: "driver".into(), owner: owner("job"), ..Driver::default() }
}

impl World {
    fn in_states(form: Form, states: &[State]) -> Self {
        let mut entries = Vec::from_iter(states.iter().zip(0..).map(|(state, nth)| Entry::new(nth, *state, NOW, "")));
        let record = entries.pop().map(|current| Record { earlier: entries, ..Record::starting_at(current) });
        Self { job: Some(Job { form, uid: "job".into(), record, ..Job::default() }), ..Self::default() }
    }

    fn job(mut self, change: impl FnOnce(&mut Job)) -> Self {
        change(self.job.as_mut().unwrap());
        self
    }

    fn record(self, change: impl FnOnce(&mut Record)) -> Self {
        self.job(|job| change(job.record.as_mut().unwrap()))
    }

    fn driver(mut self, driver: Driver) -> Self {
        self.pods.drivers.push(Arc::new(driver));
        self
    }

    fn part(mut self, part: Part) -> Self {
        self.pods.parts.push(Arc::new(part));
        self
    }

    fn workload(self, workload: Workload) -> Self {
        Self { quota: Quota::Present(Arc::new(workload)), ..self }
    }

    fn pass(&self) -> Pass {
        Pass::new(self.job.clone(), self.pods.clone(), self.quota.clone(), Memory::default(), NOW)
    }

    /// Reads find the world as it is, sweeps succeed, and so does nothing else.
    fn answer(&self, effect: &Effect) -> Outcome {
        match (effect, &self.quota) {
            (Effect::LookUpJob, _) => Outcome::Job(self.job.clone()),
            (Effect::LookUpPods { .. }, _) => Outcome::Pods(self.pods.clone()),
            (Effect::LookUpWorkload, Quota::Present(workload)) => Outcome::Workload(Some(workload.clone())),
            (Effect::LookUpNamespace, _) => Outcome::Namespace { is_terminating: false },
            (Effect::Sweep(_), _) => Outcome::Swept,
            _ => FAILURE,
        }
    }

    fn go_on(&self, mut pass: Pass) -> Vec<Effect> {
        let mut effects = Vec::new();
        while let Step::Do(effect) = pass.next(NOW) {
            assert!(effects.len() < 50, "{effects:?}");
            effects.push(effect.clone());
            pass.absorb(effect.clone(), self.answer(&effect), NOW);
        }
        effects
    }

    fn plan(&self) -> String {
        names(self.go_on(self.pass()))
    }

    /// The first record that it would store.
    fn stored(&self) -> Record {
        let record = |effect| if let Effect::Store { record, .. } = effect { Some(*record) } else { None };
        self.go_on(self.pass()).into_iter().find_map(record).unwrap()
    }
}

fn names(effects: Vec<Effect>) -> String {
    Vec::from_iter(effects.iter().map(operator::name)).join(" ")
}

fn next(pass: &Pass) -> Effect {
    let Step::Do(effect) = pass.next(NOW) else { panic!("it rests") };
    effect
}

#[test]
fn a_write_with_no_clear_answer_is_followed_by_a_read_of_its_kind() {
    let world = World { quota: Quota::Absent, ..World::in_states(Form::Driven, &[Submitted]) };
    for (write, read) in
        [(Effect::Apply { admission: None }, "LookUpPods"), (Effect::RequestAdmission(None), "LookUpWorkload")]
    {
        let mut pass = world.pass();
        pass.absorb(write, FAILURE, NOW);
        assert_eq!(operator::name(&next(&pass)), read);
    }
}

#[test]
fn a_refusal_does_not_outlast_a_new_read_of_the_job() {
    let world = World::in_states(Form::Driven, &[Submitted]);
    let mut pass = world.pass();
    pass.absorb(next(&pass), Outcome::Refused(Refusal::InvalidSpec("Invalid.".into())), NOW);
    assert!(names(world.go_on(pass.clone())).contains("Failed"));
    pass.absorb(Effect::LookUpJob, world.answer(&Effect::LookUpJob), NOW);
    assert!(names(world.go_on(pass)).contains("Launch"));
}

#[test]
fn a_stale_change_of_a_workload_is_made_again_after_a_read() {
    let own = Workload { is_protected: false, request: Some("a".into()), ..workload("job") };
    let world = World::in_states(Form::Driven, &[Submitted]).job(|job| job.request = Some("a".into())).workload(own);
    let mut pass = world.pass();
    let change = next(&pass);
    pass.absorb(change.clone(), Outcome::Stale, NOW);
    assert_eq!(world.go_on(pass)[..2], [Effect::LookUpWorkload, change]);
}

#[test]
fn a_workload_that_is_new_to_the_pass_is_let_go_only_after_another_read_of_the_job() {
    let unused = Workload { has_reservation: false, ..workload("gone") };
    let mut pass = World::default().workload(unused.clone()).pass();
    pass.absorb(next(&pass), Outcome::Job(None), NOW);
    assert!(matches!(next(&pass), Effect::ChangeWorkload(..)));
    pass.absorb(
        Effect::LookUpWorkload,
        Outcome::Workload(Some(Arc::new(Workload { uid: "new".into(), ..unused }))),
        NOW,
    );
    assert_eq!(next(&pass), Effect::LookUpJob);
}

#[test]
fn a_driver_that_is_new_to_the_pass_is_released_only_after_another_read_of_the_job() {
    let held = |uid: &str| World::default().driver(Driver { uid: uid.into(), holds_result: true, ..driver() });
    let mut pass = held("known").pass();
    pass.absorb(next(&pass), Outcome::Job(None), NOW);
    assert!(matches!(next(&pass), Effect::Release(_)));
    pass.absorb(Effect::LookUpPods { with_executors: false }, Outcome::Pods(held("new").pods), NOW);
    assert_eq!(next(&pass), Effect::LookUpJob);
}

#[test]
fn the_quota_of_a_job_that_is_gone_waits_for_its_stateful_sets_but_not_for_those_outside_any_queue() {
    let is_let_go = |part| !World::default().workload(workload("gone")).part(part).plan().is_empty();
    let orphan = Part { owner: None, ..stateful_set("a") };
    assert!(is_let_go(orphan.clone()));
    assert!(!is_let_go(Part { was_admitted: true, ..orphan.clone() }));
    assert!(!is_let_go(Part { generation: None, ..orphan }));
}

#[test]
fn a_forerunners_workload_goes_once_the_namesake_has_pods_and_is_ignored_if_it_holds_nothing() {
    let touches_it = |world: World| world.plan().contains("Workload");
    let running = World::in_states(Form::Driven, &[DriverRequested]).driver(driver());
    assert!(touches_it(running.workload(workload("forerunner"))));

    let spent = Workload { is_protected: false, ..workload("forerunner") };
    let unqueued = World::in_states(Form::Driven, &[Submitted]).workload(spent);
    assert!(unqueued.plan().contains("Launch") && !touches_it(unqueued.clone()));
    assert!(!unqueued.workload(workload("forerunner")).plan().contains("Launch"));
}

#[test]
fn a_workload_that_no_watch_has_told_of_is_read_only_if_there_may_be_one() {
    let reads = |states: &[State], change: fn(&mut Job)| {
        World { quota: Quota::Unknown, ..World::in_states(Form::Driven, states).job(change) }
            .plan()
            .contains("LookUpWorkload")
    };
    let queued: fn(&mut Job) = |job| job.request = Some("a".into());
    assert!(reads(&[Submitted], queued));
    assert!(!reads(&[Submitted], |_| {}));
    assert!(!reads(&[Succeeded, ResourceReleased], queued));
    assert!(!reads(&[Submitted], |job| (job.request, job.outside_scope_of) = (Some("a".into()), Some("us".into()))));
}

#[test]
fn nothing_is_stopped_or_applied_while_the_workload_is_in_doubt() {
    let admitted = Driver { was_admitted: true, ..driver() };
    let world = World::in_states(Form::Driven, &[DriverRequested]).driver(admitted);
    let mut pass = World { quota: Quota::Absent, ..world.clone() }.pass();
    pass.absorb(Effect::LookUpWorkload, Outcome::Workload(None), NOW);
    assert!(names(world.go_on(pass.clone())).contains("Suspended"));
    pass.absorb(Effect::RequestAdmission(None), FAILURE, NOW);
    assert_eq!(names(world.go_on(pass)), "LookUpWorkload");

    let cluster = World::in_states(Form::Standing, &[RunningHealthy]).job(|job| job.request = Some("a".into()));
    assert_eq!(World { quota: Quota::Unknown, ..cluster }.plan(), "LookUpWorkload");
}

#[test]
fn a_part_that_cannot_be_deleted_does_not_shield_the_next() {
    let world = World::in_states(Form::Standing, &[Suspended])
        .job(|job| job.is_suspended = true)
        .record(|record| record.current.suspend_reason = Some(SuspendReason::Spec));
    let plan = world.part(stateful_set("a")).part(stateful_set("b")).plan();
    assert_eq!(plan.matches("DeleteStatefulSet").count(), 2, "{plan}");
}

#[test]
fn a_census_names_a_generation_only_once_its_parts_are_there() {
    let census = Census {
        lead_is_ready: false,
        since: NOW,
        lead_address: Some("old".into()),
        executors: Default::default(),
        generation: 1,
        taken: Timestamp::UNIX_EPOCH,
    };
    let world = World::in_states(Form::Standing, &[RunningHealthy])
        .job(|job| (job.generation, job.policy.keeps_census) = (2, true))
        .record(|record| record.census = Some(Box::new(census)));
    let complete = world.part(Part { generation: Some(2), total: 1, ..stateful_set("a") });
    assert_eq!(complete.stored().census.unwrap().generation, 2);
}

#[test]
fn a_container_that_the_kubelet_started_anew_is_deleted_whatever_is_retained() {
    for has_stopped in [false, true] {
        let evidence = Some(Box::new(Evidence { end: End::Restarted, ..Evidence::default() }));
        let world =
            World::in_states(Form::Driven, &[DriverRequested, Failed]).job(|job| job.policy.retain = Retain::Always);
        assert_eq!(
            world.driver(Driver { evidence, has_stopped, ..driver() }).plan().contains("DeleteDriver"),
            !has_stopped
        );
    }
}

#[test]
fn another_operators_driver_is_ours_by_its_name_unless_it_is_an_earlier_attempts() {
    let named = |name: &str| {
        let world = World::in_states(Form::Driven, &[DriverRequested]).driver(driver());
        world.record(|record| record.launched.driver_name = Some(name.into())).plan()
    };
    assert!(!named("driver").contains("Failed") && named("another").contains("Failed"));

    let deletion = Some(Deletion { requested: NOW, is_final: false });
    for (id, deletion, is_adopted) in [(0, deletion, true), (1, None, true), (1, deletion, false)] {
        let world = World::in_states(Form::Driven, &[Submitted]).record(|record| record.attempt.id = id);
        assert_eq!(world.driver(Driver { deletion, ..driver() }).plan().contains("DriverRequested"), is_adopted);
    }
}

#[test]
fn a_submission_that_another_operator_failed_is_revived_only_by_its_own_live_driver() {
    let plan = |driver| {
        World::in_states(Form::Driven, &[SchedulingFailure]).job(|job| job.revision = Some(1)).driver(driver).plan()
    };
    assert!(plan(driver()).contains("DriverRequested"));
    assert!(!plan(Driver { attempt: Some(0), ..driver() }).contains("DriverRequested"));
}

#[test]
fn a_driver_that_ran_ends_the_row_of_refusals() {
    let refused_twice = |record: &mut Record| record.attempt = Attempt { scheduling_failures: 2, ..Attempt::default() };
    let disrupted = World::in_states(Form::Driven, &[DriverRequested, Failed])
        .job(|job| (job.policy.restart.disruption_budget, job.policy.restart.keeps_limits_apart) = (1, true))
        .record(|record| record.current.cause = Some(Cause::Disrupted));
    let resumed = World::in_states(Form::Driven, &[DriverRequested, Suspended])
        .record(|record| record.current.suspend_reason = Some(SuspendReason::Spec));
    for world in [disrupted, resumed] {
        let Attempt { id, scheduling_failures, .. } = world.record(refused_twice).stored().attempt;
        assert_eq!((id, scheduling_failures), (1, 0));
    }
}

#[test]
fn a_restart_is_due_from_the_state_in_which_the_back_off_is_spent() {
    let due = |states: &[State], pauses_before_release| {
        let mut policy = restarting(RestartWhen::Always);
        policy.restart.pauses_before_release = pauses_before_release;
        World::in_states(Form::Driven, states).job(|job| job.policy = policy).job.unwrap().restart_due()
    };
    let later = Some(NOW + seconds(10));
    assert_eq!([due(&[ScheduledToRestart], false), due(&[ScheduledToRestart], true)], [later, None]);
    assert_eq!([due(&[Failed], true), due(&[Failed, TerminatedWithoutReleaseResources], true)], [later, None]);
}

#[test]
fn only_a_restored_job_gets_a_record_that_stands_in() {
    let held = World::in_states(Form::Driven, &[]).job(|job| job.is_suspended = true);
    assert!(!held.stored().stands_in);
}

/// A schedule whose stored tick has come.
fn overdue(has_run: bool) -> World {
    let (timetable, tick) = (Timetable::parse("* * * * *", TimeZone::UTC), Some(Timestamp::constant(960, 0)));
    let logbook =
        Logbook { last_run: tick.filter(|_| has_run), next_run: tick, is_valid: Some(true), ..Logbook::default() };
    let schedule = Schedule { timetable, overlap: Overlap::Allow, successes_kept: 1, failures_kept: 1, logbook };
    World::in_states(Form::Recurring, &[]).job(|job| job.schedule = Some(Box::new(schedule)))
}

#[test]
fn a_stored_tick_that_is_also_the_last_start_is_not_served_again() {
    assert_eq!([false, true].map(|has_run| overdue(has_run).plan().contains("LookUpTick")), [true, false]);
}

#[test]
fn a_tick_is_announced_with_the_version_up_to_which_it_has_had_no_run() {
    let world = overdue(false);
    let mut pass = world.pass();
    let look_up = world.go_on(pass.clone()).into_iter().find(|effect| matches!(effect, Effect::LookUpTick(_)));
    pass.absorb(look_up.unwrap(), Outcome::Tick(TickHistory::Unserved(9)), NOW);
    let starting = |effect| if let Effect::StoreLogbook { logbook, .. } = effect { logbook.starting } else { None };
    assert_eq!(world.go_on(pass).into_iter().find_map(starting).unwrap().version, 9);
}

#[test]
fn an_ending_that_needs_no_wait_leaves_nothing_to_remember() {
    let world = World::default().driver(Driver { evidence: Some(Box::default()), ..driver() });
    assert_eq!(world.pass().into_memory(), Memory::default());
}
