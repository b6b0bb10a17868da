//! Single passes over states that the model cluster does not come to by itself.

use std::sync::Arc;

use State::*;
use firesteel_lifecycle::{
    Attempt, Cause, ConcurrencyPolicy, Cron, Deletion, Driver, Effect, EffectResult, End, Entry, Evidence, Failure,
    JobEffect, Memory, Meta, Part, Pass, PodSummary, Pods, PodsEffect, Quota, Record, Refusal, RestartWhen, Retain,
    Schedule, ScheduleStatus, State, Step, SuspendReason, TickHistory, Workload, WorkloadEffect,
};
use firesteel_objects::Owner;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::harness::{restarting, seconds};
use crate::job::{Form, ModelJob};
use crate::operator;

const NOW: Timestamp = Timestamp::constant(1000, 0);
const FAILURE: Failure = Failure::Unclear { trouble: None };

#[derive(Clone, Default)]
struct Situation {
    job: Option<ModelJob>,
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

impl Situation {
    fn in_states(form: Form, states: &[State]) -> Self {
        let mut entries = Vec::from_iter(states.iter().zip(0..).map(|(state, nth)| Entry::new(nth, *state, NOW, "")));
        let record = entries.pop().map(|current| Record { earlier: entries, ..Record::starting_at(current) });
        Self { job: Some(ModelJob { form, uid: "job".into(), record, ..ModelJob::default() }), ..Self::default() }
    }

    fn job(mut self, change: impl FnOnce(&mut ModelJob)) -> Self {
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
        Pass::new(
            self.job.as_ref().map(ModelJob::observe),
            self.pods.clone(),
            self.quota.clone(),
            Memory::default(),
            NOW,
        )
    }

    /// Answers an effect. Reads find the situation as it is, sweeps succeed, and everything else fails.
    fn answer(&self, effect: &Effect) -> EffectResult {
        match (effect.clone(), &self.quota) {
            (Effect::Job(read @ JobEffect::LookUpJob), _) => {
                EffectResult::Job(read, Ok(self.job.as_ref().map(ModelJob::observe)))
            }
            (Effect::Pods(read @ PodsEffect::LookUpPods { .. }), _) => EffectResult::Pods(read, Ok(self.pods.clone())),
            (Effect::Workload(read @ WorkloadEffect::LookUpWorkload), Quota::Present(workload)) => {
                EffectResult::Workload(read, Ok(Some(workload.clone())))
            }
            (Effect::LookUpNamespace, _) => EffectResult::LookUpNamespace(Ok(false)),
            (Effect::Sweep(driver), _) => EffectResult::Sweep(driver, Ok(())),
            (other, _) => other.failed(FAILURE),
        }
    }

    fn go_on(&self, mut pass: Pass) -> Vec<Effect> {
        let mut effects = Vec::new();
        while let Step::Do(effect) = pass.next(NOW) {
            assert!(effects.len() < 50, "{effects:?}");
            effects.push(effect.clone());
            pass.absorb(self.answer(&effect), NOW);
        }
        effects
    }

    fn plan(&self) -> String {
        names(self.go_on(self.pass()))
    }

