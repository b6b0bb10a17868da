//! Turns a job's spec into its objects, on a worker's thread.

use std::sync::Arc;

use firesteel_api::kueue::{Admission, Grant};
use firesteel_api::{Application, Launch, RawObject};
use firesteel_lifecycle::Refusal;
use firesteel_spark::Findings;
use firesteel_spark::redact::Redactor;
use serde_json::Value;

use super::Controller;
use crate::cluster::{ApiError, Class, Path};

/// An [`Admission`] that can go to another thread.
pub enum Standing {
    NotQueued,
    Asking,
    Admitted(Grant),
}

impl Controller {
    /// The job with all that the cache leaves out of a large one.
    pub(super) async fn unabridged(&self, cached: Arc<Application>) -> Result<Arc<Application>, ApiError> {
        if !cached.is_abridged {
            return Ok(cached);
        }
        let action = format!("read the {}", self.api.resource().kind);
        // The operator's role lets it list jobs, and not get them.
        let path = Path::collection(self.api.resource(), Some(&cached.namespace)).named(&cached.name);
        let listed = self.cluster.list_all(&path, |object: RawObject| object).await;
        match listed.map_err(|error| error.during(&action))?.1.pop() {
            Some(object) if object.metadata.version() == cached.job.version => {
                let (api, shared) = (self.api, self.shared.clone());
                let read = move || Arc::new(api.read(object, &shared.settings.launch));
                Ok(self.shared.workers.run(&cached.namespace.as_str().into(), read).await)
            }
            // The next pass decides anew, from the version that there is now.
            newer => {
                newer.map(|object| self.sight_job(object)).map(|sighting| self.world().jobs.learn(sighting));
                Err(ApiError::new(Class::Passing, "it has just changed").during(&action))
            }
        }
    }

    pub(super) async fn prepare(
        &self,
        application: &Arc<Application>,
        attempt: i64,
        standing: Standing,
    ) -> Result<(Launch, Findings), Refusal> {
        let (api, shared, job) = (self.api, self.shared.clone(), application.clone());
        let prepare = move || {
            let admission = match &standing {
                Standing::NotQueued => Admission::NotNeeded,
                Standing::Asking => Admission::Wanted,
                Standing::Admitted(grant) => Admission::Granted(grant),
            };
            let mut findings = Findings::default();
            Ok((api.prepare(&job, attempt, admission, &shared.settings.launch, &mut findings)?, findings))
        };
        self.shared.workers.run(&application.namespace.as_str().into(), prepare).await
    }

    /// For what the cluster says of a job's objects, which may quote them.
    pub(super) async fn redact(
        &self,
        application: &Arc<Application>,
        driver: Option<Value>,
        message: String,
    ) -> String {
        let (job, shared) = (application.clone(), self.shared.clone());
        let clean = move || {
            let defaults = &shared.settings.launch.site.defaults;
            Redactor::of_launch(&job.parsed_spec(), driver.as_ref()).and_conf(defaults).clean(&message)
        };
        self.shared.workers.run(&application.namespace.as_str().into(), clean).await
    }
}
