//! The rows of the page, numbered by when they changed, so that a browser fetches only what is new.

use std::collections::HashMap;

use firesteel_client::jobs::{JobCache, JobId};
use firesteel_insight::Overview;
use serde::Serialize;

/// Beyond this many deletions they are forgotten, and a browser that has missed one gets every row.
const DELETIONS_KEPT: usize = 10_000;

pub struct Rows {
    /// The revision starts at the current time, so that a page left open across a restart is behind `floor`.
    pub revision: i64,
    /// A browser that has seen only a revision older than this gets every row.
    floor: i64,
    rows: HashMap<JobId, (i64, Overview)>,
    deletions: Vec<(i64, String)>,
    /// What could not be read from the cluster, or `None` until the first lists have arrived.
    problems: Option<Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes<'a> {
    revision: i64,
    is_whole: bool,
    jobs: Vec<&'a Overview>,
    /// The UIDs of the jobs that were deleted.
    deleted: Vec<&'a str>,
    problems: Option<&'a [String]>,
}

impl Rows {
    pub fn new() -> Self {
        let revision = jiff::Timestamp::now().as_microsecond();
        Self { revision, floor: revision, rows: HashMap::new(), deletions: Vec::new(), problems: None }
    }

    /// Refreshes the rows of the `changed` jobs, and returns whether anything differs.
    pub fn update(&mut self, cache: &JobCache, changed: Vec<JobId>) -> bool {
        let (next, problems) = (self.revision + 1, Some(cache.problems()));
        let mut differs = std::mem::replace(&mut self.problems, problems) != self.problems;
        for id in changed {
            let row = cache.overview(&id);
            if self.rows.get(&id).map(|(_, old)| old) == row.as_ref() {
                continue;
            }
            differs = true;
            let old = self.rows.remove(&id).map(|(_, old)| old.uid);
            self.deletions
                .extend(old.filter(|old| row.as_ref().is_none_or(|row| row.uid != *old)).map(|old| (next, old)));
            self.rows.extend(row.map(|row| (id, (next, row))));
        }
        if self.deletions.len() > DELETIONS_KEPT {
            (self.deletions, self.floor) = (Vec::new(), next);
        }
        self.revision += i64::from(differs);
        differs
    }

    pub fn since(&self, seen: i64) -> Changes<'_> {
        let is_whole = !(self.floor..=self.revision).contains(&seen);
        Changes {
            revision: self.revision,
            jobs: self.rows.values().filter(|(at, _)| is_whole || *at > seen).map(|(_, row)| row).collect(),
            deleted: self.deletions.iter().filter(|(at, _)| !is_whole && *at > seen).map(|(_, uid)| &**uid).collect(),
            problems: self.problems.as_deref(),
            is_whole,
        }
    }
}
