//! What one pass leaves in memory for the next. Losing it in a restart of the operator costs requests but is safe,
//! because a restart also reads everything afresh.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::application::SweepMark;
use crate::history::{Archiving, AttemptId, ClosedAttempt, Reading};
use crate::job::Job;
use crate::pods::Pods;
use crate::resize::Misses;
use crate::schedule::Unserved;
use crate::state::Phase;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// A write to the job had no clear answer, so the cached copy may be behind it.
    pub(crate) job_in_doubt: bool,
    /// A write to a driver or a part had no clear answer, so the cached copies may be behind it.
    pub(crate) pods_in_doubt: bool,
    pub(crate) workload_in_doubt: bool,
    /// The job's UID, generation and attempt when its companions were last deleted.
    pub(crate) swept: Option<SweepMark>,
    /// A launch has been tried since the last sweep, so there may be companions again.
    pub(crate) launched_since_sweep: bool,
    /// The job has been in this installation's scope at some time.
    pub(crate) was_served: bool,
    /// Since when the job has been in scope without a break.
    pub(crate) served_since: Option<Timestamp>,
    /// Since when we have seen the job in a final state.
    pub(crate) final_since: Option<Timestamp>,
    pub(crate) pod_warning: Option<PodWarning>,
    /// When we first saw the end of each driver that cannot be judged at once, by the driver's UID.
    pub(crate) ends_seen: BTreeMap<String, Timestamp>,
    /// The UID of a driver that our claim did not change as asked, for example because a webhook undoes the patch.
    pub(crate) unclaimable: Option<String>,
    /// When the status was last written with no change of state.
    pub(crate) amended: Option<Timestamp>,
    pub(crate) missed_resizes: Option<Box<Misses>>,
    pub(crate) tick: Option<Box<TickMemory>>,
    pub(crate) reading: Option<Box<Reading>>,
    /// The latest few attempts whose archiving has been asked for, oldest first.
    pub(crate) archiving: Vec<Archiving>,
    /// The latest attempt that was seen with a driver and has not been asked to be archived, and that driver's UID.
    /// A job may be deleted and leave no driver to show whose it was.
    pub(crate) unarchived: Option<Box<(AttemptId, String)>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodWarning {
    pub driver_uid: String,
    pub asked: Timestamp,
    pub text: Option<String>,
}

/// What has been done about a schedule's latest tick.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TickMemory {
    pub job_uid: String,
    pub tick: Timestamp,
    pub state: TickState,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TickState {
    Unserved(Unserved),
    /// The request to create the tick's run had no clear answer.
    InDoubt,
    /// The tick has had its run. We remember that because the run may come and go before the status is written.
    Served {
        at: Timestamp,
        name: String,
    },
    /// The tick may have had a run, and the API server's history no longer reaches back far enough to tell.
    Unknowable,
}

impl Memory {
    /// The memory to use after a pass was interrupted, when its writes may not have reached the caches.
    pub fn in_doubt() -> Self {
        Self { job_in_doubt: true, pods_in_doubt: true, ..Self::default() }
    }

    /// Makes the next pass read the pods or parts live. Call this when a watch that feeds them is not working.
    pub fn doubt_pods(&mut self) {
        self.pods_in_doubt = true;
    }

    pub(crate) fn archiving_of(&self, attempt: &AttemptId) -> Option<&Archiving> {
        self.archiving.iter().find(|known| known.attempt == *attempt)
    }

    pub(crate) fn note_archiving(&mut self, closed: &ClosedAttempt, is_done: bool, now: Timestamp) {
        /// An attempt is remembered for as long as a job may still have its driver, which is among its latest.
        const REMEMBERED: usize = 8;
        self.unarchived.take_if(|unarchived| unarchived.0 == closed.attempt);
        if self.archiving_of(&closed.attempt).is_none() {
            let attempt = closed.attempt.clone();
            self.archiving.drain(..self.archiving.len().saturating_sub(REMEMBERED - 1));
            self.archiving.reserve_exact(1);
            self.archiving.push(Archiving { attempt, asked: now, asked_when_over: None, is_done });
        }
        for known in self.archiving.iter_mut().filter(|known| known.attempt == closed.attempt) {
            known.is_done = is_done;
            known.asked_when_over = known.asked_when_over.or(closed.driver_is_over().then_some(now));
        }
    }

    pub(crate) fn note_state(&mut self, job: Option<&Job>, now: Timestamp) {
        let phase = job.and_then(Job::record).map(|record| record.state().phase());
        let is_final = matches!(phase, Some(Phase::Retained | Phase::Released));
        self.final_since = self.final_since.or(Some(now)).filter(|_| is_final);
    }

    pub(crate) fn note_ends(&mut self, pods: &Pods, now: Timestamp) {
        let open = pods.drivers.iter().filter(|driver| driver.evidence.as_ref().is_some_and(|end| end.is_open()));
        let since = |uid: &String| self.ends_seen.get(uid).map_or(now, |seen| now.min(*seen));
        self.ends_seen = open.map(|driver| (driver.uid.clone(), since(&driver.uid))).collect();
    }
}
