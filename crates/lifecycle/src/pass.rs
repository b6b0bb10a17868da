//! One sitting on one job: effects are carried out, and their outcomes taken in, until it rests.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::driver::{Driver, Pods};
use crate::effect::{Effect, Notice, Outcome, Refusal};
use crate::ending::StopEvents;
use crate::job::Job;
use crate::memory::{Complaint, Memory, TickMemory, TickState};
use crate::note::Note;
use crate::plan;
use crate::record::Record;
use crate::schedule::{Logbook, Schedule, TickHistory, Unserved};
use crate::state::State;
use crate::workload::{Quota, Workload};

#[derive(Clone, Debug)]
pub struct Pass {
    pub(crate) job: Option<Job>,
    pub(crate) pods: Pods,
    pub(crate) quota: Quota,
    pub(crate) memory: Memory,
    /// The job was read live, after every driver, part and Workload here was first seen.
    pub(crate) job_is_confirmed: bool,
    /// The drivers or parts were read live, after the job's record was.
    pub(crate) drivers_are_confirmed: bool,
    /// So were the other pods, and no driver or part has been written to since.
    pub(crate) executors_are_confirmed: bool,
    pub(crate) workload_is_confirmed: bool,
    /// When the drivers or parts were last read live.
    pub(crate) pods_read: Option<Timestamp>,
    /// A write of this pass removed a driver, which proves that one absent as a read would.
    pub(crate) saw_driver_go: bool,
    /// By the UID of a schedule's run, for those that were asked about.
    pub(crate) run_drivers: BTreeMap<String, Vec<Driver>>,
    /// With the UID of the driver that they are of.
    pub(crate) stop_events: Option<(String, StopEvents)>,
    pub(crate) namespace_is_terminating: Option<bool>,
    pub(crate) refusal: Option<Refusal>,
    pub(crate) is_outgrown: bool,
    /// Not to be tried again until a live read has come.
    stale: Vec<Effect>,
    /// Not to be tried again in this pass.
    failed: Vec<Effect>,
    trouble: Option<Note>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Do(Effect),
    Rest {
        /// The next deadline.
        wake: Option<Timestamp>,
        /// Something could not be done, and needs another pass.
        is_unfinished: bool,
    },
}

impl Pass {
    pub fn new(job: Option<Job>, pods: Pods, quota: Quota, mut memory: Memory, now: Timestamp) -> Self {
        let is_served = job.as_ref().is_some_and(|job| job.outside_scope_of.is_none());
        memory.was_served |= is_served;
        memory.served_since = memory.served_since.or(Some(now)).filter(|_| is_served);
        memory.note_ends(&pods, now);
        Self {
            job,
            pods,
            quota,
            memory,
            job_is_confirmed: false,
            drivers_are_confirmed: false,
            pods_read: None,
            executors_are_confirmed: false,
            workload_is_confirmed: false,
            saw_driver_go: false,
            run_drivers: BTreeMap::new(),
            stop_events: None,
            namespace_is_terminating: None,
            refusal: None,
            is_outgrown: false,
            stale: Vec::new(),
            failed: Vec::new(),
            trouble: None,
        }
    }

    pub fn job(&self) -> Option<&Job> {
        self.job.as_ref()
    }

    pub fn pods(&self) -> &Pods {
        &self.pods
    }

    pub fn workload(&self) -> Option<&Arc<Workload>> {
        match &self.quota {
            Quota::Present(workload) => Some(workload),
            _ => None,
        }
    }

    pub fn into_memory(self) -> Memory {
        self.memory
    }

    pub fn next(&self, now: Timestamp) -> Step {
        let plan = plan::make(self, now);
        let is_unfinished = !plan.effects.is_empty();
        let note = if is_unfinished { self.trouble.clone().map(|note| (Some(note), None)) } else { plan.note };
        let note_write = note.and_then(|(note, notice)| self.note_write(note, notice, now));
        let is_unfinished = is_unfinished || note_write.is_some();
        let is_untried = |effect: &Effect| !self.stale.iter().chain(&self.failed).any(|tried| tried.repeats(effect));
        match plan.effects.into_iter().chain(note_write).find(is_untried) {
            Some(effect) => Step::Do(effect),
            None => Step::Rest { wake: plan.wake, is_unfinished },
        }
    }

