//! Follows the settings that Apache's properties file and its overrides may change at any time: the list of
//! namespaces, and which Events are written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use firesteel_client::{Class, Client, Path, Watch, WatchEvent};
use firesteel_objects::finding::quoted;
use firesteel_objects::resource::CONFIG_MAP;
use k8s_openapi::api::core::v1::ConfigMap;
use tokio::sync::watch::{self, Receiver, Sender};

use crate::event_filter::EventFilter;
use crate::namespaces;
use crate::properties::{EVENTS_ENABLED, EXCLUDED_REASONS, File, PREFIX, WATCHED_NAMESPACES};

const REREAD_INTERVAL: Duration = Duration::from_secs(1);
const USUAL_OVERRIDES_PATH: &str = "/opt/spark-operator/dynamic-conf/spark-operator-dynamic.properties";
const USUAL_SELECTOR: &str =
    "app.kubernetes.io/name=spark-kubernetes-operator,app.kubernetes.io/component=operator-dynamic-config-overrides";
const KEYS: [&str; 3] = [WATCHED_NAMESPACES, EVENTS_ENABLED, EXCLUDED_REASONS];

/// What the flags and the properties file say at the start.
pub struct Initial {
    pub namespaces: Vec<String>,
    /// The properties decide which namespaces are served, since no flag does.
    pub follows_namespaces: bool,
    pub events: EventFilter,
}

pub struct Live {
    /// This is `None` until the overrides have been read, so that no namespace is served by mistake.
    pub namespaces: Receiver<Option<Vec<String>>>,
    pub events: Receiver<EventFilter>,
}

/// What one file, or the ConfigMaps together, say for each of [`KEYS`].
#[derive(Clone, Default, PartialEq)]
struct Values {
    namespaces: Option<Vec<String>>,
    has_events: Option<bool>,
    excluded_reasons: Option<String>,
}

struct Sources {
    /// The namespaces that the properties file lists.
    listed: Vec<String>,
    /// This is `None` until the overrides have been read.
    overrides: Option<Values>,
}

impl Values {
    fn read<'a>(get: impl Fn(&str) -> Option<&'a str>) -> Result<Self> {
        let namespaces = get(WATCHED_NAMESPACES).map(|value| namespaces::parse(value.split(','))).transpose();
        let switch = get(EVENTS_ENABLED).map(str::trim).filter(|value| !value.is_empty());
        let has_events = switch.map(|value| value.to_lowercase().parse()).transpose();
        Ok(Self {
            namespaces: namespaces.with_context(|| format!("{PREFIX}{WATCHED_NAMESPACES}"))?,
            has_events: has_events.with_context(|| format!("{PREFIX}{EVENTS_ENABLED}"))?,
            excluded_reasons: get(EXCLUDED_REASONS).map(str::to_owned),
        })
    }
}

pub fn follow(
    initial: Initial,
    file: Option<File>,
    client: &Client,
    own_namespace: &str,
    watch_timeout: Duration,
) -> Live {
    let (list, namespaces) = watch::channel((!initial.follows_namespaces).then(|| initial.namespaces.clone()));
    let (filter, events) = watch::channel(initial.events.clone());
    let Some(file) = file else { return Live { namespaces, events } };
    let is_dynamic = file.is_true("dynamicConfig.enabled");
    let (sources, changes) =
        watch::channel(Sources { listed: initial.namespaces, overrides: (!is_dynamic).then(Values::default) });
    if is_dynamic && file.get("dynamicConfig.source").is_some_and(|source| source.eq_ignore_ascii_case("file")) {
        let (path, sources) = (file.get("dynamicConfig.filePath").unwrap_or(USUAL_OVERRIDES_PATH), sources.clone());
        tokio::spawn(reread(path.into(), move |values| sources.send_modify(|known| known.overrides = Some(values))));
    } else if is_dynamic {
        let maps = Path::collection(CONFIG_MAP, Some(own_namespace));
        let path = maps.with("labelSelector", file.get("dynamicConfig.selector").unwrap_or(USUAL_SELECTOR));
        tokio::spawn(watch_overrides(Watch::new(client.clone(), path, watch_timeout, |map| map), sources.clone()));
    }
    if initial.follows_namespaces {
        // A file that loses the key keeps the list that it had.
        tokio::spawn(reread(file.path, move |values| {
            values.namespaces.into_iter().for_each(|listed| sources.send_modify(|known| known.listed = listed));
        }));
    }
    tokio::spawn(combine(changes, initial.follows_namespaces.then_some(list), initial.events, filter));
    Live { namespaces, events }
}

