//! A model of a driver pod, shown to the lifecycle as the JSON that Kubernetes would send.

use std::sync::Arc;

use firesteel_lifecycle::{Cause, Driver, Evidence, StopEvents};
use firesteel_objects::Pod;
use firesteel_objects::keys::{
    ATTEMPT_ANNOTATION, COMPANIONS_ANNOTATION, GENERATION_ANNOTATION, RESTORE_LABEL, RESULT_FINALIZER,
    REVISION_ANNOTATION, WORKLOAD_ANNOTATION,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::shortages;
use crate::truth::Truth;

pub const GRACE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spark {
    #[default]
    Pending,
    Mounting,
    CannotPull,
    Started,
    Ready,
    Exited(i32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelPod {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub created: Timestamp,
    pub owner: Option<String>,
    /// The attempt's id. A pod that another operator made has neither this nor a list of companions.
    pub attempt: Option<i64>,
    /// The UID of the Workload that admitted the pod.
    pub admission: Option<String>,
    pub revision: Option<u32>,
    pub generation: Option<i64>,
    pub has_finalizer: bool,
    pub is_unlabelled: bool,
    pub is_restored: bool,
    pub deletion_requested: Option<Timestamp>,
    pub has_no_grace_left: bool,
    /// Since when the pod has had no grace period left. From then on, this is the only time of deletion that it shows.
    pub graceless_since: Option<Timestamp>,
    /// A controller has announced a disruption.
    pub is_disrupted: bool,
    pub disrupted_at: Option<Timestamp>,
    /// The kubelet has stopped the pod under node pressure. That shows only with the final phase.
    pub is_evicted: bool,
    /// Spark's state, as the kubelet last reported it.
    pub spark: Spark,
    pub sidecar_runs: bool,
    /// The kubelet has reported the containers' end, and not yet the final phase.
    pub holds_phase: bool,
    pub stopped_at: Option<Timestamp>,
    /// How far the node's clock is ahead.
    pub skew: SignedDuration,
    /// The kubelet does not hear of a deletion.
    pub is_cut_off: bool,
    pub lacks_events: bool,
    pub has_deadline: bool,
    /// The pod came from a create that the operator had given up on.
    pub landed_late: bool,
    pub truth: Truth,
}

impl ModelPod {
    pub fn has_exited(&self) -> bool {
        matches!(self.spark, Spark::Exited(_))
    }

    pub fn is_running(&self) -> bool {
        matches!(self.spark, Spark::Started | Spark::Ready)
    }

    pub fn holds_resources(&self) -> bool {
        !self.is_stopped() && !self.has_no_grace_left
    }

    pub fn is_stopped(&self) -> bool {
        self.has_exited() && !self.sidecar_runs && !self.holds_phase
    }

    /// A pod with no labels, owner or finalizer is nobody's driver, and so leaves the model too.
    pub fn is_gone(&self) -> bool {
        (self.has_no_grace_left || (self.is_unlabelled && self.owner.is_none())) && !self.has_finalizer
    }

    pub fn delete(&mut self, now: Timestamp, force: bool) {
        self.deletion_requested.get_or_insert(now);
        self.has_no_grace_left |= force || self.is_stopped() || self.spark == Spark::Pending;
    }

    /// Records `now` as the time of whatever has just changed.
    pub fn note_time(&mut self, now: Timestamp) {
        let since = |holds: bool, time: Option<Timestamp>| time.or(Some(now)).filter(|_| holds);
        self.disrupted_at = since(self.is_disrupted, self.disrupted_at);
        self.graceless_since = since(self.has_no_grace_left, self.graceless_since);
        self.stopped_at = since(self.is_stopped(), self.stopped_at);
        self.truth = self.truth.following(self, now);
    }

    /// When the API server was first told to stop the pod, and why.
    pub fn api_stop(&self) -> Option<(Cause, Timestamp)> {
        let first = self.disrupted_at.into_iter().chain(self.deletion_requested).min()?;
        Some((if self.is_disrupted { Cause::Disrupted } else { Cause::Deleted }, first))
    }

    /// A time as the node writes it.
    pub fn node_time(&self, time: Timestamp) -> Timestamp {
        Timestamp::from_second((time + self.skew).as_millisecond().div_euclid(1000)).unwrap()
    }

    pub fn stop_events(&self, evidence: &Evidence) -> StopEvents {
        let event = |reason: &str, container: &str, at: Timestamp| {
            let about = json!({"fieldPath": format!("spec.containers{{{container}}}")});
            json!({"reason": reason, "involvedObject": about, "source": {"component": "kubelet"}, "firstTimestamp": self.node_time(at)})
        };
        let mut events = vec![event("Started", "spark", self.created)];
        events.extend(self.truth.signalled.map(|at| event("Killing", "spark", at)));
        events.extend(self.stopped_at.map(|at| event("Killing", "sidecar", at)));
        events.retain(|_| !self.lacks_events);
        StopEvents::of(&serde_json::from_value::<Vec<_>>(events.into()).unwrap(), evidence)
    }

    pub fn observe(&self) -> Arc<Driver> {
        let json = format!(
            r#"{{"metadata": {{{}}}, "spec": {{{}}}, "status": {{{}}}}}"#,
            self.metadata(),
            self.spec(),
            self.status()
        );
        let driver = Driver::observe(&serde_json::from_str::<Pod>(&json).unwrap(), |owner| owner.kind == "Job");
        Arc::new(Driver { is_unlabelled: self.is_unlabelled, ..driver })
    }

    fn metadata(&self) -> String {
        let Self { name, uid, version, created, .. } = self;
        let mut fields = format!(
            r#""name": "{name}", "uid": "{uid}", "resourceVersion": "{version}", "creationTimestamp": "{created}""#
        );
        if let Some(attempt) = self.attempt {
            let admitted = self.admission.as_ref().map(|_| format!(r#""{WORKLOAD_ANNOTATION}": "workload", "#));
            let revision = self.revision.map(|revision| format!(r#""{REVISION_ANNOTATION}": "{revision}", "#));
            let generation = self.generation.map(|number| format!(r#""{GENERATION_ANNOTATION}": "{number}", "#));
            let more: String = [admitted, revision, generation].into_iter().flatten().collect();
            fields += &format!(
                r#", "annotations": {{{more}"{ATTEMPT_ANNOTATION}": "{attempt}", "{COMPANIONS_ANNOTATION}": "{name}"}}"#
            );
        }
        if let Some(owner) = &self.owner {
            fields += &format!(r#", "ownerReferences": [{{"kind": "Job", "name": "job", "uid": "{owner}"}}]"#);
        }
        if self.has_finalizer {
            fields += &format!(r#", "finalizers": ["{RESULT_FINALIZER}"]"#);
        }
        if self.is_restored {
            fields += &format!(r#", "labels": {{"{RESTORE_LABEL}": "monday"}}"#);
        }
        if let Some(requested) = self.deletion_requested {
            let (deadline, grace) =
                self.graceless_since.map_or((requested + GRACE, GRACE.as_secs()), |since| (since, 0));
            fields += &format!(r#", "deletionTimestamp": "{deadline}", "deletionGracePeriodSeconds": {grace}"#);
        }
        fields
    }

    fn spec(&self) -> String {
        let node = if self.spark == Spark::Pending { "" } else { "node" };
        let deadline = if self.has_deadline { 1 } else { 9999 };
        format!(
            r#""nodeName": "{node}", "activeDeadlineSeconds": {deadline}, "containers": [{{"name": "sidecar"}}, {{"name": "spark"}}]"#
        )
    }

    fn status(&self) -> String {
        let (phase, spark) = match self.spark {
            Spark::Pending | Spark::Mounting => {
                ("Pending", r#""state": {"waiting": {"reason": "ContainerCreating"}}"#.to_owned())
            }
            Spark::CannotPull => ("Pending", r#""state": {"waiting": {"reason": "ImagePullBackOff"}}"#.to_owned()),
            Spark::Started | Spark::Ready => ("Running", r#""ready": true"#.to_owned()),
            Spark::Exited(code) => {
                let ended = if code == 0 { "Succeeded" } else { "Failed" };
                let finished = self.node_time(self.truth.exit.map_or(self.created, |(_, at)| at));
                let reason = if code == shortages::KILLED { r#""reason": "OOMKilled", "# } else { "" };
                let state =
                    format!(r#""state": {{"terminated": {{{reason}"exitCode": {code}, "finishedAt": "{finished}"}}}}"#);
                (if self.is_stopped() { ended } else { "Running" }, state)
            }
        };
        let sidecar = if self.holds_phase { r#", {"name": "sidecar", "state": {"terminated": {}}}"# } else { "" };
        // The kubelet's stamp takes the place of a controller's, and a pod that exits 0 gets no reason.
        let stamp = self.stopped_at.filter(|_| self.is_evicted).map(|at| ("TerminationByKubelet", self.node_time(at)));
        let reason = if stamp.is_some() && phase == "Failed" { "Evicted" } else { "" };
        let disruption = stamp.or(self.disrupted_at.map(|at| ("Drain", at))).map(|(reason, at)| {
            format!(r#", {{"type": "DisruptionTarget", "status": "True", "reason": "{reason}", "lastTransitionTime": "{at}"}}"#)
        });
        let (ready, disruption) =
            (if self.spark == Spark::Ready { "True" } else { "False" }, disruption.unwrap_or_default());
        format!(
            r#""phase": "{phase}", "reason": "{reason}", "containerStatuses": [{{"name": "spark", {spark}}}{sidecar}],
               "conditions": [{{"type": "Ready", "status": "{ready}"}}{disruption}]"#
        )
    }
}
