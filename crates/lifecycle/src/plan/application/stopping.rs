//! Stops an attempt's driver for a suspension or an edit, and starts the attempt that takes its place.

use std::sync::Arc;

use crate::application::Application;
use crate::driver::Driver;
use crate::ending::{Asked, Stop};
use crate::plan::Planner;
use crate::record::{Attempt, Record};
use crate::state::{Phase, State, SuspendReason};
use crate::words;

impl<'a> Planner<'a> {
    /// Whether the spec's revision or generation is not yet the one on record.
    pub(super) fn has_new_revision(&self, job: &Application, record: &Record) -> bool {
        let is_launched = !matches!(record.state().phase(), Phase::Initial | Phase::Suspended);
        let is_current =
            (record.launched.revision, record.launched.generation) == (job.revision, Some(job.meta.generation));
        let is_edited = job.is_edited_since(&record.launched);
        // Kueue's own integration edits a job as it suspends it.
        is_launched && job.revision.is_some() && !is_current && !(is_edited && job.meta.is_suspended)
    }

    pub(super) fn follow_edit(&mut self, job: &Application, mut record: Record) {
        if job.is_edited_since(&record.launched) {
            if self.driverless_is_archived_or_archive(job) {
                self.suspend(&job.meta, record, SuspendReason::Edited);
            }
        } else if let Some(driver) = self.unrecorded_driver(job, &record) {
            record.begin_attempt(record.attempt, State::Submitted, self.now, words::DRIVER_FOUND);
            self.record_driver(job, record, driver);
        } else {
            // The running attempt already has this spec. Record that, so that the next edit can be recognized.
            job.stamp(&mut record.launched);
            self.store(record);
        }
    }

    /// A live driver that Kubeflow's operator created but did not record. That operator takes such a driver for a name
    /// clash, and reports a failed submission.
    fn unrecorded_driver(&self, job: &Application, record: &Record) -> Option<&'a Arc<Driver>> {
        let is_their_failure = record.state() == State::SchedulingFailure && record.launched.revision.is_none();
        let mut drivers = self.own_drivers(&job.meta).into_iter().filter(|_| is_their_failure);
        drivers.find(|driver| driver.attempt.is_none() && driver.deletion.is_none())
    }

    pub(super) fn stop_driver(&mut self, job: &Application, record: Record, driver: Option<&Arc<Driver>>) {
        let is_superseded = record.current.suspend_reason == Some(SuspendReason::Edited);
        match driver {
            // Had the driver finished since we saw it, its version would have changed and the delete would fail.
            Some(driver) if driver.deletion.is_none() && (is_superseded || !driver.has_ended()) => {
                return self.delete(job, driver, true);
            }
            Some(driver) if driver.deletion.is_none() => {
                if let Some(ending) = self.ending_or_look_up(driver, record.interruption.as_ref()) {
                    self.catch_up_and_end(job, record, driver, ending);
                }
                return;
            }
            // Spark may have succeeded before we deleted it, with the kubelet's report still to come.
            Some(driver) if driver.holds_result && !is_superseded => {
                self.note_termination_when_slow(job, driver);
                self.force_when_overdue(job, driver);
                let ours = record.interruption.clone().unwrap_or(Stop::deletion(Asked::Unknown));
                let Some(ending) = self.ending_or_look_up(driver, Some(&ours)) else { return };
                if ending.is_success() {
                    return self.catch_up_and_end(job, record, driver, ending);
                }
            }
            _ => {}
        }
        if let Some((note, notice)) = self.recorded_rest(&job.meta, &record).filter(|_| driver.is_none()) {
            return self.note(note, notice);
        }
        if !self.gone_or_tear_down(job, driver) {
            return;
        }
        if self.resumable_or_release_quota(&job.meta, &record) {
            self.start_afresh(job, record);
        }
    }

    fn start_afresh(&mut self, job: &Application, mut record: Record) {
        let id = record.attempt.id.saturating_add(1);
        let is_rerun = record.current.suspend_reason == Some(SuspendReason::Edited);
        let has_new_spec = is_rerun || job.is_edited_since(&record.launched);
        let (state, message) = match is_rerun {
            true => (State::ScheduledToRestart, words::RERUN),
            false => (State::Submitted, words::RESUMED),
        };
        record.begin_attempt(Attempt { id, scheduling_failures: 0, ..record.attempt }, state, self.now, message);
        if has_new_spec {
            record.attempt = Attempt { id, ..Attempt::default() };
        }
        self.store(record);
    }
}
