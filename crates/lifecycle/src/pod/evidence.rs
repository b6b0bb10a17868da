//! Reads from a pod and its events how it ended, and who asked it to stop.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::Pod;
use super::status::{Condition, ContainerStatus, Report, Status};
use crate::cause::Cause;
use crate::ending::{Asked, End, Evidence, Exit, FINAL_PHASE_WAIT, Stop, StopEvents};

const BY_KUBELET: &str = "TerminationByKubelet";
/// The reasons that a kubelet or the node controller gives for taking a pod away, besides `Evicted`.
const DISRUPTIONS: [&str; 5] = ["Preempting", "Terminated", "Shutdown", "NodeShutdown", "NodeLost"];
/// A kubelet under pressure also turns new pods away as `Evicted`, and sets no condition on them.
const NODE_PRESSURE: [&str; 2] = ["The node was low on resource", "The node had condition"];
const DEFAULT_GRACE_SECONDS: i64 = 30;

/// As much of an Event as tells whether the kubelet stopped a container.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    reason: String,
    involved_object: InvolvedObject,
    source: Source,
    first_timestamp: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InvolvedObject {
    field_path: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Source {
    component: String,
}

impl StopEvents {
    /// `events` are all that the pod has. The kubelet gives `Killing` for each container that it
    /// stops, and for none that had finished.
    pub fn of(events: &[Event], evidence: &Evidence) -> Self {
        let spark = format!("spec.containers{{{}}}", evidence.container);
        let stops_spark =
            |event: &&Event| event.reason == "Killing" && [&*spark, ""].contains(&&*event.involved_object.field_path);
        let kills = events.iter().filter(stops_spark).map(|event| event.first_timestamp.unwrap_or(Timestamp::MIN));
        let is_kubelets = |event: &Event| event.source.component == "kubelet";
        match kills.min() {
            Some(at) => Self::Killed { at, for_eviction: events.iter().any(|event| event.reason == "Evicted") },
            None if events.iter().any(is_kubelets) => Self::Spared,
            None => Self::NoneLeft,
        }
    }
}

/// The kubelet's word for a container that it cannot find, or containerd's after a reboot.
fn is_loss(exit: &Exit) -> bool {
    matches!((&*exit.reason, exit.code), ("ContainerStatusUnknown", _) | ("Unknown", 255))
}

fn is_for_node_pressure(report: &Report) -> bool {
    NODE_PRESSURE.iter().any(|words| report.message.contains(words))
}

fn kubelets_stamp(status: &Status) -> Option<&Condition> {
    status.condition("DisruptionTarget", "True").filter(|condition| condition.report.reason == BY_KUBELET)
}

impl Pod {
    /// Nothing while Spark may still end by itself.
    pub(super) fn evidence(&self, status: &Status) -> Option<Evidence> {
        let (container, end) = (self.spark_container(), self.end(status)?);
        let known = self.kubelet_stop(status).into_iter().chain(self.api_stop(status));
        let possible = self.traceless_stops().filter(|_| matches!(end, End::Exit(Exit { code: 0, .. })));
        // With no reason of its own, a failed pod only sums up its containers, sidecars included.
        let own = Some(&status.report).filter(|report| status.phase == "Failed" && !report.reason.is_empty());
        // If every container exits 0 as the kubelet stops it, the pod is `Succeeded` and has no reason.
        let report = own.or(kubelets_stamp(status).map(|stamp| &stamp.report));
        Some(Evidence {
            stops: known.chain(possible).collect(),
            awaits_phase: !status.has_stopped() && self.every_container_has_ended(status),
            failure: report.map(Report::to_string),
            is_eviction: report.is_some_and(|report| report.reason == "Evicted" || is_for_node_pressure(report)),
            container: container.to_owned(),
            end,
        })
    }

    /// A pod that the kubelet stops for one of these may look as if it had finished.
    fn traceless_stops(&self) -> impl Iterator<Item = Stop> {
        let mut spark = self.spec.containers.iter().filter(|one| one.name == self.spark_container());
        let has_probe = spark.any(|spark| spark.liveness_probe.is_some() || spark.startup_probe.is_some());
        let mut empty_dirs = self.spec.volumes.iter().filter_map(|volume| volume.empty_dir.as_ref());
        let has_storage_limit = empty_dirs.any(|folder| folder.size_limit.is_some())
            || self.spec.containers.iter().any(|one| one.resources.limits.ephemeral_storage.is_some());
        let causes = [has_probe.then_some(Cause::Probe), has_storage_limit.then_some(Cause::StorageLimit)];
        causes.into_iter().flatten().map(|cause| Stop { cause, reason: String::new(), asked: Asked::Perhaps })
    }

    fn end(&self, status: &Status) -> Option<End> {
        let spark = status.container(self.spark_container());
        let exit = spark.and_then(|spark| spark.state.exit());
        let earlier = spark.and_then(|spark| spark.last_state.exit());
        let init = self.failed_init_container(status);
        let exits = [exit.as_ref(), earlier.as_ref(), init.as_ref().map(|(_, exit)| exit)];
        // The kubelet also calls a container lost that never started, because an init container failed.
        let init_failed = init.as_ref().is_some_and(|(_, exit)| !is_loss(exit));
        if let Some(loss) = exits.into_iter().flatten().find(|exit| is_loss(exit) && !init_failed) {
            return Some(End::Lost(loss.reason.clone()));
        }
        Some(match (init, exit, &*status.phase) {
            _ if spark.is_some_and(|spark| spark.restart_count > 0) => End::Restarted,
            (Some((name, exit)), ..) => End::InitContainer(name, exit),
            (_, Some(exit), _) => End::Exit(exit),
            (.., "Succeeded") => End::PodSucceeded,
            (.., "Failed") => End::PodFailed,
            _ => self.deletion().filter(|deletion| deletion.is_final).map(|_| End::Unreported)?,
        })
    }

    fn failed_init_container(&self, status: &Status) -> Option<(String, Exit)> {
        let is_sidecar =
            |name: &str| self.spec.init_containers.iter().any(|one| one.name == name && one.restart_policy == "Always");
        let mut ordinary = status.init_container_statuses.iter().filter(|init| !is_sidecar(&init.name));
        ordinary.find_map(|init| Some((init.name.clone(), init.state.exit().filter(|exit| exit.code != 0)?)))
    }

    pub(super) fn every_container_has_ended(&self, status: &Status) -> bool {
        let has_ended = |container: &ContainerStatus| container.state.exit().is_some();
        self.spec.containers.iter().all(|one| status.container(&one.name).is_some_and(has_ended))
            && status.init_container_statuses.iter().all(|init| init.state.running.is_none())
    }

    /// A deletion, or a disruption that a controller announced before deleting the pod.
    pub(super) fn api_stop(&self, status: &Status) -> Option<Stop> {
        let deleted = self.deletion().map(|deletion| match deletion.is_final {
            true => Asked::NoLaterThan(deletion.requested),
            false => Asked::At(deletion.requested),
        });
        let condition = status.condition("DisruptionTarget", "True").filter(|one| one.report.reason != BY_KUBELET);
        let Some(condition) = condition else { return deleted.map(Stop::deletion) };
        let asked = condition.last_transition_time.map(Asked::At).or(deleted).unwrap_or(Asked::Unknown);
        Some(Stop { cause: Cause::Disrupted, reason: condition.report.short_reason(), asked })
    }

    fn kubelet_stop(&self, status: &Status) -> Option<Stop> {
        let stamp = kubelets_stamp(status);
        let report = &status.report;
        let (cause, earliest) = match &*report.reason {
            // The stamp comes once the containers have stopped, and the pod is torn down.
            _ if stamp.is_some() => {
                let grace = self.spec.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
                let lead = SignedDuration::from_secs(grace).max(FINAL_PHASE_WAIT);
                (Cause::Disrupted, stamp.and_then(|stamp| stamp.last_transition_time?.checked_sub(lead).ok()))
            }
            "DeadlineExceeded" => {
                let deadline = self.spec.active_deadline_seconds.map(SignedDuration::from_secs);
                (Cause::PodDeadline, status.start_time.zip(deadline).and_then(|(at, later)| at.checked_add(later).ok()))
            }
            "Evicted" if is_for_node_pressure(report) => (Cause::Disrupted, None),
            "Evicted" => (Cause::StorageLimit, None),
            reason if DISRUPTIONS.contains(&reason) => (Cause::Disrupted, None),
            "" => return None,
            // As when a kubelet that has restarted no longer admits the pod.
            _ => (status.phase == "Failed").then_some((Cause::PodFailed, None))?,
        };
        let reason = Some(report.short_reason()).filter(|reason| !reason.is_empty()).unwrap_or(BY_KUBELET.to_owned());
        Some(Stop { cause, reason, asked: Asked::ByKubelet(earliest.unwrap_or(Timestamp::MIN)) })
    }
}
