//! Converts a job of one API, or a command line, into a manifest of either API. Both go through [`Portable`].

pub mod code;
mod command;
pub mod script;

use firesteel_lifecycle::RestartPolicy;
use firesteel_objects::json::{self, Object, as_object, items, object_in, text};
use firesteel_objects::{Finding, Findings, Severity, names, shape};
use firesteel_spark::driver::Submission;
use firesteel_spark::redact::Redactor;
use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};

use crate::kueue::Admission;
use crate::{Context, JOB_APIS, JobApi, JobObject, LaunchSettings, annotations, apache, kubeflow};
pub use command::command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Apache,
    Kubeflow,
}

#[derive(Default)]
pub struct Converted {
    /// The application comes last.
    pub objects: Vec<Value>,
    pub findings: Findings,
}

/// A job in Spark's own terms, plus the options that both APIs have.
#[derive(Default)]
pub(crate) struct Portable {
    /// The submission's conf has only what the job asks for, and nothing that an operator adds.
    pub submission: Submission,
    pub config_maps: Vec<Value>,
    pub restart: RestartPolicy,
    pub time_to_live: Option<SignedDuration>,
    pub is_suspended: bool,
}

impl Dialect {
    /// The API of an application's manifest.
    fn of(job: &Value) -> Self {
        let is_apache = Self::Apache.api().resource.describes(text(&job["apiVersion"]), text(&job["kind"]));
        if is_apache { Self::Apache } else { Self::Kubeflow }
    }

    fn api(self) -> &'static JobApi {
        if self == Self::Apache { &apache::APPLICATION } else { &kubeflow::APPLICATION }
    }
}

/// Converts an application of the other API to `to`. Any other object is passed on as it is.
pub fn manifest(object: &Value, to: Dialect) -> Converted {
    let from = if to == Dialect::Apache { Dialect::Kubeflow } else { Dialect::Apache };
    let (api_version, kind, mut findings) = (text(&object["apiVersion"]), text(&object["kind"]), Findings::default());
    if !from.api().resource.describes(api_version, kind) {
        let mut others = JOB_APIS.iter().map(|api| api.resource).filter(|it| it.group() == from.api().resource.group());
        if others.any(|resource| resource.describes(api_version, kind)) {
            findings
                .error("kind", format!("{} has nothing like a {kind}; keep it as it is", to.api().resource.group()));
        }
        return Converted { objects: vec![object.clone()], findings };
    }
    let mut metadata = object.get("metadata").cloned().unwrap_or_default();
    shape::read::<ObjectMeta>(&mut metadata, "metadata", &mut findings);
    let mut finalizers = items(&metadata["finalizers"]).iter().map(text);
    if finalizers.any(|name| Some(name) != from.api().inherited_finalizer) {
        findings.warn("metadata.finalizers", "is not carried over; add those whose controller knows the new kind");
    }
    if !items(&metadata["ownerReferences"]).is_empty() {
        findings.warn("metadata.ownerReferences", "is not carried over, so the new job outlives that owner");
    }
    let mut metadata = json::into_object(metadata);
    metadata
        .retain(|field, _| ["name", "generateName", "namespace", "labels", "annotations"].contains(&field.as_str()));
    let of_its_life = [
        "kubectl.kubernetes.io/last-applied-configuration",
        annotations::KILL,
        annotations::TICK,
        annotations::TRIGGERED,
        annotations::BACKFILL,
    ];
    object_in(&mut metadata, "annotations").retain(|key, _| !of_its_life.contains(&key.as_str()));

    let (job, settings) = (read(from, &metadata, &object["spec"]), LaunchSettings::default());
    if !names::is_subdomain(job.name()) || !["name", "generateName"].iter().any(|it| metadata.contains_key(*it)) {
        findings.error("metadata.name", "must be 1 to 253 lower-case letters, digits, dashes and dots");
    }
    let context = Context { api: from.api(), object: &job, admission: Admission::NotNeeded, settings: &settings };
    let portable = job.job.application().and_then(|application| match from {
        Dialect::Apache => apache::portable::read(context, application, &mut findings),
        Dialect::Kubeflow => kubeflow::portable::read(context, application, &mut findings),
    });
    Redactor::of(&object["spec"]).clean_findings(&mut findings);
    match portable.filter(|_| !findings.has_errors()) {
        Some(portable) => write(portable, metadata, to, findings),
        None => Converted { objects: Vec::new(), findings },
    }
}

