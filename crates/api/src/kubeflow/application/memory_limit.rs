//! A memory limit above the request. Spark has no setting for one.

use firesteel_objects::json::{self, Object, object_in};
use firesteel_objects::{Findings, quantity};
use firesteel_spark::size;

use super::draft::Draft;
use super::spec::Role;
use crate::kubeflow::conf::given;

pub fn for_driver(role: &Role, container: &mut Object, findings: &mut Findings) {
    match given(&role.memory_limit).map(parse) {
        Some(Some(amount)) => {
            json::extend(object_in(container, "resources"), "limits", [("memory", quantity::write(amount))])
        }
        Some(None) => {
            findings.error("spec.driver.memoryLimit", "is not an amount of memory; use one such as 4g or 1.5Gi")
        }
        None => {}
    }
}

pub fn for_executors(draft: &mut Draft, findings: &mut Findings) {
    if given(&draft.executor.role.memory_limit).is_some() {
        findings.warn(
            "spec.executor.memoryLimit",
            "has no effect, since Spark sets an executor's limit to its request; raise memoryOverhead",
        );
    }
}

fn parse(given: &str) -> Option<u128> {
    // Spark's units are tried first, since `m` and `G` mean other amounts to Kubernetes.
    size::parse(given, 1).map(|bytes| u128::from(bytes) * 1000).ok().or_else(|| quantity::parse(given))
}
