//! The objects of one attempt, marked so that they can be found, adopted and released.

use std::collections::{BTreeMap, HashSet};

use firesteel_lifecycle::pod::{
    ATTEMPT_ANNOTATION, CONTAINER_ANNOTATION, GENERATION_ANNOTATION, RESULT_FINALIZER, WORKLOAD_ANNOTATION,
};
use firesteel_spark::driver::{self, Driver};
use firesteel_spark::json::{self, as_object, object_in, text};
use firesteel_spark::{Conf, Findings, limits, names, uri};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::kueue::{Admission, Request};
use crate::part::{CLUSTER_PARTS, TOTAL_ANNOTATION};
use crate::{Application, JobApi, Resource, SiteConf, kubeflow, resource};

pub const SPEC_HASH_ANNOTATION: &str = "firesteel.dev/spec-hash";

/// What a user may set in the metadata of a driver or companion.
pub(crate) const KEPT_METADATA: [&str; 4] = ["name", "labels", "annotations", "finalizers"];

pub const POD: Resource = resource("v1", "Pod", "pods");
pub const CONFIG_MAP: Resource = resource("v1", "ConfigMap", "configmaps");
pub(crate) const BUDGET: Resource = resource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
pub const SERVICE: Resource = resource("v1", "Service", "services");
pub(crate) const NETWORK_POLICY: Resource = resource("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies");

/// Every kind that may accompany a driver.
pub const COMPANION_KINDS: [Resource; 11] = [
    CONFIG_MAP,
    SERVICE,
    resource("v1", "Secret", "secrets"),
    resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
    NETWORK_POLICY,
    resource("networking.k8s.io/v1", "Ingress", "ingresses"),
    resource("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes"),
    resource("gateway.networking.k8s.io/v1", "GRPCRoute", "grpcroutes"),
    resource("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"),
    resource("scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"),
    BUDGET,
];

pub type ReadTemplate = Box<dyn Fn(&str) -> Result<Vec<u8>, String> + Send + Sync>;

/// The administrator's choices that shape a driver.
pub struct LaunchSettings {
    pub operator_name: String,
    pub driver_finalizer: bool,
    /// Jobs with a queue label wait for Kueue.
    pub kueue: bool,
    /// Unset follows the API's own operator.
    pub network_policy: Option<bool>,
    /// Reads a template that a manifest names, or says why it may not.
    pub read_template: ReadTemplate,
    /// For applications that name none.
    pub run_deadline: Option<SignedDuration>,
    pub site: SiteConf,
    pub kubeflow: kubeflow::Settings,
}

