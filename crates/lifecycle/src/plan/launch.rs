//! From an initial state to a driver on record.

use super::{NAME_CLASH, Planner, ROUTINE_WAIT, sweep_mark};
use crate::effect::{Effect, Notice, Refusal, Target};
use crate::job::Job;
use crate::record::{Launched, Record};
use crate::state::State;
use crate::words;

impl Planner<'_> {
    pub(super) fn launch(&mut self, job: &Job, record: Record, driver: Option<&Target>) {
        if let Some(driver) = driver {
            return self.record_driver(job, record, driver);
        }
        if job.is_sentinel {
            return;
        }
        if job.awaits_status() {
            // It has a Workload only if its policy was `Always` until now.
            return match self.own_workload(job) {
                Some(workload) => self.discard(workload, &record),
                None => self.note(words::restored(), Some(Notice::Warning("RestoredWithoutStatus"))),
            };
        }
        if job.is_suspended {
            return self.hold(job, &record);
        }
        let restart = &job.policy.restart;
        let backoff = restart.backoff_after(&record, record.attempt);
        if record.state() == State::ScheduledToRestart
            && !restart.pauses_before_release
            && !self.has_elapsed(record.current.at, backoff)
        {
            return;
        }
        if let Some(old) = self.pass.pods.drivers.first() {
            return self.wait_for_old_driver(job, old);
        }
        match &self.pass.refusal {
            Some(refusal) => self.fail_launch(job, record, refusal),
            None if self.may_start(job, &record) => self.request_driver(job, record.attempt.id),
            None => {}
        }
    }

    pub(super) fn record_driver(&mut self, job: &Job, mut record: Record, driver: &Target) {
        record.enter(State::DriverRequested, self.now, &words::driver_created(driver)).driver_uid =
            Some(driver.uid.clone());
        let (driver_name, summary) = (Some(driver.name.clone()), driver.summary.clone());
        // A restored job counts its generations anew.
        let generation = driver.generation.filter(|_| !driver.is_restored);
        record.launched = Launched { revision: driver.revision, generation, driver_name, summary };
        if driver.revision.is_none() {
            job.stamp(&mut record.launched);
        }
        self.store(record);
    }

    fn request_driver(&mut self, job: &Job, attempt: i64) {
        let memory = &self.pass.memory;
        let is_edited = job.generation > 1;
        // For an untouched first attempt, the create itself finds any driver that the cache lacks.
        let may_have_other_name = is_edited || attempt > 0 || memory.pods_in_doubt;
        if may_have_other_name && !self.confirm_drivers() {
            return;
        }
        // A launch that broke off before the edit may have left companions under other names.
        if is_edited && memory.swept != Some(sweep_mark(job)) {
            return self.add(Effect::Sweep(None));
        }
        self.add(Effect::Launch { attempt, admission: self.own_workload(job).cloned() });
    }

    fn wait_for_old_driver(&mut self, job: &Job, old: &Target) {
        if self.has_elapsed(job.created, ROUTINE_WAIT) {
            self.note(words::old_driver(old), NAME_CLASH);
        }
    }

    fn fail_launch(&mut self, job: &Job, mut record: Record, refusal: &Refusal) {
        if self.confirm_drivers() {
            let state = match refusal {
                Refusal::Unlaunchable(_) | Refusal::Denied(..) => State::SchedulingFailure,
                Refusal::InvalidSpec(_) | Refusal::NamespaceTerminating => State::Failed,
            };
            record.end(state, refusal.cause(), self.now, refusal.problem()).symptom = refusal.symptom();
            job.stamp(&mut record.launched);
            self.store(record);
        }
    }
}
