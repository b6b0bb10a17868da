//! What the visitor's jobs have reserved, as `usage -o json` gives it.

use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use firesteel_insight::attempt::AttemptSummary;
use firesteel_insight::usage::{Charge, Grouping, Usage};
use firesteel_objects::Selector;
use firesteel_storage::archive::Query;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Parameters, moment, namespaces, parsed};
use crate::access::Visitor;
use crate::problem::Answer;
use crate::site::Site;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    since: Option<String>,
    until: Option<String>,
    by: Option<String>,
    namespace: Option<String>,
    selector: Option<String>,
}

pub async fn answer(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Parameters(wanted): Parameters<Wanted>,
) -> Answer<Json<Value>> {
    let since = moment("since", wanted.since.as_deref().unwrap_or("30d"))?;
    let until = wanted.until.map(|until| moment("until", &until)).transpose()?;
    let by: Grouping = parsed("by", wanted.by.as_deref().unwrap_or("namespace"))?;
    let selector: Selector = parsed("selector", wanted.selector.as_deref().unwrap_or_default())?;
    let namespaces = namespaces(wanted.namespace.as_deref().unwrap_or_default())?;

    let (query, mut usage) = (Query { namespaces, since: Some(since), until, ..Query::default() }, Usage::default());
    let charge = move |attempt: AttemptSummary| selector.matches(&attempt.labels).then(|| Charge::new(attempt, &by));
    let problems = site.scan(&visitor, query, charge, |day| day.into_iter().for_each(|it| usage.add(it))).await?;
    Ok(Json(json!({"since": since, "items": usage.into_rows(), "problems": problems})))
}
