//! Less memory, and more.

use firesteel_testbed::{ModelRun, ModelStage};
use serde_json::{Value, json};

use crate::{assert_no_advice, edits, sizing};

const MIB: u64 = 1 << 20;

/// Its slots are always busy, so only its memory can be wrong.
fn roomy(peaks: [u64; 3]) -> ModelRun {
    ModelRun::new(2, 2, "16g", vec![ModelStage::of(12, 60)]).peaking_at(peaks)
}

fn python(run: ModelRun) -> ModelRun {
    run.with_conf(json!({"spark.kubernetes.resource.type": "python"}))
}

fn with_last_task(run: ModelRun, task: Value) -> ModelRun {
    ModelRun { stages: [run.stages.clone(), vec![ModelStage { task, ..ModelStage::of(1, 1) }]].concat(), ..run }
}

#[test]
fn a_heap_shrinks_to_fit_its_peak_and_an_overhead_only_as_far_as_it_was_measured() {
    let sizes = |heap, overhead: Option<&str>| {
        let overhead = overhead.map(|size| ("spark.executor.memoryOverhead", size));
        Value::from_iter([("spark.executor.memory", heap)].into_iter().chain(overhead))
    };
    assert_eq!(edits(&[&roomy([2400, 2650, 0])]), sizes("4g", None));
    assert_eq!(edits(&[&python(roomy([2400, 2700, 2900]))]), sizes("4g", Some("4g")));
    assert_eq!(edits(&[&python(roomy([2400, 2700, 100]))]), sizes("4g", Some("512m")));
    assert_eq!(edits(&[&roomy([2400, 2650, 0]), &roomy([4800, 5000, 0])]), sizes("8g", None));
    let month_end = ModelRun { stages: vec![ModelStage::of(12, 600)], ..roomy([0; 3]) };
    assert_eq!(edits(&[&roomy([2400, 2650, 0]), &month_end]), json!({}));
    assert_eq!(edits(&[&roomy([2400, 2650, 0]), &roomy([0; 3])]), sizes("4g", None));
    let holding = ModelStage::of(12, 60).with_metrics(json!({"Peak Execution Memory": 1800 * MIB}));
    assert_eq!(edits(&[&ModelRun { stages: vec![holding], ..roomy([2400, 2650, 0]) }]), sizes("7936m", None));
    let calm = ModelRun { stages: vec![ModelStage::of(120, 6)], ..roomy([2400, 2650, 0]) };
    let with_stage = |peaks: Value| edits(&[&with_last_task(calm.clone(), json!({"Task Executor Metrics": peaks}))]);
    assert_eq!(with_stage(json!({"DirectPoolMemory": 6000 * MIB}))["spark.executor.memory"], "7680m");
    let native = json!({"JVMHeapMemory": 300 * MIB, "ProcessTreeJVMRSSMemory": 2600 * MIB});
    assert_eq!(with_stage(native), sizes("4g", Some("3g")));
}

#[test]
fn what_was_not_sampled_is_unknown_and_the_settings_that_would_sample_it_are_named() {
    let unsampled = sizing(&[&roomy([0; 3])]);
    assert_eq!(json!(unsampled)["executor"]["peakHeapMib"], Value::Null);
    assert_no_advice(&roomy([0; 3]), "spark.executor.metrics.pollingInterval=1s");
    assert_no_advice(&roomy([2400, 0, 0]), "and not its processes");
    let missed = ModelStage { task: json!({"Task Executor Metrics": {"JVMHeapMemory": 0}}), ..ModelStage::of(4, 5) };
    assert_no_advice(&ModelRun { stages: vec![ModelStage::of(12, 60), missed], ..roomy([2400, 0, 0]) }, "too seldom");
    let brief = ModelRun { stages: vec![ModelStage::of(8, 12)], ..roomy([2400, 0, 0]) };
    assert_no_advice(&brief.with_conf(json!({"spark.executor.metrics.pollingInterval": null})), "too seldom");
}

