//! What every API does alike when it reads an object.

use firesteel_lifecycle::pod::{Metadata, RESTORE_LABEL};
use firesteel_lifecycle::{Form, Job, JobDeletion};
use firesteel_spark::finding::quoted;
use firesteel_spark::{Conf, Findings, shape};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Application, annotations};

pub const STATUS_LIMIT: usize = 128 << 10;
pub const RESTORE_LABELS: [&str; 2] = [RESTORE_LABEL, "velero.io/backup-name"];

/// All that the metadata alone says. It has no spec yet.
pub fn application(metadata: Metadata, form: Form, inherited_finalizer: Option<&str>) -> Application {
    let is_inherited = |finalizer: &String| Some(finalizer.as_str()) == inherited_finalizer;
    let deletion = metadata.deletion_timestamp.map(|_| match &metadata.finalizers {
        all if all.iter().any(|finalizer| finalizer == "orphan") => JobDeletion::Orphaning,
        all if all.iter().all(|finalizer| finalizer == "foregroundDeletion" || is_inherited(finalizer)) => {
            JobDeletion::Cascading
        }
        _ => JobDeletion::Held,
    });
    let is_for_now = |mark: &String| mark == "true" || mark.parse() == Ok(metadata.generation);
    let job = Job {
        form,
        version: metadata.version(),
        generation: metadata.generation,
        created: metadata.creation_timestamp.unwrap_or_default(),
        deletion,
        is_restored: metadata.is_restored(),
        is_killed: form == Form::Driven && metadata.annotations.get(annotations::KILL).is_some_and(is_for_now),
        inherited_finalizer: metadata.finalizers.iter().any(is_inherited),
        uid: metadata.uid,
        ..Job::default()
    };
    let annotations =
        metadata.annotations.into_iter().filter(|(key, _)| key.starts_with(annotations::PREFIX)).collect();
    let Metadata { namespace, name, finalizers, .. } = metadata;
    Application { namespace, name, finalizers, annotations, labels: Vec::new(), queueing: None, spec: None, job }
}

/// What a restore marked this object with is not true of the runs and pods that it makes.
pub fn labels_to_pass_on(metadata: &Metadata) -> impl Iterator<Item = (String, String)> {
    let own = metadata.labels.iter().filter(|(key, _)| !RESTORE_LABELS.contains(&key.as_str()));
    own.map(|(key, value)| (key.clone(), value.clone()))
}

pub fn read_spec<T: DeserializeOwned>(application: &Application, findings: &mut Findings) -> Option<T> {
    match application.spec.as_ref().map(|spec| serde_json::from_str::<Value>(spec.get())) {
        Some(Ok(mut spec)) => return shape::read(&mut spec, "spec", findings),
        Some(Err(error)) => findings.error("spec", format!("cannot be read: {error}")),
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

/// For a kind on which none of our annotations means anything.
pub fn warn_of_annotations(application: &Application, findings: &mut Findings) {
    for (key, _) in &application.annotations {
        findings.warn(format!("metadata.annotations[{key:?}]"), "has an effect on applications only");
    }
}
