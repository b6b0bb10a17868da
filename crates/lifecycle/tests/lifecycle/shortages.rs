//! A model of jobs that run out of memory, and what must hold of their retries.

use firesteel_lifecycle::MemorySetting::{self, *};
use firesteel_lifecycle::{
    Attempt, Cause, Ceiling, Diagnosis, MemoryVerdict, RaisedMemory, Record, RestartWhen, State, Symptom, VERDICT_WAIT,
};

use crate::cluster::Cluster;
use crate::job::ModelJob;

/// In the model, a driver's exit code stands for what it died of. Only the first shows without its log.
pub const KILLED: i32 = 137;
pub const DRIVER_HEAP: i32 = 2;
pub const EXECUTOR_HEAP: i32 = 3;
pub const WORKER: i32 = 4;
pub const EXIT_CODES: [i32; 4] = [KILLED, DRIVER_HEAP, EXECUTOR_HEAP, WORKER];
const SPECS_MIB: u32 = 1000;

fn truly_lacked(code: i32) -> Option<MemorySetting> {
    let index = EXIT_CODES.iter().position(|known| *known == code)?;
    Some([DriverOverhead, DriverHeap, ExecutorHeap, ExecutorOverhead][index])
}

pub fn diagnosis(exit_code: Option<i64>) -> Option<Diagnosis> {
    let (driver, executors) = match truly_lacked(exit_code? as i32)? {
        DriverHeap => (Some(Symptom::OutOfHeap), None),
        ExecutorHeap => (None, Some(Symptom::OutOfHeap)),
        _ => (None, Some(Symptom::WorkerCrash)),
    };
    Some(Diagnosis { driver, executors, ..Diagnosis::default() })
}

/// The real answer comes from building the pods, which the tests of `api` cover.
pub fn size_retry(job: &ModelJob, setting: MemorySetting) -> MemoryVerdict {
    let raised = job.record.as_ref().unwrap().attempt.memory;
    let had_mib = raised.get(setting).unwrap_or(SPECS_MIB);
    let (wanted, most) = (had_mib + had_mib / 2, job.policy.restart.memory.max_mib.unwrap_or(u32::MAX));
    let next = RaisedMemory { retries: raised.retries + 1, ..raised }.with(setting, wanted.min(most));
    let ceiling = (wanted > most).then_some(Ceiling::MaxMemory);
    MemoryVerdict { ran_out: Some(setting), had_mib, next: (most > had_mib).then_some(next), denied: None, ceiling }
}

/// What the attempt's driver really ran out of, if its stored outcome is its own end.
fn lacked(cluster: &Cluster, record: &Record) -> Option<MemorySetting> {
    record.outcome()?.cause.filter(|cause| matches!(cause, Cause::Exited | Cause::OutOfMemory))?;
    truly_lacked(record.outcome()?.exit_code? as i32).filter(|_| {
        let pod = cluster.recorded_driver.as_ref().and_then(|uid| cluster.last_of(uid));
        pod.is_none_or(|pod| pod.truth.exit.map(|(code, _)| i64::from(code)) == record.outcome().unwrap().exit_code)
    })
}

/// Returns whether the write starts an attempt with more memory.
pub fn before_store(cluster: &Cluster, new: &Record) -> bool {
    let job = cluster.job.as_ref().unwrap();
    let Some(old) = job.record.as_ref() else { return false };
    let (retries, verdict) = (job.policy.restart.memory, old.memory_verdict());
    if new.attempt.id == old.attempt.id {
        assert_eq!(new.attempt.memory, old.attempt.memory, "an attempt's sizes change");
        assert!(verdict.is_none() || new.memory_verdict() == verdict || new.outcome().is_none(), "a verdict changes");
        new.memory_verdict().filter(|_| verdict.is_none()).into_iter().for_each(|it| check_verdict(cluster, old, it));
        let is_due = verdict.is_some_and(|it| it.next.is_some())
            && retries.is_own
            && old.attempt.memory.retries < retries.budget;
        let is_given_up = matches!(new.state(), State::ResourceReleased | State::TerminatedWithoutReleaseResources);
        // A namespace may have been terminating when the operator asked, earlier in its pass.
        let is_excused = job.is_killed
            || job.deletion.is_some()
            || cluster.namespace_was_terminating
            || old.state() != State::Failed;
        assert!(!(is_due && is_given_up) || is_excused, "a job that has memory retries left is given up");
        let is_unjudged =
            verdict.is_none() && retries.is_own && retries.budget > 0 && !job.is_killed && job.deletion.is_none();
        let is_plain =
            old.outcome().is_some_and(|it| it.cause == Some(Cause::OutOfMemory)) && old.state() == State::Failed;
        assert!(!(is_given_up && is_unjudged && is_plain), "a job that ran out of memory ends with no verdict");
        return false;
    }
    if new.attempt.memory == old.attempt.memory {
        return false;
    }
    if new.attempt.memory == RaisedMemory::default() {
        assert_eq!(old.state(), State::Suspended, "a job loses its raised sizes with no new spec");
        return false;
    }
    let setting = lacked(cluster, old).expect("a failure that was not for memory raises it");
    let (had, has) = (old.attempt.memory.get(setting).unwrap_or(SPECS_MIB), new.attempt.memory.get(setting).unwrap());
    let wanted = RaisedMemory { retries: old.attempt.memory.retries + 1, ..old.attempt.memory }.with(setting, has);
    assert!(new.attempt.memory == wanted && had < has && has <= had + had / 2, "something else is raised");
    assert!(wanted.retries <= retries.budget, "more retries are given than were asked for");
    let spent = |attempt: Attempt| (attempt.restarts, attempt.failures, attempt.disruptions);
    match retries.is_own {
        true => assert!(
            spent(new.attempt) == spent(old.attempt) || job.policy.restart.reset_after.is_some(),
            "a counter is spent"
        ),
        false => assert!(
            matches!(job.policy.restart.when, RestartWhen::Always | RestartWhen::OnFailure) && new.attempt.restarts > 0,
            "a profile repeats a job that its own policy would not"
        ),
    }
    true
}

fn check_verdict(cluster: &Cluster, record: &Record, verdict: &MemoryVerdict) {
    let (lacked, job) = (lacked(cluster, record), cluster.job.as_ref().unwrap());
    let size = verdict.next.zip(verdict.ran_out).and_then(|(next, setting)| next.get(setting));
    assert!(size <= job.policy.restart.memory.max_mib.or(size), "the ceiling is passed");
    if verdict.ran_out.is_some() || lacked.is_none() {
        return assert_eq!(verdict.ran_out, lacked, "the wrong thing is blamed");
    }
    let uid = cluster.recorded_driver.as_ref();
    let has_log = uid.and_then(|uid| cluster.pod(uid)).is_some_and(|pod| !pod.has_no_grace_left && pod.owner.is_some());
    let has_waited = uid.is_some_and(|uid| cluster.archive.has_waited_for_log(uid, VERDICT_WAIT, cluster.now));
    assert!(!cluster.archive.history.reads_logs || !has_log || has_waited, "a lack of memory is missed");
}
