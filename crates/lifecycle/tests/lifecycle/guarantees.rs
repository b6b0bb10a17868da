//! What must hold of the true state of the cluster at each write, and once all has settled. The guarantees that the
//! messages cite, such as G1, are listed in `docs/internals/architecture.md`.

use firesteel_lifecycle::{
    Attempt, Cause, HISTORY_LIMIT, JobDeletion, Need, Part, Phase, Reason, Record, RestartWhen, Retain, State,
    SuspendReason, Workload, WorkloadChange,
};

use crate::cluster::{Cluster, Request};
use crate::companions::{LaunchId, ModelCompanion};
use crate::job::{Form, ModelJob};
use crate::pods::ModelPod;
use crate::{parts, queue, truth};

pub fn before_launch(cluster: &Cluster, job: &ModelJob, attempt: i64) {
    let is_timely = |pod: &&ModelPod| !pod.landed_late;
    assert!(!job.is_sentinel && !job.status_is_unreadable, "a job that must be left alone is launched");
    let may_have_run = job.is_restored && cluster.backed_up.is_some() && cluster.pod_log.is_empty();
    assert!(!may_have_run || job.policy.restart.when == RestartWhen::Always, "a restored job runs without its status");
    assert_eq!(cluster.pods.iter().find(is_timely), None, "G1: a second driver is created beside this one");
    // Nothing can keep a user from deleting a job just as it is launched.
    if cluster.job.as_ref().is_some_and(|current| current.uid == job.uid && current.deletion.is_none()) {
        let of_attempt = |pod: &&ModelPod| pod.owner.as_ref() == Some(&job.uid) && pod.attempt == Some(attempt);
        assert_eq!(cluster.pod_log.iter().filter(is_timely).find(of_attempt), None, "G1: the attempt has had a driver");
    }
}

/// Checks a launch's companions, just before its driver is created.
pub fn check_companions(cluster: &Cluster, launch: &LaunchId) {
    for (name, need) in cluster.wanted_companions(launch) {
        match cluster.companions.get(&name).map(|companion| &companion.made_for) {
            Some(Some(made_for)) => assert_eq!(made_for, launch, "a driver gets the companion of another launch"),
            Some(None) => assert_eq!(need, Need::Incidental, "a driver starts while a stranger has a name of its own"),
            None => assert_ne!(need, Need::Required, "a driver starts without a companion that it needs"),
        }
    }
}

pub fn before_removing_companion(job: &ModelJob, companion: &ModelCompanion) {
    let is_anothers = companion.made_for.is_none() || companion.owner.as_ref().is_some_and(|owner| *owner != job.uid);
    assert!(!is_anothers, "G9: a job deletes an object that is not its own");
}

pub fn before_dropping_part(job: &ModelJob, part: &Part) {
    assert!(part.owner.as_ref().is_none_or(|owner| owner.uid == job.uid), "G9: a job deletes another's part");
    assert!(!parts::kinds_of(job).contains(&part.kind), "a part that the spec asks for is deleted");
}

/// Checks what must hold before a driver, or whatever makes a service's pods, is created.
pub fn before_pods(cluster: &Cluster, job: &ModelJob, admission: Option<&Workload>) {
    assert!(!job.is_suspended, "a suspended job is started");
    let is_new = job.record.as_ref().is_none_or(|record| record.state().phase() == Phase::Initial);
    let Some(seen) = admission else {
        // A service that was started before it had its queue label is left running, and repaired.
        let is_repaired = !is_new || cluster.part_log.iter().any(|(_, kind, _)| *kind == "StatefulSet");
        return assert!(!cluster.has_kueue || job.request.is_none() || is_repaired, "pods come before admission");
    };
    assert!(seen.is_admitted && seen.eviction.is_none() && !seen.is_deactivated && !seen.is_deleted);
    assert!(queue::fits(seen, job), "the pods are not those that were admitted");
    // Kueue may have asked for the quota back by now, but only we give it.
    let stored = cluster.workload.as_ref().filter(|stored| stored.uid == seen.uid);
    assert!(stored.is_none_or(|stored| stored.has_reservation && !stored.is_finished), "pods come with no quota");
}

