//! A model of the job's Workload, and of what Kueue does to it.

use firesteel_lifecycle::{Readiness, Refusal, Workload, WorkloadChange};
use firesteel_objects::Owner;

use crate::cluster::{Cluster, Reply};
use crate::guarantees;
use crate::job::ModelJob;

pub const FEWEST_EXECUTORS: u32 = 2;

/// Every second edit changes what the pods request, and so does each retry with more memory.
fn pod_sets(job: &ModelJob) -> String {
    format!("{} {}", job.generation / 2, job.record.as_ref().map_or(0, |record| record.attempt.memory.retries))
}

pub fn fits(workload: &Workload, job: &ModelJob) -> bool {
    job.request.is_some() && *workload.details == pod_sets(job)
}

pub fn set_queue(job: &mut ModelJob, is_queued: bool) {
    job.request = is_queued.then(|| format!("request-{}", job.generation));
}

impl Cluster {
    pub fn change_workload(&mut self, change: impl FnOnce(&mut Workload)) {
        let Some(mut workload) = self.workload.clone() else { return };
        change(&mut workload);
        if self.workload.as_ref() != Some(&workload) || workload.version == 0 {
            workload.version = self.next_version();
            let (version, is_gone) = (workload.version, workload.is_deleted && !workload.is_protected);
            self.workload = (!is_gone).then_some(workload);
            self.workload_log.push((version, self.workload.clone()));
        }
    }

    /// Has Kueue admit the Workload, and returns whether it could.
    pub fn admit(&mut self) -> bool {
        let before = self.version;
        self.change_workload(|workload| {
            if !(workload.has_reservation || workload.is_deactivated || workload.is_finished || workload.is_deleted) {
                (workload.has_reservation, workload.is_admitted, workload.eviction) = (true, true, None);
            }
        });
        self.version != before
    }

    pub fn evict(&mut self) {
        self.change_workload(|workload| {
            if workload.has_reservation && !workload.is_finished {
                (workload.eviction, workload.is_preempted) = (Some("Preempted".to_owned()), true);
            }
        });
    }

    fn has_workload(&self, seen: &Workload) -> bool {
        self.workload.as_ref().is_some_and(|stored| stored.version == seen.version)
    }

    pub(crate) fn request_admission(&mut self, job: &ModelJob, existing: Option<&Workload>, is_late: bool) -> Reply {
        if let Some(refusal @ Refusal::InvalidSpec(_)) = &self.refusal {
            return Reply::Refused(refusal.clone());
        }
        match existing {
            Some(seen) if seen.has_reservation && !fits(seen, job) => return Reply::Outgrown,
            Some(seen) if !self.has_workload(seen) => return Reply::Stale,
            Some(_) => {}
            None if self.namespace_is_terminating => return Reply::Refused(Refusal::NamespaceTerminating),
            None if self.workload.is_some() => return Reply::Done,
            None => {
                if !is_late {
                    guarantees::before_queueing(self, job);
                }
                self.workload = Some(Workload {
                    name: "workload".to_owned(),
                    uid: format!("workload-{}", self.version),
                    owner: Some(Owner { name: "job".to_owned(), uid: job.uid.clone() }),
                    is_protected: true,
                    covers_executors: true,
                    fewest: FEWEST_EXECUTORS,
                    ..Workload::default()
                });
            }
        }
        self.change_workload(|workload| {
            (workload.request, workload.details) = (job.request.clone(), pod_sets(job).into())
        });
        Reply::Done
    }

    pub(crate) fn write_workload(&mut self, seen: &Workload, change: WorkloadChange) -> Reply {
        if !self.has_workload(seen) {
            return Reply::Stale;
        }
        guarantees::before_workload_change(self, seen, change);
        self.change_workload(|workload| match change {
            WorkloadChange::Protect => workload.is_protected = true,
            WorkloadChange::Unprotect => workload.is_protected = false,
            WorkloadChange::Report(readiness) => workload.readiness = Some(readiness),
            WorkloadChange::Finish { .. } => workload.is_finished = true,
            WorkloadChange::Reclaim => workload.covers_executors = false,
            WorkloadChange::Delete => workload.is_deleted = true,
            WorkloadChange::Requeue => {
                (workload.has_reservation, workload.is_admitted) = (false, false);
                workload.readiness = Some(Readiness::WaitForStart);
            }
        });
        Reply::Done
    }
}
