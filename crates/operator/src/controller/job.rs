//! Reads and deletes the job's own object.

use firesteel_api::JobObject;
use firesteel_client::{Class, Patch, Path};
use firesteel_lifecycle::Job;
use firesteel_objects::resource::NAMESPACE;
use firesteel_objects::{AnyObject, RawObject};
use serde::de::IgnoredAny;
use serde_json::json;

use super::Controller;
use super::answer::{Answer, stale_or};
use super::cached::CachedJob;
use super::context::PassContext;
use crate::cache::{Key, Observation};

impl Controller {
    pub(super) fn job_path(&self, object: &JobObject) -> Path {
        Path::object(self.api.resource, object.namespace(), object.name())
    }

    /// Takes in the answer to a write, and returns the job as the cache then has it.
    pub(super) fn learn_job(&self, context: &mut PassContext, written: RawObject) -> Option<Job> {
        let observation = self.observe_job(written);
        self.state().jobs.learn(observation);
        self.refresh_job(context)
    }

    pub(super) fn observe_job(&self, object: RawObject) -> Observation<CachedJob> {
        CachedJob::observe(self.api, self.settings(), object, self.client.clock().now())
    }

    fn refresh_job(&self, context: &mut PassContext) -> Option<Job> {
        let state = self.state();
        context.object = state.object(&context.job);
        state.job(&context.job, &self.settings().selection.instance)
    }

    pub(super) async fn look_up_job(&self, context: &mut PassContext) -> Answer<Option<Job>> {
        // A long name is shortened in the job's label, but an owner reference has it in full.
        let owners = context.pass.pods().drivers.iter().map(|driver| &driver.owner);
        let owner = owners.chain(context.pass.workload().map(|workload| &workload.owner)).flatten().next();
        let name = context.object.as_deref().map(JobObject::name).or(owner.map(|owner| &*owner.name));
        let path =
            Path::collection(self.api.resource, Some(&context.job.namespace)).named(name.unwrap_or(&context.job.name));
        let (version, found) = match self.client.list_all(&path, |object| self.observe_job(object)).await {
            Ok(listed) => listed,
            Err(error) if error.class == Class::NotFound => {
                // The CRD is gone, unless the 404 came from a gateway. Listing pods checks that.
                self.look_up_pods(&context.job, false).await?;
                context.object = None;
                return Ok(None);
            }
            Err(error) => return Err(error.during(&format!("read the {}", self.api.resource.kind)).into()),
        };
        self.state().jobs.learn_list(&context.job, version, found, |_| true);
        let (before, job) = (context.object.clone(), self.refresh_job(context));
        // If the reply to one of our status writes was lost, its events have not been published yet.
        if let (Some(before), Some(job)) = (before, &job)
            && let Some(record) = job.record()
            && before.uid() == job.meta().uid
            && job.meta().outside_scope_of.is_none()
        {
            self.announce(&before, record);
        }
        Ok(job)
    }

    /// If the namespace cannot be read, the next launch finds out all the same.
    pub(super) async fn namespace_is_terminating(&self, job: &Key) -> bool {
        let namespace = self.client.get::<AnyObject>(&Path::collection(NAMESPACE, None).join(&job.namespace)).await;
        namespace.is_ok_and(|found| found.metadata.deletion_timestamp.is_some())
    }

    pub(super) async fn drop_inherited_finalizer(
        &self,
        context: &mut PassContext,
        object: &JobObject,
    ) -> Answer<Option<Job>> {
        let kept = object.finalizers.iter().filter(|name| Some(name.as_str()) != self.api.inherited_finalizer);
        let version = object.job.meta().version.to_string();
        let patch = json!({"metadata": {"resourceVersion": version, "finalizers": Vec::from_iter(kept)}});
        match self.client.patch(&self.job_path(object), Patch::Merge, &patch).await {
            Ok(written) => Ok(self.learn_job(context, written)),
            Err(error) => Err(stale_or(error, "remove the former operator's finalizer")),
        }
    }

    pub(super) async fn delete_job(&self, context: &mut PassContext, object: &JobObject) -> Answer<Option<Job>> {
        let preconditions = json!({"uid": object.uid(), "resourceVersion": object.job.meta().version.to_string()});
        let options = json!({"preconditions": preconditions, "propagationPolicy": "Background"});
        match self.client.delete::<IgnoredAny>(&self.job_path(object), &options).await {
            Ok(_) => self.look_up_job(context).await,
            Err(error) => Err(stale_or(error, "delete the expired application")),
        }
    }
}
