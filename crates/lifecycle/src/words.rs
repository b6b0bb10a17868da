//! Turns causes and reasons into sentences. They are output only: nothing reads them back.

mod memory;
mod ticks;

use jiff::{SignedDuration, Timestamp};

use crate::cause::{Cause, Symptom};
use crate::diagnosis::{Diagnosis, LostExecutor};
use crate::driver::Driver;
use crate::ending::{End, Ending, Exit};
use crate::meta::Meta;
use crate::note::{Note, Reason};
use crate::observe::ExecutorFailure;
use crate::part::Part;
use crate::record::Attempt;
use crate::refusal::Refusal;
use crate::resize::ResizeObstacle;
use crate::state::SuspendReason;
use crate::workload::Workload;
pub(crate) use memory::with_memory_verdict;
pub use memory::{memory_verdict, raised_sizes};
pub(crate) use ticks::run_after_backfill;
pub use ticks::ticks_missed;

pub(crate) const APPLICATION_ACCEPTED: &str = "The application is accepted.";
pub(crate) const CLUSTER_ACCEPTED: &str = "The cluster is accepted.";
pub(crate) const SPARK_STARTED: &str = "Spark's container has started.";
pub(crate) const DRIVER_READY: &str = "The driver pod is ready.";
pub(crate) const RUNNING: &str = "Spark is running.";
pub(crate) const PODS_REQUESTED: &str = "Its pods are requested.";
pub(crate) const DRIVER_FOUND: &str = "Its driver exists after all.";
pub(crate) const DRIVER_RESTORED: &str = "Its driver was restored from a backup, and runs from the start.";
pub const EDITED: &str = "The spec was edited.";
pub(crate) const RERUN: &str = "It runs again, with the new spec.";
pub(crate) const RESUMED: &str = "The suspension is over, and it starts afresh.";
pub(crate) const KILLED: &str = "It was killed, by the annotation firesteel.dev/kill.";
pub(crate) const ALL_KEPT: &str = "The driver and its companions are kept, as the retain policy asks.";
pub(crate) const NOTHING_TO_KEEP: &str = "There was no driver to keep, and its companions are gone.";
pub(crate) const DRIVER_KEPT: &str = "The driver is kept, for its log.";
pub const SUCCEEDED: &str = "Spark finished.";
pub const SUSPENDED: &str = "It was suspended.";
pub const JOB_DELETED_WHILE_RUNNING: &str = "The application was deleted before this attempt had ended.";
pub(crate) const JOB_DELETED: &str = "The application is being deleted, and its driver is gone.";
pub(crate) const NO_RESTARTS_LEFT: &str = "No restarts are left.";
pub(crate) const RETENTION_ENDED: &str = "Their retention has ended.";

// Messages for states.

pub(crate) fn driver_created(driver: &Driver) -> String {
    format!("Driver pod {} is created.", driver.name)
}

pub(crate) fn ready_executors(ready: u32, wanted: u32) -> String {
    format!("Ready executors: {ready} of {wanted}.")
}

/// Ids count from 0, and people count attempts from 1.
pub(crate) fn next_attempt(next: Attempt, backoff: Option<SignedDuration>) -> String {
    let when = backoff.map_or("now".to_owned(), |backoff| format!("in {backoff:#}"));
    let sizes = next.memory.unless_empty().map(|raised| format!(", with {}", raised_sizes(raised)));
    format!("Attempt {} starts {when}{}.", next.id.saturating_add(1), sizes.unwrap_or_default())
}

pub(crate) fn released(detail: &str) -> String {
    format!("The driver and its companions are gone. {detail}")
}

/// The message for a suspension. `workload` is the Workload that no longer admits the job, if the job still has one.
pub(crate) fn suspension(job: &Meta, reason: SuspendReason, workload: Option<&Workload>) -> String {
    let cause = match (reason, workload) {
        (SuspendReason::Spec, _) if job.suspends_by_annotation => {
            "The annotation firesteel.dev/suspend is set.".to_owned()
        }
        (SuspendReason::Spec, _) => "spec.suspend is set.".to_owned(),
        (SuspendReason::Edited, _) => EDITED.to_owned(),
        (SuspendReason::LostQuota, None) => "Its Workload was deleted.".to_owned(),
        (SuspendReason::LostQuota, Some(workload @ Workload { name, .. })) => match &workload.eviction {
            _ if workload.admits() => "The edited spec needs other quota than it has.".to_owned(),
            _ if workload.is_deleted => format!("Workload {name} was deleted."),
            Some(cause) => format!("Kueue evicted Workload {name} ({cause})."),
            None if workload.is_deactivated => format!("Workload {name} was deactivated."),
            None => format!("Workload {name} holds no quota."),
        },
    };
    format!("{cause} Its pods are stopped, and no restart is spent.")
}

