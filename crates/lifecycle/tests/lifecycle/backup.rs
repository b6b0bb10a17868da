//! A restore as Velero does it: new UIDs, no owners, no finished pods, and the status only if asked for.

use firesteel_lifecycle::Record;

use crate::cluster::Cluster;
use crate::job::ModelJob;
use crate::kubeflow;
use crate::pods::ModelPod;

impl Cluster {
    /// Replaces everything with what a backup of it would give. The status comes with [`Self::restore_status`].
    pub fn restore(&mut self) {
        let (old, pods) = (self.job.clone().unwrap(), std::mem::take(&mut self.pods));
        *self = Self { now: self.now, version: self.version, has_kueue: self.has_kueue, ..Self::default() };
        let is_backed_up = |pod: &ModelPod| !pod.is_stopped() && pod.deletion_requested.is_none() && !pod.landed_late;
        for pod in pods.into_iter().filter(|pod| is_backed_up(pod) && pod.owner.as_ref() == Some(&old.uid)) {
            let ModelPod { name, attempt, revision, generation, has_finalizer, admission, .. } = pod;
            let restored =
                ModelPod { name, attempt, revision, generation, has_finalizer, admission, ..ModelPod::default() };
            self.add_pod(ModelPod { is_restored: true, ..restored });
        }
        let (uid, created) = (format!("job-{}", self.next_version()), self.now);
        self.job = Some(ModelJob { uid, created, generation: 1, is_restored: true, record: None, ..old.clone() });
        self.change_job(|job| crate::queue::set_queue(job, job.request.is_some()));
        self.backed_up = old.record.is_some().then_some(old);
    }

    pub fn has_unseen_edit(&self) -> bool {
        let job = self.job.as_ref().unwrap();
        let launched = job.record.as_ref().and_then(|record| record.launched.revision);
        self.pods.iter().map(|pod| pod.revision).chain([launched]).flatten().any(|ran| Some(ran) != job.revision)
    }

    pub fn restore_status(&mut self) {
        let Some(old) = self.backed_up.take() else { return };
        let record: Record = old.record.clone().unwrap();
        self.change_job(|job| {
            let through_status = |_| kubeflow::record_from(job, kubeflow::status_of(&old, &record));
            job.record = Some(job.revision.map_or_else(|| record.clone(), through_status));
        });
    }
}
