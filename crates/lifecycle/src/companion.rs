//! What to do when a companion or a part cannot simply be created.

use firesteel_objects::keys::{ATTEMPT_ANNOTATION, SPEC_HASH_ANNOTATION};
use firesteel_objects::{Metadata, Resource};

/// The facts by which a job recognizes its own objects.
#[derive(Clone, Debug)]
pub struct JobIdentity<'a> {
    pub kind: Resource,
    pub name: &'a str,
    pub uid: &'a str,
    /// The key and the value of the label that the job's objects carry.
    pub label: (&'a str, String),
    pub is_restored: bool,
}

/// Who holds an existing object that has the name which a job wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// The job owns the object, or the object has the job's label and no owner.
    Own,
    /// The object is being deleted, or belongs to an earlier job of the same name. Either way it is about to go.
    Predecessor,
    /// The object has nothing to do with the job, and must never be touched.
    Stranger,
}

/// The annotations that tell which launch a companion was made for.
#[derive(Clone, Copy, Debug)]
pub struct LaunchMarks<'a> {
    pub attempt: &'a str,
    pub spec_hash: &'a str,
}

/// What a launch does about an object that has its companion's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    /// The same launch created the object before it was interrupted, so the object is kept.
    Adopt,
    Replace,
    AwaitPredecessor,
    AwaitStranger,
}

/// How much a driver needs a companion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Required,
    /// The job runs without the companion if it cannot be created, but waits while an unrelated object has its name.
    Optional,
    /// The job runs without the companion if it cannot be created, and also if an unrelated object has its name.
    Incidental,
}

/// Why a companion was not created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The cluster refuses the companion, does not serve its kind, or does not let us create it.
    Rejected,
    NameTaken,
    /// The error may go away. `has_lasted` is set once it has held the job up for a while.
    Transient {
        has_lasted: bool,
    },
}

impl JobIdentity<'_> {
    pub fn holder(&self, existing: &Metadata) -> Holder {
        let (owners, (key, value)) = (&existing.owner_references, &self.label);
        let is_own = existing.is_owned_by(self.uid) || (owners.is_empty() && existing.labels.get(*key) == Some(value));
        let is_predecessors = owners.iter().any(|owner| self.kind.is_target_of(owner) && owner.name == self.name);
        match (existing.deletion_timestamp, is_own, is_predecessors) {
            (None, true, _) => Holder::Own,
            (None, false, false) => Holder::Stranger,
            _ => Holder::Predecessor,
        }
    }

    pub fn resolve_clash(&self, existing: &Metadata, wanted: LaunchMarks) -> Clash {
        let has_mark = |key: &str, mark: &str| existing.annotations.get(key).is_some_and(|own| own == mark);
        let is_as_wanted = existing.is_owned_by(self.uid)
            && has_mark(ATTEMPT_ANNOTATION, wanted.attempt)
            && has_mark(SPEC_HASH_ANNOTATION, wanted.spec_hash);
        match self.holder(existing) {
            Holder::Own if is_as_wanted => Clash::Adopt,
            Holder::Own => Clash::Replace,
            Holder::Predecessor => Clash::AwaitPredecessor,
            Holder::Stranger => Clash::AwaitStranger,
        }
    }

    /// Whether an object with the job's label is to be deleted with the attempt. A restore takes the owner off
    /// a job's companions.
    pub fn is_companion(&self, object: &Metadata) -> bool {
        let was_companion = object.annotations.contains_key(ATTEMPT_ANNOTATION) && object.owner_references.is_empty();
        object.is_owned_by(self.uid) || (was_companion && object.is_restored() && self.is_restored)
    }
}

impl Need {
    /// Whether the driver is created without the companion.
    pub fn gives_up(self, obstacle: Obstacle) -> bool {
        match (self, obstacle) {
            (Self::Required, _) => false,
            (_, Obstacle::Rejected) => true,
            (_, Obstacle::Transient { has_lasted }) => has_lasted,
            (_, Obstacle::NameTaken) => self == Self::Incidental,
        }
    }
}
