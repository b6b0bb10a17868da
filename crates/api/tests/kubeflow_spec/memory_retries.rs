//! How far a retry's memory is raised, and what is built with it.

use firesteel_api::kubeflow::APPLICATION;
use firesteel_api::kueue::Admission;
use firesteel_api::profile::Profiles;
use firesteel_api::{Context, JobObject, Launch, LaunchSettings, Review};
use firesteel_lifecycle::MemorySetting::{self, *};
use firesteel_lifecycle::{Entry, Job, LostExecutor, Record, State};
use firesteel_objects::Findings;
use firesteel_testbed::merge;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{read, with_basics};

struct Failed(JobObject, LaunchSettings);

/// A job whose attempt has failed. Its executors and its driver have a heap of 4g, unless `more` says otherwise.
fn failed(more: Value, mut profile: Value) -> Failed {
    let mut job =
        json!({"spec": with_basics(json!({"driver": {"memory": "4g"}, "executor": {"memory": "4g", "instances": 3}}))});
    merge(&mut job, more);
    merge(&mut profile, json!({"name": "team", "namespaces": ["*"]}));
    let profiles = Profiles::parse(json!({"profiles": [profile]}).to_string().as_bytes()).unwrap();
    let settings = LaunchSettings::default().under(profiles.select("default", None).unwrap().unwrap());
    let mut failed = Failed(read(&APPLICATION, &settings, job), settings);
    let Job::Application(job) = &mut failed.0.job else { panic!() };
    job.record = Some(Record::starting_at(Entry::new(0, State::Failed, Timestamp::UNIX_EPOCH, "")));
    failed
}

fn with_ceiling(ceiling: &str) -> Value {
    json!({"metadata": {"annotations": {"firesteel.dev/max-memory": ceiling}}})
}

impl Failed {
    fn context(&self) -> Context<'_> {
        Context { api: &APPLICATION, object: &self.0, admission: Admission::NotNeeded, settings: &self.1 }
    }

    fn record(&mut self) -> &mut Record {
        let Job::Application(job) = &mut self.0.job else { panic!() };
        job.record.as_mut().unwrap()
    }

    /// The sizes of the next attempt, and what limited them.
    fn verdict(&self, ran_out: MemorySetting) -> (Value, Value) {
        let mut verdict = json!(self.context().more_memory(ran_out));
        verdict["next"].as_object_mut().map(|next| next.remove("retries").unwrap());
        (verdict["next"].take(), verdict["ceiling"].take())
    }

    fn retry(&mut self, ran_out: MemorySetting) -> Launch {
        self.record().attempt.memory = self.context().more_memory(ran_out).next.unwrap();
        self.context().launch(1, &mut Findings::default()).unwrap()
    }
}

fn resources(launch: &Launch) -> [&Value; 2] {
    ["requests", "limits"].map(|kind| &launch.driver["spec"]["containers"][0]["resources"][kind]["memory"])
}

#[test]
fn each_setting_grows_by_half_of_what_it_was_however_that_was_given() {
    let python = json!({"spec": {"type": "Python", "mainApplicationFile": "a.py", "sparkConf": {"spark.executor.pyspark.memory": "1g"}}});
    let local = json!({"spec": {"sparkConf": {"spark.kubernetes.driver.master": "local[2]"}}});
    for (more, ran_out, next) in [
        (json!({}), DriverHeap, json!({"driverHeapMib": 6144})),
        (json!({}), ExecutorOverhead, json!({"executorOverheadMib": 614})),
        (json!({}), ExecutorPython, Value::Null),
        (python.clone(), ExecutorOverhead, json!({"executorOverheadMib": 2457})),
        (python, ExecutorPython, json!({"executorPythonMib": 1536})),
        (local, ExecutorHeap, json!({"driverHeapMib": 6144})),
    ] {
        assert_eq!(failed(more, json!({})).verdict(ran_out), (next, Value::Null));
    }
    let mut job = failed(json!({}), json!({}));
    assert_eq!(resources(&job.retry(DriverHeap)), ["6758Mi"; 2]);
    assert_eq!(resources(&job.retry(DriverOverhead)), ["7065Mi"; 2]);
    assert_eq!(resources(&job.retry(DriverHeap)), ["10137Mi"; 2]);
}

#[test]
fn the_last_step_goes_up_to_the_ceiling_and_none_is_taken_that_is_too_small_to_matter() {
    let of_heap = |mib: u32, ceiling: &str| (json!({"executorHeapMib": mib}), json!(ceiling));
    assert_eq!(failed(with_ceiling("5500m"), json!({})).verdict(ExecutorHeap), of_heap(5000, "max-memory"));
    assert_eq!(failed(with_ceiling("4600m"), json!({})).verdict(ExecutorHeap), (Value::Null, json!("max-memory")));
    assert_eq!(failed(with_ceiling("lots"), json!({})).verdict(ExecutorHeap).0, Value::Null);
    for maxima in [json!({"pod": {"memory": "5500Mi"}}), json!({"job": {"memory": "21005Mi"}})] {
        let mut job = failed(with_ceiling("64g"), json!({"maxima": maxima}));
        assert_eq!(job.verdict(ExecutorHeap), of_heap(5000, "maximum"));
        job.retry(ExecutorHeap);
        assert_eq!(job.verdict(ExecutorHeap), (Value::Null, json!("maximum")));
    }
    let (job, mut review) = (failed(with_ceiling("4g"), json!({})), Review::default());
    job.context().review(&mut review, &mut Findings::default()).unwrap();
    assert!(
        review.advice.iter().any(|it| it.message.starts_with("leaves no room for a retry, since the driver has 4505m"))
    );
}