async fn combine(
    mut sources: Receiver<Sources>,
    list: Option<Sender<Option<Vec<String>>>>,
    usual_filter: EventFilter,
    filter: Sender<EventFilter>,
) {
    sources.mark_changed();
    while sources.changed().await.is_ok() {
        let known = sources.borrow_and_update();
        let Some(overrides) = &known.overrides else { continue };
        let mut wanted = usual_filter.clone();
        wanted.is_enabled = overrides.has_events.unwrap_or(wanted.is_enabled);
        overrides.excluded_reasons.iter().for_each(|reasons| wanted.exclude(reasons));
        filter.send_replace(wanted);
        let listed = overrides.namespaces.as_ref().unwrap_or(&known.listed);
        if let Some(list) = list.as_ref().filter(|list| list.borrow().as_ref() != Some(listed)) {
            let shown = if listed.is_empty() { "*".to_owned() } else { listed.join(", ") };
            tracing::info!("Updating operator namespaces to [{shown}]");
            list.send_replace(Some(listed.clone()));
        }
    }
}

/// Polls a file. A change counts once two reads in a row agree, since a file may be caught half written.
async fn reread(path: PathBuf, take: impl Fn(Values)) {
    let (mut previous, mut taken) = (None, None);
    loop {
        let file = path.exists().then(|| File::read(&path)).transpose();
        let read = file.and_then(|file| Values::read(|key| file.as_ref()?.get(key)));
        let read = read.map_err(|error| format!("{error:#}"));
        if previous.as_ref() == Some(&read) && taken != previous {
            taken.clone_from(&previous);
            match &read {
                Ok(values) => take(values.clone()),
                Err(problem) => tracing::warn!("{}: {problem}. The settings stay as they are.", path.display()),
            }
        }
        previous = Some(read);
        tokio::time::sleep(REREAD_INTERVAL).await;
    }
}

async fn watch_overrides(mut watch: Watch<ConfigMap, ConfigMap>, sources: Sender<Sources>) {
    let name = |map: &ConfigMap| map.metadata.name.clone();
    let (mut maps, mut last_problem) = (BTreeMap::new(), None);
    loop {
        match watch.next().await {
            WatchEvent::Listed { objects, .. } => maps = objects.into_iter().map(|map| (name(&map), map)).collect(),
            WatchEvent::Changed(map) => drop(maps.insert(name(&map), map)),
            WatchEvent::Deleted(map) => drop(maps.remove(&name(&map))),
            WatchEvent::Current { .. } => continue,
            WatchEvent::Interrupted(error) => {
                if error.class != Class::Expired && last_problem.replace(error.class) != Some(error.class) {
                    tracing::warn!("Cannot watch the ConfigMaps of dynamicConfig: {error}. It needs list and watch.");
                }
                continue;
            }
        }
        last_problem = None;
        let all = || maps.values().filter_map(|map| map.data.as_ref());
        let is_live = |key: &str| key.strip_prefix(PREFIX).is_some_and(|key| KEYS.contains(&key));
        for (other, _) in all().flatten().filter(|(key, _)| !is_live(key)) {
            tracing::warn!("dynamicConfig: {} has no effect.", quoted(other));
        }
        match Values::read(|key| all().find_map(|data| data.get(&format!("{PREFIX}{key}"))).map(String::as_str)) {
            Ok(values) => sources.send_modify(|known| known.overrides = Some(values)),
            Err(problem) => tracing::warn!("dynamicConfig: {problem:#}. The settings stay as they are."),
        }
    }
}
