//! Creates a driver pod and the companions that it owns. Either all of them are created, or none is left behind.

use firesteel_api::Companion;
use firesteel_lifecycle::Need;
use firesteel_objects::json::text;
use firesteel_objects::keys::APP_ID_LABEL;
use firesteel_objects::resource::POD;
use firesteel_objects::{AnyObject, Metadata, Pod, Resource};
use firesteel_spark::driver::Driver;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::backoff::with_retries;
use crate::client::Client;
use crate::error::{ApiError, Class};
use crate::path::Path;
use crate::verbs::Patch;

pub struct Creation<'a> {
    client: &'a Client,
    app_id: &'a str,
    warn: &'a dyn Fn(&str),
    /// Each object that we created, or may have. Its UID is `None` if no response came.
    made: Vec<(Resource, Path, Option<String>)>,
}

/// The answer to a create, read as a pod or for its metadata alone.
trait Created: DeserializeOwned {
    fn metadata(&self) -> &Metadata;
}

impl Created for Pod {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }
}

impl Created for AnyObject {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }
}

impl<'a> Creation<'a> {
    pub fn new(client: &'a Client, app_id: &'a str, warn: &'a dyn Fn(&str)) -> Self {
        Self { client, app_id, warn, made: Vec::new() }
    }

    /// Returns the pod as the server stored it. After an error or a cancellation, call [`Self::undo`].
    pub async fn run(&mut self, driver: &Driver) -> Result<Pod, ApiError> {
        // Companions come first, so that the kubelet's first try at mounting them succeeds.
        for companion in driver.companions.iter().filter_map(|object| Companion::new(object.clone(), Need::Required)) {
            match self.create::<AnyObject>(companion.resource, &companion.object).await {
                Err(error)
                    if error.class == Class::AlreadyExists && companion.resource.kind == "PersistentVolumeClaim" =>
                {
                    (self.warn)(&format!("claim {} exists, and is used as it is", companion.name()));
                }
                created => drop(created?),
            }
        }
        let companions = self.made.len();
        let pod: Pod = self.create(POD, &driver.pod).await?;
        let (name, uid) = (&pod.metadata.name, &pod.metadata.uid);
        let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid, "controller": true});
        let patch = json!({"metadata": {"ownerReferences": [owner]}});
        for (resource, path, _) in &self.made[..companions] {
            let patched =
                with_retries(async || self.client.patch::<IgnoredAny>(path, Patch::Merge, &patch).await).await;
            patched.map_err(|error| error.during(&format!("make the driver the owner of its {}", resource.kind)))?;
        }
        Ok(pod)
    }

    async fn create<T: Created>(&mut self, resource: Resource, object: &Value) -> Result<T, ApiError> {
        let (namespace, name) = (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
        let (collection, path) = (Path::collection(resource, Some(namespace)), Path::object(resource, namespace, name));
        self.made.push((resource, path.clone(), None));
        let is_in_doubt = std::cell::Cell::new(false);
        let created = with_retries(async || {
            let error = match self.client.create::<T>(&collection, object).await {
                Err(error) => error,
                created => return created,
            };
            if error.class == Class::Transient {
                is_in_doubt.set(true);
            } else if is_in_doubt.get() {
                let earlier = self.find_ours(resource, &path).await?;
                is_in_doubt.set(false);
                return earlier.ok_or(error);
            }
            Err(error)
        })
        .await;
        self.made.pop();
        if created.is_ok() || is_in_doubt.get() {
            let uid = created.as_ref().ok().map(|object| object.metadata().uid.clone());
            self.made.push((resource, path, uid));
        }
        created.map_err(|error| error.during(&format!("create {} {name} in namespace {namespace}", resource.kind)))
    }

    async fn find_ours<T: Created>(&self, resource: Resource, path: &Path) -> Result<Option<T>, ApiError> {
        // Users choose the names of pods and claims, so those may be someone else's. Other names are random.
        let may_be_anothers = matches!(resource.kind, "Pod" | "PersistentVolumeClaim");
        match self.client.get::<T>(path).await {
            Ok(found) => Ok((!may_be_anothers
                || found.metadata().labels.get(APP_ID_LABEL).is_some_and(|id| id == self.app_id))
            .then_some(found)),
            Err(error) if error.class == Class::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn undo(&self) {
        for (resource, path, uid) in self.made.iter().rev() {
            let remove = async || {
                let uid = match uid {
                    Some(uid) => Some(uid.clone()),
                    None => {
                        self.find_ours::<AnyObject>(*resource, path).await?.map(|found| found.metadata().uid.clone())
                    }
                };
                match uid {
                    Some(uid) => self.client.remove(path, &uid).await,
                    None => Ok(()),
                }
            };
            if let Err(error) = with_retries(remove).await {
                (self.warn)(&format!("cannot make sure that {path} is not left behind: {error}"));
            }
        }
    }
}
