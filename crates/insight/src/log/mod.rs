//! Reads the end of a driver's log. The operator stores what it finds, and `why` reads it anew while there is a log.

pub mod exception;
mod place;
pub(crate) mod signs;

use firesteel_lifecycle::{Cause, Diagnosis, Symptom, TOO_MANY_EXECUTOR_FAILURES, is_memory_error};

use exception::Exception;

/// The exit codes that an uncaught exception leads to: in the main thread, in another one, and out of memory.
const OF_EXCEPTIONS: [i64; 3] = [1, 50, 52];
/// Python's exit code when it cannot open its script.
const NO_SCRIPT: i64 = 2;
/// An exception with one of these phrases only reports that executors were lost or refused.
const CONSEQUENCES: [&str; 6] =
    [TASK_LOST, FETCH_FAILED, "SparkContext was shut down", "stopped SparkContext", GAVE_UP, "Failure executing: POST"];
const TASK_LOST: &str = "ExecutorLostFailure";
const FETCH_FAILED: &str = "FetchFailed";
const GAVE_UP: &str = "Max number of executor failures";

/// PyTorch, CuPy and Ray have classes of the same short name, for other memory.
const HEAP_ERRORS: [&str; 2] = ["java.lang.OutOfMemoryError", "org.apache.spark.memory.SparkOutOfMemoryError"];
/// An `OutOfMemoryError` with one of these phrases is not cured by a larger heap.
const NOT_OF_THE_HEAP: [&str; 5] =
    ["native thread", "Metaspace", "Compressed class space", "exceeds VM limit", "Required array length"];

/// What the log shows of an attempt that ended of this cause, or `None` if it shows nothing for certain.
pub fn diagnose(log: &[String], cause: Cause, exit_code: Option<i64>) -> Option<Diagnosis> {
    if missing_script(log, exit_code).is_some() {
        return Some(Diagnosis { driver: Some(Symptom::MissingScript), ..Diagnosis::default() });
    }
    // Spark throws exceptions while it is being stopped, and those did not cause the stop.
    let may_have_thrown = exit_code.is_none_or(|code| OF_EXCEPTIONS.contains(&code)) && cause == Cause::Exited;
    let exception = exception::find(log).filter(|found| found.is_uncaught && may_have_thrown);
    let mut diagnosis = exception.as_ref().map(of_exception).unwrap_or_default();
    let gave_up = cause == Cause::ExecutorsDeadline || exit_code == Some(TOO_MANY_EXECUTOR_FAILURES);
    let is_consequence =
        gave_up || exception.as_ref().is_some_and(|found| CONSEQUENCES.iter().any(|phrase| found.says(phrase)));
    let is_denied = match &exception {
        Some(found) if !is_consequence => found.trace.iter().any(|line| signs::is_denial(line)),
        _ => log.iter().any(|line| signs::is_denial(line)),
    };
    if is_denied {
        diagnosis.driver = Some(Symptom::Forbidden);
    } else if diagnosis.driver.is_none() && diagnosis.executors.is_none() {
        let is_refusal = |symptom: &Symptom| matches!(symptom, Symptom::Quota | Symptom::Policy | Symptom::Invalid);
        let first_loss = exception.as_ref().filter(|_| !gave_up).map_or(0, |found| first_fatal_loss(log, found));
        let signs = signs::of_executors(log).filter(|sign| !sign.is_loss || sign.index >= first_loss);
        let mut symptoms = signs.filter_map(|sign| sign.symptom);
        diagnosis.executors = match &exception {
            _ if is_consequence => symptoms.find(|symptom| *symptom != Symptom::Forbidden),
            Some(_) => None,
            None => symptoms.find(is_refusal),
        };
    }
    Some(diagnosis).filter(|diagnosis| *diagnosis != Diagnosis::default())
}

/// Where in the log the losses of executors begin that can have led to this exception. Spark got over the earlier ones.
fn first_fatal_loss(log: &[String], exception: &Exception) -> usize {
    let last = |is_it: &dyn Fn(&str) -> bool| log.iter().rposition(|line| is_it(line));
    if exception.says(TASK_LOST) {
        last(&|line| line.contains(TASK_LOST)).unwrap_or(0)
    } else if exception.says(FETCH_FAILED) || last(&|line| line.contains(GAVE_UP)).is_some() {
        last(&|line| line.contains(" Job ") && line.contains(" finished: ")).unwrap_or(0)
    } else {
        log.len()
    }
}

/// The line in which Python says that it cannot open its script. With another exit code, a subprocess said so.
pub(crate) fn missing_script(log: &[String], exit_code: Option<i64>) -> Option<&String> {
    let is_it = |line: &&String| line.contains(": can't open file '") && line.contains("[Errno 2]");
    log.iter().find(is_it).filter(|_| exit_code == Some(NO_SCRIPT))
}

pub(crate) fn is_out_of_heap(class: &str, text: &str) -> bool {
    HEAP_ERRORS.contains(&class) && !NOT_OF_THE_HEAP.iter().any(|phrase| text.contains(phrase))
}

/// A Python worker that the kernel kills has no time to report a fault, as one that crashes may.
pub(crate) fn is_worker_kill(says: impl Fn(&str) -> bool) -> bool {
    says("Python worker exited unexpectedly") && !says("Fatal Python error")
}

fn of_exception(exception: &Exception) -> Diagnosis {
    let class = exception.class();
    // A worker often runs out inside a library, and the job's own frame is then only the driver's call.
    let is_workers = exception.is_of_task && class.is_some_and(is_memory_error);
    let place = exception.place.as_ref().filter(|place| place.is_on_executor || !is_workers);
    let heap = class.is_some_and(|class| is_out_of_heap(class, exception.last_cause)).then_some(Symptom::OutOfHeap);
    let crash = is_worker_kill(|phrase| exception.says(phrase)).then_some(Symptom::WorkerCrash);
    Diagnosis {
        exception: class.map(str::to_owned),
        file: place.map(|place| place.file.to_owned()),
        line: place.map(|place| place.line),
        on_executor: is_workers || place.is_some_and(|place| place.is_on_executor),
        driver: heap.filter(|_| !exception.is_of_task),
        executors: heap.filter(|_| exception.is_of_task).or(crash),
    }
}
