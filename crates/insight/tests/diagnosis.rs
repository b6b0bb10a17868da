//! What the end of a log shows. The files in `logs` are from Spark 4.2.0 on the test node; `node/remembered.rs` can
//! record some of them anew.
#![allow(clippy::unwrap_used)]

use firesteel_insight::log::diagnose;
use firesteel_lifecycle::{CLASS_LIMIT, Cause, Diagnosis, FILE_LIMIT};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn of(log: &str, exit_code: i64) -> Option<Diagnosis> {
    diagnose(&Vec::from_iter(log.lines().map(str::to_owned)), Cause::Exited, Some(exit_code))
}

fn at(exception: &str, file: &str, line: u32, more: Value) -> Value {
    let mut diagnosis = json!({"exception": exception, "file": file, "line": line});
    diagnosis.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    diagnosis
}

#[test]
fn real_failures_are_traced_to_their_class_their_place_and_the_trouble_behind_them() {
    let on_executor = json!({"onExecutor": true});
    for (file, exit_code, wanted) in [
        ("python-error", 1, at("KeyError", "helper.py", 3, json!({}))),
        ("udf-error", 1, at("KeyError", "helper.py", 3, on_executor)),
        ("jvm-exception", 1, at("java.lang.NumberFormatException", "SparkPi.java", 19, json!({}))),
        ("driver-heap", 1, at("java.lang.OutOfMemoryError", "job.py", 21, json!({"driver": "out-of-heap"}))),
        (
            "executor-limit",
            1,
            at("org.apache.spark.SparkException", "job.py", 25, json!({"executors": "out-of-memory"})),
        ),
        ("python-worker", 1, at("java.io.EOFException", "job.py", 29, json!({"executors": "worker-crash"}))),
        ("fatal-in-allocator", 1, json!({"exception": "java.lang.IllegalArgumentException"})),
    ] {
        let log = std::fs::read_to_string(format!("{}/tests/logs/{file}.log", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert_eq!(json!(of(&log, exit_code)), wanted, "{file}");
    }
    assert_eq!(json!(of(include_str!("logs/invalid-executors.log"), 11))["executors"], "invalid");
}

#[test]
fn an_error_that_no_more_memory_would_cure_is_an_exception_like_any_other() {
    let heap = include_str!("logs/driver-heap.log");
    let crash = include_str!("logs/python-worker.log")
        .replace("(crashed)", "(crashed): Fatal Python error: Segmentation fault");
    let others = ["unable to create native thread", "Requested array size exceeds VM limit"];
    let gpu = include_str!("logs/udf-error.log").replace("KeyError", "torch.OutOfMemoryError");
    for log in others.map(|words| heap.replace("Java heap space", words)).into_iter().chain([crash, gpu]) {
        assert!(of(&log, 1).unwrap().blames_exception());
    }
}

#[test]
fn a_lost_executor_is_blamed_only_if_spark_did_not_get_over_it() {
    let lost = "The executor with id 1 exited with exit code 137(SIGKILL, possible container OOM).";
    let (finished, gave_up) =
        ("INFO DAGScheduler: Job 0 finished: save", "Max number of executor failures (3) reached");
    let stopped = "Cannot call methods on a stopped SparkContext.";
    for (before, thrown, is_blamed) in [
        (&[lost][..], stopped, false),
        (&[lost, gave_up], stopped, true),
        (&[lost], "ExecutorLostFailure (executor 2 exited) Reason: Executor heartbeat timed out", false),
        (&[lost, finished], "FetchFailedException: Connection refused", false),
        (&[finished, lost], "FetchFailedException: Connection refused", true),
    ] {
        let log = format!(
            "{}\nException in thread \"main\" org.apache.spark.SparkException: {thrown}\n\tat a.Job.main(Job.scala:7)",
            before.join("\n")
        );
        assert_eq!(of(&log, 1).unwrap().executors.is_some(), is_blamed, "{log}");
    }
}

#[test]
fn a_workers_memory_error_is_of_an_executor_even_if_a_library_raised_it() {
    let log = include_str!("logs/udf-error.log").replace("KeyError", "MemoryError");
    let found = of(&log.replace("/opt/spark/work-dir/", "/usr/lib/python3/site-packages/"), 1);
    assert_eq!(json!(found), json!({"exception": "MemoryError", "onExecutor": true}));
}

#[test]
fn other_shapes_of_trace_are_traced_too() {
    let traceback = "Traceback (most recent call last):\n  File \"/code/job.py\", line 9, in <module>\n    go()";
    let (library, logged) =
        ("  File \"/usr/lib/python3.11/json/decoder.py\", line 355, in raw_decode", "26/01/02 03:04:05 INFO Busy: now");
    let remote = "Traceback (most recent call last):\n  File \"/tmp/a/helper.py\", line 3, in f\nZeroDivisionError: division by zero";
    let task = "Exception in thread \"main\" org.apache.spark.SparkException: Job aborted due to stage failure: a.BException
\tat org.postgresql.Driver.connect(Driver.java:1)\n\tat com.shop.etl.Load$.$anonfun$run$1(Load.scala:12)
Driver stacktrace:\n\tat com.shop.Main$.main(Main.scala:5)\n\tat org.apache.spark.deploy.SparkSubmit.main(SparkSubmit.scala)";
    let with_cause = format!("{task}\nCaused by: a.BException\n\tat com.shop.etl.Parse.row(Parse.scala:40)");
    let heading = "Traceback (most recent call last):";
    let on_executor = || json!({"onExecutor": true});
    for (log, wanted) in [
        (format!("{traceback}\n{logged}\n{library}\njson.Error: no"), at("json.Error", "job.py", 9, json!({}))),
        (
            format!("{traceback}\nValueError: rows of\nAliceError\nCaused by: Bob"),
            at("ValueError", "job.py", 9, json!({})),
        ),
        (
            "  File \"/code/job.py\", line 2\n    def\n       ^\nSyntaxError: invalid".to_owned(),
            at("SyntaxError", "job.py", 2, json!({})),
        ),
        (
            format!(
                "{traceback}\npyspark.errors.PythonException: \n  An exception was thrown from the Python worker.\n{remote}"
            ),
            at("ZeroDivisionError", "helper.py", 3, on_executor()),
        ),
        (
            format!(
                "{traceback}\npy4j.protocol.Py4JJavaError: in z.\n: a.B\n\tat a\nCaused by: a.PythonException: {remote}\n\n\tat a"
            ),
            at("ZeroDivisionError", "helper.py", 3, on_executor()),
        ),
        (task.to_owned(), at("org.apache.spark.SparkException", "Load.scala", 12, on_executor())),
        (with_cause, at("a.BException", "Parse.scala", 40, on_executor())),
        (format!("{traceback}\nA: {heading}\nAlice"), at("A", "job.py", 9, json!({}))),
        (format!("{traceback}\nA: rows\n{heading}\nAlice"), at("A", "job.py", 9, json!({}))),
        (format!("{traceback}\nA: rows\n\tone\nCaused by: Alice"), at("A", "job.py", 9, json!({}))),
        (format!("{traceback}\nsocket.gaierror: no"), at("socket.gaierror", "job.py", 9, json!({}))),
        (format!("{traceback}\nhunter2"), json!({"file": "job.py", "line": 9})),
        (format!("{traceback}\nA\n26/01/02 03:04:05 INFO SparkContext: Starting job: count"), Value::Null),
        (format!("{traceback}\nA\n{logged}\n  + Exception Group {heading}\n  |   File \"a.py\", line 1"), Value::Null),
        // A task that failed and was retried did not end the job.
        (
            format!("26/01/02 03:04:05 WARN TaskSetManager: Lost task: a.PythonException: {remote}\n{logged}"),
            Value::Null,
        ),
    ] {
        assert_eq!(json!(of(&log, 1)), wanted, "{log}");
    }
}

#[test]
fn an_exception_is_not_blamed_for_an_exit_code_that_it_cannot_have_caused() {
    let log = include_str!("logs/python-error.log");
    assert_eq!([1, 3, 11, 137].map(|exit_code| of(log, exit_code).is_some()), [true, false, false, false]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 300, ..Config::default() })]

    #[test]
    fn an_exceptions_text_never_becomes_part_of_a_diagnosis(
        text in "(secret|secretError|Caused by: |: |\n|  |é|\"){0,12}",
        before in "(\\PC{0,9}|\tat |  File \"|\", line |Driver stacktrace:|\n|Caused by: ){0,12}",
    ) {
        for start in ["Traceback (most recent call last):\n  File \"a.py\", line 1\nA: ", "Exception in thread \"main\" A: "] {
            let diagnosis = of(&format!("{before}\n{start}{text}\n"), 1).unwrap();
            prop_assert_eq!(diagnosis.exception.as_deref(), Some("A"));
            prop_assert!(!json!(diagnosis).to_string().contains("secret"));
            let odd = of(&format!("{start}\n{before}{before}"), 1).unwrap_or_default();
            prop_assert!(odd.exception.unwrap_or_default().len() <= CLASS_LIMIT && odd.file.unwrap_or_default().len() <= FILE_LIMIT);
        }
    }
}
