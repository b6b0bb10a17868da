//! Who is asking. Only a bearer token counts: any other header could be forged by whoever reaches the port.

mod keys;
mod oidc;
mod rights;
mod tokens;

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use firesteel_client::{Client, Identity};
use sha2::{Digest, Sha256};
use tokio_util::task::AbortOnDropHandle;

use crate::problem::{Answer, Problem};
use keys::Provider;
pub use oidc::Oidc;
use rights::AccessReviews;
pub use rights::{Depth, Sight, Visitor};
use tokens::TokenReviews;

/// An ID token with 200 groups takes a fifth of this.
const LONGEST_TOKEN: usize = 64 << 10;

/// How the page tells who is asking.
pub enum Login {
    /// Whoever has the secret sees all that the page's own credentials can.
    Private(Secret),
    /// Each visitor brings an ID token or a Kubernetes token, and RBAC decides what they see.
    Shared(Oidc),
}

pub struct Secret(String);

pub enum Gate {
    Private(Fingerprint),
    Shared { provider: Arc<Provider>, tokens: TokenReviews, access: Arc<AccessReviews> },
}

type Fingerprint = [u8; 32];

fn fingerprint(bytes: impl AsRef<[u8]>) -> Fingerprint {
    Sha256::digest(bytes).into()
}

impl Secret {
    pub fn random() -> Self {
        Self(format!("{:032x}", rand::random::<u128>()))
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

impl Gate {
    pub fn new(login: Login, client: &Client) -> anyhow::Result<Self> {
        Ok(match login {
            Login::Private(secret) => Self::Private(fingerprint(secret.text())),
            Login::Shared(oidc) => Self::Shared {
                provider: Arc::new(Provider::new(oidc)?),
                tokens: TokenReviews::new(client),
                access: Arc::new(AccessReviews::new(client)),
            },
        })
    }

    /// Keeps the provider's keys current, until the handle is dropped.
    pub fn start(&self) -> Option<AbortOnDropHandle<()>> {
        let Self::Shared { provider, .. } = self else { return None };
        Some(AbortOnDropHandle::new(tokio::spawn(provider.clone().keep_keys_current())))
    }

    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Shared { .. })
    }

    pub async fn admit(&self, headers: &HeaderMap) -> Answer<Visitor> {
        match (self, bearer_token(headers)) {
            // Comparing digests takes the same time wherever the texts differ.
            (Self::Private(secret), Some(token)) if fingerprint(token) == *secret => Ok(Visitor::owner()),
            (Self::Private(_), _) => Err(Problem::unauthorized(
                "Open the address that `firesteel ui` printed. It has a secret, which is new at each start. A script \
                 sends that as `Authorization: Bearer SECRET`.",
            )),
            (Self::Shared { .. }, None) => {
                Err(Problem::unauthorized("Sign in, or send a Kubernetes token as `Authorization: Bearer TOKEN`."))
            }
            (Self::Shared { provider, tokens, access }, Some(token)) => {
                let identity: Arc<Identity> = match provider.settings.is_addressee_of(token) {
                    true => Arc::new(provider.verify(token).await?),
                    false => tokens.identify(token).await?,
                };
                Ok(Visitor::known(identity, access.clone()))
            }
        }
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let [header] = Vec::from_iter(headers.get_all(AUTHORIZATION))[..] else { return None };
    let (scheme, token) = header.to_str().ok()?.split_once(' ')?;
    let is_token = |token: &&str| (1..=LONGEST_TOKEN).contains(&token.len());
    Some(token.trim()).filter(is_token).filter(|_| scheme.eq_ignore_ascii_case("bearer"))
}
