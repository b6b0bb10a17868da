//! The metrics that an API's own operator serves, so that its users' dashboards go on working.

pub struct Family {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: Kind,
}

pub enum Kind {
    Counter,
    /// The sum of what [`crate::JobApi::levels`] says of each job.
    Gauge,
    /// A sum and a count.
    Summary,
    /// With these upper bounds.
    Histogram(Vec<f64>),
}

/// The name of a family, and what to add to it.
pub type Measure = (&'static str, f64);
