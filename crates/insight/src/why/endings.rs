//! Explains what ended a driver or its executors.

use std::collections::BTreeSet;

use firesteel_lifecycle::{Cause, Symptom, words};

use super::clues::{Clue, Origin, Role};
use super::settings::Setting;
use super::{Explainer, Explanation, WhyCause};
use crate::Kind;

const LAST_LINES: usize = 3;

impl Explainer<'_> {
    /// What ended the driver from outside, or before Spark began. These explanations are listed before any other cause.
    pub(super) fn drivers_end(&self, has_failed: bool) -> Vec<Explanation> {
        let eviction = self.eviction(Role::Driver);
        let is_final = |one: &Explanation| {
            matches!(
                one.cause,
                WhyCause::DriverDeleted | WhyCause::InitContainer | WhyCause::Probe | WhyCause::Unlabelled
            )
        };
        match self.imposed_end().filter(|one| has_failed && eviction.is_none() && is_final(one)) {
            Some(imposed) => vec![imposed],
            None => self.memory(Role::Driver).into_iter().chain(eviction).collect(),
        }
    }

    /// The explanations of an end that [`Self::drivers_end`] does not cover. `is_explained` says that other causes
    /// come before them.
    pub(super) fn endings(&self, has_failed: bool, is_explained: bool) -> Vec<Explanation> {
        let mut found =
            Vec::from_iter([self.memory(Role::Executor), self.worker_crash(), self.eviction(Role::Executor)]);
        // What the log blames comes first. Other executors may have failed and been replaced.
        match self.diagnosis.as_ref().and_then(|diagnosis| diagnosis.executors) {
            Some(Symptom::WorkerCrash) => found.swap(0, 1),
            Some(Symptom::Evicted) => found.rotate_right(1),
            _ => {}
        }
        let mut found = Vec::from_iter(found.into_iter().flatten());
        if has_failed {
            let is_explained = is_explained || !found.is_empty();
            let imposed = self.imposed_end().filter(|one| !is_explained || one.cause == WhyCause::Deadline);
            found.extend(imposed.or_else(|| self.logged_exception().filter(|_| !is_explained)));
        }
        found
    }

    fn memory(&self, role: Role) -> Option<Explanation> {
        let showing = |symptom| Some((symptom, self.clues(|clue| clue.shows(role, symptom) && !clue.is_of_sidecar)?));
        let guessed = || showing(Symptom::Signal).filter(|_| self.eviction(role).is_none());
        let (symptom, clues) =
            showing(Symptom::OutOfMemory).or_else(|| showing(Symptom::OutOfHeap)).or_else(guessed)?;
        let executors = Vec::from_iter(clues.iter().filter_map(|clue| clue.executor.as_ref()));
        let executor = executors.iter().find(|one| one.memory_limit_mib.is_some()).or(executors.first());
        let ids = BTreeSet::from_iter(executors.iter().filter_map(|one| one.id));
        let (who, verb) = (self.who(role), if role == Role::Driver { "was" } else { "were" });
        let summary = match (symptom, ids.len()) {
            _ if role == Role::Executor && self.details.job.kind != Kind::Cluster => {
                let others = if ids.len() > 1 { format!(", like {} more", ids.len() - 1) } else { String::new() };
                format!("{}{others}.", words::executor_trouble(symptom, executor.copied()))
            }
            (Symptom::OutOfHeap, _) => {
                let place = self.diagnosis.as_ref().and_then(|it| it.file.as_ref().zip(it.line));
                let place = place.map(|(file, line)| format!(", at {file}, line {line}")).unwrap_or_default();
                format!("{who} ran out of heap memory{place}.")
            }
            _ => format!("{who} {verb} killed for using more memory than the pod's limit."),
        };
        let (overhead, heap) = (self.name(Setting::Overhead(role)), self.name(Setting::Memory(role)));
        let remedy = match symptom {
            Symptom::OutOfHeap => format!("Raise {heap}."),
            _ => self
                .remedy_under_limit(role, executor.copied())
                .unwrap_or_else(|| format!("Raise {overhead}, which Python and native code use, or {heap}.")),
        };
        let logged = self.exception_lines().into_iter().filter(|line| line.contains("OutOfMemoryError"));
        Some(
            Explanation::new(WhyCause::OutOfMemory, summary)
                .shown_by(clues)
                .shown_by(logged)
                .remedy(remedy + self.way_to_retry()),
        )
    }

    fn worker_crash(&self) -> Option<Explanation> {
        let clues = self.clues(|clue| clue.shows(Role::Executor, Symptom::WorkerCrash))?;
        let has_limit = self.details.manifest().memory_limit("executor").is_some();
        let room = if has_limit { Setting::Limit } else { Setting::Overhead };
        let remedy = format!(
            "Raise {}, which Python uses. If that does not help, a native library may have crashed, which \
             spark.python.worker.faulthandler.enabled shows.",
            self.name(room(Role::Executor))
        );
        let mut log = self.last_words.iter().flatten().rev();
        let logged = log.find_map(|line| Some(format!("log: {}", &line[line.find("Python worker exited")?..])));
        let summary = format!("{}.", words::executor_trouble(Symptom::WorkerCrash, None));
        Some(Explanation::new(WhyCause::OutOfMemory, summary).shown_by(clues).shown_by(logged).remedy(remedy))
    }

    fn eviction(&self, role: Role) -> Option<Explanation> {
        let cause = self.details.job.last_outcome().and_then(|outcome| outcome.cause).filter(|_| role == Role::Driver);
        // A pod may be evicted after Spark has failed in it.
        if matches!(cause, Some(Cause::Exited | Cause::OutOfMemory)) {
            return None;
        }
        let clues = self.clues(|clue| clue.shows(role, Symptom::Evicted))?;
        let is_for_disk = |clue: &&Clue| clue.says(&["ephemeral", "EmptyDir"]);
        let pod = self.name(Setting::Pod(role));
        let remedy = match cause == Some(Cause::StorageLimit) || clues.iter().any(is_for_disk) {
            true => format!("It filled its local disk; mount a larger volume named spark-local-dir-1 under {pod}."),
            false if role == Role::Driver => format!(
                "To have such attempts retried, set the annotation firesteel.dev/disruption-retries. To make them rarer, \
                 set a priorityClassName under {pod}."
            ),
            false => format!("Spark replaces them. To make it rarer, set a priorityClassName under {pod}."),
        };
        let summary =
            format!("{} {} evicted by the cluster.", self.who(role), if role == Role::Driver { "was" } else { "were" });
        Some(Explanation::new(WhyCause::Evicted, summary).shown_by(clues).remedy(remedy))
    }

    /// An end that the operator or a person brought about.
    fn imposed_end(&self) -> Option<Explanation> {
        let outcome = self.details.job.last_outcome()?;
        let timeouts = "spec.applicationTolerations.applicationTimeoutConfig";
        let pod = self.name(Setting::Pod(Role::Driver));
        let (cause, summary, remedy) = match outcome.cause? {
            Cause::RunDeadline => (
                WhyCause::Deadline,
                "It ran past its deadline.",
                format!("Raise the annotation firesteel.dev/run-deadline.{}", self.default_of("run-deadline")),
            ),
            Cause::PodDeadline => (
                WhyCause::Deadline,
                "It ran past its pod's deadline.",
                format!("Raise activeDeadlineSeconds under {pod}."),
            ),
            Cause::StartDeadline => (
                WhyCause::Deadline,
                "The driver did not start in time.",
                format!(
                    "If it is only slow, raise the annotation firesteel.dev/start-deadline.{}",
                    self.default_of("start-deadline")
                ),
            ),
            Cause::ReadyDeadline => (
                WhyCause::Deadline,
                "The driver pod was not ready in time.",
                format!("If it is only slow, raise {timeouts}.driverReadyTimeoutMillis."),
            ),
            Cause::ExecutorsDeadline => (
                WhyCause::Deadline,
                "Too few executors started in time.",
                format!("If they are only slow, raise {timeouts}.executorStartTimeoutMillis."),
            ),
            Cause::Deleted => (
                WhyCause::DriverDeleted,
                "The driver pod was deleted while it ran.",
                format!("The API server's audit log says by whom. {}", self.details.way_to_rerun()),
            ),
            Cause::Probe => (
                WhyCause::Probe,
                "The kubelet stopped Spark for failing a probe.",
                format!("Loosen or remove the livenessProbe and startupProbe under {pod}."),
            ),
            Cause::Unlabelled => (
                WhyCause::Unlabelled,
                "The driver could not keep its labels, so the operator stopped it.",
                "Exempt Spark's pods from the admission webhook or policy that changes their labels.".to_owned(),
            ),
            Cause::OverMaximum => (
                WhyCause::OverMaximum,
                "It asks for more than its namespace's profile allows.",
                "Lower the field in the evidence, or ask the administrator to raise the maximum. \
                 It is not tried again by itself."
                    .to_owned(),
            ),
            cause if cause == Cause::InvalidSpec || outcome.symptom == Some(Symptom::Invalid) => (
                WhyCause::InvalidSpec,
                "Its spec is invalid.",
                format!("Fix the field in the evidence. To see every problem, run {}.", self.validation()),
            ),
            Cause::InitContainer => (
                WhyCause::InitContainer,
                "An init container of the driver failed.",
                format!(
                    "Read its log with {}.",
                    self.details.command(&format!("logs -c {}", self.failed_init_container()))
                ),
            ),
            _ => return None,
        };
        Some(Explanation::new(cause, summary).shown_by(self.status_line()).remedy(remedy))
    }

    /// A sentence on the profile's default for an annotation, which the job's manifest does not show.
    fn default_of(&self, annotation: &str) -> String {
        let profile = self.details.job.profile();
        let default = profile.and_then(|it| Some((&it.name, it.annotations.get(annotation)?)));
        default.map(|(name, value)| format!(" Its default is {value}, from the profile {name}.")).unwrap_or_default()
    }

    fn failed_init_container(&self) -> &str {
        let mut containers = self.details.lead().into_iter().flat_map(|driver| &driver.status.init_container_statuses);
        let failed = containers.find(|init| init.state.terminated.as_ref().is_some_and(|exit| exit.exit_code != 0));
        failed.map_or("CONTAINER", |init| &init.name)
    }

    pub(super) fn unexplained_failure(&self) -> Explanation {
        let (details, log) = (self.details, self.last_words.as_deref().unwrap_or_default());
        let is_gone = details.pods.is_some() && details.lead().is_none() && log.is_empty() && !details.is_log_unknown();
        let mut last = Vec::from_iter(log.iter().rev().filter(|line| !is_routine(line)).take(LAST_LINES));
        last.reverse();
        let of_pods = self.clues.iter().filter(|clue| clue.origin == Origin::Pod).take(1).map(Clue::to_string);
        let (summary, remedy) = match is_gone {
            true => (
                "It failed, and the cause is not known: its pod is gone, and the log with it.",
                details.way_to_keep_logs(),
            ),
            false => (
                "It failed, and the cause is not known.",
                format!(
                    "{} shows the whole log, and {} the events.",
                    details.command("logs"),
                    details.command("status")
                ),
            ),
        };
        Explanation::new(WhyCause::Unknown, summary)
            .shown_by(self.status_line().into_iter().chain(of_pods))
            .shown_by(last.into_iter().map(|line| format!("log: {line}")))
            .remedy(remedy)
    }
}

/// Spark's last lines are of its own shutdown, at this level, however the job ended.
fn is_routine(line: &str) -> bool {
    line.trim().is_empty() || line.contains(" INFO ") || line.contains(r#""level":"INFO""#)
}
