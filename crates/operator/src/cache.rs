//! A cache that never goes back in time.
//!
//! It is fed by a watch, which is ordered but late, and by the answers to our own calls, which are
//! fresh but unordered. Resource versions decide between the two.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// An object's namespace and name, or a job's namespace and label value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }
}

/// The namespace that one watch covers, or none for all.
pub type Scope = Option<Arc<str>>;

pub trait Cached: Clone {
    /// The job that this object belongs to.
    fn job(&self) -> &Key;

    /// Copies from the earlier version whatever must be remembered after the object no longer shows it.
    fn remember(&mut self, _earlier: &Self) {}
}

/// An object as of one resource version. No value means that it is gone, or of no interest.
#[derive(Clone, Debug)]
pub struct Observation<T> {
    pub id: Key,
    pub version: u64,
    pub value: Option<T>,
}

#[derive(Debug)]
pub struct Change<T> {
    pub before: Option<T>,
    pub after: Option<T>,
}

pub struct Cache<T> {
    /// Each object's latest version and value. A slot with no value is a tombstone, which keeps a late watch event from
    /// bringing back a deleted object.
    slots: HashMap<Key, (u64, Option<T>)>,
    tombstones: HashSet<Key>,
    by_job: BTreeSet<(Key, Arc<str>)>,
    /// The version up to which each watch has delivered everything.
    positions: HashMap<Scope, u64>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self { slots: HashMap::new(), tombstones: HashSet::new(), by_job: BTreeSet::new(), positions: HashMap::new() }
    }
}

impl<T: Cached> Cache<T> {
    pub fn of_job(&self, job: &Key) -> impl Iterator<Item = &T> {
        self.ids_of(job).filter_map(|id| self.slots.get(&id)?.1.as_ref())
    }

    pub fn get(&self, id: &Key) -> Option<&T> {
        self.slots.get(id)?.1.as_ref()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.slots.values().filter_map(|(_, value)| value.as_ref())
    }

    pub fn jobs_in(&self, scope: &Scope) -> impl Iterator<Item = &Key> {
        self.by_job.iter().map(|(job, _)| job).filter(move |job| covers(scope, job))
    }

    /// Whether the first list of this namespace has arrived.
    pub fn is_synced(&self, namespace: &Arc<str>) -> bool {
        self.position(namespace).is_some()
    }

    /// Whether the watch has seen a later version than that of a fresh list, as happens after a restore of etcd.
    pub fn is_ahead_of(&self, scope: &Scope, version: u64) -> bool {
        self.positions.get(scope).is_some_and(|position| *position > version)
    }

    /// Takes in a watch event.
    pub fn observe(&mut self, scope: &Scope, observation: Observation<T>) -> Option<Change<T>> {
        self.positions.insert(scope.clone(), observation.version);
        self.apply(observation)
    }

    /// Takes in a bookmark.
    pub fn advance(&mut self, scope: &Scope, version: u64) {
        self.positions.insert(scope.clone(), version);
        let slots = &mut self.slots;
        self.tombstones.retain(|id| {
            let is_overtaken = covers(scope, id) && slots.get(id).is_none_or(|(buried, _)| *buried <= version);
            if is_overtaken {
                slots.remove(id);
            }
            !is_overtaken
        });
    }

    /// Takes in a watch's list, which also shows what was deleted while the watch was down.
    pub fn relist(&mut self, scope: &Scope, version: u64, observations: Vec<Observation<T>>) -> Vec<Change<T>> {
        if self.is_ahead_of(scope, version) {
            self.slots.iter_mut().filter(|(id, _)| covers(scope, id)).for_each(|(_, slot)| slot.0 = 0);
        }
        for Observation { id, version: listed, .. } in &observations {
            // The list's copy must win. After a change of the CRD, an object may read differently at the same version,
            // and after a restore it may be at an earlier one.
            if let Some((known, value)) = self.slots.get_mut(id)
                && (*listed..=version).contains(known)
                && (value.is_some() || *known > *listed)
            {
                *known = listed.saturating_sub(1);
            }
        }
        let listed: HashSet<_> = observations.iter().map(|observation| &observation.id).collect();
        let vanished = self.slots.keys().filter(|id| covers(scope, id) && !listed.contains(id));
        let vanished: Vec<_> = vanished.map(|id| Observation { id: id.clone(), version, value: None }).collect();
        let changes =
            vanished.into_iter().chain(observations).filter_map(|observation| self.apply(observation)).collect();
        self.advance(scope, version);
        changes
    }

    /// Takes in the answer to a call of ours.
    pub fn learn(&mut self, observation: Observation<T>) -> Option<Change<T>> {
        let is_overtaken =
            self.position(&observation.id.namespace).is_some_and(|position| position >= observation.version);
        // If the watch is past this version and the cache has no slot, the object has been deleted since.
        if is_overtaken && !self.slots.contains_key(&observation.id) { None } else { self.apply(observation) }
    }

    /// Takes in a live list of some of a job's objects. `is_listed` says which cached objects the list covers.
    pub fn learn_list(
        &mut self,
        job: &Key,
        version: u64,
        observations: Vec<Observation<T>>,
        is_listed: impl Fn(&T) -> bool,
    ) -> Vec<Change<T>> {
        let listed: HashSet<_> = observations.iter().map(|observation| &observation.id).collect();
        let should_be_listed = |id: &Key| self.slots.get(id).and_then(|slot| slot.1.as_ref()).is_some_and(&is_listed);
        let vanished = self.ids_of(job).filter(|id| !listed.contains(id) && should_be_listed(id));
        let vanished: Vec<_> = vanished.map(|id| Observation { id, version, value: None }).collect();
        vanished.into_iter().chain(observations).filter_map(|observation| self.learn(observation)).collect()
    }

    fn ids_of(&self, job: &Key) -> impl Iterator<Item = Key> {
        let from_job = self.by_job.range((job.clone(), Arc::from(""))..);
        from_job
            .take_while(move |(owner, _)| owner == job)
            .map(|(owner, name)| Key { name: name.clone(), ..owner.clone() })
    }

    /// The version up to which the watch of this namespace has delivered everything.
    pub fn position(&self, namespace: &Arc<str>) -> Option<u64> {
        self.positions.get(&None).or_else(|| self.positions.get(&Some(namespace.clone()))).copied()
    }

    fn apply(&mut self, Observation { id, version, mut value }: Observation<T>) -> Option<Change<T>> {
        // Removing an object's last finalizer deletes it with no new version.
        let is_news = |known: u64| version > known || (version == known && value.is_none());
        if self.slots.get(&id).is_some_and(|(known, _)| !is_news(*known)) {
            return None;
        }
        let before = self.slots.remove(&id).and_then(|(_, before)| before);
        if let Some(before) = &before {
            self.by_job.remove(&(before.job().clone(), id.name.clone()));
        }
        self.tombstones.remove(&id);
        if let Some(value) = &mut value {
            before.iter().for_each(|before| value.remember(before));
            self.by_job.insert((value.job().clone(), id.name.clone()));
        } else if self.position(&id.namespace).is_some_and(|position| position >= version) {
            return before.is_some().then_some(Change { before, after: None });
        } else {
            self.tombstones.insert(id.clone());
        }
        self.slots.insert(id, (version, value.clone()));
        (before.is_some() || value.is_some()).then_some(Change { before, after: value })
    }
}

fn covers(scope: &Scope, id: &Key) -> bool {
    scope.as_ref().is_none_or(|namespace| *namespace == id.namespace)
}
