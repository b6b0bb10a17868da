//! What Apache's SparkApplication and SparkCluster have in common.

use firesteel_lifecycle::{Job, Meta, Phase, Record};
use firesteel_objects::json::{Object, as_object, items, object_in};
use firesteel_objects::{Findings, Metadata, RawObject, shape};
use firesteel_spark::SparkVersion;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::status;
use crate::kueue::Queueing;
use crate::stamp::KEPT_METADATA;
use crate::{JobApi, JobObject, common};

pub const VERSIONS: [&str; 2] = ["v1beta1", "v1"];
pub const EVENT_SOURCE: &str = "spark-kubernetes-operator";
pub const OPERATOR_LABEL: &str = "spark.operator/name";
const SENTINEL_LABEL: &str = "spark.operator/sentinel";

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RuntimeVersions {
    /// The Spark release, such as 4.2.0. It selects that release's rules for building pods, and
    /// replaces {{SPARK_VERSION}} in image names.
    #[schemars(required)]
    pub spark_version: Option<String>,
    /// Has no effect, since the image decides the Scala version.
    pub scala_version: Option<String>,
    /// Has no effect, since the image decides the Java version.
    pub jdk_version: Option<String>,
}

pub fn spark_version(versions: Option<&RuntimeVersions>) -> SparkVersion {
    SparkVersion::new(versions.and_then(|versions| versions.spark_version.as_deref()).unwrap_or_default())
}

pub fn check_versions(versions: Option<&RuntimeVersions>, findings: &mut Findings) {
    if versions.and_then(|versions| versions.spark_version.as_ref()).is_none() {
        findings
            .error("spec.runtimeVersions.sparkVersion", "is required; give the image's Spark version, such as 4.2.0");
    }
    let version = versions.and_then(|versions| versions.spark_version.as_deref());
    SparkVersion::check(version, "spec.runtimeVersions.sparkVersion", findings);
    let unused = versions
        .into_iter()
        .flat_map(|given| [("scalaVersion", &given.scala_version), ("jdkVersion", &given.jdk_version)]);
    for (name, _) in unused.filter(|(_, version)| version.is_some()) {
        findings.warn(format!("spec.runtimeVersions.{name}"), "has no effect; the image decides");
    }
}

pub fn check_metadata(metadata: &mut Value, field: &str, findings: &mut Findings) -> ObjectMeta {
    let read = shape::read(metadata, field, findings).unwrap_or_default();
    let keys = metadata.as_object().into_iter().flat_map(Object::keys);
    for key in keys.filter(|key| !KEPT_METADATA.contains(&key.as_str())) {
        findings.warn(format!("{field}.{key}"), "is ignored; the object is created and deleted with its job");
    }
    read
}

pub fn forbid_privilege_escalation(pod: &mut Value) {
    const KEY: &str = "allowPrivilegeEscalation";
    let lists = object_in(as_object(pod), "spec")
        .iter_mut()
        .filter(|(key, _)| matches!(key.as_str(), "containers" | "initContainers"));
    for container in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
        let context = &container["securityContext"];
        let is_privileged = context["privileged"] == true
            || items(&context["capabilities"]["add"]).iter().any(|capability| capability == "CAP_SYS_ADMIN");
        let context = object_in(as_object(container), "securityContext");
        if is_privileged {
            // The API server refuses `false` on a privileged container, but Spark 4.3 sets it regardless.
            context.retain(|key, allowed| key != KEY || *allowed == true);
        } else {
            context.entry(KEY).or_insert(false.into());
        }
    }
}

/// Reads what the two kinds have in common. `job` makes the job from its metadata, its spec and its status.
pub fn read(
    api: &JobApi,
    RawObject { metadata, spec, status }: RawObject,
    job: impl FnOnce(&Metadata, Option<&RawValue>, Meta, status::Stored) -> Job,
) -> JobObject {
    #[derive(Deserialize)]
    struct Suspension {
        suspend: bool,
    }

    let (mut meta, queueing) = (common::meta(&metadata, api.inherited_finalizer), Queueing::of(&metadata));
    let stored = status.map(|status| status::read(status.get(), meta.created)).unwrap_or_default();
    let is_over = |record: &Record| matches!(record.state().phase(), Phase::Retained | Phase::Released);
    let may_launch = !stored.record.as_ref().is_some_and(is_over);
    let suspension = spec.as_ref().and_then(|spec| serde_json::from_str::<Suspension>(spec.get()).ok());
    meta.is_sentinel = metadata.labels.get(SENTINEL_LABEL).is_some_and(|value| value == "true");
    meta.is_suspended = suspension.is_some_and(|given| given.suspend);
    meta.request = queueing.as_ref().map(|queueing| queueing.fingerprint.clone());
    meta.status_is_unreadable = stored.is_unreadable;
    let job = job(&metadata, spec.as_deref(), meta, stored);
    JobObject {
        spec: spec.filter(|_| may_launch),
        queueing: queueing.filter(|_| may_launch).map(Box::new),
        ..JobObject::new(metadata, job)
    }
}

/// The forms of a status to try in turn: in full, then without the `Suspended` state, then also without pod statuses.
pub fn statuses(kind: status::Kind, record: &Record) -> Box<dyn Iterator<Item = Value> + Send + '_> {
    let write =
        move |record: &Record, knows_suspension| status::write(record, status::Dialect { kind, knows_suspension });
    // If a schema or a size limit rejects the pod statuses, the outcome must still be stored.
    let plainest = std::iter::once_with(move || write(&record.without_driver_statuses(), false));
    Box::new([true, false].into_iter().map(move |knows_suspension| write(record, knows_suspension)).chain(plainest))
}
