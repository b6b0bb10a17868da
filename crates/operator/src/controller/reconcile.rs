//! Drives one pass over one job, and decides when it gets the next.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_api::Application;
use firesteel_api::launch::POD;
use firesteel_lifecycle::{Effect, Memory, Note, Outcome, Pass, Quota, Reason, State, Step, WorkloadChange};
use futures::FutureExt;

use super::{Controller, LONGEST_SLEEP};
use crate::cache::Key;
use crate::cluster::{ApiError, Backoff, Class};
use crate::events::Subject;

/// A job that keeps restarting with no back-off gives way to the others after this many effects.
const EFFECTS_PER_PASS: usize = 32;
const QUICK_RETRY: Duration = Duration::from_secs(5);
const SLOW_RETRY: Duration = Duration::from_secs(20);
/// A passing error that has lasted this long is shown in the status, though with no event.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_COOL_DOWN: Duration = Duration::from_secs(1);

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
    /// Its last pass panicked, and no news earns it another before this.
    stalled_until: Option<Instant>,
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
    /// A panic stalls this job alone, and like a crash of the process changes nothing that has happened to it.
    pub(super) async fn reconcile(self: Arc<Self>, job: Key) {
        let (backoff, stalled_until) =
            self.world().carried.get(&job).map(|carried| (carried.backoff, carried.stalled_until)).unwrap_or_default();
        if let Some(until) = stalled_until.filter(|until| *until > Instant::now()) {
            return self.world().queue.set_timer(&job, until);
        }
        let began = Instant::now();
        if AssertUnwindSafe(self.sit(job.clone())).catch_unwind().await.is_err() {
            self.stall(&job, backoff, stalled_until.is_none());
        }
        // Large objects are costly for the API server too, so a crowd of them gets half of the time at most.
        let is_crowded = self.world().queue.is_in_large_crowd(&job);
        if is_crowded {
            self.round.run_until_cancelled(tokio::time::sleep(began.elapsed().min(LONGEST_COOL_DOWN))).await;
        }
    }

    fn stall(&self, job: &Key, mut backoff: Backoff, is_news: bool) {
        const MESSAGE: &str = "The operator met a fault of its own on this job, and keeps trying. Its pods and its result \
                               are left as they are. Please report this, with the operator's log.";
        let (mut world, until) = (self.world(), Instant::now() + backoff.next(Duration::from_secs(1), SLOW_RETRY));
        if is_news {
            tracing::error!(namespace = &*job.namespace, name = &*job.name, "a pass panicked");
            world
                .application(job)
                .inspect(|found| self.events.publish(self.api, found, "InternalError", true, MESSAGE));
        }
        let carried = Carried { memory: Memory::in_doubt(), backoff, stalled_until: Some(until), ..Carried::default() };
        world.carried.insert(job.clone(), carried);
        world.blocked.insert(job.clone());
        world.queue.set_timer(job, until);
    }

    async fn sit(&self, job: Key) {
        let (clock, stop) = (self.cluster.clock(), &self.round);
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
        let carried = Carried {
            memory,
            companions,
            stalled_until: None,
            ..if is_unfinished { carried } else { Carried::default() }
        };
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
            let reason = event_reason(sitting, effect, error);
            self.warn(sitting, reason, &error.message);
            // The job may be gone, and whoever wonders why the pod is not looks at the pod.
            if let Effect::Release(driver) = effect {
                let pod = Subject { resource: POD, namespace, name: &driver.name, uid: &driver.uid };
                self.events.publish_about(self.api, pod, reason, true, &error.message);
            }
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
