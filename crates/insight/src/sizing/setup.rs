//! How a run was sized, by the settings in its log.

use std::collections::BTreeMap;
use std::time::Duration;

use firesteel_objects::{Findings, quantity};
use firesteel_spark::conf::Reader;
use firesteel_spark::driver::Language;
use firesteel_spark::{Conf, PodMemory, SparkVersion};

use crate::{Kind, ManifestForm};

pub const INSTANCES: &str = "spark.executor.instances";
pub const CORES: &str = "spark.executor.cores";
pub const CORE_REQUEST: &str = "spark.kubernetes.executor.request.cores";
pub const FEWEST_EXECUTORS: &str = "spark.dynamicAllocation.minExecutors";
pub const PARTITIONS: &str = "spark.sql.shuffle.partitions";
/// The advice rests on these settings, so a manifest that has other values is not the one that ran.
const SIZES: [&str; 10] = [
    INSTANCES,
    CORES,
    CORE_REQUEST,
    FEWEST_EXECUTORS,
    PARTITIONS,
    "spark.executor.memory",
    "spark.executor.memoryOverhead",
    "spark.executor.pyspark.memory",
    "spark.driver.memory",
    "spark.driver.memoryOverhead",
];
const VALUE_BYTES: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub driver: RoleSetup,
    pub executor: RoleSetup,
    /// The tasks ran in the driver.
    pub is_local: bool,
    /// The driver and the executors had a limit on their memory, of which the overhead was a part.
    pub has_overhead: bool,
    /// Python or R may have run beside each JVM.
    pub has_workers: bool,
    /// With dynamic allocation, the number of executors that are never given back.
    pub dynamic_floor: Option<u32>,
    /// How long it keeps any other executor that is idle.
    pub idle_seconds: f64,
    pub task_cpus: u32,
    /// Something else than cores, such as GPUs, limits how many tasks run at once.
    pub has_devices: bool,
    /// Scratch files took memory, which no metric shows.
    pub has_scratch_in_memory: bool,
    /// The size in bytes of the executors' smallest volume that has one.
    pub smallest_volume: Option<u64>,
    pub partitions: u32,
    pub is_adaptive: bool,
    /// The share of the heap for execution and caches.
    pub unified_share: f64,
    pub sampling_seconds: f64,
    pub form: Option<ManifestForm>,
    pub sizes: BTreeMap<&'static str, String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RoleSetup {
    pub memory: PodMemory,
    /// The CPU request, if that is not the number of cores.
    pub core_request: Option<f64>,
    pub cores: u32,
    /// The JVM's options size a part of the heap, and may not fit a smaller one.
    pub has_heap_options: bool,
}

impl RoleSetup {
    pub fn requested_cores(&self) -> f64 {
        self.core_request.unwrap_or(self.cores.into())
    }
}

impl Setup {
    pub fn new(conf: &Conf, spark_version: &str) -> Self {
        // A run has had these values, so one that cannot be read here had its default there or was never used.
        let (environment, ignored) = (&BTreeMap::new(), &mut Findings::default());
        let read =
            &mut Reader { conf, environment, rules: SparkVersion::new(spark_version).rules(), findings: ignored };
        let master = conf.get("spark.master").unwrap_or_default();
        let is_local = master == "local" || master.starts_with("local[");
        let kind = conf.get("spark.kubernetes.resource.type");
        let is_python = kind == Some("python") || conf.is_true("spark.yarn.isPython");
        let is_in_pod = conf.contains("spark.kubernetes.driver.pod.name");
        let has_overhead = is_in_pod || !(is_local || master.starts_with("spark://") || master.starts_with("local-"));
        let count = |read: &mut Reader, key: &str| u32::try_from(read.integer(key)?).ok();
        let [driver, executor] = ["driver", "executor"].map(|role| {
            let language = if matches!(kind, Some("python" | "r")) { Language::Python } else { Language::Jvm };
            let memory = PodMemory::read(read, role, language, is_python);
            let request = conf.get(&format!("spark.kubernetes.{role}.request.cores")).and_then(quantity::parse);
            let options = ["extra", "default"].map(|kind| conf.get(&format!("spark.{role}.{kind}JavaOptions")));
            let sizes_heap =
                |options: &str| ["-Xms", "-Xmn", "NewSize", "HeapSize"].iter().any(|it| options.contains(it));
            RoleSetup {
                memory: if has_overhead { memory } else { PodMemory { overhead: Default::default(), ..memory } },
                core_request: request.map(|thousandths| thousandths as f64 / 1000.0),
                cores: count(read, &format!("spark.{role}.cores")).unwrap_or(1).max(1),
                has_heap_options: options.into_iter().flatten().any(sizes_heap),
            }
        });
        let mut interval = |key| read.duration(key, Duration::from_millis(1)).filter(|it| !it.is_zero());
        let sampling =
            interval("spark.executor.metrics.pollingInterval").or_else(|| interval("spark.executor.heartbeatInterval"));
        let idle = read.duration("spark.dynamicAllocation.executorIdleTimeout", Duration::from_secs(1));
        let volumes = conf.under("spark.kubernetes.executor.volumes.").filter(|(key, _)| key.ends_with(".sizeLimit"));
        let is_dynamic = ["spark.dynamicAllocation.enabled", "spark.streaming.dynamicAllocation.enabled"];
        let is_in_memory = |(key, value): (&str, &str)| key.ends_with(".options.medium") && value == "Memory";
        let given = |key| Some((key, conf.get(key).filter(|value| value.len() <= VALUE_BYTES)?.to_owned()));
        Self {
            driver,
            executor,
            is_local,
            has_overhead,
            // PySpark sets the last of these on every context, however it was submitted.
            has_workers: is_python || kind == Some("r") || conf.contains("spark.serializer.objectStreamReset"),
            dynamic_floor: is_dynamic
                .iter()
                .any(|key| conf.is_true(key))
                .then(|| count(read, FEWEST_EXECUTORS).unwrap_or(0)),
            idle_seconds: idle.map_or(60.0, |idle| idle.as_secs_f64()),
            task_cpus: count(read, "spark.task.cpus").unwrap_or(1).max(1),
            has_devices: conf.under("spark.executor.resource.").next().is_some(),
            has_scratch_in_memory: conf.is_true("spark.kubernetes.local.dirs.tmpfs") || conf.iter().any(is_in_memory),
            smallest_volume: volumes.filter_map(|(_, size)| u64::try_from(quantity::parse(size)? / 1000).ok()).min(),
            partitions: count(read, PARTITIONS).unwrap_or(200),
            is_adaptive: read
                .flag("spark.sql.adaptive.enabled")
                .unwrap_or(SparkVersion::new(spark_version).is_at_least(3, 2)),
            unified_share: read.fraction("spark.memory.fraction").unwrap_or(0.6).clamp(0.01, 1.0),
            sampling_seconds: sampling.map_or(10.0, |interval| interval.as_secs_f64()),
            form: form(conf),
            sizes: SIZES.into_iter().filter_map(given).collect(),
        }
    }
}

/// Each operator labels its drivers, and that shows in their conf.
fn form(conf: &Conf) -> Option<ManifestForm> {
    let has_label = |kind: &Kind| conf.contains(&format!("spark.kubernetes.driver.label.{}", kind.api().job_label));
    [Kind::Schedule, Kind::KubeflowApplication, Kind::ApacheApplication]
        .into_iter()
        .find(has_label)
        .map(ManifestForm::Of)
}
