//! A job and its policy, whichever API it came from.

use jiff::{SignedDuration, Timestamp};

use crate::cause::Cause;
use crate::record::{Launched, Record};
use crate::restart::{RestartPolicy, RestartWhen, Sequel};
use crate::schedule::Schedule;
use crate::state::{Phase, State};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub form: Form,
    pub uid: String,
    /// The resourceVersion that all of this was read at.
    pub version: u64,
    /// Above 1 once the spec has been edited.
    pub generation: i64,
    pub created: Timestamp,
    pub deletion: Option<JobDeletion>,
    /// Another operator's finalizer, which nobody else will remove.
    pub inherited_finalizer: bool,
    /// It exists to be looked at, and must never get a driver.
    pub is_sentinel: bool,
    /// The name of this installation, if the job is not its to serve.
    pub outside_scope_of: Option<String>,
    /// A restore from a backup made it.
    pub is_restored: bool,
    pub is_suspended: bool,
    /// It is to fail at once, with no restart.
    pub is_killed: bool,
    /// Set if it asks for a queue. Changes whenever anything that its Workload is made from does.
    pub request: Option<String>,
    /// Set if an edit reruns the job. A hash of all in the spec that counts as one.
    pub revision: Option<u32>,
    pub policy: Policy,
    /// Set on a recurring job, which has no use for a policy or a record.
    pub schedule: Option<Box<Schedule>>,
    pub record: Option<Record>,
    /// The stored status is beyond our limits, and `record` is its trimmed form.
    pub record_was_trimmed: bool,
    /// There is a status that we cannot read, so what has happened so far is unknown.
    pub record_is_unreadable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Each attempt has one driver, which is followed to its end.
    #[default]
    Driven,
    /// It consists of parts that are kept as its spec says, and has no end.
    Standing,
    /// Its parts are other jobs, which it starts by the clock.
    Recurring,
}

impl Job {
    /// The earliest start of the next attempt, from when one has ended until then.
    pub fn restart_due(&self) -> Option<Timestamp> {
        let (record, restart) = (self.record.as_ref()?, &self.policy.restart);
        let backoff = match (record.state(), self.sequel(record)) {
            (State::ScheduledToRestart, _) if !restart.pauses_before_release => {
                restart.backoff_after(record, record.attempt)
            }
            (state, Sequel::Retry(next)) if state.phase() == Phase::Stopping => restart.backoff_after(record, next),
            _ => return None,
        };
        Some(record.current.at.checked_add(backoff).unwrap_or(Timestamp::MAX))
    }

    pub(crate) fn sequel(&self, record: &Record) -> Sequel {
        let was_killed = record.outcome().is_some_and(|outcome| outcome.cause == Some(Cause::Killed));
        if self.is_killed || was_killed { Sequel::NotWanted } else { self.policy.restart.sequel(record) }
    }

    pub(crate) fn record_or_new(&self, now: Timestamp) -> Record {
        let stands_in = self.is_restored && self.form == Form::Driven;
        self.record.clone().unwrap_or_else(|| Record { stands_in, ..Record::submitted(self.form, now) })
    }

    /// Whether it was restored without its status, and so may have run to its end already.
    pub fn awaits_status(&self) -> bool {
        let lacks_status = self.record.as_ref().is_none_or(|record| record.stands_in);
        self.is_restored && lacks_status && self.form == Form::Driven && self.policy.restart.when != RestartWhen::Always
    }

    /// Whether someone has changed the spec since this launch, in a way that runs the job again. A
    /// new CRD changes how a spec reads, by pruning and defaults, but only an edit raises the generation.
    pub fn is_edited_since(&self, launched: &Launched) -> bool {
        let has_changed = launched.revision.is_some() && launched.revision != self.revision;
        has_changed && self.generation > 1 && launched.generation != Some(self.generation)
    }

    pub(crate) fn stamp(&self, launched: &mut Launched) {
        (launched.revision, launched.generation) = (self.revision, self.revision.map(|_| self.generation));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobDeletion {
    /// The object goes once its dependents have, or sooner.
    Cascading,
    /// Its dependents are to be left running.
    Orphaning,
    /// Someone's finalizer keeps the object, and the garbage collector waits for that.
    Held,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub restart: RestartPolicy,
    pub timeouts: Timeouts,
    pub executors: Thresholds,
    pub retain: Retain,
    pub retain_for: Option<SignedDuration>,
    pub time_to_live: Option<SignedDuration>,
    /// How long a driver may take to terminate before it is forced away.
    pub force_after: Option<SignedDuration>,
    /// How long sidecars may outlive Spark.
    pub sidecar_grace: Option<SignedDuration>,
    /// A driver counts as running once Spark's container does, whatever its probes say.
    pub ignores_readiness: bool,
    /// A job that is held before its start also enters `Suspended`.
    pub suspends_before_start: bool,
    /// A live driver carries our finalizer.
    pub holds_results: bool,
    /// A job that has succeeded gets no note, since clients would show it as an error.
    pub is_silent_after_success: bool,
    /// How many executors the record names.
    pub roster_length: usize,
    /// A standing job's record follows its pods.
    pub keeps_census: bool,
    /// A standing job whose parts the cluster refuses keeps trying, and does not fail.
    pub outlasts_refusals: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeouts {
    pub driver_start: Option<SignedDuration>,
    pub driver_ready: Option<SignedDuration>,
    pub executor_start: Option<SignedDuration>,
    /// From the driver's creation to its end.
    pub run: Option<SignedDuration>,
}

/// How many ready executors count as healthy. They never set how many there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Thresholds {
    pub initial: u32,
    pub minimum: u32,
    /// Below this, capacity is partial.
    pub full: u32,
}

/// After which outcomes the driver and its companions stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retain {
    #[default]
    Never,
    OnFailure,
    Always,
    /// The last attempt's driver alone, if it has ended, for as long as the job exists.
    Driver,
}
