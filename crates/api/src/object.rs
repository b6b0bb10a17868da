//! A custom resource of any of the five kinds, as the operator holds it.

use firesteel_lifecycle::Job;
use firesteel_objects::Metadata;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::kueue::Queueing;
use crate::{annotations, raw};

/// What the lifecycle decides from, together with what it takes to build the job's objects.
#[derive(Clone, Debug)]
pub struct JobObject {
    pub finalizers: Vec<String>,
    /// Only the annotations under [`annotations::PREFIX`] are kept.
    pub annotations: Vec<(String, String)>,
    /// The labels that the job's pods or runs inherit. The list is empty if the API passes none on.
    pub labels: Vec<(String, String)>,
    pub queueing: Option<Box<Queueing>>,
    /// Kueue's own integration has made the job's Workload, from its spec alone.
    pub is_queued_by_kueue: bool,
    /// The spec is dropped once no attempt can follow.
    pub spec: Option<Box<RawValue>>,
    /// The name that a Connect server's spec gives its Service.
    pub service_name: Option<String>,
    /// The spec and the labels were dropped to save memory, and must be read again for a launch.
    pub is_abridged: bool,
    pub job: Job,
}

impl JobObject {
    /// Creates an object that has no spec yet, and passes no labels on.
    pub(crate) fn new(metadata: Metadata, job: Job) -> Self {
        let annotations = annotations::ours(&metadata);
        let (labels, queueing, is_queued_by_kueue, spec, service_name, is_abridged) = Default::default();
        Self {
            finalizers: metadata.finalizers,
            annotations,
            labels,
            queueing,
            is_queued_by_kueue,
            spec,
            service_name,
            is_abridged,
            job,
        }
    }

    pub fn namespace(&self) -> &str {
        &self.job.meta().namespace
    }

    pub fn name(&self) -> &str {
        &self.job.meta().name
    }

    pub fn uid(&self) -> &str {
        &self.job.meta().uid
    }

    /// Saves memory by dropping what is needed only for a launch or for the removal of a finalizer.
    pub fn abridge(&mut self) {
        const ANNOTATIONS: usize = 16;
        const ANNOTATION_BYTES: usize = 512;
        (self.spec, self.labels, self.finalizers, self.is_abridged) = (None, Vec::new(), Vec::new(), true);
        self.queueing.iter_mut().for_each(|queueing| queueing.abridge());
        let is_short = |(key, value): &(String, String)| key.len() + value.len() <= ANNOTATION_BYTES;
        self.annotations = self.annotations.iter().filter(|one| is_short(one)).take(ANNOTATIONS).cloned().collect();
    }

    /// Parses the spec. The result is null if there is no spec, or if it is past a limit.
    pub fn parsed_spec(&self) -> Value {
        self.spec.as_deref().and_then(|spec| raw::parse(spec).ok()).unwrap_or_default()
    }
}
