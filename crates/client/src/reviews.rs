//! Asks the API server whose a token is, and what someone else may do.

use std::collections::BTreeMap;

use firesteel_objects::Resource;
use firesteel_objects::resource::resource;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::Client;
use crate::error::ApiError;
use crate::path::Path;

const TOKEN_REVIEW: Resource = resource("authentication.k8s.io/v1", "TokenReview", "tokenreviews");
const ACCESS_REVIEW: Resource = resource("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews");

/// Someone as Kubernetes knows them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Identity {
    pub username: String,
    pub uid: String,
    pub groups: Vec<String>,
    pub extra: BTreeMap<String, Vec<String>>,
}

/// What an access review asks about. An empty namespace or name means all.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Action {
    pub verb: &'static str,
    pub group: &'static str,
    pub resource: &'static str,
    pub subresource: &'static str,
    pub namespace: String,
    pub name: String,
}

impl Action {
    pub fn new(verb: &'static str, resource: Resource, namespace: &str) -> Self {
        let (namespace, name) = (namespace.to_owned(), String::new());
        Self { verb, group: resource.group(), resource: resource.plural, subresource: "", namespace, name }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Review {
    status: Verdict,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Verdict {
    authenticated: bool,
    user: Identity,
    allowed: bool,
}

impl Client {
    /// Returns `None` if the API server does not take the token.
    pub async fn review_token(&self, token: &str) -> Result<Option<Identity>, ApiError> {
        let review = json!({"spec": {"token": token}});
        let Review { status } = self.create(&Path::collection(TOKEN_REVIEW, None), &review).await?;
        Ok(status.authenticated.then_some(status.user))
    }

    pub async fn review_access(&self, who: &Identity, action: &Action) -> Result<bool, ApiError> {
        let review = json!({"spec": {
            "user": who.username, "uid": who.uid, "groups": who.groups, "extra": who.extra, "resourceAttributes": action,
        }});
        Ok(self.create::<Review>(&Path::collection(ACCESS_REVIEW, None), &review).await?.status.allowed)
    }
}