fn has_started(cluster: &Cluster, job: &ModelJob) -> bool {
    cluster.pods.iter().any(|pod| !pod.landed_late && pod.owner.as_ref() == Some(&job.uid))
        || cluster.pod_maker().is_some_and(|set| !set.landed_late && set.part.is_owned_by(&job.uid))
}

pub fn before_queueing(cluster: &Cluster, job: &ModelJob) {
    assert!(!has_started(cluster, job), "admission is requested for a job that runs");
}

fn is_anothers(workload: &Workload, job: &ModelJob) -> bool {
    workload.owner.as_ref().is_none_or(|owner| owner.uid != job.uid)
}

fn is_in_use(cluster: &Cluster, workload: &Workload) -> bool {
    let uid = Some(&workload.uid);
    cluster.pods.iter().any(|pod| !pod.landed_late && pod.holds_resources() && pod.admission.as_ref() == uid)
        || cluster.pod_maker().is_some_and(|set| !set.landed_late && set.admission.as_ref() == uid)
        // A later job of the same name and no queue may start unaware of the Workload. Whose executors are whose is
        // then unknown.
        || cluster.executors_admission.as_ref() == uid && !cluster.job.as_ref().is_some_and(|job| is_anothers(workload, job) && has_started(cluster, job))
}

pub fn before_workload_change(cluster: &Cluster, workload: &Workload, change: WorkloadChange) {
    let frees_quota = match change {
        WorkloadChange::Protect | WorkloadChange::Report(_) => false,
        WorkloadChange::Reclaim => {
            return assert_ne!(cluster.executors_admission.as_ref(), Some(&workload.uid), "executors lose their quota");
        }
        WorkloadChange::Delete => !workload.is_protected,
        WorkloadChange::Unprotect if cluster.job.as_ref().is_some_and(|job| job.outside_scope_of.is_some()) => false,
        WorkloadChange::Requeue | WorkloadChange::Finish { .. } | WorkloadChange::Unprotect => true,
    };
    assert!(!(frees_quota && is_in_use(cluster, workload)), "{change:?} gives back quota that pods still use");
    assert!(change != WorkloadChange::Requeue || workload.eviction.is_some(), "a Workload is requeued unasked");
}

/// Whether the pod is the driver of a live attempt whose outcome is not stored.
fn holds_unstored_result(cluster: &Cluster, uid: &str) -> bool {
    let live_job = cluster.job.as_ref().filter(|job| job.deletion.is_none() && job.outside_scope_of.is_none());
    let Some((job, pod)) = live_job.zip(cluster.pod(uid)).filter(|(job, pod)| pod.owner.as_ref() == Some(&job.uid))
    else {
        return false;
    };
    match &job.record {
        Some(record) if record.state().phase() != Phase::Initial => {
            let is_called_off = record.current.suspend_reason == Some(SuspendReason::Edited)
                || record.state() == State::Suspended && (pod.deletion_requested.is_some() || !pod.has_exited());
            record.outcome().is_none() && !is_called_off && cluster.recorded_driver.as_deref() == Some(uid)
        }
        record => {
            let attempt = record.as_ref().map_or(0, |record| record.attempt.id);
            let has_rival = cluster
                .pod_log
                .iter()
                .any(|other| other.uid != uid && other.attempt == pod.attempt && other.owner == pod.owner);
            pod.attempt == Some(attempt) && !has_rival
        }
    }
}

