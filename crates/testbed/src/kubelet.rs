//! Plays the kubelet for one pod, by writing what a kubelet would.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Kube, until};

#[derive(Clone)]
pub struct Pod {
    pub(crate) kube: Kube,
    pub path: String,
    /// The pod as it was when we first read it.
    pub object: Value,
}

#[derive(Clone, Copy, Debug)]
pub enum Container {
    Waiting(&'static str),
    Running,
    Exited(i32),
    ExitedAt(i32, Timestamp),
}

impl Container {
    pub fn status(self, name: &str) -> Value {
        let now = format!("{:.0}", if let Self::ExitedAt(_, time) = self { time } else { Timestamp::now() });
        let state = match self {
            Self::Waiting(reason) => json!({"waiting": {"reason": reason, "message": "scripted"}}),
            Self::Running => json!({"running": {"startedAt": now}}),
            Self::Exited(code) | Self::ExitedAt(code, _) => {
                let reason = match code {
                    0 => "Completed",
                    137 => "OOMKilled",
                    _ => "Error",
                };
                json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": now, "finishedAt": now}})
            }
        };
        let ready = matches!(self, Self::Running);
        json!({"name": name, "image": "scripted", "imageID": "", "restartCount": 0, "ready": ready, "state": state})
    }
}

impl Pod {
    pub fn new(kube: &Kube, object: Value) -> Self {
        let name = |key: &str| object["metadata"][key].as_str().unwrap().to_owned();
        Self {
            kube: kube.clone(),
            path: format!("/api/v1/namespaces/{}/pods/{}", name("namespace"), name("name")),
            object,
        }
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap()
    }

    pub fn uid(&self) -> &str {
        self.object["metadata"]["uid"].as_str().unwrap()
    }

    /// Spark's container. Unless an annotation names it, it is the last one, where Spark puts it.
    pub fn spark_container(&self) -> &Value {
        let (all, named) = (
            self.object["spec"]["containers"].as_array().unwrap(),
            &self.object["metadata"]["annotations"]["firesteel.dev/spark-container"],
        );
        all.iter().find(|container| container["name"] == *named).or(all.last()).unwrap()
    }

    /// The pod as it is now, or `None` once it is gone, even if another has its name.
    pub fn current(&self) -> Option<Value> {
        self.kube.get(&self.path).filter(|pod| pod["metadata"]["uid"] == self.uid())
    }

    #[track_caller]
    pub fn await_that(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        until(what, || self.current().filter(&holds))
    }

    #[track_caller]
    pub fn await_terminating(&self) {
        self.await_that("the pod is terminating", |pod| pod["metadata"]["deletionTimestamp"].is_string());
    }

    #[track_caller]
    pub fn await_released(&self) {
        self.await_that("the pod has no finalizer", |pod| pod["metadata"]["finalizers"].is_null());
    }

    #[track_caller]
    pub fn await_gone(&self) {
        until("the pod is gone", || self.current().is_none().then_some(()));
    }

    /// Binds the pod to a node. Only a bound pod gets a grace period, which lasts until [`Self::force_delete`].
    pub fn bind(&self) -> &Self {
        self.bind_to("scripted")
    }

    pub fn bind_to(&self, node: &str) -> &Self {
        let binding = json!({"metadata": {"name": self.name()}, "target": {"kind": "Node", "name": node}});
        self.kube.create(&format!("{}/binding", self.path), &binding);
        self
    }

    #[track_caller]
    pub fn set_status(&self, status: Value) -> &Self {
        self.kube.patch(&format!("{}/status", self.path), &json!({"status": status}));
        self
    }

