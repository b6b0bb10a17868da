//! What is stored about a job: all that survives a crash of the operator.

use std::sync::Arc;

use firesteel_objects::text::one_line;
use jiff::Timestamp;

use crate::cause::{Cause, Symptom};
use crate::diagnosis::{Diagnosis, LostExecutor};
use crate::ending::{Ending, Stop};
use crate::memory_retry::{MemoryVerdict, RaisedMemory};
use crate::note::{Note, Reason};
use crate::profile::AppliedProfile;
use crate::state::{Phase, State, SuspendReason};
use crate::summary::{ExecutorState, ExecutorStates, PodSummary};

pub const HISTORY_LIMIT: usize = 64;
/// The most bytes in a stored message, including the note and the facts that are stored with it.
pub const MESSAGE_LIMIT: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The number rises by one with each entry, also across attempts.
    pub number: u64,
    pub state: State,
    pub at: Timestamp,
    /// The message is for people. No decision depends on it.
    pub message: String,
    /// The UID of the one pod that this attempt accounts for. Only a `DriverRequested` entry has it.
    pub driver_uid: Option<String>,
    /// The profile that the attempt was started under. It is kept on the attempt's first entry.
    pub profile: Option<Arc<AppliedProfile>>,
    /// Why the attempt ended. Only an outcome has a cause.
    pub cause: Option<Cause>,
    /// The cause was inferred from a message that another operator wrote, or that is in our status format 1. Such a
    /// message is left as it is.
    pub is_inferred: bool,
    /// The code with which Spark failed. Only an outcome has it.
    pub exit_code: Option<i64>,
    /// The trouble that led to an outcome or to `Suspended`.
    pub symptom: Option<Symptom>,
    /// What the driver's log showed. It is added to a failure after that has been stored.
    pub diagnosis: Option<Box<Diagnosis>>,
    /// The most telling of the executors that failed during an attempt that then failed too.
    pub executor: Option<Box<LostExecutor>>,
    /// Whether the next attempt gets more memory. It is added to a failure, if the job has memory retries.
    pub memory_verdict: Option<Box<MemoryVerdict>>,
    /// Why the job was suspended. Only a `Suspended` entry has it.
    pub suspend_reason: Option<SuspendReason>,
    /// The generation of the spec that failed. Only the failure of a service has it.
    pub generation: Option<i64>,
    /// The pod's whole status, as JSON.
    pub driver_status: Option<Arc<str>>,
    /// The details of an outcome, for an API that describes it in its own words. They are not read back from a status.
    pub ending: Option<Box<Ending>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attempt {
    pub id: i64,
    pub restarts: i64,
    pub failures: i64,
    pub scheduling_failures: i64,
    /// How many retries have been paid from the budget for disruptions.
    pub disruptions: i64,
    pub memory: RaisedMemory,
    /// How many attempts before this one tried to make a driver, since the spec was last edited.
    pub earlier_launches: i64,
    /// How many of the attempts in `earlier_launches` did make a driver.
    pub earlier_drivers: i64,
}

/// The spec and the driver that an attempt was started with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launched {
    /// The revision of the spec that the attempt runs, or `None` if another operator started the attempt.
    pub revision: Option<u32>,
    /// The generation at which the spec was last seen to have that revision.
    pub generation: Option<i64>,
    pub driver_name: Option<String>,
    /// Spark's id for the attempt.
    pub app_id: Option<String>,
    pub summary: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PastAttempt {
    pub attempt: Attempt,
    pub history: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub attempt: Attempt,
    /// This attempt's entries before the current one, oldest first.
    pub earlier: Vec<Entry>,
    pub current: Entry,
    /// What the current state is waiting for.
    pub note: Option<Note>,
    /// A stop that was seen while Spark ran. It is stored for its time, which a later delete may overwrite on the pod.
    pub interruption: Option<Stop>,
    /// The job came from a backup, and this record stands in for a status that did not come with it.
    pub stands_in: bool,
    pub previous: Option<Arc<PastAttempt>>,
    pub launched: Launched,
    pub executors: ExecutorStates,
    pub pod_summary: Option<Box<PodSummary>>,
}

impl Entry {
    pub fn new(number: u64, state: State, at: Timestamp, message: &str) -> Self {
        let message = one_line(message, MESSAGE_LIMIT);
        Self {
            number,
            state,
            at,
            message,
            driver_uid: None,
            profile: None,
            cause: None,
            is_inferred: false,
            exit_code: None,
            symptom: None,
            diagnosis: None,
            executor: None,
            memory_verdict: None,
            suspend_reason: None,
            generation: None,
            driver_status: None,
            ending: None,
        }
    }
}

impl Record {
    pub fn submitted(now: Timestamp, message: &str) -> Self {
        Self::starting_at(Entry::new(0, State::Submitted, now, message))
    }

    pub fn starting_at(current: Entry) -> Self {
        Self {
            attempt: Attempt::default(),
            earlier: Vec::new(),
            current,
            launched: Launched::default(),
            executors: ExecutorStates::default(),
            pod_summary: None,
            note: None,
            interruption: None,
            stands_in: false,
            previous: None,
        }
    }

    pub fn state(&self) -> State {
        self.current.state
    }

    pub fn history(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.earlier.iter().chain([&self.current])
    }

