//! The steps of reading an object that both APIs share.

use firesteel_lifecycle::{JobDeletion, Meta};
use firesteel_objects::finding::quoted;
use firesteel_objects::keys::RESTORE_LABEL;
use firesteel_objects::{Findings, Metadata, limits, shape};
use firesteel_spark::Conf;
use serde::de::DeserializeOwned;

use crate::{JobObject, raw, suspend_annotation};

pub const STATUS_LIMIT: usize = 128 << 10;
pub const RESTORE_LABELS: [&str; 2] = [RESTORE_LABEL, "velero.io/backup-name"];

/// All that the metadata alone says of a job.
pub fn meta(metadata: &Metadata, inherited_finalizer: Option<&str>) -> Meta {
    let is_inherited = |finalizer: &String| Some(finalizer.as_str()) == inherited_finalizer;
    let deletion = metadata.deletion_timestamp.map(|_| match &metadata.finalizers {
        all if all.iter().any(|finalizer| finalizer == "orphan") => JobDeletion::Orphaning,
        all if all.iter().all(|finalizer| finalizer == "foregroundDeletion" || is_inherited(finalizer)) => {
            JobDeletion::Cascading
        }
        _ => JobDeletion::Held,
    });
    Meta {
        namespace: metadata.namespace.clone(),
        name: metadata.name.clone(),
        uid: metadata.uid.clone(),
        version: metadata.version(),
        generation: metadata.generation,
        created: metadata.creation_timestamp.unwrap_or_default(),
        deletion,
        is_restored: metadata.is_restored(),
        inherited_finalizer: metadata.finalizers.iter().any(is_inherited),
        ..Meta::default()
    }
}

/// The labels that a job's pods and runs inherit. A restore's labels are left out, since those objects are new.
pub fn labels_to_pass_on(metadata: &Metadata) -> impl Iterator<Item = (String, String)> {
    let own = metadata.labels.iter().filter(|(key, _)| !RESTORE_LABELS.contains(&key.as_str()));
    // One label past the limit is enough for the job to be refused.
    own.take(limits::LABELS + 1).map(|(key, value)| (key.clone(), value.clone()))
}

pub fn read_spec<T: DeserializeOwned>(object: &JobObject, findings: &mut Findings) -> Option<T> {
    let queued = object.queueing.as_ref().map_or(0, |queueing| queueing.label_count());
    match object.spec.as_deref().map(raw::parse) {
        _ if object.labels.len().max(queued) > limits::LABELS => {
            findings.error("metadata.labels", limits::too_many(limits::LABELS, "labels; make annotations of some"));
        }
        Some(Ok(mut spec)) => return shape::read(&mut spec, "spec", findings),
        Some(Err(excess)) => findings.add(excess),
        None => findings.error("spec", "is required"),
    }
    None
}

pub fn force_setting(conf: &mut Conf, key: &str, value: &str, findings: &mut Findings) {
    if conf.get(key).is_some_and(|given| given != value) {
        findings.warn(key, format!("is replaced by {}, which the operator relies on", quoted(value)));
    }
    conf.set(key, value);
}

/// Warns of each `firesteel.dev/` annotation, for a kind on which none of them has an effect.
pub fn warn_of_annotations(object: &JobObject, findings: &mut Findings) {
    for (key, _) in &object.annotations {
        let is_suspend = key == suspend_annotation::KEY;
        let message = if is_suspend { suspend_annotation::MISUSE } else { "has an effect on applications only" };
        findings.warn(format!("metadata.annotations[{key:?}]"), message);
    }
}
