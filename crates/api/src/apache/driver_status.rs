//! Cleans a driver pod's status before it is stored in the job's status. More people may read a job
//! than may read its pod or its log.

use firesteel_objects::json::text;
use firesteel_objects::limits;
use firesteel_spark::redact::Redactor;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// With these reasons the container never ran, so its termination message is the runtime's and is safe to keep.
const UNSTARTED: [&str; 3] = ["StartError", "ContainerCannotRun", "ContainerStatusUnknown"];

pub fn to_store(status: &str) -> Option<Box<RawValue>> {
    limits::check_json(status, "").ok()?;
    let mut status = serde_json::from_str(status).ok()?;
    clean("", &mut status);
    to_raw_value(&status).ok()
}

/// A termination message is the container's own output, and may hold a secret that no spec names.
fn clean(key: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if key == "terminated" && !fields.get("reason").is_some_and(|reason| UNSTARTED.contains(&text(reason))) {
                fields.remove("message");
            }
            fields.iter_mut().for_each(|(key, value)| clean(key, value));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| clean(key, item)),
        Value::String(message) if key == "message" => *message = Redactor::default().clean(message),
        _ => {}
    }
}
