//! The decision: from what a pass knows, what should happen now.

mod adoption;
mod follow;
mod kept;
mod kill;
mod launch;
mod ownership;
mod quota;
mod recurring;
mod scope;
mod standing;
mod suspension;
mod teardown;
mod tick;

use jiff::{SignedDuration, Timestamp};

use crate::effect::{Effect, Notice, Target};
use crate::job::{Form, Job};
use crate::note::Note;
use crate::pass::Pass;
use crate::record::Record;
use crate::state::Phase;
pub(crate) use adoption::lacks_claim;
use kill::is_to_be_killed;

/// A wait shorter than this is routine, and not worth a write.
const ROUTINE_WAIT: SignedDuration = SignedDuration::from_secs(2);
/// What refuses an object, such as a quota, may be mended with no change to the job.
const REFUSAL_RETRY: SignedDuration = SignedDuration::from_secs(20);
/// A restore creates an object and then writes its status, and a write of ours could get in between.
const RESTORE_WAIT: SignedDuration = SignedDuration::from_secs(5);
const EXECUTOR_NEWS_INTERVAL: SignedDuration = SignedDuration::from_secs(1);
const NAME_CLASH: Option<Notice> = Some(Notice::Warning("NameClash"));

#[derive(Default)]
pub(crate) struct Plan {
    /// Most urgent first. Each is safe even if those before it fail.
    pub effects: Vec<Effect>,
    /// The note to show once there are no effects, and its event. Unset leaves it.
    pub note: Option<(Option<Note>, Option<Notice>)>,
    pub wake: Option<Timestamp>,
}

struct Planner<'a> {
    pass: &'a Pass,
    now: Timestamp,
    plan: Plan,
}

pub(crate) fn make(pass: &Pass, now: Timestamp) -> Plan {
    let mut planner = Planner { pass, now, plan: Plan::default() };
    if pass.memory.job_in_doubt {
        planner.add(Effect::LookUpJob);
    }
    if pass.memory.pods_in_doubt {
        planner.add(Effect::LookUpPods { with_executors: false });
    }
    if let Some(job) = &pass.job {
        planner.plan_job(job);
    }
    planner.release_drivers_of_others();
    planner.poll_unlabelled_drivers();
    planner.release_quota_of_others();
    if pass.job.as_ref().map_or(pass.memory.workload_in_doubt, |job| planner.lacks_word_of_quota(job)) {
        planner.add(Effect::LookUpWorkload);
    }
    planner.plan
}

pub(crate) fn sweep_mark(job: &Job) -> (String, i64, i64) {
    (job.uid.clone(), job.generation, job.record.as_ref().map_or(0, |record| record.attempt.id))
}

impl Planner<'_> {
    fn plan_job(&mut self, job: &Job) {
        if let Some(instance) = &job.outside_scope_of {
            return self.let_be(job, instance);
        }
        if job.inherited_finalizer {
            self.add(Effect::DropInheritedFinalizer);
        }
        let record = job.record_or_new(self.now);
        if let Some(deletion) = job.deletion {
            return self.follow_deletion(job, record, deletion);
        }
        if job.record_is_unreadable || self.pass.memory.job_in_doubt {
            return;
        }
        if job.is_restored && !self.has_elapsed(job.created, RESTORE_WAIT) {
            return;
        }
        if job.record_was_trimmed {
            self.store(record.clone());
        }
        self.plan.note = Some((None, None));
        if let Some(schedule) = &job.schedule {
            return self.keep_schedule(job, schedule);
        }
        if job.form == Form::Standing {
            return self.keep_standing(job, record);
        }
        if let Some(driver) = self.adoptable_driver(job, &record) {
            return self.adopt(job, record, driver);
        }
        if self.follow_edit(job, &record) {
            return;
        }
        let driver = self.accounted_driver(job, &record);
        self.complete_claim(job, &record, driver);
        match record.state().phase() {
            _ if is_to_be_killed(job, &record, driver) => self.kill(job, record),
            Phase::Initial => self.launch(job, record, driver),
            Phase::Starting | Phase::Running => self.follow(job, record, driver),
            Phase::Suspended => self.stop_driver(job, record, driver),
            Phase::Stopping => self.conclude(job, record, driver),
            Phase::Retained => self.retain(job, record, driver),
            Phase::Released => self.expire(job, &record),
        }
        self.remove_strays(job, driver);
    }

    fn add(&mut self, effect: Effect) {
        self.plan.effects.push(effect);
    }

    fn store(&mut self, record: Record) {
        self.add(Effect::Store { record: Box::new(record), notice: None });
    }

    fn note(&mut self, note: Note, notice: Option<Notice>) {
        self.plan.note = Some((Some(note), notice));
    }

    /// Whether `wait` has passed since `start`. If not, the job wakes when it has.
    fn has_elapsed(&mut self, start: Timestamp, wait: SignedDuration) -> bool {
        let Ok(deadline) = start.checked_add(wait) else { return false };
        if self.now >= deadline {
            return true;
        }
        self.plan.wake = Some(self.plan.wake.map_or(deadline, |wake| wake.min(deadline)));
        false
    }

    fn wake_after(&mut self, pause: SignedDuration) {
        self.has_elapsed(self.now, pause);
    }

    /// Executors may change all the time, so news of them alone waits its turn.
    fn may_report_executors(&mut self) -> bool {
        self.pass.memory.amended.is_none_or(|last| self.has_elapsed(last, EXECUTOR_NEWS_INTERVAL))
    }

    /// Whether the drivers in hand come from a live read. If not, asks for one.
    fn confirm_drivers(&mut self) -> bool {
        if !self.pass.drivers_are_confirmed {
            self.add(Effect::LookUpPods { with_executors: false });
        }
        self.pass.drivers_are_confirmed
    }

    /// As [`Self::confirm_drivers`], for all of the job's pods.
    fn confirm_all_pods(&mut self) -> bool {
        let are_confirmed = self.pass.drivers_are_confirmed && self.pass.executors_are_confirmed;
        if !are_confirmed {
            self.add(Effect::LookUpPods { with_executors: true });
        }
        are_confirmed
    }

    /// Whether the job in hand comes from a live read. If not, asks for one.
    fn confirm_job(&mut self) -> bool {
        if !self.pass.job_is_confirmed {
            self.add(Effect::LookUpJob);
        }
        self.pass.job_is_confirmed
    }

    fn release(&mut self, driver: &Target) {
        if driver.holds_result {
            self.add(Effect::Release(driver.clone()));
        }
    }
}
