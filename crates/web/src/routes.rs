//! Which route gets a request, and the checks that come before any of them.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HOST, HeaderName};
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use firesteel_client::forward::is_loopback;
use serde_json::{Value, json};

use crate::access::Visitor;
use crate::answers::{job, list, log, runs, sizing, usage};
use crate::assets;
use crate::problem::{Answer, Problem};
use crate::site::Site;

const JOB: &str = "/jobs/{api}/{kind}/{namespace}/{name}";
const SAFEGUARDS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub fn router(site: Arc<Site>) -> Router {
    let data = Router::new()
        .route("/scope", get(scope))
        .route("/jobs", get(list::answer))
        .route(JOB, get(job::answer))
        .route(&format!("{JOB}/log"), get(log::answer))
        .route(&format!("{JOB}/runs"), get(runs::answer))
        .route(&format!("{JOB}/sizing"), get(sizing::answer))
        .route("/usage", get(usage::answer))
        .fallback(async || Problem::not_found("There is no such route. The manual lists them under The page."))
        .layer(from_fn_with_state(site.clone(), identify));
    Router::new()
        .nest("/api", data)
        .route("/readyz", get(readiness))
        // Any other page would sign the visitor in again at once.
        .route("/signed-out", get("You have signed out of this page. Your OpenID provider may still know you.\n"))
        .fallback(assets::answer)
        .layer(from_fn_with_state(site.clone(), guard))
        .with_state(site)
}

async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> impl IntoResponse {
    let hosts = Vec::from_iter(request.headers().get_all(HOST).iter().map(|host| host.to_str().unwrap_or_default()));
    let is_local = matches!(hosts[..], [host] if is_loopback(host)) && request.uri().host().is_none_or(is_loopback);
    let answer = match *request.method() {
        _ if !is_local && !site.gate.is_shared() => {
            Err(Problem::forbidden("This page answers only to localhost and 127.0.0.1."))
        }
        Method::GET | Method::HEAD => Ok(next.run(request).await),
        _ => Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "This page is read-only.")),
    };
    (SAFEGUARDS, answer)
}

async fn identify(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    match site.gate.admit(request.headers()).await {
        Ok(visitor) => {
            request.extensions_mut().insert(visitor);
            next.run(request).await
        }
        Err(problem) => {
            // The realm tells the page's script whether signing in again would help.
            let challenge =
                if site.gate.is_shared() { r#"Bearer realm="shared""# } else { r#"Bearer realm="private""# };
            ([(header::WWW_AUTHENTICATE, challenge)], problem).into_response()
        }
    }
}

async fn readiness(State(site): State<Arc<Site>>) -> Answer<&'static str> {
    let is_loaded = site.rows.borrow().is_loaded();
    is_loaded.then_some("ok\n").ok_or_else(|| Problem::unavailable("The jobs are still being read."))
}

/// A shared page does not say which namespaces it watches, since a visitor may have no right to know of them.
async fn scope(State(site): State<Arc<Site>>, Extension(visitor): Extension<Visitor>) -> Json<Value> {
    let (has_archive, has_event_logs) = (site.scope.archive.is_some(), site.reads_event_logs());
    Json(match visitor.identity() {
        Some(who) => {
            json!({"hasArchive": has_archive, "hasEventLogs": has_event_logs, "user": who.username, "groups": who.groups})
        }
        None => {
            let (cluster, namespaces) = (site.scope.jobs.client.address(), &site.scope.namespaces);
            json!({"hasArchive": has_archive, "hasEventLogs": has_event_logs, "cluster": cluster, "namespaces": namespaces})
        }
    })
}