    /// A note is written last, and only when it changes, so that a job at rest causes no writes.
    fn note_write(&self, note: Option<Note>, notice: Option<Notice>, now: Timestamp) -> Option<Effect> {
        let job = self
            .job
            .as_ref()
            .filter(|job| job.deletion.is_none() && job.outside_scope_of.is_none() && !job.record_is_unreadable)?;
        if let Some(Schedule { logbook, .. }) = job.schedule.as_deref() {
            let is_news = logbook.note != note && logbook.is_valid == Some(true);
            return is_news
                .then(|| Effect::StoreLogbook { logbook: Box::new(Logbook { note, ..logbook.clone() }), notice });
        }
        let mut record = job.record_or_new(now);
        let has_completed = record.state() == State::TerminatedWithoutReleaseResources
            && record.outcome().is_some_and(|outcome| outcome.state == State::Succeeded);
        let note = note.filter(|_| !(has_completed && job.policy.is_silent_after_success));
        (record.note != note).then(|| {
            record.note = note;
            Effect::Store { record: Box::new(record), notice }
        })
    }

    pub fn absorb(&mut self, effect: Effect, outcome: Outcome, now: Timestamp) {
        if matches!(effect, Effect::Launch { .. } | Effect::Apply { .. }) {
            self.memory.launched_since_sweep = true;
            // Even a refusal proves no absence: admission runs before the check for a clash.
            self.drivers_are_confirmed = false;
        }
        if let Effect::Store { record, .. } = &effect
            && self
                .job
                .as_ref()
                .and_then(|job| job.record.as_ref())
                .is_some_and(|old| old.current.number == record.current.number)
        {
            self.memory.amended = Some(now);
        }
        match outcome {
            Outcome::Job(job) => self.absorb_job(&effect, job),
            Outcome::Pods(pods) => self.absorb_pods(&effect, pods, now),
            Outcome::Workload(workload) => self.absorb_workload(&effect, workload),
            Outcome::Started(name, pods) => {
                if let Effect::StartRun { tick } = effect {
                    self.remember_tick(tick, TickState::Served { at: now, name });
                }
                self.absorb_pods(&effect, pods, now);
            }
            Outcome::Tick(history) => {
                if let Effect::LookUpTick(asked) = effect {
                    self.absorb_tick(asked, history, now);
                }
            }
            Outcome::StopEvents(events) => {
                if let Effect::LookUpStopEvents(driver) = effect {
                    self.stop_events = Some((driver.uid.clone(), events));
                }
            }
            Outcome::Outgrown => self.is_outgrown = true,
            Outcome::Namespace { is_terminating } => self.namespace_is_terminating = Some(is_terminating),
            Outcome::Complaint(text) => {
                if let Effect::LookUpComplaint(driver) = effect {
                    self.memory.complaint = Some(Complaint { driver_uid: driver.uid.clone(), asked: now, text });
                }
            }
            Outcome::RunDrivers(drivers) => {
                if let Effect::LookUpRunDrivers(run) = effect {
                    self.run_drivers.insert(run.uid.clone(), drivers);
                }
                // A driver that has let go of its result has left it in the run, which only a later read shows.
                self.drivers_are_confirmed = false;
            }
            Outcome::Swept => {
                self.memory.swept = self.job.as_ref().map(plan::sweep_mark);
                self.memory.launched_since_sweep = false;
            }
            Outcome::Refused(refusal) => {
                if refusal == Refusal::NamespaceTerminating {
                    self.namespace_is_terminating = Some(true);
                }
                self.refusal = Some(refusal);
            }
            Outcome::Stale => {
                self.doubt(&effect);
                self.stale.push(effect);
            }
            Outcome::Failed { trouble } => {
                self.doubt(&effect);
                self.failed.push(effect);
                self.trouble = self.trouble.take().or(trouble);
            }
        }
    }

