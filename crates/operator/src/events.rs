//! Writes Kubernetes Events in the background. They yield to passes, and are dropped rather than waited for.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use firesteel_api::{JobApi, JobObject};
use firesteel_client::{ApiError, Class, Client, Clock, Patch, Path};
use firesteel_lifecycle::MESSAGE_LIMIT;
use firesteel_objects::resource::EVENT;
use firesteel_objects::text::one_line;
use firesteel_objects::{Resource, names};
use jiff::{SignedDuration, Timestamp};
use prometheus::IntCounter;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

const WRITERS: usize = 4;
const QUEUE_LENGTH: usize = 4096;
/// The last slots of each queue are reserved for Warnings.
const RESERVED: usize = QUEUE_LENGTH / 4;
/// Writing resumes once no job has had to wait for its turn for this long.
const LULL: Duration = Duration::from_millis(250);
const LONGEST_DELAY: SignedDuration = SignedDuration::from_secs(60);

/// Says whether Events with a reason are written. The answer may change while the operator runs.
pub type WantsEvent = Arc<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct Events {
    is_wanted: WantsEvent,
    queues: Vec<mpsc::Sender<Event>>,
    clock: Clock,
    dropped: IntCounter,
    busy_until: Arc<Mutex<Instant>>,
}

/// What an event is about.
pub struct Subject<'a> {
    pub resource: Resource,
    pub namespace: &'a str,
    pub name: &'a str,
    pub uid: &'a str,
}

struct Event {
    api: &'static JobApi,
    resource: Resource,
    namespace: String,
    name: String,
    uid: String,
    reason: &'static str,
    is_warning: bool,
    /// The event is no repeat, so its count stays.
    is_amendment: bool,
    message: String,
    at: Timestamp,
}

/// Starts the writers. They end once every [`Events`] is dropped and the queues are empty.
pub fn start(client: &Client, is_wanted: WantsEvent, dropped: IntCounter) -> (Events, JoinSet<()>) {
    let (mut queues, mut writers) = (Vec::new(), JoinSet::new());
    let busy_until = Arc::new(Mutex::new(Instant::now()));
    for _ in 0..WRITERS {
        let (queue, mut queued) = mpsc::channel::<Event>(QUEUE_LENGTH);
        let (client, dropped, busy_until) = (client.clone(), dropped.clone(), busy_until.clone());
        queues.push(queue);
        writers.spawn(async move {
            while let Some(event) = queued.recv().await {
                let is_busy = || *busy_until.lock().unwrap_or_else(PoisonError::into_inner) > Instant::now();
                let may_wait = || client.clock().now().duration_since(event.at) < LONGEST_DELAY;
                while is_busy() && may_wait() && queued.len() < QUEUE_LENGTH / 2 {
                    tokio::time::sleep(LULL).await;
                }
                if let Err(error) = event.write(&client).await {
                    dropped.inc();
                    tracing::debug!(namespace = event.namespace, name = event.name, %error, "an event was not written");
                    tokio::time::sleep(error.retry_after.unwrap_or_default()).await;
                }
            }
        });
    }
    (Events { is_wanted, queues, clock: client.clock().clone(), dropped, busy_until }, writers)
}

impl Events {
    /// Holds back the writers for [`LULL`]. A controller calls this whenever a pass ends while other jobs wait.
    pub fn give_way(&self) {
        *self.busy_until.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now() + LULL;
    }

    pub fn publish(
        &self,
        api: &'static JobApi,
        about: &JobObject,
        reason: &'static str,
        is_warning: bool,
        message: &str,
    ) {
        self.publish_about(api, Subject::of_job(api, about), reason, is_warning, message);
    }

    pub fn publish_about(
        &self,
        api: &'static JobApi,
        about: Subject,
        reason: &'static str,
        is_warning: bool,
        message: &str,
    ) {
        self.queue(Event { is_warning, ..self.warning(api, about, reason, message) });
    }

    /// Gives a Warning that has been published a fuller message.
    pub fn amend(&self, api: &'static JobApi, about: &JobObject, reason: &'static str, message: &str) {
        self.queue(Event { is_amendment: true, ..self.warning(api, Subject::of_job(api, about), reason, message) });
    }

    fn warning(&self, api: &'static JobApi, about: Subject, reason: &'static str, message: &str) -> Event {
        Event {
            api,
            resource: about.resource,
            namespace: about.namespace.to_owned(),
            name: about.name.to_owned(),
            uid: about.uid.to_owned(),
            reason,
            is_warning: true,
            is_amendment: false,
            message: one_line(message, MESSAGE_LIMIT),
            at: self.clock.now(),
        }
    }

    fn queue(&self, event: Event) {
        if !(self.is_wanted)(event.reason) {
            return;
        }
        // One job's events share a writer, which keeps them in order.
        let mut hasher = DefaultHasher::new();
        event.uid.hash(&mut hasher);
        let queue = &self.queues[hasher.finish() as usize % WRITERS];
        match queue.try_reserve().ok().filter(|_| event.is_warning || queue.capacity() >= RESERVED) {
            Some(slot) => slot.send(event),
            None => {
                self.dropped.inc();
                tracing::debug!(
                    namespace = event.namespace,
                    name = event.name,
                    reason = event.reason,
                    "the event queue is full"
                );
            }
        }
    }
}

impl<'a> Subject<'a> {
    fn of_job(api: &JobApi, job: &'a JobObject) -> Self {
        Self { resource: api.resource, namespace: job.namespace(), name: job.name(), uid: job.uid() }
    }
}

impl Event {
    /// There is one Event for each object and reason, and a repeat raises its count.
    async fn write(&self, client: &Client) -> Result<(), ApiError> {
        let digest = names::hex_digest(format!("{}/{}", self.uid, self.reason).as_bytes());
        let name = names::subdomain(&format!("{}.{}", self.name, &digest[..16]));
        let (time, resource) = (format!("{:.0}", self.at), self.resource);
        let event = json!({
            "metadata": {"name": name},
            "involvedObject": {
                "apiVersion": resource.api_version,
                "kind": resource.kind,
                "namespace": self.namespace,
                "name": self.name,
                "uid": self.uid,
            },
            "type": if self.is_warning { "Warning" } else { "Normal" },
            "reason": self.reason,
            "message": self.message,
            "source": {"component": self.api.event_source},
            "firstTimestamp": time,
            "lastTimestamp": time,
            "count": 1,
        });
        let collection = Path::collection(EVENT, Some(&self.namespace));
        match client.create::<IgnoredAny>(&collection, &event).await {
            Err(error) if error.class == Class::AlreadyExists => {}
            created => return created.map(drop),
        }
        let path = collection.join(&name);
        let count = client.get::<firesteel_objects::Event>(&path).await?.count();
        let count = count.saturating_add((!self.is_amendment).into());
        let repeat = json!({"count": count, "lastTimestamp": time, "message": self.message});
        client.patch::<IgnoredAny>(&path, Patch::Merge, &repeat).await.map(drop)
    }
}
