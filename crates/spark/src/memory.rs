//! The memory settings of a manifest's conf.

use firesteel_objects::Findings;

use crate::conf::Conf;
use crate::size::{MIB, parse, without_iec_suffix};

/// Rewrites the memory settings that a manifest gives in Kubernetes' units, and reports those
/// that Spark would only refuse once the driver runs.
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
            _ => {}
        }
    }
}
