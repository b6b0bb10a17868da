//! Drives one pass over one job, and decides when it gets the next.

use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_api::Application;
use firesteel_lifecycle::{Effect, Memory, Note, Outcome, Pass, Quota, Reason, State, Step, WorkloadChange};
use tokio_util::sync::CancellationToken;

use super::{Controller, LONGEST_SLEEP};
use crate::cache::Key;
use crate::cluster::{ApiError, Backoff, Class};

/// A job that keeps restarting with no back-off gives way to the others after this many effects.
const EFFECTS_PER_PASS: usize = 32;
const QUICK_RETRY: Duration = Duration::from_secs(5);
pub const SLOW_RETRY: Duration = Duration::from_secs(20);
/// A passing error that has lasted this long is shown in the status, though with no event.
const PATIENCE: Duration = Duration::from_secs(10);

/// What is kept in memory between a job's passes.
#[derive(Default)]
pub struct Carried {
    memory: Memory,
    companions: Option<String>,
    backoff: Backoff,
    failing_since: Option<Instant>,
    /// The passing error that the status shows, and since when.
    shown: Option<(Instant, String)>,
    /// The lasting errors that the user has been told of.
    reported: Vec<String>,
}

/// A pass with what its effects need besides.
pub struct Sitting {
    pub job: Key,
    pub application: Option<Arc<Application>>,
    pub pass: Pass,
    /// Passing errors have kept its passes from finishing for a while.
    pub is_out_of_patience: bool,
    /// The list of companions that this process wrote on the latest driver.
    pub companions: Option<String>,
}

impl Controller {
    pub(super) async fn reconcile(self: Arc<Self>, job: Key, stop: CancellationToken) {
        let clock = self.cluster.clock();
        let (mut sitting, mut carried, is_blind) = {
            let mut world = self.world();
            let mut carried = world.carried.remove(&job).unwrap_or_default();
            let (application, found) = (world.application(&job), world.job(&job, &self.settings().selection.instance));
            let is_served = found.as_ref().is_some_and(|found| found.outside_scope_of.is_none());
            let mut memory = std::mem::take(&mut carried.memory);
            let quota = match world.workload(&job) {
                _ if !self.queues_jobs() => Quota::Ignored,
                _ if world.is_blind_to_workloads(&job) => Quota::Unknown,
                cached => cached.map_or(Quota::Absent, Quota::Present),
            };
            let misses_parts = world.is_blind_to_parts(&job) && is_served;
            if misses_parts || world.has_suspects(&job) {
                memory.doubt_pods();
            }
            let is_queued = is_served && application.as_ref().is_some_and(|found| found.queueing.is_some());
            let is_blind = misses_parts || (is_queued && quota == Quota::Unknown);
            let pass = Pass::new(found, world.pods_of(&job), quota, memory, clock.now());
            let is_out_of_patience = carried.failing_since.is_some_and(|since| since.elapsed() >= PATIENCE);
            let companions = carried.companions.take();
            (Sitting { job, application, pass, is_out_of_patience, companions }, carried, is_blind)
        };
        if sitting
            .pass
            .job()
            .is_some_and(|job| job.record_is_unreadable && job.deletion.is_none() && job.outside_scope_of.is_none())
        {
            let message = "The status has a state that this release does not know, so the object is left as it is.";
            tracing::warn!(namespace = &*sitting.job.namespace, name = &*sitting.job.name, "{message}");
            self.warn(&sitting, "ReconcileError", message);
        }
        let (mut errors, mut rest) = (Vec::new(), None);
        for _ in (0..EFFECTS_PER_PASS).take_while(|_| !stop.is_cancelled()) {
            let effect = match sitting.pass.next(clock.now()) {
                Step::Do(effect) => effect,
                Step::Rest { wake, is_unfinished } => {
                    rest = Some((wake, is_unfinished));
                    break;
                }
            };
            let outcome = self.perform(&mut sitting, &effect).await.unwrap_or_else(|error| {
                let trouble = self.report(&sitting, &effect, &error, &mut carried);
                errors.push(error);
                Outcome::Failed { trouble }
            });
            sitting.pass.absorb(effect, outcome, clock.now());
            // Waiting here keeps the worker, so that neither news nor the next job brings a call sooner.
            if let Some(pause) = errors.last_mut().and_then(|error| error.retry_after.take()) {
                stop.run_until_cancelled(tokio::time::sleep(pause)).await;
            }
        }

        let (wake, is_unfinished) = rest.unwrap_or((None, true));
        let retry = is_unfinished.then(|| carried.retry_pause(&errors));
        let deadline = wake.map(|at| Duration::try_from(at.duration_since(clock.now())).unwrap_or_default());
        let (memory, companions) = (sitting.pass.into_memory(), sitting.companions);
        let carried = Carried { memory, companions, ..if is_unfinished { carried } else { Carried::default() } };
        let mut world = self.world();
        if let Some(pause) = retry.into_iter().chain(deadline).chain(is_blind.then_some(SLOW_RETRY)).min() {
            world.queue.set_timer(&sitting.job, Instant::now() + pause.min(LONGEST_SLEEP));
        }
        if errors.iter().any(|error| error.class != Class::Passing) {
            world.blocked.insert(sitting.job.clone());
        } else {
            world.blocked.remove(&sitting.job);
        }
        world.carried.insert(sitting.job.clone(), carried);
        if !is_unfinished {
            world.forget_if_gone(&sitting.job);
        }
    }

