//! Suspends and resumes a Connect server.

use anyhow::{Context, Result};
use firesteel_api::suspend_annotation;
use firesteel_insight::JobView;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{JobClient, path_of};
use crate::verbs::Patch;

impl JobClient {
    /// Sets or removes the annotation that stands in for `spec.suspend`, and returns whether that changed anything.
    pub async fn set_server_suspended(&self, server: &JobView, is_wanted: bool) -> Result<bool> {
        if server.meta().is_suspended == is_wanted {
            return Ok(false);
        }
        let mark = json!({suspend_annotation::KEY: is_wanted.then_some("true")});
        let patch = json!({"metadata": {"uid": server.meta().uid, "annotations": mark}});
        let patched = self.client.patch::<IgnoredAny>(&path_of(server), Patch::Merge, &patch).await;
        patched.map(|_| true).with_context(|| format!("cannot change the {}", server.title()))
    }
}
