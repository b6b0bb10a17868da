//! Whatever a job's pods, their events and its status say is amiss, as lines of text.

use std::fmt;

use firesteel_spark::json::{items, text};
use serde_json::Value;

use crate::pods::container_statuses;
use crate::{Dossier, PodView};

const LOGGED_REFUSALS: [&str; 3] = ["is forbidden", "denied the request", "denied request"];
const LOGGED_LOSSES: [&str; 3] = ["OOMKilled", "OOM)", "reason: Evicted"];

/// A master or a server counts as a driver, and a worker as an executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Driver,
    Executor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Pod,
    Status,
    Log,
}

pub struct Clue {
    pub role: Role,
    pub origin: Origin,
    source: String,
    pub text: String,
    pub image: Option<String>,
    pub is_of_sidecar: bool,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Driver { "driver" } else { "executor" })
    }
}

impl fmt::Display for Clue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.source, self.text)
    }
}

impl Clue {
    fn new(role: Role, origin: Origin, source: &str, text: String) -> Self {
        Self { role, origin, source: source.to_owned(), text, image: None, is_of_sidecar: false }
    }

    pub fn says(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }
}

fn role_of(pod: PodView) -> Role {
    if pod.is_worker() { Role::Executor } else { Role::Driver }
}

/// The status of the driver as the operator last saw it, once the pod is gone.
pub fn stored_driver_status(dossier: &Dossier) -> Option<Value> {
    let outcome = dossier.subject.last_outcome().filter(|_| dossier.lead().is_none())?;
    serde_json::from_str(outcome.driver_status.as_ref()?).ok()
}

pub fn gather(dossier: &Dossier) -> Vec<Clue> {
    let mut clues = Vec::new();
    // Spark deletes the executors that it is done with, which makes them exit with a signal.
    let workers = dossier.pods().filter(|pod| pod.is_worker() && pod.deadline().is_none());
    for pod in dossier.lead().into_iter().chain(workers) {
        clues.extend(of_pod_status(&pod.0["status"], role_of(pod), &format!("pod {}", pod.name()), Some(pod)));
    }
    if let Some(status) = stored_driver_status(dossier) {
        clues.extend(of_pod_status(&status, Role::Driver, "the driver's last status", None));
    }
    clues.extend(dossier.events.iter().filter_map(|event| of_event(dossier, event)));

    let subject = &dossier.subject;
    let record = subject.record().filter(|record| !record.is_queued());
    let failure =
        subject.last_outcome().or(record.map(|record| &record.current).filter(|it| it.suspend_reason.is_none()));
    let failure = failure.map(|entry| &entry.message);
    let of_schedule = subject.job().schedule.as_ref().and_then(|schedule| schedule.logbook.note.as_ref());
    for message in failure.into_iter().chain(record.and_then(|record| record.note.as_ref())).chain(of_schedule) {
        let is_of_sidecar = message.contains("cannot become ready: container");
        let is_of_workers = ["Failed executors:", "worker pod", "of the worker"].iter().any(|it| message.contains(it));
        let role = if is_of_workers { Role::Executor } else { Role::Driver };
        let clue = Clue { is_of_sidecar, ..Clue::new(role, Origin::Status, "status", message.clone()) };
        clues.extend((!message.is_empty()).then_some(clue));
    }
    let log = dossier.log.as_deref().unwrap_or_default();
    // A refusal is over once an executor has been made after it.
    let recovery = log.iter().rposition(|line| line.contains("Registered executor"));
    let lines = log.iter().enumerate().rev().filter_map(|(index, line)| {
        let says = |words: [&str; 3]| words.iter().any(|word| line.contains(word));
        (says(LOGGED_LOSSES) || (says(LOGGED_REFUSALS) && Some(index) > recovery)).then_some(line)
    });
    clues.extend(lines.map(|line| Clue::new(Role::Executor, Origin::Log, "log", line.trim().to_owned())));
    clues
}

fn of_pod_status(status: &Value, role: Role, source: &str, pod: Option<PodView>) -> Vec<Clue> {
    let clue = |text: String| Clue::new(role, Origin::Pod, source, text);
    let cause = |of: &Value| format!("{}: {}", text(&of["reason"]), text(&of["message"]).trim());
    let mut clues = Vec::from_iter(status["reason"].is_string().then(|| clue(cause(status))));
    for condition in items(&status["conditions"]) {
        match (text(&condition["type"]), text(&condition["status"])) {
            ("PodScheduled", "False") => clues.push(clue(format!("it is not scheduled ({})", cause(condition)))),
            ("DisruptionTarget", "True") => clues.push(clue(format!("it was disrupted ({})", cause(condition)))),
            _ => {}
        }
    }
    for container in container_statuses(status) {
        let (name, waiting) = (text(&container["name"]), &container["state"]["waiting"]);
        if !matches!(text(&waiting["reason"]), "" | "ContainerCreating" | "PodInitializing") {
            let image = pod.and_then(|pod| pod.image_of(name)).or(container["image"].as_str()).map(str::to_owned);
            clues.push(Clue { image, ..clue(format!("container {name} is waiting ({})", cause(waiting))) });
        }
        let exits = [&container["state"]["terminated"], &container["lastState"]["terminated"]];
        let failure = exits.into_iter().find(|exit| exit["exitCode"].as_i64().is_some_and(|code| code != 0));
        if let Some(exit) = failure.filter(|_| container["ready"] != true) {
            let (code, reason) = (&exit["exitCode"], text(&exit["reason"]));
            let is_of_sidecar = pod.is_some_and(|pod| pod.spark_container() != name);
            clues.push(Clue {
                is_of_sidecar,
                ..clue(format!("container {name} ended with exit code {code} ({reason})"))
            });
        }
    }
    clues
}

/// A Warning stays for an hour, but counts only while its object has not got past it.
fn of_event(dossier: &Dossier, event: &Value) -> Option<Clue> {
    let (object, reason) = (&event["involvedObject"], text(&event["reason"]));
    let name = text(&object["name"]);
    let pod = dossier.pods().find(|pod| object["uid"] == pod.uid());
    let role = match (text(&object["kind"]), pod) {
        _ if event["type"] != "Warning" || !matches!(reason, "FailedMount" | "FailedAttachVolume" | "FailedCreate") => {
            return None;
        }
        ("Pod", Some(pod)) if pod.phase() == "Pending" => role_of(pod),
        ("Pod", None) if stored_driver_status(dossier).is_some_and(|status| status["phase"] == "Pending") => {
            Role::Driver
        }
        ("StatefulSet", _) if name.ends_with("-master") => Role::Driver,
        ("StatefulSet", _) => Role::Executor,
        _ => return None,
    };
    let source = format!("event of {} {name}", text(&object["kind"]).to_lowercase());
    Some(Clue::new(role, Origin::Pod, &source, format!("{reason}: {}", text(&event["message"]))))
}
