//! The credentials that we present to the API server, found and renewed as kubectl does it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::*;
use http::HeaderValue;
use jiff::Timestamp;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;
use tokio::sync::Mutex;

use crate::plugin;

/// How long a rotated token or certificate in a file may go unnoticed, unless the old one is refused.
const FILE_LIFETIME: Duration = Duration::from_secs(60);
/// A credential is renewed this long before it expires, so that a request still arrives in time.
const EXPIRY_MARGIN: Duration = Duration::from_secs(10);
/// Keeps a plugin that fails, or whose answers are refused, from being run for every request.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Credential {
    pub authorization: Option<HeaderValue>,
    pub certificate: Option<Certificate>,
}

/// A client certificate's chain and its private key, both in PEM.
#[derive(Clone, PartialEq)]
pub struct Certificate {
    pub chain: Vec<u8>,
    pub key: Vec<u8>,
}

pub struct Credentials {
    user: AuthInfo,
    /// The lock is held during a renewal, so that all waiting requests share one run of a plugin.
    latest: Mutex<Option<Latest>>,
}

struct Latest {
    credential: Result<Arc<Credential>, String>,
    renew_at: Option<Instant>,
    /// When a 401 last brought `renew_at` forward.
    refused_at: Option<Instant>,
}

impl Credentials {
    pub fn new(user: AuthInfo) -> Self {
        Self { user, latest: Mutex::new(None) }
    }

    pub async fn current(&self) -> Result<Arc<Credential>, String> {
        let mut latest = self.latest.lock().await;
        if let Some(fresh) = latest.as_ref().filter(|latest| latest.renew_at.is_none_or(|at| Instant::now() < at)) {
            return fresh.credential.clone();
        }
        let (earlier, refused_at) = latest.as_ref().map(|old| (old.credential.clone().ok(), old.refused_at)).unzip();
        let (credential, lifetime) = match (self.fetch().await, earlier.flatten()) {
            (Ok((credential, lifetime)), _) => (Ok(Arc::new(credential)), lifetime),
            // A file may be missing for a moment while it is replaced.
            (Err(_), Some(earlier)) if !self.uses_plugin() => (Ok(earlier), Some(Duration::ZERO)),
            (Err(problem), _) => (Err(problem), Some(Duration::ZERO)),
        };
        let renew_at = lifetime.and_then(|lifetime| Instant::now().checked_add(lifetime.max(SHORTEST_LIFETIME)));
        latest.insert(Latest { credential, renew_at, refused_at: refused_at.flatten() }).credential.clone()
    }

    /// Takes note of a 401, and returns whether [`Self::current`] may now give another credential.
    pub async fn refuse(&self, refused: &Arc<Credential>) -> bool {
        let mut latest = self.latest.lock().await;
        let is_refused = |latest: &&mut Latest| latest.credential.as_ref().is_ok_and(|it| Arc::ptr_eq(it, refused));
        let Some(latest) = latest.as_mut().filter(is_refused) else { return true };
        let now = Instant::now();
        if latest.refused_at.is_none_or(|at| now - at >= SHORTEST_LIFETIME) {
            (latest.renew_at, latest.refused_at) = (Some(now), Some(now));
        }
        latest.renew_at.is_some_and(|at| at <= now)
    }

    /// A plugin is used only if the kubeconfig gives no other credential.
    fn uses_plugin(&self) -> bool {
        let user = &self.user;
        let others = [&user.token_file, &user.username, &user.client_certificate, &user.client_certificate_data];
        user.exec.is_some() && user.token.is_none() && others.iter().all(|other| other.is_none())
    }

    /// Returns the credential and its lifetime. With no lifetime, it is used until the server refuses it.
    async fn fetch(&self) -> Result<(Credential, Option<Duration>), String> {
        let Some(plugin) = self.user.exec.as_ref().filter(|_| self.uses_plugin()) else {
            let credential = Credential { authorization: self.token()?, certificate: self.certificate()? };
            return Ok((credential, Some(FILE_LIFETIME)));
        };
        let answer = plugin::run(plugin).await?;
        let left = |at: Timestamp| Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default();
        let pem = answer.client_certificate_data.zip(answer.client_key_data).filter(|(chain, _)| !chain.is_empty());
        let credential = Credential {
            authorization: bearer(&answer.token.unwrap_or_default())?,
            certificate: pem.map(|(chain, key)| Certificate { chain: chain.into(), key: key.into() }),
        };
        Ok((credential, answer.expiration_timestamp.map(|at| left(at).saturating_sub(EXPIRY_MARGIN))))
    }

    /// `tokenFile` wins over `token`, which is used only while the file is unreadable or empty.
    fn token(&self) -> Result<Option<HeaderValue>, String> {
        let read = |path: &String| match std::fs::read_to_string(path) {
            Ok(token) => bearer(&token)?.ok_or_else(|| format!("the tokenFile {path} is empty")).map(Some),
            Err(error) => Err(format!("the tokenFile {path} cannot be read: {error}")),
        };
        match (self.user.token_file.as_ref().map_or(Ok(None), read), &self.user.token) {
            (Ok(None) | Err(_), Some(token)) => bearer(token.expose_secret()),
            (from_file, _) => from_file,
        }
    }

    fn certificate(&self) -> Result<Option<Certificate>, String> {
        let load = |field: &str, data: Option<&str>, path: &Option<String>| match (data, path) {
            (Some(data), _) => {
                let decoded = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
                decoded.map(Some).map_err(|_| format!("{field}-data is not base64"))
            }
            (None, Some(path)) => {
                std::fs::read(path).map(Some).map_err(|error| format!("the {field} {path} cannot be read: {error}"))
            }
            (None, None) => Ok(None),
        };
        let user = &self.user;
        let Some(chain) =
            load("client-certificate", user.client_certificate_data.as_deref(), &user.client_certificate)?
        else {
            return Ok(None);
        };
        let key = load("client-key", user.client_key_data.as_ref().map(ExposeSecret::expose_secret), &user.client_key)?;
        Ok(Some(Certificate { chain, key: key.ok_or("there is a client-certificate, but no client-key")? }))
    }
}

fn bearer(token: &str) -> Result<Option<HeaderValue>, String> {
    let Some(token) = Some(token.trim()).filter(|token| !token.is_empty()) else { return Ok(None) };
    let mut header = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| "the token has a line break or a control character inside it")?;
    header.set_sensitive(true);
    Ok(Some(header))
}
