//! The stores' HTTP client. It gives up on silence, and never on a transfer that still moves.
//!
//! The library's own client can only limit a request's whole time, which a large part on a slow link exceeds.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use http_body_util::{BodyExt, StreamBody};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use tokio::sync::Notify;
use tokio::time::timeout;

/// A body is handed over in pieces of this size, and each one that is taken counts as progress.
const PIECE_BYTES: usize = 16 << 10;
/// What has been handed over may still lie in buffers, where its progress cannot be seen. So each MiB of a body, up
/// to this many, lengthens the wait by one timeout.
const BUFFERED_MIB: f64 = 8.0;

#[derive(Debug)]
pub struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let transport = Transport::new(options);
        transport
            .map(HttpClient::new)
            .map_err(|error| object_store::Error::Generic { store: "HTTP", source: error.into() })
    }
}

#[derive(Debug)]
struct Transport {
    client: reqwest::Client,
    /// How long the other side may be silent.
    patience: Duration,
}

impl Transport {
    fn new(options: &ClientOptions) -> anyhow::Result<Self> {
        let option = |key| options.get_config_value(&key);
        let is_on =
            |key| option(key).is_some_and(|word| ["true", "1", "on", "yes", "y"].contains(&&*word.to_lowercase()));
        let duration = |key| -> anyhow::Result<Duration> {
            Ok(option(key).as_deref().unwrap_or("30s").parse::<jiff::SignedDuration>()?.try_into()?)
        };
        let mut builder = reqwest::Client::builder()
            .user_agent(
                option(ClientConfigKey::UserAgent).unwrap_or(format!("firesteel/{}", env!("CARGO_PKG_VERSION"))),
            )
            .http1_only()
            .https_only(!is_on(ClientConfigKey::AllowHttp))
            .tls_danger_accept_invalid_certs(is_on(ClientConfigKey::AllowInvalidCertificates))
            .connect_timeout(duration(ClientConfigKey::ConnectTimeout)?);
        if let Some(proxy) = option(ClientConfigKey::ProxyUrl) {
            let excluded =
                option(ClientConfigKey::ProxyExcludes).and_then(|hosts| reqwest::NoProxy::from_string(&hosts));
            builder =
                builder.proxy(reqwest::Proxy::all(proxy).map_err(reqwest::Error::without_url)?.no_proxy(excluded));
        }
        if let Some(certificate) = option(ClientConfigKey::ProxyCaCertificate) {
            builder = builder.tls_certs_merge([reqwest::Certificate::from_pem(certificate.as_bytes())?]);
        }
        Ok(Self { client: builder.build()?, patience: duration(ClientConfigKey::Timeout)? })
    }

    async fn send(&self, request: HttpRequest) -> Result<reqwest::Response, HttpError> {
        let (mut head, body) = request.into_parts();
        // The library sends an empty token with an anonymous upload to Google's store.
        if head.headers.get(http::header::AUTHORIZATION).is_some_and(|value| value == "Bearer ") {
            head.headers.remove(http::header::AUTHORIZATION);
        }
        let (length, progress) = (body.content_length(), Arc::new(Notify::new()));
        let mut request = self.client.request(head.method, head.uri.to_string()).headers(head.headers.clone());
        if length > 0 {
            let pieces = body.into_data_stream().map_ok(|mut chunk| {
                futures::stream::iter(std::iter::from_fn(move || {
                    (!chunk.is_empty()).then(|| Ok::<_, HttpError>(chunk.split_to(chunk.len().min(PIECE_BYTES))))
                }))
            });
            let moved = progress.clone();
            request =
                request.body(reqwest::Body::wrap_stream(pieces.try_flatten().inspect(move |_| moved.notify_one())));
            if !head.headers.contains_key(http::header::CONTENT_LENGTH) {
                request = request.header(http::header::CONTENT_LENGTH, length);
            }
        }
        let patience = self.patience.mul_f64(1.0 + (length as f64 / f64::from(1 << 20)).min(BUFFERED_MIB));
        tokio::select! {
            response = request.send() => response.map_err(failure),
            () = async { while timeout(patience, progress.notified()).await.is_ok() {} } => Err(silence(patience)),
        }
    }
}

#[async_trait::async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (head, body) = http::Response::from(self.send(request).await?).into_parts();
        let patience = self.patience;
        let frames = futures::stream::try_unfold(body, move |mut body: reqwest::Body| async move {
            let frame = timeout(patience, body.frame()).await.map_err(|_| silence(patience))?;
            Ok(frame.transpose().map_err(failure)?.map(|frame| (frame, body)))
        });
        let mut body = HttpResponseBody::new(StreamBody::new(frames));
        if head.status.is_client_error() {
            let content = body.bytes().await?;
            body = without_echo(&content).map_or(content.into(), Into::into);
        }
        Ok(HttpResponse::from_parts(head, body))
    }
}

/// A store's refusal may repeat the request, with its session token and encryption key. This keeps only the cause.
fn without_echo(body: &[u8]) -> Option<String> {
    let field = |name| {
        let text = xml_field(body, name)?.replace('&', "&amp;").replace('<', "&lt;");
        Some(format!("<{name}>{text}</{name}>"))
    };
    let details: String = ["Message", "Region"].into_iter().filter_map(field).collect();
    Some(format!("<Error>{}{details}</Error>", field("Code")?))
}

/// The text of the first element with this name.
pub fn xml_field(body: &[u8], name: &str) -> Option<String> {
    let document = roxmltree::Document::parse(std::str::from_utf8(body).ok()?).ok()?;
    Some(document.descendants().find(|node| node.tag_name().name() == name)?.text()?.trim().to_owned())
}

fn silence(patience: Duration) -> HttpError {
    let problem = format!("timed out, since nothing was sent or received for {:.1} s", patience.as_secs_f64());
    HttpError::new_boxed(HttpErrorKind::Timeout, problem.into())
}

fn failure(error: reqwest::Error) -> HttpError {
    let kind = match &error {
        error if error.is_connect() => HttpErrorKind::Connect,
        // Every request of ours is safe to repeat.
        error if error.is_request() => HttpErrorKind::Request,
        error if error.is_body() || error.is_decode() => HttpErrorKind::Interrupted,
        _ => HttpErrorKind::Unknown,
    };
    // The URL may hold a signature, and only the error's causes say what went wrong.
    HttpError::new_boxed(kind, format!("{:#}", anyhow::Error::from(error.without_url())).into())
}
