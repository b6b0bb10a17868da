//! The decision: from what a pass knows, what should happen now.
//!
//! Every method of [`Planner`] that takes `&mut self` may add to the plan, and two naming rules show how. A method that
//! answers a question is named like `elapsed_or_set_timer`: after `_or_` comes what it plans while the answer is
//! missing. A method that acts only later is named like `delete_when_expired`, and sets a timer for that moment.

mod application;
mod quota;
mod schedule;
mod scope;
mod service;
mod suspension;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::driver::Driver;
use crate::effect::{Effect, JobEffect, Notice, PodsEffect, WorkloadEffect};
use crate::job::Job;
use crate::meta::Meta;
use crate::note::Note;
use crate::part::Part;
use crate::record::Record;
use crate::view::View;
pub use application::{ARCHIVE_WAIT, LOG_WAIT, VERDICT_WAIT};

/// A wait shorter than this is routine, and not worth a write.
const ROUTINE_WAIT: SignedDuration = SignedDuration::from_secs(2);
/// A refused object is tried again this often, since the cause, such as a quota, may be fixed with no change to the
/// job.
const REFUSAL_RETRY: SignedDuration = SignedDuration::from_secs(20);
/// A restored job is left alone this long. A restore creates the object and then writes its status, and a write of ours
/// could get in between.
const RESTORE_WAIT: SignedDuration = SignedDuration::from_secs(5);
const EXECUTOR_NEWS_INTERVAL: SignedDuration = SignedDuration::from_secs(1);
const NAME_CLASH: Option<Notice> = Some(Notice::Warning("NameClash"));

#[derive(Default)]
pub(crate) struct Plan {
    /// The most urgent effect comes first. Each is safe even if those before it fail.
    pub effects: Vec<Effect>,
    /// The note to show once there are no effects, and its event. If this is unset, the stored note stays.
    pub note: Option<(Option<Note>, Option<Notice>)>,
    pub wake: Option<Timestamp>,
}

struct Planner<'a> {
    view: &'a View,
    now: Timestamp,
    plan: Plan,
}

pub(crate) fn make(view: &View, now: Timestamp) -> Plan {
    let mut planner = Planner { view, now, plan: Plan::default() };
    if view.memory.job_in_doubt {
        planner.look_up_job();
    }
    if view.memory.pods_in_doubt {
        planner.look_up_drivers();
    }
    if let Some(job) = &view.job {
        planner.plan_job(job);
    }
    planner.release_drivers_of_others();
    planner.archive_what_is_left();
    planner.poll_unlabelled_drivers();
    planner.release_quota_of_others();
    if view.job.as_ref().map_or(view.memory.workload_in_doubt, |job| planner.workload_is_unknown(job.meta())) {
        planner.add(WorkloadEffect::LookUpWorkload);
    }
    planner.plan
}

impl<'a> Planner<'a> {
    fn plan_job(&mut self, job: &Job) {
        let meta = job.meta();
        if let Some(instance) = &meta.outside_scope_of {
            return self.leave_alone(meta, instance);
        }
        if meta.inherited_finalizer {
            self.add(JobEffect::DropInheritedFinalizer);
        }
        match (job, meta.deletion) {
            (Job::Application(job), Some(deletion)) => return self.follow_deletion(job, deletion),
            (Job::Service(job), Some(deletion)) => return self.follow_service_deletion(job, deletion),
            // The garbage collector deletes a schedule's runs.
            (Job::Schedule(_), Some(_)) => return,
            (_, None) if meta.status_is_unreadable || self.view.memory.job_in_doubt => return,
            (_, None) => {}
        }
        if meta.is_restored {
            let has_settled = self.elapsed_or_set_timer(meta.created, RESTORE_WAIT);
            if !has_settled {
                return;
            }
        }
        self.plan.note = Some((None, None));
        match job {
            Job::Application(application) => self.plan_application(application),
            Job::Service(service) => self.plan_service(service),
            Job::Schedule(schedule) => self.plan_schedule(schedule),
        }
    }

    fn own_drivers(&self, job: &Meta) -> Vec<&'a Arc<Driver>> {
        self.view.pods.drivers.iter().filter(|driver| driver.is_owned_by(&job.uid)).collect()
    }

    /// The parts that the job owns, without those that are being deleted.
    fn own_parts(&self, job: &Meta) -> impl Iterator<Item = &'a Arc<Part>> + use<'a> {
        let uid = job.uid.clone();
        self.view.pods.parts.iter().filter(move |part| part.is_owned_by(&uid) && !part.is_deleted)
    }

    fn add(&mut self, effect: impl Into<Effect>) {
        self.plan.effects.push(effect.into());
    }

    fn store(&mut self, record: Record) {
        self.add(JobEffect::Store { record: Box::new(record), notice: None });
    }

    fn note(&mut self, note: Note, notice: Option<Notice>) {
        self.plan.note = Some((Some(note), notice));
    }

    fn look_up_job(&mut self) {
        self.add(JobEffect::LookUpJob);
    }

    /// Plans a live read of the drivers or, for a service or a schedule, of the parts.
    fn look_up_drivers(&mut self) {
        self.add(PodsEffect::LookUpPods { with_executors: false });
    }

    fn look_up_all_pods(&mut self) {
        self.add(PodsEffect::LookUpPods { with_executors: true });
    }

    fn release(&mut self, driver: &Arc<Driver>) {
        if driver.holds_result {
            self.add(PodsEffect::Release(driver.clone()));
        }
    }

    /// Whether `wait` has passed since `start`. If not, the job wakes when it has.
    fn elapsed_or_set_timer(&mut self, start: Timestamp, wait: SignedDuration) -> bool {
        let Ok(deadline) = start.checked_add(wait) else { return false };
        if self.now >= deadline {
            return true;
        }
        self.plan.wake = Some(self.plan.wake.map_or(deadline, |wake| wake.min(deadline)));
        false
    }

    fn set_timer(&mut self, pause: SignedDuration) {
        self.elapsed_or_set_timer(self.now, pause);
    }

    /// Whether a change that concerns only executors may be written now. They may change all the time, so such writes
    /// are spaced out.
    fn executor_news_due_or_set_timer(&mut self) -> bool {
        match self.view.memory.amended {
            Some(last) => self.elapsed_or_set_timer(last, EXECUTOR_NEWS_INTERVAL),
            None => true,
        }
    }
}
