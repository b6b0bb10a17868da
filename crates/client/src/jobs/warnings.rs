//! The Warnings that say why a pod is missing or does not start.
//!
//! A list of events is costly for the API server, so a namespace's are read only while one of its jobs needs them.

use std::collections::HashMap;
use std::time::Duration;

use firesteel_insight::Obstacles;
use firesteel_objects::Event;
use firesteel_objects::resource::EVENT;
use tokio::time::{Instant, timeout};

use crate::client::Client;
use crate::path::Path;

pub(super) const INTERVAL: Duration = Duration::from_secs(15);
const PATIENCE: Duration = Duration::from_secs(5);

/// A namespace, and what its Warnings say if they could be read.
pub(super) type Answer = (String, Option<Obstacles>);

/// For each namespace, when its Warnings were last asked for, and what they said.
#[derive(Default)]
pub(super) struct Warnings(HashMap<String, (Instant, Obstacles)>);

impl Warnings {
    pub fn of(&self, namespace: &str) -> Option<&Obstacles> {
        self.0.get(namespace).map(|(_, obstacles)| obstacles)
    }

    /// Returns `None` if they were asked for lately.
    pub fn read(&mut self, client: &Client, namespace: &str) -> Option<impl Future<Output = Answer> + use<>> {
        if self.0.get(namespace).is_some_and(|(asked, _)| asked.elapsed() < INTERVAL) {
            return None;
        }
        self.0.retain(|_, (asked, _)| asked.elapsed() < 4 * INTERVAL);
        self.0.entry(namespace.to_owned()).or_insert_with(|| (Instant::now(), Obstacles::default())).0 = Instant::now();
        let (client, namespace) = (client.clone(), namespace.to_owned());
        Some(async move {
            let path = Path::collection(EVENT, Some(&namespace)).with("fieldSelector", "type=Warning");
            let telling = |event: Event| Obstacles::are_shown_by(&event).then(|| Box::new(event));
            let listed = timeout(PATIENCE, client.list_all(&path, telling)).await.ok().and_then(Result::ok);
            (namespace, listed.map(|(_, events)| Obstacles::of(events.iter().filter_map(Option::as_deref))))
        })
    }

    pub fn take(&mut self, (namespace, answer): Answer) {
        if let Some(((_, known), obstacles)) = self.0.get_mut(&namespace).zip(answer) {
            *known = obstacles;
        }
    }
}
