//! Follows the list of namespaces, which Apache's properties file and its overrides may change at any time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use firesteel_client::{Class, Client, Path, Watch, WatchEvent};
use firesteel_objects::finding::quoted;
use firesteel_objects::resource::CONFIG_MAP;
use k8s_openapi::api::core::v1::ConfigMap;
use tokio::sync::watch::{self, Sender};

use crate::namespaces;
use crate::properties::{File, PREFIX, WATCHED_NAMESPACES};

const REREAD_INTERVAL: Duration = Duration::from_secs(1);
const USUAL_OVERRIDES_PATH: &str = "/opt/spark-operator/dynamic-conf/spark-operator-dynamic.properties";
const USUAL_SELECTOR: &str =
    "app.kubernetes.io/name=spark-kubernetes-operator,app.kubernetes.io/component=operator-dynamic-config-overrides";

/// The namespaces that each source lists. Both sources must have answered before any namespace is served.
#[derive(Default)]
struct Sources {
    file: Vec<String>,
    /// This is `None` until the overrides have been read, and `Some(None)` if they list no namespaces.
    overrides: Option<Option<Vec<String>>>,
}

pub fn follow(
    of_flag: Vec<String>,
    file: Option<(File, Vec<String>)>,
    client: &Client,
    own_namespace: &str,
    watch_timeout: Duration,
) -> watch::Receiver<Option<Vec<String>>> {
    let Some((file, listed)) = file else { return watch::channel(Some(of_flag)).1 };
    let is_dynamic = file.is_true("dynamicConfig.enabled");
    let (sources, changes) = watch::channel(Sources { file: listed, overrides: (!is_dynamic).then_some(None) });
    if is_dynamic && file.get("dynamicConfig.source").is_some_and(|source| source.eq_ignore_ascii_case("file")) {
        let (path, sources) = (file.get("dynamicConfig.filePath").unwrap_or(USUAL_OVERRIDES_PATH), sources.clone());
        tokio::spawn(reread(path.into(), move |listed| sources.send_modify(|known| known.overrides = Some(listed))));
    } else if is_dynamic {
        let maps = Path::collection(CONFIG_MAP, Some(own_namespace));
        let path = maps.with("labelSelector", file.get("dynamicConfig.selector").unwrap_or(USUAL_SELECTOR));
        tokio::spawn(watch_overrides(Watch::new(client.clone(), path, watch_timeout, |map| map), sources.clone()));
    }
    // A file that loses the key keeps the list that it had.
    tokio::spawn(reread(file.path, move |listed| {
        listed.into_iter().for_each(|listed| sources.send_modify(|known| known.file = listed));
    }));
    let (list, receiver) = watch::channel(None);
    tokio::spawn(combine(changes, list));
    receiver
}

async fn combine(mut sources: watch::Receiver<Sources>, list: Sender<Option<Vec<String>>>) {
    sources.mark_changed();
    while sources.changed().await.is_ok() {
        let known = sources.borrow_and_update();
        let listed = known.overrides.as_ref().map(|overrides| overrides.as_ref().unwrap_or(&known.file));
        if let Some(listed) = listed.filter(|listed| list.borrow().as_ref() != Some(listed)) {
            let shown = if listed.is_empty() { "*".to_owned() } else { listed.join(", ") };
            tracing::info!("Updating operator namespaces to [{shown}]");
            list.send_replace(Some(listed.clone()));
        }
    }
}

/// Polls a file. A change counts once two reads in a row agree, since a file may be caught half written.
async fn reread(path: PathBuf, take: impl Fn(Option<Vec<String>>)) {
    let (mut previous, mut taken) = (None, None);
    loop {
        let file = path.exists().then(|| File::read(&path)).transpose();
        let read = file.and_then(|file| listed_in(file.as_ref().and_then(|file| file.get(WATCHED_NAMESPACES))));
        let read = Some(read.map_err(|error| format!("{error:#}")));
        if read == previous && read != taken {
            taken.clone_from(&read);
            match read.clone().transpose() {
                Ok(listed) => take(listed.flatten()),
                Err(problem) => tracing::warn!("{}: {problem}. The namespaces stay as they are.", path.display()),
            }
        }
        previous = read;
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
        let key = format!("{PREFIX}{WATCHED_NAMESPACES}");
        let others = maps.values().filter_map(|map| map.data.as_ref()).flatten().filter(|(other, _)| **other != key);
        others.for_each(|(other, _)| tracing::warn!("dynamicConfig: {} has no effect.", quoted(other)));
        match listed_in(maps.values().find_map(|map| Some(map.data.as_ref()?.get(&key)?.as_str()))) {
            Ok(listed) => sources.send_modify(|known| known.overrides = Some(listed)),
            Err(problem) => tracing::warn!("dynamicConfig: {key}: {problem}. The namespaces stay as they are."),
        }
    }
}

fn listed_in(value: Option<&str>) -> Result<Option<Vec<String>>> {
    value.map(|value| namespaces::parse(value.split(','))).transpose()
}
