//! The archive's metrics. They exist only if there is an archive.

use prometheus::{Error, Gauge, IntCounter, IntCounterVec, Opts, Registry};

use super::registry::add;

#[derive(Clone)]
pub(crate) struct ArchiveMetrics {
    pub written: IntCounter,
    pub dropped: IntCounter,
    pub write_errors: IntCounter,
    pub upkeep_errors: IntCounter,
    pub upkeeps: IntCounter,
    pub waiting: Gauge,
    pub oldest_wait: Gauge,
    pub damaged_files: Gauge,
}

impl ArchiveMetrics {
    pub(super) fn new(registry: &Registry) -> Result<Self, Error> {
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("firesteel").subsystem("archive");
        let gauge = |name, help| add(registry, Gauge::with_opts(opts(name, help)));
        let records = add(registry, IntCounterVec::new(opts("records_total", "Records, by their fate."), &["result"]))?;
        let errors = add(registry, IntCounterVec::new(opts("errors_total", "Failed calls to the store."), &["work"]))?;
        Ok(Self {
            written: records.with_label_values(&["written"]),
            dropped: records.with_label_values(&["dropped"]),
            write_errors: errors.with_label_values(&["write"]),
            upkeep_errors: errors.with_label_values(&["upkeep"]),
            upkeeps: add(registry, IntCounter::with_opts(opts("upkeeps_total", "Rounds of merging and removing.")))?,
            waiting: gauge("waiting_records", "Records of closed attempts that are not written yet.")?,
            oldest_wait: gauge("oldest_wait_seconds", "How long the oldest of those has waited.")?,
            damaged_files: gauge("damaged_files", "Files that the last merge could not read.")?,
        })
    }
}
