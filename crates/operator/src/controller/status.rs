//! Stores a job's record, and announces what is new in it.

use firesteel_api::launch::job_label_value;
use firesteel_api::{Announcement, Application, RawObject};
use firesteel_lifecycle::{Logbook, Note, Notice, Record};
use serde_json::{Value, json};

use super::Controller;
use super::cached::CachedJob;
use super::effects::{Answer, stale_or};
use super::reconcile::Sitting;
use crate::cache::Key;
use crate::cluster::{ApiError, Class};

impl Controller {
    pub(super) async fn store(
        &self,
        sitting: &mut Sitting,
        application: &Application,
        record: &Record,
        notice: Option<Notice>,
    ) -> Answer {
        let (mut written, mut tried) = (Err(ApiError::new(Class::Refused, "this kind has no status")), None);
        for status in self.api.statuses(application, record) {
            if tried.as_ref() != Some(&status) {
                written = self.write_status(application, tried.insert(status)).await;
            }
            if !written.as_ref().is_err_and(|error| error.class == Class::Refused) {
                break;
            }
        }
        let object = match written {
            Ok(object) => object,
            Err(error) => return stale_or(error, "write the status"),
        };
        self.announce(application, record);
        self.give_notice(application, notice, record.note.as_ref());
        Ok(self.learn_job(sitting, object))
    }

    pub(super) async fn store_logbook(
        &self,
        sitting: &mut Sitting,
        schedule: &Application,
        logbook: &Logbook,
        notice: Option<Notice>,
    ) -> Answer {
        match self.write_status(schedule, &self.api.logbook_status(logbook)).await {
            Ok(object) => {
                self.give_notice(schedule, notice, logbook.note.as_ref());
                Ok(self.learn_job(sitting, object))
            }
            Err(error) => stale_or(error, "write the status"),
        }
    }

    fn give_notice(&self, application: &Application, notice: Option<Notice>, note: Option<&Note>) {
        match notice.zip(note.map(|note| note.text.as_str())) {
            Some((Notice::Normal(reason), note)) => self.events.publish(self.api, application, reason, false, note),
            Some((Notice::Warning(reason), note)) => self.events.publish(self.api, application, reason, true, note),
            None => {}
        }
    }

    async fn write_status(&self, application: &Application, status: &Value) -> Result<RawObject, ApiError> {
        let (resource, job) = (self.api.resource(), &application.job);
        let object = json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {"name": application.name, "uid": job.uid, "resourceVersion": job.version.to_string()},
            "status": status,
        });
        self.cluster.replace(&self.job_path(application).join("status"), &object).await
    }

    /// Logs, publishes and counts what `record` adds to what the application had.
    pub(super) fn announce(&self, application: &Application, record: &Record) {
        let (namespace, name) = (&application.namespace, &application.name);
        let job = Key::new(namespace, &job_label_value(name));
        let created = self.world().jobs.of_job(&job).next().map_or(application.job.created, CachedJob::created);
        self.shared.metrics.count(self.api, application, record, created);
        for Announcement { reason, is_warning, is_routine, message } in self.api.announcements(application, record) {
            if !is_routine {
                tracing::info!(namespace, name, attempt = record.attempt.id, state = reason, "{message}");
            }
            self.events.publish(self.api, application, reason, is_warning, &message);
        }
    }
}
