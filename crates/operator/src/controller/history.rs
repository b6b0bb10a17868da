//! Carries out the effects that keep history. Each starts work in the background, or says how far that has come.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firesteel_api::JobObject;
use firesteel_client::Class;
use firesteel_insight::attempt::Warning;
use firesteel_insight::log;
use firesteel_lifecycle::{
    Application, AttemptId, Cause, ClosedAttempt, Diagnosis, Driver, HistoryEffect, HistoryReply, Job, Phase, Record,
    VERDICT_WAIT,
};

use super::Controller;
use super::context::PassContext;
use super::state::ControllerState;
use crate::cache::Key;
use crate::history::logs::Source;
use crate::history::{Filing, JobFacts, Progress, SPEC_BYTES, Tally};

/// The store's own error is left out, since it may name what only an administrator should see.
const DELAYED: &str = "The archive has not taken this attempt's record yet. The operator keeps trying, and its log \
                       says what the store answers. The result is not affected, and a time to live waits.";

/// The reading of one driver's log, by the driver's UID, and its result once there is one.
pub type Reading = (String, Arc<OnceLock<Option<Diagnosis>>>);

impl Controller {
    pub(super) fn keep_history(&self, context: &mut PassContext, effect: &HistoryEffect) -> HistoryReply {
        match effect {
            HistoryEffect::Diagnose { driver, cause, exit_code, decides_retry } => {
                let patience = if *decides_retry { VERDICT_WAIT.unsigned_abs() } else { Duration::ZERO };
                self.diagnose(&context.job, driver, *cause, *exit_code, patience)
            }
            HistoryEffect::Archive(closed) => self.archive(context, closed),
        }
    }

    fn diagnose(
        &self,
        job: &Key,
        driver: &Driver,
        cause: Cause,
        exit_code: Option<i64>,
        patience: Duration,
    ) -> HistoryReply {
        let mut state = self.state();
        if let Some((_, result)) = state.readings.get(job).filter(|(uid, _)| *uid == driver.uid) {
            let Some(diagnosis) = result.get().cloned() else { return HistoryReply::Pending };
            state.readings.remove(job);
            return HistoryReply::Diagnosed(diagnosis.map(Box::new));
        }
        let Some(container) = driver.log_container.clone() else { return HistoryReply::Diagnosed(None) };
        let (result, shared, wake) = (Arc::new(OnceLock::new()), self.shared.clone(), self.waker(job));
        state.readings.insert(job.clone(), (driver.uid.clone(), result.clone()));
        let source = Source {
            client: self.client.clone(),
            namespace: job.namespace.clone(),
            pod: driver.name.clone(),
            container,
        };
        tokio::spawn(async move {
            let (namespace, pod) = (&source.namespace, &source.pod);
            let lines = source.tail_within(&shared.log_turns.reading, patience).await.unwrap_or_else(|error| {
                if error.class == Class::Persistent && !shared.lacks_log_right.swap(true, Ordering::Relaxed) {
                    tracing::warn!(%error, "failures are stored without their exception; grant get on pods/log");
                }
                tracing::debug!(namespace = &**namespace, pod, %error, "a failed driver's log cannot be read");
                Vec::new()
            });
            let _ = result.set(shared.workers.run(namespace, move || log::diagnose(&lines, cause, exit_code)).await);
            wake();
        });
        HistoryReply::Pending
    }

    fn archive(&self, context: &mut PassContext, closed: &ClosedAttempt) -> HistoryReply {
        let (job, mut state) = (&context.job, self.state());
        if state.attempts.get(job, &closed.attempt).is_none() {
            // An attempt that never had a driver has had nothing to watch.
            let record = context.pass.job().and_then(Job::record).filter(|_| closed.driver.is_none());
            let is_complete = record.is_some_and(|record| record.request().is_none());
            state.attempts.begin(job, closed.attempt.clone(), Tally::new(is_complete, false));
        }
        state.note_job(job, &closed.attempt);
        closed.driver.iter().for_each(|driver| state.assign_driver(job, &closed.attempt, driver));
        let recorder = state.attempts.recorder.clone();
        let Some((recorder, tracked)) = recorder.zip(state.attempts.get(job, &closed.attempt)) else {
            return HistoryReply::Archived;
        };
        tracked.is_closed = true;
        if tracked.filing.is_none()
            && let Some(place) = recorder.queue.reserve()
        {
            let filing = tracked.filing.insert(Filing::new(self.waker(job))).clone();
            tokio::spawn(recorder.record(job.clone(), closed.clone(), tracked.tally.clone(), place, filing));
        }
        let progress = tracked.filing.as_ref().map_or(Progress::Delayed, |filing| filing.progress());
        context.awaits_room |= tracked.filing.is_none();
        if progress == Progress::Written {
            state.attempts.retain(job, |tracked| tracked.attempt != closed.attempt);
            return HistoryReply::Archived;
        }
        if progress == Progress::Delayed
            && !std::mem::replace(&mut tracked.has_warned, true)
            && let Some(object) = context.object.as_ref().filter(|object| object.uid() == closed.attempt.job_uid)
        {
            self.events.publish(self.api, object, "ArchiveDelayed", true, DELAYED);
        }
        HistoryReply::Pending
    }