#[test]
fn less_memory_is_never_advised_for_a_job_that_spilled_or_may_have_run_out_in_any_run() {
    let (calm, failed) = (
        roomy([2400, 2650, 0]),
        |class: &str, words: &str| json!({"Task End Reason": {"Reason": "ExceptionFailure", "Class Name": class, "Description": words}}),
    );
    let lost = |reason: &str| json!({"Event": "ExecutorRemoved", "Executor ID": "1", "Removed Reason": reason});
    let mut troubled = Vec::from([
        json!({"Task Metrics": {"Memory Bytes Spilled": 1}}),
        failed("java.lang.OutOfMemoryError", "Java heap space"),
        failed("java.lang.OutOfMemoryError", "unable to create native thread"),
        failed("org.apache.spark.SparkException", "Python worker exited unexpectedly (crashed)"),
        failed("org.apache.spark.api.python.PythonException", "Traceback\nMemoryError"),
        json!({"Task End Reason": {"Reason": "ExecutorLostFailure", "Loss Reason": "termination reason: OOMKilled"}}),
        json!({"Task End Reason": {"Reason": "ExceptionFailure", "Full Stack Trace": "Caused by: a.SparkOutOfMemoryError"}}),
        json!({"Task End Reason": {"Reason": "FetchFailed", "Message": "io.netty.util.internal.OutOfDirectMemoryError"}}),
    ].map(|task| with_last_task(ModelRun { stages: vec![ModelStage::of(120, 6)], ..calm.clone() }, task)));
    for reason in
        ["exited with exit code 137(SIGKILL, possible container OOM)", "Executor heartbeat timed out after 1 ms"]
    {
        troubled.push(ModelRun { last_events: vec![lost(reason)], ..calm.clone() });
    }
    let job_end = |result: Value| json!({"Event": "JobEnd", "Job Result": result});
    let caught = job_end(json!({"Result": "JobFailed", "Exception": {"Message": "java.lang.OutOfMemoryError"}}));
    for last_events in
        [vec![caught, job_end(json!({"Result": "JobSucceeded"}))], vec![job_end(json!({"Result": "JobFailed"}))]]
    {
        troubled.push(ModelRun { last_events, ..calm.clone() });
    }
    troubled.push(ModelRun { has_end: false, ..calm.clone() });
    for run in &troubled {
        let sizing = sizing(&[&calm, run]);
        assert!(
            sizing.advice.is_empty() && sizing.notes[0].text.starts_with("Less memory is not advised"),
            "{}",
            json!(sizing)
        );
    }
    let idle = ModelRun { last_events: vec![lost("Executor killed by driver.")], ..calm.clone() };
    assert_eq!(edits(&[&calm, &idle]), json!({"spark.executor.memory": "4g"}));

    let more = |at: usize| edits(&[&troubled[at]]);
    assert_eq!([more(1), more(2)], [json!({"spark.executor.memory": "24g"}), json!({})]);
    assert_eq!([more(3), more(5)], [0, 1].map(|_| json!({"spark.executor.memoryOverhead": "2457m"})));
    assert!(sizing(&[&troubled[1]]).advice[0].saving.gib_hours < 0.0);
}

#[test]
fn a_heap_stays_where_the_peak_does_not_tell_the_whole_story() {
    let calm = roomy([2400, 2650, 0]);
    let collecting = vec![ModelStage::of(12, 60).with_metrics(json!({"JVM GC Time": 15_000}))];
    for run in [
        calm.clone().with_conf(json!({"spark.executor.extraJavaOptions": "-Xmn6g"})),
        calm.clone().with_conf(json!({"spark.kubernetes.local.dirs.tmpfs": "true"})),
        ModelRun { stages: collecting.clone(), ..calm },
    ] {
        assert_eq!(edits(&[&run])["spark.executor.memory"], Value::Null);
    }
    assert_eq!(
        edits(&[&ModelRun { stages: collecting, ..roomy([15_000, 0, 0]) }]),
        json!({"spark.executor.memory": "24g"})
    );
    assert_no_advice(&roomy([16_000, 17_900, 0]), "reached 17900 of its 18022 MiB");
}

#[test]
fn the_drivers_heap_is_judged_by_its_heartbeats_and_by_what_it_collects() {
    let beat = json!({"Executor Metrics": {"JVMHeapMemory": 900 * MIB, "ProcessTreeJVMRSSMemory": 1150 * MIB}});
    let beat = json!({"Event": "ExecutorMetricsUpdate", "Executor ID": "driver", "Executor Metrics Updated": [beat]});
    let run = roomy([12_000, 13_000, 0]).with_conf(json!({"spark.driver.memory": "8g"}));
    assert_no_advice(&run, "spark.eventLog.logStageExecutorMetrics=true");
    let run = ModelRun { last_events: vec![beat; 10], ..run };
    assert_eq!(edits(&[&run]), json!({"spark.driver.memory": "1920m"}));
    let collecting = vec![ModelStage::of(12, 60).with_metrics(json!({"Result Size": 60 * MIB}))];
    let to_pandas = python(ModelRun { stages: collecting.clone(), ..run.clone() });
    let to_pandas = to_pandas.with_conf(json!({"spark.driver.memoryOverhead": "6g"}));
    assert_eq!(edits(&[&to_pandas])["spark.driver.memoryOverhead"], Value::Null);
    assert_eq!(edits(&[&ModelRun { stages: collecting, ..run }])["spark.driver.memory"], Value::Null);
}
