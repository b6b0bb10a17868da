//! Makes the parts of a long-running service, a SparkCluster or a SparkConnect, match its spec.

use std::sync::Arc;

use firesteel_api::part_write::{self, PartWrite};
use firesteel_api::profile::Maxima;
use firesteel_api::{Form, JobObject, Parts, WantedPart};
use firesteel_client::{ApiError, Class, Patch, Path};
use firesteel_lifecycle::{Failure, Part, Phase, Pods, Workload};
use firesteel_objects::resource::POD;
use firesteel_objects::{RawObject, Resource};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Controller;
use super::answer::{Answer, EffectError, refused_or, stale_or};
use super::cached::CachedPart;
use super::context::PassContext;
use crate::cache::Key;

impl Controller {
    pub(super) fn part_selector(&self, of_job: &str) -> String {
        match self.api.form {
            Form::Service(service) => format!("{of_job},{}", service.part_label()),
            _ => of_job.to_owned(),
        }
    }

    pub(super) async fn look_up_parts(&self, job: &Key, kinds: &[Resource]) -> Result<Pods, ApiError> {
        let selector = self.part_selector(&self.selector_of(job));
        for &kind in kinds {
            let path = Path::collection(kind, Some(&job.namespace)).with("labelSelector", &selector);
            let listed =
                self.client.list_all(&path, |object: RawObject| CachedPart::observe(self.api, kind, &object)).await;
            let (version, found) = listed.map_err(|error| error.during(&format!("list its {}", kind.plural)))?;
            self.state().parts_of_kind(kind).learn_list(job, version, found, |_| true);
        }
        Ok(self.state().pods_of(job))
    }

    pub(super) async fn delete_part(&self, job: &Key, part: &Part) -> Answer<Pods> {
        let mut kinds = self.part_kinds().iter().chain([&POD]);
        let Some(&kind) = kinds.find(|kind| kind.kind == part.kind) else { return Err(Failure::Stale.into()) };
        // An unfinished run must not go before its driver does, or its successor would start beside that driver.
        let propagation = if part.run.is_some_and(|run| run.succeeded.is_none()) { "Foreground" } else { "Background" };
        let options = json!({"preconditions": {"uid": part.uid}, "propagationPolicy": propagation});
        match self.client.delete::<IgnoredAny>(&Path::object(kind, &job.namespace, &part.name), &options).await {
            Ok(_) if kind == POD => Ok(self.look_up_pods(job, true).await?),
            Ok(_) => Ok(self.look_up_parts(job, &[kind]).await?),
            Err(error) => Err(stale_or(error, &format!("delete {} {}", part.kind, part.name))),
        }
    }

    pub(super) async fn apply(
        &self,
        context: &PassContext,
        object: &Arc<JobObject>,
        workload: Option<&Workload>,
    ) -> Answer<Pods> {
        let mut profile = self.profile_of(object).await?;
        // A maximum that has been lowered must not keep a running service's other parts from being repaired.
        if let Some(profile) = profile.as_mut().filter(|_| self.has_its_pods(object, &context.pass.pods().parts)) {
            profile.maxima = Maxima::default();
        }
        let grant = self.grant_for(object, profile.as_ref(), 0, workload).await?;
        let (Parts { parts, .. }, findings) =
            self.prepare_under(profile, object, grant, |job, findings| job.parts(findings)).await?;
        let pods = match self.apply_parts(context, object, &parts).await {
            Ok(pods) => pods,
            Err(error) => {
                return Err(refused_or(ApiError { message: self.redact(object, None, error.message).await, ..error }));
            }
        };
        self.warn_of_spec(object, &findings);
        self.announce_admission(object, workload);
        Ok(pods)
    }

    async fn apply_parts(
        &self,
        context: &PassContext,
        object: &JobObject,
        wanted: &[WantedPart],
    ) -> Result<Pods, ApiError> {
        let (job, names) = (&context.job, Vec::from_iter(wanted.iter().map(|part| (part.resource.kind, part.name()))));
        for part in context.pass.pods().parts.iter().filter(|part| part.is_unwanted(object.uid(), &names)) {
            if let Err(EffectError::Api(error)) = self.delete_part(job, part).await {
                return Err(error);
            }
        }
        let is_running = object.job.record().is_some_and(|record| record.state().phase() == Phase::Running);
        let mut refusal = None;
        for part in wanted {
            let applied = self.apply_part(job, object, part, wanted).await;
            match applied.map_err(|error| error.during(&format!("apply {} {}", part.resource.kind, part.name()))) {
                // One part that cannot be changed must not keep the others from being repaired.
                Err(error) if error.class == Class::Refused && is_running => refusal = refusal.or(Some(error)),
                applied => applied?,
            }
        }
        refusal.map_or_else(|| Ok(self.state().pods_of(job)), Err)
    }

    async fn apply_part(
        &self,
        job: &Key,
        object: &JobObject,
        part: &WantedPart,
        all: &[WantedPart],
    ) -> Result<(), ApiError> {
        let path = Path::object(part.resource, &job.namespace, part.name());
        let found = self.client.find::<Value>(&path).await?;
        let written: Box<RawValue> =
            match part_write::decide(&self.api.identity(object), object.job.meta().generation, part, all, found) {
                PartWrite::Create => {
                    self.client.create(&Path::collection(part.resource, Some(&job.namespace)), &part.object).await?
                }
                PartWrite::Apply(object) => {
                    self.client.patch(&path, Patch::Apply, &object).await.map_err(name_way_out)?
                }
                PartWrite::Relabel(patch) => self.client.patch(&path, Patch::Merge, &patch).await?,
                PartWrite::Remove { uid } => {
                    self.client.remove(&path, &uid).await?;
                    return self.look_up_pods(job, true).await.map(drop);
                }
                PartWrite::AwaitPredecessor => {
                    return Err(ApiError::new(
                        Class::Transient,
                        "an earlier object of that name is still being deleted",
                    ));
                }
                PartWrite::AwaitStranger => {
                    return Err(ApiError::new(
                        Class::AlreadyExists,
                        "an unrelated one has that name; waiting for it to go",
                    ));
                }
            };
        if part.resource == POD {
            self.learn_pod(job, &parse(&written)?);
        } else {
            self.state().parts_of_kind(part.resource).learn(CachedPart::observe(
                self.api,
                part.resource,
                &parse(&written)?,
            ));
        }
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(answer: &RawValue) -> Result<T, ApiError> {
    serde_json::from_str(answer.get()).map_err(|error| ApiError::unreadable(&error))
}

fn name_way_out(error: ApiError) -> ApiError {
    if !error.message.contains("updates to statefulset spec for fields other than") {
        return error;
    }
    let message = "the edit changes a field that is fixed; undo it, or delete the StatefulSet to have it made anew";
    ApiError { message: message.to_owned(), ..error }
}