// Messages for how an attempt ended.

pub fn ending(ending: &Ending) -> String {
    let reason = match (&ending.stop, &ending.end) {
        (Some(stop), _) => &*stop.reason,
        (None, End::Lost(reason)) => reason,
        (None, _) => "",
    };
    let what_happened = match ending.cause {
        Cause::Completed => "finished".to_owned(),
        Cause::Disrupted => format!("was disrupted ({reason})"),
        Cause::Deleted => "was deleted while it ran".to_owned(),
        Cause::Probe => "was stopped for failing its liveness or startup probe".to_owned(),
        Cause::StorageLimit => "was evicted for outgrowing its local storage".to_owned(),
        _ => "failed".to_owned(),
    };
    let doubt = " Its pod was deleted or evicted around then, and nothing shows which came first.";
    format!("The driver {what_happened}: {}.{}", end(ending), if ending.is_close_call { doubt } else { "" })
}

fn end(ending: &Ending) -> String {
    match (&ending.failure, &ending.end) {
        (Some(failure), End::Exit(spark)) => format!("the kubelet stopped the pod ({failure}); Spark {}", exit(spark)),
        (Some(failure), _) => format!("the pod failed ({failure})"),
        (_, End::Exit(spark)) => format!("Spark {}", exit(spark)),
        (_, End::Lost(_)) => "the kubelet lost track of its container".to_owned(),
        (_, End::Restarted) => "Spark's container was restarted".to_owned(),
        (_, End::InitContainer(name, init)) => format!("init container {name} {}", exit(init)),
        (_, End::PodSucceeded) => "the pod succeeded".to_owned(),
        (_, End::PodFailed) => "the pod failed, with no exit code from Spark".to_owned(),
        (_, End::Unreported) => "the pod was deleted before Spark reported an end".to_owned(),
        (_, End::Missing) => "the pod is gone, and left no result".to_owned(),
    }
}

fn exit(exit: &Exit) -> String {
    match exit.reason.as_str() {
        "" => format!("ended with exit code {}", exit.code),
        reason => format!("ended with exit code {} ({reason})", exit.code),
    }
}

/// Adds what the log showed to the message of a failure.
pub fn diagnosed(message: &str, diagnosis: &Diagnosis, executor: Option<&LostExecutor>) -> String {
    let sentence = match (diagnosis.driver, diagnosis.executors) {
        (Some(Symptom::OutOfHeap), _) => format!("The driver ran out of heap memory{}", exception_aside(diagnosis)),
        (Some(Symptom::MissingScript), _) => "The driver cannot find its Python script".to_owned(),
        (Some(Symptom::Forbidden), _) => "The driver's service account may not manage executors".to_owned(),
        (_, Some(symptom)) => executor_trouble(symptom, executor.filter(|lost| lost.symptom == Some(symptom))),
        _ => format!("It died of {}", exception(diagnosis).unwrap_or("an exception".to_owned())),
    };
    format!("{}. {sentence}.", message.trim_end_matches(['.', ' ']))
}

/// The exception's class and place, as in `KeyError, raised on an executor, at helper.py, line 3`.
pub fn exception(diagnosis: &Diagnosis) -> Option<String> {
    Some(format!(
        "{}{}",
        diagnosis.exception.as_ref()?,
        place(diagnosis).map(|it| format!(", {it}")).unwrap_or_default()
    ))
}

pub fn place(diagnosis: &Diagnosis) -> Option<String> {
    let raised = if diagnosis.on_executor { "raised on an executor, at" } else { "raised at" };
    Some(format!("{raised} {}, line {}", diagnosis.file.as_ref()?, diagnosis.line?))
}

fn exception_aside(diagnosis: &Diagnosis) -> String {
    exception(diagnosis).map(|exception| format!(" ({exception})")).unwrap_or_default()
}

/// A sentence without its full stop. `executor` is one that is known to have had this symptom.
pub fn executor_trouble(symptom: Symptom, executor: Option<&LostExecutor>) -> String {
    let who = executor.and_then(|lost| lost.id).map_or("An executor".to_owned(), |id| format!("Executor {id}"));
    let limit = executor.and_then(|lost| lost.memory_limit_mib).map(|limit| format!(" of {limit} MiB"));
    match symptom {
        Symptom::OutOfMemory => {
            format!("{who} was killed for using more memory than its limit{}", limit.unwrap_or_default())
        }
        Symptom::OutOfHeap => format!("{who} ran out of heap memory"),
        Symptom::Signal => format!("{who} was killed by a signal, possibly for memory"),
        Symptom::WorkerCrash => "A Python worker died on an executor, probably for lack of memory".to_owned(),
        Symptom::Evicted => format!("{who} was evicted"),
        Symptom::Quota => "The namespace's quota refused its executors".to_owned(),
        Symptom::Policy => "A policy of the cluster refused its executors".to_owned(),
        Symptom::Invalid => "The API server refused its executors as invalid".to_owned(),
        _ => "Its executors failed".to_owned(),
    }
}

