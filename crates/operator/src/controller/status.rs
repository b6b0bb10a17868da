//! Stores a job's record, and announces what is new in it.

use firesteel_api::job_label_value;
use firesteel_api::{Form, JobEvent, JobObject};
use firesteel_client::{ApiError, Class};
use firesteel_lifecycle::{Failure, Job, Note, Notice, Record, ScheduleStatus};
use firesteel_objects::RawObject;
use serde_json::{Value, json};

use super::Controller;
use super::answer::{Answer, stale_or};
use super::cached::CachedJob;
use super::context::PassContext;
use crate::cache::Key;

impl Controller {
    pub(super) async fn store(
        &self,
        context: &mut PassContext,
        object: &JobObject,
        record: &Record,
        notice: Option<Notice>,
    ) -> Answer<Option<Job>> {
        let (mut written, mut tried) = (Err(ApiError::new(Class::Refused, "this kind has no status")), None);
        for status in self.api.status_format().into_iter().flat_map(|format| format.statuses(object, record)) {
            if tried.as_ref() != Some(&status) {
                written = self.write_status(object, tried.insert(status)).await;
            }
            if !written.as_ref().is_err_and(|error| error.class == Class::Refused) {
                break;
            }
        }
        let written = match written {
            Ok(written) => written,
            Err(error) => return Err(stale_or(error, "write the status")),
        };
        self.announce(object, record);
        self.give_notice(object, notice, record.note.as_ref());
        Ok(self.learn_job(context, written))
    }

    pub(super) async fn store_schedule(
        &self,
        context: &mut PassContext,
        schedule: &JobObject,
        status: &ScheduleStatus,
        notice: Option<Notice>,
    ) -> Answer<Option<Job>> {
        let Form::Schedule(api) = self.api.form else { return Err(Failure::Stale.into()) };
        match self.write_status(schedule, &api.status(status)).await {
            Ok(object) => {
                self.give_notice(schedule, notice, status.note.as_ref());
                Ok(self.learn_job(context, object))
            }
            Err(error) => Err(stale_or(error, "write the status")),
        }
    }

    fn give_notice(&self, object: &JobObject, notice: Option<Notice>, note: Option<&Note>) {
        match notice.zip(note.map(|note| note.text.as_str())) {
            Some((Notice::Normal(reason), note)) => self.publish(object, reason, false, note),
            Some((Notice::Warning(reason), note)) => self.publish(object, reason, true, note),
            None => {}
        }
    }

    async fn write_status(&self, object: &JobObject, status: &Value) -> Result<RawObject, ApiError> {
        let (resource, job) = (self.api.resource, &object.job);
        let body = json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {"name": object.name(), "uid": job.meta().uid, "resourceVersion": job.meta().version.to_string()},
            "status": status,
        });
        self.client.replace(&self.job_path(object).join("status"), &body).await
    }

    /// Logs, publishes and counts what is new in `record`, compared with the record that `object` has.
    pub(super) fn announce(&self, object: &JobObject, record: &Record) {
        let (namespace, name) = (object.namespace(), object.name());
        let job = Key::new(namespace, &job_label_value(name));
        let created = self.state().jobs.of_job(&job).next().map_or(object.job.meta().created, CachedJob::created);
        self.shared.metrics.count(self.api, object, record, created);
        for JobEvent { reason, is_warning, is_routine, is_amendment, message } in
            self.api.status_format().into_iter().flat_map(|format| format.events(object.job.record(), record))
        {
            if !is_routine {
                tracing::info!(
                    namespace,
                    name,
                    attempt = record.attempt.id.saturating_add(1),
                    state = reason,
                    "{message}"
                );
            }
            if is_amendment {
                self.events.amend(self.api, object, reason, &message);
            } else {
                self.publish(object, reason, is_warning, &message);
            }
        }
    }
}
