//! What every API does alike when it reads an object.

use firesteel_lifecycle::pod::{Metadata, RESTORE_LABEL};
use firesteel_lifecycle::{Form, Job, JobDeletion};
use firesteel_spark::finding::quoted;
use firesteel_spark::{Conf, Finding, Findings, limits, shape};
use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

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
    let (labels, queueing, spec, service_name, is_abridged) = Default::default();
    Application { namespace, name, finalizers, annotations, labels, queueing, spec, service_name, is_abridged, job }
}

/// What a restore marked this object with is not true of the runs and pods that it makes.
pub fn labels_to_pass_on(metadata: &Metadata) -> impl Iterator<Item = (String, String)> {
    let own = metadata.labels.iter().filter(|(key, _)| !RESTORE_LABELS.contains(&key.as_str()));
    // One past the limit is enough for the job to be refused.
    own.take(limits::LABELS + 1).map(|(key, value)| (key.clone(), value.clone()))
}

pub fn read_spec<T: DeserializeOwned>(application: &Application, findings: &mut Findings) -> Option<T> {
    let queued = application.queueing.as_ref().map_or(0, |queueing| queueing.label_count());
    match application.spec.as_deref().map(parse) {
        _ if application.labels.len().max(queued) > limits::LABELS => {
            findings.error("metadata.labels", limits::too_many(limits::LABELS, "labels; make annotations of some"));
        }
        Some(Ok(mut spec)) => return shape::read(&mut spec, "spec", findings),
        Some(Err(excess)) => findings.add(excess),
        None => findings.error("spec", "is required"),
    }
    None
}

/// The only way in which a spec becomes a tree, since that may take a hundred times its size.
pub fn parse(spec: &RawValue) -> Result<Value, Finding> {
    limits::check_json(spec.get(), "spec")?;
    serde_json::from_str(spec.get()).map_err(|error| Finding::error("spec", format!("cannot be read: {error}")))
}

/// Some fields of a map, without parsing any.
pub fn fields<'a, const N: usize>(map: &'a RawValue, names: [&str; N]) -> [Option<&'a RawValue>; N] {
    struct Picker<'n, const N: usize>([&'n str; N]);

    impl<'de, const N: usize> Visitor<'de> for Picker<'_, N> {
        type Value = [Option<&'de RawValue>; N];

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
            let mut found = [None; N];
            while let Some(name) = entries.next_key::<String>()? {
                match self.0.iter().zip(&mut found).find(|(wanted, _)| **wanted == name) {
                    Some((_, field)) => *field = Some(entries.next_value()?),
                    None => _ = entries.next_value::<IgnoredAny>()?,
                }
            }
            Ok(found)
        }
    }

    map.deserialize_map(Picker(names)).unwrap_or([None; N])
}

pub fn field<'a>(map: &'a RawValue, path: &[&str]) -> Option<&'a RawValue> {
    path.iter().try_fold(map, |map, name| fields(map, [name])[0])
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
