//! Finds drivers by name, and deletes them.

use std::time::Duration;

use firesteel_objects::Pod;
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::POD;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::backoff::with_retries;
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;

/// `pattern` is a pod's name, or a prefix followed by `*`.
pub async fn find(client: &Client, namespace: &str, pattern: &str) -> Result<Vec<Pod>, ApiError> {
    let pods = Path::collection(POD, Some(namespace));
    let Some(prefix) = pattern.strip_suffix('*') else {
        let path = pods.join(pattern);
        let found = with_retries(async || client.find(&path).await).await;
        return found.map(Vec::from_iter).map_err(|error| error.during("read the driver"));
    };
    let path = pods.with("labelSelector", &format!("{ROLE_LABEL}=driver"));
    let pick = |pod: Pod| pod.name().starts_with(prefix).then_some(pod);
    let listed = with_retries(async || client.list_all(&path, pick).await).await;
    Ok(listed.map_err(|error| error.during("list drivers"))?.1.into_iter().flatten().collect())
}

/// Deletes the driver. It is not an error if the pod is already gone.
pub async fn delete(client: &Client, pod: &Pod, grace_period: Option<Duration>) -> Result<(), ApiError> {
    let grace = grace_period.map(|period| period.as_secs());
    let options = json!({"preconditions": {"uid": pod.metadata.uid}, "gracePeriodSeconds": grace});
    let path = Path::object(POD, &pod.metadata.namespace, pod.name());
    match with_retries(async || client.delete::<IgnoredAny>(&path, &options).await).await {
        Err(error) if !matches!(error.class, Class::NotFound | Class::Conflict) => {
            Err(error.during("delete the driver"))
        }
        _ => Ok(()),
    }
}
