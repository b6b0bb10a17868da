//! A long-running service: a job with no end, whose parts are kept as its spec says.

use jiff::Timestamp;

use crate::meta::Meta;
use crate::record::Record;
use crate::words;

/// A SparkCluster or a SparkConnect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Service {
    pub meta: Meta,
    pub policy: ServicePolicy,
    pub record: Option<Record>,
    /// The stored status is beyond our limits, and `record` is its trimmed form.
    pub record_was_trimmed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ServicePolicy {
    /// The record says whether the server is ready, and counts the executors.
    pub summarizes_pods: bool,
    /// If the cluster refuses a part, the service keeps trying and does not fail.
    pub retries_refusals: bool,
}

impl Service {
    pub(crate) fn record_or_new(&self, now: Timestamp) -> Record {
        self.record.clone().unwrap_or_else(|| Record::submitted(now, words::CLUSTER_ACCEPTED))
    }
}