pub(crate) fn missed_deadline(cause: Cause, limit: SignedDuration, obstacle: Option<&Note>) -> String {
    let missed = match cause {
        Cause::StartDeadline => "The driver did not start",
        Cause::ReadyDeadline => "The driver pod was not ready",
        Cause::ExecutorsDeadline => "Too few executors were ready",
        _ => "The run deadline passed: Spark did not end",
    };
    format!("{missed} within {limit:#}. {}", obstacle.map_or("", |note| &note.text))
}

pub(crate) fn unlabelled(driver: &Driver) -> String {
    format!(
        "Driver pod {} cannot keep the labels by which it is found, so it is stopped. An admission webhook or policy \
         drops or changes spark-role or the label with the application's name; make it leave them alone.",
        driver.name
    )
}

pub(crate) fn not_set_up(refusal: &Refusal) -> String {
    format!("It is not started, and an edit of its spec tries again. {}", refusal.problem())
}

// What a pod is stuck on. `report` is always Kubernetes' own words.

fn of_pod(role: &str, symptom: Option<Symptom>, text: &str) -> Note {
    Note::new(if role == "worker" { Reason::ExecutorTrouble } else { Reason::DriverBlocked }, symptom, text)
}

pub(crate) fn unscheduled(role: &str, report: &str, symptom: Symptom) -> Note {
    of_pod(role, Some(symptom), &format!("The {role} pod is not scheduled ({report})."))
}

pub(crate) fn stuck_container(role: &str, container: &str, report: &str) -> Note {
    of_pod(role, Symptom::in_words(report), &format!("Container {container} of the {role} cannot start ({report})."))
}

pub(crate) fn dead_sidecar(role: &str, container: &str, end: &Exit) -> Note {
    let text = format!("The {role} pod cannot become ready: container {container} {}.", exit(end));
    of_pod(role, Some(Symptom::Sidecar), &text)
}

pub(crate) fn driver_cannot_start(report: &str) -> Note {
    of_pod("driver", Symptom::in_words(report), &format!("The driver pod cannot start ({report})."))
}

pub(crate) fn failed_executors(count: u32, last: &ExecutorFailure) -> Note {
    let text = format!("Failed executors: {count}. {}", executor_failure(last));
    Note {
        executor: Some(Box::new(last.executor.clone())),
        ..Note::new(Reason::ExecutorTrouble, last.executor.symptom, &text)
    }
}

pub(crate) fn limit_not_raised(bytes: u64, ResizeObstacle { symptom, report }: &ResizeObstacle) -> Note {
    let why = match symptom {
        Symptom::Guaranteed => "their CPU limit equals their request, and a resize may not change that QoS class",
        Symptom::NoResize => "this API server cannot resize pods, which takes Kubernetes 1.33",
        Symptom::Forbidden => "the operator may not patch pods/resize",
        Symptom::Quota => "the namespace's quota does not allow it",
        Symptom::Policy => "a policy of the cluster does not allow it",
        Symptom::Infeasible => "their node has not resized them",
        _ => "the API server refused to resize them",
    };
    let report = if report.is_empty() { String::new() } else { format!(" ({report})") };
    let text = format!("Executors lack their memoryLimit of {} MiB: {why}{report}.", bytes >> 20);
    Note::new(Reason::MemoryLimit, Some(*symptom), &text)
}

pub(crate) fn failures_without_limit(failures: Note, limit: &Note) -> Note {
    let text = Note::new(failures.reason, None, &format!("{} {}", failures.text, limit.text)).text;
    Note { text, ..failures }
}

pub fn executor_failure(ExecutorFailure { executor, ending }: &ExecutorFailure) -> String {
    let which = executor.id.map_or("one of them".to_owned(), |id| format!("executor {id}"));
    let stop = ending.stop.as_ref().filter(|stop| ending.failure.is_none() && !stop.reason.is_empty());
    let stop = stop.map(|stop| format!(", which was disrupted ({})", stop.reason)).unwrap_or_default();
    format!("In {which}{stop}, {}.", end(ending))
}

pub(crate) fn no_master() -> Note {
    of_pod("master", None, "There is no master pod. If this lasts, the events of its StatefulSet say why.")
}

// What a job waits for.

pub fn held() -> Note {
    Note::new(Reason::Held, None, "It is held by spec.suspend, and has no pods. Set that to false to go on.")
}

pub(crate) fn hold_of(job: &Meta) -> Note {
    let text = "It is held by the annotation firesteel.dev/suspend, and has no pods. Remove that to go on.";
    if job.suspends_by_annotation { Note::new(Reason::Held, None, text) } else { held() }
}