    /// Logs an error, warns of a lasting one once, and returns what the status should say.
    fn report(&self, sitting: &Sitting, effect: &Effect, error: &ApiError, carried: &mut Carried) -> Option<Note> {
        const REMEMBERED: usize = 8;
        let (namespace, name) = (&*sitting.job.namespace, &*sitting.job.name);
        if error.class == Class::Passing {
            tracing::info!(namespace, name, %error, "will retry");
            carried.failing_since.get_or_insert_with(Instant::now);
            // The text may differ with each try, by a port or a request id, and each change is a write.
            carried.shown.take_if(|(since, _)| since.elapsed() >= SLOW_RETRY);
            let mut shown =
                || carried.shown.get_or_insert_with(|| (Instant::now(), format!("Retrying. {error}"))).1.clone();
            return sitting.is_out_of_patience.then(|| Note::new(Reason::ApiError, None, &shown()));
        }
        if carried.reported.len() < REMEMBERED && !carried.reported.contains(&error.message) {
            carried.reported.push(error.message.clone());
            tracing::warn!(namespace, name, %error, "blocked until this is mended");
            self.warn(sitting, event_reason(sitting, effect, error), &error.message);
        }
        let reason = if error.class == Class::AlreadyExists { Reason::NameClash } else { Reason::ApiError };
        Some(Note::new(reason, error.symptom, &error.message))
    }

    pub(super) fn warn(&self, sitting: &Sitting, reason: &'static str, message: &str) {
        if let Some(application) = &sitting.application {
            self.events.publish(self.api, application, reason, true, message);
        }
    }
}

fn event_reason(sitting: &Sitting, effect: &Effect, error: &ApiError) -> &'static str {
    let is_suspending = sitting.pass.job().is_some_and(|job| {
        job.is_suspended || job.record.as_ref().is_some_and(|record| record.state() == State::Suspended)
    });
    let is_removal = matches!(
        effect,
        Effect::Release(_)
            | Effect::DeleteDriver { .. }
            | Effect::DeleteExecutors(_)
            | Effect::Sweep(_)
            | Effect::DeletePart(_)
            | Effect::DeleteJob
    );
    error.reason.unwrap_or(match effect {
        _ if error.class == Class::AlreadyExists => "NameClash",
        Effect::Store { .. } | Effect::StoreLogbook { .. } => "StatusUpdateFailed",
        Effect::LookUpPods { .. } | Effect::LookUpWorkload if is_suspending => "SuspendCheckFailed",
        Effect::ChangeWorkload(_, WorkloadChange::Report(_)) => "KueuePodsReadyUpdateFailed",
        Effect::LookUpWorkload | Effect::RequestAdmission(_) | Effect::ChangeWorkload(_, WorkloadChange::Protect) => {
            "KueueAdmissionRequestFailed"
        }
        Effect::Apply { .. } => "ClusterRequestFailed",
        _ if !is_removal && !matches!(effect, Effect::ChangeWorkload(..)) => "ReconcileError",
        _ if is_suspending => "SuspendReleaseFailed",
        _ => "CleanupError",
    })
}

impl Carried {
    fn retry_pause(&mut self, errors: &[ApiError]) -> Duration {
        let is_lasting = !errors.is_empty() && errors.iter().all(|error| error.class != Class::Passing);
        match is_lasting {
            true => self.backoff.next(Duration::from_secs(1), SLOW_RETRY),
            false => self.backoff.next(Duration::from_millis(100), QUICK_RETRY),
        }
    }
}
