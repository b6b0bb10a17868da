//! Has the API server say whose a script's token is.

use std::sync::Arc;
use std::time::Duration;

use firesteel_client::{Client, Identity};
use moka::future::Cache;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::{Fingerprint, fingerprint};
use crate::problem::{Answer, Problem};

/// The API server remembers a token for 10 s more, and a request may then wait for 20 s.
const REMEMBERED: Duration = Duration::from_secs(15);
const MOST_REMEMBERED: u64 = 10_000;
const REVIEWS_AT_ONCE: usize = 16;
/// A token that is refused keeps its turn this long, so that strangers cannot flood the API server through the page.
const PENALTY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);

pub struct TokenReviews {
    client: Client,
    known: Cache<Fingerprint, Option<Arc<Identity>>>,
    turns: Arc<Semaphore>,
}

impl TokenReviews {
    pub fn new(client: &Client) -> Self {
        Self {
            client: client.with_deadline(PATIENCE),
            known: Cache::builder().time_to_live(REMEMBERED).max_capacity(MOST_REMEMBERED).build(),
            turns: Arc::new(Semaphore::new(REVIEWS_AT_ONCE)),
        }
    }

    pub async fn identify(&self, token: &str) -> Answer<Arc<Identity>> {
        let known = self.known.try_get_with(fingerprint(token), self.review(token)).await.map_err(Arc::unwrap_or_clone);
        known?.ok_or_else(|| {
            Problem::unauthorized("This is no ID token for this page, and Kubernetes does not accept it either.")
        })
    }

    async fn review(&self, token: &str) -> Answer<Option<Arc<Identity>>> {
        let turn = timeout(PATIENCE, self.turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| Problem::busy("tokens are being checked"))?;
        let (client, token) = (self.client.clone(), token.to_owned());
        // The review is a task of its own, since hanging up must not spare a stranger the penalty.
        let review = tokio::spawn(async move {
            let answer = client.review_token(&token).await;
            if !matches!(answer, Ok(Some(_))) {
                tokio::spawn(async move { (sleep(PENALTY).await, turn) });
            }
            answer.inspect_err(|error| tracing::warn!(%error, "a token could not be reviewed")).ok()
        });
        let answer = review.await.ok().flatten().ok_or_else(|| {
            Problem::unavailable("Kubernetes cannot be asked about this token just now. The page's log says why.")
        });
        Ok(answer?.map(Arc::new))
    }
}