pub fn before_letting_go(cluster: &Cluster, uid: &str) {
    assert!(!holds_unstored_result(cluster, uid), "G2: {uid} is released before its outcome is stored");
    let job = cluster.job.as_ref().filter(|job| job.deletion.is_none() && job.outside_scope_of.is_none());
    let reason = job.and_then(|job| job.record.as_ref()?.current.suspend_reason);
    let pod = cluster.pod(uid).filter(|pod| pod.has_finalizer && cluster.recorded_driver.as_ref() == Some(&pod.uid));
    if let (Some(pod), Some(SuspendReason::Spec | SuspendReason::LostQuota)) = (pod, reason) {
        // We know that we deleted the pod, so without its events the pod itself must show that Spark ended first.
        let is_unprovable = truth::exit_cannot_be_shown_first(pod) || (pod.lacks_events && pod.has_no_grace_left);
        assert!(!pod.truth.has_succeeded() || is_unprovable, "G2: a suspension throws a success away");
    }
}

pub fn before_claiming(cluster: &Cluster, job: &ModelJob, uid: &str) {
    let first = cluster.pod_log.iter().find(|pod| pod.uid == uid).unwrap();
    let is_the_jobs = first.owner.as_ref() == Some(&job.uid) || (first.is_restored && job.is_restored);
    assert!(is_the_jobs, "a job takes a driver that was never its own");
}

/// Checks, while the operator is at rest, that no driver runs on after its job has given it up.
pub fn before_running_on(cluster: &Cluster, pod: &ModelPod) {
    let Some(job) = cluster.job.as_ref().filter(|job| job.deletion.is_none()) else { return };
    let is_the_jobs = pod.owner.as_ref() == Some(&job.uid) || (pod.is_restored && job.is_restored);
    let outcome = job.record.as_ref().and_then(Record::outcome).and_then(|outcome| outcome.cause);
    let has_given_up = matches!(outcome, Some(Cause::Deleted | Cause::Unlabelled));
    let is_left_running = pod.deletion_requested.is_none() && !pod.has_exited();
    assert!(!(is_the_jobs && has_given_up && is_left_running), "a job has failed, and its driver runs on");
}

pub fn before_deleting(cluster: &Cluster, request: &Request, uid: &str, force: bool) {
    let (pod, job) = (cluster.pod(uid).unwrap(), request.job.as_ref().unwrap());
    if force {
        let deadline = pod.deletion_requested.unwrap() + job.policy.force_after.expect("G1: forced with no leave to");
        return assert!(cluster.now >= deadline, "forced too early");
    }
    assert!(!holds_unstored_result(cluster, uid), "G4: the live driver {uid} is deleted");
    assert_ne!(job.deletion, Some(JobDeletion::Orphaning), "an orphaned driver is deleted");
    assert!(job.deletion.is_none() || pod.owner.is_some(), "an orphaned driver is deleted");
}

pub fn before_expiry(cluster: &Cluster) {
    let job = cluster.job.as_ref().unwrap();
    let record = job.record.as_ref().unwrap();
    let last = if job.policy.retain == Retain::Driver { Phase::Retained } else { Phase::Released };
    assert_eq!(record.state().phase(), last);
    assert_eq!(
        record.launched.revision.filter(|_| !job.is_suspended),
        job.revision.filter(|_| !job.is_suspended),
        "an edit expires unrun"
    );
    assert!(cluster.now >= record.earlier.last().unwrap().at + job.policy.time_to_live.unwrap(), "expired too early");
}

