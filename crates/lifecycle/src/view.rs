//! All that one pass knows about its job, and how each reply changes that.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::application::Application;
use crate::driver::Driver;
use crate::effect::{Effect, JobEffect, PodsEffect, WorkloadEffect};
use crate::ending::StopEvents;
use crate::history::{AttemptId, History, HistoryEffect, HistoryReply, Reading};
use crate::job::Job;
use crate::memory::{Memory, TickMemory, TickState};
use crate::memory_retry::MemoryVerdict;
use crate::pods::Pods;
use crate::record::Record;
use crate::refusal::Refusal;
use crate::schedule::{TickHistory, Unserved};
use crate::state::{Phase, State};
use crate::workload::{Quota, Workload};

/// A view starts from the caches, which may lag. Whatever is *confirmed* has come from a live read in this pass.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    pub job: Option<Job>,
    pub pods: Pods,
    pub quota: Quota,
    pub memory: Memory,
    /// The job was read live, after every driver, part and Workload here was first seen.
    pub job_is_confirmed: bool,
    /// The drivers or parts were read live, after the job's record was.
    pub drivers_are_confirmed: bool,
    /// The other pods were read live too, and no driver or part has been written to since.
    pub executors_are_confirmed: bool,
    pub workload_is_confirmed: bool,
    /// When the drivers or parts were last read live.
    pub pods_read: Option<Timestamp>,
    /// A write of this pass removed a driver, which proves that driver absent just as a read would.
    pub saw_driver_go: bool,
    /// The drivers of each run that a schedule has looked up, by the run's UID.
    pub run_drivers: BTreeMap<String, Vec<Driver>>,
    /// The UID of a driver, and what its events say.
    pub stop_events: Option<(String, StopEvents)>,
    pub namespace_is_terminating: Option<bool>,
    pub refusal: Option<Refusal>,
    pub is_outgrown: bool,
    /// How far the job, as it is here, can be given more of what ran out.
    pub more_memory: Option<MemoryVerdict>,
    pub history: History,
    /// The background work that this pass has asked about. Asking again would get the same answer.
    pub asked: Vec<HistoryEffect>,
}

impl View {
    pub fn workload(&self) -> Option<&Arc<Workload>> {
        match &self.quota {
            Quota::Present(workload) => Some(workload),
            _ => None,
        }
    }

    pub fn application(&self) -> Option<&Application> {
        self.job.as_ref()?.application()
    }

    pub fn record(&self) -> Option<&Record> {
        self.job.as_ref()?.record()
    }

    pub fn all_pods_are_confirmed(&self) -> bool {
        self.drivers_are_confirmed && self.executors_are_confirmed
    }

    pub fn absorb_job(&mut self, effect: &JobEffect, job: Option<Job>) {
        let is_read = *effect == JobEffect::LookUpJob;
        if is_read {
            (self.job_is_confirmed, self.drivers_are_confirmed) = (true, false);
        }
        self.memory.job_in_doubt = false;
        let state = |job: &Option<Job>| job.as_ref().map(|job| job.record().map_or(State::Submitted, Record::state));
        if is_read || state(&job) != state(&self.job) {
            self.refusal = None;
        }
        (self.is_outgrown, self.more_memory) = (false, None);
        self.job = job;
    }

    pub fn absorb_pods(&mut self, effect: &PodsEffect, pods: Pods, now: Timestamp) {
        match effect {
            PodsEffect::LookUpPods { .. } => {
                (self.drivers_are_confirmed, self.pods_read) = (true, Some(now));
                self.memory.pods_in_doubt = false;
            }
            PodsEffect::Release(driver) | PodsEffect::DeleteDriver { driver, .. } => {
                self.saw_driver_go = pods.drivers.iter().all(|left| left.uid != driver.uid);
            }
            PodsEffect::Claim(claimed) => {
                let still_lacks = |driver: &Driver| self.application().is_some_and(|job| job.has_yet_to_claim(driver));
                let did_not_stick = pods.drivers.iter().any(|driver| driver.uid == claimed.uid && still_lacks(driver));
                self.memory.unclaimable = did_not_stick.then(|| claimed.uid.clone());
            }
            _ => {}
        }
        self.replace_pods(pods, now);
        self.executors_are_confirmed = *effect == PodsEffect::LookUpPods { with_executors: true };
    }

