//! What people and the cluster do to a job, its pods and its queue while the simulation runs.

use firesteel_lifecycle::{AppliedProfile, JobDeletion, Obstacle, Refusal};

use super::Schedule;
use crate::job::{Form, ModelJob};
use crate::pods::Spark;
use crate::{parts, queue};

impl Schedule {
    pub(super) fn meddle_with_archive(&mut self) {
        let (store_is_down, kubelet_is_slow) = (self.random.bool(), self.random.bool());
        (self.cluster.archive.store_is_down, self.cluster.archive.kubelet_is_slow) = (store_is_down, kubelet_is_slow);
        self.log(format!("the store is down: {store_is_down}, logs are slow: {kubelet_is_slow}"));
    }

    /// Does to a driver something that a node, a webhook or a restore might.
    pub(super) fn meddle_with_drivers(&mut self) {
        let (code, coin) = (self.pick(&[0, 143]), self.random.bool());
        let job = self.cluster.job.as_ref().filter(|job| job.deletion.is_none() && job.form == Form::Application);
        let (is_live, may_get_status) = (job.is_some(), job.is_some_and(ModelJob::awaits_status));
        match self.random.u32(..16) {
            0..4 => self.change_some_pod(|pod| {
                if (pod.is_running() || pod.sidecar_runs) && !pod.has_no_grace_left {
                    pod.spark = Spark::Exited(pod.truth.exit.map_or(code, |(code, _)| code));
                    (pod.is_evicted, pod.sidecar_runs, pod.holds_phase) = (true, false, coin);
                }
            }),
            4..6 => self.change_some_pod(|pod| pod.is_cut_off = !pod.is_cut_off),
            6..8 => self.change_some_pod(|pod| pod.lacks_events = true),
            8..10 => self.change_some_pod(|pod| {
                pod.is_unlabelled |= pod.has_finalizer && pod.owner.is_some() && !pod.has_no_grace_left
            }),
            10 => {
                (self.cluster.strips_labels, self.cluster.undoes_claims) = (coin, coin && code == 0);
                self.log(format!("a webhook strips labels: {coin}, also on updates: {}", self.cluster.undoes_claims));
            }
            // A backup keeps no generation, so an edit that has not been noticed yet would be missed.
            11 | 12 if is_live && self.cluster.backed_up.is_none() && !self.cluster.has_unseen_edit() => {
                self.log(format!("a backup is restored, with its status: {coin}"));
                self.cluster.restore();
                self.cluster.archive.excuse_all();
                self.in_flight.clear();
                coin.then(|| self.cluster.restore_status());
                self.restart_operator();
            }
            13.. if may_get_status && self.cluster.pods.iter().all(|pod| pod.owner.is_none()) => {
                self.log("any restored status lands");
                self.cluster.restore_status();
            }
            _ => {}
        }
    }

    pub(super) fn meddle_with_companions(&mut self) {
        if self.random.bool() {
            self.log("a stranger takes the UI's name, or gives it back");
            return self.cluster.toggle_stranger();
        }
        let transient = Obstacle::Transient { has_lasted: self.random.bool() };
        self.cluster.ui_obstacle = self.pick(&[None, Some(Obstacle::Rejected), Some(transient)]);
        self.log(format!("creating the UI runs into {:?}", self.cluster.ui_obstacle));
    }

    pub(super) fn meddle(&mut self) {
        let (now, roll) = (self.cluster.now, self.random.u32(..16));
        let is_live = self.cluster.job.as_ref().is_some_and(|job| job.deletion.is_none());
        match roll {
            _ if self.cluster.job.is_none() => self.create_job(),
            0..3 => self.change_some_pod(|pod| pod.delete(now, roll == 0)),
            // Kubernetes calls off only a disruption that has led to nothing.
            3..5 => self.change_some_pod(|pod| {
                pod.is_disrupted = !pod.is_disrupted || pod.deletion_requested.is_some() || pod.truth.exit.is_some();
            }),
            5..9 if is_live => {
                let policy = self.policy();
                self.log(format!("the spec is edited: {policy:?}"));
                self.cluster
                    .edit_job(|job| (job.policy, job.revision) = (policy, job.revision.map(|old| old + roll % 2)));
            }
            9..12 => {
                let refusals = [
                    None,
                    None,
                    None,
                    Some(Refusal::InvalidSpec("Invalid.".into())),
                    Some(Refusal::OverMaximum("Too large.".into(), AppliedProfile::named("small"))),
                    Some(Refusal::Denied("Over quota.".into(), None)),
                ];
                self.cluster.refusal = self.pick(&refusals);
            }
            12 => {
                self.cluster.namespace_is_terminating = self.random.bool();
                self.cluster.namespace_was_terminating |= self.cluster.namespace_is_terminating;
            }
            13 | 14 if is_live => {
                let deletion = self.pick(&[JobDeletion::Cascading, JobDeletion::Orphaning, JobDeletion::Held]);
                self.log(format!("the job is deleted: {deletion:?}"));
                self.cluster.change_job(|job| job.deletion = Some(deletion));
            }
            15 if is_live => {
                self.log("the job is deleted at once");
                self.cluster.remove_job();
            }
            _ => {}
        }
    }

    pub(super) fn meddle_with_queue(&mut self) {
        let job = self.cluster.job.as_ref().filter(|job| job.deletion.is_none());
        let Some((is_suspended, is_queued)) = job.map(|job| (job.is_suspended, job.request.is_some())) else { return };
        match self.random.u32(..16) {
            0 if self.form == Form::Application && self.random.u32(..4) == 0 => {
                self.log("the job is killed");
                self.cluster.change_job(|job| job.is_killed = true);
            }
            roll @ 0..6 if is_suspended || roll < 2 => {
                self.log(format!("spec.suspend becomes {}", !is_suspended));
                self.cluster.edit_job(|job| job.is_suspended = !is_suspended);
            }
            6..10 => {
                self.log("Kueue evicts");
                self.cluster.evict();
            }
            10 | 11 => {
                self.log("the Workload is deactivated or activated");
                self.cluster.change_workload(|workload| workload.is_deactivated = !workload.is_deactivated);
                if self.cluster.workload.as_ref().is_some_and(|workload| workload.is_deactivated) {
                    self.cluster.evict();
                }
            }
            12 => {
                let is_stripped = self.random.u32(..3) == 0;
                self.log(format!("the Workload is deleted, with its finalizer stripped: {is_stripped}"));
                self.cluster.change_workload(|workload| {
                    workload.is_deleted = true;
                    workload.is_protected &= !is_stripped;
                });
            }
            13 => {
                self.log(format!("it is queued: {}", !is_queued));
                self.cluster.change_job(|job| queue::set_queue(job, !is_queued));
            }
            14 => {
                let kind = self.pick(&parts::KINDS);
                self.log(format!("the {kind} is deleted"));
                self.cluster.set_part(kind, None);
            }
            15 => {
                self.operator.is_blind = !self.operator.is_blind;
                self.operator.is_woken = true;
                self.log(format!("the watch of Workloads is broken: {}", self.operator.is_blind));
            }
            _ => {}
        }
    }
}