/// A placeholder name for a job that has only `generateName`, or `None` if the job has a name.
fn stand_in_name(metadata: &Object) -> Option<String> {
    let stem = metadata.get("generateName").map(text).unwrap_or_default();
    (!metadata.contains_key("name")).then(|| format!("{stem}xxxxx"))
}

fn read(dialect: Dialect, metadata: &Object, spec: &Value) -> JobObject {
    let mut metadata = metadata.clone();
    let stand_in = stand_in_name(&metadata).map(|name| ("name".to_owned(), name.into()));
    metadata.extend(stand_in);
    metadata.entry("namespace").or_insert("default".into());
    let object = serde_json::from_str(&json!({"metadata": metadata, "spec": spec}).to_string());
    dialect.api().read(object.unwrap_or_default(), &LaunchSettings::default())
}

fn write(portable: Portable, metadata: Object, to: Dialect, mut findings: Findings) -> Converted {
    let objects = compose(portable, metadata, to, &mut findings);
    for Finding { field, message, severity } in objects.last().map(|job| try_launch(job, to)).unwrap_or_default().iter()
    {
        let must = if *severity == Severity::Error { "must be fixed: " } else { "" };
        findings.warn(format!("in the result, {field}"), format!("{must}{message}"));
    }
    Converted { objects, findings }
}

/// Tries a launch, to learn whatever the API would override or refuse.
fn try_launch(job: &Value, dialect: Dialect) -> Findings {
    let (mut findings, settings) = (Findings::default(), LaunchSettings::default());
    let job = read(dialect, &json::into_object(job["metadata"].clone()), &job["spec"]);
    let context = Context { api: dialect.api(), object: &job, admission: Admission::NotNeeded, settings: &settings };
    let _ = context.launch(0, &mut findings);
    findings
}

/// The application comes last.
fn compose(mut portable: Portable, mut metadata: Object, to: Dialect, findings: &mut Findings) -> Vec<Value> {
    let mut objects = Vec::new();
    let mut spec = match to {
        Dialect::Apache => apache::portable::write(portable, findings),
        Dialect::Kubeflow => {
            for mut config_map in std::mem::take(&mut portable.config_maps) {
                let field = format!("ConfigMap {}", text(&config_map["metadata"]["name"]));
                findings.warn(field, "becomes an object of its own, which is not deleted with the job");
                let namespace = metadata.get("namespace").map(|name| ("namespace", name.clone()));
                json::extend(as_object(&mut config_map), "metadata", namespace);
                objects.push(config_map);
            }
            kubeflow::portable::write(portable, findings)
        }
    };
    metadata.retain(|_, value| !is_empty(value));
    as_object(&mut spec).retain(|_, value| !is_empty(value));
    if let Some(name) = stand_in_name(&metadata).filter(|name| json!([spec, objects]).to_string().contains(name)) {
        let problem = format!("gives no name yet, so {name} stands where the job's name would; fix those places");
        findings.warn("metadata.generateName", problem);
    }
    let resource = to.api().resource;
    objects
        .push(json!({"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, "spec": spec}));
    objects
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(Object::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

/// Leaves out the fields that are null, or an empty map or list.
pub(crate) fn fields(object: Value) -> Value {
    json::into_object(object).into_iter().filter(|(_, value)| !is_empty(value)).collect()
}
