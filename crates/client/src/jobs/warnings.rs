//! The Warnings that say why a pod is missing or does not start.
//!
//! A list of events is costly for the API server, so a namespace's are read only while one of its jobs needs them.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use firesteel_insight::Obstacles;
use firesteel_objects::Event;
use firesteel_objects::resource::EVENT;
use tokio::time::{Instant, timeout};

use crate::client::Client;
use crate::error::ApiError;
use crate::path::Path;

pub(super) const INTERVAL: Duration = Duration::from_secs(15);
const PATIENCE: Duration = Duration::from_secs(5);

/// A namespace, and what its Warnings say if they could be read.
pub(super) type Answer = (String, Option<Obstacles>);

/// For each namespace, when its Warnings were last asked for, and what they said.
#[derive(Default)]
pub(super) struct Warnings(HashMap<String, (Instant, Option<Obstacles>)>);

impl Warnings {
    pub fn of(&self, namespace: &str) -> Option<&Obstacles> {
        self.0.get(namespace)?.1.as_ref()
    }

    /// Returns `None` if they were asked for lately.
    pub fn read(&mut self, client: &Client, namespace: &str) -> Option<impl Future<Output = Answer> + use<>> {
        if self.0.get(namespace).is_some_and(|(asked, _)| asked.elapsed() < INTERVAL) {
            return None;
        }
        self.0.retain(|_, (asked, _)| asked.elapsed() < 4 * INTERVAL);
        self.0.entry(namespace.to_owned()).or_insert((Instant::now(), None)).0 = Instant::now();
        let (client, namespace) = (client.clone(), namespace.to_owned());
        Some(async move {
            let obstacles = timeout(PATIENCE, obstacles(&client, &namespace)).await.ok().and_then(Result::ok);
            (namespace, obstacles)
        })
    }

    pub fn take(&mut self, (namespace, answer): Answer) {
        if let Some((_, known)) = self.0.get_mut(&namespace).filter(|_| answer.is_some()) {
            *known = answer;
        }
    }
}

async fn obstacles(client: &Client, namespace: &str) -> Result<Obstacles, ApiError> {
    let selecting = |fields| Path::collection(EVENT, Some(namespace)).with("fieldSelector", fields);
    let telling = |event: Event| Obstacles::are_shown_by(&event).then(|| Box::new(event));
    let mut events =
        Vec::from_iter(client.list_all(&selecting("type=Warning"), telling).await?.1.into_iter().flatten());
    let uids = HashSet::<String>::from_iter(events.iter().map(|event| event.involved_object.uid.clone()));
    if events.iter().any(|event| event.involved_object.kind == "Pod") {
        let of_those = |event: Event| uids.contains(&event.involved_object.uid).then(|| Box::new(event));
        events.extend(client.list_all(&selecting("reason=Pulling"), of_those).await?.1.into_iter().flatten());
    }
    Ok(Obstacles::of(events.iter().map(AsRef::as_ref)))
}
