//! Reads the archive's records for a visitor. It is the one way by which many jobs' records reach a route.

use std::sync::Arc;

use firesteel_insight::attempt::AttemptSummary;
use firesteel_storage::archive::Query;
use futures::TryStreamExt;
use tokio::time::timeout;

use crate::access::Visitor;
use crate::problem::{Answer, Problem};
use crate::site::{LONGEST_WAIT, Site};

const NO_ARCHIVE: &str = "This page has no archive. Give it the operator's with --archive.";

impl Site {
    /// Gives `take` what `pick` makes of each day's records that the visitor may see, the newest day first. Returns
    /// what had to be left out.
    pub(super) async fn scan<T: Send + 'static>(
        &self,
        visitor: &Visitor,
        query: Query,
        pick: impl Fn(AttemptSummary) -> Option<T> + Send + Sync + 'static,
        mut take: impl FnMut(Vec<T>),
    ) -> Answer<Vec<String>> {
        let archive = self.scope.archive.as_ref().ok_or(Problem::not_found(NO_ARCHIVE))?;
        let unreadable = |error| Problem::unavailable(self.discreet("The archive cannot be read", error));
        let turn = timeout(LONGEST_WAIT, self.scans.acquire()).await;
        let _turn = turn.map_err(|_| Problem::busy("people are searching the archive"))?;

        let namespaces = match query.namespaces.clone().or(self.scope.namespaces.clone()) {
            Some(namespaces) => namespaces,
            None => archive.recorded_namespaces().await.map_err(unreadable)?,
        };
        let kinds = Vec::from_iter(self.scope.jobs.kinds.iter().copied().filter(|kind| kind.is_application()));
        let groups = namespaces.iter().filter(|namespace| self.scope.has(namespace));
        let groups = groups.flat_map(|namespace| kinds.iter().map(|kind| (namespace.clone(), *kind))).collect();
        let sight = Arc::new(visitor.sight(groups).await?);

        let query = Query { namespaces: Some(sight.namespaces().cloned().collect()), ..query };
        let selector = self.scope.selector.clone().unwrap_or_default();
        let visible = move |attempt: AttemptSummary| {
            sight.sees_related(&attempt.namespace, attempt.kind())?;
            selector.matches(&attempt.labels).then(|| pick(attempt))?
        };
        let (mut days, mut problems) = (archive.summaries(query, visible).await.map_err(unreadable)?, Vec::new());
        while let Some(day) = days.try_next().await.map_err(unreadable)? {
            problems.extend(day.damaged.iter().map(|damage| self.discreet("Part of the archive is left out", damage)));
            take(day.items);
        }
        problems.dedup();
        Ok(problems)
    }
}