    pub fn profile(&self) -> Option<&Arc<AppliedProfile>> {
        self.earlier.first().unwrap_or(&self.current).profile.as_ref()
    }

    pub fn set_profile(&mut self, profile: Option<Arc<AppliedProfile>>) {
        self.earlier.first_mut().unwrap_or(&mut self.current).profile = profile;
    }

    /// This attempt's entries after its initial state, newest first.
    pub(crate) fn since_launch(&self) -> impl Iterator<Item = &Entry> {
        self.history().rev().take_while(|entry| entry.state.phase() != Phase::Initial)
    }

    pub fn outcome(&self) -> Option<&Entry> {
        self.since_launch().find(|entry| entry.state.phase() == Phase::Stopping)
    }

    pub(crate) fn outcome_mut(&mut self) -> Option<&mut Entry> {
        let number = self.outcome()?.number;
        self.earlier.iter_mut().chain([&mut self.current]).find(|entry| entry.number == number)
    }

    /// The entry of this attempt's driver, if it has had one.
    pub fn request(&self) -> Option<&Entry> {
        self.since_launch().find(|entry| entry.state == State::DriverRequested)
    }

    /// Whether this record is of the same attempt as `before`, and has the diagnosis that it lacks.
    pub fn adds_diagnosis_to(&self, before: &Self) -> bool {
        let has_diagnosis = |record: &Self| record.outcome().map(|outcome| outcome.diagnosis.is_some());
        self.attempt.id == before.attempt.id
            && (has_diagnosis(before), has_diagnosis(self)) == (Some(false), Some(true))
    }

    pub fn memory_verdict(&self) -> Option<&MemoryVerdict> {
        self.outcome()?.memory_verdict.as_deref()
    }

    /// Whether this attempt has tried to make a driver.
    pub fn has_tried(&self) -> bool {
        self.request().is_some() || self.outcome().is_some()
    }

    pub fn waits_for(&self, reason: Reason) -> bool {
        self.note.as_ref().is_some_and(|note| note.reason == reason)
    }

    /// How many attempts have tried to make a driver and how many have made one, this one included.
    pub fn launches_and_drivers(&self) -> (i64, i64) {
        let has_driver = self.request().is_some();
        let Attempt { earlier_launches, earlier_drivers, .. } = self.attempt;
        (earlier_launches.saturating_add(self.has_tried().into()), earlier_drivers.saturating_add(has_driver.into()))
    }

    /// Whether a suspension has nothing left to stop.
    pub fn has_come_to_rest(&self) -> bool {
        self.waits_for(Reason::Held) || self.waits_for(Reason::Deactivated)
    }

    /// Whether the job is waiting for Kueue.
    pub fn is_queued(&self) -> bool {
        self.waits_for(Reason::Queued) || self.waits_for(Reason::Deactivated)
    }

    pub fn without_driver_statuses(&self) -> Self {
        let mut record = self.clone();
        let past = record.previous.iter_mut().flat_map(|previous| &mut Arc::make_mut(previous).history);
        past.chain(&mut record.earlier).chain([&mut record.current]).for_each(|entry| entry.driver_status = None);
        record
    }

    /// The entries of the latest attempt that has ended, up to its outcome.
    pub(crate) fn last_attempt(&self) -> impl Iterator<Item = &Entry> {
        let waits = self.state().phase() == Phase::Initial;
        let trimmed_away = self.previous.iter().filter(move |_| waits && self.earlier.is_empty());
        let earlier = trimmed_away.flat_map(|previous| &previous.history).chain(&self.earlier);
        earlier.chain((!waits).then_some(&self.current))
    }

    pub(crate) fn enter(&mut self, state: State, now: Timestamp, message: &str) -> &mut Entry {
        let next = Entry::new(self.current.number.saturating_add(1), state, now, message);
        self.earlier.push(std::mem::replace(&mut self.current, next));
        trim_history(&mut self.earlier, HISTORY_LIMIT - 1);
        (self.note, self.stands_in) = (None, false);
        &mut self.current
    }

    /// Enters the attempt's outcome.
    pub(crate) fn end(&mut self, state: State, cause: Cause, now: Timestamp, message: &str) -> &mut Entry {
        self.interruption = None;
        self.executors.close(if state == State::Succeeded { ExecutorState::Completed } else { ExecutorState::Failed });
        let entry = self.enter(state, now, message);
        entry.cause = Some(cause);
        entry
    }

    pub(crate) fn begin_attempt(&mut self, attempt: Attempt, state: State, now: Timestamp, message: &str) {
        let (earlier_launches, earlier_drivers) = self.launches_and_drivers();
        self.previous =
            Some(Arc::new(PastAttempt { attempt: self.attempt, history: self.history().cloned().collect() }));
        self.enter(state, now, message);
        self.earlier.clear();
        self.attempt = Attempt { earlier_launches, earlier_drivers, ..attempt };
        (self.interruption, self.launched, self.executors) = Default::default();
    }
}

/// Drops entries from the middle. The first two say when and as which pod the attempt began, and
/// the last ones hold its outcome.
pub fn trim_history(entries: &mut Vec<Entry>, limit: usize) {
    const KEPT_AT_START: usize = 2;
    let excess = entries.len().saturating_sub(limit.max(KEPT_AT_START));
    if excess > 0 {
        entries.drain(KEPT_AT_START..KEPT_AT_START + excess);
    }
}