pub fn before_store(cluster: &Cluster, new: &Record, is_late: bool) {
    let job = cluster.job.as_ref().unwrap();
    assert!(new.history().count() <= HISTORY_LIMIT, "G6: the history is too long");
    assert!(job.record.as_ref() != Some(new) || job.record_was_trimmed, "G6: a write changes nothing");
    let outcomes = new.history().filter(|entry| entry.state.phase() == Phase::Stopping).count();
    assert!(outcomes <= 1 || job.form == Form::Service, "an attempt has two outcomes");
    if new.state().phase() == Phase::Initial && new.waits_for(Reason::Held) {
        assert!(is_late || !has_started(cluster, job), "G3: a job that has started is said to be held");
    }
    let Some(old) = job.record.as_ref().filter(|old| old.current.number != new.current.number) else { return };
    assert!(new.current.number > old.current.number, "G4: the history goes back");
    let driver = cluster.recorded_driver.as_deref();
    match new.state().phase() {
        Phase::Stopping => driver.into_iter().for_each(|uid| check_outcome(cluster, job, old, new, uid)),
        Phase::Suspended if new.current.suspend_reason == Some(SuspendReason::Edited) => {
            let ran = driver.map_or(old.launched.revision, |uid| cluster.last_of(uid).unwrap().revision);
            assert_ne!(ran, job.revision, "a job is rerun though it ran with this very spec");
        }
        Phase::Initial | Phase::Released => {
            let still_owned = driver.and_then(|uid| cluster.pod(uid)).filter(|pod| pod.owner.is_some());
            assert_eq!(still_owned, None, "G3: the attempt is closed while its driver exists");
            assert!(
                is_late || cluster.companions.values().all(|one| one.owner.as_ref() != Some(&job.uid)),
                "companions are left over"
            );
            let is_resumed = old.state() == State::Suspended && new.state() == State::Submitted;
            let is_next = new.state() == State::ScheduledToRestart || (is_resumed && job.form == Form::Application);
            assert_eq!(new.attempt.id - old.attempt.id, i64::from(is_next));
            let was_too_large = old.outcome().is_some_and(|outcome| outcome.cause == Some(Cause::OverMaximum));
            assert!(!was_too_large || new.state() != State::ScheduledToRestart, "a job over a maximum is retried");
            let is_fresh = old.launched.revision != job.revision && new.attempt.failures == 0;
            let spent = |attempt: Attempt| (attempt.restarts, attempt.failures, attempt.disruptions);
            assert!(
                !is_resumed || spent(new.attempt) == spent(old.attempt) || is_fresh,
                "a suspension spends a restart"
            );
        }
        _ => {}
    }
}

fn check_outcome(cluster: &Cluster, job: &ModelJob, old: &Record, new: &Record, uid: &str) {
    let (pod, timeouts) = (cluster.last_of(uid).unwrap(), job.policy.timeouts);
    let cause = new.current.cause.expect("an outcome has a cause");
    let began = old.history().find(|entry| entry.state == State::DriverRequested);
    let is_overdue = timeouts.run.zip(began).is_some_and(|(limit, began)| cluster.now >= began.at + limit);
    let timeout = match new.state() {
        State::DriverStartTimedOut => timeouts.driver_start,
        State::DriverReadyTimedOut => timeouts.driver_ready,
        State::ExecutorsStartTimedOut => timeouts.executor_start,
        _ if cause == Cause::Killed => return assert!(job.is_killed, "killed unasked"),
        _ if cause == Cause::Unlabelled => return assert!(pod.is_unlabelled, "a driver with labels is stopped"),
        _ if new.current.ending.is_none() => return assert!(is_overdue, "timed out too early"),
        state => {
            assert_eq!(state == State::Succeeded, cause == Cause::Completed);
            // A pod that has lost its owner or its finalizer may go before anyone has seen it end.
            let is_gone_unseen = cause == Cause::Deleted && (pod.owner.is_none() || !pod.has_finalizer);
            if !is_gone_unseen {
                truth::check_cause(pod, cause, cluster.now);
            }
            return;
        }
    };
    assert!(cluster.now >= old.current.at + timeout.unwrap(), "timed out too early");
}