#[test]
fn nothing_is_raised_that_is_enforced_reserved_by_another_or_not_what_it_seems() {
    let enforced = json!({"enforced": {"sparkConf": {"spark.executor.memoryOverheadFactor": "0.2"}}});
    assert_eq!(failed(json!({}), enforced.clone()).verdict(ExecutorOverhead), (Value::Null, json!("enforced")));
    assert_eq!(failed(json!({}), enforced).verdict(ExecutorHeap).0, json!({"executorHeapMib": 6144}));
    let admitted = json!({
        "metadata": {"labels": {"kueue.x-k8s.io/queue-name": "team"}},
        "spec": {"driver": {"labels": {"kueue.x-k8s.io/podset": "driver"}}},
    });
    assert_eq!(failed(admitted, json!({})).verdict(DriverHeap), (Value::Null, json!("kueue")));
    let mut job = failed(json!({}), json!({}));
    job.record().current.executor =
        Some(Box::new(LostExecutor { memory_limit_mib: Some(9011), ..LostExecutor::default() }));
    assert_eq!(job.verdict(ExecutorOverhead), (Value::Null, json!("unseen")));
    job.record().current.executor.as_mut().unwrap().memory_limit_mib = Some(4505);
    job.retry(ExecutorHeap);
    assert_eq!(job.verdict(ExecutorHeap), (Value::Null, json!("unseen")), "the job's code undoes each raise");
}

#[test]
fn a_raise_outranks_a_profiles_default_and_gives_way_to_a_ceiling_that_was_lowered() {
    let default = json!({"defaults": {"sparkConf": {"spark.driver.memoryOverhead": "2g"}}});
    let mut job = failed(json!({"spec": {"memoryOverheadFactor": "0.25"}}), default);
    assert_eq!(resources(&job.retry(DriverOverhead)), ["5632Mi"; 2]);

    let raised = failed(json!({}), json!({})).context().more_memory(DriverHeap).next.unwrap();
    let maximum = json!({"maxima": {"pod": {"memory": "5500Mi"}}});
    for mut job in [failed(with_ceiling("5500m"), json!({})), failed(json!({}), maximum)] {
        job.record().attempt.memory = raised;
        let findings = &mut Findings::default();
        assert_eq!(resources(&job.context().launch(1, findings).unwrap()), ["4505Mi"; 2]);
        assert!(findings.iter().any(|it| it.message.contains("(spark.driver.memory 6144m) are now over")));
        assert_eq!(resources(&job.retry(DriverHeap)), ["5500Mi"; 2]);
    }
}

#[test]
fn a_memory_limit_and_a_gang_move_with_the_raised_size() {
    let limited = json!({"spec": {"driver": {"memoryLimit": "5g"}}});
    assert_eq!(resources(&failed(limited.clone(), json!({})).retry(DriverHeap)), ["6758Mi", "7373Mi"]);
    assert_eq!(resources(&failed(limited, json!({})).retry(DriverOverhead)), ["4710Mi", "5633Mi"]);
    let sizes = failed(
        json!({"metadata": {"annotations": {"firesteel.dev/max-memory": "5g"}}, "spec": {"driver": {"memoryLimit": "5g"}}}),
        json!({}),
    );
    let denied = json!({"retries": 1, "driverHeapMib": 6144, "driverLimitMib": 7373});
    assert_eq!(json!(sizes.context().more_memory(DriverHeap).denied), denied);

    let options = |given| json!({"batchScheduler": "volcano", "batchSchedulerOptions": {"resources": given}});
    let step = json!({"sparkConf": {
        "spark.kubernetes.driver.pod.featureSteps": "org.apache.spark.deploy.k8s.features.VolcanoFeatureStep",
        "spark.kubernetes.scheduler.volcano.podGroupTemplateJson": r#"{"spec": {"minResources": {"memory": "9010Mi"}}}"#,
    }});
    // The job grows from 18020Mi to 24779Mi.
    for (spec, wanted) in [
        (options(Value::Null), "24779Mi"),
        (options(json!({"memory": "18Gi", "cpu": "9"})), "24779Mi"),
        (options(json!({"memory": "9010Mi"})), "12390Mi"),
        (options(json!({"memory": "30Gi"})), "30Gi"),
        (step, "12390Mi"),
    ] {
        let launch = failed(json!({"spec": spec}), json!({})).retry(ExecutorHeap);
        let group = launch.companions.iter().find(|it| it.resource.kind == "PodGroup").unwrap();
        assert_eq!(group.object["spec"]["minResources"]["memory"], wanted);
    }
    let groups = |mib: &str| {
        json!([{"name": "d", "minResource": {"memory": "4505Mi"}}, {"name": "e", "minResource": {"memory": mib}}])
            .to_string()
    };
    let conf = json!({
        "spark.kubernetes.driver.annotation.yunikorn.apache.org/task-groups": groups("4505Mi"),
        "spark.kubernetes.driver.annotation.yunikorn.apache.org/task-group-name": "d",
        "spark.kubernetes.executor.annotation.yunikorn.apache.org/task-group-name": "e",
    });
    let launch = failed(json!({"spec": {"sparkConf": conf}}), json!({})).retry(ExecutorHeap);
    assert_eq!(launch.driver["metadata"]["annotations"]["yunikorn.apache.org/task-groups"], groups("6758Mi"));
}