    /// The first record that a pass would store.
    fn stored(&self) -> Record {
        let record =
            |effect| if let Effect::Job(JobEffect::Store { record, .. }) = effect { Some(*record) } else { None };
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
    let situation = Situation { quota: Quota::Absent, ..Situation::in_states(Form::Application, &[Submitted]) };
    for (write, read) in [
        (Effect::Pods(PodsEffect::Apply { admission: None }), "LookUpPods"),
        (Effect::Workload(WorkloadEffect::RequestAdmission(None)), "LookUpWorkload"),
    ] {
        let mut pass = situation.pass();
        pass.absorb(write.failed(FAILURE), NOW);
        assert_eq!(operator::name(&next(&pass)), read);
    }
}

#[test]
fn a_refusal_does_not_outlast_a_new_read_of_the_job() {
    let situation = Situation::in_states(Form::Application, &[Submitted]);
    let mut pass = situation.pass();
    pass.absorb(next(&pass).failed(Failure::Refused(Refusal::InvalidSpec("Invalid.".into()))), NOW);
    assert!(names(situation.go_on(pass.clone())).contains("Failed"));
    pass.absorb(situation.answer(&Effect::Job(JobEffect::LookUpJob)), NOW);
    assert!(names(situation.go_on(pass)).contains("Launch"));
}

#[test]
fn a_stale_change_of_a_workload_is_made_again_after_a_read() {
    let own = Workload { is_protected: false, request: Some("a".into()), ..workload("job") };
    let situation =
        Situation::in_states(Form::Application, &[Submitted]).job(|job| job.request = Some("a".into())).workload(own);
    let mut pass = situation.pass();
    let change = next(&pass);
    pass.absorb(change.clone().failed(Failure::Stale), NOW);
    assert_eq!(situation.go_on(pass)[..2], [Effect::Workload(WorkloadEffect::LookUpWorkload), change]);
}

#[test]
fn a_workload_that_is_new_to_the_pass_is_let_go_only_after_another_read_of_the_job() {
    let unused = Workload { has_reservation: false, ..workload("gone") };
    let mut pass = Situation::default().workload(unused.clone()).pass();
    pass.absorb(EffectResult::Job(JobEffect::LookUpJob, Ok(None)), NOW);
    assert!(matches!(next(&pass), Effect::Workload(WorkloadEffect::ChangeWorkload(..))));
    pass.absorb(
        EffectResult::Workload(
            WorkloadEffect::LookUpWorkload,
            Ok(Some(Arc::new(Workload { uid: "new".into(), ..unused }))),
        ),
        NOW,
    );
    assert_eq!(next(&pass), Effect::Job(JobEffect::LookUpJob));
}

#[test]
fn a_driver_that_is_new_to_the_pass_is_released_only_after_another_read_of_the_job() {
    let held = |uid: &str| Situation::default().driver(Driver { uid: uid.into(), holds_result: true, ..driver() });
    let mut pass = held("known").pass();
    pass.absorb(EffectResult::Job(JobEffect::LookUpJob, Ok(None)), NOW);
    assert!(matches!(next(&pass), Effect::Pods(PodsEffect::Release(_))));
    pass.absorb(EffectResult::Pods(PodsEffect::LookUpPods { with_executors: false }, Ok(held("new").pods)), NOW);
    assert_eq!(next(&pass), Effect::Job(JobEffect::LookUpJob));
}

#[test]
fn the_quota_of_a_job_that_is_gone_waits_for_its_stateful_sets_but_not_for_those_outside_any_queue() {
    let is_let_go = |part| !Situation::default().workload(workload("gone")).part(part).plan().is_empty();
    let orphan = Part { owner: None, ..stateful_set("a") };
    assert!(is_let_go(orphan.clone()));
    assert!(!is_let_go(Part { was_admitted: true, ..orphan.clone() }));
    assert!(!is_let_go(Part { generation: None, ..orphan }));
}

#[test]
fn a_predecessors_workload_goes_once_the_new_job_has_pods_and_is_ignored_if_it_holds_nothing() {
    let touches_it = |situation: Situation| situation.plan().contains("Workload");
    let running = Situation::in_states(Form::Application, &[DriverRequested]).driver(driver());
    assert!(touches_it(running.workload(workload("predecessor"))));

    let spent = Workload { is_protected: false, ..workload("predecessor") };
    let unqueued = Situation::in_states(Form::Application, &[Submitted]).workload(spent);
    assert!(unqueued.plan().contains("Launch") && !touches_it(unqueued.clone()));
    assert!(!unqueued.workload(workload("predecessor")).plan().contains("Launch"));
}

#[test]
fn a_workload_that_no_watch_has_told_of_is_read_only_if_there_may_be_one() {
    let reads = |states: &[State], change: fn(&mut ModelJob)| {
        Situation { quota: Quota::Unknown, ..Situation::in_states(Form::Application, states).job(change) }
            .plan()
            .contains("LookUpWorkload")
    };
    let queued: fn(&mut ModelJob) = |job| job.request = Some("a".into());
    assert!(reads(&[Submitted], queued));
    assert!(!reads(&[Submitted], |_| {}));
    assert!(!reads(&[Succeeded, ResourceReleased], queued));
    assert!(!reads(&[Submitted], |job| (job.request, job.outside_scope_of) = (Some("a".into()), Some("us".into()))));
}

#[test]
fn nothing_is_stopped_or_applied_while_the_workload_is_in_doubt() {
    let admitted = Driver { was_admitted: true, ..driver() };
    let situation = Situation::in_states(Form::Application, &[DriverRequested]).driver(admitted);
    let mut pass = Situation { quota: Quota::Absent, ..situation.clone() }.pass();
    pass.absorb(EffectResult::Workload(WorkloadEffect::LookUpWorkload, Ok(None)), NOW);
    assert!(names(situation.go_on(pass.clone())).contains("Suspended"));
    pass.absorb(Effect::Workload(WorkloadEffect::RequestAdmission(None)).failed(FAILURE), NOW);
    assert_eq!(names(situation.go_on(pass)), "LookUpWorkload");

    let cluster = Situation::in_states(Form::Service, &[RunningHealthy]).job(|job| job.request = Some("a".into()));
    assert_eq!(Situation { quota: Quota::Unknown, ..cluster }.plan(), "LookUpWorkload");
}

#[test]
fn a_part_that_cannot_be_deleted_does_not_shield_the_next() {
    let situation = Situation::in_states(Form::Service, &[Suspended])
        .job(|job| job.is_suspended = true)
        .record(|record| record.current.suspend_reason = Some(SuspendReason::Spec));
    let plan = situation.part(stateful_set("a")).part(stateful_set("b")).plan();
    assert_eq!(plan.matches("DeleteStatefulSet").count(), 2, "{plan}");
}

#[test]
fn a_pod_summary_names_a_generation_only_once_its_parts_are_there() {
    let pod_summary = PodSummary {
        lead_is_ready: false,
        since: NOW,
        lead_address: Some("old".into()),
        executors: Default::default(),
        generation: 1,
        taken: Timestamp::UNIX_EPOCH,
    };
    let situation = Situation::in_states(Form::Service, &[RunningHealthy])
        .job(|job| (job.generation, job.service_policy.summarizes_pods) = (2, true))
        .record(|record| record.pod_summary = Some(Box::new(pod_summary)));
    let complete = situation.part(Part { generation: Some(2), total: 1, ..stateful_set("a") });
    assert_eq!(complete.stored().pod_summary.unwrap().generation, 2);
}

#[test]
fn a_container_that_the_kubelet_started_anew_is_deleted_whatever_is_retained() {
    for has_stopped in [false, true] {
        let evidence = Some(Box::new(Evidence { end: End::Restarted, ..Evidence::default() }));
        let situation = Situation::in_states(Form::Application, &[DriverRequested, Failed])
            .job(|job| job.policy.retain = Retain::Always);
        assert_eq!(
            situation.driver(Driver { evidence, has_stopped, ..driver() }).plan().contains("DeleteDriver"),
            !has_stopped
        );
    }
}

#[test]
fn another_operators_driver_is_ours_by_its_name_unless_it_is_an_earlier_attempts() {
    let named = |name: &str| {
        let situation = Situation::in_states(Form::Application, &[DriverRequested]).driver(driver());
        situation.record(|record| record.launched.driver_name = Some(name.into())).plan()
    };
    assert!(!named("driver").contains("Failed") && named("another").contains("Failed"));

    let deletion = Some(Deletion { requested: NOW, is_final: false });
    for (id, deletion, is_adopted) in [(0, deletion, true), (1, None, true), (1, deletion, false)] {
        let situation = Situation::in_states(Form::Application, &[Submitted]).record(|record| record.attempt.id = id);
        assert_eq!(situation.driver(Driver { deletion, ..driver() }).plan().contains("DriverRequested"), is_adopted);
    }
}

#[test]
fn a_submission_that_another_operator_failed_is_revived_only_by_its_own_live_driver() {
    let plan = |driver| {
        Situation::in_states(Form::Application, &[SchedulingFailure])
            .job(|job| job.revision = Some(1))
            .driver(driver)
            .plan()
    };
    assert!(plan(driver()).contains("DriverRequested"));
    assert!(!plan(Driver { attempt: Some(0), ..driver() }).contains("DriverRequested"));
}

#[test]
fn a_driver_that_ran_ends_the_row_of_refusals() {
    let refused_twice = |record: &mut Record| record.attempt = Attempt { scheduling_failures: 2, ..Attempt::default() };
    let disrupted = Situation::in_states(Form::Application, &[DriverRequested, Failed])
        .job(|job| (job.policy.restart.disruption_budget, job.policy.restart.keeps_limits_apart) = (1, true))
        .record(|record| record.current.cause = Some(Cause::Disrupted));
    let resumed = Situation::in_states(Form::Application, &[DriverRequested, Suspended])
        .record(|record| record.current.suspend_reason = Some(SuspendReason::Spec));
    for situation in [disrupted, resumed] {
        let Attempt { id, scheduling_failures, .. } = situation.record(refused_twice).stored().attempt;
        assert_eq!((id, scheduling_failures), (1, 0));
    }
}

#[test]
fn a_restart_is_due_from_the_state_in_which_the_back_off_is_spent() {
    let due = |states: &[State], pauses_before_release| {
        let mut policy = restarting(RestartWhen::Always);
        policy.restart.pauses_before_release = pauses_before_release;
        Situation::in_states(Form::Application, states).job(|job| job.policy = policy).job.unwrap().restart_due()
    };
    let later = Some(NOW + seconds(10));
    assert_eq!([due(&[ScheduledToRestart], false), due(&[ScheduledToRestart], true)], [later, None]);
    assert_eq!([due(&[Failed], true), due(&[Failed, TerminatedWithoutReleaseResources], true)], [later, None]);
}

#[test]
fn only_a_restored_job_gets_a_record_that_stands_in() {
    let held = Situation::in_states(Form::Application, &[]).job(|job| job.is_suspended = true);
    assert!(!held.stored().stands_in);
}

/// A schedule whose stored tick has come.
fn overdue(has_run: bool) -> Situation {
    let (cron, tick) = (Cron::parse("* * * * *", TimeZone::UTC), Some(Timestamp::constant(960, 0)));
    let status = ScheduleStatus {
        last_run: tick.filter(|_| has_run),
        next_run: tick,
        is_valid: Some(true),
        ..ScheduleStatus::default()
    };
    let schedule = Schedule {
        meta: Meta::default(),
        cron,
        concurrency: ConcurrencyPolicy::Allow,
        successes_kept: 1,
        failures_kept: 1,
        conventions: Default::default(),
        status,
    };
    Situation::in_states(Form::Schedule, &[]).job(|job| job.schedule = Some(Box::new(schedule)))
}

#[test]
fn a_stored_tick_that_is_also_the_last_start_is_not_served_again() {
    assert_eq!([false, true].map(|has_run| overdue(has_run).plan().contains("LookUpTick")), [true, false]);
}

#[test]
fn a_tick_is_announced_with_the_version_up_to_which_it_has_had_no_run() {
    let situation = overdue(false);
    let mut pass = situation.pass();
    let asked = situation
        .go_on(pass.clone())
        .into_iter()
        .find_map(|effect| if let Effect::LookUpTick(asked) = effect { Some(asked) } else { None });
    pass.absorb(EffectResult::LookUpTick(asked.unwrap(), Ok(TickHistory::Unserved(9))), NOW);
    let starting =
        |effect| if let Effect::Job(JobEffect::StoreSchedule { status, .. }) = effect { status.starting } else { None };
    assert_eq!(situation.go_on(pass).into_iter().find_map(starting).unwrap().version, 9);
}

#[test]
fn an_ending_that_needs_no_wait_leaves_nothing_to_remember() {
    let situation = Situation::default().driver(Driver { evidence: Some(Box::default()), ..driver() });
    assert_eq!(situation.pass().into_memory(), Memory::default());
}
