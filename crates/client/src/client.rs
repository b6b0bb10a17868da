//! The API client, and the sending of one request: its credentials, its deadline, and when connections are dropped.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, DATE, USER_AGENT};
use http::{HeaderName, Method, Request, Response, StatusCode};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kube::client::Body;
use tokio_util::bytes::Bytes;

use crate::clock::Clock;
use crate::connection::{self, Server};
use crate::credentials::{Certificate, Credential, Credentials};
use crate::error::{ApiError, Class};
use crate::fence::Fence;
use crate::pace::Pace;
use crate::path::Path;

pub(crate) const JSON: &str = "application/json";

/// A client of the API server. Every call has a deadline, and none is retried here, except once after a 401.
#[derive(Clone)]
pub struct Client {
    server: Arc<Server>,
    credentials: Arc<Credentials>,
    pool: Pool,
    pub(crate) deadline: Duration,
    fence: Option<Fence>,
    observer: Option<Arc<dyn Observer>>,
    pace: Pace,
    clock: Clock,
}

/// Is told of every call, so that the metrics can count it.
pub trait Observer: Send + Sync {
    fn count(&self, verb: &str, resource: &str, duration: Duration, error: Option<Class>);
}

pub(crate) struct Call<'a> {
    pub method: Method,
    pub path: &'a Path,
    pub accept: &'a str,
    /// The content type and the body.
    pub body: Option<(&'a str, Bytes)>,
}

/// The open connections. They are replaced when the client certificate changes.
#[derive(Clone, Default)]
struct Pool(Arc<Mutex<Option<Arc<Connections>>>>);

struct Connections {
    client: kube::Client,
    certificate: Option<Certificate>,
}

impl Pool {
    fn current(&self) -> MutexGuard<'_, Option<Arc<Connections>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Client {
    /// Fails at once if the credentials cannot be loaded. It sends no request yet.
    pub async fn connect(config: kube::Config, deadline: Duration) -> Result<Self, ApiError> {
        let credentials = Arc::new(Credentials::new(config.auth_info.clone()));
        let (pool, fence, observer, pace, clock) = Default::default();
        let unusable =
            |problem| ApiError::new(Class::Persistent, format!("cannot use the cluster's credentials: {problem}"));
        let server = Arc::new(Server::new(config).map_err(|error| unusable(error.to_string()))?);
        let client = Self { server, credentials, pool, deadline, fence, observer, pace, clock };
        client.sign_in().await.map_err(unusable)?;
        Ok(client)
    }

    /// The same client over connections of its own, for use on another thread.
    pub fn with_own_connections(&self) -> Self {
        Self { pool: Pool::default(), pace: Pace::default(), ..self.clone() }
    }

