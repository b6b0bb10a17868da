//! Finds why drivers that have a node do not start, which only their events tell.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_client::{ApiError, Path};
use firesteel_lifecycle::{Driver, MESSAGE_LIMIT};
use firesteel_objects::Event;
use firesteel_objects::resource::EVENT;
use firesteel_objects::text::one_line;
use firesteel_spark::redact::Redactor;
use jiff::Timestamp;

use super::Controller;
use crate::cache::Key;

impl Controller {
    pub(super) async fn look_up_pod_warning(&self, job: &Key, driver: &Driver) -> Result<Option<String>, ApiError> {
        let reading = self.state().warnings.reading_of(&job.namespace);
        match reading.get_or_init(|| self.read_pod_warnings(&job.namespace)).await {
            Ok(by_driver) => Ok(by_driver.get(&driver.uid).cloned()),
            Err(error) => Err(error.clone().during("read the driver's events")),
        }
    }

    async fn read_pod_warnings(&self, namespace: &Arc<str>) -> Result<HashMap<String, String>, ApiError> {
        let waiting = self.state().mounting_drivers(namespace);
        // These pods have a node by now, so the scheduler's warnings no longer apply.
        let selector = "involvedObject.kind=Pod,type=Warning,reason!=FailedScheduling";
        let path = Path::collection(EVENT, Some(namespace)).with("fieldSelector", selector);
        let latest = Mutex::new(HashMap::<String, (Option<Timestamp>, String)>::new());
        let keep = |event: Event| {
            let (mut latest, uid) = (latest.lock().unwrap_or_else(PoisonError::into_inner), &event.involved_object.uid);
            if waiting.contains(uid) && latest.get(uid).is_none_or(|(at, _)| *at <= event.last_seen()) {
                let message = one_line(&format!("{}: {}", event.reason, event.message), 4 * MESSAGE_LIMIT);
                latest.insert(uid.clone(), (event.last_seen(), message));
            }
        };
        self.client.list_all(&path, keep).await?;
        let latest = latest.into_inner().unwrap_or_else(PoisonError::into_inner);
        let clean = |message: &str| one_line(&Redactor::default().clean(message), MESSAGE_LIMIT);
        Ok(latest.into_iter().map(|(uid, (_, message))| (uid, clean(&message))).collect())
    }
}
