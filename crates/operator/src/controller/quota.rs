//! Carries out the effects on a job's Workload.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_api::kueue::{self, Change, Grant, PriorityClass, RESOURCE_FLAVOR, Request, WORKLOAD};
use firesteel_api::{Application, RawObject};
use firesteel_lifecycle::{Outcome, Refusal, Symptom, Workload, WorkloadChange};
use firesteel_spark::json::text;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Controller;
use super::cached::CachedWorkload;
use super::effects::{Answer, stale_or};
use super::launch::refused_or;
use super::prepare::Standing;
use crate::cache::Key;
use crate::cluster::{ApiError, Class, Patch, Path};

pub const KUEUE_IS_MISSING: &str = "Kueue is not installed: the cluster does not serve kueue.x-k8s.io/v1beta2. Jobs with \
                                    a queue label wait until it is, or until they lose the label.";

impl Controller {
    pub(super) async fn look_up_workload(&self, job: &Key) -> Answer {
        let name = kueue::workload_name(self.api.resource(), &job.name);
        let sight = |object| CachedWorkload::sight(self.api, object);
        let (version, found) = match self.cluster.list_all(&workloads(job).named(&name), sight).await {
            Ok(listed) => listed,
            // With no CRD there is none, provided that the 404 is the API server's own.
            Err(error) if error.class == Class::NotFound => {
                return self.look_up_pods(job, false).await.map(|_| Outcome::Workload(None));
            }
            Err(error) => return Err(error.during(&format!("read Workload {name}"))),
        };
        let mut world = self.world();
        world.workloads.learn_list(job, version, found, |_| true);
        Ok(Outcome::Workload(world.workload(job)))
    }

    fn learn_workload(&self, job: &Key, object: RawObject) -> Outcome {
        let mut world = self.world();
        world.workloads.learn(CachedWorkload::sight(self.api, object));
        Outcome::Workload(world.workload(job))
    }

    pub(super) async fn request_admission(
        &self,
        job: &Key,
        application: &Arc<Application>,
        existing: Option<&Workload>,
    ) -> Answer {
        let attempt = application.job.record.as_ref().map_or(0, |record| record.attempt.id);
        let mut request =
            match self.prepare(application, attempt, Standing::Asking).await.map(|(launch, _)| launch.request) {
                Ok(Some(request)) => request,
                Ok(None) => return Ok(Outcome::Stale),
                Err(refusal) => return Ok(Outcome::Refused(refusal)),
            };
        self.resolve_priority(&mut request).await?;
        self.mark_as_ours(&mut request.workload);
        let name = text(&request.workload["metadata"]["name"]);
        let written = match existing.map(|workload| kueue::amendment(workload, &request)) {
            None => self.cluster.create::<RawObject>(&workloads(job), &request.workload).await,
            Some(Some(patch)) => self.cluster.patch(&workloads(job).join(name), Patch::Merge, &patch).await,
            Some(None) => return Ok(Outcome::Outgrown),
        };
        let error = match written {
            Ok(object) if kueue::job_of(self.api, &object.metadata).map(String::as_str) != Some(&job.name) => {
                return self.withdraw_unlabelled(job, object).await;
            }
            Ok(object) => return Ok(self.learn_workload(job, object)),
            Err(error) => error.during(&format!("write Workload {name}")),
        };
        match (error.class, existing) {
            (Class::Conflict | Class::NotFound, Some(_)) => Ok(Outcome::Stale),
            (Class::NotFound, None) => Err(ApiError::new(Class::Lasting, KUEUE_IS_MISSING)),
            (Class::AlreadyExists, _) => match self.look_up_workload(job).await? {
                Outcome::Workload(None) => {
                    let message = format!("An unrelated Workload is named {name}; waiting for it to go.");
                    Err(ApiError::new(Class::AlreadyExists, message))
                }
                found => Ok(found),
            },
            _ => refused_or(error),
        }
    }

