//! What a watch needs to know of any object.

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::event::Event;
use crate::json::text;
use crate::metadata::{AnyObject, RawObject};
use crate::pod::Pod;
use crate::shallow::Shallow;
use crate::stateful_set::StatefulSet;

/// An object that a watch can resume from.
pub trait Versioned {
    /// The resource version as a number, or 0 if there is none.
    fn version(&self) -> u64;
}

impl Versioned for AnyObject {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Versioned for RawObject {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Versioned for Pod {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Versioned for StatefulSet {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl Versioned for Event {
    fn version(&self) -> u64 {
        self.metadata.resource_version.parse().unwrap_or_default()
    }
}

impl Versioned for Shallow {
    fn version(&self) -> u64 {
        text(&self.0["metadata"]["resourceVersion"]).parse().unwrap_or_default()
    }
}

impl Versioned for Lease {
    fn version(&self) -> u64 {
        version_in(&self.metadata)
    }
}

impl Versioned for ConfigMap {
    fn version(&self) -> u64 {
        version_in(&self.metadata)
    }
}

fn version_in(metadata: &ObjectMeta) -> u64 {
    metadata.resource_version.as_ref().and_then(|version| version.parse().ok()).unwrap_or_default()
}
