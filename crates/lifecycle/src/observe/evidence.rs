//! Reads from a pod and its events how it ended, and who asked it to stop.

use firesteel_objects::pod::{Condition, Container, ContainerState, ContainerStatus, PodStatus, Report};
use firesteel_objects::text::one_line;
use firesteel_objects::{Event, Pod};
use jiff::{SignedDuration, Timestamp};

use crate::cause::Cause;
use crate::driver::Deletion;
use crate::ending::{Asked, End, Evidence, Exit, FINAL_PHASE_WAIT, Stop, StopEvents};

const BY_KUBELET: &str = "TerminationByKubelet";
/// The reasons that a kubelet or the node controller gives for taking a pod away, besides `Evicted`.
const DISRUPTIONS: [&str; 5] = ["Preempting", "Terminated", "Shutdown", "NodeShutdown", "NodeLost"];
/// A kubelet under pressure also turns new pods away as `Evicted`, and sets no condition on them.
const NODE_PRESSURE: [&str; 2] = ["The node was low on resource", "The node had condition"];
const DEFAULT_GRACE_SECONDS: i64 = 30;
const REASON_LIMIT: usize = 64;

impl StopEvents {
    /// Reads all of a pod's events. The kubelet sends `Killing` for each container that it stops, and never for a
    /// container that had already finished.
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

/// Whether the exit is what the kubelet reports for a container that it cannot find, or containerd after a reboot.
fn is_loss(exit: &Exit) -> bool {
    matches!((&*exit.reason, exit.code), ("ContainerStatusUnknown", _) | ("Unknown", 255))
}

fn is_for_node_pressure(report: &Report) -> bool {
    NODE_PRESSURE.iter().any(|words| report.message.contains(words))
}

/// The `DisruptionTarget` condition that the kubelet sets on a pod that it has stopped itself.
fn kubelets_stamp(status: &PodStatus) -> Option<&Condition> {
    status.condition("DisruptionTarget", "True").filter(|condition| condition.report.reason == BY_KUBELET)
}

/// What the pod shows of its end, or `None` while Spark may still end by itself.
pub(super) fn evidence(pod: &Pod) -> Option<Evidence> {
    let status = &pod.status;
    let (container, end) = (pod.spark_container(), end(pod)?);
    let known = kubelet_stop(pod).into_iter().chain(api_stop(pod));
    let possible = traceless_stops(pod).filter(|_| matches!(end, End::Exit(Exit { code: 0, .. })));
    // A failed pod with no reason of its own only sums up its containers, sidecars included, so its phase is ignored.
    let own = Some(&status.report).filter(|report| status.phase == "Failed" && !report.reason.is_empty());
    // If every container exits 0 as the kubelet stops it, the pod is `Succeeded` and has no reason.
    let report = own.or(kubelets_stamp(status).map(|stamp| &stamp.report));
    Some(Evidence {
        stops: known.chain(possible).collect(),
        awaits_phase: !status.has_stopped() && every_container_has_ended(pod),
        failure: report.map(Report::to_string),
        is_eviction: report.is_some_and(|report| report.reason == "Evicted" || is_for_node_pressure(report)),
        container: container.to_owned(),
        end,
    })
}

/// The stops that the pod's probes and storage limits make possible. After one, the pod may look as if it had finished.
fn traceless_stops(pod: &Pod) -> impl Iterator<Item = Stop> {
    let mut spark = pod.spec.containers.iter().filter(|one| one.name == pod.spark_container());
    let has_probe = spark.any(Container::has_fatal_probe);
    let causes = [has_probe.then_some(Cause::Probe), pod.spec.has_storage_limit().then_some(Cause::StorageLimit)];
    causes.into_iter().flatten().map(|cause| Stop { cause, reason: String::new(), asked: Asked::Perhaps })
}

fn end(pod: &Pod) -> Option<End> {
    let status = &pod.status;
    let spark = status.container(pod.spark_container());
    let exit = spark.and_then(|spark| exit_of(&spark.state));
    let earlier = spark.and_then(|spark| exit_of(&spark.last_state));
    let init = failed_init_container(pod);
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
        _ => deletion(pod).filter(|deletion| deletion.is_final).map(|_| End::Unreported)?,
    })
}

