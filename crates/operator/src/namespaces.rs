//! Watches which namespaces are served, and which of them are being deleted.

use std::collections::BTreeSet;
use std::sync::Arc;

use firesteel_client::{Class, Client, Path, Watch, WatchEvent};
use firesteel_objects::resource::NAMESPACE;
use firesteel_objects::{AnyObject, Metadata};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::health::WatchStatus;
use crate::selection::changed;
use crate::shared::Shared;

const BY_LABEL: &str = "namespaces by label";

/// What is known of the namespaces that are watched.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Namespaces {
    /// The namespaces that are served, or `None` if all watched ones are.
    served: Option<BTreeSet<String>>,
    /// The namespaces that are being deleted. Our rights there may go with them.
    closing: BTreeSet<String>,
}

impl Namespaces {
    pub fn serves(&self, namespace: &str) -> bool {
        self.served.as_ref().is_none_or(|served| served.contains(namespace))
    }

    pub fn is_closing(&self, namespace: &str) -> bool {
        self.closing.contains(namespace)
    }
}

/// Returns once it is known which namespaces are served. The returned tasks keep that up to date.
pub(crate) async fn follow(
    client: &Client,
    shared: &Arc<Shared>,
    listed: &[String],
) -> (watch::Receiver<Namespaces>, JoinSet<()>) {
    let (settings, all) = (&shared.settings, Path::collection(NAMESPACE, None));
    let watch = |path| Watch::new(client.clone(), path, settings.watch_timeout, |found: AnyObject| found.metadata);
    let ((sender, mut receiver), mut tasks) = (watch::channel(Namespaces::default()), JoinSet::new());
    let selector = &settings.selection.namespace_selector;
    if !selector.is_empty() {
        let labelled = watch(all.with("labelSelector", &selector.to_string()));
        shared.health.register(BY_LABEL);
        tasks.spawn(follow_labelled(labelled, listed.iter().cloned().collect(), sender, shared.clone()));
        changed(&mut receiver).await;
    } else if settings.launch.kueue {
        for name in listed {
            tasks.spawn(follow_closing(watch(all.clone().named(name)), name.clone(), sender.clone()));
        }
    }
    (receiver, tasks)
}

async fn follow_labelled(
    mut watch: Watch<AnyObject, Metadata>,
    listed: BTreeSet<String>,
    namespaces: watch::Sender<Namespaces>,
    shared: Arc<Shared>,
) {
    let (mut labelled, mut last_problem) = (BTreeSet::new(), None);
    loop {
        match watch.next().await {
            WatchEvent::Listed { objects, .. } => labelled = objects.into_iter().map(|found| found.name).collect(),
            WatchEvent::Changed(found) => drop(labelled.insert(found.name)),
            WatchEvent::Deleted(found) => drop(labelled.remove(&found.name)),
            WatchEvent::Current { .. } => {}
            WatchEvent::Interrupted(error) => {
                let advice = format!("Cannot watch namespaces: {error}. --namespace-selector needs list and watch.");
                if error.class == Class::Persistent && namespaces.borrow().served.is_none() {
                    shared.health.report(BY_LABEL, WatchStatus::Refused(advice.clone()));
                }
                if error.class != Class::Expired && last_problem.as_ref() != Some(&advice) {
                    tracing::warn!("{advice}");
                    last_problem = Some(advice);
                }
                continue;
            }
        }
        last_problem = None;
        shared.health.report(BY_LABEL, WatchStatus::Working);
        let served = Some(&labelled | &listed);
        namespaces.send_if_modified(|known| std::mem::replace(&mut known.served, served.clone()) != served);
    }
}

/// Watches for a namespace's deletion. That also deletes the RoleBinding which we need to release its Workloads.
/// Kubernetes waits five seconds before it deletes a namespace's contents, and they are released in that time.
async fn follow_closing(mut watch: Watch<AnyObject, Metadata>, name: String, namespaces: watch::Sender<Namespaces>) {
    loop {
        let is_closing = match watch.next().await {
            WatchEvent::Listed { objects, .. } => objects.iter().any(|found| found.deletion_timestamp.is_some()),
            WatchEvent::Changed(found) => found.deletion_timestamp.is_some(),
            WatchEvent::Deleted(_) => false,
            // An operator with rights in all namespaces is not granted this watch, and does not need it.
            WatchEvent::Interrupted(error) if error.class == Class::Persistent => return,
            WatchEvent::Current { .. } | WatchEvent::Interrupted(_) => continue,
        };
        namespaces.send_if_modified(|known| match is_closing {
            true => known.closing.insert(name.clone()),
            false => known.closing.remove(&name),
        });
    }
}
