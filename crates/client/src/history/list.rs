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
use crate::jobs::{LastRun, View};

impl History {
    /// Each job with an attempt that has ended since then, as its latest attempt shows it.
    pub async fn archived_jobs(&mut self, view: &View, since: Option<Timestamp>) -> Result<Vec<Overview>> {
        let namespaces = (!view.all_namespaces).then(|| vec![self.namespace.clone()]);
        self.overviews(Query { namespaces, since, ..Query::default() }, view.selector.clone().unwrap_or_default()).await
    }

    /// How schedules' last runs ended, where a time to live has removed them.
    pub async fn last_runs(&mut self, missing: Vec<LastRun>) -> Result<Vec<Overview>> {
        let (mut queries, mut runs) = (BTreeMap::<_, Query>::new(), Vec::new());
        for LastRun { namespace, schedule, name, since } in missing {
            // The runs that are known by name share one search of their namespace.
            let schedule = name.is_none().then_some(schedule);
            let query = queries.entry((namespace.clone(), schedule.clone()));
            let query = query.or_insert_with(|| Query { schedule, ..Query::in_namespace(&namespace) });
            let since = since.checked_sub(TIME_MARGIN).unwrap_or(since);
            query.since = Some(query.since.unwrap_or(since).min(since));
            query.names.extend(name);
        }
        for query in queries.into_values() {
            runs.extend(self.overviews(query, Selector::default()).await?);
        }
        Ok(runs)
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
