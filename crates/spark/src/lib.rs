//! Spark's own rules: conf, sizes, versions, and the objects that make a driver or a standalone cluster.
//!
//! Nothing here reads a file, a clock or a random number; callers pass those in.

pub mod command_line;
pub mod conf;
pub mod driver;
pub mod finding;
pub mod hadoop;
pub mod json;
pub mod limits;
pub mod names;
pub mod pod_set;
pub mod properties;
pub mod quantity;
pub mod redact;
mod shallow;
pub mod shape;
pub mod size;
pub mod standalone;
pub mod uri;
pub mod version;
pub mod yaml;

pub use conf::Conf;
pub use finding::{Finding, Findings, Severity};
pub use pod_set::PodSet;
pub use shallow::Shallow;
pub use version::{Rules, SparkVersion};
