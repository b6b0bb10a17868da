//! Which driver belongs to the attempt, and what becomes of all the others.

use std::sync::Arc;

use crate::application::Application;
use crate::driver::Driver;
use crate::meta::JobDeletion;
use crate::plan::Planner;
use crate::record::Record;
use crate::state::{Phase, State};
use crate::words;

impl<'a> Planner<'a> {
    pub(super) fn accounted_driver(&self, job: &Application, record: &Record) -> Option<&'a Arc<Driver>> {
        let requested = record.request();
        let has_driver = match record.state().phase() {
            Phase::Initial | Phase::Starting | Phase::Running => true,
            Phase::Suspended | Phase::Stopping | Phase::Retained => requested.is_some(),
            Phase::Released => false,
        };
        let recorded_uid = requested.and_then(|entry| entry.driver_uid.as_ref());
        let candidates = self.own_drivers(&job.meta).into_iter().filter(|driver| match recorded_uid {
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

    /// Deletes the job's drivers that the attempt does not account for. A create has no precondition, so a request that
    /// timed out or came from a former leader can land when its attempt has no use for it.
    pub(super) fn remove_strays(&mut self, job: &Application, accounted: Option<&Arc<Driver>>) {
        for stray in self.own_drivers(&job.meta) {
            let is_accounted = accounted.is_some_and(|driver| driver.uid == stray.uid);
            let needs_work = stray.holds_result || stray.deletion.is_none();
            if is_accounted {
                continue;
            }
            if needs_work && !self.view.job_is_confirmed {
                self.look_up_job();
                continue;
            }
            self.delete(job, stray, false);
            self.release(stray);
        }
    }

    /// Takes our finalizer off drivers that are not this job's, so that the garbage collector can delete those of a job
    /// that is gone.
    pub(in crate::plan) fn release_drivers_of_others(&mut self) {
        let view = self.view;
        for driver in view.pods.drivers.iter().filter(|driver| driver.holds_result) {
            let is_ours = view.job.as_ref().is_some_and(|job| driver.is_owned_by(&job.meta().uid));
            let served = view.application().filter(|job| job.meta.is_served());
            let adoptable = served.and_then(|job| self.adoptable_driver(job, &job.record_or_new(self.now)));
            if is_ours || adoptable.is_some_and(|adoptable| adoptable.uid == driver.uid) {
                continue;
            }
            if driver.owner.is_none() || view.job_is_confirmed {
                self.release_abandoned(driver, driver.owner.is_none() && driver.deletion.is_none());
            } else {
                self.look_up_job();
            }
        }
    }

    /// Lets go of the drivers of a job that is being deleted. That waits for no status write, and needs no valid spec.
    pub(in crate::plan) fn follow_deletion(&mut self, job: &Application, deletion: JobDeletion) {
        let drivers = self.own_drivers(&job.meta);
        for driver in &drivers {
            self.release_abandoned(driver, deletion == JobDeletion::Orphaning);
            if deletion != JobDeletion::Orphaning {
                // Had the pod been orphaned since we saw it, its version would have changed.
                self.delete(job, driver, true);
            }
        }
        // Whoever holds the job by a finalizer may be waiting for its status to say that the driver is gone.
        let is_watched =
            deletion == JobDeletion::Held && !job.meta.status_is_unreadable && !job.policy.has_no_released_state;
        let mut record = job.record_or_new(self.now);
        if !is_watched || record.state() == State::ResourceReleased || !drivers.is_empty() {
            return;
        }
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        if self.swept_or_sweep(job, None) {
            record.enter(State::ResourceReleased, self.now, words::JOB_DELETED);
            record.interruption = None;
            self.store(record);
        }
    }
}
