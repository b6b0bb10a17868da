//! What a user asks of a standalone cluster.

use firesteel_objects::json::{self, Object};
use firesteel_objects::keys::ROLE_LABEL;
use firesteel_objects::{Findings, names};
use serde_json::{Value, json};

use crate::conf::Conf;
use crate::version::SparkVersion;

/// A StatefulSet's name of 52 characters leaves just room for its pods' revision label.
const STEM_LENGTH: usize = 52 - "-master".len();

#[derive(Clone, Debug, Default)]
pub struct Standalone {
    pub name: String,
    pub namespace: String,
    /// The label that tells this cluster's pods from any other's.
    pub selector: (String, String),
    pub version: SparkVersion,
    pub conf: Conf,
    pub workers: Workers,
    pub master: Templates,
    pub worker: Templates,
    pub autoscaler: Template,
    pub scrapers: Option<Scrapers>,
    /// Where a template gives no resources, Spark's containers request what the daemon is likely to use.
    pub fills_in_requests: bool,
}

/// Those who may reach the workers' metrics.
#[derive(Clone, Debug)]
pub struct Scrapers {
    pub port: u16,
    /// The peers of a NetworkPolicy's rule.
    pub peers: Vec<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workers {
    pub initial: u32,
    pub minimum: u32,
    pub maximum: u32,
}

impl Workers {
    pub fn are_autoscaled(self) -> bool {
        self.minimum < self.maximum
    }

    /// The fewest and the most workers that there will be.
    pub fn range(self) -> (u32, u32) {
        if self.are_autoscaled() { (self.minimum, self.maximum) } else { (self.initial, self.initial) }
    }

    pub fn capped(self, most: u32) -> Self {
        Self { initial: self.initial.min(most), minimum: self.minimum.min(most), maximum: self.maximum.min(most) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Templates {
    pub set_metadata: Template,
    pub set_spec: Template,
    pub service_metadata: Template,
    pub service_spec: Template,
}

/// An object, or a piece of one, as the user wrote it. We build on top of it.
#[derive(Clone, Debug, Default)]
pub struct Template {
    /// The path of the spec field in which the user wrote the template.
    pub field: String,
    pub object: Object,
}

impl Standalone {
    pub(super) fn name_of(&self, suffix: &str) -> String {
        format!("{}-{suffix}", names::stem(&self.name, STEM_LENGTH))
    }

    pub(super) fn labels_of(&self, role: &str) -> Object {
        json::into_object(json!({&self.selector.0: self.selector.1, ROLE_LABEL: role}))
    }

    pub(super) fn object(&self, api_version: &str, kind: &str, mut metadata: Object, spec: Value) -> Value {
        json::extend(&mut metadata, "labels", [("spark-version", self.version.label())]);
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    }

    pub(super) fn named(&self, suffix: &str) -> Object {
        json::into_object(json!({"name": self.name_of(suffix)}))
    }
}

impl Template {
    /// A copy with these fields set, and a warning for each that the user had set otherwise.
    pub(super) fn overridden<const N: usize>(&self, fields: [(&str, Value); N], findings: &mut Findings) -> Object {
        let mut object = self.object.clone();
        for (key, value) in fields {
            if object.get(key).is_some_and(|given| *given != value) {
                findings.warn(format!("{}.{key}", self.field), "is ignored, since the operator sets it");
            }
            json::set(&mut object, key, value);
        }
        object
    }
}
