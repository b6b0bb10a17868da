//! Fetches the OpenID provider's signing keys, and follows their rotation.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firesteel_client::Identity;
use jsonwebtoken::jwk::Jwk;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use super::oidc::{Oidc, Refusal};
use crate::problem::{Answer, Problem};

/// A key that the provider has withdrawn is trusted for at most this long.
const REFRESH: Duration = Duration::from_secs(300);
/// Anyone can send a token with an unknown key, so that leads to a fetch only this often.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Provider {
    pub settings: Oidc,
    http: reqwest::Client,
    /// They are kept while the provider is down, as the API server keeps its own.
    keys: RwLock<Vec<Jwk>>,
    last_fetch: Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<serde_json::Value>,
}

impl Provider {
    pub fn new(settings: Oidc) -> Result<Self> {
        let issuer = url::Url::parse(&settings.issuer_url).context("--oidc-issuer-url: it is not a URL")?;
        let is_local =
            issuer.scheme() == "http" && issuer.host_str().is_some_and(firesteel_client::forward::is_loopback);
        ensure!(
            issuer.scheme() == "https" || is_local,
            "--oidc-issuer-url: it must start with https://, or anyone on the way could pass off keys of their own"
        );
        let mut http = reqwest::Client::builder().https_only(!is_local).timeout(PATIENCE);
        if let Some(pem) = &settings.authorities {
            let authorities = reqwest::Certificate::from_pem_bundle(pem).ok().filter(|all| !all.is_empty());
            http = http.tls_certs_only(authorities.context("--oidc-ca-file: it has no certificate in PEM form")?);
        }
        let http = http.build().context("cannot set up TLS for the OpenID provider")?;
        Ok(Self { settings, http, keys: RwLock::default(), last_fetch: Mutex::default() })
    }

    pub async fn keep_keys_current(self: Arc<Self>) {
        loop {
            self.refresh().await;
            sleep(REFRESH).await;
        }
    }

    pub async fn verify(self: &Arc<Self>, token: &str) -> Answer<Identity> {
        let check = || {
            let keys = self.keys.read().unwrap_or_else(PoisonError::into_inner);
            (!keys.is_empty()).then(|| self.settings.identify(token, &keys))
        };
        let mut verdict = check();
        if matches!(verdict, None | Some(Err(Refusal::Signature))) {
            // The fetch is a task of its own, so that a visitor who hangs up does not cancel it for the others.
            let provider = self.clone();
            let _ = tokio::spawn(async move { provider.refresh().await }).await;
            verdict = check();
        }
        let no_keys = "The OpenID provider's keys cannot be read, so no login can be checked. The page's log says why.";
        verdict.ok_or(Problem::unavailable(no_keys))?.map_err(Problem::from)
    }

    async fn refresh(&self) {
        let mut last_fetch = self.last_fetch.lock().await;
        if last_fetch.is_some_and(|at| at.elapsed() < SHORTEST_INTERVAL) {
            return;
        }
        match self.fetch().await {
            Ok(keys) => *self.keys.write().unwrap_or_else(PoisonError::into_inner) = keys,
            Err(error) => tracing::warn!(error = format!("{error:#}"), "the OpenID provider's keys cannot be read"),
        }
        *last_fetch = Some(Instant::now());
    }

    async fn fetch(&self) -> Result<Vec<Jwk>> {
        let wanted = &self.settings.issuer_url;
        let Discovery { issuer, jwks_uri } =
            self.get(&format!("{}/.well-known/openid-configuration", wanted.trim_end_matches('/'))).await?;
        ensure!(issuer == *wanted, "the provider calls itself {issuer:?}; give exactly that as --oidc-issuer-url");
        // A key of a kind that we do not know must not spoil the others.
        let KeySet { keys } = self.get(&jwks_uri).await?;
        let keys = Vec::from_iter(keys.into_iter().filter_map(|key| serde_json::from_value(key).ok()));
        ensure!(!keys.is_empty(), "{jwks_uri} has no key that can be used");
        Ok(keys)
    }

    async fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T> {
        let body = self.http.get(url).send().await?.error_for_status()?.bytes().await?;
        serde_json::from_slice(&body).with_context(|| format!("{url} does not answer as an OpenID provider does"))
    }
}
