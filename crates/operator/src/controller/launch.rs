//! Launches a job: creates an attempt's companions and then its driver, or applies its parts.

use std::sync::Arc;

use firesteel_api::kueue::{self, QUEUE_LABEL};
use firesteel_api::launch::POD;
use firesteel_api::{Application, Launch};
use firesteel_lifecycle::pod::{COMPANIONS_ANNOTATION, INSTANCE_ANNOTATION, Pod, SUMMARY_ANNOTATION};
use firesteel_lifecycle::{Driver, Outcome, Phase, Refusal, Workload};
use firesteel_spark::Finding;
use firesteel_spark::json::{self, as_object, object_in, text};
use serde_json::Value;

use super::Controller;
use super::cached::CachedPod;
use super::effects::Answer;
use super::prepare::Standing;
use super::reconcile::Sitting;
use super::{companions, unlabelled};
use crate::cache::Cached;
use crate::cluster::{ApiError, Class, Path};

/// What it means for the job that the cluster turned one of its objects down.
pub fn refused_or(error: ApiError) -> Answer {
    match error.class {
        Class::Refused | Class::NotFound => Ok(Outcome::Refused(Refusal::Denied(error.message, error.symptom))),
        Class::NamespaceTerminating => Ok(Outcome::Refused(Refusal::NamespaceTerminating)),
        // Two writes that race, as for one quota.
        Class::Conflict => Err(ApiError { class: Class::Passing, ..error }),
        _ => Err(error),
    }
}

impl Controller {
    pub(super) async fn launch(
        &self,
        sitting: &mut Sitting,
        application: &Arc<Application>,
        attempt: i64,
        workload: Option<&Workload>,
    ) -> Answer {
        let standing = match workload {
            // Before the grant is applied, since a spec that has outgrown it may well contradict it.
            Some(workload) => {
                match self.prepare(application, attempt, Standing::Asking).await.map(|(it, _)| it.request) {
                    Ok(Some(request)) if kueue::fits(workload, &request) => {
                        Standing::Admitted(self.read_grant(workload).await?)
                    }
                    Ok(_) => return Ok(Outcome::Outgrown),
                    Err(refusal) => return Ok(Outcome::Refused(refusal)),
                }
            }
            None => Standing::NotQueued,
        };
        let (mut launch, findings) = match self.prepare(application, attempt, standing).await {
            Ok(prepared) => prepared,
            Err(refusal) => return Ok(Outcome::Refused(refusal)),
        };
        let mut driver = launch.driver.take();
        let created = match &mut driver {
            Some(pod) => self.create_objects(sitting, application, &launch, pod).await,
            None => {
                self.apply_parts(sitting, application, &launch.companions).await.map(|outcome| (outcome, Vec::new()))
            }
        };
        let (outcome, left_out) = match created {
            Ok(created) => created,
            Err(error) => {
                return refused_or(ApiError {
                    message: self.redact(application, driver, error.message).await,
                    ..error
                });
            }
        };
        let warnings = Vec::from_iter(findings.warnings().map(Finding::to_string));
        if !warnings.is_empty() {
            self.warn(sitting, "SpecWarning", &warnings.join("; "));
        }
        if !left_out.is_empty() {
            self.warn(sitting, "CompanionRefused", &self.redact(application, driver, left_out.join("; ")).await);
        }
        self.announce_admission(application, workload);
        Ok(outcome)
    }

    fn announce_admission(&self, application: &Application, workload: Option<&Workload>) {
        if application.job.record.as_ref().is_some_and(|record| record.state().phase() != Phase::Initial) {
            return;
        }
        if let Some(workload) = workload {
            let message = format!("Kueue has admitted Workload {}.", workload.name);
            self.events.publish(self.api, application, "KueueAdmitted", false, &message);
        } else if application.queueing.is_some() && !self.settings().launch.kueue {
            let message = format!("The label {QUEUE_LABEL} {}.", kueue::DISABLED);
            self.events.publish(self.api, application, "KueueDisabled", true, &message);
        }
    }

    /// Also returns why any optional companion was left out.
    async fn create_objects(
        &self,
        sitting: &mut Sitting,
        application: &Application,
        launch: &Launch,
        pod: &mut Value,
    ) -> Result<(Outcome, Vec<String>), ApiError> {
        let is_hopeless = |error: &ApiError| match error.class {
            Class::Passing => sitting.is_out_of_patience,
            class => matches!(class, Class::Refused | Class::NotFound | Class::Lasting),
        };
        let (mut created, mut left_out) = (Vec::new(), Vec::new());
        for companion in &launch.companions {
            let (resource, name) = (companion.resource, companion.name());
            let ensured = self.ensure_companion(&sitting.job, application, companion).await;
            match ensured.map_err(|error| error.during(&format!("create {} {name}", resource.kind))) {
                Ok(made) => created.push(made),
                Err(error)
                    if companion.is_optional && is_hopeless(&error)
                        || companion.gives_way && error.class == Class::AlreadyExists =>
                {
                    left_out.push(format!("{error}; the job runs without it"));
                }
                Err(error) => return Err(error),
            }
        }
        self.mark_as_ours(pod);
        let metadata = object_in(as_object(pod), "metadata");
        json::extend(
            metadata,
            "annotations",
            [(COMPANIONS_ANNOTATION, sitting.companions.insert(companions::write_list(&created)).clone())],
        );
        let summary = launch.summary.clone().map(|planned| self.api.complete_summary(planned, &created));
        json::extend(metadata, "annotations", summary.map(|summary| (SUMMARY_ANNOTATION, summary.to_string())));
        let outcome = self.create_driver(sitting, pod).await.map_err(|error| error.during("create the driver pod"))?;
        Ok((outcome, left_out))
    }

    /// For an object or a patch that brings our finalizer.
    pub(super) fn mark_as_ours(&self, object: &mut Value) {
        let mark = (INSTANCE_ANNOTATION, self.settings().selection.instance.as_str());
        json::extend(object_in(as_object(object), "metadata"), "annotations", [mark]);
    }

    async fn create_driver(&self, sitting: &Sitting, wanted: &Value) -> Answer {
        let (job, name) = (&sitting.job, text(&wanted["metadata"]["name"]));
        let pods = Path::collection(POD, Some(&job.namespace));
        let pod: Pod = match self.cluster.create(&pods, wanted).await {
            Err(error) if error.class == Class::AlreadyExists => self.read_clashing(&pods.join(name)).await?,
            Err(error) if error.class == Class::Passing => {
                // The pod may exist, and a webhook may have taken off the labels by which a list would find it.
                self.world().suspect_unlabelled(job, &Driver { name: name.to_owned(), ..Driver::default() });
                return Err(error);
            }
            created => created?,
        };
        // One with our labels, or with the job as its owner, is the lifecycle's to adopt or to wait for.
        let cached = CachedPod::sight(self.api, &pod).value;
        let is_labelled = cached.is_some_and(|cached| cached.job() == job && cached.driver().is_some());
        if is_labelled || unlabelled::job_of(self.api, &pod.metadata).as_ref() == Some(job) {
            return Ok(self.learn_pod(job, &pod));
        }
        let message = format!("an unrelated pod is named {name}; waiting for it to go, or for another driver name");
        Err(ApiError::new(Class::AlreadyExists, message))
    }
}
