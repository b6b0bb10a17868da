//! `spark.apache.org`: SparkApplication and SparkCluster.

mod application;
mod cluster;
mod common;
mod definition;
mod driver_status;
mod events;
mod status;

pub use application::APPLICATION;
pub(crate) use application::portable;
pub use cluster::CLUSTER;
pub use status::{Kind, handed_back, state_name};
