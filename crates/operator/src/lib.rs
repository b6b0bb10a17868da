//! The operator: caches, the work queue, the carrying out of effects, leadership, events and metrics.
//!
//! It decides nothing about a job. Start reading at `controller::reconcile`, which asks the lifecycle what to do.

pub mod cache;
mod controller;
mod events;
mod health;
pub mod history;
mod http;
pub mod lease;
pub mod metrics;
mod namespaces;
pub mod profiles;
pub mod queue;
pub mod selection;
mod settings;
mod shared;
pub mod templates;
mod term;
mod workers;

use std::sync::Arc;

use firesteel_client::{Client, Fence};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use health::Health;
use lease::{Election, Elector};
use metrics::Metrics;
pub use settings::Settings;
use shared::Shared;

/// Serves every kind whenever this replica leads, until `stop` is cancelled.
///
/// The Lease and the probes run on `steady`, which does nothing for any job and so cannot be held up by one.
/// `listeners` must belong to that runtime.
pub async fn run(
    client: Client,
    settings: Settings,
    steady: &Handle,
    listeners: Vec<TcpListener>,
    stop: CancellationToken,
) -> Result<(), metrics::Error> {
    let (health, metrics) =
        (Health::new(settings.watch_timeout), Metrics::new(&settings.metrics, &settings.kinds, &settings.launch)?);
    let client = client.observed_by(Arc::new(metrics.calls()));
    let queue =
        |given: &history::Settings| metrics.add_archive().map(|it| history::Queue::new(given.archive.clone(), it));
    let archive = settings.archive.as_ref().map(queue).transpose()?;
    // A standby follows the file too, so that it has the last good one when it takes over.
    if let Some(file) = &settings.profiles {
        file.follow(metrics.add_profiles()?);
    }
    let (workers, log_turns, lacks_log_right) = Default::default();
    let shared = Arc::new(Shared { settings, health, metrics, workers, archive, log_turns, lacks_log_right });
    listeners.into_iter().for_each(|listener| drop(steady.spawn(http::serve(shared.clone(), listener))));
    match shared.settings.election.clone() {
        Some(election) => lead_when_elected(client, election, &shared, steady, &stop).await,
        None => term::lead(&client, &shared, &stop).await,
    }
    if let Some(queue) = &shared.archive
        && let records @ 1.. = queue.drain(shared::STOP_GRACE).await
    {
        tracing::warn!(records, "stopping with records that the archive has not taken");
    }
    Ok(())
}

async fn lead_when_elected(
    client: Client,
    election: Election,
    shared: &Arc<Shared>,
    steady: &Handle,
    stop: &CancellationToken,
) {
    let (grant, mut terms) = mpsc::unbounded_channel();
    steady.spawn(elect(client.with_own_connections(), election, shared.clone(), grant, stop.clone()));
    while let Some((fence, over)) = terms.recv().await {
        over.run_until_cancelled(term::lead(&client.fenced_by(fence), shared, stop)).await;
        over.cancel();
    }
}

/// Grants one term after another, each with a token that either side cancels to end it.
async fn elect(
    client: Client,
    election: Election,
    shared: Arc<Shared>,
    grant: mpsc::UnboundedSender<(Fence, CancellationToken)>,
    stop: CancellationToken,
) {
    let mut elector = Elector::new(&client, &election, shared.settings.watch_timeout);
    while let Some(fence) = stop.run_until_cancelled(elector.acquire(&shared.health)).await {
        let over = CancellationToken::new();
        let _ = grant.send((fence.clone(), over.clone()));
        let is_lost = over.run_until_cancelled(elector.keep(&fence, &shared.health)).await.is_some();
        fence.close();
        over.cancel();
        if !is_lost {
            elector.resign().await;
        }
    }
}
