//! Turns a job's spec into its objects, on a worker's thread.

use std::sync::Arc;

use firesteel_api::kueue::{Admission, Grant};
use firesteel_api::profile::Profile;
use firesteel_api::{Context, JobObject};
use firesteel_client::{ApiError, Class, Path};
use firesteel_lifecycle::Refusal;
use firesteel_objects::{Finding, Findings, RawObject};
use firesteel_spark::redact::Redactor;
use serde_json::Value;

use super::Controller;

impl Controller {
    /// The whole job. A large one is read from the API server, since the cache holds only part of it.
    pub(super) async fn with_spec(&self, cached: Arc<JobObject>) -> Result<Arc<JobObject>, ApiError> {
        if !cached.is_abridged {
            return Ok(cached);
        }
        let action = format!("read the {}", self.api.resource.kind);
        // The operator's role lets it list jobs, but not get them.
        let path = Path::collection(self.api.resource, Some(cached.namespace())).named(cached.name());
        let listed = self.client.list_all(&path, |object: RawObject| object).await;
        match listed.map_err(|error| error.during(&action))?.1.pop() {
            Some(object) if object.metadata.version() == cached.job.meta().version => {
                let (api, shared) = (self.api, self.shared.clone());
                let read = move || Arc::new(api.read(object, &shared.settings.launch));
                Ok(self.shared.workers.run(&cached.namespace().into(), read).await)
            }
            // The next pass decides anew, from the version that there is now.
            newer => {
                newer.map(|object| self.observe_job(object)).map(|observation| self.state().jobs.learn(observation));
                Err(ApiError::new(Class::Transient, "it has just changed").during(&action))
            }
        }
    }

    /// Runs `build` on the thread of the job's namespace. Returns what it built, and its warnings.
    pub(super) async fn prepare<T: Send + 'static>(
        &self,
        object: &Arc<JobObject>,
        grant: Option<Grant>,
        build: impl FnOnce(Context, &mut Findings) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<(T, Findings), Refusal> {
        self.prepare_under(None, object, grant, build).await
    }

    /// Like [`Self::prepare`], for whatever has pods.
    pub(super) async fn prepare_under<T: Send + 'static>(
        &self,
        profile: Option<Profile>,
        object: &Arc<JobObject>,
        grant: Option<Grant>,
        build: impl FnOnce(Context, &mut Findings) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<(T, Findings), Refusal> {
        let (api, shared, job) = (self.api, self.shared.clone(), object.clone());
        let prepare = move || {
            let admission = grant.as_ref().map_or(Admission::NotNeeded, Admission::Granted);
            let mut findings = Findings::default();
            let of_profile = profile.map(|profile| shared.settings.launch.under(profile));
            let settings = of_profile.as_ref().unwrap_or(&shared.settings.launch);
            let context = Context { api, object: &job, admission, settings };
            Ok((build(context, &mut findings)?, findings))
        };
        self.shared.workers.run(&object.namespace().into(), prepare).await
    }

    /// Publishes the warnings that preparing a job has found.
    pub(super) fn warn_of_spec(&self, object: &JobObject, findings: &Findings) {
        let warnings = Vec::from_iter(findings.warnings().map(Finding::to_string));
        if !warnings.is_empty() {
            self.publish(object, "SpecWarning", true, &warnings.join("; "));
        }
    }

    /// Removes secrets from an error message of the API server, which may quote the job's objects.
    pub(super) async fn redact(&self, object: &Arc<JobObject>, driver: Option<Value>, message: String) -> String {
        let (job, shared) = (object.clone(), self.shared.clone());
        let clean = move || {
            let (given, spec) = (shared.settings.given_conf(job.namespace()), job.parsed_spec());
            let own = Redactor::of_launch(&spec, driver.as_ref());
            given.iter().fold(own, |all, conf| all.and_defaults(conf, &spec)).clean(&message)
        };
        self.shared.workers.run(&object.namespace().into(), clean).await
    }
}
