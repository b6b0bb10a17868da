//! Explains what holds a job up even though nothing is wrong with its pods.

use firesteel_api::annotations::SIDECAR_GRACE_PERIOD;
use firesteel_api::kueue::{QUEUE_LABEL, workload_name};
use firesteel_api::{job_label_value, suspend_annotation};
use firesteel_lifecycle::{Phase, SuspendReason, Symptom};
use firesteel_objects::Pod;
use firesteel_objects::keys::{RESTORE_LABEL, RESULT_FINALIZER};
use jiff::{SignedDuration, Timestamp};

use super::settings::Setting;
use super::{Explainer, Explanation, WhyCause};
use crate::lag::{self, Lag, OVERDUE};
use crate::{BriefPod, JobDetails, JobStatus, Kind, span};

impl Explainer<'_> {
    /// The holds that come before any other cause, and the one that comes last: the stopping of a failed attempt's
    /// driver, which follows from the failure.
    pub(super) fn holds(&self) -> (Vec<Explanation>, Option<Explanation>) {
        let mut termination = self.termination();
        let afterwards = termination.take_if(|_| self.details.phase() == Some(Phase::Stopping));
        let all = [self.unreadable(), self.no_operator(), termination, self.deletion(), self.restore()];
        (all.into_iter().chain([self.suspension(), self.queue(), self.backoff()]).flatten().collect(), afterwards)
    }

    fn ago(&self, at: Timestamp) -> SignedDuration {
        self.details.now.duration_since(at)
    }

    fn unreadable(&self) -> Option<Explanation> {
        let summary = "Its status has a state that this release does not know, so it cannot be explained.";
        let explanation =
            Explanation::new(WhyCause::Unknown, summary).remedy("Use the same release of firesteel as the operator.");
        self.details.job.meta().status_is_unreadable.then_some(explanation)
    }

    fn no_operator(&self) -> Option<Explanation> {
        let job = &self.details.job;
        let lead = self.details.lead().map(BriefPod::from);
        let (lag, since) = lag::of(job, lead.as_ref())?;
        let (ago, pod) = (span(self.ago(since)), lead.as_ref().map_or("", |lead| &lead.name));
        let evidence = match lag {
            Lag::Creation => format!("It was created {ago} ago, and has no status."),
            Lag::Edit => "Its spec was edited, and the status does not say so yet.".to_owned(),
            Lag::Stop => "It was told to stop, and the status does not say so yet.".to_owned(),
            _ if self.ago(since) <= OVERDUE => return None,
            Lag::Resumption => format!("It was resumed {ago} ago, and the status does not say so."),
            Lag::SparksEnd => format!("Spark ended in pod {pod} {ago} ago, and the status does not say so."),
            Lag::SparksStart => format!("Spark started in pod {pod} {ago} ago, and the status does not say so."),
            Lag::NextStart => format!("Its next start was due {ago} ago."),
        };
        let remedy = format!(
            "Check that the operator runs, and that its --namespaces, --namespace-selector, --selector and --api \
             include the namespace {} and the {} API.",
            job.namespace(),
            job.kind.api_name()
        );
        let summary = if self.ago(job.meta().created) > OVERDUE {
            "No operator is serving it."
        } else {
            "No operator has served it yet."
        };
        Some(Explanation::new(WhyCause::NoOperator, summary).shown_by([evidence]).remedy(remedy))
    }

    /// Explains a driver that is still terminating, even if it belongs to an earlier job of the same name.
    fn termination(&self) -> Option<Explanation> {
        let (driver, deadline) = self
            .details
            .pods()
            .find_map(|pod| Some((pod, pod.metadata.deletion_timestamp?)).filter(|_| !pod.is_worker()))?;
        let (name, late) = (driver.name(), self.ago(deadline));
        let finalizers = Vec::from_iter(driver.metadata.finalizers.iter().map(String::as_str));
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
        let remedy = match late.is_negative() {
            true => {
                "Wait until Spark has stopped, or until the kubelet kills it at the end of the grace period.".to_owned()
            }
            false => self.way_to_end(driver, &finalizers),
        };
        let explanation = Explanation::new(WhyCause::DriverTerminating, summary).remedy(remedy);
        Some(explanation.shown_by([format!("pod {name}: it is deleted, and {when}")].into_iter().chain(held)))
    }

    fn way_to_end(&self, driver: &Pod, finalizers: &[&str]) -> String {
        let (name, namespace) = (driver.name(), self.details.job.namespace());
        let hints = &self.details.hints;
        let has_stopped = driver.metadata.deletion_grace_period_seconds == Some(0);
        match finalizers.iter().find(|finalizer| **finalizer != RESULT_FINALIZER) {
            Some(other) => format!(
                "Have the owner of the finalizer {other} remove it, or take it out of the pod's metadata.finalizers."
            ),
            None if has_stopped => format!(
                "Only our finalizer holds it, for up to a minute if there is an archive. If it stays, start the \
                 operator, or run `{}`.",
                hints.line(&format!("release -n {namespace}"))
            ),
            None => format!(
                "Check its node, {}. Only if that is lost for good, run `{}`.",
                driver.spec.node_name,
                hints.kubectl(&format!("delete pod -n {namespace} {name} --force"))
            ),
        }
    }

    fn deletion(&self) -> Option<Explanation> {
        let object = &self.details.job.object;
        object.job.meta().deletion?;
        let explanation = Explanation::new(WhyCause::Deleting, "It is being deleted, and waits for its finalizers.")
            .shown_by([format!("metadata.finalizers: {}", object.finalizers.join(", "))]);
        Some(explanation.remedy(
            "Kubernetes removes foregroundDeletion once the pods are gone; any other finalizer must be removed by whoever added it.",
        ))
    }

    fn restore(&self) -> Option<Explanation> {
        let summary = "It was restored from a backup without its status, and is not run since it may have run already.";
        let explanation = Explanation::new(WhyCause::Restored, summary)
            .shown_by([format!("metadata.labels: {RESTORE_LABEL}")])
            .remedy(format!("Restore its status too, or run {}.", self.details.command("rerun")));
        self.details.job.awaits_status().then_some(explanation)
    }

    /// Explains a sidecar that outlives Spark, so that the driver pod still holds resources after the job's outcome.
    pub(super) fn lingering_sidecar(&self) -> Option<Explanation> {
        let driver = self.details.lead().filter(|_| self.details.job.kind.is_application())?;
        let has_outlived = driver.spark_state().terminated.is_some() && driver.metadata.deletion_timestamp.is_none();
        let containers = driver.spec.containers.iter().map(|container| &*container.name);
        let running = Vec::from_iter(containers.filter(|name| has_outlived && driver.state_of(name).running.is_some()));
        let names = Some(running.join(", ")).filter(|names| !names.is_empty())?;
        let summary = format!("Spark has ended, but the sidecar {names} runs on and holds the driver's resources.");
        let remedy = format!(
            "Make it exit with Spark, or set the annotation {SIDECAR_GRACE_PERIOD} to have it stopped. \
             That fails the pod, which Airflow takes for a failed task."
        );
        let evidence = [format!("pod {}: container {names} is running", driver.name())];
        Some(Explanation::new(WhyCause::SidecarRunning, summary).shown_by(evidence).remedy(remedy))
    }

    fn suspension(&self) -> Option<Explanation> {
        let job = &self.details.job;
        let (resume, by_annotation) = (self.details.command("resume"), job.meta().suspends_by_annotation);
        let remedy = match job
            .labels
            .get(QUEUE_LABEL)
            .filter(|_| matches!(job.kind, Kind::KubeflowApplication | Kind::Schedule))
        {
            Some(queue) => {
                format!("If Kueue's own integration set it, it waits in the queue {queue}. Otherwise run {resume}.")
            }
            None if by_annotation => format!("Run {resume}, which removes the annotation."),
            None => format!("Run {resume}, which sets spec.suspend to false."),
        };
        let evidence = match by_annotation {
            true => format!("metadata.annotations: {}", suspend_annotation::KEY),
            false => "spec.suspend: true".to_owned(),
        };
        let explanation = Explanation::new(WhyCause::Suspended, "It is suspended.").shown_by([evidence]);
        (self.status == JobStatus::Suspended).then(|| explanation.remedy(remedy))
    }

    fn queue(&self) -> Option<Explanation> {
        let job = &self.details.job;
        let record = job.record().filter(|_| self.status == JobStatus::Queued)?;
        let queue = job.labels.get(QUEUE_LABEL).map_or("", String::as_str);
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
            let remedy = self.way_to_activate();
            (WhyCause::Queued, "Its Workload is deactivated, so Kueue will not admit it.".to_owned(), remedy)
        } else if stored.is_some() || is_preempted || symptoms.contains(&Some(Symptom::Evicted)) {
            let what = if is_preempted { "preempted it" } else { "took its quota back" };
            (
                WhyCause::Preempted,
                format!("Kueue {what}, and it waits again in the queue {queue}. No restart is spent."),
                more_quota,
            )
        } else {
            (WhyCause::Queued, format!("It waits for quota in Kueue's queue {queue}."), more_quota)
        };
        Some(Explanation::new(cause, summary).shown_by(evidence).remedy(remedy))
    }

    fn way_to_activate(&self) -> String {
        let JobDetails { job, hints, .. } = self.details;
        let workload = workload_name(job.kind.api().resource, &job_label_value(job.name()));
        let patch = r#"--type merge -p '{"spec":{"active":true}}'"#;
        let command =
            hints.kubectl(&format!("patch workloads.kueue.x-k8s.io {workload} -n {} {patch}", job.namespace()));
        format!("To set spec.active of its Workload to true, run `{command}`.")
    }

    fn backoff(&self) -> Option<Explanation> {
        let job = &self.details.job;
        let due = job.restart_due().filter(|due| *due > self.details.now && self.status == JobStatus::Retrying)?;
        let summary = format!("It is backing off, and the next attempt starts in {}.", span(-self.ago(due)));
        let remedy = format!("To wait less, lower {}.", Setting::Backoff.name(job.kind));
        let evidence = self.status_line().into_iter().chain([format!("the next attempt is due at {due:.0}")]);
        Some(Explanation::new(WhyCause::BackOff, summary).shown_by(evidence).remedy(remedy))
    }
}
