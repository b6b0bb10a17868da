//! The causes that `why` can name.

use serde::Serialize;

/// Scripts read this as `cause` in the JSON of `why`, so a name never changes. `docs/troubleshooting.md` lists them.
///
/// It is our diagnosis from all the evidence. The lifecycle's `Cause` is only how the operator saw an attempt end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WhyCause {
    /// The job has no status, or its status lags behind its pods or its schedule.
    NoOperator,
    /// The job came from a backup without its status.
    Restored,
    /// `spec.suspend` holds the job.
    Suspended,
    /// The job waits for Kueue.
    Queued,
    /// Kueue took the job's quota back.
    Preempted,
    /// The job waits to retry.
    BackOff,
    /// A ResourceQuota refused a pod.
    Quota,
    /// An admission policy refused a pod.
    Policy,
    /// A pod's image cannot be pulled.
    ImagePull,
    /// A pod must not run as root, and the kubelet cannot tell that its image's user is not root.
    ImageUser,
    /// No node fits a pod.
    Unschedulable,
    /// A pod needs an object that does not exist.
    MissingObject,
    /// The driver's service account lacks a permission.
    DriverForbidden,
    /// The operator lacks a permission.
    OperatorForbidden,
    /// A sidecar is not ready.
    Sidecar,
    /// An init container failed.
    InitContainer,
    /// Spark has ended, and a sidecar keeps its pod running.
    SidecarRunning,
    /// A pod or its JVM ran out of memory.
    OutOfMemory,
    /// Retries have given the job more memory than its manifest does.
    MemoryRaised,
    /// The job ran out of memory, and its retries can give it no more.
    MemoryNotRaised,
    /// Executors cannot be given their memory limit.
    MemoryLimit,
    /// The job runs with fewer executors or workers than it needs, and nothing says why.
    BelowCapacity,
    /// The cluster evicted a pod.
    Evicted,
    /// The driver was deleted while it ran.
    DriverDeleted,
    /// A deadline or a timeout passed.
    Deadline,
    /// The kubelet stopped Spark for failing a probe.
    Probe,
    /// A webhook or a policy kept our labels off the driver.
    Unlabelled,
    /// The driver died of an uncaught exception.
    Exception,
    /// The manifest is invalid.
    InvalidSpec,
    /// The job asks for more than its profile allows.
    OverMaximum,
    /// A deleted driver has not gone yet.
    DriverTerminating,
    /// The job is being deleted, and waits for its finalizers.
    Deleting,
    /// The job runs, and nothing is known to be wrong.
    Running,
    /// The schedule waits for its next run.
    Scheduled,
    /// The job succeeded.
    Succeeded,
    /// Someone killed the job.
    Killed,
    /// A schedule's latest runs have failed.
    RunsFailed,
    /// An attempt in the archive was stopped to run an edited spec.
    Superseded,
    /// The job of an attempt in the archive was deleted before that had ended.
    Deleted,
    /// Only the operator's note says what the job waits for.
    Noted,
    /// The job waits or has failed, and the cause is not known.
    Unknown,
}
