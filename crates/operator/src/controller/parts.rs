//! Makes a standing job's parts what its spec says.

use firesteel_api::launch::POD;
use firesteel_api::mend::{self, Mend};
use firesteel_api::{Application, Companion, RawObject, Resource};
use firesteel_lifecycle::{Outcome, Part, Phase};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Controller;
use super::cached::CachedPart;
use super::effects::{Answer, stale_or};
use super::reconcile::Sitting;
use crate::cache::Key;
use crate::cluster::{ApiError, Class, Patch, Path};

impl Controller {
    pub(super) fn part_selector(&self, of_job: &str) -> String {
        Vec::from_iter([of_job].into_iter().chain(self.api.part_label())).join(",")
    }

    pub(super) async fn look_up_parts(&self, job: &Key, kinds: &[Resource]) -> Answer {
        let selector = self.part_selector(&format!("{}={}", self.api.job_label(), job.name));
        for &kind in kinds {
            let path = Path::collection(kind, Some(&job.namespace)).with("labelSelector", &selector);
            let listed =
                self.cluster.list_all(&path, |object: RawObject| CachedPart::sight(self.api, kind, &object)).await;
            let (version, found) = listed.map_err(|error| error.during(&format!("list its {}", kind.plural)))?;
            self.world().parts_of_kind(kind).learn_list(job, version, found, |_| true);
        }
        Ok(Outcome::Pods(self.world().pods_of(job)))
    }

    pub(super) async fn delete_part(&self, job: &Key, part: &Part) -> Answer {
        let mut kinds = self.api.part_kinds().iter().chain([&POD]);
        let Some(&kind) = kinds.find(|kind| kind.kind == part.kind) else { return Ok(Outcome::Stale) };
        // A run that is replaced must outlast its driver, or its successor would start beside that.
        let propagation = if part.run.is_some_and(|run| run.succeeded.is_none()) { "Foreground" } else { "Background" };
        let options = json!({"preconditions": {"uid": part.uid}, "propagationPolicy": propagation});
        match self.cluster.delete::<IgnoredAny>(&Path::object(kind, &job.namespace, &part.name), &options).await {
            Ok(_) if kind == POD => self.look_up_pods(job, true).await,
            Ok(_) => self.look_up_parts(job, &[kind]).await,
            Err(error) => stale_or(error, &format!("delete {} {}", part.kind, part.name)),
        }
    }

    pub(super) async fn apply_parts(
        &self,
        sitting: &Sitting,
        application: &Application,
        wanted: &[Companion],
    ) -> Answer {
        let job = &sitting.job;
        // An autoscaler that is no longer wanted would undo the new count of replicas.
        let parts = sitting.pass.pods().parts.iter();
        for part in parts.filter(|part| part.is_owned_by(&application.job.uid) || part.is_orphan()) {
            if !part.is_deleted && !wanted.iter().any(|one| one.resource.kind == part.kind && one.name() == part.name) {
                self.delete_part(job, part).await?;
            }
        }
        let is_running = application.job.record.as_ref().is_some_and(|record| record.state().phase() == Phase::Running);
        let mut refusal = None;
        for part in wanted {
            let applied = self.apply_part(job, application, part, wanted).await;
            match applied.map_err(|error| error.during(&format!("apply {} {}", part.resource.kind, part.name()))) {
                // One part that cannot be changed must not keep the others from being mended.
                Err(error) if error.class == Class::Refused && is_running => refusal = refusal.or(Some(error)),
                applied => applied?,
            }
        }
        refusal.map_or_else(|| Ok(Outcome::Pods(self.world().pods_of(job))), Err)
    }

    async fn apply_part(
        &self,
        job: &Key,
        application: &Application,
        part: &Companion,
        all: &[Companion],
    ) -> Result<(), ApiError> {
        let path = Path::object(part.resource, &job.namespace, part.name());
        let found = self.cluster.find::<Value>(&path).await?;
        let written: Box<RawValue> = match mend::decide(self.api, application, part, all, found) {
            Mend::Create => {
                self.cluster.create(&Path::collection(part.resource, Some(&job.namespace)), &part.object).await?
            }
            Mend::Apply(object) => self.cluster.patch(&path, Patch::Apply, &object).await.map_err(name_way_out)?,
            Mend::Relabel(patch) => self.cluster.patch(&path, Patch::Merge, &patch).await?,
            Mend::Remove { uid } => {
                self.cluster.remove(&path, &uid).await?;
                return self.look_up_pods(job, true).await.map(drop);
            }
            Mend::AwaitPredecessor => {
                return Err(ApiError::new(Class::Passing, "an earlier one of that name is still being deleted"));
            }
            Mend::AwaitStranger => {
                return Err(ApiError::new(
                    Class::AlreadyExists,
                    "an unrelated one has that name; waiting for it to go",
                ));
            }
        };
        if part.resource == POD {
            self.learn_pod(job, &parse(&written)?);
        } else {
            self.world().parts_of_kind(part.resource).learn(CachedPart::sight(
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
