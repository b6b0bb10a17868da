//! Watches the Warnings about pods, for the archive. It runs only if there is one.

use std::sync::Arc;
use std::time::Duration;

use firesteel_client::{ApiError, Backoff, Class, Client, Path, Watch, WatchEvent};
use firesteel_objects::Event;
use firesteel_objects::resource::EVENT;

use super::Controller;
use crate::cache::{Key, Scope};

/// The API server has no cache of Events, so each new watch makes it go through etcd's recent history.
const WATCH_TIMEOUT: Duration = Duration::from_secs(240);

pub async fn watch(client: Client, mut controllers: Vec<Arc<Controller>>, scope: Scope) {
    controllers.retain(|controller| controller.settings().archives(controller.api));
    let (mut backoff, mut has_warned) = (Backoff::default(), false);
    while !controllers.is_empty() {
        let Err(error) = follow(&client, &controllers, &scope, &mut backoff).await;
        if error.class != Class::Expired {
            for controller in &controllers {
                let attempts = &mut controller.state().attempts;
                attempts.note_gap(&scope, |tally| tally.lacks_warnings = true);
                attempts.misses_warnings = error.class == Class::Persistent;
            }
        }
        if error.class == Class::Persistent && !std::mem::replace(&mut has_warned, true) {
            tracing::warn!(%error, "records lack pods' Warnings and evicted pods' logs; grant watch on events");
        }
        tokio::time::sleep(backoff.next(Duration::from_millis(100), Duration::from_secs(20))).await;
    }
}

/// Starts from the present, since a list would read every Event from etcd.
async fn follow(
    client: &Client,
    controllers: &[Arc<Controller>],
    scope: &Scope,
    backoff: &mut Backoff,
) -> Result<std::convert::Infallible, ApiError> {
    let all = Path::collection(EVENT, scope.as_deref());
    let version = client.current_version(&all).await?;
    let path = all.with("fieldSelector", "involvedObject.kind=Pod,type=Warning");
    let mut watch = Watch::new(client.clone(), path, WATCH_TIMEOUT, |event: Event| event).starting_after(version);
    loop {
        let event = match watch.next().await {
            WatchEvent::Interrupted(error) => return Err(error),
            WatchEvent::Changed(event) => Some(event),
            _ => None,
        };
        backoff.reset();
        for controller in controllers {
            let state = &mut *controller.state();
            state.attempts.misses_warnings = false;
            let about = |event: &Event| Key::new(&event.involved_object.namespace, &event.involved_object.name);
            if let Some((event, pod)) = event.as_ref().and_then(|event| Some((event, state.pods.get(&about(event))?))) {
                state.attempts.note_event(pod, event);
            }
        }
    }
}
