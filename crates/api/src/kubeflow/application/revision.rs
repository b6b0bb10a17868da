//! The hash of a spec, by which an edit is noticed. The hash is a stored format: if its computation changed, the next
//! harmless edit would rerun a job.

use std::collections::BTreeMap;

use firesteel_objects::json::{self, as_object, object_in};
use firesteel_objects::quantity;
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

/// Users choose the entries of these maps, so an entry counts even if its value is empty.
const MAPS: [&str; 6] = ["sparkConf", "hadoopConf", "labels", "annotations", "nodeSelector", "envVars"];
/// For these fields, false and unset mean the same.
const FALSE_BY_DEFAULT: [&str; 8] =
    ["enabled", "readOnly", "hostNetwork", "hostPID", "hostIPC", "stdin", "stdinOnce", "tty"];

const NO_EDITS: [&str; 2] = ["suspend", "timeToLiveSeconds"];

/// Hashes a spec. The hash does not change when Kubeflow's webhook writes its defaults into the spec, or when a typed
/// client reads the spec and writes it back.
pub fn of(mut spec: Value) -> u32 {
    apply_defaults(&mut spec);
    as_object(&mut spec).retain(|field, _| !NO_EDITS.contains(&field.as_str()));
    normalize("", &mut spec);
    spec.sort_all_objects();
    hash(&spec.to_string())
}

/// Hashes a spec that is past a limit and so cannot be parsed. A job that was launched before the limit applied keeps
/// its generation, so it takes this revision without a rerun, as it would after a change of CRD.
pub fn of_unparsed(spec: &RawValue) -> u32 {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(spec.get()).unwrap_or_default();
    fields.retain(|field, _| !NO_EDITS.contains(&field.as_str()));
    hash(&serde_json::to_string(&fields).unwrap_or_default())
}

fn hash(text: &str) -> u32 {
    Sha256::digest(text).iter().take(4).fold(0, |hash, byte| hash << 8 | u32::from(*byte))
}

fn apply_defaults(spec: &mut Value) {
    let conf = spec["sparkConf"].clone();
    let is_dynamic = spec["dynamicAllocation"]["enabled"] == true;
    let restarts = !matches!(json::text(&spec["restartPolicy"]["type"]), "" | "Never");
    let spec = as_object(spec);
    let mut default = |parent: &str, field: &str, value: Value| {
        let object = if parent.is_empty() { &mut *spec } else { object_in(spec, parent) };
        if object.get(field).is_none_or(|given| given.is_null() || given == "") {
            json::set(object, field, value);
        }
    };
    default("", "type", "Scala".into());
    default("", "mode", "cluster".into());
    default("restartPolicy", "type", "Never".into());
    for field in ["onFailureRetryInterval", "onSubmissionFailureRetryInterval"].into_iter().filter(|_| restarts) {
        default("restartPolicy", field, 5.into());
    }
    for role in ["driver", "executor"] {
        for (field, value) in [("cores", Value::from(1)), ("memory", "1g".into())] {
            if conf[format!("spark.{role}.{field}")].is_null() {
                default(role, field, value);
            }
        }
    }
    if is_dynamic {
        default("dynamicAllocation", "shuffleTrackingEnabled", true.into());
    } else if conf["spark.executor.instances"].is_null() {
        default("executor", "instances", 1.into());
    }
}

/// Brings a field into its canonical form, and returns whether that is the same as unset.
fn normalize(name: &str, value: &mut Value) -> bool {
    let is_amounts = matches!(name, "requests" | "limits" | "resources");
    match value {
        Value::Object(entries) if MAPS.contains(&name) => entries.is_empty(),
        Value::Object(fields) => {
            fields
                .iter_mut()
                .filter(|(name, _)| is_amounts || *name == "sizeLimit")
                .for_each(|(_, amount)| normalize_amount(amount));
            fields.retain(|name, field| !normalize(name, field));
            fields.is_empty()
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| _ = normalize("", item));
            items.is_empty()
        }
        Value::String(text) => text.is_empty() || (name == "protocol" && text == "TCP"),
        Value::Bool(is_on) => !*is_on && FALSE_BY_DEFAULT.contains(&name),
        other => other.is_null(),
    }
}

fn normalize_amount(amount: &mut Value) {
    let text = amount.as_str().map(str::to_owned).or_else(|| Some(amount.as_number()?.to_string()));
    if let Some(thousandths) = text.and_then(|text| quantity::parse(&text)) {
        *amount = thousandths.to_string().into();
    }
}
