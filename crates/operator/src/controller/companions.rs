//! A driver's companions: taking their names, and giving them back.

use firesteel_api::launch::{COMPANION_KINDS, SPEC_HASH_ANNOTATION};
use firesteel_api::{Application, Companion, Made, Resource};
use firesteel_lifecycle::Driver;
use firesteel_lifecycle::pod::{ATTEMPT_ANNOTATION, Metadata};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Controller;
use super::reconcile::Sitting;
use crate::cache::Key;
use crate::cluster::{AnyObject, ApiError, Class, Path};

/// The driver carries the list of its companions, which spares a search at the attempt's end.
pub fn write_list(all: &[Made]) -> String {
    Vec::from_iter(all.iter().map(|one| format!("{}/{}/{}", listed_kind(one.resource), one.name, one.uid))).join(",")
}

fn read_list(list: &str) -> Option<Vec<Made>> {
    let entries = list.split_terminator(',').map(|entry| {
        let [kind, name, uid] = entry.split('/').collect::<Vec<_>>().try_into().ok()?;
        let resource = COMPANION_KINDS.into_iter().find(|resource| listed_kind(*resource) == kind)?;
        Some(Made { resource, name: name.to_owned(), uid: uid.to_owned(), address: None })
    });
    entries.collect()
}

/// The plural, and also the group where an earlier kind has the same.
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
        application: &Application,
        wanted: &Companion,
    ) -> Result<Made, ApiError> {
        let collection = Path::collection(wanted.resource, Some(&job.namespace));
        let made = |Found { metadata, spec }| Made {
            resource: wanted.resource,
            name: metadata.name,
            uid: metadata.uid,
            address: spec.address,
        };
        let create = async || self.cluster.create(&collection, &wanted.object).await.map(made);
        match create().await {
            Err(ApiError { class: Class::AlreadyExists, .. }) => {}
            Err(ApiError { class: Class::NotFound, .. }) => {
                let message = format!("the cluster does not serve {}; install its CRD", wanted.resource.api_version);
                return Err(ApiError::new(Class::NotFound, message));
            }
            // A quota is checked first, and counts the very object that we made earlier.
            Err(refusal @ ApiError { class: Class::Refused, .. }) => {
                let existing = self.cluster.get::<Found>(&collection.clone().join(wanted.name())).await;
                let kept = existing.ok().filter(|found| is_as_wanted(&found.metadata, application, wanted));
                return kept.map(made).ok_or(refusal);
            }
            result => return result,
        }
        let path = collection.clone().join(wanted.name());
        let found = self.read_clashing::<Found>(&path).await?;
        if is_as_wanted(&found.metadata, application, wanted) {
            return Ok(made(found));
        }
        let existing = found.metadata;
        let has_our_label = existing.labels.get(self.api.job_label()).is_some_and(|label| **label == *job.name);
        let owners = &existing.owner_references;
        let is_replaceable = is_owned(&existing, application) || (has_our_label && owners.is_empty());
        let is_of_namesake =
            owners.iter().any(|owner| self.api.resource().is_target_of(owner) && owner.name == application.name);
        let is_going = || ApiError::new(Class::Passing, "an earlier one of that name is still being deleted");
        if existing.deletion_timestamp.is_some() || (is_of_namesake && !is_replaceable) {
            return Err(is_going());
        }
        if !is_replaceable {
            let message = "an unrelated one has that name; waiting for it to go, or for another name in the spec";
            return Err(ApiError::new(Class::AlreadyExists, message));
        }
        self.cluster.remove(&path, &existing.uid).await?;
        create().await.map_err(|error: ApiError| if error.class == Class::AlreadyExists { is_going() } else { error })
    }

    /// Reads the object that a create has just run into.
    pub(super) async fn read_clashing<T: DeserializeOwned>(&self, path: &Path) -> Result<T, ApiError> {
        self.cluster.get(path).await.map_err(|error| match error.class {
            Class::NotFound => ApiError { class: Class::Passing, ..error },
            Class::Refused => ApiError { class: Class::Lasting, ..error },
            _ => error,
        })
    }

    pub(super) async fn sweep(
        &self,
        sitting: &mut Sitting,
        application: &Application,
        driver: Option<&Driver>,
    ) -> Result<(), ApiError> {
        let (job, list) = (&sitting.job, driver.and_then(|driver| driver.companions.as_ref()));
        // Whoever may patch the pod can edit the list, so only the one that we wrote is taken at its word.
        let is_trusted = sitting.companions.take().as_ref() == list;
        if let Some(listed) = list.and_then(|list| read_list(list))
            && (is_trusted || self.owns_all(application, &listed).await?)
        {
            match self.remove_all(job, &listed).await {
                // One was replaced after the list was written, so the list cannot be trusted.
                Err(error) if error.class == Class::Conflict => {}
                result => return result,
            }
        }
        let owned = self.search(job, application).await?;
        self.remove_all(job, &owned).await
    }

    async fn owns_all(&self, application: &Application, listed: &[Made]) -> Result<bool, ApiError> {
        for Made { resource, name, uid, .. } in listed {
            match self.cluster.get::<AnyObject>(&Path::object(*resource, &application.namespace, name)).await {
                Ok(AnyObject { metadata }) if metadata.uid == *uid && is_owned(&metadata, application) => {}
                Err(error) if error.class == Class::Passing => return Err(error.during(&format!("read {name}"))),
                _ => return Ok(false),
            }
        }
        Ok(!listed.is_empty())
    }

    async fn remove_all(&self, job: &Key, companions: &[Made]) -> Result<(), ApiError> {
        for Made { resource, name, uid, .. } in companions {
            let removed = self.cluster.remove(&Path::object(*resource, &job.namespace, name), uid).await;
            removed.map_err(|error| error.during(&format!("delete {} {name}", resource.kind)))?;
        }
        Ok(())
    }

    pub(super) async fn search(&self, job: &Key, application: &Application) -> Result<Vec<Made>, ApiError> {
        let (selector, mut owned) = (self.selector_of(job), Vec::new());
        for resource in COMPANION_KINDS {
            let path = Path::collection(resource, Some(&job.namespace)).with("labelSelector", &selector);
            let ours = |found: Metadata| {
                let is_ours = is_owned(&found, application) || was_owned(&found, application);
                is_ours.then_some(Made { resource, name: found.name, uid: found.uid, address: None })
            };
            match self.cluster.search(&path, ours).await {
                Ok((_, found)) => owned.extend(found),
                // A kind that is not installed, or that we are not trusted with, holds nothing of ours.
                Err(error) if error.class != Class::Passing && !matches!(resource.kind, "ConfigMap" | "Service") => {}
                Err(error) => return Err(error.during(&format!("list {}", resource.plural))),
            }
        }
        Ok(owned)
    }
}

pub(super) fn is_owned(object: &Metadata, application: &Application) -> bool {
    object.owner_references.iter().any(|owner| owner.uid == application.job.uid)
}

/// A restore takes the owner off a job's companions.
fn was_owned(object: &Metadata, application: &Application) -> bool {
    let is_companion = object.annotations.contains_key(ATTEMPT_ANNOTATION) && object.owner_references.is_empty();
    is_companion && object.is_restored() && application.job.is_restored
}

fn is_as_wanted(existing: &Metadata, application: &Application, wanted: &Companion) -> bool {
    let marks = &wanted.object["metadata"]["annotations"];
    let has_mark = |key: &str| existing.annotations.get(key).is_some_and(|mark| marks[key] == **mark);
    is_owned(existing, application)
        && existing.deletion_timestamp.is_none()
        && has_mark(ATTEMPT_ANNOTATION)
        && has_mark(SPEC_HASH_ANNOTATION)
}
