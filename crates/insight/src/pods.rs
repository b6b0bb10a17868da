//! The few facts about a pod that a list needs, so that listing thousands of jobs stays cheap.

use firesteel_objects::Pod;
use jiff::Timestamp;

use crate::Kind;

#[derive(Clone, Debug, PartialEq)]
pub struct BriefPod {
    pub namespace: String,
    pub name: String,
    /// The kind and the label value of the pod's job.
    pub job: Option<(Kind, String)>,
    /// The UID of the job, if the pod is its driver.
    pub(crate) driver_of: Option<String>,
    pub(crate) is_worker: bool,
    pub(crate) is_live: bool,
    pub(crate) is_running: bool,
    pub(crate) started: Option<Timestamp>,
}

impl From<&Pod> for BriefPod {
    fn from(pod: &Pod) -> Self {
        let Pod { metadata, status, .. } = pod;
        // A schedule's runs pass its label on to their pods, but such a pod belongs to the run.
        let mut kinds = Kind::ALL.into_iter().filter(|kind| *kind != Kind::Schedule);
        let job = kinds.find_map(|kind| Some((kind, metadata.labels.get(kind.api().job_label)?.clone())));
        let owner = job.as_ref().and_then(|(kind, _)| metadata.owner(|one| kind.api().resource.is_target_of(one)));
        let is_live = !pod.is_deleted() && !status.has_stopped();
        Self {
            namespace: metadata.namespace.clone(),
            name: metadata.name.clone(),
            driver_of: owner.filter(|_| pod.role() == "driver").map(|owner| owner.uid),
            is_worker: pod.is_worker(),
            is_running: is_live && status.phase == "Running",
            started: status.container_statuses.iter().filter_map(|container| container.state.started_at()).max(),
            is_live,
            job,
        }
    }
}
