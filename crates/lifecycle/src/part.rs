//! A part: an object that a long-running service consists of, or a run of a schedule.

use std::sync::Arc;

use firesteel_objects::Owner;
use jiff::Timestamp;

use crate::profile::AppliedProfile;
use crate::schedule::Run;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    pub kind: &'static str,
    pub name: String,
    pub uid: String,
    pub owner: Option<Owner>,
    pub created: Timestamp,
    pub is_deleted: bool,
    /// The part is a pod that will not run again.
    pub is_dead: bool,
    pub run: Option<Run>,
    /// The part is a pod, or creates pods.
    pub makes_pods: bool,
    /// The part costs nothing and clients rely on it, so a suspension leaves it in place.
    pub outlasts_pods: bool,
    /// The generation of the spec that the part was made from, or `None` if another operator made it.
    pub generation: Option<i64>,
    /// How many parts that generation of the spec has.
    pub total: usize,
    /// The part was created under a Workload's admission.
    pub was_admitted: bool,
    pub profile: Option<Arc<AppliedProfile>>,
}

impl Part {
    /// Whether we made the part for a job that has since been deleted and left it behind.
    pub fn is_orphan(&self) -> bool {
        self.owner.is_none() && self.generation.is_some()
    }

    /// Whether a service is to delete this part, given the kind and name of each part that its spec asks for. Such
    /// deletes come before any other write, since an unwanted autoscaler would undo a new replica count.
    pub fn is_unwanted(&self, job_uid: &str, wanted: &[(&str, &str)]) -> bool {
        let is_the_jobs = self.is_owned_by(job_uid) || self.is_orphan();
        is_the_jobs && !self.is_deleted && !wanted.contains(&(self.kind, &self.name))
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.uid == uid)
    }
}
