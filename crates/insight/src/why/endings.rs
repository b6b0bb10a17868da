//! Explains what ended a driver or its executors.

use firesteel_lifecycle::{Cause, Symptom};

use super::clues::{Clue, Origin, Role, SUSPECTED_OOM, stored_driver_status};
use super::settings::Setting;
use super::{Diagnosis, Explanation, WhyCause};
use crate::{Kind, exception};

const LAST_LINES: usize = 3;

impl Diagnosis<'_> {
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

    /// The explanations of an end that [`Self::drivers_end`] does not cover.
    pub(super) fn endings(&self, has_failed: bool) -> Vec<Explanation> {
        let mut found = Vec::from_iter(self.memory(Role::Executor).into_iter().chain(self.eviction(Role::Executor)));
        if has_failed {
            let has_ended = !self.drivers_end(has_failed).is_empty();
            let is_explained = has_ended || !found.is_empty() || !self.obstacles().is_empty();
            let imposed = self.imposed_end().filter(|one| !is_explained || one.cause == WhyCause::Deadline);
            // Spark throws exceptions while it is being stopped, and those did not cause the stop.
            let was_stopped = has_ended || imposed.is_some() || found.iter().any(|one| one.cause == WhyCause::Evicted);
            let exception =
                self.exception().filter(|_| !was_stopped).filter(|one| !is_explained || one.cause != WhyCause::Unknown);
            found.extend(imposed.into_iter().chain(exception));
        }
        found
    }

    fn memory(&self, role: Role) -> Option<Explanation> {
        let showing = |symptom| self.clues(|clue| clue.shows(role, symptom) && !clue.is_of_sidecar);
        let verb = if role == Role::Driver { "was" } else { "were" };
        let certain = showing(Symptom::OutOfMemory).map(|clues| (clues, "for using more memory than the pod's limit"));
        let is_guess = |clue: &Clue| clue.role == role && clue.origin == Origin::Log && clue.says(&[SUSPECTED_OOM]);
        let guessed = self.clues(is_guess).filter(|_| self.eviction(role).is_none());
        let Some((clues, cause)) = certain.or(guessed.map(|clues| (clues, "by a signal, possibly for memory"))) else {
            return showing(Symptom::OutOfHeap).map(|clues| self.out_of_heap(role).shown_by(clues));
        };
        let (overhead, heap) = (self.name(Setting::Overhead(role)), self.name(Setting::Memory(role)));
        let explanation = Explanation::new(WhyCause::OutOfMemory, format!("{} {verb} killed {cause}.", self.who(role)));
        Some(
            explanation
                .shown_by(clues)
                .remedy(format!("Raise {overhead}, which Python and native code use, or {heap}.")),
        )
    }

    fn out_of_heap(&self, role: Role) -> Explanation {
        Explanation::new(WhyCause::OutOfMemory, format!("{} ran out of heap memory.", self.who(role)))
            .remedy(format!("Raise {}.", self.name(Setting::Memory(role))))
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
                "Raise the annotation firesteel.dev/run-deadline.".to_owned(),
            ),
            Cause::PodDeadline => (
                WhyCause::Deadline,
                "It ran past its pod's deadline.",
                format!("Raise activeDeadlineSeconds under {pod}."),
            ),
            Cause::StartDeadline => (
                WhyCause::Deadline,
                "The driver did not start in time.",
                "If it is only slow, raise the annotation firesteel.dev/start-deadline.".to_owned(),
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
                format!(
                    "The API server's audit log says by whom. To run it again, use {}.",
                    self.details.command("rerun")
                ),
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

    fn failed_init_container(&self) -> &str {
        let mut containers = self.details.lead().into_iter().flat_map(|driver| &driver.status.init_container_statuses);
        let failed = containers.find(|init| init.state.terminated.as_ref().is_some_and(|exit| exit.exit_code != 0));
        failed.map_or("CONTAINER", |init| &init.name)
    }

    /// The log, or what the kubelet kept of it under `terminationMessagePolicy`.
    fn last_words(&self) -> Option<Vec<String>> {
        self.details.log.clone().or_else(|| {
            let status = self.details.lead().map(|lead| lead.status.clone()).or(stored_driver_status(self.details))?;
            let messages = status.all_containers().filter_map(|one| Some(&*one.state.terminated.as_ref()?.message));
            Some(Vec::from_iter(messages.flat_map(str::lines).map(str::to_owned))).filter(|lines| !lines.is_empty())
        })
    }

    /// Python reports a missing script in one line, and exits 2. With another exit code, that line came from a
    /// subprocess of the job.
    fn missing_script(&self, log: &[String]) -> Option<Explanation> {
        self.details.job.last_outcome().filter(|outcome| outcome.exit_code == Some(2))?;
        let line = log.iter().find(|line| line.contains(": can't open file '") && line.contains("[Errno 2]"))?;
        let remedy = format!(
            "Check the path in {}. It must be a URL, or a file in the image or in a volume of the driver.",
            self.name(Setting::MainFile)
        );
        let explanation = Explanation::new(WhyCause::InvalidSpec, "The driver cannot find its Python script.");
        Some(explanation.shown_by([format!("log: {line}")]).remedy(remedy))
    }

    fn exception(&self) -> Option<Explanation> {
        let log = self.last_words()?;
        if let Some(missing) = self.missing_script(&log) {
            return Some(missing);
        }
        let exception::Exception { thrown, last_cause, is_of_task, is_uncaught } = exception::find(&log)?;
        let lines = [thrown].into_iter().chain((last_cause != thrown).then_some(last_cause));
        let evidence = self.status_line().into_iter().chain(lines.map(|line| format!("log: {line}")));
        let explanation = if last_cause.contains("OutOfMemoryError") {
            self.out_of_heap(if is_of_task { Role::Executor } else { Role::Driver })
        } else if is_uncaught && last_cause.starts_with("ModuleNotFoundError") {
            let (files, image) = (self.name(Setting::PythonFiles), self.name(Setting::Image));
            Explanation::new(WhyCause::Exception, format!("The driver died of an exception: {last_cause}")).remedy(
                format!(
                    "The driver and the executors both need that module. If it is your own, list it in {files}. \
                 Otherwise install it in the image, set by {image}."
                ),
            )
        } else if is_uncaught {
            Explanation::new(WhyCause::Exception, format!("The driver died of an exception: {last_cause}")).remedy(
                format!("Fix the job's code or its input. {} shows the whole trace.", self.details.command("logs")),
            )
        } else {
            let doubt = "It failed, and the cause is not known for sure. The last exception that it logged is";
            Explanation::new(WhyCause::Unknown, format!("{doubt}: {last_cause}"))
                .remedy(format!("{} shows whether the job went on after that.", self.details.command("logs")))
        };
        Some(explanation.shown_by(evidence))
    }

    pub(super) fn unexplained_failure(&self) -> Explanation {
        let log = self.last_words().unwrap_or_default();
        let is_gone = self.details.pods.is_some() && self.details.lead().is_none() && log.is_empty();
        let last = log.iter().skip(log.len().saturating_sub(LAST_LINES)).map(|line| format!("log: {line}"));
        let of_pods = self.clues.iter().filter(|clue| clue.origin == Origin::Pod).take(1).map(Clue::to_string);
        let command = |command| self.details.command(command);
        let (summary, remedy) = match self.details.job.kind {
            Kind::ApacheApplication if is_gone => (
                "It failed, and the cause is not known: the driver is gone, and its log with it.",
                format!(
                    "To keep the next one, set spec.applicationTolerations.resourceRetainPolicy to OnFailure, or watch it with {}.",
                    command("logs -f")
                ),
            ),
            _ if is_gone => (
                "It failed, and the cause is not known: its pod is gone, and the log with it.",
                format!("{} lists its events.", command("status")),
            ),
            _ => (
                "It failed, and the cause is not known.",
                format!("{} shows the whole log, and {} the events.", command("logs"), command("status")),
            ),
        };
        Explanation::new(WhyCause::Unknown, summary)
            .shown_by(self.status_line().into_iter().chain(of_pods))
            .shown_by(last)
            .remedy(remedy)
    }
}