    fn absorb_job(&mut self, effect: &Effect, job: Option<Job>) {
        if *effect == Effect::LookUpJob {
            self.job_is_confirmed = true;
            self.stale.clear();
            self.drivers_are_confirmed = false;
        }
        self.memory.job_in_doubt = false;
        let stage =
            |job: &Option<Job>| job.as_ref().map(|job| job.record.as_ref().map_or(State::Submitted, Record::state));
        if *effect == Effect::LookUpJob || stage(&job) != stage(&self.job) {
            self.refusal = None;
        }
        self.is_outgrown = false;
        self.job = job;
    }

    fn absorb_tick(&mut self, asked: Unserved, history: TickHistory, now: Timestamp) {
        let starting = self.job.as_ref().and_then(|job| job.schedule.as_ref()?.logbook.starting);
        let state = match history {
            TickHistory::Served(name) => TickState::Served { at: now, name },
            TickHistory::Expired(_) if starting == Some(asked) => TickState::Unknowable,
            TickHistory::Expired(version) | TickHistory::Unserved(version) => {
                TickState::Unserved(Unserved { version, ..asked })
            }
        };
        self.remember_tick(asked.tick, state);
    }

    fn remember_tick(&mut self, tick: Timestamp, state: TickState) {
        self.memory.tick = self.job.as_ref().map(|job| Box::new(TickMemory { job_uid: job.uid.clone(), tick, state }));
    }

    fn absorb_pods(&mut self, effect: &Effect, pods: Pods, now: Timestamp) {
        self.executors_are_confirmed = *effect == Effect::LookUpPods { with_executors: true };
        if matches!(effect, Effect::LookUpPods { .. }) {
            (self.drivers_are_confirmed, self.pods_read) = (true, Some(now));
            self.memory.pods_in_doubt = false;
            self.stale.clear();
        }
        if let Effect::Release(driver) | Effect::DeleteDriver { driver, .. } = effect {
            self.saw_driver_go = pods.drivers.iter().all(|left| left.uid != driver.uid);
        }
        if let (Effect::Claim(claimed), Some(job)) = (effect, &self.job) {
            let is_unchanged = |driver: &Arc<Driver>| driver.uid == claimed.uid && plan::lacks_claim(job, driver);
            self.memory.unclaimable = pods.drivers.iter().any(is_unchanged).then(|| claimed.uid.clone());
        }
        self.memory.note_ends(&pods, now);
        self.job_is_confirmed &= pods.uids().all(|uid| self.pods.uids().any(|known| known == uid));
        // A driver loses its owner when the job is deleted with its pods left running.
        let ownerless = |pods: &Pods| pods.drivers.iter().filter(|driver| driver.owner.is_none()).count();
        self.job_is_confirmed &= ownerless(&pods) <= ownerless(&self.pods);
        self.pods = pods;
    }

    fn absorb_workload(&mut self, effect: &Effect, workload: Option<Arc<Workload>>) {
        if *effect == Effect::LookUpWorkload {
            self.stale.clear();
        }
        let is_known = |found: &Arc<Workload>| {
            self.workload().is_some_and(|known| (&known.uid, &known.owner) == (&found.uid, &found.owner))
        };
        self.job_is_confirmed &= workload.as_ref().is_none_or(is_known);
        self.workload_is_confirmed = true;
        self.memory.workload_in_doubt = false;
        self.is_outgrown = false;
        self.quota = workload.map_or(Quota::Absent, Quota::Present);
    }

    fn doubt(&mut self, effect: &Effect) {
        match effect {
            Effect::Store { .. } | Effect::StoreLogbook { .. } | Effect::DropInheritedFinalizer | Effect::DeleteJob => {
                self.memory.job_in_doubt = true
            }
            Effect::Launch { .. } | Effect::Release(_) | Effect::DeleteDriver { .. } | Effect::StopSidecars(_) => {
                self.memory.pods_in_doubt = true;
            }
            Effect::Apply { .. } | Effect::DeletePart(_) | Effect::Claim(_) => self.memory.pods_in_doubt = true,
            Effect::StartRun { tick } => {
                self.memory.pods_in_doubt = true;
                self.remember_tick(*tick, TickState::InDoubt);
            }
            Effect::RequestAdmission(_) | Effect::ChangeWorkload(..) => self.memory.workload_in_doubt = true,
            _ => {}
        }
    }
}
