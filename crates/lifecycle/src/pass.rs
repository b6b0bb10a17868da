//! One reconciliation of one job: effects are carried out, and their results absorbed, until nothing is left to do.

use std::sync::Arc;

use jiff::Timestamp;

use crate::application::Application;
use crate::effect::{Effect, EffectResult, Failure, JobEffect, Notice, PodsEffect, Reply, StartedRun, WorkloadEffect};
use crate::history::History;
use crate::job::Job;
use crate::memory::{Memory, PodWarning, TickState};
use crate::note::Note;
use crate::plan;
use crate::pods::Pods;
use crate::refusal::Refusal;
use crate::resize::Misses;
use crate::schedule::ScheduleStatus;
use crate::state::State;
use crate::view::View;
use crate::workload::{Quota, Workload};

#[derive(Clone, Debug)]
pub struct Pass {
    view: View,
    /// The effects whose precondition failed. They are not tried again until a live read has come.
    stale: Vec<Effect>,
    /// The effects that had no clear answer. They are not tried again in this pass.
    failed: Vec<Effect>,
    trouble: Option<Note>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Do(Effect),
    Rest {
        /// The job needs its next pass at this time, even if nothing changes.
        wake: Option<Timestamp>,
        /// Something could not be done, and needs another pass.
        is_unfinished: bool,
    },
}

impl Pass {
    pub fn new(job: Option<Job>, pods: Pods, quota: Quota, mut memory: Memory, now: Timestamp) -> Self {
        let is_in_scope = job.as_ref().is_some_and(|job| job.meta().outside_scope_of.is_none());
        memory.was_served |= is_in_scope;
        memory.served_since = memory.served_since.or(Some(now)).filter(|_| is_in_scope);
        memory.note_state(job.as_ref(), now);
        memory.note_ends(&pods, now);
        let view = View { job, pods, quota, memory, ..View::default() };
        Self { view, stale: Vec::new(), failed: Vec::new(), trouble: None }
    }

    /// Makes the pass keep as much of each attempt as the operator is set up to.
    pub fn keeping(mut self, history: History) -> Self {
        self.view.history = history;
        self.view.note_attempt();
        self
    }

    pub fn job(&self) -> Option<&Job> {
        self.view.job.as_ref()
    }

    pub fn pods(&self) -> &Pods {
        &self.view.pods
    }

    pub fn workload(&self) -> Option<&Arc<Workload>> {
        self.view.workload()
    }

    pub fn into_memory(self) -> Memory {
        self.view.memory
    }

    pub fn next(&self, now: Timestamp) -> Step {
        let plan = plan::make(&self.view, now);
        let is_unfinished = !plan.effects.is_empty();
        let note = if is_unfinished { self.trouble.clone().map(|note| (Some(note), None)) } else { plan.note };
        let note_write = note.and_then(|(note, notice)| self.note_write(note, notice, now)).map(Effect::Job);
        let is_unfinished = is_unfinished || note_write.is_some();
        let is_untried = |effect: &Effect| !self.stale.iter().chain(&self.failed).any(|tried| tried.repeats(effect));
        match plan.effects.into_iter().chain(note_write).find(is_untried) {
            Some(effect) => Step::Do(effect),
            None => Step::Rest { wake: plan.wake, is_unfinished },
        }
    }

    /// A note is written last, and only when it changes, so that a job at rest causes no writes.
    fn note_write(&self, note: Option<Note>, notice: Option<Notice>, now: Timestamp) -> Option<JobEffect> {
        let (mut record, note) =
            match self.job().filter(|job| job.meta().is_served() && !job.meta().status_is_unreadable)? {
                Job::Schedule(schedule) => {
                    let is_news = schedule.status.note != note && schedule.status.is_valid == Some(true);
                    let status = Box::new(ScheduleStatus { note, ..schedule.status.clone() });
                    return is_news.then_some(JobEffect::StoreSchedule { status, notice });
                }
                Job::Service(service) => (service.record_or_new(now), note),
                Job::Application(job) => {
                    let record = job.record_or_new(now);
                    let has_completed = record.state() == State::TerminatedWithoutReleaseResources
                        && record.outcome().is_some_and(|outcome| outcome.state == State::Succeeded);
                    (record, note.filter(|_| !(has_completed && job.policy.is_silent_after_success)))
                }
            };
        (record.note != note).then(|| {
            record.note = note;
            JobEffect::Store { record: Box::new(record), notice }
        })
    }

