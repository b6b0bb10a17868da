//! Creates a driver's companions, resolves clashes of their names, and deletes them when the attempt ends.

use firesteel_api::launch::COMPANION_KINDS;
use firesteel_api::{Companion, CreatedCompanion, JobObject};
use firesteel_client::{ApiError, Class, Path};
use firesteel_lifecycle::{Clash, Driver};
use firesteel_objects::{AnyObject, Metadata, Resource};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Controller;
use super::context::PassContext;
use crate::cache::Key;

/// Formats the list of companions for the driver's annotation, which saves a search at the attempt's end.
pub fn write_list(all: &[CreatedCompanion]) -> String {
    Vec::from_iter(all.iter().map(|one| format!("{}/{}/{}", listed_kind(one.resource), one.name, one.uid))).join(",")
}

fn read_list(list: &str) -> Option<Vec<CreatedCompanion>> {
    let entries = list.split_terminator(',').map(|entry| {
        let [kind, name, uid] = entry.split('/').collect::<Vec<_>>().try_into().ok()?;
        let resource = COMPANION_KINDS.into_iter().find(|resource| listed_kind(*resource) == kind)?;
        Some(CreatedCompanion { resource, name: name.to_owned(), uid: uid.to_owned(), address: None })
    });
    entries.collect()
}

/// A kind's name in that list: its plural, plus its group if an earlier kind has the same plural.
fn listed_kind(resource: Resource) -> String {
    match COMPANION_KINDS.iter().find(|known| known.plural == resource.plural) == Some(&resource) {
        true => resource.plural.to_owned(),
        false => format!("{}.{}", resource.plural, resource.group()),
    }
}

#[derive(Deserialize)]
struct Found {
    metadata: Metadata,
    #[serde(default)]
    spec: FoundSpec,
}

#[derive(Default, Deserialize)]
struct FoundSpec {
    #[serde(rename = "clusterIP")]
    address: Option<String>,
}

impl Controller {
    /// Creates the companion, or keeps an identical one from a launch that broke off.
    pub(super) async fn ensure_companion(
        &self,
        job: &Key,
        object: &JobObject,
        wanted: &Companion,
    ) -> Result<CreatedCompanion, ApiError> {
        let collection = Path::collection(wanted.resource, Some(&job.namespace));
        let made = |Found { metadata, spec }| CreatedCompanion {
            resource: wanted.resource,
            name: metadata.name,
            uid: metadata.uid,
            address: spec.address,
        };
        let resolve = |found: &Found| self.api.identity(object).resolve_clash(&found.metadata, wanted.marks());
        let create = async || self.client.create(&collection, &wanted.object).await.map(made);
        match create().await {
            Err(ApiError { class: Class::AlreadyExists, .. }) => {}
            Err(ApiError { class: Class::NotFound, .. }) => {
                let message = format!("the cluster does not serve {}; install its CRD", wanted.resource.api_version);
                return Err(ApiError::new(Class::NotFound, message));
            }
            // The server checks quota before names, so an object that we created earlier can itself cause the refusal.
            Err(refusal @ ApiError { class: Class::Refused, .. }) => {
                let existing = self.client.get::<Found>(&collection.clone().join(wanted.name())).await;
                let kept = existing.ok().filter(|found| resolve(found) == Clash::Adopt);
                return kept.map(made).ok_or(refusal);
            }
            result => return result,
        }
        let path = collection.clone().join(wanted.name());
        let found = self.read_clashing::<Found>(&path).await?;
        let is_going = || ApiError::new(Class::Transient, "an earlier object of that name is still being deleted");
        match resolve(&found) {
            Clash::Adopt => return Ok(made(found)),
            Clash::Replace => self.client.remove(&path, &found.metadata.uid).await?,
            Clash::AwaitPredecessor => return Err(is_going()),
            Clash::AwaitStranger => {
                let message = "an unrelated one has that name; waiting for it to go, or for another name in the spec";
                return Err(ApiError::new(Class::AlreadyExists, message));
            }
        }
        create().await.map_err(|error: ApiError| if error.class == Class::AlreadyExists { is_going() } else { error })
    }

    /// Reads the object that a create has just run into.
    pub(super) async fn read_clashing<T: DeserializeOwned>(&self, path: &Path) -> Result<T, ApiError> {
        self.client.get(path).await.map_err(|error| match error.class {
            Class::NotFound => ApiError { class: Class::Transient, ..error },
            Class::Refused => ApiError { class: Class::Persistent, ..error },
            _ => error,
        })
    }

    pub(super) async fn sweep(
        &self,
        context: &mut PassContext,
        object: &JobObject,
        driver: Option<&Driver>,
    ) -> Result<(), ApiError> {
        let (job, list) = (&context.job, driver.and_then(|driver| driver.companions.as_ref()));
        // Whoever may patch the pod can edit the list, so it is trusted only if this process wrote it.
        let is_trusted = context.companions.take().as_ref() == list;
        if let Some(listed) = list.and_then(|list| read_list(list))
            && (is_trusted || self.owns_all(object, &listed).await?)
        {
            match self.remove_all(job, &listed).await {
                // A companion was replaced after the list was written, so the list is out of date.
                Err(error) if error.class == Class::Conflict => {}
                result => return result,
            }
        }
        let owned = self.search(job, object).await?;
        self.remove_all(job, &owned).await
    }

    async fn owns_all(&self, object: &JobObject, listed: &[CreatedCompanion]) -> Result<bool, ApiError> {
        for CreatedCompanion { resource, name, uid, .. } in listed {
            match self.client.get::<AnyObject>(&Path::object(*resource, object.namespace(), name)).await {
                Ok(AnyObject { metadata }) if metadata.uid == *uid && metadata.is_owned_by(object.uid()) => {}
                Err(error) if error.class == Class::Transient => return Err(error.during(&format!("read {name}"))),
                _ => return Ok(false),
            }
        }
        Ok(!listed.is_empty())
    }

    async fn remove_all(&self, job: &Key, companions: &[CreatedCompanion]) -> Result<(), ApiError> {
        for CreatedCompanion { resource, name, uid, .. } in companions {
            let removed = self.client.remove(&Path::object(*resource, &job.namespace, name), uid).await;
            removed.map_err(|error| error.during(&format!("delete {} {name}", resource.kind)))?;
        }
        Ok(())
    }

    pub(super) async fn search(&self, job: &Key, object: &JobObject) -> Result<Vec<CreatedCompanion>, ApiError> {
        let (selector, mut owned) = (self.selector_of(job), Vec::new());
        for resource in COMPANION_KINDS {
            let path = Path::collection(resource, Some(&job.namespace)).with("labelSelector", &selector);
            let ours = |found: Metadata| {
                let is_ours = self.api.identity(object).is_companion(&found);
                is_ours.then_some(CreatedCompanion { resource, name: found.name, uid: found.uid, address: None })
            };
            match self.client.search(&path, ours).await {
                Ok((_, found)) => owned.extend(found),
                // A kind that is not installed, or that we may not list, holds nothing of ours.
                Err(error) if error.class != Class::Transient && !matches!(resource.kind, "ConfigMap" | "Service") => {}
                Err(error) => return Err(error.during(&format!("list {}", resource.plural))),
            }
        }
        Ok(owned)
    }
}
