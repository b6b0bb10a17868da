//! One object of any of our kinds, as its user sees it.
//!
//! This file and `scenario` import each other, because a scenario hands these out and each borrows its scenario.

use serde_json::{Value, json};

use crate::{Call, Pod, Scenario, Workload, poll};

const COMPANIONS: [&str; 7] = [
    "configmaps",
    "services",
    "secrets",
    "persistentvolumeclaims",
    "networkpolicies",
    "ingresses",
    "poddisruptionbudgets",
];
const PARTS: [&str; 5] =
    ["services", "statefulsets", "networkpolicies", "horizontalpodautoscalers", "poddisruptionbudgets"];

pub struct Application<'a> {
    pub(crate) scenario: &'a Scenario<'a>,
    pub path: String,
    pub uid: String,
}

impl Application<'_> {
    pub fn current(&self) -> Option<Value> {
        self.scenario.kube.get(&self.path).filter(|object| object["metadata"]["uid"] == *self.uid)
    }

    pub fn status(&self) -> Value {
        self.current().map_or(Value::Null, |object| object["status"].clone())
    }

    pub fn state(&self) -> String {
        state_of(&self.status())
    }

    pub fn message(&self) -> String {
        first_of(
            &self.status(),
            ["/currentState/message", "/applicationState/errorMessage", "/reason", "/conditions/0/message"],
        )
    }

    /// The history entries of the previous attempt and this one, in order.
    pub fn entries(&self) -> Vec<Value> {
        let status = self.status();
        let histories =
            [&status["previousAttemptSummary"]["stateTransitionHistory"], &status["stateTransitionHistory"]];
        let mut entries: Vec<_> = histories.into_iter().filter_map(Value::as_object).flatten().collect();
        entries.sort_by_key(|(number, _)| number.parse::<u64>().unwrap());
        entries.into_iter().map(|(_, entry)| entry.clone()).collect()
    }

    /// The states of [`Self::entries`], separated by spaces. Kubeflow's status keeps no history, so there it is the
    /// states that the proxy has seen the operator write.
    pub fn history(&self) -> String {
        if self.path.contains("sparkoperator.k8s.io") {
            let is_under_way = |call: &Call| call.method == "PUT" && call.fault.is_none() && !call.is_delivered;
            self.until("no write is under way", || (self.scenario.proxy.count(is_under_way) == 0).then_some(()));
            let written = self
                .scenario
                .proxy
                .calls()
                .into_iter()
                .filter_map(|call| serde_json::from_slice::<Value>(&call.stored?).ok());
            let mut states: Vec<_> = written
                .filter(|object| object["metadata"]["uid"] == *self.uid)
                .map(|object| state_of(&object["status"]))
                .collect();
            states.dedup();
            return states.join(" ");
        }
        self.entries().iter().map(|entry| text(&entry["currentStateSummary"])).collect::<Vec<_>>().join(" ")
    }

    /// The newest entry for a state, once there is one.
    #[track_caller]
    pub fn entry(&self, state: &str) -> Value {
        self.until(&format!("the history has {state}"), || {
            self.entries().into_iter().rfind(|entry| entry["currentStateSummary"] == state)
        })
    }

    /// Polls `probe` until it gives a value. On a timeout, the test fails and shows the status and the operator's log.
    #[track_caller]
    pub fn until<T>(&self, what: &str, probe: impl FnMut() -> Option<T>) -> T {
        let Some(result) = poll(self.scenario.patience, probe) else {
            panic!("gave up waiting until {what}; {} has the status {:#}", self.path, self.status());
        };
        result
    }

    #[track_caller]
    pub fn reaches(&self, state: &str) -> &Self {
        self.until(&format!("the state is {state}"), || (self.state() == state).then_some(self))
    }

    /// Waits for the last state of `history`, and asserts the whole of it.
    #[track_caller]
    pub fn ends_with_history(&self, history: &str) {
        self.reaches(history.rsplit(' ').next().unwrap());
        assert_eq!(self.history(), history);
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        self.until(&format!("the message says {words:?}"), || self.message().contains(words).then_some(self))
    }

    #[track_caller]
    pub fn await_gone(&self) {
        self.until("the application is gone", || self.current().is_none().then_some(()));
    }

    pub fn events(&self) -> Vec<Value> {
        self.scenario.list(&format!("events?fieldSelector=involvedObject.uid%3D{}", self.uid))
    }

    /// The reasons of the job's Warning events, sorted.
    pub fn warnings(&self) -> Vec<String> {
        let mut reasons: Vec<_> = self
            .events()
            .iter()
            .filter(|event| event["type"] == "Warning")
            .map(|event| text(&event["reason"]))
            .collect();
        reasons.sort();
        reasons
    }

    #[track_caller]
    pub fn event(&self, reason: &str) -> Value {
        self.until(&format!("there is an event {reason}"), || {
            self.events().into_iter().find(|event| event["reason"] == reason)
        })
    }

    /// Every driver that the job has had.
    pub fn drivers(&self) -> Vec<Pod> {
        let drivers = self.scenario.ledger.drivers().into_iter().filter(|pod| self.owns(pod));
        drivers.map(|pod| Pod::new(&self.scenario.kube, pod)).collect()
    }

    /// Waits for the job's nth driver, counting from 0, and returns it.
    #[track_caller]
    pub fn driver(&self, nth: usize) -> Pod {
        self.until(&format!("driver {nth} exists"), || self.drivers().into_iter().nth(nth))
    }

    /// Starts the job's nth driver, and waits for the operator to notice.
    #[track_caller]
    pub fn running_driver(&self, nth: usize) -> Pod {
        let driver = self.driver(nth);
        driver.bind().run();
        self.reaches(if self.path.contains("sparkoperator.k8s.io") { "RUNNING" } else { "RunningHealthy" });
        driver
    }

    /// Waits until a SparkCluster has exactly `count` pods of this role, master or worker, and returns them.
    #[track_caller]
    pub fn members(&self, role: &str, count: usize) -> Vec<Pod> {
        let name = self.path.rsplit('/').next().unwrap();
        let path = format!("pods?labelSelector=spark-role%3D{role},spark.operator/spark-cluster-name%3D{name}");
        let pods = self.until(&format!("there are {count} {role} pods"), || {
            Some(self.scenario.list(&path)).filter(|pods| pods.len() == count)
        });
        pods.into_iter().map(|pod| Pod::new(&self.scenario.kube, pod)).collect()
    }

    /// Waits until the job has a Workload that is not being deleted, and returns it.
    #[track_caller]
    pub fn workload(&self) -> Workload {
        let is_live = |one: &Value| self.owns(one) && one["metadata"]["deletionTimestamp"].is_null();
        let object = self.until("it has a Workload", || self.scenario.list("workloads").into_iter().find(is_live));
        let path = self.scenario.path(&format!("workloads/{}", text(&object["metadata"]["name"])));
        Workload { kube: self.scenario.kube.clone(), path, object }
    }

    /// The objects that the job owns now, as sorted `plural/name`.
    pub fn owned(&self) -> Vec<String> {
        let mut owned = Vec::new();
        let kinds: &[&str] = if self.path.contains("/sparkclusters/") { &PARTS } else { &COMPANIONS };
        for plural in kinds.iter().chain(&["pods"]) {
            let objects = self.scenario.list(plural).into_iter().filter(|object| self.owns(object));
            owned.extend(objects.map(|object| format!("{plural}/{}", text(&object["metadata"]["name"]))));
        }
        owned.sort();
        owned
    }

    pub fn patch(&self, patch: Value) {
        self.scenario.kube.patch(&self.path, &patch);
    }

    pub fn set_status(&self, status: Value) {
        self.scenario.kube.patch(&format!("{}/status", self.path), &json!({"status": status}));
    }

    /// `propagation` is Background, Foreground or Orphan.
    pub fn delete(&self, propagation: &str) {
        self.scenario.kube.delete_with(&self.path, &json!({"propagationPolicy": propagation}));
    }

    fn owns(&self, object: &Value) -> bool {
        object["metadata"]["ownerReferences"][0]["uid"] == *self.uid
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn state_of(status: &Value) -> String {
    first_of(status, ["/currentState/currentStateSummary", "/applicationState/state", "/scheduleState", "/state"])
}

fn first_of(status: &Value, pointers: [&str; 4]) -> String {
    pointers.into_iter().find_map(|pointer| status.pointer(pointer)).map(text).unwrap_or_default()
}