    pub fn absorb(&mut self, result: EffectResult, now: Timestamp) {
        let view = &mut self.view;
        match result {
            EffectResult::Job(effect, reply) => self.absorb_job(effect, reply, now),
            EffectResult::Pods(effect, reply) => self.absorb_pods(effect, reply, now),
            EffectResult::Workload(effect, Ok(workload)) => {
                view.absorb_workload(workload);
                if effect == WorkloadEffect::LookUpWorkload {
                    self.stale.clear();
                }
            }
            EffectResult::History(effect, Ok(reply)) => view.absorb_history(effect, reply, now),
            EffectResult::LookUpNamespace(Ok(is_terminating)) => view.namespace_is_terminating = Some(is_terminating),
            EffectResult::LookUpPodWarning(driver, Ok(text)) => {
                view.memory.pod_warning = Some(PodWarning { driver_uid: driver.uid.clone(), asked: now, text });
            }
            EffectResult::LookUpStopEvents(driver, Ok(events)) => view.stop_events = Some((driver.uid.clone(), events)),
            EffectResult::LookUpTick(asked, Ok(history)) => view.absorb_tick(asked, history, now),
            EffectResult::LookUpRunDrivers(run, Ok(drivers)) => {
                view.run_drivers.insert(run.uid.clone(), drivers);
                // A driver loses our finalizer once its result is stored in the run. Only a later read shows it there.
                view.drivers_are_confirmed = false;
            }
            EffectResult::StartRun(tick, Ok(StartedRun { name, pods })) => {
                view.remember_tick(tick, TickState::Served { at: now, name });
                view.replace_pods(pods, now);
            }
            EffectResult::Resize(resize, Ok(reply)) => {
                view.memory.missed_resizes =
                    Misses::after(view.memory.missed_resizes.take(), &reply, resize.limit, now);
                view.replace_pods(reply.pods, now);
            }
            EffectResult::SizeRetry(_, Ok(verdict)) => view.more_memory = Some(verdict),
            EffectResult::Sweep(_, Ok(())) => {
                view.memory.swept = view.application().map(Application::sweep_mark);
                view.memory.launched_since_sweep = false;
            }
            EffectResult::Workload(effect, Err(failure)) => self.fail(effect.into(), failure),
            EffectResult::History(effect, Err(failure)) => self.fail(effect.into(), failure),
            EffectResult::LookUpNamespace(Err(failure)) => self.fail(Effect::LookUpNamespace, failure),
            EffectResult::LookUpPodWarning(driver, Err(failure)) => {
                self.fail(Effect::LookUpPodWarning(driver), failure)
            }
            EffectResult::LookUpStopEvents(driver, Err(failure)) => {
                self.fail(Effect::LookUpStopEvents(driver), failure)
            }
            EffectResult::LookUpTick(asked, Err(failure)) => self.fail(Effect::LookUpTick(asked), failure),
            EffectResult::LookUpRunDrivers(run, Err(failure)) => self.fail(Effect::LookUpRunDrivers(run), failure),
            EffectResult::StartRun(tick, Err(failure)) => self.fail(Effect::StartRun { tick }, failure),
            EffectResult::Resize(resize, Err(failure)) => self.fail(Effect::Resize(resize), failure),
            EffectResult::SizeRetry(setting, Err(failure)) => self.fail(Effect::SizeRetry(setting), failure),
            EffectResult::Sweep(driver, Err(failure)) => self.fail(Effect::Sweep(driver), failure),
        }
        self.view.note_attempt();
    }

    fn absorb_job(&mut self, effect: JobEffect, reply: Reply<Option<Job>>, now: Timestamp) {
        if let JobEffect::Store { record, .. } = &effect
            && self.view.record().is_some_and(|old| old.current.number == record.current.number)
        {
            self.view.memory.amended = Some(now);
        }
        match reply {
            Ok(job) => self.view.absorb_job(&effect, job),
            Err(failure) => return self.fail(effect.into(), failure),
        }
        self.view.memory.note_state(self.view.job.as_ref(), now);
        if effect == JobEffect::LookUpJob {
            self.stale.clear();
        }
    }

    fn absorb_pods(&mut self, effect: PodsEffect, reply: Reply<Pods>, now: Timestamp) {
        if matches!(effect, PodsEffect::Launch { .. } | PodsEffect::Apply { .. }) {
            self.view.memory.launched_since_sweep = true;
            // Even a refusal does not prove the object absent: admission control runs before the check of its name.
            self.view.drivers_are_confirmed = false;
        }
        match reply {
            Ok(pods) => self.view.absorb_pods(&effect, pods, now),
            Err(failure) => return self.fail(effect.into(), failure),
        }
        if matches!(effect, PodsEffect::LookUpPods { .. }) {
            self.stale.clear();
        }
    }

    fn fail(&mut self, effect: Effect, failure: Failure) {
        match failure {
            Failure::Outgrown => self.view.is_outgrown = true,
            Failure::Refused(refusal) => {
                if refusal == Refusal::NamespaceTerminating {
                    self.view.namespace_is_terminating = Some(true);
                }
                self.view.refusal = Some(refusal);
            }
            Failure::Stale => {
                self.view.doubt(&effect);
                self.stale.push(effect);
            }
            Failure::Unclear { trouble } => {
                self.view.doubt(&effect);
                self.failed.push(effect);
                self.trouble = self.trouble.take().or(trouble);
            }
        }
    }
}
