//! An object's metadata, and objects of which little else is read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::keys::{RESTORE_LABEL, RESULT_FINALIZER};
use crate::time;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub deletion_grace_period_seconds: Option<i64>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub finalizers: Vec<String>,
    pub owner_references: Vec<OwnerReference>,
    pub managed_fields: Vec<ManagedFields>,
}

/// One client's latest write of an object.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedFields {
    #[serde(deserialize_with = "time::if_in_range")]
    pub time: Option<Timestamp>,
    pub subresource: String,
    pub fields_v1: FieldSet,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct FieldSet {
    #[serde(rename = "f:spec")]
    pub spec: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

/// The job that owns an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub name: String,
    pub uid: String,
}

impl Metadata {
    /// The resource version as a number, or 0 if there is none.
    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or_default()
    }

    /// Whether the object has our finalizer.
    pub fn holds_result(&self) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == RESULT_FINALIZER)
    }

    /// Whether the object came from a backup.
    pub fn is_restored(&self) -> bool {
        self.labels.contains_key(RESTORE_LABEL)
    }

    /// Whether the object no longer exists. The answer to a write can show an object that the write removed.
    pub fn is_gone(&self) -> bool {
        self.deletion_timestamp.is_some()
            && self.deletion_grace_period_seconds.unwrap_or(0) == 0
            && self.finalizers.is_empty()
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        self.owner_references.iter().any(|owner| owner.uid == uid)
    }

    /// The job that owns the object. `is_job` picks the job's owner reference from among the object's owners.
    pub fn owner(&self, is_job: impl Fn(&OwnerReference) -> bool) -> Option<Owner> {
        let owner = self.owner_references.iter().find(|owner| is_job(owner))?;
        Some(Owner { name: owner.name.clone(), uid: owner.uid.clone() })
    }
}

/// An object of any kind, of which only the metadata is read.
#[derive(Deserialize)]
pub struct AnyObject {
    pub metadata: Metadata,
}

/// A custom resource whose spec and status are left unparsed, so that an invalid one makes nothing else unreadable.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct RawObject {
    pub metadata: Metadata,
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
}

impl RawObject {
    /// The size of what a user writes in the object: its labels, annotations, finalizers and spec.
    pub fn bytes(&self) -> usize {
        /// The bytes that quotes and punctuation add to each entry.
        const AROUND_AN_ENTRY: usize = 6;
        let Metadata { labels, annotations, finalizers, .. } = &self.metadata;
        let entries = labels.iter().chain(annotations).map(|(key, value)| key.len() + value.len());
        let metadata = entries.chain(finalizers.iter().map(String::len)).map(|bytes| bytes + AROUND_AN_ENTRY);
        metadata.sum::<usize>() + self.spec.as_ref().map_or(0, |spec| spec.get().len())
    }
}
