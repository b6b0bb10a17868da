//! The page's own files. They hold no data, so anyone may have them.

use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};

macro_rules! assets {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = assets![
    "icon.svg",
    "base.css",
    "charts.css",
    "job.css",
    "tables.css",
    "api.js",
    "dom.js",
    "format.js",
    "history.js",
    "job.js",
    "list.js",
    "log.js",
    "main.js",
    "parts.js",
    "runs.js",
    "sections.js",
    "sizing.js",
    "usage.js",
];

/// Every other address gets the page, whose script shows the view that the address names, or says that there is none.
pub async fn answer(uri: Uri) -> Response {
    let path = uri.path();
    if let Some((name, content)) = FILES.iter().find(|(name, _)| path.strip_prefix("/assets/") == Some(name)) {
        let content_type = match name.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "image/svg+xml",
        };
        return ([(CONTENT_TYPE, content_type)], *content).into_response();
    }
    let is_view = matches!(path, "/" | "/usage") || path.starts_with("/job/");
    let status = if is_view { StatusCode::OK } else { StatusCode::NOT_FOUND };
    (status, [(CONTENT_TYPE, "text/html; charset=utf-8")], include_str!("assets/index.html")).into_response()
}
