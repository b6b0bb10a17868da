//! Takes an attempt from its initial state until its driver is created and recorded.

use std::sync::Arc;

use crate::application::Application;
use crate::driver::Driver;
use crate::effect::{Effect, Notice, PodsEffect};
use crate::plan::{NAME_CLASH, Planner, ROUTINE_WAIT};
use crate::record::{Launched, Record};
use crate::refusal::Refusal;
use crate::state::State;
use crate::words;

impl Planner<'_> {
    pub(super) fn launch(&mut self, job: &Application, record: Record, driver: Option<&Arc<Driver>>) {
        if let Some(driver) = driver {
            return self.record_driver(job, record, driver);
        }
        if job.meta.is_sentinel {
            return;
        }
        if job.awaits_status() {
            // Such a job has a Workload only if its restart policy was `Always` until now.
            return match self.own_workload(&job.meta) {
                Some(workload) => self.discard_workload(workload, &record),
                None => self.note(words::restored(&job.meta), Some(Notice::Warning("RestoredWithoutStatus"))),
            };
        }
        if job.meta.is_suspended {
            return self.hold(&job.meta, &record, job.policy.suspends_before_start);
        }
        let restart = &job.policy.restart;
        let backoff = restart.backoff_after(&record, record.attempt);
        if record.state() == State::ScheduledToRestart && !restart.pauses_before_release {
            let is_due = self.elapsed_or_set_timer(record.current.at, backoff);
            if !is_due {
                return;
            }
        }
        if let Some(old) = self.view.pods.drivers.first() {
            return self.wait_for_old_driver(job, old);
        }
        if let Some(refusal) = &self.view.refusal {
            return self.fail_launch(job, record, refusal);
        }
        if self.admitted_or_request(&job.meta, &record) {
            self.request_driver(job, record.attempt.id);
        }
    }

    pub(super) fn record_driver(&mut self, job: &Application, mut record: Record, driver: &Arc<Driver>) {
        record.enter(State::DriverRequested, self.now, &words::driver_created(driver)).driver_uid =
            Some(driver.uid.clone());
        record.set_profile(driver.profile.clone());
        let (driver_name, summary) = (Some(driver.name.clone()), driver.summary.clone());
        // A restored job counts its generations anew.
        let generation = driver.generation.filter(|_| !driver.is_restored);
        record.launched =
            Launched { revision: driver.revision, generation, driver_name, app_id: driver.app_id.clone(), summary };
        if driver.revision.is_none() {
            job.stamp(&mut record.launched);
        }
        self.store(record);
    }

    fn request_driver(&mut self, job: &Application, attempt: i64) {
        let memory = &self.view.memory;
        let is_edited = job.meta.generation > 1;
        // For an untouched first attempt, the create itself finds any driver that the cache lacks.
        let may_have_other_name = is_edited || attempt > 0 || memory.pods_in_doubt;
        if may_have_other_name && !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        // A launch that was interrupted before the edit may have left companions under other names.
        if is_edited && memory.swept != Some(job.sweep_mark()) {
            return self.add(Effect::Sweep(None));
        }
        self.add(PodsEffect::Launch { attempt, admission: self.own_workload(&job.meta).cloned() });
    }

    fn wait_for_old_driver(&mut self, job: &Application, old: &Arc<Driver>) {
        if self.elapsed_or_set_timer(job.meta.created, ROUTINE_WAIT) {
            self.note(words::old_driver(&job.meta, old), NAME_CLASH);
        }
    }

    fn fail_launch(&mut self, job: &Application, mut record: Record, refusal: &Refusal) {
        if !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        let state = match refusal {
            Refusal::Unlaunchable(_) | Refusal::Denied(..) => State::SchedulingFailure,
            Refusal::InvalidSpec(_) | Refusal::OverMaximum(..) | Refusal::NamespaceTerminating => State::Failed,
        };
        record.end(state, refusal.cause(), self.now, refusal.problem()).symptom = refusal.symptom();
        record.set_profile(refusal.profile());
        job.stamp(&mut record.launched);
        self.store(record);
    }
}