fn failed_init_container(pod: &Pod) -> Option<(String, Exit)> {
    let status = &pod.status;
    let mut ordinary = status.init_container_statuses.iter().filter(|init| !pod.spec.is_native_sidecar(&init.name));
    ordinary.find_map(|init| Some((init.name.clone(), exit_of(&init.state).filter(|exit| exit.code != 0)?)))
}

pub(super) fn every_container_has_ended(pod: &Pod) -> bool {
    let status = &pod.status;
    let has_ended = |container: &ContainerStatus| exit_of(&container.state).is_some();
    pod.spec.containers.iter().all(|one| status.container(&one.name).is_some_and(has_ended))
        && status.init_container_statuses.iter().all(|init| init.state.running.is_none())
}

/// A deletion, or a disruption that a controller announced before deleting the pod.
pub(super) fn api_stop(pod: &Pod) -> Option<Stop> {
    let status = &pod.status;
    let deleted = deletion(pod).map(|deletion| match deletion.is_final {
        true => Asked::NoLaterThan(deletion.requested),
        false => Asked::At(deletion.requested),
    });
    let condition = status.condition("DisruptionTarget", "True").filter(|one| one.report.reason != BY_KUBELET);
    let Some(condition) = condition else { return deleted.map(Stop::deletion) };
    let asked = condition.last_transition_time.map(Asked::At).or(deleted).unwrap_or(Asked::Unknown);
    Some(Stop { cause: Cause::Disrupted, reason: short_reason(&condition.report), asked })
}

fn kubelet_stop(pod: &Pod) -> Option<Stop> {
    let status = &pod.status;
    let stamp = kubelets_stamp(status);
    let report = &status.report;
    let (cause, earliest) = match &*report.reason {
        // The kubelet sets its condition only after the containers have stopped, so the stop began earlier.
        _ if stamp.is_some() => {
            let grace = pod.spec.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
            let lead = SignedDuration::from_secs(grace).max(FINAL_PHASE_WAIT);
            (Cause::Disrupted, stamp.and_then(|stamp| stamp.last_transition_time?.checked_sub(lead).ok()))
        }
        "DeadlineExceeded" => {
            let deadline = pod.spec.active_deadline_seconds.map(SignedDuration::from_secs);
            (Cause::PodDeadline, status.start_time.zip(deadline).and_then(|(at, later)| at.checked_add(later).ok()))
        }
        "Evicted" if is_for_node_pressure(report) => (Cause::Disrupted, None),
        "Evicted" => (Cause::StorageLimit, None),
        reason if DISRUPTIONS.contains(&reason) => (Cause::Disrupted, None),
        "" => return None,
        // Any other reason counts if the pod has failed, as when a restarted kubelet no longer admits it.
        _ => (status.phase == "Failed").then_some((Cause::PodFailed, None))?,
    };
    let reason = Some(short_reason(report)).filter(|reason| !reason.is_empty()).unwrap_or(BY_KUBELET.to_owned());
    Some(Stop { cause, reason, asked: Asked::ByKubelet(earliest.unwrap_or(Timestamp::MIN)) })
}

pub(super) fn deletion(pod: &Pod) -> Option<Deletion> {
    let deadline = pod.metadata.deletion_timestamp?;
    let grace = pod.metadata.deletion_grace_period_seconds.unwrap_or(0);
    let requested = deadline.checked_sub(SignedDuration::from_secs(grace)).unwrap_or(deadline);
    Some(Deletion { requested, is_final: grace == 0 })
}

pub(super) fn exit_of(state: &ContainerState) -> Option<Exit> {
    let ended = state.terminated.as_ref()?;
    Some(Exit { code: ended.exit_code, reason: one_line(&ended.reason, REASON_LIMIT), at: ended.finished_at })
}

/// The reason as one short word, which is fit to be stored.
fn short_reason(report: &Report) -> String {
    report.reason.chars().filter(char::is_ascii_alphanumeric).take(REASON_LIMIT).collect()
}
