//! All that has been read about one job.

use firesteel_lifecycle::Phase;
use firesteel_spark::json::text;
use jiff::Timestamp;
use serde_json::Value;

use crate::{Kind, PodView, Subject};

pub struct Dossier {
    pub subject: Subject,
    pub object: Value,
    /// Those with its label, unless they may not be read.
    pub pods: Option<Vec<Value>>,
    /// Its own, and those of its pods and StatefulSets that have not started.
    pub events: Vec<Value>,
    /// The end of the log of [`Self::lead`].
    pub log: Option<Vec<String>>,
    /// The API server's word on [`Self::driver_account`].
    pub may_create_pods: Option<bool>,
    /// What could not be read, and why.
    pub gaps: Vec<String>,
    pub now: Timestamp,
}

impl Dossier {
    pub fn new(kind: Kind, object: Value, now: Timestamp) -> Self {
        let subject = Subject::of_value(kind, &object);
        Self { subject, object, pods: None, events: vec![], log: None, may_create_pods: None, gaps: vec![], now }
    }

    pub fn pods(&self) -> impl Iterator<Item = PodView<'_>> {
        self.pods.iter().flatten().map(PodView)
    }

    /// Its driver, master or server.
    pub fn lead(&self) -> Option<PodView<'_>> {
        let is_own = |pod: &PodView| !self.subject.kind.is_application() || pod.is_owned_by(&self.subject.job().uid);
        self.pods().filter(|pod| !pod.is_worker()).find(is_own)
    }

    pub(crate) fn phase(&self) -> Option<Phase> {
        Some(self.subject.record()?.state().phase())
    }

    pub(crate) fn setting(&self, key: &str) -> Option<&str> {
        self.object["spec"]["sparkConf"][key].as_str()
    }

    /// The account with which its driver makes executors, if it makes any.
    pub fn driver_account(&self) -> Option<&str> {
        let masters =
            ["spark.master", "spark.kubernetes.driver.master"].into_iter().filter_map(|key| self.setting(key));
        if !self.subject.kind.is_application() || masters.into_iter().any(|master| !master.contains("http")) {
            return None;
        }
        let spec = &self.object["spec"];
        let named = [
            self.lead().map_or("", |driver| text(&driver.0["spec"]["serviceAccountName"])),
            text(&spec["driver"]["serviceAccount"]),
            self.setting("spark.kubernetes.authenticate.driver.serviceAccountName").unwrap_or_default(),
            text(&spec["driver"]["template"]["spec"]["serviceAccountName"]),
            text(&spec["driverSpec"]["podTemplateSpec"]["spec"]["serviceAccountName"]),
        ];
        Some(named.into_iter().find(|name| !name.is_empty()).unwrap_or("default"))
    }
}
