//! Makes a driver wholly the job's: after a restore, a takeover, or the loss of its owner, labels or finalizer.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::application::Application;
use crate::driver::Driver;
use crate::effect::PodsEffect;
use crate::job::Job;
use crate::plan::Planner;
use crate::record::{Attempt, Record};
use crate::state::{Phase, State};
use crate::words;

const UNLABELLED_POLL: SignedDuration = SignedDuration::from_secs(5);

fn is_live(record: &Record) -> bool {
    matches!(record.state().phase(), Phase::Starting | Phase::Running)
}

impl<'a> Planner<'a> {
    pub(super) fn is_unclaimable(&self, driver: &Driver) -> bool {
        self.view.memory.unclaimable.as_ref() == Some(&driver.uid)
    }

    /// A driver that has no owner but is this job's all the same. A driver left by an earlier job of this name is not.
    pub(super) fn adoptable_driver(&self, job: &Application, record: &Record) -> Option<&'a Arc<Driver>> {
        let recorded_name = record.launched.driver_name.as_ref();
        let is_the_jobs = |driver: &Driver| match driver.attempt {
            _ if job.meta.is_restored && driver.is_restored && driver.deletion.is_none() => true,
            // Another operator named the driver in the status, and left the owner to a webhook that was off.
            None => recorded_name == Some(&driver.name) && driver.created >= job.meta.created,
            Some(attempt) => {
                let is_named = record.request().is_some() && recorded_name.is_none_or(|name| *name == driver.name);
                is_named && attempt == record.attempt.id && (is_live(record) || !driver.has_ended())
            }
        };
        let mut ownerless = self.view.pods.drivers.iter().filter(|driver| driver.owner.is_none());
        ownerless.find(|driver| !self.is_unclaimable(driver) && is_the_jobs(driver))
    }

    /// Claims an ownerless driver. It is then followed if the attempt accounts for it, and deleted if not.
    pub(super) fn adopt(&mut self, job: &Application, mut record: Record, driver: &Arc<Driver>) {
        // The job may be being deleted, and have orphaned its pods on purpose.
        if !self.view.job_is_confirmed {
            return self.look_up_job();
        }
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        let recorded_uid = record.request().and_then(|entry| entry.driver_uid.as_ref());
        let takes_its_place = is_live(&record)
            && recorded_uid.is_some_and(|uid| *uid != driver.uid)
            && driver.attempt == Some(record.attempt.id);
        if !self.own_drivers(&job.meta).is_empty() || !(takes_its_place || record.stands_in) {
            return self.add(PodsEffect::Claim(driver.clone()));
        }
        let attempt = Attempt { id: driver.attempt.unwrap_or(0), ..record.attempt };
        if record.stands_in {
            record.attempt = attempt;
        } else {
            record.begin_attempt(attempt, State::Submitted, self.now, words::DRIVER_RESTORED);
        }
        self.record_driver(job, record, driver);
    }

    /// Gives the attempt's driver the finalizer or the labels that it lacks, while they still matter.
    pub(super) fn complete_claim(&mut self, job: &Application, record: &Record, driver: Option<&Arc<Driver>>) {
        let Some(driver) = driver.filter(|_| is_live(record) || record.state().phase() == Phase::Initial) else {
            return;
        };
        if job.has_yet_to_claim(driver) && !driver.has_stopped && !self.is_unclaimable(driver) {
            self.add(PodsEffect::Claim(driver.clone()));
        }
    }

    /// No watch reports on drivers that lack our labels, so they are polled for as long as they may change.
    pub(in crate::plan) fn poll_unlabelled_drivers(&mut self) {
        let job = self.view.job.as_ref().map(Job::meta);
        let is_kept = |driver: &Driver| {
            driver.has_stopped && driver.deletion.is_none() && job.is_some_and(|job| driver.is_owned_by(&job.uid))
        };
        let may_change = self.view.pods.drivers.iter().any(|driver| driver.is_unlabelled && !is_kept(driver));
        if !may_change || job.is_some_and(|job| job.outside_scope_of.is_some()) {
            return;
        }
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        self.set_timer(UNLABELLED_POLL);
    }
}
