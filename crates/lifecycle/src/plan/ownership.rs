//! Which driver belongs to the attempt, and what becomes of all the others.

use super::Planner;
use crate::effect::Target;
use crate::job::{Form, Job, JobDeletion, Retain};
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

impl<'a> Planner<'a> {
    pub(super) fn own_drivers(&self, job: &Job) -> Vec<&'a Target> {
        self.pass.pods.drivers.iter().filter(|driver| driver.is_owned_by(&job.uid)).collect()
    }

    pub(super) fn accounted_driver(&self, job: &Job, record: &Record) -> Option<&'a Target> {
        let requested = record.request();
        let has_driver = match record.state().phase() {
            Phase::Initial | Phase::Starting | Phase::Running => true,
            Phase::Suspended | Phase::Stopping | Phase::Retained => requested.is_some(),
            Phase::Released => false,
        };
        let recorded_uid = requested.and_then(|entry| entry.driver_uid.as_ref());
        let candidates = self.own_drivers(job).into_iter().filter(|driver| match recorded_uid {
            Some(uid) => driver.uid == *uid,
            None if record.launched.driver_name.as_ref().is_some_and(|name| *name != driver.name) => false,
            None => match (driver.attempt, record.state().phase()) {
                // Only a driver that has ended is kept without its UID on record.
                (Some(_), Phase::Retained) if !driver.has_ended() => false,
                (Some(attempt), _) => attempt == record.attempt.id,
                // Another operator may schedule a restart while the old driver terminates.
                (None, Phase::Initial) => record.attempt.id == 0 || driver.deletion.is_none(),
                (None, _) => true,
            },
        });
        candidates.filter(|_| has_driver).min_by_key(|driver| (driver.created, &driver.name))
    }

    /// A create has no precondition, so one that timed out or came from a deposed leader can land
    /// when its attempt has no use for it.
    pub(super) fn remove_strays(&mut self, job: &Job, accounted: Option<&Target>) {
        for stray in self.own_drivers(job) {
            let is_accounted = accounted.is_some_and(|driver| driver.uid == stray.uid);
            let needs_work = stray.holds_result || stray.deletion.is_none();
            if is_accounted || (needs_work && !self.confirm_job()) {
                continue;
            }
            self.delete(job, stray, false);
            self.release(stray);
        }
    }

    /// The garbage collector deletes these; our finalizer must not keep it waiting.
    pub(super) fn release_drivers_of_others(&mut self) {
        let pass = self.pass;
        for driver in pass.pods.drivers.iter().filter(|driver| driver.holds_result) {
            let is_ours = pass.job.as_ref().is_some_and(|job| driver.is_owned_by(&job.uid));
            let served = pass.job.as_ref().filter(|job| job.deletion.is_none() && job.outside_scope_of.is_none());
            let adoptable = served.and_then(|job| self.adoptable_driver(job, &job.record_or_new(self.now)));
            let is_to_be_adopted = adoptable.is_some_and(|adoptable| adoptable.uid == driver.uid);
            if !is_ours && !is_to_be_adopted && (driver.owner.is_none() || self.confirm_job()) {
                self.release(driver);
            }
        }
    }

    /// Nothing here waits for a status write or reads the spec.
    pub(super) fn follow_deletion(&mut self, job: &Job, mut record: Record, deletion: JobDeletion) {
        if job.form != Form::Driven {
            // Any other deletion is the garbage collector's work.
            return self
                .delete_parts(job, |part| deletion == JobDeletion::Held && part.run.is_none() && !part.outlasts_pods);
        }
        let drivers = self.own_drivers(job);
        for driver in &drivers {
            self.release(driver);
            if deletion != JobDeletion::Orphaning {
                // Had the pod been orphaned since we saw it, its version would have changed.
                self.delete(job, driver, true);
            }
        }
        // Where the last state also tells the outcome, a job that was cut short has none to enter.
        let is_watched =
            deletion == JobDeletion::Held && !job.record_is_unreadable && job.policy.retain != Retain::Driver;
        if is_watched
            && record.state() != State::ResourceReleased
            && drivers.is_empty()
            && self.confirm_drivers()
            && self.sweep(job, None)
        {
            record.enter(State::ResourceReleased, self.now, words::JOB_DELETED);
            record.interruption = None;
            self.store(record);
        }
    }
}
