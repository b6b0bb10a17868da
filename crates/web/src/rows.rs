//! Every job's row, grouped as RBAC grants them: by namespace and kind.

use std::collections::{BTreeMap, HashMap};

use firesteel_api::job_label_value;
use firesteel_client::jobs::{JobCache, JobId};
use firesteel_insight::{Kind, Overview};

use crate::access::{Depth, Sight};

#[derive(PartialEq)]
pub struct Row {
    whole: Overview,
    /// The row without what events tell, if that differs.
    without_events: Option<Box<Overview>>,
    /// The row without what the job's pods or runs tell either, if that differs from the whole.
    alone: Option<Box<Overview>>,
}

pub struct Rows {
    /// Within a group, a row goes by its job's label value.
    groups: BTreeMap<(String, Kind), HashMap<String, Box<Row>>>,
    /// What each set of watches cannot read, or `None` until its first lists have arrived.
    problems: Vec<Option<Vec<String>>>,
}

impl Row {
    /// Returns `None` once the job is gone. Only a shared page has visitors who may see less than the whole.
    pub fn new(cache: &JobCache, id: &JobId, is_shared: bool) -> Option<Self> {
        let whole = cache.overview(id)?;
        let lesser = |make: fn(&JobCache, &JobId) -> Option<Overview>| {
            is_shared.then(|| make(cache, id)).flatten().filter(|row| *row != whole).map(Box::new)
        };
        let (without_events, alone) = (lesser(JobCache::overview_without_events), lesser(JobCache::overview_alone));
        Some(Self { whole, without_events, alone })
    }

    pub fn as_seen(&self, depth: Depth) -> &Overview {
        let lesser = match depth {
            Depth::Job => self.alone.as_deref(),
            Depth::Pods => self.without_events.as_deref(),
            Depth::Events => None,
        };
        lesser.unwrap_or(&self.whole)
    }
}

impl Rows {
    pub fn new(sources: usize) -> Self {
        Self { groups: BTreeMap::new(), problems: vec![None; sources] }
    }

    /// Returns whether the row differs from the one before.
    pub fn set(&mut self, (namespace, label, kind): JobId, row: Option<Row>) -> bool {
        let key = (namespace, kind);
        if self.groups.get(&key).and_then(|group| group.get(&label)).map(AsRef::as_ref) == row.as_ref() {
            return false;
        }
        let mut group = self.groups.remove(&key).unwrap_or_default();
        match row {
            Some(row) => group.insert(label, Box::new(row)),
            None => group.remove(&label),
        };
        self.groups.extend((!group.is_empty()).then_some((key, group)));
        true
    }

    pub fn set_problems(&mut self, source: usize, problems: Vec<String>) {
        self.problems.get_mut(source).into_iter().for_each(|known| *known = Some(problems.clone()));
    }

    pub fn is_loaded(&self) -> bool {
        self.problems.iter().all(Option::is_some)
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.problems.iter().flatten().flatten()
    }

    pub fn groups(&self) -> Vec<(String, Kind)> {
        self.groups.keys().cloned().collect()
    }

    pub fn get(&self, namespace: &str, kind: Kind, name: &str) -> Option<&Row> {
        self.groups.get(&(namespace.to_owned(), kind))?.get(&job_label_value(name)).map(AsRef::as_ref)
    }

    /// The rows that a visitor may see, as they may see them.
    pub fn visible<'a>(&'a self, sight: &Sight) -> impl Iterator<Item = &'a Overview> {
        let groups = self.groups.iter().filter_map(|((namespace, kind), rows)| {
            let depth = sight.depth(namespace, *kind)?;
            Some(rows.values().map(move |row| row.as_seen(depth)))
        });
        groups.flatten()
    }
}
