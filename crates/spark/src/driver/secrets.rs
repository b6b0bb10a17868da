//! Existing Secrets, as files and as environment variables.

use firesteel_objects::{json, names};
use serde_json::json;

use super::draft::Draft;

pub fn mount(draft: &mut Draft) {
    let prefix = format!("spark.kubernetes.{}.secrets.", draft.role);
    for (secret, path) in draft.conf().under(&prefix) {
        if secret.contains('.') || secret.len() + "-volume".len() > names::LABEL_LENGTH {
            let message =
                "Spark names a volume after the Secret, which allows 56 characters and no dot; use a pod template";
            draft.error(format!("{prefix}{secret}"), message);
        }
        let volume = json!({"name": format!("{secret}-volume"), "secret": {"secretName": secret}});
        draft.add_volume(volume, json!({"mountPath": path}));
    }
}

pub fn export(draft: &mut Draft) {
    let prefix = format!("spark.kubernetes.{}.secretKeyRef.", draft.role);
    for (variable, reference) in draft.conf().under(&prefix) {
        match reference.trim_end_matches(':').splitn(3, ':').collect::<Vec<_>>()[..] {
            [name, key] => {
                let source = json!({"secretKeyRef": {"name": name, "key": key}});
                json::push(&mut draft.container, "env", json!({"name": variable, "valueFrom": source}));
            }
            _ => draft.error(format!("{prefix}{variable}"), "must have the form SECRET_NAME:KEY"),
        }
    }
}
