//! Keeps what an attempt leaves behind before its driver goes. The outcome is stored first, and waits for none of this.

use std::sync::Arc;

use firesteel_objects::text::one_line;
use jiff::SignedDuration;

use crate::application::Application;
use crate::driver::Driver;
use crate::history::{AttemptId, ClosedAttempt, HistoryEffect, HistoryReply};
use crate::plan::Planner;
use crate::record::{MESSAGE_LIMIT, Record};
use crate::state::Phase;
use crate::words;

/// The longest that the deletion of a failed driver waits for the end of its log.
pub const LOG_WAIT: SignedDuration = SignedDuration::from_secs(5);
/// The longest that a deletion or a retry waits for the archive.
pub const ARCHIVE_WAIT: SignedDuration = SignedDuration::from_secs(45);
/// The longest wait of a state that clients take for the result. A log or a store that works answers well within it.
pub(super) const RESULT_WAIT: SignedDuration = SignedDuration::from_millis(500);

impl Planner<'_> {
    /// Reads the log of a failed attempt, and adds what it shows to the outcome whenever that comes.
    pub(super) fn diagnose(&mut self, job: &Application, record: &Record, driver: Option<&Arc<Driver>>) {
        let Some(outcome) = record.outcome().filter(|outcome| outcome.diagnosis.is_none()) else { return };
        let reading = self.view.memory.reading.as_ref().filter(|it| Some(&it.attempt) == job.attempt_id().as_ref());
        match reading.map(|reading| (&reading.reply, &reading.effect)) {
            None => self.first_reading(record, driver).into_iter().for_each(|effect| self.add(effect)),
            Some((HistoryReply::Pending, effect)) if !self.view.asked.contains(effect) => self.add(effect.clone()),
            Some((HistoryReply::Diagnosed(Some(diagnosis)), _)) => {
                let message = words::diagnosed(&outcome.message, diagnosis, outcome.executor.as_deref());
                let mut record = record.clone();
                if let Some(outcome) = record.outcome_mut() {
                    (outcome.message, outcome.diagnosis) = (one_line(&message, MESSAGE_LIMIT), Some(diagnosis.clone()));
                    outcome.is_inferred = false;
                }
                self.store(record);
            }
            Some(_) => {}
        }
    }

    /// The log is read only before the attempt has come to rest, so that a restart reads none of a settled job.
    fn first_reading(&self, record: &Record, driver: Option<&Arc<Driver>>) -> Option<HistoryEffect> {
        let outcome = record.outcome().filter(|_| record.state().phase() == Phase::Stopping)?;
        let cause = outcome.cause.filter(|cause| cause.shows_in_log() && self.view.history.reads_logs)?;
        let driver = driver.filter(|driver| driver.log_container.is_some())?.clone();
        let decides_retry = self.view.application().is_some_and(Application::awaits_memory_verdict);
        Some(HistoryEffect::Diagnose { driver, cause, exit_code: outcome.exit_code, decides_retry })
    }

    /// Whether whatever the log shows is stored, or the log has been waited for long enough.
    pub(super) fn diagnosed_or_set_timer(
        &mut self,
        job: &Application,
        record: &Record,
        driver: Option<&Arc<Driver>>,
        wait: SignedDuration,
    ) -> bool {
        let reading = self.view.memory.reading.as_ref().filter(|it| Some(&it.attempt) == job.attempt_id().as_ref());
        match reading.map(|reading| (&reading.reply, reading.asked)) {
            _ if record.outcome().is_none_or(|outcome| outcome.diagnosis.is_some()) => true,
            None => self.first_reading(record, driver).is_none(),
            Some((HistoryReply::Diagnosed(None), _)) => true,
            Some((_, asked)) => self.elapsed_or_set_timer(asked, wait),
        }
    }

    /// Whether the attempt on record may be let go, because it is archived or has been waited for long enough.
    pub(super) fn archived_or_archive(&mut self, job: &Application, driver: Option<&Arc<Driver>>) -> bool {
        let Some(closed) = closed(job, driver) else { return true };
        // With no final state after the driver's deletion, the state that follows it is what clients wait for.
        let holds_up_result = job.policy.has_no_released_state
            && job.record.as_ref().is_some_and(|record| record.state().phase() == Phase::Stopping)
            && job.restart_due().is_none()
            && driver.is_none_or(|driver| driver.deletion.is_some());
        let over = self.view.memory.archiving_of(&closed.attempt).and_then(|known| known.asked_when_over);
        let is_through = self.closed_is_archived_or_archive(closed);
        is_through || over.is_some_and(|over| holds_up_result && self.elapsed_or_set_timer(over, RESULT_WAIT))
    }

    /// Like [`Self::archived_or_archive`], for an attempt whose driver stays. Our finalizer marks that driver until the
    /// attempt is archived, for a successor to see.
    pub(super) fn kept_is_archived_or_archive(&mut self, job: &Application, driver: &Arc<Driver>) -> bool {
        let is_left_running = driver.deletion.is_none();
        let closed = closed(job, Some(driver)).map(|closed| ClosedAttempt { is_left_running, ..closed });
        let is_due = driver.holds_result || job.record.as_ref().is_some_and(|it| it.state().phase() == Phase::Stopping);
        closed.filter(|_| is_due).is_none_or(|closed| self.closed_is_archived_or_archive(closed))
    }

    /// Like [`Self::archived_or_archive`], for an attempt that ended with no driver. Only its outcome shows that it took
    /// place, so that must not be overwritten first.
    pub(super) fn driverless_is_archived_or_archive(&mut self, job: &Application) -> bool {
        let is_driverless = |record: &Record| record.state().phase() == Phase::Stopping && record.request().is_none();
        !job.record.as_ref().is_some_and(is_driverless) || self.archived_or_archive(job, None)
    }

    pub(super) fn release_when_archived(&mut self, job: &Application, driver: &Arc<Driver>) {
        if self.kept_is_archived_or_archive(job, driver) {
            self.release(driver);
        }
    }

    /// Whether the attempt on record is in the archive, however long that takes.
    pub(super) fn is_in_archive_or_archive(&mut self, job: &Application, driver: Option<&Arc<Driver>>) -> bool {
        closed(job, driver).is_none_or(|closed| self.is_done_or_ask(ClosedAttempt { is_left_running: true, ..closed }))
    }

    /// Archives the attempt of a driver whose job is gone or going, and then lets go of the driver.
    pub(super) fn release_abandoned(&mut self, driver: &Arc<Driver>, is_left_running: bool) {
        let known = self.view.memory.unarchived.as_deref().filter(|(_, uid)| *uid == driver.uid);
        let on_record =
            self.view.application().filter(|job| driver.is_owned_by(&job.meta.uid)).and_then(Application::attempt_id);
        let of_owner = driver.owner.as_ref().filter(|_| driver.holds_result).map(|owner| {
            // Another operator's driver does not say which attempt it is of.
            let asked = self.view.memory.archiving.iter().rfind(|known| known.attempt.job_uid == owner.uid);
            let id = driver.attempt.or(on_record.map(|it| it.id)).or(asked.map(|known| known.attempt.id));
            AttemptId { job_uid: owner.uid.clone(), id: id.unwrap_or(0) }
        });
        let attempt = known.map(|(attempt, _)| attempt.clone()).or(of_owner);
        let closed = attempt.map(|attempt| ClosedAttempt { attempt, driver: Some(driver.clone()), is_left_running });
        if closed.is_none_or(|closed| self.closed_is_archived_or_archive(closed)) {
            self.release(driver);
        }
    }

    /// Archives an attempt whose job has gone or moved on, and that no driver with our finalizer stands for.
    pub(in crate::plan) fn archive_what_is_left(&mut self) {
        let Some((attempt, driver_uid)) = self.view.memory.unarchived.as_deref() else { return };
        let job = self.view.application().filter(|job| job.meta.deletion.is_none());
        if job.and_then(Application::attempt_id).as_ref() == Some(attempt) {
            return;
        }
        let driver = self.view.pods.drivers.iter().find(|driver| driver.uid == *driver_uid).cloned();
        if driver.as_ref().is_none_or(|driver| !driver.holds_result) {
            let is_left_running = driver.as_ref().is_some_and(|driver| driver.owner.is_none());
            self.is_done_or_ask(ClosedAttempt { attempt: attempt.clone(), driver, is_left_running });
        }
    }

    /// Asks after a record that is still on its way, so that the user is warned if it stays so.
    pub(super) fn follow_archiving(&mut self, job: &Application, driver: Option<&Arc<Driver>>) {
        let is_asked = |closed: &ClosedAttempt| self.view.memory.archiving_of(&closed.attempt).is_some();
        if let Some(closed) = closed(job, driver).filter(is_asked) {
            self.is_done_or_ask(closed);
        }
    }

    fn closed_is_archived_or_archive(&mut self, closed: ClosedAttempt) -> bool {
        let asked = self.view.memory.archiving_of(&closed.attempt).map(|known| known.asked);
        self.is_done_or_ask(closed) || asked.is_some_and(|asked| self.elapsed_or_set_timer(asked, ARCHIVE_WAIT))
    }

    fn is_done_or_ask(&mut self, closed: ClosedAttempt) -> bool {
        let known = self.view.memory.archiving_of(&closed.attempt);
        if !self.view.history.archives || known.is_some_and(|known| known.is_done) {
            return true;
        }
        let is_same = |effect: &HistoryEffect| match effect {
            HistoryEffect::Archive(asked) => {
                asked.attempt == closed.attempt && asked.driver_is_over() >= closed.driver_is_over()
            }
            HistoryEffect::Diagnose { .. } => false,
        };
        if !self.view.asked.iter().any(is_same) {
            self.add(HistoryEffect::Archive(closed));
        }
        false
    }
}

/// The attempt on record. One that never tried to make a driver is not archived.
fn closed(job: &Application, driver: Option<&Arc<Driver>>) -> Option<ClosedAttempt> {
    let attempt = job.attempt_id().filter(|_| job.record.as_ref().is_some_and(Record::has_tried))?;
    Some(ClosedAttempt { attempt, driver: driver.cloned(), is_left_running: false })
}
