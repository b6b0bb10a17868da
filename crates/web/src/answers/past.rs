//! Reads the archive's records for a visitor. It is the one way by which many jobs' records reach a route.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firesteel_client::Path;
use firesteel_insight::Kind;
use firesteel_insight::attempt::AttemptSummary;
use firesteel_objects::AnyObject;
use firesteel_objects::resource::NAMESPACE;
use firesteel_storage::archive::{Archive, Query};
use futures::TryStreamExt;
use jiff::Timestamp;
use tokio::time::timeout;

use crate::access::Visitor;
use crate::problem::{Answer, Problem};
use crate::site::{CLUSTER_PATIENCE, Site};

const PATIENCE: Duration = Duration::from_secs(30);
const NO_ARCHIVE: &str = "This page has no archive. Give it the operator's with --archive.";

impl Site {
    /// The archive as the visitor may read it for these groups of jobs. Another team may once have had a namespace's
    /// name, so a right in the namespace reaches back only to its creation.
    pub(super) async fn archive_for(&self, visitor: &Visitor, groups: Vec<(String, Kind)>) -> Answer<Option<Archive>> {
        let Some(archive) = &self.scope.archive else { return Ok(None) };
        let (client, mut earliest) = (self.scope.jobs.client.with_deadline(CLUSTER_PATIENCE), HashMap::new());
        for (namespace, kind) in groups {
            if !earliest.contains_key(&namespace) && !visitor.is_cluster_wide(&namespace, kind).await? {
                let found = client.find::<AnyObject>(&Path::collection(NAMESPACE, None).join(&namespace)).await;
                let found =
                    found.map_err(|error| Problem::unavailable(self.discreet("A namespace cannot be read", error)))?;
                earliest
                    .insert(namespace, found.and_then(|it| it.metadata.creation_timestamp).unwrap_or(Timestamp::MAX));
            }
        }
        Ok(Some(archive.starting_at(earliest)))
    }

    /// Gives `take` what `pick` makes of each day's records that the visitor may see, the newest day first. Returns
    /// what had to be left out. After an error, nothing that was taken may be shown.
    pub(super) async fn scan<T: Send + 'static>(
        &self,
        visitor: &Visitor,
        query: Query,
        pick: impl Fn(AttemptSummary) -> Option<T> + Send + Sync + 'static,
        take: impl FnMut(Vec<T>),
    ) -> Answer<Vec<String>> {
        let late =
            format!("The archive could not be searched within {PATIENCE:?}. Choose a shorter period, or try again.");
        timeout(PATIENCE, self.scan_in_turn(visitor, query, pick, take))
            .await
            .map_err(|_| Problem::unavailable(late))?
    }

    async fn scan_in_turn<T: Send + 'static>(
        &self,
        visitor: &Visitor,
        query: Query,
        pick: impl Fn(AttemptSummary) -> Option<T> + Send + Sync + 'static,
        mut take: impl FnMut(Vec<T>),
    ) -> Answer<Vec<String>> {
        let archive = self.scope.archive.as_ref().ok_or(Problem::not_found(NO_ARCHIVE))?;
        let unreadable = |error| Problem::unavailable(self.discreet("The archive cannot be read", error));
        let _turn = self.scans.acquire().await;

        let namespaces = match query.namespaces.clone().or(self.scope.namespaces.clone()) {
            Some(namespaces) => namespaces,
            None => archive.recorded_namespaces().await.map_err(unreadable)?,
        };
        let kinds = Vec::from_iter(self.scope.jobs.kinds.iter().copied().filter(|kind| kind.is_application()));
        let groups = namespaces.iter().filter(|namespace| self.scope.has(namespace));
        let groups = Vec::from_iter(groups.flat_map(|namespace| kinds.iter().map(|kind| (namespace.clone(), *kind))));
        let sight = Arc::new(visitor.sight(groups.clone()).await?);

        let archive = self.archive_for(visitor, sight.groups()).await?.ok_or(Problem::not_found(NO_ARCHIVE))?;
        let query = Query { namespaces: Some(sight.namespaces().cloned().collect()), ..query };
        let (selector, at_start) = (self.scope.selector.clone().unwrap_or_default(), sight.clone());
        let visible = move |attempt: AttemptSummary| {
            sight.depth(&attempt.namespace, attempt.kind())?;
            selector.matches(&attempt.labels).then(|| pick(attempt))?
        };
        let (mut days, mut problems) = (archive.summaries(query, visible).await.map_err(unreadable)?, Vec::new());
        while let Some(day) = days.try_next().await.map_err(unreadable)? {
            problems.extend(day.damaged.iter().map(|damage| self.discreet("Part of the archive is left out", damage)));
            take(day.items);
        }
        if visitor.sight(groups).await? != *at_start {
            return Err(Problem::unavailable("Your rights changed while the archive was searched. Try again."));
        }
        problems.dedup();
        Ok(problems)
    }
}
