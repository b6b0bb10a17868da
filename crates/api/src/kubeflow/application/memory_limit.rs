//! A memory limit above the request. Spark has no setting for one.
//!
//! The driver gets it as its pod is built. Executors get it from the operator, which resizes their pods.

use firesteel_lifecycle::RaisedMemory;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::{Findings, quantity};
use firesteel_spark::driver::{EXECUTOR_TEMPLATE_KEY, Submission, executors};
use firesteel_spark::memory;
use serde_json::{Value, json};

use super::draft::{Checked, Draft, container_key, default_container};
use super::pods::template_container;
use super::spec::Role;
use crate::kubeflow::conf::given;
use crate::memory_amount::parse;

const DRIVER_FIELD: &str = "spec.driver.memoryLimit";
const EXECUTOR_FIELD: &str = "spec.executor.memoryLimit";
const ALLOCATOR_KEY: &str = "spark.kubernetes.allocation.pods.allocator";

pub fn for_driver(role: &Role, container: &mut Object, findings: &mut Findings) {
    let Some(limit) = read(role, DRIVER_FIELD, findings) else { return };
    let resources = object_in(container, "resources");
    let request = resources.get("requests").and_then(|requests| quantity::of_json(&requests["memory"]));
    check_against_request(limit, request, DRIVER_FIELD, findings);
    json::extend(resources, "limits", [("memory", quantity::write(limit))]);
}

/// Reports what is known beforehand to keep executors from getting their limit.
pub fn for_executors(draft: &Draft, findings: &mut Findings) {
    let Some(limit) = read(draft.executor.role, EXECUTOR_FIELD, findings) else { return };
    let Some((pod, container)) = executor_pod(draft) else { return };
    let spark = items(&pod["spec"]["containers"]).iter().find(|one| one["name"] == *container);
    let request = spark.and_then(|spark| quantity::of_json(&spark["resources"]["requests"]["memory"]));
    check_against_request(limit, request, EXECUTOR_FIELD, findings);
    if request.is_none_or(|request| limit <= request) {
        return;
    }
    let conf = &draft.settings.conf;
    if matches!(conf.get(ALLOCATOR_KEY), Some("statefulset" | "deployment")) {
        let problem = format!("has no effect while {ALLOCATOR_KEY} is set, since the driver then owns no executor");
        findings.warn(EXECUTOR_FIELD, format!("{problem}; remove that setting, or raise memoryOverhead"));
    } else if is_guaranteed(&pod) && !conf.contains(EXECUTOR_TEMPLATE_KEY) {
        findings.warn(
            EXECUTOR_FIELD,
            "has no effect, since executors whose CPU limit equals their request are in the QoS class Guaranteed, which \
             a resize may not change; remove coreLimit, or set coreRequest below it",
        );
    }
}

/// The valid limits of the driver and of the executors.
pub fn of_roles(checked: &Checked) -> [Option<u128>; 2] {
    [&checked.driver, &checked.executor].map(|role| parse(given(&role.memory_limit)?))
}

/// Moves each limit that the spec has up to where retries have put it.
pub fn raise(checked: &mut Checked, raised: RaisedMemory) {
    let limits = of_roles(checked).into_iter().zip([raised.driver_limit_mib, raised.executor_limit_mib]);
    for (role, (limit, mib)) in [&mut checked.driver, &mut checked.executor].into_iter().zip(limits) {
        if limit.is_some_and(|limit| limit < (u128::from(mib) << 20) * 1000) {
            role.memory_limit = Some(format!("{mib}m"));
        }
    }
}

/// The executors' limit in bytes, if the spec gives a valid one.
pub fn of_executors(spec: &Value) -> Option<u64> {
    u64::try_from(parse(spec["executor"]["memoryLimit"].as_str()?)? / 1000).ok()
}

fn read(role: &Role, field: &str, findings: &mut Findings) -> Option<u128> {
    let limit = parse(given(&role.memory_limit)?);
    if limit.is_none() {
        findings.error(field, "is not an amount of memory; use one such as 4g or 1.5Gi");
    }
    limit
}

fn check_against_request(limit: u128, request: Option<u128>, field: &str, findings: &mut Findings) {
    if let Some(request) = request.filter(|request| limit < *request) {
        let [limit, request] = [limit, request].map(quantity::write);
        let problem = format!("{limit} is below the pod's request of {request}, which is its memory and overhead");
        findings.error(field, format!("{problem}; raise the limit, or remove it"));
    }
}

/// An executor as Spark would size it, and the name of Spark's container. Returns `None` if there will be no such pod,
/// or if its settings cannot be read.
fn executor_pod(draft: &Draft) -> Option<(Value, String)> {
    let (overlay, mut findings) = (&draft.executor, Findings::default());
    let mut template = overlay.role.template.as_ref().map_or(json!({}), |template| template.0.clone());
    let default = default_container("executor");
    overlay.apply(&mut template, &default, &mut Findings::default());
    let container = template_container(object_in(as_object(&mut template), "spec"), &default).get("name").map(text);
    let container = container.filter(|name| !name.is_empty()).unwrap_or(&default).to_owned();

    let mut conf = draft.settings.conf.clone();
    memory::normalize(&mut conf, &mut findings);
    conf.set(container_key("executor"), &container);
    // A job that starts with no executors may get some later.
    conf.set("spark.executor.instances", "1");
    let submission = Submission { conf, executor_template: Some(template), ..draft.submission.clone() };
    let set = executors::initial_pod_set(&submission, &mut findings)?;
    (!findings.has_errors()).then_some((set.pod, container))
}

/// Whether every container's CPU and memory have a limit, and are requested in full.
fn is_guaranteed(pod: &Value) -> bool {
    let is_fixed = |container: &Value, resource: &str| {
        let [limit, request] =
            ["limits", "requests"].map(|kind| quantity::of_json(&container["resources"][kind][resource]));
        limit.is_some_and(|limit| limit > 0 && request.unwrap_or(limit) == limit)
    };
    let mut containers = items(&pod["spec"]["initContainers"]).iter().chain(items(&pod["spec"]["containers"]));
    containers.all(|container| is_fixed(container, "cpu") && is_fixed(container, "memory"))
}
