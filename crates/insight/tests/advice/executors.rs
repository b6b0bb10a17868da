//! Fewer executors and fewer cores.

use firesteel_insight::{Edit, Editor, Kind, ManifestForm};
use firesteel_testbed::{ModelRun, ModelStage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{assert_no_advice, edits, sizing, weigh};

/// Four tasks of ten minutes, on eighty slots.
fn oversized() -> ModelRun {
    ModelRun::new(20, 4, "4g", vec![ModelStage::of(4, 600)])
}

#[test]
fn idle_slots_go_and_no_executor_gets_more_tasks_at_once() {
    let sizing = sizing(&[&oversized()]);
    assert_eq!(Edit::patch(&sizing.edits()), json!({"spark.executor.instances": "4", "spark.executor.cores": "1"}));
    let saved = sizing.advice.iter().map(|advice| (advice.saving.core_hours * 6.0).round());
    assert_eq!(Vec::from_iter(saved), [64.0, 12.0]);
    assert!((sizing.advice[0].saving.gib_hours - 16.0 * 4505.0 / 1024.0 / 6.0).abs() < 1e-9);
    let requested = oversized().with_conf(json!({"spark.kubernetes.executor.request.cores": "3600m"}));
    assert_eq!(edits(&[&requested])["spark.kubernetes.executor.request.cores"], "900m");
}

#[test]
fn a_well_sized_job_gets_neither_advice_nor_notes() {
    let run = ModelRun::new(10, 4, "8g", vec![ModelStage::of(400, 30), ModelStage::of(200, 20), ModelStage::of(1, 20)]);
    let sizing = sizing(&[&run.peaking_at([6000, 7000, 0])]);
    assert_eq!(json!([json!(sizing.advice), json!(sizing.notes)]), json!([[], []]));
}

#[test]
fn the_busiest_of_the_runs_decides() {
    let month_end = ModelRun::new(20, 4, "4g", vec![ModelStage::of(12, 600)]);
    assert_eq!(edits(&[&oversized(), &month_end])["spark.executor.instances"], "12");
    assert_eq!(edits(&[&oversized(), &ModelRun::new(20, 4, "4g", vec![ModelStage::of(800, 60)])]), json!({}));
}

#[test]
fn executors_stay_if_the_job_needs_what_they_hold() {
    let stage = ModelStage::of(4, 600);
    for stage in [
        ModelStage { rdd: json!({"Storage Level": {"Use Memory": true}}), ..stage.clone() },
        stage.clone().with_metrics(json!({"Memory Bytes Spilled": 1, "Disk Bytes Spilled": 1})),
        stage.clone().with_metrics(json!({"Shuffle Write Metrics": {"Shuffle Bytes Written": 200_u64 << 30}})),
    ] {
        assert_eq!(edits(&[&ModelRun { stages: vec![stage], ..oversized() }]), json!({"spark.executor.cores": "1"}));
    }
    let barrier = ModelRun { stages: vec![ModelStage { rdd: json!({"Barrier": true}), ..stage }], ..oversized() };
    let gpus = oversized().with_conf(json!({"spark.executor.resource.gpu.amount": "1"}));
    [barrier, gpus].iter().for_each(|run| assert_no_advice(run, "barrier stages or GPUs"));

    let shuffling =
        ModelStage::of(4, 600).with_metrics(json!({"Shuffle Write Metrics": {"Shuffle Bytes Written": 4_u64 << 30}}));
    let shuffling = ModelRun::new(20, 1, "4g", vec![shuffling]);
    let limit = "spark.kubernetes.executor.volumes.emptyDir.spark-local-dir-1.options.sizeLimit";
    assert_eq!(edits(&[&shuffling])["spark.executor.instances"], "4");
    assert_eq!(edits(&[&shuffling.clone().with_conf(json!({limit: "4Gi"}))])["spark.executor.instances"], "8");
    let spec = json!({"volumes": [{"emptyDir": {"sizeLimit": "1Gi"}}]});
    assert!(weigh(&[&shuffling], Editor { form: ManifestForm::Flags, spec: &spec }).advice.is_empty());
    assert_no_advice(&shuffling.with_conf(json!({"spark.kubernetes.local.dirs.tmpfs": "true"})), "its files in memory");
}

#[test]
fn partitions_that_follow_the_slots_go_onto_fewer_executors_only_if_those_have_room() {
    let run = ModelRun::new(20, 1, "4g", vec![ModelStage::of(20, 4), ModelStage::of(2, 600)]);
    assert_no_advice(&run, "no sample shows room");
    assert_no_advice(&run.clone().peaking_at([3600, 3900, 0]), "no sample shows room");
    assert_eq!(edits(&[&run.peaking_at([600, 850, 0])])["spark.executor.instances"], "5");
}

#[test]
fn dynamic_allocation_only_has_its_floor_lowered() {
    let dynamic = |floor: &str| {
        oversized().with_conf(
            json!({"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.minExecutors": floor}),
        )
    };
    assert_eq!(edits(&[&dynamic("20")]), json!({"spark.dynamicAllocation.minExecutors": "1"}));
    assert_no_advice(&dynamic("0"), "already gives back");
    assert_no_advice(&ModelRun { stages: vec![ModelStage::of(4, 42)], ..dynamic("20") }, "already gives back");
}

#[test]
fn a_run_that_does_not_show_all_that_the_job_needs_cuts_nothing() {
    assert_no_advice(&ModelRun { has_end: false, ..oversized() }, "goes on or was cut short");
    let failed = json!({"Event": "JobEnd", "Job Result": {"Result": "JobFailed"}});
    assert_no_advice(&ModelRun { last_events: vec![failed], ..oversized() }, "did not succeed");
    assert_no_advice(&ModelRun::new(20, 4, "4g", vec![ModelStage::of(4, 2)]), "ran for 8.0s in all");
    let other = json!({"Event": "ExecutorAdded", "Executor ID": "99", "Executor Info": {"Total Cores": 8, "Resource Profile Id": 1}});
    assert_no_advice(&ModelRun { last_events: vec![other], ..oversized() }, "several resource profiles");
    let stream = json!({"Event": "org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent"});
    let batch = json!({"Event": "StageSubmitted", "Stage Info": {"Stage ID": 9}, "Properties": {"spark.streaming.internal.batchTime": "1"}});
    for event in [stream, batch] {
        assert_no_advice(&ModelRun { last_events: vec![event], ..oversized() }, "it is a stream");
    }
    let dropped = ModelStage { task: json!({"Stage ID": 77}), ..ModelStage::of(4, 600) };
    assert_no_advice(&ModelRun { stages: vec![dropped], ..oversized() }, "lacks events");
}

#[test]
fn each_edit_is_in_the_field_that_the_manifest_has_or_would_have() {
    let patch = |kind, spec: Value| {
        Edit::patch(&weigh(&[&oversized()], Editor { form: ManifestForm::Of(kind), spec: &spec }).edits())
    };
    let (fields, conf) =
        (json!({"instances": 4, "cores": 1}), json!({"spark.executor.instances": "4", "spark.executor.cores": "1"}));
    assert_eq!(patch(Kind::KubeflowApplication, json!({})), json!({"spec": {"executor": fields}}));
    assert_eq!(patch(Kind::Schedule, json!({})), json!({"spec": {"template": {"executor": fields}}}));
    let in_conf = json!({"sparkConf": {"spark.executor.instances": "20", "spark.executor.cores": "4", "spark.executor.memory": "4096m"}});
    assert_eq!(patch(Kind::KubeflowApplication, in_conf), json!({"spec": {"sparkConf": conf}}));
    let waits = json!({"applicationTolerations": {"instanceConfig": {"initExecutors": 10, "minExecutors": 2}}});
    let fewer = json!({"instanceConfig": {"initExecutors": 4}});
    assert_eq!(
        patch(Kind::ApacheApplication, waits),
        json!({"spec": {"sparkConf": conf, "applicationTolerations": fewer}})
    );
    assert_eq!(patch(Kind::KubeflowApplication, json!({"executor": {"instances": 2}})), json!({}));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(150) })]

    #[test]
    fn a_job_that_is_sized_as_advised_takes_at_most_a_tenth_longer_and_crowds_no_executor(
        (executors, cores) in (1..24_usize, 1..6_usize),
        stages in prop::collection::vec((prop::collection::vec(100..30_000_i64, 1..40), 1..20_i64), 1..5),
    ) {
        let stages = stages.into_iter().map(|(mut task_millis, skew)| {
            task_millis[0] *= skew;
            task_millis.reverse();
            ModelStage { task_millis, ..ModelStage::of(0, 0) }
        });
        let run = ModelRun::new(executors, cores, "4g", stages.collect());
        let ((before, crowding), (after, new_crowding)) = (run.outcome(), run.clone().with_conf(edits(&[&run])).outcome());
        prop_assert!(after as f64 <= 1.1 * before as f64, "{before} ms became {after} ms");
        prop_assert!(new_crowding.iter().zip(&crowding).all(|(new, old)| new <= old), "{crowding:?} became {new_crowding:?}");
    }
}
