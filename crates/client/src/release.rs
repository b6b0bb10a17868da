//! Removes our finalizers in bulk, for when no operator is left to do it job by job.

use std::time::Duration;

use firesteel_api::kueue::{self, Change, WORKLOAD};
use firesteel_api::{JOB_APIS, JobApi};
use firesteel_lifecycle::WorkloadChange;
use firesteel_objects::keys::{INSTANCE_ANNOTATION, RESULT_FINALIZER};
use firesteel_objects::resource::POD;
use firesteel_objects::{Metadata, RawObject, Resource};
use futures::StreamExt;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::backoff::Backoff;
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::verbs::Patch;

const WRITES_AT_ONCE: usize = 16;
/// With the pauses between them, this many tries take about half a minute.
const TRIES: usize = 12;

pub struct Releaser<'a> {
    pub client: &'a Client,
    pub kinds: &'a [&'static JobApi],
    /// If this is set, objects whose instance annotation names another installation are left alone.
    pub instance: Option<&'a str>,
    /// Whether objects with no instance annotation count as ours.
    pub takes_unmarked: bool,
    /// The namespace to look in, or `None` for all.
    pub scope: Option<&'a str>,
    /// Says whether the objects of a namespace are to be released.
    pub covers: &'a (dyn Fn(&str) -> bool + Sync),
}

/// One write. With no `patch` it replaces what is at `path`, as is done for a status.
pub struct Write {
    pub path: Path,
    pub patch: Option<Patch>,
    pub body: Value,
}

pub fn driver_patch(uid: &str) -> Value {
    json!({"metadata": {"uid": uid, "$deleteFromPrimitiveList/finalizers": [RESULT_FINALIZER]}})
}

/// The API of the job whose driver this is, if its owner or its labels tell.
pub fn api_of(driver: &Metadata) -> Option<&'static JobApi> {
    let applications = || JOB_APIS.into_iter().filter(|api| api.application().is_some());
    let by_owner = applications().find(|api| driver.owner(|owner| api.resource.is_target_of(owner)).is_some());
    by_owner.or_else(|| applications().find(|api| driver.labels.contains_key(api.job_label)))
}

/// Each method returns how many objects it changed.
impl Releaser<'_> {
    pub async fn drivers(&self) -> Result<usize, ApiError> {
        self.write_until_done(|| self.plan_drivers()).await.map_err(|error| error.during("release the drivers"))
    }

    pub async fn workloads(&self) -> Result<usize, ApiError> {
        self.write_until_done(|| self.plan_workloads()).await.map_err(|error| error.during("release the Workloads"))
    }

    /// Makes the writes that `plan` finds, and looks again after each round until nothing is left.
    pub async fn write_until_done<F>(&self, plan: impl Fn() -> F) -> Result<usize, ApiError>
    where
        F: Future<Output = Result<Vec<Write>, ApiError>>,
    {
        let (mut changed, mut backoff) = (0, Backoff::default());
        let mut problem = ApiError::new(Class::Persistent, "new objects keep appearing; stop the operator first");
        for _ in 0..TRIES {
            let outcomes = match plan().await {
                Ok(writes) if writes.is_empty() => return Ok(changed),
                Ok(writes) => {
                    let writes = futures::stream::iter(Vec::from_iter(writes.into_iter().map(|one| self.write(one))));
                    writes.buffer_unordered(WRITES_AT_ONCE).collect().await
                }
                Err(error) => vec![Err(error)],
            };
            changed += outcomes.iter().flatten().count();
            let is_final = |error: &ApiError| matches!(error.class, Class::Persistent | Class::Refused);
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
            Some(kind) => self.client.patch(&path, kind, &body).await,
            None => self.client.replace(&path, &body).await,
        }
    }

    /// Finds drivers by our finalizer, since a driver may have lost its labels.
    async fn plan_drivers(&self) -> Result<Vec<Write>, ApiError> {
        let is_wanted = |api: &JobApi| self.kinds.iter().any(|kind| kind.resource == api.resource);
        let is_held = |pod: &Metadata| pod.holds_result() && self.is_ours(pod) && api_of(pod).is_none_or(is_wanted);
        let write = |pod: Metadata| Write {
            path: Path::object(POD, &pod.namespace, &pod.name),
            patch: Some(Patch::Strategic),
            body: driver_patch(&pod.uid),
        };
        let pick = |pod: Metadata| is_held(&pod).then(|| write(pod));
        Ok(self.client.search(&Path::collection(POD, self.scope), pick).await?.1)
    }

    async fn plan_workloads(&self) -> Result<Vec<Write>, ApiError> {
        let mut writes = Vec::new();
        for api in self.kinds.iter().filter(|api| api.is_queueable) {
            writes.extend(self.plan_workloads_of(api).await?);
        }
        Ok(writes)
    }

    async fn plan_workloads_of(&self, api: &JobApi) -> Result<Vec<Write>, ApiError> {
        let write = |found: RawObject| {
            let path = Path::object(WORKLOAD, &found.metadata.namespace, &found.metadata.name);
            api.job_of_workload(&found.metadata).filter(|_| self.is_ours(&found.metadata))?;
            let workload = Some(kueue::read(api.resource, found)).filter(|workload| workload.is_protected)?;
            match kueue::change(&workload, WorkloadChange::Unprotect, self.client.clock().now()) {
                Change::Object(body) => Some(Write { path, patch: Some(Patch::Merge), body }),
                _ => None,
            }
        };
        self.list(WORKLOAD, api.job_label, write).await
    }

    /// Lists the objects that `pick` wants. A kind that is not installed gives an empty list.
    pub async fn list<R: DeserializeOwned, T>(
        &self,
        kind: Resource,
        selector: &str,
        pick: impl Fn(R) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let path = Path::collection(kind, self.scope).with("labelSelector", selector);
        match self.client.list_all(&path, pick).await {
            Err(error) if error.class == Class::NotFound => Ok(Vec::new()),
            listed => listed.map(|(_, picked)| picked.into_iter().flatten().collect()),
        }
    }

    pub fn is_ours(&self, object: &Metadata) -> bool {
        let mark = object.annotations.get(INSTANCE_ANNOTATION);
        let is_ours = mark.map_or(self.takes_unmarked, |mark| self.instance.is_none_or(|ours| ours == mark));
        is_ours && (self.covers)(&object.namespace)
    }
}
