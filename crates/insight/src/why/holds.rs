//! What keeps a job from going on though nothing is wrong with its pods.

use firesteel_api::annotations::SIDECAR_GRACE_PERIOD;
use firesteel_api::kueue::QUEUE_LABEL;
use firesteel_lifecycle::pod::{RESTORE_LABEL, RESULT_FINALIZER};
use firesteel_lifecycle::{Phase, State, SuspendReason, Symptom};
use firesteel_spark::json::{items, text};
use jiff::{SignedDuration, Timestamp};

use super::settings::Setting;
use super::{Explanation, Inquiry};
use crate::pods::time;
use crate::{PodView, Standing, span};

/// An operator reacts in well under a second; the rest allows for clocks that differ.
const OVERDUE: SignedDuration = SignedDuration::from_secs(30);

impl Inquiry<'_> {
    pub(super) fn holds(&self) -> Vec<Explanation> {
        let all = [self.unreadable(), self.no_operator(), self.termination(), self.deletion(), self.restore()];
        all.into_iter().chain([self.suspension(), self.queue(), self.backoff()]).flatten().collect()
    }

    fn ago(&self, at: Timestamp) -> SignedDuration {
        self.dossier.now.duration_since(at)
    }

    fn unreadable(&self) -> Option<Explanation> {
        let summary = "Its status has a state that this release does not know, so how it stands is not known.";
        let explanation = Explanation::new("unknown", summary).remedy("Use the release that its operator has.");
        self.dossier.subject.job().record_is_unreadable.then_some(explanation)
    }

    fn no_operator(&self) -> Option<Explanation> {
        let subject = &self.dossier.subject;
        let is_overdue = |at: &Timestamp| self.ago(*at) > OVERDUE;
        let (job, logbook) = (subject.job(), subject.job().schedule.as_ref().map(|schedule| &schedule.logbook));
        let is_untouched = subject.record().is_none() && logbook.is_none_or(|logbook| logbook.is_valid.is_none());
        let unexplained = subject.record().map_or(logbook.is_some_and(|it| it.note.is_none()), |it| it.note.is_none());
        let due = logbook.and_then(|logbook| logbook.next_run).or(job.restart_due());
        let spark = self.dossier.lead().map(|lead| (lead.name(), lead.state_of(lead.spark_container())));
        let since = |state: &str, field: &str| {
            spark.and_then(|(pod, spark)| Some((pod, time(&spark[state][field]).filter(is_overdue)?)))
        };
        let state = subject.record().map(|record| record.state());
        let evidence = match (self.dossier.phase(), since("terminated", "finishedAt"), since("running", "startedAt")) {
            _ if job.record_is_unreadable
                || job.is_sentinel
                || job.awaits_status()
                || (job.is_suspended && logbook.is_some()) =>
            {
                return None;
            }
            _ if is_untouched => format!("It was created {} ago, and has no status.", span(self.ago(job.created))),
            (phase, ..) if subject.is_superseded() && phase != Some(Phase::Suspended) => {
                "Its spec was edited, and the status does not say so yet.".to_owned()
            }
            (Some(Phase::Starting | Phase::Running), ..) if job.is_killed || job.is_suspended => {
                "It was told to stop, and the status does not say so yet.".to_owned()
            }
            (Some(Phase::Starting | Phase::Running), Some((pod, at)), _) => {
                format!("Spark ended in pod {pod} {} ago, and the status does not say so.", span(self.ago(at)))
            }
            (_, _, Some((pod, at))) if state == Some(State::DriverRequested) && unexplained => {
                format!("Spark started in pod {pod} {} ago, and the status does not say so.", span(self.ago(at)))
            }
            _ => {
                let due = due.filter(is_overdue).filter(|_| unexplained && !job.is_suspended)?;
                format!("Its next start was due {} ago.", span(self.ago(due)))
            }
        };
        let remedy = format!(
            "Check that the operator runs, and that its --namespaces, --namespace-selector, --selector and --api \
             take in the namespace {} and the {} API.",
            subject.application.namespace,
            subject.kind.api_name()
        );
        let summary = if self.ago(job.created) > OVERDUE {
            "No operator is serving it."
        } else {
            "No operator has served it yet."
        };
        Some(Explanation::new("no-operator", summary).shown_by([evidence]).remedy(remedy))
    }

    /// Also of the driver of an earlier job of the same name.
    fn termination(&self) -> Option<Explanation> {
        let (driver, deadline) =
            self.dossier.pods().find_map(|pod| Some((pod, pod.deadline()?)).filter(|_| !pod.is_worker()))?;
        let (name, late) = (driver.name(), self.ago(deadline));
        let finalizers = Vec::from_iter(items(&driver.0["metadata"]["finalizers"]).iter().map(text));
        let when = match late.is_negative() {
            true => format!("its grace period ends in {}", span(-late)),
            false => format!("its grace period ended {} ago", span(late)),
        };
        let held =
            (!finalizers.is_empty()).then(|| format!("pod {name}: it has the finalizers {}", finalizers.join(", ")));
        let summary = match late.is_negative() {
            true => format!("The driver pod {name} is being stopped, and has not terminated yet."),
            false => format!("The driver pod {name} will not terminate."),
        };
        let explanation = Explanation::new("driver-terminating", summary).remedy(self.way_to_end(driver, &finalizers));
        Some(explanation.shown_by([format!("pod {name}: it is deleted, and {when}")].into_iter().chain(held)))
    }

    fn way_to_end(&self, driver: PodView, finalizers: &[&str]) -> String {
        let (name, namespace) = (driver.name(), &self.dossier.subject.application.namespace);
        let has_stopped = driver.0["metadata"]["deletionGracePeriodSeconds"] == 0;
        match finalizers.iter().find(|finalizer| **finalizer != RESULT_FINALIZER) {
            Some(other) => format!(
                "Have the owner of the finalizer {other} remove it, or take it out of the pod's metadata.finalizers."
            ),
            None if has_stopped => "Only our finalizer holds it. Start the operator, or run `release`.".to_owned(),
            None => format!(
                "Check its node, {}. Only if that is lost for good, run `kubectl delete pod -n {namespace} {name} --force`.",
                text(&driver.0["spec"]["nodeName"])
            ),
        }
    }

    fn deletion(&self) -> Option<Explanation> {
        let application = &self.dossier.subject.application;
        application.job.deletion?;
        let explanation = Explanation::new("deleting", "It is being deleted, and waits for its finalizers.")
            .shown_by([format!("metadata.finalizers: {}", application.finalizers.join(", "))]);
        Some(explanation.remedy(
            "Kubernetes removes foregroundDeletion once the pods are gone; any other is its owner's to remove.",
        ))
    }

    fn restore(&self) -> Option<Explanation> {
        let summary = "It was restored from a backup without its status, and is not run since it may have run already.";
        let explanation = Explanation::new("restored", summary)
            .shown_by([format!("metadata.labels: {RESTORE_LABEL}")])
            .remedy("Restore its status too, or run `rerun`.");
        self.dossier.subject.job().awaits_status().then_some(explanation)
    }

    /// The job has its outcome, and its pod still holds resources.
    pub(super) fn lingering_sidecar(&self) -> Option<Explanation> {
        let driver = self.dossier.lead().filter(|_| self.dossier.subject.kind.is_application())?;
        let has_outlived =
            driver.state_of(driver.spark_container())["terminated"].is_object() && driver.deadline().is_none();
        let containers = items(&driver.0["spec"]["containers"]).iter().map(|container| text(&container["name"]));
        let running =
            Vec::from_iter(containers.filter(|name| has_outlived && driver.state_of(name)["running"].is_object()));
        let names = Some(running.join(", ")).filter(|names| !names.is_empty())?;
        let summary = format!("Spark has ended, but the sidecar {names} runs on and holds the driver's resources.");
        let remedy = format!(
            "Make it exit with Spark, or set the annotation {SIDECAR_GRACE_PERIOD} to have it stopped. \
             That fails the pod, which Airflow takes for a failed task."
        );
        let evidence = [format!("pod {}: container {names} is running", driver.name())];
        Some(Explanation::new("sidecar-running", summary).shown_by(evidence).remedy(remedy))
    }

    fn suspension(&self) -> Option<Explanation> {
        let subject = &self.dossier.subject;
        let remedy = match subject.labels.get(QUEUE_LABEL).filter(|_| subject.kind.api_name() == "kubeflow") {
            Some(queue) => {
                format!("If Kueue's own integration set it, it waits in the queue {queue}. Otherwise run `resume`.")
            }
            None => "Run `resume`, which sets spec.suspend to false.".to_owned(),
        };
        let explanation = Explanation::new("suspended", "It is suspended.").shown_by(["spec.suspend: true"]);
        (self.standing == Standing::Suspended).then(|| explanation.remedy(remedy))
    }

    fn queue(&self) -> Option<Explanation> {
        let subject = &self.dossier.subject;
        let record = subject.record().filter(|_| self.standing == Standing::Queued)?;
        let queue = subject.labels.get(QUEUE_LABEL).map_or("", String::as_str);
        let past = record.previous.iter().filter_map(|previous| previous.history.last());
        let mut entries = past.chain(record.earlier.last()).chain([&record.current]);
        let stored = entries.rfind(|entry| entry.suspend_reason == Some(SuspendReason::LostQuota));
        let lines = stored.map(|entry| &entry.message).into_iter().chain(record.note.as_ref().map(|note| &note.text));
        let evidence = lines.map(|line| format!("status: {line}"));
        let symptoms = [stored.and_then(|entry| entry.symptom), record.note.as_ref().and_then(|note| note.symptom)];
        let is_preempted = symptoms.contains(&Some(Symptom::Preempted));
        let more_quota = format!(
            "Wait, ask for less, give it a higher kueue.x-k8s.io/priority-class, or change the label {QUEUE_LABEL}."
        );
        let (cause, summary, remedy) = if record.has_come_to_rest() {
            let remedy = "Set spec.active of its Workload to true.".to_owned();
            ("queued", "Its Workload is deactivated, so Kueue will not admit it.".to_owned(), remedy)
        } else if stored.is_some() || is_preempted || symptoms.contains(&Some(Symptom::Evicted)) {
            let what = if is_preempted { "preempted it" } else { "took its quota back" };
            (
                "preempted",
                format!("Kueue {what}, and it waits again in the queue {queue}. No restart is spent."),
                more_quota,
            )
        } else {
            ("queued", format!("It waits for quota in Kueue's queue {queue}."), more_quota)
        };
        Some(Explanation::new(cause, summary).shown_by(evidence).remedy(remedy))
    }

    fn backoff(&self) -> Option<Explanation> {
        let subject = &self.dossier.subject;
        let due =
            subject.job().restart_due().filter(|due| *due > self.dossier.now && self.standing == Standing::Retrying)?;
        let summary = format!("It is backing off, and the next attempt starts in {}.", span(-self.ago(due)));
        let remedy = format!("To wait less, lower {}.", Setting::Backoff.name(subject.kind));
        let evidence = self.status_line().into_iter().chain([format!("the next attempt is due at {due:.0}")]);
        Some(Explanation::new("back-off", summary).shown_by(evidence).remedy(remedy))
    }
}
