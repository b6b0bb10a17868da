//! Drives one pass over one job, and decides when it gets the next.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_client::{ApiError, Backoff, Class};
use firesteel_lifecycle::{
    Effect, Failure, History, JobEffect, Memory, Note, Pass, PodsEffect, Quota, Reason, State, Step, WorkloadChange,
    WorkloadEffect,
};
use firesteel_objects::resource::POD;
use futures::FutureExt;

use super::answer::EffectError;
use super::context::{JobMemory, PassContext};
use super::{Controller, LONGEST_SLEEP, profile};
use crate::cache::Key;
use crate::events::Subject;

/// A job that keeps restarting with no back-off gives way to the others after this many effects.
const EFFECTS_PER_PASS: usize = 32;
const QUICK_RETRY: Duration = Duration::from_secs(5);
const SLOW_RETRY: Duration = Duration::from_secs(20);
/// A transient error that has lasted this long is shown in the status, though with no event.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_COOL_DOWN: Duration = Duration::from_secs(1);

impl Controller {
    /// Runs one pass. A panic stalls only this job and, like a crash of the process, leaves its pods and its result as
    /// they are.
    pub(super) async fn reconcile(self: Arc<Self>, job: Key) {
        let (backoff, stalled_until) =
            self.state().memories.get(&job).map(|kept| (kept.backoff, kept.stalled_until)).unwrap_or_default();
        if let Some(until) = stalled_until.filter(|until| *until > Instant::now()) {
            return self.state().queue.set_timer(&job, until);
        }
        let began = Instant::now();
        if AssertUnwindSafe(self.run_pass(job.clone())).catch_unwind().await.is_err() {
            self.back_off_after_panic(&job, backoff, stalled_until.is_none());
        }
        // Large objects are costly for the API server too. While more of them wait, each pass is followed by a pause of
        // its own length, up to `LONGEST_COOL_DOWN`.
        let is_crowded = self.state().queue.is_in_large_crowd(&job);
        if is_crowded {
            self.round.run_until_cancelled(tokio::time::sleep(began.elapsed().min(LONGEST_COOL_DOWN))).await;
        }
    }

    fn back_off_after_panic(&self, job: &Key, mut backoff: Backoff, is_news: bool) {
        const MESSAGE: &str = "The operator hit an internal error on this job, and keeps trying. Its pods and its result \
                               are left as they are. Please report this, with the operator's log.";
        let (mut state, until) = (self.state(), Instant::now() + backoff.next(Duration::from_secs(1), SLOW_RETRY));
        if is_news {
            tracing::error!(namespace = &*job.namespace, name = &*job.name, "a pass panicked");
            state.object(job).inspect(|found| self.events.publish(self.api, found, "InternalError", true, MESSAGE));
        }
        let kept =
            JobMemory { memory: Memory::in_doubt(), backoff, stalled_until: Some(until), ..JobMemory::default() };
        state.memories.insert(job.clone(), kept);
        state.blocked.insert(job.clone());
        state.queue.set_timer(job, until);
    }

    async fn run_pass(&self, job: Key) {
        let (clock, stop, profiles_revision) = (self.client.clock(), &self.round, self.profiles_revision());
        let (mut context, mut kept, is_unwatched) = {
            let mut state = self.state();
            let mut kept = state.memories.remove(&job).unwrap_or_default();
            let (object, found) = (state.object(&job), state.job(&job, &self.settings().selection.instance));
            let is_served = found.as_ref().is_some_and(|found| found.meta().outside_scope_of.is_none());
            let mut memory = std::mem::take(&mut kept.memory);
            let quota = match state.workload(&job) {
                _ if !self.queues_jobs() => Quota::Ignored,
                _ if state.cannot_watch_workloads(&job) => Quota::Unknown,
                cached => cached.map_or(Quota::Absent, Quota::Present),
            };
            let quota = if kept.profiles_revision == profiles_revision { quota } else { profile::outdated(quota) };
            let misses_parts = state.cannot_watch_parts(&job) && is_served;
            if misses_parts || state.has_suspects(&job) {
                memory.doubt_pods();
            }
            let is_queued = is_served && object.as_ref().is_some_and(|found| found.queueing.is_some());
            let is_unwatched = misses_parts || (is_queued && quota == Quota::Unknown);
            let pass = Pass::new(found, state.pods_of(&job), quota, memory, clock.now());
            let pass = pass.keeping(History { reads_logs: true, archives: self.settings().archives(self.api) });
            let is_out_of_patience = kept.failing_since.is_some_and(|since| since.elapsed() >= PATIENCE);
            let companions = kept.companions.take();
            (PassContext { job, object, pass, is_out_of_patience, companions, awaits_room: false }, kept, is_unwatched)
        };
        if context.pass.job().is_some_and(|job| job.meta().status_is_unreadable && job.meta().is_served()) {
            let message = "The status has a state that this release does not know, so the object is left as it is.";
            tracing::warn!(namespace = &*context.job.namespace, name = &*context.job.name, "{message}");
            self.warn(&context, "ReconcileError", message);
        }
        let (mut errors, mut rest) = (Vec::new(), None);
        for _ in (0..EFFECTS_PER_PASS).take_while(|_| !stop.is_cancelled()) {
            self.track_attempt(&context);
            let effect = match context.pass.next(clock.now()) {
                Step::Do(effect) => effect,
                Step::Rest { wake, is_unfinished } => {
                    rest = Some((wake, is_unfinished));
                    break;
                }
            };
            let result = self.perform(&mut context, effect.clone()).await.unwrap_or_else(|error| match error {
                EffectError::Expected(failure) => effect.failed(failure),
                EffectError::Api(error) => {
                    let trouble = self.report(&context, &effect, &error, &mut kept);
                    errors.push(error);
                    effect.failed(Failure::Unclear { trouble })
                }
            });
            context.pass.absorb(result, clock.now());
            // The pass keeps its slot while it waits, so that neither a change nor the next job causes a call sooner.
            if let Some(pause) = errors.last_mut().and_then(|error| error.retry_after.take()) {
                stop.run_until_cancelled(tokio::time::sleep(pause)).await;
            }
        }

        let (wake, is_unfinished) = rest.unwrap_or((None, true));
        let retry = is_unfinished.then(|| kept.retry_pause(&errors));
        let deadline = wake.map(|at| Duration::try_from(at.duration_since(clock.now())).unwrap_or_default());
        if !is_unfinished {
            self.forget_attempts(&context);
        }
        let (memory, companions) = (context.pass.into_memory(), context.companions);
        let kept = JobMemory {
            memory,
            companions,
            stalled_until: None,
            ..if is_unfinished { kept } else { JobMemory { profiles_revision, ..JobMemory::default() } }
        };
        let mut state = self.state();
        if let Some(pause) =
            retry.into_iter().chain(deadline).chain((is_unwatched || context.awaits_room).then_some(SLOW_RETRY)).min()
        {
            state.queue.set_timer(&context.job, Instant::now() + pause.min(LONGEST_SLEEP));
        }
        if errors.iter().any(|error| error.class != Class::Transient) {
            state.blocked.insert(context.job.clone());
        } else {
            state.blocked.remove(&context.job);
        }
        state.memories.insert(context.job.clone(), kept);
        if !is_unfinished {
            state.forget_if_gone(&context.job);
        }
    }

