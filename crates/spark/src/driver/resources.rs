//! How much CPU, memory and other resources the driver or an executor asks for.

use std::collections::BTreeSet;

use firesteel_objects::finding::quoted;
use firesteel_objects::{json, quantity};

use super::draft::Draft;
use crate::pod_memory::{SHARED_FACTOR_KEY, shared_factor};

/// Sets the container's requests and limits. `role` is `driver` or `executor`, as in Spark's keys.
pub fn configure(draft: &mut Draft, role: &str) {
    let cores = draft.read.integer(&format!("spark.{role}.cores")).unwrap_or(1);
    let cpu_request = cpu(draft, &format!("spark.kubernetes.{role}.request.cores")).unwrap_or(cores.to_string());
    let cpu_limit = cpu(draft, &format!("spark.kubernetes.{role}.limit.cores"));
    let memory = format!("{}Mi", memory_mebibytes(draft, role));
    let devices = devices(draft, role);

    let resources = json::object_in(&mut draft.container, "resources");
    json::extend(resources, "requests", [("cpu", cpu_request), ("memory", memory.clone())]);
    json::extend(resources, "limits", cpu_limit.map(|limit| ("cpu", limit)).into_iter().chain([("memory", memory)]));
    json::extend(resources, "limits", devices);
}

fn cpu(draft: &mut Draft, key: &str) -> Option<String> {
    let text = draft.read.text(key)?;
    if quantity::parse(&text).is_none() {
        draft.error(key, format!("{} is not an amount of CPU; use a number such as 2, 0.5 or 500m", quoted(&text)));
    }
    Some(text)
}

fn memory_mebibytes(draft: &mut Draft, role: &str) -> u64 {
    let shared_factor = shared_factor(&mut draft.read, draft.submission.language);
    if shared_factor < 0.0 {
        draft.error(SHARED_FACTOR_KEY, "must not be negative");
    }
    // Passing this setting on is how the executors get the default factor for the job's language.
    draft.properties.set(SHARED_FACTOR_KEY, java_double(shared_factor));
    draft.submission.memory(&mut draft.read, role).total()
}

/// Formats a number as Java's `Double.toString` does.
fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number) {
        return format!("{number:?}");
    }
    let scientific = format!("{number:E}");
    if scientific.contains('.') { scientific } else { scientific.replace('E', ".0E") }
}

/// GPUs and the like, as Kubernetes resource names with their amounts.
fn devices(draft: &mut Draft, role: &str) -> Vec<(String, String)> {
    let (conf, prefix) = (draft.conf(), format!("spark.{role}.resource."));
    let names: BTreeSet<_> = conf.under(&prefix).filter_map(|(key, _)| key.split('.').next()).collect();
    let mut devices = Vec::new();
    for name in names {
        let (amount_key, vendor_key) = (format!("{prefix}{name}.amount"), format!("{prefix}{name}.vendor"));
        if !conf.contains(&amount_key) {
            draft.error(&amount_key, "is required for each resource that is named");
        }
        match (draft.read.integer(&amount_key).filter(|amount| *amount > 0), conf.get(&vendor_key)) {
            (Some(amount), Some(vendor)) => devices.push((format!("{vendor}/{name}"), amount.to_string())),
            (Some(_), None) => {
                draft.error(vendor_key, "is required; set it to the vendor's domain, such as nvidia.com")
            }
            (None, _) => {}
        }
    }
    devices
}
