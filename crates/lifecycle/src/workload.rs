//! A job's place in a queue: its Kueue Workload.

use std::sync::Arc;

use firesteel_objects::Owner;

use crate::cause::Symptom;

/// What is known of the Workload that bears a job's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Quota {
    /// This operator does not queue jobs.
    #[default]
    Ignored,
    Unknown,
    Absent,
    Present(Arc<Workload>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub owner: Option<Owner>,
    /// The Workload has the finalizer that keeps its quota until the pods are gone.
    pub is_protected: bool,
    /// The installation of the operator that put the finalizer on the Workload.
    pub instance: Option<String>,
    pub is_deleted: bool,
    pub is_deactivated: bool,
    pub has_reservation: bool,
    /// Kueue says that the Workload is admitted. This stays true throughout an eviction.
    pub is_admitted: bool,
    /// Why Kueue wants the quota back.
    pub eviction: Option<String>,
    /// The eviction makes room for another Workload.
    pub is_preempted: bool,
    pub is_finished: bool,
    /// The Workload asks for executors, and has not given their share of the quota back.
    pub covers_executors: bool,
    /// Why the Workload is not admitted, if Kueue says.
    pub obstacle: Option<String>,
    pub readiness: Option<Readiness>,
    /// How many executors or workers must be ready for the job to count as started.
    pub fewest: u32,
    /// The job's `Meta::request` when the Workload was created or last brought up to date.
    pub request: Option<String>,
    /// The other fields of the Workload that the API layer needs, as JSON. The lifecycle does not read them.
    pub details: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    WaitForStart,
    Started,
    WaitForRecovery,
    Recovered,
}

/// A write to a Workload. Each succeeds only if the Workload is still at the version last seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkloadChange {
    /// Put our finalizer on the Workload.
    Protect,
    Report(Readiness),
    /// Give the quota back, and keep the place in the queue.
    Requeue,
    /// Give the executors' share back, and keep the driver's.
    Reclaim,
    Finish {
        succeeded: bool,
    },
    Delete,
    Unprotect,
}

impl Workload {
    /// Whether the job's pods may run.
    pub(crate) fn admits(&self) -> bool {
        self.is_admitted && self.eviction.is_none() && !(self.is_deleted || self.is_deactivated || self.is_finished)
    }

    pub(crate) fn symptom(&self) -> Option<Symptom> {
        self.eviction.as_ref().map(|_| if self.is_preempted { Symptom::Preempted } else { Symptom::Evicted })
    }

    pub(crate) fn owes_quota(&self) -> bool {
        self.eviction.is_some() && self.has_reservation
    }

    /// Whether this is the job's Workload. A deleted Workload without our finalizer is not, since it stays only for
    /// somebody else's finalizer.
    pub(crate) fn serves(&self, job_uid: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.uid == job_uid) && (self.is_protected || !self.is_deleted)
    }
}