    /// Logs an error, publishes a Warning once for a persistent one, and returns what the status should say.
    fn report(&self, context: &PassContext, effect: &Effect, error: &ApiError, kept: &mut JobMemory) -> Option<Note> {
        const REMEMBERED: usize = 8;
        let (namespace, name) = (&*context.job.namespace, &*context.job.name);
        if error.class == Class::Transient {
            tracing::info!(namespace, name, %error, "will retry");
            kept.failing_since.get_or_insert_with(Instant::now);
            // The text may differ with each try, by a port or a request id. It is kept for a while, since each change
            // of it is a status write.
            kept.shown.take_if(|(since, _)| since.elapsed() >= SLOW_RETRY);
            let mut shown =
                || kept.shown.get_or_insert_with(|| (Instant::now(), format!("Retrying. {error}"))).1.clone();
            return context.is_out_of_patience.then(|| Note::new(Reason::ApiError, None, &shown()));
        }
        if kept.reported.len() < REMEMBERED && !kept.reported.contains(&error.message) {
            kept.reported.push(error.message.clone());
            tracing::warn!(namespace, name, %error, "blocked until this is fixed");
            let reason = event_reason(context, effect, error);
            self.warn(context, reason, &error.message);
            // The job may be gone, so the event also goes on the pod that is stuck.
            if let Effect::Pods(PodsEffect::Release(driver)) = effect {
                let pod = Subject { resource: POD, namespace, name: &driver.name, uid: &driver.uid };
                self.events.publish_about(self.api, pod, reason, true, &error.message);
            }
        }
        let reason = if error.class == Class::AlreadyExists { Reason::NameClash } else { Reason::ApiError };
        Some(Note::new(reason, error.symptom, &error.message))
    }

    pub(super) fn warn(&self, context: &PassContext, reason: &'static str, message: &str) {
        if let Some(object) = &context.object {
            self.publish(object, reason, true, message);
        }
    }
}

fn event_reason(context: &PassContext, effect: &Effect, error: &ApiError) -> &'static str {
    let is_suspending = context.pass.job().is_some_and(|job| {
        job.meta().is_suspended || job.record().is_some_and(|record| record.state() == State::Suspended)
    });
    let removal_failed = if is_suspending { "SuspendReleaseFailed" } else { "CleanupError" };
    error.reason.unwrap_or(match effect {
        _ if error.class == Class::AlreadyExists => "NameClash",
        Effect::Job(JobEffect::Store { .. } | JobEffect::StoreSchedule { .. }) => "StatusUpdateFailed",
        Effect::Pods(PodsEffect::LookUpPods { .. }) | Effect::Workload(WorkloadEffect::LookUpWorkload)
            if is_suspending =>
        {
            "SuspendCheckFailed"
        }
        Effect::Workload(effect) => match effect {
            WorkloadEffect::ChangeWorkload(_, WorkloadChange::Report(_)) => "KueuePodsReadyUpdateFailed",
            WorkloadEffect::LookUpWorkload
            | WorkloadEffect::RequestAdmission(_)
            | WorkloadEffect::ChangeWorkload(_, WorkloadChange::Protect) => "KueueAdmissionRequestFailed",
            WorkloadEffect::ChangeWorkload(..) => removal_failed,
        },
        Effect::Pods(PodsEffect::Apply { .. }) => "ClusterRequestFailed",
        Effect::Job(JobEffect::DeleteJob)
        | Effect::Sweep(_)
        | Effect::Pods(
            PodsEffect::Release(_)
            | PodsEffect::DeleteDriver { .. }
            | PodsEffect::DeleteExecutors(_)
            | PodsEffect::DeletePart(_),
        ) => removal_failed,
        _ => "ReconcileError",
    })
}

impl JobMemory {
    fn retry_pause(&mut self, errors: &[ApiError]) -> Duration {
        let is_persistent = !errors.is_empty() && errors.iter().all(|error| error.class != Class::Transient);
        match is_persistent {
            true => self.backoff.next(Duration::from_secs(1), SLOW_RETRY),
            false => self.backoff.next(Duration::from_millis(100), QUICK_RETRY),
        }
    }
}
