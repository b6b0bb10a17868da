//! A pod as a `Draft` while the feature steps build it, and as a `Driver` once they are done.

use firesteel_objects::json::{self, Object};
use firesteel_objects::text::decode_text;
use firesteel_objects::{Findings, names};
use serde_json::{Value, json};

use super::Submission;
use crate::conf::{Conf, Reader};
use crate::version::Rules;

pub const NAMESPACE_KEY: &str = "spark.kubernetes.namespace";

#[derive(Clone, Debug, PartialEq)]
pub struct Driver {
    pub pod: Value,
    /// The name of the container that runs Spark.
    pub container: String,
    pub companions: Vec<Value>,
    pub uploads: Vec<Upload>,
}

impl Driver {
    /// The position of Spark's container, which Spark puts last.
    pub fn position(&self) -> usize {
        json::items(&self.pod["spec"]["containers"]).len().saturating_sub(1)
    }
}

/// A file that must be copied from the submitter's disk before the driver starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upload {
    pub path: String,
    pub destination: String,
}

pub struct Draft<'a> {
    pub submission: &'a Submission,
    /// `driver` or `executor`, as in Spark's keys.
    pub role: &'static str,
    /// Steps read the settings as given, never each other's additions.
    pub read: Reader<'a>,
    /// The settings that the driver will be given.
    pub properties: Conf,
    pub namespace: String,
    pub metadata: Object,
    /// The pod's spec, without Spark's container.
    pub spec: Object,
    pub container: Object,
    pub companions: Vec<Value>,
    pub uploads: Vec<Upload>,
}

impl<'a> Draft<'a> {
    pub fn new(submission: &'a Submission, findings: &'a mut Findings) -> Self {
        let conf = &submission.conf;
        let mut read = submission.reader(conf, findings);
        Self {
            namespace: read.text(NAMESPACE_KEY).unwrap_or_else(|| "default".to_owned()),
            submission,
            role: "driver",
            read,
            properties: conf.clone(),
            metadata: Object::new(),
            spec: Object::new(),
            container: Object::new(),
            companions: Vec::new(),
            uploads: Vec::new(),
        }
    }

    pub fn conf(&self) -> &'a Conf {
        &self.submission.conf
    }

    pub fn rules(&self) -> Rules {
        self.read.rules
    }

    pub fn app_id(&self) -> &'a str {
        &self.submission.identity.app_id
    }

    pub fn name(&self, suffix: &str) -> String {
        names::subdomain(&format!("{}-{suffix}", self.submission.identity.prefix))
    }

    pub fn error(&mut self, key: impl Into<String>, message: impl Into<String>) {
        self.read.findings.error(key, message);
    }

    pub fn warn(&mut self, key: impl Into<String>, message: impl Into<String>) {
        self.read.findings.warn(key, message);
    }

    /// The content of the file that the setting `key` names, if it is set.
    pub fn file(&mut self, key: &str) -> Option<&'a [u8]> {
        self.conf().get(key)?;
        match self.submission.host.files.get(key) {
            Some(Ok(content)) => return Some(content),
            Some(Err(problem)) => self.error(key, problem),
            None => self.error(key, "names a file, and none can be read here"),
        }
        None
    }

    pub fn text_file(&mut self, key: &str) -> Option<String> {
        let content = self.file(key)?;
        decode_text(content).map_err(|problem| self.error(key, format!("the file {problem}"))).ok()
    }

    pub fn add_env(&mut self, name: &str, value: &str) {
        json::push(&mut self.container, "env", json!({"name": name, "value": value}));
    }

    /// Adds a volume and mounts it in Spark's container. The mount takes the volume's name.
    pub fn add_volume(&mut self, volume: Value, mount: Value) {
        let mut mount = json::into_object(mount);
        json::set(&mut mount, "name", volume["name"].clone());
        json::push(&mut self.spec, "volumes", volume);
        json::push(&mut self.container, "volumeMounts", mount);
    }

    pub fn add_companion(&mut self, api_version: &str, kind: &str, name: &str, body: Value) {
        let mut object = json::into_object(body);
        json::set(&mut object, "apiVersion", api_version);
        json::set(&mut object, "kind", kind);
        json::extend(&mut object, "metadata", [("name", name), ("namespace", &self.namespace)]);
        self.companions.push(object.into());
    }

    pub fn add_config_map(&mut self, name: &str, data: Value) {
        self.add_companion(
            "v1",
            "ConfigMap",
            name,
            json!({"immutable": self.submission.identity.is_unique, "data": data}),
        );
    }

    pub fn add_secret<'k>(&mut self, name: &str, entries: impl IntoIterator<Item = (&'k str, &'k [u8])>) {
        use base64::prelude::*;
        let mut body = json::into_object(json!({"immutable": self.submission.identity.is_unique}));
        json::extend(&mut body, "data", entries.into_iter().map(|(key, data)| (key, BASE64_STANDARD.encode(data))));
        self.add_companion("v1", "Secret", name, body.into());
    }

    pub fn finish(mut self) -> Driver {
        let container = self.container.get("name").map(json::text).unwrap_or_default().to_owned();
        json::push(&mut self.spec, "containers", self.container);
        json::set(&mut self.metadata, "namespace", self.namespace);
        // The metadata and the spec are moved in afterwards, since `json!` would copy them.
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod"});
        (pod["metadata"], pod["spec"]) = (self.metadata.into(), self.spec.into());
        Driver { pod, container, companions: self.companions, uploads: self.uploads }
    }
}

/// The `items` of a ConfigMap volume that shows each key as a file of the same name.
pub fn items_named<'a>(names: impl IntoIterator<Item = &'a String>) -> Value {
    names.into_iter().map(|name| json!({"key": name, "path": name})).collect()
}