    /// Keeps the tally of the job's current attempt up to date with what the pass knows.
    pub(super) fn track_attempt(&self, context: &PassContext) {
        let Some(job) = served_application(context).filter(|_| self.settings().archives(self.api)) else { return };
        let (key, attempt, mut state) = (&context.job, current_attempt(job), self.state());
        let (record, drivers) = (job.record.as_ref(), &context.pass.pods().drivers);
        let phase = record.map_or(Phase::Initial, |record| record.state().phase());
        let recorded_uid = record.and_then(Record::request).and_then(|entry| entry.driver_uid.as_ref());
        let driver =
            drivers.iter().filter(|driver| driver.is_owned_by(&attempt.job_uid)).find(|driver| match recorded_uid {
                Some(uid) => driver.uid == *uid,
                None => driver.attempt.map_or(phase != Phase::Initial, |id| id == attempt.id),
            });
        let is_open = matches!(phase, Phase::Initial | Phase::Starting | Phase::Running) && job.meta.deletion.is_none();
        if is_open && state.attempts.get(key, &attempt).is_none() {
            let is_complete = driver.map_or(phase == Phase::Initial, |driver| driver.log_container.is_none());
            let was_seen_live = driver.map_or(phase == Phase::Initial, |driver| !driver.is_ending());
            state.attempts.begin(key, attempt.clone(), Tally::new(is_complete, was_seen_live));
        }
        state.note_job(key, &attempt);
        if let Some(driver) = driver {
            state.assign_driver(key, &attempt, driver);
        }
        drivers
            .iter()
            .filter(|driver| driver.is_unlabelled)
            .for_each(|driver| state.attempts.note_driver(key, driver, None));
    }

    /// Keeps a spec that the cache leaves out, since the job may be gone or edited by the time of its record.
    pub(super) fn keep_spec(&self, job: &Key, whole: &Arc<JobObject>) {
        let is_kept = whole.spec.as_ref().is_some_and(|spec| spec.get().len() <= SPEC_BYTES);
        let Some(attempt) = whole.job.application().filter(|_| is_kept).map(current_attempt) else { return };
        if let Some(tracked) = self.state().attempts.get(job, &attempt).filter(|it| it.driver_uid.is_none()) {
            tracked.tally.send_modify(|tally| tally.launched_from = Some(whole.clone()));
        }
    }

    /// Drops the tallies that the lifecycle will not ask for again. Call this once a pass has nothing left to do.
    pub(super) fn forget_attempts(&self, context: &PassContext) {
        let current = served_application(context).map(current_attempt);
        let is_held = |uid: &String| context.pass.pods().drivers.iter().any(|it| it.uid == *uid && it.holds_result);
        self.state().attempts.retain(&context.job, |tracked| {
            let is_gathering = tracked.filing.as_ref().is_some_and(|filing| filing.progress() == Progress::Pending);
            let is_awaited = tracked.is_closed && tracked.driver_uid.as_ref().is_some_and(is_held);
            current.as_ref() == Some(&tracked.attempt) || is_gathering || is_awaited
        });
    }

    /// Publishes an event about a job, and keeps a Warning for the record of its current attempt.
    pub(super) fn publish(&self, object: &JobObject, reason: &'static str, is_warning: bool, message: &str) {
        self.events.publish(self.api, object, reason, is_warning, message);
        let Some(job) = object.job.application().filter(|_| is_warning && self.settings().archives(self.api)) else {
            return;
        };
        let key = Key::new(object.namespace(), &firesteel_api::job_label_value(object.name()));
        if let Some(tracked) = self.state().attempts.get(&key, &current_attempt(job)).filter(|it| !it.is_closed) {
            let (at, object) = (Some(self.client.clock().now()), format!("sparkapplication/{}", object.name()));
            let warning = Warning { at, object, reason: reason.to_owned(), message: message.to_owned(), count: 1 };
            tracked.tally.send_modify(|tally| tally.note_warning(warning, true));
        }
    }

    fn waker(&self, job: &Key) -> impl Fn() + Send + Sync + use<> {
        let (controller, job) = (self.own.clone(), job.clone());
        move || {
            if let Some(controller) = controller.upgrade() {
                controller.state().wake(&job);
                controller.has_work.notify_one();
            }
        }
    }
}

impl ControllerState {
    /// Gives an open attempt's tally the job as the cache has it, unless that has moved on to another attempt.
    fn note_job(&mut self, job: &Key, attempt: &AttemptId) {
        let is_at_attempt = |job: &Application| current_attempt(job) == *attempt;
        let cached = self.jobs.of_job(job).find(|cached| cached.object.job.application().is_some_and(is_at_attempt));
        let Some((cached, tracked)) = cached.zip(self.attempts.get(job, attempt).filter(|it| !it.is_closed)) else {
            return;
        };
        let is_launched = tracked.driver_uid.is_some() || cached.object.job.record().is_some_and(Record::has_tried);
        tracked.tally.send_if_modified(|tally| {
            let (object, labels) = (cached.object.clone(), cached.labels.clone().unwrap_or_default());
            // An unchanged spec is not worth keeping an older copy of the job for.
            let replaces = |known: &JobObject| match known.job.meta().generation == object.job.meta().generation {
                true => object.spec.is_some(),
                false => !is_launched,
            };
            if tally.launched_from.as_deref().is_none_or(replaces) {
                tally.launched_from = Some(object.clone());
            }
            tally.job = Some(JobFacts { object, labels });
            false
        });
    }

    fn assign_driver(&mut self, job: &Key, attempt: &AttemptId, driver: &Arc<Driver>) {
        self.attempts.assign(job, attempt, driver, self.pods.of_job(job));
    }
}

fn served_application(context: &PassContext) -> Option<&Application> {
    context.pass.job()?.application().filter(|job| job.meta.outside_scope_of.is_none())
}

/// A job with no status yet is at its first attempt.
fn current_attempt(job: &Application) -> AttemptId {
    job.attempt_id().unwrap_or_else(|| AttemptId { job_uid: job.meta.uid.clone(), id: 0 })
}
