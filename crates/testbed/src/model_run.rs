//! The event log of a run that no Spark has had to make, with the fields that Spark 4.2 was seen to write.

use serde_json::{Value, json};

use crate::merge;

const MIB: u64 = 1 << 20;
/// Executors register this long after the start.
const START_UP_MILLIS: i64 = 5000;

/// Stages run one after another, and each task takes the slot that is free first.
#[derive(Clone)]
pub struct ModelRun {
    pub id: String,
    pub started: i64,
    pub conf: Value,
    pub stages: Vec<ModelStage>,
    /// Each task's sample of its executor, in mebibytes: the heap, the JVM's resident memory and Python's.
    pub peaks: [u64; 3],
    /// Events that come just before the end.
    pub last_events: Vec<Value>,
    pub has_end: bool,
}

#[derive(Clone, Default)]
pub struct ModelStage {
    pub task_millis: Vec<i64>,
    /// This is merged into each task's end.
    pub task: Value,
    /// This is merged into the stage's one RDD.
    pub rdd: Value,
}

struct Placed {
    executor: usize,
    launched: i64,
    finished: i64,
}

impl ModelStage {
    pub fn of(tasks: usize, seconds: i64) -> Self {
        Self { task_millis: vec![1000 * seconds; tasks], task: json!({}), rdd: json!({}) }
    }

    pub fn with_metrics(self, metrics: Value) -> Self {
        Self { task: json!({"Task Metrics": metrics}), ..self }
    }
}

impl ModelRun {
    /// A JVM job on Kubernetes, whose memory is sampled each second.
    pub fn new(executors: usize, cores: usize, heap: &str, stages: Vec<ModelStage>) -> Self {
        let conf = json!({
            "spark.master": "k8s://https://kubernetes.default.svc",
            "spark.kubernetes.namespace": "team",
            "spark.kubernetes.driver.pod.name": "job-driver",
            "spark.executor.instances": executors.to_string(),
            "spark.executor.cores": cores.to_string(),
            "spark.executor.memory": heap,
            "spark.executor.metrics.pollingInterval": "1s",
        });
        let started = jiff::Timestamp::now().as_millisecond();
        Self { id: "spark-1".to_owned(), started, conf, stages, peaks: [0; 3], last_events: Vec::new(), has_end: true }
    }

    pub fn with_conf(mut self, more: Value) -> Self {
        merge(&mut self.conf, more);
        self
    }

    pub fn peaking_at(self, peaks: [u64; 3]) -> Self {
        Self { peaks, ..self }
    }

    /// Makes it the run of this driver pod.
    pub fn of_driver(self, pod: &Value) -> Self {
        let (metadata, id) = (&pod["metadata"], &pod["metadata"]["labels"]["spark-app-selector"]);
        let names = json!({"spark.kubernetes.namespace": metadata["namespace"], "spark.kubernetes.driver.pod.name": metadata["name"]});
        Self { id: id.as_str().unwrap().to_owned(), ..self.with_conf(names) }
    }

    fn count(&self, key: &str) -> usize {
        self.conf[format!("spark.executor.{key}")].as_str().unwrap().parse().unwrap()
    }

    fn place(&self) -> Vec<Vec<Placed>> {
        let (executors, mut now) = (self.count("instances"), self.started + START_UP_MILLIS);
        let place_stage = |stage: &ModelStage| {
            let mut free = vec![now; executors * self.count("cores")];
            let placed = Vec::from_iter(stage.task_millis.iter().map(|length| {
                let (slot, launched) = free.iter().copied().enumerate().min_by_key(|(_, at)| *at).unwrap();
                free[slot] = launched + length;
                Placed { executor: slot % executors, launched, finished: launched + length }
            }));
            now = free.into_iter().max().unwrap();
            placed
        };
        self.stages.iter().map(place_stage).collect()
    }

    /// How long the run takes, and the most tasks that one executor runs at once in each stage.
    pub fn outcome(&self) -> (i64, Vec<usize>) {
        let stages = self.place();
        let crowding = |tasks: &Vec<Placed>| {
            let beside = |one: &Placed| {
                tasks
                    .iter()
                    .filter(|it| it.executor == one.executor && (it.launched..it.finished).contains(&one.launched))
                    .count()
            };
            tasks.iter().map(beside).max().unwrap_or(0)
        };
        (
            stages.iter().flatten().map(|task| task.finished).max().unwrap() - self.started,
            stages.iter().map(crowding).collect(),
        )
    }

    pub fn log(&self) -> String {
        let mut log = String::new();
        let mut write = |name: &str, fields: Value| {
            let name = if name.contains('.') { name.to_owned() } else { format!("SparkListener{name}") };
            log += &format!("{{\"Event\":{},{}\n", json!(name), &fields.to_string()[1..]);
        };
        let mut now = self.started + START_UP_MILLIS;
        write("LogStart", json!({"Spark Version": "4.2.0"}));
        write("EnvironmentUpdate", json!({"Spark Properties": self.conf}));
        write("ApplicationStart", json!({"App Name": "job", "App ID": self.id, "Timestamp": self.started}));
        for executor in 0..self.count("instances") {
            let info = json!({"Total Cores": self.count("cores"), "Resource Profile Id": 0});
            write(
                "ExecutorAdded",
                json!({"Timestamp": now, "Executor ID": executor.to_string(), "Executor Info": info}),
            );
        }
        let (mut task_id, [heap, jvm, python]) = (0, self.peaks.map(|mib| mib * MIB));
        for (id, (stage, tasks)) in self.stages.iter().zip(self.place()).enumerate() {
            let mut rdd = json!({"Name": "MapPartitionsRDD", "Barrier": false, "Storage Level": {"Use Memory": false, "Use Disk": false}});
            merge(&mut rdd, stage.rdd.clone());
            let mut info = json!({
                "Stage ID": id, "Stage Attempt ID": 0, "Stage Name": format!("save at Load.scala:{}", 10 + id),
                "Number of Tasks": tasks.len(), "RDD Info": [rdd], "Submission Time": now,
            });
            write("StageSubmitted", json!({"Stage Info": info}));
            for Placed { executor, launched, finished } in tasks {
                let mut task = json!({"Task ID": task_id, "Executor ID": executor.to_string(), "Launch Time": launched, "Finish Time": 0});
                write("TaskStart", json!({"Stage ID": id, "Stage Attempt ID": 0, "Task Info": task}));
                (task["Finish Time"], task_id, now) = (finished.into(), task_id + 1, now.max(finished));
                let mut end = json!({
                    "Stage ID": id, "Stage Attempt ID": 0, "Task End Reason": {"Reason": "Success"}, "Task Info": task,
                    "Task Executor Metrics": {"JVMHeapMemory": heap, "ProcessTreeJVMRSSMemory": jvm, "ProcessTreePythonRSSMemory": python},
                    "Task Metrics": {"Executor Run Time": finished - launched},
                });
                merge(&mut end, stage.task.clone());
                write("TaskEnd", end);
            }
            info["Completion Time"] = now.into();
            write("StageCompleted", json!({"Stage Info": info}));
        }
        for mut event in self.last_events.clone() {
            let name = event.as_object_mut().unwrap().remove("Event").unwrap();
            event["Timestamp"] = now.into();
            write(name.as_str().unwrap(), event);
        }
        if self.has_end {
            write("ApplicationEnd", json!({"Timestamp": now}));
        }
        log
    }
}
