//! Why an attempt ended, and what Kubernetes reports to be wrong. The variants' names are a stored format.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Spark exited 0 before anything asked it to stop.
    Completed,
    /// Spark exited with another code, by itself.
    Exited,
    OutOfMemory,
    InitContainer,
    /// The kubelet started Spark's container a second time.
    Restarted,
    /// The kubelet stopped Spark for failing a liveness or startup probe.
    Probe,
    /// The pod outgrew an `emptyDir` or its limit of ephemeral storage.
    StorageLimit,
    /// The pod's own `activeDeadlineSeconds` passed.
    PodDeadline,
    /// The kubelet failed the pod for a reason that has no cause of its own here.
    PodFailed,
    /// The cluster took the driver away: by a drain, a preemption, node pressure or the loss of a node.
    Disrupted,
    Deleted,
    /// Something keeps our labels off the driver.
    Unlabelled,
    Killed,
    RunDeadline,
    StartDeadline,
    ReadyDeadline,
    ExecutorsDeadline,
    InvalidSpec,
    /// The job asks for more than its profile allows.
    OverMaximum,
    /// The cluster refused to create the driver or one of its companions.
    Refused,
    /// Another operator or a later release stored the outcome.
    #[serde(other)]
    Unknown,
}

impl Cause {
    /// Whether the driver's log may say more of an end of this cause.
    pub fn shows_in_log(self) -> bool {
        matches!(self, Self::Exited | Self::ExecutorsDeadline | Self::RunDeadline)
    }
}

/// A kind of trouble. It is stored, so it is still known once the pod or the API error that showed it is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    ImagePull,
    Unschedulable,
    /// A Secret, ConfigMap, claim or service account does not exist, or lacks a key.
    MissingObject,
    /// A container other than Spark's keeps the pod from being ready.
    Sidecar,
    Quota,
    Policy,
    /// An account lacks an RBAC permission.
    Forbidden,
    /// The API server found an object malformed.
    Invalid,
    OutOfMemory,
    OutOfHeap,
    /// The cluster evicted a pod, or Kueue evicted the Workload.
    Evicted,
    /// Kueue evicted the Workload to make room for another.
    Preempted,
    /// An executor died of SIGKILL, and nothing says who sent it.
    Signal,
    /// A Python worker died under its executor, as it does when the kernel kills it for memory.
    WorkerCrash,
    /// Python cannot find the job's main file.
    MissingScript,
    /// A pod must not run as root, and its image gives its user by name, which the kubelet cannot check.
    NamedUser,
    /// The API server cannot resize pods.
    NoResize,
    /// A pod is in the QoS class Guaranteed, which a resize may not change.
    Guaranteed,
    /// A kubelet has refused, put off or failed a resize.
    Infeasible,
    /// A later release stored a symptom that this release does not know.
    #[serde(other)]
    Unknown,
}

/// Spark's exit code for a JVM that ran out of heap.
const OUT_OF_HEAP: i64 = 52;
/// Spark's exit code for a driver that has lost too many executors.
pub const TOO_MANY_EXECUTOR_FAILURES: i64 = 11;

impl Symptom {
    /// Finds a symptom in a message from the API server, the scheduler or the kubelet. Never pass it one of ours.
    pub fn in_words(words: &str) -> Option<Self> {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let names_object = says(&["secret \"", "configmap \"", "persistentvolumeclaim \"", "serviceaccount \""]);
        if (names_object && says(&["\" not found"])) || says(&["couldn't find key "]) {
            return Some(Self::MissingObject);
        }
        let policies = [
            "violates PodSecurity",
            "denied the request",
            "denied request",
            "usage per ",
            "no PriorityClass with name",
        ];
        let by_phrase = [
            (Self::ImagePull, &["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"][..]),
            (Self::NamedUser, &["image has non-numeric user"]),
            (Self::Quota, &["exceeded quota", "failed quota"]),
            (Self::Policy, &policies),
            (Self::Forbidden, &["is forbidden: User "]),
            (Self::Invalid, &[" is invalid"]),
        ];
        by_phrase.into_iter().find_map(|(symptom, phrases)| says(phrases).then_some(symptom))
    }

    /// The symptom that a container's exit shows, if any. `reason` comes from the container runtime.
    pub fn of_exit(code: i64, reason: &str) -> Option<Self> {
        match (code, reason) {
            (_, "OOMKilled") => Some(Self::OutOfMemory),
            (OUT_OF_HEAP, _) => Some(Self::OutOfHeap),
            _ => None,
        }
    }
}
