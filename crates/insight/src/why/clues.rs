//! Gathers the signs of trouble in a job's pods, their events, its status and its log.

use std::collections::HashSet;
use std::fmt;

use firesteel_lifecycle::{Cause, Diagnosis, Entry, LostExecutor, Note, Reason, Symptom, words};
use firesteel_objects::pod::{PodStatus, Report, Terminated};
use firesteel_objects::{Event, Pod};

use crate::attempt::FailedExecutor;
use crate::log::signs::{self, Sign};
use crate::{JobDetails, Obstacles};

/// A master or a server counts as a driver, and a worker as an executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Driver,
    Executor,
}

/// Where a clue was found. A pod's events count as the pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Pod,
    Status,
    Log,
}

/// One sign of trouble. A diagnosis picks clues by role and symptom, and shows them as its evidence.
pub struct Clue {
    pub role: Role,
    pub origin: Origin,
    pub symptom: Option<Symptom>,
    source: String,
    /// The clue in words. People read it, and it is searched for details that only Kubernetes' or Spark's text gives.
    pub text: String,
    pub container: Option<String>,
    pub image: Option<String>,
    pub is_of_sidecar: bool,
    /// The executor that the clue is about, as far as that is known.
    pub executor: Option<LostExecutor>,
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
    fn new(role: Role, origin: Origin, source: &str, symptom: Option<Symptom>, text: String) -> Self {
        let source = source.to_owned();
        Self { role, origin, symptom, source, text, container: None, image: None, is_of_sidecar: false, executor: None }
    }

    fn of_entry(entry: &Entry) -> Self {
        let (role, symptom) = match (entry.cause, entry.symptom) {
            (Some(Cause::Disrupted | Cause::StorageLimit), _) => (Role::Driver, Some(Symptom::Evicted)),
            // The driver was still running at these deadlines, so the symptom is its executors'.
            (Some(Cause::ExecutorsDeadline), symptom)
            | (
                Some(Cause::RunDeadline),
                symptom @ Some(Symptom::OutOfMemory | Symptom::OutOfHeap | Symptom::Evicted),
            ) => (Role::Executor, symptom),
            // The JVM has one exit code for every OutOfMemoryError, and the log says that this one is not of the heap.
            (_, Some(Symptom::OutOfHeap)) if entry.diagnosis.as_ref().is_some_and(|it| it.blames_exception()) => {
                (Role::Driver, None)
            }
            (_, symptom) => (Role::Driver, symptom),
        };
        Self::new(role, Origin::Status, "status", symptom, entry.message.clone())
    }

    fn of_note(note: &Note) -> Self {
        let role = if note.reason == Reason::ExecutorTrouble { Role::Executor } else { Role::Driver };
        let executor = note.executor.as_deref().cloned();
        Self { executor, ..Self::new(role, Origin::Status, "status", note.symptom, note.text.clone()) }
    }

    fn of_sign(Sign { line, symptom, executor: id, .. }: Sign) -> Self {
        let executor = id.map(|_| LostExecutor { id, symptom, ..LostExecutor::default() });
        Self { executor, ..Self::new(Role::Executor, Origin::Log, "log", symptom, line.trim().to_owned()) }
    }

    fn of_failed_executor(FailedExecutor { pod, executor, message, .. }: &FailedExecutor) -> Self {
        let clue = Self::new(Role::Executor, Origin::Pod, &format!("pod {pod}"), executor.symptom, message.clone());
        Self { executor: Some(executor.clone()), ..clue }
    }

    /// The clues of what was stored of a failure beyond its cause.
    fn of_failure(entry: &Entry, diagnosis: Option<&Diagnosis>) -> impl Iterator<Item = Self> {
        let clue = |role, symptom, text| Self::new(role, Origin::Status, "status", Some(symptom), text);
        let lost = entry.executor.as_deref().and_then(|executor| {
            let (symptom, executor) = (executor.symptom?, Some(executor));
            let text = format!("{}.", words::executor_trouble(symptom, executor));
            Some(Self { executor: executor.cloned(), ..clue(Role::Executor, symptom, text) })
        });
        let of_driver = diagnosis.and_then(|it| it.driver).filter(|symptom| *symptom == Symptom::OutOfHeap);
        let of_executors = diagnosis.and_then(|it| it.executors);
        let blamed = [(Role::Driver, of_driver), (Role::Executor, of_executors)].into_iter();
        blamed.filter_map(move |(role, symptom)| Some(clue(role, symptom?, entry.message.clone()))).chain(lost)
    }

    pub fn shows(&self, role: Role, symptom: Symptom) -> bool {
        self.role == role && self.symptom == Some(symptom)
    }

    pub fn says(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }
}

fn role_of(pod: &Pod) -> Role {
    if pod.is_worker() { Role::Executor } else { Role::Driver }
}

/// The status of the driver as the operator last saw it, once the pod is gone.
pub fn stored_driver_status(details: &JobDetails) -> Option<PodStatus> {
    let outcome = details.job.last_outcome().filter(|_| details.lead().is_none())?;
    serde_json::from_str(outcome.driver_status.as_ref()?).ok()
}

