//! The objects of one attempt of an application: a driver and its companions.

use std::collections::HashSet;

use firesteel_lifecycle::{LaunchMarks, Need};
use firesteel_objects::json::{self, as_object, object_in, text};
use firesteel_objects::keys::{ATTEMPT_ANNOTATION, CONTAINER_ANNOTATION, SPEC_HASH_ANNOTATION};
use firesteel_objects::resource::{BUDGET, CONFIG_MAP, NETWORK_POLICY, SERVICE, resource};
use firesteel_objects::{Findings, Resource, limits};
use firesteel_spark::driver::Driver;
use serde_json::Value;

use crate::kueue::Request;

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

#[derive(Clone, Debug)]
pub struct Launch {
    /// The companions are created before the driver, and in this order.
    pub companions: Vec<Companion>,
    pub driver: Value,
    pub summary: Option<DriverSummary>,
    /// The request to Kueue, if the job needs admission.
    pub request: Option<Request>,
}

/// An object that is created for a driver, and deleted with it.
#[derive(Clone, Debug)]
pub struct Companion {
    pub resource: Resource,
    pub object: Value,
    pub need: Need,
}

#[derive(Clone, Debug)]
pub struct CreatedCompanion {
    pub resource: Resource,
    pub name: String,
    pub uid: String,
    /// The cluster IP of a Service.
    pub address: Option<String>,
}

/// What a Kubeflow job's status will say about its driver. That depends on which companions could be created.
#[derive(Clone, Debug)]
pub struct DriverSummary {
    pub(crate) planned: Value,
    pub(crate) complete: fn(Value, &[CreatedCompanion]) -> Value,
}

impl DriverSummary {
    pub fn given(&self, created: &[CreatedCompanion]) -> Value {
        (self.complete)(self.planned.clone(), created)
    }
}

impl Companion {
    /// Returns nothing for a kind that is not among [`COMPANION_KINDS`].
    pub fn new(object: Value, need: Need) -> Option<Self> {
        let is_its_kind = |resource: &Resource| resource.describes(text(&object["apiVersion"]), text(&object["kind"]));
        Some(Self { resource: COMPANION_KINDS.into_iter().find(is_its_kind)?, object, need })
    }

    pub fn marks(&self) -> LaunchMarks<'_> {
        let mark = |key: &str| text(&self.object["metadata"]["annotations"][key]);
        LaunchMarks { attempt: mark(ATTEMPT_ANNOTATION), spec_hash: mark(SPEC_HASH_ANNOTATION) }
    }

    pub fn name(&self) -> &str {
        text(&self.object["metadata"]["name"])
    }
}

pub(crate) fn too_many_companions() -> String {
    let limit = limits::COMPANIONS;
    format!("asks for more than the limit of {limit} objects beside the driver; create some of them apart from the job")
}

impl Launch {
    pub(crate) fn new(driver: Driver) -> Self {
        let Driver { mut pod, container, companions, .. } = driver;
        json::extend(object_in(as_object(&mut pod), "metadata"), "annotations", [(CONTAINER_ANNOTATION, container)]);
        Self {
            companions: companions.into_iter().filter_map(|object| Companion::new(object, Need::Required)).collect(),
            driver: pod,
            summary: None,
            request: None,
        }
    }

    /// Merges identical companions, so that entries can share a Service. Two different objects of one kind and name are
    /// an error, and so are too many companions.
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