pub fn once_settled(cluster: &Cluster) {
    let held = cluster.pods.iter().find(|pod| pod.has_finalizer);
    assert_eq!(held, None, "G2: a finalizer is left");
    check_settled_quota(cluster);
    let Some(job) = &cluster.job else { return };
    assert!(matches!(job.deletion, None | Some(JobDeletion::Held)) && !job.inherited_finalizer, "G7: a deletion hangs");
    let owned: Vec<_> =
        cluster.pods.iter().filter(|pod| pod.owner.as_ref() == Some(&job.uid)).map(|pod| &*pod.uid).collect();
    if job.policy.retain == Retain::Driver && job.deletion.is_some() {
        return assert_eq!(owned, [""; 0], "a deleted job runs on");
    }
    if job.form == Form::Service && job.deletion.is_some() {
        return assert!(cluster.pod_maker().is_none_or(|set| set.part.owner.is_none()), "a deleted job runs on");
    }
    let record = job.record.as_ref().expect("G8: the job has no status");
    let is_deactivated = cluster.workload.as_ref().is_some_and(|workload| workload.is_deactivated);
    match record.state().phase() {
        Phase::Initial if job.awaits_status() => {
            assert!(record.waits_for(Reason::Restored), "G8: the job waits for its status in silence");
        }
        Phase::Initial | Phase::Suspended if job.is_suspended || is_deactivated => {
            let makes_pods = cluster.pod_maker().is_some_and(|set| set.part.is_owned_by(&job.uid));
            assert!(owned.is_empty() && !makes_pods, "a held job has pods");
            assert!(record.note.is_some(), "G8: the job is held in silence");
        }
        Phase::Running if job.form == Form::Service => {
            assert!(!job.is_suspended, "a suspended job runs on");
            let current = cluster.parts.values().filter(|model| model.part.generation == Some(job.generation));
            let is_whole =
                current.count() == parts::kinds_of(job).len() && cluster.parts.len() == parts::kinds_of(job).len();
            assert!(is_whole, "the parts are not what the spec says");
        }
        Phase::Stopping if job.form == Form::Service => {
            let is_blocked = has_orphaned_pod_maker(cluster) && cluster.workload.is_some() && record.note.is_some();
            assert!(record.current.generation == Some(job.generation) || is_blocked, "an edit is not tried");
            assert!(cluster.parts.values().all(|model| !model.part.is_owned_by(&job.uid)), "a failed job has parts");
        }
        Phase::Released => {
            assert_eq!(owned, [""; 0], "a driver is left over");
            assert!(job.policy.time_to_live.is_none() || job.deletion.is_some(), "the job has not expired");
        }
        Phase::Retained => {
            // Kubeflow's status keeps no UID. So a duplicate driver that lands late and ends unseen is taken for the
            // kept driver, once that is gone.
            let is_twin =
                |uid: &str| job.revision.is_some() && owned.len() == 1 && cluster.pod(uid).unwrap().landed_late;
            assert!(
                owned.iter().all(|uid| Some(*uid) == cluster.recorded_driver.as_deref() || is_twin(uid)),
                "G1: a stray driver is left"
            );
            assert!(job.policy.retain_for.or(job.policy.time_to_live).is_none(), "retention has not expired");
            let ran = cluster
                .recorded_driver
                .as_ref()
                .map_or(record.launched.revision, |uid| cluster.last_of(uid).unwrap().revision);
            assert!(ran == job.revision || job.is_suspended || job.is_killed, "the newest spec has not run");
        }
        _ => {
            let is_blocked = cluster.pods.iter().any(|pod| pod.owner.is_none()) || has_orphaned_pod_maker(cluster);
            assert!(is_blocked && record.note.is_some(), "G8: the job is stuck in {:?}", record.state());
        }
    }
}

pub fn has_orphaned_pod_maker(cluster: &Cluster) -> bool {
    cluster.pod_maker().is_some_and(|set| set.part.owner.is_none())
}

/// Only a service, which has no end, may hold quota once all has settled.
fn check_settled_quota(cluster: &Cluster) {
    let Some(workload) = cluster.workload.as_ref().filter(|_| cluster.pod_maker().is_none()) else { return };
    assert!(!workload.has_reservation || workload.is_finished || !workload.is_protected, "quota is held for no pods");
    let job = cluster.job.as_ref().filter(|job| job.deletion.is_none());
    let is_waiting = job.is_some_and(|job| !job.is_suspended) && workload.is_deactivated;
    assert!(!workload.is_protected || is_waiting, "G7: a Workload keeps its finalizer");
}
