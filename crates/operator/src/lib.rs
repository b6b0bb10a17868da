//! Watches, caches, the work queue, the carrying out of effects, leadership and metrics.

pub mod cache;
pub mod cluster;
mod controller;
mod events;
mod health;
mod http;
pub mod lease;
pub mod metrics;
pub mod queue;
pub mod release;
pub mod selection;
pub mod templates;
mod term;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{JobApi, LaunchSettings};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use cluster::{Cluster, Fence};
use health::Health;
use lease::{Election, Elector};
use metrics::Metrics;
use selection::Selection;
use workers::Workers;

/// How long a stop waits for the calls in flight, and again for the events in the queue.
const STOP_GRACE: Duration = Duration::from_secs(3);

pub struct Settings {
    pub kinds: Vec<&'static dyn JobApi>,
    pub selection: Selection,
    /// Unset where there is one replica.
    pub election: Option<Election>,
    /// How long one watch request lasts, which bounds how long a dead one goes unnoticed.
    pub watch_timeout: Duration,
    pub metrics: metrics::Settings,
    pub launch: LaunchSettings,
}

/// What lasts as long as the process.
struct Shared {
    settings: Settings,
    health: Health,
    metrics: Metrics,
    workers: Workers,
}

/// Serves every kind, whenever it may lead, until `stop` is cancelled.
///
/// The Lease and the probes run on `steady`, which does nothing for any job and so cannot be held up by one.
/// `listeners` must be of that runtime.
pub async fn run(
    cluster: Cluster,
    settings: Settings,
    steady: &Handle,
    listeners: Vec<TcpListener>,
    stop: CancellationToken,
) -> Result<(), metrics::Error> {
    let (health, metrics) = (Health::new(settings.watch_timeout), Metrics::new(&settings)?);
    let cluster = cluster.measured_by(metrics.calls());
    let shared = Arc::new(Shared { settings, health, metrics, workers: Workers::default() });
    listeners.into_iter().for_each(|listener| drop(steady.spawn(http::serve(shared.clone(), listener))));
    let Some(election) = shared.settings.election.clone() else {
        term::lead(&cluster, &shared, &stop).await;
        return Ok(());
    };
    let (grant, mut terms) = mpsc::unbounded_channel();
    steady.spawn(elect(cluster.apart(), election, shared.clone(), grant, stop.clone()));
    while let Some((fence, over)) = terms.recv().await {
        over.run_until_cancelled(term::lead(&cluster.behind(fence), &shared, &stop)).await;
        over.cancel();
    }
    Ok(())
}

/// Grants one term after another, each with a token that either side cancels to end it.
async fn elect(
    cluster: Cluster,
    election: Election,
    shared: Arc<Shared>,
    grant: mpsc::UnboundedSender<(Fence, CancellationToken)>,
    stop: CancellationToken,
) {
    let mut elector = Elector::new(&cluster, &election, shared.settings.watch_timeout);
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
