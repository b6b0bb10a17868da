//! One term of leadership. It starts from empty caches, as a new process would.

use std::sync::Arc;

use firesteel_api::JobApi;
use firesteel_client::Client;
use firesteel_client::release::Releaser;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::cache::Scope;
use crate::controller::{Controller, pod_events, unlabelled};
use crate::events::{self, Events};
use crate::history::upkeep;
use crate::namespaces;
use crate::selection::{self, NamespaceList};
use crate::shared::{STOP_GRACE, Shared};

/// Serves jobs until `stop` is cancelled. Dropping the future ends all that it started.
pub async fn lead(client: &Client, shared: &Arc<Shared>, stop: &CancellationToken) {
    let _leading = shared.metrics.lead();
    let (events, event_writers) =
        events::start(client, shared.settings.wants_event.clone(), shared.metrics.dropped_events());
    let _upkeep = JoinSet::from_iter([upkeep::run(shared.clone(), client.clock().clone())]);
    let (mut lists, mut releases) = (shared.settings.selection.namespaces.clone(), JoinSet::new());
    let mut former: Option<Vec<Scope>> = shared.settings.selection.sweeps_at_start.then(|| vec![None]);
    while let Some(listed) = stop.run_until_cancelled(current_list(shared, &mut lists)).await {
        let scopes = shared.settings.selection.scopes(&listed);
        for scope in former.replace(scopes.clone()).into_iter().flatten().filter(|old| !scopes.contains(old)) {
            releases.spawn(release_departed(client.clone(), shared.clone(), scope));
        }
        let round = stop.child_token();
        let end_on_change = round.run_until_cancelled(async {
            selection::changed(&mut lists).await;
            round.cancel();
        });
        tokio::join!(serve(client, shared, &events, &listed, &round), end_on_change);
    }
    drop(events);
    let _ = tokio::time::timeout(STOP_GRACE, event_writers.join_all()).await;
}

async fn current_list(shared: &Shared, lists: &mut NamespaceList) -> Vec<String> {
    let _waiting = shared.health.begin_round();
    shared.health.register("the list of namespaces");
    selection::current(lists).await
}

async fn serve(client: &Client, shared: &Arc<Shared>, events: &Events, listed: &[String], stop: &CancellationToken) {
    let _watching = shared.health.begin_round();
    let Some((namespaces, _watches)) = stop.run_until_cancelled(namespaces::follow(client, shared, listed)).await
    else {
        return;
    };
    let scopes = shared.settings.selection.scopes(listed);
    let kinds = shared.settings.kinds.iter();
    let new =
        |kind: &&'static JobApi| Controller::new(kind, client.clone(), shared.clone(), events.clone(), stop.clone());
    let controllers = Vec::from_iter(kinds.map(new));
    let started = Vec::from_iter(controllers.iter().map(|one| one.clone().start(&scopes, namespaces.clone())));
    let _searches = JoinSet::from_iter(
        scopes.iter().map(|scope| unlabelled::search(client.clone(), controllers.clone(), scope.clone())),
    );
    let _warnings = JoinSet::from_iter(
        scopes.iter().map(|scope| pod_events::watch(client.clone(), controllers.clone(), scope.clone())),
    );
    futures::future::join_all(started).await;
}

/// Removes our finalizers in namespaces that have left the list, since no controller watches them any more.
async fn release_departed(client: Client, shared: Arc<Shared>, scope: Scope) {
    let (settings, selection) = (&shared.settings, &shared.settings.selection);
    let releaser = Releaser {
        client: &client,
        kinds: &settings.kinds,
        instance: Some(&selection.instance),
        takes_unmarked: false,
        scope: scope.as_deref(),
        covers: &|namespace| !selection.lists(namespace),
    };
    let mut released = releaser.drivers().await;
    if released.is_ok() && settings.launch.kueue {
        released = releaser.workloads().await;
    }
    if let Err(error) = released {
        let (namespaces, instance) = (scope.as_deref().unwrap_or("NAMESPACES"), &selection.instance);
        let command = format!("firesteel release -n {namespaces} --instance {instance}");
        tracing::warn!(
            "{error}. Drivers in namespaces that left the list cannot be deleted until you run `{command}`."
        );
    }
}
