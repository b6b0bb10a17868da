//! What counts as a lack of memory, and the exact steps of a retry with more.

use firesteel_lifecycle::MemorySetting::{self, *};
use firesteel_lifecycle::{
    Cause, Ceiling, Diagnosis, Entry, History, LostExecutor, MemoryRetries, Policy, RestartWhen, State, Symptom,
};
use jiff::Timestamp;

use crate::harness::{Harness, restarting};
use crate::pods::Spark;
use crate::shortages::{EXECUTOR_HEAP, KILLED};

fn running(when: RestartWhen, budget: u32, is_own: bool) -> Harness {
    let mut policy = Policy { holds_results: true, ..restarting(when) };
    policy.restart.memory = MemoryRetries { budget, is_own, max_mib: None };
    Harness::running(policy).keeping(History { reads_logs: true, archives: false })
}

fn awaits_verdict(run: &Harness) -> bool {
    run.cluster.job.as_ref().unwrap().observe().application().unwrap().awaits_memory_verdict()
}

#[test]
fn only_what_ended_the_driver_counts() {
    use Symptom::*;
    let log = |driver, executors, class: Option<&str>| {
        Some(Diagnosis {
            driver,
            executors,
            exception: class.map(str::to_owned),
            on_executor: true,
            ..Diagnosis::default()
        })
    };
    for (cause, code, diagnosis, executor, wanted) in [
        (Cause::OutOfMemory, 137, None, None, Some(DriverOverhead)),
        (Cause::Exited, 52, None, None, Some(DriverHeap)),
        (Cause::Exited, 52, log(None, None, Some("java.lang.OutOfMemoryError")), None, None),
        (Cause::Exited, 1, log(Some(OutOfHeap), None, None), Some(OutOfMemory), Some(DriverHeap)),
        (Cause::Exited, 1, log(None, Some(OutOfHeap), None), None, Some(ExecutorHeap)),
        (Cause::Exited, 1, log(None, Some(OutOfMemory), None), None, Some(ExecutorOverhead)),
        (Cause::Exited, 1, log(None, Some(WorkerCrash), None), None, Some(ExecutorOverhead)),
        (Cause::Exited, 1, log(None, None, Some("MemoryError")), None, Some(ExecutorPython)),
        (Cause::Exited, 1, log(None, Some(Signal), None), Some(OutOfMemory), Some(ExecutorOverhead)),
        (Cause::Exited, 1, log(None, Some(Signal), None), None, None),
        (Cause::Exited, 11, None, Some(OutOfHeap), Some(ExecutorHeap)),
        (Cause::Exited, 1, log(None, None, Some("KeyError")), Some(OutOfMemory), None),
        (Cause::Exited, 1, log(None, Some(Evicted), None), Some(OutOfMemory), None),
        (Cause::Exited, 1, None, Some(OutOfMemory), None),
        (Cause::Exited, 137, None, None, None),
        (Cause::RunDeadline, 143, log(None, Some(OutOfMemory), None), None, None),
        (Cause::Disrupted, 137, None, None, None),
    ] {
        let outcome = Entry {
            cause: Some(cause),
            exit_code: Some(code),
            symptom: Symptom::of_exit(code, ""),
            diagnosis: diagnosis.map(Box::new),
            executor: executor.map(|_| Box::new(LostExecutor { symptom: executor, ..LostExecutor::default() })),
            ..Entry::new(0, State::Failed, Timestamp::UNIX_EPOCH, "")
        };
        assert_eq!(MemorySetting::that_ran_out(&outcome), wanted, "{outcome:?}");
    }
}

#[test]
fn a_job_that_never_restarts_is_retried_until_its_memory_retries_are_used_up() {
    let mut run = running(RestartWhen::Never, 2, true);
    for (retries, size) in [(1, 1500), (2, 2250)] {
        assert!(run.spark(Spark::Exited(KILLED)).starts_with("Failed SizeRetry Failed DeleteDriver"));
        let attempt = run.record().attempt;
        assert_eq!((attempt.memory.retries, attempt.memory.driver_overhead_mib), (retries, size));
        assert_eq!((attempt.restarts, attempt.failures), (0, 0));
        assert!(run.record().current.message.ends_with(&format!("with spark.driver.memoryOverhead {size}m.")));
        run.crash().wait(10);
    }
    run.spark(Spark::Exited(KILLED));
    assert_eq!(run.record().state(), State::ResourceReleased);
    assert_eq!(run.record().memory_verdict().unwrap().ceiling, Some(Ceiling::Retries));
}

#[test]
fn the_driver_stays_until_a_slow_log_is_read_and_a_log_that_never_comes_is_no_lack_of_memory() {
    for is_read in [true, false] {
        let mut run = running(RestartWhen::Never, 1, true);
        assert_eq!(run.spark(Spark::Exited(EXECUTOR_HEAP)), "Failed Diagnose");
        assert!(run.wait(29).is_empty() && awaits_verdict(&run) && run.cluster.pods[0].deletion_requested.is_none());
        _ = if is_read { run.finish_background() } else { run.wait(1) };
        assert_eq!(run.record().state(), if is_read { State::ScheduledToRestart } else { State::ResourceReleased });
        assert_eq!(run.record().attempt.memory.executor_heap_mib, if is_read { 1500 } else { 0 });
    }
}

#[test]
fn another_failure_is_not_held_up_and_a_profile_only_enlarges_the_jobs_own_retries() {
    let mut run = running(RestartWhen::Never, 1, true);
    run.spark(Spark::Exited(1));
    run.finish_background();
    assert_eq!((run.record().state(), run.record().memory_verdict()), (State::ResourceReleased, None));

    let mut run = running(RestartWhen::Never, 1, false);
    assert!(!run.spark(Spark::Exited(KILLED)).contains("SizeRetry") && run.record().state() == State::ResourceReleased);
    let mut run = running(RestartWhen::OnFailure, 1, false);
    for restarts in [1, 2] {
        run.spark(Spark::Exited(KILLED));
        assert_eq!((run.record().attempt.restarts, run.record().attempt.memory.driver_overhead_mib), (restarts, 1500));
        run.wait(10);
    }
}
