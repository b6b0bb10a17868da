//! Stands in front of a Spark UI for one connection, as its Ingress would, so that its links work on loopback.

use std::convert::Infallible;
use std::pin::pin;

use firesteel_insight::ui_prefix::UiPrefix;
use http::header::{CONNECTION, CONTENT_TYPE, HOST, LOCATION, X_CONTENT_TYPE_OPTIONS};
use http::uri::PathAndQuery;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::duplex;
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tower::BoxError;

use super::tunnel::{CHUNK, Tunnel};
use crate::error::ApiError;

type Answer = Response<Either<Incoming, Full<Bytes>>>;

/// Whether a `Host` header names this machine. Any other name may be a foreign page that uses DNS rebinding. Any port
/// is accepted, so that tunnels work.
pub fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["localhost", "127.0.0.1", "[::1]"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// The browser's connection lasts as long as the pod's does, so it is the browser that opens a new one.
pub(super) async fn serve(browser: TcpStream, tunnel: Tunnel, prefix: &UiPrefix) -> Result<(), ApiError> {
    let (near, far) = duplex(CHUNK);
    let (sender, upstream) = handshake(TokioIo::new(near)).await.map_err(|error| ApiError::transport(&error))?;
    let sender = Mutex::new(sender);
    let service = service_fn(|request| pass_on(request, &sender, prefix));
    let mut serving = pin!(server().serve_connection(TokioIo::new(browser), service));
    tokio::select! {
        _ = &mut serving => Ok(()),
        (carried, _) = futures::future::join(tunnel.carry(far), upstream) => {
            serving.as_mut().graceful_shutdown();
            let _ = serving.await;
            carried
        }
    }
}

/// Answers with why the UI is not there.
pub(super) async fn apologize(browser: TcpStream, why: &'static str) {
    let service = service_fn(|_| async { Ok::<_, Infallible>(plain(StatusCode::SERVICE_UNAVAILABLE, why)) });
    let _ = server().serve_connection(TokioIo::new(browser), service).await;
}

fn server() -> Builder {
    let mut builder = Builder::new();
    builder.half_close(true);
    builder
}

async fn pass_on(
    mut request: Request<Incoming>,
    sender: &Mutex<SendRequest<Incoming>>,
    prefix: &UiPrefix,
) -> Result<Answer, BoxError> {
    let hosts = Vec::from_iter(request.headers().get_all(HOST).iter().map(|host| host.to_str().unwrap_or_default()));
    if !matches!(hosts[..], [host] if is_loopback(host)) {
        return Ok(plain(StatusCode::FORBIDDEN, "This address answers only to localhost and 127.0.0.1.\n"));
    }
    *request.uri_mut() = prefix.strip(request.uri().path_and_query().map_or("/", PathAndQuery::as_str)).parse()?;
    let mut sender = sender.lock().await;
    sender.ready().await?;
    let mut response = sender.send_request(request).await?;
    if let Some(path) = response.headers().get(LOCATION).and_then(|to| prefix.local_redirect(to.to_str().ok()?)) {
        response.headers_mut().insert(LOCATION, path.try_into()?);
    }
    Ok(response.map(Either::Left))
}

fn plain(status: StatusCode, text: &'static str) -> Answer {
    let mut response = Response::new(Either::Right(Full::from(text)));
    *response.status_mut() = status;
    let headers = [(CONTENT_TYPE, "text/plain"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CONNECTION, "close")];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
