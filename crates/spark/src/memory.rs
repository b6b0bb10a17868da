//! The memory settings of a manifest's conf.

use firesteel_objects::Findings;

use crate::conf::Conf;
use crate::size::{MIB, parse, without_iec_suffix};

/// Spark reserves 300 MiB of each heap for itself, and refuses to start with less than half as much again.
const SMALLEST_HEAP: u64 = 450 * MIB;

/// Spark still reads a role's `memoryOverhead` under this name if the new one is unset, also on Kubernetes.
pub fn old_overhead_key(role: &str) -> String {
    format!("spark.yarn.{role}.memoryOverhead")
}

/// Rewrites the memory settings in forms that both Spark and the JVM read, and reports those that would be refused
/// only once the driver runs.
pub fn normalize(conf: &mut Conf, findings: &mut Findings) {
    const HEAPS: [&str; 2] = ["spark.driver.memory", "spark.executor.memory"];
    const OTHERS: [&str; 6] = [
        "spark.driver.memoryOverhead",
        "spark.driver.minMemoryOverhead",
        "spark.executor.memoryOverhead",
        "spark.executor.minMemoryOverhead",
        "spark.executor.pyspark.memory",
        "spark.memory.offHeap.size",
    ];
    for key in HEAPS.into_iter().chain(OTHERS) {
        if let Some(converted) = conf.get(key).and_then(without_iec_suffix) {
            conf.set(key, converted);
        }
        match conf.get(key).filter(|text| !text.contains("${")).map(|text| parse(text, MIB)) {
            Some(Err(problem)) => findings.error(key, problem),
            Some(Ok(0)) if HEAPS.contains(&key) => findings.error(key, "must be above zero"),
            Some(Ok(bytes)) if HEAPS.contains(&key) => normalize_heap(conf, key, bytes, findings),
            _ => {}
        }
    }
}

/// The driver's size goes to the JVM as written, which knows no `8gb`. The JVM and parts of Spark also take a bare
/// number for bytes, where the pod's size takes it for mebibytes.
fn normalize_heap(conf: &mut Conf, key: &str, bytes: u64, findings: &mut Findings) {
    let given = conf.get(key).unwrap_or_default().trim();
    let short = given.strip_suffix(['b', 'B']).unwrap_or(given);
    let has_unit = short.ends_with(['k', 'm', 'g', 't', 'K', 'M', 'G', 'T']);
    conf.set(key, if has_unit { short.to_owned() } else { format!("{}m", bytes.div_ceil(MIB)) });
    if bytes < SMALLEST_HEAP && conf.under("spark.testing").next().is_none() {
        findings.warn(key, "is below 450m, the least with which Spark starts; raise it");
    }
}
