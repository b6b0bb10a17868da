//! Carries out the effects on a job's Workload.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_api::JobObject;
use firesteel_api::kueue::{self, Change, Grant, PriorityClass, QUEUE_LABEL, RESOURCE_FLAVOR, Request, WORKLOAD};
use firesteel_api::profile::Profile;
use firesteel_client::{ApiError, Class, Patch, Path};
use firesteel_lifecycle::{Failure, Phase, Refusal, Symptom, Workload, WorkloadChange};
use firesteel_objects::json::text;
use firesteel_objects::{Metadata, RawObject};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Controller;
use super::answer::{Answer, refused_or, stale_or};
use super::cached::CachedWorkload;
use crate::cache::Key;

pub const KUEUE_IS_MISSING: &str = "Kueue is not installed: the cluster does not serve kueue.x-k8s.io/v1beta2. Jobs with \
                                    a queue label wait until it is, or until they lose the label.";

/// A PriorityClass, or Kueue's WorkloadPriorityClass.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Priority {
    metadata: Metadata,
    value: i64,
    global_default: bool,
}

impl Controller {
    /// What Kueue has granted a job that is about to start, if the job has a Workload.
    pub(super) async fn grant_for(
        &self,
        object: &Arc<JobObject>,
        profile: Option<&Profile>,
        attempt: i64,
        workload: Option<&Workload>,
    ) -> Answer<Option<Grant>> {
        let Some(workload) = workload else { return Ok(None) };
        // This comes before the grant is applied, since a spec that has outgrown it may well contradict it.
        match self.request_of(object, profile.cloned(), attempt).await? {
            Some(request) if kueue::fits(workload, &request) => Ok(Some(self.read_grant(workload).await?)),
            _ => Err(Failure::Outgrown.into()),
        }
    }

    async fn request_of(
        &self,
        object: &Arc<JobObject>,
        profile: Option<Profile>,
        attempt: i64,
    ) -> Result<Option<Request>, Refusal> {
        Ok(self.prepare_under(profile, object, None, move |job, _| job.request(attempt)).await?.0)
    }

    pub(super) fn announce_admission(&self, object: &JobObject, workload: Option<&Workload>) {
        if object.job.record().is_some_and(|record| record.state().phase() != Phase::Initial) {
            return;
        }
        if let Some(workload) = workload {
            let message = format!("Kueue has admitted Workload {}.", workload.name);
            self.publish(object, "KueueAdmitted", false, &message);
        } else if object.queueing.is_some() && !self.settings().launch.kueue {
            let message = format!("The label {QUEUE_LABEL} {}.", kueue::DISABLED);
            self.publish(object, "KueueDisabled", true, &message);
        }
    }

    pub(super) async fn look_up_workload(&self, job: &Key) -> Answer<Option<Arc<Workload>>> {
        let name = kueue::workload_name(self.api.resource, &job.name);
        let observe = |object| CachedWorkload::observe(self.api, object);
        let (version, found) = match self.client.list_all(&workloads(job).named(&name), observe).await {
            Ok(listed) => listed,
            // With no CRD there is no Workload, unless the 404 came from a gateway. Listing pods checks that.
            Err(error) if error.class == Class::NotFound => {
                self.look_up_pods(job, false).await?;
                return Ok(None);
            }
            Err(error) => return Err(error.during(&format!("read Workload {name}")).into()),
        };
        let mut state = self.state();
        state.workloads.learn_list(job, version, found, |_| true);
        Ok(state.workload(job))
    }

    fn learn_workload(&self, job: &Key, object: RawObject) -> Option<Arc<Workload>> {
        let mut state = self.state();
        state.workloads.learn(CachedWorkload::observe(self.api, object));
        state.workload(job)
    }

    pub(super) async fn request_admission(
        &self,
        job: &Key,
        object: &Arc<JobObject>,
        existing: Option<&Workload>,
    ) -> Answer<Option<Arc<Workload>>> {
        let attempt = object.job.record().map_or(0, |record| record.attempt.id);
        let profile = self.profile_of(object).await?;
        let mut request = self.request_of(object, profile, attempt).await?.ok_or(Failure::Stale)?;
        self.resolve_priority(&mut request).await?;
        self.mark_as_ours(&mut request.workload);
        let name = text(&request.workload["metadata"]["name"]);
        let written = match existing.map(|workload| kueue::amendment(workload, &request)) {
            None => self.client.create::<RawObject>(&workloads(job), &request.workload).await,
            Some(Some(patch)) => self.client.patch(&workloads(job).join(name), Patch::Merge, &patch).await,
            Some(None) => return Err(Failure::Outgrown.into()),
        };
        let error = match written {
            Ok(object) if self.api.job_of_workload(&object.metadata).map(String::as_str) != Some(&job.name) => {
                return self.withdraw_unlabelled(job, object).await;
            }
            Ok(object) => return Ok(self.learn_workload(job, object)),
            Err(error) => error.during(&format!("write Workload {name}")),
        };
        match (error.class, existing) {
            (Class::Conflict | Class::NotFound, Some(_)) => Err(Failure::Stale.into()),
            (Class::NotFound, None) => Err(ApiError::new(Class::Persistent, KUEUE_IS_MISSING).into()),
            (Class::AlreadyExists, _) => match self.look_up_workload(job).await? {
                None => {
                    let message = format!("An unrelated Workload is named {name}; waiting for it to go.");
                    Err(ApiError::new(Class::AlreadyExists, message).into())
                }
                found => Ok(found),
            },
            _ => Err(refused_or(error)),
        }
    }

