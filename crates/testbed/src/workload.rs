//! Plays Kueue for one Workload, by writing what Kueue would.

use http::Method;
use serde_json::{Value, json};

use crate::{Kube, merge, until};

pub struct Workload {
    pub(crate) kube: Kube,
    pub path: String,
    /// The Workload as it was when we first read it.
    pub object: Value,
}

impl Workload {
    /// The Workload as it is now, or `None` once it is gone, even if another has its name.
    pub fn current(&self) -> Option<Value> {
        self.kube.get(&self.path).filter(|found| found["metadata"]["uid"] == self.object["metadata"]["uid"])
    }

    /// A condition's status and reason, as in `True/Started`, or an empty string if it is absent.
    pub fn condition(&self, kind: &str) -> String {
        let conditions = self.current().map(|found| conditions(&found)).unwrap_or_default();
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let found = conditions.iter().find(|condition| condition["type"] == kind);
        found.map(|found| format!("{}/{}", word(&found["status"]), word(&found["reason"]))).unwrap_or_default()
    }

    #[track_caller]
    pub fn await_condition(&self, kind: &str, wanted: &str) -> &Self {
        until(&format!("{kind} is {wanted}"), || (self.condition(kind) == wanted).then_some(self))
    }

    #[track_caller]
    pub fn await_that(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        until(what, || self.current().filter(&holds))
    }

    #[track_caller]
    pub fn await_gone(&self) {
        until("the Workload is gone", || self.current().is_none().then_some(()));
    }

    /// Whether Kueue would count it against its queue.
    pub fn holds_quota(&self) -> bool {
        self.condition("QuotaReserved").starts_with("True") && !self.condition("Finished").starts_with("True")
    }

    #[track_caller]
    pub fn admit(&self) -> &Self {
        self.reserve(json!({})).set_conditions(&[("Admitted", "True", "Admitted")])
    }

    /// `assignments` holds, by pod set, what to merge into a full assignment with no flavor.
    #[track_caller]
    pub fn reserve(&self, assignments: Value) -> &Self {
        let sets = self.current().expect("the Workload to exist")["spec"]["podSets"].take();
        let assign = |set: &Value| {
            let mut assignment = json!({"name": set["name"], "count": set["count"]});
            merge(&mut assignment, assignments.get(set["name"].as_str().unwrap()).cloned().unwrap_or(json!({})));
            assignment
        };
        let assigned: Vec<_> = sets.as_array().unwrap().iter().map(assign).collect();
        let admission = json!({"clusterQueue": "shared", "podSetAssignments": assigned});
        let reserved = [("QuotaReserved", "True", "QuotaReserved"), ("Evicted", "False", "QuotaReserved")];
        self.update_status(json!({"admission": admission}), &reserved)
    }

    #[track_caller]
    pub fn evict(&self, reason: &str) -> &Self {
        self.set_conditions(&[("Evicted", "True", reason)])
    }

    pub fn set_active(&self, is_active: bool) -> &Self {
        self.kube.patch(&self.path, &json!({"spec": {"active": is_active}}));
        self
    }

    /// Sets conditions, each given as its type, status and reason.
    #[track_caller]
    pub fn set_conditions(&self, changed: &[(&str, &str, &str)]) -> &Self {
        self.update_status(json!({}), changed)
    }

    #[track_caller]
    pub fn update_status(&self, mut status: Value, changed: &[(&str, &str, &str)]) -> &Self {
        // The operator writes conditions too, so this may have to be tried again.
        until("the Workload takes its status", || {
            let stored = self.current().expect("the Workload to exist");
            let (mut all, now) = (conditions(&stored), format!("{:.0}", jiff::Timestamp::now()));
            all.retain(|condition| changed.iter().all(|(kind, ..)| condition["type"] != *kind));
            all.extend(changed.iter().map(|(kind, status, reason)| {
                json!({"type": kind, "status": status, "reason": reason, "message": "scripted", "lastTransitionTime": now})
            }));
            status["conditions"] = all.into();
            let patch =
                json!({"metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]}, "status": status});
            let (code, body) = self.kube.send(Method::PATCH, &format!("{}/status", self.path), Some(&patch)).unwrap();
            assert!(matches!(code, 200 | 409), "{body}");
            (code == 200).then_some(self)
        })
    }
}

fn conditions(workload: &Value) -> Vec<Value> {
    workload["status"]["conditions"].as_array().cloned().unwrap_or_default()
}
