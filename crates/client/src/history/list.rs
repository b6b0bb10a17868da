//! Lists the jobs in the archive.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use firesteel_insight::Overview;
use firesteel_insight::attempt::AttemptSummary;
use firesteel_objects::Selector;
use firesteel_storage::archive::Query;
use futures::TryStreamExt;
use jiff::Timestamp;

use super::History;
use super::attempts::TIME_MARGIN;
use crate::jobs::{JobCache, View};

impl History {
    /// Each job with an attempt that has ended since then, as its latest attempt shows it.
    pub async fn archived_jobs(&mut self, view: &View, since: Option<Timestamp>) -> Result<Vec<Overview>> {
        let query =
            Query { namespace: (!view.all_namespaces).then(|| self.namespace.clone()), since, ..Query::default() };
        self.overviews(query, view.selector.clone().unwrap_or_default()).await
    }

    /// Tells the cache how its schedules' last runs ended, where a time to live has removed them.
    pub async fn add_last_runs(&mut self, cache: &mut JobCache) {
        let mut queries = BTreeMap::<String, Query>::new();
        for (namespace, name, started) in cache.missing_last_runs() {
            let query = queries.entry(namespace.to_owned()).or_default();
            let since = started.checked_sub(TIME_MARGIN).unwrap_or(started);
            (query.namespace, query.since) =
                (Some(namespace.to_owned()), Some(query.since.unwrap_or(since).min(since)));
            query.names.insert(name.to_owned());
        }
        for query in queries.into_values() {
            match self.overviews(query, Selector::default()).await {
                Ok(runs) => cache.add_past_runs(&runs),
                Err(error) => return self.gaps.push(format!("schedules' removed runs are left out: {error:#}")),
            }
        }
    }

    async fn overviews(&mut self, query: Query, selector: Selector) -> Result<Vec<Overview>> {
        let Some(archive) = &self.archive else { return Ok(Vec::new()) };
        let kinds = self.kinds.clone();
        let pick = move |attempt: AttemptSummary| {
            (kinds.contains(&attempt.kind()) && selector.matches(&attempt.labels))
                .then(|| Overview::of_attempt(&attempt))
        };
        let (mut days, mut jobs) = (archive.summaries(query, pick).await?, HashMap::<String, Overview>::new());
        while let Some(day) = days.try_next().await? {
            self.gaps.extend(day.damaged.iter().map(ToString::to_string));
            for job in day.items {
                match jobs.entry(job.uid.clone()) {
                    Entry::Occupied(known) if known.get().attempts > job.attempts => {}
                    entry => drop(entry.insert_entry(job)),
                }
            }
        }
        Ok(jobs.into_values().collect())
    }
}