    /// The same client, with its calls counted in `pace`.
    pub fn paced_by(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    pub fn observed_by(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// The same client, except that it starts no write once `fence` has closed.
    pub fn fenced_by(&self, fence: Fence) -> Self {
        Self { fence: Some(fence), ..self.clone() }
    }

    pub fn with_deadline(&self, deadline: Duration) -> Self {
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

    async fn sign_in(&self) -> Result<(Arc<Credential>, Arc<Connections>), String> {
        let credential = self.credentials.current().await?;
        let mut current = self.pool.current();
        if let Some(open) = current.as_ref().filter(|open| open.certificate == credential.certificate) {
            return Ok((credential, open.clone()));
        }
        let certificate = credential.certificate.clone();
        let client = connection::open(&self.server, certificate.as_ref()).map_err(|error| error.to_string())?;
        Ok((credential, current.insert(Arc::new(Connections { client, certificate })).clone()))
    }

    pub(crate) async fn read(&self, call: Call<'_>) -> Result<Vec<u8>, ApiError> {
        Ok(self.read_at_most(call, usize::MAX).await?.unwrap_or_default())
    }

    /// Returns the response's body, or `None` if that is longer than `limit` bytes.
    pub(crate) async fn read_at_most(&self, call: Call<'_>, limit: usize) -> Result<Option<Vec<u8>>, ApiError> {
        let read = |body: Body| async move {
            let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
            while let Some(chunk) = chunks.try_next().await.map_err(|error| ApiError::transport(&error))? {
                if bytes.len() + chunk.len() > limit {
                    return Ok(None);
                }
                bytes.extend_from_slice(&chunk);
            }
            Ok(Some(bytes))
        };
        let answer = self.exchange(call.method.as_str(), &call, read);
        match self.fence.as_ref().filter(|_| call.method != Method::GET) {
            Some(fence) => fence.guard(answer).await,
            None => answer.await,
        }
    }

    /// Sends a request, and passes the response's body to `read`. The deadline covers `read`, but not the login.
    ///
    /// Only a request that got a 401 is repeated, once and with a renewed credential, since it has had no effect.
    pub(crate) async fn exchange<T, F: Future<Output = Result<T, ApiError>>>(
        &self,
        verb: &str,
        call: &Call<'_>,
        read: impl Fn(Body) -> F,
    ) -> Result<T, ApiError> {
        self.exchange_with(verb, call, &[], move |response| read(response.into_body())).await
    }

    /// Like [`Self::exchange`], with more headers and the whole response, as an upgrade of the connection needs.
    pub(crate) async fn exchange_with<T, F: Future<Output = Result<T, ApiError>>>(
        &self,
        verb: &str,
        call: &Call<'_>,
        headers: &[(HeaderName, &str)],
        read: impl Fn(Response<Body>) -> F,
    ) -> Result<T, ApiError> {
        let mut may_repeat = true;
        loop {
            let (credential, connections) = self.sign_in().await.map_err(|it| ApiError::new(Class::Transient, it))?;
            let (start, in_flight) = (Instant::now(), self.pace.begin_call());
            let answer = async { read(self.send(call, headers, &credential, &connections).await?).await };
            let result = tokio::time::timeout(self.deadline, answer).await.unwrap_or_else(|_| {
                // Whatever broke this connection has probably broken the idle ones too. They are all dropped, since
                // finding out would cost a timeout for each.
                self.pool.current().take_if(|current| Arc::ptr_eq(current, &connections));
                Err(ApiError::new(Class::Transient, format!("no answer within {:?}", self.deadline)))
            });
            drop(in_flight);
            let error = result.as_ref().err();
            if let Some(observer) = &self.observer {
                observer.count(verb, call.path.plural, start.elapsed(), error.map(|error| error.class));
            }
            let is_unauthorized = error.is_some_and(|error| error.code == Some(StatusCode::UNAUTHORIZED.as_u16()));
            if !is_unauthorized || !may_repeat {
                return result;
            }
            may_repeat = false;
            let is_renewed = self.credentials.refuse(&credential).await;
            if !is_renewed {
                return result;
            }
        }
    }

    async fn send(
        &self,
        Call { method, path, accept, body }: &Call<'_>,
        headers: &[(HeaderName, &str)],
        credential: &Credential,
        connections: &Connections,
    ) -> Result<Response<Body>, ApiError> {
        let mut request = Request::builder()
            .method(method)
            .uri(&path.text)
            .header(ACCEPT, *accept)
            .header(USER_AGENT, concat!("firesteel/", env!("CARGO_PKG_VERSION")));
        for (name, value) in headers {
            request = request.header(name, *value);
        }
        if let Some(authorization) = &credential.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = match body {
            Some((content_type, body)) => request.header(CONTENT_TYPE, *content_type).body(body.clone().into()),
            None => request.body(Body::empty()),
        };
        let (request, sent) = (request.map_err(|it| ApiError::new(Class::Refused, it.to_string()))?, Timestamp::now());
        let response = connections.client.send(request).await.map_err(|error| ApiError::transport(&error))?;
        if response.status().is_success() || response.status() == StatusCode::SWITCHING_PROTOCOLS {
            if let Some(date) = response.headers().get(DATE) {
                self.clock.set(date.as_bytes(), sent, Timestamp::now());
            }
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let body = body.collect_bytes().await.unwrap_or_default();
        let error = ApiError::from_response(&head, &body);
        // The core API is always there, so a bare 404 for it comes from a gateway in between.
        let is_bare = error.class == Class::NotFound && path.text.starts_with("/api/") && !body.starts_with(b"{");
        Err(if is_bare { ApiError { class: Class::Transient, ..error } } else { error })
    }
}
