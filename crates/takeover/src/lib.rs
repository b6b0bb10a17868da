//! What exists only so that firesteel can take the place of Apache's or Kubeflow's operator, and give it back.
//!
//! Serving their custom resources is not here, but in `firesteel_api`.

pub mod dynamic_config;
mod hand_back;
pub mod ignored_flags;
pub mod namespaces;
pub mod properties;
pub mod values;

pub use hand_back::hand_back;