    pub fn replace_pods(&mut self, pods: Pods, now: Timestamp) {
        self.executors_are_confirmed = false;
        self.memory.note_ends(&pods, now);
        self.job_is_confirmed &= pods.uids().all(|uid| self.pods.uids().any(|known| known == uid));
        // A driver loses its owner when the job is deleted with its pods left running.
        let ownerless = |pods: &Pods| pods.drivers.iter().filter(|driver| driver.owner.is_none()).count();
        self.job_is_confirmed &= ownerless(&pods) <= ownerless(&self.pods);
        self.pods = pods;
    }

    pub fn absorb_workload(&mut self, workload: Option<Arc<Workload>>) {
        let is_known = |found: &Arc<Workload>| {
            self.workload().is_some_and(|known| (&known.uid, &known.owner) == (&found.uid, &found.owner))
        };
        self.job_is_confirmed &= workload.as_ref().is_none_or(is_known);
        self.workload_is_confirmed = true;
        self.memory.workload_in_doubt = false;
        self.is_outgrown = false;
        self.quota = workload.map_or(Quota::Absent, Quota::Present);
    }

    pub fn absorb_history(&mut self, effect: HistoryEffect, reply: HistoryReply, now: Timestamp) {
        match &effect {
            HistoryEffect::Archive(closed) => self.memory.note_archiving(closed, reply == HistoryReply::Archived, now),
            HistoryEffect::Diagnose { .. } => {
                let earlier = self.memory.reading.take().filter(|reading| reading.effect == effect);
                let (asked, effect) = (earlier.map_or(now, |reading| reading.asked), effect.clone());
                let reading = |attempt| Box::new(Reading { asked, attempt, effect, reply });
                self.memory.reading = self.application().and_then(Application::attempt_id).map(reading);
            }
        }
        self.asked.push(effect);
    }

    /// Remembers the attempt that is under way, until it is archived.
    pub fn note_attempt(&mut self) {
        let Some(job) = self.application().filter(|_| self.history.archives) else { return };
        if job.meta.outside_scope_of.is_some() {
            self.memory.unarchived = None;
            return;
        }
        let is_live = |record: &&Record| matches!(record.state().phase(), Phase::Starting | Phase::Running);
        let driver = self.pods.drivers.iter().find(|driver| driver.is_owned_by(&job.meta.uid));
        let is_new = |attempt: &AttemptId| self.memory.archiving_of(attempt).is_none();
        let attempt = job.record.as_ref().filter(is_live).and(job.attempt_id()).filter(is_new);
        if let Some((attempt, driver)) = attempt.zip(driver) {
            self.memory.unarchived.get_or_insert_with(|| Box::new((attempt, driver.uid.clone())));
        }
    }

    pub fn absorb_tick(&mut self, asked: Unserved, history: TickHistory, now: Timestamp) {
        let starting = self.job.as_ref().and_then(|job| job.schedule()?.status.starting);
        let state = match history {
            TickHistory::Served(name) => TickState::Served { at: now, name },
            TickHistory::Expired(_) if starting == Some(asked) => TickState::Unknowable,
            TickHistory::Expired(version) | TickHistory::Unserved(version) => {
                TickState::Unserved(Unserved { version, ..asked })
            }
        };
        self.remember_tick(asked.tick, state);
    }

    pub fn remember_tick(&mut self, tick: Timestamp, state: TickState) {
        let job_uid = self.job.as_ref().map(|job| job.meta().uid.clone());
        self.memory.tick = job_uid.map(|job_uid| Box::new(TickMemory { job_uid, tick, state }));
    }

    /// Notes that a write had no clear answer, so that what it wrote to is read before anything else is decided.
    pub fn doubt(&mut self, effect: &Effect) {
        match effect {
            Effect::Job(JobEffect::LookUpJob)
            | Effect::Pods(PodsEffect::LookUpPods { .. } | PodsEffect::DeleteExecutors(_))
            | Effect::Workload(WorkloadEffect::LookUpWorkload) => {}
            Effect::Job(_) => self.memory.job_in_doubt = true,
            Effect::Pods(_) => self.memory.pods_in_doubt = true,
            Effect::Workload(_) => self.memory.workload_in_doubt = true,
            Effect::StartRun { tick } => {
                self.memory.pods_in_doubt = true;
                self.remember_tick(*tick, TickState::InDoubt);
            }
            _ => {}
        }
    }
}
