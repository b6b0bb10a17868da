//! The metrics that upstream's operator serves. We serve them too, so that existing dashboards keep working.

use firesteel_lifecycle::{Application, Record};

use crate::settings::LaunchSettings;

pub trait InheritedMetrics: Sync {
    fn families(&self, settings: &LaunchSettings) -> Vec<Family>;

    /// What the change from the job's stored record to `record` adds to the counters and histograms.
    fn measures(&self, job: &Application, record: &Record) -> Vec<Measure>;

    /// The job's share of the gauges.
    fn levels(&self, job: &Application) -> Vec<Measure>;
}

pub struct Family {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: Kind,
}

pub enum Kind {
    Counter,
    /// The sum of what [`InheritedMetrics::levels`] says of each job.
    Gauge,
    /// A sum and a count.
    Summary,
    /// A histogram whose buckets have these upper bounds.
    Histogram(Vec<f64>),
}

/// The name of a family, and what to add to it.
pub type Measure = (&'static str, f64);
