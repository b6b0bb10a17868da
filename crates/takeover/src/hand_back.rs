//! Rewrites the statuses that Apache's or Kubeflow's operator would misread, before a user goes back to it.

use std::collections::HashMap;

use firesteel_api::{JobApi, apache, kubeflow};
use firesteel_client::release::{Releaser, Write};
use firesteel_client::{ApiError, Path};
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::resource::POD;
use firesteel_objects::{AnyObject, Metadata, RawObject, Shallow};
use serde_json::{Value, json};

/// Given a stored status and the job's driver, returns the status with which the other operator can continue. It
/// returns `None` if the stored status will do.
type Rewrite = fn(&Value, Option<&Metadata>) -> Option<Value>;

/// The kinds whose statuses may need rewriting. Those of schedules and Connect servers never do.
static REWRITES: [(&JobApi, Rewrite); 3] = [
    (&apache::APPLICATION, |status, _| apache::handed_back(status, apache::Kind::Application)),
    (&apache::CLUSTER, |status, _| apache::handed_back(status, apache::Kind::Cluster)),
    (&kubeflow::APPLICATION, kubeflow::handed_back),
];

/// Rewrites the statuses, and returns how many it changed.
pub async fn hand_back(releaser: &Releaser<'_>) -> Result<usize, ApiError> {
    releaser.write_until_done(|| plan(releaser)).await.map_err(|error| error.during("hand the applications back"))
}

async fn plan(releaser: &Releaser<'_>) -> Result<Vec<Write>, ApiError> {
    let mut writes = Vec::new();
    for (api, rewrite) in REWRITES.iter().filter(|(api, _)| releaser.kinds.iter().any(|it| it.resource == api.resource))
    {
        writes.extend(plan_kind(releaser, api, *rewrite).await?);
    }
    Ok(writes)
}

async fn plan_kind(releaser: &Releaser<'_>, api: &JobApi, rewrite: Rewrite) -> Result<Vec<Write>, ApiError> {
    let selector = format!("{},{ROLE_LABEL}=driver", api.job_label);
    let drivers = releaser.list(POD, &selector, |pod: AnyObject| Some(pod.metadata)).await?;
    let owned = drivers.iter().filter_map(|pod| Some((pod.owner(|one| api.resource.is_target_of(one))?.uid, pod)));
    let driver_of: HashMap<_, _> = owned.collect();
    // The spec is neither read nor sent, so a malformed spec does not matter.
    let write = |RawObject { metadata: job, status, .. }| {
        let (driver, resource) = (driver_of.get(&job.uid).copied(), api.resource);
        let is_ours = (releaser.covers)(&job.namespace) && driver.is_none_or(|pod| releaser.is_ours(pod));
        let Shallow(stored) = serde_json::from_str(status.filter(|_| is_ours)?.get()).ok()?;
        let body = json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {"name": job.name, "uid": job.uid, "resourceVersion": job.resource_version},
            "status": rewrite(&stored, driver)?,
        });
        Some(Write { path: Path::object(resource, &job.namespace, &job.name).join("status"), patch: None, body })
    };
    releaser.list(api.resource, "", write).await
}