    /// Sets the phase, the states of Spark's container and of the others, and the Ready condition that follows.
    #[track_caller]
    pub fn report(&self, phase: &str, spark: Container, sidecars: Container) -> &Self {
        let state_of = |container: &Value| if container == self.spark_container() { spark } else { sidecars };
        let containers = self.object["spec"]["containers"].as_array().unwrap();
        let statuses: Vec<_> = containers
            .iter()
            .map(|container| state_of(container).status(container["name"].as_str().unwrap()))
            .collect();
        let ready = if statuses.iter().all(|status| status["ready"] == true) { "True" } else { "False" };
        let mut conditions = self.conditions_except("Ready");
        conditions.push(json!({"type": "Ready", "status": ready}));
        self.set_status(json!({"phase": phase, "containerStatuses": statuses, "conditions": conditions}))
    }

    #[track_caller]
    pub fn run(&self) -> &Self {
        self.report("Running", Container::Running, Container::Running)
    }

    /// Runs the pod, and reports its resources as in force, as a kubelet that can resize pods does.
    #[track_caller]
    pub fn run_resizable(&self) -> &Self {
        self.report_resources("Running", Container::Running)
    }

    /// Puts every container in `state`, with the resources that it had when we first read the pod.
    #[track_caller]
    pub fn report_resources(&self, phase: &str, state: Container) -> &Self {
        let statuses = self.object["spec"]["containers"].as_array().unwrap().iter().map(|container| {
            let mut status = state.status(container["name"].as_str().unwrap());
            status["resources"] = container["resources"].clone();
            status
        });
        self.set_status(json!({"phase": phase, "containerStatuses": Vec::from_iter(statuses)}))
    }

    #[track_caller]
    pub fn exit(&self, code: i32) -> &Self {
        self.report(if code == 0 { "Succeeded" } else { "Failed" }, Container::Exited(code), Container::Exited(0))
    }

    #[track_caller]
    pub fn set_condition(&self, kind: &str, status: &str, reason: &str) -> &Self {
        let mut conditions = self.conditions_except(kind);
        // The controller manager withdraws a DisruptionTarget that looks old.
        let now = format!("{:.0}", Timestamp::now());
        conditions.push(
            json!({"type": kind, "status": status, "reason": reason, "message": "scripted", "lastTransitionTime": now}),
        );
        self.set_status(json!({"conditions": conditions}))
    }

    pub fn set_finalizers(&self, finalizers: &[&str]) -> &Self {
        self.kube.patch(&self.path, &json!({"metadata": {"finalizers": finalizers}}));
        self
    }

    pub fn delete(&self) -> &Self {
        self.kube.delete(&self.path);
        self
    }

    /// Deletes the pod with no grace period, as the kubelet does once a terminating pod has stopped.
    pub fn force_delete(&self) -> &Self {
        if self.current().is_some() {
            self.kube.delete_with(&self.path, &json!({"gracePeriodSeconds": 0}));
        }
        self
    }

    /// Creates an executor as this driver would.
    pub fn add_executor(&self, number: usize) -> Self {
        self.add_executor_with(number, json!({}))
    }

    /// `resources` are those of its one container.
    pub fn add_executor_with(&self, number: usize, resources: Value) -> Self {
        let mut labels = self.object["metadata"]["labels"].clone();
        labels["spark-role"] = "executor".into();
        let owner =
            json!({"apiVersion": "v1", "kind": "Pod", "name": self.name(), "uid": self.uid(), "controller": true});
        let executor = json!({
            "metadata": {
                "name": format!("{}-exec-{number}", self.name()),
                "labels": labels,
                "ownerReferences": [owner],
            },
            "spec": {
                "restartPolicy": "Never",
                "containers": [{"name": "spark-kubernetes-executor", "image": "scripted", "resources": resources}],
            },
        });
        Self::new(&self.kube, self.kube.create(self.path.rsplit_once('/').unwrap().0, &executor))
    }

    pub fn log(&self) -> String {
        let container = self.spark_container()["name"].as_str().unwrap();
        self.kube.send(http::Method::GET, &format!("{}/log?container={container}", self.path), None).unwrap().1
    }

    #[track_caller]
    pub(crate) fn conditions_except(&self, kind: &str) -> Vec<Value> {
        let pod = self.current().expect("the pod to exist");
        pod["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|condition| condition["type"] != kind)
            .cloned()
            .collect()
    }
}
