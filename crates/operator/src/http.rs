//! The routes of the probes and the metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;

use crate::shared::Shared;

pub async fn serve(shared: Arc<Shared>, listener: TcpListener) {
    if let Err(error) = axum::serve(listener, Router::new().fallback(answer).with_state(shared)).await {
        tracing::error!(%error, "the probe server has stopped");
    }
}

async fn answer(State(shared): State<Arc<Shared>>, method: Method, uri: Uri) -> Response {
    let probe = |result: Result<(), String>| match result {
        Ok(()) => "ok\n".into_response(),
        Err(problems) => (StatusCode::SERVICE_UNAVAILABLE, problems).into_response(),
    };
    let metrics = &shared.settings.metrics;
    match uri.path() {
        _ if method != Method::GET && method != Method::HEAD => StatusCode::METHOD_NOT_ALLOWED.into_response(),
        "/healthz" => probe(shared.health.liveness()),
        "/readyz" => probe(shared.health.readiness()),
        path if metrics.are_served && (path == "/metrics" || path == metrics.path) => {
            shared.archive.iter().for_each(|queue| queue.measure());
            match shared.metrics.render(&shared.health) {
                Ok(text) => ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response(),
                Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
            }
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