    /// Deletes a Workload that lost our label on admission. No watch would show it, so it would keep its quota and its
    /// finalizer for ever.
    async fn withdraw_unlabelled(&self, job: &Key, object: RawObject) -> Answer<Option<Arc<Workload>>> {
        let (name, uid) = (&object.metadata.name, &object.metadata.uid);
        let (path, patch) = (workloads(job).join(name), json!({"metadata": {"uid": uid, "finalizers": null}}));
        let withdrawn = async {
            self.client.patch::<IgnoredAny>(&path, Patch::Merge, &patch).await?;
            self.client.remove(&path, uid).await
        };
        withdrawn.await.map_err(|error| error.during(&format!("delete Workload {name}")))?;
        let label = self.api.job_label;
        let problem = format!(
            "An admission webhook or policy drops or changes the label {label} of Workload {name}; make it leave that alone."
        );
        Err(Refusal::Denied(problem, Some(Symptom::Policy)).into())
    }

    async fn resolve_priority(&self, request: &mut Request) -> Result<(), ApiError> {
        if let Some(class) = request.priority_class.clone() {
            let PriorityClass { resource, name } = &class;
            let found = self.client.find::<Priority>(&Path::collection(*resource, None).join(name)).await;
            let found = found.map_err(|error| error.during(&format!("read {} {name}", resource.kind)))?;
            let missing = format!("The {} {name} does not exist; create it, or name another.", resource.kind);
            request.set_priority(Some(&class), found.ok_or(ApiError::new(Class::Persistent, missing))?.value);
            return Ok(());
        }
        let resource = PriorityClass::OF_PODS;
        let all = self.client.list_all(&Path::collection(resource, None), |class: Priority| class).await;
        let all = all.map_err(|error| error.during("look up the default PriorityClass"))?.1;
        // If there are several default classes, Kubernetes takes the lowest.
        let default = all.iter().filter(|class| class.global_default).min_by_key(|class| class.value);
        let class = default.map(|class| PriorityClass { resource, name: class.metadata.name.clone() });
        request.set_priority(class.as_ref(), default.map_or(0, |class| class.value));
        Ok(())
    }

    async fn read_grant(&self, workload: &Workload) -> Result<Grant, ApiError> {
        let mut flavors = BTreeMap::new();
        for name in kueue::flavors(workload) {
            let flavor =
                self.client.get(&Path::collection(RESOURCE_FLAVOR, None).join(&name)).await.map_err(|error| {
                    let error = error.during(&format!("read ResourceFlavor {name}"));
                    ApiError { reason: Some("KueueResourceFlavorReadFailed"), ..error }
                })?;
            flavors.insert(name, flavor);
        }
        Ok(Grant::new(workload, &flavors))
    }

    pub(super) async fn change_workload(
        &self,
        job: &Key,
        workload: &Workload,
        change: WorkloadChange,
    ) -> Answer<Option<Arc<Workload>>> {
        let (path, action) = (workloads(job).join(&workload.name), format!("update Workload {}", workload.name));
        let written = match kueue::change(workload, change, self.client.clock().now()) {
            Change::Object(mut patch) => {
                if change == WorkloadChange::Protect {
                    self.mark_as_ours(&mut patch);
                }
                self.client.patch(&path, Patch::Merge, &patch).await
            }
            Change::Status(patch) => self.client.patch(&path.join("status"), Patch::Merge, &patch).await,
            Change::Deletion => {
                let preconditions = json!({"uid": workload.uid, "resourceVersion": workload.version.to_string()});
                return match self.client.delete::<IgnoredAny>(&path, &json!({"preconditions": preconditions})).await {
                    Ok(_) => self.look_up_workload(job).await,
                    Err(error) => Err(stale_or(error, &format!("delete Workload {}", workload.name))),
                };
            }
        };
        written.map(|object| self.learn_workload(job, object)).map_err(|error| stale_or(error, &action))
    }
}

fn workloads(job: &Key) -> Path {
    Path::collection(WORKLOAD, Some(&job.namespace))
}
