//! Lists the jobs in the archive.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use firesteel_insight::Overview;
use firesteel_insight::attempt::AttemptSummary;
use firesteel_storage::archive::Query;
use futures::TryStreamExt;
use jiff::Timestamp;

use super::History;
use crate::jobs::View;

impl History {
    /// Each job with an attempt that has ended since then, as its latest attempt shows it.
    pub async fn archived_jobs(&mut self, view: &View, since: Option<Timestamp>) -> Result<Vec<Overview>> {
        let Some(archive) = &self.archive else { return Ok(Vec::new()) };
        let query =
            Query { namespace: (!view.all_namespaces).then(|| self.namespace.clone()), since, ..Query::default() };
        let (kinds, selector) = (self.kinds.clone(), view.selector.clone().unwrap_or_default());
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