    /// No watch would show this Workload, so it would keep its quota and its finalizer for ever.
    async fn withdraw_unlabelled(&self, job: &Key, object: RawObject) -> Answer {
        let (name, uid) = (&object.metadata.name, &object.metadata.uid);
        let (path, patch) = (workloads(job).join(name), json!({"metadata": {"uid": uid, "finalizers": null}}));
        let withdrawn = async {
            self.cluster.patch::<IgnoredAny>(&path, Patch::Merge, &patch).await?;
            self.cluster.remove(&path, uid).await
        };
        withdrawn.await.map_err(|error| error.during(&format!("delete Workload {name}")))?;
        let label = self.api.job_label();
        let problem = format!(
            "An admission webhook or policy drops or changes the label {label} of Workload {name}; make it leave that alone."
        );
        Ok(Outcome::Refused(Refusal::Denied(problem, Some(Symptom::Policy))))
    }

    async fn resolve_priority(&self, request: &mut Request) -> Result<(), ApiError> {
        let value_of = |class: &Value| class["value"].as_i64().unwrap_or(0);
        if let Some(class) = request.priority_class.clone() {
            let PriorityClass { resource, name } = &class;
            let found = self.cluster.find(&Path::collection(*resource, None).join(name)).await;
            let found = found.map_err(|error| error.during(&format!("read {} {name}", resource.kind)))?;
            let missing = format!("The {} {name} does not exist; create it, or name another.", resource.kind);
            request.set_priority(Some(&class), value_of(&found.ok_or(ApiError::new(Class::Lasting, missing))?));
            return Ok(());
        }
        let resource = PriorityClass::OF_PODS;
        let all = self.cluster.list_all(&Path::collection(resource, None), |class: Value| class).await;
        let all = all.map_err(|error| error.during("look up the default PriorityClass"))?.1;
        // Should there be several, Kubernetes takes the lowest.
        let default = all.iter().filter(|class| class["globalDefault"] == true).min_by_key(|class| value_of(class));
        let class = default.map(|class| PriorityClass { resource, name: text(&class["metadata"]["name"]).to_owned() });
        request.set_priority(class.as_ref(), default.map_or(0, value_of));
        Ok(())
    }

    pub(super) async fn read_grant(&self, workload: &Workload) -> Result<Grant, ApiError> {
        let mut flavors = BTreeMap::new();
        for name in kueue::flavors(workload) {
            let flavor =
                self.cluster.get(&Path::collection(RESOURCE_FLAVOR, None).join(&name)).await.map_err(|error| {
                    let error = error.during(&format!("read ResourceFlavor {name}"));
                    ApiError { reason: Some("KueueResourceFlavorReadFailed"), ..error }
                })?;
            flavors.insert(name, flavor);
        }
        Ok(Grant::new(workload, &flavors))
    }

    pub(super) async fn change_workload(&self, job: &Key, workload: &Workload, change: WorkloadChange) -> Answer {
        let (path, action) = (workloads(job).join(&workload.name), format!("update Workload {}", workload.name));
        let written = match kueue::change(workload, change, self.cluster.clock().now()) {
            Change::Object(mut patch) => {
                if change == WorkloadChange::Protect {
                    self.mark_as_ours(&mut patch);
                }
                self.cluster.patch(&path, Patch::Merge, &patch).await
            }
            Change::Status(patch) => self.cluster.patch(&path.join("status"), Patch::Merge, &patch).await,
            Change::Deletion => {
                let preconditions = json!({"uid": workload.uid, "resourceVersion": workload.version.to_string()});
                return match self.cluster.delete::<IgnoredAny>(&path, &json!({"preconditions": preconditions})).await {
                    Ok(_) => self.look_up_workload(job).await,
                    Err(error) => stale_or(error, &format!("delete Workload {}", workload.name)),
                };
            }
        };
        written.map(|object| self.learn_workload(job, object)).or_else(|error| stale_or(error, &action))
    }
}

fn workloads(job: &Key) -> Path {
    Path::collection(WORKLOAD, Some(&job.namespace))
}
