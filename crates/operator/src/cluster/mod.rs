//! Calls to the API server, each with a deadline and none retried behind the caller's back.

mod clock;
mod error;
mod fence;
mod pace;
mod watch;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use firesteel_api::part::FIELD_MANAGER;
use firesteel_api::{Resource, Versioned};
use firesteel_lifecycle::pod::{Event, Metadata};
use firesteel_lifecycle::{Evidence, StopEvents};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::header::{ACCEPT, CONTENT_TYPE, DATE, USER_AGENT};
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio_util::bytes::Bytes;

use crate::metrics::Calls;
pub use clock::Clock;
pub use error::{ApiError, Class};
pub use fence::Fence;
pub use pace::Pace;
pub use watch::{Backoff, Watch, WatchEvent};

pub const EVENT: Resource = Resource { api_version: "v1", kind: "Event", plural: "events" };
const PAGE_SIZE: &str = "500";
const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Clone)]
pub struct Cluster {
    config: Arc<kube::Config>,
    client: Arc<Mutex<Arc<kube::Client>>>,
    deadline: Duration,
    fence: Option<Fence>,
    calls: Option<Calls>,
    pace: Pace,
    clock: Clock,
}

/// The address of a collection or an object, with its query.
#[derive(Clone, Debug)]
pub struct Path {
    text: String,
    plural: &'static str,
}

#[derive(Clone, Copy)]
pub enum Patch {
    Merge,
    Strategic,
    /// Server-side, taking over any field that another manager holds.
    Apply,
}

#[derive(Deserialize)]
pub struct List<T> {
    pub metadata: ListMetadata,
    #[serde(default = "Vec::new", deserialize_with = "null_as_empty", bound = "T: Deserialize<'de>")]
    pub items: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListMetadata {
    resource_version: String,
    r#continue: String,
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

fn null_as_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(items: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(items)?.unwrap_or_default())
}

impl<T> List<T> {
    pub fn version(&self) -> u64 {
        self.metadata.resource_version.parse().unwrap_or_default()
    }
}

impl Path {
    /// Lists the kinds that are served there.
    pub fn group(api_version: &str) -> Self {
        let root = if api_version.contains('/') { "/apis" } else { "/api" };
        api_version.split('/').fold(Self { text: root.to_owned(), plural: "" }, Self::join)
    }

    /// With no namespace, the collection across all of them.
    pub fn collection(resource: Resource, namespace: Option<&str>) -> Self {
        let version = Self { plural: resource.plural, ..Self::group(resource.api_version) };
        namespace
            .into_iter()
            .fold(version, |path, namespace| path.join("namespaces").join(namespace))
            .join(resource.plural)
    }

    pub fn object(resource: Resource, namespace: &str, name: &str) -> Self {
        Self::collection(resource, Some(namespace)).join(name)
    }

    pub fn join(self, segment: &str) -> Self {
        Self { text: format!("{self}/{}", utf8_percent_encode(segment, ESCAPED)), ..self }
    }

    pub fn with(self, parameter: &str, value: &str) -> Self {
        let separator = if self.text.contains('?') { '&' } else { '?' };
        Self { text: format!("{self}{separator}{parameter}={}", utf8_percent_encode(value, ESCAPED)), ..self }
    }

