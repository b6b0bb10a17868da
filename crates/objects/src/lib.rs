//! Kubernetes' plain data, and the reading of users' JSON and YAML. Nothing here does I/O.
//!
//! What we read by field has a type, with only the fields that we need. What users write, such as a
//! pod template, stays JSON, so that fields which we do not know survive.

mod event;
pub mod finding;
pub mod json;
pub mod keys;
pub mod limits;
mod metadata;
pub mod names;
pub mod pod;
pub mod quantity;
pub mod resource;
mod selector;
mod shallow;
pub mod shape;
mod stateful_set;
pub mod text;
pub mod time;
pub mod validation;
mod versioned;
pub mod yaml;

pub use event::Event;
pub use finding::{Finding, Findings, Severity};
pub use metadata::{AnyObject, ManagedFields, Metadata, Owner, OwnerReference, RawObject};
pub use pod::Pod;
pub use resource::Resource;
pub use selector::Selector;
pub use shallow::Shallow;
pub use stateful_set::StatefulSet;
pub use versioned::Versioned;