impl Default for LaunchSettings {
    fn default() -> Self {
        Self {
            operator_name: "spark-kubernetes-operator".to_owned(),
            driver_finalizer: true,
            kueue: false,
            network_policy: None,
            read_template: Box::new(|_| Err("no folder of templates is set".to_owned())),
            run_deadline: None,
            site: SiteConf::default(),
            kubeflow: kubeflow::Settings::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// Or the parts of a standing job, in the order in which to make them.
    pub companions: Vec<Companion>,
    pub driver: Option<Value>,
    /// What the status is to say of the driver, if all of its companions come to be.
    pub summary: Option<Value>,
    /// Set if admission is needed.
    pub request: Option<Request>,
}

#[derive(Clone, Debug)]
pub struct Companion {
    pub resource: Resource,
    pub object: Value,
    /// The job can run without it, so a refusal only warns.
    pub is_optional: bool,
    /// So does an unrelated object of its name, which is otherwise waited for.
    pub gives_way: bool,
}

impl Companion {
    pub fn new(object: Value, is_optional: bool) -> Option<Self> {
        let mut known = COMPANION_KINDS.into_iter().chain(CLUSTER_PARTS).chain([POD]);
        let resource = known.find(|resource| resource.describes(text(&object["apiVersion"]), text(&object["kind"])))?;
        Some(Self { resource, object, is_optional, gives_way: false })
    }

    pub fn name(&self) -> &str {
        text(&self.object["metadata"]["name"])
    }
}

pub fn job_label_value(job_name: &str) -> String {
    names::label_value(job_name)
}

/// The labels by which a job's driver is watched and looked up.
pub fn driver_labels(api: &dyn JobApi, job_name: &str) -> [(&'static str, String); 2] {
    [(api.job_label(), job_label_value(job_name)), (driver::ROLE_LABEL, "driver".to_owned())]
}

/// Settles the settings that name a file. Only templates are read, and only as `settings` allows;
/// credentials are taken to be inside the driver's container.
pub(crate) fn settle_files(conf: &mut Conf, settings: &LaunchSettings) -> BTreeMap<String, Result<Vec<u8>, String>> {
    let mut files = BTreeMap::new();
    for key in driver::FILE_KEYS {
        let Some(location) = conf.get(key).map(str::to_owned) else { continue };
        let path = uri::submitter_path(&location);
        if key.ends_with("TemplateFile") {
            files.insert(key.to_owned(), (settings.read_template)(&location));
        } else if let Some(setting) = key.strip_prefix("spark.kubernetes.authenticate.driver.") {
            conf.remove(key);
            conf.set_if_missing(
                format!("spark.kubernetes.authenticate.driver.mounted.{setting}"),
                path.unwrap_or(location),
            );
        } else if let Some(path) = path.filter(|path| key.ends_with("keytab") && path.starts_with('/')) {
            conf.set(key, format!("local://{path}"));
        } else {
            let way_out = "put it in a ConfigMap or Secret, and use krb5.configMapName or a local:// keytab";
            files.insert(key.to_owned(), Err(format!("the operator opens no file for a job; {way_out}")));
        }
    }
    files
}

pub fn owner_reference(api: &dyn JobApi, application: &Application) -> Value {
    json!({
        "apiVersion": api.resource().api_version,
        "kind": api.resource().kind,
        "name": application.name,
        "uid": application.job.uid,
        "controller": true,
        "blockOwnerDeletion": true,
    })
}

pub(crate) fn too_many_companions() -> String {
    let limit = limits::COMPANIONS;
    format!("asks for more than the limit of {limit} objects beside the driver; create some of them apart from the job")
}

/// What a launch is made for.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub api: &'a dyn JobApi,
    pub application: &'a Application,
    pub attempt: i64,
    pub admission: Admission<'a>,
    pub settings: &'a LaunchSettings,
}

impl Launch {
    pub(crate) fn new(driver: Driver) -> Self {
        let Driver { mut pod, container, companions, .. } = driver;
        json::extend(object_in(as_object(&mut pod), "metadata"), "annotations", [(CONTAINER_ANNOTATION, container)]);
        Self {
            companions: companions.into_iter().filter_map(|object| Companion::new(object, false)).collect(),
            driver: Some(pod),
            summary: None,
            request: None,
        }
    }

    /// Ties every object to the application and the attempt. All get `labels`, or else the driver's.
    pub(crate) fn stamp_attempt(&mut self, context: Context, labels: Option<json::Object>) {
        let Some(pod) = &mut self.driver else { return };
        let pod_metadata = object_in(as_object(pod), "metadata");
        // A job that excludes Spark's basic step would otherwise have a driver that we cannot find.
        json::extend(pod_metadata, "labels", driver_labels(context.api, &context.application.name));
        if context.settings.driver_finalizer {
            json::push(pod_metadata, "finalizers", RESULT_FINALIZER);
        }
        let labels = labels.unwrap_or_else(|| object_in(pod_metadata, "labels").clone());

        let everything: Vec<_> =
            self.companions.iter().map(|companion| &companion.object).chain(&self.driver).collect();
        let hash = names::hex_digest(&serde_json::to_vec(&everything).unwrap_or_default())[..16].to_owned();
        self.stamp(context, &labels, [(ATTEMPT_ANNOTATION, context.attempt.to_string()), (SPEC_HASH_ANNOTATION, hash)]);
    }

    /// Ties every part to the standing job and to the spec that it was made from.
    pub(crate) fn stamp_parts(&mut self, context: Context, (part_label, value): (&str, &str)) {
        let Context { api, application, .. } = context;
        let labels = json!({api.job_label(): job_label_value(&application.name), part_label: value});
        let (generation, total) = (application.job.generation.to_string(), self.companions.len().to_string());
        self.stamp(
            context,
            &json::into_object(labels),
            [(GENERATION_ANNOTATION, generation), (TOTAL_ANNOTATION, total)],
        );
    }

    fn stamp(&mut self, context: Context, labels: &json::Object, marks: [(&str, String); 2]) {
        let owner = owner_reference(context.api, context.application);
        let workload = context.admission.grant().map(|grant| (WORKLOAD_ANNOTATION, grant.workload.clone()));
        for object in self.companions.iter_mut().map(|companion| &mut companion.object).chain(&mut self.driver) {
            let metadata = object_in(as_object(object), "metadata");
            metadata.retain(|key, _| KEPT_METADATA.contains(&key.as_str()));
            json::set(metadata, "namespace", context.application.namespace.as_str());
            json::push(metadata, "ownerReferences", owner.clone());
            json::extend(metadata, "labels", labels.clone());
            object_in(metadata, "annotations").remove(WORKLOAD_ANNOTATION);
            json::extend(metadata, "annotations", marks.iter().cloned().chain(workload.clone()));
        }
    }

    /// Entries may share a Service if they agree on it. Any other repeated name is an error, as are too many.
    pub(crate) fn check_companions(&mut self, findings: &mut Findings) {
        if self.companions.len() > limits::COMPANIONS {
            self.companions.clear();
            return findings.error("spec", too_many_companions());
        }
        let (mut objects, mut names) = (HashSet::new(), HashSet::new());
        if self.companions.iter().map(Companion::name).collect::<HashSet<_>>().len() == self.companions.len() {
            return;
        }
        self.companions.retain(|companion| objects.insert(companion.object.to_string()));
        for companion in &self.companions {
            let (kind, name) = (companion.resource.kind, companion.name());
            if !names.insert((companion.resource.api_version, kind, name)) {
                findings.error("spec", format!("describes two different objects as {kind} {name:?}; rename one"));
            }
        }
    }
}