pub(crate) fn restored(Meta { name, namespace, .. }: &Meta) -> Note {
    let text = format!(
        "It was restored from a backup without its status, so it may have run already. It waits for that status. To \
         run it, remove the label velero.io/restore-name, or use `firesteel rerun {name} -n {namespace}`."
    );
    Note::new(Reason::Restored, None, &text)
}

pub(crate) fn queued(workload: &Workload) -> Note {
    let cause = workload.obstacle.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
    let text = format!("Waiting for Kueue to admit Workload {}{cause}.", workload.name);
    Note::new(Reason::Queued, workload.symptom(), &text)
}

pub(crate) fn deactivated(workload: &Workload) -> Note {
    let cause = workload.eviction.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
    let text =
        format!("Workload {} is deactivated{cause}. Set its spec.active to true to queue it again.", workload.name);
    Note::new(Reason::Deactivated, None, &text)
}

pub(crate) fn old_driver(job: &Meta, old: &Driver) -> Note {
    let delete = format!("kubectl delete pod {} -n {}", old.name, job.namespace);
    let way_out = match old.deletion {
        Some(_) => format!("It is terminating. Only if its node is lost for good, run `{delete} --force`."),
        None => format!("It belongs to no attempt of this application. If it is no longer needed, run `{delete}`."),
    };
    Note::new(Reason::NameClash, None, &format!("Waiting for the old driver pod {} to go. {way_out}", old.name))
}

pub(crate) fn old_workload(old: &Workload) -> Note {
    let way_out = "Delete any pod or StatefulSet that an earlier job of this name left running.";
    let text = format!("Waiting for the old Workload {} to go, after its pods. {way_out}", old.name);
    Note::new(Reason::NameClash, None, &text)
}

pub(crate) fn old_part(old: &Part) -> Note {
    Note::new(Reason::NameClash, None, &format!("Waiting for the old {} {} to go.", old.kind, old.name))
}

pub(crate) fn predecessors_part(old: &Part) -> Note {
    let text = format!("Waiting for the {} {} of an earlier cluster of this name to go.", old.kind, old.name);
    Note::new(Reason::NameClash, None, &text)
}

pub(crate) fn driver_terminating(job: &Meta, Driver { name, .. }: &Driver) -> Note {
    let text = format!(
        "Waiting for driver pod {name} to terminate. If it stays, check its finalizers and its node. Only if the node \
         is lost for good, run `kubectl delete pod {name} -n {} --force`.",
        job.namespace
    );
    Note::new(Reason::PodsStopping, None, &text)
}

pub(crate) fn pods_stopping() -> Note {
    let text = "Waiting for its pods to stop. If one stays, check its finalizers and its node.";
    Note::new(Reason::PodsStopping, None, text)
}

fn refused(consequence: &str, refusal: &Refusal) -> Note {
    let reason = if refusal.cause() == Cause::InvalidSpec { Reason::InvalidSpec } else { Reason::Refused };
    Note::new(reason, refusal.symptom(), &format!("{consequence} {}", refusal.problem()))
}

pub(crate) fn set_up_refused(refusal: &Refusal) -> Note {
    refused("It is refused, and is tried again.", refusal)
}

pub(crate) fn edit_refused(refusal: &Refusal) -> Note {
    refused("The spec is not fully in force, and what runs is left running.", refusal)
}

// What a schedule waits for.

pub(crate) fn run_refused(tick: Timestamp, refusal: &Refusal) -> Note {
    refused(&format!("The run due at {tick} was refused, and is tried again."), refusal)
}

fn run_waits(tick: Timestamp, for_what: &str) -> Note {
    Note::new(Reason::EarlierRun, None, &format!("The run due at {tick} waits for {for_what}."))
}

pub(crate) fn run_forbidden(tick: Timestamp, run: &Part) -> Note {
    run_waits(tick, &format!("{} to end, since concurrencyPolicy is Forbid", run.name))
}

pub(crate) fn run_replacing(tick: Timestamp, run: &Part) -> Note {
    run_waits(tick, &format!("{}, which it replaces, to stop", run.name))
}

pub(crate) fn run_result_pending(tick: Timestamp, run: &Part) -> Note {
    run_waits(tick, &format!("the result of {} to be stored. If this lasts, delete that run", run.name))
}

pub(crate) fn tick_skipped(Meta { name, namespace, .. }: &Meta, tick: Timestamp) -> Note {
    let text = format!(
        "The run due at {tick} is left out. It was being created when the operator was cut off, and may have run and \
         been deleted since. If it did not run, use `firesteel trigger {name} -n {namespace}`."
    );
    Note::new(Reason::SkippedTick, None, &text)
}
