//! A job's pods: in brief for a list of thousands, and whole for one job.

use firesteel_api::Versioned;
use firesteel_lifecycle::pod::{CONTAINER_ANNOTATION, Metadata};
use firesteel_spark::driver::ROLE_LABEL;
use firesteel_spark::json::{items, text};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::Kind;

#[derive(Clone, Debug, PartialEq)]
pub struct BriefPod {
    pub namespace: String,
    pub name: String,
    /// The kind and the label value of its job.
    pub job: Option<(Kind, String)>,
    /// The UID of the job whose driver it is.
    pub(crate) driver_of: Option<String>,
    pub(crate) is_worker: bool,
    pub(crate) is_live: bool,
    pub(crate) is_running: bool,
    pub(crate) started: Option<Timestamp>,
}

/// As much of a pod as a [`BriefPod`] is made from.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WirePod {
    metadata: Metadata,
    status: WireStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireStatus {
    phase: String,
    container_statuses: Vec<WireContainer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireContainer {
    state: Value,
}

impl Versioned for WirePod {
    fn version(&self) -> u64 {
        self.metadata.version()
    }
}

impl From<WirePod> for BriefPod {
    fn from(WirePod { metadata, status }: WirePod) -> Self {
        let role = metadata.labels.get(ROLE_LABEL).map_or("", String::as_str);
        // A schedule's runs pass its label on to their pods.
        let mut kinds = Kind::ALL.into_iter().filter(|kind| *kind != Kind::Schedule);
        let job = kinds.find_map(|kind| Some((kind, metadata.labels.get(kind.api().job_label())?.clone())));
        let owner = job.as_ref().and_then(|(kind, _)| metadata.owner(|one| kind.api().resource().is_target_of(one)));
        let states = status.container_statuses.iter().flat_map(|one| [&one.state["running"], &one.state["terminated"]]);
        let is_live = metadata.deletion_timestamp.is_none() && !matches!(&*status.phase, "Succeeded" | "Failed");
        Self {
            driver_of: owner.filter(|_| role == "driver").map(|owner| owner.uid),
            is_worker: matches!(role, "executor" | "worker"),
            is_running: is_live && status.phase == "Running",
            started: states.filter_map(|state| time(&state["startedAt"])).max(),
            namespace: metadata.namespace,
            name: metadata.name,
            is_live,
            job,
        }
    }
}

pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    text(value).parse().ok()
}

#[derive(Clone, Copy)]
pub struct PodView<'a>(pub &'a Value);

impl<'a> PodView<'a> {
    pub fn name(self) -> &'a str {
        text(&self.0["metadata"]["name"])
    }

    pub fn uid(self) -> &'a str {
        text(&self.0["metadata"]["uid"])
    }

    pub fn role(self) -> &'a str {
        text(&self.0["metadata"]["labels"][ROLE_LABEL])
    }

    /// An executor, or a cluster's worker.
    pub fn is_worker(self) -> bool {
        matches!(self.role(), "executor" | "worker")
    }

    pub fn is_owned_by(self, uid: &str) -> bool {
        items(&self.0["metadata"]["ownerReferences"]).iter().any(|owner| owner["uid"] == uid)
    }

    pub fn phase(self) -> &'a str {
        text(&self.0["status"]["phase"])
    }

    /// When its grace period ends, once it is deleted.
    pub(crate) fn deadline(self) -> Option<Timestamp> {
        time(&self.0["metadata"]["deletionTimestamp"])
    }

    /// Spark's id for an executor, or a worker's ordinal.
    pub fn number(self) -> &'a str {
        let label = self.0["metadata"]["labels"]["spark-exec-id"].as_str();
        label.or_else(|| self.name().rsplit('-').next()).unwrap_or_default()
    }

    /// The one that we built, or else the one that Spark did: it puts its own last.
    pub fn spark_container(self) -> &'a str {
        let names = || items(&self.0["spec"]["containers"]).iter().map(|container| text(&container["name"]));
        let by_name = || names().find(|name| name.starts_with("spark-kubernetes-") || *name == self.role());
        let recorded = self.0["metadata"]["annotations"][CONTAINER_ANNOTATION].as_str();
        recorded.or_else(by_name).or_else(|| names().next_back()).unwrap_or_default()
    }

    /// The `state` of a container, or of an init container.
    pub fn state_of(self, container: &str) -> &'a Value {
        let found = container_statuses(&self.0["status"]).find(|status| status["name"] == container);
        found.map_or(&Value::Null, |status| &status["state"])
    }

    pub fn has_log(self, container: &str) -> bool {
        let state = self.state_of(container);
        state["running"].is_object() || state["terminated"].is_object()
    }

    pub(crate) fn image_of(self, container: &str) -> Option<&'a str> {
        let mut all = ["initContainers", "containers"].into_iter().flat_map(|list| items(&self.0["spec"][list]));
        all.find(|one| one["name"] == container)?["image"].as_str()
    }

    /// In one word, as kubectl would show it.
    pub(crate) fn condition(self) -> &'a str {
        let state = self.state_of(self.spark_container());
        let reasons = [&self.0["status"]["reason"], &state["waiting"]["reason"], &state["terminated"]["reason"]];
        let reason = reasons.into_iter().find_map(Value::as_str);
        self.deadline().map(|_| "Terminating").or(reason).unwrap_or(self.phase())
    }
}

pub(crate) fn container_statuses(status: &Value) -> impl Iterator<Item = &Value> {
    items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]))
}
