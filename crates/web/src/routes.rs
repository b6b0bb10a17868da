//! What the page's server answers.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::{self, CONTENT_TYPE, HOST};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use firesteel_client::Path;
use firesteel_client::forward::is_loopback;
use firesteel_client::jobs::{FoundJob, JobClient};
use firesteel_insight::Report;
use firesteel_objects::names;
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;

use crate::rows::Rows;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/main.js", SCRIPT, include_str!("assets/main.js")),
    ("/elements.js", SCRIPT, include_str!("assets/elements.js")),
    ("/list.js", SCRIPT, include_str!("assets/list.js")),
    ("/runs.js", SCRIPT, include_str!("assets/runs.js")),
    ("/job.js", SCRIPT, include_str!("assets/job.js")),
];
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// How long a request for changes waits before it is answered with none.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

pub struct Site {
    pub jobs: JobClient,
    pub all_namespaces: bool,
    pub rows: watch::Receiver<Rows>,
}

pub fn router(site: Arc<Site>) -> Router {
    Router::new().fallback(answer).with_state(site)
}

async fn answer(State(site): State<Arc<Site>>, method: Method, uri: Uri, headers: HeaderMap) -> impl IntoResponse {
    let hosts = Vec::from_iter(headers.get_all(HOST).iter().map(|host| host.to_str().unwrap_or_default()));
    let is_ours = matches!(hosts[..], [host] if is_loopback(host)) && uri.host().is_none_or(is_loopback);
    let response = match uri.path().split('/').skip(1).collect::<Vec<_>>()[..] {
        _ if !is_ours => problem(StatusCode::FORBIDDEN, "This page answers only to localhost and 127.0.0.1."),
        _ if method != Method::GET && method != Method::HEAD => {
            problem(StatusCode::METHOD_NOT_ALLOWED, "This page is read-only.")
        }
        ["api", "scope"] => {
            let namespace = Some(&site.jobs.namespace).filter(|_| !site.all_namespaces);
            as_json(&json!({"cluster": site.jobs.client.address(), "namespace": namespace}))
        }
        ["api", "jobs"] => site.news(uri.query().and_then(|query| query.strip_prefix("since=")?.parse().ok())).await,
        ["api", "jobs", api, kind, namespace, name] => site.report(api, kind, namespace, name).await,
        _ => match ASSETS.iter().find(|(path, ..)| *path == uri.path()) {
            Some((_, content_type, content)) => ([(CONTENT_TYPE, *content_type)], *content).into_response(),
            None => problem(StatusCode::NOT_FOUND, "There is no such page."),
        },
    };
    let safeguards = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (safeguards, response)
}

fn as_json(body: &impl Serialize) -> Response {
    ([(CONTENT_TYPE, "application/json")], serde_json::to_string(body).unwrap_or_default()).into_response()
}

fn problem(status: StatusCode, message: &str) -> Response {
    (status, message.to_owned()).into_response()
}

impl Site {
    async fn news(&self, seen: Option<i64>) -> Response {
        let (mut rows, seen) = (self.rows.clone(), seen.unwrap_or(0));
        let _ =
            tokio::time::timeout(LONGEST_WAIT, async { rows.wait_for(|now| now.revision != seen).await.is_ok() }).await;
        as_json(&self.rows.borrow().since(seen))
    }

    async fn report(&self, api: &str, noun: &str, namespace: &str, name: &str) -> Response {
        let JobClient { client, kinds, .. } = &self.jobs;
        let is_in_view = self.all_namespaces || namespace == self.jobs.namespace;
        let is_valid = is_in_view && names::is_subdomain(namespace) && names::is_subdomain(name);
        let Some(&kind) = kinds.iter().find(|kind| is_valid && kind.api_name() == api && kind.noun() == noun) else {
            return problem(
                StatusCode::NOT_FOUND,
                "No such job is in view. Start the page with -A to see every namespace.",
            );
        };
        match client.find(&Path::object(kind.api().resource, namespace, name)).await {
            Ok(Some(object)) => as_json(&Report::new(&self.jobs.details(FoundJob::new(kind, object)).await)),
            Ok(None) => problem(StatusCode::NOT_FOUND, "This job does not exist. It may have been deleted."),
            Err(error) => problem(StatusCode::BAD_GATEWAY, &format!("Cannot read this job: {error}.")),
        }
    }
}