pub fn gather(details: &JobDetails, diagnosis: Option<&Diagnosis>) -> Vec<Clue> {
    let mut clues = Vec::new();
    // Spark deletes the executors that it is done with, which makes them exit with a signal.
    let workers = details.pods().filter(|pod| pod.is_worker() && pod.metadata.deletion_timestamp.is_none());
    for pod in details.lead().into_iter().chain(workers) {
        clues.extend(of_pod_status(&pod.status, role_of(pod), &format!("pod {}", pod.name()), Some(pod)));
    }
    if let Some(status) = stored_driver_status(details) {
        clues.extend(of_pod_status(&status, Role::Driver, "the driver's last status", None));
    }
    clues.extend(details.events.iter().filter_map(|event| of_event(details, event)));

    let job = &details.job;
    let record = job.record().filter(|record| !record.is_queued());
    let failure = job.last_outcome().or(record.map(|record| &record.current).filter(|it| it.suspend_reason.is_none()));
    clues.extend(failure.filter(|entry| !entry.message.is_empty()).map(Clue::of_entry));
    // What refused a resize has kept no pod from running.
    let note = job.note().filter(|note| note.reason != Reason::MemoryLimit);
    clues.extend(note.filter(|_| record.is_some() || job.record().is_none()).map(Clue::of_note));
    clues.extend(job.last_outcome().into_iter().flat_map(|outcome| Clue::of_failure(outcome, diagnosis)));
    let archived = details.archived.record.iter().flat_map(|record| &record.failed_executors);
    clues.extend(archived.filter(|one| details.pods().all(|pod| pod.name() != one.pod)).map(Clue::of_failed_executor));
    // Spark repeats its report of a lost executor for each task and stage that it affects.
    let mut reported = HashSet::new();
    let signs = signs::of_executors(details.log.as_deref().unwrap_or_default());
    clues.extend(signs.filter(|sign| reported.insert(sign.line.trim())).map(Clue::of_sign));
    clues
}

fn of_pod_status(status: &PodStatus, role: Role, source: &str, pod: Option<&Pod>) -> Vec<Clue> {
    let executor = pod.filter(|pod| pod.role() == "executor").map(LostExecutor::of);
    let clue = |symptom, text: String| Clue {
        executor: executor.clone(),
        ..Clue::new(role, Origin::Pod, source, symptom, text)
    };
    let report = |of: &Report| format!("{}: {}", of.reason, of.message.trim());
    let eviction = matches!(&*status.report.reason, "Evicted" | "Preempting").then_some(Symptom::Evicted);
    let mut clues = Vec::from_iter((!status.report.reason.is_empty()).then(|| clue(eviction, report(&status.report))));
    for condition in &status.conditions {
        let report = report(&condition.report);
        match (&*condition.r#type, &*condition.status) {
            ("PodScheduled", "False") => {
                let symptom = Symptom::in_words(&report).or(Some(Symptom::Unschedulable));
                clues.push(clue(symptom, format!("it is not scheduled ({report})")));
            }
            ("DisruptionTarget", "True") => {
                clues.push(clue(Some(Symptom::Evicted), format!("it was disrupted ({report})")))
            }
            _ => {}
        }
    }
    for container in status.all_containers() {
        let name = &container.name;
        let clue = |symptom, text| Clue { container: Some(name.clone()), ..clue(symptom, text) };
        if let Some(problem) = container.state.problem() {
            let of_spec = pod.and_then(|pod| pod.spec.all_containers().find(|one| one.name == *name)?.image.clone());
            let (image, report) = (of_spec.or(container.image.clone()), report(problem));
            clues.push(Clue {
                image,
                ..clue(Symptom::in_words(&report), format!("container {name} is waiting ({report})"))
            });
        }
        let mut exits = container.state.terminated.iter().chain(&container.last_state.terminated);
        if let Some(Terminated { exit_code, reason, .. }) = exits.find(|exit| exit.exit_code != 0 && !container.ready) {
            let is_of_sidecar = pod.is_some_and(|pod| pod.spark_container() != name);
            let text = format!("container {name} ended with exit code {exit_code} ({reason})");
            clues.push(Clue { is_of_sidecar, ..clue(Symptom::of_exit(*exit_code, reason), text) });
        }
    }
    clues
}

/// The clue in a Warning event. An event stays for an hour, but a pod's event counts only while the pod is pending.
fn of_event(details: &JobDetails, event: &Event) -> Option<Clue> {
    let Event { involved_object: object, reason, message, .. } = event;
    let ends_it = |other: &Event| Obstacles::is_pull(other) && other.involved_object.uid == object.uid;
    if !Obstacles::are_shown_by(event) || details.events.iter().any(ends_it) {
        return None;
    }
    let role = match (&*object.kind, details.pods().find(|pod| pod.metadata.uid == object.uid)) {
        ("Pod", Some(pod)) if pod.status.phase == "Pending" => role_of(pod),
        ("Pod", None) if stored_driver_status(details).is_some_and(|status| status.phase == "Pending") => Role::Driver,
        ("StatefulSet", _) if object.name.ends_with("-master") => Role::Driver,
        ("StatefulSet", _) => Role::Executor,
        _ => return None,
    };
    let source = format!("event of {} {}", object.kind.to_lowercase(), object.name);
    Some(Clue::new(role, Origin::Pod, &source, Symptom::in_words(message), format!("{reason}: {message}")))
}
