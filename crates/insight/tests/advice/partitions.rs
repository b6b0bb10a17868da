//! More partitions, and fewer.

use firesteel_testbed::{ModelRun, ModelStage};
use serde_json::{Value, json};

use crate::{edits, sizing};

const KEY: &str = "spark.sql.shuffle.partitions";
const MIB: u64 = 1 << 20;

fn shuffling(tasks: usize, millis: i64, metrics: &Value, stages: usize) -> ModelRun {
    let stage =
        ModelStage { task_millis: vec![millis; tasks], rdd: json!({"Name": "ShuffledRowRDD"}), ..ModelStage::of(0, 0) };
    ModelRun::new(2, 2, "4g", vec![stage.with_metrics(metrics.clone()); stages])
}

#[test]
fn a_stage_that_spills_evenly_gets_more_if_the_setting_is_what_sizes_it() {
    let read = json!({"Remote Bytes Read": 400 * MIB});
    let spilling = json!({"Peak Execution Memory": 1000 * MIB, "Memory Bytes Spilled": 2000 * MIB, "Disk Bytes Spilled": 300 * MIB, "Shuffle Read Metrics": read});
    let run = shuffling(200, 60_000, &spilling, 1);
    assert_eq!(edits(&[&run]), json!({KEY: "800"}));
    let short = sizing(&[&shuffling(200, 6000, &spilling, 1)]);
    assert!(short.advice[0].saving.core_hours <= short.shown.reserved.core_hours / 2.0, "{}", json!(short));
    assert_eq!(edits(&[&shuffling(64, 60_000, &spilling, 1)]), json!({}));
    let stream = json!({"Event": "org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent"});
    assert_eq!(edits(&[&ModelRun { last_events: vec![stream], ..run }]), json!({}));
}

#[test]
fn tiny_tasks_are_merged_unless_spark_does_that_itself() {
    let tiny =
        shuffling(200, 30, &json!({"Executor Run Time": 5, "Shuffle Read Metrics": {"Local Bytes Read": 1000}}), 3);
    assert_eq!(edits(&[&tiny]), json!({}));
    assert_eq!(edits(&[&tiny.with_conf(json!({"spark.sql.adaptive.enabled": "false"}))]), json!({KEY: "8"}));
}
