//! After the outcome is stored: retain or release what the attempt made, then restart or expire.

use std::sync::Arc;

use super::{Planner, ROUTINE_WAIT, sweep_mark};
use crate::effect::{Effect, Target};
use crate::job::{Job, Retain};
use crate::record::{Attempt, Record};
use crate::restart::{RestartWhen, Sequel};
use crate::state::State;
use crate::words;
use crate::workload::Workload;

impl Planner<'_> {
    pub(super) fn conclude(&mut self, job: &Job, mut record: Record, driver: Option<&Target>) {
        let policy = &job.policy;
        let sequel = job.sequel(&record);
        // A container that the kubelet has started anew would run Spark a second time.
        let ended = driver.filter(|driver| driver.has_ended() && !driver.runs_again());
        let has_overrun = record.state() == State::Failed && driver.is_some() && ended.is_none();
        let is_retained = match policy.retain {
            Retain::Never | Retain::Driver => false,
            Retain::OnFailure => record.state().is_failure(),
            Retain::Always => true,
        };
        if is_retained && !has_overrun && policy.restart.when == RestartWhen::Never && sequel == Sequel::NotWanted {
            return self.begin_retention(job, record);
        }
        match (sequel, ended) {
            (Sequel::Retry(next), _) if ended.is_some() == driver.is_some() && self.pauses(job, &record, next) => {
                self.sweep(job, ended);
                ended.into_iter().for_each(|driver| self.keep(job, &record, driver));
                self.finish_workload(job, &record);
                return;
            }
            (Sequel::NotWanted | Sequel::LimitReached, Some(driver)) if policy.retain == Retain::Driver => {
                return self.keep_driver_alone(job, record, driver);
            }
            _ => {}
        }
        if let Some(driver) = driver.filter(|driver| self.sidecars_are_due(job, &record, driver) == Some(false)) {
            return self.keep(job, &record, driver);
        }
        if !(self.tear_down(job, driver) && self.finish_workload(job, &record)) {
            return;
        }
        match (sequel, self.pass.namespace_is_terminating) {
            (Sequel::Retry(_), None) => return self.add(Effect::LookUpNamespace),
            (Sequel::Retry(next), Some(false)) => {
                let backoff = policy.restart.backoff_after(&record, next);
                let message = words::next_attempt(next.id, (!policy.restart.pauses_before_release).then_some(backoff));
                record.begin_attempt(next, State::ScheduledToRestart, self.now, &message);
            }
            (Sequel::Retry(_), Some(true)) => self.released(&mut record, words::NAMESPACE_TERMINATING),
            (Sequel::LimitReached, _) => self.released(&mut record, words::NO_RESTARTS_LEFT),
            (Sequel::NotWanted, _) => self.released(&mut record, ""),
        }
        self.store(record);
    }

    /// The companions of a driver that was refused would only use up the namespace's quota.
    fn begin_retention(&mut self, job: &Job, mut record: Record) {
        let had_driver = record.request().is_some();
        if had_driver || self.sweep(job, None) {
            let message = if had_driver { words::ALL_KEPT } else { words::NOTHING_TO_KEEP };
            record.enter(State::TerminatedWithoutReleaseResources, self.now, message);
            self.store(record);
        }
    }

    fn pauses(&mut self, job: &Job, record: &Record, next: Attempt) -> bool {
        let restart = &job.policy.restart;
        let backoff = restart.backoff_after(record, next);
        restart.pauses_before_release && !job.is_suspended && !self.has_elapsed(record.current.at, backoff)
    }

    fn keep_driver_alone(&mut self, job: &Job, mut record: Record, driver: &Target) {
        let is_swept = self.sweep(job, Some(driver));
        self.release(driver);
        if is_swept {
            record.enter(State::TerminatedWithoutReleaseResources, self.now, words::DRIVER_KEPT);
            self.store(record);
        }
    }

    pub(super) fn retain(&mut self, job: &Job, mut record: Record, driver: Option<&Target>) {
        let is_for_life = job.policy.retain == Retain::Driver;
        let limit = job.policy.retain_for.into_iter().chain(job.policy.time_to_live).min().filter(|_| !is_for_life);
        let has_expired = limit.is_some_and(|limit| self.has_elapsed(record.current.at, limit));
        if has_expired {
            if self.tear_down(job, driver) && self.finish_workload(job, &record) {
                self.released(&mut record, words::RETENTION_ENDED);
                self.store(record);
            }
            return;
        }
        if let Some(driver) = driver {
            self.keep(job, &record, driver);
            if self.sidecars_are_due(job, &record, driver) == Some(true) {
                self.add(Effect::StopSidecars(driver.clone()));
            }
            // Whoever preempts this job must not wait on pods that are kept only to be looked at.
            let is_evicted = |workload: &Arc<Workload>| !workload.is_finished && !workload.admits();
            if self.pass.pods.hold_resources() && self.own_workload(job).is_some_and(is_evicted) {
                self.delete(job, driver, false);
            }
        }
        self.finish_workload(job, &record);
        if is_for_life {
            self.outlive(job, &record);
        }
    }

    pub(super) fn expire(&mut self, job: &Job, record: &Record) {
        // Its creation may have landed late.
        if self.own_workload(job).is_some() {
            self.finish_workload(job, record);
        }
        self.outlive(job, record);
    }

    fn outlive(&mut self, job: &Job, record: &Record) {
        let stopped = record.earlier.last().unwrap_or(&record.current).at;
        if job.policy.time_to_live.is_some_and(|time_to_live| self.has_elapsed(stopped, time_to_live)) {
            self.add(Effect::DeleteJob);
        }
    }

    fn released(&self, record: &mut Record, detail: &str) {
        record.enter(State::ResourceReleased, self.now, &words::released(detail));
    }

    /// Whether the grace period of lingering sidecars is over, if there are any and they have one.
    fn sidecars_are_due(&mut self, job: &Job, record: &Record, driver: &Target) -> Option<bool> {
        let grace = job.policy.sidecar_grace.filter(|_| driver.has_lingering_sidecars && driver.deletion.is_none())?;
        Some(self.has_elapsed(record.outcome()?.at, grace))
    }

    /// Whether everything is gone. If not, plans what will make it so.
    pub(super) fn tear_down(&mut self, job: &Job, driver: Option<&Target>) -> bool {
        if let Some(driver) = driver {
            // The finalizer goes last, since the pod holds the list of its companions.
            self.delete(job, driver, false);
            self.sweep(job, Some(driver));
            self.release(driver);
        }
        let Some(remaining) = self.own_drivers(job).first().copied() else {
            return (self.pass.saw_driver_go || self.confirm_drivers()) && self.sweep(job, None);
        };
        self.note_slow_termination(remaining);
        false
    }

    pub(super) fn note_slow_termination(&mut self, driver: &Target) {
        if driver.deletion.is_some_and(|deletion| self.has_elapsed(deletion.requested, ROUTINE_WAIT)) {
            self.note(words::driver_terminating(driver), None);
        }
    }

    /// Whether the companions are gone. If not, asks for that.
    pub(super) fn sweep(&mut self, job: &Job, driver: Option<&Target>) -> bool {
        let memory = &self.pass.memory;
        let is_swept = memory.swept == Some(sweep_mark(job)) && !memory.launched_since_sweep;
        if !is_swept {
            // After an edit, a launch that broke off may have made some that are on no list.
            self.add(Effect::Sweep(
                driver.filter(|driver| job.generation <= 1 && driver.companions.is_some()).cloned(),
            ));
        }
        is_swept
    }

    pub(super) fn delete(&mut self, job: &Job, driver: &Target, if_unchanged: bool) {
        match driver.deletion {
            None => self.add(Effect::DeleteDriver { driver: driver.clone(), force: false, if_unchanged }),
            Some(_) => self.force_if_overdue(job, driver),
        }
    }

    pub(super) fn force_if_overdue(&mut self, job: &Job, driver: &Target) {
        let graceful = driver.deletion.filter(|deletion| !deletion.is_final);
        if graceful
            .zip(job.policy.force_after)
            .is_some_and(|(deletion, wait)| self.has_elapsed(deletion.requested, wait))
        {
            self.add(Effect::DeleteDriver { driver: driver.clone(), force: true, if_unchanged: false });
        }
    }
}
