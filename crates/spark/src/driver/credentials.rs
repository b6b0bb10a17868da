//! How the driver proves who it is to the API server.

use firesteel_objects::json;
use serde_json::json;

use super::draft::Draft;

const PREFIX: &str = "spark.kubernetes.authenticate.driver";
const MOUNT_PATH: &str = "/mnt/secrets/spark-kubernetes-credentials";

pub fn configure(draft: &mut Draft) {
    let conf = draft.conf();
    let token = conf.get(&format!("{PREFIX}.oauthToken")).map(str::as_bytes);
    let mut file = |setting| draft.file(&format!("{PREFIX}.{setting}"));
    let credentials = [
        ("oauthTokenFile", "oauth-token", token),
        ("caCertFile", "ca-cert", file("caCertFile")),
        ("clientKeyFile", "client-key", file("clientKeyFile")),
        ("clientCertFile", "client-cert", file("clientCertFile")),
    ];
    let mut secret = Vec::new();
    for (setting, key, content) in credentials {
        if let Some(content) = content {
            draft.properties.set_if_missing(format!("{PREFIX}.mounted.{setting}"), format!("{MOUNT_PATH}/{key}"));
            secret.push((key, content));
        }
    }
    for (key, _) in conf.iter().filter(|(key, _)| key.ends_with("oauthToken")) {
        draft.properties.set(key, "<present_but_redacted>");
    }

    if !secret.is_empty() {
        let name = draft.name("kubernetes-credentials");
        let volume = json!({"name": "kubernetes-credentials", "secret": {"secretName": name}});
        draft.add_volume(volume, json!({"mountPath": MOUNT_PATH}));
        draft.add_secret(&name, secret);
    } else if let Some(account) = draft.read.text(&format!("{PREFIX}.serviceAccountName")) {
        json::set(&mut draft.spec, "serviceAccount", account.as_str());
        json::set(&mut draft.spec, "serviceAccountName", account);
    }
}
