//! The code that exists only so that firesteel can replace Apache's or Kubeflow's operator, and hand jobs back to it.
//!
//! Their custom resources are served by `firesteel_api`, not by this crate.

pub mod dynamic_config;
pub mod event_filter;
mod hand_back;
pub mod ignored_flags;
pub mod namespaces;
pub mod properties;
pub mod values;

pub use hand_back::hand_back;
