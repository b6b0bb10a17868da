//! Why drivers that have a node do not start, which only their events tell.
//!
//! The API server has no cache of Events, so any list of them reads all of a namespace's from etcd. One
//! list therefore answers for every driver there, and for a while.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use firesteel_lifecycle::{Driver, MESSAGE_LIMIT, Outcome, one_line};
use firesteel_spark::redact::Redactor;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::Controller;
use super::effects::Answer;
use crate::cache::Key;
use crate::cluster::{ApiError, EVENT, Path};

const LIST_INTERVAL: Duration = Duration::from_secs(15);
const INTERVAL_AFTER_FAILURE: Duration = Duration::from_secs(3);

/// By the driver's UID.
type Reading = Arc<OnceCell<Result<HashMap<String, String>, ApiError>>>;

/// The latest reading of each namespace, and when it began.
#[derive(Default)]
pub struct Complaints(HashMap<Arc<str>, (Instant, Reading)>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    involved_object: Involved,
    reason: String,
    message: String,
    last_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Involved {
    uid: String,
}

impl Complaints {
    fn reading_of(&mut self, namespace: &Arc<str>) -> Reading {
        self.0.retain(|_, (began, reading)| {
            let interval =
                if reading.get().is_some_and(Result::is_err) { INTERVAL_AFTER_FAILURE } else { LIST_INTERVAL };
            began.elapsed() < interval || Arc::strong_count(reading) > 1
        });
        self.0.entry(namespace.clone()).or_insert_with(|| (Instant::now(), Reading::default())).1.clone()
    }
}

impl Controller {
    pub(super) async fn look_up_complaint(&self, job: &Key, driver: &Driver) -> Answer {
        let reading = self.world().complaints.reading_of(&job.namespace);
        match reading.get_or_init(|| self.read_complaints(&job.namespace)).await {
            Ok(by_driver) => Ok(Outcome::Complaint(by_driver.get(&driver.uid).cloned())),
            Err(error) => Err(error.clone().during("read the driver's events")),
        }
    }

    async fn read_complaints(&self, namespace: &Arc<str>) -> Result<HashMap<String, String>, ApiError> {
        let waiting = self.world().mounting_drivers(namespace);
        // These pods have a node by now, so the scheduler's complaints are history.
        let selector = "involvedObject.kind=Pod,type=Warning,reason!=FailedScheduling";
        let path = Path::collection(EVENT, Some(namespace)).with("fieldSelector", selector);
        let latest = Mutex::new(HashMap::<String, Event>::new());
        let keep = |event: Event| {
            let (mut latest, uid) = (latest.lock().unwrap_or_else(PoisonError::into_inner), &event.involved_object.uid);
            if waiting.contains(uid) && latest.get(uid).is_none_or(|kept| kept.last_timestamp <= event.last_timestamp) {
                let message = one_line(&format!("{}: {}", event.reason, event.message), 4 * MESSAGE_LIMIT);
                latest.insert(uid.clone(), Event { message, reason: String::new(), ..event });
            }
        };
        self.cluster.list_all(&path, keep).await?;
        let latest = latest.into_inner().unwrap_or_else(PoisonError::into_inner);
        let clean = |message: &str| one_line(&Redactor::default().clean(message), MESSAGE_LIMIT);
        Ok(latest.into_iter().map(|(uid, event)| (uid, clean(&event.message))).collect())
    }
}
