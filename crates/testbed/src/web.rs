//! Plain requests to a web server on loopback, as a script makes them.

use std::sync::LazyLock;

use http::HeaderMap;
use serde_json::Value;

use crate::RUNTIME;

/// It follows no redirect and no proxy, and takes the test's own certificates.
pub(crate) static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    builder.tls_danger_accept_invalid_certs(true).timeout(crate::wait::PATIENCE).build().unwrap()
});

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    /// The body of a request that must have succeeded.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

#[track_caller]
pub fn fetch(url: &str, headers: &[(&str, &str)]) -> Reply {
    send(headers.iter().fold(CLIENT.get(url), |request, (name, value)| request.header(*name, *value))).unwrap()
}

pub(crate) fn send(request: reqwest::RequestBuilder) -> reqwest::Result<Reply> {
    RUNTIME.block_on(async {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Reply { status, headers, body: response.text().await? })
    })
}
