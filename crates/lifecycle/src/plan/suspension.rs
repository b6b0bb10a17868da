//! Holding a job before its start, stopping it while it runs, and letting it go on.

use super::Planner;
use crate::effect::Notice;
use crate::meta::Meta;
use crate::note::{Note, Reason};
use crate::record::Record;
use crate::state::{State, SuspendReason};
use crate::words;

const HELD: Option<Notice> = Some(Notice::Normal("SuspendHeld"));

impl Planner<'_> {
    pub(super) fn stop_reason_or_look_up(&mut self, job: &Meta) -> Option<SuspendReason> {
        if job.is_suspended {
            return Some(SuspendReason::Spec);
        }
        self.lost_admission_or_look_up(job).then_some(SuspendReason::LostQuota)
    }

    pub(super) fn suspend(&mut self, job: &Meta, mut record: Record, reason: SuspendReason) {
        let workload = self.own_workload(job).filter(|_| reason == SuspendReason::LostQuota).map(|own| &**own);
        let entry = record.enter(State::Suspended, self.now, &words::suspension(job, reason, workload));
        (entry.suspend_reason, entry.symptom) = (Some(reason), workload.and_then(|workload| workload.symptom()));
        self.store(record);
    }

    /// Holds a job that has not started, unless a live read says that it has. Some APIs show the hold as a state, and
    /// others as a note.
    pub(super) fn hold(&mut self, job: &Meta, record: &Record, enters_suspended: bool) {
        if let Some(workload) = self.own_workload(job) {
            return self.discard_workload(workload, record);
        }
        if self.workload_is_unknown(job) {
            return;
        }
        if !record.waits_for(Reason::Held) && !self.view.drivers_are_confirmed {
            return self.look_up_drivers();
        }
        match enters_suspended {
            true => self.suspend(job, record.clone(), SuspendReason::Spec),
            false => self.note(words::hold_of(job), HELD),
        }
    }

    /// What a job that has stopped and given its quota back is waiting for, if anything.
    fn resting_note(&self, job: &Meta) -> Option<(Note, Option<Notice>)> {
        match self.own_workload(job) {
            None => job.is_suspended.then(|| (words::hold_of(job), HELD)),
            Some(own) => {
                let is_settled = !job.is_suspended && job.request.is_some() && !own.is_deleted && !own.owes_quota();
                (is_settled && own.is_deactivated).then(|| (words::deactivated(own), None))
            }
        }
    }

    /// The result of `resting_note`, if the record has it already. The suspension is then complete, and needs no read.
    pub(super) fn recorded_rest(&self, job: &Meta, record: &Record) -> Option<(Note, Option<Notice>)> {
        let is_recorded = |(note, _): &(Note, _)| record.waits_for(note.reason);
        self.resting_note(job).filter(is_recorded).filter(|_| !self.view.pods.hold_resources())
    }

    /// Whether a job whose driver or StatefulSets are gone may start afresh. If not, plans the rest of its suspension.
    pub(super) fn resumable_or_release_quota(&mut self, job: &Meta, record: &Record) -> bool {
        let is_vacated = self.vacated_or_look_up(record);
        if !is_vacated || self.workload_is_unknown(job) {
            return false;
        }
        match (self.own_workload(job), self.resting_note(job)) {
            (_, Some((note, notice))) => self.note(note, notice),
            (Some(own), _) if job.is_suspended || own.is_deleted => self.discard_workload(own, record),
            (Some(own), _) if own.owes_quota() => self.requeue(own, record),
            _ => return true,
        }
        false
    }
}
