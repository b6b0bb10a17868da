//! Lets go of everything at once, for when no operator is left to do it job by job.

use std::collections::HashMap;
use std::time::Duration;

use firesteel_api::kueue::{self, Change, WORKLOAD};
use firesteel_api::launch::POD;
use firesteel_api::{JOB_APIS, JobApi, RawObject, Resource};
use firesteel_lifecycle::pod::{INSTANCE_ANNOTATION, Metadata, RESULT_FINALIZER};
use firesteel_lifecycle::{Form, WorkloadChange};
use firesteel_spark::Shallow;
use firesteel_spark::driver::ROLE_LABEL;
use futures::StreamExt;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::cluster::{AnyObject, ApiError, Backoff, Class, Cluster, Patch, Path};

const WRITES_AT_ONCE: usize = 16;
/// With their pauses, these take about half a minute.
const TRIES: usize = 12;

pub struct Releaser<'a> {
    pub cluster: &'a Cluster,
    pub kinds: &'a [&'static dyn JobApi],
    /// If set, what bears another installation's mark is left alone.
    pub instance: Option<&'a str>,
    /// Whether what bears no mark is ours.
    pub takes_unmarked: bool,
    /// One namespace, or all.
    pub scope: Option<&'a str>,
    pub covers: &'a (dyn Fn(&str) -> bool + Sync),
}

/// A status is replaced, and anything else patched.
struct Write {
    path: Path,
    patch: Option<Patch>,
    body: Value,
}

pub(crate) fn driver_patch(uid: &str) -> Value {
    json!({"metadata": {"uid": uid, "$deleteFromPrimitiveList/finalizers": [RESULT_FINALIZER]}})
}

/// The API of the job whose driver this is, if its owner or its labels tell.
pub(crate) fn api_of(driver: &Metadata) -> Option<&'static dyn JobApi> {
    let driven = || JOB_APIS.into_iter().filter(|api| api.form() == Form::Driven);
    let by_owner = driven().find(|api| driver.owner(|owner| api.resource().is_target_of(owner)).is_some());
    by_owner.or_else(|| driven().find(|api| driver.labels.contains_key(api.job_label())))
}

