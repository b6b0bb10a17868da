//! Asks whether the user may forward ports, so that nobody waits for a job and is then refused.

use anyhow::{Result, ensure};
use firesteel_api::kubeflow::server_pod_name;
use firesteel_insight::{JobView, Kind};
use firesteel_objects::Resource;
use firesteel_objects::resource::resource;
use k8s_openapi::api::authorization::v1::SelfSubjectAccessReview;
use serde_json::json;

use crate::client::Client;
use crate::path::Path;

const OWN_ACCESS: Resource = resource("authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews");

/// A WebSocket opens with a GET, so it needs `get`, which kubectl can do without. A server that wants `create` as well
/// says so at the first try.
pub(super) fn denial(job: &JobView) -> String {
    let namespace = job.namespace();
    format!("you may not forward ports in the namespace {namespace}; ask for get and create on pods/portforward")
}

/// Fails only on a clear no.
pub(super) async fn check(client: &Client, job: &JobView) -> Result<()> {
    // A server's pod keeps its name, so a role may be limited to that.
    let name = (job.kind == Kind::Connect).then(|| server_pod_name(&job.object));
    let wanted = json!({
        "namespace": job.namespace(), "verb": "get", "resource": "pods", "subresource": "portforward", "name": name,
    });
    let review = json!({"spec": {"resourceAttributes": wanted}});
    let answer = client.create::<SelfSubjectAccessReview>(&Path::collection(OWN_ACCESS, None), &review).await;
    ensure!(answer.ok().and_then(|answer| answer.status).is_none_or(|status| status.allowed), denial(job));
    Ok(())
}
