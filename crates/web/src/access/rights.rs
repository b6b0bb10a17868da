//! What a visitor may see, by Kubernetes' access reviews. With no answer, nothing is shown.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firesteel_client::{Action, Client, Identity};
use firesteel_insight::Kind;
use firesteel_objects::Resource;
use firesteel_objects::resource::{EVENT, POD};
use futures::{StreamExt, TryStreamExt, stream};
use moka::future::Cache;
use tokio::sync::Semaphore;

use super::{Fingerprint, fingerprint};
use crate::problem::{Answer, Problem};
use crate::site::LONGEST_WAIT;

const REMEMBERED: Duration = Duration::from_secs(30);
const _: () = assert!(
    REMEMBERED.as_secs() + PATIENCE.as_secs() + LONGEST_WAIT.as_secs() < 60,
    "a right that is withdrawn must end within a minute"
);
const MOST_REMEMBERED: u64 = 50_000;
const REVIEWS_AT_ONCE: usize = 32;
const REVIEWS_FOR_ONE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(5);

pub struct AccessReviews {
    client: Client,
    answers: Cache<(Fingerprint, Action), bool>,
    turns: Semaphore,
}

/// Whoever is asking. The owner of a private page has no identity, and may see all that the page can.
#[derive(Clone)]
pub struct Visitor(Option<Known>);

#[derive(Clone)]
struct Known {
    identity: Arc<Identity>,
    fingerprint: Fingerprint,
    reviews: Arc<AccessReviews>,
}

/// The kinds that a visitor may list in each namespace.
#[derive(Default, PartialEq)]
pub struct Sight(HashMap<String, HashMap<Kind, Depth>>);

/// How much of what a row draws on a visitor may list.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Job,
    /// The job's pods too or, for a schedule, its runs.
    Pods,
    Events,
}

impl AccessReviews {
    pub fn new(client: &Client) -> Self {
        Self {
            client: client.with_deadline(PATIENCE),
            answers: Cache::builder().time_to_live(REMEMBERED).max_capacity(MOST_REMEMBERED).build(),
            turns: Semaphore::new(REVIEWS_AT_ONCE),
        }
    }
}

impl Known {
    async fn ask(&self, action: Action) -> Answer<bool> {
        let AccessReviews { client, answers, turns } = &*self.reviews;
        let review = async {
            let _turn = turns.acquire().await;
            let answer = client.review_access(&self.identity, &action).await;
            answer.inspect_err(|error| tracing::warn!(%error, "an access review failed"))
        };
        answers.try_get_with((self.fingerprint, action.clone()), Box::pin(review)).await.map_err(|_| {
            Problem::unavailable("Kubernetes cannot be asked what you may see just now. The page's log says why.")
        })
    }
}

impl Visitor {
    pub(super) fn owner() -> Self {
        Self(None)
    }

    pub(super) fn known(identity: Arc<Identity>, reviews: Arc<AccessReviews>) -> Self {
        let fingerprint = fingerprint(serde_json::json!(&*identity).to_string());
        Self(Some(Known { identity, fingerprint, reviews }))
    }

    pub fn identity(&self) -> Option<&Identity> {
        self.0.as_ref().map(|known| &*known.identity)
    }

    /// The whole cluster is asked about first, which spares an administrator a review for each namespace.
    pub async fn may(&self, action: Action) -> Answer<bool> {
        let Some(known) = &self.0 else { return Ok(true) };
        let everywhere = Action { namespace: String::new(), name: String::new(), ..action.clone() };
        Ok(known.ask(everywhere).await? || known.ask(action).await?)
    }

    pub async fn may_list(&self, resource: Resource, namespace: &str) -> Answer<bool> {
        self.may(Action::new("list", resource, namespace)).await
    }

    pub async fn may_read_logs(&self, namespace: &str) -> Answer<bool> {
        self.may(Action { subresource: "log", ..Action::new("get", POD, namespace) }).await
    }

    /// Whether all that the visitor may see of these jobs is theirs to see in every namespace.
    pub async fn is_cluster_wide(&self, namespace: &str, kind: Kind) -> Answer<bool> {
        let mut holds = self.may_list(kind.api().resource, "").await?
            && self.may_read_logs("").await? == self.may_read_logs(namespace).await?;
        for resource in [POD, EVENT, Kind::OF_RUNS.api().resource] {
            holds = holds && self.may_list(resource, "").await? == self.may_list(resource, namespace).await?;
        }
        Ok(holds)
    }

    async fn depth(&self, namespace: &str, kind: Kind) -> Answer<Depth> {
        let related = if kind == Kind::Schedule { Kind::OF_RUNS.api().resource } else { POD };
        Ok(match self.may_list(related, namespace).await? {
            false => Depth::Job,
            true if self.may_list(EVENT, namespace).await? => Depth::Events,
            true => Depth::Pods,
        })
    }

    /// Which of these groups of jobs the visitor may see.
    pub async fn sight(&self, groups: Vec<(String, Kind)>) -> Answer<Sight> {
        let review = |(namespace, kind): (String, Kind)| async move {
            if !self.may_list(kind.api().resource, &namespace).await? {
                return Answer::Ok(None);
            }
            Ok(Some((self.depth(&namespace, kind).await?, namespace, kind)))
        };
        let seen: Vec<_> = stream::iter(groups).map(review).buffer_unordered(REVIEWS_FOR_ONE).try_collect().await?;
        let mut sight = Sight::default();
        for (depth, namespace, kind) in seen.into_iter().flatten() {
            sight.0.entry(namespace).or_default().insert(kind, depth);
        }
        Ok(sight)
    }
}

impl Sight {
    /// Returns `None` if the visitor may not see these jobs at all.
    pub fn depth(&self, namespace: &str, kind: Kind) -> Option<Depth> {
        self.0.get(namespace)?.get(&kind).copied()
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn groups(&self) -> Vec<(String, Kind)> {
        self.0.iter().flat_map(|(namespace, kinds)| kinds.keys().map(|kind| (namespace.clone(), *kind))).collect()
    }
}
