//! Fetches short-lived credentials, and renews them during a long upload.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use futures::future::BoxFuture;
use http::Method;
use object_store::client::{HttpClient, HttpConnector, HttpRequest};
use object_store::{ClientOptions, CredentialProvider};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::settings::Setting;
use super::transport::{Connector, xml_field};

/// The clouds' services hand out no credential that has under five minutes left.
const RENEWAL: Duration = Duration::from_secs(240);
const TRIES: u32 = 3;

type Fetch<T> = Box<dyn Fn() -> BoxFuture<'static, Result<T>> + Send + Sync>;

pub struct Renewed<T> {
    fetch: Fetch<T>,
    latest: Mutex<(Instant, Arc<T>)>,
}

impl<T> Renewed<T> {
    pub fn new(first: T, fetch: impl Fn() -> BoxFuture<'static, Result<T>> + Send + Sync + 'static) -> Self {
        Self { fetch: Box::new(fetch), latest: Mutex::new((Instant::now(), Arc::new(first))) }
    }
}

impl<T> std::fmt::Debug for Renewed<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Renewed")
    }
}

#[async_trait::async_trait]
impl<T: Send + Sync> CredentialProvider for Renewed<T> {
    type Credential = T;

    async fn get_credential(&self) -> object_store::Result<Arc<T>> {
        let mut latest = self.latest.lock().await;
        if latest.0.elapsed() >= RENEWAL {
            let fetched = (self.fetch)().await;
            let fetched =
                fetched.map_err(|error| object_store::Error::Generic { store: "credentials", source: error.into() })?;
            *latest = (Instant::now(), Arc::new(fetched));
        }
        Ok(latest.1.clone())
    }
}

pub fn get(url: &Url, headers: &[(&str, &str)]) -> Result<HttpRequest> {
    let request = http::Request::get(url.as_str());
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    Ok(request.body(Vec::new().into())?)
}

pub fn post(url: &Url, form: &[(&str, &str)]) -> Result<HttpRequest> {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
    let request = http::Request::builder().method(Method::POST).uri(url.as_str());
    Ok(request.header(http::header::CONTENT_TYPE, "application/x-www-form-urlencoded").body(body.into())?)
}

/// The body of a successful answer. Of any other, only the cause is shown.
pub async fn ask(client: &HttpClient, request: HttpRequest) -> Result<Vec<u8>> {
    let host = request.uri().host().unwrap_or_default().to_owned();
    let mut tries = 1;
    let response = loop {
        match client.execute(request.clone()).await {
            Ok(response) if !response.status().is_server_error() && response.status() != 429 => break response,
            last if tries == TRIES => break last.map_err(|error| anyhow!("cannot reach {host}: {error}"))?,
            _ => tokio::time::sleep(Duration::from_millis(200) * tries).await,
        }
        tries += 1;
    };
    let (status, body) = (response.status(), response.into_body().bytes().await?);
    if !status.is_success() {
        let json: Value = serde_json::from_slice(&body).unwrap_or_default();
        let in_json = ["error", "error_description"].map(|name| json[name].as_str().map(str::to_owned));
        let cause: Vec<_> =
            ["Code", "Message"].map(|name| xml_field(&body, name)).into_iter().chain(in_json).flatten().collect();
        bail!("{host} answered {status} {}", cause.join(": ").lines().next().unwrap_or_default());
    }
    Ok(body.into())
}

/// An OAuth access token. `request` is called for each renewal, and errors are reported under `by`.
pub async fn bearer<T: Send + Sync + 'static>(
    by: &Setting,
    options: &ClientOptions,
    credential: fn(String) -> T,
    request: impl Fn() -> Result<HttpRequest> + Send + Sync + 'static,
) -> Result<Arc<Renewed<T>>> {
    let (by, client) = (by.clone(), Connector.connect(&options.clone().with_allow_http(true))?);
    let fetch = move || -> BoxFuture<'static, Result<T>> {
        let (by, client, request) = (by.clone(), client.clone(), request());
        Box::pin(async move {
            let request = request?;
            let token = async {
                let answer: Value = serde_json::from_slice(&ask(&client, request).await?).unwrap_or_default();
                let token = answer["access_token"].as_str().filter(|token| is_printable(token));
                token.map(str::to_owned).context("the answer holds none")
            };
            token.await.map(credential).map_err(|error| by.error(format_args!("cannot get a token: {error}")))
        })
    };
    Ok(Arc::new(Renewed::new(fetch().await?, fetch)))
}

/// The library panics on a credential that cannot go into a header.
pub fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_credential_is_kept_until_it_is_old() {
        let renewed = Renewed::new("first", || Box::pin(async { Ok("second") }));
        assert_eq!(*renewed.get_credential().await.unwrap(), "first");
        renewed.latest.lock().await.0 -= RENEWAL;
        assert_eq!(*renewed.get_credential().await.unwrap(), "second");
    }
}
