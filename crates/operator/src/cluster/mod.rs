//! Calls to the API server, each with a deadline and none retried behind the caller's back.

mod clock;
mod connection;
mod credentials;
mod error;
mod fence;
mod list;
mod pace;
mod path;
mod plugin;
mod transport;
mod trust;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::part::FIELD_MANAGER;
use firesteel_api::{Resource, Versioned};
use firesteel_lifecycle::pod::{Event, Metadata};
use firesteel_lifecycle::{Evidence, StopEvents};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio_util::bytes::Bytes;

use crate::metrics::Calls;
pub use clock::Clock;
use connection::Server;
use credentials::Credentials;
pub use error::{ApiError, Class};
pub use fence::Fence;
pub use pace::Pace;
pub use path::Path;
use transport::{Call, Pool};
pub use watch::{Backoff, Watch, WatchEvent};

pub const EVENT: Resource = Resource { api_version: "v1", kind: "Event", plural: "events" };
const JSON: &str = "application/json";

#[derive(Clone)]
pub struct Cluster {
    server: Arc<Server>,
    credentials: Arc<Credentials>,
    pool: Pool,
    deadline: Duration,
    fence: Option<Fence>,
    calls: Option<Calls>,
    pace: Pace,
    clock: Clock,
}

#[derive(Clone, Copy)]
pub enum Patch {
    Merge,
    Strategic,
    /// Server-side, taking over any field that another manager holds.
    Apply,
}

/// Any object, of which only the metadata matters.
#[derive(Deserialize)]
pub struct AnyObject {
    pub metadata: Metadata,
}

impl Versioned for AnyObject {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Cluster {
    /// Fails at once if the credentials cannot be had. It sends nothing yet.
    pub async fn connect(config: kube::Config, deadline: Duration) -> Result<Self, ApiError> {
        let credentials = Arc::new(Credentials::new(config.auth_info.clone()));
        let (pool, fence, calls, pace, clock) = Default::default();
        let unusable =
            |problem| ApiError::new(Class::Lasting, format!("cannot use the cluster's credentials: {problem}"));
        let server = Arc::new(Server::new(config).map_err(|error| unusable(error.to_string()))?);
        let cluster = Self { server, credentials, pool, deadline, fence, calls, pace, clock };
        cluster.sign_in().await.map_err(unusable)?;
        Ok(cluster)
    }

    /// The same cluster over connections of its own, for use on another thread.
    pub(crate) fn apart(&self) -> Self {
        Self { pool: Pool::default(), pace: Pace::default(), ..self.clone() }
    }

    /// The same cluster, whose calls set `pace`.
    pub fn setting(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    pub(crate) fn measured_by(self, calls: Calls) -> Self {
        Self { calls: Some(calls), ..self }
    }

    /// The same cluster, to which no write starts once `fence` has closed.
    pub(crate) fn behind(&self, fence: Fence) -> Self {
        Self { fence: Some(fence), ..self.clone() }
    }

    pub(crate) fn with_deadline(&self, deadline: Duration) -> Self {
        Self { deadline, ..self.clone() }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn address(&self) -> String {
        self.server.config.cluster_url.to_string()
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        &self.server.config.default_namespace
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &Path) -> Result<T, ApiError> {
        self.call(Method::GET, path, None).await
    }

    /// Nothing, if the object does not exist.
    pub async fn find<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, ApiError> {
        match self.get(path).await {
            Err(error) if error.class == Class::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// Whether the kubelet stopped Spark's container in the pod of this UID.
    pub async fn stop_events(&self, namespace: &str, uid: &str, evidence: &Evidence) -> Result<StopEvents, ApiError> {
        let path = Path::collection(EVENT, Some(namespace)).with("fieldSelector", &format!("involvedObject.uid={uid}"));
        let (_, events) = self.list_all(&path, |event: Event| event).await?;
        Ok(StopEvents::of(&events, evidence))
    }

    pub async fn create<T: DeserializeOwned>(&self, path: &Path, object: &Value) -> Result<T, ApiError> {
        self.call(Method::POST, path, Some((JSON, object))).await
    }

    pub async fn replace<T: DeserializeOwned>(&self, path: &Path, object: &Value) -> Result<T, ApiError> {
        self.call(Method::PUT, path, Some((JSON, object))).await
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
        self.call(Method::PATCH, path, Some((content_type, patch))).await
    }

    /// `options` are the fields of Kubernetes' DeleteOptions.
    pub async fn delete<T: DeserializeOwned>(&self, path: &Path, options: &Value) -> Result<T, ApiError> {
        self.call(Method::DELETE, path, Some((JSON, options))).await
    }

    /// Deletes the object of this UID and no other. It is no error if the name is free already.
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
        body: Option<(&str, &Value)>,
    ) -> Result<T, ApiError> {
        let body = body.map(|(content_type, body)| (content_type, serde_json::to_vec(body).unwrap_or_default().into()));
        let bytes = self.read(Call { method, path, accept: JSON, body }).await?;
        serde_json::from_slice(&bytes).map_err(|error| ApiError::unreadable(&error))
    }

    /// Only the start of the answer has a deadline.
    pub async fn stream(&self, path: &Path) -> Result<BoxStream<'static, Result<Bytes, ApiError>>, ApiError> {
        let call = Call { method: Method::GET, path, accept: JSON, body: None };
        let body = self.exchange("WATCH", &call, |body| std::future::ready(Ok(body))).await?;
        Ok(body.into_data_stream().map_err(|error| ApiError::transport(&error)).boxed())
    }
}
