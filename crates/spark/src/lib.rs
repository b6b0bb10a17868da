//! Spark's own rules: conf, sizes, versions, the objects that make a driver or a standalone cluster, and its event log.
//!
//! Nothing here reads a file, a clock or a random number; callers pass those in.

pub mod command_line;
pub mod conf;
pub mod driver;
pub mod event_log;
pub mod hadoop;
pub mod java_options;
pub mod memory;
mod pod_memory;
pub mod pod_set;
pub mod properties;
pub mod redact;
mod script;
pub mod secret_reference;
pub mod size;
pub mod standalone;
pub mod uri;
pub mod version;

pub use conf::Conf;
pub use pod_memory::{Overhead, PodMemory};
pub use pod_set::PodSet;
pub use version::{Rules, SparkVersion};
