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
    /// The job exists to be looked at, and must never get a pod.
    pub is_sentinel: bool,
    /// If this installation does not serve the job, this holds the installation's name.
    pub outside_scope_of: Option<String>,
    /// The job came from a backup.
    pub is_restored: bool,
    pub is_suspended: bool,
    /// If the job asks for a queue, this is a hash of all that its Workload is made from.
    pub request: Option<String>,
    /// The job has a status that we cannot read, so what has happened so far is unknown.
    pub status_is_unreadable: bool,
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

impl Meta {
    /// Whether this installation is to act on the job, other than to let it go.
    pub fn is_served(&self) -> bool {
        self.deletion.is_none() && self.outside_scope_of.is_none()
    }
}
