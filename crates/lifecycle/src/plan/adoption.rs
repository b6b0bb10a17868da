//! Makes a driver wholly the job's: after a restore, a takeover, or the loss of its owner, labels or finalizer.

use jiff::SignedDuration;

use super::Planner;
use crate::driver::Driver;
use crate::effect::{Effect, Target};
use crate::job::Job;
use crate::record::{Attempt, Record};
use crate::state::{Phase, State};
use crate::words;

const UNLABELLED_POLL: SignedDuration = SignedDuration::from_secs(5);

pub(crate) fn lacks_claim(job: &Job, driver: &Driver) -> bool {
    // Kubernetes allows no new finalizer on a pod that is being deleted.
    let lacks_finalizer = job.policy.holds_results && !driver.holds_result && driver.deletion.is_none();
    lacks_finalizer || driver.is_unlabelled || driver.owner.is_none()
}

fn is_live(record: &Record) -> bool {
    matches!(record.state().phase(), Phase::Starting | Phase::Running)
}

impl<'a> Planner<'a> {
    pub(super) fn is_unclaimable(&self, driver: &Driver) -> bool {
        self.pass.memory.unclaimable.as_ref() == Some(&driver.uid)
    }

    /// One with no owner that is this job's all the same. What an earlier job of its name left running is not.
    pub(super) fn adoptable_driver(&self, job: &Job, record: &Record) -> Option<&'a Target> {
        let recorded_name = record.launched.driver_name.as_ref();
        let is_the_jobs = |driver: &Driver| match driver.attempt {
            _ if job.is_restored && driver.is_restored && driver.deletion.is_none() => true,
            // Another operator named it in the status, and left the owner to a webhook that was off.
            None => recorded_name == Some(&driver.name) && driver.created >= job.created,
            Some(attempt) => {
                let is_named = record.request().is_some() && recorded_name.is_none_or(|name| *name == driver.name);
                is_named && attempt == record.attempt.id && (is_live(record) || !driver.has_ended())
            }
        };
        let mut ownerless = self.pass.pods.drivers.iter().filter(|driver| driver.owner.is_none());
        ownerless.find(|driver| !self.is_unclaimable(driver) && is_the_jobs(driver))
    }

    /// Once it is claimed, it is followed if the attempt accounts for it, and deleted if not.
    pub(super) fn adopt(&mut self, job: &Job, mut record: Record, driver: &Target) {
        // The job may be going, and have let go of its pods on purpose.
        if !self.confirm_job() || !self.confirm_drivers() {
            return;
        }
        let recorded_uid = record.request().and_then(|entry| entry.driver_uid.as_ref());
        let takes_its_place = is_live(&record)
            && recorded_uid.is_some_and(|uid| *uid != driver.uid)
            && driver.attempt == Some(record.attempt.id);
        if !self.own_drivers(job).is_empty() || !(takes_its_place || record.stands_in) {
            return self.add(Effect::Claim(driver.clone()));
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
    pub(super) fn complete_claim(&mut self, job: &Job, record: &Record, driver: Option<&Target>) {
        let Some(driver) = driver.filter(|_| is_live(record) || record.state().phase() == Phase::Initial) else {
            return;
        };
        if lacks_claim(job, driver) && !driver.has_stopped && !self.is_unclaimable(driver) {
            self.add(Effect::Claim(driver.clone()));
        }
    }

    /// No watch tells of these, so they are read for as long as they may change.
    pub(super) fn poll_unlabelled_drivers(&mut self) {
        let job = self.pass.job.as_ref();
        let is_kept = |driver: &Driver| {
            driver.has_stopped && driver.deletion.is_none() && job.is_some_and(|job| driver.is_owned_by(&job.uid))
        };
        let may_change = self.pass.pods.drivers.iter().any(|driver| driver.is_unlabelled && !is_kept(driver));
        if may_change && job.is_none_or(|job| job.outside_scope_of.is_none()) && self.confirm_drivers() {
            self.wake_after(UNLABELLED_POLL);
        }
    }
}
