//! Plays a kubelet that stops a pod. The tests on the real node check [`Stop::traces`] against a real kubelet.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Container, Pod};

/// Who wants a running pod gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Deletion,
    /// An eviction through the API.
    Drain,
    /// The kubelet's own eviction.
    Pressure,
    /// The kubelet's own eviction, where it removes the container before reading the exit code, as it sometimes does.
    PressureLosingExit,
    /// A node shutdown. This is modelled on the kubelet's source, since the test node cannot shut down.
    Shutdown,
}

impl Stop {
    /// What [`Pod::traces`] gives in the end, if Spark exits 0 on SIGTERM.
    pub fn traces(self) -> Value {
        let (phase, reason, disruption, grace, events) = match self {
            Self::Deletion => ("Succeeded", None, None, Some(0), "Killing"),
            Self::Drain => ("Succeeded", None, Some("EvictionByEvictionAPI"), Some(0), "Killing"),
            Self::Pressure => ("Succeeded", None, Some("TerminationByKubelet"), None, "Evicted Killing"),
            Self::PressureLosingExit => {
                ("Failed", Some("Evicted"), Some("TerminationByKubelet"), None, "Evicted Killing")
            }
            Self::Shutdown => ("Failed", Some("Terminated"), Some("TerminationByKubelet"), None, "Killing"),
        };
        json!({"phase": phase, "reason": reason, "disruption": disruption, "grace": grace, "events": events})
    }
}

impl Pod {
    /// Plays a whole stop, from the request to the kubelet's last write. Spark exits with `code` on SIGTERM.
    #[track_caller]
    pub fn stop(&self, stop: Stop, code: i32) -> &Self {
        self.request(stop).signal(stop, code).conclude(stop, code)
    }

    /// Plays the part of a stop that goes through the API server.
    #[track_caller]
    pub fn request(&self, stop: Stop) -> &Self {
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.name()}});
        match stop {
            Stop::Deletion => _ = self.delete(),
            Stop::Drain => _ = self.kube.create(&format!("{}/eviction", self.path), &eviction),
            Stop::Pressure | Stop::PressureLosingExit | Stop::Shutdown => {}
        }
        self
    }

    /// Ends the containers, while the phase is still `Running`.
    #[track_caller]
    pub fn signal(&self, stop: Stop, code: i32) -> &Self {
        if matches!(stop, Stop::Pressure | Stop::PressureLosingExit) {
            self.record("Evicted");
        }
        self.record("Killing");
        if stop == Stop::PressureLosingExit {
            return self;
        }
        self.report("Running", Container::Exited(code), Container::Exited(0))
    }

    /// Writes the final phase. Then the pod is deleted or, if the kubelet stopped it, has a DisruptionTarget condition.
    #[track_caller]
    pub fn conclude(&self, stop: Stop, code: i32) -> &Self {
        let (reason, message) = match stop {
            Stop::Deletion | Stop::Drain => return self.end_phase(code).force_delete(),
            Stop::Pressure | Stop::PressureLosingExit => ("Evicted", "The node was low on resource: memory."),
            Stop::Shutdown => ("Terminated", "Pod was terminated in response to imminent node shutdown."),
        };
        let now = format!("{:.0}", Timestamp::now());
        let mut conditions = self.conditions_except("DisruptionTarget");
        conditions.push(json!({
            "type": "DisruptionTarget",
            "status": "True",
            "reason": "TerminationByKubelet",
            "message": message,
            "lastTransitionTime": now,
        }));
        let mut status = match (stop, code) {
            (Stop::Pressure, 0) => json!({"phase": "Succeeded", "conditions": conditions}),
            _ => json!({"phase": "Failed", "reason": reason, "message": message, "conditions": conditions}),
        };
        if stop == Stop::PressureLosingExit {
            let lost = json!({"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}});
            let mut spark = Container::Exited(137).status(self.spark_container()["name"].as_str().unwrap());
            (spark["state"], spark["lastState"], spark["restartCount"]) = (lost.clone(), lost, 1.into());
            status["containerStatuses"] = json!([spark]);
        }
        self.set_status(status)
    }

    /// Reports only now that Spark exited at `time`, as a kubelet does that was cut off.
    #[track_caller]
    pub fn report_late(&self, code: i32, time: Timestamp) -> &Self {
        self.report("Running", Container::ExitedAt(code, time), Container::ExitedAt(0, time)).end_phase(code)
    }

    fn end_phase(&self, code: i32) -> &Self {
        self.set_status(json!({"phase": if code == 0 { "Succeeded" } else { "Failed" }}))
    }

    /// Creates an Event from the kubelet. It is about Spark's container, unless the reason is `Evicted`.
    #[track_caller]
    pub fn record(&self, reason: &str) -> &Self {
        let (namespace, now) = (&self.object["metadata"]["namespace"], format!("{:.0}", Timestamp::now()));
        let container = self.spark_container()["name"].as_str().unwrap();
        let part = (reason != "Evicted").then(|| format!("spec.containers{{{container}}}"));
        let event = json!({
            "metadata": {"generateName": "scripted."},
            "involvedObject":
                {"kind": "Pod", "namespace": namespace, "name": self.name(), "uid": self.uid(), "fieldPath": part},
            "reason": reason,
            "type": if reason == "Evicted" { "Warning" } else { "Normal" },
            "source": {"component": "kubelet"},
            "firstTimestamp": now,
            "lastTimestamp": now,
        });
        self.kube.create(&self.events_path(), &event);
        self
    }

    /// What the pod and its events show of a stop.
    pub fn traces(&self) -> Value {
        let pod = self.current().unwrap_or_default();
        let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
        let disruption = conditions.find(|one| one["type"] == "DisruptionTarget").map(|one| &one["reason"]);
        let events =
            self.kube.list(&format!("{}?fieldSelector=involvedObject.uid%3D{}", self.events_path(), self.uid()));
        let is_recorded = |reason: &&str| events.iter().any(|event| event["reason"] == *reason);
        json!({
            "phase": pod["status"]["phase"],
            "reason": pod["status"]["reason"],
            "disruption": disruption,
            "grace": pod["metadata"]["deletionGracePeriodSeconds"],
            "events": Vec::from_iter(["Evicted", "Killing"].into_iter().filter(is_recorded)).join(" "),
        })
    }

    fn events_path(&self) -> String {
        format!("/api/v1/namespaces/{}/events", self.object["metadata"]["namespace"].as_str().unwrap())
    }
}
