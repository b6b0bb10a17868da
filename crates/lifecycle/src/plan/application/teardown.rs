//! After the outcome is stored: retain or release what the attempt made, then restart or expire.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::history::{LOG_WAIT, RESULT_WAIT};
use crate::application::Application;
use crate::driver::Driver;
use crate::effect::{Effect, JobEffect, PodsEffect};
use crate::plan::{Planner, ROUTINE_WAIT};
use crate::policy::Retain;
use crate::record::{Attempt, Record};
use crate::refusal::Refusal;
use crate::restart::{RestartDecision, RestartWhen};
use crate::state::State;
use crate::words;
use crate::workload::Workload;

impl Planner<'_> {
    pub(super) fn conclude(&mut self, job: &Application, mut record: Record, driver: Option<&Arc<Driver>>) {
        let policy = &job.policy;
        let decision = job.restart_decision(&record);
        // A container that the kubelet has started anew would run Spark a second time.
        let ended = driver.filter(|driver| driver.has_ended() && !driver.runs_again());
        let failed_while_running = record.state() == State::Failed && driver.is_some() && ended.is_none();
        let is_retained = match policy.retain {
            Retain::Never | Retain::Driver => false,
            Retain::OnFailure => record.state().is_failure(),
            Retain::Always => true,
        };
        if is_retained
            && !failed_while_running
            && policy.restart.when == RestartWhen::Never
            && decision == RestartDecision::NotWanted
        {
            return self.begin_retention(job, record, driver);
        }
        match (decision, ended) {
            (RestartDecision::Retry(next), _) if ended.is_some() == driver.is_some() => {
                let is_due = self.retry_due_or_set_timer(job, &record, next);
                if !is_due {
                    return self.keep_during_backoff(job, &record, ended);
                }
            }
            (RestartDecision::NotWanted | RestartDecision::LimitReached, Some(driver))
                if policy.retain == Retain::Driver =>
            {
                return self.keep_driver_alone(job, record, driver);
            }
            _ => {}
        }
        if let (Some(driver), Some((ended_at, grace))) = (driver, sidecar_grace(job, &record, driver)) {
            let grace_is_over = self.elapsed_or_set_timer(ended_at, grace);
            if !grace_is_over {
                return self.keep(job, &record, driver);
            }
        }
        if !self.released_or_release_all(job, &record, driver) {
            return;
        }
        match (decision, self.view.namespace_is_terminating) {
            (RestartDecision::Retry(_), None) => return self.add(Effect::LookUpNamespace),
            (RestartDecision::Retry(next), Some(false)) => {
                let backoff = policy.restart.backoff_after(&record, next);
                let message = words::next_attempt(next, (!policy.restart.pauses_before_release).then_some(backoff));
                record.begin_attempt(next, State::ScheduledToRestart, self.now, &message);
            }
            (RestartDecision::Retry(_), Some(true)) => {
                self.released(&mut record, Refusal::NamespaceTerminating.problem())
            }
            (RestartDecision::LimitReached, _) => self.released(&mut record, words::NO_RESTARTS_LEFT),
            (RestartDecision::NotWanted, _) => self.released(&mut record, ""),
        }
        self.store(record);
    }

    /// Keeps what the attempt made. If it never had a driver, its companions are deleted, since they would only use up
    /// the namespace's quota.
    fn begin_retention(&mut self, job: &Application, mut record: Record, driver: Option<&Arc<Driver>>) {
        let had_driver = record.request().is_some();
        let is_swept = if had_driver { true } else { self.swept_or_sweep(job, None) };
        // A driver's finalizer shows that its attempt is not archived yet. With no driver, only this state does.
        let is_safe = match driver {
            Some(driver) => {
                self.kept_is_archived_or_archive(job, driver);
                true
            }
            None => self.archived_or_archive(job, None),
        };
        if self.diagnosed_or_set_timer(job, &record, driver, RESULT_WAIT) && is_swept && is_safe {
            let message = if had_driver { words::ALL_KEPT } else { words::NOTHING_TO_KEEP };
            record.enter(State::TerminatedWithoutReleaseResources, self.now, message);
            self.store(record);
        }
    }

    /// Whether the back-off is over. Only a policy with `pauses_before_release` waits here. Any other policy waits in
    /// `ScheduledToRestart`.
    fn retry_due_or_set_timer(&mut self, job: &Application, record: &Record, next: Attempt) -> bool {
        let restart = &job.policy.restart;
        if !restart.pauses_before_release || job.meta.is_suspended {
            return true;
        }
        self.elapsed_or_set_timer(record.current.at, restart.backoff_after(record, next))
    }

    /// During the back-off, the driver that has ended stays for inspection, and everything else is released.
    fn keep_during_backoff(&mut self, job: &Application, record: &Record, driver: Option<&Arc<Driver>>) {
        self.swept_or_sweep(job, driver);
        match driver {
            Some(driver) => self.keep(job, record, driver),
            None => _ = self.archived_or_archive(job, None),
        }
        self.finish_workload(&job.meta, record);
    }

    fn keep_driver_alone(&mut self, job: &Application, mut record: Record, driver: &Arc<Driver>) {
        let is_swept = self.swept_or_sweep(job, Some(driver));
        self.release_when_archived(job, driver);
        if self.diagnosed_or_set_timer(job, &record, Some(driver), RESULT_WAIT) && is_swept {
            record.enter(State::TerminatedWithoutReleaseResources, self.now, words::DRIVER_KEPT);
            self.store(record);
        }
    }

    pub(super) fn retain(&mut self, job: &Application, mut record: Record, driver: Option<&Arc<Driver>>) {
        let is_for_life = job.policy.retain == Retain::Driver;
        let limit = job.policy.retain_for.into_iter().chain(job.policy.time_to_live).min().filter(|_| !is_for_life);
        let has_expired = match limit {
            Some(limit) => self.elapsed_or_set_timer(record.current.at, limit),
            None => false,
        };
        if has_expired {
            if self.released_or_release_all(job, &record, driver) {
                self.released(&mut record, words::RETENTION_ENDED);
                self.store(record);
            }
            return;
        }
        if let Some(driver) = driver {
            self.keep(job, &record, driver);
            self.stop_sidecars_when_due(job, &record, driver);
            // Whoever preempts this job must not wait on pods that are kept only to be looked at.
            let is_evicted = |workload: &Arc<Workload>| !workload.is_finished && !workload.admits();
            if self.view.pods.hold_resources() && self.own_workload(&job.meta).is_some_and(is_evicted) {
                self.delete(job, driver, false);
            }
        }
        self.finish_workload(&job.meta, &record);
        if is_for_life {
            self.delete_when_expired(job, &record, driver);
        }
    }

    pub(super) fn expire(&mut self, job: &Application, record: &Record) {
        // The request that created the Workload may have landed after the attempt ended.
        if self.own_workload(&job.meta).is_some() {
            self.finish_workload(&job.meta, record);
        }
        self.delete_when_expired(job, record, None);
    }

    fn delete_when_expired(&mut self, job: &Application, record: &Record, driver: Option<&Arc<Driver>>) {
        let stopped = record.earlier.last().unwrap_or(&record.current).at;
        let Some(time_to_live) = job.policy.time_to_live else { return };
        if !self.elapsed_or_set_timer(stopped, time_to_live) {
            return;
        }
        let final_since = self.view.memory.final_since.unwrap_or(self.now);
        let is_seen = job.policy.final_state_shown_for.is_none_or(|time| self.elapsed_or_set_timer(final_since, time));
        if is_seen && self.is_in_archive_or_archive(job, driver) {
            self.add(JobEffect::DeleteJob);
        }
    }

    fn released(&self, record: &mut Record, detail: &str) {
        record.enter(State::ResourceReleased, self.now, &words::released(detail));
    }

    fn stop_sidecars_when_due(&mut self, job: &Application, record: &Record, driver: &Arc<Driver>) {
        let Some((ended_at, grace)) = sidecar_grace(job, record, Some(driver)) else { return };
        if self.elapsed_or_set_timer(ended_at, grace) {
            self.add(PodsEffect::StopSidecars(driver.clone()));
        }
    }

    /// Whether the driver, its companions and the quota are all given back. If not, plans the next step to that.
    fn released_or_release_all(&mut self, job: &Application, record: &Record, driver: Option<&Arc<Driver>>) -> bool {
        if !self.gone_or_tear_down(job, driver) {
            return false;
        }
        self.finish_workload(&job.meta, record);
        self.workload_is_finished(&job.meta)
    }

    /// Whether the driver and its companions are gone. If not, plans what will make it so.
    pub(super) fn gone_or_tear_down(&mut self, job: &Application, driver: Option<&Arc<Driver>>) -> bool {
        if let Some(driver) = driver {
            self.tear_down(job, driver);
        }
        if let Some(remaining) = self.own_drivers(&job.meta).first() {
            self.note_termination_when_slow(job, remaining);
            return false;
        }
        if !self.view.saw_driver_go && !self.view.drivers_are_confirmed {
            self.look_up_drivers();
            return false;
        }
        let is_archived = self.archived_or_archive(job, None);
        self.swept_or_sweep(job, None) && is_archived
    }

    fn tear_down(&mut self, job: &Application, driver: &Arc<Driver>) {
        // Deleting a driver that has ended deletes its log at once. One that still runs must not be kept running.
        let is_over = driver.has_ended() && !driver.runs_again();
        let is_archived = self.archived_or_archive(job, Some(driver));
        let wait = if is_over && driver.deletion.is_none() { LOG_WAIT } else { RESULT_WAIT };
        let is_diagnosed =
            job.record.as_ref().is_none_or(|it| self.diagnosed_or_set_timer(job, it, Some(driver), wait));
        if driver.deletion.is_some() || (is_diagnosed && (is_archived || !is_over)) {
            self.delete(job, driver, false);
        }
        self.swept_or_sweep(job, Some(driver));
        // The finalizer goes last, since the pod holds the list of its companions.
        if is_archived && is_diagnosed {
            self.release(driver);
        }
    }

    pub(super) fn note_termination_when_slow(&mut self, job: &Application, driver: &Arc<Driver>) {
        let Some(deletion) = driver.deletion else { return };
        if self.elapsed_or_set_timer(deletion.requested, ROUTINE_WAIT) {
            self.note(words::driver_terminating(&job.meta, driver), None);
        }
    }

    /// Whether the companions are gone. If not, plans their deletion.
    pub(super) fn swept_or_sweep(&mut self, job: &Application, driver: Option<&Arc<Driver>>) -> bool {
        let memory = &self.view.memory;
        let is_swept = memory.swept == Some(job.sweep_mark()) && !memory.launched_since_sweep;
        if !is_swept {
            // After an edit the driver's list is not enough: an interrupted launch may have made other companions.
            self.add(Effect::Sweep(
                driver.filter(|driver| job.meta.generation <= 1 && driver.companions.is_some()).cloned(),
            ));
        }
        is_swept
    }

    pub(super) fn delete(&mut self, job: &Application, driver: &Arc<Driver>, if_unchanged: bool) {
        match driver.deletion {
            None => self.add(PodsEffect::DeleteDriver { driver: driver.clone(), force: false, if_unchanged }),
            Some(_) => self.force_when_overdue(job, driver),
        }
    }

    pub(super) fn force_when_overdue(&mut self, job: &Application, driver: &Arc<Driver>) {
        let graceful = driver.deletion.filter(|deletion| !deletion.is_final);
        let Some((deletion, wait)) = graceful.zip(job.policy.force_after) else { return };
        if self.elapsed_or_set_timer(deletion.requested, wait) {
            self.add(PodsEffect::DeleteDriver { driver: driver.clone(), force: true, if_unchanged: false });
        }
    }
}

/// The start and the length of the sidecars' grace period, if they outlive Spark and the policy sets one.
fn sidecar_grace(
    job: &Application,
    record: &Record,
    driver: Option<&Arc<Driver>>,
) -> Option<(Timestamp, SignedDuration)> {
    driver.filter(|driver| driver.has_lingering_sidecars && driver.deletion.is_none())?;
    Some((record.outcome()?.at, job.policy.sidecar_grace?))
}
