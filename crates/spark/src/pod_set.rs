//! A group of identical pods, as a queue or a scheduler needs to know it.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct PodSet {
    /// The value of the label `spark-role`.
    pub role: &'static str,
    /// The most pods that will exist at once.
    pub count: u32,
    /// The fewest pods that the job can run with.
    pub fewest: u32,
    /// The metadata and the spec of each pod.
    pub pod: Value,
}

impl PodSet {
    pub fn single(role: &'static str, pod: Value) -> Self {
        Self { role, count: 1, fewest: 1, pod }
    }
}