    /// Narrows a collection to one name. Unlike a GET, it tells the version at which that is absent.
    pub fn named(self, name: &str) -> Self {
        self.with("fieldSelector", &format!("metadata.name={name}"))
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Cluster {
    pub fn new(mut config: kube::Config, deadline: Duration) -> Result<Self, kube::Error> {
        config.default_retry = false;
        let client = Arc::new(Mutex::new(Arc::new(kube::Client::try_from(config.clone())?)));
        let (pace, clock) = Default::default();
        Ok(Self { config: Arc::new(config), client, deadline, fence: None, calls: None, pace, clock })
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
        self.config.cluster_url.to_string()
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        &self.config.default_namespace
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &Path) -> Result<T, ApiError> {
        self.call(Method::GET, path, JSON, None).await
    }

    /// Nothing, if the object does not exist.
    pub async fn find<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, ApiError> {
        match self.get(path).await {
            Err(error) if error.class == Class::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// Page by page, so that a large list stays small. Also returns the version that it is of.
    pub async fn list_all<R: DeserializeOwned, T>(
        &self,
        path: &Path,
        reduce: impl Fn(R) -> T,
    ) -> Result<(u64, Vec<T>), ApiError> {
        self.list_pages(path, JSON, |object| Some(reduce(object))).await
    }

    /// The metadata of those objects that `is_wanted` picks, however many the others are.
    pub async fn search(&self, path: &Path, is_wanted: impl Fn(&Metadata) -> bool) -> Result<Vec<Metadata>, ApiError> {
        let pick = |object: AnyObject| Some(object.metadata).filter(&is_wanted);
        Ok(self.list_pages(path, METADATA_ONLY, pick).await?.1)
    }

    async fn list_pages<R: DeserializeOwned, T>(
        &self,
        path: &Path,
        accept: &str,
        pick: impl Fn(R) -> Option<T>,
    ) -> Result<(u64, Vec<T>), ApiError> {
        let first_page = path.clone().with("limit", PAGE_SIZE);
        let (mut path, mut objects) = (first_page.clone(), Vec::new());
        loop {
            let page: List<R> = self.call(Method::GET, &path, accept, None).await?;
            let version = page.version();
            objects.extend(page.items.into_iter().filter_map(&pick));
            if page.metadata.r#continue.is_empty() {
                return Ok((version, objects));
            }
            path = first_page.clone().with("continue", &page.metadata.r#continue);
        }
    }

    pub async fn list_metadata(&self, path: &Path) -> Result<List<AnyObject>, ApiError> {
        self.call(Method::GET, path, METADATA_ONLY, None).await
    }

    /// Whether the kubelet stopped Spark's container in the pod of this UID.
    pub async fn stop_events(&self, namespace: &str, uid: &str, evidence: &Evidence) -> Result<StopEvents, ApiError> {
        let path = Path::collection(EVENT, Some(namespace)).with("fieldSelector", &format!("involvedObject.uid={uid}"));
        let (_, events) = self.list_all(&path, |event: Event| event).await?;
        Ok(StopEvents::of(&events, evidence))
    }

    pub async fn create<T: DeserializeOwned>(&self, path: &Path, object: &Value) -> Result<T, ApiError> {
        self.call(Method::POST, path, JSON, Some((JSON, object))).await
    }

    pub async fn replace<T: DeserializeOwned>(&self, path: &Path, object: &Value) -> Result<T, ApiError> {
        self.call(Method::PUT, path, JSON, Some((JSON, object))).await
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
        self.call(Method::PATCH, path, JSON, Some((content_type, patch))).await
    }

    /// `options` are the fields of Kubernetes' DeleteOptions.
    pub async fn delete<T: DeserializeOwned>(&self, path: &Path, options: &Value) -> Result<T, ApiError> {
        self.call(Method::DELETE, path, JSON, Some((JSON, options))).await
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
        accept: &str,
        body: Option<(&str, &Value)>,
    ) -> Result<T, ApiError> {
        let client = self.client();
        let exchange = async {
            let sent = Timestamp::now();
            let response = send(&client, method.clone(), path, accept, body).await?;
            if let Some(date) = response.headers().get(DATE) {
                self.clock.set(date.as_bytes(), sent, Timestamp::now());
            }
            response.into_body().collect_bytes().await.map_err(|error| ApiError::transport(&error))
        };
        let answer = self.measure(method.as_str(), path, self.within_deadline(&client, exchange));
        let bytes = match self.fence.as_ref().filter(|_| method != Method::GET) {
            Some(fence) => fence.guard(answer).await?,
            None => answer.await?,
        };
        serde_json::from_slice(&bytes).map_err(|error| ApiError::unreadable(&error))
    }

    /// Only the start of the answer has a deadline.
    pub async fn stream(&self, path: &Path) -> Result<BoxStream<'static, Result<Bytes, ApiError>>, ApiError> {
        let client = self.client();
        let answer = self.within_deadline(&client, send(&client, Method::GET, path, JSON, None));
        let body = self.measure("WATCH", path, answer).await?.into_body();
        Ok(body.into_data_stream().map_err(|error| ApiError::transport(&error)).boxed())
    }

    async fn measure<T>(
        &self,
        verb: &str,
        path: &Path,
        call: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        let (start, _in_flight) = (Instant::now(), self.pace.begin_call());
        let result = call.await;
        if let Some(calls) = &self.calls {
            calls.count(verb, path.plural, start.elapsed(), result.as_ref().err().map(|error| error.class));
        }
        result
    }

    fn client(&self) -> Arc<kube::Client> {
        self.client.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn within_deadline<T>(
        &self,
        client: &Arc<kube::Client>,
        work: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        tokio::time::timeout(self.deadline, work).await.unwrap_or_else(|_| {
            self.drop_connections(client);
            Err(ApiError::new(Class::Passing, format!("no answer within {:?}", self.deadline)))
        })
    }

    /// What silenced one connection has likely silenced the idle ones, and each would cost a
    /// deadline to find out.
    fn drop_connections(&self, silent: &Arc<kube::Client>) {
        let mut current = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        if Arc::ptr_eq(&current, silent)
            && let Ok(fresh) = kube::Client::try_from(kube::Config::clone(&self.config))
        {
            *current = Arc::new(fresh);
        }
    }
}

async fn send(
    client: &kube::Client,
    method: Method,
    path: &Path,
    accept: &str,
    body: Option<(&str, &Value)>,
) -> Result<Response<Body>, ApiError> {
    let request = Request::builder()
        .method(method)
        .uri(&path.text)
        .header(ACCEPT, accept)
        .header(USER_AGENT, concat!("firesteel/", env!("CARGO_PKG_VERSION")));
    let request = match body {
        Some((content_type, body)) => {
            request.header(CONTENT_TYPE, content_type).body(serde_json::to_vec(body).unwrap_or_default().into())
        }
        None => request.body(Body::empty()),
    };
    let request = request.map_err(|error| ApiError::new(Class::Refused, error.to_string()))?;
    let response = client.send(request).await.map_err(|error| ApiError::transport(&error))?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    let body = body.collect_bytes().await.unwrap_or_default();
    let error = ApiError::from_response(&head, &body);
    // The core API is always there, so a bare 404 for it comes from a gateway in between.
    let is_bare = error.class == Class::NotFound && path.text.starts_with("/api/") && !body.starts_with(b"{");
    Err(if is_bare { ApiError { class: Class::Passing, ..error } } else { error })
}
