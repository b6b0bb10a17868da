//! The calls on one object: get, create, replace, patch and delete.

use firesteel_lifecycle::{Evidence, StopEvents};
use firesteel_objects::Event;
use firesteel_objects::keys::FIELD_MANAGER;
use firesteel_objects::resource::EVENT;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use http_body_util::BodyExt;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio_util::bytes::Bytes;

use crate::client::{Call, Client, JSON};
use crate::error::{ApiError, Class};
use crate::path::Path;

#[derive(Clone, Copy)]
pub enum Patch {
    Merge,
    Strategic,
    /// Server-side apply, which takes over any field that another manager holds.
    Apply,
}

impl Client {
    pub async fn get<T: DeserializeOwned>(&self, path: &Path) -> Result<T, ApiError> {
        self.call(Method::GET, path, None).await
    }

    /// Returns `None` if the object does not exist.
    pub async fn find<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, ApiError> {
        match self.get(path).await {
            Err(error) if error.class == Class::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// Reads the events of the pod with this UID, to learn whether the kubelet stopped Spark's container.
    pub async fn stop_events(&self, namespace: &str, uid: &str, evidence: &Evidence) -> Result<StopEvents, ApiError> {
        let path = Path::collection(EVENT, Some(namespace)).with("fieldSelector", &format!("involvedObject.uid={uid}"));
        let (_, events) = self.list_all(&path, |event: Event| event).await?;
        Ok(StopEvents::of(&events, evidence))
    }

    pub async fn create<T: DeserializeOwned>(&self, path: &Path, object: &impl Serialize) -> Result<T, ApiError> {
        self.call(Method::POST, path, Some((JSON, encode(object)))).await
    }

    pub async fn replace<T: DeserializeOwned>(&self, path: &Path, object: &impl Serialize) -> Result<T, ApiError> {
        self.call(Method::PUT, path, Some((JSON, encode(object)))).await
    }

    pub async fn patch<T: DeserializeOwned>(&self, path: &Path, kind: Patch, patch: &Value) -> Result<T, ApiError> {
        let (content_type, path) = match kind {
            Patch::Merge => ("application/merge-patch+json", path),
            Patch::Strategic => ("application/strategic-merge-patch+json", path),
            Patch::Apply => (
                "application/apply-patch+yaml",
                &path.clone().with("fieldManager", FIELD_MANAGER).with("force", "true"),
            ),
        };
        self.call(Method::PATCH, path, Some((content_type, encode(patch)))).await
    }

    /// `options` are the fields of Kubernetes' DeleteOptions.
    pub async fn delete<T: DeserializeOwned>(&self, path: &Path, options: &Value) -> Result<T, ApiError> {
        self.call(Method::DELETE, path, Some((JSON, encode(options)))).await
    }

    /// Deletes the object only if it has this UID. It is not an error if no object has the name.
    pub async fn remove(&self, path: &Path, uid: &str) -> Result<(), ApiError> {
        let options = json!({"preconditions": {"uid": uid}, "propagationPolicy": "Background"});
        match self.delete::<IgnoredAny>(path, &options).await {
            Err(error) if error.class != Class::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &Path,
        body: Option<(&str, Bytes)>,
    ) -> Result<T, ApiError> {
        let bytes = self.read(Call { method, path, accept: JSON, body }).await?;
        serde_json::from_slice(&bytes).map_err(|error| ApiError::unreadable(&error))
    }

    /// Streams a response's body. The deadline covers only the wait for the response to start.
    pub async fn stream(&self, path: &Path) -> Result<BoxStream<'static, Result<Bytes, ApiError>>, ApiError> {
        let call = Call { method: Method::GET, path, accept: JSON, body: None };
        let body = self.exchange("WATCH", &call, |body| std::future::ready(Ok(body))).await?;
        Ok(body.into_data_stream().map_err(|error| ApiError::transport(&error)).boxed())
    }
}

fn encode(body: &impl Serialize) -> Bytes {
    serde_json::to_vec(body).unwrap_or_default().into()
}
