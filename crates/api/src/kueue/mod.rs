//! Kueue's Workloads: asking for quota, reading the answer, and applying it to pods.

pub(crate) mod application;
mod grant;
mod request;
mod status;
mod workload;

use std::collections::BTreeMap;

use firesteel_objects::json::{Object, as_object};
use firesteel_objects::resource::resource;
use firesteel_objects::{Findings, Metadata, Resource, limits, names};
use firesteel_spark::Conf;
use serde::Serialize;

pub use grant::Grant;
pub use request::{PriorityClass, Request};
pub use workload::{Change, amendment, change, fits, flavors, read};

const API_VERSION: &str = "kueue.x-k8s.io/v1beta2";
pub const WORKLOAD: Resource = resource(API_VERSION, "Workload", "workloads");
pub const RESOURCE_FLAVOR: Resource = resource(API_VERSION, "ResourceFlavor", "resourceflavors");

pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
/// The warning for a job that has [`QUEUE_LABEL`] while the operator runs without `--kueue`.
pub const DISABLED: &str = "has no effect, and the job does not wait for quota; start the operator with --kueue";
const PRIORITY_LABEL: &str = "kueue.x-k8s.io/priority-class";
const TIME_LIMIT_LABEL: &str = "kueue.x-k8s.io/max-exec-time-seconds";
const PROVISIONING_PREFIX: &str = "provreq.kueue.x-k8s.io/";
const FINALIZER: &str = "kueue.x-k8s.io/resource-in-use";

const REQUEST_ANNOTATION: &str = "firesteel.dev/request";
const POD_SETS_ANNOTATION: &str = "firesteel.dev/pod-sets-hash";
const FEWEST_ANNOTATION: &str = "firesteel.dev/fewest-ready";

/// The labels and annotations that make Kueue's pod and StatefulSet integrations ask for quota of their own.
const CLAIMS: [(&str, &str); 3] = [
    ("label", QUEUE_LABEL),
    ("label", "kueue.x-k8s.io/managed"),
    ("annotation", "kueue.x-k8s.io/pod-suspending-parent"),
];

/// Whether a launch needs Kueue's admission, and whether it has it.
#[derive(Clone, Copy, Debug)]
pub enum Admission<'a> {
    NotNeeded,
    Wanted,
    Granted(&'a Grant),
}

/// What a job that asks for a queue passes on to its Workload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queueing {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    /// A hash of the job's generation, its labels and its provisioning annotations.
    pub(crate) fingerprint: String,
}

pub fn workload_name(job_kind: Resource, job_label_value: &str) -> String {
    // Both APIs have a SparkApplication, and two of one name may share a namespace.
    let api = if job_kind.group() == crate::kubeflow::GROUP { "kubeflow-" } else { "" };
    names::subdomain(&format!("{api}{}-{job_label_value}", job_kind.kind.to_lowercase()))
}

impl<'a> Admission<'a> {
    pub(crate) fn is_needed(self) -> bool {
        !matches!(self, Self::NotNeeded)
    }

    pub(crate) fn grant(self) -> Option<&'a Grant> {
        match self {
            Self::Granted(grant) => Some(grant),
            _ => None,
        }
    }
}

impl Queueing {
    pub(crate) fn of(job: &Metadata) -> Option<Self> {
        job.labels.get(QUEUE_LABEL).filter(|queue| !queue.is_empty())?;
        let mut annotations = job.annotations.clone();
        annotations.retain(|key, _| key.starts_with(PROVISIONING_PREFIX));
        // One label past the limit is enough for the job to be refused.
        let labels = job.labels.iter().take(limits::LABELS + 1).map(|(key, value)| (key.clone(), value.clone()));
        let fingerprint = digest(&(job.generation, &job.labels, &annotations));
        Some(Self { labels: labels.collect(), annotations, fingerprint })
    }

    pub(crate) fn label_count(&self) -> usize {
        self.labels.len()
    }

    pub(crate) fn abridge(&mut self) {
        (self.labels, self.annotations) = Default::default();
    }
}

fn digest(value: &impl Serialize) -> String {
    names::hex_digest(&serde_json::to_vec(value).unwrap_or_default())[..16].to_owned()
}

const COUNTED_ONCE: &str = "is left out, so that Kueue does not count the pods twice";

fn drop_claims_from_conf(conf: &mut Conf, findings: &mut Findings) {
    for (role, (kind, name)) in ["driver", "executor"].into_iter().flat_map(|role| CLAIMS.map(|claim| (role, claim))) {
        let key = format!("spark.kubernetes.{role}.{kind}.{name}");
        if conf.remove(&key).is_some() {
            findings.warn(key, COUNTED_ONCE);
        }
    }
}

/// Removes the [`CLAIMS`] from the metadata of a pod or a StatefulSet. `field` is where the user wrote that metadata.
pub(crate) fn drop_claims(metadata: &mut Object, field: &str, findings: &mut Findings) {
    for (kind, name) in CLAIMS {
        if metadata.get_mut(&format!("{kind}s")).and_then(|all| as_object(all).remove(name)).is_some() {
            findings.warn(field, format!("the {kind} {name} {COUNTED_ONCE}"));
        }
    }
}