/// Each method returns how many objects it changed.
impl Releaser<'_> {
    pub async fn drivers(&self) -> Result<usize, ApiError> {
        self.settle(Step::Drivers).await.map_err(|error| error.during("release the drivers"))
    }

    pub async fn workloads(&self) -> Result<usize, ApiError> {
        self.settle(Step::Workloads).await.map_err(|error| error.during("release the Workloads"))
    }

    /// Rewrites the statuses that the API's own operator would misread.
    pub async fn hand_back(&self) -> Result<usize, ApiError> {
        self.settle(Step::Statuses).await.map_err(|error| error.during("hand the applications back"))
    }

    /// Looks again after each round of writes, until nothing is left.
    async fn settle(&self, step: Step) -> Result<usize, ApiError> {
        let (mut changed, mut backoff) = (0, Backoff::default());
        let mut problem = ApiError::new(Class::Lasting, "more keep coming; stop the operator first");
        for _ in 0..TRIES {
            let outcomes = match self.plan(step).await {
                Ok(writes) if writes.is_empty() => return Ok(changed),
                Ok(writes) => {
                    let writes = futures::stream::iter(Vec::from_iter(writes.into_iter().map(|one| self.write(one))));
                    writes.buffer_unordered(WRITES_AT_ONCE).collect().await
                }
                Err(error) => vec![Err(error)],
            };
            changed += outcomes.iter().flatten().count();
            let is_final = |error: &ApiError| matches!(error.class, Class::Lasting | Class::Refused);
            match outcomes.into_iter().filter_map(Result::err).max_by_key(is_final) {
                Some(error) if is_final(&error) => return Err(error),
                Some(error) => problem = error,
                None => continue,
            }
            tokio::time::sleep(backoff.next(Duration::from_millis(100), Duration::from_secs(5))).await;
        }
        Err(problem)
    }

    async fn write(&self, Write { path, patch, body }: Write) -> Result<IgnoredAny, ApiError> {
        match patch {
            Some(kind) => self.cluster.patch(&path, kind, &body).await,
            None => self.cluster.replace(&path, &body).await,
        }
    }

    async fn plan(&self, step: Step) -> Result<Vec<Write>, ApiError> {
        if matches!(step, Step::Drivers) {
            return self.plan_drivers().await;
        }
        let mut writes = Vec::new();
        for &api in self.kinds {
            match (step, api.form()) {
                (Step::Workloads, Form::Driven | Form::Standing) => writes.extend(self.plan_workloads(api).await?),
                (Step::Statuses, Form::Driven | Form::Standing) => writes.extend(self.plan_statuses(api).await?),
                _ => {}
            }
        }
        Ok(writes)
    }

    /// By the finalizer itself, since a driver may have lost its labels.
    async fn plan_drivers(&self) -> Result<Vec<Write>, ApiError> {
        let is_wanted = |api: &dyn JobApi| self.kinds.iter().any(|kind| kind.resource() == api.resource());
        let is_held = |pod: &Metadata| pod.holds_result() && self.is_ours(pod) && api_of(pod).is_none_or(is_wanted);
        let write = |pod: Metadata| Write {
            path: Path::object(POD, &pod.namespace, &pod.name),
            patch: Some(Patch::Strategic),
            body: driver_patch(&pod.uid),
        };
        let pick = |pod: Metadata| is_held(&pod).then(|| write(pod));
        Ok(self.cluster.search(&Path::collection(POD, self.scope), pick).await?.1)
    }

    async fn plan_workloads(&self, api: &dyn JobApi) -> Result<Vec<Write>, ApiError> {
        let write = |found: RawObject| {
            let path = Path::object(WORKLOAD, &found.metadata.namespace, &found.metadata.name);
            kueue::job_of(api, &found.metadata).filter(|_| self.is_ours(&found.metadata))?;
            let workload = Some(kueue::read(api.resource(), found)).filter(|workload| workload.is_protected)?;
            match kueue::change(&workload, WorkloadChange::Unprotect, self.cluster.clock().now()) {
                Change::Object(body) => Some(Write { path, patch: Some(Patch::Merge), body }),
                _ => None,
            }
        };
        self.list(WORKLOAD, api.job_label(), write).await
    }

    async fn plan_statuses(&self, api: &dyn JobApi) -> Result<Vec<Write>, ApiError> {
        let drivers = self.drivers_of(api).await?;
        let owned =
            drivers.iter().filter_map(|pod| Some((pod.owner(|one| api.resource().is_target_of(one))?.uid, pod)));
        let driver_of: HashMap<_, _> = owned.collect();
        // The spec is neither read nor sent, so that no shape of it matters.
        let write = |RawObject { metadata: job, status, .. }| {
            let (driver, resource) = (driver_of.get(&job.uid).copied(), api.resource());
            let is_ours = (self.covers)(&job.namespace) && driver.is_none_or(|pod| self.is_ours(pod));
            let Shallow(stored) = serde_json::from_str(status.filter(|_| is_ours)?.get()).ok()?;
            let body = json!({
                "apiVersion": resource.api_version,
                "kind": resource.kind,
                "metadata": {"name": job.name, "uid": job.uid, "resourceVersion": job.resource_version},
                "status": api.handed_back(&stored, driver)?,
            });
            Some(Write { path: Path::object(resource, &job.namespace, &job.name).join("status"), patch: None, body })
        };
        self.list(api.resource(), "", write).await
    }

    async fn drivers_of(&self, api: &dyn JobApi) -> Result<Vec<Metadata>, ApiError> {
        self.list(POD, &format!("{},{ROLE_LABEL}=driver", api.job_label()), |pod: AnyObject| Some(pod.metadata)).await
    }

    /// A kind that is not installed has no objects.
    async fn list<R: DeserializeOwned, T>(
        &self,
        kind: Resource,
        selector: &str,
        pick: impl Fn(R) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let path = Path::collection(kind, self.scope).with("labelSelector", selector);
        match self.cluster.list_all(&path, pick).await {
            Err(error) if error.class == Class::NotFound => Ok(Vec::new()),
            listed => listed.map(|(_, picked)| picked.into_iter().flatten().collect()),
        }
    }

    fn is_ours(&self, object: &Metadata) -> bool {
        let mark = object.annotations.get(INSTANCE_ANNOTATION);
        let is_ours = mark.map_or(self.takes_unmarked, |mark| self.instance.is_none_or(|ours| ours == mark));
        is_ours && (self.covers)(&object.namespace)
    }
}

#[derive(Clone, Copy)]
enum Step {
    Drivers,
    Workloads,
    Statuses,
}
