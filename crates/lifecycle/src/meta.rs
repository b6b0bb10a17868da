//! What every form of job has.

use jiff::Timestamp;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    /// The resourceVersion that the job was read at.
    pub version: u64,
    /// This is above 1 once the spec has been edited.
    pub generation: i64,
    pub created: Timestamp,
    pub deletion: Option<JobDeletion>,
    /// The job has another operator's finalizer, which nobody else will remove.
    pub inherited_finalizer: bool,
    /// The job is a sentinel: it exists only to be looked at, and must never get a pod.
    pub is_sentinel: bool,
    /// The name of this installation if the job is outside its scope, and `None` if the job is inside.
    pub outside_scope_of: Option<String>,
    /// The job came from a backup.
    pub is_restored: bool,
    pub is_suspended: bool,
    /// An annotation suspends this kind of job, which has no `spec.suspend`.
    pub suspends_by_annotation: bool,
    /// A hash of all that the job's Workload is made from, or `None` if the job asks for no queue.
    pub request: Option<String>,
    /// The job has a status that we cannot read, so what has happened so far is unknown.
    pub status_is_unreadable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobDeletion {
    /// The job's object is removed once its dependents are gone, or sooner.
    Cascading,
    /// The job's dependents are to be left running.
    Orphaning,
    /// Someone's finalizer keeps the object, and the garbage collector waits for that.
    Held,
}

impl Meta {
    /// Whether this installation is to reconcile the job: it is in scope, and is not being deleted.
    pub fn is_served(&self) -> bool {
        self.deletion.is_none() && self.outside_scope_of.is_none()
    }
}
